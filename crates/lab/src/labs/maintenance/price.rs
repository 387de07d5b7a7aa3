//! From an operation's work to its instructions, time and severity.

use pgcliff_catalog::{Patches, Rows, Version};

use super::Maintenance;
use super::keys::*;
use super::simulate::{Counts, Work, index_growth};
use super::statements::COLUMNS_PER_TABLE;
use crate::costs::*;
use crate::model::prelude::*;
use crate::suite::shared::arbiters::Upsert;
use crate::suite::shared::confrelid_index_bytes;

/// For the slowest statement.
const MILLISECONDS: Limits = Limits { info: 10.0, warning: 100.0, critical: None };
/// For the whole operation, as for a restore.
const TOTAL_MILLISECONDS: Limits = Limits { info: 60e3, warning: 600e3, critical: Some(3600e3) };

/// The published measurements reach this far.
const INDEXES_MEASURED: u64 = 16;
const SUBTREE_MEASURED: u64 = 256;
const TABLES_MEASURED: u64 = 1000;
const ROWS_MEASURED: f64 = 1_100_000.0;

/// Where instructions, or milliseconds, go.
#[derive(Clone, Copy)]
pub struct Parts {
    pub scanning: f64,
    pub statements: f64,
    pub invalidating: f64,
    pub reloading: f64,
    pub index_entries: f64,
}

impl Parts {
    pub fn total(&self) -> f64 {
        self.scanning + self.statements + self.invalidating + self.reloading + self.index_entries
    }
}

pub struct Priced {
    pub work: Work,
    pub instructions: Parts,
    pub ms: Parts,
}

/// The instructions of the statements but for their scans.
fn own_instructions(params: &Params, work: &Work) -> f64 {
    let n = params.n as f64;
    match params.operation {
        Operation::Reparent => REPARENT.value + REPARENT_TABLE.value * work.moved.tables as f64,
        Operation::Attach => ATTACH.value,
        Operation::PartitionOf => PARTOF.value,
        Operation::DetachConcurrently => DETACHC.value,
        Operation::Unlogged => UNLOGGED.value,
        Operation::AddForeignKey => FKADD.value,
        Operation::DropForeignKeys => DROPFK.value,
        Operation::Truncate => TRUNCATE.value + TRUNCATE_TABLE.value * n,
        Operation::TruncateCascade => CASCADE.value + CASCADE_TABLE.value * n,
        Operation::OnCommit => ON_COMMIT.value + ON_COMMIT_TABLE.value * n,
        Operation::CreateConstraints => COLUMN.value * COLUMNS_PER_TABLE as f64 * work.repeats,
    }
}

/// What the file system takes to give each truncated table and index a new file. None without a calibration,
/// since disks differ by orders of magnitude, and for ON COMMIT, which empties its files in place.
fn file_ms(case: &Case<Maintenance>) -> Option<f64> {
    let files = match case.params.operation {
        Operation::Truncate => case.params.n,
        // Each table of the chain has a primary key.
        Operation::TruncateCascade => 2 * case.params.n,
        _ => return None,
    };
    Some(case.calibrated(&TRUNCATE_FILE_US)? * files as f64 / 1e3)
}

impl Priced {
    pub fn of(case: &Case<Maintenance>, build: Build) -> Priced {
        Priced::new(case, build, &case.counts(build))
    }

    fn new(case: &Case<Maintenance>, build: Build, counts: &Counts) -> Priced {
        let (params, work) = (&case.params, Work::of(counts, &case.subject(), &case.params));
        let (invalidated, reloaded) = (work.indexes_invalidated as f64, work.indexes_reloaded as f64);
        let per_row = if params.operation.truncates() { TRUNCATE_ROW } else { SCAN_ROW };
        let instructions = Parts {
            scanning: per_row.value * work.rows_examined()
                + LIST_COMPARISON.value * work.total(|counters| counters.list_comparisons),
            statements: own_instructions(params, &work),
            invalidating: REPARENT_MESSAGE.value * invalidated,
            reloading: REPARENT_RELOAD.value * reloaded,
            index_entries: if build.has_index() { INDEX_ENTRY.value * work.rows_inserted() } else { 0.0 },
        };
        let time = |instructions: f64| instructions * case.cost(&INSTRUCTION_NS) / 1e6;
        let ms = Parts {
            scanning: time(instructions.scanning),
            // Only the move of a tree was timed.
            statements: match params.operation {
                Operation::Reparent => REPARENT_MS.value + REPARENT_TABLE_MS.value * work.moved.tables as f64,
                _ => time(instructions.statements) + file_ms(case).unwrap_or(0.0),
            },
            invalidating: REPARENT_MESSAGE_MS.value * invalidated,
            reloading: REPARENT_RELOAD_MS.value * reloaded,
            index_entries: time(instructions.index_entries),
        };
        Priced { work, instructions, ms }
    }

    /// The milliseconds of the one that scans most, with an even share of the other work.
    pub fn slowest_statement(&self) -> f64 {
        let (work, ms) = (&self.work, &self.ms);
        let most = work.steps.iter().map(|step| step.counters.constraint_rows_examined).max().unwrap_or(0);
        ms.scanning * most as f64 / work.rows_examined().max(1.0)
            + (ms.total() - ms.scanning) / (work.steps.len() as f64 * work.repeats)
    }
}

