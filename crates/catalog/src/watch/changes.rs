//! The locks and reads that follow from a changed row, whichever statement has changed it.
//!
//! | Change | Locks | Reads |
//! |---|---|---|
//! | a relation is made or dropped | ACCESS EXCLUSIVE on it | |
//! | an index is made | SHARE on its table | the table |
//! | an index, a constraint, a column or a trigger is dropped | ACCESS EXCLUSIVE on its table | |
//! | a check is made, or becomes valid | | the table |
//! | a foreign key is made | SHARE ROW EXCLUSIVE on both ends | |
//! | it is made, or becomes valid | ROW SHARE on the referenced table | both ends |
//! | it is dropped, or comes under a parent's | ACCESS EXCLUSIVE on the referenced table, which loses triggers | |

use rustc_hash::{FxHashMap, FxHashSet};

use super::Watcher;
use crate::database::{Flag, Link, Object};
use crate::ddl::{TOAST_RELATIONS, TRIGGERS_PER_SIDE, TYPES_PER_TABLE};
use crate::footprint::Reason;
use crate::lock_mode::LockMode::*;
use crate::objects::{Constraint, ConstraintKind, Oid, Table};
use crate::version::Version;

fn target_of(row: &Constraint) -> Option<Oid> {
    if let ConstraintKind::ForeignKey { target, .. } = row.kind { Some(target) } else { None }
}

fn toast_relations(table: &Table) -> usize {
    if table.needs_toast() { TOAST_RELATIONS } else { 0 }
}

fn triggers(table: &Table) -> usize {
    table.row_triggers.len() + table.details.as_ref().map_or(0, |details| details.triggers.len())
}

impl Watcher<'_> {
    pub(super) fn follow_changes(&mut self) {
        let db = self.db;
        let old: FxHashMap<Oid, &Object> = db.old_rows().collect();
        for (partition, parent) in db.unlinked(Link::Parents) {
            if let (Some(Object::Table(was)), None) = (old.get(&partition), db.get(partition)) {
                self.lose_partition(parent, was);
            }
        }
        for (oid, was) in db.old_rows() {
            match (was, db.get(oid)) {
                (Object::Table(was), None) => {
                    self.notes.lock(oid, AccessExclusive);
                    let defaults = was.columns.iter().filter(|column| column.definition.has_default).count();
                    let not_nulls = if db.version >= Version::V18 { was.not_null_columns() } else { 0 };
                    self.notes.count_entries(
                        TYPES_PER_TABLE + toast_relations(was) + defaults + not_nulls + triggers(was),
                    );
                }
                (Object::Table(was), Some(Object::Table(is))) => {
                    if is.columns.len() < was.columns.len() || triggers(is) < triggers(was) {
                        self.notes.lock(oid, AccessExclusive);
                    }
                }
                (Object::Index(was), None) if !self.is_settled(oid) => {
                    self.lock_all([was.table, oid], AccessExclusive)
                }
                (Object::Constraint(was), None) => {
                    let above =
                        was.parent.and_then(|parent| old.get(&parent).copied().or_else(|| db.get(parent)));
                    self.lose_constraint(oid, was, above);
                }
                (Object::Constraint(was), Some(Object::Constraint(is))) => self.move_key(oid, was, is),
                _ => {}
            }
        }
        let mut searched = FxHashSet::default();
        for oid in self.notes.first..db.next_oid() {
            match db.get(oid) {
                Some(Object::Table(table)) => {
                    self.notes.lock(oid, AccessExclusive);
                    self.notes.count_entries(toast_relations(table));
                }
                Some(Object::Index(index)) if !self.is_settled(oid) => {
                    self.notes.lock(index.table, Share);
                    self.notes.lock(oid, AccessExclusive);
                    self.read(index.table, Reason::BuildIndexes(1));
                }
                Some(Object::Constraint(row)) => {
                    if let Some(target) = target_of(row) {
                        // Before 15 a new partition of the referenced table leaves the referencing one open to writers.
                        let is_mild = db.version < Version::V15 && self.guards_partition(row);
                        self.notes.lock(row.table, if is_mild { AccessShare } else { ShareRowExclusive });
                        self.notes.lock(target, ShareRowExclusive);
                    }
                    if !db.has_flag(oid, Flag::NotValid) && !self.is_settled(oid) {
                        self.validate(row, &mut searched);
                    }
                }
                _ => {}
            }
        }
        for row in db.unflagged(Flag::NotValid).filter_map(|oid| db.try_constraint(oid)) {
            self.validate(row, &mut searched);
        }
    }

    fn is_settled(&self, oid: Oid) -> bool {
        self.notes.settled.contains(&oid)
    }

    /// `heap_drop_with_catalog`: the parent's bounds change, and so does what its default partition may hold.
    fn lose_partition(&mut self, parent: Oid, partition: &Table) {
        if partition.bound.is_some() {
            self.lock_all([parent].into_iter().chain(self.db.default_partition(parent)), AccessExclusive);
        }
    }

    /// Whether a foreign key has triggers on the table that it points at. Before 15 a partitioned one has none.
    pub(super) fn has_key_triggers(&self, key: Oid, target: Oid) -> bool {
        let is_partitioned = self.db.try_table(target).is_some_and(|table| table.is_partitioned());
        !self.db.has_flag(key, Flag::NotEnforced) && (self.db.version >= Version::V15 || !is_partitioned)
    }

    /// `above` is the row that it was derived from.
    fn lose_constraint(&mut self, oid: Oid, row: &Constraint, above: Option<&Object>) {
        self.notes.lock(row.table, AccessExclusive);
        self.notes.count_entries(1);
        let Some(target) = target_of(row).filter(|_| !self.db.has_flag(oid, Flag::NotEnforced)) else {
            return;
        };
        let is_copy = matches!(above, Some(Object::Constraint(above)) if target_of(above) == Some(target));
        self.notes.count_entries(TRIGGERS_PER_SIDE * if row.parent.is_none() { 2 } else { 1 });
        if !is_copy && self.has_key_triggers(oid, target) {
            self.notes.lock(target, AccessExclusive);
        }
    }

    /// The triggers on the referenced table belong to the topmost key alone.
    fn move_key(&mut self, oid: Oid, was: &Constraint, is: &Constraint) {
        let Some(target) = target_of(is).filter(|_| was.parent.is_some() != is.parent.is_some()) else {
            return;
        };
        let loses_triggers = is.parent.is_some() && self.has_key_triggers(oid, target);
        self.lock_all(is.parent.map(|_| is.table), ShareRowExclusive);
        self.notes.lock(target, if loses_triggers { AccessExclusive } else { ShareRowExclusive });
    }

    /// Whether a key's row is for a partition of the referenced table, and not of the referencing one.
    pub(super) fn guards_partition(&self, row: &Constraint) -> bool {
        row.parent.is_some_and(|parent| target_of(self.db.constraint(parent)) != target_of(row))
    }

    /// `searched` has the referenced tables that are written down already.
    pub(super) fn validate(&mut self, row: &Constraint, searched: &mut FxHashSet<Oid>) {
        if let ConstraintKind::Check { .. } = row.kind {
            self.read(row.table, Reason::Check);
        }
        let Some(target) = target_of(row) else { return };
        if self.guards_partition(row) || row.table >= self.notes.first || !self.has_rows(row.table) {
            return;
        }
        // `RI_Initial_Check` joins the two tables.
        self.notes.lock(target, RowShare);
        self.query(&[row.table], Reason::ForeignKey);
        if searched.insert(target) {
            self.query(&self.db.row_trigger_reach(target), Reason::Referenced);
        }
    }
}
