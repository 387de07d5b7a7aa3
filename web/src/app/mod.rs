//! The root component: it holds the state, keeps the browser in step with it, and picks the page.

mod events;
mod example;
mod focus;
mod history;
mod session;
mod shared;
mod state;
pub mod storage;
mod touch;
mod upload;

pub use focus::Part;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::view::Theme;
use pgcliff_lab::model::{Place, Scenario};
pub use session::{Session, Start};
pub use shared::{Shared, use_shared};
use state::State;
pub use state::{Action, Cause};
pub use upload::Upload;
use web_sys::Blob;
use yew::prelude::*;

use crate::browser;
use crate::client::{Answer, use_worker};
use crate::pages::{
    accuracy::Accuracy, compare::Compare, console::Console, embed::Embed, import::Import, lab::Lab,
    overview::Overview,
};
use crate::parts::frame::{Footer, Header};
use crate::parts::text::marked;
use crate::protocol::{ImportOrder, Packed, Request, Response, Subject, SystemSheet};

fn first_state() -> State {
    let mut state = State { system_dark: events::system_is_dark(), ..State::default() };
    state.open(&events::first_link(), history::part());
    if !state.is_embed() {
        state.calibration_file = storage::read(storage::CALIBRATION);
        state.chosen_theme = storage::read(storage::THEME).map(|name| Theme::called(&name));
        state.kept = storage::read(storage::SYSTEM)
            .and_then(|text| Upload::of_text("the system that you kept", &text));
        state.keeps = state.kept.is_some();
        state.restore();
    }
    state
}

/// The calibration in the loaded file, or why there is none. Only a good file is kept for the next visit.
#[hook]
fn use_calibration(state: &State) -> (Option<Calibration>, Option<String>) {
    let loaded = use_worker(state.calibration_file.clone().map(Request::Calibration), &[]);
    let kept = (!loaded.busy && loaded.failure.is_none() && !state.is_embed())
        .then(|| state.calibration_file.clone());
    use_effect_with(kept, |kept| {
        if let Some(file) = kept {
            storage::write(storage::CALIBRATION, file.as_deref());
        }
    });
    match loaded.response.as_deref() {
        Some(Response::Calibration(calibration)) if loaded.is_current => (Some(calibration.clone()), None),
        _ => (None, loaded.failure),
    }
}

/// The report on the files that are being read, or else on the last that were.
#[hook]
fn use_import(state: &UseReducerHandle<State>, calibration: Option<Calibration>) -> Answer {
    // The schema is examined again only on the pages that show it under another version or setting.
    let server = use_mut_ref(|| (None, Scenario::default()));
    let is_shown =
        matches!(state.scenario.place(), Place::Import | Place::Compare | Place::Console) && !state.dragging;
    if is_shown || server.borrow().0 != state.schema_id() {
        server.replace((state.schema_id(), state.scenario.settings_alone()));
    }
    let (upload, is_new) = (state.attempt.as_ref().or(state.imported.as_ref()), state.attempt.is_some());
    let extras = state.extras.each_ref().map(|given| given.upload.as_ref().filter(|_| !is_new));
    let listed = |upload: &Upload| (upload.id, upload.names.clone());
    let order = upload.map(|upload| ImportOrder {
        names: upload.names.clone(),
        upload: upload.id,
        subject: Subject { link: server.borrow().1.link(), imported: None, calibration, today: 0 },
        adopted: is_new.then(|| state.adopted.clone()),
        extras: extras.map(|upload| upload.map(listed)),
        choices: if is_new { state.choices_for_new_files() } else { state.choices.clone() },
        arrangement: if is_new { Default::default() } else { state.arrangement.clone() },
    });
    let files: Vec<Blob> = upload
        .into_iter()
        .chain(&state.rehearsal)
        .chain(extras.into_iter().flatten())
        .flat_map(|upload| upload.files.clone())
        .collect();
    let answer = use_worker(order.map(|order| Request::Import(Packed::new(&order))), &files);
    let ended = (is_new && !answer.busy).then(|| match answer.response.as_deref() {
        Some(Response::System(SystemSheet { server, adopted, .. })) if answer.failure.is_none() => {
            Ok((server.clone(), adopted.clone()))
        }
        _ => Err(answer.failure.clone()),
    });
    let state = state.dispatcher();
    use_effect_with(ended, move |ended| match ended.clone() {
        Some(Ok((server, adopted))) => state.dispatch(Action::Imported { server, adopted }),
        Some(Err(why)) => state.dispatch(Action::NotImported(why)),
        None => {}
    });
    answer
}

#[component]
pub fn App() -> Html {
    let state = use_reducer_eq(first_state);
    use_memo((), |()| events::listen(&state.dispatcher()));
    // This comes before the effect that sets the title, so that the entry left behind keeps its own.
    history::use_history(&state);
    let (calibration, calibration_error) = use_calibration(&state);
    let import = use_import(&state, calibration.clone());
    let shared = Shared { state: state.clone(), import, calibration, calibration_error };

    use_effect_with(state.chosen_theme, |chosen| {
        if let Some(theme) = chosen {
            storage::write(storage::THEME, Some(theme.as_str()));
        }
    });
    let (place, embed) = (state.scenario.place(), state.is_embed());
    use_effect_with((shared.is_dark(), embed), |(dark, embed)| {
        if let Some(root) = browser::document().document_element() {
            let theme = if *dark { Theme::Dark } else { Theme::Light };
            root.set_class_name(&format!("{}{}", theme.as_str(), if *embed { " embedded" } else { "" }));
        }
    });
    let is_back_at_the_report = place == Place::Import && state.cause == Cause::Link;
    let scrolled = if is_back_at_the_report { state.scrolled } else { 0.0 };
    use_effect_with(place, move |place| {
        browser::document().set_title(&match place {
            Place::Lab(lab) => format!("{} · pgcliff", lab.title),
            _ => "pgcliff: where a PostgreSQL schema hits a performance cliff".to_owned(),
        });
        if !embed {
            browser::window().scroll_to_with_x_and_y(0.0, scrolled);
        }
    });
    let notices =
        html! { for notice in &state.notices { <p class="notice" role="alert">{ marked(notice) }</p> } };
    let content = match place {
        _ if embed => html! { <Embed key={place.name()} {notices} /> },
        Place::Overview => html! { <Overview {notices} /> },
        Place::Import => html! { <Import {notices} /> },
        Place::Compare => html! { <Compare {notices} /> },
        Place::Console => html! { <Console {notices} /> },
        Place::Accuracy => html! { <Accuracy {notices} /> },
        _ => html! { <Lab key={place.name()} {notices} /> },
    };
    html! {
        <ContextProvider<Shared> context={shared}>
            if !embed { <Header /> }
            { content }
            if !embed { <Footer /> }
        </ContextProvider<Shared>>
    }
}
