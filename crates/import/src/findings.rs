//! Putting each table of a schema, and the schema as a whole, to the labs.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::{Catalog, ConstraintKind, Hierarchy, Oid, RelationKind, Version};
use pgcliff_lab::Severity;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::shape::PG;
use pgcliff_lab::model::system::{Findings, SystemReport, Unexamined};
use pgcliff_lab::model::{Cache, Inputs, Scenario, Shift};
use pgcliff_lab::suite::REGISTRY;

use crate::nearest::Copies;
use crate::schema::Schema;

/// Only so many different trees are put to the labs, the largest first.
const MAX_TREES: usize = 1000;
/// So many locks fit the fast path on every version, whatever their OIDs.
const FAST_PATH_SLOTS: u64 = 16;
pub(crate) const ONE_PARTITION: &str = "The table has only one partition, so this is no warning.";
pub(crate) const ONE_TREE: Copies = Copies { trees: 1, plain: 0 };
const ONE_PLAIN_TABLE: Copies = Copies { trees: 0, plain: 1 };

struct Examination<'a> {
    schema: &'a Schema,
    server: Scenario,
    calibration: Option<Rc<Calibration>>,
    cache: Cache,
    report: SystemReport,
}

impl Schema {
    /// Finds the cliffs that the schema is near, on a server with the settings of `server`.
    pub fn examine(&self, server: &Scenario, calibration: Option<Rc<Calibration>>) -> SystemReport {
        let catalog = &self.catalog;
        let mut report = SystemReport::default();
        report.version = self.version;
        report.counts = crate::counts::counts(catalog, &self.census);
        report.skipped = self.skipped.clone();
        report.notes = self.notes.clone();
        let server = server.settings_alone().with(PG, self.version);
        let mut examination =
            Examination { schema: self, server, calibration, cache: Cache::default(), report };

        let (trees, plain) = self.trees_and_plain_tables();
        examination.whole_schema(&trees, &plain);
        examination.trees(&trees);
        examination.plain_tables(&plain);

        let Examination { server, mut report, .. } = examination;
        report.concerns.sort_by_key(|concern| Reverse(concern.finding.severity));
        report.settings = server.settings_to_change(&report.concerns);
        report
    }

    /// The largest of each first.
    fn trees_and_plain_tables(&self) -> (Vec<Hierarchy>, Vec<Hierarchy>) {
        let catalog = &self.catalog;
        let (mut trees, mut plain): (Vec<Hierarchy>, Vec<Hierarchy>) = top_tables(catalog)
            .map(|oid| catalog.hierarchy(oid))
            .partition(|tree| tree.nodes[0].partitioned || tree.nodes[0].children > 0);
        trees.sort_by_key(|tree| Reverse((tree.nodes.len(), relations(tree))));
        plain.sort_by_key(|table| Reverse(relations(table)));
        (trees, plain)
    }

    /// What an upgrade changes for the whole schema, and for a query on its largest table.
    pub(crate) fn shifts(
        &self,
        server: &Scenario,
        calibration: Option<Rc<Calibration>>,
        versions: [Version; 2],
    ) -> Vec<Shift> {
        let (trees, plain) = self.trees_and_plain_tables();
        let Some(largest) = trees.first().or(plain.first()) else { return Vec::new() };
        let copies = if trees.is_empty() { ONE_PLAIN_TABLE } else { ONE_TREE };
        let mut inputs = Inputs::from(self.nearest_shape(server, largest, copies));
        (inputs.imported, inputs.calibration) = (Some(self.subject(Some(largest.nodes[0].oid))), calibration);
        REGISTRY.shifts(&inputs, versions)
    }
}

/// The ordinary tables that have no parent.
pub(crate) fn top_tables(catalog: &Catalog) -> impl Iterator<Item = Oid> {
    let tables = catalog.tables().filter(|(_, table)| table.kind == RelationKind::Table);
    tables.map(|(oid, _)| oid).filter(|oid| catalog.parent(*oid).is_none())
}

/// Its tables and their indexes.
fn relations(tree: &Hierarchy) -> u64 {
    tree.nodes.iter().map(|node| 1 + tree.index_count(node)).sum()
}

/// All that the labs read of a tree beside its nearest shape. Only trees that agree in this share findings.
fn fingerprint(catalog: &Catalog, tree: &Hierarchy) -> Vec<u64> {
    let real = |oid: Oid| catalog.real_oid(oid).unwrap_or(oid);
    // Moving every OID by the same amount only renumbers the fast path's groups.
    let origin = (relations(tree) > FAST_PATH_SLOTS).then(|| real(tree.nodes[0].oid));
    let offset = |oid: Oid| origin.map_or(0, |origin| u64::from(real(oid).wrapping_sub(origin)));
    let mut print = Vec::new();
    for node in &tree.nodes {
        let Some(table) = catalog.table(node.oid) else { continue };
        let strategy = table.partition_key.as_ref().map_or(0, |key| 1 + key.strategy as u64);
        let is_default = table.bound == Some(pgcliff_catalog::Bound::Default);
        print.extend([
            offset(node.oid),
            node.children.into(),
            strategy,
            is_default.into(),
            tree.index_count(node),
        ]);
        print.extend(
            [table.column_count(), table.not_null_columns(), catalog.keys_onto(node.oid).len()]
                .map(|count| count as u64),
        );
        for (oid, index) in catalog.indexes_of(node.oid).filter_map(|oid| Some((oid, catalog.index(oid)?))) {
            print.extend([offset(oid), index.definition.keys.len() as u64]);
            print
                .extend([index.definition.unique, index.valid, catalog.parent(oid).is_some()].map(u64::from));
        }
        print.extend(catalog.constraints_of(node.oid).map(|constraint| match constraint.kind {
            ConstraintKind::ForeignKey { target, .. } => 2 + catalog.children(target).count() as u64,
            ConstraintKind::Key { .. } => 1,
            _ => 0,
        }));
    }
    print
}

