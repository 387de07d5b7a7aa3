//! The findings, and the settings that they advise.

use pgcliff_lab::format::{bytes, counted};
use pgcliff_lab::model::system::{Concern, SettingChange};
use pgcliff_lab::model::{Advice, Change, Outcome};
use pgcliff_lab::suite::DIRECTORY;
use yew::prelude::*;

use super::Writer;
use crate::parts::advice::advice_list;
use crate::parts::panel::table;
use crate::parts::text::{basis, outcome, severity};
use crate::protocol::Scope;
use crate::sheet::Intent;

impl Writer<'_> {
    /// A link to a page on a table's shape. A plain click also takes the imported table along.
    pub(super) fn opener(&self, link: &str, scope: Scope, name: &str, label: &str) -> Html {
        let intent = Intent::Open { link: link.to_owned(), scope, name: name.to_owned(), change: None };
        html! { <a href={link.to_owned()} data-intent={self.pen.on_click(intent)}>{ label }</a> }
    }

    /// A finding's words, where a link to a lab becomes one that can be followed.
    fn with_links(&self, text: &str, scope: Scope, name: &str) -> Html {
        let word = |word: &str| {
            let link = word.trim_matches(['`', '.', ' ']);
            let lab = Some(link)
                .filter(|link| link.starts_with("#/"))
                .and_then(|link| DIRECTORY.parse(link).scenario.lab());
            match lab {
                Some(lab) => {
                    html! { <>{ self.opener(link, scope, name, &format!("the {} lab", lab.name)) }{ ". " }</> }
                }
                None => word.into(),
            }
        };
        if text.contains("#/") { text.split_inclusive(' ').map(word).collect() } else { text.into() }
    }

    fn advice(&self, advice: &[Advice], link: &str, scope: Scope, name: &str) -> Html {
        // A setting is tried on the whole report. Anything else is a change to one lab's scenario.
        advice_list(advice, &|change: &Change, title| {
            let intent = if change.is_of_a_setting() {
                Intent::Follow(vec![change.clone()])
            } else {
                Intent::Open {
                    link: link.to_owned(),
                    scope,
                    name: name.to_owned(),
                    change: Some(change.clone()),
                }
            };
            html! { <button type="button" {title} data-intent={self.pen.on_click(intent)}>{ "Try it" }</button> }
        })
    }

    fn finding(&self, Concern { finding, advice, .. }: &Concern) -> Html {
        let whole_schema = (Scope::Schema, "the whole schema");
        let (scope, name) =
            finding.table.as_ref().map_or(whole_schema, |(oid, name)| (Scope::Table(*oid), name));
        html! {
            <li class="finding">
                <header>
                    { severity(finding.severity) }<h3>{ name }</h3>{ basis("", finding.basis) }
                    if DIRECTORY.parse(&finding.link).scenario.lab().is_some() {
                        { self.opener(&finding.link, scope, name, &format!("Open the {} lab", finding.lab)) }
                    }
                </header>
                <p>{ self.with_links(&format!("{} {}", finding.text, finding.distance), scope, name) }</p>
                { self.advice(advice, &finding.link, scope, name) }
            </li>
        }
    }

    pub(super) fn findings(&self) -> Html {
        let report = self.report;
        let headline = match report.outcome() {
            Outcome::NoCliff => "No cliff nearby".to_owned(),
            Outcome::NotExamined => "No cliff in what could be examined".to_owned(),
            _ if !report.source.gaps.is_empty() => {
                format!("Incomplete, with {}", counted(report.concerns.len() as f64, "finding"))
            }
            _ => counted(report.concerns.len() as f64, "finding"),
        };
        html! {
            <section class="card">
                <header><h2 aria-live="polite">{ headline }</h2>{ outcome(report.outcome()) }</header>
                for note in &report.notes { <p class="notice plain">{ note }</p> }
                for part in &report.unexamined {
                    <p class="notice plain">{ "Not examined" }if let Some(lab) = &part.lab { { format!(" by the {lab} lab") } }{ ": " }{ &part.reason }</p>
                }
                <ol class="findings">for concern in report.concerns.iter().take(self.arrangement.findings_shown) { { self.finding(concern) } }</ol>
                { self.more(report.concerns.len(), |arrangement| &mut arrangement.findings_shown) }
            </section>
        }
    }

    pub(super) fn settings(&self) -> Html {
        let settings = &self.report.settings;
        let row = |SettingChange { name, change, now, restart, .. }: &SettingChange| {
            let memory =
                Some(change.shared_memory_bytes).filter(|added| *added > 0).map(|added| bytes(added as f64));
            let now = now.clone().unwrap_or("unset".to_owned());
            let restart = if *restart { "yes" } else { "no" }.to_owned();
            vec![name.clone(), now, change.value.clone(), restart, memory.unwrap_or("none".to_owned())]
        };
        let head = ["Setting", "Now", "Advised", "Restart", "More shared memory"].map(str::to_owned).into();
        let all = Intent::Follow(settings.iter().map(|setting| setting.change.clone()).collect());
        html! {
            if !settings.is_empty() {
                <section class="card">
                    <header><h2>{ "Settings to change" }</h2>{ self.pen.button("Try them", all) }</header>
                    { table("Settings to change", &[head].into_iter().chain(settings.iter().map(row)).collect::<Vec<_>>()) }
                </section>
            }
        }
    }
}
