//! The engine for large indexes. It makes the same pages as [`Plain`](crate::Plain).
//!
//! A leaf only appends row numbers and counts down its free space. Its keys are generated again and
//! put in order when it overflows, which is once in some hundreds of inserts. Uniformly random keys
//! take two further shortcuts (`random.rs`).

mod leaves;
mod random;

use crate::anatomy::Anatomy;
use crate::build::bulk_load;
use crate::engine::{Engine, FILL_BINS, Layout, Settings, Totals, fill_bin};
use crate::leaf::{self, Insertion, Merge};
use crate::page::{Item, LINE_POINTER};
use crate::traffic::{Changed, Traffic};
use crate::upper::{Page, Upper};
use leaves::Leaves;
use random::Shortcuts;

/// A generous guess at what a leaf takes beside its rows: its head, high key and entry in the parent.
const LEAF_OVERHEAD: u64 = 256;

pub struct Fast {
    settings: Settings,
    rows: u32,
    leaves: Leaves,
    upper: Upper,
    leaf_splits: u32,
    penalties: u64,
    shortcuts: Shortcuts,
    /// Is told of every page that is touched, while it is there.
    pub(crate) traffic: Option<Traffic>,
}

impl Fast {
    /// A cautious estimate of the memory that `rows` rows take, for callers that set a limit.
    pub fn estimated_bytes(settings: &Settings, rows: u64, bulk_rows: u64) -> u64 {
        let (smallest, largest) = settings.keys.kind.item_sizes();
        let mean_cost = u64::from(smallest + largest) / 2 + u64::from(LINE_POINTER);
        // Random inserts leave pages 69% full, and splits leave none much under half.
        let percent = u64::from(settings.fillfactor).min(50);
        let leaves = rows * mean_cost * 100 / (u64::from(crate::USABLE_BYTES) * percent);
        let slots = (size_of::<u32>() * Leaves::capacity(settings)) as u64;
        let sorted_rows = size_of::<u64>() as u64 * bulk_rows;
        leaves * (slots + LEAF_OVERHEAD) + sorted_rows
    }

    pub fn totals(&self) -> Totals {
        Totals {
            leaves: self.leaves.len() as f64,
            internal_pages: self.upper.pages() as f64,
            leaf_splits: f64::from(self.leaf_splits),
            used_bytes: self.leaves.used_bytes as f64,
            high_key_bytes: self.leaves.high_key_bytes as f64,
            penalties: self.penalties as f64,
        }
    }

    /// The number of leaves at each fill.
    pub fn fill_histogram(&self) -> [f64; FILL_BINS] {
        let mut bins = [0_u32; FILL_BINS];
        for head in &self.leaves.heads {
            bins[fill_bin(head.used())] += 1;
        }
        bins.map(f64::from)
    }

    pub(crate) fn upper(&self) -> &Upper {
        &self.upper
    }

    /// By each leaf's id.
    pub(crate) fn leaf_blocks(&self) -> Vec<u32> {
        (0..self.leaves.len() as u32).map(|id| self.leaves.as_changed(id).block).collect()
    }

    /// Adds a row to leaf `id` if its item fits.
    #[inline]
    fn append(&mut self, id: u32, row: u32, cost: u32) -> bool {
        let fits = self.leaves.append(id, row, cost);
        if fits && let Some(traffic) = &mut self.traffic {
            traffic.append(id, self.leaves.heads[id as usize].used(), cost - LINE_POINTER);
        }
        fits
    }

    fn insert(&mut self, witness: Option<&mut Option<Anatomy>>) {
        let new = self.settings.keys.item(self.rows);
        self.rows += 1;
        if self.leaves.len() == 0 {
            let block = self.upper.new_block();
            self.leaves.push(&Page { block, ..Page::default() });
            if let Some(traffic) = &mut self.traffic {
                traffic.log_first_leaf(block);
            }
        }
        let id = self.upper.descend(&new.key, 0);
        if self.append(id, new.link, new.cost()) {
            return;
        }
        let mut page = self.leaves.read(id, &self.settings.keys);
        let Insertion { merge, split } =
            leaf::insert(&self.settings, &mut page.items, page.high_key.as_ref(), new, witness);
        if let Some(traffic) = &mut self.traffic {
            let block = traffic.descend_to(id);
            if let Some(Merge { intervals, used }) = merge {
                traffic.log_dedup(Changed { block, used }, intervals);
            }
            if split.is_none() {
                traffic.log_insert(Changed::of(&page), new.size());
            }
        }
        let Some(split) = split else { return self.leaves.write(id, &page.items) };
        let right = self.leaves.split_off(id, self.upper.new_block(), split.pivot);
        self.leaves.write(right, &split.right);
        self.leaves.write(id, &page.items);
        self.finish_split(id, &new, split.pivot, split.penalties);
    }

    /// Links in the new right sibling of leaf `id`, once both halves are written.
    fn finish_split(&mut self, id: u32, new: &Item, pivot: Item, penalties: u32) {
        let link = self.leaves.heads[id as usize].right;
        if let Some(traffic) = &mut self.traffic {
            traffic.log_split(&self.leaves.as_split(id, new));
        }
        self.upper.insert_pivot(&self.settings, new, Item { link, ..pivot }, self.traffic.as_mut());
        self.leaf_splits += 1;
        self.penalties += u64::from(penalties);
        self.shortcuts.note_split(&self.leaves, id, link);
    }
}

impl Engine for Fast {
    fn new(settings: Settings, bulk_rows: u32) -> Fast {
        let mut leaves = Leaves::new(&settings);
        let upper = bulk_load(&settings, bulk_rows, &mut |page| leaves.push(&page));
        Fast {
            settings,
            rows: bulk_rows,
            leaves,
            upper,
            leaf_splits: 0,
            penalties: 0,
            shortcuts: Shortcuts::default(),
            traffic: None,
        }
    }

    fn rows(&self) -> u32 {
        self.rows
    }

    fn grow_to(&mut self, rows: u32) {
        while self.rows < rows {
            if self.rows > 0 && self.settings.keys.kind.is_uniformly_random() {
                self.insert_random(rows);
            } else {
                self.insert(None);
            }
        }
    }

    fn next_split(&mut self, limit: u32) -> Option<Anatomy> {
        let mut seen = None;
        while self.rows < limit && seen.is_none() {
            self.insert(Some(&mut seen));
        }
        seen
    }

    fn layout(&self) -> Layout {
        self.upper.layout(|id| self.leaves.stats(id))
    }
}
