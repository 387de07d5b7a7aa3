//! The partition trees as they are, and as one of them grows.

use std::cmp::Ordering;

use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::system::{Forecast, Milestone};
use pgcliff_lab::schema::TreeSummary;
use yew::prelude::*;

use super::{RETENTIONS, Writer, choice};
use crate::parts::text::{outcome, severity};
use crate::protocol::{Column, Scope};
use crate::sheet::Widget;

const COLUMNS: [(Column, &str); 6] = [
    (Column::Table, "Table"),
    (Column::Strategy, "Strategy"),
    (Column::Leaves, "Leaves"),
    (Column::Depth, "Depth"),
    (Column::Indexes, "Indexes a leaf"),
    (Column::Severity, "Worst finding"),
];
/// The slider can be given to any of the tables that are listed. So many have a button beside it.
const CHOICES: usize = 6;

fn compare(column: Column, a: &TreeSummary, b: &TreeSummary) -> Ordering {
    match column {
        Column::Table => a.name.cmp(&b.name),
        Column::Strategy => a.strategy.cmp(&b.strategy),
        Column::Leaves => a.leaves.cmp(&b.leaves),
        Column::Depth => a.depth.cmp(&b.depth),
        Column::Indexes => a.indexes.cmp(&b.indexes),
        Column::Severity => a.severity.cmp(&b.severity),
    }
}

/// The root as a bar, and under it each level's tables, as wide as their leaves are many.
fn drawing(tree: &TreeSummary) -> Html {
    let width =
        tree.levels.iter().flatten().map(|[first, each, count]| first + each * count).max().unwrap_or(1);
    let share = |leaves: u32| 100.0 * f64::from(leaves) / f64::from(width);
    let run = |[first, each, count]: &[u32; 3]| {
        let cells = (*count).min(1 + 80 * each * count / width);
        html! { <i style={format!("left:{:.2}%;width:{:.2}%;--cells:{cells}", share(*first), share(each * count))} /> }
    };
    let label = format!(
        "{} on {}",
        counted(tree.leaves as f64, "leaf partition"),
        counted(tree.depth as f64, "level")
    );
    html! {
        <div class="icicle" role="img" aria-label={label}>
            <div><i style="left:0;width:100%;--cells:1" /></div>
            for level in tree.levels.iter().take(6) { <div>{ level.iter().take(200).map(run).collect::<Html>() }</div> }
        </div>
    }
}

