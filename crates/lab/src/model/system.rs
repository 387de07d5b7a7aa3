//! The report on a user's own system: its schema under its settings.

use pgcliff_catalog::{Oid, Version};
use serde::{Deserialize, Serialize};

use super::judgement::{Advice, Change, Outcome};
use super::report::{Panel, Severity};
use super::schema::{Counts, Finding, Skipped, TreeSummary};

/// What a finding supposes of the workload, for want of the user's queries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Assumption {
    #[default]
    Nothing,
    /// A query of the lab's own making, whose place the user's take.
    Query,
    /// That a query scans every partition.
    FullScan,
    Upsert,
}

/// A place in the user's files that gives rise to a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    pub file: String,
    pub line: usize,
    /// The query or the migration's statement there, with its own severity. None for the schema.
    pub statement: Option<(String, Severity)>,
}

impl Origin {
    pub fn new(file: &str, line: usize, statement: Option<(String, Severity)>) -> Origin {
        Origin { file: file.to_owned(), line, statement }
    }
}

/// How a finding stands with a team's baseline, and with what the team has accepted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Standing {
    /// There is no baseline.
    #[default]
    Open,
    New,
    /// The baseline has it, but milder. The sentence says how.
    Worse(String),
    Known,
    /// With the team's reason.
    Accepted(String),
}

impl Standing {
    /// Whether it can fail a build.
    pub fn counts(&self) -> bool {
        !matches!(self, Standing::Known | Standing::Accepted(_))
    }
}

/// A finding, with what a program needs to track it and to act on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Concern {
    pub finding: Finding,
    /// The kind of cliff.
    pub cause: String,
    /// Tells apart findings of one cause on one table. Mostly empty.
    pub topic: String,
    pub advice: Vec<Advice>,
    pub assumes: Assumption,
    /// The finding's text in brief, where that is long.
    pub brief: Option<String>,
    /// The one to look at first.
    pub origins: Vec<Origin>,
    pub standing: Standing,
    /// What the report's settings lower it to, if they do. `Ok` means that it is gone.
    pub with_settings: Option<Severity>,
}

impl Concern {
    /// One that no lab raised.
    pub fn new(cause: &str, finding: Finding) -> Concern {
        let words = Some(&finding.advice).filter(|words| !words.is_empty());
        let advice = words.map(|words| Advice { cause: cause.to_owned(), ..Advice::new(words, "") });
        Concern::advising(cause, finding, advice.into_iter().collect())
    }

    pub(crate) fn advising(cause: &str, finding: Finding, advice: Vec<Advice>) -> Concern {
        Concern {
            finding,
            cause: cause.to_owned(),
            topic: String::new(),
            advice,
            assumes: Assumption::Nothing,
            brief: None,
            origins: Vec::new(),
            standing: Standing::Open,
            with_settings: None,
        }
    }

    pub fn gist(&self) -> &str {
        self.brief.as_ref().unwrap_or(&self.finding.text)
    }

    /// Makes it no more than information. `why` takes the place of its distance to the next level.
    pub fn play_down(&mut self, why: &str) {
        if self.finding.severity > Severity::Info {
            (self.finding.severity, self.finding.distance) = (Severity::Info, why.to_owned());
        }
    }

    /// The same in every run on the same schema, whatever the figures.
    pub fn id(&self) -> String {
        let table = self.finding.table.as_ref().map_or("", |(_, name)| name);
        [&self.cause, &self.topic, table]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(":")
    }
}

/// Something about which there is neither a finding nor an all-clear.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unexamined {
    /// None where it concerns every lab.
    pub lab: Option<String>,
    pub reason: String,
}

impl Unexamined {
    pub fn by_any_lab(reason: String) -> Unexamined {
        Unexamined { lab: None, reason }
    }
}

/// What the labs say of one table, or of a whole schema.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    pub concerns: Vec<Concern>,
    pub unexamined: Vec<Unexamined>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SettingChange {
    /// As the server knows it.
    pub name: String,
    pub change: Change,
    /// None where it is not set.
    pub now: Option<String>,
    pub restart: bool,
    pub why: String,
    /// The end of `why`, which says what the change costs.
    pub price: String,
}

/// A cliff that a table meets as it gains partitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Milestone {
    pub partitions: u64,
    /// At the pace of the table's bounds, if they are times and its retention lets it get there.
    pub date: Option<String>,
    pub severity: Severity,
    pub cause: String,
    /// What happens there.
    pub label: String,
    pub lab: String,
    /// The lab at that size.
    pub link: String,
}

/// The cliffs that lie ahead of one table, the nearest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forecast {
    pub table: (Oid, String),
    pub leaves: u64,
    /// Where its retention stops it, if it has one.
    pub most_leaves: Option<u64>,
    pub milestones: Vec<Milestone>,
}

impl Forecast {
    pub fn new(table: (Oid, String), leaves: u64) -> Forecast {
        Forecast { table, leaves, most_leaves: None, milestones: Vec::new() }
    }

    /// When the table gets there: a date, that it never does, or nothing if its pace is not known.
    pub fn when(&self, milestone: &Milestone) -> String {
        match self.most_leaves {
            Some(most) if milestone.partitions > most => "not within its retention".to_owned(),
            _ => milestone.date.clone().unwrap_or_default(),
        }
    }
}

/// What was read, and what is missing from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// Follows the version in a sentence, as in "as chosen".
    pub version_reason: String,
    /// In the order in which they ran.
    pub files: Vec<String>,
    /// What was not run, and could add partitions or indexes.
    pub gaps: Vec<Skipped>,
    pub warnings: Vec<String>,
    pub database: Option<String>,
    pub other_databases: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SystemReport {
    pub version: Version,
    pub source: Source,
    pub counts: Counts,
    /// That the import is incomplete, and then the most serious first.
    pub concerns: Vec<Concern>,
    pub unexamined: Vec<Unexamined>,
    pub settings: Vec<SettingChange>,
    pub trees: Vec<TreeSummary>,
    pub forecasts: Vec<Forecast>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
    pub upgrade: Option<Panel>,
}

impl SystemReport {
    pub fn outcome(&self) -> Outcome {
        let worst = self.concerns.iter().map(|concern| concern.finding.severity).max();
        Outcome::of(worst.unwrap_or(Severity::Ok), self.unexamined.is_empty())
    }
}
