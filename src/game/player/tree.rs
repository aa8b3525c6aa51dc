//! Monte-Carlo search over the graph of states, which proves what it can.
//!
//! Invariant: a proven node's worth is exact if each role takes its best. It is a terminal state, has a move that is
//! proven to give the mover the best score, or has only proven moves. Where roles choose at once nothing is proven,
//! and each picks its move by its own results alone.

// The standard logarithm differs from system to system, and with it a seeded match would.
use libm::logf;
use rustc_hash::FxHashMap;

use super::sampler::{Sampler, Worth, worth_of};
use crate::base::control::Control;
use crate::game::machine::{Game, Joint, Standing, State};
use crate::game::session::Session;
use crate::game::stop::Stop;

pub struct Tree {
    nodes: Vec<Node>,
    numbers: FxHashMap<State, usize>,
    sampler: Sampler,
    bytes: usize,
    max_bytes: usize,
    /// How many more it may visit, new or not.
    leaves_left: u64,
}

struct Node {
    state: State,
    worth: Worth,
    is_proven: bool,
    /// A game may let a state come back, and a descent must not follow it round.
    is_on_path: bool,
    branching: Branching,
}

enum Branching {
    None,
    /// The edges made so far, in the order of the steps.
    Turn {
        role: usize,
        steps: usize,
        edges: Vec<Edge>,
    },
    /// For each seat and move, how often it was tried and the sum of what it gave.
    Simultaneous {
        arms: Vec<Vec<(f32, f32)>>,
        children: FxHashMap<Vec<usize>, usize>,
    },
}

struct Edge {
    child: usize,
    visits: f32,
}

/// The upper confidence bound of UCB1.
fn promise(mean: f32, visits: f32, log_total: f32, exploration: f32) -> f32 {
    mean + exploration * (log_total / visits).sqrt()
}

fn best_of<Key: PartialOrd>(keys: impl Iterator<Item = Key>) -> usize {
    keys.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |(at, _)| at)
}

/// What a search has found out about a move at the root.
#[derive(Clone, Copy)]
pub struct Opinion {
    worth: f32,
    visits: f32,
    is_proven: bool,
}

impl Opinion {
    fn pool(self, other: Self) -> Self {
        let visits = self.visits + other.visits;
        let mean = (self.worth * self.visits + other.worth * other.visits) / visits.max(1.0);
        let proven = [self, other].into_iter().find(|it| it.is_proven);
        Self { worth: proven.map_or(mean, |it| it.worth), visits, is_proven: proven.is_some() }
    }
}

/// The move to make, by the opinions of several searches.
pub fn best_move(searches: Vec<Vec<Opinion>>) -> usize {
    let mut pooled: Vec<Opinion> = Vec::new();
    for (at, opinion) in searches.into_iter().flat_map(|opinions| opinions.into_iter().enumerate()) {
        match pooled.get_mut(at) {
            Some(known) => *known = known.pool(opinion),
            None => pooled.push(opinion),
        }
    }
    let most = pooled.iter().map(|opinion| opinion.visits).fold(0.0, f32::max);
    best_of(pooled.iter().map(|&Opinion { worth, visits, is_proven }| {
        // A good estimate from few visits may be luck, but it beats a sure loss.
        let is_trusted = is_proven || visits >= most / 4.0;
        (worth * if is_trusted { 1.0 } else { 0.5 }, is_proven, visits)
    }))
}

