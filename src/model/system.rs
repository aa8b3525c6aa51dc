//! Shared systems. A distributed one is lowered to this form: its queues are variables, and only [`Message`] is left.

use super::{Clause, Expr, Formula, Frame, Local, Stmt, SystemId, Value, Variable};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct System {
    pub name: String,
    /// Of the name.
    pub span: Span,
    /// One frame serves the declarations, `init`s, actions, and all clauses but `ltl`. The state's variables come first.
    pub frame: Frame,
    pub state_len: usize,
    /// Gives every state variable its declared value.
    pub declarations: Stmt,
    /// They run one after the other; every combination of their outcomes is an initial state.
    pub inits: Vec<Action>,
    pub invariants: Vec<Clause>,
    /// An outcome of an action or of the `init`s is *cut* at the first of these that has a false outcome in its state.
    pub constraints: Vec<Clause>,
    /// What each outcome that is not cut must meet, in file order.
    pub steps: Vec<StepClause>,
    pub actions: Vec<Action>,
    pub temporal: Vec<TemporalClause>,
    /// The clauses that have a name, each by its span.
    pub clause_names: Vec<(Span, String)>,
    /// How reports show a state.
    pub views: Vec<View>,
    /// Those of a distributed system, in the order of the text.
    pub components: Vec<Component>,
}

/// One instance of a component. Only reports need it.
#[derive(Clone, Debug)]
pub struct Component {
    /// `Server` or `Client[1]`.
    pub name: String,
    /// A position in [`System::inits`].
    pub init: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum StepClause {
    /// The state's variables have their new values. `olds` has each `old_x` that the formula reads, with its `x`.
    Transition {
        clause: Clause,
        olds: Vec<(Local, Local)>,
    },
    Refinement(Refinement),
}

/// `refines A`. Nothing that it runs prints.
#[derive(Clone, Debug)]
pub struct Refinement {
    /// Starts at `refines`.
    pub span: Span,
    /// Only its declarations, `init` and actions count, and none of its clauses.
    pub system: SystemId,
    /// For each of that system's variables, its value in a state of this one, with its range test. None chooses.
    pub image: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Action {
    /// As reports write it: `enter`, `Client[1].ask`.
    pub name: String,
    /// Of the name; the same for all instances of a component's action.
    pub span: Span,
    pub parameters: Vec<Local>,
    /// With none, the parameters take every tuple of their types, the first fastest.
    pub message: Option<Message>,
    pub guard: Option<Expr>,
    pub fairness: Option<Fairness>,
    /// That of a message-driven action is a block. Its last command is the written one, and the others remove the message.
    pub body: Stmt,
}

/// Where a message-driven action finds its one tuple of arguments, whose instance number is 0.
#[derive(Clone, Debug)]
pub struct Message {
    pub present: Expr,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fairness {
    pub strong: bool,
    /// `weak_all` or `strong_all`.
    pub each_instance: bool,
}

#[derive(Clone, Debug)]
pub struct TemporalClause {
    /// Starts at `ltl`.
    pub span: Span,
    pub fair: bool,
    /// The `⟦F⟧`s, over the state's variables, one for each value of the quantifiers around them that they read.
    pub atoms: Vec<Formula>,
    pub formula: Ltl,
    pub origin: Origin,
}

/// Where a part of a temporal formula is written. The tree has the shape of the formula's.
#[derive(Clone, Debug)]
pub struct Origin {
    pub span: Span,
    /// Of a quantifier's body: the values of that quantifier's variables in this copy.
    pub witnesses: Vec<(String, Value)>,
    pub operands: Vec<Origin>,
}

/// Quantifiers are expanded. The empty `And` is true, and the empty `Or` false.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ltl {
    Atom(usize),
    Not(Box<Ltl>),
    And(Vec<Ltl>),
    Or(Vec<Ltl>),
    Equivalent(Box<Ltl>, Box<Ltl>),
    Next(Box<Ltl>),
    Always(Box<Ltl>),
    Eventually(Box<Ltl>),
    Until(Box<Ltl>, Box<Ltl>),
    WeakUntil(Box<Ltl>, Box<Ltl>),
    Release(Box<Ltl>, Box<Ltl>),
}

/// Ends the name of a state's entry that is a queue of messages, whose length varies.
pub const BUFFER_SUFFIX: &str = "#buffer";

/// One named entry of a state as users see it: `turn`, `Client[1].waiting`, `Server.request#buffer`.
#[derive(Clone, Debug)]
pub struct View {
    pub name: String,
    pub variable: Local,
    /// A variable of `component C[N]` is an array with an element for each instance.
    pub instance: Option<usize>,
    /// A buffer is `⟨length, array of argument tuples⟩`, oldest first, with defaults in the unused places.
    pub buffer: bool,
}

impl System {
    pub fn variables(&self) -> &[Variable] {
        &self.frame[..self.state_len]
    }

    pub fn name_of(&self, clause: Span) -> Option<&str> {
        self.clause_names.iter().find(|(span, _)| *span == clause).map(|(_, name)| name.as_str())
    }

    /// Leaves out the invariants and the `transition`, `refines` and `ltl` clauses that have none of these names.
    pub fn keep_clauses(&mut self, names: &[&str]) {
        self.clause_names.retain(|(_, name)| names.contains(&name.as_str()));
        let is_kept = |clause: Span| self.clause_names.iter().any(|(span, _)| *span == clause);
        self.invariants.retain(|clause| is_kept(clause.span));
        self.steps.retain(|clause| is_kept(clause.span()));
        self.temporal.retain(|clause| is_kept(clause.span));
    }

    pub fn refinements(&self) -> impl Iterator<Item = &Refinement> {
        self.steps.iter().filter_map(|step| match step {
            StepClause::Refinement(refinement) => Some(refinement),
            StepClause::Transition { .. } => None,
        })
    }

    /// How many counts a search keeps: each action's transitions and then, with constraints, each one's cut outcomes.
    pub fn counters(&self) -> usize {
        self.actions.len() * if self.constraints.is_empty() { 1 } else { 2 }
    }

    pub fn view(&self, state: &[Value]) -> Vec<(String, Value)> {
        self.views.iter().map(|view| (view.name.clone(), view.of(state))).collect()
    }
}

impl StepClause {
    pub fn span(&self) -> Span {
        match self {
            Self::Transition { clause, .. } => clause.span,
            Self::Refinement(refinement) => refinement.span,
        }
    }

    /// Its expressions, which are in the system's frame.
    pub fn exprs(&self) -> &[Expr] {
        match self {
            Self::Transition { clause, .. } => std::slice::from_ref(&clause.formula),
            Self::Refinement(refinement) => &refinement.image,
        }
    }
}

impl View {
    pub fn of(&self, state: &[Value]) -> Value {
        let whole = &state[self.variable.index()];
        let value = self.instance.map_or(whole, |instance| &whole.parts()[instance]);
        if !self.buffer {
            return value.clone();
        }
        let (length, slots) = (value.parts()[0].as_int(), value.parts()[1].parts());
        Value::array(slots.iter().take(length as usize).cloned())
    }
}
