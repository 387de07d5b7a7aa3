//! A workload's verdicts.

use pgcliff_lab::format::{counted, ms};

use super::{Block, excerpt, remark_on_unlisted};
use crate::importer::place;
use crate::workload::{Entry, Measure, Review};

/// The JSON has them all.
const SHOWN: usize = 50;
const METRICS: [&str; 5] =
    ["shared_locks", "planning_ms", "first_planning_ms", "planner_bytes", "cache_bytes"];

fn item(entry: &Entry) -> Block {
    let query = &entry.query;
    let calls = query.calls.map(|calls| {
        format!(", {}, {} of planning in all", counted(calls as f64, "call"), ms(entry.total_cost()))
    });
    let figure = |key| {
        let measure = Measure::find(&entry.measures, key)?;
        Some(format!("{}: {} ({}).", measure.metric.label, measure.shown(), measure.figure.basis.name()))
    };
    let figures: Vec<String> = METRICS.into_iter().filter_map(figure).collect();
    let mut body = vec![
        Block::Text(excerpt(&query.sql)),
        Block::Text(entry.why.clone()),
        Block::Text(figures.join(" ")),
    ];
    let cures = entry.advice.iter().filter(|advice| advice.cause.is_empty());
    body.extend(cures.map(|advice| Block::Text(advice.paragraph())));
    body.extend(entry.rewrites.iter().map(|rewrite| Block::Code(format!("{};", rewrite.sql))));
    Block::Item {
        outcome: entry.outcome,
        title: place(&query.file, query.line) + &calls.unwrap_or_default(),
        body,
    }
}

pub(super) fn fold(review: &Review) -> Block {
    let (entries, ranking) = (review.entries(), review.ranking());
    // What was not understood is always listed.
    let shown =
        ranking.iter().enumerate().filter(|(rank, place)| *rank < SHOWN || entries[**place].error.is_some());
    let mut body: Vec<Block> = shown.map(|(_, place)| item(&entries[*place])).collect();
    body.extend(remark_on_unlisted(entries.len() - body.len()).map(Block::Text));
    body.extend(review.connection().map(|connection| Block::Text(connection.words)));
    if let Some(rate) = review.lock_rate() {
        body.push(Block::Subheading(rate.panel.title.clone()));
        body.extend(Block::of_panel(&rate.panel));
    }
    Block::Fold { title: format!("{}, the dearest first", counted(entries.len() as f64, "query")), body }
}
