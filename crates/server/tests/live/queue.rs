//! Our lock queue beside the server's, as several sessions take locks, commit and give up at random.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pgcliff_catalog::LockMode;
use pgcliff_queue::{Acquired, Blocker, LockManager, Relation, Request, Session};
use pgcliff_server::{Client, PrivateServer};
use postgres::error::SqlState;

const SESSIONS: u32 = 6;
const TABLES: u32 = 2;
const MOVES: usize = 60;

/// A connection with a thread of its own, so that its statement can wait while the test goes on.
pub struct Actor {
    pub pid: i32,
    statements: Sender<String>,
    results: Receiver<Result<(), postgres::Error>>,
}

impl Actor {
    pub fn connect(server: &PrivateServer) -> Actor {
        let mut client = server.connect("postgres").unwrap();
        // The detector would end a wait, or reorder a queue, at a moment that the test does not choose.
        client.batch_execute("set deadlock_timeout = '1h'").unwrap();
        let pid = client.query_one("select pg_backend_pid()", &[]).unwrap().get(0);
        let ((statements, inbox), (outbox, results)) = (channel::<String>(), channel());
        std::thread::spawn(move || inbox.iter().try_for_each(|sql| outbox.send(client.batch_execute(&sql))));
        Actor { pid, statements, results }
    }

    pub fn start(&self, sql: &str) {
        self.statements.send(sql.to_owned()).unwrap();
    }

    pub fn finish(&self) -> Result<(), postgres::Error> {
        self.results.recv().unwrap()
    }

    pub fn run(&self, sql: &str) {
        self.start(sql);
        self.finish().unwrap();
    }

    /// The result of its statement, or None once the server shows it waiting.
    pub fn settle(&self, watcher: &mut Client) -> Option<Result<(), postgres::Error>> {
        loop {
            match self.results.recv_timeout(Duration::from_millis(1)) {
                Err(RecvTimeoutError::Timeout) if self.blockers(watcher).is_empty() => {}
                Err(RecvTimeoutError::Timeout) => return None,
                result => return Some(result.unwrap()),
            }
        }
    }

    pub fn blockers(&self, watcher: &mut Client) -> BTreeSet<i32> {
        let pids: Vec<i32> = watcher.query_one("select pg_blocking_pids($1)", &[&self.pid]).unwrap().get(0);
        pids.into_iter().collect()
    }
}

/// How often each rule of the queue was met.
#[derive(Debug, Default)]
struct Met {
    soft_blocks: usize,
    overtakings: usize,
    deadlocks: usize,
    grants: usize,
    /// Releases that woke some waiters and left others on the same table.
    partial_grants: usize,
}

struct Run<'a> {
    actors: &'a [Actor],
    watcher: &'a mut Client,
    ours: LockManager,
    met: &'a mut Met,
    /// The moves so far, for a failure's message.
    log: String,
}

fn sessions() -> impl Iterator<Item = Session> {
    (0..SESSIONS).map(Session)
}

