//! What a lab makes of its figures: how serious they are, which one decided that, and what to do.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::key::{Key, Typed};
use super::metric::{Figures, Metric};
use super::report::{Basis, Figure, Report, Severity, Verdict};
use crate::format::Unit;

/// There are three, and the last must never pass for the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    NoCliff,
    /// Never `Severity::Ok`.
    Cliff(Severity),
    #[default]
    NotExamined,
}

impl Outcome {
    /// A cliff that was found stands, whatever else was left out.
    pub(crate) fn of(worst: Severity, all_examined: bool) -> Outcome {
        match worst {
            Severity::Ok if all_examined => Outcome::NoCliff,
            Severity::Ok => Outcome::NotExamined,
            _ => Outcome::Cliff(worst),
        }
    }

    /// In JSON.
    pub fn name(self) -> &'static str {
        match self {
            Outcome::NoCliff => Severity::Ok.name(),
            Outcome::Cliff(severity) => severity.name(),
            Outcome::NotExamined => "not_examined",
        }
    }

    /// For people.
    pub fn label(self) -> &'static str {
        if self == Outcome::NotExamined { "not examined" } else { self.name() }
    }
}

/// How serious one cause is at one point. It has no sentences to build, so a search can afford many.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Grade {
    /// The kind of cliff. The runner fills it in.
    pub cause: &'static str,
    pub severity: Severity,
    /// What the deciding figure is of.
    pub label: &'static str,
    pub unit: Unit,
    /// The figure that was held against the cause's thresholds.
    pub figure: Figure,
    /// What the figure leaves out, if that could be the larger part.
    pub unexamined: Option<&'static str>,
}

impl Grade {
    pub(crate) fn new(
        severity: Severity,
        label: &'static str,
        unit: Unit,
        value: f64,
        basis: Basis,
    ) -> Grade {
        Grade { cause: "", severity, label, unit, figure: Figure { value, basis }, unexamined: None }
    }

    /// Where the deciding figure is one of the lab's metrics.
    pub(crate) fn by_metric(severity: Severity, metric: &Metric, figures: &Figures) -> Grade {
        Grade::new(severity, metric.label, metric.unit, figures.value(metric), figures.basis(metric))
    }

    pub(crate) fn is_cliff(&self) -> bool {
        self.severity > Severity::Ok
    }
}

/// The values from which a figure has each severity.
pub(crate) struct Limits {
    pub info: f64,
    pub warning: f64,
    pub critical: Option<f64>,
}

impl Limits {
    pub fn severity(&self, value: f64) -> Severity {
        match value {
            _ if self.critical.is_some_and(|critical| value >= critical) => Severity::Critical,
            _ if value >= self.warning => Severity::Warning,
            _ if value >= self.info => Severity::Info,
            _ => Severity::Ok,
        }
    }
}

/// A key of the lab's link, and its new value as a link has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    pub key: String,
    pub value: String,
    /// What it adds to the server's shared memory.
    pub shared_memory_bytes: u64,
}

impl Change {
    pub fn of<T: Typed>(key: Key<T>, value: T) -> Change {
        Change { key: key.name().to_owned(), value: value.write().to_string(), shared_memory_bytes: 0 }
    }
}

/// One thing that can be done today.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Advice {
    /// The cause that following it removes. The runner fills it in.
    pub cause: String,
    pub words: String,
    /// What it costs, and where it stops working.
    pub price: String,
    /// What following it does to the scenario, if the lab has a key for that.
    pub change: Option<Change>,
}

impl Advice {
    /// Both are whole sentences.
    pub fn new(words: impl Into<String>, price: impl Into<String>) -> Advice {
        Advice { cause: String::new(), words: words.into(), price: price.into(), change: None }
    }

    pub(crate) fn setting<T: Typed>(self, key: Key<T>, value: T) -> Advice {
        Advice { change: Some(Change::of(key, value)), ..self }
    }

    pub(crate) fn taking_shared_memory(self, shared_memory_bytes: u64) -> Advice {
        Advice { change: self.change.map(|change| Change { shared_memory_bytes, ..change }), ..self }
    }

    pub fn paragraph(&self) -> String {
        format!("{} {}", self.words, self.price).trim_end().to_owned()
    }
}

/// A grade in words.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// Empty where a cause is not worth a word.
    pub words: String,
    /// The words for a finding, where they must stand alone or say what they assume of the workload.
    pub(crate) words_for_import: Option<String>,
    /// Whether it goes before the lab's other causes.
    pub(crate) leads: bool,
    /// What each part of it rests on.
    pub bases: Vec<(String, Basis)>,
    pub advice: Vec<Advice>,
}

impl Answer {
    pub(crate) fn new(words: impl Into<String>) -> Answer {
        Answer { words: words.into(), ..Answer::default() }
    }

    pub(crate) fn resting_on(mut self, part: &str, basis: Basis) -> Answer {
        self.bases.push((part.to_owned(), basis));
        self
    }

    pub(crate) fn advising(mut self, advice: impl IntoIterator<Item = Advice>) -> Answer {
        self.advice.extend(advice);
        self
    }

    /// The answers for a lab's causes as one.
    pub(crate) fn joined(answers: Vec<Answer>) -> Answer {
        let (leading, others): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.leads);
        let mut whole = Answer::default();
        for answer in leading.into_iter().chain(others).filter(|answer| !answer.words.is_empty()) {
            whole.words = format!("{} {}", whole.words, answer.words).trim_start().to_owned();
            whole.advice.extend(answer.advice);
            for basis in answer.bases {
                if !whole.bases.contains(&basis) {
                    whole.bases.push(basis);
                }
            }
        }
        whole
    }

    /// As a report holds it, with the advice as one paragraph.
    pub(crate) fn verdict(&self) -> Verdict {
        let advice: Vec<String> = self.advice.iter().map(Advice::paragraph).collect();
        Verdict { answer: self.words.clone(), bases: self.bases.clone(), advice: advice.join(" ") }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Judgement {
    /// One for each of the lab's causes.
    pub grades: Vec<Grade>,
    pub answer: Answer,
}

impl Judgement {
    pub(crate) fn severity(&self) -> Severity {
        self.grades.iter().map(|grade| grade.severity).max().unwrap_or_default()
    }

    pub(crate) fn outcome(&self) -> Outcome {
        Outcome::of(self.severity(), self.grades.iter().all(|grade| grade.unexamined.is_none()))
    }
}

/// A report, with its outcome and its advice as data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Assessment {
    pub report: Report,
    /// Show this, and not the report's severity, which is `Ok` for what was not examined too.
    pub outcome: Outcome,
    pub advice: Vec<Advice>,
}

/// A report's warning starts so if it says what a grade leaves out.
pub(crate) const NOT_EXAMINED: &str = "Not examined: ";

impl Deref for Assessment {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}
