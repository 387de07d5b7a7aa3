//! The memory of one connection that has run all of the user's queries, and of their pool.

use pgcliff_lab::model::Scenario;
use pgcliff_lab::suite::queries::ConnectionPrice;
use yew::prelude::*;

use super::Writer;
use crate::parts::text::{basis, severity};
use crate::sheet::Widget;

/// The settings that the pool is held against.
const KEYS: [&str; 2] = ["max_connections", "memory"];

impl Writer<'_> {
    pub(super) fn connection(&self, server: &Scenario) -> Html {
        let price = self.audit.review.connection();
        let finding = self
            .report
            .concerns
            .iter()
            .find(|concern| ConnectionPrice::is_about(concern))
            .map(|concern| &concern.finding);
        let words = price.as_ref().map(|price| &price.words).or(finding.map(|finding| &finding.text));
        let rests_on =
            price.as_ref().and_then(|price| price.metrics().next()).map(|(_, figure)| figure.basis);
        let keys =
            KEYS.iter().filter(|key| server.param(key).is_some()).map(|key| (*key).to_owned()).collect();
        html! {
            <section class="card connection">
                <header><h2>{ "Does the pool fit in memory?" }</h2>{ finding.map(|finding| severity(finding.severity)) }</header>
                <p>{ words.map_or("Even if each connection read every table, the pool would be no cliff. Give your queries for its size.", |words| words) }</p>
                <div class="inline">{ self.pen.widget(Widget::Controls(keys)) }</div>
                if let Some(rests_on) = rests_on { <p class="bases">{ basis("Memory", rests_on) }</p> }
            </section>
        }
    }
}
