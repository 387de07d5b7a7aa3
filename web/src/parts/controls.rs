//! A control for any parameter, and the rail that holds them.

use pgcliff_lab::format::whole;
use pgcliff_lab::model::retention::{RETENTION_DAYS, ROWS_PER_DAY};
use pgcliff_lab::model::shape::{NOT_NULL, PG};
use pgcliff_lab::model::{Place, Preset, Stops};
use pgcliff_lab::{Kind, Param, Value};
use yew::prelude::*;

use super::text::{marked, select};
use crate::app::{Cause, Shared, use_shared};
use crate::browser;
use crate::client::use_worker;
use crate::protocol::{Request, Response, WorkerKind};

const OVERVIEW_PRESETS: &[Preset] = &[
    Preset {
        label: "The published 32,300 partitions",
        query: "tables=323&indexes=1&not_null=26&other_constraints=11048",
    },
    Preset { label: "Two years of daily partitions", query: "tables=1&partitions=730&indexes=3" },
    Preset { label: "A year of monthly partitions", query: "tables=3&partitions=12&indexes=2" },
];

#[derive(PartialEq, Properties)]
pub struct ControlProps {
    pub param: &'static Param,
    pub value: Value,
    pub stops: Stops,
    pub label: AttrValue,
    pub note: AttrValue,
    pub resets: u32,
    /// Whether the page has another control for the same key, whose id this one must not take.
    #[prop_or_default]
    pub is_repeat: bool,
    pub onset: Callback<(&'static Param, Value)>,
}

#[component]
pub fn Control(
    ControlProps { param, value, stops, label, note, resets, is_repeat, onset }: &ControlProps,
) -> Html {
    // What was typed and refused stays in the box, to be corrected, until the value is set in another way.
    let refused = use_state_eq(|| None::<String>);
    let forget = refused.setter();
    use_effect_with((value.clone(), *resets), move |_| forget.set(None));
    let (param, id) = (*param, format!("{}-{}", if *is_repeat { "again" } else { "control" }, param.key));
    let set = onset.reform(move |value| (param, value));
    let typed = {
        let (set, refused) = (set.clone(), refused.setter());
        Callback::from(move |event: Event| {
            let text = browser::value(&event);
            let parsed = if text.trim().is_empty() && param.may_be_unset() {
                Some(Value::Unset)
            } else {
                param.parse(&text)
            };
            refused.set(parsed.is_none().then_some(text));
            if let Some(value) = parsed {
                set.emit(value);
            }
        })
    };
    let refused = (*refused).clone();
    let shown = refused.clone().unwrap_or_else(|| param.shown(value));
    let name = html! { <label for={id.clone()} title={param.help}>{ label }</label> };
    let input = match param.kind {
        Kind::Switch => {
            let on = value.to_string() == "true";
            html! { <input {id} type="checkbox" checked={on} onchange={set.reform(move |_| Value::Text((!on).to_string()))} /> }
        }
        Kind::Choice(choices) => {
            return html! { <label class={classes!("control", choices.iter().any(|choice| choice.1.len() > 8).then_some("stacked"))} title={param.help} data-key={param.key}><span>{ label }</span>{ select(label, choices.into(), &shown, set.reform(Value::Text)) }</label> };
        }
        _ => {
            let placeholder = if param.kind == Kind::Fanouts { "10x10" } else { param.default };
            html! { <input {id} type="text" autocomplete="off" spellcheck="false" class={(shown.len() > 7).then_some("long")} {placeholder} value={shown.clone()} aria-invalid={refused.is_some().to_string()} onchange={typed} /> }
        }
    };
    // A budget may have a fraction, and then stands at its whole part.
    let number = value.to_string().split('.').next().and_then(|digits| digits.parse::<u64>().ok());
    let stops = stops.of(param);
    let (last, position) =
        (stops.len().saturating_sub(1), stops.partition_point(|stop| Some(*stop) < number));
    let slide = set.reform(move |event: InputEvent| {
        Value::Whole(stops[browser::value(&event).parse().unwrap_or(0).min(last)])
    });
    html! {
        <div class="control" data-key={param.key}>
            { name }{ input }
            if param.is_numeric() {
                <input type="range" aria-label={format!("{label}, slider")} aria-valuetext={shown} min="0" max={last.to_string()} value={position.min(last).to_string()} oninput={slide} />
            }
            if refused.is_some() { <small class="refused" role="alert">{ marked(&format!("{label} must be {}.", param.allowed())) }</small> }
            if !note.is_empty() { <small>{ note }</small> }
        </div>
    }
}

/// Controls for those of `keys` that the page has. The handler stays the same from one scenario to the
/// next, so a control is drawn again only when its own value changes.
#[derive(PartialEq, Properties)]
pub struct ControlsProps {
    pub keys: Vec<&'static str>,
    #[prop_or_default]
    pub labels: Vec<(&'static str, String, Value)>,
    #[prop_or_default]
    pub is_repeat: bool,
}

#[component]
pub fn Controls(props: &ControlsProps) -> Html {
    let shared = use_shared();
    let latest = use_mut_ref(|| shared.clone());
    latest.replace(shared.clone());
    let onset = use_callback((), move |(param, value): (&'static Param, Value), ()| {
        let shared: Shared = latest.borrow().clone();
        shared.set(shared.scenario().moved(param, value), Cause::Control(param.key));
    });
    let scenario = shared.scenario();
    let shows_volume = props.keys.contains(&NOT_NULL.name()) && scenario.place() != Place::Compare;
    // The overview takes any shape, also one that this lab refuses.
    let worker = if scenario.lab().is_some() { WorkerKind::Labs } else { WorkerKind::Tiles };
    let request = shows_volume.then(|| Request::ConstraintRows(scenario.at(Place::Overview).link(), worker));
    let census = use_worker(request, &[]);
    let control = |param: &'static Param| {
        let (mut label, mut note, mut value) = (param.label.to_owned(), String::new(), scenario.value(param));
        if shows_volume && param.key == NOT_NULL.name() {
            label = "Constraint volume".to_owned();
            let rows = match census.response.as_deref() {
                Some(Response::ConstraintRows(rows)) if census.failure.is_none() => whole(*rows),
                _ => "…".to_owned(),
            };
            note = format!("NOT NULL columns a table. In all, pg_constraint has {rows} rows.");
        }
        if let Some((_, own, default)) = props.labels.iter().find(|entry| entry.0 == param.key) {
            (label, value) = (own.clone(), if value == Value::Unset { default.clone() } else { value });
        }
        html! { <Control key={param.key} {param} {value} stops={scenario.stops(param)} {label} {note} resets={shared.state.resets} is_repeat={props.is_repeat} onset={onset.clone()} /> }
    };
    props.keys.iter().filter_map(|key| scenario.param(key)).map(control).collect()
}

/// On a phone the rail is a sheet at the bottom.
#[component]
pub fn Rail() -> Html {
    let (shared, open) = (use_shared(), use_state(|| false));
    let scenario = shared.scenario();
    let controls = scenario.controls();
    let presets = scenario.lab().map_or(OVERVIEW_PRESETS, |lab| lab.presets);
    let is_comparing = scenario.place() == Place::Compare;
    let flip = {
        let open = open.clone();
        Callback::from(move |_| {
            // The sheet covers the lower part of the screen, so the chart moves into the upper.
            let chart = browser::document().query_selector(".plot").ok().flatten();
            if !*open && let Some(chart) = chart {
                chart.scroll_into_view();
            }
            open.set(!*open);
        })
    };
    let folded = |summary: &str, keys: Vec<&'static str>| html! { if !keys.is_empty() { <details><summary>{ summary }</summary><Controls {keys} /></details> } };
    html! {
        <aside class={classes!("rail", open.then_some("open"))} aria-label="Controls">
            <button type="button" class="handle" aria-expanded={open.to_string()} onclick={flip}>{ if *open { "Hide the controls" } else { "Controls" } }</button>
            <div class="sheet">
                if is_comparing {
                    <section><h2>{ "Table" }</h2><Controls keys={vec![ROWS_PER_DAY.name(), RETENTION_DAYS.name()]} /></section>
                }
                if !(controls.schema.is_empty() || (is_comparing && shared.state.imported.is_some())) {
                    <section>
                        <h2>{ "Schema" }</h2>
                        <Controls keys={controls.schema} />
                        { folded("More of the schema", controls.more_schema) }
                    </section>
                }
                <section>
                    <h2>{ if scenario.lab().is_none() || controls.workload.is_empty() { "Server" } else { "Workload and server" } }</h2>
                    <Controls keys={[controls.workload, vec![PG.name()]].concat()} />
                    { folded(controls.rare_heading, controls.rare) }
                </section>
                <section class="presets" hidden={is_comparing}>
                    <h2>{ "Presets" }</h2>
                    for (label, preset) in presets.iter().map(|preset| (preset.label, scenario.with_preset(preset))) {
                        <button type="button" aria-pressed={(preset == *scenario).to_string()} onclick={shared.go(preset)}>{ label }</button>
                    }
                    <button type="button" onclick={shared.go(scenario.with_defaults())}>{ "Defaults" }</button>
                </section>
            </div>
        </aside>
    }
}
