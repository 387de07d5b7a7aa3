//! The editor for one query, which is judged as it is typed.

use yew::prelude::*;

use super::text::failure;
use crate::app::{Action, use_shared};
use crate::browser;
use crate::client::use_worker;
use crate::protocol::{Packed, QueryOrder, Request};
use crate::sheet::SheetView;

#[component]
pub fn QueryEditor() -> Html {
    let shared = use_shared();
    let state = &shared.state;
    let order = QueryOrder {
        sql: state.query.to_string(),
        step: state.step,
        subject: shared.subject(&shared.scenario().settings_alone()),
        schema: state.schema_id(),
    };
    // After a change to the schema or the settings, the import comes first.
    let is_wanted = !state.query.trim().is_empty();
    let answer =
        use_worker((is_wanted && !shared.import.busy).then(|| Request::Query(Packed::new(&order))), &[]);
    let dispatcher = state.dispatcher();
    let oninput =
        move |event: InputEvent| dispatcher.dispatch(Action::EditQuery(browser::value(&event).into()));
    html! { <>
        <textarea value={state.query.clone()} {oninput} aria-label="Query" rows="4" spellcheck="false" placeholder="select * from …" />
        { failure(answer.failure.as_ref()) }
        <div class={classes!("judged", (!answer.is_current).then_some("outdated"))} aria-busy={answer.busy.to_string()}>
            if let Some(response) = answer.response.filter(|_| is_wanted) { <SheetView {response} /> }
        </div>
    </> }
}
