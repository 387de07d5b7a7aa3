//! The things to do, their findings, and the one block of settings.

use pgcliff_import::Task;
use pgcliff_lab::Severity;
use pgcliff_lab::format::counted;
use pgcliff_lab::model::Change;
use pgcliff_lab::model::system::Concern;
use pgcliff_lab::suite::DIRECTORY;
use yew::prelude::*;

use super::Writer;
use crate::parts::advice::advice_list;
use crate::parts::text::{basis, code, severity};
use crate::protocol::Scope;
use crate::sheet::{Intent, Widget};

/// Of the tables that one finding's words are true of.
const TABLES_LINKED: usize = 30;

fn scope(concern: &Concern) -> Scope {
    concern.finding.table.as_ref().map_or(Scope::Schema, |(oid, _)| Scope::Table(*oid))
}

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

    fn advice(&self, task: &Task) -> Html {
        let (concerns, advice): (Vec<&Concern>, Vec<_>) =
            task.advice().into_iter().map(|(concern, advice)| (concern, advice.clone())).unzip();
        advice_list(&advice, &|change: &Change, title| {
            let (link, name) = (concerns[0].finding.link.clone(), Task::subject(concerns[0]).to_owned());
            let intent = Intent::Open { link, scope: scope(concerns[0]), name, change: Some(change.clone()) };
            html! { <button type="button" {title} data-intent={self.pen.on_click(intent)}>{ "Try it" }</button> }
        })
    }

    /// Findings that say the same. Each table's name opens the lab on that table.
    fn finding(&self, alike: &[&Concern]) -> Html {
        let (finding, name) = (&alike[0].finding, Task::subject(alike[0]));
        let has_lab = DIRECTORY.parse(&finding.link).scenario.lab().is_some();
        let table = |concern: &&Concern| {
            let name = Task::subject(concern);
            if has_lab && alike.len() > 1 {
                self.opener(&concern.finding.link, scope(concern), name, name)
            } else {
                name.into()
            }
        };
        html! {
            <li class="finding">
                <header>
                    { severity(finding.severity) }
                    <h4>{ alike.iter().take(TABLES_LINKED).map(table).collect::<Html>() }if alike.len() > TABLES_LINKED { { format!("and {} more", alike.len() - TABLES_LINKED) } }</h4>
                    { basis("", finding.basis) }
                    if has_lab { { self.opener(&finding.link, scope(alike[0]), name, &format!("Open the {} lab", finding.lab)) } }
                </header>
                <p>{ self.with_links(&Task::words(alike[0]), scope(alike[0]), name) }</p>
            </li>
        }
    }

    fn task(&self, task: &Task) -> Html {
        let groups = task.alike();
        html! {
            <li class="task" data-cause={task.concerns[0].cause.clone()}>
                <header>{ severity(task.severity) }<h3>{ task.title }</h3><span>{ task.subjects() }</span></header>
                <p class="gist">{ task.gist() }</p>
                <p class="remedy">{ task.remedy() }</p>
                <details>
                    <summary>{ counted(task.concerns.len() as f64, "finding") }</summary>
                    <ol class="findings">for alike in groups.iter().take(self.arrangement.findings_shown) { { self.finding(alike) } }</ol>
                    { self.more(groups.len(), |arrangement| &mut arrangement.findings_shown) }
                    { self.advice(task) }
                </details>
            </li>
        }
    }

    fn folded_tasks(&self, heading: &str, tasks: &[Task], open: bool) -> Html {
        let titles: Vec<&str> = tasks.iter().map(|task| task.title).collect();
        html! {
            if !tasks.is_empty() {
                <details class="lesser" {open}>
                    <summary><b>{ heading }</b>{ " " }{ titles.join(" \u{B7} ") }</summary>
                    <ol class="tasks">for task in tasks { { self.task(task) } }</ol>
                </details>
            }
        }
    }

    pub(super) fn tasks(&self) -> Html {
        let (report, tasks) = (self.report, self.audit.tasks(true).into_iter());
        let (pressing, lesser): (Vec<Task>, Vec<Task>) =
            tasks.partition(|task| task.severity >= Severity::Warning);
        let is_clear = report.concerns.is_empty();
        html! {
            <section class="card todo">
                <header><h2 aria-live="polite">{ self.audit.headline() }</h2>if is_clear { { crate::parts::text::outcome(report.outcome()) } }</header>
                for note in &report.notes { <p class="notice plain">{ note }</p> }
                if !pressing.is_empty() { <ol class="tasks">for task in &pressing { { self.task(task) } }</ol> }
                { self.folded_tasks("For information", &lesser, pressing.is_empty()) }
                { self.folded_tasks("Known or accepted", &self.audit.tasks(false), false) }
                if !report.unexamined.is_empty() {
                    <details class="lesser" open={is_clear}>
                        <summary><b>{ "Not examined" }</b>{ " " }{ counted(report.unexamined.len() as f64, "thing") }{ ", for which this is no all-clear" }</summary>
                        for part in &report.unexamined {
                            <p class="notice plain">if let Some(lab) = &part.lab { { format!("By the {lab} lab: ") } }{ &part.reason }</p>
                        }
                    </details>
                }
            </section>
        }
    }

    pub(super) fn settings(&self) -> Html {
        let (settings, block) = (&self.report.settings, self.audit.settings_block());
        let all = Intent::Follow(settings.iter().map(|setting| setting.change.clone()).collect());
        html! {
            if !settings.is_empty() {
                <section class="card advised">
                    <header>
                        <h2>{ "Settings to change" }</h2>
                        <div class="actions">{ self.pen.widget(Widget::Copy { label: "Copy them".to_owned(), text: block.clone() }) }{ self.pen.button("Try them", all) }</div>
                    </header>
                    { code("Settings to change", block.trim_end()) }
                    <p>{ self.audit.settings_price() }</p>
                </section>
            }
        }
    }
}
