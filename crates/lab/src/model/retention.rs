//! The keys of the page that compares designs: how fast a table gains rows, and how long it keeps them.

use super::key::{Bounds, Key};
use super::param::Param;

pub const MAX_ROWS_PER_DAY: u64 = 100_000_000_000;

pub const ROWS_PER_DAY: Key<u64> = Key::whole(
    "rows_per_day",
    "Rows a day",
    Bounds { min: 1, span: 100_000_000, max: MAX_ROWS_PER_DAY },
    "1000000",
);

/// Its default is three years.
pub const RETENTION_DAYS: Key<u64> =
    Key::whole("retention_days", "Retention, in days", Bounds { min: 1, span: 4000, max: 20_000 }, "1096");

pub(super) static KEYS: [Param; 2] = [ROWS_PER_DAY.param(), RETENTION_DAYS.param()];
