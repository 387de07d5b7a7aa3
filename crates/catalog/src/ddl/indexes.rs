//! Indexes, and the constraints that they back (`DefineIndex`, `ATExecAttachPartitionIdx`).
//!
//! An index on a partitioned table holds no entries. It stands for one index on each partition, and is
//! valid once they all exist and are attached to it. There are two ways to get there:
//!
//! - CREATE INDEX goes down the tree, and on each partition takes over a matching index or makes one.
//! - CREATE INDEX ON ONLY makes the parent's alone, as an invalid index. ALTER INDEX ... ATTACH PARTITION
//!   then adds the others one by one, and the last makes it valid. This is what `pg_dump` writes.
//!
//! A primary key, a unique constraint or an exclusion constraint is such an index with a row of
//! `pg_constraint` beside it, on every level.

use std::rc::Rc;

use super::options::{Inheritance, Scope};
use crate::backend::Backend;
use crate::database::{Database, Link, Object};
use crate::error::{Result, refuse};
use crate::objects::{Column, ConstraintKind, Index, Oid};
use crate::relcache::Reparent;
use crate::statement::{IndexDef, KeyKind, KeyPart, Name, QualifiedName, RelationKind};
use crate::version::Version;

/// Why a partition needs an index under its parent's. The two paths differ in what they will take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// The parent gets a new index (`DefineIndex`).
    NewIndex,
    /// The parent gets a new partition (`AttachPartitionEnsureIndexes`).
    NewPartition,
}

