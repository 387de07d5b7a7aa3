//! Putting each tree of a schema to each lab.

use std::rc::Rc;

use pgcliff_catalog::{ConstraintKind, Hierarchy, KeyKind, Oid, Strategy};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::whole;
use pgcliff_lab::schema::{Finding, SchemaReport, TreeSummary};
use pgcliff_lab::{Inputs, Kind, Page, Scenario, Severity, first_at, labs};

use crate::importer::Schema;

/// Only so many different trees are put to the labs, the largest first.
const MAX_TREES: usize = 100;
const QUESTIONS: [(Page, &str); 6] = [
    (Page::Locks, ""),
    (Page::Planning, "pruned"),
    (Page::Planning, "unpruned"),
    (Page::Upserts, ""),
    (Page::Maintenance, ""),
    (Page::Allocator, ""),
];

/// Sets a key as near to `value` as its range allows.
fn nearest(scenario: &Scenario, key: &str, value: u64) -> Scenario {
    match scenario.param(key).map(|param| param.kind) {
        Some(Kind::Whole { min, max, .. }) => scenario.with(key, value.clamp(min, max)),
        _ => scenario.clone(),
    }
}

impl Schema {
    fn name_of(&self, oid: Oid) -> String {
        let name = |table: &pgcliff_catalog::Table| {
            if &*table.schema == "public" {
                table.name.to_string()
            } else {
                format!("{}.{}", table.schema, table.name)
            }
        };
        self.catalog.table(oid).map(name).unwrap_or_default()
    }

    /// The regular shape that is nearest to one tree, with the rest of the schema as other rows.
    fn shape_of(&self, root: Oid, tree: &Hierarchy, tables: u64) -> Scenario {
        let catalog = &self.catalog;
        let indexes = tree.index_count(&tree.nodes[0]) * u64::from(tree.nodes[0].partitioned);
        let leaves = tree.leaves().count() as u64;
        let on_leaves = tree.leaves().map(|leaf| tree.index_count(leaf)).sum::<u64>();
        let count = |test: fn(&ConstraintKind) -> bool| {
            catalog.constraints_of(root).filter(|row| test(&row.kind)).count() as u64
        };
        let values = [
            ("tables", tables),
            ("partitions", leaves),
            ("depth", tree.depth().into()),
            ("indexes", indexes),
            ("local_indexes", ((on_leaves + leaves / 2) / leaves.max(1)).saturating_sub(indexes)),
            ("not_null", catalog.table(root).map_or(0, |table| table.not_null_columns() as u64)),
            ("checks", count(|kind| matches!(kind, ConstraintKind::Check { .. }))),
            ("foreign_keys", count(|kind| matches!(kind, ConstraintKind::ForeignKey { .. }))),
        ];
        let has_key = count(|kind| matches!(kind, ConstraintKind::Key { kind: KeyKind::Primary, .. })) > 0;
        let start = Scenario::new(Page::Overview)
            .with_text("pg", self.version.name())
            .with_text("primary_key", &has_key.to_string());
        let shape = values.into_iter().fold(start, |shape, (key, value)| nearest(&shape, key, value));
        let rest =
            self.census.rows().total().saturating_sub(shape.shape().census(catalog.version()).rows().total());
        nearest(&shape, "other_constraints", rest)
    }

    fn finding(&self, inputs: &Inputs, table: Option<Oid>) -> Option<Finding> {
        let (scenario, spec) = (&inputs.scenario, inputs.scenario.spec()?);
        scenario.validate().ok().filter(|()| (spec.lacks)(scenario).is_none())?;
        let severity = Some((spec.severity)(inputs)).filter(|severity| *severity > Severity::Ok)?;
        let (key, noun, last) = if scenario.page == Page::Upserts {
            ("indexes", "indexes", 64)
        } else {
            ("partitions", "partitions", spec.partitions[1])
        };
        let at =
            |level: Severity| first_at(inputs, key, (1, last), &|inputs| (spec.severity)(inputs) >= level);
        let next = Severity::ALL.get(severity as usize + 1).and_then(|next| Some((next, at(*next)?)));
        let distance = match (next, at(severity)) {
            (Some((next, at)), _) => format!(
                "It turns {} at {} {noun}; there are {}.",
                next.name(),
                whole(at),
                whole(scenario.whole(key))
            ),
            (None, Some(at)) => format!(
                "This level starts at {} {noun}; there are {}.",
                whole(at),
                whole(scenario.whole(key))
            ),
            _ => "It is past the cliff.".to_owned(),
        };
        let verdict = (spec.verdict)(inputs);
        let text = if scenario.page == Page::Upserts {
            format!("If upserts name a conflict target: {}", verdict.answer.replacen('E', "e", 1))
        } else {
            verdict.answer
        };
        // The severity of most labs rests on a time, which is the last part of the answer.
        let basis =
            if scenario.page == Page::Locks { verdict.bases.first() } else { verdict.bases.last() }?.1;
        let table = table.map(|oid| (oid, self.name_of(oid)));
        Some(Finding {
            lab: scenario.page.name().to_owned(),
            severity,
            table,
            text,
            basis,
            distance,
            advice: verdict.advice,
            link: scenario.link(),
        })
    }

