//! What happens outside any component, as actions: the address, an embed's parent, the pointer,
//! dropped files and the system's theme.

use gloo_events::{EventListener, EventListenerOptions};
use pgcliff_lab::model::view::Theme;
use wasm_bindgen::JsCast;
use web_sys::{EventTarget, MessageEvent};
use yew::prelude::*;

use super::state::{Action, State};
use super::upload::Upload;
use super::{history, touch};
use crate::browser::{self, field};
use crate::protocol::Extra;

const DARK: &str = "(prefers-color-scheme: dark)";

pub fn system_is_dark() -> bool {
    browser::media(DARK).is_some_and(|media| media.matches())
}

/// The link that the page was opened with.
pub fn first_link() -> String {
    let location = browser::window().location();
    let hash = location.hash().ok().filter(|hash| !hash.is_empty());
    // Some mail programs encode the `#` itself, which leaves the link in the query.
    hash.or(location.search().ok().filter(|search| search.contains("%23"))).unwrap_or_default()
}

fn message_from_parent(event: &Event) -> Option<Action> {
    let (event, parent) = (event.unchecked_ref::<MessageEvent>(), browser::window().parent().ok()??);
    let is_from_parent = js_sys::Object::is(event.source()?.as_ref(), &parent)
        && !js_sys::Object::is(&parent, &browser::window());
    let text = |name| field(&event.data(), name).as_string().filter(|_| is_from_parent);
    match &*text("type")? {
        "pgcliff:open" => {
            let mut link = text("link")?;
            if !link.contains("embed=1") {
                link += if link.contains('?') { "&embed=1" } else { "?embed=1" };
            }
            Some(Action::Open(link, None))
        }
        "pgcliff:theme" => Some(Action::Theme(Theme::called(&text("theme")?))),
        _ => None,
    }
}

/// Left to itself, a browser opens a dropped file in place of the page. Dragged text is left to it.
fn claim_files(event: &Event) -> Option<web_sys::DataTransfer> {
    let dragged = event.unchecked_ref::<DragEvent>().data_transfer()?;
    dragged.types().includes(&"Files".into(), 0).then(|| {
        event.prevent_default();
        dragged
    })
}

fn grab(event: &Event) -> Option<Action> {
    let target = event.target()?.dyn_into::<web_sys::Element>().ok()?;
    target.matches(touch::DRAGGABLE).ok()?.then_some(Action::Drag(true))
}

fn listen_for_drops(state: UseReducerDispatcher<State>) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&browser::window(), "drop", options, move |event| {
        let Some(dropped) = claim_files(event) else { return };
        let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
        let is_on = |card| target.as_ref().is_some_and(|target| matches!(target.closest(card), Ok(Some(_))));
        let (is_on_queries, is_on_migration) = (is_on(".workload"), is_on(".migration"));
        let (state, upload) = (state.clone(), Upload::of_drop(&dropped));
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(upload) = upload.await {
                let is_workload = is_on_queries || upload.names.iter().all(|name| name.ends_with(".csv"));
                state.dispatch(if is_workload {
                    Action::Give(Extra::Queries, Some(upload))
                } else if is_on_migration {
                    Action::Give(Extra::Migration, Some(upload))
                } else {
                    Action::Import(upload)
                });
            }
        });
    })
}

/// They listen until they are dropped.
pub fn listen(state: &UseReducerDispatcher<State>) -> Vec<EventListener> {
    let on = |target: &EventTarget, kind: &'static str, action: fn(&Event) -> Option<Action>| {
        let state = state.clone();
        EventListener::new_with_options(
            target,
            kind,
            EventListenerOptions::enable_prevent_default(),
            move |event| {
                if let Some(action) = action(event) {
                    state.dispatch(action);
                }
            },
        )
    };
    let window = browser::window();
    let mut listeners = vec![
        on(&window, "hashchange", |_| {
            Some(Action::Open(browser::window().location().hash().ok()?, history::part()))
        }),
        on(&window, "message", message_from_parent),
        on(&window, "pointerdown", grab),
        on(&window, "pointerup", |_| Some(Action::Drag(false))),
        on(&window, "pointercancel", |_| Some(Action::Drag(false))),
        on(&window, "dragover", |event| claim_files(event).and(None)),
        listen_for_drops(state.clone()),
    ];
    listeners.extend(touch::listen());
    if let Some(media) = browser::media(DARK) {
        listeners.push(on(&media, "change", |_| Some(Action::SystemDark(system_is_dark()))));
    }
    listeners
}
