//! The traffic, in cohorts.
//!
//! Queries never conflict with each other. So between two moves of the migration all arrivals of one stream
//! fare alike: either they run, or they queue for the same lock. One session in the lock manager stands for them
//! all, and holds its locks until the last of them would have ended. A stall of an hour at a million queries a
//! second then costs as much to simulate as one of a millisecond. A test holds the outcome equal to that of a
//! run in which every query is a session of its own.

use std::ops::Range;

use crate::manager::{Acquired, LockManager, Session};
use crate::outcome::StreamOutcome;
use crate::plan::{Arrivals, Nanoseconds, Plan};

pub(crate) const MIGRATION: Session = Session(0);
pub(crate) const LONG_QUERY: Session = Session(1);

struct Cohort {
    session: Session,
    stream: usize,
    /// The numbers of its queries.
    members: Range<u64>,
    locks_taken: usize,
    /// None while it waits.
    ends_at: Option<Nanoseconds>,
    /// Those of its members that are in a deadlock, and have yet to look for one. They are its last.
    doomed: Range<u64>,
    deadlocked: u64,
}

impl Cohort {
    fn alive(&self) -> u64 {
        self.members.end - self.members.start - self.deadlocked
    }
}

pub(crate) struct Traffic<'a> {
    plan: &'a Plan,
    pub manager: LockManager,
    pub outcomes: Vec<StreamOutcome>,
    cohorts: Vec<Cohort>,
    /// For each stream, how many have arrived.
    arrived: Vec<u64>,
    long_query_ends_at: Option<Nanoseconds>,
    last_session: u32,
}

fn arrivals(plan: &Plan, stream: usize) -> Arrivals {
    let seed = fastrand::Rng::with_seed(plan.seed.wrapping_add((stream as u64) << 32)).u64(..);
    Arrivals { period: plan.streams[stream].period.max(1), seed }
}

