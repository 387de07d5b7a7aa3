//! The life of one connection on the regular shape.
//!
//! It reads the first leaves of each table with one `SELECT *`, and then prepares its lookups. All leaves are alike, and
//! so are all tables, so each entry is sized once and multiplied.

use pgcliff_catalog::{Blueprint, Shape, Strategy, Tree, Version};
use pgcliff_memory::caches::{Access, Bound, Index, Load, Nodes, PlannedTable, Sizes, Table};
use pgcliff_planner::{IndexOutline, Outline, TableOutline};

use super::price::{Holding, working_bytes};

/// The lengths of `t0_1_57_i0`, `check0` and `c11`.
const INDEX_NAME: u64 = 10;
const CHECK_NAME: u64 = 6;
const COLUMN_NAME: u64 = 3;
/// The bytes of a bound, such as 5,700, that are not zero.
const BOUND_BYTES: u64 = 2;
const COMPARISON_NODES: usize = 3;
const TRIGGERS_OF_A_KEY: u64 = 2;
/// The places of the key, which has the first index, and of the column that has all the others.
const KEY: usize = 0;
const OTHER: usize = 1;

/// What a connection has done so far.
#[derive(Clone, PartialEq)]
pub struct Life {
    pub version: Version,
    pub shape: Blueprint,
    /// The tables that it has read, the partitioned ones first, and how many leaves of each.
    pub tables_read: u64,
    pub leaves: u64,
    pub prepared: u64,
    pub has_generic_plans: bool,
    /// The bytes of one column's statistics.
    pub statistics: Option<u64>,
}

/// The tables of one level that lie above some leaves, and all their partitions.
#[derive(Clone, Copy, Default)]
struct Level {
    parents: u64,
    partitions: u64,
}

/// Adds `copies` of a node with `leaves` below it, of which the first `wanted` are opened.
fn descend(tree: &Tree, levels: &mut [Level], level: u32, leaves: u64, wanted: u64, copies: u64) {
    let fanout = tree.fanout(level, leaves);
    if fanout == 0 || wanted == 0 || copies == 0 {
        return;
    }
    levels[level as usize].parents += copies;
    levels[level as usize].partitions += copies * fanout;
    let (share, larger, mut left) = (leaves / fanout, leaves % fanout, wanted);
    for (size, children) in [(share + 1, larger), (share, fanout - larger)] {
        let whole = children.min(left / size);
        descend(tree, levels, level + 1, size, size, copies * whole);
        left -= whole * size;
        if whole < children {
            return descend(tree, levels, level + 1, size, left, copies);
        }
    }
}

/// What is opened of one table. A plain table is its own one leaf.
struct Opened {
    leaves: u64,
    levels: Vec<Level>,
}

impl Opened {
    const PLAIN: Opened = Opened { leaves: 1, levels: Vec::new() };

    fn first(shape: &Shape, leaves: u64) -> Opened {
        let mut levels = vec![Level::default(); shape.tree.depth() as usize];
        descend(&shape.tree, &mut levels, 0, shape.tree.leaves(), leaves, 1);
        Opened { leaves, levels }
    }

    fn parents(&self) -> u64 {
        self.levels.iter().map(|level| level.parents).sum()
    }
}

impl Life {
    fn sizes(&self) -> Sizes {
        Sizes::of(self.version)
    }

    fn columns(&self) -> u64 {
        self.shape.columns() + self.shape.nullable
    }

    fn leaf_indexes(&self) -> u64 {
        self.shape.indexes + self.shape.local_indexes
    }

    /// A partitioned table's own indexes are opened from 16 on.
    fn parent_indexes(&self) -> u64 {
        if self.version >= Version::V16 { self.shape.indexes } else { 0 }
    }

    /// Before 12 every partition is opened before any is pruned.
    fn opened(&self, leaves: u64) -> Opened {
        Opened::first(
            &self.shape,
            if self.version >= Version::V12 { leaves } else { self.shape.tree.leaves() },
        )
    }

    fn relation(&self, indexes: u64) -> Load {
        let mut table = Table::default();
        table.columns = self.columns();
        table.has_not_null = self.shape.not_null_columns() > 0;
        table.checks = vec![(CHECK_NAME, Nodes::comparison(Nodes::CONSTANT)); self.shape.checks as usize];
        table.triggers = TRIGGERS_OF_A_KEY * self.shape.foreign_keys;
        table.indexes = indexes;
        self.sizes().table(&table) + self.sizes().index(&Index::btree(1, INDEX_NAME)) * indexes
    }

    fn entries(&self, opened: &Opened) -> Load {
        let (sizes, bound) = (self.sizes(), Bound::new(2, Nodes::number(BOUND_BYTES) * 2));
        let leaf = self.relation(self.leaf_indexes()) + sizes.statistic(self.statistics) * self.columns();
        let mut load =
            sizes.name() + leaf * opened.leaves + self.relation(self.parent_indexes()) * opened.parents();
        for (depth, level) in opened.levels.iter().enumerate() {
            let fanout = level.partitions / level.parents.max(1);
            load += sizes.child(Some((Strategy::Range, bound))) * level.partitions;
            load += sizes.descriptor(
                Strategy::Range,
                fanout,
                Bound::new(fanout * bound.places, bound.values * fanout),
            ) * level.parents;
            if depth > 0 {
                load += sizes.constraint(bound.condition(Strategy::Range) * depth as u64) * level.parents;
            }
        }
        load
    }

