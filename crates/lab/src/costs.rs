//! What one unit of work costs. A test in `pgcliff-proof` fits every one of [`ALL`] again from the
//! data named above it, and fails if it has drifted.

pub struct Cost {
    /// Its name in a calibration file.
    pub key: &'static str,
    pub value: f64,
}

macro_rules! costs {
    ($($name:ident $key:literal = $value:expr;)*) => {
        $(pub const $name: Cost = Cost { key: $key, value: $value };)*
        pub const ALL: &[Cost] = &[$($name),*];
    };
}

costs! {
    // Callgrind on 18.6: truth/ancestors/upsert_instructions.json.
    UPSERT "upsert.instructions" = 48_914.0;
    UPSERT_INDEX "upsert.index.instructions" = 3265.0;
    UPSERT_LEVEL "upsert.level.instructions" = 4125.0;
    UPSERT_SCAN "upsert.scan.instructions" = 10_757.0;
    // Ayush Tiwari's single-client tables, then his eight-client one: truth/ancestors/published.json.
    UPSERT_US "upsert.us" = 55.2;
    UPSERT_INDEX_US "upsert.index.us" = 0.593;
    UPSERT_SCAN_US "upsert.scan.us" = 1.49;
    UPSERT_8_US "upsert.8_clients.us" = 197.4;
    UPSERT_8_SCAN_US "upsert.8_clients.scan.us" = 2.155;
    // Callgrind on 18.6: truth/ancestors/reparent_instructions*.json.
    REPARENT "reparent.instructions" = 9.43e6;
    REPARENT_TABLE "reparent.table.instructions" = 136_800.0;
    REPARENT_MESSAGE "reparent.message.instructions" = 7090.0;
    REPARENT_RELOAD "reparent.reload.instructions" = 32_160.0;
    // Tiwari's ATTACH and DETACH table. One point alone fixes the cost of a reload.
    REPARENT_MS "reparent.ms" = 1.97;
    REPARENT_TABLE_MS "reparent.table.ms" = 0.0306;
    REPARENT_MESSAGE_MS "reparent.message.ms" = 0.000_849;
    REPARENT_RELOAD_MS "reparent.reload.ms" = 0.004_27;
    // Callgrind on 18.6: truth/constraints/ops_instructions.json.
    SCAN_ROW "scan.row.instructions" = 192.0;
    TRUNCATE_ROW "truncate.row.instructions" = 221.0;
    FKADD "fkadd.instructions" = 2.27e6;
    DROPFK "dropfk.instructions" = 22.6e6;
    // The rest of each group, from the published savings: truth/constraints/published.json.
    ATTACH "attach.instructions" = 6.11e6;
    PARTOF "partof.instructions" = 5.73e6;
    DETACHC "detachc.instructions" = 6.18e6;
    UNLOGGED "unlogged.instructions" = 3.19e6;
    // Callgrind on 18.6: truth/constraints/truncate_instructions.json and list_comparisons.json.
    CASCADE "cascade.instructions" = 7.6e6;
    CASCADE_TABLE "cascade.table.instructions" = 670_000.0;
    LIST_COMPARISON "cascade.comparison.instructions" = 5.1;
    // The published TRUNCATE table.
    TRUNCATE "truncate.instructions" = 682_000.0;
    TRUNCATE_TABLE "truncate.table.instructions" = 265_300.0;
    ON_COMMIT "on_commit.instructions" = 63_350.0;
    ON_COMMIT_TABLE "on_commit.table.instructions" = 33_770.0;
    // The published write cost, a single point.
    COLUMN "column.instructions" = 199_100.0;
    COLUMN_WAL "column.wal_bytes" = 1216.8;
    INDEX_ENTRY "index_entry.instructions" = 8900.0;
    INDEX_ENTRY_WAL "index_entry.wal_bytes" = 64.9;
    // Callgrind on 18.6: truth/constraints/attach_siblings.json.
    RESTORE_BOUND "restore.bound.instructions" = 33_880.0;
    // The published restore and upgrade, a single point. Its heap outgrew shared buffers, which makes
    // a row dearer than SCAN_ROW.
    RESTORE_ROW "restore.row.instructions" = 322.0;
    RESTORE_OBJECT "restore.object.instructions" = 2.681e6;
    RESTORE_ROW_NS "restore.row.ns" = 34.5;
    RESTORE_OBJECT_US "restore.object.us" = 357.0;
    RESTORE_COLUMN_US "restore.column.us" = 27.9;
    UPGRADE_TABLE_US "upgrade.table.us" = 875.0;
    INSTRUCTION_NS "instruction.ns" = 0.1403;
    // Backend CPU on an ordinary virtual machine, 17 and 18: truth/constraints/restore_time.json. Creating a TOAST
    // table with its index; creating a nullable column, and comparing it in an ATTACH; reading a column of any
    // kind again for each index; and each sibling that attaching an index looks up.
    RESTORE_TOAST_US "restore.toast.us" = 344.8;
    RESTORE_NULLABLE_US "restore.nullable.us" = 5.0;
    RESTORE_NULLABLE_ATTACH_US "restore.nullable_attach.us" = 10.44;
    RESTORE_INDEX_COLUMN_US "restore.index_column.us" = 2.761;
    RESTORE_INDEX_SIBLING_NS "restore.index_sibling.ns" = 112.5;
    // Self counts of the two lists and of the chain: truth/planning/point-query.json.
    TABSTAT_COMPARISON "tabstat.comparison.instructions" = 10.1;
    INHERITORS_COMPARISON "inheritors.comparison.instructions" = 8.0;
    TABSTAT_HOP "tabstat.hop.instructions" = 7.49;
    // Backend CPU on an ordinary virtual machine, 14 to 18: truth/planning/time.json. Planning has a price for
    // each instruction of the query and each kB that it builds, and a further one where it misses the CPU's caches.
    PLANNING_INSTRUCTION_NS "planning.instruction.ns" = 0.06505;
    PLANNING_KB_US "planning.kb.us" = 0.7741;
    PLANNING_MISS_INSTRUCTION_NS "planning.miss.instruction.ns" = 0.3369;
    PLANNING_MISS_KB_US "planning.miss.kb.us" = 0.8949;
    PLANNING_FAULT_US "planning.fault.us" = 0.7626;
    // The rest of the query: parsing it, starting and ending its scans, and releasing its locks.
    RUN_US "planning.run.us" = 54.65;
    RUN_KB_US "planning.run.kb.us" = 0.469;
    RUN_MISS_INSTRUCTION_NS "planning.run.miss.instruction.ns" = 0.3476;
    // What a new connection reads from the catalogs into its caches.
    LOAD_US "planning.load.us" = 481.1;
    LOAD_TABLE_US "planning.load.table.us" = 12.32;
    LOAD_INDEX_US "planning.load.index.us" = 24.81;
    LOAD_COLUMN_US "planning.load.column.us" = 1.862;
    LOAD_BOUND_US "planning.load.bound.us" = 6.474;
    // Derived: what a calibration would find for INSTRUCTION_NS on that machine.
    ORDINARY_INSTRUCTION_NS "ordinary.instruction.ns" = 0.3337;
    // Backend CPU on an ordinary virtual machine, 14 and 18: truth/locks/row-work.json. A statement of DDL, with each
    // table that it changes, each file that it makes or drops, and each partition's copy of a foreign key.
    DDL_US "ddl.us" = 514.9;
    DDL_TABLE_US "ddl.table.us" = 182.7;
    DDL_FILE_US "ddl.file.us" = 452.2;
    DDL_KEY_US "ddl.key.us" = 477.9;
    // The same recording: one pass over a table that is in the kernel's cache.
    TABLE_SCAN_ROW_NS "rows.scan.row.ns" = 153.7;
    TABLE_SCAN_BYTE_NS "rows.scan.byte.ns" = 0.3655;
    VALIDATE_KEY_ROW_NS "rows.validate_key.row.ns" = 413.8;
    VALIDATE_KEY_BYTE_NS "rows.validate_key.byte.ns" = 0.4643;
    BUILD_INDEX_ROW_NS "rows.build_index.row.ns" = 796.0;
    BUILD_INDEX_BYTE_NS "rows.build_index.byte.ns" = 0.3169;
    REWRITE_ROW_NS "rows.rewrite.row.ns" = 1331.0;
    REWRITE_BYTE_NS "rows.rewrite.byte.ns" = 4.178;
    // Backend CPU on a busy virtual machine, good for direction only: truth/allocator/timing-noisy.json.
    QUERY_US "allocator.query.us" = 13.15;
    SCAN_US "allocator.scan.us" = 3.44;
    PLAN_US "allocator.plan.us" = 9.85;
    FAULT_US "allocator.fault.us" = 3.24;
    // Batches of inserts through a wave on 18.6: truth/btree/split-cost.json.
    INSERT_US "insert.us" = 5.85;
    SPLIT_US "split.us" = 115.2;
}

