//! What SQL text declares beyond what changes a count: types, defaults, collations and views.
//!
//! Only [`Catalog::execute`] records it. A table that a [`Statement`](crate::Statement) made has none.

use std::rc::Rc;

use crate::catalog::Catalog;
use crate::database::{Database, Flag, Link, Space};
use crate::objects::{Column, ConstraintKind, INVALID_OID, Oid, Table};
use crate::parsed::{Filling, Storage, TriggerUses, TypeDefinition};
use crate::statement::{Expression, Name, QualifiedName};

/// The schema of all that is built in.
pub(crate) const SYSTEM_SCHEMA: &str = "pg_catalog";

/// A type under its name in `pg_type`, so `int4` for `integer` and for `serial`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeName {
    /// `pg_catalog` for a built-in type, and otherwise as it was written.
    pub schema: Option<Name>,
    /// Of an array, its element's.
    pub name: Name,
    /// The numbers in `numeric(10, 2)`.
    pub modifiers: Vec<i32>,
    pub is_array: bool,
}

impl TypeName {
    pub fn is_built_in(&self) -> bool {
        self.schema.as_deref() == Some(SYSTEM_SCHEMA)
    }

    pub(crate) fn qualified(&self) -> QualifiedName {
        QualifiedName { schema: self.schema.clone(), name: self.name.clone() }
    }
}

/// A row of `pg_attribute`, with its default.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attribute<'a> {
    pub name: &'a str,
    /// As it was declared. None if it never was.
    pub type_name: Option<&'a TypeName>,
    /// The same, but for a domain the type that is left under all domains.
    pub base_type: Option<&'a TypeName>,
    /// If the base type is an enum, its labels in their order.
    pub labels: Option<&'a [Name]>,
    /// The column's own or its domain's. None is the database's.
    pub collation: Option<&'a str>,
    pub not_null: bool,
    /// The expression after DEFAULT.
    pub default: Option<&'a Expression>,
    /// That of the nearest of its domains that has one. It counts where the column has none.
    pub domain_default: Option<&'a Expression>,
    /// Whether the server makes its values up: a serial, an identity or a generated column.
    pub is_generated: bool,
}

/// What is written after one part of a key. Names are without their schema.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyOptions {
    pub collation: Option<Name>,
    pub operator_class: Option<Name>,
}

/// A CHECK constraint of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check<'a> {
    pub name: &'a str,
    pub expression: &'a Expression,
    /// False after NOT VALID or NOT ENFORCED: rows may break it, so the planner ignores it.
    pub is_valid: bool,
    pub no_inherit: bool,
}

/// The query behind a view. It is not parsed, and stays as it was written if a table is renamed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    pub query: Name,
    /// The names that stand before AS. The columns after them keep the query's own names.
    pub columns: Vec<Name>,
    /// The search path under which it was made.
    pub search_path: Vec<Name>,
    /// It was made with `security_barrier`.
    pub is_barrier: bool,
}

/// What only some relations have.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Details {
    pub key_options: Vec<KeyOptions>,
    pub view: Option<View>,
    /// The relations that a view surely reads.
    pub reads: Vec<Oid>,
    /// The triggers that were declared on it.
    pub triggers: Vec<(Name, TriggerUses)>,
    /// `reloftype`.
    pub of_type: Option<Oid>,
    pub storage: Storage,
}

impl Expression {
    /// Stands in [`Expression::text`] for the next of its names. No SQL text can hold it.
    pub const NAME: char = '\0';

    /// It as SQL, with its columns under their present names.
    pub fn sql(&self) -> String {
        let mut pieces = self.text.split(Expression::NAME);
        let mut sql = pieces.next().unwrap_or_default().to_owned();
        for (name, piece) in self.names.iter().zip(pieces) {
            sql += &format!("\"{}\"{piece}", name.replace('"', "\"\""));
        }
        sql
    }
}

impl Table {
    /// One for each part of the partition key, or none.
    pub fn key_options(&self) -> &[KeyOptions] {
        self.details.as_ref().map_or(&[], |details| &details.key_options)
    }

    /// The query of a view or of a materialized view.
    pub fn view(&self) -> Option<&View> {
        self.details.as_ref()?.view.as_ref()
    }

    /// Whether its columns come from a query, so that it may have others than those that are known.
    pub fn has_unknown_columns(&self) -> bool {
        self.unknown_columns
    }

    pub(crate) fn details_mut(&mut self) -> &mut Details {
        Rc::make_mut(self.details.get_or_insert_default())
    }
}