impl Tree {
    pub fn new(game: &Game, seed: u64, max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::bounded(Sampler::new(game, seed), u64::MAX) }
    }

    /// A tree that is bounded by its visits to leaves, and not by memory.
    pub fn bounded(sampler: Sampler, leaves: u64) -> Self {
        let (nodes, numbers) = Default::default();
        Self { nodes, numbers, sampler, bytes: 0, max_bytes: usize::MAX, leaves_left: leaves }
    }

    pub fn choose(&mut self, session: &mut Session, seat: usize, control: &Control) -> usize {
        best_move(vec![self.search(session, seat, control).0])
    }

    /// Searches until `control` ends it, the state is proven, or the tree has met its bound. It gives an opinion of the
    /// first few moves or of all, and says whether the state is proven.
    pub fn search(&mut self, session: &mut Session, seat: usize, control: &Control) -> (Vec<Opinion>, bool) {
        if self.bytes > self.max_bytes / 2 {
            super::discard((std::mem::take(&mut self.nodes), std::mem::take(&mut self.numbers)));
            self.bytes = 0;
        }
        let state = session.state.clone();
        let Ok(&[root]) = self.add(session, vec![state], control).as_deref() else { return (Vec::new(), false) };
        while !self.nodes[root].is_proven && self.has_room() && control.cutoff().is_none() {
            let mut path = Vec::new();
            let descent = self.descend(session, root, &mut path, control);
            path.iter().for_each(|&(node, _)| self.nodes[node].is_on_path = false);
            let Ok(leaf) = descent else { break };
            self.leaves_left -= 1;
            let outcome = self.nodes[leaf].worth.clone();
            path.into_iter().rev().for_each(|(node, choices)| self.update(node, &choices, &outcome));
        }
        (self.opinions(root, seat), self.nodes[root].is_proven)
    }

    fn has_room(&self) -> bool {
        self.bytes < self.max_bytes && self.leaves_left > 0
    }

    fn opinions(&self, root: usize, seat: usize) -> Vec<Opinion> {
        match &self.nodes[root].branching {
            Branching::None => Vec::new(),
            // A mean depends on what the others were trying at the time, so only the visits count.
            Branching::Simultaneous { arms, .. } => {
                arms[seat].iter().map(|&(visits, _)| Opinion { worth: 0.0, visits, is_proven: false }).collect()
            }
            Branching::Turn { role, edges, .. } => {
                let children = edges.iter().map(|edge| (&self.nodes[edge.child], edge.visits));
                children
                    .map(|(child, visits)| Opinion { worth: child.worth[*role], visits, is_proven: child.is_proven })
                    .collect()
            }
        }
    }

    /// Walks down to a node that is new or proven. `path` gets the nodes left, each with the choices made there.
    fn descend(
        &mut self,
        session: &mut Session,
        root: usize,
        path: &mut Vec<(usize, Vec<usize>)>,
        control: &Control,
    ) -> Result<usize, Stop> {
        let mut node = root;
        while !self.nodes[node].is_proven && !self.nodes[node].is_on_path {
            let choices = self.select(node);
            self.nodes[node].is_on_path = true;
            path.push((node, choices.clone()));
            let child = match &self.nodes[node].branching {
                Branching::Turn { edges, .. } => choices.first().map(|&edge| edges[edge].child),
                Branching::Simultaneous { children, .. } => children.get(&choices).copied(),
                Branching::None => unreachable!("a node without moves is proven"),
            };
            match child {
                Some(child) => node = child,
                None => return self.expand(session, node, choices, control),
            }
        }
        Ok(node)
    }

    /// At a turn, the edge to follow, or none while some are still to make. Otherwise a move for each seat.
    fn select(&mut self, node: usize) -> Vec<usize> {
        let exploration = self.sampler.exploration();
        match &self.nodes[node].branching {
            Branching::Turn { role, steps, edges } if edges.len() == *steps => {
                let log_total = logf(edges.iter().map(|edge| edge.visits).sum());
                vec![best_of(edges.iter().map(|edge| {
                    let child = &self.nodes[edge.child];
                    promise(child.worth[*role], edge.visits, log_total, if child.is_proven { 0.0 } else { exploration })
                }))]
            }
            Branching::Simultaneous { arms, .. } => (arms.iter())
                .map(|arms| {
                    let log_total = logf(1.0 + arms.iter().map(|(visits, _)| visits).sum::<f32>());
                    // The noise breaks ties, without which the seats would try their moves in step.
                    best_of(arms.iter().map(|&(visits, sum)| {
                        let noise = (self.sampler.random_word() % 1024) as f32 * 1e-5;
                        noise + if visits == 0.0 { 10.0 } else { promise(sum / visits, visits, log_total, 0.7) }
                    }))
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Makes the next few children of a turn, or the one that `choices` lead to, and gives the best of them.
    fn expand(
        &mut self,
        session: &mut Session,
        node: usize,
        choices: Vec<usize>,
        control: &Control,
    ) -> Result<usize, Stop> {
        let state = self.nodes[node].state.clone();
        let position = session.machine.position(&state)?;
        let joints: Vec<Joint> = match &self.nodes[node].branching {
            Branching::Turn { steps, edges, .. } => {
                let batch = self.leaves_left.min(self.sampler.batch() as u64) as usize;
                (edges.len()..*steps).take(batch).map(|step| position.joint(step as u64)).collect()
            }
            _ => vec![position.choices.iter().zip(&choices).map(|(moves, &choice)| moves[choice]).collect()],
        };
        let steps: Vec<_> = joints.into_iter().map(|joint| (state.as_slice(), joint)).collect();
        let mut successors = Vec::new();
        session.machine.advance(&steps, &mut successors)?;
        let new = self.add(session, successors, control)?;
        // The caller counts the leaf that it is given.
        self.leaves_left -= new.len() as u64 - 1;
        self.bytes += new.len() * (2 * size_of::<Edge>() + 4 * size_of_val(&choices[..]));
        let mover = match &mut self.nodes[node].branching {
            Branching::Turn { role, edges, .. } => {
                edges.extend(new.iter().map(|&child| Edge { child, visits: 1.0 }));
                *role
            }
            Branching::Simultaneous { children, .. } => {
                children.insert(choices, new[0]);
                0
            }
            Branching::None => 0,
        };
        Ok(new[best_of(new.iter().map(|&child| self.nodes[child].worth[mover]))])
    }

    /// The node of each state, made and estimated if it is new.
    fn add(&mut self, session: &mut Session, states: Vec<State>, control: &Control) -> Result<Vec<usize>, Stop> {
        let Session { game, machine, .. } = session;
        let new: Vec<State> = states.iter().filter(|state| !self.numbers.contains_key(*state)).cloned().collect();
        let positions = machine.positions(&new)?;
        let mut nodes = Vec::new();
        for (state, position) in new.into_iter().zip(positions) {
            let (worth, branching) = match position.standing(&game.sheet, machine.terms()) {
                Ok(Standing::Over(scores)) => (worth_of(scores, 1), Branching::None),
                // Nobody gains from a state where the rules break down.
                Err(_) => (Worth::from_elem(0.0, game.sheet.roles.len()), Branching::None),
                Ok(Standing::Turn { role }) => {
                    (Worth::new(), Branching::Turn { role, steps: position.step_count() as usize, edges: Vec::new() })
                }
                Ok(Standing::Simultaneous(..)) => {
                    let arms: Vec<_> = position.choices.iter().map(|moves| vec![(0.0, 0.0); moves.len()]).collect();
                    self.bytes += arms.iter().map(|arms| size_of_val(&arms[..])).sum::<usize>();
                    (Worth::new(), Branching::Simultaneous { arms, children: FxHashMap::default() })
                }
            };
            nodes.push(Node { state, is_proven: !worth.is_empty(), worth, is_on_path: false, branching });
        }
        let open: Vec<&State> = nodes.iter().filter(|node| !node.is_proven).map(|node| &node.state).collect();
        let estimates = self.sampler.estimate(&game.sheet, &mut **machine, &open, control)?;
        nodes.iter_mut().filter(|node| !node.is_proven).zip(estimates).for_each(|(node, worth)| node.worth = worth);
        for node in nodes {
            self.bytes += 2 * (size_of::<Node>() + size_of::<(State, usize)>() + size_of_val(&node.state[..]));
            self.numbers.insert(node.state.clone(), self.nodes.len());
            self.nodes.push(node);
        }
        Ok(states.iter().map(|state| self.numbers[state]).collect())
    }

    fn update(&mut self, node: usize, choices: &[usize], outcome: &Worth) {
        let Node { branching, worth, .. } = &mut self.nodes[node];
        match branching {
            Branching::Simultaneous { arms, .. } => {
                for (seat, (arms, &choice)) in arms.iter_mut().zip(choices).enumerate() {
                    arms[choice] = (arms[choice].0 + 1.0, arms[choice].1 + outcome[seat]);
                }
                let visits = 1.0 + arms[0].iter().map(|(visits, _)| visits).sum::<f32>();
                worth.iter_mut().zip(outcome).for_each(|(mean, latest)| *mean += (latest - *mean) / visits);
            }
            Branching::Turn { edges, .. } => {
                choices.iter().for_each(|&edge| edges[edge].visits += 1.0);
                self.reassess(node);
            }
            Branching::None => {}
        }
    }

    /// Takes a turn's worth from its children, which other paths may have changed too.
    fn reassess(&mut self, node: usize) {
        let Branching::Turn { role, steps, edges } = &self.nodes[node].branching else { return };
        let children = || edges.iter().map(|edge| &self.nodes[edge.child]);
        let best = &self.nodes[edges[best_of(children().map(|child| (child.is_proven, child.worth[*role])))].child];
        let is_proven = best.is_proven
            && (best.worth[*role] == 1.0 || (edges.len() == *steps && children().all(|child| child.is_proven)));
        let mut worth = best.worth.clone();
        if !is_proven {
            // Squaring lets the moves that the search prefers outweigh those that it has only looked at.
            let total: f32 = edges.iter().map(|edge| edge.visits.powi(2)).sum();
            for (role, mean) in worth.iter_mut().enumerate() {
                *mean = edges
                    .iter()
                    .zip(children())
                    .map(|(edge, child)| edge.visits.powi(2) * child.worth[role])
                    .sum::<f32>()
                    / total;
            }
        }
        (self.nodes[node].worth, self.nodes[node].is_proven) = (worth, is_proven);
    }
}
