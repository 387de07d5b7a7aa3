//! The checklist for an upgrade.

use pgcliff_catalog::Version;
use pgcliff_import::Upgrade;
use yew::prelude::*;

use super::blocks::blocks;
use super::{Writer, choice};
use crate::parts::text::failure;

impl Writer<'_> {
    /// `upgrade` is None until it is asked for, since it examines the system twice more.
    pub(super) fn upgrade(&self, versions: [Version; 2], upgrade: Option<&Result<Upgrade, String>>) -> Html {
        let [from, to] = versions;
        let known: Vec<Version> =
            Version::ALL.into_iter().filter(|version| *version >= Version::V12).collect();
        let option = |shown: Version, pair: [Version; 2]| {
            (
                shown.name().to_owned(),
                self.arranging(|arrangement| arrangement.upgrade = Some(pair)),
                pair == versions,
            )
        };
        // Either choice takes the other along, where it would else pass it.
        let olds = known.windows(2).map(|pair| option(pair[0], [pair[0], to.max(pair[1])]));
        let news = known.windows(2).map(|pair| option(pair[1], [from.min(pair[0]), pair[1]]));
        html! {
            <section class="card upgrade">
                <header>
                    <h2>{ "Your upgrade" }</h2>
                    <div class="actions">{ choice(self.pen, "From", olds.collect()) }{ choice(self.pen, "To", news.collect()) }</div>
                </header>
                { match upgrade {
                    Some(Ok(upgrade)) => html! { <><p class="answer">{ upgrade.answer() }</p>{ blocks(&upgrade.checklist()) }</> },
                    Some(Err(why)) => failure(Some(why)),
                    None => html! { <>
                        <p>{ "Will it finish, with which settings, and what gets slower afterwards?" }</p>
                        { self.pen.button("Make the checklist", self.arranging(|arrangement| arrangement.upgrade = Some(versions))) }
                    </> },
                } }
            </section>
        }
    }
}
