//! The growth of an index on ordered keys, past the size that can be run row by row.
//!
//! Such keys only ever touch the leaves at one end, so every stretch of rows does what the one
//! before it did. A large index is a sample, scaled.

use pgcliff_btree::{Engine, FILL_BINS, Fast, Settings, Totals};

/// Some two thousand leaves, so that the part-filled last one does not matter.
const SAMPLE_ROWS: u32 = 500_000;

struct Sample {
    rows: f64,
    totals: Totals,
    histogram: [f64; FILL_BINS],
}

impl Sample {
    fn of(index: &Fast) -> Sample {
        Sample { rows: index.rows().max(1).into(), totals: index.totals(), histogram: index.fill_histogram() }
    }
}

pub struct Steady {
    bulk_rows: u64,
    built: Sample,
    inserted: Sample,
    pub rows: u64,
}

impl Steady {
    pub fn new(settings: Settings, bulk_rows: u64) -> Steady {
        let built = Sample::of(&Fast::new(settings, bulk_rows.min(SAMPLE_ROWS.into()) as u32));
        let mut index = Fast::new(settings, 0);
        index.grow_to(SAMPLE_ROWS);
        Steady { bulk_rows, built, inserted: Sample::of(&index), rows: bulk_rows }
    }

    fn scaled(&self, value: impl Fn(&Sample) -> f64) -> f64 {
        // An index with no rows still has its one leaf.
        value(&self.built) * self.bulk_rows.max(1) as f64 / self.built.rows
            + value(&self.inserted) * (self.rows - self.bulk_rows) as f64 / self.inserted.rows
    }

    pub fn totals(&self) -> Totals {
        Totals {
            leaves: self.scaled(|sample| sample.totals.leaves),
            internal_pages: self.scaled(|sample| sample.totals.internal_pages),
            leaf_splits: self.scaled(|sample| sample.totals.leaf_splits),
            used_bytes: self.scaled(|sample| sample.totals.used_bytes),
            high_key_bytes: self.scaled(|sample| sample.totals.high_key_bytes),
            penalties: self.scaled(|sample| sample.totals.penalties),
        }
    }

    pub fn fill_histogram(&self) -> [f64; FILL_BINS] {
        std::array::from_fn(|bin| self.scaled(|sample| sample.histogram[bin]))
    }
}
