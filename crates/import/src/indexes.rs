//! Reading an index's definition, and writing it as SQL.

use pgcliff_catalog::parsed::NULLS_NOT_DISTINCT;
use pgcliff_catalog::{IndexDef, KeyPart, Name};

use crate::names::quoted;

/// Those that come with the server, and pgvector's.
const OTHER_METHODS: [&str; 8] = ["bloom", "brin", "gin", "gist", "hash", "hnsw", "ivfflat", "spgist"];

pub(crate) fn options(index: &IndexDef) -> impl Iterator<Item = &str> {
    index.options.split(", ").filter(|option| !option.is_empty())
}

/// Its access method. None for btree.
pub(crate) fn method(index: &IndexDef) -> Option<&str> {
    options(index).next().filter(|first| OTHER_METHODS.contains(first))
}

pub(crate) fn column_list(columns: &[Name]) -> String {
    columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ")
}

/// The keys in parentheses, and INCLUDE. The catalog keeps no sort orders, and ties no operator class to its key, so
/// only a lone key has its class.
pub(crate) fn keys_sql(index: &IndexDef) -> String {
    let key = |key: &KeyPart| match key {
        KeyPart::Column(name) => quoted(name),
        KeyPart::Expression(expression) => format!("({})", expression.sql()),
    };
    let mut keys: Vec<String> = index.keys.iter().map(key).collect();
    if let ([only], Some(class)) = (&mut keys[..], options(index).find(|option| option.ends_with("_ops"))) {
        *only += &format!(" {}", quoted(class));
    }
    let include = if index.include.is_empty() {
        String::new()
    } else {
        format!(" INCLUDE ({})", column_list(&index.include))
    };
    format!("({}){include}", keys.join(", "))
}

/// With a space before it, or nothing.
pub(crate) fn nulls_sql(index: &IndexDef) -> &'static str {
    if options(index).any(|option| option == NULLS_NOT_DISTINCT) { " NULLS NOT DISTINCT" } else { "" }
}

/// `table` is quoted already.
pub(crate) fn create_sql(table: &str, index: &IndexDef) -> String {
    let unique = if index.unique { "UNIQUE " } else { "" };
    let using = method(index).map(|method| format!(" USING {method}")).unwrap_or_default();
    let predicate =
        index.predicate.as_ref().map(|clause| format!(" WHERE {}", clause.sql().trim())).unwrap_or_default();
    format!("CREATE {unique}INDEX ON {table}{using} {}{}{predicate};", keys_sql(index), nulls_sql(index))
}
