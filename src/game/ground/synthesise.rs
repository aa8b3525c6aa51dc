//! From ground rules to a small circuit without cycles.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{ALWAYS, Graph, Kind, NodeId};
use super::play::Found;
use super::sums::Sums;
use super::tables::Answer;
use super::{Bounds, Fact, Grounded, Move};
use crate::base::components::for_each_component;
use crate::base::control::{Control, Cutoff};
use crate::game::circuit::Wire;
use crate::game::rules::Update;
use crate::game::rulesheet::Rulesheet;
use crate::game::stop::Stop;
use crate::game::term::{Term, Terms};

const MAX_GATES: usize = 4_000_000;
/// About what a gate takes, in the circuit and in the programs that are made of it.
const GATE_BYTES: usize = 64;

struct Synthesiser<'a> {
    graph: &'a Graph,
    bounds: Bounds<'a>,
    control: &'a Control,
    sums: Sums,
    wires: Vec<Wire>,
    /// Room for the derivations of one node.
    products: Vec<[Wire; 2]>,
    /// The bits of each tally.
    tallies: FxHashMap<NodeId, Vec<Wire>>,
    built: usize,
}

pub fn synthesise(
    sheet: &Rulesheet,
    (mut found, terms): (Found, Terms),
    bounds: Bounds,
    control: &Control,
) -> Result<Grounded, Stop> {
    found.moves.iter_mut().for_each(|moves| moves.sort_by(|left, right| terms.compare(left.0, right.0)));
    let graph = &found.graph;
    let mut synthesiser = Synthesiser {
        graph,
        bounds,
        control,
        sums: Sums::default(),
        wires: vec![Wire::FALSE; graph.kinds.len()],
        products: Vec::new(),
        tallies: FxHashMap::default(),
        built: 0,
    };
    synthesiser.connect_inputs(&found);
    let changes =
        found.facts.iter().flat_map(|(fact, _)| [found.additions.get(fact), found.deletions.get(fact)]).flatten();
    let answers = found.goals.iter().flatten().chain(&found.control).chain(&found.beyond).map(|(_, node)| node);
    let legal = found.moves.iter().flatten().map(|(_, legal, _)| legal);
    let roots = legal.chain(&found.terminal).chain(&found.sought).chain(answers).chain(changes).copied();
    let operands = |node| graph.derivations(node).flatten();
    for_each_component(graph.kinds.len(), roots, operands, |members| synthesiser.component(members))?;
    let (mut circuit, wires) = (synthesiser.sums.circuit, synthesiser.wires);

    // The rulesheet's table, and only the terms that play shows.
    let mut kept = sheet.terms.clone();
    let wire = |node: Option<&NodeId>| node.map_or(Wire::FALSE, |&node| wires[node as usize]);
    let persists = matches!(sheet.rules.calls.update, Update::Change { .. });
    let mut facts = Vec::new();
    for (fact, node) in &found.facts {
        let holds = wire(Some(node));
        let stays = if persists { circuit.and(holds, !wire(found.deletions.get(fact))) } else { Wire::FALSE };
        facts.push(Fact {
            term: kept.import(&terms, *fact)?,
            holds,
            next: circuit.or(stays, wire(found.additions.get(fact))),
        });
    }
    let mut moves = Vec::new();
    for seat in &found.moves {
        let keep = |(term, legal, made): &(Term, NodeId, NodeId)| {
            Ok(Move { term: kept.import(&terms, *term)?, legal: wire(Some(legal)), made: wire(Some(made)) })
        };
        moves.push(seat.iter().map(keep).collect::<Result<_, Stop>>()?);
    }
    let mut keep = |answers: &Vec<Answer>| -> Result<Vec<(Term, Wire)>, Stop> {
        answers.iter().map(|(term, node)| Ok((kept.import(&terms, *term)?, wire(Some(node))))).collect()
    };
    let (goals, control) = (found.goals.iter().map(&mut keep).collect::<Result<_, _>>()?, keep(&found.control)?);
    let (terminal, sought) = (wire(found.terminal.as_ref()), wire(found.sought.as_ref()));
    let leaves = circuit.any(&found.beyond.iter().map(|(_, node)| wire(Some(node))).collect::<Vec<_>>());
    Ok(Grounded {
        terms: kept,
        circuit,
        facts,
        initial_facts: found.initial_facts,
        moves,
        terminal,
        goals,
        control,
        sought,
        leaves,
        horizon: found.horizon,
    })
}

impl Synthesiser<'_> {
    fn connect_inputs(&mut self, found: &Found) {
        self.wires[ALWAYS as usize] = Wire::TRUE;
        for (&(_, node), input) in found.facts.iter().zip(self.sums.circuit.inputs(found.facts.len())) {
            self.wires[node as usize] = input;
        }
        for moves in &found.moves {
            for (&(_, _, node), &input) in moves.iter().zip(self.sums.add_seat(moves.len())) {
                self.wires[node as usize] = input;
            }
        }
    }

    /// A cycle is unrolled, from all false. Only its nodes that are read before they are written carry anything from
    /// one sweep to the next, and each sweep before the fixpoint makes one more of them true.
    fn component(&mut self, members: &[NodeId]) -> Result<(), Stop> {
        // A node alone gains nothing from itself, so its one sweep is enough.
        let mut carried = FxHashSet::default();
        if members.len() > 1 {
            let mut unwritten: FxHashSet<NodeId> = members.iter().copied().collect();
            for member in members {
                unwritten.remove(member);
                carried.extend(self.graph.derivations(*member).flatten().filter(|operand| unwritten.contains(operand)));
            }
        }
        for _ in 0..=carried.len() {
            let mut changed = false;
            for &member in members {
                let wire = self.node(member)?;
                changed |= std::mem::replace(&mut self.wires[member as usize], wire) != wire;
            }
            if !changed {
                break;
            }
        }
        Ok(())
    }

    fn node(&mut self, node: NodeId) -> Result<Wire, Stop> {
        self.built += 1;
        if self.sums.circuit.size().max(self.built / 4) > MAX_GATES {
            return Err(Cutoff::Limit(format!("its circuit has more than {MAX_GATES} gates")).into());
        }
        if self.built.is_multiple_of(256) {
            self.bounds.check_memory(self.graph.bytes() + self.sums.circuit.size() * GATE_BYTES)?;
            self.control.cutoff().map_or(Ok(()), Err)?;
        }
        let derivations = || self.graph.derivations(node);
        let products = &mut self.products;
        products.clear();
        products.extend(derivations().map(|sides| sides.map(|side| self.wires[side as usize])));
        Ok(match self.graph.kinds[node as usize] {
            Kind::Given => self.wires[node as usize],
            Kind::Derived => self.sums.any_product(products),
            Kind::Negation => !products[0][0],
            Kind::Tally => {
                let members: Vec<Wire> = products.iter().map(|[member, _]| *member).collect();
                self.tallies.insert(node, self.sums.circuit.count(&members));
                Wire::FALSE
            }
            Kind::Count(count) => {
                let bits = derivations().next().map_or(&[][..], |[tally, _]| &self.tallies[&tally]);
                self.sums.circuit.equals(bits, count as usize)
            }
        })
    }
}
