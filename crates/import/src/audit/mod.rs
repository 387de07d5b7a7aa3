//! All that is found on a system, made ready to act on.
//!
//! | Module | Does |
//! |---|---|
//! | `settings` | finds one block of settings, and tries it |
//! | `tasks` | groups the findings by cause, and ranks the groups |
//! | `baseline`, `accepted`, `guard` | tell which findings are news |
//! | `sarif` | writes them for a code scanner |
//! | `upgrade` | holds two versions' findings against each other |

mod accepted;
mod baseline;
mod guard;
mod sarif;
mod settings;
mod tasks;
mod upgrade;

use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::Patches;
use pgcliff_lab::Severity;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::system::SystemReport;
use pgcliff_sql::BadFile;

pub use self::guard::Guard;
pub use self::tasks::Task;
pub(crate) use self::tasks::title_of;
pub use self::upgrade::Upgrade;
use crate::migration::{Migration, Trace};
use crate::system::System;
use crate::workload::{Review, Workload};

/// What goes with a schema. Any part may be empty.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Brief {
    pub workload: Workload,
    pub migration: Migration,
    pub guard: Guard,
    pub calibration: Option<Rc<Calibration>>,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Audit {
    /// Its findings rest on the other two.
    pub report: SystemReport,
    pub review: Rc<Review>,
    pub trace: Rc<Trace>,
}

impl Audit {
    fn severities_by_id(&self) -> HashMap<String, Severity> {
        self.report.concerns.iter().map(|concern| (concern.id(), concern.finding.severity)).collect()
    }

    /// Whether a finding that counts is this serious, or worse.
    pub fn fails(&self, limit: Severity) -> bool {
        self.report
            .concerns
            .iter()
            .any(|concern| concern.standing.counts() && concern.finding.severity >= limit)
    }
}

impl System {
    /// `progress` is told what share of the queries is done.
    pub fn audit(&self, brief: &Brief, progress: &dyn Fn(f32)) -> Result<Audit, BadFile> {
        let report = self.examine(self.server(), brief.calibration.clone());
        let (review, trace) = self.review_and_trace(brief, progress)?;
        self.conclude(report, review, trace, brief)
    }

    /// An audit with no word on growth, which takes most of the time for a schema alone.
    pub(crate) fn audit_of_today(&self, brief: &Brief) -> Result<Audit, BadFile> {
        let mut audit = self.first_look(brief)?;
        self.settle(&mut audit.report, brief)?;
        Ok(audit)
    }

    /// The last step of an audit, for callers that pause between the others. `report` is on the schema alone.
    pub fn conclude(
        &self,
        report: SystemReport,
        review: Rc<Review>,
        trace: Rc<Trace>,
        brief: &Brief,
    ) -> Result<Audit, BadFile> {
        let mut audit = self.gather(report, review, trace, brief);
        self.settle(&mut audit.report, brief)?;
        Ok(audit)
    }

    /// Neither growth is looked at, nor are the settings tried.
    fn first_look(&self, brief: &Brief) -> Result<Audit, BadFile> {
        let (review, trace) = self.review_and_trace(brief, &|_| {})?;
        Ok(self.gather(self.examine_today(brief.calibration.clone()), review, trace, brief))
    }

    fn review_and_trace(
        &self,
        brief: &Brief,
        progress: &dyn Fn(f32),
    ) -> Result<(Rc<Review>, Rc<Trace>), BadFile> {
        let Brief { workload, migration, calibration, .. } = brief;
        let review = self.review(workload, calibration.clone(), progress)?;
        let trace = self.trace(migration.clone(), workload, calibration.clone(), Patches::default())?;
        Ok((Rc::new(review), Rc::new(trace)))
    }

    fn gather(&self, mut report: SystemReport, review: Rc<Review>, trace: Rc<Trace>, brief: &Brief) -> Audit {
        if brief.workload != Workload::default() {
            review.amend(&mut report, self.server());
        }
        trace.amend(&mut report, self.server());
        brief.guard.apply(&mut report);
        report.settings = self.server().settings_to_change(&report.concerns);
        Audit { report, review, trace }
    }
}
