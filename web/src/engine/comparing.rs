//! Building the designs of a comparison, one in each step.

use std::rc::Rc;

use pgcliff_import::{BadFile, Brief, Comparer, Comparison, Options, Question, System};
use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::retention::{RETENTION_DAYS, ROWS_PER_DAY};

use super::Task;
use super::held::Held;
use super::labs::scenario;
use crate::protocol::{Arrangement, CompareOrder, Packed, Response};
use crate::report;

pub(super) struct Comparing {
    /// None once it has ended.
    comparer: Option<Comparer>,
    scenario: Scenario,
    arrangement: Arrangement,
    is_imported: bool,
    response: Option<Response>,
}

impl Comparing {
    /// Without an imported system it is of the link's shape.
    pub fn new(order: CompareOrder, held: Option<&Held>) -> Result<Comparing, String> {
        let (scenario, arrangement) =
            (scenario(&order.subject.link)?, order.arrangement.unpack().unwrap_or_default());
        let (choices, mut question) = (&arrangement.comparing, Question::default());
        (question.table, question.column) = (choices.table.clone(), choices.column.clone());
        question.hash = choices.hash.as_ref().map(|column| format!("{column}:{}", choices.ways));
        question.rows_per_day = Some(scenario.get(ROWS_PER_DAY));
        question.retention = Some(format!("{} days", scenario.get(RETENTION_DAYS)));
        let start = || {
            let mut brief = Brief::default();
            brief.calibration = order.subject.calibration.clone().map(Rc::new);
            let Some(held) = held else {
                let mut options = Options::default();
                options.present = js_sys::Date::now() as i64;
                return System::of_shape(&scenario, &options)?.comparer(&question, brief);
            };
            // Its migration was written for the partitions that it has today.
            let own = held.brief();
            (brief.workload, brief.guard) = (own.workload, own.guard);
            held.system().comparer(&question, brief)
        };
        let comparer = Some(start().map_err(|error: BadFile| error.0)?);
        Ok(Comparing { comparer, scenario, arrangement, is_imported: held.is_some(), response: None })
    }

    fn tell(&self, comparison: &Comparison) -> Response {
        Response::Sheet(Packed::new(&report::compare::sheet(
            comparison,
            &self.scenario,
            &self.arrangement,
            self.is_imported,
        )))
    }
}

impl Task for Comparing {
    fn step(&mut self) -> bool {
        let Some(mut comparer) = self.comparer.take() else { return false };
        match comparer.step() {
            Ok(true) => self.comparer = Some(comparer),
            ended => {
                let comparison = ended.and_then(|_| comparer.finish());
                self.response = Some(
                    comparison
                        .map_or_else(|error| Response::Failed(error.0), |comparison| self.tell(&comparison)),
                );
            }
        }
        self.comparer.is_some()
    }

    fn response(&mut self) -> Option<Response> {
        self.comparer
            .as_ref()
            .map(|comparer| Response::Progress(comparer.progress()))
            .or_else(|| self.response.take())
    }
}
