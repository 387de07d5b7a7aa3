//! Finding the foreign keys that point at a table.
//!
//! No index covers `pg_constraint.confrelid`, so a stock server reads the whole catalog for each
//! such lookup. CommitFest entry 7365 proposes the index. Either way the answer comes from the
//! simulator's own index; the two differ in what they are charged.

use crate::catalog::Catalog;
use crate::objects::Oid;
use crate::store::Link;

impl Catalog {
    /// The `pg_constraint` rows whose `confrelid` is `table`.
    pub fn keys_onto(&self, table: Oid) -> Vec<Oid> {
        self.store.list(Link::Referencing, table)
    }

    pub(crate) fn look_up_keys_onto(&mut self, table: Oid) -> Vec<Oid> {
        let keys = self.keys_onto(table);
        self.charge_lookup(keys.len());
        keys
    }

    pub(crate) fn charge_lookup(&mut self, found: usize) {
        let (counters, found) = (&mut self.counters, found as u64);
        if self.patches.confrelid_index {
            counters.constraint_index_scans += 1;
            counters.constraint_index_tuples += found;
            counters.constraint_rows_examined += found;
        } else {
            counters.constraint_scans += 1;
            // The rows at the statement's start, which is what SQL can count beside it.
            counters.constraint_rows_examined += counters.constraint_rows + counters.constraint_rows_deleted
                - counters.constraint_rows_inserted;
            counters.constraint_rows_returned += found;
        }
    }

    pub(crate) fn count_inserted(&mut self, rows: usize) {
        self.counters.constraint_rows += rows as u64;
        self.counters.constraint_rows_inserted += rows as u64;
        self.invalidate_catcaches(rows);
    }

    pub(crate) fn count_deleted(&mut self, rows: usize) {
        self.counters.constraint_rows -= rows as u64;
        self.counters.constraint_rows_deleted += rows as u64;
        self.invalidate_catcaches(rows);
    }
}
