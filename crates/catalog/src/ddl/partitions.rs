//! ATTACH PARTITION (`ATExecAttachPartition`) and DETACH PARTITION (`ATExecDetachPartition`).
//!
//! Attaching ties a table to its parent in `pg_inherits`, stores its bound, and gives it the parent's
//! indexes, row triggers and foreign keys. Where the table has an equivalent already, that is attached
//! instead. Detaching cuts all these ties, and leaves the table its copies.
//!
//! Three costs grow with more than the table itself: the parent's partition descriptor is read again
//! with every sibling, each table below is invalidated, and `pg_constraint` is scanned for foreign keys
//! (see `lookup.rs`). The steps keep the server's order, because the number of invalidation messages
//! depends on which of them share a command.
//!
//! DETACH CONCURRENTLY is two transactions on the server, and one here.

use super::indexes::Occasion;
use super::inheritance::ChildKind;
use super::options::{Inheritance, Scope};
use crate::backend::Backend;
use crate::database::Link;
use crate::error::{Result, refuse};
use crate::objects::{ConstraintKind, Oid};
use crate::relcache::Reparent;
use crate::statement::{Bound, Expression, KeyPart, QualifiedName};
use crate::version::Version;

#[derive(Clone, Copy)]
pub(crate) enum Detach<'a> {
    AtOnce,
    Concurrently,
    /// The same, where the caller has worked out the check that it leaves behind.
    Leaving(Option<&'a Expression>),
}

impl Backend<'_> {
    /// Gives a partition its parent's indexes, row triggers and foreign keys.
    pub(super) fn equip_partition(&mut self, parent: Oid, partition: Oid) -> Result {
        for index in self.db.list(Link::Indexes, parent) {
            self.ensure_index(partition, index, Occasion::NewPartition)?;
        }
        for trigger in self.db.table(parent).row_triggers.clone() {
            self.add_trigger(partition, &trigger)?;
        }
        // Before 12 nothing could point at a partitioned table, so there was nothing to look for.
        if self.db.version >= Version::V12 { self.clone_foreign_keys(parent, partition) } else { Ok(()) }
    }

    /// The parent's partition descriptor is built again after every change to it.
    fn read_partition_descriptor(&mut self, parent: Oid) {
        self.connection.counters.parent_index_scans += 1;
        self.connection.counters.parent_index_tuples += u64::from(self.db.table(parent).partitions);
    }

    /// The partition constraint of everything below has changed, and so has the default partition's.
    fn invalidate_tree(&mut self, parent: Oid, partition: Oid) {
        if let Some(default) = self.db.default_partition(parent).filter(|default| *default != partition) {
            self.invalidate_relation(default);
        }
        if self.db.table(partition).is_partitioned() {
            for table in self.find_all_inheritors(partition) {
                self.invalidate_relation(table);
            }
        }
    }

    pub(super) fn attach(&mut self, parent: Oid, name: &QualifiedName, bound: &Bound) -> Result {
        let partition = self.open_table(name)?;
        // One search each way shows that it is neither a child nor an inheritance parent.
        let has_children = self.db.children(partition).next().is_some();
        self.connection.counters.child_index_scans += 1;
        self.connection.counters.parent_index_scans += 1;
        self.connection.counters.parent_index_tuples += u64::from(has_children);
        if self.db.parent(partition).is_some() || (has_children && !self.db.table(partition).is_partitioned())
        {
            refuse!("\"{}\" is already a partition, or uses inheritance", name.name);
        }
        self.find_all_inheritors(partition);
        self.read_partition_descriptor(parent);
        self.connection.counters.child_index_scans += 1;
        self.create_inheritance(partition, parent, ChildKind::Partition)?;
        self.store_bound(parent, partition, bound)?;
        self.invalidate_rows_of(partition, 1);
        self.next_command();
        // The server's next message for the parent shares a command with the first index's.
        self.invalidate_relation(parent);
        self.equip_partition(parent, partition)?;
        self.read_partition_descriptor(parent);
        self.invalidate_tree(parent, partition);
        Ok(())
    }

    pub(crate) fn detach(&mut self, parent: Oid, name: &QualifiedName, how: Detach) -> Result {
        let partition = self.open_table(name)?;
        let above = self.db.table(parent).clone();
        if self.db.parent(partition) != Some(parent) || !above.is_partitioned() {
            refuse!("\"{}\" is not a partition of \"{}\"", name.name, above.name);
        }
        if !matches!(how, Detach::AtOnce)
            && (self.db.version < Version::V14
                || self.db.default_partition(parent).is_some()
                || self.connection.in_transaction_block())
        {
            refuse!("DETACH CONCURRENTLY needs version 14, no default partition, and no transaction block");
        }
        self.read_partition_descriptor(parent);
        self.connection.counters.child_index_scans += 1;
        self.remove_inheritance(partition, parent);
        // `ATDetachCheckNoForeignKeyRefs`: no row may still point into the partition.
        self.derived_keys_onto(partition);
        match how {
            Detach::Concurrently => self.keep_bound_as_check(parent, partition)?,
            Detach::Leaving(Some(check)) => {
                self.add_check(partition, None, check, Scope::Tree, Inheritance::Inherit)?
            }
            Detach::AtOnce | Detach::Leaving(None) => {}
        }
        self.db.clear_bound(parent, partition);
        if self.db.version >= Version::V12 {
            for trigger in &above.row_triggers {
                self.drop_trigger(partition, &trigger.name);
            }
        }
        self.next_command();
        self.detach_foreign_keys(partition)?;
        for index in self.db.list(Link::Indexes, partition) {
            // `has_superclass`, then `get_partition_parent`.
            self.connection.counters.child_index_scans += 1;
            if let Some(above) = self.db.parent(index) {
                self.connection.counters.child_index_scans += 1;
                self.set_index_parent(index, above, Reparent::Detach);
            }
        }
        self.invalidate_rows_of(partition, 1);
        self.invalidate_relation(parent);
        self.invalidate_tree(parent, partition);
        Ok(())
    }

    /// `DetachAddConstraintIfNeeded`, which versions 14 to 18 have. A check that an earlier detach
    /// left behind is recognised; one of the user's that implies the bound is not.
    fn keep_bound_as_check(&mut self, parent: Oid, partition: Oid) -> Result {
        let bound = self.db.table(partition).bound.clone();
        if self.db.version >= Version::V19 || matches!(bound, Some(Bound::Hash { .. })) {
            return Ok(());
        }
        let parts = self.db.table(parent).partition_key.iter().flat_map(|key| &key.parts);
        let names = parts.filter_map(KeyPart::column).cloned().collect();
        let check = Expression { text: format!("true /* {bound:?} */").into(), names, function: None };
        let known = self
            .db
            .constraints_of(partition)
            .any(|c| matches!(&c.kind, ConstraintKind::Check { expression, .. } if **expression == check));
        if known {
            Ok(())
        } else {
            self.add_check(partition, None, &check, Scope::Tree, Inheritance::Inherit)
        }
    }
}
