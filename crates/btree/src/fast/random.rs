//! Shortcuts for uniformly random keys, which are all distinct and of one size.
//!
//! - A table indexed by a key's leading bits replaces the descent. It names a leaf at or just left
//!   of the right one, and the insert moves right from there, as in any B-link tree.
//! - Every full leaf ranks its cuts alike, so the ranking is made once. A split then needs only the
//!   key at the cut, which a selection finds without sorting.

use super::Fast;
use super::leaves::Leaves;
use crate::page::{Item, LINE_POINTER};
use crate::split::{FullLeaf, Ranking};

/// Keys are routed this many at a time, so that their cache misses overlap. Found by trial.
const BATCH: usize = 64;
/// The table has at least this many entries per leaf. Found by trial.
const ENTRIES_PER_LEAF: usize = 2;
/// Spares a small index its many first rebuilds. A guess.
const MIN_ENTRIES: usize = 1024;

#[derive(Default)]
pub(super) struct Shortcuts {
    table: Vec<u32>,
    shift: u32,
    /// The two rankings, each made when first needed.
    inner: Option<(FullLeaf, Ranking)>,
    rightmost: Option<(FullLeaf, Ranking)>,
    /// Each row of the splitting leaf under the 32 bits of its key that tell most apart.
    packed: Vec<u64>,
}

impl Shortcuts {
    fn rebuild(&mut self, leaves: &Leaves) {
        let entries = (leaves.len() * ENTRIES_PER_LEAF).next_power_of_two().max(MIN_ENTRIES);
        self.shift = 64 - entries.trailing_zeros();
        let mut id = 0;
        let entry = |entry: u64| {
            while leaves.heads[id as usize].bound < entry << self.shift {
                id = leaves.heads[id as usize].right;
            }
            id
        };
        self.table = (0..entries as u64).map(entry).collect();
    }

    pub fn note_split(&mut self, leaves: &Leaves, left: u32, right: u32) {
        if !self.table.is_empty() {
            let entry = |id: u32| (leaves.heads[id as usize].bound >> self.shift) as usize;
            self.table[entry(left) + 1..entry(right) + 1].fill(right);
        }
    }
}

impl Fast {
    /// Inserts one batch, but no row from `limit` on.
    pub(super) fn insert_random(&mut self, limit: u32) {
        if self.shortcuts.table.len() < self.leaves.len() * ENTRIES_PER_LEAF {
            self.shortcuts.rebuild(&self.leaves);
        }
        let keys = self.settings.keys;
        let cost = u32::from(keys.kind.smallest_item()) + LINE_POINTER;
        let first = self.rows;
        let mut batch = [(0, 0); BATCH];
        let batch = &mut batch[..BATCH.min((limit - first) as usize)];
        for ((high, id), row) in batch.iter_mut().zip(first..) {
            *high = keys.random_high(row);
            *id = self.shortcuts.table[(*high >> self.shortcuts.shift) as usize];
        }
        for (high, id) in batch.iter_mut() {
            let head = &self.leaves.heads[*id as usize];
            *id = std::hint::select_unpredictable(*high > head.bound, head.right, *id);
        }
        for (&(high, mut id), row) in batch.iter().zip(first..) {
            let mut head = &self.leaves.heads[id as usize];
            while high > head.bound {
                id = head.right;
                head = &self.leaves.heads[id as usize];
            }
            // Where the leading bits tie, only the whole keys can tell.
            if high == head.bound || !(self.append(id, row, cost) || self.split_random(id, row)) {
                self.rows = row;
                self.insert(None);
            }
        }
        self.rows = first + batch.len() as u32;
    }

    /// Splits a full leaf, unless the keys at the cut are too close to tell apart.
    #[inline(never)]
    fn split_random(&mut self, id: u32, row: u32) -> bool {
        let settings = self.settings;
        let rightmost = self.leaves.high_key(id).is_none();
        let known = if rightmost { &mut self.shortcuts.rightmost } else { &mut self.shortcuts.inner };
        let (page, ranking) = known.get_or_insert_with(|| {
            let page = FullLeaf::new(settings, rightmost);
            let ranking = page.overflow().rank();
            (page, ranking)
        });
        let pick = page.overflow().pick_for_row(ranking, settings.policy, row, 0);
        let cut = usize::from(ranking.candidates[pick.rank].cut);

        let mut packed = std::mem::take(&mut self.shortcuts.packed);
        let rows = self.leaves.rows(id);
        packed.clear();
        packed.extend(rows.iter().map(|row| settings.keys.random_high(*row)));
        packed.push(settings.keys.random_high(row));
        let bound = self.leaves.heads[id as usize].bound;
        let spread = packed.iter().fold(0, |bits, high| bits | (bound - high));
        let shift = 32_u32.saturating_sub(spread.leading_zeros());
        let pack = |high: u64, row: u32| !((bound - high) >> shift) << 32 | u64::from(row);
        for (slot, row) in packed.iter_mut().zip(rows) {
            *slot = pack(*slot, *row);
        }
        packed[rows.len()] = pack(packed[rows.len()], row);

        let at_cut = *packed.select_nth_unstable(cut).1;
        let clear = packed.iter().filter(|x| *x >> 32 == at_cut >> 32).count() == 1;
        if clear {
            let (new, pivot) =
                (settings.keys.item(row), Item { link: 0, ..settings.keys.item(at_cut as u32) });
            if let Some(traffic) = &mut self.traffic {
                traffic.descend_to(id);
            }
            let right = self.leaves.split_off(id, self.upper.new_block(), pivot);
            for (id, half) in [(id, &packed[..cut]), (right, &packed[cut..])] {
                self.leaves.write_rows(id, half.iter().map(|x| *x as u32), half.len() as u32 * new.cost());
            }
            self.finish_split(id, &new, pivot, pick.penalties);
        }
        self.shortcuts.packed = packed;
        clear
    }
}
