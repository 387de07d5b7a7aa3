//! The expected WAL of an index on uniformly random keys, from the [`Statistical`] engine's leaves.
//!
//! A leaf of k items gets each insert with probability k / n. So while the index grows from n to m rows it
//! escapes them all with probability (n / m)^k. Otherwise it is logged whole, as it is too if its left
//! neighbour splits first. We follow the clean leaves of each size through the interval, and take a leaf's
//! neighbour to be any leaf. The other records follow from the numbers of inserts and of splits.

use super::residence::HotSet;
use super::wal::{Record, Wal, image_length};
use crate::engine::{Settings, Totals};
use crate::page::{BTREE_NONLEAF_FILLFACTOR, Item, USABLE_BYTES};
use crate::statistical::Statistical;

/// One step, as a share of the time between two inserts into a full leaf. Found by trial.
const STEP: f64 = 0.1;
/// Once this share of the leaves is left clean, they count as none.
const NEGLIGIBLE: f64 = 1e-4;
/// Random inserts and the build both leave internal pages about this full.
const INTERNAL_USED: u32 = USABLE_BYTES * BTREE_NONLEAF_FILLFACTOR / 100;

/// The index at a checkpoint.
struct Checkpoint {
    rows: f64,
    leaves_by_items: Vec<f64>,
    totals: Totals,
}

pub struct Expected {
    index: Statistical,
    item: Item,
    bulk_rows: f64,
    built_leaves: f64,
    checkpoint: Option<Checkpoint>,
}

impl Expected {
    /// None unless the keys are uniformly random.
    pub fn new(settings: Settings, bulk_rows: u64) -> Option<Expected> {
        let index = Statistical::new(settings, bulk_rows)?;
        let (item, built_leaves) = (settings.keys.item(0), index.totals().leaves);
        Some(Expected { index, item, bulk_rows: bulk_rows as f64, built_leaves, checkpoint: None })
    }

    pub fn grow_to(&mut self, rows: u64) {
        self.index.grow_to(rows as f64);
    }

    pub fn totals(&self) -> Totals {
        self.index.totals()
    }

    pub fn checkpoint(&mut self) {
        let (rows, totals) = (self.index.rows(), self.totals());
        self.checkpoint = Some(Checkpoint { rows, leaves_by_items: self.index.leaves_by_items(), totals });
    }

    /// What the inserts from here on will want in buffers.
    pub fn hot_set(&self) -> HotSet {
        HotSet::new(&self.index.leaves_by_items(), self.fanout(), self.bulk_rows, self.built_leaves)
    }

    fn fanout(&self) -> f64 {
        f64::from(INTERNAL_USED) / f64::from(self.item.cost())
    }

    /// Since the last checkpoint.
    pub fn wal(&self) -> Wal {
        let Some(start) = &self.checkpoint else { return Wal::default() };
        let splits = (self.totals().leaf_splits - start.totals.leaf_splits).max(0.0);
        let (size, mut wal) = (f64::from(self.item.size()), Wal::default());
        wal.insert_bytes = (self.index.rows() - start.rows - splits) * (length(Record::Insert, 1) + size);

        // The right half with its high key, the left one's high key, and half the time the new item.
        let items_logged = start.leaves_by_items.len() as f64 - self.index.mean_cut() + 2.5;
        let split = length(Record::Split, 3) + items_logged * size + length(Record::Insert, 2) + size;
        wal.split_bytes = splits * split * (1.0 + 1.0 / self.fanout());

        if start.rows > 0.0 {
            self.add_leaf_images(start, &mut wal);
        }
        if start.totals.leaves > 1.0 {
            let parents = (start.totals.leaves / self.fanout()).max(1.0);
            let dirtied = parents * chance_of_any(splits / parents);
            wal.images += dirtied;
            wal.image_bytes += dirtied * f64::from(image_length(INTERNAL_USED));
        }
        wal
    }

    fn add_leaf_images(&self, start: &Checkpoint, wal: &mut Wal) {
        let (full, cost) = (start.leaves_by_items.len() - 1, f64::from(self.item.cost()));
        // With the high key.
        let image = |items: f64| f64::from(image_length(0)) + (items + 1.0) * cost;
        // Time is the logarithm of the rows, in which a leaf of k items gets inserts at the rate k.
        let time = libm::log(self.index.rows() / start.rows);
        let steps = (time * full as f64 / STEP).ceil();
        let step = time / steps.max(1.0);
        let hit: Vec<f64> = (0..=full).map(|items| chance_of_any(items as f64 * step)).collect();
        let (mut clean, mut unsplit) = (start.leaves_by_items.clone(), start.leaves_by_items.clone());
        let leaves: f64 = clean.iter().sum();
        let (mut all_clean, mut all_unsplit) = (leaves, leaves);
        for _ in 0..steps as u64 {
            if all_clean < NEGLIGIBLE * leaves {
                break;
            }
            let neighbour_splits = unsplit[full] * hit[full] / all_unsplit;
            all_unsplit -= unsplit[full] * hit[full];
            let mut arriving = 0.0;
            for items in 0..=full {
                let leaving = unsplit[items] * hit[items];
                unsplit[items] += arriving - leaving;
                arriving = leaving;

                // Where both happen within the step, either may come first.
                let inserted = clean[items] * hit[items] * (1.0 - neighbour_splits / 2.0);
                let relinked = clean[items] * neighbour_splits * (1.0 - hit[items] / 2.0);
                clean[items] -= inserted + relinked;
                all_clean -= inserted + relinked;
                let after_insert = if items == full { self.index.mean_cut() } else { items as f64 + 1.0 };
                wal.images += inserted + relinked;
                wal.image_bytes += inserted * image(after_insert) + relinked * image(items as f64);
                // The image holds the new item.
                wal.insert_bytes -= if items == full { 0.0 } else { inserted * f64::from(self.item.size()) };
            }
        }
    }
}

fn length(record: Record, pages: u32) -> f64 {
    record.bare_length(pages).into()
}

/// The chance that a Poisson count with this mean is not 0.
pub(super) fn chance_of_any(mean: f64) -> f64 {
    1.0 - libm::exp(-mean)
}
