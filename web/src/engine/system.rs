//! The user's system in the toolbox. Each stage is kept until what it was made from changes, so the files
//! are read once, however the settings or the report's arrangement change.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use pgcliff_catalog::Patches;
use pgcliff_import::{Advisor, BadFile, Importer, Options, Review, System, Trace, Workload};
use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::system::SystemReport;
use web_sys::Blob;

use super::Task;
use super::files::{bytes, migration, project, workload};
use super::labs::scenario;
use super::tracing::Tracing;
use crate::protocol::{
    Choices, ImportOrder, Packed, Response, SessionSettings, Subject, SystemSheet, UploadId,
};
use crate::report;

/// PGlite would take minutes for more.
const MAX_REHEARSED_BYTES: f64 = 20e6;

#[derive(Clone)]
struct Loaded {
    upload: UploadId,
    database: Option<String>,
    session: SessionSettings,
    /// As the files alone make it.
    read: Rc<System>,
    can_rehearse: bool,
}

#[derive(Clone)]
struct Shaped {
    choices: Choices,
    system: Rc<System>,
}

#[derive(Clone)]
struct Examined {
    subject: Subject,
    /// On the schema alone.
    report: Rc<SystemReport>,
    /// For the editor, and so untouched by a workload's SETs.
    advisor: Rc<RefCell<Advisor>>,
}

#[derive(Clone)]
struct Reviewed {
    workload: UploadId,
    review: Rc<Result<Review, String>>,
}

#[derive(Clone)]
struct Traced {
    /// Of the migration, and of the queries that were held against it.
    uploads: (UploadId, Option<UploadId>),
    trace: Rc<Result<Trace, String>>,
}

/// It is replaced only by an import that succeeds.
#[derive(Clone)]
pub(super) struct Held {
    loaded: Loaded,
    shaped: Shaped,
    examined: Examined,
    reviewed: Option<Reviewed>,
    traced: Option<Traced>,
}

impl Held {
    pub fn system(&self) -> &System {
        &self.shaped.system
    }

    pub fn advisor(&self) -> RefMut<'_, Advisor> {
        self.examined.advisor.borrow_mut()
    }

    pub fn rehearsal(&self) -> String {
        self.loaded.read.rehearsal()
    }
}

pub(super) type Store = Rc<RefCell<Option<Held>>>;

/// A workload that is being judged.
struct Reviewing {
    id: UploadId,
    workload: Workload,
    advisor: Advisor,
    review: Review,
}

enum Stage {
    /// With no importer where the files are loaded already.
    Reading(Option<Box<Importer>>),
    Judging(Box<(Held, Reviewing)>),
    Tracing(Box<(Held, Tracing)>),
    Done(Response),
}

pub(super) struct Import {
    order: ImportOrder,
    files: Vec<Blob>,
    store: Store,
    can_rehearse: bool,
    stage: Stage,
}

impl Import {
    pub fn new(order: ImportOrder, files: Vec<Blob>, store: Store) -> Result<Import, String> {
        let (chosen, Choices { database, session, .. }) =
            (scenario(&order.subject.link)?.version(), &order.choices);
        let is_loaded = store.borrow().as_ref().is_some_and(|Held { loaded, .. }| {
            (loaded.upload, &loaded.database, &loaded.session) == (order.upload, database, session)
                && loaded.read.server().version() == chosen
        });
        let can_rehearse =
            files.iter().take(order.names.len()).all(|file| file.size() <= MAX_REHEARSED_BYTES);
        let mut options = Options::default();
        let adopted = order.adopted.as_deref().map(scenario).transpose()?;
        options.version =
            Some(chosen).filter(|chosen| adopted.is_none_or(|adopted| adopted.version() != *chosen));
        options.present = js_sys::Date::now() as i64;
        options.now = Some(session.now.trim().to_owned()).filter(|now| !now.is_empty());
        options.settings = session
            .others
            .split(';')
            .map(str::trim)
            .filter(|setting| !setting.is_empty())
            .map(str::to_owned)
            .collect();
        (options.database, options.keeps_statements) = (database.clone(), can_rehearse);
        if let Some(name) = options.settings_of_labs().next() {
            return Err(format!("{name} has a control of its own among your server's settings."));
        }
        let importer =
            (!is_loaded).then(|| Importer::of(project(&order.names, &files)?, &options).map(Box::new));
        let stage = Stage::Reading(importer.transpose().map_err(|error| error.0)?);
        Ok(Import { order, files, store, can_rehearse, stage })
    }

