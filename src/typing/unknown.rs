//! The error for a name that is not declared, with what the user may have had in mind.

use rustc_hash::{FxHashMap, FxHashSet};

use super::advice::{self, Role};
use super::checker::Checker;
use super::names::OLD;
use super::{DefinitionId, Space};
use crate::source::{Code, Diagnostic, Span, nearest};
use crate::syntax::ast::Name;

/// A shorter name is near to any other.
const SHORTEST_MISSPELLING: usize = 3;

impl Checker<'_> {
    pub fn unknown<'n>(&self, name: &Name, message: String, known: impl Iterator<Item = &'n str>) -> Diagnostic {
        self.unknown_as(None, name, message, known)
    }

    pub fn unknown_as<'n>(
        &self,
        role: Option<Role>,
        name: &Name,
        message: String,
        known: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        let text = name.text.as_str();
        let diagnostic = Diagnostic::error(Code::UnknownName, message).label(name.span, "not declared before this");
        if let Some(declared) = self.hidden_namesake(text) {
            let file = &self.source.piece_at(declared.start).name;
            return diagnostic.help(format!("`{file}` declares it, but this file does not import that one"));
        }
        let known: Vec<&str> = if self.may_suggest() { known.collect() } else { Vec::new() };
        let but_for_case =
            known.iter().copied().filter(|other| *other != text && other.eq_ignore_ascii_case(text)).min();
        let meant = but_for_case.or_else(|| advice::synonym(role?, text));
        if let Some(help) = role.and_then(|role| advice::of_name(role, text)).filter(|_| meant.is_none()) {
            return diagnostic.help(help);
        }
        let is_long = text.len() >= SHORTEST_MISSPELLING;
        let Some(near) = meant.or_else(|| nearest(text, known.iter().copied()).filter(|_| is_long)) else {
            return diagnostic;
        };
        let diagnostic = diagnostic.help(format!("did you mean `{near}`?"));
        // `n` and `N` are often two things, and of two near names the wrong one may well fit.
        let has_rival = || nearest(text, known.iter().copied().filter(|other| *other != near)).is_some();
        if is_long && (meant.is_some() || !has_rival()) { diagnostic.fix(name.span, near) } else { diagnostic }
    }

    /// Where a name is declared further down, says so once in place of any guess.
    pub fn point_to_later_declarations(&mut self) {
        let later = |&(span, role): &(Span, Role)| {
            let declared = self.typing.definition(self.declared_as(self.source.text(span), role)?).span;
            (declared.start > span.start && self.source.piece_at(span.start).span.contains(declared))
                .then_some((span, (declared, role)))
        };
        let later: FxHashMap<Span, (Span, Role)> = self.unresolved.iter().filter_map(later).collect();
        let mut named = FxHashSet::default();
        self.diagnostics.retain_mut(|diagnostic| {
            let place = diagnostic.span().filter(|_| diagnostic.code == Code::UnknownName);
            let Some(&(declared, role)) = place.and_then(|span| later.get(&span)) else { return true };
            let help = match role {
                Role::Operation => "move its declaration up; if two operations call each other, declare one ahead",
                _ => "move its declaration up",
            };
            *diagnostic =
                Diagnostic { fix: None, ..diagnostic.clone() }.label(declared, "it is declared here").help(help);
            named.insert(declared)
        });
    }

    fn declared_as(&self, name: &str, role: Role) -> Option<DefinitionId> {
        let typing = &*self.typing;
        let constructor = || typing.constructors.get(name)?.first().copied();
        match role {
            Role::Type => typing.find(Space::Types, name),
            Role::Value => typing.find(Space::Values, name).or_else(constructor),
            Role::Operation => typing.operations_of(None, name).first().copied().or_else(constructor),
            Role::Field => None,
        }
    }

    /// For the target of an assignment. Its later uses draw no error.
    pub fn undeclared_variable(&mut self, name: &Name) {
        let text = self.source.text(name.span);
        if self.unread.contains(text) {
            return;
        }
        let mut error = self.unknown_value(name);
        if text == "result" {
            self.unread.insert("return");
            error = error.help("a procedure ends with `return e;`, and `result` stands only in an `ensures` clause");
        } else if error.help.is_none() {
            error = error.help(format!("declare it first, with its type: `var {text}:T ≔ …`"));
        }
        self.unread.insert(text);
        self.report(error);
    }

    fn hidden_namesake(&self, name: &str) -> Option<Span> {
        let typing = &*self.typing;
        let spaces = [Space::Types, Space::Values, Space::Systems].map(|space| typing.find_anywhere(space, name));
        let others = typing.operations_of(None, name).iter().chain(typing.constructors.get(name).into_iter().flatten());
        let places = spaces.iter().flatten().chain(others).map(|&id| typing.definition(id).span);
        places.into_iter().find(|&span| typing.is_hidden(span))
    }

    pub fn unknown_value(&mut self, name: &Name) -> Diagnostic {
        self.unresolved.push((name.span, Role::Value));
        let message = format!("there is no value `{}`", name.text);
        match self.other_meaning(name).filter(|_| self.hidden_namesake(&name.text).is_none()) {
            Some(help) => self.unknown(name, message, std::iter::empty()).help(help),
            None => {
                let locals = self.scope.iter().map(|&id| &*self.typing.definition(id).name);
                let state = self.owner.into_iter().flat_map(|owner| self.typing.names(Space::Variables(owner)));
                let constructors = self.typing.constructors.keys().map(|name| &**name);
                self.unknown_as(
                    Some(Role::Value),
                    name,
                    message,
                    locals.chain(state).chain(self.typing.names(Space::Values)).chain(constructors),
                )
            }
        }
    }

    /// What the user may have had in mind with a name that is no value here.
    fn other_meaning(&self, written: &Name) -> Option<String> {
        let (typing, name) = (&*self.typing, written.text.as_str());
        Some(match name {
            "result" => "`result` stands only in an `ensures` clause".into(),
            "res" | "ret" | "output" | "Result" if self.local("result").is_some() => {
                "the value that is returned is called `result`".into()
            }
            "value" => "`value` stands only in the condition of a `type … with`".into(),
            "this" => "`this` stands only in a component".into(),
            "forSet" => "`forSet` stands only in a `for x∈S do` loop".into(),
            "chooseSet" => "`chooseSet` stands only in a `choose … do` loop".into(),
            _ if name.strip_prefix(OLD).is_some_and(|plain| self.visible_value(plain).is_some()) => {
                format!("`{name}` stands only in the `invariant` of a loop or in a `transition` clause, for a variable")
            }
            _ if !self.operations_in_scope(written).is_empty() => {
                format!("`{name}` is an operation: call it, as in `{name}(…)`")
            }
            _ if self.component(name).is_some() => {
                format!("`{name}` is a component: a system's invariant reads `{name}.x` or `{name}[i].x`")
            }
            _ if typing.find(Space::Types, name).is_some() => {
                format!("`{name}` is a type: bind a variable to it with `x:{name}`")
            }
            _ if !self.may_suggest() => return None,
            _ => {
                let spaces = typing.spaces.iter().filter(|(_, names)| names.contains_key(name));
                let owners =
                    spaces.filter_map(|(&space, _)| if let Space::Variables(of) = space { Some(of) } else { None });
                format!(
                    "`{name}` is a variable of `{}`, and is not in scope here",
                    typing.definition(owners.max()?).name
                )
            }
        })
    }
}
