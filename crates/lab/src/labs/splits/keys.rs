//! The lab's parameters, variants and metrics.

use pgcliff_btree::{self as btree, Build, Settings};

use crate::format::Unit;
use crate::model::prelude::*;
pub use crate::suite::shared::index::*;

impl Choice for Build {
    const ALL: &'static [Build] = &[Build::Stock, Build::Randomised];
    const NAMES: &'static [(&'static str, &'static str)] =
        &[("stock", "Stock"), ("randomised", "Randomised (an experiment)")];

    fn position(self) -> usize {
        self as usize
    }
}

pub const BUILD: Key<Build> = Key::choice("build", "Build")
    .help("A randomised build varies the leaves' fill. PostgreSQL does not have it.");

pub const ROWS_NOW: Key<Option<u64>> =
    Key::optional("rows_now", "Rows now", Bounds { min: 1, span: 2_000_000, max: MAX_ROWS }, "unset")
        .help("Where the forecast starts. Unset, it is the last build, or else the final size.");

pub const INSERTS_PER_DAY: Key<u64> = Key::whole(
    "inserts_per_day",
    "Inserts a day",
    Bounds { min: 1, span: 10_000_000, max: MAX_ROWS },
    "1000000",
)
.help("For the dates of the forecast.");

pub const WINDOW: Key<u64> =
    Key::whole("window", "Window", Bounds { min: 1, span: 100_000, max: MAX_ROWS }, "25000")
        .help("Inserts over which splits are counted.");

pub const BATCH: Key<u64> =
    Key::whole("batch", "Rows per transaction", Bounds { min: 1, span: 1000, max: 1_000_000 }, "1000")
        .help("For the latency figures.");

pub const SEEDS: Key<u64> =
    Key::whole("seeds", "Seeds to compare", Bounds { min: 1, span: 10, max: 10 }, "1")
        .help("Further seeds give the table of policies its spread.");

pub const SCORECARD: Key<bool> = Key::switch("scorecard", "Scorecard of all key kinds", false)
    .help("Runs every policy on every kind of key, which takes some seconds.");

pub struct Params {
    /// The index, under stock's policy.
    pub stock: Settings,
    pub rows: u64,
    pub bulk_rows: u64,
    pub rows_now: Option<u64>,
    pub inserts_per_day: u64,
    pub mode: Mode,
    pub window: u64,
    pub batch: u64,
    pub seeds: u64,
    pub scorecard: bool,
}

impl Params {
    pub fn read(scenario: &Scenario) -> Params {
        let stock = Settings { build: scenario.get(BUILD), ..stock_index(scenario) };
        Params {
            stock,
            rows: scenario.get(ROWS),
            bulk_rows: scenario.get(BULK_ROWS),
            rows_now: scenario.get(ROWS_NOW),
            inserts_per_day: scenario.get(INSERTS_PER_DAY),
            mode: scenario.get(MODE),
            window: scenario.get(WINDOW),
            batch: scenario.get(BATCH),
            seeds: scenario.get(SEEDS),
            scorecard: scenario.get(SCORECARD),
        }
    }

    /// Whether the index was built in a way that PostgreSQL does not have.
    pub fn has_randomised_build(&self) -> bool {
        self.stock.build == Build::Randomised && self.bulk_rows > 0
    }

    pub fn settings(&self, policy: Policy) -> Settings {
        let policy = match policy {
            Policy::Stock => btree::Policy::Stock,
            Policy::Naive => btree::Policy::Naive,
            Policy::EquallyGood => btree::Policy::EquallyGood,
            Policy::Shifted => btree::Policy::Shifted,
            Policy::Reservoir => btree::Policy::Reservoir,
        };
        Settings { policy, ..self.stock }
    }
}

variants! {
    pub enum Policy {
        Naive = "naive", "Naive (v1)", Amber;
        EquallyGood = "equally_good", "Equally good (v2)", Green;
        Shifted = "shifted", "Shifted (v2)", Blue;
        Reservoir = "reservoir", "Reservoir (v3)", Purple;
    }
}

pub const LEAF_SPLITS: Metric = Metric::count("leaf_splits", "Leaf splits per window", "splits");
pub const LEAF_PAGES: Metric = Metric::count("leaf_pages", "Leaf pages", "pages");
pub const LEAF_FILL: Metric = Metric::of("leaf_fill", "Leaf fill", Unit::Percent);
pub const WAVE_PEAK: Metric = Metric::count("wave_peak", "Most splits in a window", "splits");
pub const WAVE_CV: Metric = Metric::count("wave_cv", "Variation of splits per window", "ratio");
pub const LATENCY_STDDEV: Metric =
    Metric::of("latency_stddev", "Standard deviation of latency", Unit::Microseconds);
pub const LATENCY_P99: Metric = Metric::of("latency_p99", "99th percentile of latency", Unit::Microseconds);
pub const INDEX_BYTES: Metric = Metric::of("index_bytes", "Index size", Unit::Bytes);
pub const HIGH_KEY_BYTES: Metric = Metric::of("high_key_bytes", "Mean high key", Unit::Bytes);
pub const PICK_WORK: Metric = Metric::count("pick_work", "Penalties computed per split", "penalties");
pub const DIGEST: Metric = Metric::digest("digest", "Digest of all pages");
