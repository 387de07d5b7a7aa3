//! Importing the user's system in the toolbox, from the first stage of [`Held`] that no longer stands.

use std::cell::RefCell;
use std::rc::Rc;

use pgcliff_catalog::Patches;
use pgcliff_import::{Advisor, BadFile, Brief, Importer, Options, Project, Review, Shaping};
use pgcliff_lab::model::Scenario;
use web_sys::Blob;

use super::Task;
use super::files::{self, bytes};
use super::held::{Concluded, Examined, Held, Judged, Later, Loaded, Reviewed, Shaped, Store, Traced};
use super::labs::scenario;
use super::tracing::Tracing;
use crate::protocol::{
    Arrangement, Choices, Extra, ImportOrder, Packed, Response, Subject, SystemSheet, UploadId,
};
use crate::report::{self, Contents};

/// PGlite would take minutes for more.
const MAX_REHEARSED_BYTES: f64 = 20e6;

/// A workload that is being judged.
struct Reviewing {
    reviewed: Reviewed,
    advisor: Advisor,
    review: Review,
}

enum Stage {
    /// With no importer where the files are loaded already.
    Reading(Option<Box<Importer>>),
    Judging(Box<(Held, Reviewing)>),
    Tracing(Box<(Held, Traced, Tracing)>),
    Done(Response),
}

pub(super) struct Import {
    order: ImportOrder,
    arrangement: Arrangement,
    files: Vec<Blob>,
    store: Store,
    can_rehearse: bool,
    stage: Stage,
}

