//! The user's queries, the dearest first.

use pgcliff_import::{Entry, Measure, Review};
use pgcliff_lab::Basis;
use pgcliff_lab::format::{counted, ms, whole};
use pgcliff_lab::model::Outcome;
use yew::prelude::*;

use super::Writer;
use crate::parts::text::{basis, failure, outcome};
use crate::protocol::Extra;
use crate::sheet::{Intent, Widget};

/// Of a query's text, in the list.
const SHOWN_CHARACTERS: usize = 160;

/// What the figures of one column rest on.
fn bases(entries: &[Entry], label: &str, key: &str) -> Html {
    let is_used = |basis: &Basis| {
        entries.iter().any(|entry| {
            Measure::find(&entry.measures, key).is_some_and(|measure| measure.figure.basis == *basis)
        })
    };
    Basis::ALL.into_iter().filter(is_used).map(|used| basis(label, used)).collect()
}

impl Writer<'_> {
    fn query(&self, entry: &Entry, has_calls: bool) -> Html {
        let shown =
            |key| Measure::find(&entry.measures, key).map_or("–".to_owned(), |measure| measure.shown());
        let planned = match entry.partitions_total {
            0 => "–".to_owned(),
            total => format!("{} of {}", shown("partitions_planned"), whole(total)),
        };
        let sql = entry.query.sql.split_whitespace().collect::<Vec<_>>().join(" ");
        let ellipsis = if sql.chars().count() > SHOWN_CHARACTERS { "…" } else { "" };
        let is_costly = matches!(entry.outcome, Outcome::Cliff(_));
        let cell = |label: &'static str, text: String| html! { <td data-label={label}>{ text }</td> };
        html! {
            <tr>
                <th scope="row">
                    <button type="button" title="Open it in the editor" data-intent={self.pen.on_click(Intent::Edit(entry.query.sql.clone()))}>
                        <code>{ sql.chars().take(SHOWN_CHARACTERS).collect::<String>() }{ ellipsis }</code>
                    </button>
                    <small>{ entry.error.clone().unwrap_or_else(|| format!("line {}", entry.query.line)) }</small>
                    if let Some(obstacle) = entry.obstacle.as_ref().filter(|_| is_costly) { <small>{ format!(": {obstacle}") }</small> }
                </th>
                <td>{ outcome(entry.outcome) }</td>
                { cell("Planned", planned) }{ cell("Locks", shown("relation_locks")) }{ cell("Planning", shown("planning_ms")) }
                if has_calls {
                    { cell("Calls", entry.query.calls.map_or("–".to_owned(), whole)) }{ cell("In all", ms(entry.total_cost())) }
                }
            </tr>
        }
    }

    fn list(&self, review: &Review) -> Html {
        let entries = review.entries();
        let has_calls = entries.iter().any(|entry| entry.query.calls.is_some());
        let heads =
            ["Query", "Verdict", "Partitions planned", "Locks", "Planning", "Calls", "Planning in all"];
        html! { <>
            <table class="queries">
                <thead><tr>for head in &heads[..if has_calls { 7 } else { 5 }] { <th scope="col">{ *head }</th> }</tr></thead>
                <tbody>
                    for place in review.ranking().into_iter().take(self.arrangement.queries_shown) { { self.query(&entries[place], has_calls) } }
                </tbody>
            </table>
            <p class="bases">{ bases(entries, "Locks", "relation_locks") }{ bases(entries, "Planning", "planning_ms") }</p>
            { self.more(entries.len(), |arrangement| &mut arrangement.queries_shown) }
        </> }
    }

    /// `refusal` is why the queries that were given cannot be read.
    pub(super) fn queries(&self, refusal: Option<&String>) -> Html {
        let judged = Some(&*self.audit.review).filter(|review| !review.entries().is_empty());
        let title = judged.map_or("Your queries".to_owned(), |review| {
            format!("Your {}", counted(review.entries().len() as f64, "query"))
        });
        let refusal = refusal.map(|why| format!("The queries were not read: {why}"));
        html! { <>
            <section class="card workload">
                <header><h2>{ title }</h2></header>
                if let Some(review) = judged { { self.list(review) } } else {
                    <p>{ "Without them, a finding has to suppose a query. Give SQL text, or " }<code>{ "pg_stat_statements" }</code>{ " as CSV, and each is pruned on your real bounds." }</p>
                }
                { failure(refusal.as_ref()) }
                { self.pen.widget(Widget::Chooser(Extra::Queries)) }
            </section>
            <section class="card editor">
                <header><h2>{ "One query, as you type it" }</h2></header>
                { self.pen.widget(Widget::Query) }
            </section>
            if let Some(rate) = judged.and_then(Review::lock_rate) { { self.pen.widget(Widget::Panel(Box::new(rate.panel))) } }
        </> }
    }
}
