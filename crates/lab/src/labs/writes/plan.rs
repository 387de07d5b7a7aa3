//! Which indexes the last inserts went to, and which engine each is run on.
//!
//! Rows fill the partitions one after another. All have as many, and the oldest has the remainder too. Each
//! partition's keys are the seed's, from the first. So however many partitions an interval reaches, there are
//! only two kinds: the one that was being filled at the checkpoint, and those filled from empty since.
//!
//! ```text
//! | oldest   | ...    |   :    |        | newest |
//!                         ^ checkpoint
//! ```
//!
//! A table's indexes all hold the same keys, so one stands for them all.

use pgcliff_btree::{BufferShare, PAGE_BYTES, Stretch};

use super::keys::*;
use crate::format::whole;
use crate::model::prelude::Problem;

/// Up to so many rows in a partition `auto` prefers exact mode. A chart then takes a few seconds.
const AUTO_EXACT_ROWS: u64 = 5_000_000;
/// So few rows are run one by one in any mode, since chance matters too much for an expected value.
const ALWAYS_EXACT_ROWS: u64 = 100_000;
/// An index on ordered keys has three levels by here, and splits a parent of leaves in as many rows again.
const ORDERED_SAMPLE_ROWS: u64 = 110_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    RowByRow,
    /// A small index on ordered keys, which does what a large one would.
    Sample,
    Expected,
}

/// The inserts into one index of some partitions that are alike.
#[derive(Clone, Copy)]
pub struct Leg {
    pub stretch: Stretch,
    pub partitions: u64,
}

pub fn inserts(stretch: &Stretch) -> u64 {
    stretch.rows - stretch.checkpoint_at
}

impl Params {
    /// Those that the figures are of.
    pub fn inserts(&self) -> u64 {
        self.checkpoint_rows.min(self.rows - self.bulk_rows)
    }

    pub fn rows_per_partition(&self) -> u64 {
        (self.rows / self.partitions).max(1)
    }

    /// One or two, the oldest first.
    pub fn legs(&self) -> Vec<Leg> {
        let (each, older) = (self.rows_per_partition(), self.partitions.min(self.rows) - 1);
        let filled_since = (self.inserts().saturating_sub(1) / each).min(older);
        let end = self.rows - filled_since * each;
        let start = if filled_since == older { 0 } else { end - each };
        let stretch = Stretch {
            settings: self.index,
            bulk_rows: self.bulk_rows.saturating_sub(start),
            checkpoint_at: self.rows - self.inserts() - start,
            rows: end - start,
        };
        let from_empty = Stretch { bulk_rows: 0, checkpoint_at: 0, rows: each, ..stretch };
        let legs = [Leg { stretch, partitions: 1 }, Leg { stretch: from_empty, partitions: filled_since }];
        legs.into_iter().filter(|leg| leg.partitions > 0).collect()
    }

    /// The largest of them.
    pub fn at_checkpoint(&self) -> Stretch {
        self.legs()[0].stretch
    }

    pub fn method(&self) -> Method {
        let (kind, largest) = (self.index.keys.kind, self.at_checkpoint());
        let most_exact = match self.mode {
            Mode::Auto => AUTO_EXACT_ROWS.min(exact_limit(&self.index, largest.bulk_rows)),
            Mode::Exact => u64::MAX,
            Mode::Statistical => ALWAYS_EXACT_ROWS,
        };
        if largest.rows <= most_exact || !has_statistical_mode(kind) {
            Method::RowByRow
        } else if is_ordered(kind) {
            Method::Sample
        } else {
            Method::Expected
        }
    }

    pub fn buffer_share(&self) -> BufferShare {
        let buffers = self.buffer_bytes / u64::from(PAGE_BYTES);
        BufferShare::new(buffers, self.indexes as u32, self.index.keys.kind.heap_rows_per_page())
    }

    pub fn validate(&self) -> Result<(), Problem> {
        validate_index(&self.index, self.mode, self.bulk_rows, self.rows)?;
        let largest = self.at_checkpoint();
        let limit = exact_limit(&self.index, largest.bulk_rows);
        if self.method() != Method::RowByRow || largest.rows <= limit {
            return Ok(());
        }
        let has_model = has_statistical_mode(self.index.keys.kind);
        let keys = if has_model { "" } else { "with uniformly random or ordered keys, " };
        ROWS.must_be(&format!(
            "at most {} for each partition in exact mode; {keys}mode=statistical goes up to {}",
            whole(limit),
            whole(MAX_ROWS)
        ))
    }
}

/// The stretch that stands in for one on ordered keys. It keeps whether the index has just been built.
pub fn sample_of(stretch: &Stretch) -> Stretch {
    let checkpoint_at = stretch.checkpoint_at.min(ORDERED_SAMPLE_ROWS);
    Stretch {
        settings: stretch.settings,
        bulk_rows: checkpoint_at.saturating_sub(stretch.checkpoint_at - stretch.bulk_rows),
        checkpoint_at,
        rows: checkpoint_at + inserts(stretch).min(ORDERED_SAMPLE_ROWS),
    }
}