impl Run<'_> {
    fn lock(&mut self, session: Session, request: Request) {
        let sql = format!("lock table t{} in {} mode", request.relation.0, request.mode.keywords());
        self.log += &format!("\n{}: {sql}", session.0);
        let actor = &self.actors[session.0 as usize];
        actor.start(&sql);
        let theirs = match actor.settle(self.watcher) {
            None => Acquired::Waiting,
            Some(Ok(())) => Acquired::Granted,
            Some(Err(error)) => {
                assert_eq!(error.code(), Some(&SqlState::T_R_DEADLOCK_DETECTED), "{}", self.log);
                Acquired::Deadlock
            }
        };
        let has_rival =
            sessions().filter_map(|other| self.ours.awaited_by(other)).any(|r| r.conflicts_with(request));
        let is_new = self.ours.held_by(session).all(|held| held != request);
        assert_eq!(self.ours.acquire(session, request), theirs, "{}", self.log);
        self.met.overtakings += usize::from(theirs == Acquired::Granted && has_rival && is_new);
        if theirs == Acquired::Deadlock {
            self.met.deadlocks += 1;
            self.end(session);
        }
    }

    /// A session that waits is cancelled, as by `lock_timeout`.
    fn end(&mut self, session: Session) {
        self.log += &format!("\n{}: ends", session.0);
        let actor = &self.actors[session.0 as usize];
        if self.ours.awaited_by(session).is_some() {
            self.watcher.execute("select pg_cancel_backend($1)", &[&actor.pid]).unwrap();
            assert_eq!(actor.finish().unwrap_err().code(), Some(&SqlState::QUERY_CANCELED), "{}", self.log);
        }
        actor.run("rollback; begin");
        let waiters: Vec<_> = sessions()
            .filter(|other| *other != session)
            .filter_map(|s| Some((s, self.ours.awaited_by(s)?)))
            .collect();
        // Whoever releases a lock grants it to the next before it answers.
        let is_woken = |(other, _): &&(Session, Request)| {
            self.actors[other.0 as usize].blockers(self.watcher).is_empty()
        };
        let (woken, left): (Vec<_>, Vec<_>) = waiters.iter().partition(is_woken);
        let mut ours = self.ours.release_all(session);
        ours.sort();
        assert_eq!(ours, woken.iter().map(|(other, _)| *other).collect::<Vec<Session>>(), "{}", self.log);
        for other in ours {
            self.actors[other.0 as usize].finish().unwrap();
        }
        let shares_a_table = |(_, a): &(Session, Request)| left.iter().any(|(_, b)| a.relation == b.relation);
        self.met.grants += woken.len();
        self.met.partial_grants += usize::from(woken.iter().any(shares_a_table));
    }

    fn compare_blockers(&mut self) {
        for session in sessions() {
            let blockers = self.ours.blockers(session);
            let pids: BTreeSet<i32> =
                blockers.iter().map(|blocker| self.actors[blocker.session().0 as usize].pid).collect();
            let theirs = self.actors[session.0 as usize].blockers(self.watcher);
            assert_eq!(pids, theirs, "session {} after {}", session.0, self.log);
            self.met.soft_blocks +=
                blockers.iter().filter(|blocker| matches!(blocker, Blocker::Soft(_))).count();
        }
    }
}

#[test]
fn who_waits_for_whom_and_who_is_granted_next_are_the_servers() {
    let (server, mut watcher, _) = crate::start();
    for table in 0..TABLES {
        watcher.batch_execute(&format!("create table t{table} ()")).unwrap();
    }
    let actors: Vec<Actor> = sessions().map(|_| Actor::connect(&server)).collect();
    actors.iter().for_each(|actor| actor.run("begin"));
    let mut met = Met::default();
    for seed in crate::seeds(1) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (ours, log) = (LockManager::default(), format!("seed {seed}"));
        let mut run = Run { actors: &actors, watcher: &mut watcher, ours, met: &mut met, log };
        for _ in 0..MOVES {
            let session = Session(rng.u32(..SESSIONS));
            if rng.u8(..4) == 0 {
                run.end(session);
            } else if run.ours.awaited_by(session).is_none() {
                // Weak locks are the more common, or hardly two sessions would ever hold a table together.
                let mode = LockMode::ALL[if rng.bool() { rng.usize(..3) } else { rng.usize(..8) }];
                run.lock(session, Request { relation: Relation(rng.u32(..TABLES)), mode });
            } else {
                continue;
            }
            run.compare_blockers();
        }
        sessions().for_each(|session| run.end(session));
    }
    println!("{met:?}");
    let counts = [met.soft_blocks, met.overtakings, met.deadlocks, met.grants, met.partial_grants];
    // Other seeds need not meet the rarest.
    assert!(crate::seeds(1) != (0..30) || counts.iter().all(|count| *count > 0), "{met:?}");
}
