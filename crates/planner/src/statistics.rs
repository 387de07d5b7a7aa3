//! A backend's pending statistics (`get_tabstat_entry`), for the first query after a flush.
//!
//! Opening a relation that has storage needs a counter entry. Entries live in a chain of arrays. Up
//! to 9.6 each first open searched every used slot; since 10 a hash table finds the entry, but a new
//! one still walks the chain to the first array with room. Version 15 replaced all of this.

/// `TABSTAT_QUANTUM`.
const SLOTS_PER_ARRAY: u64 = 100;

#[derive(Default)]
pub(crate) struct PendingStatistics {
    pub entries: u64,
    /// What a search of the list costs, and what the walk along the chain does.
    pub comparisons: u64,
    pub hops: u64,
}

impl PendingStatistics {
    /// Opens a relation for the first time. The search fails, so it reads every entry so far.
    pub fn open(&mut self) {
        self.comparisons += self.entries;
        self.hops += self.entries / SLOTS_PER_ARRAY;
        self.entries += 1;
    }
}
