//! An import from start to end, for callers that need not pause in between.

use std::rc::Rc;

use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::system::SystemReport;
use pgcliff_sql::BadFile;

use crate::system::System;
use crate::workload::{Review, Workload};

impl System {
    /// The report for the server that the files and the options give, with its findings resting on the
    /// workload. `progress` is told what share of the queries is done.
    pub fn report(
        &self,
        workload: &Workload,
        calibration: Option<Rc<Calibration>>,
        progress: &dyn Fn(f32),
    ) -> Result<(SystemReport, Review), BadFile> {
        let review = self.review(workload, calibration.clone(), progress)?;
        let mut report = self.examine(self.server(), calibration);
        if *workload != Workload::default() {
            review.amend(&mut report, self.server());
        }
        Ok((report, review))
    }

    pub(crate) fn review(
        &self,
        workload: &Workload,
        calibration: Option<Rc<Calibration>>,
        progress: &dyn Fn(f32),
    ) -> Result<Review, BadFile> {
        let (mut advisor, mut review) = (self.advisor(self.server(), calibration)?, Review::default());
        while review.step(workload, &mut advisor) {
            progress(review.entries().len() as f32 / workload.queries().len() as f32);
        }
        Ok(review)
    }
}
