//! What one statement does to everyone else, added up over its transactions.

use std::collections::HashMap;

use pgcliff_catalog::{Counters, Error, LockMode, Oid, Read, Relation};

use super::held::{Blocked, Stall};

/// One entry for each table, in the order in which they were first met.
pub(super) struct ByTable<T> {
    pub entries: Vec<(Relation, T)>,
    places: HashMap<Oid, usize>,
}

impl<T> Default for ByTable<T> {
    fn default() -> Self {
        ByTable { entries: Vec::new(), places: HashMap::new() }
    }
}

impl<T: Ord + Copy> ByTable<T> {
    /// Keeps the greater of two values for one table.
    pub fn raise(&mut self, table: &Relation, value: T) {
        let place = *self.places.entry(table.oid).or_insert(self.entries.len());
        match self.entries.get_mut(place) {
            Some((_, known)) => *known = value.max(*known),
            None => self.entries.push((table.clone(), value)),
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Relation> {
        self.entries.iter().map(|(table, _)| table)
    }
}

/// The strongest lock that stands between a table and its users.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Barrier {
    pub blocked: Blocked,
    pub mode: LockMode,
    /// False if it is on one of the table's indexes.
    pub is_on_table: bool,
}

/// How long a statement stays in a lock's queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Patience {
    Milliseconds(u32),
    Unlimited,
}

impl Patience {
    /// Under a longer timeout, the pile-up is an outage all the same.
    pub const SHORT: Patience = Patience::Milliseconds(10_000);
}

#[derive(Default)]
pub(super) struct Impact {
    pub counters: Option<Counters>,
    pub error: Option<Error>,
    pub runs_alone: bool,
    pub doubts: Vec<String>,
    pub strongest: ByTable<LockMode>,
    pub scanned: ByTable<()>,
    pub rewritten: ByTable<()>,
    /// Of the tables that have traffic.
    pub barriers: ByTable<Barrier>,
    /// Set if it asks for a lock that keeps out traffic, and that its transaction does not have yet.
    pub queues: Option<Patience>,
    /// Whether it waits out other transactions in no queue, as the CONCURRENTLY forms do.
    pub waits_out: bool,
    /// Of tables that have rows, while traffic is kept out of some table, and while it is not.
    pub stalling_reads: Vec<Read>,
    pub harmless_reads: Vec<Read>,
    /// The first table that its transaction had stalled before it, and how many.
    pub inherited: Option<(Stall, usize)>,
    /// Tables with rows that its query looks through, and whether that includes one that is stalled.
    pub searched: ByTable<bool>,
    /// Tables with traffic whose rows it updates or deletes.
    pub changed: ByTable<()>,
    /// In the shared lock table, before it and at its peak.
    pub entries_before: u64,
    pub entries: u64,
}

impl Impact {
    pub fn doubt(&mut self, doubt: String) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    pub fn blocks(&self) -> Blocked {
        self.barriers.entries.iter().map(|(_, barrier)| barrier.blocked).max().unwrap_or_default()
    }
}
