//! What one run of a statement asks of the caches, before any size is put on it.

use pgcliff_catalog::{Bound, Catalog, Name, Oid, RelationKind};
use pgcliff_memory::caches::{Access, PlannedTable};

use super::access::{access, leaf_indexes};
use crate::analysis::{Purpose, RelationWork, StatementKind};
use crate::bind::Statement;
use crate::plan::{Planner, Read};
use crate::schema::Schema;
use crate::table::Tree;

/// Those of `column = $1`.
const COMPARISON_NODES: u64 = 3;

/// Some of a table's columns. In a table of over 128, each bit stands for several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Columns {
    bits: u128,
    per_bit: u64,
}

impl Columns {
    fn among(count: usize, places: impl Iterator<Item = usize>) -> Columns {
        let per_bit = count.div_ceil(u128::BITS as usize).max(1);
        let bits = places.filter(|place| *place < count).fold(0, |bits, place| bits | 1 << (place / per_bit));
        Columns { bits, per_bit: per_bit as u64 }
    }

    /// Returns how many are new.
    pub fn add(&mut self, other: Columns) -> u64 {
        let new = other.bits & !self.bits;
        self.bits |= new;
        u64::from(new.count_ones()) * other.per_bit
    }
}

/// Tables whose rows the planner estimates, and the columns that it has a use for.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Scanned {
    pub tables: Vec<Oid>,
    pub columns: Columns,
    pub is_changed: bool,
}

/// What [`Caches`](super::Caches) takes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Touched {
    pub(super) is_generic: bool,
    /// Tables, views and indexes.
    pub(super) opened: Vec<Oid>,
    pub(super) named: Vec<Oid>,
    /// Partitions whose constraint is built, and plain tables whose foreign keys are listed.
    pub(super) constrained: Vec<Oid>,
    pub(super) joined: Vec<Oid>,
    pub(super) scanned: Vec<Scanned>,
    /// By the table and the place of the column that they fill.
    pub(super) sequences: Vec<(Oid, Oid)>,
    /// By the table that they read and the name of their key.
    pub(super) key_queries: Vec<((Oid, Name), PlannedTable)>,
    pub(super) planned: Vec<PlannedTable>,
}

impl Touched {
    /// `is_generic` says that its plans are kept.
    pub(crate) fn of(planner: &Planner, statement: &Statement, is_generic: bool) -> Touched {
        let schema = planner.schema;
        let mut touched = Touched { is_generic, named: statement.named.clone(), ..Touched::default() };
        let target = statement.query.change.as_ref().map_or(0, |change| change.table);
        touched.opened = planner.locks.opened().collect();
        touched.sequences = planner.locks.unlisted().map(|place| (target, place)).collect();
        // The planner's reads come first, and in the order of their work.
        let mut works = planner.work.relations.iter();
        for read in &planner.reads {
            match read.scan.purpose {
                Purpose::Insert => touched.route(&schema.catalog, read),
                Purpose::ForeignKey => touched.check(read),
                _ => works.next().into_iter().for_each(|work| touched.plan(schema, statement, read, work)),
            }
        }
        touched
    }

    /// As if each table were the subject of a `SELECT *`.
    pub(super) fn everything(catalog: &Catalog) -> Touched {
        let mut touched = Touched::default();
        for (oid, table) in catalog.tables().filter(|(_, table)| table.kind == RelationKind::Table) {
            touched.opened.push(oid);
            touched.opened.extend(catalog.indexes_of(oid));
            match catalog.parent(oid) {
                None => touched.named.push(oid),
                Some(_) if table.is_partitioned() => touched.constrained.push(oid),
                Some(_) => {}
            }
            if !table.is_partitioned() {
                let columns = Columns::among(table.column_count(), 0..table.column_count());
                touched.scanned.push(Scanned { tables: vec![oid], columns, is_changed: false });
            }
        }
        touched
    }

    /// `ExecFindPartition` tests a row against the constraint of each default partition on its way.
    fn route(&mut self, catalog: &Catalog, read: &Read) {
        let is_default =
            |oid: &Oid| catalog.table(*oid).is_some_and(|table| table.bound == Some(Bound::Default));
        self.constrained.extend(read.tables().filter(is_default));
    }

    fn estimate(&mut self, read: &Read, columns: impl Iterator<Item = usize>) {
        let tree = &read.tree;
        let parents = read.planned.parents.iter().filter(|place| **place != 0);
        self.constrained.extend(parents.map(|place| tree.nodes[*place].oid));
        let mut tables: Vec<Oid> = read.planned.leaves.iter().map(|leaf| tree.leaves[leaf]).collect();
        tables.extend((tree.has_children() && !tree.is_partitioned()).then(|| tree.root()));
        let columns = Columns::among(tree.columns.len(), columns);
        self.scanned.push(Scanned { tables, columns, is_changed: read.scan.purpose == Purpose::Write });
    }

    fn check(&mut self, read: &Read) {
        let mut columns = Vec::new();
        for clause in &read.scan.restrictions {
            clause.each_column(&mut |_, place, _| columns.push(place));
        }
        let mut table = in_plan(&read.tree, read.tables().count() as u64, read.planned.leaves.len() as u64);
        table.clause_nodes = COMPARISON_NODES * read.scan.restrictions.len() as u64;
        (table.access, table.indexed_nodes, table.is_locked) = (Access::Index, table.clause_nodes, true);
        self.key_queries.push(((read.scan.table, read.scan.alias.clone()), table));
        self.named.push(read.scan.table);
        self.estimate(read, columns.into_iter());
    }

    fn plan(&mut self, schema: &Schema, statement: &Statement, read: &Read, work: &RelationWork) {
        let (tree, usage) = (&read.tree, &work.usage);
        let indexes = leaf_indexes(&schema.catalog, tree);
        // Where no column is wanted, any index could answer, and each is costed by its first column.
        let wants_none = usage.outputs.is_empty() && usage.filtered.is_empty();
        let leading = indexes.iter().filter(|_| wants_none).filter_map(|index| index.keys.first().copied());
        self.estimate(read, usage.outputs.iter().chain(&usage.filtered).copied().chain(leading));
        if !tree.has_children() && !usage.is_alone {
            self.joined.push(tree.root());
        }

        let mut table = in_plan(tree, work.leaves_opened + work.parents_opened, work.leaves_kept);
        let change = statement.query.change.as_ref().filter(|_| work.purpose == Purpose::Write);
        let assigned =
            change.filter(|change| change.kind != StatementKind::Delete).map_or(0, |c| c.updates.len());
        table.outputs = usage.outputs.len().max(assigned) as u64 + usage.computed_nodes as u64 / 2;
        table.clause_nodes = usage.clause_nodes as u64;
        table.is_changed = work.purpose == Purpose::Write;
        table.is_locked = statement.query.locks_rows;
        (table.access, table.indexed_nodes) = access(usage, &indexes);
        self.planned.push(table);
    }
}

fn in_plan(tree: &Tree, tables: u64, scans: u64) -> PlannedTable {
    let mut table = PlannedTable::default();
    table.columns = tree.columns.len() as u64;
    table.name_length =
        tree.columns.iter().map(|column| column.name.len() as u64).sum::<u64>() / table.columns.max(1);
    (table.tables, table.scans) = (tables, scans);
    table
}
