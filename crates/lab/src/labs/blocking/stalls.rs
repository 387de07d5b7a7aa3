//! What others need to say how long a statement stalls queries, and to link to the lab that shows it.

pub use super::keys::{ADVISED_LOCK_TIMEOUT_MS, Operation};
use super::keys::{DEFAULT_PARTITION, OPERATION, REFERENCED, ROWS};
#[doc(hidden)]
pub use super::stage::{Stage, StagedQuery, StagedStatement};
pub use super::work::RowWork;
#[doc(hidden)]
pub use super::work::{COST_GROUPS, CatalogWork, Terms};
use crate::model::report::Severity;
use crate::model::{Place, Scenario};

/// The lab's name in a link and in a finding.
pub const LAB: &str = super::NAME;

/// Of a stall of so many milliseconds: info from 100 ms, a warning from a second, and critical from a minute.
pub fn severity(ms: f64) -> Severity {
    super::price::STALL.severity(ms)
}

impl Operation {
    fn scenario(self, shape: &Scenario, rows: u64, has_default: bool) -> Scenario {
        let scenario = shape.at(Place::Lab(&super::INFO)).with(OPERATION, self).with_nearest(ROWS, rows);
        if self.is_on_one_partition() { scenario.with(DEFAULT_PARTITION, has_default) } else { scenario }
    }

    /// The lab with every other key at its default, which is short enough to stand in a sentence.
    pub(crate) fn usual_link(self) -> String {
        Scenario::new(Place::Lab(&super::INFO)).with(OPERATION, self).link()
    }

    /// The lab on the first table of `shape`. `rows` are those of each table that is read.
    pub fn link(self, shape: &Scenario, rows: u64, has_default: bool) -> String {
        self.scenario(shape, rows, has_default).link()
    }

    /// The same where another table has a foreign key onto it.
    pub fn link_when_referenced(self, shape: &Scenario, rows: u64, has_default: bool) -> String {
        self.scenario(shape, rows, has_default).with(REFERENCED, true).link()
    }
}
