//! Expressions, each with a type that all its values lie in.

use super::Lowering;
use super::constants::LocalConstant;
use super::lowerer::{Lowerer, Slot};
use super::sequences::size_operator;
use crate::base::stack::deeper;
use crate::model::build::{
    element_type, index, integer, let_in, packed, part_type, select, sequence_of, set_of, tuple, tuple_or_only,
};
use crate::model::subtyping::{field_names, join, parts};
use crate::model::{
    ANY_LENGTH, BinaryOp, Binding, Domain, Expr, ExprKind, FoldOp, LinePart, Local, LogicOp, OperationId, Print,
    Selector, Type, TypeKind, UnaryOp, Value,
};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{self, BinaryOperator, Quantifier, UnaryOperator};
use crate::typing::{FormatPart, format_parts};

/// An expression without its span.
type Typed = (ExprKind, Type);

impl<'a> Lowerer<'a> {
    pub fn expr(&mut self, written: &'a ast::Expr) -> Lowering<Expr> {
        let written = written.bare();
        let (kind, ty) = deeper(|| self.typed(written))?;
        Ok(self.submitted_expr(Expr { kind, ty, span: written.span }))
    }

    fn boxed(&mut self, written: &'a ast::Expr) -> Lowering<Box<Expr>> {
        self.expr(written).map(Box::new)
    }

