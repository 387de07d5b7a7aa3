//! One component for each kind of page.

pub mod accuracy;
pub mod compare;
pub mod console;
pub mod embed;
pub mod import;
pub mod lab;
pub mod overview;

use pgcliff_lab::model::Place;
use yew::prelude::*;

use crate::app::Shared;

#[derive(PartialEq, Properties)]
pub struct PageProps {
    /// What was wrong with the link.
    pub notices: Html,
}

/// Says so when the figures are those of an imported schema, or of the user's machine.
fn provenance(shared: &Shared) -> Html {
    html! { <>
        if let Some(part) = shared.state.part().filter(|_| shared.scenario().reads_schema()) {
            if shared.focus().is_none() {
                <p class="notice">{ "The import with " }<b>{ &part.name }</b>{ " is no longer loaded. This is its nearest regular shape, whose figures can differ. " }{ shared.anchor(&shared.scenario().at(Place::Import), "Import it again") }</p>
            } else {
            <p class="notice plain">{ "The answer is for " }<b>{ &part.name }</b>{ " as imported. The curves and the link are of its nearest regular shape; moving the schema's controls leaves the import." }</p>
            }
        }
        if let Some(calibration) = &shared.calibration {
            <p class="notice plain">{ calibration.notice() }</p>
        }
    </> }
}

/// A handler that passes on only the events for which `pick` gives something.
fn filtered<E, T: 'static>(callback: &Callback<T>, pick: impl Fn(E) -> Option<T> + 'static) -> Callback<E> {
    let callback = callback.clone();
    Callback::from(move |event| {
        if let Some(value) = pick(event) {
            callback.emit(value);
        }
    })
}
