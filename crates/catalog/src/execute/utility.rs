//! LOCK, VACUUM, CLUSTER, REINDEX and REFRESH: where they are refused, and what is noted for them.

use crate::backend::Backend;
use crate::command::Command;
use crate::database::{Database, Flag, Link, Space};
use crate::error::{Result, refuse};
use crate::objects::{Oid, Table};
use crate::parsed::ObjectKind::{self, Index, MaterializedView, View};
use crate::parsed::{Alteration, Note, Reindexed, Storage, Utility};
use crate::statement::{Action, Name, QualifiedName};
use crate::version::Version;

impl Backend<'_> {
    /// `PreventInTransactionBlock`.
    pub(crate) fn runs_alone(&self, command: &Command) -> bool {
        let is_partitioned = |name: &QualifiedName| {
            let table = self.resolve(name).map(|oid| self.db.table_of(oid));
            table.is_some_and(|table| self.db.table(table).is_partitioned())
        };
        let detaches = |alteration: &Alteration| {
            matches!(alteration.action(), Some(Action::Detach { concurrently: true, .. }))
        };
        match command {
            Command::CreateIndex(create) => create.concurrently,
            Command::Drop(drop) => drop.concurrently,
            Command::Alter(alter) => alter.alterations.iter().any(detaches),
            Command::Utility(Utility::Reindex {
                target: Reindexed::Index(name) | Reindexed::Table(name),
                concurrently: false,
            }) => self.db.version >= Version::V14 && is_partitioned(name),
            Command::Utility(Utility::Cluster { table, .. }) => table.as_ref().is_none_or(is_partitioned),
            Command::Utility(Utility::Reindex { .. } | Utility::Vacuum { .. } | Utility::Alone) => true,
            _ => false,
        }
    }

    pub(super) fn run_utility(&mut self, utility: &Utility) -> Result {
        match utility {
            Utility::Lock(..) if !self.connection.in_transaction_block() => {
                refuse!("LOCK can be used only in a transaction block")
            }
            Utility::Lock(tables, _) => {
                for oid in tables.iter().filter_map(|table| self.resolve(&table.name)) {
                    self.db.require_kind(oid, &[ObjectKind::Table, View])?;
                }
            }
            Utility::Vacuum { tables, .. } | Utility::Analyze(tables) => {
                if self.db.version < Version::V18 && tables.iter().any(|table| table.only) {
                    refuse!("before version 18 VACUUM and ANALYZE take no ONLY");
                }
            }
            Utility::Cluster { table: Some(table), index } => {
                if let Some(oid) = self.resolve(table) {
                    self.db.cluster(oid, index.as_ref())?;
                }
            }
            Utility::Reindex { target: Reindexed::Table(name), .. } => {
                if let Some(oid) = self.resolve(name) {
                    self.db.require_kind(oid, &[ObjectKind::Table, MaterializedView])?;
                }
            }
            Utility::Reindex { target: Reindexed::Index(name), .. } => {
                if let Some(oid) = self.resolve(name) {
                    self.db.require_kind(oid, &[Index])?;
                    if self.db.version < Version::V14 && self.db.table(self.db.table_of(oid)).is_partitioned()
                    {
                        refuse!(
                            "before version 14 REINDEX does not apply to the partitioned index \"{}\"",
                            name.name
                        );
                    }
                }
            }
            Utility::Refresh { view, concurrently, with_data } => {
                let oid = self.open(view)?;
                self.db.require_kind(oid, &[MaterializedView])?;
                let has_key =
                    self.db.indexes_of(oid).any(|index| self.db.index(index).definition.is_referenceable());
                if *concurrently && !(has_key && *with_data) {
                    refuse!(
                        "to be refreshed CONCURRENTLY, \"{}\" needs data, and a plain unique index",
                        view.name
                    );
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn take_note(&mut self, note: &Note) -> Result {
        match note {
            Note::Function { name, signature, volatility } => {
                self.db.note_function(name, signature, volatility)
            }
            Note::Statistics { name: Some(name), table } => {
                if let Some(oid) = self.resolve(table) {
                    let schema = self.creation_schema(name)?;
                    self.db.set_name(Space::Statistics, &schema, &name.name, Some(oid));
                }
            }
            Note::Statistics { name: None, .. } => {}
            Note::MoveAll { of_views, from, to } => {
                for oid in self.db.in_tablespace(from, *of_views) {
                    self.db.store(oid, Storage { tablespace: to.clone(), ..self.db.table(oid).storage() });
                }
            }
        }
        Ok(())
    }

    /// Where a new table goes: as it says itself, or else as its parent or the session does.
    pub(super) fn place(&mut self, oid: Oid, given: &Storage) {
        let partition_of = self.db.parent(oid).filter(|_| self.db.table(oid).bound.is_some());
        let above = partition_of.map(|parent| self.db.table(parent).storage()).unwrap_or_default();
        let usual = &self.connection.settings.storage;
        let storage = Storage {
            tablespace: given.tablespace.clone().or(above.tablespace).or(usual.tablespace.clone()),
            method: given.method.clone().or(above.method).or(usual.method.clone()),
        };
        self.db.store(oid, storage);
    }
}

impl Table {
    pub(crate) fn storage(&self) -> Storage {
        self.details.as_ref().map(|details| details.storage.clone()).unwrap_or_default()
    }
}

impl Database {
    /// An index's table, or else the relation itself.
    pub(crate) fn table_of(&self, relation: Oid) -> Oid {
        self.try_index(relation).map_or(relation, |index| index.table)
    }

    /// Where an index lies is not kept.
    pub(super) fn store(&mut self, relation: Oid, storage: Storage) {
        let storage = storage.without_defaults();
        if self.try_table(relation).is_some_and(|table| table.storage() != storage) {
            self.table_mut(relation).details_mut().storage = storage;
        }
    }

    pub(crate) fn in_tablespace(&self, name: &Option<Name>, of_views: bool) -> Vec<Oid> {
        let wanted = Storage { tablespace: name.clone(), method: None }.without_defaults().tablespace;
        let kind = if of_views { MaterializedView } else { ObjectKind::Table };
        let tables = self.tables().filter(|(_, table)| table.object_kind() == kind && !table.is_temporary());
        tables.filter(|(_, table)| table.storage().tablespace == wanted).map(|(oid, _)| oid).collect()
    }

    pub(crate) fn is_clustered(&self, table: Oid) -> bool {
        self.indexes_of(table).any(|index| self.has_flag(index, Flag::Clustered))
    }

    /// `mark_index_clustered`.
    pub(super) fn mark_clustered(&mut self, table: Oid, index: Option<Oid>) {
        for other in self.list(Link::Indexes, table) {
            self.set_flag(other, Flag::Clustered, Some(other) == index);
        }
    }

    fn cluster(&mut self, table: Oid, index: Option<&Name>) -> Result {
        self.require_kind(table, &[ObjectKind::Table, MaterializedView])?;
        let name = &self.table(table).name;
        if self.table(table).is_partitioned() && self.version < Version::V15 {
            refuse!("before version 15 CLUSTER does not apply to the partitioned table \"{name}\"");
        }
        let Some(index) = index else {
            if !self.is_clustered(table) {
                refuse!("\"{name}\" has not been clustered before, so CLUSTER needs an index");
            }
            return Ok(());
        };
        for index in self.descendants(self.clusterable_index(table, index)?) {
            if !self.table(self.table_of(index)).is_partitioned() {
                self.mark_clustered(self.table_of(index), Some(index));
            }
        }
        Ok(())
    }
}
