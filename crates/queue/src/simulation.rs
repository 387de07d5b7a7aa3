//! The migration's way through its transactions, as a discrete-event simulation.
//!
//! The clock jumps to the next moment at which the migration can move: its work or its pause ends, a timer
//! fires, or a query that it waits for ends. There the traffic catches up first, and then the migration goes on
//! for as long as that takes no time.

use crate::cohort::{LONG_QUERY, MIGRATION, Traffic};
use crate::manager::{Acquired, Request, Session};
use crate::outcome::Outcome;
use crate::plan::{Action, MAX_ATTEMPTS, Nanoseconds, Plan};

/// What the migration is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activity {
    Queued(Request),
    WaitingForLockers(Request),
    Working,
    /// Before it runs a failed transaction again.
    Pausing,
    /// It is done, or has been given up.
    Ended,
}

pub struct Simulation<'a> {
    plan: &'a Plan,
    traffic: Traffic<'a>,
    outcome: Outcome,
    /// The streams have been running since 0, so that the migration finds them under way.
    start: Nanoseconds,
    now: Nanoseconds,
    activity: Activity,
    transaction: usize,
    next_action: usize,
    /// When the work or the pause ends, or `lock_timeout` strikes.
    until: Option<Nanoseconds>,
    deadlock_check: Option<Nanoseconds>,
    /// The sessions that it waits for. Whoever comes later queues behind it, or does not matter.
    awaited: Vec<Session>,
    next_pause: Nanoseconds,
    /// This attempt's shares of the outcome's figures.
    queued: Nanoseconds,
    worked: Nanoseconds,
}

impl Plan {
    pub fn run(&self) -> Outcome {
        let mut simulation = Simulation::new(self);
        while simulation.advance(Nanoseconds::MAX) {}
        simulation.outcome()
    }
}

