//! The landing page: one small live chart for each lab, led by the nearest cliff, and the cliff map beside them.

use std::cmp::Reverse;
use std::rc::Rc;

use pgcliff_lab::format::{times, whole};
use pgcliff_lab::model::{Outcome, Scenario, shape};
use pgcliff_lab::suite::DIRECTORY;
use pgcliff_lab::{Detail, Severity};
use yew::prelude::*;

use super::{PageProps, filtered, provenance};
use crate::app::{Action, Shared, Upload, use_shared};
use crate::client::use_worker;
use crate::loader;
use crate::parts::answer::use_lab;
use crate::parts::chart::Plot;
use crate::parts::controls::Rail;
use crate::parts::map::Map;
use crate::parts::panel::Card;
use crate::parts::text::{basis, button, failure, linked, marked, outcome};
use crate::protocol::{Request, Response, WorkerKind};

/// A cliff counts as near if it comes before the schema has this many times its partitions.
const NEAR: u64 = 10;

/// What the lead needs of a lab's report.
#[derive(Clone, PartialEq)]
struct Outlook {
    severity: Severity,
    is_examined: bool,
    warning_at: Option<u64>,
    answer: String,
}

/// What a tile tells the page.
#[derive(Clone, PartialEq)]
struct Status {
    busy: bool,
    failure: Option<String>,
    outlook: Option<Outlook>,
}

/// Each tile's, in the order of the labs.
#[derive(PartialEq)]
struct Statuses(Vec<Status>);

impl Default for Statuses {
    fn default() -> Statuses {
        Statuses(vec![Status { busy: true, failure: None, outlook: None }; DIRECTORY.labs().len()])
    }
}

impl Reducible for Statuses {
    type Action = (usize, Status);

    fn reduce(self: Rc<Self>, (tile, status): Self::Action) -> Rc<Self> {
        let mut statuses = self.0.clone();
        statuses[tile] = status;
        Rc::new(Statuses(statuses))
    }
}

impl Statuses {
    fn any_busy(&self) -> bool {
        self.0.iter().any(|status| status.busy)
    }

    fn any_blank(&self) -> bool {
        self.0.iter().any(|status| status.outlook.is_none() && status.failure.is_none())
    }

    /// Without a single report there is nothing to lead with but the reason.
    fn shared_failure(&self) -> Option<&String> {
        let has_nothing = !self.any_busy() && self.0.iter().all(|status| status.outlook.is_none());
        self.0.iter().find_map(|status| status.failure.as_ref()).filter(|_| has_nothing)
    }
}

fn lead(shared: &Shared, tiles: &[Scenario], statuses: &Statuses) -> Html {
    let partitions = shared.scenario().get(shape::PARTITIONS);
    let outlooks = tiles.iter().zip(&statuses.0).filter_map(|(tile, status)| {
        Some((tile, tile.lab().filter(|_| tile.reads_schema())?, status.outlook.as_ref()?))
    });
    // The worst lab leads; among equals, the one that is furthest past its edge, or closest to it.
    let nearest = outlooks.min_by_key(|(.., outlook)| {
        (Reverse(outlook.severity.max(Severity::Info)), outlook.warning_at.unwrap_or(u64::MAX))
    });
    let unexamined: Vec<String> = (tiles.iter().zip(&statuses.0))
        .filter(|(tile, status)| {
            tile.reads_schema() && status.outlook.as_ref().is_none_or(|outlook| !outlook.is_examined)
        })
        .filter_map(|(tile, _)| Some(tile.lab()?.title.to_ascii_lowercase()))
        .collect();
    let Some((tile, lab, outlook)) = nearest else {
        return if statuses.any_busy() { "Simulating…" } else { "Not examined: no lab takes this schema." }
            .into();
    };
    let start =
        html! { <>{ "The nearest cliff is " }{ shared.anchor(tile, &lab.title.to_ascii_lowercase()) }</> };
    match outlook.warning_at.filter(|at| *at > partitions) {
        _ if outlook.severity >= Severity::Warning => {
            html! { <>{ start }{ ", and this schema is past it. " }<span>{ linked(&outlook.answer, None) }</span></> }
        }
        Some(at) if at < NEAR * partitions => {
            let ratio = format!("That is {} as many as now.", times(at as f64 / partitions as f64));
            html! { <>{ start }{ format!(", at {} partitions a table. ", whole(at)) }<span>{ ratio }</span></> }
        }
        // An all-clear needs every lab's word.
        _ if statuses.any_blank() => html! { { "Simulating…" } },
        _ if !unexamined.is_empty() => html! {
            <>{ format!("Not examined: {}. ", unexamined.join(", ")) }<span>{ "The other labs find no cliff nearby." }</span></>
        },
        _ => html! {
            <>{ "No cliff nearby. " }<span>{ "No lab warns before this schema has ten times its partitions." }</span></>
        },
    }
}

