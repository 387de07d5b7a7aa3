//! A report as JSON, CSV and plain text. Each figure keeps its basis.

use serde_json::{Value as Json, json};

use super::judgement::{Advice, Assessment};
use super::map::{CAVEAT, CliffMap};
use super::metric::Metric;
use super::param::{Kind, Value};
use super::report::{Axis, Basis, Chart, Figure, Point, Report, Series};
use super::scenario::Scenario;
use crate::columns::{aligned, wrap};
use crate::format::{Unit, significant, whole};

/// Mail to pgsql-hackers is wrapped at this width.
pub const TEXT_WIDTH: usize = 72;

fn metrics(scenario: &Scenario) -> &'static [Metric] {
    scenario.lab().map_or(&[], |lab| lab.metrics)
}

/// Whole numbers are written without a fraction.
fn number(value: f64) -> Json {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}

fn json_figure(metric: &Metric, point: &Point) -> Json {
    let figure = point.get(metric.key);
    let value = match metric.digest_in(point) {
        Some(digest) => json!(digest),
        None => figure.map_or(Json::Null, |figure| number(figure.value)),
    };
    let basis = figure.map(|figure| figure.basis).unwrap_or_default();
    json!({"value": value, "unit": metric.unit_name, "basis": basis.name()})
}

fn json_curve(chart: &Chart, series: &Series) -> Json {
    let point = |(x, figure): &(f64, Figure)| json!({"x": number(*x), "value": number(figure.value), "basis": figure.basis.name()});
    json!({
        "variant": series.variant,
        "label": series.label,
        "pinned": series.ghost,
        "x": chart.x.key,
        "metric": chart.y.key,
        "points": series.points.iter().map(point).collect::<Json>(),
    })
}

/// One piece of advice. Its `key` and `value` are those of a link, or null.
pub fn json_advice(advice: &Advice) -> Json {
    let (key, value) = advice.change.as_ref().map(|change| (&change.key, &change.value)).unzip();
    json!({"cause": advice.cause, "text": advice.words, "price": advice.price, "key": key, "value": value})
}

fn drawn(chart: &Chart) -> Vec<&Series> {
    chart.series.iter().filter(|series| !series.points.is_empty()).collect()
}

/// What `pgcliff run --json` prints.
pub fn json(scenario: &Scenario, report: &Assessment, curves: bool) -> Json {
    let params = scenario.model_params().map(|param| {
        let value = match (param.kind, scenario.value(param)) {
            (_, Value::Unset) => Json::Null,
            (_, Value::Whole(n)) => json!(n),
            (Kind::Switch, Value::Text(text)) => json!(text == "true"),
            (_, Value::Text(text)) => json!(text),
        };
        (param.key, value)
    });
    let figures = report.points.iter().map(|(variant, point)| {
        let figures = metrics(scenario).iter().map(|metric| (metric.key, json_figure(metric, point)));
        (variant, figures.collect::<Json>())
    });
    let mut result = json!({
        "lab": scenario.place().name(),
        "link": scenario.link(),
        "params": params.collect::<Json>(),
        "answer": report.verdict.answer,
        "advice": report.verdict.advice,
        "metrics": figures.collect::<Json>(),
        "remedies": report.advice.iter().map(json_advice).collect::<Json>(),
        "severity": report.outcome.name(),
        "warnings": report.warnings,
    });
    if curves {
        let chart = &report.chart;
        result["curves"] = drawn(chart).into_iter().map(|series| json_curve(chart, series)).collect();
    }
    result
}

/// A number as a program reads it.
fn plain(value: f64, rough: bool) -> String {
    let text = match value {
        _ if rough => significant(value, 3),
        _ if value.fract() == 0.0 => whole(value as u64),
        _ => significant(value, 5),
    };
    text.replace(',', "").replace('\u{2212}', "-")
}

/// What an axis measures, with the unit of its plain numbers.
fn measure(axis: &Axis) -> String {
    match axis.unit.symbol() {
        "" => axis.label.clone(),
        symbol => format!("{} ({symbol})", axis.label),
    }
}

fn name(series: &Series) -> String {
    format!("{}{}", series.label, if series.ghost { " (pinned)" } else { "" })
}

