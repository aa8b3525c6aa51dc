//! The specification's own names for small integers, such as `toad` for 1 in a `Player`.
//!
//! A constant names a value of a type if it is compared with, or stored in, something of that type.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assigned_by;
use crate::model::build::{element_type, part_type};
use crate::model::{
    BinaryOp, Expr, ExprKind, Formula, Frame, Local, Model, Node, Stmt, StmtKind, System, Type, TypeKind, Value,
};
use crate::source::{Source, Span};

/// A larger type is a number, not a list of cases.
const MAX_CASES: u64 = 32;

type Cases = Vec<(i64, String)>;

/// The named cases of the types of one system's variables.
pub struct CaseNames<'a> {
    model: &'a Model,
    system: &'a System,
    /// By the type's identity.
    cases: FxHashMap<usize, Cases>,
}

impl<'a> CaseNames<'a> {
    pub fn new(model: &'a Model, system: &'a System) -> Self {
        let mut named = named_values(model, system);
        let types = system.variables().iter().map(|variable| innermost(&variable.ty).identity());
        let cases = types.filter_map(|ty| Some((ty, Cases::from_iter(named.remove(&ty)?))));
        Self { model, system, cases: cases.filter(|(_, cases)| cases.len() > 1).collect() }
    }

    /// Those of the type, or of its elements.
    pub fn of(&self, ty: &Type) -> Option<&Cases> {
        self.cases.get(&innermost(ty).identity())
    }

    /// For each entry of a state that has some.
    pub fn in_states(&self) -> Vec<(String, Cases)> {
        entries(self.system).filter_map(|(name, ty)| Some((name.to_owned(), self.of(ty)?.clone()))).collect()
    }

    /// As [`Self::in_states`], and for each variable and expression in `places`, by its text. They may lie in `formula`.
    ///
    /// A text that stands for things of several types has none. Nor has an action's parameter, as in a trace.
    pub fn in_places(&self, source: &Source, places: &[Span], formula: Option<&Formula>) -> Vec<(String, Cases)> {
        let Self { model, system, .. } = *self;
        let mut found = BTreeMap::<&str, Option<&Cases>>::new();
        let mut note = |text, cases| {
            found.entry(text).and_modify(|known| *known = known.filter(|&known| Some(known) == cases)).or_insert(cases);
        };
        let refined = system.refinements().map(|refinement| model.system(refinement.system));
        refined.chain([system]).flat_map(entries).for_each(|(name, ty)| note(name, self.of(ty)));
        let parameters = system.inits.iter().chain(&system.actions).flat_map(|action| &action.parameters);
        let parameters: FxHashSet<Span> = parameters.map(|local| system.frame[local.index()].span).collect();
        let formulas = system.temporal.iter().flat_map(|clause| &clause.atoms).chain(formula);
        let in_formulas = formulas.flat_map(|it| Node::Expr(&it.body).descendants().map(|node| (node, &it.frame)));
        // Lowering gives some parts the span of their whole, which comes first.
        let mut seen = FxHashSet::default();
        for (node, frame) in nodes(model, system).chain(in_formulas) {
            if !places.iter().any(|place| place.contains(node.span())) {
                continue;
            }
            let variable = |local: Local| {
                let variable = &frame[local.index()];
                (variable.name.as_str(), self.of(&variable.ty).filter(|_| !parameters.contains(&variable.span)))
            };
            let entry = match node {
                Node::Stmt(_) => assigned_by(node).map(variable),
                Node::Expr(Expr { kind: ExprKind::Checked(_) | ExprKind::Probe(..), .. }) => None,
                Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => Some(variable(*local)),
                Node::Expr(Expr { kind: ExprKind::Constant(_), span, .. }) => Some((source.text(*span), None)),
                Node::Expr(Expr { ty, span, .. }) => seen.insert(*span).then(|| (source.text(*span), self.of(ty))),
            };
            if let Some((text, cases)) = entry {
                note(text, cases);
            }
        }
        found.into_iter().filter_map(|(text, cases)| Some((text.to_owned(), cases?.clone()))).collect()
    }
}

fn entries(system: &System) -> impl Iterator<Item = (&str, &Type)> {
    system.views.iter().map(|view| (view.name.as_str(), &system.frame[view.variable.index()].ty))
}

/// Those of the system and of all operations.
fn nodes<'a>(model: &'a Model, system: &'a System) -> impl Iterator<Item = (Node<'a>, &'a Frame)> {
    let in_operations =
        model.operations().flat_map(|(_, operation)| operation.nodes().map(|node| (node, &operation.frame)));
    system.nodes().map(|node| (node, &system.frame)).chain(in_operations)
}

/// By the type's identity.
fn named_values(model: &Model, system: &System) -> FxHashMap<usize, BTreeMap<i64, String>> {
    let mut names = FxHashMap::<usize, BTreeMap<i64, String>>::default();
    for (node, frame) in nodes(model, system) {
        let uses = match node {
            Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, left, right), .. }) => {
                vec![(&left.ty, &**right), (&right.ty, &**left)]
            }
            Node::Expr(Expr { kind: ExprKind::Fill(part), ty, .. }) => vec![(innermost(ty), &**part)],
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, path, value, .. }, .. }) => {
                vec![(path.iter().fold(&frame[target.index()].ty, part_type), value)]
            }
            Node::Expr(_) | Node::Stmt(_) => continue,
        };
        for (ty, mut expr) in uses {
            if let ExprKind::Checked(inner) = &expr.kind {
                expr = inner;
            }
            if let (ExprKind::Constant(id), TypeKind::Int { min, max }) = (&expr.kind, ty.base().kind())
                && let constant = &model.constants[id.index()]
                && let Value::Int(value) = constant.value
                && (*min..=*max).contains(&value)
                && max.abs_diff(*min) < MAX_CASES
            {
                names.entry(ty.identity()).or_default().entry(value).or_insert_with(|| constant.name.clone());
            }
        }
    }
    names
}

/// The type of the elements of an array of arrays, however deep.
fn innermost(ty: &Type) -> &Type {
    let is_indexed = ty.lengths().is_some() || matches!(ty.base().kind(), TypeKind::Map { .. });
    if is_indexed { innermost(element_type(ty)) } else { ty }
}
