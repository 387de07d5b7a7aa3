//! Adding, dropping, renaming and altering columns.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Reliance;
use crate::backend::Backend;
use crate::database::{Database, Flag, Link};
use crate::ddl::{DropBehavior, Scope};
use crate::error::{Result, refuse};
use crate::objects::{Column, ConstraintKind, INVALID_OID, Oid};
use crate::parsed::{ColumnChange, Declaration, Filling, Using};
use crate::statement::{ColumnDef, ColumnType, Name};
use crate::version::Version;

impl Backend<'_> {
    pub(super) fn add_declared_column(
        &mut self,
        table: Oid,
        definition: &ColumnDef,
        declaration: &Rc<Declaration>,
        scope: Scope,
    ) -> Result {
        let mut new = Column::new(definition.clone(), true);
        new.declare(declaration, self.user_type_of(declaration));
        self.db.require_not_within(table, new.user_type)?;
        self.add_column(table, definition, scope)?;
        let tables = self.db.descendants(table);
        let is_identity = declaration.filling == Filling::Identity;
        let shares_identity = self.db.table(table).is_partitioned() && self.db.version >= Version::V17;
        if is_identity && tables.len() > 1 && !shares_identity {
            refuse!(
                "an identity column cannot be added to \"{}\", which has children",
                self.db.table(table).name
            );
        }
        let without_identity = Rc::new(Declaration { filling: Filling::Null, ..(**declaration).clone() });
        for oid in tables {
            let Some(column) = self.db.column_mut(oid, &definition.name) else { continue };
            if column.declared.is_some() {
                // A child that had the column already keeps what it declared.
                column.require_alike(&new)?;
                continue;
            }
            column.declare(
                if is_identity && oid != table { &without_identity } else { declaration },
                new.user_type,
            );
            self.db.note_use(new.user_type, oid);
        }
        self.db.vet_generation(table, &declaration.filling)
    }

    /// The generated columns that read it go first.
    pub(super) fn drop_declared_column(
        &mut self,
        table: Oid,
        name: &Name,
        scope: Scope,
        behavior: DropBehavior,
    ) -> Result {
        for reader in self.db.generated_from(table, name) {
            if behavior == DropBehavior::Restrict {
                refuse!("column \"{reader}\" is generated from this; dropping it needs CASCADE");
            }
            self.drop_column(table, &reader, scope, behavior)?;
        }
        self.drop_triggers_of(table, name, behavior)?;
        let tables = self.db.descendants(table);
        self.drop_column(table, name, scope, behavior)?;
        for table in tables {
            if self.db.try_table(table).is_none_or(|table| table.column(name).is_some()) {
                continue;
            }
            if behavior == DropBehavior::Restrict {
                self.db.require_unread(table, name)?;
                continue;
            }
            // One that may have gone with it must not stand in the way of a later drop.
            for view in self.db.views_reading(table, name, Reliance::Possible) {
                self.db.forget_reads(view);
            }
            self.drop_objects(
                self.db.views_reading(table, name, Reliance::Sure).into_iter().collect(),
                behavior,
            )?;
        }
        Ok(())
    }

    pub(super) fn change_column(
        &mut self,
        table: Oid,
        name: &Name,
        change: &ColumnChange,
        scope: Scope,
    ) -> Result {
        self.db.require_columns(table, [name])?;
        if let Some(column) = self.db.table(table).column(name).filter(|column| column.declared.is_some()) {
            self.db.vet_column_change(table, column, change, scope)?;
        }
        let tables = match change {
            ColumnChange::SetIdentity | ColumnChange::Tune(_) => return Ok(()),
            ColumnChange::AddIdentity | ColumnChange::DropIdentity { .. } => vec![table],
            _ if scope == Scope::Only => vec![table],
            _ => self.db.descendants(table),
        };
        for oid in tables {
            self.change_one_column(oid, name, change)?;
            if matches!(change, ColumnChange::SetType { .. }) {
                self.remake_dependents(oid, name)?;
            }
        }
        Ok(())
    }

    /// A retyped column's indexes are made again without ONLY, and its checks as the parent has them.
    fn remake_dependents(&mut self, table: Oid, column: &Name) -> Result {
        for oid in self.db.list(Link::Indexes, table) {
            let index = self.db.index(oid);
            if !index.valid && index.definition.names().any(|name| name == column) {
                self.complete_index(oid)?;
            }
        }
        for oid in self.db.list(Link::Constraints, table) {
            let row = self.db.constraint(oid);
            let original =
                self.db.parent(table).and_then(|parent| self.db.find_constraint(parent, &row.name));
            if matches!(&row.kind, ConstraintKind::Check { expression, local: false, .. } if expression.names.contains(column))
                && original.is_some_and(|original| self.db.has_flag(original, Flag::NotValid))
            {
                self.db.set_flag(oid, Flag::NotValid, true);
            }
        }
        Ok(())
    }

    fn change_one_column(&mut self, table: Oid, name: &Name, change: &ColumnChange) -> Result {
        let user_type = match change {
            ColumnChange::SetType { type_name, .. } => {
                self.db.user_type(&self.connection.settings.search_path, type_name)
            }
            _ => INVALID_OID,
        };
        let Some(column) = self.db.column_mut(table, name) else { return Ok(()) };
        let filling = match (change, column.filling()) {
            (ColumnChange::SetType { kind, type_name, collation, .. }, _) => {
                (column.definition.kind, column.user_type) = (*kind, user_type);
                let declared = Rc::make_mut(column.declared.get_or_insert_default());
                (declared.type_name, declared.collation) = (Some(type_name.clone()), collation.clone());
                self.db.require_not_within(table, user_type)?;
                self.db.note_use(user_type, table);
                return self.db.vet_retyped_keys(table, name);
            }
            (ColumnChange::SetDefault(default), _) => default.clone().map_or(Filling::Null, Filling::Default),
            (ColumnChange::SetExpression(new), Filling::Stored(_)) => Filling::Stored(new.clone()),
            (ColumnChange::SetExpression(new), Filling::Virtual(_)) => Filling::Virtual(new.clone()),
            (ColumnChange::AddIdentity, _) => Filling::Identity,
            (ColumnChange::DropExpression { .. }, Filling::Stored(_))
            | (ColumnChange::DropIdentity { .. }, Filling::Identity) => Filling::Null,
            _ => return Ok(()),
        };
        column.fill(filling);
        Ok(())
    }
}