/// A row for each place on the x axis, the head first. `head` and `cells` give one series' columns.
fn rows_by_x(
    chart: &Chart,
    head: impl Fn(String) -> Vec<String>,
    mut cells: impl FnMut(Option<Figure>) -> Vec<String>,
) -> Vec<Vec<String>> {
    let series = drawn(chart);
    let mut xs: Vec<f64> = Vec::new();
    for (x, _) in series.iter().flat_map(|series| &series.points) {
        if let Err(place) = xs.binary_search_by(|known| known.total_cmp(x)) {
            xs.insert(place, *x);
        }
    }
    let heads = series.iter().flat_map(|series| head(name(series)));
    let x = if chart.x.unit == Unit::Count { chart.x.key.clone() } else { measure(&chart.x) };
    let mut rows = vec![[x].into_iter().chain(heads).collect()];
    for x in xs {
        let figures = series.iter().flat_map(|series| cells(series.at(x)));
        rows.push([plain(x, false)].into_iter().chain(figures).collect());
    }
    rows
}

/// The chart's points as rows of plain numbers, the head first, with each series' basis beside it.
pub fn table(chart: &Chart) -> Vec<Vec<String>> {
    let cells = |figure: Option<Figure>| match figure {
        Some(Figure { value, basis }) => vec![plain(value, basis.is_rough()), basis.name().to_owned()],
        None => vec![String::new(); 2],
    };
    rows_by_x(chart, |name| vec![format!("{name}: {}", measure(&chart.y)), "basis".to_owned()], cells)
}

/// The main chart's [`table`] as CSV. Notices go in a last column, where they upset no reader of the format.
pub fn report_csv(report: &Report) -> String {
    let (mut rows, notices) = (table(&report.chart), report.notices().collect::<Vec<_>>().join(" "));
    for (number, row) in rows.iter_mut().enumerate().filter(|_| !notices.is_empty()) {
        row.push(if number == 0 { "notice" } else { &notices }.to_owned());
    }
    csv(&rows)
}

/// A map with each lab's outcome in each cell.
pub fn map_json(scenario: &Scenario, map: &CliffMap) -> Json {
    let mut cells = Vec::new();
    for (row, y) in map.y.stops.iter().enumerate() {
        for (column, x) in map.x.stops.iter().enumerate() {
            let (cell, name) = (map.cell(column, row), |lab: usize| map.labs[lab].to_ascii_lowercase());
            let outcomes = cell.outcomes.iter().enumerate().map(|(lab, outcome)| (name(lab), outcome.name()));
            cells.push(
                json!({"x": x, "y": y, "first": cell.first.map(name), "outcomes": Json::from_iter(outcomes)}),
            );
        }
    }
    json!({"link": scenario.link(), "x": map.x.key, "y": map.y.key, "cells": cells})
}

/// A map as a table of each lab's first warning in each row.
pub fn map_text(scenario: &Scenario, map: &CliffMap, address: &str, width: usize) -> String {
    let columns = || 0..map.x.stops.len();
    let warns = |lab: &usize| map.cells.iter().any(|cell| cell.warns(*lab));
    let labs: Vec<usize> = (0..map.labs.len()).filter(warns).collect();
    let mut rows =
        vec![[&map.y.label].into_iter().chain(labs.iter().map(|lab| &map.labs[*lab])).cloned().collect()];
    for (row, y) in map.y.stops.iter().enumerate().rev() {
        let start = |lab: &usize| columns().find(|column| map.cell(*column, row).warns(*lab));
        let cells =
            labs.iter().map(|lab| start(lab).map_or("-".to_owned(), |column| whole(map.x.stops[column])));
        rows.push([whole(*y)].into_iter().chain(cells).collect::<Vec<_>>());
    }
    let lead = match labs[..] {
        [] => "No lab warns anywhere on this map.".to_owned(),
        _ => format!("{} from which each lab warns, among those that are mapped.", map.x.label),
    };
    let lead = wrap(&format!("{lead} {CAVEAT}"), width).join("\n");
    format!("{lead}\n\n{}{address}{}\n", aligned(&rows, width), scenario.link())
}

