//! The state of the walk over one piece, and the errors that all its parts report.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::advice::{self, Role};
use super::assignments::Assignments;
use super::shapes::{Kind, MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Ty};
use super::suspects::Activity;
use super::{DefinitionId, Typing};
use crate::base::sort;
use crate::source::{Code, Diagnostic, Source, Span};
use crate::syntax::ast::{Binding, Expr, Name};

pub struct Checker<'a> {
    pub typing: &'a mut Typing,
    pub source: &'a Source,
    pub diagnostics: Vec<Diagnostic>,
    /// The local definitions of each name that are in scope, the innermost last.
    pub locals: FxHashMap<Arc<str>, Vec<DefinitionId>>,
    /// The same definitions, in the order in which they leave scope when popped.
    pub scope: Vec<DefinitionId>,
    /// Names that unreadable text may have declared.
    pub unread: FxHashSet<&'a str>,
    /// The unknown names, which may yet be declared further down.
    pub unresolved: Vec<(Span, Role)>,
    /// Forward declarations that wait for their definition.
    pub undefined: FxHashSet<DefinitionId>,
    pub system: Option<DefinitionId>,
    /// The system or component whose variables are in scope.
    pub owner: Option<DefinitionId>,
    /// The operation of a system that is being typed, and where it calls itself other than as a command.
    pub member: Option<(DefinitionId, Vec<Span>)>,
    pub context: Context,
    /// The earliest definition without a constant value that the expression at hand has read.
    pub earliest_variable: Option<DefinitionId>,
    /// The position among the diagnostics of the first selection that has failed before a tight dot.
    doubtful_dot: Option<usize>,
    /// Only in a procedure.
    pub assignments: Option<Assignments>,
    pub activity: Activity,
    /// Whether this is a procedure whose result is `()`.
    pub returns_nothing: bool,
}

/// What an expression may read, for where it stands. Each number is that of the first definition inside that place.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub constant: Option<DefinitionId>,
    pub in_written_map: bool,
    pub loop_invariant: Option<DefinitionId>,
    pub transition: bool,
    pub temporal_binding: bool,
    /// In a binding whose own dot has no blank after it, so that an earlier one may have been meant.
    pub before_tight_dot: bool,
}

impl<'a> Checker<'a> {
    pub fn new(typing: &'a mut Typing, source: &'a Source) -> Self {
        Self {
            typing,
            source,
            diagnostics: Vec::new(),
            locals: FxHashMap::default(),
            scope: Vec::new(),
            unread: FxHashSet::default(),
            unresolved: Vec::new(),
            undefined: FxHashSet::default(),
            system: None,
            owner: None,
            member: None,
            context: Context::default(),
            earliest_variable: None,
            doubtful_dot: None,
            assignments: None,
            activity: Activity::default(),
            returns_nothing: false,
        }
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        sort::by_key(&mut self.diagnostics, |diagnostic| diagnostic.span().map(|span| span.start));
        self.diagnostics
    }

    pub fn within<T>(&mut self, context: Context, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = walk(self);
        self.context = outer;
        result
    }

    /// Gives the unknown type, which is that of whatever has the error.
    pub fn report(&mut self, diagnostic: Diagnostic) -> Ty {
        self.diagnostics.push(diagnostic);
        Ty::UNKNOWN
    }

    /// Notes a use of something that RISCAL itself does not have.
    pub fn addition(&mut self, span: Span, what: &'static str) {
        self.typing.additions.push((span, what));
    }

    /// Reports a selection that fails. Its dot may be the one that was meant to end a binding.
    pub fn bad_selection(&mut self, error: Diagnostic, part: impl std::fmt::Display) -> Ty {
        if !self.context.before_tight_dot {
            return self.report(error);
        }
        self.doubtful_dot.get_or_insert(self.diagnostics.len());
        self.report(
            error.help(format!("`.{part}` is read as a selection; if this dot ends the binding, write `. {part}`")),
        )
    }

    /// If the wrong dot was taken for the binding's, all that follows is misread, so its errors are dropped.
    pub fn quantified(&mut self, binding: &Binding, body: &Expr, ty: Ty) {
        let (outer, outer_doubt) = (self.context, self.doubtful_dot.take());
        let is_tight = self.source.text(Span { start: binding.span.end, end: body.span.start }).ends_with('.');
        self.context.before_tight_dot |= is_tight;
        self.bound(binding, |checker, _| checker.within(outer, |checker| checker.expect(body, ty)));
        self.context = outer;
        if let Some(position) = std::mem::replace(&mut self.doubtful_dot, outer_doubt) {
            self.diagnostics.truncate(position + 1);
        }
    }

    /// Looking for a near name costs a pass over all names, so only the first few errors get one.
    pub fn may_suggest(&self) -> bool {
        self.diagnostics.len() < 100
    }

    pub fn kind(&self, ty: Ty) -> Arc<Kind> {
        self.typing.types.kind(ty)
    }

    pub fn describe(&self, ty: Ty) -> String {
        self.typing.types.describe(ty)
    }

    pub fn make(&mut self, kind: Kind, span: Span) -> Ty {
        let ty = self.typing.types.make(kind);
        self.limit(ty, span)
    }

    pub fn limit(&mut self, ty: Ty, span: Span) -> Ty {
        if !self.typing.types.is_too_large(ty) {
            return ty;
        }
        let help = format!("a type may nest {MAX_TYPE_DEPTH} deep and have {MAX_TYPE_PARTS} parts, spelt out in full");
        self.report(Diagnostic::error(Code::TooLarge, "this type is too intricate").label(span, "").help(help))
    }