    fn lookup(&self, opened: &Opened) -> Load {
        let mut table = PlannedTable::default();
        (table.columns, table.outputs, table.name_length) = (self.columns(), self.columns(), COLUMN_NAME);
        (table.tables, table.scans) = (opened.leaves + opened.parents(), opened.leaves);
        (table.clause_nodes, table.indexed_nodes) = (COMPARISON_NODES as u64, COMPARISON_NODES as u64);
        table.access = match self.leaf_indexes() {
            0 => Access::Sequential,
            _ if self.shape.indexes > 0 => Access::Index,
            _ => Access::Bitmap,
        };
        let plan = if self.has_generic_plans { self.sizes().generic_plan(&[table]) } else { Load::default() };
        self.sizes().statement(&[table]) + plan
    }

    /// What planning a query on the key takes while it runs, and the executor for `scanned` leaves.
    fn working(&self, opened: &Opened, scanned: u64) -> f64 {
        let mut table = TableOutline::default();
        table.partitions = self.shape.tree.leaves() as f64;
        (table.opened, table.kept, table.scanned) =
            (opened.leaves as f64, opened.leaves as f64, scanned as f64);
        table.parents = opened.parents() as f64;
        table.bounds = opened.levels.iter().map(|level| level.partitions).sum::<u64>() as f64;
        table.indexes =
            (opened.leaves * self.leaf_indexes() + opened.parents() * self.parent_indexes()) as f64;
        (table.columns, table.checks) = (self.columns() as f64, self.shape.checks as f64);
        let index = |number| IndexOutline::btree(&[if number == 0 { KEY } else { OTHER }]);
        table.leaf_indexes = (0..self.leaf_indexes()).map(index).collect();
        let usage = &mut table.usage;
        usage.outputs = (0..self.columns() as usize).collect();
        (usage.tested, usage.filtered) = (vec![KEY], vec![KEY]);
        (usage.clauses, usage.clause_nodes, usage.is_alone) = (1, COMPARISON_NODES, true);
        let mut outline = Outline::default();
        outline.tables.push(table);
        working_bytes(&outline, self.version)
    }

    /// The partitioned tables that it has read, and those of them that a generic plan has opened in full.
    fn trees(&self) -> (u64, u64) {
        let read = self.tables_read.min(self.shape.tables);
        (read, if self.has_generic_plans { self.prepared.min(read) } else { 0 })
    }

    pub fn holding(&self) -> Holding {
        let ((trees, in_full), all) = (self.trees(), self.shape.tables + self.shape.plain_tables);
        let (some, whole) = (self.opened(self.leaves), self.opened(self.shape.tree.leaves()));
        // Statement i is on table i, and they start over once each table has one.
        let on_trees = self.prepared / all.max(1) * trees + (self.prepared % all.max(1)).min(trees);
        let load = self.entries(&whole) * in_full
            + self.entries(&some) * (trees - in_full)
            + self.entries(&Opened::PLAIN) * (self.tables_read - trees)
            + self.lookup(&whole) * on_trees
            + self.lookup(&Opened::PLAIN) * (self.prepared - on_trees);
        let reading = match self.tables_read {
            0 => 0.0,
            _ if trees == 0 => self.working(&Opened::PLAIN, 1),
            _ => self.working(&some, self.leaves),
        };
        let planning = if in_full > 0 { self.working(&whole, 1) } else { 0.0 };
        Holding { load: load.in_backend(), working_bytes: reading.max(planning) }
    }

    /// What the ancestor cache adds once an upsert has gone to each leaf that is open.
    pub fn ancestors(&self) -> Load {
        let (trees, in_full) = self.trees();
        let leaves = in_full * self.shape.tree.leaves() + (trees - in_full) * self.leaves;
        self.sizes().ancestors(self.shape.tree.depth().into()) * (leaves * self.shape.indexes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parents_are_those_that_a_walk_of_the_tree_meets() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let tree = Tree::Balanced { leaves: rng.u64(1..200), depth: rng.u32(1..6) };
            let shape = Shape { tree, ..crate::model::Scenario::default().shape() };
            let wanted = rng.u64(1..=shape.tree.leaves());
            let (mut left, mut walked) = (wanted, (0, 0));
            for node in &shape.hierarchy(Version::V18).nodes {
                match node.children {
                    _ if left == 0 => break,
                    0 => left -= 1,
                    children => walked = (walked.0 + 1, walked.1 + u64::from(children)),
                }
            }
            let opened = Opened::first(&shape, wanted);
            let partitions = opened.levels.iter().map(|level| level.partitions).sum::<u64>();
            assert_eq!((opened.parents(), partitions), walked, "{wanted} of {:?}", shape.tree);
        }
    }
}
