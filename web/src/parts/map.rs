//! The cliff map, with the present schema as a point to drag.

use pgcliff_draw::Grid;
use pgcliff_lab::format::whole;
use pgcliff_lab::model::map::{CAVEAT, CliffMap, LEGEND, MAP_X, MAP_Y};
use pgcliff_lab::model::{Change, Scenario};
use pgcliff_lab::{Kind, Value};
use yew::prelude::*;

use super::canvas::use_scene;
use super::panel::table;
use super::share::Share;
use super::text::{button, failure, flip, select, toggle};
use crate::app::{Cause, Shared, use_shared};
use crate::client::use_worker;
use crate::protocol::{Request, Response, Shown, Subject};

const TEXT_SIZE: f64 = 11.5;

/// The schema's value on each axis.
fn point(scenario: &Scenario, map: &CliffMap) -> [u64; 2] {
    [&map.x, &map.y].map(|axis| match scenario.param(&axis.key).map(|param| scenario.value(param)) {
        Some(Value::Whole(value)) => value,
        _ => 0,
    })
}

/// The cell of the largest schema on the map that is no larger than this one.
fn cell_of(scenario: &Scenario, map: &CliffMap) -> [usize; 2] {
    let [x, y] = point(scenario, map);
    [(&map.x, x), (&map.y, y)]
        .map(|(axis, value)| axis.stops.iter().rposition(|stop| *stop <= value).unwrap_or(0))
}

fn move_to(shared: &Shared, map: &CliffMap, [column, row]: [usize; 2]) {
    let mut scenario = shared.scenario().clone();
    for (axis, place) in [(&map.x, column), (&map.y, row)] {
        if let Some((param, stop)) = scenario.param(&axis.key).zip(axis.stops.get(place)) {
            scenario = scenario.moved(param, Value::Whole(*stop));
        }
    }
    shared.set(scenario, Cause::Control(MAP_X.name()));
}

fn reading(map: &CliffMap, [column, row]: [usize; 2]) -> Html {
    let (warnings, [x, y]) =
        (map.warnings(map.cell(column, row)), [map.x.stops[column], map.y.stops[row]].map(whole));
    let place = format!("{} {x}, {} {y}: ", map.x.label, map.y.label);
    html! { <><b>{ place }</b>{ if warnings.is_empty() { "none of the mapped labs warns" } else { &warnings } }</> }
}

fn axis_choice(shared: &Shared, up: bool) -> Html {
    let (key, chosen) = (if up { MAP_Y } else { MAP_X }, shared.scenario().map_dimensions()[usize::from(up)]);
    let Some(param) = shared.scenario().param(key.name()) else { return Html::default() };
    let Kind::Choice(choices) = param.kind else { return Html::default() };
    let shared = shared.clone();
    let onpick = move |name| shared.set(shared.scenario().moved(param, Value::Text(name)), Cause::Choice);
    select(param.label, choices.into(), &Change::of(key, chosen).value, onpick.into())
}

#[derive(PartialEq, Properties)]
pub struct MapProps {
    /// Whether the curves beside it have yet to show. They come first.
    #[prop_or_default]
    pub waits: bool,
}

