//! Designs side by side, and the DDL of one of them.

use pgcliff_import::{Block, Candidate, Comparison};
use pgcliff_lab::model::retention::RETENTION_DAYS;
use pgcliff_lab::model::{Change, Place, Scenario};
use yew::prelude::*;

use super::blocks::blocks;
use super::{RETENTIONS, choice};
use crate::parts::text::{code, outcome};
use crate::protocol::{Arrangement, Comparing};
use crate::sheet::{Intent, Pen, Sheet, Widget};

const WAYS: [u64; 6] = [2, 4, 8, 16, 32, 64];
/// Of the tables to choose from.
const MOST_LISTED: usize = 500;

struct Writer<'a> {
    pen: &'a Pen,
    comparison: &'a Comparison,
    arrangement: &'a Arrangement,
}

impl Writer<'_> {
    fn choosing(&self, change: impl FnOnce(&mut Comparing)) -> Intent {
        self.arrangement.changed(|arrangement| change(&mut arrangement.comparing))
    }

    /// `set` takes the name that is picked.
    fn names(
        &self,
        label: &str,
        names: &[String],
        chosen: Option<&String>,
        set: fn(&mut Comparing, Option<String>),
    ) -> Vec<(String, Intent, bool)> {
        let option = |name: &String| {
            (
                name.clone(),
                self.choosing(|comparing| set(comparing, Some(name.clone()))),
                Some(name) == chosen,
            )
        };
        let blank = (!label.is_empty())
            .then(|| (label.to_owned(), self.choosing(|comparing| set(comparing, None)), chosen.is_none()));
        blank.into_iter().chain(names.iter().take(MOST_LISTED).map(option)).collect()
    }

    fn form(&self, scenario: &Scenario, is_imported: bool) -> Html {
        let (pen, subject, comparing) = (self.pen, &self.comparison.subject, &self.arrangement.comparing);
        let tables = self.names("", &subject.tables, Some(&subject.table), |comparing, table| {
            *comparing = Comparing { table, ..Comparing::default() }
        });
        let times = self.names("", &subject.time_columns, subject.column.as_ref(), |comparing, column| {
            comparing.column = column
        });
        let hashes = self.names("no hash", &subject.columns, comparing.hash.as_ref(), |comparing, column| {
            (comparing.hash, comparing.shown) = (column, None)
        });
        let ways = WAYS.map(|ways| {
            (ways.to_string(), self.choosing(|comparing| comparing.ways = ways), ways == comparing.ways)
        });
        let retention = |(label, days): (&str, u64)| {
            let intent = pen.on_click(Intent::Follow(vec![Change::of(RETENTION_DAYS, days)]));
            html! { <button type="button" aria-pressed={(days == subject.retention_days).to_string()} data-intent={intent}>{ label }</button> }
        };
        html! {
            <section class="card question">
                <div class="actions">
                    if is_imported { { choice(pen, "Table", tables) } }
                    if subject.time_columns.len() > 1 { { choice(pen, "Intervals of", times) } }
                    { choice(pen, "Also by hash of", hashes) }
                    if comparing.hash.is_some() { { choice(pen, "Ways", ways.into()) } }
                    <div class="actions" role="group" aria-label="Retention"><span>{ "Keep" }</span>{ RETENTIONS.into_iter().map(retention).collect::<Html>() }</div>
                </div>
                if !is_imported {
                    <p>{ "This table has the sliders' indexes and constraints, and a random UUID for its key. " }<a href={scenario.at(Place::Import).link()}>{ "Import your schema" }</a>{ " to design your own, with its queries." }</p>
                }
            </section>
        }
    }

    fn figures(&self) -> Html {
        let (rows, best) = (self.comparison.figures(), self.comparison.recommended);
        let class = |column: usize| (Some(column) == best.map(|best| best + 1)).then_some("best");
        let row = |cells: &Vec<String>| {
            html! {
                <tr><th scope="row">{ &cells[0] }</th>for (column, cell) in cells.iter().enumerate().skip(1) { <td class={class(column)}>{ cell }</td> }</tr>
            }
        };
        html! {
            <div class="scroll" tabindex="0" role="region" aria-label="The designs, table">
                <table class="designs">
                    <thead><tr>for (column, cell) in rows[0].iter().enumerate() { <th scope="col" class={class(column)}>{ cell }</th> }</tr></thead>
                    <tbody>{ rows[1..].iter().map(row).collect::<Html>() }</tbody>
                </table>
            </div>
        }
    }

    fn verdicts(&self) -> Html {
        let verdict = |(place, candidate): (usize, &Candidate)| {
            html! {
                <li class={(Some(place) == self.comparison.recommended).then_some("best")}>
                    <h3>{ candidate.design.label() }</h3>{ outcome(candidate.outcome) }<p>{ &candidate.verdict }</p>
                </li>
            }
        };
        html! { <ul class="verdicts">{ self.comparison.candidates.iter().enumerate().map(verdict).collect::<Html>() }</ul> }
    }

    fn script(&self) -> Html {
        let (pen, candidates) = (self.pen, &self.comparison.candidates);
        let chosen = candidates
            .iter()
            .position(|candidate| Some(candidate.design.label()) == self.arrangement.comparing.shown);
        let Some(shown) = chosen.or(self.comparison.recommended) else { return Html::default() };
        let option = |(place, candidate): (usize, &Candidate)| {
            let label = candidate.design.label();
            (label.clone(), self.choosing(|comparing| comparing.shown = Some(label)), place == shown)
        };
        let sql = candidates[shown].sql();
        html! {
            <section class="card ddl">
                <header>
                    <h2>{ "Building it" }</h2>
                    <div class="actions">
                        { choice(pen, "Design", candidates.iter().enumerate().map(option).collect()) }
                        { pen.widget(Widget::Copy { label: "Copy the DDL".to_owned(), text: sql.clone() }) }
                    </div>
                </header>
                { blocks(&candidates[shown].conditions()) }
                { code("The DDL", sql.trim_end()) }
            </section>
        }
    }
}

pub fn sheet(
    comparison: &Comparison,
    scenario: &Scenario,
    arrangement: &Arrangement,
    is_imported: bool,
) -> Sheet {
    let pen = Pen::default();
    let writer = Writer { pen: &pen, comparison, arrangement };
    let content = html! { <>
        { super::style() }
        <p class="answer" role="status">{ comparison.answer() }</p>
        { writer.form(scenario, is_imported) }
        <section class="card">{ writer.figures() }{ blocks(&[comparison.by_query()]) }</section>
        <section class="card">
            <header><h2>{ "What rules each one out" }</h2></header>
            { writer.verdicts() }
            <div class="footnotes">{ blocks(&[Block::List(comparison.notes())]) }</div>
        </section>
        { writer.script() }
    </> };
    pen.finish(&content)
}
