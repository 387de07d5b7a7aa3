//! The split lab's pictures. One moment drives them all, and the wave chart above.

use pgcliff_draw::splits;
use pgcliff_lab::Variant;
use pgcliff_lab::format::whole;
use pgcliff_lab::suite::splits::{BULK_ROWS, ROWS};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::PicturesProps;
use crate::app::use_shared;
use crate::client::use_worker;
use crate::parts::canvas::{paint, use_scene, use_size};
use crate::parts::panel::table;
use crate::parts::text::{button, select};
use crate::protocol::{InspectOrder, Request, Response};

const SCRUBBER_STEPS: u64 = 400;

#[component]
pub fn SplitPictures(PicturesProps { maps, moment, onscrub }: &PicturesProps) -> Html {
    let (shared, chosen, zoom, pan) =
        (use_shared(), use_state(|| Variant::STOCK.key.to_owned()), use_state(|| 0_u32), use_state(|| 0.0));
    let (scenario, dark, moment) = (shared.scenario(), shared.is_dark(), *moment);
    let variant = scenario
        .variants()
        .into_iter()
        .find(|variant| variant.key == *chosen)
        .map_or(Variant::STOCK.key, |variant| variant.key);
    let (first, last) = (scenario.get(BULK_ROWS), scenario.get(ROWS));
    // Growing another index would take half the worker from the chart, so that waits for the end of a
    // drag. The scrubber stays within one index, and is followed at once.
    let link = shared.subject(scenario).link;
    let link_at_rest = use_mut_ref(String::new);
    if !shared.state.dragging {
        link_at_rest.replace(link.clone());
    }
    let (heat_canvas, tree_canvas, cuts_canvas) = (use_node_ref(), use_node_ref(), use_node_ref());
    let (map_size, cuts_size) = (use_size(&tree_canvas), use_size(&cuts_canvas));
    let wanted = link == *link_at_rest.borrow() && scenario.validate().is_ok() && map_size.0 > 0.0;
    let width = 1.0 / f64::from(1 << *zoom);
    let view = (*pan * (1.0 - width), *pan * (1.0 - width) + width);
    let order =
        InspectOrder { link, variant: variant.to_owned(), rows: moment, view, map_size, cuts_size, dark };
    let answer = use_worker(wanted.then_some(Request::Inspect(order)), &[]);
    let found = use_memo(answer.response.clone(), |response| {
        let Some(Response::Inspected(packed)) = response.as_deref() else { return None };
        let found = packed.unpack()?;
        paint(&tree_canvas, &found.map);
        paint(&cuts_canvas, &found.cuts);
        Some(found)
    });

    let map = maps.iter().find(|map| map.variant == variant).cloned().unwrap_or_default();
    let plot = *use_scene(&heat_canvas, dark, (map, moment), |(map, moment), theme, size| {
        splits::heat_map(map, first as f64, *moment as f64, theme, size)
    });

    let (found, span) = (Option::as_ref(&found), last.saturating_sub(first).max(1));
    let split = found.and_then(|found| found.next_split.as_ref());
    let out_of_reach = found.and_then(|found| found.out_of_reach.as_deref());
    let point = {
        let onscrub = onscrub.clone();
        Callback::from(move |event: PointerEvent| {
            if let Some(plot) = plot
                && event.buttons() == 1
            {
                onscrub.emit(plot.x.value(event.offset_x().into()));
            }
        })
    };
    let number = |event: &InputEvent| event.target_unchecked_into::<HtmlInputElement>().value_as_number();
    let scrub = onscrub
        .reform(move |event: InputEvent| first as f64 + span as f64 * number(&event) / SCRUBBER_STEPS as f64);
    let next = split.map_or(moment, |split| split.rows) as f64;
    html! { <>
        <section class="card wide" aria-busy={answer.busy.to_string()}>
            <header>
                <h2>{ "The leaves' fill over time" }</h2>
                { select("Policy in the pictures", scenario.variants().iter().map(|variant| (variant.key, variant.label)).collect(), variant, { let chosen = chosen.setter(); Callback::from(move |key| chosen.set(key)) }) }
            </header>
            <p>{ "The stronger the colour, the more leaves are that full. A wave is a band that climbs to the top, splits, and starts again from half." }</p>
            <canvas ref={&heat_canvas} class="heat" role="img" aria-label="Heat map of leaves by fill, against rows" onpointerdown={point.clone()} onpointermove={point} />
            <div class="transport">
                <b class="moment-label">{ format!("At {} rows", whole(moment)) }</b>
                <input type="range" aria-label="Time scrubber" aria-valuetext={format!("{} rows", whole(moment))} min="0" max={SCRUBBER_STEPS.to_string()} value={((moment - first.min(moment)) * SCRUBBER_STEPS + span / 2).div_euclid(span).to_string()} oninput={scrub} />
            </div>
            <h3>{ "The tree at that moment" }</h3>
            <p>{ answer.failure.as_deref().or(out_of_reach).unwrap_or("Pages in key order, as high as they are full. Orange ones are at least 90% full.") }</p>
            <canvas ref={&tree_canvas} class={classes!("pages", out_of_reach.is_some().then_some("empty"))} role="img" aria-label="Map of the tree's pages" />
            <div class="transport" hidden={out_of_reach.is_some()}>
                <label>{ "Zoom" }<input type="range" min="0" max="12" value={zoom.to_string()} oninput={let zoom = zoom.setter(); move |event| zoom.set(number(&event) as u32)} /></label>
                <label>{ "Position" }<input type="range" min="0" max="1" step="any" disabled={*zoom == 0} value={pan.to_string()} oninput={let pan = pan.setter(); move |event| pan.set(number(&event))} /></label>
            </div>
        </section>
        <section class="card wide anatomy">
            <header><h2>{ "The anatomy of the next split" }</h2>{ button("Next split", onscrub.reform(move |_| next)) }</header>
            <p aria-live="polite">{ split.map(|split| &*split.story).or(out_of_reach).unwrap_or(if answer.busy { "Growing the index…" } else { "No leaf splits in the next million rows." }) }</p>
            <canvas ref={&cuts_canvas} class={classes!("cuts", split.is_none().then_some("empty"))} role="img" aria-label="The candidate cuts of one split" />
            // Unlike an `Option`, this keeps its place when empty. Else Yew would replace the canvas, whose size is being watched.
            if let Some(split) = split { { table("Each policy's cut", &split.outcomes) } }
        </section>
    </> }
}
