//! The page's one state value, the actions that change it, and which page shows it.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::{Page, Scenario};
use wasm_bindgen::JsCast;
use web_sys::{Blob, MessageEvent};
use yew::prelude::*;

use crate::browser::{self, field};
use crate::client::{Answer, use_worker};
use crate::history::History;
use crate::pages::{
    accuracy::Accuracy, console::Console, embed::Embed, import::Import, lab::Lab, overview::Overview,
};
use crate::parts::frame::{Footer, Header};
use crate::parts::text::marked;
use crate::protocol::{Request, Response, Subject};

const CALIBRATION_KEY: &str = "pgcliff.calibration";
const DARK: &str = "(prefers-color-scheme: dark)";

/// The part of an imported schema that the labs show. It holds for as long as the shape that came
/// with it is left alone.
#[derive(Clone, PartialEq)]
pub struct Focus {
    pub table: Option<u32>,
    pub name: String,
    shape: pgcliff_catalog::Shape,
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub scenario: Scenario,
    /// What was wrong with the link that was opened.
    pub notices: Vec<String>,
    pub dragging: bool,
    system_dark: bool,
    focus: Option<Focus>,
    /// The files to import, and how many imports there have been.
    pub files: Vec<(String, Blob)>,
    round: u32,
    calibration_file: Option<String>,
    /// What has been run in the console.
    pub entries: Vec<String>,
}

pub enum Action {
    /// A new scenario, and the key that changed if it was just one.
    Set(Scenario, &'static str),
    /// A link from outside: the address bar, or an embed's parent.
    Open(String),
    Focus(Scenario, Option<u32>, String),
    Drag(bool),
    SystemDark(bool),
    Import(Vec<(String, Blob)>),
    Calibrate(Option<String>),
    Entries(Vec<String>),
}

thread_local!(static HISTORY: RefCell<History> = RefCell::default());

impl State {
    fn open(&mut self, link: &str) {
        let parsed = Scenario::parse(link);
        self.notices = parsed
            .problems
            .iter()
            .map(|problem| format!("{problem} The default is shown instead."))
            .chain(parsed.warnings)
            .collect();
        self.scenario = parsed.scenario;
    }

    fn set(&mut self, scenario: Scenario, key: &'static str) {
        // A frame's history is its host's too.
        if scenario != self.scenario && !self.scenario.is_on("embed") {
            HISTORY.with_borrow_mut(|history| history.record(scenario.link(), key, self.dragging));
        }
        self.scenario = scenario;
        self.notices.clear();
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = (*self).clone();
        match action {
            Action::Set(scenario, key) => state.set(scenario, key),
            Action::Open(link) => {
                HISTORY.with_borrow_mut(History::forget);
                state.open(&link);
            }
            Action::Focus(scenario, table, name) => {
                state.focus = Some(Focus { table, name, shape: scenario.shape() });
                state.set(scenario.with_text("theme", self.scenario.text("theme")), "");
            }
            Action::Drag(dragging) => {
                HISTORY.with_borrow_mut(|history| {
                    if dragging {
                        history.flush();
                        history.forget()
                    } else {
                        history.flush()
                    }
                });
                state.dragging = dragging;
            }
            Action::SystemDark(dark) => state.system_dark = dark,
            Action::Import(files) => (state.files, state.round, state.focus) = (files, state.round + 1, None),
            Action::Calibrate(file) => state.calibration_file = file,
            Action::Entries(entries) => state.entries = entries,
        }
        Rc::new(state)
    }
}

/// What every component may read, and how it asks for a change.
#[derive(Clone, PartialEq)]
pub struct Shared {
    pub state: UseReducerHandle<State>,
    pub import: Answer,
    pub calibration: Option<Calibration>,
    pub calibration_error: Option<String>,
}

impl Shared {
    pub fn scenario(&self) -> &Scenario {
        &self.state.scenario
    }

    pub fn is_dark(&self) -> bool {
        match self.scenario().text("theme") {
            "auto" => self.state.system_dark,
            theme => theme == "dark",
        }
    }

    pub fn focus(&self) -> Option<&Focus> {
        self.state.focus.as_ref().filter(|focus| focus.shape == self.scenario().shape())
    }

    pub fn subject(&self, scenario: &Scenario) -> Subject {
        let mut scenario = scenario.clone();
        ["theme", "embed", "controls"].into_iter().for_each(|key| scenario.unset(key));
        let imported = self.focus().filter(|_| scenario.page != Page::Splits).map(|focus| focus.table);
        Subject {
            link: scenario.link(),
            imported,
            calibration: self.calibration.clone(),
            today: (browser::now() / 86_400_000.0) as u64,
        }
    }

    pub fn set(&self, scenario: Scenario, key: &'static str) {
        self.state.dispatch(Action::Set(scenario, key));
    }

    /// A handler that goes to another scenario.
    pub fn go<E: 'static>(&self, scenario: Scenario) -> Callback<E> {
        let state = self.state.dispatcher();
        Callback::from(move |_| state.dispatch(Action::Set(scenario.clone(), "")))
    }
}

#[hook]
pub fn use_shared() -> Shared {
    use_context().expect("App provides it")
}

