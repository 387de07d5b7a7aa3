//! Why a query over many partitions can be slower on PostgreSQL 18 than on 17.
//!
//! Each execution borrows about 57 kB per partition from malloc and returns it at the end. If that
//! memory lies at the top of the heap, glibc hands it back to the kernel, and the next execution
//! pays for system calls and page faults again. Version 17 escapes by luck: its first scan of each
//! index allocates one long-lived block between the scan buffers, and those blocks pin the heap.
//! Version 18 allocates the same block earlier, where it pins nothing.
//!
//! Nothing here knows that rule. It comes out of three layers: the [`Heap`], memory contexts on
//! top of it, and a [`Backend`] that allocates what the query does.
//!
//! [`caches`] is about the memory that a backend never gives back.

mod backend;
pub mod caches;
mod context;
mod heap;
mod holes;
mod index_info;
mod resources;

pub use backend::{Backend, Protocol, Snapshot, Stage, Workload};
pub use heap::{Counts, Heap, Tunables, Use};
pub use index_info::{Allocation, Build, Moment};
