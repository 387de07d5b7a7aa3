//! What in a schema will make trouble for the job that adds and drops its partitions.
//!
//! Neither finding is more than information unless something shows that it bites: row counts from the catalog
//! query, or a retention of pg_partman's.

use pgcliff_catalog::{Bound, Catalog, Oid, Strategy, Version};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::{counted, ms};
use pgcliff_lab::model::Advice;
use pgcliff_lab::model::system::{Concern, SystemReport};
use pgcliff_lab::schema::{Finding, TreeSummary};
use pgcliff_lab::suite::DIRECTORY;
use pgcliff_lab::suite::stalls::{self, Operation, RowWork};
use pgcliff_lab::{Basis, Figure, Severity};

use crate::names;
use crate::system::System;

/// For a link to the lab, where a table's own are not known.
const ROWS_SUPPOSED: u64 = 1_000_000;

/// One pass over a table whose size is known.
struct Pass {
    rows: u64,
    time: Figure,
}

struct Job<'a> {
    system: &'a System,
    catalog: &'a Catalog,
    tree: &'a TreeSummary,
    calibration: Option<&'a Calibration>,
}

impl System {
    pub(crate) fn examine_nightly_jobs(&self, report: &mut SystemReport, calibration: Option<&Calibration>) {
        for tree in &mut report.trees {
            let job = Job { system: self, catalog: &self.schema().catalog, tree, calibration };
            for mut concern in [job.default_partition(), job.referenced_partitions()].into_iter().flatten() {
                if tree.leaves == 1 {
                    concern.play_down(crate::findings::ONE_PARTITION);
                }
                tree.severity = tree.severity.max(concern.finding.severity);
                report.concerns.push(concern);
            }
        }
    }
}

fn is_by_range(catalog: &Catalog, table: Oid) -> bool {
    catalog
        .table(table)
        .and_then(|table| table.partition_key.as_ref())
        .is_some_and(|key| key.strategy == Strategy::Range)
}

