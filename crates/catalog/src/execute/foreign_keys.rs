//! What a foreign key asks of its columns (`ATAddForeignKeyConstraint`), and changing its options.

use std::rc::Rc;

use crate::database::{Database, Flag, Link};
use crate::error::{Result, refuse};
use crate::objects::{Column, ConstraintKind, Oid};
use crate::parsed::{
    ConstraintChange, DEFERRABLE, Filling, NOT_ENFORCED, ObjectKind, Traits, WITHOUT_OVERLAPS,
};
use crate::statement::{ForeignKeyDef, Name};

/// Built-in types by the B-tree operator family that compares them with each other.
const FAMILIES: [&[&str]; 17] = [
    &["int2", "int4", "int8"],
    &["numeric"],
    &["float4", "float8"],
    &["text", "varchar", "bpchar", "name"],
    &["date", "timestamp", "timestamptz"],
    &["inet", "cidr"],
    &["uuid"],
    &["bool"],
    &["bytea"],
    &["jsonb"],
    &["int4range"],
    &["int8range"],
    &["daterange"],
    &["tsrange"],
    &["tstzrange"],
    &["int4multirange"],
    &["datemultirange"],
];
/// So many of the first are numbers, of which each is cast to the later ones implicitly.
const NUMBER_FAMILIES: usize = 3;

/// Whether the server would find an equality for the two. With any type that is not listed it may.
fn can_point_at(from: &Column, to: &Column) -> bool {
    let family = |column: &Column| {
        let name = column.declared.as_ref()?.type_name.as_ref().filter(|name| name.is_built_in())?;
        Some((FAMILIES.iter().position(|family| family.contains(&&*name.name))?, name.is_array))
    };
    match (family(from), family(to)) {
        (Some((from, false)), Some((to, false))) if to < NUMBER_FAMILIES => from <= to,
        (Some(from), Some(to)) => from == to,
        _ => true,
    }
}