// No published figure tells these apart, so they have a value only where a calibration gives one.
pub const UPSERT_LEAF_US: Cost = unmeasured("upsert.leaf.us");
pub const UPSERT_COLUMN_US: Cost = unmeasured("upsert.column.us");
pub const UPSERT_CHECK_US: Cost = unmeasured("upsert.check.us");
pub const UPSERT_UPDATE_US: Cost = unmeasured("upsert.update.us");
pub const UPSERT_COMMIT_US: Cost = unmeasured("upsert.commit.us");
pub const RESTORE_INDEX_US: Cost = unmeasured("restore.index.us");
pub const RESTORE_INDEX_ATTACH_US: Cost = unmeasured("restore.index_attach.us");
pub const RESTORE_CHECK_US: Cost = unmeasured("restore.check.us");
pub const RESTORE_COLUMN_PAIR_NS: Cost = unmeasured("restore.column_pair.ns");
pub const RESTORE_BOUND_US: Cost = unmeasured("restore.bound.us");
/// For each file of a table or an index that TRUNCATE replaces, beyond the statement's instructions.
pub const TRUNCATE_FILE_US: Cost = unmeasured("truncate.file.us");

const fn unmeasured(key: &'static str) -> Cost {
    Cost { key, value: 0.0 }
}

/// The costs that every calibration file has.
pub const CALIBRATED: [Cost; 7] = [
    UPSERT_US,
    UPSERT_INDEX_US,
    UPSERT_SCAN_US,
    RESTORE_OBJECT_US,
    RESTORE_COLUMN_US,
    RESTORE_ROW_NS,
    INSTRUCTION_NS,
];