    pub fn exprs(&mut self, written: impl IntoIterator<Item = &'a ast::Expr>) -> Lowering<Vec<Expr>> {
        written.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn typed(&mut self, written: &'a ast::Expr) -> Lowering<Typed> {
        use ast::ExprKind as Written;
        let span = written.span;
        let spanless = |expr: Expr| (expr.kind, expr.ty);
        Ok(match &written.kind {
            Written::Error | Written::Parenthesized(_) | Written::Labelled { .. } => {
                unreachable!("errors, parentheses and labels are gone")
            }
            Written::Unit => (ExprKind::Literal(Value::unit()), Type::unit()),
            Written::Bool(value) => (ExprKind::Literal(Value::Bool(*value)), Type::bool()),
            Written::Number(value) => spanless(integer(*value, span)),
            Written::Name(name) if self.is_constructor(name) => spanless(self.construct(name, &[], span)?),
            Written::Name(name) => spanless(self.name(name)?),
            Written::Call { arguments, .. } if self.typing.is_await(written) => spanless(self.expr(&arguments[0])?),
            Written::Call { name, arguments } if self.is_constructor(name) => {
                spanless(self.construct(name, arguments, span)?)
            }
            Written::Call { name, arguments } => spanless(self.call(name, arguments, span)?),
            Written::Unary { operator, operand } => unary(*operator, self.boxed(operand)?)?,
            Written::Binary { operator, left, right, .. } => self.binary(*operator, left, right)?,
            Written::Product(factors) => {
                let factors = self.exprs(factors)?;
                let parts = factors.iter().map(|factor| element_type(&factor.ty).clone()).collect();
                (ExprKind::Product(factors), set_of(tuple_or_only(parts)))
            }
            Written::EmptySet(Some(element)) => (ExprKind::SetOf(Vec::new()), set_of(self.ty(element)?)),
            Written::EmptySet(None) => (ExprKind::SetOf(Vec::new()), set_of(self.open_element())),
            Written::Sequence(elements) => spanless(self.sequence(elements, span)?),
            Written::SequenceComprehension { element, binding } => self.fold(FoldOp::List, binding, element)?,
            Written::Tabulation { key, value } => spanless(self.tabulation(key, value, span)?),
            Written::Map { keys, values } => spanless(self.map(written, keys, values)?),
            Written::Is { subject, constructor } => spanless(self.constructor_test(subject, constructor, span)?),
            Written::Set(elements) => {
                let mut elements = self.exprs(elements)?;
                let ty = set_of(self.common(&mut elements)?);
                (ExprKind::SetOf(elements), ty)
            }
            Written::Comprehension { element, binding } => self.fold(FoldOp::Collect, binding, element)?,
            Written::Subsets { set, sizes } => {
                let set = self.boxed(set)?;
                let ty = set_of(set.ty.base().clone());
                (ExprKind::Subsets(set, self.exprs(sizes)?), ty)
            }
            Written::Tuple(parts) => spanless(tuple(self.exprs(parts)?, span)),
            Written::Record(fields) => self.record(fields)?,
            Written::Builder { ty, element } => {
                let ty = self.ty(ty)?;
                self.limit_size(&ty, span)?;
                (ExprKind::Fill(Box::new(self.stored(element, &parts(&ty)[0], span)?)), ty)
            }
            Written::Select { base, selector } => spanless(self.selection(base, selector, span)?),
            Written::Update { base, selector, value } => {
                let whole = self.boxed(base)?;
                let selector = self.selector(&whole.ty, selector)?;
                let part = self.stored(value, part_type(&whole.ty, &selector), span)?;
                let ty = whole.ty.base().clone();
                (ExprKind::Update(whole, selector, Box::new(part)), ty)
            }
            Written::Construct { constructor, arguments, .. } => {
                spanless(self.construct(constructor, arguments, span)?)
            }
            Written::If { condition, then, otherwise } => {
                let (condition, mut then, mut otherwise) =
                    (self.boxed(condition)?, self.branch(then)?, self.branch(otherwise)?);
                let ty = self.common([&mut then, &mut otherwise])?;
                (ExprKind::If(condition, Box::new(then), Box::new(otherwise)), ty)
            }
            Written::Match { subject, arms } => {
                let subject = self.boxed(subject)?;
                let mut arms = self.arms(&subject.ty, arms, Self::branch)?;
                let ty = self.common(arms.iter_mut().map(|arm| &mut arm.body))?;
                (ExprKind::Match(subject, arms), ty)
            }
            Written::Let { definitions, body, .. } => spanless(self.lets(definitions, body, span)?),
            Written::Quantified { quantifier, binding, body } => self.fold(fold_op(*quantifier), binding, body)?,
            Written::Count(binding) => (
                ExprKind::Fold(FoldOp::Sum, Box::new(self.binding(binding)?), Box::new(integer(1, span))),
                Type::any_int(),
            ),
            Written::Choose { binding, body, otherwise } => {
                self.choose(binding, body.as_deref(), otherwise.as_deref())?
            }
            Written::Assert { condition, body } => {
                let condition = self.boxed(condition)?;
                self.around(body, |body| ExprKind::Assert(condition, body))?
            }
            Written::Print { message, body: Some(body) } => {
                let print = self.print(message)?;
                self.around(body, |body| ExprKind::Print(print, body))?
            }
            Written::Print { message, body: None } => spanless(self.printed_value(written, message)?),
            Written::PrintTrace(body) => self.around(body, ExprKind::PrintTrace)?,
            Written::Check { name, inputs } => {
                let (operation, inputs) = self.check(name, inputs.as_deref())?;
                (ExprKind::Check(operation, inputs.map(Box::new)), Type::bool())
            }
        })
    }

    /// A form that has the value of its body.
    fn around(&mut self, body: &'a ast::Expr, form: impl FnOnce(Box<Expr>) -> ExprKind) -> Lowering<Typed> {
        let body = self.boxed(body)?;
        let ty = body.ty.clone();
        Ok((form(body), ty))
    }

    fn branch(&mut self, written: &'a ast::Expr) -> Lowering<Expr> {
        self.expr(written).map(|branch| self.covered_branch(branch))
    }

    /// The type of a value that is any one of these.
    pub fn common<'e>(&self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Lowering<Type> {
        let mut exprs: Vec<&mut Expr> = exprs.into_iter().collect();
        self.unite(&mut exprs);
        let mut exprs = exprs.into_iter();
        let first = exprs.next().expect("the grammar asks for one or more").ty.clone();
        exprs.try_fold(first, |ty, next| self.same_keys(&next.ty, &ty, next.span).map(|()| join(&ty, &next.ty)))
    }

    pub fn arguments(&mut self, written: &'a [ast::Expr], parameters: &[Type]) -> Lowering<Vec<Expr>> {
        written.iter().zip(parameters).map(|(argument, ty)| self.stored(argument, ty, argument.span)).collect()
    }

