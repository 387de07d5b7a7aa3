//! The report on a user's system, written in the toolbox as a [`Sheet`].

mod connection;
pub mod console;
mod findings;
mod migration;
mod queries;
pub mod query;
mod source;
mod strip;
mod trees;

use pgcliff_import::{Review, Trace};
use pgcliff_lab::format::whole;
use pgcliff_lab::model::system::SystemReport;
use yew::prelude::*;

use crate::protocol::Arrangement;
use crate::sheet::{Intent, Pen, Sheet, Widget};

/// A long list grows by so many at a click.
const MORE: usize = 100;

/// What every part of the report is written with.
struct Writer<'a> {
    pen: &'a Pen,
    report: &'a SystemReport,
    arrangement: &'a Arrangement,
}

impl Writer<'_> {
    /// What a click asks for that changes the arrangement.
    fn arranging(&self, change: impl FnOnce(&mut Arrangement)) -> Intent {
        let mut arrangement = self.arrangement.clone();
        change(&mut arrangement);
        Intent::Arrange(arrangement)
    }

    /// The button under a list of `total`, if `shown` leaves some out.
    fn more(&self, total: usize, shown: fn(&mut Arrangement) -> &mut usize) -> Html {
        html! {
            if total > *shown(&mut self.arrangement.clone()) {
                { self.pen.button(&format!("Show more of the {}", whole(total as u64)), self.arranging(|longer| *shown(longer) += MORE)) }
            }
        }
    }
}

/// `can_rehearse` tells whether the files have yet to be run on PGlite, and can be.
pub fn sheet(
    report: &SystemReport,
    review: Option<&Result<Review, String>>,
    trace: Option<&Result<Trace, String>>,
    arrangement: &Arrangement,
    can_rehearse: bool,
) -> Sheet {
    let pen = Pen::default();
    let writer = Writer { pen: &pen, report, arrangement };
    let content = html! { <>
        { writer.source(can_rehearse) }
        { writer.growth() }
        // Findings rest on the queries once there are any.
        if review.is_none() { { writer.findings() }{ writer.settings() } }
        { writer.queries(review) }
        { writer.migration(trace) }
        if review.is_some() { { writer.findings() }{ writer.settings() } }
        { writer.trees() }
        if let Some(panel) = report.upgrade.clone() { { pen.widget(Widget::Panel(Box::new(panel))) } }
    </> };
    pen.finish(&content)
}
