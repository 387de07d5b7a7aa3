//! Running a lab in small steps, so that a worker can show partial results and change its mind.

use crate::budget;
use crate::inputs::Inputs;
use crate::labs::splits::Growth;
use crate::report::{Report, Severity, Verdict};
use crate::scenario::Problem;
use crate::spec::{Page, Spec};
use crate::sweep::Sweep;

/// How much of a report is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Detail {
    /// The answer and the metrics.
    Point,
    /// Also the main chart and its cliffs.
    Curves,
    /// Also how many partitions it takes to reach a warning.
    Outlook,
    /// Also the panels and the pictures.
    Everything,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Point,
    Cliffs,
    Curves,
    Distance,
    Explanation,
    Done,
}

pub struct Job {
    inputs: Inputs,
    spec: &'static Spec,
    detail: Detail,
    stage: Stage,
    sweep: Option<Sweep>,
    /// The split lab's point is itself a long run.
    growth: Option<Growth>,
    report: Report,
}

impl Job {
    pub fn new(inputs: Inputs, detail: Detail) -> Result<Job, Problem> {
        let scenario = &inputs.scenario;
        let no_lab = || Problem {
            key: "lab",
            message: format!(
                "The link names no lab. The labs are {}.",
                Page::LABS.map(Page::name).join(", ")
            ),
        };
        let spec = scenario.spec().ok_or_else(no_lab)?;
        scenario.validate()?;
        let mut report = Report::default();
        let lacks = (spec.lacks)(scenario);
        let growth = (scenario.page == Page::Splits && lacks.is_none()).then(|| Growth::new(&inputs, detail));
        let sweep = Some(Sweep::new(&inputs, spec, &mut report.chart));
        report.warnings.extend(lacks.map(str::to_owned));
        report.warnings.extend(inputs.calibration.iter().map(|c| {
            format!(
                "Times for upserts, restore and planning are calibrated on your server (PostgreSQL {}).",
                c.server
            )
        }));
        let sweep = sweep.filter(|_| growth.as_ref().is_none_or(|growth| !growth.draws_chart()));
        Ok(Job { inputs, spec, detail, stage: Stage::Point, sweep, growth, report })
    }

    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Does a little work. False once the report is complete.
    pub fn step(&mut self) -> bool {
        let (inputs, spec, report) = (&self.inputs, self.spec, &mut self.report);
        let lacks = (spec.lacks)(&inputs.scenario);
        let has_severity = lacks.is_none() && self.growth.is_none();
        self.stage = match self.stage {
            Stage::Point => {
                if let Some(growth) = &mut self.growth {
                    if growth.step(report) {
                        return true;
                    }
                } else {
                    report.points = inputs
                        .scenario
                        .variants()
                        .iter()
                        .map(|v| (v.key.to_owned(), inputs.measure(v.key, None)))
                        .collect();
                    report.verdict = lacks.map_or_else(
                        || (spec.verdict)(inputs),
                        |why| Verdict { answer: why.to_owned(), ..Verdict::default() },
                    );
                    report.severity = if has_severity { (spec.severity)(inputs) } else { Severity::Ok };
                }
                if self.detail == Detail::Point { Stage::Done } else { Stage::Cliffs }
            }
            Stage::Cliffs => {
                let chart = &mut report.chart;
                if has_severity {
                    let (first, last) = (chart.domain.0 as u64, chart.domain.1 as u64);
                    chart.cliffs = budget::cliffs(inputs, spec, &chart.x.key, (first, last));
                    // A level that holds from the axis's start is no edge.
                    chart.cliffs.retain(|cliff| cliff.at > first.max(1) as f64);
                    (spec.annotate)(inputs, chart);
                }
                if let Some(sweep) = &mut self.sweep {
                    chart
                        .cliffs
                        .iter()
                        .filter(|cliff| cliff.severity == Severity::Ok)
                        .for_each(|cliff| sweep.sharpen(cliff.at as u64));
                }
                Stage::Curves
            }
            Stage::Curves => {
                if let Some(sweep) = &mut self.sweep
                    && sweep.step(&mut report.chart)
                {
                    report.progress = 0.9 * sweep.progress();
                    return true;
                }
                if self.detail == Detail::Curves { Stage::Done } else { Stage::Distance }
            }
            Stage::Distance => {
                report.has_outlook = true;
                if has_severity && spec.budget.is_some() {
                    let cliffs = budget::cliffs(inputs, spec, "partitions", (1, spec.partitions[1]));
                    report.warning_at = cliffs
                        .iter()
                        .find(|cliff| cliff.severity >= Severity::Warning)
                        .map(|cliff| cliff.at as u64);
                    report.budget = (self.detail == Detail::Everything)
                        .then(|| budget::panel(inputs, spec, &cliffs))
                        .flatten();
                }
                if self.detail == Detail::Everything { Stage::Explanation } else { Stage::Done }
            }
            Stage::Explanation => {
                if report.explanation.is_none() {
                    report.explanation =
                        Some(if lacks.is_none() { (spec.explain)(inputs) } else { Default::default() });
                }
                Stage::Done
            }
            Stage::Done => Stage::Done,
        };
        if self.stage == Stage::Done {
            report.progress = 1.0;
        }
        self.stage != Stage::Done
    }

    /// Whether enough is there to draw a chart that is worth showing.
    pub fn has_outline(&self) -> bool {
        self.growth.is_some()
            || self.stage > Stage::Curves
            || self.sweep.as_ref().is_some_and(Sweep::spans_axis)
    }
}

/// Runs a lab to its end.
pub fn run(inputs: Inputs, detail: Detail) -> Result<Report, Problem> {
    let mut job = Job::new(inputs, detail)?;
    while job.step() {}
    Ok(job.report)
}
