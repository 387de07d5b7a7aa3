//! DROP TABLE and DROP INDEX, with what depends on them. Views are not followed.

use std::collections::BTreeSet;

use crate::catalog::{Catalog, Result, refuse};
use crate::objects::{ConstraintKind, Oid};
use crate::statement::QualifiedName;
use crate::store::Link;

impl Catalog {
    pub(crate) fn drop(
        &mut self,
        names: &[QualifiedName],
        index: bool,
        if_exists: bool,
        cascade: bool,
    ) -> Result {
        let mut oids = BTreeSet::new();
        for name in names {
            if if_exists && self.resolve(name).is_none() {
                continue;
            }
            let oid = if index { self.open(name)? } else { self.open_table(name)? };
            match self.index(oid) {
                None if index => refuse!("\"{}\" is not an index", name.name),
                Some(row) if row.constraint.is_some() || self.parent(oid).is_some() => {
                    refuse!(
                        "index \"{}\" belongs to a constraint or to a partitioned index, which must be dropped instead",
                        name.name
                    )
                }
                _ => oids.insert(oid),
            };
        }
        if index {
            oids.into_iter().try_for_each(|oid| self.drop_index(oid, cascade))
        } else {
            self.drop_tables(&Vec::from_iter(oids), cascade)
        }
    }

    /// Drops the whole declared key that `key` belongs to.
    fn drop_dependent_key(&mut self, key: Oid, allowed: impl Fn(Oid) -> bool) -> Result {
        if self.store.try_constraint(key).is_some() {
            let top = self.top_key(key);
            let row = self.store.constraint(top);
            if !allowed(row.table) {
                refuse!(
                    "foreign key \"{}\" of \"{}\" depends on this; dropping it needs CASCADE",
                    row.name,
                    self.store.table(row.table).name
                );
            }
            self.delete_constraint(top);
        }
        Ok(())
    }

    pub(super) fn drop_index(&mut self, top: Oid, cascade: bool) -> Result {
        for oid in self.descendants(top).into_iter().rev() {
            for key in self.keys_onto(self.store.index(oid).table) {
                if matches!(self.store.try_constraint(key).map(|row| &row.kind), Some(ConstraintKind::ForeignKey { index, .. }) if *index == oid)
                {
                    self.drop_dependent_key(key, |_| cascade)?;
                }
            }
            self.delete_index(oid);
        }
        Ok(())
    }

    fn delete_index(&mut self, oid: Oid) {
        let index = self.store.index(oid).clone();
        if let Some(parent) = self.parent(oid) {
            self.store.set_inherits(oid, parent, false);
            self.store.index_mut(parent).valid_children -= u32::from(index.valid);
        }
        if let Some(constraint) = index.constraint {
            self.delete_constraint(constraint);
        }
        self.release_name(&self.store.table(index.table).schema.clone(), &index.name);
        self.store.set_link(Link::Indexes, index.table, oid, false);
        *self.store.slot(oid) = None;
        self.invalidate_rows_of(oid, 2);
        self.invalidate_relation(index.table);
    }

    pub(crate) fn drop_tables(&mut self, named: &[Oid], cascade: bool) -> Result {
        let doomed: BTreeSet<Oid> = named.iter().flat_map(|table| self.descendants(*table)).collect();
        let heir = doomed
            .iter()
            .find(|oid| self.store.table(**oid).bound.is_none() && named.binary_search(oid).is_err());
        if let Some(heir) = heir.filter(|_| !cascade) {
            refuse!("\"{}\" inherits from this; dropping it needs CASCADE", self.store.table(*heir).name);
        }
        for table in &doomed {
            for key in self.keys_onto(*table) {
                self.drop_dependent_key(key, |from| cascade || doomed.contains(&from))?;
            }
        }
        // Links go first, so that the order in which the rows then go does not matter.
        for &table in &doomed {
            for parent in self.store.list(Link::Parents, table) {
                self.clear_bound(parent, table);
                self.store.set_inherits(table, parent, false);
                self.invalidate_relation(parent);
            }
            for index in self.store.list(Link::Indexes, table) {
                for child in self.store.list(Link::Children, index) {
                    self.store.set_inherits(child, index, false);
                }
            }
        }
        for oid in doomed {
            self.store.list(Link::Indexes, oid).into_iter().for_each(|index| self.delete_index(index));
            self.store
                .list(Link::Constraints, oid)
                .into_iter()
                .for_each(|constraint| self.delete_constraint(constraint));
            let table = self.store.table(oid).clone();
            self.remove_not_null_rows(table.not_null_columns());
            self.release_name(&table.schema, &table.name);
            self.store.set_link(Link::OnCommit, 0, oid, false);
            *self.store.slot(oid) = None;
            self.invalidate_rows_of(oid, 1 + table.columns.len());
        }
        Ok(())
    }
}
