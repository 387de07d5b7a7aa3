//! Relation locks, and the fast path that keeps the first of them out of the shared lock table.
//!
//! A backend holds weak relation locks in slots of its own. Up to 17 there are 16. From 18 on there
//! are groups of 16, sized by `max_locks_per_transaction`, and a relation may use only the group that
//! its OID hashes to. Regular OIDs can therefore fill some groups and leave others empty.

use std::ops::Range;

use pgcliff_catalog::{Hierarchy, Oid, Version};

use crate::plan::{Layout, Planner, Query};
use crate::prune::route;

/// `FP_LOCK_SLOTS_PER_GROUP`.
pub const GROUP_SLOTS: u64 = 16;
/// `FP_LOCK_GROUPS_PER_BACKEND_MAX`.
const MAX_GROUPS: u64 = 1024;
/// The prime in `FAST_PATH_REL_GROUP`.
const MULTIPLIER: u64 = 49_157;
/// `choose_custom_plan` plans this many executions afresh before it considers a generic plan.
const CUSTOM_PLANS: usize = 5;

pub fn default_max_locks(version: Version) -> u64 {
    if version >= Version::V19 { 128 } else { 64 }
}

/// The OIDs that a query locks, in order. With `generic` it runs a cached plan, which locks every
/// table and only then prunes; that plan scans the first index of a leaf, if `index_scan`.
pub fn locked_relations(
    planner: &Planner,
    hierarchy: &Hierarchy,
    query: Query,
    generic: Option<bool>,
) -> Vec<Range<Oid>> {
    let mut locked = Vec::new();
    let Some(index_scan) = generic else {
        for node in planner.opens(hierarchy, query) {
            locked.push(node.oid..node.oid + 1);
            if planner.opens_indexes_of(node) {
                locked.extend_from_slice(hierarchy.index_runs(node));
            }
        }
        return locked;
    };
    locked.extend(hierarchy.nodes.iter().map(|node| node.oid..node.oid + 1));
    let scanned: Vec<_> = match query {
        // Pruning at the executor's start came in 11.
        Query::Pruned { key } if planner.version >= Version::V11 && planner.layout == Layout::Range => {
            route(hierarchy, key).path.into_iter().map(|i| &hierarchy.nodes[i]).collect()
        }
        _ => hierarchy.nodes.iter().collect(),
    };
    let first_indexes = scanned
        .into_iter()
        .filter(|node| index_scan && !node.partitioned)
        .filter_map(|node| hierarchy.index_runs(node).first());
    locked.extend(first_indexes.map(|run| run.start..run.start + 1));
    locked
}

/// The locks that each of a prepared statement's first `runs` executions holds, if the generic plan
/// is kept. Building that plan cannot prune, so the run that does so locks everything.
pub fn prepared_runs(
    planner: &Planner,
    hierarchy: &Hierarchy,
    key: u64,
    index_scan: bool,
    runs: usize,
) -> Vec<u64> {
    let count = |query, generic| {
        locked_relations(planner, hierarchy, query, generic).iter().map(|run| run.len() as u64).sum::<u64>()
    };
    let custom = std::iter::repeat_n(count(Query::Pruned { key }, None), CUSTOM_PLANS);
    let cached = std::iter::repeat(count(Query::Pruned { key }, Some(index_scan)));
    custom.chain([count(Query::Unpruned, None)]).chain(cached).take(runs).collect()
}

/// One backend's fast-path slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FastPath {
    /// The locks that asked for each group, whether or not there was room.
    pub groups: Vec<u64>,
}

impl FastPath {
    pub fn new(version: Version, max_locks: u64) -> FastPath {
        let groups = if version >= Version::V18 { max_locks.next_power_of_two() / GROUP_SLOTS } else { 1 };
        FastPath { groups: vec![0; groups.clamp(1, MAX_GROUPS) as usize] }
    }

    pub fn holding(version: Version, max_locks: u64, locked: &[Range<Oid>]) -> FastPath {
        let mut slots = FastPath::new(version, max_locks);
        for oid in locked.iter().flat_map(Range::clone) {
            slots.acquire(oid);
        }
        slots
    }

    /// Takes a lock, and returns its group.
    pub fn acquire(&mut self, oid: Oid) -> usize {
        // The number of groups is a power of two.
        let group = (u64::from(oid) * MULTIPLIER) as usize & (self.groups.len() - 1);
        self.groups[group] += 1;
        group
    }

    pub fn locks(&self) -> u64 {
        self.groups.iter().sum()
    }

    pub fn fast(&self) -> u64 {
        self.groups.iter().map(|asked| *asked.min(&GROUP_SLOTS)).sum()
    }

    pub fn shared(&self) -> u64 {
        self.locks() - self.fast()
    }

    /// The smallest `max_locks_per_transaction` that keeps all these locks on the fast path. The
    /// server rounds the setting up, so any value above half of a power of two acts like it.
    pub fn smallest_setting(version: Version, locked: &[Range<Oid>]) -> Option<u64> {
        let total: u64 = locked.iter().map(|run| run.len() as u64).sum();
        let sizes = (4..=14).map(|power| 1 << power).filter(|slots| *slots >= total);
        let slots =
            sizes.into_iter().find(|slots| FastPath::holding(version, *slots, locked).shared() == 0)?;
        // The setting cannot go below 10.
        Some((slots / 2 + 1).max(10))
    }
}
