//! Foreign keys between trees of partitions.
//!
//! One declared key becomes a top-level row of `pg_constraint`, one row for each descendant of the
//! referenced table (`addFkRecurseReferenced`), and one for each descendant of the referencing table
//! (`addFkRecurseReferencing`). If `items` and `orders` have two partitions each:
//!
//! ```text
//! conrelid   confrelid
//! items      orders      the declared key
//! items      orders_1    guards against deleting from orders_1
//! items      orders_2
//! items_1    orders      checks what is inserted into items_1
//! items_2    orders
//! ```
//!
//! The two sides add up; they do not multiply. Each derived row names the one above it in `conparentid`.
//!
//! A new partition needs rows on both sides (`CloneForeignKeyConstraints`). Finding the keys from its
//! parent is cheap. Finding those onto its parent is the scan of `lookup.rs`.

use std::rc::Rc;

use super::Scope;
use crate::backend::Backend;
use crate::database::{Database, Flag, Link};
use crate::error::{Result, refuse};
use crate::names::choose_name;
use crate::objects::{ConstraintKind, Oid};
use crate::statement::{ForeignKeyDef, Name, Persistence, QualifiedName};
use crate::version::Version;

/// Each side of a key is enforced by two triggers, and each takes an OID.
pub(crate) const TRIGGERS_PER_SIDE: usize = 2;

/// A foreign-key row, unpacked.
#[derive(Clone)]
struct Key {
    name: Name,
    table: Oid,
    target: Oid,
    index: Oid,
    definition: Rc<ForeignKeyDef>,
    parent: Option<Oid>,
}

