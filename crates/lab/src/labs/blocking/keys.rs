//! The lab's parameters, variants and metrics.

use pgcliff_catalog::Version;

use crate::format::Unit;
use crate::model::prelude::*;

choices! {
    /// A change to a partitioned table, as its plain statement makes it.
    #[non_exhaustive]
    pub enum Operation {
        CreatePartition = "create_partition", "Create a partition";
        AttachPartition = "attach_partition", "ATTACH a table";
        DetachPartition = "detach_partition", "DETACH a partition";
        DropPartition = "drop_partition", "Drop a partition";
        CreateIndex = "create_index", "CREATE INDEX";
        AddForeignKey = "add_foreign_key", "Add a foreign key";
        AddCheck = "add_check", "Add a CHECK";
        SetNotNull = "set_not_null", "SET NOT NULL";
        AddColumn = "add_column", "Add a column";
        Rewrite = "rewrite", "Change a column's type";
    }
}

impl Operation {
    const ON_ONE_PARTITION: &[&str] = &[
        Operation::CreatePartition.name(),
        Operation::AttachPartition.name(),
        Operation::DetachPartition.name(),
        Operation::DropPartition.name(),
    ];

    pub(super) fn is_on_one_partition(self) -> bool {
        Operation::ON_ONE_PARTITION.contains(&self.name())
    }
}

/// Long enough to get past the steady queries, and too short for anyone to notice.
pub const ADVISED_LOCK_TIMEOUT_MS: u64 = 50;

/// What a row of a few integers takes on its page.
pub const BARE_ROW_BYTES: u64 = 52;

pub const OPERATION: Key<Operation> =
    Key::choice("operation", "Operation").help("What the migration does to the first table.");

pub const LONGEST_QUERY: Key<u64> = Key::whole(
    "longest_query",
    "Longest query (ms)",
    Bounds { min: 0, span: 10_000, max: 14_400_000 },
    "5000",
)
.help("Milliseconds for which one query or open transaction still holds the whole table.");

pub const LOCK_TIMEOUT: Key<u64> =
    Key::whole("lock_timeout", "lock_timeout (ms)", Bounds { min: 0, span: 10_000, max: 14_400_000 }, "0")
        .help("Milliseconds after which a wait fails and is tried again later. 0 is off.");

pub const ROWS: Key<u64> =
    Key::whole("rows", "Rows", Bounds { min: 0, span: 100_000_000, max: 10_000_000_000 }, "1000000").help(
        "Of each table that is read in full: the whole table, the one that is attached, the default partition, or \
         for DETACH the referencing table.",
    );

pub const QUERIES_PER_SECOND: Key<u64> = Key::whole(
    "queries_per_second",
    "Queries a second",
    Bounds { min: 1, span: 10_000, max: 1_000_000 },
    "1000",
)
.help("Steady queries of 1 ms on the table. Half read and half write.");

pub const SAFER: Key<bool> = Key::switch("safer", "Use the safer statements", false)
    .help("Runs them in place of the plain statement, where there are any.");

pub const DEFAULT_PARTITION: Key<bool> = Key::switch("default_partition", "Default partition", true)
    .help("Whether the table has one.")
    .only_with(OPERATION, Operation::ON_ONE_PARTITION);

pub const REFERENCED: Key<bool> = Key::switch("referenced", "Referenced", false)
    .help("Whether another table has a foreign key onto this one.")
    .only_with(OPERATION, Operation::ON_ONE_PARTITION);

pub const LONG_WRITE: Key<bool> =
    Key::switch("long_write", "The longest query writes", false).help("Else it only reads.");

pub const ROW_BYTES: Key<u64> =
    Key::whole("row_bytes", "Bytes a row", Bounds { min: BARE_ROW_BYTES, span: 1000, max: 2000 }, "130")
        .help("The size of a table over its rows.");

pub const SEED: Key<u64> = Key::whole("seed", "Seed", Bounds { min: 0, span: 20, max: 4_294_967_295 }, "1")
    .help("Picks the moments at which queries arrive.");

