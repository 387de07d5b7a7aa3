//! Merging equal keys into posting lists (`_bt_dedup_pass`), the last resort before a split.

use crate::page::{Item, PIVOT_TID, USABLE_BYTES};
use crate::split::SINGLE_VALUE_FILL;

/// Half of `BTMaxItemSize`, so that a page of posting lists still has cuts to choose from.
const MAX_POSTING_LIST: u32 = 1352;

/// One pass over a leaf's items. `new` is the item that did not fit; it is not merged.
pub(crate) fn deduplicate(items: &mut Vec<Item>, new: &Item) {
    // A page of one value is about to be split at 96%. The pass leaves its last items unmerged,
    // so that the split has a cut there.
    let single_value =
        [items.first(), items.last()].iter().all(|item| item.is_some_and(|item| item.key == new.key));
    let mut cap = MAX_POSTING_LIST;
    let mut full_lists = 0;
    let mut open = 0;
    for next in 1..items.len() {
        let (item, group) = (items[next], &mut items[open]);
        if item.key == group.key && full_lists < 6 {
            if group.size_with(u32::from(group.tids + item.tids)) <= cap {
                group.tids += item.tids;
                group.link = item.link;
                continue;
            }
            full_lists += u32::from(single_value && group.tids > 50);
        }
        if full_lists == 5 {
            let room = USABLE_BYTES - new.cost() - u32::from(PIVOT_TID);
            cap = cap.saturating_sub((f64::from(room) * (1.0 - SINGLE_VALUE_FILL)) as u32);
        }
        open += 1;
        items[open] = item;
    }
    items.truncate(open + 1);
}
