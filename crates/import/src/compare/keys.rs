//! What partitioning does to a table's keys.
//!
//! A unique index of a partitioned table must hold every column that it is partitioned by. One that gains a column
//! guards less, and a foreign key can no longer point at it with the columns that it has.

use pgcliff_catalog::parsed::DEFERRABLE;
use pgcliff_catalog::{
    Catalog, Constraint, ConstraintKind, ForeignKeyDef, IndexDef, KeyKind, KeyPart, Name, Oid,
};

use crate::indexes::{self, column_list};
use crate::names::{in_sql, quoted, shown};

/// What the actions of a foreign key are made of, beside the names of columns.
const ACTION_WORDS: [&str; 9] =
    ["on", "delete", "update", "cascade", "restrict", "set", "null", "default", "match"];

fn missing(index: &IndexDef, needed: &[Name]) -> Vec<Name> {
    needed
        .iter()
        .filter(|column| index.keys.iter().all(|key| key.column() != Some(column)))
        .cloned()
        .collect()
}

fn spoken(index: &IndexDef) -> String {
    let key = |key: &KeyPart| match key {
        KeyPart::Column(name) => name.to_string(),
        KeyPart::Expression(expression) => expression.sql().trim().to_owned(),
    };
    index.keys.iter().map(key).collect::<Vec<_>>().join(", ")
}

/// A unique index with the columns that it has to gain.
pub(super) struct Widening {
    pub statements: String,
    pub words: String,
}

/// For each unique index of `table` that lacks one of the `needed` columns.
pub(super) fn widenings(catalog: &Catalog, table: Oid, needed: &[Name]) -> Vec<Widening> {
    let widening = |oid: Oid| {
        let (index, owner) = (catalog.index(oid)?, catalog.table(table)?);
        let gained = Some(missing(&index.definition, needed))
            .filter(|gained| index.definition.unique && !gained.is_empty())?;
        let mut wider = IndexDef::clone(&index.definition);
        wider.keys.extend(gained.iter().cloned().map(KeyPart::Column));
        wider.include.retain(|column| !gained.contains(column));
        let (name, table_name, kind) = (quoted(&index.name), in_sql(owner), catalog.key_kind(oid));
        let is_primary = kind == Some(KeyKind::Primary);
        let statements = if kind.is_some() {
            let key = if is_primary {
                "PRIMARY KEY".to_owned()
            } else {
                format!("UNIQUE{}", indexes::nulls_sql(&wider))
            };
            let timing =
                if indexes::options(&wider).any(|option| option == DEFERRABLE) { " DEFERRABLE" } else { "" };
            format!(
                "ALTER TABLE {table_name} DROP CONSTRAINT {name},\n  ADD {key} {}{timing};",
                indexes::keys_sql(&wider)
            )
        } else {
            format!(
                "DROP INDEX {}.{name};\n{}",
                quoted(&owner.schema),
                indexes::create_sql(&table_name, &wider)
            )
        };
        let may_be_null =
            |column: &Name| catalog.column(table, column).is_some_and(|column| !column.not_null);
        let words = format!(
            "The {} ({}) has to gain {}, so its present columns alone are no longer kept unique.{}",
            if is_primary { "primary key" } else { "unique key" },
            spoken(&index.definition),
            gained.join(" and "),
            if is_primary && gained.iter().any(may_be_null) {
                " What it gains becomes NOT NULL."
            } else {
                ""
            }
        );
        Some(Widening { statements, words })
    };
    catalog.indexes_of(table).filter_map(widening).collect()
}

/// The catalog has a key's options sorted and in lower case, with any columns of SET NULL unquoted.
fn options_sql(definition: &ForeignKeyDef) -> String {
    let (mut matching, mut actions, mut timing) = (String::new(), String::new(), String::new());
    for option in definition.options.split(", ") {
        let words: Vec<&str> = option.split(' ').take_while(|word| ACTION_WORDS.contains(word)).collect();
        match option {
            "match full" => matching += " MATCH FULL",
            "deferrable" | "initially deferred" | "not enforced" => {
                timing += &format!(" {}", option.to_uppercase())
            }
            _ if words.first() == Some(&"on") => {
                let action = words.join(" ");
                let listed = definition
                    .options
                    .split_once(&format!("{action} ( "))
                    .and_then(|(_, rest)| rest.split_once(" )"));
                let is_listed = |column: &&Name| {
                    listed.is_some_and(|(list, _)| list.split(" , ").any(|name| name == &***column))
                };
                let columns: Vec<Name> = definition.columns.iter().filter(is_listed).cloned().collect();
                actions += &format!(" {}", action.to_uppercase());
                actions.extend((!columns.is_empty()).then(|| format!(" ({})", column_list(&columns))));
            }
            _ => {}
        }
    }
    matching + &actions + &timing
}

/// A foreign key as it was declared, and not as the server derived it for a partition.
pub(super) struct ForeignKey<'a> {
    pub row: &'a Constraint,
    pub target: Oid,
    index: &'a IndexDef,
    definition: &'a ForeignKeyDef,
}

impl<'a> ForeignKey<'a> {
    pub fn of(catalog: &'a Catalog, row: &'a Constraint) -> Option<ForeignKey<'a>> {
        let ConstraintKind::ForeignKey { target, index, definition } = &row.kind else { return None };
        let index = &catalog.index(*index)?.definition;
        row.parent.is_none().then_some(ForeignKey { row, target: *target, index, definition })
    }

    /// Both names are quoted already.
    pub fn add_sql(&self, table: &str, target: &str) -> String {
        let (columns, referenced) = (column_list(&self.definition.columns), &self.definition.target_columns);
        let referenced =
            if referenced.is_empty() { String::new() } else { format!(" ({})", column_list(referenced)) };
        format!(
            "ALTER TABLE {table} ADD CONSTRAINT {}\n  FOREIGN KEY ({columns}) REFERENCES {target}{referenced}{};",
            quoted(&self.row.name),
            options_sql(self.definition)
        )
    }

    /// Why it cannot point at a table that is partitioned by `needed`, if it cannot.
    pub fn loss(&self, catalog: &Catalog, needed: &[Name]) -> Option<String> {
        let gained = Some(missing(self.index, needed)).filter(|gained| !gained.is_empty())?;
        Some(format!(
            "The foreign key {} of {} needs a column for {} too, and is left out here.",
            self.row.name,
            shown(catalog.table(self.row.table)?),
            gained.join(" and ")
        ))
    }
}
