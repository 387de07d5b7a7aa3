//! The top of a lab, which an embed shows too: the answer and the main chart.

use pgcliff_lab::model::{Assessment, Place, Scenario};
use pgcliff_lab::{Detail, Kind, Param, Value};
use yew::prelude::*;

use super::text::{basis, linked, outcome};
use crate::app::{Cause, Shared};
use crate::client::{Answer, use_worker};
use crate::protocol::Request;

/// Runs a scenario. One whose keys clash is refused at once, and the last good report stays.
#[hook]
pub fn use_lab(shared: &Shared, scenario: &Scenario, detail: Detail, wanted: bool) -> Answer {
    // During a drag only the chart is worked out. A long run is not started again for that alone.
    let is_short = scenario.lab().is_some_and(|lab| !lab.runs_long());
    let brief = shared.state.has_slid || (shared.state.dragging && is_short);
    let (problem, detail) = (scenario.validate().err(), if brief { Detail::Curves } else { detail });
    let request = if shared.scenario().place() == Place::Overview { Request::Tile } else { Request::Lab };
    let mut answer =
        use_worker((wanted && problem.is_none()).then(|| request(shared.subject(scenario), detail)), &[]);
    answer.failure = problem.map(|problem| problem.labelled(scenario)).or(answer.failure);
    answer
}

pub fn verdict(report: Option<&Assessment>, shared: Option<&Shared>) -> Html {
    let report = report.filter(|report| !report.verdict.answer.is_empty());
    html! {
        <div class="verdict">
            <p class="answer" role="status">{ linked(report.map_or("Simulating…", |report| &report.verdict.answer), shared) }</p>
            <p class="bases">
                if let Some(report) = report {
                    { outcome(report.outcome) }
                    for (part, value) in &report.verdict.bases { { basis(part, *value) } }
                }
            </p>
        </div>
    }
}

/// Sets the parameter on the x axis to a place on the chart.
pub fn pick(shared: &Shared) -> Callback<f64> {
    let shared = shared.clone();
    Callback::from(move |x: f64| {
        let scenario = shared.scenario();
        let Some(param @ &Param { kind: Kind::Whole { min, max, .. }, .. }) = scenario.x() else {
            return;
        };
        let picked = scenario.moved(param, Value::Whole((x as u64).clamp(min, max)));
        if picked.validate().is_ok() {
            shared.set(picked, Cause::Control(param.key));
        }
    })
}
