//! The tasks that run a lab.

use std::cell::RefCell;
use std::rc::Rc;

use pgcliff_lab::model::map::Survey;
use pgcliff_lab::model::{Cache, Imported, Inputs, Job, Registry, Scenario};
use pgcliff_lab::suite::splits::Inspector;
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};

use super::inspect::Inspect;
use super::{Service, Task, WRONG_WORKER};
use crate::protocol::{Packed, Request, Response, Subject};

pub struct Simulators {
    registry: &'static Registry,
    cache: Cache,
}

/// All that a lab's page asks for.
pub struct Labs {
    simulators: Simulators,
    inspector: Rc<RefCell<Inspector>>,
}

impl Default for Labs {
    fn default() -> Labs {
        Labs { simulators: Simulators::new(&REGISTRY), inspector: Rc::default() }
    }
}

pub(super) fn scenario(link: &str) -> Result<Scenario, String> {
    Ok(DIRECTORY.parse(link).strictly().map_err(|problem| problem.message)?.0)
}

impl Task for Job {
    fn step(&mut self) -> bool {
        Job::step(self)
    }

    fn response(&mut self) -> Option<Response> {
        self.has_outline().then(|| Response::Report(Packed::new(self.result())))
    }
}

impl Task for Survey {
    fn step(&mut self) -> bool {
        Survey::step(self)
    }

    fn response(&mut self) -> Option<Response> {
        Some(Response::Map(Packed::new(&self.map()?)))
    }
}

impl Simulators {
    pub fn new(registry: &'static Registry) -> Simulators {
        Simulators { registry, cache: Cache::default() }
    }

    pub(super) fn begin_with(
        &mut self,
        request: Request,
        imported: Option<Imported>,
    ) -> Result<Box<dyn Task>, String> {
        let inputs = |subject: Subject| {
            let mut inputs = Inputs::from(scenario(&subject.link)?);
            inputs.imported = imported;
            inputs.calibration = subject.calibration.map(Rc::new);
            inputs.today = Some(subject.today);
            inputs.cache = self.cache.clone();
            Ok::<_, String>(inputs)
        };
        Ok(match request {
            Request::Tile(subject, detail) | Request::Lab(subject, detail) => {
                Box::new(self.registry.start(inputs(subject)?, detail).map_err(|problem| problem.message)?)
            }
            Request::Upgrade(subject) => {
                Box::new(Response::Panels(vec![self.registry.upgrade(&inputs(subject)?)]))
            }
            Request::Map(subject) => Box::new(self.registry.survey(&inputs(subject)?)),
            Request::ConstraintRows(link, _) => {
                let scenario = scenario(&link)?;
                Box::new(Response::ConstraintRows(
                    scenario.blueprint().census(scenario.version()).rows().total(),
                ))
            }
            _ => return Err(WRONG_WORKER.to_owned()),
        })
    }
}

impl Service for Simulators {
    fn begin(&mut self, request: Request, _: Vec<web_sys::Blob>) -> Result<Box<dyn Task>, String> {
        self.begin_with(request, None)
    }
}

impl Service for Labs {
    fn begin(&mut self, request: Request, files: Vec<web_sys::Blob>) -> Result<Box<dyn Task>, String> {
        match request {
            Request::Inspect(order) => Ok(Box::new(Inspect::new(self.inspector.clone(), order)?)),
            other => self.simulators.begin(other, files),
        }
    }
}