impl Backend<'_> {
    fn insert_key(&mut self, key: Key) -> Result<Oid> {
        let kind =
            ConstraintKind::ForeignKey { target: key.target, index: key.index, definition: key.definition };
        let oid = self.insert_constraint(key.table, key.name, kind)?;
        self.db.add_link(Link::Referencing, key.target, oid);
        self.db.set_key_parent(oid, key.parent);
        for flag in [Flag::NotValid, Flag::NotEnforced] {
            if key.parent.is_some_and(|parent| self.db.has_flag(parent, flag)) {
                self.db.set_flag(oid, flag, true);
            }
        }
        Ok(oid)
    }

    fn add_key_triggers(&mut self, table: Oid) {
        self.db.take_oids(TRIGGERS_PER_SIDE);
        if !self.db.table(table).has_triggers {
            self.db.table_mut(table).has_triggers = true;
        }
        self.invalidate_relation(table);
    }

    /// `ATAddForeignKeyConstraint`.
    pub(super) fn add_foreign_key(
        &mut self,
        table: Oid,
        name: Option<Name>,
        target: &QualifiedName,
        definition: &ForeignKeyDef,
        scope: Scope,
    ) -> Result {
        let target = self.open_table(target)?;
        self.db.require_columns(table, &definition.columns)?;
        let (from, to) = (self.db.table(table), self.db.table(target));
        if scope == Scope::Only && from.is_partitioned() {
            refuse!("a foreign key cannot be added to ONLY the partitioned table \"{}\"", from.name);
        }
        if from.is_partitioned()
            && std::iter::successors(self.db.parent(target), |oid| self.db.parent(*oid))
                .any(|above| above == table)
        {
            refuse!("\"{}\" cannot point at its own partition \"{}\"", from.name, to.name);
        }
        let temporary = |persistence| matches!(persistence, Persistence::Temporary { .. });
        if (from.persistence == Persistence::Permanent && to.persistence != from.persistence)
            || temporary(from.persistence) != temporary(to.persistence)
        {
            refuse!(
                "\"{}\" cannot point at \"{}\", which may lose its rows before it does",
                from.name,
                to.name
            );
        }
        let wanted = &definition.target_columns;
        let matches = |oid: &Oid| {
            let index = self.db.index(*oid);
            let keys = &index.definition;
            index.valid
                && keys.is_referenceable()
                && keys.keys.len() == wanted.len()
                && keys.key_columns().all(|key| wanted.contains(key))
        };
        let index = if wanted.is_empty() {
            self.db.primary_key(target).filter(|oid| self.db.index(*oid).valid)
        } else {
            self.db.indexes_of(target).find(matches)
        };
        let Some(index) =
            index.filter(|oid| self.db.index(*oid).definition.keys.len() == definition.columns.len())
        else {
            refuse!("\"{}\" has no unique key that matches the foreign key from \"{}\"", to.name, from.name)
        };
        let name = name.unwrap_or_else(|| {
            choose_name(&from.name, &definition.columns.join("_"), "fkey", |name| {
                self.db.is_constraint_name_used(table, name)
            })
        });
        self.db.require_free_constraint_name(table, &name)?;
        // The index says which columns are meant, and stays true if they are renamed. Only their order may differ.
        let is_reordered = !self.db.index(index).definition.key_columns().eq(wanted);
        let target_columns = if is_reordered { wanted.clone() } else { Vec::new() };
        let definition = Rc::new(ForeignKeyDef { target_columns, ..definition.clone() });
        let key = Key { name, table, target, index, definition, parent: None };
        let oid = self.insert_key(key.clone())?;
        self.db.list_name(oid, true);
        self.extend_referenced(oid, &key)?;
        self.extend_referencing(oid, &key)
    }

    /// `addFkRecurseReferenced`.
    fn extend_referenced(&mut self, oid: Oid, key: &Key) -> Result {
        self.add_key_triggers(key.target);
        for partition in self.db.partitions_in_order(key.target) {
            self.point_at_partition(oid, key, partition)?;
        }
        Ok(())
    }

    fn point_at_partition(&mut self, parent: Oid, key: &Key, partition: Oid) -> Result {
        if self.db.only_counts(partition, 1 + TRIGGERS_PER_SIDE)? {
            return Ok(());
        }
        let Some(index) = self.db.partition_index(partition, key.index) else {
            refuse!(
                "partition \"{}\" lacks the index that foreign key \"{}\" needs",
                self.db.table(partition).name,
                key.name
            )
        };
        let key = Key { target: partition, index, parent: Some(parent), ..key.clone() };
        let oid = self.insert_key(key.clone())?;
        // Such rows are reached through their parent, and would only lengthen the table's own list.
        self.db.remove_link(Link::Constraints, key.table, oid);
        self.extend_referenced(oid, &key)
    }

    /// `addFkRecurseReferencing`.
    fn extend_referencing(&mut self, oid: Oid, key: &Key) -> Result {
        self.add_key_triggers(key.table);
        for partition in self.db.partitions_in_order(key.table) {
            self.give_to_partition(oid, key, partition)?;
        }
        Ok(())
    }

    /// Attaches the partition's equivalent key (`tryAttachPartitionForeignKey`), or makes one.
    fn give_to_partition(&mut self, parent: Oid, key: &Key, partition: Oid) -> Result {
        let same_columns = |other: &Key| {
            self.db.index(other.index).definition.keys == self.db.index(key.index).definition.keys
        };
        let equivalent = |(oid, other): &(Oid, Key)| {
            other.parent.is_none()
                && (self.db.version >= Version::V18 || !self.db.has_flag(*oid, Flag::NotValid))
                && other.target == key.target
                && other.definition == key.definition
                && same_columns(other)
        };
        if let Some((oid, _)) = self.db.keys_from(partition).into_iter().find(equivalent) {
            // The parent's rows now guard the referenced partitions.
            for derived in self.db.list(Link::DerivedKeys, oid) {
                if self.db.constraint(derived).table == partition && self.db.version >= Version::V13 {
                    self.delete_constraint(derived);
                }
            }
            self.db.set_key_parent(oid, Some(parent));
            self.invalidate_key(key.target, partition);
            return Ok(());
        }
        if self.db.only_counts(partition, 1 + TRIGGERS_PER_SIDE)? {
            return Ok(());
        }
        let taken = |name: &Name| self.db.find_constraint(partition, name).is_some();
        let name = if !taken(&key.name) {
            key.name.clone()
        } else if self.db.version >= Version::V18 {
            choose_name(&key.name, "", "1", taken)
        } else {
            choose_name(&self.db.table(partition).name, &key.definition.columns.join("_"), "fkey", taken)
        };
        let key = Key { name, table: partition, parent: Some(parent), ..key.clone() };
        let oid = self.insert_key(key.clone())?;
        self.extend_referencing(oid, &key)
    }

    /// Re-parenting a key changes its row, and its triggers on both tables.
    fn invalidate_key(&mut self, target: Oid, table: Oid) {
        self.invalidate_catcaches(1);
        self.invalidate_relation(target);
        self.invalidate_relation(table);
        self.invalidate_dependencies();
        self.next_command();
    }

    /// `CloneForeignKeyConstraints`, for a new or newly attached partition.
    pub(super) fn clone_foreign_keys(&mut self, parent: Oid, partition: Oid) -> Result {
        // The server reads them by name, which decides who takes over a key that the partition already has.
        let mut keys = self.db.keys_from(parent);
        keys.sort_by(|(_, x), (_, y)| x.name.cmp(&y.name));
        for (oid, key) in keys {
            if key.target == partition {
                refuse!(
                    "\"{}\" cannot become a partition of a table that points at it",
                    self.db.table(partition).name
                );
            }
            self.give_to_partition(oid, &key, partition)?;
        }
        // `CloneFkReferenced`: this lookup is what makes a restore quadratic.
        self.charge_lookup(self.db.count_linked(Link::Referencing, parent));
        for oid in self.db.list(Link::ReferencingOriginals, parent) {
            if let Some(key) = self.db.key(oid) {
                self.point_at_partition(oid, &key, partition)?;
            }
        }
        Ok(())
    }

    /// `GetParentedForeignKeyRefs`. Nothing can point at a table without a suitable index.
    pub(super) fn derived_keys_onto(&mut self, partition: Oid) -> Vec<Oid> {
        if !self.db.indexes_of(partition).any(|index| self.db.index(index).definition.is_referenceable()) {
            return Vec::new();
        }
        let mut keys = self.look_up_keys_onto(partition);
        keys.retain(|key| self.db.constraint(*key).parent.is_some());
        keys
    }

    /// A detached partition keeps its keys, as its own, and loses the rows that pointed at it. From 15 on
    /// those keys also get rows for the partitions that they point at.
    pub(super) fn detach_foreign_keys(&mut self, partition: Oid) -> Result {
        for (oid, key) in self.db.keys_from(partition) {
            if key.parent.is_some() {
                self.db.set_key_parent(oid, None);
                match self.db.version {
                    version if version >= Version::V15 => self.extend_referenced(oid, &key)?,
                    // Seen on 13.23 and 14.23: such a key is lost without a word.
                    Version::V13 | Version::V14 if self.db.table(key.target).is_partitioned() => {
                        self.delete_constraint(oid)
                    }
                    _ => {}
                }
                self.invalidate_key(key.target, partition);
            }
        }
        for key in self.derived_keys_onto(partition) {
            self.delete_constraint(key);
        }
        Ok(())
    }
}