fn was_measured(case: &Case<Maintenance>, work: &Work) -> bool {
    let Params { operation, n, churn, .. } = case.params;
    let as_published = match operation {
        Operation::Reparent => {
            case.scenario.get(shape::INDEXES) == INDEXES_MEASURED && work.moved.tables <= SUBTREE_MEASURED
        }
        Operation::CreateConstraints => n == TABLES_MEASURED && churn == 0,
        _ => n <= TABLES_MEASURED,
    };
    as_published && case.version() >= Version::V18 && work.rows_before() <= ROWS_MEASURED
}

pub fn figures(case: &Case<Maintenance>, build: Build, counts: &Counts, wanted: Wanted) -> Figures {
    let (priced, operation) = (Priced::new(case, build, counts), case.params.operation);
    let (slowest, Priced { work, instructions, ms }) = (priced.slowest_statement(), priced);
    let counted = if build == Build::Stock { case.exact() } else { Basis::Reconstructed };
    let fitted = Basis::Fitted.within(was_measured(case, &work));
    // For new constraints, the rows are those that there are at the end.
    let created = if operation == Operation::CreateConstraints {
        case.params.n * work.last().constraint_rows_inserted
    } else {
        0
    };
    let mut figures = Figures::default();
    figures.put(&MS, ms.total(), fitted.within(operation == Operation::Reparent));
    figures.put(&STATEMENT_MS, slowest, fitted.within(operation == Operation::Reparent));
    figures.put(&ROWS, work.rows_before() + created as f64, case.exact());
    figures.put(&SCANS, work.total(|counters| counters.constraint_scans), counted);
    figures.put(&ROWS_EXAMINED, work.rows_examined(), counted);
    figures.put(&INSTRUCTIONS, instructions.total().round(), fitted);
    if operation == Operation::Reparent {
        put_messages(&mut figures, case, &work, counted);
        figures.put(&CYCLE_MS, ms.total(), fitted);
    } else if operation == Operation::CreateConstraints {
        let (census, written) = (case.subject().census(), work.rows_inserted());
        let index_wal = if build.has_index() { INDEX_ENTRY_WAL.value * written } else { 0.0 };
        let wal = COLUMN_WAL.value * COLUMNS_PER_TABLE as f64 * work.repeats + index_wal;
        figures.put(&WAL_BYTES, wal.round(), fitted);
        let mut heap = census.rows();
        heap += Rows { not_null: written as u64, ..Rows::default() };
        figures.put(&HEAP_BYTES, heap.heap_bytes() as f64, Basis::Modelled);
        if build.has_index() && wanted.includes(&INDEX_BYTES) {
            let bytes = confrelid_index_bytes(&census.confrelid_runs(), true) + index_growth(written, true);
            figures.put(&INDEX_BYTES, bytes, Basis::Reconstructed);
        }
    }
    figures
}

fn put_messages(figures: &mut Figures, case: &Case<Maintenance>, work: &Work, counted: Basis) {
    // The triggers of a foreign key add a few messages that are only estimated.
    let estimated = case.scenario.get(shape::FOREIGN_KEYS) > 0
        || case.imported.is_some()
        || case.version() != Version::V18;
    let basis = if counted == Basis::Exact && estimated { Basis::Modelled } else { counted };
    figures.put(&ATTACH_MESSAGES, work.first().invalidation_messages as f64, basis);
    figures.put(&DETACH_MESSAGES, work.last().invalidation_messages as f64, basis);
    figures.put(&CACHE_RESET, f64::from(work.resets_caches()), basis);
}

pub fn grade_statement(case: &Case<Maintenance>) -> Grade {
    let stock = case.stock();
    let resets = stock.value(&CACHE_RESET) > 0.0;
    let severity = if resets { Severity::Warning } else { MILLISECONDS.severity(stock.value(&STATEMENT_MS)) };
    let unexamined = match case.params.operation {
        Operation::OnCommit => Some("Emptying each table's file is left out, and may well take longer."),
        operation if operation.truncates() && file_ms(case).is_none() => Some(
            "Replacing each table's file is left out, and may well take longer. A calibration measures it.",
        ),
        _ => None,
    };
    Grade { unexamined, ..Grade::by_metric(severity, &STATEMENT_MS, &stock) }
}

/// However quick it is, an operation that takes a strong lock is not harmless until its wait is known.
pub fn grade_operation(case: &Case<Maintenance>) -> Grade {
    let stock = case.stock();
    let unexamined = case.params.operation.stalls_like().map(|_| {
        "The wait for ACCESS EXCLUSIVE is left out. Behind a long query, such a statement stalls all others on its \
         table for as long as that query runs, unless it has a lock_timeout. The Blocking lab shows this."
    });
    Grade { unexamined, ..Grade::by_metric(TOTAL_MILLISECONDS.severity(stock.value(&MS)), &MS, &stock) }
}

/// What the ancestor cache adds to moving a tree, against what it saves an upsert into it.
pub struct Repayment {
    pub added_ms: f64,
    pub saved_us: f64,
}

impl Repayment {
    pub fn of(case: &Case<Maintenance>) -> Repayment {
        let subject = case.subject();
        // With no index on the root there is no conflict target, and so no walk.
        let scans = if subject.shape.indexes > 0 {
            Upsert::new(&subject, 1, Patches::default()).run().scans.warm
        } else {
            0.0
        };
        let [stock, cached] = [Build::Stock, Build::Cached].map(|build| Priced::of(case, build).ms.total());
        Repayment { added_ms: cached - stock, saved_us: scans * case.cost(&UPSERT_SCAN_US) }
    }

    /// The upserts that repay one ATTACH and DETACH, if any do.
    pub fn break_even(&self) -> Option<f64> {
        (self.saved_us > 0.0 && self.added_ms > 0.0).then(|| (self.added_ms * 1000.0 / self.saved_us).ceil())
    }
}
