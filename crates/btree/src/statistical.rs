//! The expected growth of an index on uniformly random keys, without any rows.
//!
//! A new random key is equally likely to follow any of the n keys already there, so it lands on a
//! leaf of k items with probability k / n, whatever happened before. The expected number of leaves
//! of each size therefore follows a linear recurrence (fringe analysis, after Yao's "On random 2-3
//! trees", 1978). A full leaf hands its items to two smaller ones, at the cuts that the real split
//! code picks. The rightmost leaf splits by the fillfactor, so it has a distribution of its own.
//!
//! The luck of the first few splits sets the phase of all later waves, so a small index is first
//! grown row by row. From there on the result is the expected one, without sampling noise.

use crate::build::is_full;
use crate::engine::{Engine, FILL_BINS, Settings, Totals, fill_bin};
use crate::fast::Fast;
use crate::page::{BTREE_NONLEAF_FILLFACTOR, Item, PageKind, USABLE_BYTES};
use crate::split::FullLeaf;

/// Rows that are simulated exactly. By then some 500 leaves have fixed the waves' phase, and growth
/// is smooth enough to treat as continuous.
const EXACT_ROWS: u32 = 100_000;
/// One step, as a share of the time between two inserts into a full leaf. The Runge-Kutta method
/// is stable up to 1.39.
const STEP: f64 = 0.7;
/// Fewer leaves than this count as none. They would decay into subnormal numbers, which are slow.
const NEGLIGIBLE: f64 = 1e-30;
/// Keeps an error of rounding from adding a whole page.
const ROUNDING: f64 = 1e-9;

/// How one kind of leaf splits.
struct Cuts {
    /// Items when it overflows.
    items: usize,
    /// Each cut with its probability.
    chances: Vec<(usize, f64)>,
    penalties: f64,
}

impl Cuts {
    fn of(leaf: &FullLeaf) -> Cuts {
        let page = leaf.overflow();
        let (ranking, policy) = (page.rank(), page.settings.policy);
        // A first pick only finds out how many outcomes the draw has.
        let mut draws = 1;
        page.pick(&ranking, policy, |n| {
            draws = n;
            0
        });
        let picks: Vec<_> = (0..draws).map(|drawn| page.pick(&ranking, policy, |_| drawn)).collect();
        Cuts {
            items: page.items.len(),
            chances: picks
                .iter()
                .map(|pick| (usize::from(ranking.candidates[pick.rank].cut), 1.0 / draws as f64))
                .collect(),
            penalties: picks.iter().map(|pick| f64::from(pick.penalties)).sum::<f64>() / draws as f64,
        }
    }
}

pub struct Statistical {
    rows: f64,
    item: Item,
    inner: Cuts,
    rightmost: Cuts,
    /// Expected leaves by number of items: first the inner ones, then the rightmost.
    leaves: Vec<f64>,
    built_leaves: f64,
    /// The index while it is still small.
    exact: Option<Fast>,
}

impl Statistical {
    /// None unless the keys are uniformly random.
    pub fn new(settings: Settings, bulk_rows: u64) -> Option<Statistical> {
        if !settings.keys.kind.is_uniformly_random() {
            return None;
        }
        let inner = Cuts::of(&FullLeaf::inner(settings));
        let rightmost = Cuts::of(&FullLeaf::rightmost(settings));
        let item = settings.keys.item(0);
        let mut leaves = vec![0.0; inner.items + rightmost.items];
        let rows = bulk_rows as f64;
        if bulk_rows < u64::from(EXACT_ROWS) {
            let exact = Some(Fast::new(settings, bulk_rows as u32));
            return Some(Statistical { rows, item, inner, rightmost, leaves, built_leaves: 0.0, exact });
        }

        let (mean, spread) = settings.leaf_reserve();
        let page = vec![item; rightmost.items];
        let mut sizes = Vec::new();
        let mut open = 1;
        for reserve in (mean - spread..=mean + spread).rev() {
            while !is_full(open as u32 * item.cost(), &page[..open], &item, PageKind::Leaf, reserve) {
                open += 1;
            }
            // The last item moves on to the next page.
            sizes.push(open - 1);
        }
        let mean_size = sizes.iter().sum::<usize>() as f64 / sizes.len() as f64;
        let last = ((rows - 2.0) % mean_size + 2.0).floor();
        leaves[inner.items + last as usize] = 1.0;
        let closed = (rows - last) / mean_size;
        for size in &sizes {
            leaves[*size] += closed / sizes.len() as f64;
        }
        Some(Statistical { rows, item, inner, rightmost, leaves, built_leaves: closed + 1.0, exact: None })
    }

