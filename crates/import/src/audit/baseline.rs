//! An earlier report, against which findings are new, worse or known.
//!
//! Nothing here goes by a file's name, a line or a figure, since those change while the cliffs stay the same.

use std::collections::HashMap;

use pgcliff_lab::Severity;
use pgcliff_lab::model::system::{Concern, Origin, Standing};
use pgcliff_sql::BadFile;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::importer::place;

/// As much of `pgcliff import --json` as is read. Version 0.1 had only `findings`, and no ids in them.
#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
    #[serde(default)]
    gaps: Vec<IgnoredAny>,
    #[serde(default)]
    queries: Vec<Statement>,
    #[serde(default)]
    migration: Vec<Statement>,
}

#[derive(Deserialize)]
struct Finding {
    id: Option<String>,
    lab: String,
    table: Option<String>,
    severity: String,
}

#[derive(Deserialize)]
struct Statement {
    sql: String,
    severity: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Finding(String),
    LabOnTable(String, Option<String>),
    Statement(String),
}

#[derive(Clone)]
pub(super) struct Baseline {
    severities: HashMap<Subject, Severity>,
    gaps: usize,
}

/// Layout, case and digits make no other statement, so tomorrow's partition is today's.
fn likeness(sql: &str) -> Subject {
    let is_telling = |c: &char| !c.is_whitespace() && !c.is_ascii_digit() && *c != ';';
    Subject::Statement(sql.to_lowercase().chars().filter(is_telling).collect())
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Baseline, BadFile> {
        let report: Report = serde_json::from_str(text).map_err(|error| {
            BadFile(format!("a baseline is what pgcliff import --json prints, and this is not: {error}"))
        })?;
        let findings = report.findings.into_iter().map(|Finding { id, lab, table, severity }| {
            (id.map_or(Subject::LabOnTable(lab, table), Subject::Finding), severity)
        });
        let statements = report.queries.into_iter().chain(report.migration);
        let mut severities = HashMap::new();
        for (subject, name) in findings.chain(statements.map(|known| (likeness(&known.sql), known.severity)))
        {
            // A statement that was not examined was told as a warning.
            let severity =
                Severity::ALL.into_iter().find(|known| known.name() == name).unwrap_or(Severity::Warning);
            let worst: &mut Severity = severities.entry(subject).or_default();
            *worst = severity.max(*worst);
        }
        Ok(Baseline { severities, gaps: report.gaps.len() })
    }

    /// One finding stands for all statements with its cliff on its table, so a further one makes it worse.
    fn is_news(&self, origin: &Origin, of_finding: Severity) -> bool {
        origin.statement.as_ref().is_some_and(|(sql, severity)| {
            *severity >= of_finding.min(Severity::Warning)
                && self.severities.get(&likeness(sql)).is_none_or(|known| known < severity)
        })
    }

    /// It moves the origin that is news to the front. `gaps` is how many the import has now.
    pub fn judge(&self, concern: &mut Concern, gaps: usize) -> Standing {
        let finding = &concern.finding;
        let table = finding.table.as_ref().map(|(_, name)| name.clone());
        let subjects = [Subject::Finding(concern.id()), Subject::LabOnTable(finding.lab.clone(), table)];
        let Some(before) = subjects.iter().find_map(|subject| self.severities.get(subject)) else {
            return Standing::New;
        };
        if *before < finding.severity {
            Standing::Worse(format!("In the baseline it is {}.", before.name()))
        } else if concern.cause == "incomplete" && gaps > self.gaps {
            Standing::Worse("The baseline has fewer such places.".to_owned())
        } else if let Some(news) =
            concern.origins.iter().position(|origin| self.is_news(origin, finding.severity))
        {
            concern.origins.swap(0, news);
            let Origin { file, line, .. } = &concern.origins[0];
            Standing::Worse(format!(
                "The statement at {} meets it too, and did not in the baseline.",
                place(file, *line)
            ))
        } else {
            Standing::Known
        }
    }
}
