//! Schema changes (`tablecmds.c`). Each file follows one kind of object through the partition tree.
//!
//! One statement seldom makes one row. A partition has its own copy of every column, index, check and
//! foreign key of its parent, so a primary key on a table with 100 partitions is 101 indexes and 101
//! constraints. These copies are what fills the catalogs, and the files here exist to get their number
//! and their OIDs right.
//!
//! A statement that the server would refuse is refused here too, though in our own words. Nothing looks
//! at a table's data or at privileges. Refusals that only SQL text can earn are in `execute`.
//!
//! This file has ALTER TABLE (`ATController`), and what all constraints share.

mod checks;
mod columns;
mod domains;
mod drop;
mod foreign_keys;
mod indexes;
mod inheritance;
mod options;
mod partitions;
mod tables;
mod triggers;

use std::rc::Rc;

use crate::backend::Backend;
use crate::database::{Database, Link, Object};
use crate::error::{Result, refuse};
use crate::objects::{Constraint, ConstraintKind, Oid};
use crate::statement::{Action, ConstraintDef, Name, Persistence, QualifiedName, Rule};
pub(crate) use foreign_keys::TRIGGERS_PER_SIDE;
pub(crate) use options::{DropBehavior, Inheritance, Scope};
pub(crate) use partitions::Detach;
pub(crate) use tables::{MAX_HEAP_ATTRIBUTE_NUMBER, TOAST_RELATIONS, TYPES_PER_TABLE};

/// `AlterTablePass`, as far as it matters here. The server sorts the actions of one ALTER TABLE into
/// passes, so that a foreign key may be written before the unique key that it needs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pass {
    Drop,
    AlterType,
    AddColumn,
    Other,
    AddForeignKey,
    Last,
}

impl Pass {
    pub fn of(action: &Action) -> Pass {
        match action {
            Action::DropColumn { .. } | Action::DropConstraint { .. } | Action::DropNotNull(_) => Pass::Drop,
            Action::AddColumn { .. } => Pass::AddColumn,
            Action::AddConstraint(ConstraintDef { rule: Rule::ForeignKey { .. }, .. }) => Pass::AddForeignKey,
            _ => Pass::Other,
        }
    }
}

