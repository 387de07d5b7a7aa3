//! What a backend keeps of the schema: `CacheMemoryContext`, and the contexts below it.
//!
//! A backend reads a table's catalog rows when it first opens that table, and keeps what it has built from them until
//! it exits or the table changes. Nothing is evicted, no setting limits it, and no other backend shares it.
//!
//! | When it | it keeps | on 18, about |
//! |---|---|---|
//! | opens a table | a relcache entry, with the columns, defaults, checks and triggers | 1 kB and up |
//! | opens an index | another, a context of its own, its `pg_index` row and a `pg_attribute` row for each column | 3.3 kB and up |
//! | opens a partitioned table | the partition descriptor, and the `pg_class` row of *every* partition, pruned or not | 1.1 kB a range |
//! | estimates a table's rows | a `pg_statistic` row for a column, or a note that there is none | 136 bytes to several kB |
//! | builds a generic plan | that plan, with a scan of each partition, even if it then does not use it | 1.7 kB a partition and up |
//!
//! Each entry is made here of the requests that the server makes, rounded as a memory context rounds them. So a table
//! with 17 columns takes 2,056 bytes for them, and one with 18 takes 4,104. [`Sizes`] gives each entry as a [`Load`], and
//! loads add up. Which entries a statement needs, and which of them are there already, is the caller's to know.
//!
//! ```
//! use pgcliff_catalog::Version;
//! use pgcliff_memory::caches::{Index, Sizes, Store};
//!
//! let thousand = Sizes::of(Version::V18).index(&Index::btree(1, 20)) * 1000;
//! assert_eq!(thousand.of(Store::Indexes), 3_320_000);
//! ```
//!
//! Where we depart from the server:
//!
//! - The system's own entries (types, operators, the catalogs' indexes) are one measured constant.
//! - Stored expressions are sized by their nodes, and not printed.
//! - Left out: policies, extended statistics, TOAST tables, the plans of functions, and an index's cached metapage.

mod expression;
mod partitions;
mod plans;
mod relations;
mod sizes;

use std::ops::{Add, AddAssign, Mul};

pub use expression::Nodes;
pub use partitions::Bound;
pub use plans::{Access, PlannedTable};
pub use relations::{Index, Method, Table};
pub use sizes::Sizes;

/// Fitted to truth/connections/memory.json: the private pages of a backend that has run one small statement.
pub const IDLE_BYTES: u64 = 3_200_000;
/// Chosen: the types, operators and system indexes that a first statement looks up. They take 25 to 90 kB.
const SYSTEM_BYTES: u64 = 50_000;
/// `dlist_head`.
const BUCKET_BYTES: u64 = 16;
/// A catalog cache starts with about so many buckets, and doubles them at two rows to each (`RehashCatCache`).
const FIRST_BUCKETS: u64 = 128;
const ROWS_PER_BUCKET: u64 = 2;

/// What the bytes are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    /// Names, foreign keys' queries, and the system's own entries.
    Other,
    /// Partition descriptors, keys and constraints, and the partitions' `pg_class` rows.
    Descriptors,
    Tables,
    Indexes,
    Statistics,
    Plans,
}

const STORES: usize = Store::Plans as usize + 1;

/// The catalog caches that grow with a schema.
#[derive(Clone, Copy)]
enum Catcache {
    Class,
    Index,
    Attribute,
    Statistic,
}

const CATCACHES: usize = Catcache::Statistic as usize + 1;

/// Any number of entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    used: [u64; STORES],
    /// What small contexts have taken from malloc and not handed out.
    spare: u64,
    rows: [u64; CATCACHES],
}

impl Load {
    fn used(store: Store, bytes: u64) -> Load {
        let mut load = Load::default();
        load.used[store as usize] = bytes;
        load
    }

    /// Its `used_bytes` in one store.
    pub fn of(&self, store: Store) -> u64 {
        self.used[store as usize]
    }

    /// As all that a backend has loaded: with the system's own entries, and the buckets that its rows need.
    #[must_use]
    pub fn in_backend(self) -> Load {
        if self == Load::default() {
            return self;
        }
        let buckets = |rows: &u64| rows.div_ceil(ROWS_PER_BUCKET).next_power_of_two();
        let grown = self.rows.iter().map(buckets).map(|buckets| buckets.saturating_sub(FIRST_BUCKETS));
        self + Load::used(Store::Other, SYSTEM_BYTES + BUCKET_BYTES * grown.sum::<u64>())
    }

    /// The `used_bytes` of all but the plans.
    pub fn cache_bytes(&self) -> u64 {
        self.used.iter().sum::<u64>() - self.of(Store::Plans)
    }

    /// What it takes of the machine.
    pub fn resident_bytes(&self) -> u64 {
        self.used.iter().sum::<u64>() + self.spare
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Load) {
        self.used.iter_mut().zip(other.used).for_each(|(own, other)| *own += other);
        self.rows.iter_mut().zip(other.rows).for_each(|(own, other)| *own += other);
        self.spare += other.spare;
    }
}

impl Add for Load {
    type Output = Load;

    fn add(mut self, other: Load) -> Load {
        self += other;
        self
    }
}

impl Mul<u64> for Load {
    type Output = Load;

    fn mul(self, times: u64) -> Load {
        Load {
            used: self.used.map(|bytes| bytes * times),
            spare: self.spare * times,
            rows: self.rows.map(|rows| rows * times),
        }
    }
}

impl std::iter::Sum for Load {
    fn sum<I: Iterator<Item = Load>>(loads: I) -> Load {
        loads.fold(Load::default(), Add::add)
    }
}