impl Examination<'_> {
    fn inputs(&self, shape: Scenario, table: Option<Oid>) -> Inputs {
        let mut inputs = Inputs::from(shape);
        inputs.imported = Some(self.schema.subject(table));
        inputs.calibration = self.calibration.clone();
        inputs.cache = self.cache.clone();
        inputs
    }

    fn ask_about(&self, table: &Hierarchy, copies: Copies) -> Findings {
        REGISTRY.findings(
            &self.inputs(self.schema.nearest_shape(&self.server, table, copies), Some(table.nodes[0].oid)),
        )
    }

    /// Returns the worst severity among them.
    fn record(&mut self, findings: &Findings, table: Option<Oid>) -> Severity {
        for concern in &findings.concerns {
            let mut concern = concern.clone();
            concern.finding.table = table.map(|oid| (oid, self.schema.name_of(oid)));
            self.report.concerns.push(concern);
        }
        for part in &findings.unexamined {
            if !self.report.unexamined.contains(part) {
                self.report.unexamined.push(part.clone());
            }
        }
        findings.concerns.iter().map(|concern| concern.finding.severity).max().unwrap_or_default()
    }

    fn leave_out(&mut self, reason: String) {
        self.report.unexamined.push(Unexamined::by_any_lab(reason));
    }

    /// As so many copies of the largest tree, or else of a middling plain table.
    fn whole_schema(&mut self, trees: &[Hierarchy], plain: &[Hierarchy]) {
        let Some(model) = trees.first().or(plain.get(plain.len() / 2)) else {
            return self.leave_out("The schema has no tables.".to_owned());
        };
        let in_trees: u64 = trees.iter().map(|tree| tree.nodes.len() as u64).sum();
        let each = model.nodes.len() as u64;
        let copies = Copies { trees: (in_trees + each / 2) / each, plain: plain.len() as u64 };
        let shape = self.schema.nearest_shape(&self.server, model, copies);
        self.report.concerns.extend(self.schema.suppose_a_pool(&shape));
        self.record(&REGISTRY.findings(&self.inputs(shape, None)), None);
        self.report.upgrade = trees.first().map(|largest| {
            let shape = self.schema.nearest_shape(&self.server, largest, ONE_TREE);
            REGISTRY.upgrade(&self.inputs(shape, Some(largest.nodes[0].oid)))
        });
    }

    fn trees(&mut self, trees: &[Hierarchy]) {
        let mut known: HashMap<(String, Vec<u64>), Findings> = HashMap::new();
        let (mut empty, mut beyond_limit) = (0, 0);
        for tree in trees {
            let root = tree.nodes[0].oid;
            let link = self.schema.nearest_shape(&self.server, tree, ONE_TREE).link();
            let mut summary = self.schema.summary(root, tree, link.clone());
            let kind = (link, fingerprint(&self.schema.catalog, tree));
            if summary.leaves == 0 {
                empty += 1;
            } else if known.len() >= MAX_TREES && !known.contains_key(&kind) {
                beyond_limit += 1;
            } else {
                let findings = known.entry(kind).or_insert_with(|| self.ask_about(tree, ONE_TREE));
                for concern in findings.concerns.iter_mut().filter(|_| summary.leaves == 1) {
                    concern.play_down(ONE_PARTITION);
                }
                summary.severity = self.record(findings, Some(root));
            }
            self.report.trees.push(summary);
        }
        if empty > 0 {
            let tables = counted(empty.into(), "partitioned table");
            self.leave_out(format!("There is nothing to measure in {tables} with no partitions."));
        }
        if beyond_limit > 0 {
            let trees = counted(beyond_limit.into(), "smaller tree");
            self.leave_out(format!(
                "Only the {} largest kinds of tree are examined, which leaves out {trees}.",
                whole(MAX_TREES as u64)
            ));
        }
    }

    /// Plain tables differ in nothing that a lab reads but their indexes' number and OIDs.
    fn plain_tables(&mut self, by_indexes: &[Hierarchy]) {
        let mut known: HashMap<Vec<u64>, Findings> = HashMap::new();
        for table in by_indexes {
            let kind = match relations(table) {
                few @ ..=FAST_PATH_SLOTS => vec![few],
                _ => fingerprint(&self.schema.catalog, table),
            };
            let findings = known.entry(kind).or_insert_with(|| self.ask_about(table, ONE_PLAIN_TABLE));
            self.record(findings, Some(table.nodes[0].oid));
        }
    }
}
