//! The types of operators, and of the sets that they take.

use super::advice;
use super::checker::Checker;
use super::shapes::{Kind, Ty};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{BinaryOperator, Expr, ExprKind, UnaryOperator};

impl Checker<'_> {
    /// The type of an expression that must be a set.
    pub fn set(&mut self, expr: &Expr) -> Ty {
        let ty = self.open_set(expr);
        self.closed(ty, expr.span)
    }

    fn open_set(&mut self, expr: &Expr) -> Ty {
        let ty = self.open_expr(expr);
        if matches!(expr.kind, ExprKind::Sequence(_)) && ty != Ty::UNKNOWN {
            let error = self.mismatch_error(expr.span, "a set", ty);
            return self.report(error.help("a set is written `{a, b}`, and the integers from a to b are `a..b`"));
        }
        self.require_set(ty, expr.span)
    }

    fn require_set(&mut self, ty: Ty, span: Span) -> Ty {
        if self.is_sequence(ty) {
            let error = self.mismatch_error(span, "a set", ty);
            return self.report(error.help("the elements of `s` are the set `{s[i] | i∈0..|s|-1}`"));
        }
        if matches!(*self.kind(ty), Kind::Set(_)) { ty } else { self.mismatch(span, "a set", ty) }
    }

    pub fn element_of(&mut self, set: &Expr) -> Ty {
        let ty = self.open_set(set);
        self.element_in(ty, set.span)
    }

    fn element_in(&mut self, set: Ty, span: Span) -> Ty {
        let ty = self.require_set(set, span);
        let ty = self.closed(ty, span);
        if let Kind::Set(element) = *self.kind(ty) { element } else { Ty::UNKNOWN }
    }

    pub fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Ty {
        match operator {
            UnaryOperator::Not => {
                self.expect(operand, Ty::BOOL);
                Ty::BOOL
            }
            UnaryOperator::Negate | UnaryOperator::Factorial => {
                self.expect(operand, Ty::INT);
                Ty::INT
            }
            UnaryOperator::Cardinality => {
                let ty = self.expr(operand);
                if self.is_sequence(ty) {
                    self.addition(operand.span, "the length of a sequence or an array");
                } else if !matches!(*self.kind(ty), Kind::Set(_)) {
                    self.mismatch(operand.span, "a set or a sequence", ty);
                }
                Ty::INT
            }
            UnaryOperator::BigUnion | UnaryOperator::BigIntersection => {
                let ty = self.expr(operand);
                match *self.kind(ty) {
                    Kind::Set(inner) if matches!(*self.kind(inner), Kind::Set(_)) => inner,
                    _ => self.mismatch(operand.span, "a set of sets", ty),
                }
            }
        }
    }

    pub fn binary(&mut self, operator: BinaryOperator, written: Span, left: &Expr, right: &Expr) -> Ty {
        use BinaryOperator::*;
        match operator {
            Power | Multiply | RangeProduct | Divide | Remainder | Subtract | Add | RangeSum | Range => {
                if !self.operands(operator, written, left, right, Ty::INT) {
                    return Ty::UNKNOWN;
                }
                if operator == Range { self.make(Kind::Set(Ty::INT), left.span) } else { Ty::INT }
            }
            Concatenate => self.concatenation(written, left, right),
            Less | LessOrEqual | Greater | GreaterOrEqual => {
                self.operands(operator, written, left, right, Ty::INT);
                Ty::BOOL
            }
            And | Or | Implies | Equivalent => {
                self.operands(operator, written, left, right, Ty::BOOL);
                Ty::BOOL
            }
            Equal | NotEqual => {
                let (first, second) = (self.open_expr(left), self.open_expr(right));
                if is_comparison(left) && *self.kind(second) == Kind::Int {
                    self.report(self.mismatch_error(right.span, "a Boolean", second).help(advice::CHAIN));
                    return Ty::BOOL;
                }
                let compared = self.meet(first, left.span, second, right.span);
                let compared = self.closed(compared, left.span.to(right.span));
                if *self.kind(compared) == Kind::Int && left.span.end == written.start {
                    self.warn_of_factorial(written);
                }
                Ty::BOOL
            }
            In | NotIn => {
                let (found, set) = (self.open_expr(left), self.open_set(right));
                let element = if let Kind::Set(element) = *self.kind(set) { element } else { Ty::UNKNOWN };
                let element = self.meet(element, right.span, found, left.span);
                self.closed(element, left.span.to(right.span));
                if operator == In && left.span.end == written.start && self.source.text(left.span).ends_with(" !") {
                    self.warn_of_negated_member(Span { start: written.start - 1, ..written });
                }
                Ty::BOOL
            }
            Intersection | Union | Difference | Subset => {
                let (first, second) = (self.open_set(left), self.open_set(right));
                let ty = self.meet(first, left.span, second, right.span);
                if operator != Subset {
                    return ty;
                }
                self.closed(ty, left.span.to(right.span));
                Ty::BOOL
            }
        }
    }

    fn warn_of_factorial(&mut self, operator: Span) {
        if self.source.text(operator) == "!=" {
            let message = "`!=` is read as \"not equal\", where RISCAL reads a factorial and then `=`";
            let diagnostic = Diagnostic::warning(Code::FactorialOrNotEqual, message).label(operator, "not equal");
            self.report(diagnostic.help("write `n ≠ 6`, or `n! = 6` for the factorial").fix(operator, " ≠ "));
        }
    }

    fn warn_of_negated_member(&mut self, written: Span) {
        let message = "this is read as a factorial that is a member, and not as \"not in\"";
        let diagnostic = Diagnostic::warning(Code::FactorialOrNotEqual, message).label(written, "a factorial");
        self.report(diagnostic.help("write `x ∉ S` for \"not in\", or `n! ∈ S` for the factorial"));
    }

    /// Tests that both operands are `wanted`. It is false if they show that another operator was meant.
    fn operands(&mut self, operator: BinaryOperator, written: Span, left: &Expr, right: &Expr, wanted: Ty) -> bool {
        let earlier = self.diagnostics.len();
        let first = self.open_expr(left);
        let reported = self.diagnostics.len();
        let second = self.open_expr(right);
        let is_chain = wanted == Ty::INT && (is_comparison(left) || is_comparison(right));
        if let Some(help) = advice::of_operator(operator, &self.kind(first), &self.kind(second)).filter(|_| !is_chain) {
            // The other operator might group its right side in another way.
            self.diagnostics.truncate(reported);
            let error = self.mismatch_error(left.span, &self.describe(wanted), first);
            self.report(error.label(written, format!("this takes {}", self.describe(wanted))).help(help));
            return false;
        }
        for (operand, found) in [(left, first), (right, second)] {
            if wanted == Ty::INT && is_comparison(operand) {
                // `a < b < c < d` is one mistake.
                if !self.diagnostics[earlier..].iter().any(|said| said.help.as_deref() == Some(advice::CHAIN)) {
                    self.report(self.mismatch_error(operand.span, "an integer", found).help(advice::CHAIN));
                }
            } else {
                self.agree(operand.span, found, wanted, None);
            }
        }
        true
    }

    /// `S×S×…`
    pub fn product(&mut self, factors: &[Expr], span: Span) -> Ty {
        let types = self.open_exprs(factors);
        if types.iter().all(|&ty| *self.kind(ty) == Kind::Int) {
            let error = self.mismatch_error(factors[0].span, "a set", types[0]);
            return self.report(error.help("`×` makes the pairs of two sets; numbers are multiplied by `⋅` or `*`"));
        }
        let parts = factors.iter().zip(types).map(|(factor, ty)| self.element_in(ty, factor.span)).collect();
        let tuple = self.make(Kind::Tuple(parts), span);
        self.make(Kind::Set(tuple), span)
    }
}

fn is_comparison(expr: &Expr) -> bool {
    use BinaryOperator::*;
    matches!(
        expr.kind,
        ExprKind::Binary { operator: Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, .. }
    )
}