impl Backend<'_> {
    fn require_not_null(&mut self, table: Oid, definition: &IndexDef, scope: Scope) -> Result {
        for name in definition.key_columns() {
            if self.db.table(table).column(name).is_none_or(|column| column.not_null.is_none()) {
                // From 18 on ONLY holds back the index alone, once the children are NOT NULL themselves.
                let is_ready =
                    |child| self.db.table(child).column(name).is_some_and(Column::passes_on_not_null);
                let reaches_down = self.db.version >= Version::V18 && self.db.children(table).all(is_ready);
                let scope = if reaches_down { Scope::Tree } else { scope };
                self.set_not_null(table, name, None, scope, Inheritance::Inherit)?;
            }
        }
        Ok(())
    }

    /// `DefineIndex`.
    pub(crate) fn define_index(
        &mut self,
        table: Oid,
        name: Option<Name>,
        definition: Rc<IndexDef>,
        kind: Option<KeyKind>,
        scope: Scope,
    ) -> Result<Oid> {
        self.db.require_columns(table, definition.key_columns().chain(&definition.include))?;
        if matches!(self.db.table(table).kind, RelationKind::ForeignTable | RelationKind::Other) {
            refuse!("\"{}\" cannot have an index", self.db.table(table).name);
        }
        if kind == Some(KeyKind::Primary) {
            self.require_not_null(table, &definition, scope)?;
        }
        self.create_index(table, name, definition, kind, scope)
    }

    fn create_index(
        &mut self,
        oid: Oid,
        name: Option<Name>,
        definition: Rc<IndexDef>,
        kind: Option<KeyKind>,
        scope: Scope,
    ) -> Result<Oid> {
        let table = self.db.table(oid).clone();
        if kind == Some(KeyKind::Primary) && self.db.primary_key(oid).is_some() {
            refuse!("table \"{}\" already has a primary key", table.name);
        }
        let covered = |part: &KeyPart| part.column().is_some() && definition.keys.contains(part);
        if (definition.unique || kind.is_some()) && !table.key_parts().iter().all(covered) {
            let what = if definition.unique { "a unique index" } else { "an exclusion constraint" };
            refuse!("{what} on \"{}\" must have every column of its partition key", table.name);
        }
        let name = name.unwrap_or_else(|| {
            let (columns, label) = match kind {
                Some(KeyKind::Primary) => (String::new(), "pkey"),
                Some(KeyKind::Unique) => (definition.column_names(), "key"),
                Some(KeyKind::Exclusion) => (definition.column_names(), "excl"),
                None => (definition.column_names(), "idx"),
            };
            self.db.choose_index_name(oid, &columns, label, kind.is_some())
        });
        let valid = scope == Scope::Tree || table.partitions == 0;
        let row =
            Index { name: name.clone(), table: oid, definition, constraint: None, valid, valid_children: 0 };
        let index = self.db.add_object(Object::Index(Rc::new(row)))?;
        self.db.claim_name(&table.schema, &name, index)?;
        self.db.add_link(Link::Indexes, oid, index);
        self.invalidate_rows_of(index, 2);
        self.invalidate_relation(oid);
        if let Some(kind) = kind {
            self.back_constraint(index, kind)?;
        }
        if table.is_partitioned() && scope == Scope::Tree {
            for partition in self.db.partitions_in_order(oid) {
                if let Some(child) = self.ensure_index(partition, index, Occasion::NewIndex)?
                    && !self.db.index(child).valid
                {
                    self.db.index_mut(index).valid = false;
                }
            }
        }
        Ok(index)
    }

    fn back_constraint(&mut self, index: Oid, kind: KeyKind) -> Result {
        let (table, name) = (self.db.index(index).table, self.db.index(index).name.clone());
        self.db.require_free_constraint_name(table, &name)?;
        let constraint = self.insert_constraint(table, name, ConstraintKind::Key { kind, index })?;
        self.db.index_mut(index).constraint = Some(constraint);
        Ok(())
    }

    /// Attaches the partition's equivalent of `parent`, or makes one.
    pub(super) fn ensure_index(
        &mut self,
        partition: Oid,
        parent: Oid,
        occasion: Occasion,
    ) -> Result<Option<Oid>> {
        let definition = self.db.index(parent).definition.clone();
        if self.db.table(partition).kind == RelationKind::ForeignTable {
            if definition.unique {
                refuse!(
                    "the foreign table \"{}\" cannot be under a unique index",
                    self.db.table(partition).name
                );
            }
            return Ok(None);
        }
        let attaching = occasion == Occasion::NewPartition;
        // From 17 on, ATTACH takes a primary key only for a primary key, and so on.
        let strict = attaching && self.db.version >= Version::V17 && self.db.key_kind(parent).is_some();
        let usable = |index: &Oid| {
            self.db.parent(*index).is_none()
                && (!strict || self.db.key_kind(*index) == self.db.key_kind(parent))
                && self.db.can_stand_for(*index, parent)
                && (self.db.index(*index).valid || !attaching)
        };
        let existing = self.db.indexes_of(partition).find(usable);
        let index = match existing {
            Some(index) => index,
            None if self
                .db
                .only_counts(partition, 1 + usize::from(self.db.key_kind(parent).is_some()))? =>
            {
                return Ok(None);
            }
            None => self.create_index(partition, None, definition, self.db.key_kind(parent), Scope::Tree)?,
        };
        self.set_index_parent(index, parent, Reparent::Attach);
        Ok(Some(index))
    }

    /// Gives an index that was made ON ONLY its table the partitions' indexes that it still lacks.
    pub(crate) fn complete_index(&mut self, index: Oid) -> Result {
        for partition in self.db.partitions_in_order(self.db.index(index).table) {
            match self.db.partition_index(partition, index) {
                Some(child) => self.complete_index(child)?,
                None => self.ensure_index(partition, index, Occasion::NewIndex).map(drop)?,
            }
        }
        self.db.validate_index(index);
        Ok(())
    }

    /// `ATExecAttachPartitionIdx`.
    pub(super) fn attach_index(&mut self, parent: Oid, name: &QualifiedName) -> Result {
        let child = self.open(name)?;
        let (Some(above), Some(below)) = (self.db.try_index(parent), self.db.try_index(child)) else {
            refuse!("only an index can be attached to an index")
        };
        if self.db.parent(child) == Some(parent) {
            return Ok(());
        }
        let obstacle = if self.db.parent(child).is_some() {
            "it is attached to another"
        } else if self.db.parent(below.table) != Some(above.table)
            || self.db.table(below.table).bound.is_none()
        {
            "its table is not a partition of that index's"
        } else if self.db.partition_index(below.table, parent).is_some() {
            "its table has an index attached there already"
        } else if !self.db.can_stand_for(child, parent) {
            "their definitions differ"
        } else {
            self.set_index_parent(child, parent, Reparent::Attach);
            self.db.validate_index(parent);
            return Ok(());
        };
        refuse!("index \"{}\" cannot be attached to \"{}\": {obstacle}", below.name, above.name)
    }

    /// ADD CONSTRAINT ... USING INDEX.
    pub(super) fn adopt_index(
        &mut self,
        table: Oid,
        name: Option<Name>,
        index: &Name,
        kind: KeyKind,
    ) -> Result {
        let free = |oid: &Oid| {
            let row = self.db.index(*oid);
            row.name == *index && row.constraint.is_none() && row.definition.is_referenceable()
        };
        let found =
            if self.db.table(table).is_partitioned() { None } else { self.db.indexes_of(table).find(free) };
        let Some(oid) = found else {
            refuse!(
                "\"{index}\" is not a plain unique index that a constraint of \"{}\" can take over",
                self.db.table(table).name
            )
        };
        if kind == KeyKind::Primary {
            if self.db.primary_key(table).is_some() {
                refuse!("table \"{}\" already has a primary key", self.db.table(table).name);
            }
            self.require_not_null(table, &self.db.index(oid).definition.clone(), Scope::Tree)?;
        }
        if let Some(name) = name.filter(|name| name != index) {
            self.rename_relation(oid, &name)?;
        }
        self.back_constraint(oid, kind)
    }
}

