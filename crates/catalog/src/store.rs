//! Storage for the catalog's rows and indexes, with a journal that can take changes back.
//!
//! Rows are shared and copied on write, so a copy of a large catalog is cheap.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::objects::{Constraint, Domain, Index, Oid, Table};
use crate::statement::{Datum, Name};

/// `FirstNormalObjectId`.
pub(crate) const FIRST_OID: Oid = 16_384;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Object {
    Table(Rc<Table>),
    Index(Rc<Index>),
    Constraint(Rc<Constraint>),
    Domain(Rc<Domain>),
}

/// The catalogs' indexes, each a set of (key, row) pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Link {
    /// `pg_inherits`, by child.
    Parents,
    /// `pg_inherits`, by parent.
    Children,
    Indexes,
    /// By `conrelid`, without the rows that point at a partition on behalf of its parent's key.
    Constraints,
    /// By `confrelid`. A stock server has no such index; the simulator always needs one.
    Referencing,
    /// By `conparentid`.
    DerivedKeys,
    /// Tables that are ON COMMIT DELETE ROWS, under the key 0.
    OnCommit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NameKey {
    Schema(Name),
    Relation(Name, Name),
    Domain(Name, Name),
}

pub(crate) type BoundKey = (Oid, Vec<Datum>);

#[derive(Clone)]
enum Undo {
    Object(Oid, Option<Object>),
    Link((Link, Oid, Oid), bool),
    Name(NameKey, Option<Oid>),
    Bound(BoundKey, Option<Oid>),
}

#[derive(Clone, Default)]
pub(crate) struct Store {
    /// By OID from `FIRST_OID`, each with the last statement that journalled it.
    objects: Vec<(Option<Object>, u32)>,
    links: BTreeSet<(Link, Oid, Oid)>,
    pub names: HashMap<NameKey, Oid>,
    pub bounds: BTreeMap<BoundKey, Oid>,
    /// The entries under `Link::Referencing`: one for each foreign-key row.
    pub foreign_keys: u64,
    journal: Vec<Undo>,
    statement: u32,
}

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

impl Store {
    accessors!(Table, try_table, table, table_mut);
    accessors!(Index, try_index, index, index_mut);
    accessors!(Constraint, try_constraint, constraint, constraint_mut);
    accessors!(Domain, try_domain, domain, domain_mut);

    pub fn oids_used(&self) -> usize {
        self.objects.len()
    }

    /// Uses up `count` OIDs and returns the first. Like the server, it never takes one back.
    pub fn take_oids(&mut self, count: usize) -> Oid {
        let first = self.objects.len();
        self.objects.resize(first + count, (None, 0));
        FIRST_OID + first as Oid
    }

    fn get(&self, oid: Oid) -> Option<&Object> {
        self.objects.get(oid.checked_sub(FIRST_OID)? as usize)?.0.as_ref()
    }

    pub fn all(&self) -> impl Iterator<Item = (Oid, &Object)> {
        (FIRST_OID..).zip(&self.objects).filter_map(|(oid, slot)| Some((oid, slot.0.as_ref()?)))
    }

    pub fn slot(&mut self, oid: Oid) -> &mut Option<Object> {
        let (object, journalled) = &mut self.objects[(oid - FIRST_OID) as usize];
        if *journalled != self.statement {
            *journalled = self.statement;
            self.journal.push(Undo::Object(oid, object.clone()));
        }
        object
    }

    pub fn add(&mut self, object: Object) -> Oid {
        let oid = self.take_oids(1);
        *self.slot(oid) = Some(object);
        oid
    }

    pub fn linked(&self, link: Link, key: Oid) -> impl Iterator<Item = Oid> {
        self.links.range((link, key, 0)..=(link, key, Oid::MAX)).map(|entry| entry.2)
    }

    pub fn list(&self, link: Link, key: Oid) -> Vec<Oid> {
        self.linked(link, key).collect()
    }

    pub fn parent(&self, child: Oid) -> Option<Oid> {
        self.linked(Link::Parents, child).next()
    }

    pub fn set_link(&mut self, link: Link, key: Oid, row: Oid, present: bool) {
        let entry = (link, key, row);
        if if present { self.links.insert(entry) } else { self.links.remove(&entry) } {
            self.journal.push(Undo::Link(entry, !present));
            if link == Link::Referencing {
                self.foreign_keys = if present { self.foreign_keys + 1 } else { self.foreign_keys - 1 };
            }
        }
    }

    /// Adds or removes a `pg_inherits` row.
    pub fn set_inherits(&mut self, child: Oid, parent: Oid, present: bool) {
        self.set_link(Link::Parents, child, parent, present);
        self.set_link(Link::Children, parent, child, present);
    }

    pub fn set_name(&mut self, key: NameKey, oid: Option<Oid>) {
        let old = match oid {
            Some(oid) => self.names.insert(key.clone(), oid),
            None => self.names.remove(&key),
        };
        self.journal.push(Undo::Name(key, old));
    }

    pub fn set_bound(&mut self, key: BoundKey, oid: Option<Oid>) {
        let old = match oid {
            Some(oid) => self.bounds.insert(key.clone(), oid),
            None => self.bounds.remove(&key),
        };
        self.journal.push(Undo::Bound(key, old));
    }

    /// Starts a statement, and returns the point to roll it back to.
    pub fn savepoint(&mut self) -> usize {
        self.statement += 1;
        self.journal.len()
    }

    /// Returns whether there was anything to take back.
    pub fn roll_back(&mut self, savepoint: usize) -> bool {
        let changed = self.journal.len() > savepoint;
        for undo in self.journal.split_off(savepoint).into_iter().rev() {
            match undo {
                Undo::Object(oid, old) => self.objects[(oid - FIRST_OID) as usize].0 = old,
                Undo::Link((link, key, row), present) => self.set_link(link, key, row, present),
                Undo::Name(key, old) => self.set_name(key, old),
                Undo::Bound(key, old) => self.set_bound(key, old),
            }
        }
        self.journal.truncate(savepoint);
        changed
    }

    pub fn commit(&mut self) {
        self.journal.clear();
    }

    /// A store with just these indexes and the `pg_inherits` rows above them.
    pub fn excerpt(&self, indexes: impl Iterator<Item = Oid>) -> Store {
        let mut excerpt = Store::default();
        for oid in indexes {
            excerpt.take_oids(((oid - FIRST_OID) as usize + 1).saturating_sub(excerpt.objects.len()));
            *excerpt.slot(oid) = self.get(oid).cloned();
            excerpt.set_link(Link::Indexes, self.index(oid).table, oid, true);
            let mut child = oid;
            while let Some(parent) = self.parent(child) {
                excerpt.set_inherits(child, parent, true);
                child = parent;
            }
        }
        excerpt
    }

    pub fn same_rows(&self, other: &Store) -> bool {
        self.all().eq(other.all())
            && self.links == other.links
            && self.names == other.names
            && self.bounds == other.bounds
    }
}
