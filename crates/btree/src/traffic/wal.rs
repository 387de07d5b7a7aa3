//! What changes to an index write to the WAL (`XLogRecordAssemble` in `xloginsert.c`, and `nbtxlog.h`).
//!
//! A record has a header, a few bytes about the change, and a reference to each page that it changes,
//! with the data to redo it there. But a crash can tear a page that is being written. So the first record
//! to change a page after a checkpoint holds an image of the whole page in place of that data. Only the
//! hole between the line pointers and the items is left out.
//!
//! ```text
//! | header | page reference | the new item | offset |      72 bytes, for a UUID
//! | header | page reference | image        | offset |      5,700 or so, for the first on its page
//! ```
//!
//! Every size is derived from the server's structs, and is pg_walinspect's `record_length`. That leaves out
//! the padding between records and the headers of the WAL's own pages. Left out too: `wal_compression`.

use crate::page::{PAGE_BYTES, USABLE_BYTES};

/// `XLogRecord`.
const RECORD_HEADER: u32 = 24;
/// `XLogRecordDataHeaderShort`.
const MAIN_DATA_HEADER: u32 = 2;
/// `RelFileLocator`. Only a record's first page has one, since the others are of the same index.
const RELATION: u32 = 12;
/// `XLogRecordBlockHeader` and a block number.
const PAGE_REFERENCE: u32 = 8;
/// `XLogRecordBlockImageHeader`.
const IMAGE_HEADER: u32 = 5;
/// `BTDedupInterval`.
pub(super) const DEDUP_INTERVAL: u32 = 4;
/// `xl_btree_metadata` from version 14 on. Before, it has up to 12 bytes more, once for each level.
pub(super) const METADATA: u32 = 28;

#[derive(Clone, Copy)]
pub(super) enum Record {
    Insert,
    Dedup,
    Split,
    NewRoot,
}

impl Record {
    /// Its length with references to so many pages, but with no data or image for any of them.
    #[inline]
    pub fn bare_length(self, pages: u32) -> u32 {
        // `xl_btree_insert`, `xl_btree_dedup`, `xl_btree_split` (two bytes less on 12) and `xl_btree_newroot`.
        let main_data = match self {
            Record::Insert | Record::Dedup => 2,
            Record::Split => 10,
            Record::NewRoot => 8,
        };
        RECORD_HEADER + MAIN_DATA_HEADER + main_data + RELATION + pages * PAGE_REFERENCE
    }
}

/// The image of a page whose items cost `used` bytes.
#[inline]
pub(super) fn image_length(used: u32) -> u32 {
    IMAGE_HEADER + PAGE_BYTES - USABLE_BYTES + used
}

/// What an index has written since a checkpoint. Counts are fractional only where they are expected values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wal {
    pub images: f64,
    pub image_bytes: f64,
    /// The records that add an item to a leaf with room for it, without their images.
    pub insert_bytes: f64,
    /// The records that make room, without their images: splits, new downlinks and deduplication.
    pub split_bytes: f64,
}

impl Wal {
    pub fn bytes(&self) -> f64 {
        self.image_bytes + self.insert_bytes + self.split_bytes
    }

    /// With `times` as much as `other` added.
    #[must_use]
    pub fn plus(&self, other: &Wal, times: f64) -> Wal {
        Wal {
            images: self.images + times * other.images,
            image_bytes: self.image_bytes + times * other.image_bytes,
            insert_bytes: self.insert_bytes + times * other.insert_bytes,
            split_bytes: self.split_bytes + times * other.split_bytes,
        }
    }
}
