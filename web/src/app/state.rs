//! The page's one state value, and the actions that change it. The reducer touches nothing else.

use std::rc::Rc;

use pgcliff_lab::model::view::{EMBED, PIN, THEME, Theme};
use pgcliff_lab::model::{Place, Scenario};
use pgcliff_lab::suite::DIRECTORY;
use yew::{AttrValue, Reducible};

use super::example;
use super::focus::{Focus, Part};
use super::session::Session;
use super::upload::Upload;
use crate::protocol::{Arrangement, Choices, Extra, Packed, SessionSettings, UploadId};

/// How a scenario came about, which decides what it does to the browser's history.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Cause {
    /// A link was opened, so the address has it already.
    #[default]
    Link,
    /// A button or a menu, whose every use deserves its own entry.
    Choice,
    /// The control of the parameter with this key, which may pass through many values in one gesture.
    Control(&'static str),
}

/// Queries, a migration or a baseline.
#[derive(Clone, Default, PartialEq)]
pub struct Given {
    /// The files that the report rests on.
    pub upload: Option<Upload>,
    pub pasted: AttrValue,
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub scenario: Scenario,
    pub(super) cause: Cause,
    /// How often the scenario has been set other than by a control, which drops what a control refused.
    pub resets: u32,
    /// What was wrong with the link that was opened.
    pub notices: Vec<String>,
    /// The pin of each lab as it was last shown.
    pub(super) pins: Vec<(Place, String)>,
    pub dragging: bool,
    /// Whether the drag that is going on has changed the scenario.
    pub has_slid: bool,
    pub(super) system_dark: bool,
    /// The user's choice, for links that name no theme.
    pub(super) chosen_theme: Option<Theme>,
    pub(super) focus: Option<Focus>,
    /// The files that the report is on.
    pub imported: Option<Upload>,
    /// Files that are being read. They take the place of `imported` only if that succeeds.
    pub attempt: Option<Upload>,
    /// Why the last attempt failed.
    pub refusal: Option<String>,
    pub pasted: AttrValue,
    /// Whether the user has asked for the system to survive a reload.
    pub keeps: bool,
    /// The one from the last visit, until a page needs it.
    pub(super) kept: Option<Upload>,
    /// The link of the version and the settings that came from the imported files, and not from the user.
    pub(super) adopted: String,
    pub choices: Choices,
    /// How often those have changed.
    pub(super) revision: u64,
    /// The file that `choices.rehearsal` names.
    pub(super) rehearsal: Option<Upload>,
    pub arrangement: Packed<Arrangement>,
    /// How far down the report was when it was left.
    pub(super) scrolled: f64,
    /// In the order of `Extra`.
    pub(super) extras: [Given; 3],
    /// The text in the query editor.
    pub query: AttrValue,
    /// Which of its pruning steps is shown.
    pub step: Option<usize>,
    pub(super) calibration_file: Option<String>,
    pub console: Rc<Session>,
}

pub enum Action {
    Set(Scenario, Cause),
    /// A link from outside: the address bar, or an embed's parent. An entry of the history also knows
    /// which imported part it showed.
    Open(String, Option<Part>),
    /// Opens a part of the import, from a report that was scrolled this far.
    Focus {
        scenario: Scenario,
        part: Part,
        scrolled: f64,
    },
    Drag(bool),
    SystemDark(bool),
    ChooseTheme(Theme),
    /// An embed's parent has changed the theme, and nothing else.
    Theme(Theme),
    Import(Upload),
    /// With the links of the server that the report is for, and of what the files stated of it.
    Imported {
        server: String,
        adopted: String,
    },
    /// With the reason, unless the user cancelled.
    NotImported(Option<String>),
    Paste(AttrValue),
    Keep(bool),
    Arrange(Packed<Arrangement>),
    ChooseDatabase(String),
    Rehearsed(Upload),
    /// Gives a table so many leaves, or those that it was imported with.
    Resize(String, Option<u64>),
    Configure(SessionSettings),
    Give(Extra, Option<Upload>),
    PasteExtra(Extra, AttrValue),
    EditQuery(AttrValue),
    ShowStep(Option<usize>),
    Calibrate(Option<String>),
    Console(Session),
}

impl State {
    pub fn is_embed(&self) -> bool {
        self.scenario.get(EMBED)
    }

    pub fn given(&self, extra: Extra) -> &Given {
        &self.extras[extra as usize]
    }

    /// The imported part that the scenario was opened for, whether or not that import is still loaded.
    pub fn part(&self) -> Option<&Part> {
        self.focus.as_ref().filter(|focus| focus.shape == self.scenario.blueprint()).map(|focus| &focus.part)
    }

    /// Tells the imported schema, as the user has shaped it, from every other.
    pub fn schema_id(&self) -> Option<UploadId> {
        self.imported.as_ref().map(|upload| UploadId(upload.id.0 + self.revision))
    }

    /// The settings follow the user, but the example brings its own day.
    pub(super) fn choices_for_new_files(&self) -> Choices {
        let mut session = self.choices.session.clone();
        if self.attempt.as_ref().or(self.imported.as_ref()).is_some_and(Upload::is_example) {
            example::NOW.clone_into(&mut session.now);
        } else if session.now == example::NOW {
            session.now.clear();
        }
        Choices { session, ..Choices::default() }
    }

