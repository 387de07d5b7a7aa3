//! The price of one connection that runs all of the user's queries.

use pgcliff_catalog::Version;
use pgcliff_memory::caches::Load;

use super::super::registry::query_connections as lab;
pub use super::super::registry::query_connections::Holding;
use super::Profile;
use crate::model::prelude::*;
use crate::model::system::Concern;

/// What the labs are told of a connection.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ConnectionProfile {
    /// Once each query has run, and each prepared one has built its generic plan.
    pub first: Load,
    /// Once every query has run often, so that foreign keys' checks have generic plans too.
    pub settled: Holding,
    pub without_generic_plans: Holding,
    pub prepared: u64,
    /// The query that takes the most to plan and to start.
    pub heaviest: Profile,
    pub has_statistics: bool,
    /// Some query was not understood, or may open more than is known.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConnectionPrice {
    pub figures: Point,
    pub words: String,
    /// None if the pool is no cliff.
    pub concern: Option<Concern>,
}

impl ConnectionPrice {
    /// The metric of what one query loads into a new connection.
    pub const OF_ONE_QUERY: &Metric = lab::OF_ONE_QUERY;

    /// Of `inputs` the version and the settings count.
    pub fn of(inputs: &Inputs, profile: &ConnectionProfile) -> ConnectionPrice {
        lab::price(inputs, profile)
    }

    /// For want of queries, the finding on a connection that has loaded `load` by reading every table. `shape` is the
    /// one that is nearest to the schema.
    pub fn supposing(shape: &Scenario, load: Load) -> Option<Concern> {
        lab::suppose(shape, load)
    }

    /// Whether a finding is about the pool's memory.
    pub fn is_about(concern: &Concern) -> bool {
        lab::is_of_its_cause(concern)
    }

    /// What a size of the caches rests on.
    pub fn basis(version: Version) -> Basis {
        lab::basis(version)
    }

    /// In the order in which to show them.
    pub fn metrics(&self) -> impl Iterator<Item = (&'static Metric, Figure)> {
        lab::METRICS.iter().filter_map(|metric| Some((metric, self.figures.get(metric.key)?)))
    }
}

impl Profile {
    /// What planning it afresh and starting it take.
    pub fn working_bytes(&self, version: Version) -> f64 {
        lab::working_bytes(&self.outline, version)
    }

    /// The same for the run that builds its generic plans, if that opens more.
    pub fn generic_working_bytes(&self, version: Version) -> Option<f64> {
        Some(lab::working_bytes(&self.generic.as_ref()?.outline, version))
    }
}
