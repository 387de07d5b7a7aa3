//! Designs for one table, side by side. The toolbox builds them, and writes the page.

use yew::prelude::*;

use super::PageProps;
use crate::app::use_shared;
use crate::client::use_worker;
use crate::parts::controls::Rail;
use crate::parts::text::failure;
use crate::protocol::{CompareOrder, Packed, Request};
use crate::sheet::SheetView;

#[component]
pub fn Compare(PageProps { notices }: &PageProps) -> Html {
    let shared = use_shared();
    let state = &shared.state;
    let order = CompareOrder {
        subject: shared.subject(shared.scenario()),
        schema: state.schema_id(),
        arrangement: state.arrangement.clone(),
    };
    // The import comes first, and building the designs takes too long to follow a hand.
    let waits = shared.import.busy || state.dragging;
    let answer = use_worker((!waits).then(|| Request::Compare(Packed::new(&order))), &[]);
    html! {
        <div class="page">
            <Rail />
            <main aria-busy={(answer.busy || waits).to_string()}>
                { notices.clone() }
                <h1><b>{ "Compare designs" }</b>{ "Daily, weekly or monthly? Each is built, and put to the queries and the labs." }</h1>
                if answer.busy { <div class="floating"><progress aria-label="Building the designs" value={answer.progress.to_string()} /></div> }
                { failure(answer.failure.as_ref()) }
                <div class={classes!("report", (!answer.is_current).then_some("outdated"))}>
                    if let Some(response) = answer.response { <SheetView {response} /> } else if answer.failure.is_none() { <p class="answer">{ "Building the designs…" }</p> }
                </div>
            </main>
        </div>
    }
}