/// What was read, or else nothing and the reason.
fn or_nothing<T: Default>(read: Result<T, BadFile>) -> (T, Option<String>) {
    read.map_or_else(|why| (T::default(), Some(why.0)), |read| (read, None))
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
        let start = || {
            let mut project = Project::default();
            files::read_into(&mut project, &order.names, &files)?;
            Importer::of(project, &options).map(Box::new)
        };
        let stage = Stage::Reading((!is_loaded).then(start).transpose().map_err(|error| error.0)?);
        let mut arrangement = order.arrangement.unpack().unwrap_or_default();
        // The table that has the slider must not change while that moves.
        arrangement.growing =
            arrangement.growing.or(order.choices.sizes.last().map(|(table, _)| table.clone()));
        Ok(Import { order, arrangement, files, store, can_rehearse, stage })
    }

    fn shaped(&self, loaded: &Loaded) -> Result<Shaped, BadFile> {
        let (choices, retentions, mut shaping) =
            (self.order.choices.clone(), self.arrangement.retentions.clone(), Shaping::default());
        if let Some(result) = choices.rehearsal.and(self.files.get(self.order.names.len())) {
            shaping.rehearsal =
                Some(String::from_utf8_lossy(&bytes("PGlite's result", result)?).into_owned());
        }
        shaping.partitions.clone_from(&choices.sizes);
        shaping.retentions =
            retentions.iter().map(|(table, days)| (table.clone(), format!("{days} days"))).collect();
        Ok(Shaped { choices, retentions, system: Rc::new(loaded.read.shaped(&shaping)?) })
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
            files: (self.order.names.clone(), self.files.clone()),
        });
        // A stage stands only if all before it do.
        let held = self.store.borrow().clone().filter(|_| fresh.is_none());
        let loaded = fresh
            .or(held.as_ref().map(|held| held.loaded.clone()))
            .ok_or("The import is no longer loaded.")?;
        let held = held.filter(|held| {
            held.shaped.choices == *choices && held.shaped.retentions == self.arrangement.retentions
        });
        let shaped = held
            .as_ref()
            .map_or_else(|| self.shaped(&loaded), |held| Ok(held.shaped.clone()))
            .map_err(|error| error.0)?;

        let server =
            self.stated_but_for(&loaded, &subject.link)?.map_or_else(|| scenario(&subject.link), Ok)?;
        let (subject, calibration) =
            (Subject { link: server.link(), ..subject.clone() }, subject.calibration.clone().map(Rc::new));
        if let Some(held) = held.filter(|held| held.examined.subject == subject) {
            return self.review(held);
        }
        let system = Rc::new(shaped.system.on(&server));
        let advisor =
            Rc::new(RefCell::new(system.advisor(&server, calibration.clone()).map_err(|error| error.0)?));
        let examined =
            Examined { subject, report: Rc::new(system.examine(&server, calibration)), system, advisor };
        self.review(Held { loaded, shaped, examined, later: Later::default() })
    }

    /// The names and the files of an extra. None if it was not given.
    fn files_of(&self, extra: Extra) -> Option<(&[String], &[Blob])> {
        let extras = &self.order.extras[extra as usize..];
        let from_the_end: usize = extras.iter().flatten().map(|(_, names)| names.len()).sum();
        Some((&extras[0].as_ref()?.1, &self.files[self.files.len().saturating_sub(from_the_end)..]))
    }

    /// Of an extra, and of those before it.
    fn uploads_up_to(&self, extra: Extra) -> Vec<Option<UploadId>> {
        self.order.extras[..=extra as usize].iter().map(|given| given.as_ref().map(|(id, _)| *id)).collect()
    }

    fn review(&self, mut held: Held) -> Result<Stage, String> {
        let uploads = self.uploads_up_to(Extra::Queries);
        if held.later.reviewed.as_ref().is_some_and(|reviewed| reviewed.uploads == uploads) {
            return self.trace(held);
        }
        held.later = Later::default();
        let (system, calibration) = (held.system(), held.examined.subject.calibration.clone().map(Rc::new));
        let given = self.files_of(Extra::Queries).map(|(names, files)| files::workload(names, files));
        let (workload, refusal) = or_nothing(given.unwrap_or_else(|| system.saved_workload()));
        let reviewed = Judged { uploads, input: Rc::new(workload), refusal, result: Rc::default() };
        let advisor = system.advisor(system.server(), calibration).map_err(|error| error.0)?;
        Ok(Stage::Judging(Box::new((held, Reviewing { reviewed, advisor, review: Review::default() }))))
    }

    fn trace(&self, mut held: Held) -> Result<Stage, String> {
        let uploads = self.uploads_up_to(Extra::Migration);
        if held.later.traced.as_ref().is_some_and(|traced| traced.uploads == uploads) {
            return self.write(held);
        }
        let (system, calibration) = (held.system(), held.examined.subject.calibration.clone().map(Rc::new));
        let given = self.files_of(Extra::Migration).map(|(names, files)| files::migration(names, files));
        let (migration, refusal) = or_nothing(given.unwrap_or_else(|| system.saved_migration()));
        let workload =
            held.later.reviewed.iter().map(|reviewed| (*reviewed.input).clone()).next().unwrap_or_default();
        let start = || {
            let tracer = system.tracer(system.server(), calibration, Patches::default())?;
            Ok(Some(Tracing::new(
                tracer,
                migration.clone(),
                workload,
                system.advisor(system.server(), None)?,
            )))
        };
        let (tracing, refusal) =
            if migration == Default::default() { (None, refusal) } else { or_nothing(start()) };
        let traced = Judged { uploads, refusal, ..Traced::default() };
        match tracing {
            Some(tracing) => {
                Ok(Stage::Tracing(Box::new((held, Judged { input: Rc::new(migration), ..traced }, tracing))))
            }
            None => {
                held.later.traced = Some(traced);
                self.write(held)
            }
        }
    }

    fn conclude(&self, held: &Held, reviewed: &Reviewed, traced: &Traced) -> Result<Concluded, BadFile> {
        let uploads = self.uploads_up_to(Extra::Guard);
        if let Some(concluded) = held.later.concluded.clone().filter(|concluded| concluded.uploads == uploads)
        {
            return Ok(concluded);
        }
        let given = self.files_of(Extra::Guard).map(|(names, files)| files::guard(names, files));
        let (mut brief, (guard, refusal)) = (Brief::default(), given.map(or_nothing).unwrap_or_default());
        (brief.workload, brief.migration, brief.guard) =
            ((*reviewed.input).clone(), (*traced.input).clone(), guard);
        brief.calibration = held.examined.subject.calibration.clone().map(Rc::new);
        let report = (*held.examined.report).clone();
        let audit = held.system().conclude(report, reviewed.result.clone(), traced.result.clone(), &brief)?;
        Ok(Judged { uploads, input: Rc::new(brief), result: Rc::new(audit), refusal })
    }

    fn write(&self, mut held: Held) -> Result<Stage, String> {
        let (reviewed, traced) =
            (held.later.reviewed.clone().unwrap_or_default(), held.later.traced.clone().unwrap_or_default());
        let (concluded, system) = (
            self.conclude(&held, &reviewed, &traced).map_err(|error| error.0)?,
            held.examined.system.clone(),
        );
        let checklist = self.arrangement.upgrade.map(|versions| {
            let known = held.later.checklist.clone().filter(|(known, _)| *known == versions);
            known.unwrap_or_else(|| {
                (versions, Rc::new(system.upgrade(versions, &concluded.input).map_err(|error| error.0)))
            })
        });
        let contents = Contents {
            audit: &concluded.result,
            server: system.server(),
            refusals: [&reviewed.refusal, &traced.refusal, &concluded.refusal].map(Option::as_ref),
            versions: self.arrangement.upgrade.unwrap_or_else(|| system.versions_of_upgrade(None, None)),
            upgrade: checklist.as_ref().map(|(_, upgrade)| &**upgrade),
            can_rehearse: held.loaded.can_rehearse && self.order.choices.rehearsal.is_none(),
            stamp: js_sys::Date::now() as u64,
        };
        let sheet = Packed::new(&report::sheet(&contents, &self.arrangement));
        let stated = self.stated_but_for(&held.loaded, self.order.adopted.as_deref().unwrap_or(""))?;
        (held.later.concluded, held.later.checklist) = (Some(concluded), checklist);
        self.store.replace(Some(held));
        let (server, adopted) = (system.server().link(), stated.unwrap_or_default().link());
        Ok(Stage::Done(Response::System(SystemSheet { sheet, server, adopted })))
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
                let Reviewing { reviewed, advisor, review } = &mut judging.1;
                if review.step(&reviewed.input, advisor) {
                    return Ok(Stage::Judging(judging));
                }
                let (mut held, Reviewing { reviewed, review, .. }) = *judging;
                held.later.reviewed = Some(Judged { result: Rc::new(review), ..reviewed });
                self.trace(held)
            }
            Stage::Tracing(mut tracing) => {
                let Some(ended) = tracing.2.step().transpose() else { return Ok(Stage::Tracing(tracing)) };
                let (mut held, traced, _) = *tracing;
                held.later.traced = Some(match ended {
                    Ok(trace) => Judged { result: Rc::new(trace), ..traced },
                    Err(why) => Judged { uploads: traced.uploads, refusal: Some(why.0), ..Traced::default() },
                });
                self.write(held)
            }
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
                judging.1.review.entries().len() as f32
                    / judging.1.reviewed.input.queries().len().max(1) as f32,
            )),
            Stage::Tracing(tracing) => Some(Response::Progress(tracing.2.progress())),
            Stage::Done(response) => response.response(),
        }
    }
}