    fn take_over(&mut self, exact: &Fast) {
        for page in &exact.layout().levels[0] {
            let offset = if page.high_key == 0 { self.inner.items } else { 0 };
            self.leaves[offset + page.tids as usize] += 1.0;
        }
        self.built_leaves = exact.totals().leaves - exact.totals().leaf_splits;
    }

    pub fn rows(&self) -> f64 {
        self.rows
    }

    /// The expected number of leaves with each number of items. The last are full, as is a rightmost leaf
    /// with more than that.
    pub(crate) fn leaves_by_items(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.inner.items];
        let mut add = |items: usize, leaves: f64| sizes[items.min(self.inner.items - 1)] += leaves.max(0.0);
        if let Some(exact) = &self.exact {
            for page in exact.layout().levels.first().into_iter().flatten() {
                add(page.tids as usize, 1.0);
            }
        } else {
            let (inner, rightmost) = self.leaves.split_at(self.inner.items);
            for (items, leaves) in inner.iter().enumerate().chain(rightmost.iter().enumerate()) {
                add(items, *leaves);
            }
        }
        sizes
    }

    /// The items that a split leaves on the left.
    pub(crate) fn mean_cut(&self) -> f64 {
        self.inner.chances.iter().map(|(cut, chance)| *cut as f64 * chance).sum()
    }

    /// The change in `leaves` per unit of ln(rows).
    fn slope(&self, leaves: &[f64], slope: &mut [f64]) {
        let boundary = self.inner.items;
        for (offset, cuts) in [(0, &self.inner), (boundary, &self.rightmost)] {
            let mut arriving = 0.0;
            let range = offset..offset + cuts.items;
            for ((slope, count), items) in slope[range.clone()].iter_mut().zip(&leaves[range]).zip(0_i32..) {
                let leaving = count * f64::from(items);
                *slope = arriving - leaving;
                arriving = leaving;
            }
            for (cut, chance) in &cuts.chances {
                slope[*cut] += arriving * chance;
                slope[offset + cuts.items - cut] += arriving * chance;
            }
        }
    }

    pub fn grow_to(&mut self, rows: f64) {
        if let Some(exact) = &mut self.exact {
            exact.grow_to(EXACT_ROWS.min(rows as u32));
            self.rows = f64::from(exact.rows());
        }
        if let Some(exact) = self.exact.take_if(|_| rows > f64::from(EXACT_ROWS)) {
            self.take_over(&exact);
        }
        let size = self.leaves.len();
        let (mut slope, mut probe) = (vec![0.0; size], vec![0.0; size]);
        while self.exact.is_none() && self.rows < rows {
            let next = rows.min(self.rows * (1.0 + STEP / self.rightmost.items as f64));
            let h = libm::log(next / self.rows);
            // For a linear system the classical Runge-Kutta step is this nested polynomial.
            probe.copy_from_slice(&self.leaves);
            for order in [4.0, 3.0, 2.0, 1.0] {
                self.slope(&probe, &mut slope);
                let share = h / order;
                for ((probe, count), slope) in probe.iter_mut().zip(&self.leaves).zip(&slope) {
                    *probe = count + slope * share;
                }
            }
            std::mem::swap(&mut self.leaves, &mut probe);
            self.rows = next;
            for count in &mut self.leaves {
                *count = if count.abs() < NEGLIGIBLE { 0.0 } else { *count };
            }
        }
    }

    pub fn totals(&self) -> Totals {
        if let Some(exact) = &self.exact {
            return exact.totals();
        }
        let leaves: f64 = self.leaves.iter().sum();
        let cost = f64::from(self.item.cost());
        let leaf_splits = (leaves - self.built_leaves).max(0.0);
        // Random inserts and the build both leave internal pages about 70% full.
        let fanout = f64::from(USABLE_BYTES * BTREE_NONLEAF_FILLFACTOR / 100) / cost;
        Totals {
            leaves,
            internal_pages: ((leaves - 1.0) / (fanout - 1.0) - ROUNDING).ceil(),
            leaf_splits,
            used_bytes: (self.rows + leaves - 1.0) * cost,
            high_key_bytes: (leaves - 1.0) * f64::from(self.item.size()),
            penalties: leaf_splits * self.inner.penalties,
        }
    }

    /// The expected number of leaves at each fill.
    pub fn fill_histogram(&self) -> [f64; FILL_BINS] {
        if let Some(exact) = &self.exact {
            return exact.fill_histogram();
        }
        let mut bins = [0.0; FILL_BINS];
        let (inner, rightmost) = self.leaves.split_at(self.inner.items);
        // An inner leaf holds a high key as well.
        for (count, items) in inner.iter().zip(1..).chain(rightmost.iter().zip(0..)) {
            bins[fill_bin(items * self.item.cost())] += count.max(0.0);
        }
        bins
    }
}
