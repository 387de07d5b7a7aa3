//! The modes in which a user's queries lock their tables.

use pgcliff_query::{NotUnderstood, TableLocks};

use super::Query;
use super::advisor::Advisor;
use super::review::{assignment, is_idle};

impl Advisor {
    /// `sql` is one statement.
    pub(crate) fn table_locks(&mut self, sql: &str) -> Result<TableLocks, NotUnderstood> {
        self.analyser.table_locks(sql)
    }

    /// None for a statement that opens no table. A SET among them holds for those that follow.
    pub(crate) fn locks_in_workload(&mut self, query: &Query) -> Option<Result<TableLocks, NotUnderstood>> {
        if let Some((name, value)) = assignment(&query.sql).filter(|_| query.is_in_order) {
            // The workload's own review reports a value that is refused.
            let _ = self.set(&name, value);
        }
        (!is_idle(&query.sql)).then(|| self.table_locks(&query.sql))
    }
}
