//! A comparison in sentences, in tables and in JSON.

use pgcliff_lab::format::{bytes, count, counted, whole};
use pgcliff_lab::model::system::Milestone;
use serde_json::{Value, json};

use super::figures::{LOCKS, PLANNING};
use super::{Built, Candidate, Comparison, Subject};
use crate::audit::Brief;
use crate::document::{Block, Document};
use crate::grow;
use crate::system::System;
use crate::workload::{Entry, Measure};

/// The JSON has them all.
const QUERIES_SHOWN: usize = 20;
const CHARACTERS_OF_A_QUERY: usize = 40;
const NO_FIGURE: &str = "\u{2013}";
const BEFORE_THE_SWAP: &str = "-- That leaves the old table as it is. Copy the rows, and give the new table the old one's grants, triggers,
-- policies and sequences. Then swap them as follows, and make the views on it again.";

/// Where the table is heading as it is partitioned today. Empty unless that is by time.
pub(super) fn growth(system: &System, subject: &Subject, brief: &Brief) -> String {
    let (catalog, days) = (&system.schema().catalog, subject.retention_days as f64);
    let Some(most) = grow::steady_leaves(catalog, subject.oid, days, &system.server.clock) else {
        return String::new();
    };
    let mut retained = system.clone();
    retained.steady_leaves.push((subject.oid, most));
    let forecast = retained.forecast_of(subject.oid, brief.calibration.clone());
    let dated = |milestone: &Milestone| Some(format!("{} on {}", milestone.label, milestone.date.as_ref()?));
    let cliffs: Vec<String> = forecast.milestones.iter().filter_map(dated).collect();
    let start = format!("As it is, {} has {}", subject.table, counted(forecast.leaves as f64, "partition"));
    match &cliffs[..] {
        _ if most <= forecast.leaves => format!("{start}, and this retention lets it grow no further."),
        [] => format!(
            "{start}, and this retention ends its growth at {}, with no new cliff on the way.",
            whole(most)
        ),
        _ => format!(
            "{start}, and this retention ends its growth at {}. On the way lie: {}.",
            whole(most),
            cliffs.join("; ")
        ),
    }
}

impl Candidate {
    /// Its DDL for people. The swap is commented out, since it must wait for the rows.
    pub fn sql(&self) -> String {
        let swap: String =
            self.script.swap.split_terminator(['\n', '\r']).map(|line| format!("-- {line}\n")).collect();
        if swap.is_empty() {
            self.script.ddl.clone()
        } else {
            format!("{}\n{BEFORE_THE_SWAP}\n{swap}", self.script.ddl)
        }
    }

    /// What it asks of the keys and of the server.
    pub fn conditions(&self) -> Vec<Block> {
        let mut blocks = vec![match &self.script.keys[..] {
            [] => Block::Text("No key has to gain a column.".to_owned()),
            keys => Block::List(keys.to_vec()),
        }];
        if let Some(Built { audit, .. }) =
            self.built.as_ref().filter(|built| !built.audit.report.settings.is_empty())
        {
            blocks.push(Block::Text("With it, the whole system wants these settings.".to_owned()));
            blocks.extend(audit.settings_with_price());
        }
        blocks
    }

    fn json(&self, is_recommended: bool) -> Value {
        let limit = |limit: &super::Limit| json!({"id": limit.id, "severity": limit.severity.name(), "text": limit.text});
        let mut object = json!({
            "design": self.design.text(),
            "label": self.design.label(),
            "partitions": self.design.partitions(),
            "recommended": is_recommended,
            "severity": self.outcome.name(),
            "verdict": self.verdict,
            "limits": self.limits.iter().map(limit).collect::<Value>(),
            "keys": self.script.keys,
            "ddl": self.script.ddl,
            "swap_sql": self.script.swap,
            "ok": self.built.is_some(),
            "metrics": {},
            "findings": [],
            "queries": [],
            "settings": [],
        });
        if let Some(Built { audit, figures }) = &self.built {
            let mut whole = audit.json();
            for field in
                ["counts", "findings", "not_examined", "queries", "settings", "connection", "migration"]
            {
                object[field] = whole[field].take();
            }
            object["metrics"] = crate::json::metrics(&figures.measures);
            for (place, rows) in figures.rows_in_reach.iter().enumerate() {
                object["queries"][place]["rows_in_reach"] = json!(rows.map(|rows| rows as u64));
            }
        }
        object
    }
}

impl Comparison {
    pub fn answer(&self) -> String {
        let Subject { table, rows_per_day, retention_days, .. } = &self.subject;
        let case = format!(
            "For {} a day, kept for {}",
            counted(*rows_per_day as f64, "row"),
            counted(*retention_days as f64, "day")
        );
        match self.recommended.map(|place| &self.candidates[place].design) {
            None => format!("None of these designs can be built for {table}."),
            Some(design) if design.partitions() == 0 => {
                format!("{case}, {table} is best with no partitions.")
            }
            Some(design) => {
                format!(
                    "{case}, partition {table} {}: {}.",
                    design.manner(),
                    counted(design.partitions() as f64, "partition")
                )
            }
        }
    }

    fn row(&self, label: String, cell: impl Fn(&Built) -> Option<String>) -> Vec<String> {
        let cells = self
            .candidates
            .iter()
            .map(|candidate| candidate.built.as_ref().and_then(&cell).unwrap_or(NO_FIGURE.to_owned()));
        [label].into_iter().chain(cells).collect()
    }

    fn head(&self, label: &str) -> Vec<String> {
        [label.to_owned()]
            .into_iter()
            .chain(self.candidates.iter().map(|candidate| candidate.design.label()))
            .collect()
    }

