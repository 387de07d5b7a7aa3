//! Adding an item to a leaf (`_bt_findinsertloc` and `_bt_split` in `nbtinsert.c`).
//!
//! 1. If the item fits, it goes after its equals, since its heap TID is the highest so far.
//! 2. If not, the leaf is deduplicated, which may make room.
//! 3. Otherwise it splits. The left half keeps the block and gets a new high key, truncated as far as
//!    the cut allows. The right half gets a new block and the old high key.
//!
//! The caller then puts a copy of the new high key into the parent (see `upper.rs`). The server would
//! first try to delete dead items, but there are none here.

use crate::anatomy::Anatomy;
use crate::dedup::deduplicate;
use crate::engine::Settings;
use crate::page::{Item, free_space, truncate, used_bytes};
use crate::split::Overflow;

pub(crate) struct Split {
    pub right: Vec<Item>,
    /// The left half's new high key.
    pub pivot: Item,
    pub penalties: u32,
}

/// A pass of deduplication that merged something.
pub(crate) struct Merge {
    pub intervals: u32,
    /// What the leaf's items cost after it, without the new one.
    pub used: u32,
}

/// What it took to make room.
pub(crate) struct Insertion {
    pub merge: Option<Merge>,
    pub split: Option<Split>,
}

/// Adds `new` to the sorted `items` of a leaf. If the leaf splits, they become its left half, and
/// a `witness`, if there is one, is given the anatomy of the split.
pub(crate) fn insert(
    settings: &Settings,
    items: &mut Vec<Item>,
    high_key: Option<&Item>,
    new: Item,
    witness: Option<&mut Option<Anatomy>>,
) -> Insertion {
    let fits = |used: u32| free_space(used) >= new.size();
    let (mut used, mut merge) = (used_bytes(items, high_key), None);
    if settings.deduplicates() && !fits(used) {
        let intervals = deduplicate(items, &new);
        if intervals > 0 {
            used = used_bytes(items, high_key);
            merge = Some(Merge { intervals, used });
        }
    }
    let has_room = fits(used);
    let new_position = items.partition_point(|item| item.key <= new.key);
    items.insert(new_position, new);
    if has_room {
        return Insertion { merge, split: None };
    }
    let page = Overflow { items, new_position, high_key, is_leaf: true, settings };
    let ranking = page.rank();
    let pick = page.pick_for_row(&ranking, settings.policy, new.link, 0);
    let cut = usize::from(ranking.candidates[pick.rank].cut);
    if let Some(witness) = witness {
        *witness = Some(Anatomy::of(&page, ranking));
    }
    let pivot = truncate(settings.keys.kind.columns(), &items[cut - 1], &items[cut]);
    Insertion { merge, split: Some(Split { right: items.split_off(cut), pivot, penalties: pick.penalties }) }
}
