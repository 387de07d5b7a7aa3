//! CREATE INDEX, and the statements that need an index of a certain kind.

use crate::backend::Backend;
use crate::database::{Database, Flag, Link, Space};
use crate::ddl::Scope;
use crate::error::{Result, refuse};
use crate::objects::Oid;
use crate::parsed::{CreateIndex, DEFERRABLE, Filling, NULLS_NOT_DISTINCT, Traits};
use crate::statement::{IndexDef, KeyKind, KeyPart, Name};
use crate::version::Version;

impl Backend<'_> {
    pub(super) fn create_named_index(&mut self, create: &CreateIndex) -> Result {
        let oid = self.open_table(&create.table)?;
        if create.concurrently {
            self.vet_concurrent(oid)?;
        }
        let schema = &self.db.table(oid).schema;
        if create.if_not_exists && create.name.as_ref().is_some_and(|name| self.db.is_taken(schema, name)) {
            return Ok(());
        }
        self.db.vet_index(oid, &create.definition, None, &create.traits)?;
        let scope = Scope::from_only(create.only);
        let index = self.define_index(oid, create.name.clone(), create.definition.clone(), None, scope)?;
        if create.traits.oddly_sorted {
            self.db.set_flag(index, Flag::OddlySorted, true);
        }
        Ok(())
    }

    /// Of making or dropping an index of `table` CONCURRENTLY.
    pub(super) fn vet_concurrent(&self, table: Oid) -> Result {
        let table = self.db.table(table);
        if self.connection.in_transaction_block() {
            refuse!("CONCURRENTLY cannot be used in a transaction block");
        } else if table.is_partitioned() && !table.is_temporary() {
            refuse!("CONCURRENTLY does not apply to an index of the partitioned table \"{}\"", table.name);
        }
        Ok(())
    }
}

impl Database {
    pub(super) fn vet_index(
        &self,
        oid: Oid,
        index: &IndexDef,
        kind: Option<KeyKind>,
        traits: &Traits,
    ) -> Result {
        let table = self.table(oid);
        for name in index.names() {
            match table.column(name).map(|column| column.filling()) {
                Some(Filling::Virtual(_)) => refuse!("the virtual column \"{name}\" cannot be in an index"),
                None if *name != table.name => self.require_columns(oid, [name])?,
                _ => {}
            }
        }
        if kind == Some(KeyKind::Exclusion) && table.is_partitioned() && self.version < Version::V17 {
            refuse!("before version 17 a partitioned table cannot have an exclusion constraint");
        }
        if let Some(column) = traits.unequal.iter().find(|column| table.is_in_key(column)) {
            refuse!(
                "column \"{column}\" is in the partition key, so the constraint must compare it for equality"
            );
        }
        Ok(())
    }

    fn index_of(&self, table: Oid, name: &Name) -> Result<Oid> {
        let index = self.named(Space::Relations, &self.table(table).schema, name);
        match index.filter(|index| self.try_index(*index).is_some_and(|index| index.table == table)) {
            Some(index) => Ok(index),
            None => refuse!("table \"{}\" has no index \"{name}\"", self.table(table).name),
        }
    }

    /// Before ADD CONSTRAINT ... USING INDEX.
    pub(super) fn vet_adopted_index(&self, table: Oid, name: &Name, kind: KeyKind) -> Result {
        let index = self.index_of(table, name)?;
        if self.has_flag(index, Flag::OddlySorted) {
            refuse!("index \"{name}\" is not sorted as the index of a constraint is");
        } else if kind == KeyKind::Primary
            && self.index(index).definition.options.contains(NULLS_NOT_DISTINCT)
        {
            refuse!("a primary key cannot use \"{name}\", which is NULLS NOT DISTINCT");
        }
        Ok(())
    }

    /// `ATExecReplicaIdentity`. None for one that is no index.
    pub(super) fn set_replica_identity(&mut self, table: Oid, name: Option<&Name>) -> Result {
        for index in self.list(Link::Indexes, table) {
            self.set_flag(index, Flag::ReplicaIdentity, false);
        }
        let Some(name) = name else { return Ok(()) };
        let index = self.index_of(table, name)?;
        let definition = &self.index(index).definition;
        let is_nullable =
            |column: &Name| self.not_null(table, column).is_none() && !self.table(table).unknown_columns;
        if !definition.is_referenceable()
            || definition.options.contains(DEFERRABLE)
            || definition.key_columns().any(is_nullable)
        {
            refuse!(
                "a replica identity needs a plain unique index on NOT NULL columns, which \"{name}\" is not"
            );
        }
        self.set_flag(index, Flag::ReplicaIdentity, true);
        Ok(())
    }

    /// `check_index_is_clusterable`.
    pub(super) fn clusterable_index(&self, table: Oid, name: &Name) -> Result<Oid> {
        let index = self.index_of(table, name)?;
        if self.index(index).definition.predicate.is_some() || !self.index(index).valid {
            refuse!("a table cannot be clustered on the partial or invalid index \"{name}\"");
        }
        Ok(index)
    }

    /// CLUSTER ON, or with None SET WITHOUT CLUSTER.
    pub(super) fn cluster_on(&mut self, table: Oid, name: Option<&Name>) -> Result {
        if self.table(table).is_partitioned() {
            refuse!("the partitioned table \"{}\" cannot be marked as clustered", self.table(table).name);
        }
        let index = name.map(|name| self.clusterable_index(table, name)).transpose()?;
        self.mark_clustered(table, index);
        Ok(())
    }

    /// ALTER INDEX ... ALTER COLUMN, by its number from 1.
    pub(super) fn vet_statistics(&self, index: Oid, number: usize) -> Result {
        let index = self.index(index);
        match number.checked_sub(1).and_then(|place| index.definition.keys.get(place)) {
            Some(KeyPart::Expression(_)) => Ok(()),
            _ => {
                refuse!("column {number} of index \"{}\" is no expression, and has no statistics", index.name)
            }
        }
    }
}