    fn findings_for(&self, inputs: &Inputs, root: Oid, partitioned: bool) -> Vec<Finding> {
        let has_arbiter = self
            .catalog
            .indexes_of(root)
            .filter_map(|oid| self.catalog.index(oid))
            .any(|index| index.definition.unique && index.valid);
        let ask = |(page, query): (Page, &str)| {
            let mut scenario = inputs.scenario.on_page(page).with_text("query", query).with("key", 50);
            match page {
                Page::Upserts if !partitioned || !has_arbiter => return None,
                // Partitions come and go one at a time far more often than whole trees move.
                Page::Maintenance if partitioned => scenario = scenario.with_text("operation", "partof"),
                Page::Maintenance => return None,
                Page::Planning if !partitioned => scenario = scenario.with_text("layout", "inherit"),
                _ => {}
            }
            self.finding(&Inputs { scenario, ..inputs.clone() }, Some(root))
        };
        QUESTIONS.into_iter().filter_map(ask).collect()
    }

    fn summary(&self, oid: Oid, tree: &Hierarchy, link: String) -> TreeSummary {
        let strategy = match self
            .catalog
            .table(oid)
            .and_then(|table| table.partition_key.as_ref())
            .map(|key| key.strategy)
        {
            Some(Strategy::Range) => "range",
            Some(Strategy::List) => "list",
            Some(Strategy::Hash) => "hash",
            None => "inheritance",
        };
        let (mut levels, mut leaf) = (vec![Vec::<[u32; 3]>::new(); tree.depth() as usize], 0);
        for (i, node) in tree.nodes.iter().enumerate().skip(1) {
            let width = (tree.nodes[i + 1..]
                .iter()
                .take_while(|below| below.level > node.level)
                .filter(|below| below.children == 0)
                .count() as u32)
                .max(1);
            let level = &mut levels[node.level as usize - 1];
            match level.last_mut() {
                Some([first, each, count]) if *each == width && *first + width * *count == leaf => {
                    *count += 1
                }
                _ => level.push([leaf, width, 1]),
            }
            leaf += u32::from(node.children == 0);
        }
        let indexes = tree.leaves().map(|leaf| tree.index_count(leaf)).max().unwrap_or(0);
        TreeSummary {
            oid,
            name: self.name_of(oid),
            strategy: strategy.to_owned(),
            leaves: tree.leaves().count() as u64,
            depth: tree.depth().into(),
            indexes,
            severity: Severity::Ok,
            link,
            levels,
        }
    }

    pub fn report(&self, calibration: Option<Rc<Calibration>>) -> SchemaReport {
        let catalog = &self.catalog;
        let mut report = SchemaReport {
            counts: crate::counts::counts(catalog, &self.census),
            skipped: self.skipped.clone(),
            notes: self.notes.clone(),
            ..SchemaReport::default()
        };
        let roots = catalog.tables().filter(|(oid, table)| {
            catalog.parent(*oid).is_none()
                && (table.is_partitioned() || catalog.children(*oid).next().is_some())
        });
        let mut trees: Vec<(Oid, Hierarchy)> = roots.map(|(oid, _)| (oid, catalog.hierarchy(oid))).collect();
        trees.sort_by_key(|(_, tree)| std::cmp::Reverse(tree.nodes.len()));
        let inputs = |scenario, table| Inputs {
            scenario,
            imported: Some(self.subject(table)),
            calibration: calibration.clone(),
            today: None,
        };

        // Trees of one shape and size have the same findings.
        let mut known: Vec<((String, usize, u64), Vec<Finding>)> = Vec::new();
        let mut unexamined = 0;
        for (oid, tree) in &trees {
            let shape = self.shape_of(*oid, tree, 1);
            let mut summary = self.summary(*oid, tree, shape.link());
            let key =
                (shape.link(), tree.nodes.len(), tree.nodes.iter().map(|node| tree.index_count(node)).sum());
            if summary.leaves > 0 && known.len() < MAX_TREES && !known.iter().any(|entry| entry.0 == key) {
                known.push((
                    key.clone(),
                    self.findings_for(&inputs(shape, Some(*oid)), *oid, tree.nodes[0].partitioned),
                ));
            }
            let found = known.iter().find(|entry| entry.0 == key);
            unexamined += usize::from(found.is_none() && summary.leaves > 0);
            for finding in found.iter().flat_map(|entry| &entry.1) {
                summary.severity = summary.severity.max(finding.severity);
                report
                    .findings
                    .push(Finding { table: Some((*oid, summary.name.clone())), ..finding.clone() });
            }
            report.trees.push(summary);
        }
        if unexamined > 0 {
            report.notes.push(format!("Only the {MAX_TREES} largest kinds of tree were examined; {unexamined} smaller trees were not."));
        }
        let whole_schema = match trees.first() {
            Some((oid, tree)) => {
                report.upgrade =
                    Some(labs::upgrade::panel(&inputs(self.shape_of(*oid, tree, 1), Some(*oid))));
                let below = (tree.nodes.len() as u64 - 1).max(1);
                self.shape_of(*oid, tree, ((self.census.partitions + below / 2) / below).max(1))
            }
            None => nearest(
                &Scenario::default().with_text("pg", self.version.name()).with("tables", 0),
                "other_constraints",
                self.census.constraints.total(),
            ),
        };
        report.findings.splice(0..0, self.finding(&inputs(whole_schema.on_page(Page::Restore), None), None));
        report.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        report
    }
}