fn listen(state: &UseReducerDispatcher<State>) -> Vec<EventListener> {
    let window = browser::window();
    let on = |target: &web_sys::EventTarget, kind: &'static str, action: fn(&Event) -> Option<Action>| {
        let state = state.clone();
        EventListener::new(target, kind, move |event| {
            action(event).into_iter().for_each(|action| state.dispatch(action))
        })
    };
    let from_parent = |event: &Event| {
        let (event, parent) = (event.unchecked_ref::<MessageEvent>(), browser::window().parent().ok()??);
        let link = field(&event.data(), "link")
            .as_string()
            .filter(|_| field(&event.data(), "type") == "pgcliff:open")?;
        let trusted = js_sys::Object::is(event.source()?.as_ref(), &parent)
            && !js_sys::Object::is(&parent, &browser::window());
        trusted.then(|| {
            Action::Open(if link.contains("embed=1") {
                link
            } else {
                format!("{link}{}embed=1", if link.contains('?') { '&' } else { '?' })
            })
        })
    };
    let grabs = |event: &Event| {
        event
            .target()?
            .dyn_into::<web_sys::Element>()
            .ok()?
            .matches("input[type=range], canvas")
            .ok()?
            .then_some(Action::Drag(true))
    };
    let mut listeners = vec![
        on(&window, "hashchange", |_| browser::window().location().hash().ok().map(Action::Open)),
        on(&window, "message", from_parent),
        on(&window, "pointerdown", grabs),
        on(&window, "pointerup", |_| Some(Action::Drag(false))),
        on(&window, "pointercancel", |_| Some(Action::Drag(false))),
    ];
    listeners
        .extend(browser::media(DARK).map(|media| {
            on(&media, "change", |_| Some(Action::SystemDark(browser::media(DARK)?.matches())))
        }));
    listeners
}

#[component]
pub fn App() -> Html {
    let state = use_reducer_eq(|| {
        let mut state = State {
            system_dark: browser::media(DARK).is_some_and(|media| media.matches()),
            ..State::default()
        };
        // Some mail programs encode the `#` itself, which leaves the link in the query.
        let location = browser::window().location();
        state.open(
            &location
                .hash()
                .ok()
                .filter(|hash| !hash.is_empty())
                .or(location.search().ok().filter(|search| search.contains("%23")))
                .unwrap_or_default(),
        );
        state.calibration_file = browser::storage()
            .filter(|_| !state.scenario.is_on("embed"))
            .and_then(|storage| storage.get_item(CALIBRATION_KEY).ok()?);
        state
    });
    use_memo((), |()| listen(&state.dispatcher()));

    let loaded = use_worker(state.calibration_file.clone().map(Request::Calibration), &[]);
    let calibration = match loaded.response.as_deref() {
        Some(Response::Calibration(calibration)) if state.calibration_file.is_some() => {
            Some(calibration.clone())
        }
        _ => None,
    };
    let kept = (!loaded.busy && loaded.failure.is_none() && !state.scenario.is_on("embed"))
        .then(|| state.calibration_file.clone());
    use_effect_with(kept, |kept| {
        if let (Some(file), Some(storage)) = (kept, browser::storage()) {
            let _ = file.as_ref().map_or_else(
                || storage.remove_item(CALIBRATION_KEY),
                |file| storage.set_item(CALIBRATION_KEY, file),
            );
        }
    });

    // The schema is read again only on its own page, where a new version changes its counts.
    let import_version = use_mut_ref(String::new);
    if state.scenario.page == Page::Import {
        import_version.replace(state.scenario.text("pg").to_owned());
    }
    let subject = Subject {
        link: format!("import?pg={}", import_version.borrow()),
        imported: None,
        calibration: calibration.clone(),
        today: 0,
    };
    let (names, files): (Vec<String>, Vec<Blob>) = state.files.iter().cloned().unzip();
    let import = use_worker(
        (!files.is_empty()).then_some(Request::Import { names, subject, round: state.round }),
        &files,
    );
    let shared = Shared { state: state.clone(), import, calibration, calibration_error: loaded.failure };

    let (page, embed) = (state.scenario.page, state.scenario.is_on("embed"));
    use_effect_with((shared.is_dark(), embed), |(dark, embed)| {
        if let Some(root) = browser::document().document_element() {
            root.set_class_name(&format!(
                "{}{}",
                if *dark { "dark" } else { "light" },
                if *embed { " embedded" } else { "" }
            ));
        }
    });
    use_effect_with(page, move |page| {
        browser::document().set_title(
            &page
                .spec()
                .map_or("pgcliff: where a PostgreSQL schema hits a performance cliff".to_owned(), |spec| {
                    format!("{} · pgcliff", spec.title)
                }),
        );
        if !embed {
            browser::window().scroll_to_with_x_and_y(0.0, 0.0);
        }
    });
    let notices =
        html! { for notice in &state.notices { <p class="notice" role="alert">{ marked(notice) }</p> } };
    let content = match page {
        _ if embed => html! { <Embed key={page.name()} {notices} /> },
        Page::Overview => html! { <Overview {notices} /> },
        Page::Import => html! { <Import {notices} /> },
        Page::Console => html! { <Console {notices} /> },
        Page::Accuracy => html! { <Accuracy {notices} /> },
        _ => html! { <Lab key={page.name()} {notices} /> },
    };
    html! {
        <ContextProvider<Shared> context={shared}>
            if !embed { <Header /> }
            { content }
            if !embed { <Footer /> }
        </ContextProvider<Shared>>
    }
}
