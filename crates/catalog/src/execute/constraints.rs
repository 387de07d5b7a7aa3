//! Adding, validating, altering and renaming constraints of any kind.

use crate::backend::Backend;
use crate::database::{Database, Flag, Link};
use crate::ddl::Scope;
use crate::error::{Result, refuse};
use crate::objects::{ConstraintKind, Oid};
use crate::parsed::{ConstraintChange, ObjectKind, Traits};
use crate::statement::{ConstraintDef, KeyKind, Name, Rule};
use crate::version::Version;

impl Backend<'_> {
    /// ADD CONSTRAINT, or one that stands beside an added column.
    pub(super) fn add_declared(
        &mut self,
        table: Oid,
        constraint: &ConstraintDef,
        traits: &Traits,
        scope: Scope,
    ) -> Result {
        let mut nullable = Vec::new();
        match &constraint.rule {
            Rule::NotNull { column, no_inherit } => {
                self.db.vet_not_null(table, column, traits, *no_inherit)?;
                if let Some(name) = &constraint.name {
                    self.db.vet_not_null_name(table, column, name)?;
                }
                let is_new = self.db.not_null(table, column).is_none();
                if is_new && !no_inherit && self.db.version >= Version::V18 && self.db.has_heirs(table) {
                    self.db.require_whole_tree(table, scope)?;
                }
                if *no_inherit && self.db.table(table).is_partitioned() {
                    refuse!("a partitioned table cannot have a NO INHERIT constraint");
                }
                if traits.not_valid && self.db.version < Version::V18 {
                    refuse!("before version 18 a NOT NULL cannot be NOT VALID");
                } else if traits.not_valid {
                    nullable = self.db.descendants(table);
                    nullable.retain(|oid| self.db.not_null(*oid, column).is_none());
                }
            }
            Rule::Key { kind: KeyKind::Primary, definition } => {
                for column in definition.key_columns() {
                    // A dump names each partition, and need not walk all below it again.
                    if self.db.not_null(table, column).is_none_or(|own| own.no_inherit || !own.valid) {
                        self.db.vet_not_null(table, column, &Traits::default(), false)?;
                    }
                }
            }
            Rule::Check { .. } => self.db.vet_added_check(table, constraint, traits)?,
            Rule::KeyUsingIndex { kind, index } => self.db.vet_adopted_index(table, index, *kind)?,
            Rule::ForeignKey { .. }
                if traits.not_valid
                    && self.db.version < Version::V18
                    && self.db.table(table).is_partitioned() =>
            {
                refuse!("before version 18 a foreign key of a partitioned table cannot be NOT VALID")
            }
            _ => {}
        }
        let first = self.db.next_oid();
        self.add_constraint(table, constraint, scope)?;
        self.db.enforce_merged(table, constraint, traits);
        if let Rule::NotNull { column, .. } = &constraint.rule {
            for oid in nullable {
                if let Some(not_null) = self.db.not_null_mut(oid, column) {
                    not_null.valid = false;
                }
            }
        }
        self.finish_constraint(table, first, constraint, traits)?;
        if matches!(constraint.rule, Rule::ForeignKey { .. }) {
            self.db.validate_adopted_keys(table);
        }
        Ok(())
    }

    /// Vets a constraint that has been made, and notes its traits on its rows, which start at OID `first`.
    pub(super) fn finish_constraint(
        &mut self,
        table: Oid,
        first: Oid,
        constraint: &ConstraintDef,
        traits: &Traits,
    ) -> Result {
        match &constraint.rule {
            Rule::NotNull { .. } => return Ok(()),
            Rule::Check { expression, .. } => {
                self.db.require_readable(table, &expression.names, "a check")?
            }
            Rule::Key { kind, definition } => self.db.vet_index(table, definition, Some(*kind), traits)?,
            Rule::KeyUsingIndex { .. } => {}
            Rule::ForeignKey { target, definition } => {
                let target = self.open_table(target)?;
                self.db.vet_foreign_key(table, target, definition, traits)?;
            }
        }
        if !traits.not_valid && !traits.not_enforced {
            return Ok(());
        }
        for oid in first..self.db.next_oid() {
            let Some(row) = self.db.try_constraint(oid).cloned() else { continue };
            let is_named = constraint.name.as_ref().is_none_or(|name| *name == row.name);
            let is_meant = match (&constraint.rule, &row.kind) {
                (Rule::Check { expression, .. }, ConstraintKind::Check { expression: made, .. }) => {
                    is_named && *expression == **made
                }
                (
                    Rule::ForeignKey { definition, .. },
                    ConstraintKind::ForeignKey { definition: made, .. },
                ) => definition.columns == made.columns && definition.options == made.options,
                _ => false,
            };
            if is_meant {
                self.db.set_flag(oid, Flag::NotValid, true);
                self.db.set_flag(oid, Flag::NotEnforced, traits.not_enforced);
            }
        }
        Ok(())
    }

    pub(super) fn validate_constraint(&mut self, table: Oid, name: &Name, scope: Scope) -> Result {
        let Some(oid) = self.db.find_constraint(table, name) else {
            let column = self.db.not_null_named(table, name)?;
            return self.db.validate_not_null(table, &column, scope);
        };
        let goes_down = match self.db.constraint(oid).kind {
            ConstraintKind::Check { no_inherit, .. } => !no_inherit && self.db.has_flag(oid, Flag::NotValid),
            ConstraintKind::ForeignKey { .. } => false,
            _ => refuse!("constraint \"{name}\" is not of a kind that can be validated"),
        };
        if self.db.has_flag(oid, Flag::NotEnforced) {
            refuse!("constraint \"{name}\" is NOT ENFORCED, so it cannot be validated");
        } else if !goes_down {
            self.db.validate_key(oid);
            return Ok(());
        }
        self.db.require_whole_tree(table, scope)?;
        for table in self.db.descendants(table) {
            if let Some(oid) = self.db.find_constraint(table, name) {
                self.db.set_flag(oid, Flag::NotValid, false);
            }
        }
        Ok(())
    }

    /// `ATExecAlterConstraint`.
    pub(super) fn alter_constraint(
        &mut self,
        table: Oid,
        name: &Name,
        change: &ConstraintChange,
        scope: Scope,
    ) -> Result {
        if scope == Scope::Only && self.db.table(table).is_partitioned() && self.db.version >= Version::V18 {
            refuse!("constraint \"{name}\" must be altered in the partitions too");
        }
        let Some(oid) = self.db.find_constraint(table, name) else {
            let column = self.db.not_null_named(table, name)?;
            return match change {
                ConstraintChange { no_inherit: Some(no_inherit), timing: None, enforced: None } => {
                    self.set_inheritance(table, &column, *no_inherit)
                }
                _ => refuse!("constraint \"{name}\" is not a foreign key"),
            };
        };
        let row = self.db.constraint(oid);
        match row.kind {
            _ if change.no_inherit.is_some() => refuse!("constraint \"{name}\" is not a NOT NULL"),
            ConstraintKind::ForeignKey { .. } if row.parent.is_some() => {
                refuse!("foreign key \"{name}\" is derived from another, which must be altered instead")
            }
            ConstraintKind::ForeignKey { .. } => self.db.alter_foreign_key(oid, change),
            ConstraintKind::Check { .. } if change.timing.is_none() && self.db.version >= Version::V19 => {
                self.db.set_flag(oid, Flag::NotEnforced, change.enforced == Some(false));
                self.db.set_flag(oid, Flag::NotValid, change.enforced == Some(false));
            }
            _ => refuse!("constraint \"{name}\" is not a foreign key"),
        }
        Ok(())
    }
}

