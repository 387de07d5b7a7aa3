//! Which of a table's indexes on random keys are in use at one time.
//!
//! Partitions by range are taken to fill one after another, so the largest stands for the newest when it is
//! full. So are the children of plain inheritance. Under hash or list, or a range of the random key itself,
//! inserts reach all partitions at once.

use pgcliff_catalog::{Hierarchy, Node, Strategy};

use super::leading_column;
use crate::system::System;

/// What inserts use, below some table.
#[derive(Clone, Default)]
pub(super) struct Hot<'a> {
    pub leaves: u64,
    /// These two are 0 where the server has not counted them.
    pub rows: u64,
    pub bytes: u64,
    /// The first column of each index, on the leaf that has most of them.
    pub indexes: Vec<&'a str>,
}

pub(super) struct HotIndexes<'a> {
    pub hot: Hot<'a>,
    /// These two are of the whole table.
    pub leaves: u64,
    pub rows: Option<u64>,
}

impl<'a> Hot<'a> {
    fn larger(self, other: Hot<'a>) -> Hot<'a> {
        let size = |hot: &Hot| (hot.bytes, hot.indexes.len(), hot.leaves);
        if size(&other) >= size(&self) { other } else { self }
    }

    fn with(self, other: Hot<'a>) -> Hot<'a> {
        Hot {
            leaves: self.leaves + other.leaves,
            rows: self.rows.saturating_add(other.rows),
            bytes: self.bytes.saturating_add(other.bytes),
            indexes: if other.indexes.len() > self.indexes.len() { other.indexes } else { self.indexes },
        }
    }
}

impl System {
    /// None if no index in the tree leads with one of the `random` columns.
    pub(super) fn hot_indexes(&self, tree: &Hierarchy, random: &[&str]) -> Option<HotIndexes<'_>> {
        // Nodes are in depth-first order, so from the end each finds its children on top of the stack.
        let mut stack: Vec<(u32, Hot)> = Vec::new();
        for node in tree.nodes.iter().rev() {
            let first_child =
                stack.iter().rposition(|(level, _)| *level <= node.level).map_or(0, |place| place + 1);
            let children = stack.drain(first_child..).map(|(_, hot)| hot);
            let combine = if self.spreads_inserts(node, random) { Hot::with } else { Hot::larger };
            let hot = children.fold(self.own_indexes(node, random), combine);
            stack.push((node.level, hot));
        }
        let (_, hot) = stack.pop().filter(|(_, hot)| !hot.indexes.is_empty())?;
        let rows = self.rows_of(tree).filter(|_| hot.rows > 0 && hot.bytes > 0);
        Some(HotIndexes { hot, leaves: tree.leaves().count() as u64, rows })
    }

    fn spreads_inserts(&self, node: &Node, random: &[&str]) -> bool {
        let key = self.schema().catalog.table(node.oid).and_then(|table| table.partition_key.as_ref());
        key.is_some_and(|key| {
            let first = key.parts.first().and_then(|part| part.column());
            key.strategy != Strategy::Range || first.is_some_and(|name| random.contains(&&**name))
        })
    }

    /// A partitioned table has no pages, but its indexes say what its partitions will have.
    fn own_indexes(&self, node: &Node, random: &[&str]) -> Hot<'_> {
        let catalog = &self.schema().catalog;
        let mut hot = Hot::default();
        for index in catalog.indexes_of(node.oid).filter_map(|oid| catalog.index(oid)) {
            let Some(column) = leading_column(index).filter(|column| random.contains(column)) else {
                continue;
            };
            hot.indexes.push(column);
            let facts = catalog.table(node.oid).zip(self.server.facts.as_ref());
            let bytes = facts.and_then(|(table, facts)| facts.relation(&table.schema, &index.name)?.bytes);
            hot.bytes = hot.bytes.saturating_add(bytes.unwrap_or(0));
        }
        if !node.partitioned {
            (hot.leaves, hot.rows) = (1, self.rows_in(node.oid).unwrap_or(0));
        }
        hot
    }
}
