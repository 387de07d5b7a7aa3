//! Showing a sheet, and doing what its elements ask for.

use std::rc::Rc;

use pgcliff_lab::model::Scenario;
use pgcliff_lab::suite::DIRECTORY;
use yew::prelude::*;
use yew::virtual_dom::{AttributeOrProperty, Attributes, VTag};

use super::{INTENT, Intent, Node, Widget};
use crate::app::{Action, Cause, Part, Shared, use_shared};
use crate::browser;
use crate::parts::chart::Figure;
use crate::parts::controls::Controls;
use crate::parts::documents::{Download, Keep};
use crate::parts::extras::Chooser;
use crate::parts::panel::Card;
use crate::parts::queries::QueryEditor;
use crate::parts::rehearsal::Rehearsal;
use crate::parts::size::Size;
use crate::parts::text::{Copy, select};
use crate::protocol::Response;

fn widget(widget: &Widget, act: &Callback<Intent>) -> Html {
    match widget.clone() {
        Widget::Panel(panel) => html! { <Card panel={*panel} /> },
        Widget::Chart(chart) => html! { <Figure chart={*chart} /> },
        Widget::Size { table, leaves } => html! { <Size {table} {leaves} /> },
        Widget::Rehearsal => html! { <Rehearsal /> },
        Widget::Chooser(extra) => html! { <Chooser {extra} /> },
        Widget::Copy { label, text } => html! { <Copy {label} {text} /> },
        Widget::Download { label, file, order } => html! { <Download {label} {file} {order} /> },
        Widget::Keep(order) => html! { <Keep {order} /> },
        Widget::Controls(names) => {
            let known = Scenario::default();
            html! { <Controls keys={names.iter().filter_map(|name| Some(known.param(name)?.key)).collect::<Vec<_>>()} is_repeat=true /> }
        }
        Widget::Menu { label, options, chosen } => {
            let (act, places): (_, Vec<String>) =
                (act.clone(), (0..options.len()).map(|place| place.to_string()).collect());
            let listed =
                places.iter().zip(&options).map(|(place, (label, _))| (&**place, &**label)).collect();
            let intents = options.clone();
            let onpick = move |place: String| {
                if let Some((_, intent)) = place.parse().ok().and_then(|place: usize| intents.get(place)) {
                    act.emit(intent.clone());
                }
            };
            select(&label, listed, &chosen.to_string(), onpick.into())
        }
        Widget::Query => html! { <QueryEditor /> },
    }
}

fn html(nodes: &[Node], act: &Callback<Intent>) -> Html {
    let node = |node: &Node| match node {
        Node::Text(text) => text.clone().into(),
        Node::Widget(part) => widget(part, act),
        Node::Element { tag, children, .. } if tag.is_empty() => html(children, act),
        Node::Element { tag, attributes, children } => {
            let mut element = VTag::new(tag.clone());
            let attribute = |(name, value): &(String, String)| {
                (AttrValue::from(name.clone()), AttributeOrProperty::Attribute(value.clone().into()))
            };
            element.attributes = Attributes::IndexMap(Rc::new(attributes.iter().map(attribute).collect()));
            element.add_child(html(children, act));
            element.into()
        }
    };
    nodes.iter().map(node).collect()
}

fn show(selector: &str) {
    if let Ok(Some(element)) = browser::document().query_selector(selector) {
        element.scroll_into_view();
    }
}

fn act(shared: &Shared, intent: Intent) {
    let state = &shared.state;
    match intent {
        Intent::Open { link, scope, name, change } => {
            let Some(upload) = state.schema_id() else { return };
            let (scenario, scrolled) =
                (DIRECTORY.parse(&link).scenario, browser::window().scroll_y().unwrap_or(0.0));
            let changed = change.map(|change| scenario.following(&change));
            state.dispatch(Action::Focus { scenario, part: Part { upload, scope, name }, scrolled });
            if let Some(changed) = changed {
                shared.set(changed, Cause::Choice);
            }
        }
        Intent::Follow(changes) => {
            let changed =
                changes.iter().fold(shared.scenario().clone(), |server, change| server.following(change));
            shared.set(changed, Cause::Choice);
        }
        Intent::Arrange(arrangement) => state.dispatch(Action::Arrange(arrangement)),
        Intent::Database(name) => state.dispatch(Action::ChooseDatabase(name)),
        Intent::Edit(sql) => {
            state.dispatch(Action::EditQuery(sql.into()));
            show(".editor");
        }
        Intent::Show(selector) => show(&selector),
        Intent::Step(step) => state.dispatch(Action::ShowStep(step)),
    }
}

#[derive(Properties)]
pub struct SheetProps {
    pub response: Rc<Response>,
}

/// Comparing two sheets would cost as much as drawing one.
impl PartialEq for SheetProps {
    fn eq(&self, other: &SheetProps) -> bool {
        Rc::ptr_eq(&self.response, &other.response)
    }
}

#[component]
pub fn SheetView(SheetProps { response }: &SheetProps) -> Html {
    // A sheet is kept while the state changes, so its handlers have to look that up.
    let shared = use_shared();
    let latest = use_mut_ref(|| shared.clone());
    latest.replace(shared);
    let onintent = use_callback((), move |intent, ()| {
        let shared: Shared = latest.borrow().clone();
        act(&shared, intent);
    });
    let opened = use_memo(SheetProps { response: response.clone() }, |SheetProps { response }| {
        let sheet = response.sheet().unwrap_or_default();
        (html(&sheet.nodes, &onintent), sheet.intents)
    });
    let content = opened.0.clone();
    let onclick = Callback::from(move |event: MouseEvent| {
        let target: web_sys::Element = event.target_unchecked_into();
        let number =
            target.closest("[data-intent]").ok().flatten().and_then(|element| element.get_attribute(INTENT));
        // A link is left to the browser when another tab or window is asked for.
        let is_plain = !(event.ctrl_key() || event.meta_key() || event.shift_key());
        if let Some(number) = number.and_then(|number| number.parse::<usize>().ok()) {
            // A sheet around this one numbers its intents from zero too.
            event.stop_propagation();
            if let Some(intent) = opened.1.get(number).filter(|_| is_plain) {
                event.prevent_default();
                onintent.emit(intent.clone());
            }
        }
    });
    html! { <div class="sheet-of" {onclick}>{ content }</div> }
}
