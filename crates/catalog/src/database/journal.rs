//! Taking changes back.
//!
//! The server needs nothing like this: it keeps old versions of its rows, and an abort only makes the
//! new ones invisible. We change rows in place, so each change notes what was there before.

use super::store::{BoundKey, Object};
use super::{Database, Flag, Link, Space};
use crate::objects::{Column, Oid};
use crate::statement::Name;

/// How to take back one change.
#[derive(Clone)]
pub(super) enum Undo {
    SetObject(Oid, Option<Object>),
    AddLink { link: Link, key: Oid, row: Oid },
    RemoveLink { link: Link, key: Oid, row: Oid },
    SetColumn { table: Oid, position: usize, old: Option<Box<Column>> },
    SetName { space: Space, schema: Name, name: Name, old: Option<Oid> },
    SetBound(BoundKey, Option<Oid>),
}

/// The changes of a statement or of a transaction block, oldest first.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    undo: Vec<Undo>,
    constraint_rows_before: u64,
}

/// A point in a journal, to go back to.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    changes: usize,
    constraint_rows: u64,
}

impl Journal {
    pub fn starting_at(db: &Database) -> Journal {
        Journal { undo: Vec::new(), constraint_rows_before: db.constraint_rows }
    }

    pub fn is_empty(&self) -> bool {
        self.undo.is_empty()
    }

    pub fn append(&mut self, later: Journal) {
        self.undo.extend(later.undo);
    }

    pub fn mark(&self, db: &Database) -> Mark {
        Mark { changes: self.undo.len(), constraint_rows: db.constraint_rows }
    }

    /// Takes out the changes since `mark`.
    pub fn split_off(&mut self, mark: Mark) -> Journal {
        Journal { undo: self.undo.split_off(mark.changes), constraint_rows_before: mark.constraint_rows }
    }

    pub(super) fn push(&mut self, undo: Undo) {
        self.undo.push(undo);
    }
}

impl Database {
    pub fn start_journal(&mut self) {
        self.statement += 1;
        self.journal = Journal::starting_at(self);
    }

    /// The changes since [`Database::start_journal`]. They stay unless they are rolled back.
    pub fn take_journal(&mut self) -> Journal {
        std::mem::take(&mut self.journal)
    }

    /// The rows that the running statement has changed or deleted, as they were before it.
    pub fn old_rows(&self) -> impl Iterator<Item = (Oid, &Object)> {
        self.journal.undo.iter().filter_map(|undo| match undo {
            Undo::SetObject(oid, Some(old)) => Some((*oid, old)),
            _ => None,
        })
    }

    /// The entries that it has taken out of an index, each as its key and its row.
    pub fn unlinked(&self, from: Link) -> impl Iterator<Item = (Oid, Oid)> {
        self.journal.undo.iter().filter_map(move |undo| match undo {
            Undo::AddLink { link, key, row } if *link == from => Some((*key, *row)),
            _ => None,
        })
    }

    /// The rows from which it has taken a flag.
    pub fn unflagged(&self, flag: Flag) -> impl Iterator<Item = Oid> {
        self.unlinked(Link::Flagged).filter(move |(key, _)| *key == flag as Oid).map(|(_, row)| row)
    }

    pub fn roll_back(&mut self, changes: Journal) {
        // Taking a change back is a change too, but not one to remember.
        let running = self.take_journal();
        for undo in changes.undo.into_iter().rev() {
            match undo {
                Undo::SetObject(oid, old) => *self.slot(oid) = old,
                Undo::AddLink { link, key, row } => self.add_link(link, key, row),
                Undo::RemoveLink { link, key, row } => self.remove_link(link, key, row),
                Undo::SetColumn { table, position, old: Some(old) } => {
                    self.columns_mut(table)[position] = *old
                }
                Undo::SetColumn { table, position, old: None } => self.columns_mut(table).truncate(position),
                Undo::SetName { space, schema, name, old } => {
                    self.set_name(space, &schema, &name, old);
                }
                Undo::SetBound(key, old) => self.set_bound(key, old),
            }
        }
        self.constraint_rows = changes.constraint_rows_before;
        self.numbers_taken.clear();
        self.journal = running;
    }
}
