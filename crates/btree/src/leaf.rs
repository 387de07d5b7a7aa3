//! What happens to a leaf on which a new item does not fit (`_bt_findinsertloc`, `_bt_split`).

use serde::{Deserialize, Serialize};

use crate::dedup::deduplicate;
use crate::engine::Settings;
use crate::page::{Item, free_space, keep, truncate, used_bytes};
use crate::policy::Policy;
use crate::split::{Overflow, Ranking};

pub(crate) struct Split {
    pub right: Vec<Item>,
    /// The left half's new high key.
    pub pivot: Item,
    pub penalties: u32,
}

/// Adds `new` to the sorted `items` of a leaf. If the leaf splits, they become its left half.
pub(crate) fn insert(
    settings: &Settings,
    items: &mut Vec<Item>,
    high_key: Option<&Item>,
    new: Item,
    witness: Option<&mut Option<Anatomy>>,
) -> Option<Split> {
    let fits = |items: &[Item]| free_space(used_bytes(items, high_key)) >= new.size();
    if settings.deduplicates() && !fits(items) {
        deduplicate(items, &new);
    }
    let has_room = fits(items);
    let new_position = items.partition_point(|item| item.key <= new.key);
    items.insert(new_position, new);
    if has_room {
        return None;
    }
    let page = Overflow { items, new_position, high_key, is_leaf: true, settings };
    let ranking = page.rank();
    let pick = page.pick_for_row(&ranking, settings.policy, new.link, 0);
    let cut = usize::from(ranking.candidates[pick.rank].cut);
    if let Some(witness) = witness {
        *witness = Some(Anatomy::of(&page, ranking));
    }
    let pivot = truncate(settings.keys.kind.columns(), &items[cut - 1], &items[cut]);
    Some(Split { right: items.split_off(cut), pivot, penalties: pick.penalties })
}

/// One leaf split, laid open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anatomy {
    /// The row, from 0, whose insert caused the split.
    pub row: u32,
    pub columns: u32,
    pub rightmost: bool,
    /// The size and the number of heap TIDs of each item, the new one included.
    pub items: Vec<(u16, u16)>,
    pub new_position: usize,
    pub ranking: Ranking,
    /// The penalty of each ranked candidate.
    pub penalties: Vec<u32>,
    /// What each policy would do with this page.
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub policy: Policy,
    pub rank: usize,
    pub penalties: u32,
    pub high_key: String,
    pub high_key_size: u32,
}

impl Anatomy {
    fn of(page: &Overflow, ranking: Ranking) -> Anatomy {
        let keys = page.settings.keys;
        let (row, columns) = (page.items[page.new_position].link, keys.kind.columns());
        let outcome = |policy| {
            let pick = page.pick_for_row(&ranking, policy, row, 0);
            let cut = usize::from(ranking.candidates[pick.rank].cut);
            let (left, right) = (&page.items[cut - 1], &page.items[cut]);
            let per_page = keys.kind.heap_rows_per_page();
            let mut parts = vec![
                keys.last_column(&right.key),
                format!("TID ({},{})", left.link / per_page, left.link % per_page + 1),
            ];
            if columns == 2 {
                parts.insert(0, right.key.group.to_string());
            }
            parts.truncate(keep(columns, &left.key, &right.key) as usize);
            Outcome {
                policy,
                rank: pick.rank,
                penalties: pick.penalties,
                high_key: parts.join(", "),
                high_key_size: truncate(columns, left, right).size(),
            }
        };
        Anatomy {
            row,
            columns,
            rightmost: page.high_key.is_none(),
            items: page.items.iter().map(|item| (item.size() as u16, item.tids)).collect(),
            new_position: page.new_position,
            penalties: ranking.candidates.iter().map(|c| page.penalty(c)).collect(),
            outcomes: Policy::ALL.map(outcome).into(),
            ranking,
        }
    }
}
