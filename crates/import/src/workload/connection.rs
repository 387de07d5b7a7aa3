//! One connection that runs every query of a workload, and what it is left with.

use std::cmp::Reverse;

use pgcliff_lab::model::system::Concern;
use pgcliff_lab::model::{Inputs, Scenario};
use pgcliff_lab::suite::queries::{ConnectionPrice, ConnectionProfile};
use pgcliff_memory::caches::Load;
use pgcliff_query::{Backend, Caches, Settings};
use pgcliff_value::Clock;

use super::Query;
use super::advisor::{Advisor, Verdict};
use crate::schema::Schema;

/// `pg_stat_statements` shows every constant as a parameter, so it does not tell what is prepared. Only so many of its
/// rows are taken to be, the most called first. That is the default of the JDBC driver's `preparedStatementCacheQueries`.
const MOST_PREPARED_OF_STATISTICS: usize = 256;

struct Prepared {
    /// None where the user wrote it.
    calls: Option<u64>,
    with_generic_plan: Load,
    without: Load,
}

#[derive(Clone, Default)]
pub(super) struct Connection {
    /// Its caches at each of the three points of a [`ConnectionProfile`].
    first: Backend,
    settled: Backend,
    without_generic_plans: Backend,
    prepared: Vec<std::rc::Rc<Prepared>>,
    /// All but the loads.
    profile: ConnectionProfile,
    /// None until a query has run.
    inputs: Option<Inputs>,
}

impl Connection {
    pub fn run(&mut self, query: &Query, verdict: &Verdict, advisor: &mut Advisor) {
        let (analysis, caches) = (&verdict.analysis, &mut advisor.caches);
        for backend in [&mut self.first, &mut self.settled, &mut self.without_generic_plans] {
            caches.run(backend, &analysis.touched);
        }
        let generic = analysis.generic_touched.as_ref();
        if let Some(generic) = generic {
            caches.run(&mut self.settled, generic);
        }
        if analysis.is_prepared {
            let last_run = generic.unwrap_or(&analysis.touched);
            caches.run(&mut self.first, last_run);
            let with_generic_plan = caches.prepared(last_run);
            // A statement without parameters keeps its plan under any setting.
            let without =
                if analysis.parameters > 0 { caches.prepared(&analysis.touched) } else { with_generic_plan };
            let calls = (!query.is_in_order).then(|| query.calls.unwrap_or(0));
            self.prepared.push(Prepared { calls, with_generic_plan, without }.into());
        }

        let inputs = self.inputs.get_or_insert_with(|| advisor.pricer.inputs().clone());
        let (profile, version) = (&mut self.profile, inputs.scenario.version());
        let fresh = verdict.profile.working_bytes(version);
        let most = verdict.profile.generic_working_bytes(version).map_or(fresh, |generic| generic.max(fresh));
        if most > profile.settled.working_bytes {
            profile.settled.working_bytes = most;
            profile.heaviest = verdict.profile.clone();
        }
        profile.without_generic_plans.working_bytes = profile.without_generic_plans.working_bytes.max(fresh);
        profile.has_statistics = caches.statistics.exist();
    }

    /// Takes note of a query that could not be run.
    pub fn miss(&mut self) {
        self.profile.is_incomplete = true;
    }

    pub fn price(&self) -> Option<ConnectionPrice> {
        let (written, mut counted): (Vec<_>, Vec<_>) =
            self.prepared.iter().partition(|prepared| prepared.calls.is_none());
        counted.sort_by_cached_key(|prepared| Reverse(prepared.calls));
        counted.truncate(MOST_PREPARED_OF_STATISTICS);
        let prepared = || written.iter().chain(&counted);
        let plans: Load = prepared().map(|prepared| prepared.with_generic_plan).sum();
        let mut profile = self.profile.clone();
        profile.prepared = prepared().count() as u64;
        profile.first = self.first.load() + plans;
        profile.settled.load = self.settled.load() + plans;
        profile.without_generic_plans.load =
            self.without_generic_plans.load() + prepared().map(|prepared| prepared.without).sum();
        Some(ConnectionPrice::of(self.inputs.as_ref()?, &profile))
    }
}

impl Schema {
    /// The finding on a pool whose connections come to read every table. `shape` is the one nearest to the schema.
    pub(crate) fn suppose_a_pool(&self, shape: &Scenario) -> Option<Concern> {
        let mut caches = Caches::new(self.catalog.clone(), Settings::new(self.version, Clock::default()));
        ConnectionPrice::supposing(shape, caches.of_every_table().load())
    }
}