    /// Reports that what stands at `span` is not `wanted`, unless it has an error already.
    pub fn mismatch(&mut self, span: Span, wanted: &str, found: Ty) -> Ty {
        if found == Ty::UNKNOWN {
            return found;
        }
        let diagnostic = self.mismatch_error(span, wanted, found);
        self.report(diagnostic)
    }

    pub fn mismatch_error(&self, span: Span, wanted: &str, found: Ty) -> Diagnostic {
        let help = advice::of_mismatch(wanted, &self.kind(found)).map(str::to_owned);
        let found = self.describe(found);
        let error = Diagnostic::error(Code::TypeMismatch, format!("expected {wanted}, but this is {found}"));
        Diagnostic { help, ..error.label(span, format!("this is {found}")) }
    }

    /// Tests that `found` has the shape of `wanted`, which the text at `origin` asks for.
    pub fn agree(&mut self, span: Span, found: Ty, wanted: Ty, origin: Option<Span>) -> bool {
        if self.typing.types.agree(found, wanted) {
            return true;
        }
        let noun = self.describe(wanted);
        let mut diagnostic = self.mismatch_error(span, &noun, found);
        if let Some(origin) = origin {
            diagnostic = diagnostic.label(origin, format!("this asks for {noun}"));
        }
        match (&*self.kind(found), &*self.kind(wanted)) {
            (&Kind::Set(given), &Kind::Set(asked))
                if self.typing.types.agree(given, wanted) || self.typing.types.agree(asked, found) =>
            {
                diagnostic = diagnostic.help("one of them is a set of sets; `a..b` is a set already, with no braces");
            }
            (Kind::Int | Kind::Bool | Kind::Term(_) | Kind::Record(_) | Kind::Tuple(_), &Kind::Map(_, element))
                if self.is_sequence(wanted) && self.typing.types.agree(found, element) =>
            {
                diagnostic = diagnostic.help("`[e]` is the sequence of one element");
            }
            (Kind::Record(found), Kind::Record(wanted)) if found.len() == wanted.len() => {
                diagnostic =
                    diagnostic.help("records agree only if their fields have the same names, order and shapes");
            }
            _ => {}
        }
        self.report(diagnostic);
        false
    }

    pub fn expect(&mut self, expr: &Expr, wanted: Ty) {
        self.expect_for(expr, wanted, None);
    }

    pub fn expect_for(&mut self, expr: &Expr, wanted: Ty, origin: Option<Span>) {
        let found = self.open_expr(expr);
        self.agree(expr.span, found, wanted, origin);
    }

    /// The type that both have, where the second stands at `span`.
    pub fn meet(&mut self, first: Ty, origin: Span, second: Ty, span: Span) -> Ty {
        if self.agree(span, second, first, Some(origin)) { self.typing.types.merge(first, second) } else { Ty::UNKNOWN }
    }

    /// Reports a type that is still open where nothing more can give its elements one.
    pub fn closed(&mut self, ty: Ty, span: Span) -> Ty {
        if !self.typing.types.is_open(ty) {
            return ty;
        }
        let error =
            Diagnostic::error(Code::NoElementType, "nothing tells what an empty set or sequence here could hold");
        let help = "write `∅[T]`, or give the value a type first, as in `val s:Seq[n,T] = [];`";
        self.report(error.label(span, "this has no element type").help(help))
    }

    /// A bound, a length or a height.
    pub fn constant_integer(&mut self, expr: &Expr) {
        let context = Context { constant: Some(self.next_definition()), ..self.context };
        self.within(context, |checker| checker.expect(expr, Ty::INT));
    }

    pub fn duplicate(&mut self, name: &Name, earlier: Span) {
        let message = format!("`{}` is declared twice", name.text);
        let diagnostic = Diagnostic::error(Code::DuplicateName, message).label(name.span, "declared again here");
        self.report(diagnostic.label(earlier, "first declared here").help("give one of them another name"));
    }

    pub fn distinct<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(earlier) = seen.insert(name.text.as_str(), name.span) {
                self.duplicate(name, earlier);
            }
        }
    }

    /// Tests the arguments of a call, a constructor or a `send`, whose types are `found`.
    pub fn arguments(&mut self, name: &Name, callee: DefinitionId, arguments: &[Expr], found: &[Ty]) {
        let wanted = self.parameter_types(callee);
        if self.count_arguments(name, callee, found.len()) {
            for ((argument, &found), wanted) in arguments.iter().zip(found).zip(wanted) {
                self.agree(argument.span, found, wanted, None);
            }
        }
    }

    pub fn count_arguments(&mut self, name: &Name, callee: DefinitionId, given: usize) -> bool {
        let definition = self.typing.definition(callee);
        let wanted = definition.parameters.len();
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{}` takes {wanted} argument{plural}, not {given}", name.text);
            let diagnostic = Diagnostic::error(Code::WrongArguments, message)
                .label(name.span, format!("given {given} here"))
                .label(definition.span, format!("declared as `{}`", self.signature(callee)));
            self.report(diagnostic);
        }
        wanted == given
    }

    pub fn parameter_types(&self, id: DefinitionId) -> Vec<Ty> {
        self.typing.definition(id).parameters.iter().map(|&(_, ty)| ty).collect()
    }

    pub fn signature(&self, id: DefinitionId) -> String {
        format!("{}({})", self.typing.definition(id).name, self.typing.parameter_texts(id).join(", "))
    }
}
