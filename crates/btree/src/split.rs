//! Where to split a full page (`_bt_findsplitloc` in `nbtsplitloc.c`).
//!
//! Every legal cut is ranked by how far it is from the wanted balance of free space. The best few
//! form an interval, and within it the cut with the lowest penalty wins: on a leaf the one whose
//! high key needs the fewest columns, above the leaves the one with the smallest pivot. Pages full
//! of duplicates fall back to two other strategies.

use serde::{Deserialize, Serialize};

use crate::engine::Settings;
use crate::keys::Key;
use crate::page::{INTERNAL_FILLFACTOR, Item, KEYLESS, LINE_POINTER, PIVOT_TID, USABLE_BYTES, keep};
use crate::sort::pg_qsort;

/// `BTREE_SINGLEVAL_FILLFACTOR`.
pub(crate) const SINGLE_VALUE_FILL: f64 = 0.96;

/// A page that has overflowed.
pub struct Overflow<'a> {
    /// The page's items with the new one among them, and without the high key.
    pub items: &'a [Item],
    pub new_position: usize,
    /// None on the rightmost page of a level.
    pub high_key: Option<&'a Item>,
    pub is_leaf: bool,
    pub settings: &'a Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    /// The number of items that go left.
    pub cut: u16,
    pub left_free: i16,
    pub right_free: i16,
    /// The distance from the wanted balance.
    pub delta: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    Default,
    /// The interval lies inside a run of duplicates, so any cut outside the run is preferred.
    ManyDuplicates,
    /// The page holds one value, which is expected to go on growing to the right.
    SingleValue,
    /// Keys ascend within a group, so the cut goes right after the new item.
    AfterNewItem,
}

/// All that is settled before one cut is picked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// Best balance first.
    pub candidates: Vec<Candidate>,
    /// The share of the page that should stay left; None for an even split.
    pub target: Option<f64>,
    /// How many of the first candidates may be picked.
    pub interval: usize,
    pub strategy: Strategy,
    /// A penalty good enough to stop looking.
    pub goal: u32,
}

