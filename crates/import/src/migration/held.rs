//! The locks of an open transaction. None is given back before it ends, or rolls back to a savepoint.

use std::collections::{HashMap, HashSet};

use pgcliff_catalog::{LockMode, Name, ObjectKind, Oid};

use super::effect::TableName;

/// Whom a lock keeps out of its table. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Blocked {
    #[default]
    Nothing,
    /// VACUUM and ANALYZE too.
    Ddl,
    Writes,
    Reads,
}

impl Blocked {
    /// A query locks a table's indexes as it does the table, so the same holds for those.
    pub(super) fn by(mode: LockMode, kind: ObjectKind) -> Blocked {
        if mode.conflicts_with(LockMode::AccessShare) {
            Blocked::Reads
        } else if mode.conflicts_with(LockMode::RowExclusive) && kind != ObjectKind::MaterializedView {
            Blocked::Writes
        } else if mode.conflicts_with(LockMode::ShareUpdateExclusive) {
            Blocked::Ddl
        } else {
            Blocked::Nothing
        }
    }

    /// In JSON.
    pub fn name(self) -> &'static str {
        match self {
            Blocked::Nothing => "nothing",
            Blocked::Ddl => "ddl",
            Blocked::Writes => "writes",
            Blocked::Reads => "reads_and_writes",
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Blocked::Nothing => "nothing",
            Blocked::Ddl => "only other DDL and vacuums",
            Blocked::Writes => "writes",
            Blocked::Reads => "reads and writes",
        }
    }
}

/// A table that traffic is kept out of.
#[derive(Clone)]
pub(super) struct Stall {
    pub table: Oid,
    pub name: TableName,
    pub blocked: Blocked,
    /// Of the statement that took the lock.
    pub line: usize,
}

#[derive(Clone)]
struct Savepoint {
    name: Name,
    relations: usize,
    stalls: usize,
    other_entries: u64,
}

#[derive(Clone, Default)]
pub(super) struct Held {
    relations: Vec<Oid>,
    is_locked: HashSet<Oid>,
    other_entries: u64,
    /// A table is here again if a later lock keeps out more.
    stalls: Vec<Stall>,
    blocked: HashMap<Oid, Blocked>,
    savepoints: Vec<Savepoint>,
}

impl Held {
    pub fn lock(&mut self, relation: Oid) {
        if self.is_locked.insert(relation) {
            self.relations.push(relation);
        }
    }

    pub fn add_other_entries(&mut self, count: u64) {
        self.other_entries += count;
    }

    pub fn stall(&mut self, stall: Stall) {
        if stall.blocked > self.blocks(stall.table) {
            self.blocked.insert(stall.table, stall.blocked);
            self.stalls.push(stall);
        }
    }

    pub fn blocks(&self, table: Oid) -> Blocked {
        self.blocked.get(&table).copied().unwrap_or_default()
    }

    /// The first table that traffic was kept out of, and how many there are.
    pub fn stalled(&self) -> Option<(&Stall, usize)> {
        Some((self.stalls.first()?, self.blocked.len()))
    }

    /// In the shared lock table.
    pub fn entries(&self) -> u64 {
        self.relations.len() as u64 + self.other_entries
    }

    pub fn savepoint(&mut self, name: &Name) {
        let (relations, stalls) = (self.relations.len(), self.stalls.len());
        self.savepoints.push(Savepoint {
            name: name.clone(),
            relations,
            stalls,
            other_entries: self.other_entries,
        });
    }

    fn find(&self, name: &Name) -> Option<usize> {
        self.savepoints.iter().rposition(|savepoint| savepoint.name == *name)
    }

    pub fn release(&mut self, name: &Name) {
        self.savepoints.truncate(self.find(name).unwrap_or(usize::MAX));
    }

    pub fn roll_back_to(&mut self, name: &Name) {
        let Some(place) = self.find(name) else { return };
        self.savepoints.truncate(place + 1);
        let Savepoint { relations, stalls, other_entries, .. } = self.savepoints[place];
        self.relations.drain(relations..).for_each(|relation| _ = self.is_locked.remove(&relation));
        self.stalls.truncate(stalls);
        self.blocked = self.stalls.iter().map(|stall| (stall.table, stall.blocked)).collect();
        self.other_entries = other_entries;
    }
}
