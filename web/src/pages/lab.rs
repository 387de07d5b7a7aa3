//! A lab, from its answer down to the script that checks it.

use pgcliff_lab::model::view::{BUDGET, GROWTH, METRIC, PIN, SCALE, Scale, X};
use pgcliff_lab::model::{Assessment, Key, Scenario};
use pgcliff_lab::{Body, Detail, Metric, Panel, Point, Report, Value, Variant};
use yew::prelude::*;

use super::{PageProps, provenance};
use crate::app::{Cause, Shared, use_shared};
use crate::client::{Answer, use_worker};
use crate::parts::advice::advice_list;
use crate::parts::answer::{pick, use_lab, verdict};
use crate::parts::chart::{Plot, caption, table_view};
use crate::parts::check::Check;
use crate::parts::controls::{Controls, Rail};
use crate::parts::panel::Card;
use crate::parts::share::Share;
use crate::parts::stepper::Stepper;
use crate::parts::text::{button, failure, flip, select, toggle};
use crate::pictures::{self, PicturesProps};
use crate::protocol::{Request, Response, Shown};

fn axes(shared: &Shared, report: Option<&Assessment>) -> Html {
    let scenario = shared.scenario();
    let (x, plotted) = (scenario.get(X), scenario.get(METRIC));
    let setter = |key: Key<String>| {
        let shared = shared.clone();
        Callback::from(move |name: String| shared.set(shared.scenario().with(key, name), Cause::Choice))
    };
    let has_figure = |metric: &Metric| {
        report.is_none_or(|report| report.points.iter().any(|(_, point)| point.get(metric.key).is_some()))
    };
    let metrics = scenario.lab().into_iter().flat_map(|lab| lab.metrics);
    let metrics =
        metrics.filter(|metric| metric.key == plotted || (metric.can_be_plotted() && has_figure(metric)));
    let xs = scenario
        .model_params()
        .filter(|param| param.is_numeric() && (scenario.uses(param) || param.key == x));
    html! {
        <div class="axes">
            { select("Metric", metrics.map(|metric| (metric.key, metric.label)).collect(), &plotted, setter(METRIC)) }
            <span>{ "against" }</span>
            { select("X axis", xs.map(|param| (param.key, param.label)).collect(), &x, setter(X)) }
        </div>
    }
}

fn variant_switches(shared: &Shared) -> Html {
    let (scenario, shown) = (shared.scenario(), shared.scenario().variants());
    let switch = |variant: &Variant| {
        let checked = shown.iter().any(|shown| shown.key == variant.key);
        html! {
            <label class={variant.tone.name()}>
                <input type="checkbox" {checked} onchange={shared.go(scenario.toggling(variant))} />{ variant.label }
            </label>
        }
    };
    // Stock is always shown.
    let patches = scenario.lab().into_iter().flat_map(|lab| lab.variants).skip(1);
    html! { <div class="variants">{ patches.filter(|patch| scenario.offers(patch)).map(switch).collect::<Html>() }</div> }
}

/// Every metric of every variant at the current point.
fn figures(scenario: &Scenario, report: &Report) -> Panel {
    let with_point = |variant: &'static Variant| {
        // Stock's own curve has another name where the scenario asks for what PostgreSQL does not have.
        let curve = report.chart.series.iter().find(|series| series.variant == variant.key && !series.ghost);
        let label = curve
            .filter(|curve| !curve.label.starts_with(variant.label))
            .map_or(variant.label, |curve| &curve.label);
        Some((label, report.point(variant.key).filter(|point| **point != Point::default())?))
    };
    let shown: Vec<(&str, &Point)> = scenario.variants().into_iter().filter_map(with_point).collect();
    let row = |metric: &Metric| {
        let mut bases: Vec<&str> =
            shown.iter().filter_map(|(_, point)| Some(point.get(metric.key)?.basis.name())).collect();
        bases.dedup();
        let cells = shown.iter().map(|(_, point)| metric.shown_at(point).unwrap_or("–".to_owned()));
        (!bases.is_empty())
            .then(|| [metric.label.to_owned()].into_iter().chain(cells).chain([bases.join(", ")]).collect())
    };
    let head = ["Metric"].into_iter().chain(shown.iter().map(|(label, _)| *label)).chain(["Basis"]);
    let rows = scenario.lab().into_iter().flat_map(|lab| lab.listed_metrics()).filter_map(row);
    let body = Body::Table([head.map(str::to_owned).collect()].into_iter().chain(rows).collect());
    Panel { title: "At this point".to_owned(), text: String::new(), basis: None, body }
}

/// The lab's explanation, from its page in the manual.
#[component]
fn Prose() -> Html {
    let lab = use_shared().scenario().place().name();
    let answer = use_worker(Some(Request::Prose(lab.to_owned())), &[]);
    let Some(Response::Text(prose)) = answer.response.as_deref() else { return Html::default() };
    html! { <section class="card wide prose">{ Html::from_html_unchecked(prose.clone().into()) }</section> }
}