    fn binary(&mut self, operator: BinaryOperator, left: &'a ast::Expr, right: &'a ast::Expr) -> Lowering<Typed> {
        use BinaryOperator as Written;
        let is_member = matches!(operator, Written::In | Written::NotIn);
        let [mut left, mut right] = self.operands(left, right, is_member)?.map(Box::new);
        match is_member {
            true => self.unite_with_elements(&mut left, &mut right),
            false => self.unite(&mut [&mut left, &mut right]),
        }
        let (op, ty) = match operator {
            Written::Concatenate => return self.concatenation(left, right),
            Written::And => return Ok((ExprKind::Logic(LogicOp::And, left, right), Type::bool())),
            Written::Or => return Ok((ExprKind::Logic(LogicOp::Or, left, right), Type::bool())),
            Written::Implies => return Ok((ExprKind::Logic(LogicOp::Implies, left, right), Type::bool())),
            Written::Power => (BinaryOp::Power, Type::any_int()),
            Written::Multiply => (BinaryOp::Multiply, Type::any_int()),
            Written::RangeProduct => (BinaryOp::ProductOfRange, Type::any_int()),
            Written::Divide => (BinaryOp::Divide, Type::any_int()),
            Written::Remainder => (BinaryOp::Remainder, Type::any_int()),
            Written::Subtract => (BinaryOp::Subtract, Type::any_int()),
            Written::Add => (BinaryOp::Add, Type::any_int()),
            Written::RangeSum => (BinaryOp::SumOfRange, Type::any_int()),
            Written::Range => (BinaryOp::Range, set_of(Type::any_int())),
            Written::Union => (BinaryOp::Union, join(self.agreeing(&left, &right)?, right.ty.base())),
            Written::Intersection => (BinaryOp::Intersection, self.agreeing(&left, &right)?.clone()),
            Written::Difference => (BinaryOp::Difference, self.agreeing(&left, &right)?.clone()),
            Written::Subset => (BinaryOp::Subset, self.agreeing(&left, &right).map(|_| Type::bool())?),
            Written::Equal | Written::Equivalent => {
                (BinaryOp::Equal, self.agreeing(&left, &right).map(|_| Type::bool())?)
            }
            Written::NotEqual => (BinaryOp::NotEqual, self.agreeing(&left, &right).map(|_| Type::bool())?),
            Written::Less => (BinaryOp::Less, Type::bool()),
            Written::LessOrEqual => (BinaryOp::LessOrEqual, Type::bool()),
            Written::Greater => (BinaryOp::Greater, Type::bool()),
            Written::GreaterOrEqual => (BinaryOp::GreaterOrEqual, Type::bool()),
            Written::In | Written::NotIn => {
                self.same_keys(&left.ty, element_type(&right.ty), left.span)?;
                (BinaryOp::Member, Type::bool())
            }
        };
        let span = left.span.to(right.span);
        let kind = ExprKind::Binary(op, left, right);
        Ok(if operator == Written::NotIn {
            unary(UnaryOperator::Not, Box::new(Expr { kind, ty, span }))?
        } else {
            (kind, ty)
        })
    }

