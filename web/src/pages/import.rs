//! Bringing a schema: by drop, file picker or paste.

use pgcliff_lab::model::shape;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{PageProps, filtered};
use crate::app::{Action, Upload, use_shared};
use crate::browser;
use crate::client::use_worker;
use crate::parts::controls::Controls;
use crate::parts::text::{Copy, button, code, failure};
use crate::protocol::{Extra, Request, Response, SessionSettings};
use crate::sheet::SheetView;

#[component]
pub fn Import(PageProps { notices }: &PageProps) -> Html {
    let (shared, over, wants_query) = (use_shared(), use_state_eq(|| false), use_state(|| false));
    let query = use_worker(wants_query.then_some(Request::CatalogQuery), &[]);
    let (state, dispatcher) = (&shared.state, shared.state.dispatcher());
    let dispatch = Callback::from(move |action| dispatcher.dispatch(action));
    let import = dispatch.reform(Action::Import);
    // The window takes the drop itself, wherever it lands.
    let hover = |value: bool| {
        let over = over.setter();
        Callback::from(move |_: DragEvent| over.set(value))
    };
    let onchange = filtered(&import, |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let upload = Upload::of_files(&input.files()?);
        // Choosing the same file again, after editing it, is then a change too.
        input.set_value("");
        upload
    });
    let pasted = state.pasted.clone();
    let paste = filtered(&import, move |_| Upload::of_text("", &pasted));
    let has_pasted = *use_state(|| !state.pasted.is_empty());
    let (answer, controls) = (&shared.import, shared.scenario().controls());
    let has_settings = *use_state(|| shared.scenario().has_settings());
    let text_setting = |label: &'static str,
                        placeholder: &'static str,
                        field: fn(&mut SessionSettings) -> &mut String| {
        let session = state.choices.session.clone();
        let value = field(&mut session.clone()).clone();
        let onchange = dispatch.reform(move |event: Event| {
            let mut session = session.clone();
            *field(&mut session) = browser::value(&event);
            Action::Configure(session)
        });
        html! { <label class="control stacked free">{ label }<input type="text" spellcheck="false" {placeholder} {value} {onchange} /></label> }
    };
    html! {
        <main class="solo" aria-busy={answer.busy.to_string()} ondragover={hover(true)} ondragleave={hover(false)} ondrop={hover(false)}>
            { notices.clone() }
            <h1><b>{ "Your schema" }</b>{ "Which cliffs is it near? It is read in this tab, and sent nowhere." }</h1>
            <section class={classes!("card", "drop", over.then_some("over"), state.imported.is_some().then_some("done"))}>
                <p class="answer">{ "Drop the output of " }<code>{ "pg_dump --schema-only" }</code>{ ", a folder of migrations, or a saved system." }</p>
                <p>{ "Plain or gzipped, up to 256 MB. Migrations run in their tool's order, and no rollback does." }</p>
                <div class="actions">
                    <label class="file primary">{ "Choose files" }<input type="file" multiple=true onchange={onchange.clone()} /></label>
                    <label class="file">{ "Choose a folder" }<input type="file" webkitdirectory=true {onchange} /></label>
                    { button("Try an example", filtered(&import, |_| Upload::example())) }
                    <Controls keys={vec![shape::PG.name()]} />
                </div>
                <details class="settings" open={has_settings}>
                    <summary>{ "Your server's settings" }</summary>
                    <div class="inline"><Controls keys={[controls.workload, controls.rare].concat()} /></div>
                    <div class="inline">
                        { text_setting("The time to take for now()", "the present", |session| &mut session.now) }
                        { text_setting("Other settings, with semicolons between", "timezone=UTC; search_path=public", |session| &mut session.others) }
                    </div>
                </details>
                <details open={has_pasted}>
                    <summary>{ "Paste SQL instead" }</summary>
                    <textarea value={state.pasted.clone()} oninput={dispatch.reform(|event: InputEvent| Action::Paste(browser::value(&event).into()))} aria-label="SQL to import" rows="8" spellcheck="false" />
                    { button("Import this text", paste) }
                </details>
                <details ontoggle={let wanted = wants_query.setter(); move |_| wanted.set(true)}>
                    <summary>{ "Cannot make a dump? One read-only query will do" }</summary>
                    { failure(query.failure.as_ref()) }
                    if let Some(Response::Text(query)) = query.response.as_deref() { { code("The catalog query", query) }<Copy label="Copy the query" text={query.clone()} /> }
                </details>
            </section>
            if state.imported.is_none() && state.given(Extra::Queries).upload.is_some() { <p class="notice plain">{ "The queries wait for their schema." }</p> }
            if answer.busy { <div class={classes!("transport", state.attempt.is_none().then_some("floating"))}><progress aria-label="Import" value={answer.progress.to_string()} />if state.attempt.is_some() { { button("Cancel", dispatch.reform(|_| Action::NotImported(None))) } }</div> }
            { failure(state.refusal.as_ref().or(answer.failure.as_ref()).map(|why| format!("Not imported: {why}")).as_ref()) }
            if let (Some(response), Some(upload)) = (&answer.response, &state.imported) {
                <div class={classes!("report", (!answer.is_current).then_some("outdated"))}>
                    <h2>{ format!("The report on {}", upload.label()) }</h2>
                    <SheetView response={response.clone()} />
                </div>
            }
        </main>
    }
}
