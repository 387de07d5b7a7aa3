//! Foreign keys between trees of partitions.
//!
//! One declared key becomes a top-level row, one row for each descendant of the referenced table
//! (`addFkRecurseReferenced`), and one for each descendant of the referencing table
//! (`addFkRecurseReferencing`). The two sides add up; they do not multiply.

use std::rc::Rc;

use crate::catalog::{Catalog, Result, refuse};
use crate::names::choose_name;
use crate::objects::{ConstraintKind, Oid};
use crate::statement::{ForeignKeyDef, Name, Persistence, QualifiedName};
use crate::store::Link;
use crate::version::Version;

/// Each side of a key is enforced by two triggers, and each takes an OID.
const TRIGGERS_PER_SIDE: usize = 2;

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

impl Catalog {
    fn key(&self, oid: Oid) -> Option<Key> {
        let row = self.store.try_constraint(oid)?;
        let ConstraintKind::ForeignKey { target, index, definition } = row.kind.clone() else { return None };
        Some(Key { name: row.name.clone(), table: row.table, target, index, definition, parent: row.parent })
    }

    fn keys_from(&self, table: Oid) -> Vec<(Oid, Key)> {
        self.store.linked(Link::Constraints, table).filter_map(|oid| Some((oid, self.key(oid)?))).collect()
    }

    /// The declared key that a row was derived from.
    pub(crate) fn top_key(&self, key: Oid) -> Oid {
        self.store.constraint(key).parent.map_or(key, |parent| self.top_key(parent))
    }

    pub(super) fn set_key_parent(&mut self, key: Oid, parent: Option<Oid>) {
        if let Some(old) = std::mem::replace(&mut self.store.constraint_mut(key).parent, parent) {
            self.store.set_link(Link::DerivedKeys, old, key, false);
        }
        if let Some(parent) = parent {
            self.store.set_link(Link::DerivedKeys, parent, key, true);
        }
    }

    fn insert_key(&mut self, key: Key) -> Result<Oid> {
        let kind =
            ConstraintKind::ForeignKey { target: key.target, index: key.index, definition: key.definition };
        let oid = self.insert_constraint(key.table, key.name, kind)?;
        self.store.set_link(Link::Referencing, key.target, oid, true);
        self.set_key_parent(oid, key.parent);
        Ok(oid)
    }

    fn add_key_triggers(&mut self, table: Oid) {
        self.store.take_oids(TRIGGERS_PER_SIDE);
        if !self.store.table(table).has_triggers {
            self.store.table_mut(table).has_triggers = true;
        }
        self.invalidate_relation(table);
    }

