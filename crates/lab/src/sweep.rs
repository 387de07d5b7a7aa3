//! The main chart: each line along one parameter, filled in from coarse to fine.

use std::collections::VecDeque;

use crate::format::Unit;
use crate::inputs::Inputs;
use crate::params::{Kind, Param};
use crate::report::{Axis, Chart, Figure, Series};
use crate::scenario::Scenario;
use crate::spec::{Line, Spec};

/// A wider axis is sampled at about this many places.
const SAMPLES: u64 = 40;

/// The next of 1, 2, 5, 10, 20 and so on.
fn next_round(n: u64) -> u64 {
    let power = 10_u64.pow(n.max(1).ilog10());
    [2, 5, 10]
        .into_iter()
        .map(|factor| power.saturating_mul(factor))
        .find(|round| *round > n)
        .unwrap_or(u64::MAX)
}

/// The axis grows in round steps, so that it holds still while the value moves within it.
fn domain(scenario: &Scenario, spec: &Spec, param: &Param, log: bool) -> (u64, u64) {
    let Kind::Whole { min, max, span } = param.kind else { return (0, 1) };
    let mut end = if param.key == "partitions" { spec.partitions[0] } else { span };
    while end < scenario.whole(param.key) {
        end = if param.is_wide() { next_round(end) } else { 2 * end };
    }
    (min.max(u64::from(log)), end.min(max))
}

/// The places to measure, in an order whose every prefix spans the axis.
fn places(chart: &Chart, samples: u64, current: Option<u64>) -> Vec<u64> {
    let (first, last) = chart.domain;
    let at = |i: u64| {
        let share = i as f64 / samples as f64;
        if chart.x.log { first * libm::pow(last / first, share) } else { (last * share).max(first) }.round()
            as u64
    };
    let mut order: Vec<u64> = (1..samples).collect();
    order.sort_by_cached_key(|i| -i64::from(i.trailing_zeros()));
    let current = current.filter(|x| *x as f64 >= first);
    let mut places = Vec::new();
    for x in current.into_iter().chain([0, samples].into_iter().chain(order).map(at)) {
        if !places.contains(&x) {
            places.push(x);
        }
    }
    places
}

pub(crate) fn variant_lines(scenario: &Scenario) -> Vec<Line> {
    let line = |variant: &crate::Variant| {
        let label = if variant.key == "stock" {
            format!("Stock {}", scenario.version())
        } else {
            variant.label.to_owned()
        };
        Line { label, tone: variant.tone, variant: variant.key, with: None }
    };
    scenario.variants().into_iter().map(line).collect()
}

/// Each line with its inputs, and whether it is the pinned scenario's.
pub(crate) fn lines(inputs: &Inputs, spec: &Spec) -> Vec<(Line, Inputs, bool)> {
    let scenario = &inputs.scenario;
    let own = variant_lines(scenario).into_iter().chain((spec.comparisons)(scenario)).map(|line| {
        let changed = line.with.map_or(scenario.clone(), |(key, text)| scenario.with_text(key, text));
        (line, inputs.of(changed), false)
    });
    let pinned = scenario.pinned().and_then(Result::ok);
    let ghosts = pinned.iter().flat_map(|pinned| {
        variant_lines(pinned).into_iter().map(|line| (line, inputs.of(pinned.clone()), true))
    });
    own.chain(ghosts).collect()
}

impl Series {
    pub(crate) fn of(line: &Line, ghost: bool) -> Series {
        Series {
            label: line.label.clone(),
            variant: line.variant.to_owned(),
            tone: line.tone,
            ghost,
            points: Vec::new(),
        }
    }

    pub fn at(&self, x: f64) -> Option<Figure> {
        self.points.binary_search_by(|point| point.0.total_cmp(&x)).ok().map(|i| self.points[i].1)
    }
}

pub(crate) struct Sweep {
    lines: Vec<(Line, Inputs, bool)>,
    pending: VecDeque<(u64, usize)>,
    total: usize,
    measured: usize,
}

impl Sweep {
    /// Sets up `chart`, with no points yet.
    pub fn new(inputs: &Inputs, spec: &Spec, chart: &mut Chart) -> Sweep {
        let scenario = &inputs.scenario;
        let (param, metric) = (
            scenario.param(scenario.text("x")).unwrap_or(&crate::params::SHAPE[2]),
            spec.metric(scenario.text("metric")),
        );
        let log = scenario.text("scale") == "log";
        let (first, last) = domain(scenario, spec, param, log && param.is_wide());
        let lines = lines(inputs, spec);
        *chart = Chart {
            x: Axis {
                key: param.key.to_owned(),
                label: param.label.to_owned(),
                unit: Unit::Count,
                log: log && param.is_wide(),
            },
            y: Axis { key: metric.key.to_owned(), label: metric.label.to_owned(), unit: metric.unit, log },
            domain: (first as f64, last as f64),
            current: scenario.optional(param.key).map(|x| x as f64),
            series: lines.iter().map(|(line, _, ghost)| Series::of(line, *ghost)).collect(),
            ..Chart::default()
        };
        // A point of the split lab is a whole run.
        let samples = if scenario.page == crate::Page::Splits {
            10
        } else if last <= 64 {
            last.max(1)
        } else {
            SAMPLES
        };
        let places = places(chart, samples, scenario.optional(param.key));
        let pending: VecDeque<_> =
            places.iter().flat_map(|x| (0..lines.len()).map(|line| (*x, line))).collect();
        Sweep { lines, total: pending.len(), pending, measured: 0 }
    }

    /// Also measures on both sides of a step, so that it is drawn upright.
    pub fn sharpen(&mut self, x: u64) {
        self.pending.extend(
            [x.saturating_sub(1).max(1), x]
                .into_iter()
                .flat_map(|x| (0..self.lines.len()).map(move |line| (x, line))),
        );
    }

    /// Whether every line has its first places: the current value and both ends.
    pub fn spans_axis(&self) -> bool {
        self.measured >= 3 * self.lines.len()
    }

    pub fn progress(&self) -> f32 {
        1.0 - self.pending.len().min(self.total) as f32 / self.total as f32
    }

    /// Measures one point. False once there is none left.
    pub fn step(&mut self, chart: &mut Chart) -> bool {
        let Some((x, number)) = self.pending.pop_front() else { return false };
        self.measured += 1;
        let (line, inputs, _) = &self.lines[number];
        let (inputs, points) = (inputs.with(&chart.x.key, x), &mut chart.series[number].points);
        if let Err(place) = points.binary_search_by(|point| point.0.total_cmp(&(x as f64)))
            && x as f64 >= chart.domain.0
            && inputs.scenario.spec().is_some_and(|spec| (spec.validate)(&inputs.scenario).is_ok())
            && let Some(figure) = inputs.measure(line.variant, Some(&chart.y.key)).get(&chart.y.key)
        {
            points.insert(place, (x as f64, figure));
        }
        true
    }
}
