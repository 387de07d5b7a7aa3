//! Designs for one table, side by side.
//!
//! | Module | Does |
//! |---|---|
//! | `design` | reads and names a design |
//! | `subject`, `shape` | settle the table, its time column, its rows and its retention |
//! | `ddl`, `keys` | write the statements that build a design, and run them on a copy of the catalog |
//! | `figures` | gathers what each design costs |
//! | `choice` | holds that against the limits, and recommends one |
//! | `words` | tells it, and gives the JSON |

mod choice;
mod ddl;
mod design;
mod figures;
mod keys;
mod shape;
mod subject;
mod words;

use pgcliff_lab::model::Outcome;
use pgcliff_sql::BadFile;

use self::choice::Limit;
use self::ddl::Script;
pub use self::design::Design;
use self::figures::Figures;
pub use self::subject::Subject;
use crate::audit::{Audit, Brief};
use crate::system::System;
use crate::workload::Review;

const MAX_DESIGNS: usize = 16;

/// What is None is taken from the table.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// None for the largest.
    pub table: Option<String>,
    /// Empty for no partitions and for each interval that suits the retention.
    pub designs: Vec<Design>,
    /// Adds to those the same with hash partitions, as COLUMN:WAYS.
    pub hash: Option<String>,
    /// The one that intervals are of.
    pub column: Option<String>,
    pub rows_per_day: Option<u64>,
    /// As in `3 years`.
    pub retention: Option<String>,
}

struct Built {
    audit: Audit,
    figures: Figures,
}

#[non_exhaustive]
pub struct Candidate {
    pub design: Design,
    pub outcome: Outcome,
    /// Why it is recommended, or is not.
    pub verdict: String,
    script: Script,
    /// None if the server would refuse it.
    built: Option<Built>,
    /// The worst first.
    limits: Vec<Limit>,
    /// Whether it takes a setting to clear a finding on the table.
    needs_settings: bool,
}

#[non_exhaustive]
pub struct Comparison {
    pub subject: Subject,
    /// In the order given.
    pub candidates: Vec<Candidate>,
    /// None if none can be built.
    pub recommended: Option<usize>,
    /// What lies ahead of the table as it is.
    growth: String,
}

impl Comparison {
    /// Of the whole system, with the design that is recommended.
    pub fn audit(&self) -> Option<&Audit> {
        Some(&self.candidates[self.recommended?].built.as_ref()?.audit)
    }
}

/// Builds one design at a time.
pub struct Comparer {
    system: System,
    brief: Brief,
    subject: Subject,
    designs: Vec<Design>,
    /// The queries on the table as it is, which tells those that a design breaks.
    present: Review,
    candidates: Vec<Candidate>,
}

impl System {
    pub fn comparer(&self, question: &Question, brief: Brief) -> Result<Comparer, BadFile> {
        if question.designs.len() > MAX_DESIGNS {
            return Err(BadFile(format!("at most {MAX_DESIGNS} designs are compared at once")));
        }
        let subject = Subject::of(self, question)?;
        let designs = subject.designs(self, question)?;
        let present = self.review(&brief.workload, None, &|_| {})?;
        Ok(Comparer { system: self.clone(), brief, subject, designs, present, candidates: Vec::new() })
    }
}

impl Comparer {
    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        self.candidates.len() as f32 / self.designs.len() as f32
    }

    fn build(&self, design: &Design) -> Result<Candidate, BadFile> {
        let (script, made) = ddl::build(&self.system, &self.subject, design)?;
        let (built, limits) = match made {
            Ok((catalog, table)) => {
                let system = self.system.with_catalog(catalog);
                let audit = system.audit_of_today(&self.brief)?;
                let figures = Figures::of(&system, table, &self.subject, design, &audit, &self.brief)?;
                let limits = choice::limits(&self.subject, &figures, &audit, &self.present);
                (Some(Built { audit, figures }), limits)
            }
            Err(why) => (None, vec![Limit::refusal(&why)]),
        };
        let mut concerns = built.iter().flat_map(|built| &built.audit.report.concerns);
        let needs_settings =
            concerns.any(|concern| concern.with_settings.is_some() && self.subject.is_concerned_by(concern));
        Ok(Candidate {
            design: design.clone(),
            outcome: Outcome::NotExamined,
            verdict: String::new(),
            script,
            built,
            limits,
            needs_settings,
        })
    }

    /// False once all are built.
    pub fn step(&mut self) -> Result<bool, BadFile> {
        if let Some(design) = self.designs.get(self.candidates.len()) {
            self.candidates.push(self.build(design)?);
        }
        Ok(self.candidates.len() < self.designs.len())
    }

    pub fn finish(mut self) -> Result<Comparison, BadFile> {
        while self.step()? {}
        let recommended = choice::decide(&mut self.candidates);
        let growth = words::growth(&self.system, &self.subject, &self.brief);
        Ok(Comparison { subject: self.subject, candidates: self.candidates, recommended, growth })
    }
}