    fn shaped(&self, loaded: &Loaded) -> Result<Shaped, BadFile> {
        let choices = self.order.choices.clone();
        let mut system = loaded.read.clone();
        if let Some(result) = choices.rehearsal.and(self.files.get(self.order.names.len())) {
            system = Rc::new(system.rehearsed(&String::from_utf8_lossy(&bytes("PGlite's result", result)?))?);
        }
        if !choices.sizes.is_empty() {
            system = Rc::new(system.grown(&choices.sizes)?);
        }
        Ok(Shaped { choices, system })
    }

    /// What the files state of the server, with `source`'s value wherever the user has chosen one. None
    /// unless the files are new.
    fn stated_but_for(&self, loaded: &Loaded, source: &str) -> Result<Option<Scenario>, String> {
        let Some(adopted) = &self.order.adopted else { return Ok(None) };
        Ok(Some(loaded.read.server().where_changed(
            &scenario(adopted)?,
            &scenario(&self.order.subject.link)?,
            &scenario(source)?,
        )))
    }

    fn examine(&self, importer: Option<Box<Importer>>) -> Result<Stage, String> {
        let ImportOrder { upload, choices, subject, .. } = &self.order;
        let fresh = importer.map(|importer| Loaded {
            upload: *upload,
            database: choices.database.clone(),
            session: choices.session.clone(),
            read: Rc::new(importer.finish_system()),
            can_rehearse: self.can_rehearse,
        });
        // A stage stands only if all before it do.
        let held = self.store.borrow().clone().filter(|_| fresh.is_none());
        let loaded = fresh
            .or(held.as_ref().map(|held| held.loaded.clone()))
            .ok_or("The import is no longer loaded.")?;
        let held = held.filter(|held| held.shaped.choices == *choices);
        let shaped = held
            .as_ref()
            .map_or_else(|| self.shaped(&loaded), |held| Ok(held.shaped.clone()))
            .map_err(|error| error.0)?;

        let server =
            self.stated_but_for(&loaded, &subject.link)?.map_or_else(|| scenario(&subject.link), Ok)?;
        let (subject, calibration) =
            (Subject { link: server.link(), ..subject.clone() }, subject.calibration.clone().map(Rc::new));
        let advisor = || shaped.system.advisor(&server, calibration.clone()).map_err(|error| error.0);
        let held = held.filter(|held| held.examined.subject == subject);
        let examined = match &held {
            Some(held) => held.examined.clone(),
            None => Examined {
                subject,
                advisor: Rc::new(RefCell::new(advisor()?)),
                report: Rc::new(shaped.system.examine(&server, calibration.clone())),
            },
        };

        let wanted = self.order.workload.as_ref();
        let traced = held.as_ref().and_then(|held| held.traced.clone());
        let traced = traced.filter(|traced| Some(traced.uploads) == self.uploads_to_trace());
        let mut reviewed = held
            .and_then(|held| held.reviewed)
            .filter(|reviewed| wanted.is_some_and(|(id, _)| *id == reviewed.workload));
        let mut reviewing = None;
        if let Some((id, _)) = wanted.filter(|_| reviewed.is_none()) {
            match self.workload() {
                Ok(workload) => {
                    reviewing =
                        Some(Reviewing { id: *id, workload, advisor: advisor()?, review: Review::default() })
                }
                Err(why) => reviewed = Some(Reviewed { workload: *id, review: Rc::new(Err(why.0)) }),
            }
        }
        let held = Held { loaded, shaped, examined, reviewed, traced };
        match reviewing {
            Some(reviewing) => Ok(Stage::Judging(Box::new((held, reviewing)))),
            None => self.trace(held),
        }
    }

    fn names_of_queries(&self) -> &[String] {
        self.order.workload.as_ref().map_or(&[], |(_, names)| names)
    }

    /// The files from the one that is so far from the end.
    fn last_files(&self, count: usize) -> &[Blob] {
        &self.files[self.files.len().saturating_sub(count)..]
    }

    fn workload(&self) -> Result<Workload, BadFile> {
        workload(self.names_of_queries(), self.last_files(self.names_of_queries().len()))
    }