impl Database {
    fn vet_column_change(&self, table: Oid, column: &Column, change: &ColumnChange, scope: Scope) -> Result {
        let name = &column.definition.name;
        let is_generated = column.filling().generation().is_some();
        match change {
            ColumnChange::SetType { kind, .. }
                if self.is_identity(table, name) && *kind != ColumnType::Integer =>
            {
                refuse!("the identity column \"{name}\" must stay an integer")
            }
            ColumnChange::SetType { type_name, .. }
                if matches!(column.filling(), Filling::Virtual(_)) && !type_name.is_built_in() =>
            {
                refuse!("the virtual column \"{name}\" must have a built-in type")
            }
            ColumnChange::SetType { using: Using::Casts(_) | Using::Computed, .. } if is_generated => {
                refuse!("the generated column \"{name}\" takes no USING")
            }
            ColumnChange::SetType { .. } => self.vet_retyped(table, name, scope),
            ColumnChange::SetDefault(_) if is_generated || self.is_identity(table, name) => {
                refuse!("column \"{name}\" is generated or an identity, so it has no default")
            }
            ColumnChange::SetExpression(_) | ColumnChange::DropExpression { .. } => {
                self.vet_expression_change(table, column, change, scope)
            }
            ColumnChange::AddIdentity | ColumnChange::SetIdentity | ColumnChange::DropIdentity { .. } => {
                self.vet_identity(table, column, change, scope)
            }
            ColumnChange::SetDefault(_) | ColumnChange::Tune(_) => Ok(()),
        }
    }

    /// `ATPrepAlterColumnType`.
    fn vet_retyped(&self, table: Oid, name: &Name, scope: Scope) -> Result {
        for oid in self.require_sole_source(table, name, scope)? {
            if self.table(oid).is_in_key(name) {
                refuse!("column \"{name}\" is in the partition key of \"{}\"", self.table(oid).name);
            } else if let Some(reader) = self.generated_from(oid, name).first() {
                refuse!("column \"{name}\" keeps its type, as \"{reader}\" is generated from it");
            }
            if let Some(trigger) = self.triggers_reading(oid, name).first() {
                refuse!("column \"{name}\" keeps its type, as trigger \"{trigger}\" reads it");
            }
            self.require_unused_row_type(oid)?;
            self.require_unread(oid, name)?;
        }
        Ok(())
    }

    /// A column changes its name or type in a whole tree at once, which must have it from nowhere else.
    /// Returns that tree.
    pub(super) fn require_sole_source(&self, table: Oid, name: &Name, scope: Scope) -> Result<Vec<Oid>> {
        self.require_whole_tree(table, scope)?;
        let tables = self.descendants(table);
        let inside: FxHashSet<Oid> = tables.iter().copied().collect();
        for oid in &tables {
            let mut outside = self.linked(Link::Parents, *oid).filter(|parent| !inside.contains(parent));
            if outside.any(|parent| self.table(parent).column(name).is_some()) {
                refuse!("column \"{name}\" of \"{}\" is inherited from elsewhere", self.table(*oid).name);
            }
        }
        Ok(tables)
    }

    /// The columns that have a type, or a table's row type, each with its table.
    pub(crate) fn columns_of_type(&self, user_type: Oid) -> Vec<(Oid, Name)> {
        let tables = self.linked(Link::Users, user_type).filter_map(|oid| Some((oid, self.try_table(oid)?)));
        let columns = tables.flat_map(|(oid, table)| table.columns.iter().map(move |column| (oid, column)));
        let typed = columns.filter(|(_, column)| column.user_type == user_type);
        typed.map(|(oid, column)| (oid, column.definition.name.clone())).collect()
    }

    /// `find_composite_type_dependencies`: rows that are stored in other tables' columns cannot be rewritten.
    pub(super) fn require_unused_row_type(&self, table: Oid) -> Result {
        match self.columns_of_type(table).first() {
            Some((user, column)) => refuse!(
                "column \"{column}\" of \"{}\" holds rows of \"{}\"",
                self.table(*user).name,
                self.table(table).name
            ),
            None => Ok(()),
        }
    }

    /// `CheckAttributeType`, as far as one table and the domains over it go.
    fn require_not_within(&self, table: Oid, user_type: Oid) -> Result {
        let mut types = std::iter::successors(Some(user_type), |oid| Some(self.try_type(*oid)?.base));
        if types.any(|oid| oid == table) {
            refuse!("table \"{}\" cannot have a column of its own row type", self.table(table).name);
        }
        Ok(())
    }
}
