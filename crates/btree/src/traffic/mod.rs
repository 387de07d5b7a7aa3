//! What an index's inserts cost beyond its size: the WAL that they write, and the pages that they read.
//!
//! An insert reads one page on each level, and changes the leaf. A split also changes the old right
//! sibling, whose link to the left must follow, and the parent. Ordered keys meet the same few pages again
//! and again. Random keys meet a different leaf each time, which has to be in shared buffers (`clock`), and
//! which is logged whole if it has not changed since the last checkpoint (`wal`).
//!
//! The [`Fast`](crate::Fast) engine reports each of these steps to a [`Traffic`], while it has one.
//! [`Writer`] drives that across a checkpoint, and [`Expected`] gives the same figures without any rows.
//!
//! The server skips the descent while keys keep going to the rightmost leaf. We do not, which changes no
//! count, since those pages are in buffers either way.

mod clock;
mod expected;
mod residence;
mod wal;
mod writer;

pub use clock::BufferShare;
use clock::Clock;
pub use expected::Expected;
pub use residence::HotSet;
pub use wal::Wal;
use wal::{DEDUP_INTERVAL, METADATA, Record, image_length};
pub use writer::{LeafHistory, Stretch, Writer};

use crate::page::ITEM_HEADER;
use crate::upper::{Page, Upper};

/// The parent of the root. It is the metapage's number.
const NO_PARENT: u32 = 0;

#[derive(Clone, Copy)]
struct PageState {
    parent: u32,
    /// The insert, counted from 1 at the checkpoint, that first changed it. 0 while it is clean.
    dirtied_by: u32,
}

/// A page that was there before a change, as the change leaves it.
#[derive(Clone, Copy)]
pub(crate) struct Changed {
    pub block: u32,
    /// What its items cost.
    pub used: u32,
}

impl Changed {
    pub fn of(page: &Page) -> Changed {
        Changed { block: page.block, used: page.used() }
    }
}

/// What `_bt_split` logs.
pub(crate) struct SplitPages {
    pub left: Changed,
    /// Its new high key, and the new item if that went left.
    pub left_data: u32,
    pub right_block: u32,
    /// All of the new page's items, without line pointers.
    pub right_data: u32,
    pub old_sibling: Option<Changed>,
    pub is_leaf: bool,
}

pub(crate) struct Traffic {
    /// By block.
    pages: Vec<PageState>,
    /// By a leaf's id.
    leaf_blocks: Vec<u32>,
    clock: Clock,
    /// These two are since the checkpoint.
    inserts: u32,
    wal: Wal,
}

impl Traffic {
    fn new(upper: &Upper, leaf_blocks: Vec<u32>, clock: Clock) -> Traffic {
        let pages = vec![PageState { parent: NO_PARENT, dirtied_by: 0 }; upper.last_block as usize + 1];
        let mut traffic = Traffic { pages, leaf_blocks, clock, inserts: 0, wal: Wal::default() };
        for (level, pages) in upper.levels.iter().enumerate() {
            for page in pages {
                traffic.adopt_children(upper, level, page);
            }
        }
        traffic
    }

    fn checkpoint(&mut self) {
        for page in &mut self.pages {
            page.dirtied_by = 0;
        }
        (self.inserts, self.wal, self.clock.reads) = (0, Wal::default(), 0);
    }

    /// Notes that `page`, of `upper.levels[level]`, is the parent of all that it links to.
    pub fn adopt_children(&mut self, upper: &Upper, level: usize, page: &Page) {
        for item in &page.items {
            let child = match level {
                0 => self.leaf_blocks[item.link as usize],
                _ => upper.levels[level - 1][item.link as usize].block,
            };
            self.pages[child as usize].parent = page.block;
        }
    }

    /// Starts an insert, and gives the block of its leaf.
    #[inline]
    pub fn descend_to(&mut self, leaf: u32) -> u32 {
        self.inserts += 1;
        self.clock.add_heap_row();
        let leaf = self.leaf_blocks[leaf as usize];
        let mut block = leaf;
        while block != NO_PARENT {
            self.clock.touch(block);
            block = self.pages[block as usize].parent;
        }
        leaf
    }

    /// A whole insert into a leaf that has room. It stays out of line, where it costs a plain run nothing.
    #[inline(never)]
    pub fn append(&mut self, leaf: u32, used: u32, item_size: u32) {
        let block = self.descend_to(leaf);
        self.log_insert(Changed { block, used }, item_size);
    }

    /// Logs the page's image if it was clean. Gives the bytes of `data` that the record then still needs.
    #[inline]
    fn data_unless_image(&mut self, page: Changed, data: u32) -> u32 {
        let state = &mut self.pages[page.block as usize];
        if state.dirtied_by > 0 {
            return data;
        }
        state.dirtied_by = self.inserts;
        self.wal.images += 1.0;
        self.wal.image_bytes += f64::from(image_length(page.used));
        0
    }

    /// Recovery makes a new page afresh (`REGBUF_WILL_INIT`), so it needs no image.
    fn add_page(&mut self, block: u32, parent: u32) {
        assert_eq!(block as usize, self.pages.len(), "pages are added in the order of their blocks");
        self.pages.push(PageState { parent, dirtied_by: self.inserts.max(1) });
        self.clock.extend(block);
    }

    #[inline]
    pub fn log_insert(&mut self, leaf: Changed, item_size: u32) {
        let length = Record::Insert.bare_length(1) + self.data_unless_image(leaf, item_size);
        self.wal.insert_bytes += f64::from(length);
    }

    pub fn log_dedup(&mut self, leaf: Changed, intervals: u32) {
        let length = Record::Dedup.bare_length(1) + self.data_unless_image(leaf, intervals * DEDUP_INTERVAL);
        self.wal.split_bytes += f64::from(length);
    }

    /// The record also names the child that split, to mark that split as complete.
    pub fn log_downlink(&mut self, parent: Changed, pivot_size: u32) {
        self.clock.touch(parent.block);
        let length = Record::Insert.bare_length(2) + self.data_unless_image(parent, pivot_size);
        self.wal.split_bytes += f64::from(length);
    }

    pub fn log_split(&mut self, split: &SplitPages) {
        self.add_page(split.right_block, self.pages[split.left.block as usize].parent);
        if split.is_leaf {
            self.leaf_blocks.push(split.right_block);
        }
        if let Some(sibling) = split.old_sibling {
            self.clock.touch(sibling.block);
            self.data_unless_image(sibling, 0);
        }
        // Above the leaves it names the child too.
        let pages = 2 + u32::from(split.old_sibling.is_some()) + u32::from(!split.is_leaf);
        let data = self.data_unless_image(split.left, split.left_data) + split.right_data;
        self.wal.split_bytes += f64::from(Record::Split.bare_length(pages) + data);
    }

    /// `_bt_newlevel`, whose record names the root, its left child and the metapage.
    pub fn log_new_root(&mut self, block: u32, pivot_size: u32) {
        self.add_page(block, NO_PARENT);
        let data = u32::from(ITEM_HEADER) + pivot_size + METADATA;
        self.wal.split_bytes += f64::from(Record::NewRoot.bare_length(3) + data);
    }

    /// `_bt_getroot` on an empty index, whose record names the leaf and the metapage.
    pub fn log_first_leaf(&mut self, block: u32) {
        self.add_page(block, NO_PARENT);
        self.leaf_blocks.push(block);
        self.wal.split_bytes += f64::from(Record::NewRoot.bare_length(2) + METADATA);
    }
}
