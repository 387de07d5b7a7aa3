//! Taking a report or a system away: as a download, or into the browser's storage.

use yew::prelude::*;

use super::text::{button, failure, toggle};
use crate::app::{Action, storage, use_shared};
use crate::browser::{blob_url, download};
use crate::client::{Answer, use_worker};
use crate::protocol::{DocumentOrder, Packed, Request, Response};

const TOO_LARGE: &str =
    "This browser has no room to keep the system, or its storage is turned off. Save it as a file instead.";

fn text(answer: &Answer) -> Option<&str> {
    if let Some(Response::Text(text)) = answer.response.as_deref().filter(|_| answer.is_current) {
        Some(text)
    } else {
        None
    }
}

#[derive(PartialEq, Properties)]
pub struct DownloadProps {
    pub label: String,
    pub file: String,
    pub order: Packed<DocumentOrder>,
}

#[component]
pub fn Download(DownloadProps { label, file, order }: &DownloadProps) -> Html {
    let wanted = use_state(|| false);
    let answer = use_worker(wanted.then(|| Request::Document(order.clone())), &[]);
    if let Some(text) = text(&answer) {
        download(file, &blob_url(text, "application/octet-stream"));
        wanted.set(false);
    }
    html! { <>{ button(label, Callback::from(move |_| wanted.set(true))) }{ failure(answer.failure.as_ref()) }</> }
}

#[derive(PartialEq, Properties)]
pub struct KeepProps {
    /// For the saved system. It changes with every report.
    pub order: Packed<DocumentOrder>,
}

#[component]
pub fn Keep(KeepProps { order }: &KeepProps) -> Html {
    let state = use_shared().state;
    let keeps = state.keeps;
    let answer = use_worker(keeps.then(|| Request::Document(order.clone())), &[]);
    // What was kept before must not come back in the place of a system that did not fit.
    let has_no_room = *use_memo((keeps, answer.is_current, order.clone()), |_| {
        let has_no_room = text(&answer).is_some_and(|text| !storage::write(storage::SYSTEM, Some(text)));
        if has_no_room || !keeps {
            storage::write(storage::SYSTEM, None);
        }
        has_no_room
    });
    let why = answer.failure.or(has_no_room.then(|| TOO_LARGE.to_owned()));
    html! { <>
        { toggle("Keep in this browser", keeps, Callback::from(move |_| state.dispatch(Action::Keep(!keeps)))) }
        { failure(why.as_ref()) }
    </> }
}
