//! The catalogs' indexes: under each key, a list of rows in OID order.

use rustc_hash::FxHashMap;

use super::Database;
use super::journal::Undo;
use crate::objects::{INVALID_OID, Oid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Link {
    /// `pg_inherits`, by child.
    Parents,
    /// `pg_inherits`, by parent.
    Children,
    /// `pg_index`, by `indrelid`.
    Indexes,
    /// By `conrelid`, without the rows that point at a partition on behalf of its parent's key.
    Constraints,
    /// By `confrelid`. A stock server has no such index; the simulator always needs one.
    Referencing,
    /// The same without the copies that the referencing table's partitions have.
    ReferencingOriginals,
    /// By `conparentid`.
    DerivedKeys,
    /// Declared checks and foreign keys, by a hash of their schema and name.
    Named,
    /// `pg_depend`, by type or relation: the views that read it, and the tables and domains that have
    /// it as a type. An entry may outlive its cause.
    Users,
    /// By [`Flag`].
    Flagged,
}

/// What few rows are, and so is kept as a list of those rows.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    DeleteRowsOnCommit,
    DropOnCommit,
    /// A constraint that is not `convalidated`.
    NotValid,
    NotEnforced,
    /// An index with DESC, NULLS FIRST, a collation or an operator class.
    OddlySorted,
    ReplicaIdentity,
    RowSecurity,
    /// An index that is `indisclustered`.
    Clustered,
    /// A view whose text may have a column's old name.
    Outdated,
}

/// No list is empty. Most relations have one parent, and that is kept in their slots instead.
pub(super) type Links = FxHashMap<(Link, Oid), Vec<Oid>>;

impl Database {
    fn listed(&self, link: Link, key: Oid) -> &[Oid] {
        self.links.get(&(link, key)).map_or(&[], Vec::as_slice)
    }

    /// The rows under `key`, in OID order, but for a first parent, which comes first.
    pub fn linked(&self, link: Link, key: Oid) -> impl Iterator<Item = Oid> {
        let first = if link == Link::Parents { self.parent(key) } else { None };
        let rest = if link == Link::Parents && first.is_none() { &[] } else { self.listed(link, key) };
        first.into_iter().chain(rest.iter().copied())
    }

    /// The same as a copy, for a loop that changes them.
    pub fn list(&self, link: Link, key: Oid) -> Vec<Oid> {
        self.linked(link, key).collect()
    }

    /// The row that is listed before `row`.
    pub fn linked_before(&self, link: Link, key: Oid, row: Oid) -> Option<Oid> {
        let rows = self.listed(link, key);
        rows[..rows.partition_point(|other| *other < row)].last().copied()
    }

    pub fn count_linked(&self, link: Link, key: Oid) -> usize {
        self.listed(link, key).len()
    }

    pub fn add_link(&mut self, link: Link, key: Oid, row: Oid) {
        let mut listed = row;
        if link == Link::Parents {
            // The parent with the lowest OID has the slot, so that the order of linking leaves no trace.
            let first = self.first_parent_mut(key);
            if *first == INVALID_OID || row < *first {
                listed = std::mem::replace(first, row);
            }
        }
        if listed != INVALID_OID {
            let list = self.links.entry((link, key)).or_default();
            let is_last = list.last().is_none_or(|last| *last < listed);
            let Err(place) = (if is_last { Err(list.len()) } else { list.binary_search(&listed) }) else {
                return;
            };
            list.insert(place, listed);
        }
        self.journal.push(Undo::RemoveLink { link, key, row });
        self.foreign_keys += u64::from(link == Link::Referencing);
    }

    pub fn remove_link(&mut self, link: Link, key: Oid, row: Oid) {
        let mut listed = row;
        if link == Link::Parents && self.parent(key) == Some(row) {
            listed = self.listed(link, key).first().copied().unwrap_or(INVALID_OID);
            *self.first_parent_mut(key) = listed;
        }
        if listed != INVALID_OID {
            let Some(list) = self.links.get_mut(&(link, key)) else { return };
            let Ok(place) = list.binary_search(&listed) else { return };
            list.remove(place);
            if list.is_empty() {
                self.links.remove(&(link, key));
            }
        }
        self.journal.push(Undo::AddLink { link, key, row });
        self.foreign_keys -= u64::from(link == Link::Referencing);
    }

    /// Adds a `pg_inherits` row.
    pub fn add_inherits(&mut self, child: Oid, parent: Oid) {
        self.add_link(Link::Parents, child, parent);
        self.add_link(Link::Children, parent, child);
    }

    pub fn remove_inherits(&mut self, child: Oid, parent: Oid) {
        self.remove_link(Link::Parents, child, parent);
        self.remove_link(Link::Children, parent, child);
    }

    pub fn flagged(&self, flag: Flag) -> &[Oid] {
        self.listed(Link::Flagged, flag as Oid)
    }

    pub fn has_flag(&self, row: Oid, flag: Flag) -> bool {
        self.flagged(flag).binary_search(&row).is_ok()
    }

    pub fn set_flag(&mut self, row: Oid, flag: Flag, is_set: bool) {
        if is_set {
            self.add_link(Link::Flagged, flag as Oid, row);
        } else {
            self.remove_link(Link::Flagged, flag as Oid, row);
        }
    }
}
