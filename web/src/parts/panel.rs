//! A lab's tables and stacked bars.

use pgcliff_lab::format::Unit;
use pgcliff_lab::{Body, Panel};
use yew::prelude::*;

use super::chart::Figure;
use super::text::basis;

/// The cliff's own share comes first, and takes stock's colour. The rest is quiet.
const SHADES: [&str; 7] = ["stock", "shade1", "shade2", "shade3", "shade4", "shade5", "shade6"];

/// The first row is the head.
pub fn table(label: &str, rows: &[Vec<String>]) -> Html {
    let Some((head, body)) = rows.split_first() else { return Html::default() };
    html! {
        <div class="scroll" tabindex="0" role="region" aria-label={format!("{label}, table")}>
            <table>
                <thead><tr>for cell in head { <th scope="col">{ cell }</th> }</tr></thead>
                <tbody>for row in body { <tr><th scope="row">{ &row[0] }</th>for cell in &row[1..] { <td>{ cell }</td> }</tr> }</tbody>
            </table>
        </div>
    }
}

fn bars(parts: &[String], rows: &[(String, Vec<f64>)], unit: Unit) -> Html {
    let total = |values: &[f64]| values.iter().sum::<f64>();
    let longest = rows.iter().map(|(_, values)| total(values)).fold(1e-12, f64::max);
    let show = |value: f64| {
        if value >= 1e4 && unit == Unit::Count {
            unit.short(value, 3)
        } else {
            unit.long(value, unit != Unit::Count)
        }
    };
    html! { <>
        <div class="bars">
            for (label, values) in rows {
                <span>{ label }</span>
                <div class="bar" role="img" aria-label={parts.iter().zip(values).map(|(part, value)| format!("{part}: {}", show(*value))).collect::<Vec<_>>().join(", ")}>
                    for ((part, value), shade) in parts.iter().zip(values).zip(SHADES).filter(|((_, value), _)| **value > 0.0) {
                        <i class={shade} title={format!("{part}: {}", show(*value))} style={format!("width:{:.2}%", 100.0 * value / longest)} />
                    }
                </div>
                <b>{ show(total(values)) }</b>
            }
        </div>
        if parts.len() > 1 {
            <p class="legend">
                for ((_, part), shade) in parts.iter().enumerate().zip(SHADES).filter(|((i, _), _)| rows.iter().any(|row| row.1[*i] > 0.0)) { <span><i class={classes!("swatch", shade)} />{ part }</span> }
            </p>
        }
    </> }
}

#[derive(PartialEq, Properties)]
pub struct CardProps {
    pub panel: Panel,
    #[prop_or_default]
    pub children: Html,
}

#[component]
pub fn Card(CardProps { panel, children }: &CardProps) -> Html {
    let wide =
        matches!(&panel.body, Body::Table(rows) if rows[0].len() > 4) || matches!(panel.body, Body::Chart(_));
    let body = match &panel.body {
        Body::Bars { parts, rows, unit } => bars(parts, rows, *unit),
        Body::Table(rows) if rows.len() > 1 => table(&panel.title, rows),
        Body::Chart(chart) => html! { <Figure chart={(**chart).clone()} /> },
        _ => Html::default(),
    };
    html! {
        <section class={classes!("card", wide.then_some("wide"))}>
            <header><h2>{ &panel.title }</h2>{ panel.basis.map(|value| basis("", value)) }</header>
            <p>{ &panel.text }</p>
            { children.clone() }
            { body }
        </section>
    }
}