    fn uploads_to_trace(&self) -> Option<(UploadId, Option<UploadId>)> {
        Some((self.order.migration.as_ref()?.0, self.order.workload.as_ref().map(|(id, _)| *id)))
    }

    fn trace(&self, held: Held) -> Result<Stage, String> {
        let Some((_, names)) = self.order.migration.as_ref().filter(|_| held.traced.is_none()) else {
            return self.write(held);
        };
        let Subject { link, calibration, .. } = &held.examined.subject;
        let (server, system) = (scenario(link)?, held.system());
        let start = || {
            let migration = migration(names, self.last_files(names.len() + self.names_of_queries().len()))?;
            let tracer = system.tracer(&server, calibration.clone().map(Rc::new), Patches::default())?;
            // The report says so where the queries cannot be read.
            Ok(Tracing::new(
                tracer,
                migration,
                self.workload().unwrap_or_default(),
                system.advisor(&server, None)?,
            ))
        };
        match start() {
            Ok(tracing) => Ok(Stage::Tracing(Box::new((held, tracing)))),
            Err(why) => self.write_traced(held, Err(why)),
        }
    }

    fn write_traced(&self, held: Held, trace: Result<Trace, BadFile>) -> Result<Stage, String> {
        let trace = Rc::new(trace.map_err(|why| why.0));
        self.write(Held { traced: self.uploads_to_trace().map(|uploads| Traced { uploads, trace }), ..held })
    }

    fn write(&self, held: Held) -> Result<Stage, String> {
        let (server, review) = (
            scenario(&held.examined.subject.link)?,
            held.reviewed.as_ref().map(|reviewed| &*reviewed.review),
        );
        let mut report = SystemReport::clone(&held.examined.report);
        if let Some(Ok(review)) = review {
            review.amend(&mut report, &server);
        }
        let trace = held.traced.as_ref().map(|traced| &*traced.trace);
        if let Some(Ok(trace)) = trace {
            trace.amend(&mut report, &server);
        }
        let can_rehearse = held.loaded.can_rehearse && self.order.choices.rehearsal.is_none();
        let sheet =
            Packed::new(&report::sheet(&report, review, trace, &self.order.arrangement, can_rehearse));
        let adopted = self
            .stated_but_for(&held.loaded, self.order.adopted.as_deref().unwrap_or(""))?
            .unwrap_or_default()
            .link();
        self.store.replace(Some(held));
        Ok(Stage::Done(Response::System(SystemSheet { sheet, server: server.link(), adopted })))
    }

    fn advance(&self, stage: Stage) -> Result<Stage, String> {
        match stage {
            Stage::Reading(Some(mut importer)) => {
                if importer.step().map_err(|error| error.0)? {
                    Ok(Stage::Reading(Some(importer)))
                } else {
                    self.examine(Some(importer))
                }
            }
            Stage::Reading(None) => self.examine(None),
            Stage::Judging(mut judging) => {
                let Reviewing { workload, advisor, review, .. } = &mut judging.1;
                if review.step(workload, advisor) {
                    return Ok(Stage::Judging(judging));
                }
                let (held, Reviewing { id, review, .. }) = *judging;
                self.trace(Held {
                    reviewed: Some(Reviewed { workload: id, review: Rc::new(Ok(review)) }),
                    ..held
                })
            }
            Stage::Tracing(mut tracing) => match tracing.1.step().transpose() {
                Some(trace) => self.write_traced(tracing.0, trace),
                None => Ok(Stage::Tracing(tracing)),
            },
            done @ Stage::Done(_) => Ok(done),
        }
    }
}

impl Task for Import {
    fn step(&mut self) -> bool {
        let stage = std::mem::replace(&mut self.stage, Stage::Reading(None));
        self.stage = self.advance(stage).unwrap_or_else(|why| Stage::Done(Response::Failed(why)));
        !matches!(self.stage, Stage::Done(_))
    }

    fn response(&mut self) -> Option<Response> {
        match &mut self.stage {
            Stage::Reading(importer) => Some(Response::Progress(importer.as_ref()?.progress())),
            Stage::Judging(judging) => Some(Response::Progress(
                judging.1.review.entries().len() as f32 / judging.1.workload.queries().len() as f32,
            )),
            Stage::Tracing(tracing) => Some(Response::Progress(tracing.1.progress())),
            Stage::Done(response) => response.response(),
        }
    }
}
