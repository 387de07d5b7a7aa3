//! Which tables have traffic, and which have rows.
//!
//! Every table that was there before the migration is taken to have both. One that the migration makes has no rows
//! until a statement fills it. It has no traffic until it is committed as a partition of a table that has, or
//! under the name of one.

use std::collections::HashSet;
use std::rc::Rc;

use pgcliff_catalog::{Catalog, Oid};

use crate::names::qualified;

#[derive(Clone)]
pub(super) struct Tables {
    before: Rc<Catalog>,
    /// OIDs only go up, so all up to this one are old.
    last_old: Oid,
    in_service: HashSet<Oid>,
    /// New tables that the open transaction has touched.
    touched: Vec<Oid>,
    last_filled: Oid,
    filled: HashSet<Oid>,
}

fn last_table(catalog: &Catalog) -> Oid {
    catalog.tables().map(|(oid, _)| oid).max().unwrap_or(0)
}

impl Tables {
    pub fn of(before: Rc<Catalog>) -> Tables {
        let last_old = last_table(&before);
        let (in_service, touched, filled) = Default::default();
        Tables { before, last_old, in_service, touched, last_filled: last_old, filled }
    }

    /// From now on, all that there are count as old.
    pub fn settle(&mut self, catalog: &Catalog) {
        self.fill_all(catalog);
        self.last_old = self.last_filled;
    }

    pub fn is_old(&self, table: Oid) -> bool {
        table <= self.last_old
    }

    pub fn has_traffic(&self, table: Oid) -> bool {
        self.is_old(table) || self.in_service.contains(&table)
    }

    pub fn any_has_traffic(&self) -> bool {
        self.last_old > 0
    }

    pub fn has_rows(&self, table: Oid) -> bool {
        table <= self.last_filled || self.filled.contains(&table)
    }

    pub fn fill(&mut self, table: Oid) {
        if !self.has_rows(table) {
            self.filled.insert(table);
        }
    }

    /// After a statement that may have filled any of them.
    pub fn fill_all(&mut self, catalog: &Catalog) {
        self.last_filled = self.last_filled.max(last_table(catalog));
    }

    pub fn touch(&mut self, table: Oid) {
        if !self.has_traffic(table) {
            self.touched.push(table);
        }
    }

    pub fn commit(&mut self, catalog: &Catalog) {
        for oid in std::mem::take(&mut self.touched) {
            let Some(table) = catalog.table(oid).filter(|_| !self.has_traffic(oid)) else { continue };
            let has_joined = catalog.parent(oid).is_some_and(|parent| self.has_traffic(parent));
            if has_joined || self.before.resolve(&qualified(table)).is_some() {
                self.in_service.extend(catalog.descendants(oid));
            }
        }
    }
}

/// The top of a table's tree.
pub(super) fn root(catalog: &Catalog, table: Oid) -> Oid {
    std::iter::successors(Some(table), |child| catalog.parent(*child)).last().unwrap_or(table)
}
