//! The queue on cases that can be worked out by hand, and the cohorts against single queries.
//! `pgcliff-server` holds the queue equal to a live server's.

use fastrand::Rng;
use pgcliff_catalog::LockMode::{self, *};
use pgcliff_queue::*;

fn on(relation: u32, mode: LockMode) -> Request {
    Request { relation: Relation(relation), mode }
}

#[test]
fn a_reader_queues_behind_a_waiter_and_a_holder_goes_before_it() {
    let [report, ddl, reader] = [1, 2, 3].map(Session);
    let mut manager = LockManager::default();
    assert_eq!(manager.acquire(report, on(0, AccessShare)), Acquired::Granted);
    assert_eq!(manager.acquire(ddl, on(0, AccessExclusive)), Acquired::Waiting);
    assert_eq!(manager.acquire(reader, on(0, AccessShare)), Acquired::Waiting);
    assert_eq!(manager.blockers(ddl), [Blocker::Hard(report)]);
    assert_eq!(manager.blockers(reader), [Blocker::Soft(ddl)]);
    assert_eq!(manager.acquire(report, on(0, RowExclusive)), Acquired::Granted);
    assert_eq!(manager.clone().release_all(ddl), [reader]);
    assert_eq!(manager.release_all(report), [ddl]);
    assert_eq!(manager.blockers(reader), [Blocker::Hard(ddl)]);
}

/// A read in every 10, each of 5, and a statement of 7 behind a query of 1,000.
fn behind_a_report(actions: Vec<Action>, lock_timeout: Option<u64>) -> Outcome {
    let read = |duration| Query { locks: vec![on(0, AccessShare)], duration };
    let plan = Plan {
        streams: vec![Stream { query: read(5), period: 10 }],
        long_query: read(1000),
        migration: vec![Transaction { actions, lock_timeout }],
        retries: Retries { first_pause: 100, longest_pause: 300 },
        deadlock_timeout: 200,
        seed: 1,
    };
    plan.run()
}

#[test]
fn a_timeout_trades_one_long_stall_for_several_attempts() {
    let statement = vec![Action::Lock(on(0, AccessExclusive)), Action::Work(7)];
    let plain = behind_a_report(statement.clone(), None);
    assert_eq!((plain.attempts, plain.queued, plain.worked, plain.duration), (1, 1000, 7, 1007));
    assert!((100..=102).contains(&plain.blocked()) && (987..=1007).contains(&plain.longest_wait()));
    // The attempts start at 0, 120, 340, 660 and 980, and the last gets the lock just in time.
    let retried = behind_a_report(statement.clone(), Some(20));
    assert_eq!((retried.attempts, retried.queued, retried.duration), (5, 20, 1007));
    assert!(retried.longest_wait() <= 27);
}

#[test]
fn waiting_for_lockers_blocks_nobody() {
    let outcome = behind_a_report(vec![Action::WaitForLockers(on(0, AccessExclusive))], None);
    assert_eq!((outcome.blocked(), outcome.queued, outcome.duration), (0, 0, 1000));
}

/// Some of four relations, in any order.
fn random_query(rng: &mut Rng, longest: u64) -> Query {
    let mut relations = [0, 1, 2, 3];
    rng.shuffle(&mut relations);
    let locks =
        relations[..rng.usize(1..=4)].iter().map(|relation| on(*relation, LockMode::ALL[rng.usize(..3)]));
    Query { locks: locks.collect(), duration: rng.u64(..longest) }
}

fn random_transaction(rng: &mut Rng) -> Transaction {
    let action = |rng: &mut Rng| {
        let request = on(rng.u32(..4), LockMode::ALL[rng.usize(3..8)]);
        match rng.u8(..7) {
            0 => Action::WaitForLockers(request),
            1 | 2 => Action::Work(rng.u64(..80)),
            _ => Action::Lock(request),
        }
    };
    let actions = (0..rng.u8(1..6)).map(|_| action(rng)).collect();
    Transaction { actions, lock_timeout: rng.bool().then(|| rng.u64(1..120)) }
}

fn random_plan(rng: &mut Rng) -> Plan {
    let stream = |rng: &mut Rng| Stream { query: random_query(rng, 25), period: rng.u64(3..40) };
    Plan {
        streams: (0..rng.u8(1..4)).map(|_| stream(rng)).collect(),
        long_query: random_query(rng, 300),
        migration: (0..rng.u8(1..4)).map(|_| random_transaction(rng)).collect(),
        retries: Retries { first_pause: rng.u64(1..20), longest_pause: 40 },
        deadlock_timeout: rng.u64(10..100),
        seed: rng.u64(..),
    }
}

#[test]
fn cohorts_fare_as_single_queries_do() {
    let (mut retried, mut deadlocked, mut given_up) = (0, 0, 0);
    for seed in 0..600 {
        let plan = random_plan(&mut Rng::with_seed(seed));
        // No two queries of a stream arrive at one tick, so at this pace each is a session of its own.
        let mut single = Simulation::new(&plan);
        while single.advance(single.elapsed() + 1) {}
        let outcome = plan.run();
        assert_eq!(outcome, single.outcome(), "seed {seed}: {plan:?}");
        assert_eq!(single.activity(), Activity::Ended, "seed {seed}");
        retried += u32::from(outcome.attempts > 1);
        deadlocked += u32::from(outcome.deadlocked() > 0);
        given_up += u32::from(outcome.was_given_up);
    }
    assert!(retried > 100 && deadlocked > 30 && given_up > 3, "{retried}, {deadlocked}, {given_up}");
}
