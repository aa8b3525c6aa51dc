//! The search against a naive one: for any width, threads, memory limit, interruptions and processes.

mod graph;
mod limits;
mod random;

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::random::{Findings, Random, search_naively};
use super::{
    CheckpointPlan, Delivery, End, Identity, Marks, Next, Options, Peers, StateBatch, Topic, TransitionSystem, explore,
    owner,
};
use crate::base::control::{Control, Cutoff};

/// Interrupts the search once the observer has heard of the level `interrupt_at`.
fn search(system: &Random, options: &Options, interrupt_at: Option<u64>) -> (End, Findings) {
    let (mut calls, control) = (Vec::new(), Control::default());
    let mut observer = |depth, marked| {
        calls.push((depth, marked));
        if interrupt_at.is_some_and(|at| depth >= at) {
            control.interrupt();
        }
        Next::Continue { wanted: Marks::ALL }
    };
    let exploration = explore(system, &system.initial(), options, &control, &mut observer);
    let mut findings = Findings {
        stopped: exploration.end == End::Stopped,
        states_by_depth: exploration.states_by_depth.clone(),
        transitions: exploration.transitions.clone(),
        deadlocks: exploration.deadlocks,
        traces: exploration.traces,
        calls,
        paths: Vec::new(),
    };
    if matches!(exploration.end, End::Finished | End::Stopped) {
        assert_eq!(exploration.states, exploration.states_by_depth.iter().sum::<u64>());
        findings.paths = exploration.paths(&findings.targets()).unwrap();
    }
    (exploration.end, findings)
}

fn assert_as_naive(system: &Random, options: &Options, (end, findings): (End, Findings)) {
    assert!(matches!(end, End::Finished | End::Stopped), "{end:?}");
    let expected = search_naively(system, options.stop_at_deadlock);
    assert_eq!(findings.states_by_depth, expected.states_by_depth);
    assert!(findings == expected, "the findings differ for {system:?}");
}

fn systems(most_nodes: u64) -> impl Strategy<Value = Random> {
    let bits = prop_oneof![0..=64_usize, Just(64), 65..200_usize, Just(128), Just(192), 200..600_usize];
    let reach = prop_oneof![Just(40_u64), Just(1 << 20)];
    (any::<u64>(), bits, 1..most_nodes, reach, prop_oneof![Just(0), Just(0), 500..20_000_u64]).prop_map(
        |(seed, bits, nodes, reach, failure_rarity)| Random {
            seed,
            bits,
            nodes: nodes.min(1 << bits.min(32)),
            reach,
            failure_rarity,
            prolific_rarity: if seed % 3 == 0 { 3_000 } else { 0 },
        },
    )
}

fn plain(bits: usize, nodes: u64) -> Random {
    Random { seed: 3, bits, nodes, reach: 1 << 20, failure_rarity: 0, prolific_rarity: 0 }
}

fn saving(directory: &Path, resume: bool) -> Options {
    let identity = Identity::default();
    let plan = CheckpointPlan { directory: directory.into(), number: 0, resume, interval: Duration::MAX, identity };
    Options { checkpoint: Some(plan), ..Options::default() }
}

struct Channels {
    index: usize,
    senders: Vec<Sender<(String, StateBatch)>>,
    receivers: Mutex<Vec<Receiver<(String, StateBatch)>>>,
}

impl Peers for Channels {
    fn index(&self) -> usize {
        self.index
    }

    fn count(&self) -> usize {
        self.senders.len()
    }

    fn exchange(&self, _: Topic, note: String, batches: Vec<StateBatch>) -> Result<Delivery, Cutoff> {
        let words = batches.first().map_or(1, |batch| batch.words);
        for (process, sender) in self.senders.iter().enumerate() {
            let all = batches.iter().flat_map(|batch| batch.states.chunks(words));
            let states = all.filter(|state| owner(state, self.count()) == process).flatten().copied().collect();
            sender.send((note.clone(), StateBatch { words, states })).unwrap();
        }
        let (notes, states) = self.receivers.lock().unwrap().iter().map(|receiver| receiver.recv().unwrap()).unzip();
        Ok(Delivery { notes, states })
    }
}

/// Runs one search on three threads that stand for processes. Only the last is interrupted.
fn search_together(system: &Random, options: &Options, interrupt_at: Option<u64>) -> Vec<(End, Findings)> {
    let mut senders = vec![Vec::new(); 3];
    let mut connect = |from: usize| {
        let (sender, receiver) = channel();
        senders[from].push(sender);
        receiver
    };
    let receivers: Vec<_> = (0..3).map(|_| Mutex::new((0..3).map(&mut connect).collect())).collect();
    thread::scope(|scope| {
        let processes = senders.into_iter().zip(receivers).enumerate().map(|(index, (senders, receivers))| {
            let options = Options { peers: Some(Arc::new(Channels { index, senders, receivers })), ..options.clone() };
            scope.spawn(move || search(system, &options, interrupt_at.filter(|_| index == 2)))
        });
        processes.collect::<Vec<_>>().into_iter().map(|process| process.join().unwrap()).collect()
    })
}