    pub(super) fn add_foreign_key(
        &mut self,
        table: Oid,
        name: Option<Name>,
        target: &QualifiedName,
        definition: &ForeignKeyDef,
        only: bool,
    ) -> Result {
        let target = self.open_table(target)?;
        self.require_columns(table, &definition.columns)?;
        let (from, to) = (self.store.table(table), self.store.table(target));
        if only && from.is_partitioned() {
            refuse!("a foreign key cannot be added to ONLY the partitioned table \"{}\"", from.name);
        }
        if from.is_partitioned()
            && std::iter::successors(self.parent(target), |oid| self.parent(*oid)).any(|above| above == table)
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
            let index = self.store.index(*oid);
            let keys = &index.definition;
            index.valid
                && keys.is_referenceable()
                && keys.keys.len() == wanted.len()
                && keys.key_columns().all(|key| wanted.contains(key))
        };
        let index = if wanted.is_empty() {
            self.primary_key(target).filter(|oid| self.store.index(*oid).valid)
        } else {
            self.indexes_of(target).find(matches)
        };
        let Some(index) =
            index.filter(|oid| self.store.index(*oid).definition.keys.len() == definition.columns.len())
        else {
            refuse!("\"{}\" has no unique key that matches the foreign key from \"{}\"", to.name, from.name)
        };
        let name = name.unwrap_or_else(|| {
            choose_name(&from.name, &definition.columns.join("_"), "fkey", |name| {
                self.find_constraint(table, name).is_some()
            })
        });
        self.require_free_constraint_name(table, &name)?;
        // The index says which columns are meant, and stays true if they are renamed.
        let definition = Rc::new(ForeignKeyDef { target_columns: Vec::new(), ..definition.clone() });
        let key = Key { name, table, target, index, definition, parent: None };
        let oid = self.insert_key(key.clone())?;
        self.extend_referenced(oid, &key)?;
        self.extend_referencing(oid, &key)
    }

    fn extend_referenced(&mut self, oid: Oid, key: &Key) -> Result {
        self.add_key_triggers(key.target);
        self.partitions_in_order(key.target)
            .into_iter()
            .try_for_each(|partition| self.point_at_partition(oid, key, partition))
    }

    fn point_at_partition(&mut self, parent: Oid, key: &Key, partition: Oid) -> Result {
        let Some(index) = self.partition_index(partition, key.index) else {
            refuse!(
                "partition \"{}\" lacks the index that foreign key \"{}\" needs",
                self.store.table(partition).name,
                key.name
            )
        };
        let key = Key { target: partition, index, parent: Some(parent), ..key.clone() };
        let oid = self.insert_key(key.clone())?;
        // Such rows are reached through their parent, and would only lengthen the table's own list.
        self.store.set_link(Link::Constraints, key.table, oid, false);
        self.extend_referenced(oid, &key)
    }

    fn extend_referencing(&mut self, oid: Oid, key: &Key) -> Result {
        self.add_key_triggers(key.table);
        self.partitions_in_order(key.table)
            .into_iter()
            .try_for_each(|partition| self.give_to_partition(oid, key, partition))
    }

    /// Attaches the partition's equivalent key (`tryAttachPartitionForeignKey`), or makes one.
    fn give_to_partition(&mut self, parent: Oid, key: &Key, partition: Oid) -> Result {
        let same_columns = |other: &Key| {
            self.store.index(other.index).definition.keys == self.store.index(key.index).definition.keys
        };
        let equivalent = |(_, other): &(Oid, Key)| {
            other.parent.is_none()
                && other.target == key.target
                && other.definition == key.definition
                && same_columns(other)
        };
        if let Some((oid, _)) = self.keys_from(partition).into_iter().find(equivalent) {
            // The parent's rows now guard the referenced partitions.
            for derived in self.store.list(Link::DerivedKeys, oid) {
                if self.store.constraint(derived).table == partition && self.version >= Version::V13 {
                    self.delete_constraint(derived);
                }
            }
            self.set_key_parent(oid, Some(parent));
            self.invalidate_key(key.target, partition);
            return Ok(());
        }
        let taken = |name: &Name| self.find_constraint(partition, name).is_some();
        let name = match taken(&key.name) {
            false => key.name.clone(),
            true if self.version >= Version::V18 => choose_name(&key.name, "", "1", taken),
            true => choose_name(
                &self.store.table(partition).name,
                &key.definition.columns.join("_"),
                "fkey",
                taken,
            ),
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
        let mut keys = self.keys_from(parent);
        keys.sort_by_cached_key(|(oid, _)| self.store.constraint(*oid).name.to_string());
        for (oid, key) in keys {
            if key.target == partition {
                refuse!(
                    "\"{}\" cannot become a partition of a table that points at it",
                    self.store.table(partition).name
                );
            }
            self.give_to_partition(oid, &key, partition)?;
        }
        // `CloneFkReferenced`: this lookup is what makes a restore quadratic.
        for oid in self.look_up_keys_onto(parent) {
            let Some(key) = self.key(oid) else { continue };
            if key.parent.and_then(|above| self.key(above)).is_none_or(|above| above.target != parent) {
                self.point_at_partition(oid, &key, partition)?;
            }
        }
        Ok(())
    }

    /// `GetParentedForeignKeyRefs`. Nothing can point at a table without a suitable index.
    pub(super) fn derived_keys_onto(&mut self, partition: Oid) -> Vec<Oid> {
        if !self.indexes_of(partition).any(|index| self.store.index(index).definition.is_referenceable()) {
            return Vec::new();
        }
        let mut keys = self.look_up_keys_onto(partition);
        keys.retain(|key| self.store.constraint(*key).parent.is_some());
        keys
    }

    /// A detached partition keeps its keys, as its own, and loses the rows that pointed at it. From 15 on
    /// those keys also get rows for the partitions that they point at.
    pub(super) fn detach_foreign_keys(&mut self, partition: Oid) -> Result {
        for (oid, key) in self.keys_from(partition) {
            if key.parent.is_some() {
                self.set_key_parent(oid, None);
                match self.version {
                    version if version >= Version::V15 => self.extend_referenced(oid, &key)?,
                    // Seen on 13.23 and 14.23: such a key is lost without a word.
                    Version::V13 | Version::V14 if self.store.table(key.target).is_partitioned() => {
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
