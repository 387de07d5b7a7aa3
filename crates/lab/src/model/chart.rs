//! The main chart before it has any points: its axes, and what each curve stands for.

use super::info::Info;
use super::inputs::Inputs;
use super::metric::Metric;
use super::param::{Kind, Param};
use super::report::{Axis, Chart};
use super::runner::Runner;
use super::scenario::Scenario;
use super::shape::PARTITIONS;
use super::variant::Line;
use super::view::{SCALE, Scale};
use crate::format::Unit;

/// A curve, with the inputs that give it.
pub(super) struct Source {
    pub line: Line,
    pub inputs: Inputs,
    /// Whether it is the pinned scenario's.
    pub ghost: bool,
}

pub(super) struct Layout {
    pub x: &'static Param,
    pub metric: &'static Metric,
    /// One for each of the chart's series. The scenario's variants come first.
    pub sources: Vec<Source>,
}

impl Layout {
    pub fn of(lab: &dyn Runner, inputs: &Inputs) -> Layout {
        let scenario = &inputs.scenario;
        let variants = |scenario: &Scenario| -> Vec<Line> {
            let line = |variant| Line::of(variant, scenario.version());
            let mut lines: Vec<Line> = scenario.variants().into_iter().map(line).collect();
            if let Some(name) = lab.experiment(scenario) {
                lines[0].label = name.to_owned();
            }
            lines
        };
        let mut sources = Vec::new();
        for line in [variants(scenario), lab.comparisons(inputs)].concat() {
            sources.push(Source { inputs: inputs.of_shape(scenario.along(&line)), line, ghost: false });
        }
        if let Some(Ok(pinned)) = scenario.pinned() {
            for line in variants(&pinned) {
                sources.push(Source { line, inputs: inputs.of_shape(pinned.clone()), ghost: true });
            }
        }
        let x = scenario.x().unwrap_or(const { &PARTITIONS.param() });
        Layout { x, metric: scenario.metric().unwrap_or(lab.info().chart.metric), sources }
    }

    pub fn empty_chart(&self, lab: &Info, scenario: &Scenario) -> Chart {
        let (x, metric, log) = (self.x, self.metric, scenario.get(SCALE) == Scale::Log);
        let log_x = log && x.is_wide();
        let (first, last) = domain(scenario, lab, x, log_x);
        Chart {
            x: Axis {
                key: x.key.to_owned(),
                label: x.label.to_owned(),
                unit: if x.is_in_bytes() { Unit::Bytes } else { Unit::Count },
                log: log_x,
            },
            y: Axis { key: metric.key.to_owned(), label: metric.label.to_owned(), unit: metric.unit, log },
            domain: (first as f64, last as f64),
            current: scenario.number(x).map(|x| x as f64),
            series: self.sources.iter().map(|source| source.line.series(source.ghost)).collect(),
            ..Chart::default()
        }
    }
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn next_round(n: u64) -> u64 {
    let power = 10_u64.pow(n.max(1).ilog10());
    let rounds = [2, 5, 10].map(|factor| power.saturating_mul(factor));
    rounds.into_iter().find(|round| *round > n).unwrap_or(u64::MAX)
}

/// The axis grows in round steps, so that it holds still while the value moves within it.
fn domain(scenario: &Scenario, lab: &Info, param: &Param, log: bool) -> (u64, u64) {
    let Kind::Whole { min, max, span } = param.kind else { return (0, 1) };
    let current = scenario.number(param).unwrap_or(0);
    let mut end = if param.key == PARTITIONS.name() { lab.chart.partitions_shown } else { span };
    while end < current {
        end = if param.is_wide() { next_round(end) } else { 2 * end };
    }
    (min.max(u64::from(log)), end.min(max))
}
