//! Playing the migration against its traffic in the lock queue.

use pgcliff_catalog::LockMode::{self, *};
use pgcliff_queue::{
    Action, Nanoseconds, Outcome, Plan, Query, Relation, Request, Retries, Stream, Transaction,
};

use super::course::{Move, Table};
use super::ddl::{Ddl, statements};
use super::keys::{Operation, Params};
use crate::calibration::Calibration;

pub const MILLISECOND: Nanoseconds = 1_000_000;
const SECOND: Nanoseconds = 1000 * MILLISECOND;
/// Chosen, as are the next two: a lookup or an insert by key.
const STEADY_QUERY: Nanoseconds = MILLISECOND;
/// The table at the other end of a foreign key gets one write for so many queries on ours.
const QUERIES_FOR_A_NEIGHBOURS_WRITE: u64 = 10;
/// A pause lets the queries that have piled up drain, and doubling it outlasts a long query in few attempts.
pub const RETRIES: Retries = Retries { first_pause: SECOND, longest_pause: 60 * SECOND };
/// The server's default.
const DEADLOCK_TIMEOUT: Nanoseconds = SECOND;
/// Eleven days. Only an absurd calibration gets there, and the clock must not overflow.
const LONGEST_WORK: f64 = 1e15;
/// A statement that is run on each partition is played for so many. The rest add what the later half of those did.
const PARTITIONS_PLAYED: u64 = 16;

/// One kind of steady query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traffic {
    /// Pruned only when they run, as by `now()`, so they lock the default partition too.
    Reads,
    Writes,
    ReferencedWrites,
    /// Each checks its key against the table.
    ReferencingWrites,
}

impl Traffic {
    pub fn of(params: &Params) -> Vec<Traffic> {
        let has_target = params.layout.foreign_keys > 0 || params.operation == Operation::AddForeignKey;
        let mut all = vec![Traffic::Reads, Traffic::Writes];
        all.extend(has_target.then_some(Traffic::ReferencedWrites));
        all.extend(params.layout.is_referenced.then_some(Traffic::ReferencingWrites));
        all
    }

    pub fn label(self) -> &'static str {
        match self {
            Traffic::Reads => "reads",
            Traffic::Writes => "writes",
            Traffic::ReferencedWrites => "writes to the referenced table",
            Traffic::ReferencingWrites => "writes to the referencing table",
        }
    }

    /// The table that it writes to, unless that is ours.
    pub fn neighbour(self) -> Option<Table> {
        match self {
            Traffic::Reads | Traffic::Writes => None,
            Traffic::ReferencedWrites => Some(Table::Referenced),
            Traffic::ReferencingWrites => Some(Table::Referencing),
        }
    }

    fn locks(self, params: &Params) -> Vec<Request> {
        match self {
            Traffic::Reads => {
                requests(&[Table::Parent, Table::Partitions, Table::NewIndex, Table::Default], AccessShare)
            }
            Traffic::Writes => writing(&[Table::Parent, Table::Partitions, Table::NewIndex], params),
            Traffic::ReferencedWrites => requests(&[Table::Referenced], RowExclusive),
            Traffic::ReferencingWrites => {
                let check = requests(&[Table::Parent, Table::Partitions], RowShare);
                [requests(&[Table::Referencing], RowExclusive), check].concat()
            }
        }
    }

    fn stream(self, params: &Params) -> Stream {
        let one_in = if self.neighbour().is_none() { 2 } else { QUERIES_FOR_A_NEIGHBOURS_WRITE };
        let query = Query { locks: self.locks(params), duration: STEADY_QUERY };
        Stream { query, period: one_in * SECOND / params.queries_per_second }
    }
}

fn request(table: Table, mode: LockMode) -> Request {
    Request { relation: Relation(table as u32), mode }
}

pub fn table_of(request: Request) -> Table {
    Table::ALL[request.relation.0 as usize]
}

fn requests(tables: &[Table], mode: LockMode) -> Vec<Request> {
    tables.iter().map(|table| request(*table, mode)).collect()
}

/// A write also checks its foreign keys.
fn writing(tables: &[Table], params: &Params) -> Vec<Request> {
    let mut locks = requests(tables, RowExclusive);
    locks.extend((params.layout.foreign_keys > 0).then(|| request(Table::Referenced, RowShare)));
    locks
}

