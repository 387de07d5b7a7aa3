//! What is found out about one query.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use pgcliff_catalog::Oid;
use pgcliff_planner::Usage;

use crate::caches::Touched;
use crate::explain::{Advice, ClauseVerdict, PruningStep};

/// Why a statement has no analysis.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotUnderstood {
    /// In bytes, into the statement's text.
    pub offset: usize,
    pub reason: String,
    /// False for what is never planned, such as BEGIN or CREATE TABLE.
    pub is_query: bool,
}

impl NotUnderstood {
    pub(crate) fn at(offset: usize, reason: impl Into<String>) -> NotUnderstood {
        NotUnderstood { offset, reason: reason.into(), is_query: true }
    }
}

impl fmt::Display for NotUnderstood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for NotUnderstood {}

/// A count, and how far the server's may be from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figure {
    /// The best estimate. A range between parameters is taken to reach one partition.
    pub value: u64,
    pub low: u64,
    pub high: u64,
    /// False if `low` and `high` differ, or if something was not looked into that could take it beyond them.
    pub exact: bool,
}

impl Figure {
    pub(crate) fn among(value: u64, others: impl IntoIterator<Item = u64>) -> Figure {
        let (low, high) = others.into_iter().fold((value, value), |(low, high), n| (low.min(n), high.max(n)));
        Figure { value, low, high, exact: low == high }
    }

    pub(crate) fn unless(self, is_doubted: bool) -> Figure {
        Figure { exact: self.exact && !is_doubted, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StatementKind {
    Select,
    Insert,
    Update,
    Delete,
    Merge,
}

/// Each relation counts once in a figure, however often the query names it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    pub kind: StatementKind,
    /// The highest n of its `$n`.
    pub parameters: usize,
    /// The leaves of all tables that it names.
    pub partitions_total: u64,
    /// Leaves that are locked once it is planned. Those that rows are routed to, or that a foreign key's check
    /// reads, come later: see `tables`.
    pub partitions_planned: Figure,
    /// Leaves that are left after pruning at the executor's start, as plain EXPLAIN shows them.
    pub partitions_scanned: Figure,
    /// Tables, views and indexes that are locked after one run that is planned afresh.
    pub relation_locks: Figure,
    /// Those of them that miss the fast path.
    pub shared_locks: Figure,
    pub prepared: Prepared,
    /// Why a figure is not exact, or what was not looked into.
    pub doubts: Vec<String>,
    /// What even the exact figures take for granted.
    pub assumptions: Vec<String>,
    pub tables: Vec<TableRead>,
    pub work: Work,
    pub generic_work: Work,
    /// The catalog's OIDs behind `relation_locks.value`, in the order of locking.
    pub locked: Vec<Oid>,
    pub advice: Vec<Advice>,
    /// What a run that is planned afresh loads into the caches, and the same under any other guesses.
    pub touched: Touched,
    pub touched_otherwise: Vec<Touched>,
    /// The same of the run that builds the generic plans. None if `plan_cache_mode` forbids them.
    pub generic_touched: Option<Touched>,
    /// Whether its text is one that a connection prepares: a PREPARE, or one with parameters, but no EXECUTE.
    pub is_prepared: bool,
}

/// The query as a prepared statement.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prepared {
    /// Tables, partitioned ones too, that each run of a cached generic plan locks.
    pub generic_tables_locked: Figure,
    /// The same with views, and with the indexes that the plan scans.
    pub generic_locks: Figure,
    pub generic_partitions_planned: Figure,
    /// The locks of the run that builds the generic plans: its own, and those of its foreign keys' queries.
    pub sixth_run_locks: Figure,
    pub kept: Kept,
    pub words: String,
}

/// Whether the server goes on using the generic plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kept {
    /// There are no parameters, or `plan_cache_mode` forces it.
    Always,
    Likely,
    Unsure,
    Unlikely,
    /// `plan_cache_mode` forbids it.
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    Read,
    /// It is the target of an UPDATE, a DELETE or a MERGE.
    Write,
    /// Rows are routed into it, which takes no planning.
    Insert,
    /// A foreign key's check or action reads it, in a query of its own.
    ForeignKey,
}

/// One use of a table that has partitions or inheritance children.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TableRead {
    pub root: Oid,
    pub name: String,
    pub alias: String,
    pub purpose: Purpose,
    /// In the order of their bounds.
    pub leaves: Rc<[Oid]>,
    /// Runs that cover `leaves`.
    pub fates: Vec<(Range<usize>, Fate)>,
    pub planned: Figure,
    pub scanned: Figure,
    pub steps: Vec<PruningStep>,
    pub clauses: Vec<ClauseVerdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    PrunedInPlanning,
    /// It is opened and locked, and then dropped from the plan by a constraint or a contradiction.
    Excluded,
    PrunedAtStart,
    MaybePrunedInExecution,
    /// Whether it is scanned hangs on a value that we do not have.
    DependsOnValues,
    Scanned,
}

/// What the planner has to go through, for a model of its time and memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    pub relations: Vec<RelationWork>,
    /// The most relations that one query level joins.
    pub largest_join: usize,
    pub equivalence_classes: usize,
    /// Query levels that are planned on their own, beside the top one.
    pub subqueries: usize,
    pub has_order_by: bool,
    pub has_group_by: bool,
    pub has_aggregates: bool,
    pub has_limit: bool,
    /// Two tables with equal bounds are joined on their whole keys.
    pub can_join_partitionwise: bool,
}

/// One table of the query, with what was opened below it. A plain table is its own one leaf.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelationWork {
    pub root: Oid,
    pub purpose: Purpose,
    /// Its leaves, opened or not.
    pub partitions: u64,
    pub leaves_opened: u64,
    /// Those of them that no constraint excludes, and those that are left once the executor has started.
    pub leaves_kept: u64,
    pub leaves_scanned: u64,
    pub parents_opened: u64,
    pub indexes_opened: u64,
    /// The partitions of each parent that is opened. Its arrays have a slot for each.
    pub array_slots: u64,
    pub columns: usize,
    pub columns_used: usize,
    /// Clauses on this table alone, and those that join it to others.
    pub clauses: usize,
    pub join_clauses: usize,
    pub usage: Usage,
}
