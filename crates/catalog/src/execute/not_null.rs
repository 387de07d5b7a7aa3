//! NOT NULL as a constraint (`AdjustNotNullInheritance`). From 18 on it has a name and may be NO INHERIT or
//! NOT VALID. A column has only one, so a second must agree with the first.

use crate::backend::Backend;
use crate::database::{Database, Flag};
use crate::ddl::{Inheritance, Scope};
use crate::error::{Result, refuse};
use crate::objects::{NotNull, Oid};
use crate::parsed::{CreateRelation, Traits};
use crate::statement::{ConstraintDef, Element, KeyKind, Name, Rule};
use crate::version::Version;

impl Backend<'_> {
    pub(super) fn vet_declared_not_nulls(&self, create: &CreateRelation, parents: &[Oid]) -> Result {
        // Each column with the constraint's name, and whether that is NO INHERIT.
        let mut declared: Vec<(&Name, Option<&Name>, bool)> = Vec::new();
        for element in &create.table.elements {
            match element {
                Element::Constraint(ConstraintDef { name, rule: Rule::NotNull { column, no_inherit } }) => {
                    declared.push((column, name.as_ref(), *no_inherit));
                }
                Element::Constraint(ConstraintDef {
                    rule: Rule::Key { kind: KeyKind::Primary, definition },
                    ..
                }) => {
                    declared.extend(definition.key_columns().map(|column| (column, None, false)));
                }
                _ => {}
            }
        }
        for (column, ..) in declared.iter().filter(|(.., no_inherit)| *no_inherit) {
            let passes_on = |parent: &Oid| {
                self.db.table(*parent).column(column).is_some_and(|its| its.passes_on_not_null())
            };
            if parents.iter().any(passes_on) || declared.iter().any(|other| other.0 == *column && !other.2) {
                refuse!("the NOT NULL of column \"{column}\" is both inheritable and NO INHERIT");
            }
        }
        declared.retain(|(_, name, _)| name.is_some() && self.db.version >= Version::V18);
        for (place, (column, name, _)) in declared.iter().enumerate() {
            if declared[..place].iter().any(|other| (other.0 == *column) != (other.1 == *name)) {
                refuse!("the NOT NULL of column \"{column}\" has two names, or shares its name with another");
            }
        }
        Ok(())
    }

    /// ALTER COLUMN ... SET NOT NULL, which validates one of the table's own that is there already. From 18 on,
    /// ONLY makes it NO INHERIT.
    pub(super) fn require_values(&mut self, table: Oid, column: &Name, scope: Scope) -> Result {
        let is_own = self.db.not_null(table, column).is_some_and(|existing| existing.no_inherit);
        if !(is_own && scope == Scope::Only) {
            self.db.vet_not_null(table, column, &Traits { not_valid: true, ..Traits::default() }, false)?;
        }
        let was_inherited = self.db.not_null(table, column).is_some_and(|existing| !existing.local);
        let is_alone = scope == Scope::Only && self.db.version >= Version::V18 && self.db.has_heirs(table);
        self.set_not_null(table, column, None, scope, Inheritance::from_no_inherit(is_alone))?;
        if !was_inherited {
            self.db.validate_not_null(table, column, scope)?;
        }
        Ok(())
    }

    /// ALTER CONSTRAINT ... INHERIT or NO INHERIT.
    pub(super) fn set_inheritance(&mut self, table: Oid, column: &Name, no_inherit: bool) -> Result {
        let own = self.db.table(table);
        if no_inherit && (own.is_partitioned() || self.db.inherits_not_null(table, column)) {
            refuse!("the NOT NULL of column \"{column}\" of \"{}\" cannot be NO INHERIT", own.name);
        }
        let Some(not_null) = self.db.not_null_mut(table, column) else { return Ok(()) };
        not_null.no_inherit = no_inherit;
        if no_inherit {
            for child in self.db.children(table).collect::<Vec<_>>() {
                if let Some(copy) = self.db.not_null_mut(child, column) {
                    copy.local = true;
                }
            }
            return Ok(());
        }
        self.require_values(table, column, Scope::Tree)
    }
}

impl Database {
    /// Whether it is a parent in plain inheritance.
    pub(super) fn has_heirs(&self, table: Oid) -> bool {
        !self.table(table).is_partitioned() && self.children(table).next().is_some()
    }

    pub(super) fn not_null(&self, table: Oid, column: &str) -> Option<&NotNull> {
        self.table(table).column(column)?.not_null.as_ref()
    }

    pub(super) fn not_null_mut(&mut self, table: Oid, column: &str) -> Option<&mut NotNull> {
        self.column_mut(table, column)?.not_null.as_mut()
    }

    /// Whether a new one agrees with those that the table and its children have.
    pub(super) fn vet_not_null(&self, table: Oid, column: &Name, new: &Traits, no_inherit: bool) -> Result {
        for oid in if no_inherit { vec![table] } else { self.descendants(table) } {
            let how = match self.not_null(oid, column) {
                Some(existing) if existing.no_inherit != no_inherit => "differs in NO INHERIT",
                Some(existing) if !existing.valid && !new.not_valid => "is NOT VALID",
                _ => continue,
            };
            refuse!("column \"{column}\" of \"{}\" has a NOT NULL that {how}", self.table(oid).name);
        }
        Ok(())
    }

    /// Before ADD CONSTRAINT ... NOT NULL.
    pub(super) fn vet_not_null_name(&self, table: Oid, column: &Name, name: &Name) -> Result {
        let is_taken = match self.table(table).column(column).filter(|own| own.not_null.is_some()) {
            Some(own) => !own.is_not_null_named(name),
            None => {
                self.column_of_not_null(table, name).is_some() || self.find_constraint(table, name).is_some()
            }
        };
        if is_taken && self.version >= Version::V18 {
            refuse!("the NOT NULL of column \"{column}\" has another name, or \"{name}\" is taken");
        }
        Ok(())
    }

    pub(super) fn validate_not_null(&mut self, table: Oid, column: &Name, scope: Scope) -> Result {
        if self.not_null(table, column).is_some_and(|own| !own.valid && !own.no_inherit) {
            self.require_whole_tree(table, scope)?;
        }
        for oid in self.descendants(table) {
            if self.not_null(oid, column).is_some_and(|not_null| !not_null.valid)
                && let Some(not_null) = self.not_null_mut(oid, column)
            {
                not_null.valid = true;
            }
        }
        Ok(())
    }

    /// Before DROP NOT NULL.
    pub(super) fn vet_nullable(&self, table: Oid, column: &Name) -> Result {
        let identifies = |index: Oid| {
            self.has_flag(index, Flag::ReplicaIdentity)
                && self.index(index).definition.key_columns().any(|key| key == column)
        };
        if self.is_identity(table, column) {
            refuse!("column \"{column}\" is an identity column, and stays NOT NULL");
        } else if self.indexes_of(table).any(identifies) {
            refuse!("column \"{column}\" is in the replica identity, and stays NOT NULL");
        }
        Ok(())
    }
}
