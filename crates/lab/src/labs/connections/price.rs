//! From one connection's memory to the pool's, and to a severity.

use pgcliff_catalog::Version;
use pgcliff_memory::caches::{IDLE_BYTES, Load, Store};
use pgcliff_planner::Outline;

use super::keys::*;
use crate::model::prelude::*;

/// Chosen, as shares of the machine. `shared_buffers` and the kernel's cache of the tables want most of it too.
const SHARES: Limits = Limits { info: 0.25, warning: 0.5, critical: Some(1.0) };
/// Chosen: the machine that is supposed while nobody has said.
const SUPPOSED_MEMORY: u64 = 16 << 30;
/// Chosen. On a supposed machine, a connection up to this size is no finding, however many there may be.
const ORDINARY_BYTES: f64 = 10e6;
/// `pg_backend_memory_contexts` came in 14.
const OLDEST_MEASURED: Version = Version::V14;
const NEWEST_MEASURED: Version = Version::V18;

/// The memory of one connection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Holding {
    pub load: Load,
    /// What its largest statement takes to be planned and started. Much of that stays with malloc afterwards.
    pub working_bytes: f64,
}

impl Holding {
    /// What it has between statements, at the least.
    pub(super) fn kept(&self) -> f64 {
        (IDLE_BYTES + self.load.resident_bytes()) as f64
    }

    pub(super) fn peak(&self) -> f64 {
        self.kept() + self.working_bytes.round()
    }
}

/// The planner's memory lasts until the statement ends, so it adds to the executor's.
pub fn working_bytes(outline: &Outline, version: Version) -> f64 {
    let memory = outline.memory(&outline.effort(version), version);
    memory.planner_bytes + memory.executor_bytes
}

pub fn basis(version: Version) -> Basis {
    Basis::Modelled.within((OLDEST_MEASURED..=NEWEST_MEASURED).contains(&version))
}

/// So many connections on one machine.
#[derive(Clone, Copy)]
pub struct Pool {
    pub connections: u64,
    pub memory: u64,
    pub is_supposed: bool,
}

impl Pool {
    pub fn of(scenario: &Scenario) -> Pool {
        let memory = scenario.get(server::MEMORY);
        Pool {
            connections: scenario.get(CONNECTIONS).unwrap_or(scenario.get(server::MAX_CONNECTIONS)),
            memory: memory.unwrap_or(SUPPOSED_MEMORY),
            is_supposed: memory.is_none(),
        }
    }

    pub fn bytes(&self, each: &Holding) -> f64 {
        self.connections as f64 * each.peak()
    }

    pub fn share(&self, each: &Holding) -> f64 {
        self.bytes(each) / self.memory as f64
    }

    /// Nothing is critical on a machine that we only suppose.
    pub fn severity(&self, each: &Holding) -> Severity {
        match SHARES.severity(self.share(each)) {
            _ if self.is_supposed && each.peak() <= ORDINARY_BYTES => Severity::Ok,
            severity if self.is_supposed => severity.min(Severity::Warning),
            severity => severity,
        }
    }

    /// The most connections that stay below every threshold.
    pub fn harmless(&self, each: &Holding) -> u64 {
        ((SHARES.info * self.memory as f64 / each.peak()).ceil() as u64).saturating_sub(1)
    }

    /// `load` is what the two caches' figures are of.
    pub fn figures(&self, load: &Load, each: &Holding, basis: Basis) -> Figures {
        let mut figures = Figures::default();
        figures.put(&CACHE_BYTES, load.cache_bytes() as f64, basis);
        figures.put(&PLAN_CACHE_BYTES, load.of(Store::Plans) as f64, basis);
        figures.put(&PEAK_BYTES, each.peak(), basis);
        figures.put(&POOL_BYTES, self.bytes(each), basis);
        figures
    }
}
