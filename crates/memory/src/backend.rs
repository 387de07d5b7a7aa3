//! What one connection allocates for `select count(*) from t where c = 0`, which makes one
//! index-only scan of each partition. Sizes marked as estimates come from malloc traces of a table
//! with two indexes and one level of partitions.

use std::ops::Range;

use crate::context::{Context, DEFAULT_BLOCK, Parked, SMALL_BLOCK, large_chunk};
use crate::heap::{Block, Counts, Heap, Tunables, Use};
use crate::index_info::{Allocation, Build, Moment};

/// `BTScanOpaqueData`, and where in it the second scan position starts.
const SCAN_OPAQUE: u64 = 27_352;
const MARK_POSITION: u64 = 13_770;
/// Two pages for the tuples of an index-only scan.
const TUPLE_BUFFERS: u64 = 16_384;
/// Estimates: per query, and (first query only) per partition.
const PLANNER_BASE: u64 = 20_000;
const FIRST_PLAN: u64 = 2000;
const RELCACHE_MALLOCS: u64 = 2900;
const CATALOG_CACHE: u64 = 5500;
const PLAN_COPY: u64 = 2000;
/// The planner's bytes per partition that go before the next one is opened; paths come after all.
/// A guess: anything from 1,000 to 4,000 fits the recordings equally well.
const EXPANSION: u64 = 3000;
/// A name such as `pgbench_accounts_10_pkey`, for the indexes that are not scanned.
const OTHER_NAME_LENGTH: u64 = 24;
/// By this query the heap has settled into its cycle.
const SETTLED_QUERY: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Simple,
    Prepared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workload {
    pub build: Build,
    pub tunables: Tunables,
    pub protocol: Protocol,
    pub partitions: usize,
    /// Per partition. The last one is scanned; with none the scans are sequential.
    pub indexes: usize,
    /// Of the scanned index.
    pub index_name_length: u64,
    /// Whether the connection first queries each partition on its own.
    pub prewarmed: bool,
}

impl Workload {
    /// The counts of one query, once the connection has settled.
    pub fn settled(&self) -> Counts {
        let mut backend = Backend::connect(*self, false);
        (0..SETTLED_QUERY).map(|_| backend.query()).last().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Planned,
    Started,
    Scanned,
    Ended,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub stage: Stage,
    pub heap_bytes: u64,
    /// The address, size and use of every chunk.
    pub chunks: Vec<(u64, u64, Use)>,
    /// Since the query began.
    pub counts: Counts,
}

/// The hash table of a resource owner (`resowner.c`), which doubles when three quarters full.
#[derive(Default)]
struct Resources {
    held: u64,
    slots: u64,
    /// Only a table above the chunk limit is a malloc of its own.
    block: Option<Block>,
}

impl Resources {
    fn remember(&mut self, heap: &mut Heap, count: u64) {
        self.held += count;
        while 4 * self.held > 3 * self.slots {
            self.slots = (2 * self.slots).max(64);
            if self.slots >= 1024 {
                let mut block = large_chunk(heap, 16 * self.slots, Use::Executor);
                heap.touch(&mut block, 0, 16 * self.slots);
                self.block.replace(block).into_iter().for_each(|old| heap.free(old));
            }
        }
    }
}

pub struct Backend {
    workload: Workload,
    heap: Heap,
    message: Context,
    cache: Context,
    parked: Parked,
    /// The chunks that planning puts in the context of the scanned index, and of each other one.
    planned: [Vec<u64>; 2],
    /// The chunks that the first scan adds.
    scanned: Vec<u64>,
    /// The context of each opened partition's scanned index, until its first scan.
    unscanned: Vec<Option<Context>>,
    has_plan: bool,
    pub snapshots: Vec<Snapshot>,
}

impl Backend {
    /// With `watched`, every stage of a query leaves a snapshot.
    pub fn connect(workload: Workload, watched: bool) -> Backend {
        let mut heap = Heap::new(workload.tunables, 64 << 10);
        heap.chunks = watched.then(Default::default);
        let chunks = |name_length, scanned: bool| -> Vec<u64> {
            let all = workload.build.index_allocations(name_length);
            all.iter().filter(|a| (a.moment == Moment::Scanned) == scanned).map(Allocation::bytes).collect()
        };
        let mut backend = Backend {
            workload,
            message: Context::new(&mut heap, DEFAULT_BLOCK, Use::Planner),
            // Estimates of what start-up leaves of `CacheMemoryContext`.
            cache: Context::grown(&mut heap, 60_000, 512 << 10, Use::Cache),
            heap,
            parked: Parked::default(),
            planned: [chunks(workload.index_name_length, false), chunks(OTHER_NAME_LENGTH, false)],
            scanned: chunks(workload.index_name_length, true),
            unscanned: Vec::new(),
            has_plan: false,
            snapshots: Vec::new(),
        };
        for partition in (0..workload.partitions).filter(|_| workload.prewarmed) {
            backend.plan(partition..partition + 1, false);
            backend.execute(partition..partition + 1, false);
        }
        backend
    }