#[component]
pub fn Map(&MapProps { waits }: &MapProps) -> Html {
    let (shared, node, hover) = (use_shared(), use_node_ref(), use_state_eq(|| None));
    let (as_table, sharing) = (use_state(|| false), use_state(|| false));
    let (scenario, dragging) = (shared.scenario(), shared.state.dragging);
    // A slider that changes the map has the processor to itself until it is let go. The map's own two change nothing.
    let request = Request::Map(Subject { imported: None, ..shared.subject(&scenario.map_corner()) });
    let at_rest = use_mut_ref(|| None);
    if !dragging {
        at_rest.replace(Some(request.clone()));
    }
    let answer = use_worker(at_rest.borrow().clone().filter(|at_rest| !waits && *at_rest == request), &[]);
    let packed = if let Some(Response::Map(packed)) = answer.response.as_deref() {
        Some(packed.clone())
    } else {
        None
    };
    let map = use_memo(packed.clone(), |packed| packed.as_ref()?.unpack());
    let at = Option::as_ref(&map).map(|map| point(scenario, map));
    let grid: Option<Grid> = use_scene(&node, shared.is_dark(), (packed.clone(), at), |_, theme, size| {
        let Some((map, at)) = Option::as_ref(&map).zip(at) else {
            return (pgcliff_draw::Scene::new(size), None);
        };
        let (scene, grid) = pgcliff_draw::map(map, at, theme, size, TEXT_SIZE);
        (scene, Some(grid))
    })
    .flatten();

    let onpoint = {
        let (shared, map, hover) = (shared.clone(), map.clone(), hover.setter());
        Callback::from(move |event: PointerEvent| {
            let Some((map, grid)) = Option::as_ref(&map).zip(grid) else { return };
            let cell = grid.cell_at((event.offset_x().into(), event.offset_y().into()));
            hover.set(Some(cell).filter(|_| event.type_() != "pointerleave"));
            if event.buttons() == 1 && (dragging || event.type_() == "pointerdown") {
                let _ =
                    event.target_unchecked_into::<web_sys::Element>().set_pointer_capture(event.pointer_id());
                move_to(&shared, map, cell);
            }
        })
    };
    let onkeydown = {
        let (shared, map) = (shared.clone(), map.clone());
        move |event: KeyboardEvent| {
            let Some(map) = Option::as_ref(&map) else { return };
            let [column, row] = cell_of(shared.scenario(), map);
            let next = match &*event.key() {
                "ArrowLeft" => [column.saturating_sub(1), row],
                "ArrowRight" => [column + 1, row],
                "ArrowDown" => [column, row.saturating_sub(1)],
                "ArrowUp" => [column, row + 1],
                _ => return,
            };
            event.prevent_default();
            move_to(&shared, map, next);
        }
    };
    let map = Option::as_ref(&map);
    // The pointer may rest on a cell that the last map had, and this one has not.
    let read = |map: &CliffMap| {
        let hovered = hover.filter(|[column, row]| *column < map.x.stops.len() && *row < map.y.stops.len());
        reading(map, hovered.unwrap_or_else(|| cell_of(scenario, map)))
    };
    html! {
        <figure class="map" aria-busy={(answer.busy || waits).to_string()}>
            <div class="under">
                <div class="axes">{ axis_choice(&shared, true) }<span>{ "against" }</span>{ axis_choice(&shared, false) }</div>
                <div class="actions">
                    { toggle("Table", *as_table, flip(&as_table)) }
                    if !shared.state.is_embed() { { button("Share", flip(&sharing)) } }
                </div>
            </div>
            { failure(answer.failure.as_ref().filter(|_| map.is_some() || shared.state.is_embed())) }
            if let Some(map) = map.filter(|_| *as_table) { <div class="table-view">{ table("The cliff map", &map.table()) }</div> }
            <div class={classes!("plot", "pickable", (!answer.is_current && !answer.busy).then_some("outdated"))} hidden={*as_table}>
                <canvas ref={node} role="img" aria-label="The cliff map. The arrow keys move the schema on it." tabindex="0"
                    onpointerdown={onpoint.clone()} onpointermove={onpoint.clone()} onpointerleave={onpoint} {onkeydown} />
            </div>
            <p class="reading">{ map.map(read) }</p>
            <figcaption>{ "Drag the point. " }{ LEGEND }{ " " }{ CAVEAT }</figcaption>
            if let Some(map) = packed.filter(|_| *sharing && answer.is_current) { <Share shown={Shown::Map(map)} onclose={let sharing = sharing.setter(); move |_| sharing.set(false)} /> }
        </figure>
    }
}
