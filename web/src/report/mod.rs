//! The report on a user's system, written in the toolbox as a [`Sheet`].

mod blocks;
pub mod compare;
mod connection;
pub mod console;
mod findings;
mod migration;
mod queries;
pub mod query;
mod source;
mod strip;
mod trees;
mod upgrade;

use pgcliff_catalog::Version;
use pgcliff_import::{Audit, Upgrade};
use pgcliff_lab::format::whole;
use pgcliff_lab::model::system::SystemReport;
use pgcliff_lab::model::{Place, Scenario};
use yew::prelude::*;

use crate::parts::text::failure;
use crate::protocol::{Arrangement, DocumentOrder, Extra, Format, Packed};
use crate::sheet::{Intent, Pen, Sheet, Widget};

/// A long list grows by so many at a click.
const MORE: usize = 100;
/// With their days.
const RETENTIONS: [(&str, u64); 5] =
    [("30 days", 30), ("90 days", 90), ("1 year", 365), ("3 years", 1096), ("10 years", 3653)];

/// All that a report is written from.
pub struct Contents<'a> {
    pub audit: &'a Audit,
    pub server: &'a Scenario,
    /// Why the queries, the migration and the guard's files could not be read, in the order of [`Extra`].
    pub refusals: [Option<&'a String>; 3],
    pub versions: [Version; 2],
    pub upgrade: Option<&'a Result<Upgrade, String>>,
    /// Whether the files have yet to be run on PGlite, and can be.
    pub can_rehearse: bool,
    /// Tells this report from all earlier ones.
    pub stamp: u64,
}

/// What every part of the report is written with.
struct Writer<'a> {
    pen: &'a Pen,
    audit: &'a Audit,
    report: &'a SystemReport,
    arrangement: &'a Arrangement,
}

impl Arrangement {
    /// What a click asks for that changes it.
    fn changed(&self, change: impl FnOnce(&mut Arrangement)) -> Intent {
        let mut arrangement = self.clone();
        change(&mut arrangement);
        Intent::Arrange(Packed::new(&arrangement))
    }
}

/// The rules that only sheets need travel with them, and so stay out of the page's first download.
fn style() -> Html {
    html! { <style>{ include_str!("../../style/report.css") }</style> }
}

/// A menu. Each option has its label, what it asks for, and whether it is the chosen one.
fn choice(pen: &Pen, label: &str, options: Vec<(String, Intent, bool)>) -> Html {
    let chosen = options.iter().position(|(.., is_chosen)| *is_chosen).unwrap_or(0);
    let options = options.into_iter().map(|(label, intent, _)| (label, intent)).collect();
    html! { <label class="choice"><span>{ label }</span>{ pen.widget(Widget::Menu { label: label.to_owned(), options, chosen }) }</label> }
}

impl Writer<'_> {
    fn arranging(&self, change: impl FnOnce(&mut Arrangement)) -> Intent {
        self.arrangement.changed(change)
    }

    /// The button under a list of `total`, if `shown` leaves some out.
    fn more(&self, total: usize, shown: fn(&mut Arrangement) -> &mut usize) -> Html {
        html! {
            if total > *shown(&mut self.arrangement.clone()) {
                { self.pen.button(&format!("Show more of the {}", whole(total as u64)), self.arranging(|longer| *shown(longer) += MORE)) }
            }
        }
    }

    /// The way to each part below the fold.
    fn contents(&self, server: &Scenario) -> Html {
        let parts = [
            ("Queries", ".workload"),
            ("Memory", ".connection"),
            ("Migration", ".migration"),
            ("Upgrade", ".upgrade"),
            ("Export", ".takeaway"),
        ];
        html! {
            <div class="actions contents" role="group" aria-label="Parts of the report">
                for (label, part) in parts { { self.pen.button(label, Intent::Show(part.to_owned())) } }
                <a href={server.at(Place::Compare).link()}>{ "Compare designs for a table" }</a>
            </div>
        }
    }

    fn takeaway(&self, stamp: u64, refusal: Option<&String>) -> Html {
        let order = |format| Packed::new(&DocumentOrder { format, stamp });
        let download = |(label, file, format): (&str, &str, Format)| {
            self.pen.widget(Widget::Download {
                label: label.to_owned(),
                file: file.to_owned(),
                order: order(format),
            })
        };
        let reports = [
            ("Markdown", "pgcliff-report.md", Format::Markdown),
            ("HTML", "pgcliff-report.html", Format::Html),
            ("JSON", "pgcliff-report.json", Format::Json),
            ("SARIF", "pgcliff-report.sarif", Format::Sarif),
        ];
        html! {
            <div class="cards takeaway">
                <section class="card">
                    <header><h2>{ "Export and save" }</h2></header>
                    <div class="actions">{ reports.into_iter().map(download).collect::<Html>() }</div>
                    <p>{ "A saved system holds your files and settings. Drop it on this page to open it again." }</p>
                    <div class="actions">
                        { download(("Save the system", "system.pgcliff.json", Format::System)) }
                        { self.pen.widget(Widget::Keep(order(Format::System))) }
                    </div>
                </section>
                <section class="card guard">
                    <header><h2>{ "Only what is new" }</h2></header>
                    <p>{ "Give an earlier report's JSON as a baseline, or a file of accepted findings. The known ones are then folded away." }</p>
                    { failure(refusal.map(|why| format!("It was not read: {why}")).as_ref()) }
                    { self.pen.widget(Widget::Chooser(Extra::Guard)) }
                </section>
            </div>
        }
    }
}

pub fn sheet(contents: &Contents, arrangement: &Arrangement) -> Sheet {
    let (pen, audit, [of_queries, of_migration, of_guard]) =
        (Pen::default(), contents.audit, contents.refusals);
    let writer = Writer { pen: &pen, audit, report: &audit.report, arrangement };
    let content = html! { <>
        { style() }
        { writer.source(contents.can_rehearse) }
        { writer.contents(contents.server) }
        { writer.tasks() }
        { writer.settings() }
        { writer.growth() }
        { writer.queries(of_queries) }
        { writer.connection(contents.server) }
        { writer.migration(of_migration) }
        { writer.upgrade(contents.versions, contents.upgrade) }
        { writer.trees() }
        { writer.takeaway(contents.stamp, of_guard) }
    </> };
    pen.finish(&content)
}
