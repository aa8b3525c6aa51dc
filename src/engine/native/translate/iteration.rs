//! A variable that ranges over a large type takes only the values that a set holds, where the others do nothing.
//!
//! In `receive(m:Message) with m∈net`, `∀m:Message. m∈net ⇒ …` and `∑m:Message. bag[m]`, all that matters is the
//! *support* of `net` or `bag`: the members of a set, or the keys of a sparse table whose elements are not the least.
//!
//! For a parameter that is [drawn](Drawn), the analysis says so. Otherwise it is proved by a
//! trial translation for an unknown `m`, in which looking `m` up there gives "absent". If the guard
//! then folds to false, or the body to its neutral value, and the code that is left can neither fail nor have an effect,
//! the other values may be skipped. So `1/m.term > 0 ∧ m∈net` still tries every `m` if `m.term` can be 0.
//!
//! Invariant: what is skipped would have failed, printed and chosen only as some value that is not skipped does.

use super::membership::has_conditions;
use super::transition::Step;
use super::value::Val;
use super::walk::{Item, Source};
use super::{Mode, Translator, Unit};
use crate::analysis::{Drawn, is_plain};
use crate::engine::native::ir::{ANY, Op};
use crate::eval::{Instances, MAX_TRIED, Outcome};
use crate::model::build::element_type;
use crate::model::{Action, BinaryOp, Expr, ExprKind, Local, Node, Selector, System, Type, TypeKind};
use crate::packing::Packing;

/// An action with at most this many instances may try them all to number them.
const MAX_UNRANKED: u64 = 1 << 14;
/// The most sets that are tried as the support of one variable.
const MAX_TRIALS: usize = 3;

/// A parameter that takes the values of a support, in place of all of its type.
#[derive(Clone, Copy)]
pub struct SetIteration<'m> {
    pub parameter: Local,
    set: &'m Expr,
    /// The step of the guard before which the loop stands.
    pub step: usize,
    /// The step `parameter∈set`, which the loop makes true.
    pub replaces: Option<usize>,
}

/// In a trial: a set or a sparse table, and the value that it is taken not to hold.
pub struct Absence {
    holder: Val,
    key: Val,
}

impl<'m> Unit<'m> {
    /// The outermost first. With `labelled`, only parameters whose values have ranks, from which the instance's number
    /// is found. The state's variables are packed, unless they are those of a refined system.
    pub(super) fn iterations(
        &mut self,
        system: &'m System,
        packing: Option<&'m Packing>,
        action: &'m Action,
        labelled: bool,
    ) -> Outcome<Vec<SetIteration<'m>>> {
        if action.message.is_some() {
            return Ok(Vec::new());
        }
        let type_of = |local: Local| &system.frame[local.index()].ty;
        let (mut drawn, mut large) =
            (self.evaluator.instances(&system.frame, action)?.drawn, action.parameters.clone());
        drawn.retain(|it| !labelled || self.ranked_layout(type_of(it.parameter)).is_some());
        large.retain(|&local| {
            drawn.iter().all(|it| it.parameter != local)
                && self.is_large(type_of(local))
                && (!labelled || self.ranked_layout(type_of(local)).is_some())
        });
        let of_drawn = drawn.iter().map(|&Drawn { parameter, set, first, test }| SetIteration {
            parameter,
            set,
            step: first,
            replaces: Some(test),
        });
        let Some(guard) = action.guard.as_ref().filter(|guard| !large.is_empty() && is_plain(self.job.model, guard))
        else {
            return Ok(of_drawn.collect());
        };
        let mut this = Translator::new(self, &system.frame, Mode { every: true, muted: false, deep: false });
        let (address, steps) = (this.f.parameter(ANY), this.guard_steps(action));
        match packing {
            Some(packing) => this.load_state(packing, address),
            None => (0..system.state_len as u32).for_each(|variable| this.bind_unknown(Local(variable))),
        }
        action.parameters.iter().for_each(|&local| this.bind_unknown(local));
        let mut found = Vec::<SetIteration>::new();
        for parameter in large {
            if found.iter().any(|it| Node::Expr(it.set).reads(&[parameter])) {
                continue;
            }
            let is_iterated = |local| {
                local == parameter || found.iter().copied().chain(of_drawn.clone()).any(|it| it.parameter == local)
            };
            let is_known = |local: Local| {
                local.index() < system.state_len || action.parameters.contains(&local) && !is_iterated(local)
            };
            let set = this.find_support(parameter, &[guard], &is_known, &mut |this| this.is_disabled(&steps));
            found.extend(set.map(|set| SetIteration { parameter, set, step: 0, replaces: None }));
        }
        found.extend(of_drawn);
        Ok(found)
    }

    /// Whether the code can find the number of each instance, without going through a large type for it.
    pub(super) fn can_label(&mut self, system: &System, action: &'m Action) -> bool {
        match self.evaluator.instances(&system.frame, action) {
            Ok(Instances { drawn, count }) if action.message.is_none() && !drawn.is_empty() => {
                let has_ranks = |it: &Drawn| self.ranked_layout(&system.frame[it.parameter.index()].ty).is_some();
                count.is_some_and(|count| {
                    count <= MAX_UNRANKED || count < i64::MAX as u64 && drawn.iter().all(has_ranks)
                })
            }
            _ => true,
        }
    }

    pub(super) fn is_large(&mut self, ty: &Type) -> bool {
        !has_conditions(ty) && self.evaluator.size(ty).is_ok_and(|size| size > MAX_TRIED)
    }
}