impl Job<'_> {
    /// The first by name, and how many more there are.
    fn named(&self, tables: &[Oid]) -> String {
        let first = self.system.schema().name_of(tables[0]);
        match tables.len() - 1 {
            0 => first,
            more => format!("{first} (and {})", counted(more as f64, "other table")),
        }
    }

    /// None unless the server has counted the rows of some of their leaves.
    fn pass_over(&self, tables: &[Oid], work: RowWork) -> Option<Pass> {
        let facts = self.system.server.facts.as_ref()?;
        let size = |oid: Oid| {
            let table = self.catalog.table(oid).filter(|table| !table.is_partitioned())?;
            let known = facts.relation(&table.schema, &table.name)?;
            Some((known.rows?, known.bytes?))
        };
        let below = tables.iter().flat_map(|table| self.catalog.hierarchy(*table).nodes);
        let (rows, bytes) = below
            .filter_map(|node| size(node.oid))
            .reduce(|sum, size| (sum.0.saturating_add(size.0), sum.1.saturating_add(size.1)))?;
        Some(Pass { rows, time: work.time(rows as f64, bytes as f64, self.calibration) })
    }

    fn concern(
        &self,
        cause: &str,
        text: String,
        pass: Option<&Pass>,
        mut advice: Advice,
        link: String,
    ) -> Concern {
        let distance = match pass {
            Some(pass) => {
                format!("Reading {} takes about {}.", counted(pass.rows as f64, "row"), ms(pass.time.value))
            }
            None => "How long that takes hangs on the rows, which only the catalog query counts.".to_owned(),
        };
        let finding = Finding {
            lab: stalls::LAB.to_owned(),
            severity: pass.map_or(Severity::Ok, |pass| stalls::severity(pass.time.value)).max(Severity::Info),
            table: Some((self.tree.oid, self.tree.name.clone())),
            text,
            basis: pass.map_or(Basis::Exact, |pass| pass.time.basis),
            distance,
            advice: advice.paragraph(),
            link,
        };
        cause.clone_into(&mut advice.cause);
        let mut concern = Concern::new(cause, finding);
        concern.advice = vec![advice];
        concern
    }

    /// Below the top only a range gains partitions. Any other level is made whole, while its default is empty.
    fn default_partitions(&self) -> Vec<Oid> {
        let is_default =
            |oid: &Oid| self.catalog.table(*oid).is_some_and(|table| table.bound == Some(Bound::Default));
        let grows = |parent: Oid| parent == self.tree.oid || is_by_range(self.catalog, parent);
        let below = self.catalog.descendants(self.tree.oid).into_iter();
        below.filter(|oid| is_default(oid) && self.catalog.parent(*oid).is_some_and(grows)).collect()
    }

    fn default_partition(&self) -> Option<Concern> {
        let defaults = Some(self.default_partitions()).filter(|defaults| !defaults.is_empty())?;
        let pass = self.pass_over(&defaults, RowWork::Scan);
        let mut text = format!(
            "Each new partition, even one that is attached, takes ACCESS EXCLUSIVE on the default partition {} and \
             reads all of it. Queries that are not pruned when they are planned stall meanwhile, and while it waits \
             behind a long one. It fails if a row there belongs in the new partition.",
            self.named(&defaults)
        );
        if self.system.schema().version >= Version::V14 {
            text += " DETACH CONCURRENTLY is refused.";
        }
        let advice = Advice::new(
            "Make partitions well ahead, move the default partition's rows into them, and drop it.",
            "A row that fits no partition is then refused.",
        );
        let (shape, rows) = (
            DIRECTORY.parse(&self.tree.link).scenario,
            pass.as_ref().map_or(ROWS_SUPPOSED, |pass| pass.rows),
        );
        let link = Operation::CreatePartition.link(&shape, rows, true);
        Some(self.concern("default_partition", text, pass.as_ref(), advice, link))
    }

    /// Ranges are what ages out. Nothing drops a hash partition, and seldom a list's.
    fn referenced_partitions(&self) -> Option<Concern> {
        let (catalog, root) = (self.catalog, self.tree.oid);
        let keys = catalog.keys_onto(root).into_iter().filter_map(|key| catalog.constraint(key));
        let mut referencing: Vec<Oid> =
            keys.filter(|key| key.parent.is_none()).map(|key| key.table).collect();
        referencing.sort_unstable();
        referencing.dedup();
        if referencing.is_empty()
            || !catalog.descendants(root).into_iter().chain([root]).any(|oid| is_by_range(catalog, oid))
        {
            return None;
        }
        let is_retained =
            self.system.retained.iter().any(|(name, _)| names::find(catalog, name) == Some(root));
        let mut text = format!(
            "{} has a foreign key onto this table{}. DROP TABLE on a partition is refused, and with CASCADE drops the \
             whole key. DETACH searches the referencing table and blocks writes to it, even CONCURRENTLY, and fails \
             if a row still refers to the partition.",
            self.named(&referencing),
            if is_retained { ", whose old partitions pg_partman removes" } else { "" }
        );
        if self.system.schema().version >= Version::V15 {
            text += " Each new partition blocks those writes too, and can deadlock with them.";
        }
        let advice = Advice::new(
            "If old partitions get dropped, drop the foreign key. Where both tables are partitioned alike, a key \
             between each pair of partitions can take its place.",
            "The job must then add one for each new pair; without any, nothing checks the references.",
        );
        let pass = self.pass_over(&referencing, RowWork::ValidateForeignKey);
        let (shape, rows) = (
            DIRECTORY.parse(&self.tree.link).scenario,
            pass.as_ref().map_or(ROWS_SUPPOSED, |pass| pass.rows),
        );
        let link = Operation::DropPartition.link_when_referenced(
            &shape,
            rows,
            !self.default_partitions().is_empty(),
        );
        let mut concern = self.concern("referenced_partitions", text, pass.as_ref(), advice, link);
        if is_retained {
            concern.finding.severity = concern.finding.severity.max(Severity::Warning);
        }
        Some(concern)
    }
}