impl<'a> Simulation<'a> {
    /// The migration has just started.
    pub fn new(plan: &'a Plan) -> Simulation<'a> {
        let start = plan.streams.iter().map(|stream| stream.query.duration).max().unwrap_or(0);
        let mut simulation = Simulation {
            plan,
            traffic: Traffic::new(plan),
            outcome: Outcome { attempts: 1, ..Outcome::default() },
            start,
            now: start,
            activity: Activity::Working,
            transaction: 0,
            next_action: 0,
            until: None,
            deadlock_check: None,
            awaited: Vec::new(),
            next_pause: plan.retries.first_pause,
            queued: 0,
            worked: 0,
        };
        simulation.traffic.start_long_query(start);
        simulation.catch_up();
        simulation.go_on();
        simulation
    }

    /// Goes to the next event, or to `limit` after the start if that comes first. Stopping on the way changes
    /// no outcome. False if the migration had ended.
    pub fn advance(&mut self, limit: Nanoseconds) -> bool {
        let Some(event) = self.next_event() else { return false };
        let now = event.min(self.start.saturating_add(limit)).max(self.now);
        if (0..self.plan.streams.len()).any(|stream| self.traffic.is_kept_out(stream)) {
            let share = if self.activity == Activity::Working { &mut self.worked } else { &mut self.queued };
            *share += now - self.now;
        }
        self.now = now;
        self.catch_up();
        self.react();
        true
    }

    /// Since the migration's start.
    pub fn elapsed(&self) -> Nanoseconds {
        self.now - self.start
    }

    pub fn activity(&self) -> Activity {
        self.activity
    }

    /// The place in the plan of the transaction that is under way.
    pub fn transaction(&self) -> usize {
        self.transaction
    }

    pub fn held_by_migration(&self) -> impl Iterator<Item = Request> {
        self.traffic.manager.held_by(MIGRATION)
    }

    pub fn waits_for_long_query(&self) -> bool {
        self.awaited.contains(&LONG_QUERY)
    }

    /// The queries of a stream that wait now.
    pub fn waiting(&self, stream: usize) -> u64 {
        self.traffic.waiting(stream)
    }

    /// Whether a query of the stream would have to wait if it came now.
    pub fn keeps_out(&self, stream: usize) -> bool {
        self.traffic.is_kept_out(stream)
    }

    /// So far. A wait counts once it has ended.
    pub fn outcome(&self) -> Outcome {
        Outcome { streams: self.traffic.outcomes.clone(), duration: self.elapsed(), ..self.outcome }
    }

    fn next_event(&self) -> Option<Nanoseconds> {
        let ends = self.awaited.iter().filter_map(|session| self.traffic.end_of(*session));
        ends.chain(self.until).chain(self.deadlock_check).min()
    }

    fn catch_up(&mut self) {
        self.traffic.admit(self.now);
        self.traffic.retire(self.now);
        self.awaited.retain(|session| !self.traffic.has_ended(*session));
    }

    /// The queue grows until the migration lets go, or until a deadlock begins to thin it.
    fn note_the_queue(&mut self) {
        let waiting = (0..self.plan.streams.len()).map(|stream| self.traffic.waiting(stream)).sum();
        self.outcome.most_waiting = self.outcome.most_waiting.max(waiting);
    }

    fn react(&mut self) {
        let is_due = self.until.is_some_and(|until| until <= self.now);
        if matches!(self.activity, Activity::Working | Activity::Pausing) {
            if is_due {
                self.go_on();
            }
            return;
        }
        let checks = self.deadlock_check.take_if(|check| *check <= self.now).is_some();
        if self.awaited.is_empty() {
            self.go_on();
        } else if is_due || (checks && self.awaited.iter().any(|session| self.traffic.is_waiting(*session))) {
            self.fail();
        }
    }

    fn turn_to(&mut self, activity: Activity, length: Option<Nanoseconds>) {
        (self.activity, self.deadlock_check) = (activity, None);
        self.until = length.map(|length| self.now + length);
        self.awaited.clear();
    }

    /// Takes the next actions, up to one that takes time.
    fn go_on(&mut self) {
        while let Some(transaction) = self.plan.migration.get(self.transaction) {
            let Some(&action) = transaction.actions.get(self.next_action) else {
                self.end_transaction();
                (self.transaction, self.next_pause) = (self.transaction + 1, self.plan.retries.first_pause);
                continue;
            };
            self.next_action += 1;
            let (activity, request) = match action {
                Action::Work(length) => return self.turn_to(Activity::Working, Some(length)),
                Action::WaitForLockers(request) => (Activity::WaitingForLockers(request), request),
                Action::Lock(request) => match self.traffic.manager.acquire(MIGRATION, request) {
                    Acquired::Granted => continue,
                    Acquired::Deadlock => return self.fail(),
                    Acquired::Waiting => (Activity::Queued(request), request),
                },
            };
            self.turn_to(activity, transaction.lock_timeout);
            let holders = self.traffic.manager.holders_against(request);
            self.awaited.extend(holders.filter(|holder| *holder != MIGRATION));
            if !self.awaited.is_empty() {
                self.deadlock_check = Some(self.now + self.plan.deadlock_timeout);
                self.note_the_queue();
                return self.traffic.doom(&self.awaited, self.now);
            }
        }
        self.turn_to(Activity::Ended, None);
    }

    fn end_transaction(&mut self) {
        self.note_the_queue();
        self.traffic.release_migration(self.now);
        self.outcome.queued = self.outcome.queued.max(self.queued);
        self.outcome.worked = self.outcome.worked.max(self.worked);
        (self.queued, self.worked, self.next_action) = (0, 0, 0);
    }

    fn fail(&mut self) {
        self.end_transaction();
        if self.outcome.attempts == MAX_ATTEMPTS {
            self.outcome.was_given_up = true;
            return self.turn_to(Activity::Ended, None);
        }
        self.outcome.attempts += 1;
        self.turn_to(Activity::Pausing, Some(self.next_pause));
        self.next_pause = (2 * self.next_pause).min(self.plan.retries.longest_pause);
    }
}