#[component]
pub fn Lab(PageProps { notices }: &PageProps) -> Html {
    let (shared, as_table, sharing) = (use_shared(), use_state(|| false), use_state(|| false));
    let (cancelled, moment) = (use_state(|| None::<Scenario>), use_state_eq(|| None::<u64>));
    let scenario = shared.scenario();
    let stopped = cancelled.as_ref() == Some(scenario);
    let answer = use_lab(&shared, scenario, Detail::Everything, !stopped);
    // What lies below the chart follows once the hand stops, which leaves a drag all the time there is.
    let settled = use_mut_ref(Answer::default);
    if !shared.state.dragging {
        settled.replace(answer.clone());
    }
    let settled = settled.borrow();
    let (Some(lab), report, below) = (scenario.lab(), answer.report(), settled.report()) else {
        return Html::default();
    };

    let (is_log, is_pinned) = (scenario.get(SCALE) == Scale::Log, !scenario.get(PIN).is_empty());
    let (first, last) = scenario.timeline().map_or((0, 0), |timeline| timeline.into_inner());
    let at = moment.unwrap_or(first + (last - first.min(last)) * 3 / 5).min(last).max(first);
    let onscrub = {
        let moment = moment.setter();
        Callback::from(move |rows: f64| moment.set(Some(rows.round() as u64)))
    };
    let over_time = scenario.is_over_time();
    let maps = below.as_ref().map(|report| report.heat_maps.clone()).unwrap_or_default();
    let stop = {
        let (cancelled, scenario) = (cancelled.setter(), scenario.clone());
        Callback::from(move |_| cancelled.set((!stopped).then(|| scenario.clone())))
    };
    // What is shown is for other inputs. A short run is over before dimming it could help.
    let has_no_answer = stopped || answer.failure.is_some();
    let is_stale = has_no_answer || (lab.runs_long() && answer.busy);
    let pin =
        shared.go(if is_pinned { scenario.without(PIN) } else { scenario.with(PIN, scenario.as_pin()) });
    let explanation = below.as_ref().and_then(|report| report.explanation.as_ref());
    let panels = explanation.map_or(&[][..], |explanation| &explanation.panels);
    let card = |panel: &Panel| html! { <Card panel={panel.clone()} /> };
    html! {
        <div class="page">
            <Rail />
            <main aria-busy={answer.busy.to_string()} class={classes!(has_no_answer.then_some("unanswered"), is_stale.then_some("stale"))}>
                { notices.clone() }{ provenance(&shared) }{ failure(answer.failure.as_ref()) }
                <h1><b>{ lab.title }</b>{ lab.question }</h1>
                if stopped {
                    <p class="answer cancelled" role="status">{ "Cancelled. These inputs have no answer yet, and the curves are unfinished." }</p>
                } else if answer.failure.is_none() || report.is_some() {
                    { verdict(report, Some(&shared)) }
                }
                <figure class="card main-chart">
                    <header>
                        { axes(&shared, report) }
                        <div class="actions">
                            if lab.runs_long() && (answer.busy || stopped) { { button(if stopped { "Run again" } else { "Cancel" }, stop) } }
                            { toggle("Log", is_log, shared.go(scenario.with(SCALE, if is_log { Scale::Linear } else { Scale::Log }))) }
                            <button type="button" aria-pressed={is_pinned.to_string()} disabled={!is_pinned && answer.failure.is_some()} onclick={pin}>{ "Pin" }</button>
                            { toggle("Table", *as_table, flip(&as_table)) }
                            <button type="button" disabled={is_stale} onclick={flip(&sharing)}>{ "Share" }</button>
                        </div>
                    </header>
                    <progress aria-label="Simulation" class={(!answer.busy).then_some("idle")} value={answer.progress.to_string()} />
                    if let Some(report) = report {
                        if *as_table { { table_view(&report.chart) } } else {
                            <Plot chart={report.chart.clone()} cursor={over_time.then_some(at as f64)} onpick={if over_time { onscrub.clone() } else { pick(&shared) }} />
                        }
                        <div class="under">{ variant_switches(&shared) }{ caption(&report.chart) }</div>
                    } else {
                        <div class="plot" />
                    }
                </figure>
                if let Some(report) = report.filter(|report| !report.advice.is_empty()) {
                    <section class="card remedies">
                        <h2>{ "What to do" }</h2>
                        { advice_list(&report.advice, &|change, title| html! { <button type="button" {title} onclick={shared.go(scenario.following(change))}>{ "Try it" }</button> }) }
                    </section>
                }
                if let Some(Response::Report(report)) = answer.response.as_deref().filter(|_| *sharing && answer.is_current) { <Share shown={Shown::Chart(report.clone())} onclose={let sharing = sharing.setter(); move |_| sharing.set(false)} /> }
                <div class="cards">
                    { pictures::own(scenario, PicturesProps { maps, moment: at, onscrub }) }
                    if let Some(panel) = panels.first() { <div class="wide">{ card(panel) }</div> }
                    for picture in explanation.iter().flat_map(|explanation| &explanation.pictures) { <Stepper picture={picture.clone()} /> }
                    { panels.iter().skip(1).map(card).collect::<Html>() }
                    if let (Some(panel), Some(budget)) = (below.as_ref().and_then(|report| report.budget.clone()), lab.budget()) {
                        <Card {panel}><div class="inline"><Controls keys={vec![BUDGET.name(), GROWTH.name()]} labels={vec![(BUDGET.name(), budget.label.to_owned(), Value::Whole(budget.default))]} /></div></Card>
                    }
                    if let Some(report) = below.as_ref().filter(|report| report.points.iter().any(|(_, point)| *point != Default::default())) { <div class="wide figures">{ card(&figures(scenario, report)) }</div> }
                    <Prose />
                    <Check />
                </div>
            </main>
        </div>
    }
}
