//! The labs with their simulators: the way in for whoever wants a result.

use pgcliff_catalog::Version;

use super::inputs::Inputs;
use super::job::{Detail, Job};
use super::judgement::Assessment;
use super::link::list_labs;
use super::map::Survey;
use super::problem::Problem;
use super::report::Panel;
use super::runner::Runner;
use super::scenario::Scenario;
use super::system::{Findings, Milestone};
use super::upgrade::Shift;
use super::{findings, upgrade};

pub struct Registry(pub(crate) &'static [&'static dyn Runner]);

/// Declares a list of labs four times over: `DIRECTORY` describes them, `REGISTRY` runs them, `TILES` runs
/// as much as the overview shows, and `SCRIPTS` writes their SQL. A program holds only those that it touches.
macro_rules! register {
    ($($lab:ty),+ $(,)?) => {
        pub static DIRECTORY: $crate::model::Directory =
            $crate::model::Directory(&[$(<$lab as $crate::model::lab::Lab>::INFO),+]);
        pub static REGISTRY: $crate::model::Registry =
            $crate::model::Registry(&[$($crate::model::runner::Erased::<$lab, true>::RUNNER),+]);
        #[doc(hidden)]
        pub static TILES: $crate::model::Registry =
            $crate::model::Registry(&[$($crate::model::runner::Erased::<$lab, false>::RUNNER),+]);
        pub static SCRIPTS: $crate::model::Scripts =
            $crate::model::Scripts { registry: &REGISTRY, writers: &[$($crate::model::scripts::writer::<$lab>()),+] };
    };
}
pub(crate) use register;

impl Registry {
    pub(super) fn runner(&self, scenario: &Scenario) -> Result<&'static dyn Runner, Problem> {
        Ok(self.0[self.position(scenario)?])
    }

    pub(super) fn position(&self, scenario: &Scenario) -> Result<usize, Problem> {
        self.0.iter().position(|lab| scenario.lab() == Some(lab.info())).ok_or_else(|| {
            let labs = list_labs(self.0.iter().map(|lab| lab.info()));
            Problem { key: "lab", message: format!("The link names no lab. {labs}") }
        })
    }

    pub fn start(&self, inputs: Inputs, detail: Detail) -> Result<Job, Problem> {
        Job::new(self.runner(&inputs.scenario)?, inputs, detail, detail >= Detail::Curves)
    }

    /// A job for everything but the main chart, which takes most of the time.
    pub fn start_without_chart(&self, inputs: Inputs) -> Result<Job, Problem> {
        Job::new(self.runner(&inputs.scenario)?, inputs, Detail::Everything, false)
    }

    /// Runs a lab to its end.
    pub fn run(&self, inputs: Inputs, detail: Detail) -> Result<Assessment, Problem> {
        Ok(self.start(inputs, detail)?.finish())
    }

    /// The cliffs that the imported table is near, or the whole schema if `inputs` has no table.
    /// The scenario is the nearest regular shape.
    pub fn findings(&self, inputs: &Inputs) -> Findings {
        findings::of(self.0, inputs)
    }

    /// The cliffs that the imported table meets as it gains partitions, the nearest first.
    pub fn milestones(&self, inputs: &Inputs) -> Vec<Milestone> {
        findings::milestones(self.0, inputs)
    }

    /// What changes for a schema between 17 and 18.
    pub fn upgrade(&self, inputs: &Inputs) -> Panel {
        let versions = [Version::V17, Version::V18];
        Shift::panel(&self.shifts(inputs, versions), versions)
    }

    /// The figures that an upgrade from the first version to the second changes.
    pub fn shifts(&self, inputs: &Inputs, versions: [Version; 2]) -> Vec<Shift> {
        upgrade::shifts(self.0, inputs, versions)
    }

    /// Starts the cliff map of an overview's shape.
    pub fn survey(&self, inputs: &Inputs) -> Survey {
        Survey::new(self.0, inputs)
    }
}
