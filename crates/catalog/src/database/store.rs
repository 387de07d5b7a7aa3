//! Reading and writing single rows. Every write goes into the journal.
//!
//! Rows are shared and copied on write, so a copy of a large database is cheap.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::journal::Undo;
use super::{Database, Link};
use crate::objects::{Column, Constraint, INVALID_OID, Index, Oid, Table, Type};
use crate::patches::Patches;
use crate::statement::Datum;

/// `FirstNormalObjectId`: the OIDs below it belong to what `initdb` makes.
pub(crate) const FIRST_NORMAL_OBJECT_ID: Oid = 16_384;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Object {
    Table(Rc<Table>),
    Index(Rc<Index>),
    Constraint(Rc<Constraint>),
    Type(Rc<Type>),
}

/// A partitioned table, and a value that one of its partitions is filed under.
pub(crate) type BoundKey = (Oid, Vec<Datum>);

/// The place of one OID.
#[derive(Clone, Default)]
pub(super) struct Slot {
    /// None if the row is gone, or of a kind that is not kept.
    object: Option<Object>,
    /// The last statement that noted the row's old state. Once in each statement is enough.
    journalled_by: u32,
    first_parent: Oid,
}

/// For each kind of row: one that may be there, one that must be, and the same to change.
macro_rules! accessors {
    ($variant:ident, $try_get:ident, $get:ident, $get_mut:ident) => {
        pub fn $try_get(&self, oid: Oid) -> Option<&Rc<$variant>> {
            match self.get(oid) {
                Some(Object::$variant(row)) => Some(row),
                _ => None,
            }
        }

        pub fn $get(&self, oid: Oid) -> &Rc<$variant> {
            self.$try_get(oid).expect("links lead to live rows")
        }

        pub fn $get_mut(&mut self, oid: Oid) -> &mut $variant {
            match self.slot(oid) {
                Some(Object::$variant(row)) => Rc::make_mut(row),
                _ => unreachable!("links lead to live rows"),
            }
        }
    };
}

impl Database {
    accessors!(Table, try_table, table, table_mut);
    accessors!(Index, try_index, index, index_mut);
    accessors!(Constraint, try_constraint, constraint, constraint_mut);
    accessors!(Type, try_type, type_row, type_mut);

    /// Uses up OIDs for rows that are not kept. Like the server, it never takes one back.
    pub fn take_oids(&mut self, count: usize) {
        match &mut self.oids_counted {
            Some(counted) => *counted += count,
            None => self.objects.resize(self.objects.len() + count, Slot::default()),
        }
    }

    pub fn next_oid(&self) -> Oid {
        FIRST_NORMAL_OBJECT_ID + self.objects.len() as Oid
    }

    pub fn get(&self, oid: Oid) -> Option<&Object> {
        self.objects.get(oid.checked_sub(FIRST_NORMAL_OBJECT_ID)? as usize)?.object.as_ref()
    }

    pub fn all(&self) -> impl Iterator<Item = (Oid, &Object)> {
        (FIRST_NORMAL_OBJECT_ID..)
            .zip(&self.objects)
            .filter_map(|(oid, slot)| Some((oid, slot.object.as_ref()?)))
    }

    /// The place of a row, to fill, change or empty.
    pub fn slot(&mut self, oid: Oid) -> &mut Option<Object> {
        let slot = &mut self.objects[(oid - FIRST_NORMAL_OBJECT_ID) as usize];
        if slot.journalled_by != self.statement {
            slot.journalled_by = self.statement;
            self.journal.push(Undo::SetObject(oid, slot.object.clone()));
        }
        &mut slot.object
    }

    /// The first parent. Only plain inheritance allows a second.
    pub fn parent(&self, relation: Oid) -> Option<Oid> {
        let slot = self.objects.get(relation.checked_sub(FIRST_NORMAL_OBJECT_ID)? as usize)?;
        Some(slot.first_parent).filter(|parent| *parent != INVALID_OID)
    }

    pub(super) fn first_parent_mut(&mut self, relation: Oid) -> &mut Oid {
        &mut self.objects[(relation - FIRST_NORMAL_OBJECT_ID) as usize].first_parent
    }

    /// A table's columns, with nothing noted in the journal.
    pub(super) fn columns_mut(&mut self, table: Oid) -> &mut Vec<Column> {
        match &mut self.objects[(table - FIRST_NORMAL_OBJECT_ID) as usize].object {
            Some(Object::Table(table)) => Rc::make_mut(table).columns_mut(),
            _ => unreachable!("links lead to live rows"),
        }
    }

    /// Noting the whole table would copy all its columns, for each one that is added or changed.
    fn note_column(&mut self, table: Oid, position: usize) {
        if self.objects[(table - FIRST_NORMAL_OBJECT_ID) as usize].journalled_by != self.statement {
            let old = self.table(table).columns.get(position).cloned().map(Box::new);
            self.journal.push(Undo::SetColumn { table, position, old });
        }
    }

    pub fn push_column(&mut self, table: Oid, column: Column) {
        self.note_column(table, self.table(table).columns.len());
        self.columns_mut(table).push(column);
    }

    pub fn column_mut(&mut self, table: Oid, name: &str) -> Option<&mut Column> {
        let position = self.table(table).position(name)?;
        self.note_column(table, position);
        Some(&mut self.columns_mut(table)[position])
    }

    pub fn set_bound(&mut self, key: BoundKey, oid: Option<Oid>) {
        let old = match oid {
            Some(oid) => self.bounds.insert(key.clone(), oid),
            None => self.bounds.remove(&key),
        };
        self.journal.push(Undo::SetBound(key, old));
    }

    /// A database with just these indexes and those above them, under OIDs of its own. Tables keep theirs.
    pub fn excerpt(&self, patches: Patches, indexes: impl Iterator<Item = Oid>) -> Database {
        let mut excerpt = Database::new(self.version, patches);
        let mut copies = FxHashMap::default();
        for index in indexes {
            let mut below = None;
            for oid in std::iter::successors(Some(index), |child| self.parent(*child)) {
                let is_new = !copies.contains_key(&oid);
                let copy = *copies.entry(oid).or_insert(excerpt.next_oid());
                if is_new {
                    excerpt.objects.push(Slot { object: self.get(oid).cloned(), ..Slot::default() });
                    excerpt.add_link(Link::Indexes, self.index(oid).table, copy);
                }
                if let Some(child) = below.replace(copy) {
                    excerpt.add_inherits(child, copy);
                }
                if !is_new {
                    break;
                }
            }
        }
        excerpt
    }
}