impl Database {
    pub(super) fn vet_foreign_key(
        &self,
        table: Oid,
        target: Oid,
        key: &ForeignKeyDef,
        traits: &Traits,
    ) -> Result {
        self.require_kind(table, &[ObjectKind::Table])?;
        self.require_kind(target, &[ObjectKind::Table])?;
        let (from, to) = (self.table(table), self.table(target));
        let fits = |index: &Oid| {
            let index = &self.index(*index).definition;
            index.is_referenceable()
                && index.keys.len() == key.target_columns.len()
                && index.key_columns().all(|column| key.target_columns.contains(column))
        };
        let (indexes, wanted): (Vec<Oid>, Vec<&Name>) = match self.primary_key(target) {
            Some(index) if key.target_columns.is_empty() => {
                (vec![index], self.index(index).definition.key_columns().collect())
            }
            _ => (self.indexes_of(target).filter(fits).collect(), key.target_columns.iter().collect()),
        };
        let has = |index: &Oid, option| self.index(*index).definition.options.contains(option);
        if indexes.iter().all(|index| has(index, DEFERRABLE)) {
            refuse!("a foreign key cannot point at a deferrable key, as that of \"{}\" is", to.name);
        } else if indexes.iter().all(|index| has(index, WITHOUT_OVERLAPS) != traits.temporal) {
            refuse!("a foreign key has a PERIOD just if the key that it points at is WITHOUT OVERLAPS");
        }
        for (name, other) in key.columns.iter().zip(wanted) {
            let (Some(column), Some(referenced)) = (from.column(name), to.column(other)) else { continue };
            let enums = self.attribute(column).labels.zip(self.attribute(referenced).labels);
            let are_two_enums = enums.is_some_and(|(own, its)| own != its);
            if are_two_enums || !can_point_at(column, referenced) {
                refuse!(
                    "column \"{name}\" cannot point at \"{other}\" of \"{}\", which has another type",
                    to.name
                );
            }
            match column.filling() {
                Filling::Virtual(_) => refuse!("the virtual column \"{name}\" cannot be in a foreign key"),
                Filling::Stored(_) if traits.writes_columns => {
                    refuse!("the action of this foreign key would write to the generated column \"{name}\"")
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// After ALTER COLUMN TYPE. The order of a longer key's columns is not kept, so only single ones are held.
    pub(super) fn vet_retyped_keys(&self, table: Oid, column: &Name) -> Result {
        for oid in self.linked(Link::Constraints, table).chain(self.linked(Link::ReferencingOriginals, table))
        {
            let row = self.constraint(oid);
            let ConstraintKind::ForeignKey { target, index, definition } = &row.kind else { continue };
            if *target == table && self.index(*index).definition.include.contains(column) {
                refuse!(
                    "column \"{column}\" keeps its type, as it is included in the index that \"{}\" needs",
                    row.name
                );
            }
            if let ([name], Some(other)) =
                (&definition.columns[..], self.index(*index).definition.key_columns().next())
                && (name == column || other == column)
                && let (Some(from), Some(to)) =
                    (self.table(row.table).column(name), self.table(*target).column(other))
                && !can_point_at(from, to)
            {
                refuse!("foreign key \"{}\" cannot compare the new type of \"{column}\"", row.name);
            }
        }
        Ok(())
    }

    /// Before ATTACH: a key that differs from the parent's only in being enforced cannot be taken over or doubled.
    pub(super) fn vet_adopted_keys(&self, child: Oid, parent: Oid) -> Result {
        let keys = |table: Oid| {
            self.constraints_of(table).filter_map(|row| match &row.kind {
                ConstraintKind::ForeignKey { target, definition, .. } => {
                    Some((&row.name, *target, definition))
                }
                _ => None,
            })
        };
        for (name, target, own) in keys(child) {
            let is_enforced = |key: &ForeignKeyDef| !key.options.contains(NOT_ENFORCED);
            let mut alike =
                keys(parent).filter(|(_, other, its)| *other == target && its.columns == own.columns);
            if alike.any(|(.., its)| is_enforced(its) != is_enforced(own)) {
                refuse!("foreign key \"{name}\" must be enforced just as its parent's is");
            }
        }
        Ok(())
    }

    /// With all that is derived from it.
    pub(super) fn validate_key(&mut self, key: Oid) {
        self.set_flag(key, Flag::NotValid, false);
        for derived in self.list(Link::DerivedKeys, key) {
            self.validate_key(derived);
        }
    }

    /// From 18 on a valid key takes over one that is NOT VALID, and validates it.
    pub(super) fn validate_adopted_keys(&mut self, top: Oid) {
        if self.flagged(Flag::NotValid).is_empty() {
            return;
        }
        for key in self
            .row_trigger_reach(top)
            .into_iter()
            .flat_map(|table| self.list(Link::Constraints, table))
            .collect::<Vec<_>>()
        {
            let is_due =
                self.constraint(key).parent.is_some_and(|parent| !self.has_flag(parent, Flag::NotValid));
            if is_due && self.has_flag(key, Flag::NotValid) {
                self.validate_key(key);
            }
        }
    }

    /// Changes a key, and all that is derived from it.
    pub(super) fn alter_foreign_key(&mut self, oid: Oid, change: &ConstraintChange) {
        if let ConstraintKind::ForeignKey { definition, .. } = &mut self.constraint_mut(oid).kind {
            let mut options: Vec<&str> =
                definition.options.split(", ").filter(|option| !option.is_empty()).collect();
            if let Some(timing) = change.timing {
                options.retain(|option| !option.contains("defer"));
                options.extend(timing.words());
            }
            if let Some(enforced) = change.enforced {
                options.retain(|option| *option != NOT_ENFORCED);
                options.extend((!enforced).then_some(NOT_ENFORCED));
            }
            options.sort_unstable();
            let options = options.join(", ").into();
            Rc::make_mut(definition).options = options;
        }
        if let Some(enforced) = change.enforced {
            self.set_flag(oid, Flag::NotEnforced, !enforced);
            self.set_flag(oid, Flag::NotValid, !enforced);
        }
        for derived in self.list(Link::DerivedKeys, oid) {
            self.alter_foreign_key(derived, change);
        }
    }
}
