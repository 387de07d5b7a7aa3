//! One version's structs, and what a memory context makes of a request for one.
//!
//! Struct sizes are from the headers of 12 to 18, for 64 bits. Earlier versions take those of 12, and 19 those of 18.

use pgcliff_catalog::Version;

use super::{Catcache, Load, Store};
use crate::context::{
    ALLOC_CHUNK_LIMIT, ALLOCSET_SMALL_INITSIZE, BLOCK_HEADER, CHUNK_HEADER, FIRST_HEADER, chunk_size,
};

pub(super) const OID: u64 = 4;
pub(super) const POINTER: u64 = 8;
/// `CatCTup`, which stands before each row in a catalog cache.
pub(super) const CAT_C_TUP: u64 = 104;
const MAXIMUM_ALIGNOF: u64 = 8;
/// Before 16 a chunk's header was this much longer.
const OLD_CHUNK_HEADER_EXTRA: u64 = 8;
/// A small context's blocks stop doubling here, and a request above an eighth of that gets a block of its own.
const ALLOCSET_SMALL_MAXSIZE: u64 = 8 << 10;
const SMALL_CHUNK_LIMIT: u64 = ALLOCSET_SMALL_MAXSIZE / 8;
/// `TOAST_TUPLE_THRESHOLD`. A longer catalog row has its node trees compressed.
const LONGEST_PLAIN_ROW: u64 = 2032;
/// Measured: a printed node tree compresses to about this, and to a thirty-fifth of its length.
const COMPRESSED_BYTES: u64 = 260;
const COMPRESSION: u64 = 35;
/// A `List` has room for five cells in its own chunk, and for more in one of the next size.
const LIST_HEADER: u64 = 24;
const SHORTEST_LIST: u64 = 64;

/// Gives the entries of one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    pub(super) version: Version,
}

impl Sizes {
    pub fn of(version: Version) -> Sizes {
        Sizes { version }
    }

    /// What a request takes in an ordinary context.
    pub(super) fn chunk(self, request: u64) -> u64 {
        self.chunk_below(ALLOC_CHUNK_LIMIT, request)
    }

    fn chunk_below(self, limit: u64, request: u64) -> u64 {
        let extra = if self.version < Version::V16 { OLD_CHUNK_HEADER_EXTRA } else { 0 };
        match request {
            0 => 0,
            _ if request > limit => {
                request.next_multiple_of(MAXIMUM_ALIGNOF) + BLOCK_HEADER + CHUNK_HEADER + extra
            }
            _ => chunk_size(request) + extra,
        }
    }

    pub(super) fn list(self, cells: u64) -> u64 {
        if cells == 0 { 0 } else { self.chunk((LIST_HEADER + POINTER * cells).max(SHORTEST_LIST)) }
    }

    /// A `TupleDesc`. From 18 on it has a `CompactAttribute` for each column too.
    pub(super) fn tuple_descriptor(self, columns: u64) -> u64 {
        const HEADER: u64 = 24;
        let attribute = match self.version {
            version if version >= Version::V18 => 100 + 16,
            Version::V17 => 104,
            Version::V16 => 108,
            _ => 112,
        };
        self.chunk(HEADER + attribute * columns)
    }

    /// A row of `length` bytes in a catalog cache.
    pub(super) fn row(self, store: Store, catcache: Catcache, length: u64) -> Load {
        let mut load = Load::used(store, self.chunk(CAT_C_TUP + MAXIMUM_ALIGNOF + length));
        load.rows[catcache as usize] = 1;
        load
    }

    /// A context made with `ALLOCSET_SMALL_SIZES`, after these requests and then `nodes` bytes of small chunks.
    pub(super) fn small_context(self, store: Store, requests: &[u64], nodes: u64) -> Load {
        let mut blocks = Blocks::new();
        for request in requests {
            let chunk = self.chunk_below(SMALL_CHUNK_LIMIT, *request);
            if *request > SMALL_CHUNK_LIMIT {
                blocks.used += chunk;
                blocks.taken += chunk;
            } else {
                blocks.take(chunk);
            }
        }
        blocks.fill(nodes);
        Load { spare: blocks.taken - blocks.used, ..Load::used(store, blocks.used) }
    }
}

/// The length of a catalog row whose node trees print as `text` bytes.
pub(super) fn row_length(fixed: u64, text: u64) -> u64 {
    if fixed + text <= LONGEST_PLAIN_ROW {
        fixed + text
    } else {
        fixed + COMPRESSED_BYTES + text / COMPRESSION
    }
}

/// The blocks of a small context. Where they lie on the heap does not matter here.
struct Blocks {
    taken: u64,
    used: u64,
    /// What is left of the newest, and the size of the next.
    room: u64,
    next: u64,
}

impl Blocks {
    fn new() -> Blocks {
        let first = ALLOCSET_SMALL_INITSIZE;
        Blocks { taken: first, used: FIRST_HEADER, room: first - FIRST_HEADER, next: first }
    }

    fn add(&mut self, chunk: u64) {
        let size = self.next.max((chunk + BLOCK_HEADER).next_power_of_two());
        self.next = (2 * self.next).min(ALLOCSET_SMALL_MAXSIZE);
        self.taken += size;
        self.used += BLOCK_HEADER;
        self.room = size - BLOCK_HEADER;
    }

    fn take(&mut self, chunk: u64) {
        if chunk > self.room {
            self.add(chunk);
        }
        self.room -= chunk;
        self.used += chunk;
    }

    fn fill(&mut self, mut bytes: u64) {
        while bytes > self.room {
            bytes -= self.room;
            self.take(self.room);
            self.add(0);
        }
        self.take(bytes);
    }
}
