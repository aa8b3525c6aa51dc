//! Which declaration uses which, by the names that typing has resolved.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Specification;
use crate::source::Span;
use crate::syntax::ast::{Body, Declaration, DeclarationKind};

impl Specification {
    /// The declarations for which `cause` gives something, and all that use one of them, directly or not. Each comes
    /// with the nearest cause, in file order.
    pub fn dependents<Cause: Clone>(
        &self,
        cause: impl Fn(&Declaration) -> Option<Cause>,
    ) -> impl Iterator<Item = (&Declaration, Cause)> {
        let declarations: Vec<&Declaration> = self.declarations().collect();
        let mut causes: Vec<Option<Cause>> = declarations.iter().map(|declaration| cause(declaration)).collect();
        let mut pending: VecDeque<usize> = (0..causes.len()).filter(|&number| causes[number].is_some()).collect();
        let users = if pending.is_empty() { Vec::new() } else { self.users(&declarations) };
        while let Some(used) = pending.pop_front() {
            for &user in &users[used] {
                if causes[user].is_none() {
                    causes[user] = causes[used].clone();
                    pending.push_back(user);
                }
            }
        }
        declarations.into_iter().zip(causes).filter_map(|(declaration, cause)| Some((declaration, cause?)))
    }

    /// The places of the names of the declarations that a later one uses.
    pub fn used_names(&self) -> FxHashSet<Span> {
        let declarations: Vec<&Declaration> = self.declarations().collect();
        let users = self.users(&declarations);
        let used =
            declarations.iter().enumerate().filter(|&(number, _)| users[number].iter().any(|&user| user > number));
        used.flat_map(|(_, declaration)| declaration.names()).map(|name| name.span).collect()
    }

    /// Those of the places of names whose declarations no other one uses, directly or not.
    pub fn used_only_among(&self, names: &FxHashSet<Span>) -> FxHashSet<Span> {
        let declarations: Vec<&Declaration> = self.declarations().collect();
        let mut uses = vec![Vec::new(); declarations.len()];
        for (used, users) in self.users(&declarations).into_iter().enumerate() {
            users.into_iter().for_each(|user| uses[user].push(used));
        }
        let places = |number: usize| declarations[number].names().into_iter().map(|name| name.span);
        // A forward declaration runs nothing, and the model knows only the definition.
        let is_among =
            |&number: &usize| is_forward(declarations[number]) || places(number).any(|it| names.contains(&it));
        let mut is_idle: Vec<bool> = (0..declarations.len()).map(|number| is_among(&number)).collect();
        let mut pending: Vec<usize> = (0..declarations.len()).filter(|&number| !is_idle[number]).collect();
        while let Some(user) = pending.pop() {
            pending.extend(uses[user].iter().filter(|&&used| std::mem::take(&mut is_idle[used])));
        }
        (0..declarations.len()).filter(|&number| is_idle[number]).flat_map(places).collect()
    }

    /// For each of `declarations`, the numbers of those that use it.
    fn users(&self, declarations: &[&Declaration]) -> Vec<Vec<usize>> {
        // Imported files come first among the declarations, but last in the text.
        let mut by_place: Vec<usize> = (0..declarations.len()).collect();
        crate::base::sort::by_key(&mut by_place, |&number| declarations[number].span);
        let around = |place: Span| {
            let after = by_place.partition_point(|&number| declarations[number].span.start <= place.start);
            let number = by_place[after.checked_sub(1)?];
            declarations[number].span.contains(place).then_some(number)
        };
        let home = |id| around(self.typing.definition(id).span);
        let mut users = vec![Vec::new(); declarations.len()];
        for &(place, id) in self.typing.references() {
            if let Some((user, used)) = around(place).zip(home(id)).filter(|(user, used)| user != used) {
                users[used].push(user);
            }
        }
        // A forward declaration and its definition are one operation, so each counts as using the other.
        for (number, declaration) in declarations.iter().enumerate() {
            let homes = declaration.names().into_iter().filter_map(|name| home(self.typing.meaning(name.id)?));
            for twin in homes.filter(|&twin| twin != number) {
                users[twin].push(number);
                users[number].push(twin);
            }
        }
        users
    }
}

fn is_forward(declaration: &Declaration) -> bool {
    matches!(&declaration.kind, DeclarationKind::Operation(operation) if matches!(operation.body, Body::Forward))
}