/// The table that is changed, and what surrounds it.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    pub version: Version,
    pub partitions: u64,
    pub indexes: u64,
    /// Its own, onto one plain table.
    pub foreign_keys: u64,
    /// This and the next are false for an operation on the whole table, where a default partition is one like
    /// any other and a referencing table is not touched.
    pub has_default: bool,
    pub is_referenced: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Params {
    pub operation: Operation,
    pub layout: Layout,
    pub rows: u64,
    pub row_bytes: u64,
    pub queries_per_second: u64,
    pub longest_query_ms: u64,
    pub is_long_write: bool,
    pub lock_timeout_ms: Option<u64>,
    pub is_safer: bool,
    pub seed: u64,
}

impl Params {
    pub fn read(scenario: &Scenario) -> Params {
        let operation = scenario.get(OPERATION);
        let layout = Layout {
            version: scenario.version(),
            partitions: scenario.get(shape::PARTITIONS),
            indexes: scenario.get(shape::INDEXES),
            foreign_keys: scenario.get(shape::FOREIGN_KEYS),
            has_default: operation.is_on_one_partition() && scenario.get(DEFAULT_PARTITION),
            is_referenced: operation.is_on_one_partition() && scenario.get(REFERENCED),
        };
        Params {
            operation,
            layout,
            rows: scenario.get(ROWS),
            row_bytes: scenario.get(ROW_BYTES),
            queries_per_second: scenario.get(QUERIES_PER_SECOND),
            longest_query_ms: scenario.get(LONGEST_QUERY),
            is_long_write: scenario.get(LONG_WRITE),
            lock_timeout_ms: Some(scenario.get(LOCK_TIMEOUT)).filter(|ms| *ms > 0),
            is_safer: scenario.get(SAFER) && operation.has_safer_form(&layout),
            seed: scenario.get(SEED),
        }
    }

    /// A variant turns its remedies on. The scenario's own `lock_timeout` stands, if it is shorter.
    pub fn with(self, remedy: Remedy) -> Params {
        let advised = matches!(remedy, Remedy::Timeout | Remedy::Both).then_some(ADVISED_LOCK_TIMEOUT_MS);
        Params {
            lock_timeout_ms: self.lock_timeout_ms.into_iter().chain(advised).min(),
            is_safer: self.is_safer || (remedy.is_safer() && self.operation.has_safer_form(&self.layout)),
            ..self
        }
    }
}

impl Operation {
    /// DETACH CONCURRENTLY came in 14, and is refused beside a default partition.
    pub(super) fn has_safer_form(self, layout: &Layout) -> bool {
        match self {
            Operation::AddColumn | Operation::Rewrite => false,
            Operation::DetachPartition | Operation::DropPartition => {
                layout.version >= Version::V14 && !layout.has_default
            }
            _ => true,
        }
    }
}

variants! {
    pub enum Remedy {
        Timeout = "timeout", "lock_timeout 50 ms", Blue;
        Safer = "safer", "Safer statements", Green;
        Both = "both", "Timeout and safer", Purple;
    }
}

impl Remedy {
    pub fn is_safer(self) -> bool {
        matches!(self, Remedy::Safer | Remedy::Both)
    }
}

pub const STALL_MS: Metric = Metric::of("stall_ms", "Longest wait of a query", Unit::Milliseconds);
pub const QUEUED_MS: Metric = Metric::of("queued_ms", "Stall while it waits", Unit::Milliseconds);
pub const WORKED_MS: Metric = Metric::of("worked_ms", "Stall while it works", Unit::Milliseconds);
pub const QUERIES_BLOCKED: Metric = Metric::count("queries_blocked", "Queries that wait", "queries");
pub const MOST_WAITING: Metric = Metric::count("most_waiting", "Most that wait at once", "queries");
pub const DEADLOCKED: Metric = Metric::count("queries_deadlocked", "Queries that deadlock", "queries");
pub const ATTEMPTS: Metric = Metric::count("attempts", "Attempts", "attempts");
pub const MIGRATION_MS: Metric = Metric::of("migration_ms", "Time for the migration", Unit::Milliseconds);
