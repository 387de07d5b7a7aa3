//! A lab, or the cliff map, inside someone else's page: the answer, one chart and the chosen controls.

use pgcliff_lab::Detail;
use pgcliff_lab::model::Place;
use pgcliff_lab::model::view::{CONTROLS, EMBED, X};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use super::PageProps;
use crate::app::use_shared;
use crate::browser;
use crate::parts::answer::{pick, use_lab, verdict};
use crate::parts::canvas::use_size;
use crate::parts::chart::{Plot, caption, table_view};
use crate::parts::controls::Controls;
use crate::parts::map::Map;
use crate::parts::text::{failure, flip, toggle};

/// In a frame that is too short the chart gives way. This is the height at which it need not.
fn full_height(main: &web_sys::Element) -> i32 {
    let _ = main.set_attribute("data-measuring", "");
    // The measured height is rounded and leaves out the border.
    let height = main.client_height() + 3;
    let _ = main.remove_attribute("data-measuring");
    height
}

fn tell_parent(height: f64) -> Result<(), JsValue> {
    let Some(parent) = browser::window().parent()? else { return Ok(()) };
    let message = js_sys::Object::new();
    js_sys::Reflect::set(&message, &"type".into(), &"pgcliff:height".into())?;
    js_sys::Reflect::set(&message, &"height".into(), &height.into())?;
    // A height is no secret, and the host's origin is not known here.
    parent.post_message(&message, "*")
}

#[component]
pub fn Embed(PageProps { notices }: &PageProps) -> Html {
    let (shared, node, as_table) = (use_shared(), use_node_ref(), use_state(|| false));
    let scenario = shared.scenario();
    let is_map = scenario.place() == Place::Overview;
    let answer = use_lab(&shared, scenario, Detail::Curves, !is_map);
    let told = use_mut_ref(|| None);
    // A change of size draws the embed again, and any drawing may change what it needs.
    use_size(&node);
    let main = node.clone();
    use_effect(move || {
        let height = main.cast().as_ref().map(full_height);
        if let Some(height) = height.filter(|_| told.replace(height) != height) {
            let _ = tell_parent(height.into());
        }
    });
    let mut keys = Vec::new();
    for param in scenario.get(CONTROLS).split(',').filter_map(|key| scenario.param(key)) {
        if !keys.contains(&param.key) {
            keys.push(param.key);
        }
    }
    let full = scenario.without(EMBED).without(CONTROLS);
    let can_pick = scenario.timeline().is_none() && keys.contains(&&*scenario.get(X));
    let onpick = can_pick.then(|| pick(&shared));
    html! {
        <main ref={node} class="embed" aria-busy={answer.busy.to_string()}>
            { notices.clone() }{ failure(answer.failure.as_ref()) }
            <h1>{ scenario.lab().map_or("Where does each cliff begin?", |lab| lab.question) }</h1>
            if is_map { <Map /> } else if answer.failure.is_none() || answer.report().is_some() { { verdict(answer.report(), None) } }
            if let Some(report) = answer.report() {
                <figure>
                    <h2>{ &report.chart.y.label }</h2>
                    if *as_table { { table_view(&report.chart) } } else { <Plot chart={report.chart.clone()} {onpick} /> }
                    { caption(&report.chart) }
                </figure>
            }
            <div class="inline"><Controls {keys} /></div>
            <div class="under">
                if !is_map { { toggle("Table", *as_table, flip(&as_table)) } }
                <a href={browser::address() + &full.link()} target="_blank" rel="noopener">{ "Open the full lab in pgcliff" }</a>
            </div>
        </main>
    }
}
