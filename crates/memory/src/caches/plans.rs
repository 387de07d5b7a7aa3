//! A prepared statement and its generic plan (`plancache.c`).
//!
//! The sixth run builds a generic plan, and the statement keeps it (`gplan`) whether or not it is ever chosen. With no
//! values to prune by, that plan has a range table entry for each partition, which names every column twice, and a scan
//! with its own copy of the outputs and the clauses. Which scan it is hangs on costs, so that part is a guess.

use super::{Load, Sizes, Store};

const RANGE_TBL_ENTRY: u64 = 224;
const ALIAS: u64 = 24;
const STRING_NODE: u64 = 16;
const APPEND_REL_INFO: u64 = 56;
const SEQ_SCAN: u64 = 112;
const INDEX_SCAN: u64 = 168;
/// A partition's cells in the plan's lists and in its pruning steps, and its alias.
const LISTED_BYTES: u64 = 110;
/// Measured: what ModifyTable keeps for each table that it may change, and LockRows for each that it may lock.
const CHANGED_BYTES: u64 = 170;
const ROW_MARK_BYTES: u64 = 250;
/// `tableoid` and `ctid`, by which a row is found again.
const ROW_IDENTITY: u64 = 2;
/// Measured: the three contexts of a statement on one narrow table, and what each of its columns and outputs adds to
/// the parse tree, the rewritten query and the description of its result.
const SOURCE_BYTES: u64 = 4200;
const SOURCE_BYTES_PER_COLUMN: u64 = 45;
const SOURCE_BYTES_PER_OUTPUT: u64 = 290;
const SOURCE_BYTES_PER_NODE: u64 = 250;
const PLAN_BYTES: u64 = 1200;
/// Measured: the same of a foreign key's query, with its `SPI Plan` and its `pg_constraint` row.
const KEY_QUERY_BYTES: u64 = 5900;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    #[default]
    Sequential,
    /// It keeps the index's clauses twice: for the index, and to test a row again.
    Index,
    /// A second node, and a third copy.
    Bitmap,
}

/// One use of a table by a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlannedTable {
    pub columns: u64,
    /// The mean length of their names.
    pub name_length: u64,
    /// The tables that were opened, and the leaves that are scanned.
    pub tables: u64,
    pub scans: u64,
    pub outputs: u64,
    /// Of each scan's clauses, and of those among them that an index answers.
    pub clause_nodes: u64,
    pub indexed_nodes: u64,
    pub access: Access,
    pub is_changed: bool,
    /// FOR UPDATE and its like.
    pub is_locked: bool,
}

impl Sizes {
    /// What PREPARE keeps.
    pub fn statement(self, tables: &[PlannedTable]) -> Load {
        let of_table = |table: &PlannedTable| {
            SOURCE_BYTES_PER_COLUMN * table.columns
                + SOURCE_BYTES_PER_OUTPUT * table.outputs
                + SOURCE_BYTES_PER_NODE * table.clause_nodes
        };
        Load::used(Store::Plans, SOURCE_BYTES + tables.iter().map(of_table).sum::<u64>())
    }

    /// A foreign key's check is a statement that the server prepares for itself.
    pub fn key_query(self) -> Load {
        Load::used(Store::Other, KEY_QUERY_BYTES)
    }

    pub fn generic_plan(self, tables: &[PlannedTable]) -> Load {
        let of_table =
            |table: &PlannedTable| table.tables * self.range_entry(table) + table.scans * self.scan(table);
        Load::used(Store::Plans, PLAN_BYTES + tables.iter().map(of_table).sum::<u64>())
    }

    fn range_entry(self, table: &PlannedTable) -> u64 {
        let names = table.columns * (self.chunk(STRING_NODE) + self.chunk(table.name_length + 1));
        let alias = self.chunk(ALIAS) + self.list(table.columns) + names;
        let translation = self.chunk(APPEND_REL_INFO) + self.chunk(2 * table.columns);
        self.chunk(RANGE_TBL_ENTRY) + 2 * alias + translation + LISTED_BYTES
    }

    fn scan(self, table: &PlannedTable) -> u64 {
        // Of three nodes one is an operator, which has a list of the other two.
        let clauses = |nodes: u64| self.list(nodes.min(1)) + self.node() * nodes * 4 / 3;
        let finds_rows_again = table.is_changed || table.is_locked;
        let outputs = table.outputs + if finds_rows_again { ROW_IDENTITY } else { 0 };
        let nodes = match table.access {
            Access::Sequential => self.chunk(SEQ_SCAN),
            Access::Index => self.chunk(INDEX_SCAN) + clauses(table.indexed_nodes),
            Access::Bitmap => 2 * (self.chunk(SEQ_SCAN) + clauses(table.indexed_nodes)) + self.list(1),
        };
        nodes
            + self.list(outputs)
            + 2 * self.node() * outputs
            + clauses(table.clause_nodes)
            + CHANGED_BYTES * u64::from(table.is_changed)
            + ROW_MARK_BYTES * u64::from(table.is_locked)
    }
}
