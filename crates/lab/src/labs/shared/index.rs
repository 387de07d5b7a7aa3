//! The keys that describe one B-tree index and what is inserted into it, and what each engine can take.

use pgcliff_btree::{self as btree, Fast, KeyKind, Settings};
use pgcliff_catalog::Version;

use crate::format::whole;
use crate::model::prelude::*;

/// What exact mode holds, in rows and in estimated bytes.
const MAX_EXACT_ROWS: u64 = 50_000_000;
const MAX_EXACT_BYTES: u64 = 1_000_000_000;
/// Rows that share a timestamp are in random order. Many more than this would make waves of their own.
const MAX_ORDERED_PER_MS: u32 = 1000;

/// The heading of the labs that take these keys.
pub const GROUP: &str = "Indexes";
pub const MAX_BUFFER_BYTES: u64 = 1 << 40;
pub const MAX_ROWS: u64 = 1_000_000_000_000;
const BILLION: u64 = 1_000_000_000;
const MAX_TEXT: u64 = KeyKind::MAX_TEXT as u64;

choices! {
    pub enum Keys {
        Uuid4 = "uuid4", "Random UUID (v4)";
        Uuid7 = "uuid7", "Time-ordered UUID (v7)";
        Int8Asc = "int8_asc", "bigint, ascending";
        Int8Desc = "int8_desc", "bigint, descending";
        Int8Random = "int8_random", "bigint, random";
        Text = "text", "Random text";
        GroupSeq = "group_seq", "(group, sequence)";
        GroupUuid = "group_uuid", "(group, UUID)";
        Int4Uniform = "int4_uniform", "int, evenly repeated";
        Int4Skewed = "int4_skewed", "int, skewed";
        Int4ZerosThenDesc = "int4_zeros_then_desc", "int, zeros then descending";
    }
}

choices! {
    pub enum Mode {
        Auto = "auto", "Auto";
        Exact = "exact", "Exact";
        Statistical = "statistical", "Statistical";
    }
}

pub const KEYS: Key<Keys> = Key::choice("keys", "Keys").help("What is inserted.");

pub const PER_MS: Key<u64> =
    Key::whole("per_ms", "Rows per millisecond", Bounds { min: 1, span: 1000, max: 1_000_000 }, "40")
        .help("Rows that share a timestamp.")
        .only_with(KEYS, &[Keys::Uuid7.name()]);

pub const MIN_LEN: Key<u64> =
    Key::whole("min_len", "Shortest text", Bounds { min: 1, span: 100, max: MAX_TEXT }, "2")
        .help("In bytes.")
        .only_with(KEYS, &[Keys::Text.name()]);

pub const MAX_LEN: Key<u64> =
    Key::whole("max_len", "Longest text", Bounds { min: 1, span: 200, max: MAX_TEXT }, "60")
        .help("In bytes. The server would try to compress longer keys.")
        .only_with(KEYS, &[Keys::Text.name()]);

pub const GROUPS: Key<u64> =
    Key::whole("groups", "Groups", Bounds { min: 1, span: 10_000, max: BILLION }, "100")
        .help("Values of the first column.")
        .only_with(KEYS, &[Keys::GroupSeq.name(), Keys::GroupUuid.name()]);

pub const BURST: Key<u64> = Key::whole("burst", "Burst", Bounds { min: 1, span: 20, max: 1_000_000 }, "3")
    .help("Rows in a row for one group.")
    .only_with(KEYS, &[Keys::GroupSeq.name()]);

pub const DISTINCT: Key<u64> =
    Key::whole("distinct", "Distinct values", Bounds { min: 1, span: 10_000, max: BILLION }, "200")
        .help("How many keys there are.")
        .only_with(KEYS, &[Keys::Int4Uniform.name(), Keys::Int4Skewed.name()]);

pub const ZEROS: Key<u64> =
    Key::whole("zeros", "Zeros", Bounds { min: 0, span: 10_000, max: BILLION }, "1100")
        .help("Rows with the key 0, before the descending ones.")
        .only_with(KEYS, &[Keys::Int4ZerosThenDesc.name()]);

pub const ROWS: Key<u64> =
    Key::whole("rows", "Rows", Bounds { min: 1, span: 2_000_000, max: MAX_ROWS }, "2000000")
        .help("The final size, with the rows of the build.");

pub const BULK_ROWS: Key<u64> =
    Key::whole("bulk_rows", "Rows at the last build", Bounds { min: 0, span: 1_000_000, max: MAX_ROWS }, "0")
        .help("Rows that were there at CREATE INDEX or REINDEX.");

pub const FILLFACTOR: Key<u64> =
    Key::whole("fillfactor", "Fillfactor", Bounds { min: 10, span: 100, max: 100 }, "90")
        .help("How full the build and rightmost splits leave a leaf.");

pub const RANGE: Key<u64> =
    Key::whole("range", "Random range, %", Bounds { min: 0, span: 100, max: 100 }, "20")
        .help("The share of the cuts over which a randomised policy may stray.");

