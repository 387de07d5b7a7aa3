//! The lab's parameters and metrics.

use pgcliff_btree::{Policy, Settings};

use crate::format::Unit;
use crate::model::prelude::*;
pub use crate::suite::shared::index::*;

/// In place of the rows of one index, and with a default at which partitions matter.
pub const ROWS: Key<u64> =
    Key::whole("rows", "Rows", Bounds { min: 1, span: 1_000_000_000, max: MAX_ROWS }, "100000000")
        .help("Of the whole table, with those of the build. They fill its partitions one after another.");

pub const CHECKPOINT_ROWS: Key<u64> = Key::whole(
    "checkpoint_rows",
    "Inserts between checkpoints",
    Bounds { min: 1, span: 10_000_000, max: MAX_ROWS },
    "100000",
)
.help("The figures are of the last so many, or of all since the build if those are fewer.");

impl Choice for Policy {
    const ALL: &'static [Policy] = &Policy::ALL;
    const NAMES: &'static [(&'static str, &'static str)] = &[
        ("stock", "Stock"),
        ("naive", "Naive (v1)"),
        ("equally_good", "Equally good (v2)"),
        ("shifted", "Shifted (v2)"),
        ("reservoir", "Reservoir (v3)"),
    ];

    fn position(self) -> usize {
        self as usize
    }
}

pub const POLICY: Key<Policy> = Key::choice("policy", "Split policy")
    .help("How a full leaf's cut is picked. PostgreSQL has only the first.");

#[derive(Clone, Copy)]
pub struct Params {
    /// Of each index.
    pub index: Settings,
    pub rows: u64,
    pub bulk_rows: u64,
    pub checkpoint_rows: u64,
    pub partitions: u64,
    pub indexes: u64,
    pub buffer_bytes: u64,
    pub mode: Mode,
}

impl Params {
    pub fn read(scenario: &Scenario) -> Params {
        Params {
            index: Settings { policy: scenario.get(POLICY), ..stock_index(scenario) },
            rows: scenario.get(ROWS),
            bulk_rows: scenario.get(BULK_ROWS),
            checkpoint_rows: scenario.get(CHECKPOINT_ROWS),
            partitions: scenario.get(shape::PARTITIONS),
            indexes: scenario.get(shape::INDEXES),
            buffer_bytes: scenario.get(BUFFER_BYTES),
            mode: scenario.get(MODE),
        }
    }
}

variants! { pub enum Build {} }

pub const WAL_BYTES: Metric = Metric::of("wal_bytes", "Index WAL between checkpoints", Unit::Bytes);
pub const FULL_PAGE_IMAGES: Metric = Metric::count("full_page_images", "Full-page images", "pages");
pub const WAL_PER_INSERT: Metric = Metric::of("wal_per_insert", "Index WAL per insert", Unit::Bytes);
pub const READS_PER_INSERT: Metric =
    Metric::count("reads_per_insert", "Index pages read per insert", "pages");
pub const INDEX_BYTES: Metric = Metric::of("index_bytes", "Indexes of the newest partition", Unit::Bytes);
