//! The values of a `rectype` or an `enumtype`: constructors, their arguments, tests and patterns.

use std::sync::Arc;

use super::checker::Checker;
use super::shapes::{Kind, Ty};
use super::{DefinitionId, DefinitionKind, Space};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{Arm, Expr, ExprKind, Name, Pattern, PatternVariable, TermType};

impl Checker<'_> {
    /// Declares the constructors of the type `id`, and gives the types of all their arguments.
    pub fn constructors(&mut self, id: DefinitionId, written: &TermType, may_recur: bool) -> Vec<Ty> {
        let (result, mut all) = (self.typing.definition(id).ty, Vec::new());
        for constructor in &written.constructors {
            self.distinct(constructor.arguments.iter().filter_map(|argument| argument.name.as_ref()));
            let references = self.typing.references.len();
            let mut arguments = Vec::new();
            for argument in &constructor.arguments {
                let ty = self.ty(&argument.ty);
                argument.name.iter().for_each(|name| self.declare_argument(id, name, ty));
                arguments.push((argument.name.as_ref().map_or("", |name| &name.text).into(), ty));
                all.push(ty);
            }
            if !may_recur
                && let Some(&(span, _)) = self.typing.references[references..].iter().find(|(_, used)| *used == id)
            {
                let message = format!("the `enumtype` `{}` cannot have an argument of its own type", written.name.text);
                let diagnostic = Diagnostic::error(Code::WrongArguments, message).label(span, "");
                self.report(diagnostic.help("write `rectype(n)` in place of `enumtype`, for terms up to height n"));
            }
            let made = self.declare_in(Space::Constructors(id), &constructor.name, DefinitionKind::Constructor, result);
            self.definition_mut(made).parameters = arguments;
            self.typing.constructors.entry(constructor.name.text.as_str().into()).or_default().push(made);
        }
        all
    }

    fn declare_argument(&mut self, term: DefinitionId, name: &Name, ty: Ty) {
        self.addition(name.span, "a name for a constructor's argument");
        let arguments = self.typing.arguments.entry(term).or_default();
        let (first, origin) = *arguments.entry(name.text.as_str().into()).or_insert((ty, name.span));
        if !self.typing.types.agree(ty, first) {
            let message = format!("the arguments called `{}` must have one shape", name.text);
            let error = Diagnostic::error(Code::TypeMismatch, message)
                .label(name.span, format!("this is {}", self.describe(ty)))
                .label(origin, format!("this is {}", self.describe(first)));
            self.report(error.help("give one of them another name"));
        }
        self.mention_field(self.typing.definition(term).ty, name, ty);
    }

    /// The type of `m.name`.
    pub fn argument(&mut self, term: DefinitionId, name: &Name) -> Ty {
        let (whole, arguments) = (self.typing.definition(term), self.typing.arguments.get(&term));
        let Some(&(ty, _)) = arguments.and_then(|arguments| arguments.get(name.text.as_str())) else {
            let message = format!("no constructor of `{}` has an argument `{}`", whole.name, name.text);
            let error = self.unknown(name, message, arguments.into_iter().flat_map(|it| it.keys().map(Arc::as_ref)));
            return self.bad_selection(error, &name.text);
        };
        self.mention_field(whole.ty, name, ty);
        self.addition(name.span, "reading a constructor's argument by its name");
        ty
    }

    pub fn construct(&mut self, ty: &Name, constructor: &Name, arguments: &[Expr]) -> Ty {
        let found = self.unlabelled(arguments);
        let named = self.named_type(ty);
        let Kind::Term(term) = *self.kind(named) else {
            return self.mismatch(ty.span, "a `rectype` or an `enumtype`", named);
        };
        if let Some(id) = self.resolve_in(Space::Constructors(term), constructor, "constructor") {
            self.arguments(constructor, id, arguments, &found);
            self.labels(id, arguments);
        }
        self.typing.definition(term).ty
    }

    /// The type of a constructor that is written without its own, unless the name has another meaning here.
    pub fn bare_constructor(&mut self, name: &Name, arguments: &[Expr]) -> Option<Ty> {
        let mut all = self.typing.constructors.get(name.text.as_str())?.clone();
        all.retain(|&id| !self.typing.is_hidden(self.typing.definition(id).span));
        if all.is_empty() || self.names_a_value(&name.text) || !self.operations_in_scope(name).is_empty() {
            return None;
        }
        let found = self.unlabelled(arguments);
        let [id] = all[..] else {
            let spelt = |&id| format!("`{}!{}`", self.typing.type_text(id), name.text);
            let help = format!("say which is meant: {}", all.iter().take(8).map(spelt).collect::<Vec<_>>().join(", "));
            let error =
                Diagnostic::error(Code::UnknownName, format!("several types have a constructor `{}`", name.text));
            return Some(self.report(error.label(name.span, "").help(help)));
        };
        self.addition(name.span, "a constructor without its type");
        self.refer(name, id);
        self.arguments(name, id, arguments, &found);
        self.labels(id, arguments);
        Some(self.term_of(self.typing.definition(id).ty).map_or(Ty::UNKNOWN, |term| self.typing.definition(term).ty))
    }

    /// The types of a constructor's arguments, which alone may have labels.
    fn unlabelled(&mut self, arguments: &[Expr]) -> Vec<Ty> {
        arguments.iter().map(|argument| self.open_expr(argument.bare())).collect()
    }

    /// Tests that each label is the name of the argument in its position.
    fn labels(&mut self, constructor: DefinitionId, arguments: &[Expr]) {
        let (declared, signature) =
            (self.typing.definition(constructor).clone(), |it: &Self| it.signature(constructor));
        for (argument, (name, ty)) in arguments.iter().zip(&declared.parameters) {
            let ExprKind::Labelled { label, .. } = &argument.kind else { continue };
            self.addition(label.span, "a name for a constructor's argument");
            if **name == *label.text {
                self.mention_field(declared.ty, label, *ty);
            } else {
                let error = Diagnostic::error(Code::WrongArguments, format!("this argument is not `{}`", label.text));
                let help = format!("arguments keep their order: `{}`", signature(self));
                self.report(error.label(label.span, "").help(help));
            }
        }
    }

    pub fn misplaced_label(&mut self, label: &Name) -> Ty {
        let error = Diagnostic::error(Code::WrongArguments, "only a constructor's arguments can be given with names");
        self.report(error.label(label.span, "").help(format!("leave out `{}:`", label.text)))
    }

    fn term_of(&self, ty: Ty) -> Option<DefinitionId> {
        if let Kind::Term(term) = *self.kind(ty) { Some(term) } else { None }
    }

    /// The type whose constructors the subject of a `match` or an `is` has.
    fn subject(&mut self, subject: &Expr) -> Option<DefinitionId> {
        let ty = self.expr(subject);
        if self.term_of(ty).is_none() {
            self.mismatch(subject.span, "a value of a `rectype` or an `enumtype`", ty);
        }
        self.term_of(ty)
    }

    /// `m is ask`
    pub fn constructor_test(&mut self, subject: &Expr, constructor: &Name) -> Ty {
        self.addition(Span { start: subject.span.start, ..constructor.span }, "`is`");
        if let Some(term) = self.subject(subject) {
            self.resolve_in(Space::Constructors(term), constructor, "constructor");
        }
        Ty::BOOL
    }

    /// Walks each arm's body with the variables of its pattern in scope.
    pub fn arms<T>(&mut self, subject: &Expr, arms: &[Arm<T>], mut walk: impl FnMut(&mut Self, &T)) {
        let term = self.subject(subject);
        for arm in arms {
            self.scoped(|checker| {
                checker.pattern(term, &arm.pattern);
                walk(checker, &arm.body);
            });
        }
    }

    fn pattern(&mut self, term: Option<DefinitionId>, Pattern { constructor, variables, span }: &Pattern) {
        self.distinct(variables.iter().filter_map(|variable| variable.name.as_ref()));
        if variables.iter().any(|variable| variable.name.is_none() || variable.ty.is_none()) {
            self.addition(*span, "a pattern with `_` or without its types");
        }
        let constructor = term.zip(constructor.as_ref()).and_then(|(term, name)| {
            let id = self.resolve_in(Space::Constructors(term), name, "constructor")?;
            self.count_arguments(name, id, variables.len()).then_some(id)
        });
        let origin = constructor.map(|id| self.typing.definition(id).span);
        let wanted = constructor.map_or(vec![Ty::UNKNOWN; variables.len()], |id| self.parameter_types(id));
        let types: Vec<Ty> = variables.iter().zip(wanted).map(|(it, ty)| self.pattern_type(it, ty, origin)).collect();
        for (name, ty) in variables.iter().zip(types).filter_map(|(variable, ty)| Some((variable.name.as_ref()?, ty))) {
            self.declare_local(name, DefinitionKind::Bound, ty);
        }
    }

    fn pattern_type(&mut self, variable: &PatternVariable, wanted: Ty, origin: Option<Span>) -> Ty {
        if let Some(written) = &variable.ty {
            let ty = self.ty(written);
            return if self.agree(written.span, ty, wanted, origin) { ty } else { Ty::UNKNOWN };
        }
        if let (Some(name), Some(term)) = (&variable.name, self.term_of(wanted))
            && self.typing.find(Space::Constructors(term), &name.text).is_some()
        {
            let error =
                Diagnostic::error(Code::Syntax, format!("patterns do not nest, so `{}` tests nothing", name.text))
                    .label(name.span, "this would be a new variable, not the constructor");
            self.report(error.help(format!("give the argument another name, and test it with `is {}`", name.text)));
        }
        wanted
    }
}
