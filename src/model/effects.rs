//! What an operation may do, itself or through its callees.

use super::{Driver, ExprKind, Model, Node, Operation, OperationId, StmtKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It may reach a `print`.
    pub prints: bool,
    /// It may reach a `printtrace`.
    pub traces: bool,
    /// It may reach a `choose` or a `for B do`.
    pub chooses: bool,
    /// It lies on a cycle of calls.
    pub recursive: bool,
    /// Another operation on one of its cycles has a measure.
    shares_cycle_with_measure: bool,
}

impl Effects {
    /// What must be assumed until every forward declaration has its definition.
    const UNKNOWN: Self =
        Self { prints: true, traces: true, chooses: true, recursive: true, shares_cycle_with_measure: true };

    /// Whether results may be remembered. A hit must still test the operation's own measure, and the depth limit.
    pub fn memoisable(self, every_choice: bool) -> bool {
        self.recursive
            && !(self.prints || self.traces || self.shares_cycle_with_measure || self.chooses && every_choice)
    }

    fn absorb(&mut self, other: Self) {
        self.prints |= other.prints;
        self.traces |= other.traces;
        self.chooses |= other.chooses;
    }

    fn of_node(node: Node) -> Self {
        let mut effects = Self::default();
        match node {
            Node::Expr(expr) => match expr.kind {
                ExprKind::Print(..) => effects.prints = true,
                ExprKind::PrintTrace(_) => effects.traces = true,
                ExprKind::Choose { .. } => effects.chooses = true,
                _ => {}
            },
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Print(_) => effects.prints = true,
                StmtKind::Choose { .. } => effects.chooses = true,
                StmtKind::Loop(looping) => effects.chooses = !matches!(looping.driver, Driver::While { .. }),
                _ => {}
            },
        }
        effects
    }
}

impl Node<'_> {
    /// The operation that this very node calls or checks.
    pub fn callee(self) -> Option<OperationId> {
        match self {
            Self::Expr(super::Expr { kind: ExprKind::Call(id, _) | ExprKind::Check(id, _), .. })
            | Self::Stmt(super::Stmt { kind: StmtKind::Check(id, _), .. }) => Some(*id),
            _ => None,
        }
    }
}

impl Model {
    /// What an expression or a command may do.
    pub fn effects_of(&self, root: Node) -> Effects {
        let mut effects = Effects::default();
        for node in root.descendants() {
            effects.absorb(node.callee().map_or_else(|| Effects::of_node(node), |callee| self.effects(callee)));
        }
        effects
    }
}

/// Operations are settled in groups: a group ends where no forward declaration is open, so no cycle leaves it.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    settled: Vec<Effects>,
    undefined: usize,
}

impl Table {
    pub fn of(&self, id: OperationId) -> Effects {
        self.settled.get(id.index()).copied().unwrap_or(Effects::UNKNOWN)
    }

    pub fn declare(&mut self) {
        self.undefined += 1;
    }

    pub fn define(&mut self, operations: &[Option<Operation>]) {
        self.undefined -= 1;
        if self.undefined == 0 {
            self.settle(&operations[self.settled.len()..].iter().flatten().collect::<Vec<_>>());
        }
    }

    fn settle(&mut self, group: &[&Operation]) {
        let first = self.settled.len();
        let mut effects = vec![Effects::default(); group.len()];
        let mut callees = vec![Vec::new(); group.len()];
        for (caller, operation) in group.iter().enumerate() {
            for node in operation.nodes() {
                match node.callee().map(OperationId::index) {
                    Some(callee) if callee >= first => callees[caller].push(callee - first),
                    Some(callee) => effects[caller].absorb(self.settled[callee]),
                    None => effects[caller].absorb(Effects::of_node(node)),
                }
            }
        }
        for cycle in components(&callees) {
            let mut joint = Effects::default();
            for &member in &cycle {
                callees[member].iter().chain([&member]).for_each(|&callee| joint.absorb(effects[callee]));
            }
            joint.recursive = cycle.len() > 1 || callees[cycle[0]].contains(&cycle[0]);
            let measured = |member: usize| usize::from(!group[member].measures.is_empty());
            let with_measure: usize = cycle.iter().map(|&member| measured(member)).sum();
            for member in cycle {
                effects[member] = Effects { shares_cycle_with_measure: with_measure > measured(member), ..joint };
            }
        }
        self.settled.extend(effects);
    }
}

/// The strongly connected components, callees before their callers (Kosaraju's method).
fn components(callees: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut callers = vec![Vec::new(); callees.len()];
    for (caller, called) in callees.iter().enumerate() {
        called.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut seen = vec![false; callees.len()];
    let finished: Vec<usize> = (0..callees.len()).flat_map(|root| postorder(root, &callers, &mut seen)).collect();
    seen.fill(false);
    finished.iter().rev().map(|&root| postorder(root, callees, &mut seen)).filter(|found| !found.is_empty()).collect()
}

fn postorder(root: usize, edges: &[Vec<usize>], seen: &mut [bool]) -> Vec<usize> {
    let mut finished = Vec::new();
    let mut path = Vec::new();
    if !std::mem::replace(&mut seen[root], true) {
        path.push((root, edges[root].iter()));
    }
    while let Some((node, rest)) = path.last_mut() {
        match rest.next() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => path.push((next, edges[next].iter())),
            Some(_) => {}
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished
}
