//! The lock manager's holders and wait queues.
//!
//! A request is granted at once if it conflicts neither with a lock that another session holds, nor with one
//! that another waits for (`LockAcquire`). The second rule keeps strong locks from starving, and it is the one
//! that hurts: a SELECT that has no quarrel with any holder queues behind a waiting ALTER TABLE.
//!
//! A session that holds the relation already would deadlock behind a waiter who waits for it. So it goes in
//! front of the first such waiter, and has its lock at once if nothing further ahead conflicts (`ProcSleep`,
//! or `JoinWaitQueue` from 18 on).
//!
//! Whenever a lock is given up, the queue is walked from its head. Each waiter is woken who conflicts neither
//! with a holder nor with a waiter who stays ahead of it (`ProcLockWakeup`).
//!
//! We depart from the server in three ways. There is no fast path, which changes where weak locks are kept but
//! not who waits. There are no lock groups. And the deadlock detector, which runs on a timer, is the caller's.

use pgcliff_catalog::LockMode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Session(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relation(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub relation: Relation,
    pub mode: LockMode,
}

impl Request {
    pub fn conflicts_with(self, other: Request) -> bool {
        self.relation == other.relation && self.mode.conflicts_with(other.mode)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acquired {
    Granted,
    Waiting,
    /// The session and a waiter each hold what the other wants. The server fails the statement at once.
    Deadlock,
}

/// One of the sessions that `pg_blocking_pids` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    /// It holds a lock that conflicts.
    Hard(Session),
    /// It waits for one, further ahead in the queue.
    Soft(Session),
}

impl Blocker {
    pub fn session(self) -> Session {
        let (Blocker::Hard(session) | Blocker::Soft(session)) = self;
        session
    }
}

#[derive(Clone, Copy)]
struct Entry {
    session: Session,
    request: Request,
}

#[derive(Clone, Default)]
pub struct LockManager {
    granted: Vec<Entry>,
    /// The queues of all relations in one. Only the order within a relation matters.
    waiting: Vec<Entry>,
}

fn any_conflicts(entries: &[Entry], request: Request) -> bool {
    entries.iter().any(|entry| entry.request.conflicts_with(request))
}

impl LockManager {
    /// The session must not be waiting.
    pub fn acquire(&mut self, session: Session, request: Request) -> Acquired {
        if self.held_by(session).any(|held| held == request) {
            return Acquired::Granted;
        }
        let waits_for_session = |waiter: &Entry| self.holds_against(session, waiter.request);
        let overtaken = self
            .waiting
            .iter()
            .position(|waiter| waiter.request.relation == request.relation && waits_for_session(waiter));
        if overtaken.is_some_and(|place| self.holds_against(self.waiting[place].session, request)) {
            return Acquired::Deadlock;
        }
        let (entry, place) = (Entry { session, request }, overtaken.unwrap_or(self.waiting.len()));
        if self.must_wait(entry, place) {
            self.waiting.insert(place, entry);
            Acquired::Waiting
        } else {
            self.granted.push(entry);
            Acquired::Granted
        }
    }

    /// Ends a session's transaction, whether by a commit or by an error while it waits. Returns those who are
    /// granted their locks by that, in the order of each queue.
    pub fn release_all(&mut self, session: Session) -> Vec<Session> {
        self.granted.retain(|entry| entry.session != session);
        self.waiting.retain(|entry| entry.session != session);
        let (mut woken, mut place) = (Vec::new(), 0);
        while let Some(&waiter) = self.waiting.get(place) {
            if self.must_wait(waiter, place) {
                place += 1;
            } else {
                self.granted.push(self.waiting.remove(place));
                woken.push(waiter.session);
            }
        }
        woken
    }

    /// Empty unless the session waits. One that is both a hard and a soft blocker is named as hard.
    pub fn blockers(&self, session: Session) -> Vec<Blocker> {
        let Some(place) = self.waiting.iter().position(|entry| entry.session == session) else {
            return Vec::new();
        };
        let request = self.waiting[place].request;
        let hard = self.holders_against(request).filter(|holder| *holder != session).map(Blocker::Hard);
        let ahead = self.waiting[..place].iter().filter(|waiter| waiter.request.conflicts_with(request));
        let mut blockers: Vec<Blocker> = Vec::new();
        for blocker in hard.chain(ahead.map(|waiter| Blocker::Soft(waiter.session))) {
            if blockers.iter().all(|known| known.session() != blocker.session()) {
                blockers.push(blocker);
            }
        }
        blockers
    }

    pub fn held_by(&self, session: Session) -> impl Iterator<Item = Request> {
        self.granted.iter().filter(move |entry| entry.session == session).map(|entry| entry.request)
    }

    pub fn awaited_by(&self, session: Session) -> Option<Request> {
        self.waiting.iter().find(|entry| entry.session == session).map(|entry| entry.request)
    }

    /// The holder of each lock that conflicts with a request (`GetLockConflicts`).
    pub(crate) fn holders_against(&self, request: Request) -> impl Iterator<Item = Session> {
        self.granted.iter().filter(move |held| held.request.conflicts_with(request)).map(|held| held.session)
    }

    fn holds_against(&self, session: Session, request: Request) -> bool {
        self.holders_against(request).any(|holder| holder == session)
    }

    /// For a request that has `place` waiters before it. A session's own locks never stand in its way.
    fn must_wait(&self, entry: Entry, place: usize) -> bool {
        any_conflicts(&self.waiting[..place], entry.request)
            || self.holders_against(entry.request).any(|holder| holder != entry.session)
    }
}
