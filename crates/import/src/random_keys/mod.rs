//! Indexes that lead with a random UUID.
//!
//! A schema says so only where a column's default makes the value. How much that costs hangs on sizes, which
//! only a live database gives, so without them a finding is never more than `info`.

mod hot;
mod words;

use pgcliff_catalog::{Attribute, ConstraintKind, Expression, Hierarchy, Index, Oid, RelationKind};
use pgcliff_lab::format::parse_whole;
use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::system::SystemReport;
use pgcliff_sql::BadFile;

use crate::options::Server;
use crate::system::System;

pub(crate) const SHARED_BUFFERS: &str = "shared_buffers";
/// The server's own, and those of `pgcrypto` and `uuid-ossp`.
const GENERATORS: [&str; 3] = ["gen_random_uuid", "uuidv4", "uuid_generate_v4"];
/// With fewer rows an index is a few megabytes, whatever its keys.
const FEW_ROWS: u64 = 100_000;

/// In bytes. None if neither the user nor the server has said.
pub(crate) fn shared_buffers(server: &Server) -> Result<Option<u64>, BadFile> {
    const PAGE_BYTES: u64 = 8192;
    let Some(text) = server.setting(SHARED_BUFFERS) else { return Ok(None) };
    // As on the server, a plain number counts pages.
    let bytes =
        text.parse::<u64>().ok().map_or_else(|| parse_whole(text), |pages| pages.checked_mul(PAGE_BYTES));
    let refusal = || BadFile(format!("{SHARED_BUFFERS} must be a size such as 8GB, not \"{text}\""));
    bytes.filter(|bytes| *bytes > 0).map(Some).ok_or_else(refusal)
}

/// Whether it is a call of a generator, or a cast of one. A home-made UUID v7 calls one too, but further in.
pub(crate) fn is_random(default: &Expression) -> bool {
    let sql = default.sql().to_ascii_lowercase();
    let mut before_parentheses = sql.split('(').map(str::trim).filter(|words| !["", "cast"].contains(words));
    let function = before_parentheses.next().and_then(|name| name.rsplit('.').next());
    function.is_some_and(|name| GENERATORS.contains(&name.trim_matches(['"', ' '])))
}

pub(crate) fn default_of<'a>(column: &Attribute<'a>) -> Option<&'a Expression> {
    column.default.or(column.domain_default)
}

/// None unless it is a B-tree that starts with a plain column.
pub(crate) fn leading_column(index: &Index) -> Option<&str> {
    let is_btree = crate::indexes::method(&index.definition).is_none();
    index.definition.keys.first()?.column().filter(|_| is_btree).map(|name| &**name)
}

impl System {
    /// Adds a finding for each table that has such an index.
    pub(crate) fn examine_random_keys(&self, server: &Scenario, report: &mut SystemReport) {
        let catalog = &self.schema().catalog;
        let mut undecided = Vec::new();
        for (root, table) in catalog.tables() {
            if table.kind != RelationKind::Table || catalog.parent(root).is_some() {
                continue;
            }
            // An insert through the root takes the root's defaults.
            let random = catalog.columns(root).filter(|column| default_of(column).is_some_and(is_random));
            let random: Vec<&str> = random.map(|column| column.name).collect();
            let has_unknown_key = self.has_key_from_elsewhere(root);
            if random.is_empty() && !has_unknown_key {
                continue;
            }
            let tree = catalog.hierarchy(root);
            if let Some(hot) = self.hot_indexes(&tree, &random) {
                report.concerns.push(words::concern(self, server, root, &hot));
            } else if has_unknown_key && self.rows_of(&tree).is_none_or(|rows| rows >= FEW_ROWS) {
                undecided.push(self.schema().name_of(root));
            }
        }
        report.unexamined.extend(words::undecided(&undecided));
    }

    /// Whether a unique index leads with a UUID that the application makes. One that refers to another
    /// table's key is that table's business.
    fn has_key_from_elsewhere(&self, table: Oid) -> bool {
        let catalog = &self.schema().catalog;
        let refers = |name: &str| {
            catalog.constraints_of(table).any(|constraint| match &constraint.kind {
                ConstraintKind::ForeignKey { definition, .. } => {
                    definition.columns.iter().any(|own| **own == *name)
                }
                _ => false,
            })
        };
        let is_given_uuid = |column: Attribute| {
            let is_uuid = column.base_type.is_some_and(|base| &*base.name == "uuid" && !base.is_array);
            is_uuid && default_of(&column).is_none() && !refers(column.name)
        };
        let unique = catalog
            .indexes_of(table)
            .filter_map(|oid| catalog.index(oid))
            .filter(|index| index.definition.unique);
        unique.filter_map(leading_column).filter_map(|name| catalog.column(table, name)).any(is_given_uuid)
    }

    /// None unless the server has counted the rows of some of its tables.
    pub(crate) fn rows_of(&self, tree: &Hierarchy) -> Option<u64> {
        let stored = tree.nodes.iter().filter(|node| !node.partitioned);
        stored.filter_map(|node| self.rows_in(node.oid)).reduce(u64::saturating_add)
    }

    fn rows_in(&self, table: Oid) -> Option<u64> {
        let table = self.schema().catalog.table(table)?;
        self.server.facts.as_ref()?.relation(&table.schema, &table.name)?.rows
    }
}