impl Writer<'_> {
    fn choice(&self, tree: &TreeSummary, label: &str, is_chosen: bool) -> Html {
        let intent =
            self.pen.on_click(self.arranging(|arrangement| arrangement.growing = Some(tree.name.clone())));
        html! { <button type="button" aria-pressed={is_chosen.to_string()} data-intent={intent}>{ label }</button> }
    }

    /// The table that has the slider. It must not change while that moves.
    fn growing(&self) -> Option<&TreeSummary> {
        let trees = &self.report.trees;
        let chosen = trees.iter().find(|tree| Some(&tree.name) == self.arrangement.growing.as_ref());
        chosen.or(trees.iter().find(|tree| tree.leaves == 0)).or(trees.first())
    }

    fn milestone(&self, forecast: &Forecast, milestone: &Milestone) -> Html {
        let Milestone { partitions, date, label, link, severity: level, .. } = milestone;
        let when = format!(" {}{}", if date.is_some() { "on " } else { "" }, forecast.when(milestone));
        html! {
            <li>
                <b>{ whole(*partitions) }</b>{ severity(*level) }
                <span><a href={link.clone()}>{ label }</a><small>{ when }</small></span>
            </li>
        }
    }

    /// Only a table whose growth has dates can be given an end.
    fn retention(&self, forecast: &Forecast) -> Html {
        let (table, retentions) = (&forecast.table.1, &self.arrangement.retentions);
        let given = retentions.iter().find(|(name, _)| name == table).map(|(_, days)| *days);
        let option = |(label, days): (&str, Option<u64>)| {
            let intent = self.arranging(|arrangement| {
                arrangement.retentions.retain(|(name, _)| name != table);
                arrangement.retentions.extend(days.map(|days| (table.clone(), days)));
            });
            (label.to_owned(), intent, days == given)
        };
        let options =
            [("for ever", None)].into_iter().chain(RETENTIONS.map(|(label, days)| (label, Some(days))));
        html! {
            if given.is_some() || forecast.milestones.iter().any(|milestone| milestone.date.is_some()) {
                { choice(self.pen, "It keeps its rows", options.map(option).collect()) }
            }
        }
    }

    pub(super) fn growth(&self) -> Html {
        let Some(tree) = self.growing() else { return Html::default() };
        let forecast = self.report.forecasts.iter().find(|forecast| forecast.table.0 == tree.oid);
        let mut choices: Vec<&TreeSummary> = self.report.trees.iter().collect();
        choices.sort_by_key(|tree| tree.oid);
        choices.retain(|_| (2..=CHOICES).contains(&self.report.trees.len()));
        html! {
            <section class="card growth">
                <header>
                    <h2>{ format!("As {} grows", tree.name) }</h2>
                    <div class="actions">for other in choices { { self.choice(other, &other.name, other.oid == tree.oid) } }</div>
                </header>
                { self.pen.widget(Widget::Size { table: tree.name.clone(), leaves: tree.leaves }) }
                if let Some(forecast) = forecast.filter(|forecast| !forecast.milestones.is_empty()) {
                    <ol class="milestones" aria-label="The cliffs ahead, by number of partitions">
                        for milestone in &forecast.milestones { { self.milestone(forecast, milestone) } }
                    </ol>
                    <div class="under"><small>{ "Modelled on its nearest regular shape." }</small>{ self.retention(forecast) }</div>
                }
            </section>
        }
    }

    pub(super) fn trees(&self) -> Html {
        let (sorted_by, descending) = (self.arrangement.column, self.arrangement.descending);
        let mut trees: Vec<&TreeSummary> = self.report.trees.iter().collect();
        trees.sort_by(|a, b| if descending { compare(sorted_by, b, a) } else { compare(sorted_by, a, b) });
        let head = |(column, label): (Column, &str)| {
            let sort = (column == sorted_by).then_some(if descending { "descending" } else { "ascending" });
            let descending = if column == sorted_by {
                !descending
            } else {
                !matches!(column, Column::Table | Column::Strategy)
            };
            let intent = self
                .arranging(|arrangement| (arrangement.column, arrangement.descending) = (column, descending));
            html! { <th scope="col" aria-sort={sort}>{ self.pen.button(label, intent) }</th> }
        };
        let (has_choices, growing) = (trees.len() > CHOICES, self.growing().map(|tree| tree.oid));
        let row = |tree: &TreeSummary| {
            html! {
                <tr>
                    <th scope="row">{ self.opener(&tree.link, Scope::Table(tree.oid), &tree.name, &tree.name) }</th>
                    for cell in [tree.strategy.clone(), whole(tree.leaves), whole(tree.depth), whole(tree.indexes)] { <td>{ cell }</td> }
                    <td>{ if tree.leaves == 0 { outcome(Outcome::NotExamined) } else { severity(tree.severity) } }</td>
                    <td>{ drawing(tree) }</td>
                    if has_choices { <td>{ self.choice(tree, "Grow", growing == Some(tree.oid)) }</td> }
                </tr>
            }
        };
        html! {
            if !trees.is_empty() {
                <section class="card">
                    <header><h2>{ "Partition trees" }</h2></header>
                    <p>{ "A table's name opens every lab on that table." }</p>
                    <div class="scroll" tabindex="0" role="region" aria-label="Partition trees, table">
                        <table class="trees">
                            <thead><tr>{ COLUMNS.into_iter().map(head).collect::<Html>() }<th scope="col">{ "Shape" }</th>if has_choices { <th scope="col">{ "Slider" }</th> }</tr></thead>
                            <tbody>for tree in trees.iter().take(self.arrangement.trees_shown) { { row(tree) } }</tbody>
                        </table>
                    </div>
                    { self.more(trees.len(), |arrangement| &mut arrangement.trees_shown) }
                </section>
            }
        }
    }
}