fn cases(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(cases(40))]

    #[test]
    fn finds_what_a_naive_search_does(system in systems(30_000), threads in 1..5_usize, deadlock in 0..5) {
        let options = Options { threads, stop_at_deadlock: deadlock == 0, ..Options::default() };
        assert_as_naive(&system, &options, search(&system, &options, None));
    }
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn resumes_to_the_same_findings(system in systems(10_000), first in 0..6_u64, second in 0..30_u64) {
        let directory = tempfile::tempdir().unwrap();
        search(&system, &saving(directory.path(), false), Some(first));
        search(&system, &Options { threads: 3, ..saving(directory.path(), true) }, Some(second));
        for _ in 0..2 {
            let options = saving(directory.path(), true);
            assert_as_naive(&system, &options, search(&system, &options, None));
        }
    }

    #[test]
    fn processes_find_what_one_does(system in systems(10_000), threads in 1..3_usize, interrupt_at in 0..9_u64) {
        let directory = tempfile::tempdir().unwrap();
        let first = search_together(&system, &saving(directory.path(), false), Some(interrupt_at));
        assert!(first.iter().all(|process| *process == first[0]));
        let options = Options { threads, ..saving(directory.path(), true) };
        for process in search_together(&system, &options, None) {
            assert_as_naive(&system, &options, process);
        }
    }
}

fn spilling(directory: &Path) -> Options {
    Options { threads: 2, memory: Some(0), disk: Some(directory.into()), ..Options::default() }
}

#[test]
fn goes_on_from_disk() {
    let directory = tempfile::tempdir().unwrap();
    let options = spilling(directory.path());
    for system in [plain(30, 120_000), plain(64, 60_000), Random { reach: 400, ..plain(50, 60_000) }] {
        let without_disk = Options { disk: None, ..options.clone() };
        assert_eq!(search(&system, &without_disk, None).0, End::Cut(Cutoff::Memory));
        assert_as_naive(&system, &options, search(&system, &options, None));
    }
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}

#[test]
fn processes_go_on_from_disk_and_find_old_levels_again() {
    let (directory, system) = (tempfile::tempdir().unwrap(), plain(60, 100_000));
    let options = spilling(directory.path());
    assert_as_naive(&system, &options, search_together(&system, &options, None).remove(1));
}

#[test]
fn resumes_onto_disk() {
    let (directory, system) = (tempfile::tempdir().unwrap(), plain(60, 60_000));
    assert_eq!(search(&system, &saving(directory.path(), false), Some(9)).0, End::Cut(Cutoff::Interrupted));
    let options = Options { checkpoint: saving(directory.path(), true).checkpoint, ..spilling(directory.path()) };
    assert_as_naive(&system, &options, search(&system, &options, None));
}

#[test]
fn names_a_disk_that_cannot_be_used() {
    let directory = tempfile::tempdir().unwrap();
    let (end, _) = search(&plain(64, 60_000), &spilling(&directory.path().join("missing")), None);
    assert!(matches!(&end, End::Cut(Cutoff::Io(reason)) if reason.contains("missing")), "{end:?}");
}

#[test]
fn stops_at_the_state_limit_only_if_there_are_more() {
    let system = plain(40, 5_000);
    let states = search_naively(&system, false).states_by_depth.iter().sum::<u64>();
    let limited =
        |most, threads| search(&system, &Options { max_states: Some(most), threads, ..Options::default() }, None);
    assert_eq!(limited(states, 1).0, End::Finished);
    assert_eq!(limited(states - 1, 1).0, End::Cut(Cutoff::MaxStates));
    assert_eq!(limited(states / 2, 1), limited(states / 2, 3));
}

#[test]
fn a_failure_outranks_the_state_limit() {
    let system = Random { failure_rarity: 2_000, ..plain(40, 50_000) };
    let expected = search_naively(&system, false);
    assert!(expected.stopped);
    let options = Options { max_states: Some(expected.states_by_depth.iter().sum()), ..Options::default() };
    assert_eq!(search(&system, &options, None), (End::Stopped, expected));
}

#[test]
fn counts_the_traces_that_are_no_longer_wanted() {
    let (system, mut calls) = (plain(40, 5_000), 0);
    let mut observer = |_, _| {
        calls += 1;
        Next::Continue { wanted: Marks::default() }
    };
    let exploration = explore(&system, &system.initial(), &Options::default(), &Control::default(), &mut observer);
    assert_eq!((calls, exploration.traces), (1, search_naively(&system, false).traces));
}

#[test]
fn refuses_a_checkpoint_that_is_damaged_or_another_searchs() {
    let (directory, system) = (tempfile::tempdir().unwrap(), plain(40, 500));
    let refusal = |system: &Random, resume| match search(system, &saving(directory.path(), resume), None).0 {
        End::Refused(reason) => reason,
        end => panic!("{end:?}"),
    };
    search(&system, &saving(directory.path(), false), None);
    assert!(refusal(&system, false).contains("--resume"));
    assert!(refusal(&plain(system.state_bits() + 1, 500), true).contains("state layout"));
    for name in ["search-0-0.manifest", "search-0-0.states"] {
        let path = directory.path().join(name);
        let intact = fs::read(&path).unwrap();
        let mut flipped = intact.clone();
        flipped[intact.len() / 2] ^= 1;
        for damaged in [&flipped, &intact[..intact.len() - 1], &[]] {
            fs::write(&path, damaged).unwrap();
            assert!(refusal(&system, true).contains(&format!("{name} is damaged")));
        }
        fs::write(&path, intact).unwrap();
    }
}
