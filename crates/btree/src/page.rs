//! Pages, items and their sizes. All figures follow from the server's structs.

use crate::keys::Key;

pub const PAGE_BYTES: u32 = 8192;
/// A page less its 24-byte header and the B-tree's 16-byte special space.
pub const USABLE_BYTES: u32 = 8152;
pub(crate) const LINE_POINTER: u32 = 4;
/// A bare `IndexTupleData`: what is left of the first entry of an internal page.
pub(crate) const KEYLESS: u16 = 8;
/// What a heap TID adds to a pivot, with its padding.
pub(crate) const PIVOT_TID: u16 = 8;
/// `BTREE_NONLEAF_FILLFACTOR`.
pub(crate) const INTERNAL_FILLFACTOR: u32 = 70;

const fn align(bytes: u32) -> u16 {
    bytes.next_multiple_of(8) as u16
}

pub(crate) const fn plain_size(column_bytes: u32) -> u16 {
    align(8 + column_bytes)
}

/// pageinspect's `free_size` for a page whose items cost `used` bytes.
pub(crate) fn free_space(used: u32) -> u32 {
    USABLE_BYTES.saturating_sub(used + LINE_POINTER)
}

/// A leaf item, a posting list or a pivot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    /// On a leaf, the last row under this key. In an internal page, the child's id.
    pub link: u32,
    /// The size without a posting list.
    pub key_size: u16,
    /// Heap TIDs held. Only their number matters, because TIDs only ever rise.
    pub tids: u16,
}

impl Item {
    pub(crate) fn plain(key: Key, key_size: u16, link: u32) -> Item {
        Item { key, link, key_size, tids: 1 }
    }

    #[inline]
    pub(crate) fn size_with(&self, tids: u32) -> u32 {
        match tids {
            1 => u32::from(self.key_size),
            _ => (u32::from(self.key_size) + 6 * tids).next_multiple_of(8),
        }
    }

    #[inline]
    pub fn size(&self) -> u32 {
        self.size_with(u32::from(self.tids))
    }

    /// The size with the line pointer.
    #[inline]
    pub fn cost(&self) -> u32 {
        self.size() + LINE_POINTER
    }

    pub(crate) fn posting_bytes(&self) -> u32 {
        self.size() - u32::from(self.key_size)
    }
}

/// The bytes that `items` and a high key take of a page.
pub(crate) fn used_bytes(items: &[Item], high_key: Option<&Item>) -> u32 {
    items.iter().chain(high_key).map(Item::cost).sum()
}

/// The number of the first column in which two keys differ, or one more than there are columns
/// (`_bt_keep_natts_fast`).
#[inline]
pub(crate) fn keep(columns: u32, x: &Key, y: &Key) -> u32 {
    if x.group != y.group {
        1
    } else if x != y {
        columns
    } else {
        columns + 1
    }
}

/// Suffix truncation (`_bt_truncate`): the shortest pivot that separates two leaf items.
pub(crate) fn truncate(columns: u32, last_left: &Item, first_right: &Item) -> Item {
    let kept = keep(columns, &last_left.key, &first_right.key);
    let key = first_right.key;
    if kept < columns {
        // A missing column sorts before every value, as these zeros do.
        Item::plain(Key { high: 0, low: 0, ..key }, plain_size(4), 0)
    } else {
        let tid = if kept > columns { PIVOT_TID } else { 0 };
        Item::plain(key, first_right.key_size + tid, 0)
    }
}

/// Puts items that are in TID order into index order.
#[inline(never)]
pub(crate) fn sort_items(items: &mut [Item]) {
    items.sort_by_key(|item| item.key);
}
