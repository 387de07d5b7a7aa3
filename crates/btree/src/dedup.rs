//! Merging equal keys into posting lists (`_bt_dedup_pass` in `nbtdedup.c`), from version 13 on.
//!
//! Three rows with the `int8` key 7 cost 60 bytes as three items, and 44 as one posting list. Each
//! further row then adds 6 bytes, and not 20. The server merges only when a leaf is about to split,
//! in one pass from left to right. If that frees enough, the split is put off.
//!
//! # A page of one value
//!
//! Such a page will in the end be split so that 96% stays left (`Strategy::SingleValue`). But a cut
//! cannot fall inside a posting list, and six full lists would fill the page. So the pass prepares
//! that cut: it makes the sixth list smaller, and leaves what comes after it unmerged.
//!
//! ```text
//! | list 1 | list 2 | list 3 | list 4 | list 5 | list 6 |.|.|.|.|
//!                                                       ^ 96%
//! ```
//!
//! Left out: bottom-up deletion, which comes first on the server but finds only dead rows.

use crate::page::{BT_MAX_ITEM_SIZE, BTREE_SINGLEVAL_FILLFACTOR, Item, PIVOT_TID, USABLE_BYTES, share};

/// `maxpostingsize`. The server allows half of what would be legal, a sixth of a page, so that a page
/// of posting lists still has cuts to choose from.
const MAX_POSTING_SIZE: u32 = BT_MAX_ITEM_SIZE / 2;
/// Derived from that: the lists of this size that fill a page.
const FULL_LISTS_PER_PAGE: u32 = 6;
/// A list that cannot take the next item counts as full (`nmaxitems`) only with more TIDs than this.
/// Otherwise a few rows before a full list would count as one too. The server's number is arbitrary.
const MAX_TIDS_OF_SHORT_LIST: u16 = 50;

/// One pass over a leaf's items. `new` is the item that did not fit; it is not merged.
/// Gives the number of posting lists that it made or added to (`nintervals`).
pub(crate) fn deduplicate(items: &mut Vec<Item>, new: &Item) -> u32 {
    // `_bt_do_singleval`. The items are in order, so the two ends speak for all.
    let has_new_key = |item: Option<&Item>| item.is_some_and(|item| item.key == new.key);
    let single_value = has_new_key(items.first()) && has_new_key(items.last());
    let mut max_size = MAX_POSTING_SIZE;
    // This stays 0 unless the page has a single value.
    let mut full_lists = 0;
    // The items are merged in place. Those before `pending` are done, and it is the one that grows.
    let mut pending = 0;
    let (mut intervals, mut has_grown) = (0, false);
    for next in 1..items.len() {
        let (item, list) = (items[next], &mut items[pending]);
        if item.key == list.key && full_lists < FULL_LISTS_PER_PAGE {
            // `_bt_dedup_save_htid`. A posting list joins whole or not at all.
            if list.size_with(u32::from(list.tids + item.tids)) <= max_size {
                list.tids += item.tids;
                list.link = item.link;
                intervals += u32::from(!has_grown);
                has_grown = true;
                continue;
            }
            if single_value && list.tids > MAX_TIDS_OF_SHORT_LIST {
                full_lists += 1;
            }
        }
        if full_lists == FULL_LISTS_PER_PAGE - 1 {
            max_size = max_size.saturating_sub(left_free_by_split(new));
        }
        pending += 1;
        items[pending] = item;
        has_grown = false;
    }
    items.truncate(pending + 1);
    intervals
}

/// `_bt_singleval_fillfactor`: the bytes that the coming split will want free on the left page.
fn left_free_by_split(new: &Item) -> u32 {
    let beside_high_key = USABLE_BYTES - new.cost() - u32::from(PIVOT_TID);
    (f64::from(beside_high_key) * (1.0 - share(BTREE_SINGLEVAL_FILLFACTOR))) as u32
}