    /// Tests that both sides have the same keys, and gives the left one's type without its conditions.
    fn agreeing<'e>(&self, left: &'e Expr, right: &Expr) -> Lowering<&'e Type> {
        self.same_keys(&right.ty, &left.ty, right.span).map(|()| left.ty.base())
    }

    fn record(&mut self, written: &'a [ast::Definition]) -> Lowering<Typed> {
        let values = self.exprs(written.iter().map(|field| &field.value))?;
        let names = written.iter().map(|field| field.name.text.clone()).collect();
        let fields = values.iter().map(|value| value.ty.clone()).collect();
        Ok((ExprKind::Compound(values), Type::new(TypeKind::Record { names, fields })))
    }

    fn selection(&mut self, base: &'a ast::Expr, selector: &'a ast::Selector, span: Span) -> Lowering<Expr> {
        // Of all that follow a dot, only a component's variable has a definition.
        if let ast::Selector::Field(name) = selector
            && let Some(variable) = self.typing.meaning(name.id)
        {
            let whole = self.read(self.scope.locals[&Slot::Named(variable)], span);
            return Ok(match &base.kind {
                ast::ExprKind::Select { selector: ast::Selector::Index(instance), .. } => {
                    select(whole, index(self.expr(instance)?), span)
                }
                _ => whole,
            });
        }
        let whole = self.expr(base)?;
        if let (ast::Selector::Field(name), TypeKind::Term(_)) = (selector, whole.ty.base().kind()) {
            return self.argument(whole, name, span);
        }
        if let Some(ends) = self.typing.slice(selector) {
            return self.slice(whole, ends, span);
        }
        let selector = self.selector(&whole.ty, selector)?;
        Ok(select(whole, selector, span))
    }

    pub fn selector(&mut self, whole: &Type, written: &'a ast::Selector) -> Lowering<Selector> {
        Ok(match written {
            ast::Selector::Component { number, .. } => Selector::Field(*number as usize - 1),
            ast::Selector::Field(name) => Selector::Field(
                field_names(whole).iter().position(|field| *field == name.text).expect("typing found it"),
            ),
            ast::Selector::From(_) => unreachable!("a slice is no place"),
            ast::Selector::Index(written) => {
                let TypeKind::Map { key: wanted, .. } = whole.base().kind() else {
                    return self.expr(written).map(index);
                };
                self.expect_keys(written, wanted);
                let mut key = self.expr(written)?;
                self.settle(&mut key, wanted);
                self.same_keys(&key.ty, wanted, written.span)?;
                index(key)
            }
        })
    }

    /// Since each name has a local of its own, `letpar` is `let`.
    fn lets(&mut self, definitions: &'a [ast::Definition], body: &'a ast::Expr, span: Span) -> Lowering<Expr> {
        self.let_depth += definitions.len();
        if self.let_depth > MAX_NESTING {
            let message = format!("more than {MAX_NESTING} names of `let` are nested here");
            return Err(Diagnostic::error(Code::TooLarge, message).label(span, "").into());
        }
        let values = definitions.iter().map(|it| self.local_value(&it.name, None, &it.value, span));
        let values = values.collect::<Lowering<Vec<_>>>()?;
        let body = self.expr(body)?;
        self.let_depth -= definitions.len();
        Ok(values.into_iter().rfold(body, |body, (local, value)| let_in(local, value, body, span)))
    }

    /// A name of a `let` or of a `val` command, and its value.
    pub fn local_value(
        &mut self,
        name: &ast::Name,
        ty: Option<&'a ast::Type>,
        value: &'a ast::Expr,
        span: Span,
    ) -> Lowering<(Local, Expr)> {
        self.local_constants.entry(self.meaning(name.id)).or_insert(LocalConstant::Written { ty, value });
        let (value, ty) = self.initialiser(ty, value, span)?;
        Ok((self.declare(name, ty), value))
    }

    pub fn binding(&mut self, written: &'a ast::Binding) -> Lowering<Binding> {
        let mut variables = Vec::new();
        for variable in &written.variables {
            let (ty, domain) = match &variable.domain {
                ast::Domain::Type(ty) => self.ty(ty).map(|ty| (ty.clone(), Domain::Type(ty)))?,
                ast::Domain::Set(set) => self.expr(set).map(|set| (element_type(&set.ty).clone(), Domain::Set(set)))?,
            };
            variables.push((self.declare(&variable.name, ty), domain));
        }
        let filter = written.condition.as_ref().map(|condition| self.expr(condition)).transpose()?;
        Ok(Binding { variables, filter, span: written.span })
    }

    /// The binding's variable, or the tuple of them.
    pub fn candidate(&self, binding: &Binding) -> Expr {
        packed(binding.variables.iter().map(|&(local, _)| self.read(local, binding.span)).collect(), binding.span)
    }

    fn fold(&mut self, op: FoldOp, binding: &'a ast::Binding, body: &'a ast::Expr) -> Lowering<Typed> {
        let (binding, body) = (Box::new(self.binding(binding)?), self.boxed(body)?);
        let ty = match op {
            FoldOp::Forall | FoldOp::Exists => Type::bool(),
            FoldOp::Sum | FoldOp::Product => Type::any_int(),
            FoldOp::Min | FoldOp::Max => body.ty.clone(),
            FoldOp::Collect => set_of(body.ty.clone()),
            FoldOp::List => sequence_of(ANY_LENGTH, body.ty.clone()),
            FoldOp::Tabulate => unreachable!("it has no written binding"),
        };
        Ok((ExprKind::Fold(op, binding, body), ty))
    }

    fn choose(
        &mut self,
        binding: &'a ast::Binding,
        body: Option<&'a ast::Expr>,
        otherwise: Option<&'a ast::Expr>,
    ) -> Lowering<Typed> {
        let binding = Box::new(self.binding(binding)?);
        let mut body = match body {
            Some(body) if otherwise.is_some() => self.branch(body)?,
            Some(body) => self.expr(body)?,
            None => self.candidate(&binding),
        };
        let mut otherwise = otherwise.map(|otherwise| self.branch(otherwise)).transpose()?;
        let ty = self.common(std::iter::once(&mut body).chain(&mut otherwise))?;
        Ok((ExprKind::Choose { binding, body: Box::new(body), otherwise: otherwise.map(Box::new) }, ty))
    }

    pub fn print(&mut self, message: &'a ast::Message) -> Lowering<Print> {
        let line = match &message.format {
            Some(format) => format_parts(&format.text).into_iter().map(line_part).collect(),
            None => (0..message.values.len())
                .flat_map(|at| [LinePart::Text(",".into()), LinePart::Value(at)])
                .skip(1)
                .collect(),
        };
        Ok(Print { values: self.exprs(&message.values)?, line })
    }

    /// `print e`, which has the value of `e`.
    fn printed_value(&mut self, written: &ast::Expr, message: &'a ast::Message) -> Lowering<Expr> {
        let mut print = self.print(message)?;
        let value = print.values.remove(0);
        let local = self.temporary(written.id, "printed", value.ty.clone(), value.span);
        let read = self.read(local, value.span);
        print.values.push(read.clone());
        let body = Expr { ty: read.ty.clone(), kind: ExprKind::Print(print, Box::new(read)), span: written.span };
        Ok(let_in(local, value, self.submitted_expr(body), written.span))
    }

    /// The operation of a `check`, and its set of inputs with their range test.
    pub fn check(&mut self, name: &ast::Name, inputs: Option<&'a ast::Expr>) -> Lowering<(OperationId, Option<Expr>)> {
        let signature = self.signature(name)?;
        let all = set_of(tuple_or_only(signature.parameters.clone()));
        Ok((signature.id, inputs.map(|inputs| self.stored(inputs, &all, inputs.span)).transpose()?))
    }
}