    fn first_built(&self) -> Option<&Built> {
        self.candidates.iter().find_map(|candidate| candidate.built.as_ref())
    }

    /// A column for each design, and a last one for what the figures rest on.
    pub fn figures(&self) -> Vec<Vec<String>> {
        let partitions = self.candidates.iter().map(|candidate| whole(candidate.design.partitions()));
        let mut rows =
            vec![self.head("Design"), ["Partitions".to_owned()].into_iter().chain(partitions).collect()];
        rows[0].push("Basis".to_owned());
        rows[1].push(pgcliff_lab::Basis::Exact.name().to_owned());
        for Measure { metric, .. } in self.first_built().iter().flat_map(|built| &built.figures.measures) {
            let find = |built: &Built| Measure::find(&built.figures.measures, metric.key);
            let shown = |measure: Measure| match measure.figure.value {
                // A model's bytes and millions of rows deserve no more digits than these.
                value
                    if measure.range.is_none()
                        && (value >= 1e6 || metric.unit != pgcliff_lab::format::Unit::Count) =>
                {
                    metric.unit.long(value, true)
                }
                _ => measure.shown(),
            };
            let mut row = self.row(metric.label.to_owned(), |built| find(built).map(shown));
            let measures = self.candidates.iter().filter_map(|candidate| find(candidate.built.as_ref()?));
            row.extend(
                measures
                    .map(|measure| measure.figure.basis)
                    .max_by_key(|basis| *basis as u8)
                    .map(|basis| basis.name().to_owned()),
            );
            rows.push(row);
        }
        rows
    }

    /// For each of the user's queries on the table: its locks, its planning, and the rows that it can reach.
    pub fn by_query(&self) -> Block {
        let Some(first) = self.first_built() else { return Block::List(Vec::new()) };
        let entries = first.audit.review.entries();
        let is_opened = |place: &usize| {
            let mut built = self.candidates.iter().filter_map(|candidate| candidate.built.as_ref());
            built.any(|built| built.figures.is_opened_by(&built.audit.review.entries()[*place]))
        };
        let mut places: Vec<usize> =
            first.audit.review.ranking().into_iter().filter(is_opened).take(QUERIES_SHOWN).collect();
        places.sort_unstable();
        let label = |entry: &Entry| {
            let sql: String =
                crate::document::excerpt(&entry.query.sql).chars().take(CHARACTERS_OF_A_QUERY).collect();
            format!("{}: {sql}", entry.query.line)
        };
        let table = |title: &str, cell: &dyn Fn(&Built, usize) -> Option<String>| {
            let rows =
                places.iter().map(|place| self.row(label(&entries[*place]), |built| cell(built, *place)));
            Block::Table([self.head(title)].into_iter().chain(rows).collect())
        };
        let measured = |built: &Built, place: usize, key| {
            Some(Measure::find(&built.audit.review.entries()[place].measures, key)?.shown())
        };
        let body = vec![
            table("Locks, by line", &|built, place| measured(built, place, LOCKS.key)),
            table("Planning", &|built, place| measured(built, place, PLANNING.key)),
            table("Rows in the partitions scanned", &|built, place| {
                built.figures.rows_in_reach[place].map(count)
            }),
        ];
        Block::Fold { title: "Query by query".to_owned(), body }
    }

    /// What the figures suppose, and where the table is heading today.
    pub fn notes(&self) -> Vec<String> {
        let (subject, figures) = (&self.subject, self.first_built().map(|built| &built.figures));
        let mut notes = subject.assumptions.clone();
        notes.push(match &subject.column {
            Some(column) => format!("Intervals are of {column}, and rows are taken to come evenly."),
            None => {
                format!("{} has no column of dates or timestamps, so it has no intervals.", subject.table)
            }
        });
        if figures.is_some_and(|figures| figures.is_supposed) {
            notes.push(
                "No query was given that opens the table, so one that cannot be pruned is supposed."
                    .to_owned(),
            );
        }
        notes.push(match figures.and_then(|figures| figures.inserts.as_ref()) {
            Some(price) => format!(
                "The indexes on random keys have {} of shared_buffers to themselves.",
                bytes(price.buffer_bytes as f64)
            ),
            None => "No B-tree leads with a random UUID, and other keys are taken to be inserted in order."
                .to_owned(),
        });
        notes.extend(Some(self.growth.clone()).filter(|growth| !growth.is_empty()));
        notes
    }

    pub fn document(&self) -> Document {
        let verdict = |candidate: &Candidate| Block::Item {
            outcome: candidate.outcome,
            title: format!("{} ({})", candidate.design.label(), candidate.design.text()),
            body: vec![Block::Text(candidate.verdict.clone())],
        };
        let mut blocks = vec![Block::Text(self.answer()), Block::Table(self.figures())];
        blocks.extend(self.candidates.iter().map(verdict));
        blocks.extend([Block::List(self.notes()), self.by_query()]);
        if let Some(best) = self.recommended.map(|place| &self.candidates[place]) {
            blocks.push(Block::Heading(format!("Building it: {}", best.design.label())));
            blocks.extend(best.conditions());
            blocks.push(Block::Code(best.sql()));
        }
        Document::new(&format!("Designs for {}", self.subject.table), blocks)
    }

    pub fn json(&self) -> Value {
        let designs = self.candidates.iter().enumerate();
        json!({
            "table": self.subject.table,
            "column": self.subject.column,
            "rows_per_day": self.subject.rows_per_day,
            "retention_days": self.subject.retention_days,
            "answer": self.answer(),
            "recommended": self.recommended.map(|place| self.candidates[place].design.text()),
            "notes": self.notes(),
            "designs": designs.map(|(place, candidate)| candidate.json(self.recommended == Some(place))).collect::<Value>(),
        })
    }
}
