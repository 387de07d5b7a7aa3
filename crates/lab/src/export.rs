//! A report as JSON, CSV and plain text. Each figure keeps its basis.

use serde_json::{Value as Json, json};

use crate::params::{Kind, Value};
use crate::report::{Basis, Chart, Report};
use crate::scenario::Scenario;
use crate::spec::Metric;

/// Mail to pgsql-hackers is wrapped at this width.
pub const TEXT_WIDTH: usize = 72;

/// A word of up to this length is never broken, however narrow the column.
const LONGEST_WORD: usize = 24;

/// Whole numbers are written without a fraction.
fn number(value: f64) -> Json {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}

/// What `pgcliff run --json` prints.
pub fn json(scenario: &Scenario, report: &Report, curves: bool) -> Json {
    let params = scenario.model_params().map(|param| {
        let value = match (param.kind, scenario.value(param)) {
            (_, Value::Unset) => Json::Null,
            (_, Value::Whole(n)) => json!(n),
            (Kind::Switch, Value::Text(text)) => json!(text == "true"),
            (_, Value::Text(text)) => json!(text),
        };
        (param.key, value)
    });
    let metrics = report.points.iter().map(|(variant, point)| {
        let figure = |metric: &Metric| {
            let figure = point.get(metric.key);
            let value = match point.digest.filter(|_| metric.key == "digest") {
                Some(digest) => json!(format!("{digest:016x}")),
                None => figure.map_or(Json::Null, |figure| number(figure.value)),
            };
            (metric.key, json!({"value": value, "unit": metric.unit_name, "basis": figure.map(|figure| figure.basis).unwrap_or_default().name()}))
        };
        (variant, scenario.spec().iter().flat_map(|spec| spec.metrics).map(figure).collect::<Json>())
    });
    let mut result = json!({
        "lab": scenario.page.name(),
        "link": scenario.link(),
        "params": params.collect::<Json>(),
        "answer": report.verdict.answer,
        "advice": report.verdict.advice,
        "metrics": metrics.collect::<Json>(),
        "severity": report.severity.name(),
        "warnings": report.warnings,
    });
    if curves {
        let chart = &report.chart;
        let curve = |series: &crate::Series| {
            let points = series.points.iter().map(|(x, figure)| json!({"x": number(*x), "value": number(figure.value), "basis": figure.basis.name()}));
            json!({"variant": series.variant, "label": series.label, "pinned": series.ghost, "x": chart.x.key, "metric": chart.y.key, "points": points.collect::<Json>()})
        };
        result["curves"] =
            chart.series.iter().filter(|series| !series.points.is_empty()).map(curve).collect();
    }
    result
}

/// The chart's points as rows of plain numbers, the head first, with each series' basis beside it.
pub fn table(chart: &Chart) -> Vec<Vec<String>> {
    let series: Vec<_> = chart.series.iter().filter(|series| !series.points.is_empty()).collect();
    let mut xs: Vec<f64> = series.iter().flat_map(|series| &series.points).map(|point| point.0).collect();
    // Numbers that are not negative order as their bits do.
    xs.sort_by_cached_key(|x| x.to_bits() as i64);
    xs.dedup();
    let plain = |value: f64, rough: bool| {
        let digits = if rough {
            3
        } else if value.fract() == 0.0 {
            18
        } else {
            5
        };
        let text = if digits == 18 {
            crate::format::whole(value as u64)
        } else {
            crate::format::significant(value, digits)
        };
        text.replace(',', "").replace('\u{2212}', "-")
    };
    let names = series.iter().flat_map(|series| {
        [format!("{}{}", series.label, if series.ghost { " (pinned)" } else { "" }), "basis".to_owned()]
    });
    let row = |x: f64| {
        let cells = series.iter().flat_map(|series| {
            series.at(x).map_or_else(Default::default, |f| {
                [plain(f.value, f.basis.is_rough()), f.basis.name().to_owned()]
            })
        });
        [plain(x, false)].into_iter().chain(cells).collect()
    };
    [[chart.x.key.clone()].into_iter().chain(names).collect()]
        .into_iter()
        .chain(xs.into_iter().map(row))
        .collect()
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

/// Breaks text at spaces, and inside a word only where it must.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        for piece in word.chars().collect::<Vec<_>>().chunks(width.max(LONGEST_WORD)) {
            match lines.last_mut().filter(|line| line.chars().count() + 1 + piece.len() <= width) {
                Some(line) => line.extend([' '].iter().chain(piece)),
                None => lines.push(piece.iter().collect()),
            }
        }
    }
    lines
}