/// The sets and tables in which `expr` may look `variable` up, itself or by a call.
fn holders(expr: &Expr, variable: Local) -> impl Iterator<Item = &Expr> {
    let is_it = move |expr: &Expr| match &expr.kind {
        ExprKind::Checked(inner) => matches!(inner.kind, ExprKind::Local(local) if local == variable),
        kind => matches!(kind, ExprKind::Local(local) if *local == variable),
    };
    Node::Expr(expr).descendants().flat_map(move |node| match node {
        Node::Expr(Expr { kind: ExprKind::Binary(BinaryOp::Member, key, holder), .. })
        | Node::Expr(Expr { kind: ExprKind::Select(holder, Selector::Index(key)), .. })
            if is_it(key) =>
        {
            std::slice::from_ref(&**holder)
        }
        Node::Expr(Expr { kind: ExprKind::Call(_, arguments), .. }) if arguments.iter().any(is_it) => arguments,
        _ => &[],
    })
}

impl<'m> Translator<'_, 'm> {
    /// Binds a variable to any value of its type.
    fn bind_unknown(&mut self, local: Local) {
        let form = self.form_of(self.type_of(local));
        let words: Vec<_> = form.registers().into_iter().map(|bounds| self.f.unknown(bounds)).collect();
        let value = self.assemble(&form, &mut words.into_iter());
        self.bind(local, value);
    }

    fn is_disabled(&mut self, guard: &[Step<'m>]) -> bool {
        let enabled = guard.iter().fold(self.f.bool(true), |all, step| self.and_then(all, |this| this.step(step)));
        self.f.fresh(enabled).constant() == Some(0)
    }

    /// A set or table in `exprs` such that `is_idle` holds, silently, for each value of `variable` outside its support.
    /// It reads only variables that are `known`, and cannot fail.
    pub(super) fn find_support(
        &mut self,
        variable: Local,
        exprs: &[&'m Expr],
        is_known: &dyn Fn(Local) -> bool,
        is_idle: &mut dyn FnMut(&mut Self) -> bool,
    ) -> Option<&'m Expr> {
        // Trials within trials would take exponential time.
        if self.absence.is_some() {
            return None;
        }
        let is_ready = |node: Node| match node {
            Node::Expr(&Expr { kind: ExprKind::Local(local), .. }) => is_known(local) && self.is_bound(local),
            _ => true,
        };
        let is_collection =
            |ty: &Type| matches!(ty.kind(), TypeKind::Set(_) | TypeKind::Map { .. } | TypeKind::Array { .. });
        let all = exprs.iter().flat_map(|expr| holders(expr, variable));
        let ready = all.filter(|set| is_collection(set.ty.base()) && Node::Expr(set).descendants().all(is_ready));
        ready.take(MAX_TRIALS).collect::<Vec<_>>().into_iter().find(|set| {
            let (idles, code) = self.fragment(|this| {
                let holder = this.expr(set);
                if !has_support(&holder, &set.ty) {
                    return false;
                }
                this.bind_unknown(variable);
                this.absence = Some(Absence { holder, key: this.local(variable) });
                let idles = is_idle(this);
                this.absence = None;
                idles
            });
            idles && code.is_silent(self.fail, self.registers)
        })
    }

    /// Whether a trial takes `key` to be outside the support of `holder`.
    pub(super) fn is_absent(&self, holder: &Val, key: &Val) -> bool {
        self.absence.as_ref().is_some_and(|absence| absence.holder.is(holder) && absence.key.is(key))
    }

    /// In canonical order.
    pub(super) fn support(&mut self, set: &'m Expr) -> Source<'m> {
        match self.expr(set) {
            Val::Flat(layout, bits) if !layout.is_set() => self.list_keys(&layout, &bits),
            value => {
                let form = self.form_of(element_type(&set.ty));
                self.members(&value, form)
            }
        }
    }

    /// Runs `work` with the parameter bound to each value of the support that lies in its type. It may skip those
    /// that fail the `tests`, with which `work` starts.
    pub(super) fn iterate_set(
        &mut self,
        iteration: SetIteration<'m>,
        tests: &[&'m Expr],
        work: &mut dyn FnMut(&mut Self),
    ) {
        let ty = self.type_of(iteration.parameter);
        let members = match (&iteration.set.kind, ty.base().kind()) {
            // A test against a range does not build it, so it may be of any size.
            (ExprKind::Binary(BinaryOp::Range, low, high), &TypeKind::Int { min, max }) => {
                let (low, high) = (self.test(low), self.test(high));
                Source::Numbered(self.f.with(Op::Max, low, min), self.f.with(Op::Min, high, max), Item::Offset(0))
            }
            _ => self.support(iteration.set),
        };
        // A subtype's condition might fail for a member that the tests reject.
        let members = if has_conditions(ty) { members } else { self.masked(members, iteration.parameter, tests) };
        self.each(&members, usize::MAX, &mut |this, member| {
            let inside = this.contains(&member, ty);
            this.when(inside, |this| {
                let argument = this.narrow(member.clone(), ty);
                this.bind(iteration.parameter, argument);
                work(this);
            });
        });
    }
}

/// A sparse table's entries give its keys only if those are all values of their layout.
fn has_support(holder: &Val, ty: &Type) -> bool {
    match holder {
        Val::Flat(layout, _) if let Some((keys, length)) = layout.table() => {
            layout.is_sparse() && keys.is_none_or(|keys| keys.layout.radix() == length as u64)
        }
        _ => matches!(ty.base().kind(), TypeKind::Set(_)),
    }
}
