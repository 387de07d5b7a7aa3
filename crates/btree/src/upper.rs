//! The levels above the leaves, and the numbering of blocks. Both exact engines use these.
//!
//! An internal page holds one entry for each child: a pivot, which is a lower bound for that child, and
//! a downlink. A search follows the last entry that is not above its key (`_bt_search`).
//!
//! When a child splits, its new high key is put into the parent as the entry of the right half
//! (`_bt_insert_parent`). The parent may split in turn. There nothing is truncated: the first entry of
//! the right half moves up whole, and leaves only its downlink behind. If the root splits, a new root
//! with two entries makes the tree one level taller.
//!
//! The server remembers its way down in a stack. We descend again, which only a split has to pay for.

use crate::engine::{Layout, PageStats, Settings};
use crate::keys::Key;
use crate::page::{ITEM_HEADER, Item, PageKind, free_space, used_bytes};
use crate::split::Overflow;
use crate::traffic::{Changed, SplitPages, Traffic};

/// A page with its items in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Page {
    pub block: u32,
    pub items: Vec<Item>,
    pub high_key: Option<Item>,
}

impl Page {
    pub fn used(&self) -> u32 {
        used_bytes(&self.items, self.high_key.as_ref())
    }

    pub fn stats(&self, kind: PageKind) -> PageStats {
        PageStats {
            block: self.block,
            items: (self.items.len() + usize::from(self.high_key.is_some())) as u32,
            free: free_space(self.used()),
            high_key: self.high_key.as_ref().map_or(0, Item::size),
            tids: match kind {
                PageKind::Leaf => self.items.iter().map(|item| u32::from(item.tids)).sum(),
                PageKind::Internal => 0,
            },
        }
    }

    /// The position of the downlink to follow. The first one has no key and takes the rest.
    fn position(&self, key: &Key) -> usize {
        self.items[1..].partition_point(|item| item.key <= *key)
    }
}

/// The entry that opens an internal page.
pub(crate) fn keyless(link: u32) -> Item {
    Item::plain(Key::default(), ITEM_HEADER, link)
}

/// Pages are named by ids, which count from 0 on each level in order of creation. Id 0 is always
/// the leftmost page, since the left half of a split keeps its place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Upper {
    /// `levels[0]` holds the parents of the leaves, and the last level holds the root alone.
    pub levels: Vec<Vec<Page>>,
    /// The highest block in use. Block 0 is the metapage.
    pub last_block: u32,
}

impl Upper {
    pub fn new_block(&mut self) -> u32 {
        self.last_block += 1;
        self.last_block
    }

    /// The id of the page on `level` (0 for the leaves) that `key` belongs to (`_bt_search`).
    pub fn descend(&self, key: &Key, level: usize) -> u32 {
        self.levels[level..].iter().rev().fold(0, |id, pages| {
            let page = &pages[id as usize];
            page.items[page.position(key)].link
        })
    }

    /// Links in the right half of the leaf that split when `new` was inserted
    /// (`_bt_insert_parent`). `pivot` already points at it.
    pub fn insert_pivot(
        &mut self,
        settings: &Settings,
        new: &Item,
        mut pivot: Item,
        mut traffic: Option<&mut Traffic>,
    ) {
        for level in 0..self.levels.len() {
            let id = self.descend(&new.key, level + 1) as usize;
            let right_id = self.levels[level].len() as u32;
            let page = &mut self.levels[level][id];
            let fits = free_space(page.used()) >= pivot.size();
            let new_position = page.position(&new.key) + 1;
            page.items.insert(new_position, pivot);
            if fits {
                if let Some(traffic) = traffic {
                    traffic.log_downlink(Changed::of(page), pivot.size());
                }
                return;
            }
            let overflow = Overflow {
                items: &page.items,
                new_position,
                high_key: page.high_key.as_ref(),
                is_leaf: false,
                settings,
            };
            let ranking = overflow.rank();
            let pick = overflow.pick_for_row(&ranking, settings.policy, new.link, level + 1);
            let mut items = page.items.split_off(usize::from(ranking.candidates[pick.rank].cut));
            let new_on_left = if new_position < page.items.len() { pivot.size() } else { 0 };
            pivot = Item { link: right_id, ..items[0] };
            items[0] = keyless(items[0].link);
            let high_key = page.high_key.replace(pivot);
            let block = self.new_block();
            self.levels[level].push(Page { block, items, high_key });
            if let Some(traffic) = &mut traffic {
                self.report_split(traffic, level, id, pivot.size() + new_on_left);
            }
        }
        let root = Page { block: self.new_block(), items: vec![keyless(0), pivot], high_key: None };
        if let Some(traffic) = traffic {
            traffic.log_new_root(root.block, pivot.size());
            traffic.adopt_children(self, self.levels.len(), &root);
        }
        self.levels.push(vec![root]);
    }

    /// Page `id` of `levels[level]` has split, and the level above does not know yet.
    fn report_split(&self, traffic: &mut Traffic, level: usize, id: usize, left_data: u32) {
        let pages = &self.levels[level];
        let right = &pages[pages.len() - 1];
        // This is rare enough to do without links between siblings.
        let old_sibling =
            self.ids_in_order(level + 1).into_iter().skip_while(|other| *other as usize != id).nth(1);
        traffic.log_split(&SplitPages {
            left: Changed::of(&pages[id]),
            left_data,
            right_block: right.block,
            right_data: right.items.iter().chain(&right.high_key).map(Item::size).sum(),
            old_sibling: old_sibling.map(|sibling| Changed::of(&pages[sibling as usize])),
            is_leaf: false,
        });
        traffic.adopt_children(self, level, right);
    }

    /// The pages of `level` (0 for the leaves) from left to right.
    pub fn ids_in_order(&self, level: usize) -> Vec<u32> {
        let root = if self.last_block == 0 { Vec::new() } else { vec![0] };
        self.levels[level..].iter().rev().fold(root, |ids, pages| {
            ids.iter().flat_map(|id| &pages[*id as usize].items).map(|item| item.link).collect()
        })
    }

    pub fn pages(&self) -> usize {
        self.levels.iter().map(Vec::len).sum()
    }

    pub fn layout(&self, leaf: impl Fn(u32) -> PageStats) -> Layout {
        if self.last_block == 0 {
            return Layout::default();
        }
        let mut levels = vec![self.ids_in_order(0).into_iter().map(leaf).collect()];
        for (pages, level) in self.levels.iter().zip(1..) {
            let stats = |id: u32| pages[id as usize].stats(PageKind::Internal);
            levels.push(self.ids_in_order(level).into_iter().map(stats).collect());
        }
        Layout { levels }
    }
}
