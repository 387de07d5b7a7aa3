//! The user's migration, statement by statement.

use pgcliff_import::{Blocked, Effect, Safer, Trace};
use pgcliff_lab::Severity;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::Outcome;
use yew::prelude::*;

use super::Writer;
use crate::parts::text::{basis, code, failure, outcome};
use crate::protocol::{Extra, Scope};
use crate::sheet::{Pen, Widget};

/// Of a statement's text.
const SHOWN_CHARACTERS: usize = 300;
/// Of its tables.
const SHOWN_LOCKS: usize = 100;

fn safer(pen: &Pen, safer: &Safer) -> Html {
    html! {
        if !safer.steps.is_empty() {
            <details class="safer">
                <summary>{ "The safer statements" }</summary>
                { code("The safer statements", &safer.steps) }
                <div class="actions">
                    { pen.widget(Widget::Copy { label: "Copy the script".to_owned(), text: safer.sql() }) }
                    if safer.preamble().is_some() { <small>{ "The copy starts with the procedure pg_temp.retry, which lasts for one session." }</small> }
                </div>
            </details>
        }
    }
}

fn modes(effect: &Effect) -> Html {
    let work = |table| match table {
        _ if effect.rewritten.contains(table) => ", rewritten",
        _ if effect.scanned.contains(table) => ", scanned",
        _ => "",
    };
    let unlisted = effect.locks.len().saturating_sub(SHOWN_LOCKS);
    html! {
        if !effect.locks.is_empty() {
            <details>
                <summary>{ format!("Its locks on {}", counted(effect.locks.len() as f64, "table")) }</summary>
                <ul class="places" tabindex="0">
                    for (table, mode) in effect.locks.iter().take(SHOWN_LOCKS) {
                        <li><code>{ table.shown() }</code>{ format!(": {}{}", mode.keywords(), work(table)) }</li>
                    }
                    if unlisted > 0 { <li>{ format!("and {} more", whole(unlisted as u64)) }</li> }
                </ul>
            </details>
        }
    }
}

/// What a statement blocks, and what is safer. The console shows this too.
pub(super) fn impact(pen: &Pen, effect: &Effect) -> Html {
    html! { <>
        <dl class="facts">
            for fact in &effect.facts { <div><dt>{ fact.label() }</dt><dd>{ &fact.text }</dd></div> }
            if let Some(advice) = &effect.safer { <div><dt>{ "Safer" }</dt><dd>{ &advice.words }</dd></div> }
        </dl>
        <div class="folds">{ effect.safer.as_ref().map(|advice| safer(pen, advice)) }{ modes(effect) }</div>
    </> }
}

fn summary(trace: &Trace) -> String {
    let count =
        |test: &dyn Fn(&Effect) -> bool| trace.effects.iter().filter(|effect| test(effect)).count() as u64;
    let is_refused = |effect: &Effect| {
        effect.traced.error.is_some() && effect.outcome == Outcome::Cliff(Severity::Critical)
    };
    let kinds = [
        (count(&|effect| effect.blocks == Blocked::Reads), "would block reads and writes"),
        (count(&|effect| effect.blocks == Blocked::Writes), "would block writes"),
        (count(&is_refused), "would be refused"),
        (count(&|effect| effect.outcome == Outcome::NotExamined), "could not be examined in full"),
    ];
    let told = kinds
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", whole(count)));
    let told = told.collect::<Vec<_>>().join(", ");
    if told.is_empty() {
        "None takes a lock on a table that blocks its reads or writes.".to_owned()
    } else {
        told + "."
    }
}

impl Writer<'_> {
    fn statement(&self, effect: &Effect) -> Html {
        let sql = effect.traced.sql.split_whitespace().collect::<Vec<_>>().join(" ");
        let ellipsis = if sql.chars().count() > SHOWN_CHARACTERS { "…" } else { "" };
        let file = if effect.file.is_empty() { String::new() } else { format!("{}, ", effect.file) };
        let lab = effect.link.as_ref().zip(effect.root.as_ref());
        html! {
            <li class="finding statement">
                <header>
                    { outcome(effect.outcome) }<small>{ format!("{file}line {}", effect.traced.line) }</small>
                    { effect.duration.map(|time| basis("Time", time.basis)) }
                    if let Some((link, (table, name))) = lab { { self.opener(link, Scope::Table(*table), name, "Watch its lock queue") } }
                </header>
                <h3><code>{ sql.chars().take(SHOWN_CHARACTERS).collect::<String>() }{ ellipsis }</code></h3>
                { impact(self.pen, effect) }
            </li>
        }
    }

    fn statements(&self, trace: &Trace) -> Html {
        // In a long one, those that do no harm would hide the others.
        let is_long = trace.effects.len() > crate::protocol::Arrangement::default().statements_shown;
        let listed: Vec<&Effect> =
            trace.effects.iter().filter(|effect| !is_long || effect.outcome != Outcome::NoCliff).collect();
        let unlisted = trace.effects.len() - listed.len();
        html! { <>
            <p aria-live="polite">{ summary(trace) }if unlisted > 0 { { format!(" The list leaves out the {} that do no harm.", whole(unlisted as u64)) } }</p>
            for note in &trace.notes { <p class="notice plain">{ note }</p> }
            <ol class="findings">for effect in listed.iter().take(self.arrangement.statements_shown) { { self.statement(effect) } }</ol>
            { self.more(listed.len(), |arrangement| &mut arrangement.statements_shown) }
        </> }
    }

    /// `refusal` is why the migration that was given cannot be read.
    pub(super) fn migration(&self, refusal: Option<&String>) -> Html {
        let run = Some(&*self.audit.trace).filter(|trace| !trace.effects.is_empty());
        let title = run.map_or("Your next migration".to_owned(), |trace| {
            format!("Your migration's {}", counted(trace.effects.len() as f64, "statement"))
        });
        let refusal = refusal.map(|why| format!("The migration was not read: {why}"));
        html! {
            <section class="card migration">
                <header><h2>{ title }</h2></header>
                if let Some(trace) = run { { self.statements(trace) } } else {
                    <p>{ "What will it block? Each statement is run on this schema, for its locks, its scans and the safer way to the same end." }</p>
                }
                { failure(refusal.as_ref()) }
                { self.pen.widget(Widget::Chooser(Extra::Migration)) }
            </section>
        }
    }
}
