//! A query's work as the planner's model takes it, with the indexes and checks that the catalog has.

use pgcliff_catalog::{IndexDef, KeyPart, Name, Oid, Strategy, Version};
use pgcliff_planner::{IndexOutline, Outline, Role, TableOutline};
use pgcliff_query::{Analysis, Moment, Purpose, RelationWork, Work};

use super::Pricer;

impl Pricer {
    pub(super) fn outline(&self, analysis: &Analysis, work: &Work) -> Outline {
        let mut outline = Outline::default();
        outline.tables = work.relations.iter().map(|relation| self.table(analysis, relation)).collect();
        if self.inputs.scenario.version() >= Version::V11 {
            self.plan_partitionwise(work, &mut outline.tables);
        }
        outline
    }

    /// The partitions of a table down to the last level whose whole key is among `columns`.
    fn partitions_keyed_by(&self, table: &TableOutline, columns: &[usize]) -> f64 {
        let names: Vec<&str> = self.catalog.columns(table.root).map(|column| column.name).collect();
        let is_given = |part: &KeyPart| {
            part.column().is_some_and(|name| columns.iter().any(|place| names.get(*place) == Some(&&**name)))
        };
        let way_down = self.way_down(table.root);
        let keys: Vec<_> =
            way_down.iter().filter_map(|oid| self.catalog.table(*oid)?.partition_key.as_ref()).collect();
        let inner = (table.parents - 1.0).max(0.0);
        match keys.iter().take_while(|key| key.parts.iter().all(is_given)).count() {
            0 => 0.0,
            levels if levels == keys.len() => inner + table.kept,
            _ => inner,
        }
    }

    fn plan_partitionwise(&self, work: &Work, tables: &mut [TableOutline]) {
        let places: Vec<(usize, f64)> =
            tables.iter().map(|table| (table.usage.level, table.partitions)).collect();
        for table in tables.iter_mut().filter(|table| table.parents > 0.0 && table.role != Role::Unplanned) {
            let on_level = places.iter().filter(|(level, _)| *level == table.usage.level);
            let has_match =
                on_level.clone().filter(|(_, partitions)| *partitions == table.partitions).count() > 1;
            if self.partitionwise_join && work.can_join_partitionwise && has_match {
                let joined = table.usage.joins.iter().filter_map(|link| link.column);
                let equated: Vec<usize> = joined.chain(table.usage.fixed.iter().copied()).collect();
                table.joined_apart = self.partitions_keyed_by(table, &equated);
            }
            // Where the groups are not within partitions, each partition is still aggregated in part.
            let is_still_partitioned = on_level.count() == 1 || table.joined_apart > 0.0;
            if self.partitionwise_aggregate
                && (work.has_group_by || work.has_aggregates)
                && is_still_partitioned
            {
                table.grouped_apart = table.kept + table.parents - 1.0;
            }
        }
    }

    fn table(&self, analysis: &Analysis, work: &RelationWork) -> TableOutline {
        let way_down = self.way_down(work.root);
        let leaf = way_down[way_down.len() - 1];
        let mut table = TableOutline::default();
        table.root = work.root;
        table.role = match work.purpose {
            Purpose::Read => Role::Read,
            Purpose::Write => Role::Changed,
            _ => Role::Unplanned,
        };
        table.partitions = work.partitions as f64;
        table.opened = work.leaves_opened as f64;
        table.kept = work.leaves_kept as f64;
        table.scanned = work.leaves_scanned as f64;
        table.parents = work.parents_opened as f64;
        table.bounds = work.array_slots as f64;
        table.indexes = work.indexes_opened as f64;
        table.columns = work.columns as f64;
        table.checks = self.catalog.checks(leaf).count() as f64;
        table.grows = work.parents_opened > 0 && self.grows(analysis, work, &way_down);
        table.usage = work.usage.clone();
        let columns: Vec<&str> = self.catalog.columns(work.root).map(|column| column.name).collect();
        let indexes = self.catalog.indexes_of(leaf).filter_map(|oid| self.catalog.index(oid));
        table.leaf_indexes = indexes.map(|index| index_outline(&index.definition, &columns)).collect();
        table
    }

    /// From a table to one of its leaves, which stands for them all.
    fn way_down(&self, root: Oid) -> Vec<Oid> {
        std::iter::successors(Some(root), |table| self.catalog.children(*table).next()).collect()
    }

    /// A table gains its partitions on the first level that is by range, or else on its first. A query that keeps
    /// at most half of that level is taken to go on keeping as many.
    fn grows(&self, analysis: &Analysis, work: &RelationWork, way_down: &[Oid]) -> bool {
        if work.purpose == Purpose::Insert {
            return false;
        }
        if 2 * work.leaves_opened > work.partitions {
            return true;
        }
        let strategy = |table: &Oid| Some(self.catalog.table(*table)?.partition_key.as_ref()?.strategy);
        let level = way_down.iter().position(|table| strategy(table) == Some(Strategy::Range)).unwrap_or(0);
        let is_this = |read: &&pgcliff_query::TableRead| {
            (read.root, read.purpose, read.planned.value) == (work.root, work.purpose, work.leaves_opened)
        };
        let Some(read) = analysis.tables.iter().find(is_this).filter(|read| !read.steps.is_empty()) else {
            return false;
        };
        !read.steps.iter().any(|step| step.moment == Moment::Planning && step.level as usize == level)
    }
}

fn index_outline(index: &IndexDef, columns: &[&str]) -> IndexOutline {
    let place = |name: &Name| columns.iter().position(|column| *column == &**name);
    let mut outline = IndexOutline::default();
    outline.keys = index.keys.iter().map(|key| key.column().and_then(place)).collect();
    outline.included = index.include.iter().filter_map(place).collect();
    outline.is_btree = crate::indexes::method(index).is_none();
    outline.predicate =
        index.predicate.as_ref().map(|clause| clause.names.iter().filter_map(place).collect());
    outline
}