fn long_query(params: &Params) -> Query {
    let tables = [Table::Parent, Table::Partitions, Table::Default];
    let locks = if params.is_long_write { writing(&tables, params) } else { requests(&tables, AccessShare) };
    Query { locks, duration: params.longest_query_ms * MILLISECOND }
}

/// One run of a statement.
fn transactions(ddl: Ddl, params: &Params, calibration: Option<&Calibration>) -> Vec<Transaction> {
    let shares = if ddl.is_for_each_partition() { params.layout.partitions } else { 1 };
    let rows = params.rows as f64 / shares as f64;
    let work = |ms: f64| Action::Work((ms * MILLISECOND as f64).min(LONGEST_WORK) as Nanoseconds);
    let action = |next: &Move| match *next {
        Move::Lock(table, mode) => Some(Action::Lock(request(table, mode))),
        Move::WaitOut(table, mode) => Some(Action::WaitForLockers(request(table, mode))),
        Move::Read(_, pass) => Some(work(pass.time(rows, rows * params.row_bytes as f64, calibration).value)),
        Move::Change(change) => Some(work(change.milliseconds(calibration))),
        Move::Commit => None,
    };
    let lock_timeout = params.lock_timeout_ms.filter(|_| !ddl.is_concurrent()).map(|ms| ms * MILLISECOND);
    let transaction =
        |moves: &[Move]| Transaction { actions: moves.iter().filter_map(action).collect(), lock_timeout };
    ddl.moves(&params.layout).split(|next| *next == Move::Commit).map(transaction).collect()
}

#[derive(PartialEq)]
pub struct Setup {
    pub plan: Plan,
    /// The statement of each of the plan's transactions.
    pub statements: Vec<Ddl>,
    /// Where partitions were left out: the plan with half as many, and how many such halves are missing.
    half: Option<(Plan, f64)>,
}

impl Setup {
    pub fn new(params: &Params, calibration: Option<&Calibration>) -> Setup {
        let partitions = params.layout.partitions;
        let mut setup = Setup::playing(partitions.min(PARTITIONS_PLAYED), params, calibration);
        if partitions > PARTITIONS_PLAYED && setup.statements.iter().any(|ddl| ddl.is_for_each_partition()) {
            let halves = (partitions - PARTITIONS_PLAYED) as f64 / (PARTITIONS_PLAYED / 2) as f64;
            setup.half = Some((Setup::playing(PARTITIONS_PLAYED / 2, params, calibration).plan, halves));
        }
        setup
    }

    fn playing(partitions: u64, params: &Params, calibration: Option<&Calibration>) -> Setup {
        let (mut migration, mut owners) = (Vec::new(), Vec::new());
        for ddl in statements(params) {
            let once = transactions(ddl, params, calibration);
            for _ in 0..if ddl.is_for_each_partition() { partitions } else { 1 } {
                migration.extend_from_slice(&once);
            }
            owners.resize(migration.len(), ddl);
        }
        let plan = Plan {
            streams: Traffic::of(params).into_iter().map(|traffic| traffic.stream(params)).collect(),
            long_query: long_query(params),
            migration,
            retries: RETRIES,
            deadlock_timeout: DEADLOCK_TIMEOUT,
            seed: params.seed,
        };
        Setup { plan, statements: owners, half: None }
    }

    /// None if that is all of them.
    pub fn partitions_played(&self) -> Option<u64> {
        self.half.as_ref().map(|_| PARTITIONS_PLAYED)
    }

    pub fn run(&self) -> Counts {
        let outcome = self.plan.run();
        let (mut blocked, mut duration) = (outcome.blocked() as f64, outcome.duration as f64);
        if let Some((half, missing)) = &self.half {
            // Without the long query, whose wait the two would share, the difference is that of the partitions.
            let quiet = |plan: &Plan| {
                Plan { long_query: Query { locks: Vec::new(), duration: 0 }, ..plan.clone() }.run()
            };
            let (whole, half) = (quiet(&self.plan), quiet(half));
            blocked += (missing * whole.blocked().saturating_sub(half.blocked()) as f64).round();
            duration += missing * whole.duration.saturating_sub(half.duration) as f64;
        }
        Counts { outcome, blocked, duration, is_scaled: self.half.is_some() }
    }
}

pub struct Counts {
    /// Of the partitions that were played.
    pub outcome: Outcome,
    /// This and the next are for all partitions.
    pub blocked: f64,
    pub duration: f64,
    pub is_scaled: bool,
}
