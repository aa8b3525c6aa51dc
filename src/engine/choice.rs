//! The choice between native code and the evaluator, which stands in wherever native code cannot be had.

use std::sync::Arc;

use super::environment::Environment;
use super::native::{self, Job, SlowPaths, Unsupported};
use super::tree::TreeSystem;
use crate::model::Formula;
use crate::search::{Drain, TransitionSystem};
use crate::verdict::{Check, Engine, Stats, Tier};

/// The engine that was asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Preference {
    pub engine: Engine,
    /// The only tier of native code to run.
    pub tier: Option<Tier>,
}

/// The engine that ran.
#[derive(Clone, Debug)]
pub struct Usage {
    engine: Engine,
    tier: Option<Tier>,
    /// Why it is not the one that was asked for.
    fallback: Option<String>,
}

impl Preference {
    /// The error has the reason, unless it is the evaluator that was asked for, or the check is cut off anyway.
    pub(super) fn compile<'a, T>(
        self,
        Environment { model, control, reached }: Environment<'a>,
        compile: impl FnOnce(Job<'a>) -> Result<T, Unsupported>,
    ) -> Result<T, Option<String>> {
        match self.engine {
            Engine::Tree => Err(None),
            Engine::Jit => compile(Job::new(model, reached, control).with_tier(self.tier))
                .map_err(|why| control.cutoff().is_none().then_some(why.0)),
        }
    }
}

impl Usage {
    pub(super) fn tree(fallback: Option<String>) -> Self {
        Self { engine: Engine::Tree, tier: None, fallback }
    }

    pub(super) fn native(tier: Tier) -> Self {
        Self { engine: Engine::Jit, tier: Some(tier), fallback: None }
    }

    /// Asks for the very engine and tier that ran.
    pub fn again(&self) -> Preference {
        Preference { engine: self.engine, tier: self.tier }
    }

    /// `check`, naming this engine.
    pub fn of(self, check: Check) -> Check {
        Check {
            engine: self.engine,
            stats: Stats { fallback: self.fallback, tier: self.tier.map(Tier::name), ..check.stats },
            ..check
        }
    }
}

/// A system, ready to be searched.
pub struct SystemEngine<'a> {
    tree: TreeSystem<'a>,
    native: Result<native::System<'a>, Option<String>>,
}

impl<'a> SystemEngine<'a> {
    pub fn new(preference: Preference, tree: TreeSystem<'a>) -> Self {
        let TreeSystem { environment, system, packing, goal } = tree;
        Self {
            tree,
            native: preference.compile(environment, |job| native::System::compile(job, system, packing, goal)),
        }
    }

    pub fn transition_system(&self) -> &dyn TransitionSystem {
        self.native.as_ref().map_or(&self.tree, |native| native)
    }

    /// Why there is no native code, if it was asked for.
    pub fn fallback(&self) -> Option<&str> {
        self.native.as_ref().err()?.as_deref()
    }

    pub fn slow_paths(&self) -> Option<Arc<SlowPaths>> {
        self.native.as_ref().ok().map(native::System::slow_paths)
    }

    pub fn usage(&self) -> Usage {
        self.native.as_ref().map_or_else(|why| Usage::tree(why.clone()), |native| Usage::native(native.tier()))
    }
}

/// A system's last `init`, as native code.
pub struct Start<'a>(native::Start<'a>);

impl<'a> Start<'a> {
    /// `None` leaves it to the evaluator. The code prints nothing, and tests no `refines` clause.
    pub fn compile(preference: Preference, tree: TreeSystem<'a>) -> Option<Self> {
        let init = tree.system.inits.last()?;
        let compile = |job| native::Start::compile(job, tree.system, tree.packing, init);
        preference.compile(tree.environment, compile).ok().map(Self)
    }

    /// See [`native::Start::run`].
    pub fn run(&self, states: &[u64], drain: &mut Drain) -> Option<u64> {
        self.0.run(states, drain)
    }
}

/// Formulas of a system's states, as native code.
pub struct Predicates<'a>(native::Predicates<'a>);

impl<'a> Predicates<'a> {
    /// `None` leaves them to the evaluator.
    pub fn compile(preference: Preference, tree: TreeSystem<'a>, formulas: &'a [Formula]) -> Option<Self> {
        let compile = |job| native::Predicates::compile(job, tree.system, tree.packing, formulas.iter().collect());
        let native = preference.compile(tree.environment, compile);
        // No report names the engine of these formulas, so a test of a tier would not see it fall back.
        debug_assert!(preference.tier.is_none() || !matches!(native, Err(Some(_))), "{:?}", native.as_ref().err());
        native.ok().map(Self)
    }

    /// One thread's way to evaluate them. For each of some states, laid end to end, it appends each formula's truth,
    /// or `None` where the evaluator should look. After a cutoff it appends nothing.
    pub fn worker(&self) -> impl FnMut(&[u64], &mut Vec<Option<bool>>) {
        let mut worker = self.0.worker();
        move |states, answers| answers.extend(worker.evaluate(states).into_iter().flatten())
    }
}
