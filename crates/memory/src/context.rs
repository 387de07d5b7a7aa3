//! Memory contexts (`aset.c`), which stand between the server's `palloc` and malloc.
//!
//! The server seldom frees one thing. It allocates in a context, and resets or deletes the whole context
//! when a query or a cache entry is done with. A context takes blocks from malloc, and cuts chunks off them:
//!
//! - A request is rounded up to a power of two, and gets a header of 8 bytes. So 240 bytes take 264,
//!   and 288 take 520.
//! - When a block is used up, the next is twice as large: 8, 8, 16, 32 kB and so on.
//! - A request above 8 kB gets a block of its own, which goes back to malloc as soon as it is freed.
//! - A reset frees every block but the first, the keeper.
//! - A deleted context is reset and parked for the next one to use. Once 100 are parked, all are freed.
//!
//! Small chunks are never freed one by one here, so there are no lists of free chunks. Sizes of structs
//! are those of versions 17 and 18; the other constants are the server's own.

use crate::heap::{Block, Heap, Use};

/// `ALLOC_BLOCKHDRSZ`.
pub(crate) const BLOCK_HEADER: u64 = 40;
/// `AllocSetContext`, which lives in its own first block.
const CONTEXT_HEADER: u64 = 200;
pub(crate) const FIRST_HEADER: u64 = BLOCK_HEADER + CONTEXT_HEADER;
/// `ALLOC_CHUNKHDRSZ`.
pub(crate) const CHUNK_HEADER: u64 = 8;
/// `1 << ALLOC_MINBITS`.
const SMALLEST_CHUNK: u64 = 8;
/// A larger request gets a block of its own.
pub(crate) const ALLOC_CHUNK_LIMIT: u64 = 8 << 10;
/// The first block of an ordinary context, and the size at which its blocks stop doubling.
pub(crate) const ALLOCSET_DEFAULT_INITSIZE: u64 = 8 << 10;
const ALLOCSET_DEFAULT_MAXSIZE: u64 = 8 << 20;
/// The first block of a context that is expected to hold little, such as an index's.
pub(crate) const ALLOCSET_SMALL_INITSIZE: u64 = 1 << 10;
/// The most contexts that are parked.
const MAX_FREE_CONTEXTS: usize = 100;

/// What a small request takes of a block.
pub(crate) fn chunk_size(request: u64) -> u64 {
    request.max(SMALLEST_CHUNK).next_power_of_two() + CHUNK_HEADER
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
        self.next_block = (2 * self.next_block).min(ALLOCSET_DEFAULT_MAXSIZE);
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

    /// `AllocSetReset`: the newest block goes first.
    pub fn reset(&mut self, heap: &mut Heap) {
        while let Some(block) = self.blocks.pop() {
            heap.free(block);
        }
        (self.next_block, self.size, self.used) = (self.initial, self.initial, FIRST_HEADER);
    }
}

/// A request above the chunk limit, with its block and chunk headers.
pub(crate) fn large_chunk(heap: &mut Heap, request: u64, purpose: Use) -> Block {
    debug_assert!(request > ALLOC_CHUNK_LIMIT);
    heap.malloc(request + BLOCK_HEADER + CHUNK_HEADER, purpose)
}

/// Deleted default-sized contexts, which wait to be used again (`context_freelists`).
#[derive(Clone, Default)]
pub(crate) struct Parked {
    contexts: Vec<Context>,
}

impl Parked {
    pub fn create(&mut self, heap: &mut Heap) -> Context {
        self.contexts.pop().unwrap_or_else(|| Context::new(heap, ALLOCSET_DEFAULT_INITSIZE, Use::Executor))
    }

    /// `AllocSetDelete`.
    pub fn delete(&mut self, heap: &mut Heap, mut context: Context) {
        context.reset(heap);
        if self.contexts.len() >= MAX_FREE_CONTEXTS {
            while let Some(parked) = self.contexts.pop() {
                heap.free(parked.keeper);
            }
        }
        self.contexts.push(context);
    }
}
