//! What a component knows of its request, put together from the responses so far.

use std::rc::Rc;

use pgcliff_lab::model::Assessment;

use crate::protocol::Response;

#[derive(Clone, Default, PartialEq)]
pub struct Answer {
    /// The latest that was not a failure or mere progress. It stays while a newer one is worked out.
    pub response: Option<Rc<Response>>,
    /// What `response` holds, if that is a report.
    report: Option<Rc<Assessment>>,
    pub failure: Option<String>,
    pub progress: f32,
    /// Whether there is a request that has not been answered in full.
    pub busy: bool,
    /// Whether `response` is the whole answer to the request that is being made now.
    pub is_current: bool,
}

impl Answer {
    pub fn report(&self) -> Option<&Assessment> {
        self.report.as_deref()
    }

    pub(super) fn take_in(&mut self, response: Response) {
        self.failure = None;
        match response {
            Response::Failed(why) => self.failure = Some(why),
            Response::Progress(progress) => self.progress = progress,
            other => {
                let mut report = if let Response::Report(packed) = &other { packed.unpack() } else { None };
                if let Some(report) = &mut report {
                    self.progress = report.progress;
                    if let Some(previous) = self.report() {
                        fill_gaps(report, previous);
                    }
                }
                (self.response, self.report) = (Some(Rc::new(other)), report.map(Rc::new));
            }
        }
    }
}

/// A partial report lacks the parts that are worked out last. The previous report's stand in for them,
/// so that the page does not collapse and grow again with every change.
fn fill_gaps(result: &mut Assessment, previous: &Assessment) {
    let report = &mut result.report;
    if report.explanation.is_none() {
        report.explanation = previous.explanation.clone();
        report.budget = previous.budget.clone();
    }
    if !report.has_outlook {
        report.warning_at = previous.warning_at;
    }
    if report.verdict.answer.is_empty() {
        report.verdict = previous.verdict.clone();
        report.severity = previous.severity;
        (result.outcome, result.advice) = (previous.outcome, previous.advice.clone());
    }
}
