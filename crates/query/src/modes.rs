//! The mode in which a query locks each table, which decides what DDL it waits for.
//!
//! A table that is read gets ACCESS SHARE, and one that is changed ROW EXCLUSIVE. FOR UPDATE and its like take ROW
//! SHARE, and so does a foreign key's check. A partition gets the mode of the table through which it is reached.
//!
//! We depart from the server in one way: FOR UPDATE is taken to cover its whole FROM, whatever follows OF.

use std::collections::HashMap;

use pgcliff_catalog::{ConstraintKind, LockMode, Oid};

use crate::Result;
use crate::analyser::Analyser;
use crate::analysis::Purpose;
use crate::doubt::Doubt;
use crate::plan::Read;
use crate::query::{Query, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableLock {
    pub table: Oid,
    pub mode: LockMode,
    /// False for a partition that is reached only with some values.
    pub is_certain: bool,
    /// Whether the query looks for rows in it. An INSERT and a foreign key's check do not.
    pub is_searched: bool,
}

/// The strongest lock on each table and view, in the order of locking.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableLocks {
    pub locks: Vec<TableLock>,
    /// Why there may be more.
    pub doubts: Vec<String>,
}

#[derive(Default)]
struct Collector {
    locks: Vec<TableLock>,
    places: HashMap<Oid, usize>,
}

impl Collector {
    fn add(&mut self, lock: TableLock) {
        let place = *self.places.entry(lock.table).or_insert(self.locks.len());
        match self.locks.get_mut(place) {
            Some(first) => {
                first.mode = first.mode.max(lock.mode);
                first.is_certain |= lock.is_certain;
                first.is_searched |= lock.is_searched;
            }
            None => self.locks.push(lock),
        }
    }

    fn add_read(&mut self, read: &Read, mode: LockMode, is_likely: bool) {
        let is_searched = matches!(read.scan.purpose, Purpose::Read | Purpose::Write);
        let lock = |table, is_certain| TableLock { table, mode, is_certain, is_searched };
        let (root, undecided) = (read.scan.table, &read.planned.undecided);
        let has_rows_of_its_own = !read.tree.is_partitioned();
        self.add(TableLock { is_searched: is_searched && has_rows_of_its_own, ..lock(root, is_likely) });
        read.tables().for_each(|table| self.add(lock(table, is_likely && undecided.is_empty())));
        undecided.iter().for_each(|leaf| self.add(lock(read.tree.leaves[leaf], false)));
    }
}

/// Notes the tables that a query changes, and those whose rows it locks.
fn mark(query: &Query, is_under_a_locking_clause: bool, modes: &mut Vec<(Oid, LockMode)>) {
    let locks_rows = is_under_a_locking_clause || query.locks_rows;
    modes.extend(query.change.iter().map(|change| (change.table, LockMode::RowExclusive)));
    query.ctes.iter().for_each(|cte| mark(&cte.query, false, modes));
    for relation in query.from.relations() {
        match &relation.source {
            Source::Table { oid, .. } if locks_rows => modes.push((*oid, LockMode::RowShare)),
            Source::Subquery { query, .. } => mark(query, locks_rows, modes),
            _ => {}
        }
    }
}

impl Analyser {
    /// Whether a foreign key's query changes the referencing rows.
    fn cascades(&self, read: &Read, deletes: bool) -> bool {
        let event = if deletes { "on delete " } else { "on update " };
        self.schema.catalog.constraints_of(read.scan.table).any(|row| match &row.kind {
            ConstraintKind::ForeignKey { definition, .. } if row.name == read.scan.alias => definition
                .options
                .split_once(event)
                .is_some_and(|(_, action)| action.starts_with("cascade") || action.starts_with("set")),
            _ => false,
        })
    }

    /// What one run of a statement locks, when it is planned afresh.
    pub fn table_locks(&mut self, sql: &str) -> Result<TableLocks> {
        let (call, _) = self.read(sql)?;
        let (query, runs) =
            (&call.statement.query, call.runs(&self.schema, self.is_forced_generic(), false)?);
        let mut marked = Vec::new();
        mark(query, false, &mut marked);
        let mode_of = |table: Oid| {
            let own = marked.iter().filter(|(other, _)| *other == table).map(|(_, mode)| *mode);
            own.max().unwrap_or(LockMode::AccessShare)
        };
        let deletes = query.change.as_ref().is_some_and(|change| change.deletes);
        let (mut collector, mut doubts) = (Collector::default(), Vec::new());
        for &table in &call.statement.named {
            collector.add(TableLock { table, mode: mode_of(table), is_certain: true, is_searched: false });
        }
        for (number, run) in [&runs.likely].into_iter().chain(&runs.others).enumerate() {
            for read in &run.planner.reads {
                let mode = match read.scan.purpose {
                    Purpose::Write | Purpose::Insert => LockMode::RowExclusive,
                    Purpose::ForeignKey if self.cascades(read, deletes) => LockMode::RowExclusive,
                    Purpose::ForeignKey => LockMode::RowShare,
                    Purpose::Read if mode_of(read.scan.table) == LockMode::RowShare => LockMode::RowShare,
                    Purpose::Read => LockMode::AccessShare,
                };
                collector.add_read(read, mode, number == 0);
            }
            for words in run.planner.doubts.0.iter().filter(|doubt| doubt.is_unbounded()).map(Doubt::words) {
                if !doubts.contains(&words) {
                    doubts.push(words);
                }
            }
        }
        Ok(TableLocks { locks: collector.locks, doubts })
    }
}
