//! The price of one of the user's own queries.
//!
//! This is no lab. It puts a query's [`Profile`] to the labs that know about planning and about locks, which
//! grade it by the thresholds of their own hypothetical queries. Only an import calls it, so the page's other
//! modules do not hold it.

mod connection;
mod curves;
mod profile;
mod rate;

pub use connection::{ConnectionPrice, ConnectionProfile, Holding};
pub use curves::Curves;
pub(super) use curves::levels_of;
pub use profile::{Generic, Held, Profile};
pub use rate::LockRate;
use serde::{Deserialize, Serialize};

use super::registry::{query_locks, query_planning};
use crate::model::Place;
use crate::model::prelude::*;
use crate::model::schema::Finding;
use crate::model::system::Concern;

/// The topic of a finding about the run that builds a generic plan.
pub(super) const SIXTH_RUN: &str = "sixth_run";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct QueryPrice {
    pub figures: Point,
    /// Only the cliffs, the worst first. Their `table` and `distance` are left for the caller.
    pub concerns: Vec<Concern>,
}

impl QueryPrice {
    /// Of `inputs` the version, the settings and the calibration count.
    pub fn of(inputs: &Inputs, profile: &Profile) -> QueryPrice {
        let mut figures = Figures::default();
        query_planning::measure(inputs, profile, &mut figures);
        query_locks::measure(inputs, profile, &mut figures);
        let mut concerns = query_planning::concerns(inputs, profile, &figures);
        concerns.extend(query_locks::concerns(inputs, profile));
        concerns.sort_by_key(|concern| std::cmp::Reverse(concern.finding.severity));
        QueryPrice { figures: figures.into_point(), concerns }
    }

    pub fn severity(&self) -> Severity {
        self.concerns.first().map_or(Severity::Ok, |concern| concern.finding.severity)
    }

    /// The figures that apply, in the order in which to show them.
    pub fn metrics(&self) -> impl Iterator<Item = (&'static Metric, Figure)> {
        let all = query_planning::METRICS.iter().chain(query_locks::METRICS);
        all.filter_map(|metric| Some((metric, self.figures.get(metric.key)?)))
    }
}

/// A grade in words, before it has its lab.
pub(super) struct Remark {
    pub cause: &'static Cause,
    pub topic: &'static str,
    pub severity: Severity,
    pub basis: Basis,
    pub text: String,
    pub advice: Vec<Advice>,
}

impl Remark {
    /// `scenario` is the lab's, at a shape like that of the query's table.
    pub fn concern(self, scenario: &Scenario) -> Concern {
        let Remark { cause, topic, severity, basis, text, mut advice } = self;
        for advice in &mut advice {
            advice.cause = cause.name.to_owned();
        }
        let finding = Finding {
            lab: scenario.place().name().to_owned(),
            severity,
            table: None,
            text,
            basis,
            distance: String::new(),
            advice: advice.iter().map(Advice::paragraph).collect::<Vec<_>>().join(" "),
            link: scenario.link(),
        };
        Concern { topic: topic.to_owned(), ..Concern::advising(cause.name, finding, advice) }
    }
}

/// A lab with the user's version and settings, and a table like the query's largest.
pub(super) fn like_shape(lab: &'static Info, inputs: &Inputs, profile: &Profile) -> Scenario {
    let scenario = inputs.scenario.settings_alone().at(Place::Lab(lab));
    let Some(table) = profile.outline.largest() else { return scenario };
    scenario
        .with_nearest(shape::PARTITIONS, table.partitions as u64)
        .with_nearest(shape::INDEXES, table.indexes_per_leaf().round() as u64)
        .with_nearest(shape::NOT_NULL, table.columns as u64 - u64::from(table.columns > 1.0))
}

/// Both labs advise it where a generic plan is the trouble. None where the version lacks the setting.
pub(super) fn custom_plans(inputs: &Inputs) -> Option<Advice> {
    let advice = Advice::new(
        "plan_cache_mode = force_custom_plan builds no generic plan, so every run prunes before it locks.",
        "Every run is then planned afresh. It needs no restart, and can be set for one role or session.",
    );
    (inputs.version() >= pgcliff_catalog::Version::V12)
        .then(|| advice.setting(server::PLAN_CACHE_MODE, server::PlanCacheMode::ForceCustomPlan))
}