impl Column {
    pub(crate) fn filling(&self) -> &Filling {
        self.declared.as_ref().map_or(&Filling::Null, |declared| &declared.filling)
    }
}

impl Database {
    pub(crate) fn attribute<'a>(&'a self, column: &'a Column) -> Attribute<'a> {
        let declared = column.declared.as_deref();
        let type_name = declared.and_then(|declared| declared.type_name.as_ref());
        let mut attribute = Attribute {
            name: &column.definition.name,
            type_name,
            base_type: type_name,
            labels: None,
            collation: declared.and_then(|declared| declared.collation.as_deref()),
            not_null: column.not_null.is_some(),
            default: None,
            domain_default: None,
            is_generated: !matches!(column.filling(), Filling::Null | Filling::Default(_)),
        };
        if let Filling::Default(default) = column.filling() {
            attribute.default = Some(default);
        }
        let mut oid = column.user_type;
        while let Some(row) = self.try_type(oid)
            && attribute.base_type.is_some_and(|base| !base.is_array)
        {
            match row.definition.as_deref() {
                Some(TypeDefinition::Domain(base)) => {
                    attribute.base_type = base.type_name.as_ref();
                    attribute.collation = attribute.collation.or(base.collation.as_deref());
                    if let Filling::Default(default) = &base.filling {
                        attribute.domain_default.get_or_insert(default);
                    }
                }
                Some(TypeDefinition::Enum(labels)) => attribute.labels = Some(labels),
                _ => {}
            }
            oid = row.base;
        }
        attribute
    }

    /// A type, or the table whose row type it is. `INVALID_OID` for a type that is built in, or that an extension may have made.
    pub(crate) fn user_type(&self, search_path: &[Name], name: &TypeName) -> Oid {
        if name.is_built_in() {
            return INVALID_OID;
        }
        let name = name.qualified();
        let row_type = || self.resolve(search_path, &name).filter(|oid| self.try_table(*oid).is_some());
        self.find_name(search_path, Space::Types, &name).or_else(row_type).unwrap_or(INVALID_OID)
    }
}

/// Looking at what was declared.
impl Catalog {
    /// A table's columns in their order.
    pub fn columns(&self, table: Oid) -> impl Iterator<Item = Attribute<'_>> {
        let columns = self.table(table).into_iter().flat_map(|table| table.columns.iter());
        columns.map(|column| self.db.attribute(column))
    }

    pub fn column(&self, table: Oid, name: &str) -> Option<Attribute<'_>> {
        Some(self.db.attribute(self.table(table)?.column(name)?))
    }

    /// Whether CREATE TRIGGER has given a table a trigger, or given one to a parent that passes it on.
    pub fn has_user_triggers(&self, table: Oid) -> bool {
        self.table(table).is_some_and(|table| {
            !table.row_triggers.is_empty()
                || table.details.as_ref().is_some_and(|details| !details.triggers.is_empty())
        })
    }

    /// `relrowsecurity`.
    pub fn has_row_security(&self, table: Oid) -> bool {
        self.db.has_flag(table, Flag::RowSecurity)
    }

    /// A table's checks, the inherited ones too.
    pub fn checks(&self, table: Oid) -> impl Iterator<Item = Check<'_>> {
        self.db.linked(Link::Constraints, table).filter_map(|oid| {
            let row = self.db.constraint(oid);
            let ConstraintKind::Check { expression, no_inherit, .. } = &row.kind else { return None };
            let is_valid = !self.db.has_flag(oid, Flag::NotValid);
            Some(Check { name: &row.name, expression, is_valid, no_inherit: *no_inherit })
        })
    }

    /// The labels of the enum that a name means under the current search path, in their order.
    pub fn enum_labels(&self, name: &QualifiedName) -> Option<&[Name]> {
        match self.type_definition(name)? {
            TypeDefinition::Enum(labels) => Some(labels),
            _ => None,
        }
    }

    /// The type that a domain was declared as, which may be another domain.
    pub fn domain_base(&self, name: &QualifiedName) -> Option<&TypeName> {
        match self.type_definition(name)? {
            TypeDefinition::Domain(base) => base.type_name.as_ref(),
            _ => None,
        }
    }

    fn type_definition(&self, name: &QualifiedName) -> Option<&TypeDefinition> {
        let oid = self.db.find_name(self.search_path(), Space::Types, name)?;
        self.db.type_row(oid).definition.as_deref()
    }

    /// The table or index that a name means under another search path, such as a view's.
    pub fn resolve_on(&self, search_path: &[Name], name: &QualifiedName) -> Option<Oid> {
        self.db.resolve(search_path, name)
    }
}
