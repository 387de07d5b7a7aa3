//! The memory of one connection that has run all of the user's queries.

use pgcliff_lab::suite::queries::ConnectionPrice;
use yew::prelude::*;

use crate::parts::text::basis;

pub(super) fn card(connection: &ConnectionPrice) -> Html {
    html! {
        <section class="card connection">
            <header><h2>{ "One connection\u{2019}s memory" }</h2></header>
            <p>{ &connection.words }</p>
            if let Some((_, figure)) = connection.metrics().next() { <p class="bases">{ basis("Memory", figure.basis) }</p> }
        </section>
    }
}
