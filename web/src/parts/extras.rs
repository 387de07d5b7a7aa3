//! Where the user gives what goes with a schema: its queries, a migration, or a baseline.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::text::button;
use crate::app::{Action, Upload, use_shared};
use crate::browser;
use crate::protocol::Extra;

#[derive(PartialEq, Properties)]
pub struct ChooserProps {
    pub extra: Extra,
}

#[component]
pub fn Chooser(&ChooserProps { extra }: &ChooserProps) -> Html {
    let shared = use_shared();
    let (given, dispatcher) = (shared.state.given(extra), shared.state.dispatcher());
    let dispatch = Callback::from(move |action| dispatcher.dispatch(action));
    let (choose, forget, instead, label, judge) = match extra {
        Extra::Queries => (
            "Choose queries",
            "Forget them",
            "Paste queries instead",
            "Queries to judge",
            "Judge these queries",
        ),
        Extra::Migration => (
            "Choose a migration",
            "Forget it",
            "Paste a migration instead",
            "Migration to judge",
            "Judge this migration",
        ),
        Extra::Guard => (
            "Choose a baseline",
            "Forget that",
            "Paste one instead",
            "Baseline or accepted findings",
            "Take this",
        ),
    };
    let onchange = dispatch.reform(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let upload = input.files().as_ref().and_then(Upload::of_files);
        // Choosing the same file again, after editing it, is then a change too.
        input.set_value("");
        Action::Give(extra, upload)
    });
    let pasted = given.pasted.clone();
    let paste = dispatch.reform(move |_| Action::Give(extra, Upload::of_text("", &pasted)));
    let oninput =
        dispatch.reform(move |event: InputEvent| Action::PasteExtra(extra, browser::value(&event).into()));
    let has_pasted = *use_state(|| !given.pasted.is_empty());
    let example = shared.state.imported.clone().filter(|upload| upload.is_example() && extra != Extra::Guard);
    let (other, upload) =
        if given.upload.is_some() { (forget, None) } else { ("Try the example's", example) };
    html! { <>
        <div class="actions">
            <label class="file">{ choose }<input type="file" multiple=true {onchange} /></label>
            if given.upload.is_some() || upload.is_some() { { button(other, dispatch.reform(move |_| Action::Give(extra, upload.clone()))) } }
        </div>
        <details open={has_pasted}>
            <summary>{ instead }</summary>
            <textarea value={given.pasted.clone()} {oninput} aria-label={label} rows="8" spellcheck="false" />
            { button(judge, paste) }
        </details>
    </> }
}