    fn choose(&mut self, choices: Choices) {
        (self.choices, self.revision) = (choices, self.revision + 1);
        self.console = Rc::new(self.console.after_an_import());
    }

    /// `scenario` with the pin that its lab was left with.
    pub fn pinned_as_before(&self, scenario: &Scenario) -> Scenario {
        let pin = self.pins.iter().find(|(place, _)| *place == scenario.place());
        pin.map_or_else(|| scenario.clone(), |(_, pin)| scenario.with(PIN, pin.clone()))
    }

    pub(super) fn open(&mut self, link: &str, part: Option<Part>) {
        let parsed = DIRECTORY.parse(link);
        self.set(parsed.scenario, Cause::Link);
        self.cause = Cause::Link;
        self.focus = part.map(|part| Focus { part, shape: self.scenario.blueprint() });
        self.notices = parsed
            .problems
            .iter()
            .map(|problem| format!("{problem} The default is shown instead."))
            .chain(parsed.warnings)
            .collect();
    }

    fn set(&mut self, scenario: Scenario, cause: Cause) {
        if scenario != self.scenario {
            self.cause = cause;
            self.has_slid = self.dragging;
        }
        if !matches!(cause, Cause::Control(_)) {
            self.resets += 1;
        }
        self.pins.retain(|(place, _)| *place != scenario.place());
        self.pins.push((scenario.place(), scenario.get(PIN)));
        self.scenario = scenario;
        self.notices.clear();
        self.restore();
    }

    /// The kept system brings its own settings, so it waits for a page that is about it. A link to a lab stays as it was sent.
    pub(super) fn restore(&mut self) {
        if matches!(self.scenario.place(), Place::Import | Place::Compare | Place::Console) {
            self.attempt = self.attempt.take().or(self.kept.take());
        }
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        match action {
            Action::Set(scenario, cause) => state.set(scenario, cause),
            Action::Open(link, part) => state.open(&link, part),
            Action::Focus { scenario, part, scrolled } => {
                state.focus = Some(Focus { part, shape: scenario.blueprint() });
                state.scrolled = scrolled;
                let themed = scenario.with(THEME, state.scenario.get(THEME));
                state.set(themed, Cause::Choice);
            }
            Action::Drag(dragging) => (state.dragging, state.has_slid) = (dragging, false),
            Action::SystemDark(dark) => state.system_dark = dark,
            Action::ChooseTheme(theme) => {
                state.chosen_theme = Some(theme);
                state.set(state.scenario.with(THEME, theme), Cause::Choice);
            }
            Action::Theme(theme) => state.scenario = state.scenario.with(THEME, theme),
            // An embed has no page for a report.
            Action::Import(_) if state.is_embed() => {}
            Action::Import(upload) => {
                (state.attempt, state.refusal) = (Some(upload), None);
                let scenario = state.scenario.at(Place::Import);
                let is_example = state.attempt.as_ref().is_some_and(Upload::is_example);
                state.set(
                    if is_example { example::on_its_server(&scenario) } else { scenario },
                    Cause::Choice,
                );
            }
            Action::Imported { server, adopted } => {
                state.imported = state.attempt.take().or(state.imported);
                (state.focus, state.arrangement, state.scrolled) = (None, Packed::default(), 0.0);
                state.choose(state.choices_for_new_files());
                state
                    .extras
                    .iter_mut()
                    .for_each(|given| drop(given.upload.take_if(|upload| upload.is_example())));
                if state.imported.as_ref().is_some_and(Upload::is_example) {
                    state.extras[Extra::Queries as usize].upload = state.imported.clone();
                    if state.query.is_empty() {
                        state.query = example::QUERY.into();
                    }
                }
                let scenario = state.scenario.on_server(&DIRECTORY.parse(&server).scenario);
                state.set(scenario, Cause::Choice);
                state.adopted = adopted;
            }
            Action::NotImported(why) => (state.attempt, state.refusal) = (None, why),
            Action::Paste(text) => state.pasted = text,
            Action::Keep(keeps) => state.keeps = keeps,
            Action::Arrange(arrangement) => state.arrangement = arrangement,
            Action::ChooseDatabase(name) => {
                state.choose(Choices { database: Some(name), ..state.choices_for_new_files() })
            }
            Action::Rehearsed(result) => {
                state.choose(Choices {
                    rehearsal: Some(result.id),
                    sizes: Vec::new(),
                    ..state.choices.clone()
                });
                state.rehearsal = Some(result);
            }
            Action::Resize(table, leaves) => {
                let mut choices = state.choices.clone();
                choices.sizes.retain(|(other, _)| *other != table);
                choices.sizes.extend(leaves.map(|leaves| (table, leaves)));
                state.choose(choices);
            }
            Action::Configure(session) => state.choose(Choices { session, ..state.choices.clone() }),
            Action::Give(extra, upload) => state.extras[extra as usize].upload = upload,
            Action::PasteExtra(extra, text) => state.extras[extra as usize].pasted = text,
            Action::EditQuery(text) => (state.query, state.step) = (text, None),
            Action::ShowStep(step) => state.step = step,
            Action::Calibrate(file) => state.calibration_file = file,
            Action::Console(session) => state.console = Rc::new(session),
        }
        Rc::new(state)
    }
}