impl<'a> Traffic<'a> {
    pub fn new(plan: &'a Plan) -> Traffic<'a> {
        Traffic {
            plan,
            manager: LockManager::default(),
            outcomes: vec![StreamOutcome::default(); plan.streams.len()],
            cohorts: Vec::new(),
            arrived: vec![0; plan.streams.len()],
            long_query_ends_at: None,
            last_session: LONG_QUERY.0,
        }
    }

    pub fn start_long_query(&mut self, now: Nanoseconds) {
        for request in &self.plan.long_query.locks {
            self.manager.acquire(LONG_QUERY, *request);
        }
        self.long_query_ends_at = Some(now + self.plan.long_query.duration);
    }

    /// Lets in all who have arrived since the last call. The migration must not have moved in between.
    pub fn admit(&mut self, now: Nanoseconds) {
        for stream in 0..self.plan.streams.len() {
            let arrivals = arrivals(self.plan, stream);
            let members = self.arrived[stream]..arrivals.count_by(now);
            if members.is_empty() {
                continue;
            }
            self.arrived[stream] = members.end;
            self.last_session += 1;
            let (session, last_arrival) = (Session(self.last_session), arrivals.time_of(members.end - 1));
            let (count, doomed) = (members.end - members.start, members.end..members.end);
            self.cohorts.push(Cohort {
                session,
                stream,
                members,
                locks_taken: 0,
                ends_at: None,
                doomed,
                deadlocked: 0,
            });
            if !self.take_locks(self.cohorts.len() - 1, last_arrival) {
                self.outcomes[stream].blocked += count;
            }
        }
    }

    /// Whether the cohort now has all its locks. It then runs from `start`.
    fn take_locks(&mut self, place: usize, start: Nanoseconds) -> bool {
        let cohort = &mut self.cohorts[place];
        let query = &self.plan.streams[cohort.stream].query;
        while let Some(request) = query.locks.get(cohort.locks_taken) {
            cohort.locks_taken += 1;
            if self.manager.acquire(cohort.session, *request) != Acquired::Granted {
                return false;
            }
        }
        cohort.ends_at = Some(start + query.duration);
        true
    }

    /// Ends the queries whose time is up, and fails those that have found their deadlock.
    pub fn retire(&mut self, now: Nanoseconds) {
        // Only the migration can be waiting for a query, and it looks for itself whether it has been woken.
        if self.long_query_ends_at.take_if(|end| *end <= now).is_some() {
            self.manager.release_all(LONG_QUERY);
        }
        for cohort in self.cohorts.iter_mut().filter(|cohort| !cohort.doomed.is_empty()) {
            let checked = Self::checked_by(self.plan, cohort.stream, now);
            let failed = checked.clamp(cohort.doomed.start, cohort.doomed.end) - cohort.doomed.start;
            cohort.doomed.start += failed;
            cohort.deadlocked += failed;
            let outcome = &mut self.outcomes[cohort.stream];
            outcome.deadlocked += failed;
            if failed > 0 {
                outcome.longest_wait = outcome.longest_wait.max(self.plan.deadlock_timeout);
            }
        }
        self.cohorts.retain(|cohort| {
            let is_over = cohort.alive() == 0 || cohort.ends_at.is_some_and(|end| end <= now);
            if is_over {
                self.manager.release_all(cohort.session);
            }
            !is_over
        });
    }

    /// How many of a stream would have looked for a deadlock by now, had they waited since they arrived.
    fn checked_by(plan: &Plan, stream: usize, now: Nanoseconds) -> u64 {
        now.checked_sub(plan.deadlock_timeout).map_or(0, |time| arrivals(plan, stream).count_by(time))
    }

    /// Ends the migration's transaction. Nothing else makes a query wait, so all of them then run.
    pub fn release_migration(&mut self, now: Nanoseconds) {
        self.manager.release_all(MIGRATION);
        for place in 0..self.cohorts.len() {
            let cohort = &mut self.cohorts[place];
            if cohort.ends_at.is_some() {
                continue;
            }
            // A first member that has failed waited for longer than any that is left.
            if cohort.members.start + cohort.deadlocked != cohort.doomed.start || cohort.deadlocked == 0 {
                let wait = now - arrivals(self.plan, cohort.stream).time_of(cohort.members.start);
                let outcome = &mut self.outcomes[cohort.stream];
                outcome.longest_wait = outcome.longest_wait.max(wait);
            }
            cohort.doomed.start = cohort.doomed.end;
            self.take_locks(place, now);
        }
    }

    /// The migration has begun to wait for these sessions. Those that wait themselves wait for it, and are in a
    /// deadlock. Whoever looks for one first is its victim.
    pub fn doom(&mut self, blockers: &[Session], now: Nanoseconds) {
        for cohort in &mut self.cohorts {
            if cohort.ends_at.is_none() && blockers.contains(&cohort.session) && cohort.doomed.is_empty() {
                let checked = Self::checked_by(self.plan, cohort.stream, now);
                cohort.doomed.start = checked.clamp(cohort.members.start, cohort.members.end);
            }
        }
    }

    /// When a session will have given up its locks, unless it waits for the migration to the last.
    pub fn end_of(&self, session: Session) -> Option<Nanoseconds> {
        if session == LONG_QUERY {
            return self.long_query_ends_at;
        }
        let cohort = self.cohorts.iter().find(|cohort| cohort.session == session)?;
        let is_all_doomed = cohort.doomed.end - cohort.doomed.start == cohort.alive();
        let last_check =
            arrivals(self.plan, cohort.stream).time_of(cohort.members.end - 1) + self.plan.deadlock_timeout;
        cohort.ends_at.or(is_all_doomed.then_some(last_check))
    }

    pub fn is_waiting(&self, session: Session) -> bool {
        self.manager.awaited_by(session).is_some()
    }

    pub fn has_ended(&self, session: Session) -> bool {
        self.manager.held_by(session).next().is_none()
    }

    /// The queries of one stream that wait.
    pub fn waiting(&self, stream: usize) -> u64 {
        let own = self.cohorts.iter().filter(|cohort| cohort.stream == stream && cohort.ends_at.is_none());
        own.map(Cohort::alive).sum()
    }

    /// Whether a query of the stream would have to wait if it came now.
    pub fn is_kept_out(&self, stream: usize) -> bool {
        let mut claims = self.manager.held_by(MIGRATION).chain(self.manager.awaited_by(MIGRATION));
        let locks = &self.plan.streams[stream].query.locks;
        claims.any(|claim| locks.iter().any(|lock| lock.conflicts_with(claim)))
    }
}