impl Database {
    pub(crate) fn key_kind(&self, index: Oid) -> Option<KeyKind> {
        match self.constraint(self.try_index(index)?.constraint?).kind {
            ConstraintKind::Key { kind, .. } => Some(kind),
            _ => None,
        }
    }

    pub(crate) fn primary_key(&self, table: Oid) -> Option<Oid> {
        self.indexes_of(table).find(|index| self.key_kind(*index) == Some(KeyKind::Primary))
    }

    /// `CompareIndexInfo`. Under a constraint's index, only another constraint's will do.
    fn can_stand_for(&self, child: Oid, parent: Oid) -> bool {
        let (child, parent) = (self.index(child), self.index(parent));
        (Rc::ptr_eq(&child.definition, &parent.definition) || child.definition == parent.definition)
            && (parent.constraint.is_none() || child.constraint.is_some())
    }

    /// The index of `partition` that is attached to `parent`.
    pub(super) fn partition_index(&self, partition: Oid, parent: Oid) -> Option<Oid> {
        self.indexes_of(partition).find(|index| self.parent(*index) == Some(parent))
    }

    /// `validatePartitionedIndex`.
    fn validate_index(&mut self, oid: Oid) {
        let index = self.index(oid);
        if !index.valid && index.valid_children == self.table(index.table).partitions {
            self.index_mut(oid).valid = true;
            if let Some(parent) = self.parent(oid) {
                self.index_mut(parent).valid_children += 1;
                self.validate_index(parent);
            }
        }
    }
}

impl IndexDef {
    /// `ChooseIndexNameAddition`. A call is named after its function.
    fn column_names(&self) -> String {
        let keys = self.keys.iter().map(|key| match key {
            KeyPart::Column(name) => &**name,
            KeyPart::Expression(expression) => expression.function.as_deref().unwrap_or("expr"),
        });
        let mut names: Vec<String> = Vec::new();
        for name in keys.chain(self.include.iter().map(|name| &**name)) {
            // `ChooseIndexColumnNames` numbers a name that comes again.
            let mut spellings =
                [name.to_owned()].into_iter().chain((1..).map(|number| format!("{name}{number}")));
            names.extend(spellings.find(|spelling| !names.contains(spelling)));
        }
        names.join("_")
    }
}
