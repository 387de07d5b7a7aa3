//! The lab's parameters, variants and metrics.

use pgcliff_catalog::{AncestorCache, Patches};

use crate::format::Unit;
use crate::model::prelude::*;
use crate::suite::stalls;

choices! {
    pub enum Operation {
        Reparent = "reparent", "ATTACH and DETACH a subtree";
        Attach = "attach", "Create, ATTACH, DETACH, drop";
        PartitionOf = "partof", "PARTITION OF, DETACH, drop";
        DetachConcurrently = "detachc", "DETACH CONCURRENTLY";
        Unlogged = "unlogged", "SET UNLOGGED and LOGGED";
        AddForeignKey = "fkadd", "Add and drop a foreign key";
        DropForeignKeys = "dropfk", "A table with 10 foreign keys";
        Truncate = "truncate", "TRUNCATE";
        TruncateCascade = "truncate_cascade", "TRUNCATE CASCADE of a chain";
        OnCommit = "on_commit", "ON COMMIT DELETE ROWS";
        CreateConstraints = "create_constraints", "Create NOT NULL constraints";
    }
}

impl Operation {
    /// The six groups of statements in the benchmark of CommitFest entry 7365.
    const GROUPS: &[&str] = &[
        Operation::Attach.name(),
        Operation::PartitionOf.name(),
        Operation::DetachConcurrently.name(),
        Operation::Unlogged.name(),
        Operation::AddForeignKey.name(),
        Operation::DropForeignKeys.name(),
    ];

    pub fn is_published_group(self) -> bool {
        Operation::GROUPS.contains(&self.name())
    }

    /// An operation that stalls queries in the same way. None where no other session can see the tables.
    pub fn stalls_like(self) -> Option<stalls::Operation> {
        Some(match self {
            Operation::PartitionOf | Operation::DetachConcurrently => stalls::Operation::CreatePartition,
            Operation::Reparent | Operation::Attach => stalls::Operation::DetachPartition,
            Operation::Unlogged => stalls::Operation::Rewrite,
            Operation::AddForeignKey | Operation::DropForeignKeys => stalls::Operation::AddForeignKey,
            Operation::Truncate | Operation::TruncateCascade => stalls::Operation::AddColumn,
            Operation::OnCommit | Operation::CreateConstraints => return None,
        })
    }

    pub fn truncates(self) -> bool {
        matches!(self, Operation::Truncate | Operation::TruncateCascade | Operation::OnCommit)
    }
}

pub const OPERATION: Key<Operation> = Key::choice("operation", "Operation")
    .help("The first moves one table of the shape. The others run beside the shape.");

pub const N: Key<u64> = Key::whole("n", "Tables involved", Bounds { min: 1, span: 200, max: 10_000 }, "100")
    .help("Tables that are truncated, chained or created (with 100 NOT NULL columns each).")
    .only_with(
        OPERATION,
        &[
            Operation::Truncate.name(),
            Operation::TruncateCascade.name(),
            Operation::OnCommit.name(),
            Operation::CreateConstraints.name(),
        ],
    );

pub const REFERENCING: Key<u64> =
    Key::whole("referencing", "Referencing tables", Bounds { min: 0, span: 20, max: 1000 }, "1")
        .help("Tables with a foreign key to the one that is changed.")
        .only_with(OPERATION, Operation::GROUPS);

pub const CHURN: Key<u64> = Key::whole("churn", "Churn", Bounds { min: 0, span: 10, max: 100 }, "0")
    .help("How often the tables are dropped and made again, with no VACUUM.")
    .only_with(OPERATION, &[Operation::CreateConstraints.name()]);

#[derive(Clone, Copy, PartialEq)]
pub struct Params {
    pub operation: Operation,
    /// The tables involved.
    pub n: u64,
    pub referencing: u64,
    pub churn: u64,
}

impl Params {
    pub fn read(scenario: &Scenario) -> Params {
        Params {
            operation: scenario.get(OPERATION),
            n: scenario.get(N),
            referencing: scenario.get(REFERENCING),
            churn: scenario.get(CHURN),
        }
    }
}

variants! {
    pub enum Build {
        Cached = "cached", "Ancestor cache", Blue;
        Indexed = "indexed", "Index on confrelid", Green;
        Both = "both", "Both", Purple;
    }
}

impl Build {
    pub fn caches_ancestors(self) -> bool {
        matches!(self, Build::Cached | Build::Both)
    }

    pub fn has_index(self) -> bool {
        matches!(self, Build::Indexed | Build::Both)
    }

    pub fn patches(self) -> Patches {
        let ancestor_cache = if self.caches_ancestors() { AncestorCache::List } else { AncestorCache::None };
        Patches { ancestor_cache, confrelid_index: self.has_index() }
    }
}

pub const MS: Metric = Metric::of("ms", "Time for the operation", Unit::Milliseconds);
pub const STATEMENT_MS: Metric =
    Metric::of("statement_ms", "Time for its slowest statement", Unit::Milliseconds);
pub const ROWS: Metric = Metric::count("constraint_rows", "pg_constraint rows", "rows");
pub const SCANS: Metric = Metric::count("constraint_scans", "Full scans of pg_constraint", "scans");
pub const ROWS_EXAMINED: Metric =
    Metric::count("constraint_rows_examined", "pg_constraint rows examined", "rows");
pub const INSTRUCTIONS: Metric = Metric::count("instructions", "Instructions", "instructions");
pub const ATTACH_MESSAGES: Metric =
    Metric::count("attach_messages", "Invalidation messages of ATTACH", "messages");
pub const DETACH_MESSAGES: Metric =
    Metric::count("detach_messages", "Invalidation messages of DETACH", "messages");
pub const CACHE_RESET: Metric = Metric::count("cache_reset", "Caches are reset", "flag");
pub const CYCLE_MS: Metric = Metric::of("cycle_ms", "Time for ATTACH and DETACH", Unit::Milliseconds);
pub const WAL_BYTES: Metric = Metric::of("wal_bytes", "WAL written", Unit::Bytes);
pub const HEAP_BYTES: Metric = Metric::of("heap_bytes", "Size of pg_constraint", Unit::Bytes);
pub const INDEX_BYTES: Metric = Metric::of("index_bytes", "Size of the new index", Unit::Bytes);
