//! What every lab is made of. Nothing here names a lab.
//!
//! | Part | Modules |
//! |---|---|
//! | What a link says | `param`, `key`, [`shape`], `server`, [`view`], [`retention`], `scenario`, `link` |
//! | How a lab describes itself | `info`, `variant`, `metric`; and from that `controls`, `help` and `directory` |
//! | What a lab does | `lab`, which works on `inputs` and their `subject`, and gives a `judgement` |
//! | Running one | `registry`, `runner`, `cache`, `job`, `agenda`, `chart`, `sweep`, `cliffs` |
//! | Asking all of them | `findings`, [`map`], `settings`, `upgrade`, `scripts` |
//! | What comes out | `report`, [`picture`], [`schema`], [`system`], [`export`], [`script`], `probe` |

mod agenda;
mod cache;
mod chart;
pub(crate) mod cliffs;
mod controls;
mod directory;
pub mod export;
mod findings;
mod help;
pub(crate) mod info;
mod inputs;
mod job;
pub(crate) mod judgement;
pub(crate) mod key;
pub(crate) mod lab;
mod link;
pub mod map;
pub(crate) mod metric;
pub(crate) mod param;
pub mod picture;
mod probe;
mod problem;
pub(crate) mod registry;
pub(crate) mod report;
pub mod retention;
pub(crate) mod runner;
mod scenario;
pub mod schema;
pub mod script;
pub(crate) mod scripts;
pub(crate) mod server;
mod settings;
pub mod shape;
pub(crate) mod subject;
mod sweep;
pub mod system;
mod upgrade;
pub(crate) mod variant;
pub mod view;

pub use cache::Cache;
pub use controls::Controls;
pub use directory::Directory;
pub use info::{Budget, Info, Preset, Stops};
pub use inputs::Inputs;
pub use job::{Detail, Job};
pub use judgement::{Advice, Answer, Assessment, Change, Grade, Judgement, Outcome};
pub use key::Key;
pub use link::{LINK_VERSION, Parsed};
pub use metric::{Figures, Metric};
pub use probe::Probe;
pub use problem::Problem;
pub use registry::Registry;
pub use scenario::{Place, Scenario};
pub use scripts::Scripts;
pub use subject::Imported;
pub use upgrade::Shift;
pub use variant::{Line, Variant};

/// All that a lab's files take from here.
pub(crate) mod prelude {
    pub(crate) use super::info::*;
    pub(crate) use super::judgement::{Advice, Answer, Grade, Limits};
    pub(crate) use super::key::{Bounds, Choice, Key, choices};
    pub(crate) use super::lab::{Case, Lab, Measured, Question, Results, Run};
    pub(crate) use super::metric::{Figures, Metric, Wanted};
    pub(crate) use super::report::*;
    pub(crate) use super::script::{Script, Step, run};
    pub(crate) use super::subject::Subject;
    pub(crate) use super::system::Assumption;
    pub(crate) use super::variant::{Line, Variants, variants};
    pub(crate) use super::view::Scale;
    pub(crate) use super::{Inputs, Problem, Scenario, server, shape};
}
