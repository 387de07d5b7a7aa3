//! Small pieces of text that recur.

use gloo_timers::callback::Timeout;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::suite::DIRECTORY;
use pgcliff_lab::{Basis, Severity};
use yew::prelude::*;

use crate::app::Shared;
use crate::browser;

/// Sets what stands between backticks as code. All of it stays text.
pub fn marked(text: &str) -> Html {
    text.split('`')
        .enumerate()
        .map(|(i, part)| {
            if i % 2 == 1 {
                html! { <code>{ part }</code> }
            } else {
                html! { { part } }
            }
        })
        .collect()
}

/// An answer, which may hold a link to another lab between backticks. With `shared` that can be followed, and
/// takes the present schema along.
pub fn linked(text: &str, shared: Option<&Shared>) -> Html {
    let Some((before, (link, after))) =
        text.split_once("`#/").and_then(|(before, rest)| Some((before, rest.split_once('`')?)))
    else {
        return text.into();
    };
    let (label, keys) = (
        format!("the {} lab", link.split('?').next().unwrap_or("")),
        link.split_once('&').unwrap_or_default().1,
    );
    let anchor = shared.map(|shared| {
        let there = shared.scenario().at(DIRECTORY.parse(link).scenario.place());
        shared.anchor(&DIRECTORY.parse(&format!("{}&{keys}", there.link())).scenario, &label)
    });
    html! { <>{ before }{ anchor.unwrap_or(label.into()) }{ after }</> }
}

pub fn severity(severity: Severity) -> Html {
    html! { <span class={classes!("severity", severity.name())}>{ severity.name() }</span> }
}

pub fn outcome(outcome: Outcome) -> Html {
    html! { <span class={classes!("severity", outcome.name())}>{ outcome.label() }</span> }
}

pub fn basis(part: &str, basis: Basis) -> Html {
    html! { <span class="basis" title={basis.meaning()}>if !part.is_empty() { { part }{ ": " } }<b>{ basis.name() }</b></span> }
}

pub fn failure(message: Option<&String>) -> Html {
    html! { if let Some(message) = message { <p class="notice" role="alert">{ marked(message) }</p> } }
}

/// An error in SQL text, above the line that it is about.
pub fn pointing_at(sql: &str, message: &str, line: usize, column: usize) -> Html {
    const BEFORE: usize = 60;
    let source: String = sql
        .lines()
        .nth(line - 1)
        .unwrap_or("")
        .chars()
        .skip(column.saturating_sub(BEFORE))
        .take(100)
        .collect();
    html! {
        <div class="notice" role="alert">
            { format!("Line {line}, column {column}: {message}") }
            <pre>{ format!("{source}\n{:>1$}", "^", column.min(BEFORE)) }</pre>
        </div>
    }
}

pub fn button(label: &str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" {onclick}>{ label }</button> }
}

pub fn toggle(label: &str, pressed: bool, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" aria-pressed={pressed.to_string()} {onclick}>{ label }</button> }
}

/// A handler that turns a switch the other way.
pub fn flip(switch: &UseStateHandle<bool>) -> Callback<MouseEvent> {
    let switch = switch.clone();
    Callback::from(move |_| switch.set(!*switch))
}

pub fn code(label: &str, text: &str) -> Html {
    html! { <pre tabindex="0" role="region" aria-label={label.to_owned()}>{ text }</pre> }
}

/// A select of values with their labels.
pub fn select(label: &str, options: Vec<(&str, &str)>, chosen: &str, onpick: Callback<String>) -> Html {
    // Once a user has picked, a browser ignores `selected`. A new key makes a new option.
    let option = |(value, text): (&str, &str)| html! { <option key={format!("{value} {}", value == chosen)} value={value.to_owned()} selected={value == chosen}>{ text }</option> };
    html! { <select aria-label={label.to_owned()} onchange={onpick.reform(|event: Event| browser::value(&event))}>{ options.into_iter().map(option).collect::<Html>() }</select> }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    pub label: AttrValue,
    pub text: AttrValue,
}

#[component]
pub fn Copy(props: &CopyProps) -> Html {
    let (copied, text) = (use_state(|| false), props.text.clone());
    let label = if *copied { "Copied" } else { &props.label };
    let onclick = Callback::from(move |_| {
        let (copied, text) = (copied.clone(), text.clone());
        wasm_bindgen_futures::spawn_local(async move {
            if browser::copy(&text).await {
                copied.set(true);
                Timeout::new(1500, move || copied.set(false)).forget();
            } else {
                let _ = browser::window().prompt_with_message_and_default("Copy this:", &text);
            }
        });
    });
    html! { <button type="button" aria-live="polite" {onclick}>{ label }</button> }
}
