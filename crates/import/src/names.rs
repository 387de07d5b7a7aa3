//! Tables' names, as users write them and as SQL needs them.

use pgcliff_catalog::{Catalog, Oid, QualifiedName, Table};

/// `NAMEDATALEN` less its terminator.
const MAX_NAME_BYTES: usize = 63;

pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(crate) fn qualified(table: &Table) -> QualifiedName {
    QualifiedName { schema: Some(table.schema.clone()), name: table.name.clone() }
}

/// A table's name for SQL that we write, with its schema and always in quotes.
pub(crate) fn in_sql(table: &Table) -> String {
    format!("{}.{}", quoted(&table.schema), quoted(&table.name))
}

/// `stem`, cut short where the suffix would not fit.
pub(crate) fn suffixed(stem: &str, suffix: &str) -> String {
    format!("{}{suffix}", &stem[..stem.floor_char_boundary(MAX_NAME_BYTES.saturating_sub(suffix.len()))])
}

/// "a, b, c and 4 more".
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST_NAMED: usize = 3;
    let shown = names.iter().take(MOST_NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_NAMED { format!("{shown} and {} more", names.len() - MOST_NAMED) } else { shown }
}

/// As a report shows it.
pub(crate) fn shown(table: &Table) -> String {
    shown_in(&table.schema, &table.name)
}

pub(crate) fn shown_in(schema: &str, name: &str) -> String {
    if schema == "public" { name.to_owned() } else { format!("{schema}.{name}") }
}

/// The table that a user means by `text`: as a report shows it, as SQL names it, or by its name alone if
/// only one table has that.
pub(crate) fn find(catalog: &Catalog, text: &str) -> Option<Oid> {
    let spellings = [text.to_owned(), text.replace('"', ""), text.to_lowercase()];
    spellings.iter().find_map(|text| {
        let (schema, name) = text.split_once('.').unwrap_or(("public", text));
        let exact = catalog.resolve(&QualifiedName { schema: Some(schema.into()), name: name.into() });
        exact.filter(|oid| catalog.table(*oid).is_some()).or_else(|| {
            let mut namesakes = catalog.tables().filter(|(_, table)| *table.name == **text);
            namesakes.next().filter(|_| namesakes.next().is_none()).map(|(oid, _)| oid)
        })
    })
}