impl Backend<'_> {
    pub(crate) fn alter(&mut self, relation: &QualifiedName, scope: Scope, actions: &[Action]) -> Result {
        let oid = self.open(relation)?;
        let mut actions: Vec<&Action> = actions.iter().collect();
        actions.sort_by_cached_key(|action| Pass::of(action) as i64);
        for action in actions {
            self.apply(oid, scope, action)?;
        }
        Ok(())
    }

    pub(crate) fn apply(&mut self, oid: Oid, scope: Scope, action: &Action) -> Result {
        match action {
            Action::Rename(to) => self.rename_relation(oid, to),
            Action::AttachIndex(index) => self.attach_index(oid, index),
            _ if self.db.try_table(oid).is_none() => {
                refuse!("\"{}\" is an index, not a table", self.db.index(oid).name)
            }
            Action::AddColumn { column, if_not_exists: true, .. }
                if self.db.table(oid).column(&column.name).is_some() =>
            {
                Ok(())
            }
            Action::AddColumn { column, constraints, .. } => {
                self.add_column(oid, column, scope)?;
                for constraint in constraints {
                    self.add_constraint(oid, constraint, scope)?;
                }
                Ok(())
            }
            Action::DropColumn { column, if_exists: true, .. }
                if self.db.table(oid).column(column).is_none() =>
            {
                Ok(())
            }
            Action::DropColumn { column, cascade, .. } => {
                self.drop_column(oid, column, scope, DropBehavior::from_cascade(*cascade))
            }
            Action::RenameColumn { from, to } => self.rename_column(oid, from, to),
            Action::DropNotNull(column) => self.drop_not_null(oid, column, scope),
            Action::AddConstraint(constraint) => self.add_constraint(oid, constraint, scope),
            Action::DropConstraint { name, if_exists: true, .. }
                if self.db.find_constraint(oid, name).is_none()
                    && self.db.column_of_not_null(oid, name).is_none() =>
            {
                Ok(())
            }
            Action::DropConstraint { name, cascade, .. } => {
                self.drop_constraint(oid, name, scope, DropBehavior::from_cascade(*cascade))
            }
            Action::RenameConstraint { from, to } => self.rename_constraint(oid, from, to),
            Action::SetSchema(schema) => self.set_schema(oid, schema),
            Action::SetLogged(true) => self.set_persistence(oid, Persistence::Permanent),
            Action::SetLogged(false) => self.set_persistence(oid, Persistence::Unlogged),
            Action::Inherit(parent) => self.inherit(oid, parent),
            Action::NoInherit(parent) => self.no_inherit(oid, parent),
            Action::Attach { partition, bound } => self.attach(oid, partition, bound),
            Action::Detach { partition, concurrently: false } => self.detach(oid, partition, Detach::AtOnce),
            Action::Detach { partition, concurrently: true } => {
                self.detach(oid, partition, Detach::Concurrently)
            }
        }
    }

    pub(crate) fn add_constraint(&mut self, table: Oid, constraint: &ConstraintDef, scope: Scope) -> Result {
        let name = constraint.name.clone();
        match &constraint.rule {
            Rule::NotNull { column, no_inherit } => {
                self.set_not_null(table, column, name, scope, Inheritance::from_no_inherit(*no_inherit))
            }
            Rule::Check { expression, no_inherit } => {
                self.add_check(table, name, expression, scope, Inheritance::from_no_inherit(*no_inherit))
            }
            Rule::Key { kind, definition } => {
                self.define_index(table, name, definition.clone().into(), Some(*kind), scope).map(drop)
            }
            Rule::KeyUsingIndex { kind, index } => self.adopt_index(table, name, index, *kind),
            Rule::ForeignKey { target, definition } => {
                self.add_foreign_key(table, name, target, definition, scope)
            }
        }
    }

    /// `CreateConstraintEntry`.
    fn insert_constraint(&mut self, table: Oid, name: Name, kind: ConstraintKind) -> Result<Oid> {
        let row = Constraint { name, table, kind, parent: None };
        let oid = self.db.add_object(Object::Constraint(Rc::new(row)))?;
        self.db.add_link(Link::Constraints, table, oid);
        self.count_inserted(1);
        self.invalidate_relation(table);
        Ok(oid)
    }

    /// Removes a row, and the foreign-key rows derived from it.
    fn delete_constraint(&mut self, oid: Oid) {
        let Some(constraint) = self.db.try_constraint(oid).cloned() else { return };
        for derived in self.db.list(Link::DerivedKeys, oid) {
            self.delete_constraint(derived);
        }
        if let ConstraintKind::ForeignKey { target, .. } = constraint.kind {
            self.db.set_key_parent(oid, None);
            self.db.remove_link(Link::Referencing, target, oid);
            self.db.remove_link(Link::ReferencingOriginals, target, oid);
        }
        self.db.list_name(oid, false);
        self.db.remove_link(Link::Constraints, constraint.table, oid);
        *self.db.slot(oid) = None;
        self.count_deleted(1);
        self.invalidate_relation(constraint.table);
    }

    fn drop_constraint(&mut self, table: Oid, name: &Name, scope: Scope, behavior: DropBehavior) -> Result {
        let Some(oid) = self.db.find_constraint(table, name) else {
            return match self.db.column_of_not_null(table, name) {
                Some(column) => self.drop_not_null(table, &column, scope),
                None => refuse!("table \"{}\" has no constraint \"{name}\"", self.db.table(table).name),
            };
        };
        let constraint = self.db.constraint(oid).clone();
        let inherited = match constraint.kind {
            ConstraintKind::Check { .. } => self.db.inherits_check(table, name),
            ConstraintKind::Key { index, .. } => self.db.parent(index).is_some(),
            _ => constraint.parent.is_some(),
        };
        if inherited {
            refuse!(
                "constraint \"{name}\" of \"{}\" is inherited, so it cannot be dropped there",
                self.db.table(table).name
            );
        }
        match constraint.kind {
            ConstraintKind::Check { .. } => self.drop_check(table, oid, scope)?,
            ConstraintKind::Key { index, .. } => self.drop_index(index, behavior)?,
            _ => self.delete_constraint(oid),
        }
        Ok(())
    }

    fn rename_constraint(&mut self, table: Oid, from: &Name, to: &Name) -> Result {
        self.db.require_free_constraint_name(table, to)?;
        let Some(oid) = self.db.find_constraint(table, from) else {
            let Some(column) = self.db.column_of_not_null(table, from) else {
                refuse!("table \"{}\" has no constraint \"{from}\"", self.db.table(table).name)
            };
            for table in self.db.descendants(table) {
                if let Some(not_null) =
                    self.db.column_mut(table, &column).and_then(|column| column.not_null.as_mut())
                {
                    (not_null.name, not_null.is_unnamed) = (to.clone(), false);
                }
            }
            return Ok(());
        };
        let tables = match self.db.constraint(oid).kind {
            ConstraintKind::Key { index, .. } => return self.rename_relation(index, to),
            ConstraintKind::Check { no_inherit: false, .. } => self.db.descendants(table),
            _ => vec![table],
        };
        for table in tables {
            if let Some(oid) = self.db.find_constraint(table, from) {
                self.db.constraint_mut(oid).name = to.clone();
            }
        }
        self.db.list_name(oid, true);
        Ok(())
    }
}

impl Database {
    fn require_free_constraint_name(&self, table: Oid, name: &Name) -> Result {
        if self.find_constraint(table, name).is_some() {
            refuse!("table \"{}\" already has a constraint \"{name}\"", self.table(table).name);
        }
        Ok(())
    }
}
