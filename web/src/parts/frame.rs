//! What stands above and below every page.

use pgcliff_lab::model::view::Theme;
use pgcliff_lab::model::{Info, Place};
use pgcliff_lab::suite::DIRECTORY;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::text::{Copy, button, failure};
use crate::app::{Action, use_shared};
use crate::browser;

#[component]
pub fn Header() -> Html {
    let shared = use_shared();
    let scenario = shared.scenario();
    let link = |place: Place, label: &str| {
        shared.anchor(&if place == scenario.place() { scenario.clone() } else { scenario.at(place) }, label)
    };
    let (href, onclick) = shared.link(&scenario.at(Place::Overview));
    let group = |labs: &[&'static Info]| {
        html! {
            <div>
                <h2>{ labs[0].group }</h2>
                for lab in labs { <p>{ link(Place::Lab(lab), lab.title) }<small>{ lab.question }</small></p> }
            </div>
        }
    };
    let state = shared.state.dispatcher();
    let other = if shared.is_dark() { Theme::Light } else { Theme::Dark };
    html! {
        <header class="top">
            <a class="brand" {href} {onclick} aria-label="pgcliff, overview">
                <svg viewBox="0 0 24 24" aria-hidden="true"><path class="flat" d="M2 19.5h20" /><path d="M2 19c7 0 11-.5 13-5s2.5-8 3-11" /></svg>
                { "pgcliff" }
            </a>
            <nav aria-label="Labs and tools">
                { link(Place::Overview, "Overview") }
                <button type="button" popovertarget="labs" aria-current={scenario.lab().map(|_| "true")}>{ "Labs" }</button>
                // A new key makes a new element, which closes the menu once a lab is chosen.
                <div key={scenario.place().name()} id="labs" popover="auto">{ DIRECTORY.labs().chunk_by(|one, other| one.group == other.group).map(group).collect::<Html>() }</div>
                { link(Place::Import, "Your schema") }
                { link(Place::Compare, "Compare") }
                { link(Place::Console, "Console") }
            </nav>
            <div class="actions">
                <Copy label="Copy link" text={browser::address() + &scenario.link()} />
                <button type="button" class="icon" aria-label={format!("Use the {} theme", other.as_str())} onclick={move |_| state.dispatch(Action::ChooseTheme(other))}>
                    <svg viewBox="0 0 16 16" aria-hidden="true"><circle cx="8" cy="8" r="6.2" fill="none" stroke="currentColor" stroke-width="1.4" /><path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" /></svg>
                </button>
            </div>
        </header>
    }
}

#[component]
pub fn Footer() -> Html {
    let shared = use_shared();
    let state = shared.state.dispatcher();
    let forget = {
        let state = state.clone();
        Callback::from(move |_| state.dispatch(Action::Calibrate(None)))
    };
    let onchange = Callback::from(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        // A file past the limit is refused by its length, so no more of it needs reading.
        let Some(start) =
            input.files().and_then(|files| files.get(0)?.slice_with_i32_and_i32(0, 200_000).ok())
        else {
            return;
        };
        let state = state.clone();
        wasm_bindgen_futures::spawn_local(async move {
            state.dispatch(Action::Calibrate(
                wasm_bindgen_futures::JsFuture::from(start.text())
                    .await
                    .ok()
                    .and_then(|text| text.as_string()),
            ));
            input.set_value("");
        });
    });
    html! {
        <footer>
            { failure(shared.calibration_error.as_ref()) }
            <span>{ "Everything runs in this tab. Nothing is sent anywhere." }</span>
            { shared.anchor(&shared.scenario().at(Place::Accuracy), "Accuracy") }
            if !browser::is_from_disk() { <a href="manual/index.html">{ "Manual" }</a> }
            if let Some(calibration) = &shared.calibration {
                { button(&format!("Forget the calibration for {}", calibration.server), forget) }
            } else {
                <label class="file" title="From pgcliff calibrate">{ "Load a calibration" }<input type="file" accept=".json" {onchange} /></label>
            }
        </footer>
    }
}
