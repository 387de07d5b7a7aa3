//! TRUNCATE's search for foreign keys (`heap_truncate_find_FKs`).
//!
//! A table cannot be truncated while one that stays points at it. To find such tables, the server reads
//! all of `pg_constraint`, and looks up the ends of each foreign key in its plain list of tables. One
//! scan serves the whole list. It has no scan key, so every row counts as read, and the proposed index
//! on `confrelid` leaves it alone.
//!
//! CASCADE adds what it finds to the list, and repeats the search until a round adds nothing. Take a
//! chain in which `c` points at `b`, and `b` at `a`:
//!
//! ```text
//! round 1   list: a         finds b
//! round 2   list: a, b      finds c
//! round 3   list: a, b, c   finds nothing
//! ```
//!
//! A chain of n tables takes n rounds, each with n keys and a list of up to n: the time is cubic.
//!
//! We count the comparisons without making them. A key whose ends are both on the list costs the same
//! in every later round, and one that points elsewhere costs the length of the list.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::backend::Backend;
use crate::database::{Database, Flag, Link};
use crate::ddl::DropBehavior;
use crate::error::{Result, refuse};
use crate::objects::{ConstraintKind, Oid};
use crate::statement::QualifiedName;

/// A foreign key leads from `table` (`conrelid`) to `target` (`confrelid`).
struct Ends {
    table: Oid,
    target: Oid,
}

/// The list of tables, with running sums that save walking it for every key in every round.
#[derive(Default)]
struct List {
    /// Each table's place, from 1: the comparisons that it takes to find it.
    places: FxHashMap<Oid, u64>,
    /// Keys onto the list that may still add a table to it.
    open_keys: Vec<Oid>,
    /// Keys with both ends on the list, and the comparisons that each scan makes for them.
    settled_keys: u64,
    settled_comparisons: u64,
}

impl List {
    fn add(&mut self, db: &Database, table: Oid) {
        if !self.places.contains_key(&table) {
            self.places.insert(table, self.places.len() as u64 + 1);
            self.open_keys.extend(db.linked(Link::Referencing, table));
        }
    }

    fn of(db: &Database, tables: &[Oid]) -> List {
        let mut list = List::default();
        for table in tables {
            list.add(db, *table);
        }
        list
    }
}

impl Backend<'_> {
    /// The tables outside the list that point at one on it.
    fn find_referencing(&mut self, list: &mut List) -> BTreeSet<Oid> {
        let all_keys = self.db.background.foreign_key + self.db.foreign_keys;
        let mut keys = std::mem::take(&mut list.open_keys);
        keys.retain(|key| {
            let Ends { table, target } = self.db.ends_of(*key);
            if self.db.constraint(*key).parent.is_none()
                && let Some(place) = list.places.get(&table)
            {
                list.settled_keys += 1;
                list.settled_comparisons += place + list.places[&target];
                return false;
            }
            true
        });
        list.open_keys.clone_from(&keys);

        // A key that a partition inherits leads to the table that its top-level key points at. That
        // table joins this search alone, and the scan starts again.
        let mut extra = BTreeSet::new();
        loop {
            let length = (list.places.len() + extra.len()) as u64;
            let place = |table| list.places.get(&table).copied().unwrap_or(length);
            let ends = || keys.iter().map(|key| self.db.ends_of(*key));
            let missed = all_keys - list.settled_keys - keys.len() as u64;
            let comparisons: u64 = ends().map(|ends| place(ends.table) + place(ends.target)).sum();
            let found =
                ends().map(|ends| ends.table).filter(|table| !list.places.contains_key(table)).collect();
            let tops = keys.iter().map(|key| self.db.ends_of(self.db.top_key(*key)).target);
            let new: Vec<Oid> =
                tops.filter(|target| !list.places.contains_key(target) && extra.insert(*target)).collect();

            let counters = &mut self.connection.counters;
            counters.constraint_scans += 1;
            counters.constraint_rows_examined += self.db.constraint_rows;
            counters.constraint_rows_returned += self.db.constraint_rows;
            counters.list_comparisons += list.settled_comparisons + comparisons + missed * length;
            if new.is_empty() {
                return found;
            }
            keys.extend(new.iter().flat_map(|table| self.db.linked(Link::Referencing, *table)));
        }
    }

    /// `heap_truncate_check_FKs`. Only a table with triggers, or a partitioned one, can have keys.
    fn check_unreferenced(&mut self, tables: &[Oid]) -> Result {
        let may_have_keys =
            |oid: &Oid| self.db.table(*oid).has_triggers || self.db.table(*oid).is_partitioned();
        let tables: Vec<Oid> = tables.iter().copied().filter(may_have_keys).collect();
        let mut all = List::of(self.db, &tables);
        if tables.is_empty() || self.find_referencing(&mut all).is_empty() {
            return Ok(());
        }
        // The server now searches table by table, only to name the culprit.
        for table in tables {
            let referencing = self.find_referencing(&mut List::of(self.db, &[table]));
            if let Some(other) = referencing.into_iter().find(|other| !all.places.contains_key(other)) {
                let (table, other) = (&self.db.table(table).name, &self.db.table(other).name);
                refuse!("\"{table}\" cannot be truncated while \"{other}\" has a foreign key to it");
            }
        }
        Ok(())
    }

    /// Returns the tables that it has emptied, and the partitioned ones above them.
    pub(crate) fn truncate(
        &mut self,
        names: &[(QualifiedName, bool)],
        behavior: DropBehavior,
    ) -> Result<Vec<Oid>> {
        let mut tables = Vec::new();
        let mut seen = BTreeSet::new();
        for (name, only) in names {
            let table = self.open_table(name)?;
            if *only && self.db.table(table).is_partitioned() {
                refuse!("TRUNCATE ONLY does not apply to the partitioned table \"{}\"", name.name);
            }
            let named = if *only { vec![table] } else { self.db.descendants(table) };
            tables.extend(named.into_iter().filter(|table| seen.insert(*table)));
        }
        if behavior == DropBehavior::Cascade {
            let mut list = List::of(self.db, &tables);
            loop {
                let found = self.find_referencing(&mut list);
                if found.is_empty() {
                    break;
                }
                for table in &found {
                    list.add(self.db, *table);
                }
                tables.extend(found);
            }
        } else {
            self.check_unreferenced(&tables)?;
        }
        self.connection.counters.tables_truncated = tables.len() as u64;
        for &table in &tables {
            if !self.db.table(table).is_partitioned() {
                for relation in [table].into_iter().chain(self.db.list(Link::Indexes, table)) {
                    self.invalidate_rows_of(relation, 1);
                }
            }
        }
        Ok(tables)
    }

    /// `PreCommit_on_commit_actions`, for a transaction that touched a temporary table.
    pub(crate) fn delete_rows_on_commit(&mut self) {
        let tables = self.db.flagged(Flag::DeleteRowsOnCommit).to_vec();
        self.connection.counters.tables_truncated += tables.len() as u64;
        // The server fails the commit if a table of another kind points at these. Only the work of
        // finding that out is modelled.
        let _ = self.check_unreferenced(&tables);
    }
}

impl Database {
    fn ends_of(&self, key: Oid) -> Ends {
        let constraint = self.constraint(key);
        match constraint.kind {
            ConstraintKind::ForeignKey { target, .. } => Ends { table: constraint.table, target },
            _ => unreachable!("only foreign keys have a confrelid"),
        }
    }
}