#[derive(PartialEq, Properties)]
struct TileProps {
    number: usize,
    scenario: Scenario,
    statuses: UseReducerDispatcher<Statuses>,
}

#[component]
fn Tile(TileProps { number, scenario, statuses }: &TileProps) -> Html {
    let shared = use_shared();
    let answer = use_lab(&shared, &scenario.without_unread_keys(), Detail::Outlook, true);
    let report = answer.report().filter(|_| answer.failure.is_none());
    let outlook = report.map(|report| Outlook {
        severity: report.severity,
        is_examined: report.outcome != Outcome::NotExamined,
        warning_at: report.warning_at,
        answer: report.verdict.answer.clone(),
    });
    let (number, statuses) = (*number, statuses.clone());
    use_effect_with(Status { busy: answer.busy, failure: answer.failure.clone(), outlook }, move |status| {
        statuses.dispatch((number, status.clone()));
    });
    let (Some(lab), Some(metric)) = (scenario.lab(), scenario.metric()) else { return Html::default() };
    let line =
        answer.failure.as_deref().map(marked).or(report.map(|report| linked(&report.verdict.answer, None)));
    let stock = report.and_then(|report| report.points.first()?.1.get(metric.key));
    let (href, onclick) = shared.link(scenario);
    html! {
        <a class="card tile" {href} {onclick} data-lab={lab.name} aria-busy={answer.busy.to_string()}>
            <header>
                <h3>{ lab.title }</h3>
                { report.map(|report| outcome(report.outcome)) }
            </header>
            <p class="line">{ line }</p>
            <p class="legend"><span>{ metric.label }</span>{ stock.map(|figure| basis("", figure.basis)) }</p>
            if let Some(report) = report {
                <Plot compact=true chart={report.chart.clone()} />
            } else {
                <div class="plot compact" />
            }
        </a>
    }
}

#[component]
pub fn Overview(PageProps { notices }: &PageProps) -> Html {
    let (shared, statuses) = (use_shared(), use_reducer_eq(Statuses::default));
    let (scenario, tiles) = (shared.scenario(), DIRECTORY.tiles(shared.scenario()));
    let upgrade =
        use_worker((!shared.state.dragging).then(|| Request::Upgrade(shared.subject(scenario))), &[]);
    let state = shared.state.dispatcher();
    let import = Callback::from(move |upload| state.dispatch(Action::Import(upload)));
    let group = |number: usize| DIRECTORY.labs()[number].group;
    html! {
        <div class="page">
            <Rail />
            <main aria-busy={statuses.any_busy().to_string()}>
                { notices.clone() }{ provenance(&shared) }
                <div class="under">
                    <h1>{ "At what size does a PostgreSQL schema hit a performance cliff?" }</h1>
                    { button("See it on a whole application", filtered(&import, |_| Upload::example())) }
                </div>
                if let Some(why) = statuses.shared_failure() {
                    { failure(Some(why)) }
                } else {
                    <p class="answer lead" role="status">{ lead(&shared, &tiles, &statuses) }</p>
                }
                <div class="symptoms" role="group" aria-label="Start from a symptom">
                    <span>{ "Start from a symptom" }</span>
                    for (label, lab) in DIRECTORY.symptoms(scenario) { { shared.anchor(&lab, label) } }
                </div>
                <div class="overview">
                    <div class="tiles" onpointerenter={|_| loader::prefetch(WorkerKind::Labs)}>
                        for (number, scenario) in tiles.iter().cloned().enumerate() {
                            if number == 0 || group(number) != group(number - 1) { <h2>{ group(number) }</h2> }
                            <Tile {number} {scenario} statuses={statuses.dispatcher()} />
                        }
                    </div>
                    <section class="beside"><h2>{ "The cliff map" }</h2><div class="card"><Map waits={statuses.any_blank()} /></div></section>
                </div>
                if let Some(Response::Panels(panels)) = upgrade.response.as_deref().filter(|_| upgrade.failure.is_none()) { <Card panel={panels[0].clone()} /> }
                if statuses.shared_failure().is_none() { { failure(upgrade.failure.as_ref()) } }
            </main>
        </div>
    }
}
