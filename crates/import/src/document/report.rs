//! The report on a system: what was read, what to do, the settings, and then the detail.

use pgcliff_lab::Severity;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::system::{Concern, SystemReport};

use super::{Block, Document, migration, queries, remark_on_unlisted};
use crate::audit::{Audit, Task};
use crate::names::listed;

/// The JSON has those of the smaller tables too.
const FORECASTS_SHOWN: usize = 5;
const FINDINGS_SHOWN_OF_A_TASK: usize = 30;

fn source(report: &SystemReport) -> [Block; 2] {
    let (counts, source) = (&report.counts, &report.source);
    let [tables, leaves, indexes, constraints] = [
        (counts.tables, "table"),
        (counts.leaf_partitions, "leaf partition"),
        (counts.indexes, "index"),
        (counts.constraints, "constraint"),
    ]
    .map(|(count, noun)| counted(count as f64, noun));
    let start = if source.gaps.is_empty() { "" } else { "Incomplete. What could be run makes " };
    let parents = whole(counts.partitioned_tables);
    let database = source.database.as_ref().map_or(String::new(), |name| format!("The database {name}, on "));
    [
        Block::Text(format!("{start}{tables} ({parents} partitioned, {leaves}), {indexes}, {constraints}")),
        Block::Text(format!("{database}PostgreSQL {}, {}.", report.version, source.version_reason)),
    ]
}

impl Task<'_> {
    fn item(&self, body: Vec<Block>) -> Block {
        Block::Item {
            outcome: Outcome::Cliff(self.severity),
            title: format!("{}: {}", self.title, self.subjects()),
            body,
        }
    }

    fn in_brief(&self) -> Block {
        self.item(vec![Block::Text(self.gist()), Block::Text(self.remedy())])
    }

    /// Its findings, with those that say the same of several tables together.
    pub fn alike(&self) -> Vec<Vec<&Concern>> {
        let mut groups: Vec<Vec<&Concern>> = Vec::new();
        let mut places = std::collections::HashMap::new();
        for concern in &self.concerns {
            let place = *places
                .entry((concern.finding.severity.name(), Task::words(concern)))
                .or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(concern);
        }
        groups
    }

    fn in_full(&self) -> Block {
        let told = |alike: &Vec<&Concern>| {
            let (finding, names) = (&alike[0].finding, alike.iter().map(|concern| Task::subject(concern)));
            let (severity, basis) = (finding.severity.name(), finding.basis.name());
            format!("{} ({severity}, {basis}): {}", listed(&names.collect::<Vec<_>>()), Task::words(alike[0]))
        };
        let groups = self.alike();
        let mut findings: Vec<String> = groups.iter().take(FINDINGS_SHOWN_OF_A_TASK).map(told).collect();
        let unlisted: usize = groups.iter().skip(FINDINGS_SHOWN_OF_A_TASK).map(Vec::len).sum();
        findings.extend(remark_on_unlisted(unlisted));
        let mut body = vec![Block::List(findings)];
        // A warning's first piece stands in the summary.
        let told_above =
            usize::from(self.severity >= Severity::Warning && self.concerns[0].standing.counts());
        body.extend(self.advice().iter().skip(told_above).map(|(_, advice)| Block::Text(advice.paragraph())));
        body.push(Block::Link(self.concerns[0].finding.link.clone()));
        Block::Item { outcome: Outcome::Cliff(self.severity), title: self.title.to_owned(), body }
    }
}

/// The cliffs ahead of the tables that have partitions. A parent without any has a finding instead.
fn forecasts(report: &SystemReport) -> Block {
    let mut rows =
        vec![["Table", "Partitions", "Cliff at", "Reached", "What happens"].map(str::to_owned).into()];
    for forecast in report.forecasts.iter().filter(|forecast| forecast.leaves > 0).take(FORECASTS_SHOWN) {
        rows.extend(forecast.milestones.iter().map(|milestone| {
            let what = format!("{} ({})", milestone.severity.name(), milestone.label);
            vec![
                forecast.table.1.clone(),
                whole(forecast.leaves),
                whole(milestone.partitions),
                forecast.when(milestone),
                what,
            ]
        }));
    }
    let note = "These are modelled. Without a retention, the dates assume that no partition is dropped.";
    let body =
        if rows.len() > 1 { vec![Block::Table(rows), Block::Text(note.to_owned())] } else { Vec::new() };
    Block::Fold { title: "Cliffs ahead".to_owned(), body }
}

fn what_was_read(report: &SystemReport) -> Block {
    let source = &report.source;
    let skipped = report.skipped.iter().map(|skipped| {
        let kind = if source.gaps.contains(skipped) { "gap" } else { "skipped" };
        format!("{kind} {}:{}:{}: {}", skipped.file, skipped.line, skipped.column, skipped.reason)
    });
    let mut body = vec![Block::List(skipped.collect())];
    if source.files.len() > 1 {
        body.push(Block::Subheading("Files, in the order in which they ran".to_owned()));
        body.push(Block::List(source.files.clone()));
    }
    Block::Fold { title: "What was read, and what was not".to_owned(), body }
}

impl Audit {
    fn summary(&self) -> Vec<Block> {
        let (tasks, report) = (self.tasks(true), &self.report);
        let (pressing, lesser): (Vec<&Task>, Vec<&Task>) =
            tasks.iter().partition(|task| task.severity >= Severity::Warning);
        let mut blocks = vec![Block::Heading(self.headline())];
        blocks.extend(pressing.into_iter().map(Task::in_brief));
        if !report.settings.is_empty() {
            blocks.push(Block::Heading("Settings to change".to_owned()));
            blocks.extend(self.settings_with_price());
        }
        if !lesser.is_empty() {
            blocks.push(Block::Subheading("For information".to_owned()));
            blocks.push(Block::List(
                lesser.iter().map(|task| format!("{}: {}", task.title, task.subjects())).collect(),
            ));
        }
        blocks.extend(report.unexamined.iter().map(|part| Block::Item {
            outcome: Outcome::NotExamined,
            title: part.lab.clone().unwrap_or("every lab".to_owned()),
            body: vec![Block::Text(part.reason.clone())],
        }));
        blocks.extend(report.notes.iter().map(|note| Block::Text(format!("note: {note}"))));
        blocks
    }

    pub fn document(&self) -> Document {
        let in_full = |title: &str, that_count| Block::Fold {
            title: title.to_owned(),
            body: self.tasks(that_count).iter().map(Task::in_full).collect(),
        };
        let upgrade = self.report.upgrade.iter();
        let mut blocks = [source(&self.report).into(), self.summary()].concat();
        blocks.extend([
            queries::fold(&self.review),
            migration::fold(&self.trace),
            in_full("Each finding", true),
        ]);
        blocks.extend([in_full("Known or accepted", false), forecasts(&self.report)]);
        blocks.extend(
            upgrade.map(|panel| Block::Fold { title: panel.title.clone(), body: Block::of_panel(panel) }),
        );
        blocks.push(what_was_read(&self.report));
        Document::new("pgcliff report", blocks)
    }
}