impl Overflow<'_> {
    fn columns(&self) -> u32 {
        self.settings.keys.kind.columns()
    }

    fn keep(&self, left: usize, right: usize) -> u32 {
        keep(self.columns(), &self.items[left].key, &self.items[right].key)
    }

    /// `_bt_split_penalty`.
    pub fn penalty(&self, candidate: &Candidate) -> u32 {
        let cut = usize::from(candidate.cut);
        if self.is_leaf { self.keep(cut - 1, cut) } else { self.items[cut].cost() }
    }

    pub fn rank(&self) -> Ranking {
        let total: u32 = self.items.iter().map(Item::cost).sum();
        let old_bytes = total - self.items[self.new_position].cost();
        let mut candidates = self.candidates(total);
        let costs = candidates.iter().map(|c| self.items[usize::from(c.cut)].cost());
        let smallest = costs.min().expect("items of a third of a page always leave a legal cut");
        let fillfactor = f64::from(self.settings.fillfactor) / 100.0;

        let mut target = None;
        if self.high_key.is_none() {
            target = Some(if self.is_leaf { fillfactor } else { f64::from(INTERNAL_FILLFACTOR) / 100.0 });
        } else if self.is_leaf && self.ascends_locally(smallest, old_bytes) {
            let (q, m) = (self.new_position, self.items.len());
            if q == m - 1 || (q + 2) as f64 / (m + 1) as f64 > fillfactor {
                target = Some(fillfactor);
            } else if let Some(after) = candidates.iter().position(|c| usize::from(c.cut) == q + 1) {
                candidates.swap(0, after);
                return Ranking {
                    candidates,
                    target,
                    interval: 1,
                    strategy: Strategy::AfterNewItem,
                    goal: 0,
                };
            }
        }

        let all_cuts = cut_range(&candidates);
        sort_by_delta(&mut candidates, target);
        let interval = self.interval(&candidates, old_bytes);
        let mut ranking =
            Ranking { candidates, target, interval, strategy: Strategy::Default, goal: smallest };
        if self.is_leaf {
            self.choose_strategy(&mut ranking, all_cuts);
        }
        ranking
    }

    /// `_bt_recsplitloc` for every cut, left to right.
    fn candidates(&self, total: u32) -> Vec<Candidate> {
        let right_space = (USABLE_BYTES - self.high_key.map_or(0, Item::cost)) as i32;
        let mut left_bytes = 0;
        let mut found = Vec::with_capacity(self.items.len());
        for (before, pair) in self.items.windows(2).enumerate() {
            left_bytes += pair[0].cost() as i32;
            // The first item on the right stands in for the left page's future high key.
            let first_right = pair[1].cost() as i32;
            let mut left_free = USABLE_BYTES as i32 - left_bytes - first_right;
            let mut right_free = right_space - (total as i32 - left_bytes);
            if self.is_leaf {
                left_free -= i32::from(PIVOT_TID);
                // The server does not bother to look for a posting list in a small item.
                if first_right > 64 {
                    left_free += pair[1].posting_bytes() as i32;
                }
            } else {
                right_free += first_right - i32::from(KEYLESS) - LINE_POINTER as i32;
            }
            if left_free >= 0 && right_free >= 0 {
                found.push(Candidate {
                    cut: before as u16 + 1,
                    left_free: left_free as i16,
                    right_free: right_free as i16,
                    delta: 0,
                });
            }
        }
        found
    }

    /// `_bt_afternewitemoff`: whether the new item continues an ascending run within a group.
    fn ascends_locally(&self, smallest: u32, old_bytes: u32) -> bool {
        let (q, m) = (self.new_position, self.items.len());
        let new = &self.items[q];
        let small_and_alike =
            new.cost() <= 28 && new.cost() == smallest && new.cost() * (m as u32 - 1) == old_bytes;
        if q == 0 || !small_and_alike || !(2..=self.columns()).contains(&self.keep(q - 1, q)) {
            return false;
        }
        let (before, per_page) = (&self.items[q - 1], self.settings.keys.kind.heap_rows_per_page());
        let (block, new_block) = (before.link / per_page, new.link / per_page);
        let neighbours = block == new_block || (block + 1 == new_block && new.link.is_multiple_of(per_page));
        q == m - 1 || (before.tids == 1 && neighbours)
    }

    /// `_bt_defaultinterval`.
    fn interval(&self, ranked: &[Candidate], old_bytes: u32) -> usize {
        if self.settings.version_12 {
            return (ranked.len() / 20).clamp(1, if self.is_leaf { 9 } else { 18 });
        }
        let tolerance = (f64::from(old_bytes) * if self.is_leaf { 0.05 } else { 0.075 }) as u16;
        let best = ranked[0];
        let near = |c: &&Candidate| {
            c.left_free.abs_diff(best.left_free) <= tolerance
                && c.right_free.abs_diff(best.right_free) <= tolerance
        };
        ranked.iter().take_while(near).count()
    }

    /// `_bt_strategy`, for a leaf.
    fn choose_strategy(&self, ranking: &mut Ranking, all_cuts: (usize, usize)) {
        let columns = self.columns();
        let (low, high) = cut_range(&ranking.candidates[..ranking.interval]);
        ranking.goal = self.keep(low - 1, high);
        if ranking.goal <= columns {
            return;
        }
        let new = &self.items[self.new_position];
        if self.keep(all_cuts.0 - 1, all_cuts.1) <= columns {
            ranking.strategy = Strategy::ManyDuplicates;
            ranking.interval = ranking.candidates.len();
            ranking.goal = columns;
        } else if self.high_key.is_none_or(|high_key| high_key.key != new.key) {
            ranking.strategy = Strategy::SingleValue;
            ranking.target = Some(SINGLE_VALUE_FILL);
            ranking.interval = 1;
            sort_by_delta(&mut ranking.candidates, ranking.target);
        }
    }
}

fn cut_range(candidates: &[Candidate]) -> (usize, usize) {
    let cuts = candidates.iter().map(|c| usize::from(c.cut));
    cuts.fold((usize::MAX, 0), |(low, high), cut| (low.min(cut), high.max(cut)))
}

/// `_bt_deltasortsplits`.
fn sort_by_delta(candidates: &mut [Candidate], target: Option<f64>) {
    for c in candidates.iter_mut() {
        c.delta = match target {
            Some(f) => {
                ((f * f64::from(c.left_free) - (1.0 - f) * f64::from(c.right_free)) as i16).unsigned_abs()
            }
            None => c.left_free.abs_diff(c.right_free),
        };
    }
    pg_qsort(candidates, |c| u32::from(c.delta));
}

/// An overflowing leaf of distinct keys of one column and one size. All such leaves rank their
/// cuts alike, wherever the new item falls.
pub struct FullLeaf {
    settings: Settings,
    items: Vec<Item>,
    high_key: Option<Item>,
}

impl FullLeaf {
    pub fn new(settings: Settings, rightmost: bool) -> FullLeaf {
        let size = settings.keys.kind.item_sizes().0;
        let item = |n: u32| Item::plain(Key { high: u64::from(n), ..Key::default() }, size, n);
        let count = USABLE_BYTES / item(0).cost() + u32::from(rightmost);
        FullLeaf {
            settings,
            items: (0..count).map(item).collect(),
            high_key: (!rightmost).then(|| item(count)),
        }
    }

    pub fn overflow(&self) -> Overflow<'_> {
        Overflow {
            items: &self.items,
            new_position: 0,
            high_key: self.high_key.as_ref(),
            is_leaf: true,
            settings: &self.settings,
        }
    }
}