pub const DEDUP: Key<bool> =
    Key::switch("dedup", "Deduplication", true).help("deduplicate_items, from version 13 on.");

pub const UNIQUE: Key<bool> =
    Key::switch("unique", "Unique", false).help("A unique index is never deduplicated here.");

pub const MODE: Key<Mode> = Key::choice("mode", "Mode")
    .help("Statistical mode follows the distribution of leaves, for random or ordered keys.");

pub const SEED: Key<u64> = Key::whole("seed", "Seed", Bounds { min: 0, span: 10, max: u64::MAX }, "1")
    .help("Fixes the keys and every random draw.");

/// Its least is the server's.
pub const BUFFER_BYTES: Key<u64> = Key::whole(
    "buffer_bytes",
    "Shared buffers, bytes",
    Bounds { min: 128 << 10, span: 4 << 30, max: MAX_BUFFER_BYTES },
    "1073741824",
)
.help("The part of shared_buffers that this table's inserts can have.");

fn key_kind(scenario: &Scenario) -> KeyKind {
    let number = |key: Key<u64>| scenario.get(key) as u32;
    match scenario.get(KEYS) {
        Keys::Uuid4 => KeyKind::Uuid4,
        Keys::Uuid7 => KeyKind::Uuid7 { per_ms: number(PER_MS) },
        Keys::Int8Asc => KeyKind::Int8Asc,
        Keys::Int8Desc => KeyKind::Int8Desc,
        Keys::Int8Random => KeyKind::Int8Random,
        Keys::Text => KeyKind::Text { min_len: number(MIN_LEN), max_len: number(MAX_LEN) },
        Keys::GroupSeq => KeyKind::GroupSeq { groups: number(GROUPS), burst: number(BURST) },
        Keys::GroupUuid => KeyKind::GroupUuid { groups: number(GROUPS) },
        Keys::Int4Uniform => KeyKind::Int4Uniform { distinct: number(DISTINCT) },
        Keys::Int4Skewed => KeyKind::Int4Skewed { distinct: number(DISTINCT) },
        Keys::Int4ZerosThenDesc => KeyKind::Int4ZerosThenDesc { zeros: number(ZEROS) },
    }
}

/// The scenario's index on a stock server.
pub fn stock_index(scenario: &Scenario) -> Settings {
    Settings {
        fillfactor: scenario.get(FILLFACTOR) as u32,
        deduplicate: scenario.get(DEDUP),
        unique: scenario.get(UNIQUE),
        range_percent: scenario.get(RANGE) as u32,
        version_12: scenario.version() == Version::V12,
        ..Settings::new(btree::Keys { kind: key_kind(scenario), seed: scenario.get(SEED) })
    }
}

pub(crate) fn lacks_the_split_code(scenario: &Scenario) -> Option<&'static str> {
    let why = "The split code was rewritten for version 12, and the older one is not simulated.";
    (scenario.version() < Version::V12).then_some(why)
}

/// Whether the keys only ever touch the leaves at one end, so that a large index does what a small one does.
pub(crate) fn is_ordered(keys: KeyKind) -> bool {
    matches!(keys, KeyKind::Int8Asc | KeyKind::Int8Desc | KeyKind::Uuid7 { per_ms: ..=MAX_ORDERED_PER_MS })
}

pub fn has_statistical_mode(keys: KeyKind) -> bool {
    keys.is_uniformly_random() || is_ordered(keys)
}

/// For the share of the inserts that have to read a page of an index. The limits are chosen.
pub fn severity_of_misses(share: f64) -> Severity {
    Limits { info: 0.05, warning: 0.25, critical: None }.severity(share)
}

/// The most rows that exact mode holds in such an index, to the next 100,000 below.
pub(crate) fn exact_limit(settings: &Settings, bulk_rows: u64) -> u64 {
    const SAMPLE: u64 = 1_000_000;
    let bytes = Fast::estimated_bytes(settings, SAMPLE, if bulk_rows > 0 { SAMPLE } else { 0 });
    (MAX_EXACT_BYTES * 10 / bytes * (SAMPLE / 10)).min(MAX_EXACT_ROWS)
}

/// Refuses an index that cannot be, or that has no engine in this mode.
pub(crate) fn validate_index(
    settings: &Settings,
    mode: Mode,
    bulk_rows: u64,
    rows: u64,
) -> Result<(), Problem> {
    let kind = settings.keys.kind;
    if let KeyKind::Text { min_len, max_len } = kind
        && min_len > max_len
    {
        MIN_LEN.must_be(&format!("from 1 to `max_len`, which is {max_len}"))
    } else if bulk_rows > rows {
        BULK_ROWS.must_be(&format!("from 0 to `rows`, which is {}", whole(rows)))
    } else if settings.unique && kind.may_repeat() {
        UNIQUE.must_be("false for these `keys`, which repeat")
    } else if mode == Mode::Statistical && !has_statistical_mode(kind) {
        MODE.must_be("auto or exact for these `keys`; statistical is for uniformly random or ordered ones")
    } else {
        Ok(())
    }
}
