//! Guessing how a generic plan scans each leaf, which changes its size by up to a half.
//!
//! We cost no plan. But a generic one has no values to go by either, so the planner takes an equality or a closed range
//! to keep few rows, and one inequality to keep a third. That decides most cases.

use pgcliff_catalog::{Catalog, KeyPart};
use pgcliff_memory::caches::Access;
use pgcliff_planner::Usage;

use crate::table::Tree;

/// What one more Bitmap Index Scan takes, in nodes of a clause.
const NODES_OF_AN_ARM: usize = 2;

pub(super) struct LeafIndex {
    /// The places of its columns, as far as they are no expressions.
    pub keys: Vec<usize>,
    is_unique: bool,
}

/// The last leaf stands for them all. A partial index seldom applies to a parameter, and a BRIN index is chosen only
/// where statistics show an order, so those are left out.
pub(super) fn leaf_indexes(catalog: &Catalog, tree: &Tree) -> Vec<LeafIndex> {
    let place = |key: &KeyPart| tree.columns.iter().position(|column| Some(&column.name) == key.column());
    let oids = tree.leaf_nodes.last().map_or(&[][..], |node| tree.indexes(&tree.nodes[*node]));
    let definitions = oids.iter().filter_map(|oid| Some(&catalog.index(*oid)?.definition));
    definitions
        .filter(|index| index.predicate.is_none() && !index.options.starts_with("brin"))
        .map(|index| LeafIndex {
            keys: index.keys.iter().map_while(place).collect(),
            is_unique: index.unique,
        })
        .collect()
}

/// The kind of scan, and the nodes of the clauses that its index answers.
pub(super) fn access(usage: &Usage, indexes: &[LeafIndex]) -> (Access, u64) {
    let answered =
        |index: &LeafIndex| usage.tested.iter().filter(|column| index.keys.contains(column)).count();
    let leading = |index: &LeafIndex| index.keys.iter().take_while(|key| usage.tested.contains(key)).count();
    let best = indexes.iter().max_by_key(|index| (leading(index), answered(index)));
    let Some(best) = best.filter(|index| answered(index) > 0) else {
        let (arms, is_indexed) =
            (&usage.tested_in_arms, |column| indexes.iter().any(|index| index.keys.contains(column)));
        return match arms.len() {
            count if count > 0 && arms.iter().all(is_indexed) => {
                (Access::Bitmap, (usage.clause_nodes + NODES_OF_AN_ARM * count) as u64)
            }
            _ => (Access::Sequential, 0),
        };
    };
    let is_fixed = |key| usage.fixed.contains(key);
    let finds_one_row = best.is_unique && best.keys.iter().all(is_fixed);
    // For a third of the rows the plan may be any of the three, and this size lies between the others.
    let is_open_range = answered(best) == 1 && usage.list_items == 0 && !best.keys.iter().any(is_fixed);
    if is_open_range && leading(best) == 0 {
        // It would have to read the whole index too.
        return (Access::Sequential, 0);
    }
    let access =
        if finds_one_row || usage.is_sorted || is_open_range { Access::Index } else { Access::Bitmap };
    (access, (usage.clause_nodes * answered(best) / usage.clauses.max(1)) as u64)
}
