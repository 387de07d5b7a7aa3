//! A partition comes or goes.
//!
//! | Statement | Parent | Partition | Default partition |
//! |---|---|---|---|
//! | CREATE TABLE ... PARTITION OF | ACCESS EXCLUSIVE | | ACCESS EXCLUSIVE, and a scan |
//! | ATTACH | SHARE UPDATE EXCLUSIVE | ACCESS EXCLUSIVE, and a scan | the same |
//! | DETACH, DROP | ACCESS EXCLUSIVE | ACCESS EXCLUSIVE | ACCESS EXCLUSIVE |
//! | DETACH CONCURRENTLY | SHARE UPDATE EXCLUSIVE | the same, and after a wait ACCESS EXCLUSIVE | there may be none |
//!
//! Before 14 DETACH takes only SHARE UPDATE EXCLUSIVE on the partition, but ACCESS EXCLUSIVE on its indexes.
//! A check that proves the bound spares a table its scan. The foreign keys at either end add their own locks.

use rustc_hash::FxHashSet;

use super::Watcher;
use super::notes::Await;
use crate::database::{Flag, Link};
use crate::footprint::Reason;
use crate::lock_mode::LockMode::*;
use crate::objects::{ConstraintKind, Oid};
use crate::predicate::{Goal, negation};
use crate::statement::{Bound, QualifiedName};
use crate::version::Version;

impl Watcher<'_> {
    /// `QueuePartitionConstraintValidation`. A proof on one level spares all below it even their locks.
    fn validate_bound(&mut self, table: Oid, goal: &Goal, reason: Reason) {
        self.notes.lock(table, AccessExclusive);
        if !self.is_proven(table, goal) {
            self.read(table, reason);
            for partition in self.db.partitions_in_order(table) {
                self.validate_bound(partition, goal, reason);
            }
        }
    }

    /// The default partition beside a new one, and what must hold of its rows from now on.
    fn beside_default(&mut self, parent: Oid, partition: Oid) -> Option<(Oid, Goal)> {
        let default = self.db.default_partition(parent).filter(|default| *default != partition)?;
        self.notes.lock(default, AccessExclusive);
        let bound = self.db.bound_condition(parent, self.db.table(partition).bound.as_ref()?)?;
        Some((default, self.db.bound_goal(parent, &negation(&bound))))
    }

    /// `DefineRelation`, with `check_default_partition_contents`.
    pub(super) fn create_partition(&mut self, parent: Oid, partition: Oid) {
        self.notes.lock(parent, AccessExclusive);
        if let Some((default, goal)) = self.beside_default(parent, partition)
            && !self.is_proven(default, &goal)
        {
            for table in self.db.descendants(default) {
                self.notes.lock(table, AccessExclusive);
                if self.has_rows(table) && !self.is_proven(table, &goal) {
                    self.read(table, Reason::DefaultPartition);
                }
            }
        }
        self.share_keys(parent);
    }

    /// `CloneFkReferencing` locks all of each table that the parent points at.
    fn share_keys(&mut self, parent: Oid) {
        self.lock_all(self.db.indexes_of(parent), AccessShare);
        for row in self.db.constraints_of(parent) {
            if let ConstraintKind::ForeignKey { target, .. } = row.kind {
                self.lock_partitions(target, ShareRowExclusive);
            }
        }
    }

    /// After `ATExecAttachPartition`, whose new objects start at OID `first`.
    pub(super) fn attach(&mut self, parent: Oid, name: &QualifiedName, first: Oid) {
        let Some(partition) = self.find_table(name) else { return };
        let default = self.beside_default(parent, partition);
        self.lock_tree(partition, AccessExclusive);
        self.share_keys(parent);
        self.lock_ancestors(parent);
        if let Some(condition) = self.db.partition_condition(partition) {
            self.validate_bound(
                partition,
                &self.db.bound_goal(parent, &condition),
                Reason::PartitionConstraint,
            );
        }
        if let Some((default, goal)) = default {
            self.validate_bound(default, &goal, Reason::DefaultPartition);
        }
        // Even the copy of a key that is NOT VALID is validated.
        let (db, mut searched) = (self.db, FxHashSet::default());
        for key in (first..db.next_oid()).filter(|oid| db.has_flag(*oid, Flag::NotValid)) {
            if !db.has_flag(key, Flag::NotEnforced) {
                self.validate(db.constraint(key), &mut searched);
            }
        }
    }

    /// Before `ATExecDetachPartition`.
    pub(super) fn detach(&mut self, parent: Oid, name: &QualifiedName, concurrently: bool) {
        let Some(partition) = self.find_table(name).filter(|oid| self.db.parent(*oid) == Some(parent)) else {
            return;
        };
        self.lock_all(self.db.default_partition(parent), AccessExclusive);
        let is_mild = self.db.version < Version::V14;
        self.notes
            .lock(partition, if concurrently || is_mild { ShareUpdateExclusive } else { AccessExclusive });
        self.require_unreferenced(partition);
        if concurrently {
            let is_hashed = matches!(self.db.table(partition).bound, Some(Bound::Hash { .. }));
            if !is_hashed && self.db.version < Version::V19 {
                // For the check that it leaves behind.
                self.lock_ancestors(partition);
            }
            self.notes.next_stage(Some(Await::Lockers(parent, AccessExclusive)));
            self.notes.lock(parent, ShareUpdateExclusive);
        }
        let db = self.db;
        self.lock_all(db.indexes_of(partition).filter(|index| db.parent(*index).is_some()), AccessExclusive);
        self.lock_all(db.descendants(partition).into_iter().skip(usize::from(is_mild)), AccessExclusive);
    }

    /// The second half of a concurrent detach, when the first was interrupted.
    pub(super) fn finalize_detach(&mut self, parent: Oid, name: &QualifiedName) {
        if let Some(partition) = self.find_table(name).filter(|oid| self.db.parent(*oid) == Some(parent)) {
            self.lock_tree(partition, AccessExclusive);
        }
    }

    /// `ATDetachCheckNoForeignKeyRefs`.
    fn require_unreferenced(&mut self, partition: Oid) {
        let db = self.db;
        for key in db.linked(Link::Referencing, partition).map(|key| db.constraint(key)) {
            if key.parent.is_some() {
                self.notes.lock(key.table, Share);
                self.lock_ancestors(partition);
                self.query(&db.row_trigger_reach(key.table), Reason::Referencing);
                self.query(&db.row_trigger_reach(partition), Reason::Referenced);
            }
        }
    }
}