impl Database {
    fn not_null_named(&self, table: Oid, name: &Name) -> Result<Name> {
        match self.column_of_not_null(table, name) {
            Some(column) => Ok(column),
            None => refuse!("table \"{}\" has no constraint \"{name}\"", self.table(table).name),
        }
    }

    pub(super) fn require_whole_tree(&self, table: Oid, scope: Scope) -> Result {
        if scope == Scope::Only && self.count_linked(Link::Children, table) > 0 {
            refuse!(
                "this must be done to the children of \"{}\" too, so without ONLY",
                self.table(table).name
            );
        }
        Ok(())
    }

    /// Before RENAME CONSTRAINT.
    pub(super) fn vet_renamed_constraint(&self, table: Oid, name: &Name, scope: Scope) -> Result {
        let (is_inherited, is_passed_on) = match self.column_of_not_null(table, name) {
            Some(column) => {
                let is_own = self.not_null(table, &column).is_some_and(|not_null| not_null.no_inherit);
                (self.inherits_not_null(table, &column), !is_own)
            }
            None => (self.inherits_check(table, name), self.heritable_checks(table).contains(name)),
        };
        if is_inherited {
            refuse!("constraint \"{name}\" is inherited, so it cannot be renamed there");
        }
        if is_passed_on { self.require_whole_tree(table, scope) } else { Ok(()) }
    }

    pub(super) fn require_kind(&self, relation: Oid, kinds: &[ObjectKind]) -> Result {
        let kind = self.kind_of(relation);
        if !kinds.contains(&kind) {
            let name =
                self.try_table(relation).map_or_else(|| &self.index(relation).name, |table| &table.name);
            refuse!("\"{name}\" is {}, not {}", kind.words(), kinds[0].words());
        }
        Ok(())
    }
}
