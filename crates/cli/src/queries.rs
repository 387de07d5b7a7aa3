//! A workload's verdicts, for people.

use pgcliff_import::{Entry, Measure, Review};
use pgcliff_lab::format::{counted, ms, whole};

use crate::text::{indented, on_one_line, panel, paragraph, printable};

/// The JSON has them all.
const SHOWN: usize = 50;

fn entry(entry: &Entry) -> String {
    let query = &entry.query;
    let calls = query.calls.map(|calls| {
        format!(", {}, {} of planning in all", counted(calls as f64, "call"), ms(entry.total_cost()))
    });
    let mut text = paragraph(&format!(
        "[{}] {}:{}{}",
        entry.outcome.label(),
        query.file,
        query.line,
        calls.unwrap_or_default()
    ));
    text += &indented(&on_one_line(&query.sql).chars().take(400).collect::<String>());
    text += &indented(&entry.why);
    let figure = |key| {
        Measure::find(&entry.measures, key).map(|measure| {
            format!("{}: {} ({}).", measure.metric.label, measure.shown(), measure.figure.basis.name())
        })
    };
    let figures: Vec<String> =
        ["shared_locks", "planning_ms", "first_planning_ms", "planner_bytes", "cache_bytes"]
            .into_iter()
            .filter_map(figure)
            .collect();
    if !figures.is_empty() {
        text += &indented(&figures.join(" "));
    }
    for advice in entry.advice.iter().filter(|advice| advice.cause.is_empty()) {
        text += &indented(&advice.paragraph());
    }
    // Unwrapped, so that it can be copied.
    text.extend(entry.rewrites.iter().map(|rewrite| {
        format!("        {};\n", rewrite.sql.lines().map(printable).collect::<Vec<_>>().join("\n        "))
    }));
    text + "\n"
}

pub fn review(review: &Review) -> String {
    let entries = review.entries();
    if entries.is_empty() {
        return String::new();
    }
    let ranking = review.ranking();
    // What was not understood is always listed.
    let shown =
        ranking.iter().enumerate().filter(|(rank, place)| *rank < SHOWN || entries[**place].error.is_some());
    let listed: Vec<String> = shown.map(|(_, place)| entry(&entries[*place])).collect();
    let mut text =
        format!("{}, the dearest first:\n\n{}", counted(entries.len() as f64, "query"), listed.concat());
    if listed.len() < entries.len() {
        text += &format!("--json has the other {} too.\n\n", whole((entries.len() - listed.len()) as u64));
    }
    text.extend(review.connection().map(|connection| paragraph(&connection.words) + "\n"));
    text + &review.lock_rate().map(|rate| panel(&rate.panel) + "\n").unwrap_or_default()
}
