//! Results as tables for people.

use pgcliff_lab::columns::{aligned, wrap};
use pgcliff_lab::format::{bytes, counted, whole};
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::system::{Forecast, Milestone, SettingChange, SystemReport};
use pgcliff_lab::{Body, Panel, Report};

use crate::terminal::width;

/// The JSON has those of the smaller tables too.
const FORECASTS_SHOWN: usize = 5;

/// A name could hold escape sequences, which a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub fn on_one_line(sql: &str) -> String {
    printable(sql).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn indented(text: &str) -> String {
    wrap(&printable(text), width() - 4).iter().map(|line| format!("    {line}\n")).collect()
}

pub fn paragraph(text: &str) -> String {
    wrap(&printable(text), width()).join("\n") + "\n"
}

pub fn panel(panel: &Panel) -> String {
    let Body::Table(rows) = &panel.body else { return String::new() };
    let basis = panel.basis.map_or(String::new(), |basis| format!(" ({})", basis.name()));
    format!(
        "\n{}{}\n{}\n",
        paragraph(&format!("{}{basis}", panel.title)),
        paragraph(&panel.text),
        aligned(rows, width()).trim_end()
    )
}

pub fn panels(report: &Report) -> String {
    let explaining = report.explanation.iter().flat_map(|explanation| &explanation.panels);
    explaining.chain(&report.budget).map(panel).collect()
}

fn settings(report: &SystemReport) -> String {
    let line = |setting: &SettingChange| {
        let mut remarks = vec![format!("now {}", setting.now.as_deref().unwrap_or("unset"))];
        remarks.extend(setting.restart.then(|| "needs a restart".to_owned()));
        let added = setting.change.shared_memory_bytes;
        remarks.extend((added > 0).then(|| format!("{} more shared memory", bytes(added as f64))));
        format!("    {} = {}    # {}\n", setting.name, setting.change.value, remarks.join("; "))
    };
    let lines: String = report.settings.iter().map(line).collect();
    if lines.is_empty() { lines } else { format!("Settings to change:\n{lines}\n") }
}

/// The cliffs ahead of the tables that have partitions. A parent without any has a finding instead.
fn forecasts(report: &SystemReport) -> String {
    let rows = report.forecasts.iter().filter(|forecast| forecast.leaves > 0).take(FORECASTS_SHOWN).flat_map(
        |forecast| {
            let Forecast { table: (_, table), leaves, .. } = forecast;
            forecast.milestones.iter().map(move |Milestone { partitions, date, severity, label, .. }| {
                let date = date.clone().unwrap_or_default();
                vec![
                    printable(table),
                    whole(*leaves),
                    whole(*partitions),
                    date,
                    format!("{} ({label})", severity.name()),
                ]
            })
        },
    );
    let head = ["Table", "Partitions", "Cliff at", "Reached", "What happens"].map(str::to_owned).into();
    let rows: Vec<Vec<String>> = [head].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return String::new();
    }
    format!(
        "Cliffs ahead (modelled; the dates assume that no partition is dropped):\n{}\n\n",
        aligned(&rows, width()).trim_end()
    )
}

fn files(report: &SystemReport) -> String {
    let files = &report.source.files;
    let list: String = files.iter().map(|file| format!("    {}\n", printable(file))).collect();
    if files.len() > 1 { format!("\nFiles, in the order in which they ran:\n{list}") } else { String::new() }
}

/// `queries`, and a migration with them, stand before the findings, which rest on them.
pub fn system(report: &SystemReport, queries: &str) -> String {
    let c = &report.counts;
    let [tables, leaves, indexes, constraints] = [
        (c.tables, "table"),
        (c.leaf_partitions, "leaf partition"),
        (c.indexes, "index"),
        (c.constraints, "constraint"),
    ]
    .map(|(count, noun)| counted(count as f64, noun));
    let parents = whole(c.partitioned_tables);
    let source = &report.source;
    let mut text = if source.gaps.is_empty() {
        String::new()
    } else {
        "Incomplete. What could be run makes ".to_owned()
    };
    text = paragraph(&format!("{text}{tables} ({parents} partitioned, {leaves}), {indexes}, {constraints}"));
    let database = source.database.as_ref().map_or(String::new(), |name| format!("The database {name}, on "));
    text +=
        &(paragraph(&format!("{database}PostgreSQL {}, {}.", report.version, source.version_reason)) + "\n");
    text += queries;
    for finding in report.concerns.iter().map(|concern| &concern.finding) {
        let table = finding.table.as_ref().map_or("the whole schema".to_owned(), |(_, name)| printable(name));
        text += &paragraph(&format!(
            "[{}] {}: {table} ({})",
            finding.severity.name(),
            finding.lab,
            finding.basis.name()
        ));
        text += &(indented(&format!("{} {} {}", finding.text, finding.distance, finding.advice))
            + &format!("    {}\n\n", finding.link));
    }
    for part in &report.unexamined {
        text +=
            &format!("[{}] {}\n", Outcome::NotExamined.label(), part.lab.as_deref().unwrap_or("every lab"));
        text += &(indented(&part.reason) + "\n");
    }
    if report.outcome() == Outcome::NoCliff {
        text += "No cliff nearby.\n\n";
    }
    text += &(settings(report) + &forecasts(report));
    text.extend(report.skipped.iter().map(|skipped| {
        let kind = if source.gaps.contains(skipped) { "gap" } else { "skipped" };
        paragraph(&format!("{kind} {}:{}:{}: {}", skipped.file, skipped.line, skipped.column, skipped.reason))
    }));
    text.extend(report.notes.iter().map(|note| paragraph(&format!("note: {note}"))));
    text + &report.upgrade.iter().map(panel).collect::<String>() + &files(report)
}
