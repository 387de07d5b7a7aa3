//! The columns that an expression may read, and what follows from a column's being generated or an identity.

use std::rc::Rc;

use crate::database::Database;
use crate::ddl::Scope;
use crate::error::{Result, refuse};
use crate::objects::{Column, Constraint, ConstraintKind, Oid};
use crate::parsed::{ColumnChange, Filling, Traits};
use crate::statement::{ColumnType, Expression, Name};
use crate::version::Version;

impl Filling {
    pub(super) fn generation(&self) -> Option<&Expression> {
        match self {
            Filling::Stored(expression) | Filling::Virtual(expression) => Some(expression),
            _ => None,
        }
    }

    pub(crate) fn expression(&self) -> Option<&Expression> {
        match self {
            Filling::Default(expression) => Some(expression),
            other => other.generation(),
        }
    }
}

impl Database {
    /// The table's own name is its whole row, and of the system's columns only `tableoid` never changes.
    pub(super) fn require_readable(&self, oid: Oid, names: &[Name], reader: &str) -> Result {
        let table = self.table(oid);
        let is_missing =
            |name: &&Name| table.column(name).is_none() && **name != table.name && &***name != "tableoid";
        match names.iter().find(is_missing).filter(|_| !table.unknown_columns) {
            Some(name) => refuse!("table \"{}\" has no column \"{name}\" for {reader} to read", table.name),
            None => Ok(()),
        }
    }

    fn require_not_generated(&self, oid: Oid, names: &[Name], reader: &str) -> Result {
        self.require_readable(oid, names, reader)?;
        let table = self.table(oid);
        let is_generated = |column: &Column| column.filling().generation().is_some();
        let whole_row = |name: &Name| *name == table.name && table.columns.iter().any(is_generated);
        match names.iter().find(|name| table.column(name).map_or_else(|| whole_row(name), is_generated)) {
            Some(name) => refuse!("{reader} cannot read a generated column, as it would in \"{name}\""),
            None => Ok(()),
        }
    }

    pub(super) fn vet_generation(&self, table: Oid, filling: &Filling) -> Result {
        let Some(expression) = filling.generation() else { return Ok(()) };
        self.require_not_generated(table, &expression.names, "a generated column")
    }

    pub(super) fn vet_partition_key(&self, table: Oid) -> Result {
        let mut parts = self.table(table).key_parts().iter();
        parts.try_for_each(|part| self.require_not_generated(table, part.names(), "a partition key"))
    }

    /// The generated columns of a table that read one of its others.
    pub(super) fn generated_from(&self, table: Oid, name: &Name) -> Vec<Name> {
        let reads =
            |column: &&Column| column.filling().generation().is_some_and(|its| its.names.contains(name));
        self.table(table).columns.iter().filter(reads).map(|column| column.definition.name.clone()).collect()
    }

    pub(super) fn rename_in_generated(&mut self, table: Oid, from: &Name, to: &Name) {
        for reader in self.generated_from(table, from) {
            if let Some(declared) =
                self.column_mut(table, &reader).and_then(|column| column.declared.as_mut())
                && let Filling::Stored(expression) | Filling::Virtual(expression) =
                    &mut Rc::make_mut(declared).filling
            {
                for name in expression.names.iter_mut().filter(|name| *name == from) {
                    *name = to.clone();
                }
            }
        }
    }

    /// From 17 on a partition shares its root's.
    pub(super) fn is_identity(&self, table: Oid, name: &Name) -> bool {
        let own = self.table(table);
        let shares = own.bound.is_some() && self.version >= Version::V17;
        own.column(name).is_some_and(|column| *column.filling() == Filling::Identity)
            || (shares && self.parent(table).is_some_and(|parent| self.is_identity(parent, name)))
    }

    /// Before ADD GENERATED, SET GENERATED or DROP IDENTITY.
    pub(super) fn vet_identity(
        &self,
        oid: Oid,
        column: &Column,
        change: &ColumnChange,
        scope: Scope,
    ) -> Result {
        let (table, name) = (self.table(oid), &column.definition.name);
        if self.version >= Version::V17
            && (table.bound.is_some() || (table.is_partitioned() && scope == Scope::Only))
        {
            refuse!("an identity belongs to the whole tree that \"{}\" is in", table.name);
        }
        let obstacle = match (change, column.filling()) {
            (ColumnChange::AddIdentity, Filling::Null) if column.not_null.is_none() => "is not NOT NULL",
            (ColumnChange::AddIdentity, Filling::Null) if column.definition.kind != ColumnType::Integer => {
                "is no integer"
            }
            (ColumnChange::AddIdentity, Filling::Null) => {
                let is_own = !column.passes_on_not_null();
                return self.vet_not_null(oid, name, &Traits::default(), is_own);
            }
            (ColumnChange::AddIdentity, _) => "has a default or an identity already",
            (_, Filling::Identity) | (ColumnChange::DropIdentity { if_exists: true }, _) => return Ok(()),
            _ => "has no identity",
        };
        refuse!("column \"{name}\" of \"{}\" {obstacle}", table.name)
    }

    /// Before SET EXPRESSION or DROP EXPRESSION.
    pub(super) fn vet_expression_change(
        &self,
        table: Oid,
        column: &Column,
        change: &ColumnChange,
        scope: Scope,
    ) -> Result {
        let name = &column.definition.name;
        let is_check = |row: &Constraint| matches!(row.kind, ConstraintKind::Check { .. });
        let obstacle = match (change, column.filling()) {
            (ColumnChange::SetExpression(new), filling @ (Filling::Stored(_) | Filling::Virtual(_))) => {
                if matches!(filling, Filling::Stored(_)) {
                    self.require_unused_row_type(table)?;
                } else if self.version == Version::V18 && self.constraints_of(table).any(is_check) {
                    refuse!("on 18 the expression of a virtual column is fixed while its table has a check");
                }
                return self.require_not_generated(table, &new.names, "a generated column");
            }
            (ColumnChange::DropExpression { .. }, _) if self.inherits_column(table, name) => "is inherited",
            (ColumnChange::DropExpression { .. }, Filling::Virtual(_)) => "is virtual",
            (ColumnChange::DropExpression { if_exists: true }, _) | (_, Filling::Stored(_)) => {
                return self.require_whole_tree(table, scope);
            }
            _ => "is not generated",
        };
        refuse!("the expression of column \"{name}\" cannot be changed, as it {obstacle}")
    }
}
