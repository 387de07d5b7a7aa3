//! What more than one lab needs. No lab imports another.

pub(super) mod arbiters;
mod confrelid;
pub mod index;
mod limits;
pub(super) mod lock_table;
pub(super) mod pattern;
pub(super) mod pruning;
pub mod sql;

use std::ops::Range;

pub use confrelid::confrelid_index_bytes;
pub(super) use limits::{require_a_table, require_possible_schema};
pub use lock_table::{Room, room as lock_table_room};
use pgcliff_catalog::{AncestorCache, Patches, Version};

use crate::format::whole;
use crate::model::prelude::*;

/// The figures of `truth/*/published.json`, by way of build.rs. Each file credits its author.
#[allow(dead_code, reason = "the labs draw only some of what was published")]
pub(super) mod published {
    include!(concat!(env!("OUT_DIR"), "/published.rs"));
}

/// Where a measurement that was made at these values lies on the chart's x axis. None unless the axis is one
/// of the keys, and the scenario has the value of every other.
pub(super) fn place_on_chart(scenario: &Scenario, measured_at: &[(Key<u64>, u64)]) -> Option<f64> {
    let (_, x) = measured_at.iter().find(|(key, _)| scenario.is_against(*key))?;
    measured_at.iter().all(|(key, value)| scenario.passes(*key, *value)).then_some(*x as f64)
}

/// The catalog patches that a variant's name stands for.
pub fn patches(variant: &str) -> Option<Patches> {
    let (ancestor_cache, confrelid_index) = match variant {
        "stock" => (AncestorCache::None, false),
        "parent_cached" => (AncestorCache::Parent, false),
        "cached" => (AncestorCache::List, false),
        "indexed" => (AncestorCache::None, true),
        "both" => (AncestorCache::List, true),
        _ => return None,
    };
    Some(Patches { ancestor_cache, confrelid_index })
}

/// Much changed in 18, so the version across that line is the one to compare with.
pub(super) fn across_version_18(version: Version) -> Line {
    Line::stock_on(if version >= Version::V18 { Version::V17 } else { Version::V18 }, Tone::Grey)
}

/// Advice to have fewer partitions, with how few will do if any number does.
pub(super) fn fewer_partitions<L: Lab>(case: &Case<L>, cause: &Cause, advice: Advice) -> Advice {
    let Some(partitions) = case.largest_harmless(cause, shape::PARTITIONS) else { return advice };
    let words = format!("{} Up to {} a table are harmless.", advice.words, whole(partitions));
    Advice { words, ..advice }.setting(shape::PARTITIONS, partitions)
}

/// The first number in the range that passes, if all later ones do too. The range's end, if none does.
pub(super) fn first_that(mut range: Range<u64>, passes: impl Fn(u64) -> bool) -> u64 {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        if passes(middle) { range.end = middle } else { range.start = middle + 1 }
    }
    range.end
}
