//! Which operation a call or a `check` means.

use super::advice::Role;
use super::checker::Checker;
use super::shapes::Ty;
use super::{DefinitionId, DefinitionKind, Space};
use crate::source::{Code, Diagnostic};
use crate::syntax::ast::{Expr, ExprKind, Name};

impl Checker<'_> {
    /// `e;`, which is `await F;` if it starts with `await (` and no operation has that name.
    pub fn expression_command(&mut self, expr: &Expr) {
        if let first @ Expr { kind: ExprKind::Call { name, arguments }, .. } = expr.leftmost()
            && name.text == "await"
            && arguments.len() == 1
            && self.operations_in_scope(name).is_empty()
        {
            self.addition(name.span, "`await`");
            self.typing.reread.insert(first.id);
            self.activity.acts = true;
            return self.expect(expr, Ty::BOOL);
        }
        let (outer, reported) = (std::mem::take(&mut self.activity), self.diagnostics.len());
        let ty = match &expr.bare().kind {
            ExprKind::Call { name, arguments } => self.call(name, arguments, true),
            _ => self.expr(expr),
        };
        if self.diagnostics.len() == reported {
            self.warn_of_dropped_value(expr, ty, self.activity);
        }
        self.activity.acts |= outer.acts;
    }

    pub fn call(&mut self, name: &Name, arguments: &[Expr], is_command: bool) -> Ty {
        if let Some(ty) = self.bare_constructor(name, arguments) {
            return ty;
        }
        let found = self.open_exprs(arguments);
        let Some(all) = self.operations_named(name) else { return Ty::UNKNOWN };
        let id = match (&self.overloads(&all, &found)[..], &all[..]) {
            (&[id], _) => id,
            ([], _) if self.unread.contains(name.text.as_str()) => return Ty::UNKNOWN,
            ([], &[only]) => {
                self.arguments(name, only, arguments, &found);
                only
            }
            ([], _) => {
                let given: Vec<String> = found.iter().map(|&ty| self.typing.types.text(ty)).collect();
                let message = format!("no `{}` takes arguments of the types `({})`", name.text, given.join(", "));
                return self.no_overload(name, message, &all);
            }
            _ if found.contains(&Ty::UNKNOWN) => return Ty::UNKNOWN,
            _ => {
                // The element type of an empty argument would tell the overloads apart.
                arguments.iter().zip(found).for_each(|(argument, ty)| _ = self.closed(ty, argument.span));
                return Ty::UNKNOWN;
            }
        };
        self.refer(name, id);
        self.use_member(name, id, is_command);
        self.activity.acts |= self.acts(id);
        self.typing.definition(id).ty
    }

    /// Those of `operations` that take arguments of these types. Only an unknown or open type leaves more than one.
    pub fn overloads(&self, operations: &[DefinitionId], arguments: &[Ty]) -> Vec<DefinitionId> {
        let fits = |&id: &DefinitionId| {
            let parameters = &self.typing.definition(id).parameters;
            parameters.len() == arguments.len()
                && parameters.iter().zip(arguments).all(|(&(_, wanted), &found)| self.typing.types.agree(wanted, found))
        };
        operations.iter().copied().filter(fits).collect()
    }

    /// The places that may declare an operation, the innermost first.
    fn owners(&self) -> impl Iterator<Item = Option<DefinitionId>> + use<> {
        [self.owner, self.system].into_iter().flatten().map(Some).chain([None])
    }

    /// Those of a system hide all outer ones of their name, from their declaration on.
    pub fn operations_in_scope(&self, name: &Name) -> Vec<DefinitionId> {
        let declared_by = |owner: Option<DefinitionId>| {
            let is_in_scope = |&id: &DefinitionId| match owner {
                Some(_) => self.typing.definition(id).span.start <= name.span.start,
                None => self.typing.is_visible(id),
            };
            self.typing.operations_of(owner, &name.text).iter().copied().filter(is_in_scope).collect::<Vec<_>>()
        };
        self.owners().map(declared_by).find(|all| !all.is_empty()).unwrap_or_default()
    }

    fn operations_named(&mut self, name: &Name) -> Option<Vec<DefinitionId>> {
        let all = Some(self.operations_in_scope(name)).filter(|all| !all.is_empty());
        if all.is_none() && !self.unread.contains(name.text.as_str()) {
            let unknown = |known: &mut dyn Iterator<Item = &str>| {
                self.unknown_as(Some(Role::Operation), name, format!("there is no operation `{}`", name.text), known)
            };
            let later =
                self.owners().filter(Option::is_some).find_map(|it| self.typing.operations_of(it, &name.text).first());
            let diagnostic = match (self.visible_value(&name.text), later) {
                (Some(_), _) => unknown(&mut std::iter::empty()).help(format!(
                    "`{0}` is a value: use it without parentheses, or take an element with `{0}[…]`",
                    name.text
                )),
                (_, Some(&later)) => unknown(&mut std::iter::empty())
                    .label(self.typing.definition(later).span, "it is declared here")
                    .help("move its declaration up"),
                _ if self.system.is_some() && self.context.constant.is_some() => unknown(&mut std::iter::empty()).help(
                    "a bound can call only what is declared before the system, as its own operations are not constant",
                ),
                _ => {
                    let tables = self.owners().filter_map(|owner| self.typing.operations.get(&owner));
                    unknown(&mut tables.chain([&self.typing.constructors]).flat_map(|it| it.keys().map(|name| &**name)))
                }
            };
            self.unresolved.extend((diagnostic.labels.len() == 1).then_some((name.span, Role::Operation)));
            self.report(diagnostic);
        }
        all
    }

    fn no_overload(&mut self, name: &Name, message: String, all: &[DefinitionId]) -> Ty {
        let signatures: Vec<String> = all.iter().take(8).map(|&id| format!("`{}`", self.signature(id))).collect();
        let diagnostic = Diagnostic::error(Code::WrongArguments, message).label(name.span, "");
        self.report(diagnostic.help(format!("declared are {}", signatures.join(", "))))
    }

    /// `check f` or `check f with S`
    pub fn check(&mut self, name: &Name, inputs: Option<&Expr>) {
        let input = inputs.map(|inputs| self.element_of(inputs));
        let is_theorem = |&id: &DefinitionId| self.typing.definition(id).kind == DefinitionKind::Theorem;
        let all = match self.typing.find(Space::Values, &name.text).filter(is_theorem) {
            Some(theorem) if self.operations_in_scope(name).is_empty() => vec![theorem],
            _ => self.operations_named(name).unwrap_or_default(),
        };
        let mut fitting = all.clone();
        fitting.retain(|&id| {
            let wanted = self.tuple_or_only(self.parameter_types(id), name.span);
            input.is_none_or(|input| self.typing.types.agree(input, wanted))
        });
        let message = match (&fitting[..], input) {
            (&[id], _) if self.typing.footprint(id).is_some() => {
                let message = format!("`{}` belongs to a system, and is not checked on its own", name.text);
                self.report(Diagnostic::error(Code::WrongArguments, message).label(name.span, ""));
                return;
            }
            (&[id], _) => return self.refer(name, id),
            _ if all.is_empty() || input == Some(Ty::UNKNOWN) => return,
            ([], Some(input)) => {
                format!("no `{}` has inputs of the type `{}`", name.text, self.typing.types.text(input))
            }
            _ => format!("`{}` is overloaded, and this `check` does not tell which is meant", name.text),
        };
        self.no_overload(name, message, &all);
    }
}
