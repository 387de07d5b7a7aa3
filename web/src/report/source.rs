//! What was read, and what is missing from it.

use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::schema::Skipped;
use yew::prelude::*;

use super::Writer;
use crate::sheet::{Intent, Widget};

/// A list of up to so many starts unfolded.
const SHORT: usize = 5;

fn places(summary: String, class: &'static str, list: &[&Skipped]) -> Html {
    html! {
        if !list.is_empty() {
            <details {class} open={list.len() <= SHORT}>
                <summary>{ summary }</summary>
                <ul class="places" tabindex="0">
                    for Skipped { file, line, column, reason } in list.iter().copied() {
                        <li><code>{ format!("{file} line {line}, column {column}").trim_start().to_owned() }</code>{ ": " }{ reason }</li>
                    }
                </ul>
            </details>
        }
    }
}

impl Writer<'_> {
    pub(super) fn source(&self, can_rehearse: bool) -> Html {
        let (report, source, counts) = (self.report, &self.report.source, &self.report.counts);
        let totals = [
            ("tables", counts.tables),
            ("leaf partitions", counts.leaf_partitions),
            ("indexes", counts.indexes),
            ("constraints", counts.constraints),
        ];
        let gaps: Vec<&Skipped> = source.gaps.iter().collect();
        let skipped: Vec<&Skipped> =
            report.skipped.iter().filter(|skipped| !gaps.contains(skipped)).collect();
        let database =
            source.database.as_ref().map_or(String::new(), |name| format!("The database {name}, on "));
        html! { <>
            <div class="source">
                <dl class="totals">for (label, total) in totals { <div><dt>{ label }</dt><dd>{ whole(total) }</dd></div> }</dl>
                <p class="origin">{ format!("{database}PostgreSQL {}, {}.", report.version, source.version_reason) }</p>
            </div>
            if !source.other_databases.is_empty() {
                <div class="actions">
                    <span>{ "Other databases:" }</span>
                    for name in source.other_databases.iter().take(50) { { self.pen.button(name, Intent::Database(name.clone())) } }
                </div>
            }
            if !gaps.is_empty() {
                <section class="notice gaps">
                    <p><b>{ "Incomplete. " }</b>{ "Code that could add partitions or indexes was not run, so the real schema may be past cliffs that are not seen here." }</p>
                    { places(counted(gaps.len() as f64, "place"), "", &gaps) }
                    if can_rehearse { { self.pen.widget(Widget::Rehearsal) } }
                </section>
            }
            for warning in &source.warnings { <p class="notice">{ warning }</p> }
            { places(format!("{} skipped; the rest was imported", counted(skipped.len() as f64, "statement")), "notice", &skipped) }
            if source.files.len() > 1 {
                <details>
                    <summary>{ format!("The {}, in the order in which they ran", counted(source.files.len() as f64, "file")) }</summary>
                    <ol class="places files" tabindex="0">for file in source.files.iter().take(5000) { <li><code>{ file }</code></li> }</ol>
                </details>
            }
        </> }
    }
}
