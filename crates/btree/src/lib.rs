//! How PostgreSQL lays out a B-tree index, page for page, under inserts from one connection and
//! under CREATE INDEX (64-bit builds, 8 kB pages, version 12 and later).
//!
//! An index is a tree of pages. The leaves hold one item for each row, in key order, and the pages
//! above them hold pivots that lead a search to the right leaf. It grows in only one way: a page
//! on which a new item does not fit splits in two, and its parent gets one more pivot.
//!
//! Under random keys, leaves that were equally full once fill up together, and so split together.
//! The splits come in waves, and each wave sets up the next. Where a page is cut decides how soon
//! the waves die out. Read `page`, `leaf`, [`split`] and `policy` for that, in this order.
//!
//! Three engines share one split decision ([`split`]):
//!
//! - [`Plain`] keeps every leaf sorted, as the server does. It is the reference.
//! - [`Fast`] gives the same pages from four bytes a row.
//! - [`Statistical`] follows the expected distribution of the leaves, for uniformly random keys.
//!
//! On top of the last two, [`Writer`] and [`Expected`] count the WAL that inserts write and the pages that
//! they read. Start at `traffic` for that.
//!
//! Left out: deletes, updates, VACUUM, NULLs, INCLUDE and DESC columns, compressed keys,
//! concurrency, and heap TIDs that arrive out of order.

mod anatomy;
mod build;
mod dedup;
mod engine;
mod fast;
mod full_leaf;
mod keys;
mod leaf;
mod page;
mod plain;
mod policy;
mod sort;
pub mod split;
mod statistical;
mod traffic;
mod upper;

pub use anatomy::{Anatomy, Outcome};
pub use build::{Build, bulk_load_runs};
pub use engine::{Engine, FILL_BINS, Layout, PageStats, Settings, Totals};
pub use fast::Fast;
pub use keys::{Key, KeyKind, Keys, draw};
pub use page::{Item, PAGE_BYTES, USABLE_BYTES};
pub use plain::Plain;
pub use policy::Policy;
pub use statistical::Statistical;
pub use traffic::{BufferShare, Expected, HotSet, LeafHistory, Stretch, Wal, Writer};