/// Aligned columns. Those that do not fit `width` go into a further block, beside the first again.
pub fn aligned(rows: &[Vec<String>], width: usize) -> String {
    let columns = rows.first().map_or(0, Vec::len);
    let widths: Vec<usize> = (0..columns)
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let (mut text, mut start) = (String::new(), 1);
    while start < columns {
        let mut end = start + 1;
        while end < columns
            && widths[0] + widths[start..=end].iter().map(|width| width + 2).sum::<usize>() <= width
        {
            end += 1;
        }
        for (number, row) in rows.iter().enumerate() {
            let cells: String =
                (start..end).map(|column| format!("  {:>1$}", row[column], widths[column])).collect();
            let line = format!("{:1$}{cells}", row[0], widths[0]);
            text += &format!("{}\n", line.trim_end());
            if number == 0 {
                text += &format!("{}\n", "-".repeat(line.chars().count()));
            }
        }
        text.push('\n');
        start = end;
    }
    text
}

/// The answer and the metrics, and perhaps the curves, for a terminal or a mail.
pub fn text(scenario: &Scenario, report: &Report, address: &str, curves: bool) -> String {
    let paragraph =
        |text: &str| if text.is_empty() { String::new() } else { wrap(text, TEXT_WIDTH).join("\n") + "\n\n" };
    let mut used = Vec::new();
    let mut mark = |basis: Basis| {
        used.push(basis);
        ['=', 'm', 'f', 'x', 'r'][basis as usize]
    };
    let mut rows = vec![
        ["metric".to_owned()]
            .into_iter()
            .chain(report.points.iter().map(|(variant, _)| variant.clone()))
            .collect::<Vec<_>>(),
    ];
    for metric in scenario.spec().iter().flat_map(|spec| spec.metrics) {
        let cell = |(_, point): &(String, crate::Point)| match (point.get(metric.key), point.digest) {
            (Some(figure), Some(digest)) if metric.key == "digest" => {
                format!("{digest:016x} {}", mark(figure.basis))
            }
            (Some(figure), _) => {
                format!("{} {}", metric.unit.long(figure.value, figure.basis.is_rough()), mark(figure.basis))
            }
            _ => "-".to_owned(),
        };
        rows.push([metric.key.to_owned()].into_iter().chain(report.points.iter().map(cell)).collect());
    }
    rows.retain(|row| row[1..].iter().any(|cell| cell != "-"));
    let mut text = paragraph(&format!("[{}] {}", report.severity.name(), report.verdict.answer))
        + &paragraph(&report.verdict.advice)
        + &aligned(&rows, TEXT_WIDTH);
    if curves {
        let mut cell = |pair: &[String]| {
            Basis::ALL
                .into_iter()
                .find(|basis| basis.name() == pair[1])
                .map_or(pair[0].clone(), |basis| format!("{} {}", pair[0], mark(basis)))
        };
        let rows: Vec<Vec<String>> = table(&report.chart)
            .iter()
            .map(|row| [row[0].clone()].into_iter().chain(row[1..].chunks(2).map(&mut cell)).collect())
            .collect();
        let unit = scenario.metric().map_or("", |metric| metric.unit_name);
        text += &(paragraph(&format!("{} ({unit}):", report.chart.y.label)) + &aligned(&rows, TEXT_WIDTH));
    }
    let keys = Basis::ALL
        .into_iter()
        .zip("=mfxr".chars())
        .filter(|(basis, _)| used.contains(basis))
        .map(|(basis, mark)| format!("{mark} {}", basis.name()));
    text += &paragraph(&keys.collect::<Vec<_>>().join(", "));
    text += &paragraph(&format!("{address}{}", scenario.link()));
    text.trim_end().replace('\u{2212}', "-").replace('µ', "u") + "\n"
}
