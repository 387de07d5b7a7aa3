//! The lab's parameters, variants and metrics.

use crate::format::Unit;
use crate::model::prelude::*;

pub const CONNECTIONS: Key<Option<u64>> =
    Key::optional("connections", "Open connections", Bounds { min: 1, span: 1000, max: 262_143 }, "all")
        .help("The size of the pool. Unset, it is max_connections.");

pub const LEAVES_TOUCHED: Key<Option<u64>> = Key::optional(
    "leaves_touched",
    "Leaves touched",
    Bounds { min: 1, span: 500, max: 100_000 },
    "all",
)
.help(
    "The leaves of each table that a connection opens in its life. One query that is not pruned opens all.",
);

pub const PREPARED: Key<u64> =
    Key::whole("prepared", "Prepared statements", Bounds { min: 0, span: 100, max: 10_000 }, "0").help(
        "Lookups by the key that each connection prepares and runs six times, spread evenly over the tables.",
    );

pub const STATISTICS: Key<Option<u64>> =
    Key::optional("statistics_bytes", "Statistics of a column", Bounds { min: 100, span: 8000, max: 1_000_000 }, "none")
        .help("The bytes of one pg_statistic row: about 600 for an int, and 4,000 for a text. Unset, no table was analysed.");

pub struct Params {
    pub leaves_touched: u64,
    pub prepared: u64,
    pub statistics: Option<u64>,
}

impl Params {
    pub fn read(scenario: &Scenario) -> Params {
        let all = scenario.get(shape::PARTITIONS);
        Params {
            leaves_touched: scenario.get(LEAVES_TOUCHED).map_or(all, |leaves| leaves.min(all)),
            prepared: scenario.get(PREPARED),
            statistics: scenario.get(STATISTICS),
        }
    }
}

variants! {
    pub enum Build {
        Cached = "cached", "Ancestor cache (v2)", Blue;
    }
}

pub const CACHE_BYTES: Metric = Metric::of("cache_bytes", "A connection's caches", Unit::Bytes);
pub const PLAN_CACHE_BYTES: Metric = Metric::of("plan_cache_bytes", "Its prepared plans", Unit::Bytes);
pub const PEAK_BYTES: Metric = Metric::of("peak_bytes", "A connection at its peak", Unit::Bytes);
pub const POOL_BYTES: Metric = Metric::of("pool_bytes", "The whole pool", Unit::Bytes);
pub const ANCESTOR_BYTES: Metric =
    Metric::of("ancestor_bytes", "The ancestor cache's own bytes", Unit::Bytes);
