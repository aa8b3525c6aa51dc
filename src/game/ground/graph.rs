//! The ground rules: each node is true if both sides of one of its derivations are.

pub type NodeId = u32;

/// The node that is always true.
pub const ALWAYS: NodeId = 0;
const END: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A fact or a move, which has no derivations; or [`ALWAYS`].
    Given,
    Derived,
    /// True where the left side of its one derivation is false.
    Negation,
    /// The left sides of its derivations are things to count. It has no truth of its own.
    Tally,
    /// True where this many things are, of the tally on the left side of its one derivation.
    Count(u32),
}

pub struct Graph {
    pub kinds: Vec<Kind>,
    /// For each node, its latest derivation.
    latest: Vec<u32>,
    /// The two sides, and the node's derivation before this one.
    derivations: Vec<([NodeId; 2], u32)>,
}

impl Default for Graph {
    fn default() -> Self {
        Self { kinds: vec![Kind::Given], latest: vec![END], derivations: Vec::new() }
    }
}

impl Graph {
    pub fn node(&mut self, kind: Kind) -> NodeId {
        self.kinds.push(kind);
        self.latest.push(END);
        self.kinds.len() as NodeId - 1
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.kinds[..]) + size_of_val(&self.latest[..]) + size_of_val(&self.derivations[..])
    }

    pub fn node_over(&mut self, kind: Kind, operand: NodeId) -> NodeId {
        let node = self.node(kind);
        self.derive(node, [operand, ALWAYS]);
        node
    }

    /// A node with this derivation, which may get more.
    pub fn derived(&mut self, sides: [NodeId; 2]) -> NodeId {
        let node = if sides == [ALWAYS; 2] { ALWAYS } else { self.node(Kind::Derived) };
        self.derive(node, sides);
        node
    }

    /// A node that is true just where both sides are.
    pub fn both(&mut self, sides: [NodeId; 2]) -> NodeId {
        match sides {
            [ALWAYS, only] | [only, ALWAYS] => only,
            _ => self.derived(sides),
        }
    }

    pub fn derive(&mut self, node: NodeId, sides: [NodeId; 2]) {
        if node == ALWAYS {
            return;
        }
        let latest = &mut self.latest[node as usize];
        self.derivations.push((sides, *latest));
        *latest = self.derivations.len() as u32 - 1;
    }

    pub fn derivations(&self, node: NodeId) -> impl Iterator<Item = [NodeId; 2]> {
        let at = |index: u32| self.derivations.get(index as usize);
        std::iter::successors(at(self.latest[node as usize]), move |(_, earlier)| at(*earlier)).map(|(sides, _)| *sides)
    }
}