    pub fn query(&mut self) -> Counts {
        self.heap.counts = Counts::default();
        let (all, prepared) = (0..self.workload.partitions, self.workload.protocol == Protocol::Prepared);
        if !(prepared && self.has_plan) {
            self.plan(all.clone(), !self.has_plan);
            if prepared {
                Context::new(&mut self.heap, SMALL_BLOCK, Use::Cache)
                    .fill(&mut self.heap, PLAN_COPY * all.len() as u64);
            }
            self.has_plan = true;
        }
        self.snapshot(Stage::Planned, true);
        self.execute(all, true);
        self.heap.counts
    }

    fn snapshot(&mut self, stage: Stage, wanted: bool) {
        if let Some(chunks) = self.heap.chunks.as_ref().filter(|_| wanted) {
            let chunks =
                chunks.iter().map(|(address, (size, purpose))| (*address, *size, *purpose)).collect();
            self.snapshots.push(Snapshot {
                stage,
                heap_bytes: self.heap.size(),
                chunks,
                counts: self.heap.counts,
            });
        }
    }

    fn plan(&mut self, partitions: Range<usize>, first: bool) {
        let extra = if first { FIRST_PLAN * partitions.len() as u64 } else { 0 };
        self.message.fill(&mut self.heap, PLANNER_BASE + extra);
        for partition in partitions.clone() {
            if partition == self.unscanned.len() {
                self.open_partition();
            }
            self.message.fill(&mut self.heap, EXPANSION);
        }
        self.message
            .fill(&mut self.heap, (self.workload.build.planner_bytes - EXPANSION) * partitions.len() as u64);
    }

    fn open_partition(&mut self) {
        let heap = &mut self.heap;
        let mut last = None;
        for remaining in (0..self.workload.indexes).rev() {
            let mut context = Context::new(heap, SMALL_BLOCK, Use::Cache);
            context.palloc(heap, &self.planned[remaining.min(1)], Use::IndexBlock);
            last = Some(context);
        }
        self.unscanned.push(last);
        let mut block = heap.malloc(RELCACHE_MALLOCS, Use::Cache);
        heap.touch(&mut block, 0, RELCACHE_MALLOCS);
        self.cache.fill(heap, CATALOG_CACHE);
    }

    fn execute(&mut self, partitions: Range<usize>, whole: bool) {
        let mut resources = Resources::default();
        let mut executor = self.parked.create(&mut self.heap);
        executor.fill(&mut self.heap, DEFAULT_BLOCK);
        let mut expressions: Vec<Context> = (0..4).map(|_| self.parked.create(&mut self.heap)).collect();
        for _ in partitions.clone() {
            expressions.push(self.parked.create(&mut self.heap));
            executor.fill(&mut self.heap, self.workload.build.executor_bytes);
            resources.remember(&mut self.heap, 3);
        }
        if self.workload.protocol == Protocol::Prepared {
            // Bind and Execute are separate messages.
            self.message.reset(&mut self.heap);
        }
        self.snapshot(Stage::Started, whole);

        let heap = &mut self.heap;
        let mut buffers = Vec::new();
        for partition in partitions.filter(|_| self.workload.indexes > 0) {
            let mut opaque = large_chunk(heap, SCAN_OPAQUE, Use::ScanBuffer);
            heap.touch(&mut opaque, MARK_POSITION, 1);
            buffers.extend([large_chunk(heap, TUPLE_BUFFERS, Use::ScanBuffer), opaque]);
            if let Some(mut context) = self.unscanned[partition].take() {
                context.palloc(heap, &self.scanned, Use::IndexBlock);
            }
            resources.remember(heap, 1);
        }
        self.snapshot(Stage::Scanned, whole);

        let heap = &mut self.heap;
        buffers.into_iter().for_each(|block| heap.free(block));
        for context in expressions.into_iter().rev().chain([executor]) {
            self.parked.delete(heap, context);
        }
        resources.block.into_iter().for_each(|block| heap.free(block));
        self.message.reset(heap);
        self.snapshot(Stage::Ended, whole);
    }
}
