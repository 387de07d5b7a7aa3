//! Typing statements against the current schema, and seeing what each costs.

use pgcliff_catalog::Version;
use pgcliff_lab::Value;
use pgcliff_lab::model::Place;
use pgcliff_lab::model::shape::PG;
use yew::prelude::*;

use super::{PageProps, filtered};
use crate::app::{Action, Session, Start, use_shared};
use crate::browser;
use crate::client::use_worker;
use crate::parts::controls::Controls;
use crate::parts::text::{failure, select};
use crate::protocol::{Request, Scope, Subject};
use crate::sheet::SheetView;

const EXAMPLE: &str = "insert into t0 (id) values (5), (150) on conflict (id) do nothing;\ninsert into t0 (id) values (5), (150) on conflict (id) do nothing;\nalter table t0 detach partition t0_1_0;\ntruncate dim cascade;";

fn name(start: &Start) -> &'static str {
    match start {
        Start::Import => "import",
        Start::Shape(_) => "shape",
        Start::Empty => "empty",
    }
}

#[component]
pub fn Console(PageProps { notices }: &PageProps) -> Html {
    let shared = use_shared();
    let (scenario, session) = (shared.scenario(), shared.state.console.clone());
    let (has_import, sliders) = (shared.state.imported.is_some(), Start::Shape(scenario.clone()));
    let start = match &session.start {
        Some(Start::Shape(_)) if session.entries.is_empty() => sliders.clone(),
        Some(start) => start.clone(),
        None if has_import => Start::Import,
        None => sliders.clone(),
    };
    let draft =
        session.draft.clone().unwrap_or_else(|| if start == sliders { EXAMPLE } else { "" }.to_owned());
    let schema = match &start {
        Start::Shape(first) => first.with(PG, scenario.version()),
        _ => scenario.clone(),
    };
    let subject =
        Subject { imported: (start == Start::Import).then_some(Scope::Schema), ..shared.subject(&schema) };
    // After a change of version the import is read again first.
    let waits = start == Start::Import && shared.import.busy;
    let answer = use_worker(
        (!session.entries.is_empty() && !waits).then(|| Request::Console {
            subject,
            empty: start == Start::Empty,
            entries: session.entries.clone(),
        }),
        &[],
    );

    let state = shared.state.dispatcher();
    let change = Callback::from(move |session| state.dispatch(Action::Console(session)));
    let to = |session: Session| change.reform(move |()| session.clone());
    let run = if draft.trim().is_empty() {
        Callback::noop()
    } else {
        let entries = [&session.entries[..], std::slice::from_ref(&draft)].concat();
        to(Session { start: Some(start.clone()), entries, draft: Some(String::new()) })
    };
    let undo = to(session.undoing(session.entries.len().saturating_sub(1)));
    let clear = to(Session { entries: Vec::new(), ..(*session).clone() });
    let onkeydown = filtered(&run, |event: KeyboardEvent| {
        (event.key() == "Enter" && (event.ctrl_key() || event.meta_key())).then_some(())
    });
    let oninput = change.reform({
        let session = session.clone();
        move |event: InputEvent| Session { draft: Some(browser::value(&event)), ..(*session).clone() }
    });
    let starts = [
        (Start::Import, "The imported schema"),
        (sliders, "The sliders' schema"),
        (Start::Empty, "A new database"),
    ];
    let options =
        starts[usize::from(!has_import)..].iter().map(|(start, label)| (name(start), *label)).collect();
    let choose = change.reform({
        let session = session.clone();
        move |chosen: String| {
            let start = starts.iter().map(|(start, _)| start).find(|start| name(start) == chosen);
            Session { start: start.cloned(), ..(*session).clone() }
        }
    });
    let is_empty = session.entries.is_empty();
    html! {
        <main class="solo" aria-busy={(answer.busy || waits).to_string()}>
            { notices.clone() }
            <h1><b>{ "Console" }</b>{ "What does each statement block, and what does it cost on stock and with the fixes?" }</h1>
            <section class="card">
                <header>
                    <h2>{ "DDL, queries, INSERT … ON CONFLICT or TRUNCATE" }</h2>
                    <div class="actions">{ select("Schema to start from", options, name(&start), choose) }<Controls keys={vec![PG.name()]} labels={vec![(PG.name(), "Version".to_owned(), Value::Unset)]} /></div>
                </header>
                if matches!(start, Start::Shape(_)) { <p>{ "Its roots are t0, t1 and so on, with the key id. Leaf n of t0 is t0_1_n at depth 1, and holds the keys 100n to 100n + 99. Foreign keys point at dim." }</p> }
                <textarea aria-label="SQL" rows="6" spellcheck="false" value={draft} {onkeydown} {oninput} />
                <div class="actions">
                    <button type="button" class="primary" title="Ctrl+Enter" onclick={run.reform(|_| ())}>{ "Run" }</button>
                    <button type="button" disabled={is_empty} onclick={undo.reform(|_| ())}>{ "Undo" }</button>
                    <button type="button" disabled={is_empty} onclick={clear.reform(|_| ())}>{ "Clear" }</button>
                    <small>{ "Stock's scans and rows are exact, and the fixes' are reconstructed. Messages are estimates, except for ATTACH and DETACH." }</small>
                </div>
            </section>
            if schema.blueprint() != scenario.blueprint() {
                <p class="notice plain">{ "The sliders have moved. These statements stay on " }<a href={schema.at(Place::Overview).link()}>{ "the schema that they began with" }</a>{ " until you press Clear." }</p>
            }
            if scenario.version() < Version::V12 { <p class="notice plain">{ "The console counts by the rules of version 12, the oldest that it knows." }</p> }
            { failure(answer.failure.as_ref()) }
            if let Some(response) = answer.response.filter(|_| answer.is_current) { <SheetView {response} /> }
        </main>
    }
}