/// A cell that a spreadsheet would run as a formula gets an apostrophe before it.
pub fn csv(rows: &[Vec<String>]) -> String {
    let cell = |text: &String| {
        let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
            && !text[1..].bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let text = format!("{}{text}", if is_formula { "'" } else { "" });
        if text.contains([',', '"', '\n', '\r', ';']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    };
    rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(",") + "\r\n").collect()
}

/// The letters that stand for a basis in plain text, and which of them a text has used.
#[derive(Default)]
struct Marks(Vec<Basis>);

impl Marks {
    fn letter(basis: Basis) -> char {
        match basis {
            Basis::Exact => '=',
            Basis::Modelled => 'm',
            Basis::Fitted => 'f',
            Basis::Extrapolated => 'x',
            Basis::Reconstructed => 'r',
        }
    }

    fn add(&mut self, text: &str, basis: Basis) -> String {
        self.0.push(basis);
        format!("{text} {}", Marks::letter(basis))
    }

    fn legend(&self) -> String {
        let used = Basis::ALL.into_iter().filter(|basis| self.0.contains(basis));
        used.map(|basis| format!("{} {}", Marks::letter(basis), basis.name())).collect::<Vec<_>>().join(", ")
    }
}

/// A row for each metric that any variant has.
fn metric_rows(scenario: &Scenario, report: &Report, marks: &mut Marks) -> Vec<Vec<String>> {
    let variants = report.points.iter().map(|(variant, _)| variant.clone());
    let mut rows = vec![["metric".to_owned()].into_iter().chain(variants).collect()];
    for metric in metrics(scenario) {
        let mut cell =
            |point: &Point| Some(marks.add(&metric.shown_at(point)?, point.get(metric.key)?.basis));
        let cells: Vec<Option<String>> = report.points.iter().map(|(_, point)| cell(point)).collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or("-".to_owned()));
            rows.push([metric.key.to_owned()].into_iter().chain(cells).collect());
        }
    }
    rows
}

/// Each curve's value at the current point. Empty if the curves are just the variants, which the metrics cover.
fn comparison_rows(report: &Report, marks: &mut Marks) -> Vec<Vec<String>> {
    let chart = &report.chart;
    if chart.series.iter().skip(report.points.len()).all(|series| series.points.is_empty()) {
        return Vec::new();
    }
    let mut rows = vec![vec!["curve".to_owned(), chart.y.key.clone()]];
    for series in &chart.series {
        // A chart over time has no current point, and ends at the present.
        let figure = chart.current.map_or(series.points.last().map(|point| point.1), |x| series.at(x));
        if let Some(Figure { value, basis }) = figure {
            rows.push(vec![name(series), marks.add(&chart.y.unit.long(value, basis.is_rough()), basis)]);
        }
    }
    rows
}

/// The answer and the metrics, and perhaps the curves, for a mail.
pub fn text(scenario: &Scenario, report: &Assessment, address: &str, curves: bool) -> String {
    text_within(TEXT_WIDTH, scenario, report, address, curves)
}

/// As [`text`], for a terminal of so many columns.
pub fn text_within(
    width: usize,
    scenario: &Scenario,
    report: &Assessment,
    address: &str,
    curves: bool,
) -> String {
    let paragraph =
        |text: &str| if text.is_empty() { String::new() } else { wrap(text, width).join("\n") + "\n\n" };
    let mut marks = Marks::default();
    let mut text = paragraph(&format!("[{}] {}", report.outcome.label(), report.verdict.answer));
    text.extend(report.notices().map(paragraph));
    for advice in &report.advice {
        text += &paragraph(&advice.paragraph());
    }
    text += &aligned(&metric_rows(scenario, report, &mut marks), width);
    if curves {
        let cell = |figure: Option<Figure>| {
            let marked =
                figure.map(|Figure { value, basis }| marks.add(&plain(value, basis.is_rough()), basis));
            vec![marked.unwrap_or_default()]
        };
        text += &paragraph(&format!("{}:", measure(&report.chart.y)));
        text += &aligned(&rows_by_x(&report.chart, |name| vec![name], cell), width);
    } else {
        text += &aligned(&comparison_rows(report, &mut marks), width);
    }
    text += &paragraph(&marks.legend());
    // The link stays on one line, however long: its first part alone would open another result.
    format!("{}{address}{}\n", text.replace('\u{2212}', "-"), scenario.link())
}
