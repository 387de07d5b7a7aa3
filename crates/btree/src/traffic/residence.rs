//! The expected reads of an index on uniformly random keys: the clock sweep as a Markov chain.
//!
//! In one turn of the hand a page gets a Poisson number of uses, and then loses one from its count. From
//! that follows how many turns it stays once it has been read, and so the share of the time for which it
//! is in buffers. The turn is as long as it takes for all pages' shares to add up to the buffers.
//!
//! After a build the buffers hold none of the index. Until they are full, each page's first use is a read.

use super::clock::{BufferShare, MAX_USAGE};
use super::expected::chance_of_any;

/// Leaves whose numbers of items differ by less than this are taken as one class.
const CLASS_WIDTH: usize = 16;
/// A page with this many uses in a turn never leaves.
const ALWAYS_USED: f64 = 30.0;
/// Halvings in the search for the turn, between one insert and as many as there are rows.
const SEARCH_STEPS: u32 = 24;

/// Pages that are used equally often.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Class {
    pages: f64,
    /// The share of the inserts that use one of them.
    rate: f64,
    is_leaf: bool,
}

/// The pages that inserts use, at one size of the index.
#[derive(Clone, Debug, PartialEq)]
pub struct HotSet {
    classes: Vec<Class>,
    rows: f64,
    splits_per_insert: f64,
    bulk_rows: f64,
    /// The leaves that the build made, and their parents.
    built: [f64; 2],
}

/// The turns for which a page stays after it was read, if it has `uses` in each on average.
fn turns_resident(uses: f64) -> f64 {
    const COUNTS: usize = MAX_USAGE as usize;
    let unused = libm::exp(-uses);
    // The chance of more than `n` uses in a turn.
    let (mut more_than, mut exactly, mut rest) = ([0.0; COUNTS], unused, 1.0);
    for (n, chance) in more_than.iter_mut().enumerate() {
        rest -= exactly;
        *chance = rest;
        exactly *= uses / (n + 1) as f64;
    }
    // The turns until a page that the hand has left at some count is left at one less. Each time that
    // it climbs instead, it has to come down through all counts between.
    let mut descent = [0.0; COUNTS];
    for count in (0..COUNTS).rev() {
        let detours: f64 = (count + 1..COUNTS).map(|above| more_than[above - count] * descent[above]).sum();
        descent[count] = (1.0 + detours) / unused;
    }
    descent[1] + descent[0]
}

/// The share of the time for which such a page is not in buffers. Once out, it waits 1 / `uses` turns.
fn absence(uses: f64) -> f64 {
    if uses > ALWAYS_USED { 0.0 } else { 1.0 / (1.0 + uses * turns_resident(uses)) }
}

impl HotSet {
    pub(super) fn new(leaves_by_items: &[f64], fanout: f64, bulk_rows: f64, built_leaves: f64) -> HotSet {
        let rows_in = |(items, leaves): (usize, &f64)| items as f64 * leaves;
        let rows = leaves_by_items.iter().enumerate().map(rows_in).sum::<f64>().max(1.0);
        let mut classes = Vec::new();
        for (class, leaves) in leaves_by_items.chunks(CLASS_WIDTH).enumerate() {
            let pages: f64 = leaves.iter().sum();
            let held: f64 = (class * CLASS_WIDTH..).zip(leaves).map(rows_in).sum();
            classes.extend((pages > 0.0).then(|| Class { pages, rate: held / pages / rows, is_leaf: true }));
        }
        let mut pages: f64 = leaves_by_items.iter().sum();
        while pages > 1.0 {
            pages = (pages / fanout).max(1.0);
            classes.push(Class { pages, rate: 1.0 / pages, is_leaf: false });
        }
        let splits_per_insert = leaves_by_items.iter().enumerate().next_back().map_or(0.0, rows_in) / rows;
        HotSet { classes, rows, splits_per_insert, bulk_rows, built: [built_leaves, built_leaves / fanout] }
    }

    /// The inserts in one turn of the hand.
    fn turn(&self, share: BufferShare) -> f64 {
        let buffers_taken = |turn: f64| {
            let resident = self.classes.iter().map(|class| class.pages * (1.0 - absence(class.rate * turn)));
            // A page of the table is never used again, and outlasts as many turns as its count.
            resident.sum::<f64>() + turn / f64::from(share.rows_per_heap_page) * f64::from(MAX_USAGE + 1)
        };
        let (mut short, mut long) = (1.0, self.rows);
        for _ in 0..SEARCH_STEPS {
            let middle = f64::sqrt(short * long);
            if buffers_taken(middle) > share.buffers.into() { long = middle } else { short = middle }
        }
        long
    }

    /// For the leaves and for the pages above them, the reads of one descent once the buffers are full.
    fn misses(&self, share: BufferShare) -> [f64; 2] {
        let (turn, mut misses) = (self.turn(share), [0.0; 2]);
        for class in &self.classes {
            misses[usize::from(!class.is_leaf)] += class.pages * class.rate * absence(class.rate * turn);
        }
        misses
    }

    /// Once the buffers are full. A split also wants the leaf's sibling.
    pub fn reads_per_insert(&self, share: BufferShare) -> f64 {
        let [leaves, above] = self.misses(share);
        leaves * (1.0 + self.splits_per_insert) + above
    }

    /// The reads while the index grows from one number of rows to another, both near this size.
    pub fn reads(&self, share: BufferShare, from: u64, to: u64) -> f64 {
        let (from, to) = (from as f64 - self.bulk_rows, to as f64 - self.bulk_rows);
        let mut reads = 0.0;
        let leaves: f64 = self.classes.iter().filter(|class| class.is_leaf).map(|class| class.pages).sum();
        let siblings = [(leaves - self.built[0], self.splits_per_insert), (0.0, 0.0)];
        for ((steady, built), (splits, split_rate)) in
            self.misses(share).into_iter().zip(self.built).zip(siblings)
        {
            // So many inserts after the build, with the siblings that their splits have wanted.
            let uses = |inserts: f64| {
                inserts + (splits + split_rate * (inserts + self.bulk_rows - self.rows)).max(0.0)
            };
            let first_uses = |inserts: f64| built * chance_of_any(uses(inserts) / built.max(1.0));
            // First uses die out, and the steady rate takes over where they fall below it.
            let uses_left = -built * libm::log(steady.max(f64::MIN_POSITIVE)) - uses(from);
            // `clamp` would bring the formatting of floats, for its panic, into the page's workers.
            let warm_at = (from + uses_left / (1.0 + split_rate)).max(from).min(to);
            reads += first_uses(warm_at) - first_uses(from) + steady * (1.0 + split_rate) * (to - warm_at);
        }
        reads
    }
}
