//! Shared buffers, and the clock sweep that picks which page leaves them (`StrategyGetBuffer` in
//! `freelist.c`).
//!
//! Each buffer has a usage count, which every use raises up to 5. When a page needs a buffer and none is
//! free, a hand goes round the buffers, lowering each count, and takes the first that it finds at 0. So a
//! page stays if it is used about once in each turn of the hand.
//!
//! The table's own new pages take buffers too. Left out: pins, the catalogs, and all other work.

/// `BM_MAX_USAGE_COUNT`.
pub(super) const MAX_USAGE: u8 = 5;
/// Stands for any of the table's pages. It is the metapage's number, and a backend has its own copy of that.
const HEAP_BLOCK: u32 = 0;
const ABSENT: u32 = u32::MAX;

/// One index's part of shared buffers. A table's indexes are all alike here, so each gets as many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferShare {
    pub buffers: u32,
    /// The inserts for each page of the table that comes out of this part.
    pub(super) rows_per_heap_page: u32,
}

impl BufferShare {
    /// An insert into a tall tree holds about this many pages at once. A guess.
    const FEWEST: u64 = 4;

    pub fn new(shared_buffers: u64, indexes: u32, heap_rows_per_page: u32) -> BufferShare {
        let indexes = indexes.max(1);
        let buffers = (shared_buffers / u64::from(indexes)).clamp(Self::FEWEST, u64::from(ABSENT - 1));
        BufferShare { buffers: buffers as u32, rows_per_heap_page: heap_rows_per_page * indexes }
    }
}

#[derive(Clone, Copy)]
struct Buffer {
    block: u32,
    usage: u8,
}

pub(super) struct Clock {
    share: BufferShare,
    /// Those in use. The rest are free.
    buffers: Vec<Buffer>,
    /// By block.
    buffer_of: Vec<u32>,
    hand: usize,
    rows_on_heap_page: u32,
    pub reads: u64,
    /// Whether a page of the index has had to make room.
    pub has_evicted: bool,
}

impl Clock {
    /// It holds none of the index's pages, as after CREATE INDEX, which writes past shared buffers.
    pub fn cold(share: BufferShare, last_block: u32) -> Clock {
        Clock {
            share,
            buffers: Vec::new(),
            buffer_of: vec![ABSENT; last_block as usize + 1],
            hand: 0,
            rows_on_heap_page: 0,
            reads: 0,
            has_evicted: false,
        }
    }

    /// It holds as many of the index's newest pages as fit.
    pub fn warm(share: BufferShare, last_block: u32) -> Clock {
        let mut clock = Clock::cold(share, last_block);
        for block in last_block.saturating_sub(share.buffers) + 1..=last_block {
            clock.admit(block, 1);
        }
        Clock { has_evicted: last_block > share.buffers, ..clock }
    }

    /// `ReadBuffer`.
    #[inline]
    pub fn touch(&mut self, block: u32) {
        if let Some(buffer) = self.buffers.get_mut(self.buffer_of[block as usize] as usize) {
            buffer.usage = (buffer.usage + 1).min(MAX_USAGE);
        } else {
            self.reads += 1;
            self.admit(block, 1);
        }
    }

    /// A new page at the end of the index takes a buffer, and no read.
    pub fn extend(&mut self, block: u32) {
        self.buffer_of.push(ABSENT);
        self.admit(block, 1);
    }

    /// Each row goes to the table's last page, which so has the highest count by the time that it is full.
    #[inline]
    pub fn add_heap_row(&mut self) {
        self.rows_on_heap_page += 1;
        if self.rows_on_heap_page == self.share.rows_per_heap_page {
            self.rows_on_heap_page = 0;
            self.admit(HEAP_BLOCK, MAX_USAGE);
        }
    }

    #[inline(never)]
    fn admit(&mut self, block: u32, usage: u8) {
        if self.buffers.len() < self.share.buffers as usize {
            self.buffer_of[block as usize] = self.buffers.len() as u32;
            return self.buffers.push(Buffer { block, usage });
        }
        loop {
            let place = self.hand;
            self.hand = if place + 1 == self.buffers.len() { 0 } else { place + 1 };
            let buffer = &mut self.buffers[place];
            if buffer.usage == 0 {
                self.has_evicted |= buffer.block != HEAP_BLOCK;
                self.buffer_of[buffer.block as usize] = ABSENT;
                self.buffer_of[block as usize] = place as u32;
                *buffer = Buffer { block, usage };
                return;
            }
            buffer.usage -= 1;
        }
    }
}