fn unary(operator: UnaryOperator, operand: Box<Expr>) -> Lowering<Typed> {
    let (op, ty) = match operator {
        UnaryOperator::Not => (UnaryOp::Not, Type::bool()),
        UnaryOperator::Negate => (UnaryOp::Negate, Type::any_int()),
        UnaryOperator::Factorial => (UnaryOp::Factorial, Type::any_int()),
        UnaryOperator::Cardinality => (size_operator(&operand)?, Type::any_int()),
        UnaryOperator::BigUnion => (UnaryOp::UnionOfAll, element_type(&operand.ty).base().clone()),
        UnaryOperator::BigIntersection => (UnaryOp::IntersectionOfAll, element_type(&operand.ty).base().clone()),
    };
    Ok(match (op, &operand.kind) {
        (UnaryOp::Negate, &ExprKind::Literal(Value::Int(value @ 0..))) => (ExprKind::Literal(Value::Int(-value)), ty),
        _ => (ExprKind::Unary(op, operand), ty),
    })
}

fn fold_op(quantifier: Quantifier) -> FoldOp {
    match quantifier {
        Quantifier::Forall => FoldOp::Forall,
        Quantifier::Exists => FoldOp::Exists,
        Quantifier::Sum => FoldOp::Sum,
        Quantifier::Product => FoldOp::Product,
        Quantifier::Min => FoldOp::Min,
        Quantifier::Max => FoldOp::Max,
    }
}

fn line_part(part: FormatPart) -> LinePart {
    match part {
        FormatPart::Text(text) => LinePart::Text(text.into()),
        FormatPart::Value(number) => LinePart::Value(number - 1),
    }
}
