//! Memory contexts (`aset.c`): blocks from malloc that double in size, and are freed together.
//!
//! Chunks are never freed one by one here, so there are no free lists.

use crate::heap::{Block, Heap, Use};

const BLOCK_HEADER: u64 = 40;
/// The first block also holds the context itself.
pub(crate) const FIRST_HEADER: u64 = BLOCK_HEADER + 200;
const CHUNK_HEADER: u64 = 8;
/// `ALLOC_CHUNK_LIMIT`: a larger request gets a block of its own.
const CHUNK_LIMIT: u64 = 8 << 10;
const MAX_BLOCK: u64 = 8 << 20;
/// `MAX_FREE_CONTEXTS`.
const MAX_PARKED: usize = 100;
pub(crate) const DEFAULT_BLOCK: u64 = 8 << 10;
pub(crate) const SMALL_BLOCK: u64 = 1 << 10;

/// What a small request takes of a block.
pub(crate) fn chunk_size(request: u64) -> u64 {
    request.max(8).next_power_of_two() + CHUNK_HEADER
}

#[derive(Clone)]
pub(crate) struct Context {
    purpose: Use,
    initial: u64,
    next_block: u64,
    /// The block that survives a reset.
    keeper: Block,
    blocks: Vec<Block>,
    /// The size of the newest block, and how much of it is taken.
    size: u64,
    used: u64,
}

impl Context {
    pub fn new(heap: &mut Heap, initial: u64, purpose: Use) -> Context {
        let keeper = heap.malloc(initial, purpose);
        Context {
            purpose,
            initial,
            next_block: initial,
            keeper,
            blocks: Vec::new(),
            size: initial,
            used: FIRST_HEADER,
        }
    }

    /// A context that has been in use for long, and takes blocks of `next_block` from now on.
    pub fn grown(heap: &mut Heap, spare: u64, next_block: u64, purpose: Use) -> Context {
        Context { next_block, ..Context::new(heap, spare, purpose) }
    }

    fn add_block(&mut self, heap: &mut Heap, purpose: Use) {
        (self.size, self.used) = (self.next_block, BLOCK_HEADER);
        self.next_block = (2 * self.next_block).min(MAX_BLOCK);
        self.blocks.push(heap.malloc(self.size, purpose));
    }

    fn take(&mut self, heap: &mut Heap, bytes: u64) {
        if bytes > 0 {
            heap.touch(self.blocks.last_mut().unwrap_or(&mut self.keeper), self.used, bytes);
            self.used += bytes;
        }
    }

    /// Small requests in order, each as its [`chunk_size`]. A further block that they need is for `purpose`.
    pub fn palloc(&mut self, heap: &mut Heap, chunk_sizes: &[u64], purpose: Use) {
        let mut run = 0;
        for size in chunk_sizes {
            if self.used + run + size > self.size {
                self.take(heap, std::mem::take(&mut run));
                self.add_block(heap, purpose);
            }
            run += size;
        }
        self.take(heap, run);
    }

    /// Many small requests that come to `bytes` with their headers.
    pub fn fill(&mut self, heap: &mut Heap, mut bytes: u64) {
        while bytes > 0 {
            if self.used == self.size {
                self.add_block(heap, self.purpose);
            }
            let part = bytes.min(self.size - self.used);
            self.take(heap, part);
            bytes -= part;
        }
    }

    pub fn reset(&mut self, heap: &mut Heap) {
        self.blocks.drain(..).rev().for_each(|block| heap.free(block));
        (self.next_block, self.size, self.used) = (self.initial, self.initial, FIRST_HEADER);
    }
}

/// A request above the chunk limit, with its block and chunk headers.
pub(crate) fn large_chunk(heap: &mut Heap, request: u64, purpose: Use) -> Block {
    debug_assert!(request > CHUNK_LIMIT);
    heap.malloc(request + BLOCK_HEADER + CHUNK_HEADER, purpose)
}

/// Deleted default-sized contexts, which wait to be used again (`context_freelists`).
#[derive(Clone, Default)]
pub(crate) struct Parked(Vec<Context>);

impl Parked {
    pub fn create(&mut self, heap: &mut Heap) -> Context {
        self.0.pop().unwrap_or_else(|| Context::new(heap, DEFAULT_BLOCK, Use::Executor))
    }

    pub fn delete(&mut self, heap: &mut Heap, mut context: Context) {
        context.reset(heap);
        if self.0.len() >= MAX_PARKED {
            self.0.drain(..).rev().for_each(|context| heap.free(context.keeper));
        }
        self.0.push(context);
    }
}
