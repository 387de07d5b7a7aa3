//! Leaves stored as row numbers in order of arrival. What every insert reads is kept apart from what
//! only a split needs, so that more of it stays in the processor's cache.

use crate::engine::{PageStats, Settings};
use crate::keys::Keys;
use crate::page::{Item, LINE_POINTER, USABLE_BYTES, free_space, sort_items, used_bytes};
use crate::traffic::{Changed, SplitPages};
use crate::upper::Page;

/// Slots come in chunks, because one growing array would need twice its size while it moves.
const LEAVES_PER_CHUNK: usize = 256;

/// The 16 bytes of a leaf that every insert reads.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// `high` of the high key; the largest value on the rightmost leaf.
    pub bound: u64,
    pub right: u32,
    pub len: u16,
    room: u16,
}

impl Head {
    pub fn used(&self) -> u32 {
        USABLE_BYTES - u32::from(self.room)
    }
}

struct Rest {
    block: u32,
    high_key: Option<Item>,
    /// The TIDs of the first items, if any of them is a posting list.
    tids: Vec<u16>,
}

pub(super) struct Leaves {
    pub heads: Vec<Head>,
    rest: Vec<Rest>,
    chunks: Vec<Vec<u32>>,
    capacity: usize,
    pub used_bytes: u64,
    pub high_key_bytes: u64,
}

impl Leaves {
    /// The most items that a leaf can hold.
    pub fn capacity(settings: &Settings) -> usize {
        (USABLE_BYTES / (u32::from(settings.keys.kind.smallest_item()) + LINE_POINTER)) as usize
    }

    pub fn new(settings: &Settings) -> Leaves {
        Leaves {
            heads: Vec::new(),
            rest: Vec::new(),
            chunks: Vec::new(),
            capacity: Self::capacity(settings),
            used_bytes: 0,
            high_key_bytes: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn high_key(&self, id: u32) -> Option<&Item> {
        self.rest[id as usize].high_key.as_ref()
    }

    pub fn as_changed(&self, id: u32) -> Changed {
        Changed { block: self.rest[id as usize].block, used: self.heads[id as usize].used() }
    }

    /// The pages of the split that `new` has just caused on leaf `id`.
    pub fn as_split(&self, id: u32, new: &Item) -> SplitPages {
        let right = self.heads[id as usize].right;
        let (head, has_sibling) = (&self.heads[right as usize], self.high_key(right).is_some());
        let new_on_left = if self.rows(id).contains(&new.link) { new.size() } else { 0 };
        SplitPages {
            left: self.as_changed(id),
            left_data: self.high_key(id).map_or(0, Item::size) + new_on_left,
            right_block: self.rest[right as usize].block,
            right_data: head.used() - LINE_POINTER * (u32::from(head.len) + u32::from(has_sibling)),
            old_sibling: has_sibling.then(|| self.as_changed(head.right)),
            is_leaf: true,
        }
    }

    #[inline]
    fn place(&self, id: u32) -> (usize, usize) {
        (id as usize / LEAVES_PER_CHUNK, id as usize % LEAVES_PER_CHUNK * self.capacity)
    }

    pub fn rows(&self, id: u32) -> &[u32] {
        let (chunk, start) = self.place(id);
        &self.chunks[chunk][start..start + usize::from(self.heads[id as usize].len)]
    }

    /// Adds a row if its item fits.
    #[inline]
    pub fn append(&mut self, id: u32, row: u32, cost: u32) -> bool {
        let (chunk, start) = self.place(id);
        let head = &mut self.heads[id as usize];
        if u32::from(head.room) < cost {
            return false;
        }
        self.chunks[chunk][start + usize::from(head.len)] = row;
        head.len += 1;
        head.room -= cost as u16;
        self.used_bytes += u64::from(cost);
        true
    }

    fn add(&mut self, block: u32, right: u32, high_key: Option<Item>) -> u32 {
        if self.len().is_multiple_of(LEAVES_PER_CHUNK) {
            self.chunks.push(vec![0; LEAVES_PER_CHUNK * self.capacity]);
        }
        let bound = high_key.map_or(u64::MAX, |item| item.key.high);
        self.heads.push(Head { bound, right, len: 0, room: USABLE_BYTES as u16 });
        self.rest.push(Rest { block, high_key, tids: Vec::new() });
        self.len() as u32 - 1
    }

    /// Adds a leaf to the right of all others.
    pub fn push(&mut self, page: &Page) {
        let id = self.add(page.block, self.len() as u32 + 1, page.high_key);
        self.high_key_bytes += u64::from(page.high_key.as_ref().map_or(0, Item::size));
        self.write(id, &page.items);
    }

    /// Adds an empty right sibling, which takes over the high key. Both halves are written next.
    pub fn split_off(&mut self, id: u32, block: u32, pivot: Item) -> u32 {
        let old = self.rest[id as usize].high_key.replace(pivot);
        let right = self.add(block, self.heads[id as usize].right, old);
        let head = &mut self.heads[id as usize];
        (head.bound, head.right) = (pivot.key.high, right);
        self.high_key_bytes += u64::from(pivot.size());
        right
    }

    pub fn read(&self, id: u32, keys: &Keys) -> Page {
        let rest = &self.rest[id as usize];
        let mut items = Vec::with_capacity(self.capacity + 1);
        items.extend(self.rows(id).iter().map(|row| keys.item(*row)));
        for (item, tids) in items.iter_mut().zip(&rest.tids) {
            item.tids = *tids;
        }
        sort_items(&mut items);
        Page { block: rest.block, items, high_key: rest.high_key }
    }

    pub fn write(&mut self, id: u32, items: &[Item]) {
        self.write_rows(id, items.iter().map(|item| item.link), used_bytes(items, None));
        let lists = items.iter().rposition(|item| item.tids > 1).map_or(0, |last| last + 1);
        self.rest[id as usize].tids = items[..lists].iter().map(|item| item.tids).collect();
    }

    /// Replaces the rows of a leaf. Their items cost `bytes` in all.
    pub fn write_rows(&mut self, id: u32, rows: impl ExactSizeIterator<Item = u32>, bytes: u32) {
        let used = bytes + self.high_key(id).map_or(0, Item::cost);
        let (chunk, start) = self.place(id);
        let head = &mut self.heads[id as usize];
        self.used_bytes = self.used_bytes + u64::from(used) - u64::from(head.used());
        (head.len, head.room) = (rows.len() as u16, (USABLE_BYTES - used) as u16);
        for (slot, row) in self.chunks[chunk][start..].iter_mut().zip(rows) {
            *slot = row;
        }
    }

    pub fn stats(&self, id: u32) -> PageStats {
        let (head, rest) = (&self.heads[id as usize], &self.rest[id as usize]);
        let further_tids: u32 = rest.tids.iter().map(|tids| u32::from(tids - 1)).sum();
        PageStats {
            block: rest.block,
            items: u32::from(head.len) + u32::from(rest.high_key.is_some()),
            free: free_space(head.used()),
            high_key: rest.high_key.as_ref().map_or(0, Item::size),
            tids: u32::from(head.len) + further_tids,
        }
    }
}
