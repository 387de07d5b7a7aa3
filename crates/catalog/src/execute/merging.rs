//! What a child's columns must have in common with its parents' (`MergeAttributes`,
//! `MergeAttributesIntoExisting`).

use crate::backend::Backend;
use crate::database::Database;
use crate::error::{Result, refuse};
use crate::objects::{Column, INVALID_OID, Oid};
use crate::parsed::{CreateRelation, ElementDetail, Filling, ObjectKind};
use crate::statement::Element;
use crate::version::Version;

impl Column {
    /// Its type and collation are the other's, as far as they are known.
    pub(super) fn require_alike(&self, other: &Column) -> Result {
        let (Some(own), Some(its)) = (&self.declared, &other.declared) else { return Ok(()) };
        let (Some(left), Some(right)) = (&own.type_name, &its.type_name) else { return Ok(()) };
        // A type of the user's may have been renamed since.
        let is_same = if self.user_type != INVALID_OID && other.user_type != INVALID_OID {
            self.user_type == other.user_type
        } else {
            left.name == right.name
        };
        if !is_same || left.is_array != right.is_array || left.modifiers != right.modifiers {
            refuse!("column \"{}\" would have two different types", self.definition.name);
        } else if own.collation != its.collation {
            refuse!("column \"{}\" would have two different collations", self.definition.name);
        }
        Ok(())
    }

    /// Both are stored, or both virtual, or neither is generated.
    fn require_generated_like(&self, other: &Column) -> Result {
        let kind =
            |column: &Column| column.filling().generation().map(|_| std::mem::discriminant(column.filling()));
        if kind(self) != kind(other) {
            refuse!("column \"{}\" must be generated just as its parent's is", self.definition.name);
        }
        Ok(())
    }
}

impl Backend<'_> {
    pub(super) fn vet_inherited_columns(&self, create: &CreateRelation, parents: &[Oid]) -> Result {
        if parents.is_empty() {
            return Ok(());
        }
        let mut declared: Vec<Column> = Vec::new();
        for pair in create.table.elements.iter().zip(create.elements.iter()) {
            let (Element::Column(definition), ElementDetail::Column(declaration)) = pair else { continue };
            let mut column = Column::new(definition.clone(), true);
            column.declare(declaration, self.user_type_of(declaration));
            self.vet_redeclared(&column, parents, create.table.partition_of.is_some())?;
            declared.push(column);
        }
        for (place, parent) in parents.iter().enumerate().skip(1) {
            for column in self.db.table(*parent).columns.iter() {
                let name = &column.definition.name;
                let is_settled =
                    declared.iter().any(|own| own.definition.name == *name && own.definition.has_default);
                for earlier in
                    parents[..place].iter().filter_map(|earlier| self.db.table(*earlier).column(name))
                {
                    column.require_alike(earlier)?;
                    column.require_generated_like(earlier)?;
                    if let (Some(left), Some(right)) =
                        (column.filling().expression(), earlier.filling().expression())
                        && left.surely_differs(right)
                        && !is_settled
                    {
                        refuse!(
                            "column \"{name}\" inherits two different defaults, and needs one of its own"
                        );
                    }
                }
            }
        }
        Ok(())
    }

    fn vet_redeclared(&self, own: &Column, parents: &[Oid], is_partition: bool) -> Result {
        let name = &own.definition.name;
        let Some(inherited) = parents.iter().find_map(|parent| self.db.table(*parent).column(name)) else {
            let parent = self.db.table(parents[0]);
            if is_partition && !parent.unknown_columns {
                refuse!("table \"{}\" has no column \"{name}\"", parent.name);
            }
            return Ok(());
        };
        own.require_alike(inherited)?;
        match own.filling() {
            Filling::Null => Ok(()),
            Filling::Identity if is_partition => refuse!("a partition cannot have an identity of its own"),
            _ if self.db.version < Version::V16 => Ok(()),
            _ => own.require_generated_like(inherited),
        }
    }
}

impl Database {
    /// What holds of a child and a parent that have just been linked.
    pub(super) fn vet_parent(&self, child: Oid, parent: Oid) -> Result {
        let (below, above) = (self.table(child), self.table(parent));
        for oid in [child, parent] {
            if !matches!(self.kind_of(oid), ObjectKind::Table | ObjectKind::ForeignTable) {
                refuse!("\"{}\" is not a table", self.table(oid).name);
            }
        }
        let is_fit =
            above.is_temporary() == below.is_temporary() || (below.is_temporary() && below.bound.is_none());
        if !is_fit {
            refuse!("only one of \"{}\" and its parent \"{}\" is temporary", below.name, above.name);
        } else if below.of_type().is_some() {
            refuse!("the typed table \"{}\" cannot have a parent", below.name);
        }
        Ok(())
    }

    /// The same for a table that was there before.
    pub(super) fn vet_adopted(&self, child: Oid, parent: Oid) -> Result {
        self.vet_parent(child, parent)?;
        let below = self.table(child);
        for (position, column) in self.table(parent).columns.iter().enumerate() {
            let name = &column.definition.name;
            let Some(own) = below.position_from(position, name).map(|at| &below.columns[at]) else {
                continue;
            };
            own.require_alike(column)?;
            // Before 16 a child may generate what its parent does not.
            let is_generated = column.filling().generation().is_some();
            if self.version >= Version::V16 || (self.version >= Version::V13 && is_generated) {
                own.require_generated_like(column)?;
            }
            if self.version >= Version::V17 && below.bound.is_some() && *own.filling() == Filling::Identity {
                refuse!("a partition cannot have an identity of its own, as \"{name}\" is");
            }
            if let (Some(required), Some(given)) = (&column.not_null, &own.not_null)
                && !required.no_inherit
                && (given.no_inherit || (required.valid && !given.valid))
            {
                refuse!(
                    "the NOT NULL of column \"{name}\" of \"{}\" is weaker than its parent's",
                    below.name
                );
            }
        }
        self.vet_adopted_checks(child, parent)
    }
}
