//! The graph that a search records, and how the search goes on without it.

use proptest::prelude::*;

use super::random::{Random, search_naively};
use super::{assert_as_naive, cases, plain, search, systems};
use crate::base::control::Control;
use crate::search::{Graph, Marks, Next, Options, Recorded, Recording, explore, record};

fn recording(threads: usize) -> Options {
    Options { threads, recording: Recording::IfCheap, ..Options::default() }
}

fn first_search(system: &Random, options: &Options) -> Recorded {
    let observer = &mut |_, _| Next::Continue { wanted: Marks::default() };
    explore(system, &system.initial(), options, &Control::default(), observer).graph
}

fn assert_has_every_edge(system: &Random, graph: &Graph) {
    assert_eq!(graph.len() as u64, search_naively(system, false).states_by_depth.iter().sum::<u64>());
    assert_eq!(graph.state(graph.initial_in_order(&system.initial()).unwrap()[0]), system.state(0));
    for number in 0..graph.len() as u32 {
        let edges = graph.edges_in_order(number).into_iter();
        let edges: Vec<_> = edges.map(|edge| (graph.labels()[edge.label as usize], graph.state(edge.target))).collect();
        let mut expected = system.edges(&graph.state(number));
        expected.sort_by_key(|(label, _)| *label);
        assert_eq!(edges, expected);
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn recording_changes_no_finding(system in systems(20_000), threads in 1..5_usize, deadlock in 0..5) {
        let options = Options { stop_at_deadlock: deadlock == 0, ..recording(threads) };
        assert_as_naive(&system, &options, search(&system, &options, None));
    }

    #[test]
    fn the_graph_has_every_edge(system in systems(10_000), threads in 1..4_usize) {
        let system = Random { failure_rarity: 0, ..system };
        let recorded = match first_search(&system, &recording(threads)) {
            Recorded::Nothing if system.prolific_rarity > 0 => {
                record(&system, &system.initial(), &recording(threads), &Control::default()).unwrap()
            }
            recorded => recorded,
        };
        assert_has_every_edge(&system, &recorded.into_graph().unwrap());
    }
}

#[test]
fn a_graph_that_outgrows_its_memory_is_left_and_its_need_is_told() {
    let directory = tempfile::tempdir().unwrap();
    for system in [plain(40, 100_000), plain(150, 100_000)] {
        let limited = |memory| Options { memory: Some(memory), disk: Some(directory.path().into()), ..recording(2) };
        let (end, findings) = search(&system, &limited(1 << 20), None);
        let (states, transitions) = (findings.states_by_depth.iter().sum(), findings.transitions.iter().sum());
        assert_as_naive(&system, &limited(1 << 20), (end, findings));
        let second = |memory| record(&system, &system.initial(), &limited(memory), &Control::default()).unwrap();
        let Recorded::TooLarge(shortfall) = second(1 << 20) else { panic!("it fits") };
        assert!(matches!(second(shortfall.memory_for(states, transitions).unwrap()), Recorded::Whole(_)));
    }
}