impl Database {
    fn key(&self, oid: Oid) -> Option<Key> {
        let row = self.try_constraint(oid)?;
        let ConstraintKind::ForeignKey { target, index, definition } = row.kind.clone() else { return None };
        Some(Key { name: row.name.clone(), table: row.table, target, index, definition, parent: row.parent })
    }

    fn keys_from(&self, table: Oid) -> Vec<(Oid, Key)> {
        self.linked(Link::Constraints, table).filter_map(|oid| Some((oid, self.key(oid)?))).collect()
    }

    /// The declared key that a row was derived from.
    pub(crate) fn top_key(&self, key: Oid) -> Oid {
        self.constraint(key).parent.map_or(key, |parent| self.top_key(parent))
    }

    pub(super) fn set_key_parent(&mut self, key: Oid, parent: Option<Oid>) {
        if let Some(old) = std::mem::replace(&mut self.constraint_mut(key).parent, parent) {
            self.remove_link(Link::DerivedKeys, old, key);
        }
        if let Some(parent) = parent {
            self.add_link(Link::DerivedKeys, parent, key);
        }
        let Some(Key { target, .. }) = self.key(key) else { return };
        if parent.and_then(|parent| self.key(parent)).is_some_and(|above| above.target == target) {
            self.remove_link(Link::ReferencingOriginals, target, key);
        } else {
            self.add_link(Link::ReferencingOriginals, target, key);
        }
    }
}
