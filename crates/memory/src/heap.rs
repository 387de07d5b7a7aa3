//! glibc's main arena: best fit among the holes, else a cut from the top, which `brk` moves.
//!
//! Left out: the thread cache and the small bins, which hardly affect the top. The constants are
//! glibc's, for 64-bit Linux with 4 kB pages.

use std::collections::BTreeMap;

use crate::holes::Holes;

const PAGE: u64 = 4096;
const MIN_CHUNK: u64 = 32;
/// The start of the top pad and of both thresholds.
const DEFAULT_LIMIT: u64 = 128 << 10;
/// `FASTBIN_CONSOLIDATION_THRESHOLD`: only a free that leaves this much tries to trim.
const TRIM_TRIGGER: u64 = 64 << 10;
/// `DEFAULT_MMAP_THRESHOLD_MAX`.
const MAX_MMAP_THRESHOLD: u64 = 32 << 20;

/// `MALLOC_TOP_PAD_`, `MALLOC_TRIM_THRESHOLD_` and `MALLOC_MMAP_THRESHOLD_`. Setting any of them stops
/// the thresholds from adapting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tunables {
    pub top_pad: Option<u64>,
    pub trim_threshold: Option<u64>,
    pub mmap_threshold: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub brk_grow: u64,
    pub brk_trim: u64,
    pub mmap: u64,
    pub munmap: u64,
    /// First touches of a page since it was obtained from the kernel.
    pub faults: u64,
}

impl Counts {
    pub fn syscalls(&self) -> u64 {
        self.brk_grow + self.brk_trim + self.mmap + self.munmap
    }
}

/// What an allocation is for. The heap does not care; a picture of it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Cache,
    Planner,
    Executor,
    ScanBuffer,
    /// A further block of an index's context.
    IndexBlock,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// None for a mapping of its own.
    address: Option<u64>,
    size: u64,
    /// How far a mapping has been touched. Mappings are only ever filled from their start.
    touched: u64,
}

#[derive(Clone, Default)]
pub struct Heap {
    tunables: Tunables,
    /// The largest mapping freed so far, to which the thresholds adapt.
    adapted: Option<u64>,
    /// Where the top chunk starts, and the program break.
    top: u64,
    end: u64,
    holes: Holes,
    resident: Vec<bool>,
    pub counts: Counts,
    /// The size and use of each chunk by address, while someone wants to draw them.
    pub(crate) chunks: Option<BTreeMap<u64, (u64, Use)>>,
}

impl Heap {
    /// An empty heap whose top chunk has `top` bytes.
    pub fn new(tunables: Tunables, top: u64) -> Heap {
        Heap { tunables, end: top, ..Heap::default() }
    }

    pub fn size(&self) -> u64 {
        self.end
    }

    pub fn malloc(&mut self, bytes: u64, purpose: Use) -> Block {
        let mut size = (bytes + 8).next_multiple_of(16).max(MIN_CHUNK);
        let address = if let Some((address, hole)) = self.holes.take_best_fit(size) {
            if hole - size >= MIN_CHUNK {
                self.holes.add((address + size, hole - size));
            } else {
                size = hole;
            }
            address
        } else {
            if self.end - self.top < size + MIN_CHUNK {
                if size >= self.tunables.mmap_threshold.or(self.adapted).unwrap_or(DEFAULT_LIMIT) {
                    self.counts.mmap += 1;
                    self.counts.faults += 1;
                    return Block { address: None, size: (size + 8).next_multiple_of(PAGE), touched: PAGE };
                }
                self.counts.brk_grow += 1;
                self.end = (self.top + size + MIN_CHUNK + self.top_pad()).next_multiple_of(PAGE);
            }
            self.top += size;
            self.top - size
        };
        // malloc writes the header of the chunk, and of whatever is left after it.
        self.touch_pages(address, 1);
        self.touch_pages(address + size, 1);
        if let Some(chunks) = &mut self.chunks {
            chunks.insert(address, (size, purpose));
        }
        Block { address: Some(address), size, touched: 0 }
    }

    pub fn free(&mut self, block: Block) {
        let Some(mut start) = block.address else {
            self.counts.munmap += 1;
            if self.tunables == Tunables::default()
                && (self.adapted.unwrap_or(DEFAULT_LIMIT)..=MAX_MMAP_THRESHOLD).contains(&block.size)
            {
                self.adapted = Some(block.size);
            }
            return;
        };
        if let Some(chunks) = &mut self.chunks {
            chunks.remove(&start);
        }
        let mut end = start + block.size;
        if let Some((before, _)) = self.holes.take_ending_at(start) {
            start = before;
        }
        if end == self.top {
            (self.top, end) = (start, self.end);
        } else {
            end += self.holes.take_starting_at(end).map_or(0, |(_, size)| size);
            self.holes.add((start, end - start));
        }
        if end - start >= TRIM_TRIGGER {
            self.trim();
        }
    }

    fn top_pad(&self) -> u64 {
        self.tunables.top_pad.unwrap_or(DEFAULT_LIMIT)
    }

    /// `systrim`.
    fn trim(&mut self) {
        let threshold =
            self.tunables.trim_threshold.or(self.adapted.map(|size| 2 * size)).unwrap_or(DEFAULT_LIMIT);
        let top = self.end - self.top;
        let excess = top.saturating_sub(self.top_pad() + MIN_CHUNK + 1) / PAGE * PAGE;
        if top >= threshold && excess > 0 {
            self.counts.brk_trim += 1;
            self.end -= excess;
            self.resident.truncate((self.end / PAGE) as usize);
        }
    }

    /// Writes to part of a block.
    pub fn touch(&mut self, block: &mut Block, offset: u64, bytes: u64) {
        match block.address {
            Some(address) => self.touch_pages(address + offset, bytes),
            None => {
                let reached = (offset + bytes).next_multiple_of(PAGE).max(block.touched);
                self.counts.faults += (reached - block.touched) / PAGE;
                block.touched = reached;
            }
        }
    }

    fn touch_pages(&mut self, address: u64, bytes: u64) {
        let pages = (address / PAGE) as usize..(address + bytes).div_ceil(PAGE) as usize;
        if self.resident.len() < pages.end {
            self.resident.resize(pages.end, false);
        }
        for resident in &mut self.resident[pages] {
            self.counts.faults += u64::from(!std::mem::replace(resident, true));
        }
    }
}
