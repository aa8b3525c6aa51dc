//! Strongly connected components, with explicit stacks (Gabow, "Path-based depth-first search for strong and biconnected
//! components", 2000). The caller gives each node's successors as it is entered, so the graph can be made on the way.

use super::StateSet;
use crate::base::processor::prefetch;

const UNSEEN: u32 = 0;

#[derive(Default)]
pub(super) struct Components {
    /// [`UNSEEN`], or the position that the node got in the stack of open nodes, counted from 1.
    ranks: Vec<u32>,
    /// The nodes whose component is known. Most arcs lead to one, and this set stays in the processor's cache.
    closed: StateSet,
    open: Vec<u32>,
    roots: Vec<Root>,
    path: Vec<Frame>,
    to_follow: Vec<u32>,
}

/// A component that has a cycle.
pub(super) struct Component<'a> {
    pub nodes: &'a [u32],
    closed: &'a StateSet,
}

impl Component<'_> {
    /// `node` must be a successor of one of the component's nodes.
    pub fn has_successor(&self, node: u32) -> bool {
        !self.closed.contains(node)
    }
}

/// The open nodes from `rank` on are known to be strongly connected.
struct Root {
    rank: u32,
    has_cycle: bool,
}

/// A node on the path; its successors that are still to follow start at `first`.
struct Frame {
    rank: u32,
    first: usize,
}

impl Components {
    pub fn bytes(&self) -> u64 {
        let lists = [&self.ranks, &self.open, &self.to_follow].map(|list| size_of_val(&list[..]));
        (lists.iter().sum::<usize>() + size_of_val(&self.roots[..]) + size_of_val(&self.path[..])) as u64
            + self.closed.bytes()
    }

    /// Takes the successors of the node that has just been entered, or with no node open, nodes to start from. There are
    /// `count` nodes by now. It gives those that it may yet enter.
    #[inline]
    pub fn follow(&mut self, nodes: &[u32], count: usize) -> &[u32] {
        if count > self.ranks.len() {
            self.ranks.resize(count, UNSEEN);
            self.closed.cover(count);
        }
        let first = self.to_follow.len();
        // Which are closed cannot be predicted, so no branch depends on it.
        for &node in nodes {
            self.to_follow.push(node);
            self.to_follow.truncate(self.to_follow.len() - usize::from(self.closed.contains(node)));
        }
        self.to_follow[first..].iter().for_each(|&node| prefetch(&self.ranks, node as usize));
        &self.to_follow[first..]
    }

    /// Has the part of the graph with only these nodes decomposed again. All others must be closed.
    pub fn reopen(&mut self, mut nodes: Vec<u32>) {
        for &node in &nodes {
            self.ranks[node as usize] = UNSEEN;
            self.closed.remove(node);
        }
        self.to_follow.append(&mut nodes);
    }

    /// Goes on until it enters a node, and shows `found` each component with a cycle that it closes on the way. `None`
    /// if nothing is left to follow.
    #[inline]
    pub fn enter(&mut self, mut found: impl FnMut(Component)) -> Option<u32> {
        let Self { ranks, closed, open, roots, path, to_follow } = self;
        loop {
            if let Some(frame) = path.pop_if(|frame| frame.first == to_follow.len()) {
                if let Some(root) = roots.pop_if(|root| root.rank == frame.rank) {
                    let first = root.rank as usize - 1;
                    if root.has_cycle {
                        found(Component { nodes: &open[first..], closed });
                    }
                    open[first..].iter().for_each(|&node| closed.insert(node));
                    open.truncate(first);
                }
                continue;
            }
            let node = to_follow.pop()?;
            if closed.contains(node) {
                continue;
            }
            let rank = &mut ranks[node as usize];
            if *rank == UNSEEN {
                open.push(node);
                *rank = open.len() as u32;
                roots.push(Root { rank: *rank, has_cycle: false });
                path.push(Frame { rank: *rank, first: to_follow.len() });
                return Some(node);
            }
            while roots.pop_if(|root| root.rank > *rank).is_some() {}
            roots.last_mut().expect("an open node has a root").has_cycle = true;
        }
    }
}
