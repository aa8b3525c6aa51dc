//! Renames every variable of an expression or a command, and drops the probes.

use crate::model::{Arm, Binding, Domain, Driver, Expr, ExprKind, Local, Loop, Selector, Stmt, StmtKind};

pub struct Renamer<'r>(pub &'r mut dyn FnMut(Local) -> Local);

impl Renamer<'_> {
    pub fn expr(&mut self, expr: &mut Expr) {
        use ExprKind::*;
        while let Probe(_, inner) = &expr.kind {
            *expr = (**inner).clone();
        }
        match &mut expr.kind {
            Local(local) => self.local(local),
            Let(local, value, body) => {
                self.local(local);
                self.exprs([&mut **value, body]);
            }
            Logic(_, left, right) | Assert(left, right) => self.exprs([&mut **left, right]),
            If(condition, yes, no) => self.exprs([&mut **condition, yes, no]),
            Match(subject, arms) => {
                self.expr(subject);
                self.arms(arms, Self::expr);
            }
            Fold(_, binding, body) => {
                self.binding(binding);
                self.expr(body);
            }
            Choose { binding, body, otherwise } => {
                self.binding(binding);
                self.exprs([&mut **body].into_iter().chain(otherwise.as_deref_mut()));
            }
            Literal(_) | Constant(_) | Call(..) | Checked(_) | Unary(..) | Binary(..) | Compound(_) | Fill(_)
            | Select(..) | Update(..) | Construct(..) | SetOf(_) | SequenceOf(_) | Slice(..) | Product(_)
            | Subsets(..) | Print(..) | PrintTrace(_) | Check(..) | Probe(..) => self.exprs(operands(expr)),
        }
    }

    pub fn binding(&mut self, binding: &mut Binding) {
        for (local, domain) in &mut binding.variables {
            self.local(local);
            if let Domain::Set(set) = domain {
                self.expr(set);
            }
        }
        self.exprs(&mut binding.filter);
    }

    pub fn stmt(&mut self, stmt: &mut Stmt) {
        use StmtKind::*;
        match &mut stmt.kind {
            Block(stmts) => stmts.iter_mut().for_each(|stmt| self.stmt(stmt)),
            Assign { target, path, value, .. } => {
                self.local(target);
                self.exprs(path.iter_mut().filter_map(index).chain([value]));
            }
            If(condition, yes, no) => {
                self.expr(condition);
                self.stmt(yes);
                self.stmt(no);
            }
            Match(subject, arms) => {
                self.expr(subject);
                self.arms(arms, Self::stmt);
            }
            Choose { binding, body, otherwise } => {
                self.binding(binding);
                [body].into_iter().chain(otherwise).for_each(|stmt| self.stmt(stmt));
            }
            Loop(looping) => self.looping(looping),
            Assert(only) | Require { condition: only, .. } | Evaluate(only) => self.expr(only),
            Print(print) => self.exprs(&mut print.values),
            Check(_, inputs) => self.exprs(inputs),
            Probe(_) => stmt.kind = Block(Vec::new()),
        }
    }

    fn looping(&mut self, looping: &mut Loop) {
        match &mut looping.driver {
            Driver::While { condition, .. } => self.expr(condition),
            Driver::Each { binding, done } | Driver::Choose { binding, done } => {
                self.binding(binding);
                done.iter_mut().for_each(|done| self.local(done));
            }
        }
        looping.olds.iter_mut().flat_map(|(old, current)| [old, current]).for_each(|local| self.local(local));
        self.exprs(looping.invariants.iter_mut().map(|clause| &mut clause.formula));
        self.exprs(looping.measures.iter_mut().flat_map(|measure| &mut measure.terms));
        self.stmt(&mut looping.body);
    }

    fn arms<Body>(&mut self, arms: &mut [Arm<Body>], body: fn(&mut Self, &mut Body)) {
        for arm in arms {
            arm.variables.iter_mut().for_each(|local| self.local(local));
            body(self, &mut arm.body);
        }
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn local(&mut self, local: &mut Local) {
        *local = self.0(*local);
    }
}

/// All expressions just below a node, evaluated or not.
pub fn parts(expr: &mut Expr) -> Vec<&mut Expr> {
    use ExprKind::*;
    fn of_binding(binding: &mut Binding) -> impl Iterator<Item = &mut Expr> {
        let sets = binding.variables.iter_mut().filter_map(|(_, domain)| match domain {
            Domain::Type(_) => None,
            Domain::Set(set) => Some(set),
        });
        sets.chain(&mut binding.filter)
    }
    if !matches!(expr.kind, Logic(..) | Let(..) | Assert(..) | If(..) | Match(..) | Fold(..) | Choose { .. }) {
        return operands(expr);
    }
    match &mut expr.kind {
        Logic(_, left, right) | Let(_, left, right) | Assert(left, right) => vec![left, right],
        If(condition, yes, no) => vec![condition, yes, no],
        Match(subject, arms) => [&mut **subject].into_iter().chain(arms.iter_mut().map(|arm| &mut arm.body)).collect(),
        Fold(_, binding, body) => of_binding(binding).chain([&mut **body]).collect(),
        Choose { binding, body, otherwise } => {
            of_binding(binding).chain([&mut **body]).chain(otherwise.as_deref_mut()).collect()
        }
        _ => unreachable!("the others have operands"),
    }
}

/// The operands, in order, of a node that evaluates them all and binds nothing. Other nodes give none.
pub fn operands(expr: &mut Expr) -> Vec<&mut Expr> {
    use ExprKind::*;
    match &mut expr.kind {
        Call(_, parts) | Compound(parts) | Construct(_, parts) | SetOf(parts) | SequenceOf(parts) | Product(parts) => {
            parts.iter_mut().collect()
        }
        Checked(only) | Unary(_, only) | Fill(only) | PrintTrace(only) | Probe(_, only) => vec![only],
        Binary(_, left, right) => vec![left, right],
        Select(whole, selector) => [&mut **whole].into_iter().chain(index(selector)).collect(),
        Update(whole, selector, part) => {
            [&mut **whole].into_iter().chain(index(selector)).chain([&mut **part]).collect()
        }
        Subsets(whole, numbers) | Slice(whole, numbers) => [&mut **whole].into_iter().chain(numbers).collect(),
        Print(print, body) => print.values.iter_mut().chain([&mut **body]).collect(),
        Check(_, inputs) => inputs.as_deref_mut().into_iter().collect(),
        Literal(_)
        | Constant(_)
        | Local(_)
        | Logic(..)
        | If(..)
        | Let(..)
        | Match(..)
        | Fold(..)
        | Choose { .. }
        | Assert(..) => Vec::new(),
    }
}

fn index(selector: &mut Selector) -> Option<&mut Expr> {
    match selector {
        Selector::Field(_) => None,
        Selector::Index(index) => Some(index),
    }
}
