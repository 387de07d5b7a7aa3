//! The relation locks of one run, in the order in which they are taken.
//!
//! Most are held until the transaction ends. An INSERT gives back those on its leaves' indexes when it is done,
//! but until then they take up fast-path slots, and can push a foreign key's check into the shared table.

use pgcliff_catalog::{Oid, RelationKind, Version};
use pgcliff_planner::{FastPath, GROUP_SLOTS};

use crate::analysis::Figure;
use crate::schema::Schema;

/// `FirstNormalObjectId`, from which a user's objects are numbered.
const FIRST_NORMAL_OBJECT_ID: Oid = 16_384;

/// A set of OIDs. They are dense, so a bitmap is much faster than a hash table.
#[derive(Clone, Default)]
pub(crate) struct OidSet {
    words: Vec<u64>,
    len: u64,
}

impl OidSet {
    /// True if it is new.
    pub fn insert(&mut self, oid: Oid) -> bool {
        let (word, bit) = (oid as usize / 64, 1 << (oid % 64));
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        let is_new = self.words[word] & bit == 0;
        self.words[word] |= bit;
        self.len += u64::from(is_new);
        is_new
    }

    pub fn contains(&self, oid: Oid) -> bool {
        self.words.get(oid as usize / 64).is_some_and(|word| word & (1 << (oid % 64)) != 0)
    }

    pub fn len(&self) -> u64 {
        self.len
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    Kept,
    /// It does not count among the user's tables and indexes once the statement has ended.
    Borrowed,
    /// It was borrowed before. A full group sends this lock to the shared table, though its relation has a slot.
    KeptAfterAll,
}

#[derive(Clone, Default)]
pub(crate) struct Locks {
    order: Vec<(Oid, Hold)>,
    borrowed: OidSet,
    kept: OidSet,
    pub tables: u64,
    pub views: u64,
    pub partitions: u64,
}

impl Locks {
    pub fn borrow(&mut self, oid: Oid) {
        if !self.kept.contains(oid) && self.borrowed.insert(oid) {
            self.order.push((oid, Hold::Borrowed));
        }
    }

    /// The same for a relation whose OID we do not have. Numbers this low are free, since no user's object has one.
    pub fn borrow_unlisted(&mut self, number: usize) {
        self.borrow(number as Oid);
    }

    /// True if the lock is new.
    fn keep(&mut self, oid: Oid) -> bool {
        let is_new = self.kept.insert(oid);
        if is_new {
            self.order.push((oid, if self.borrowed.contains(oid) { Hold::KeptAfterAll } else { Hold::Kept }));
        }
        is_new
    }

    pub fn indexes(&mut self, oids: &[Oid]) {
        oids.iter().for_each(|oid| _ = self.keep(*oid));
    }

    pub fn table(&mut self, oid: Oid, is_partition: bool) {
        if self.keep(oid) {
            self.tables += 1;
            self.partitions += u64::from(is_partition);
        }
    }

    /// A table or a view that the statement names.
    pub fn named(&mut self, schema: &Schema, oid: Oid) {
        if schema.catalog.table(oid).is_some_and(|table| table.kind == RelationKind::Other) {
            self.views += u64::from(self.keep(oid));
        } else {
            self.table(oid, schema.tree(oid).nodes[0].is_partition);
        }
    }

    pub fn count(&self) -> u64 {
        self.kept.len()
    }

    pub fn kept(&self) -> Vec<Oid> {
        self.order.iter().filter(|(_, hold)| *hold != Hold::Borrowed).map(|(oid, _)| *oid).collect()
    }

    /// Every relation that was locked, if only for a while.
    pub fn opened(&self) -> impl Iterator<Item = Oid> {
        self.order.iter().map(|(oid, _)| *oid).filter(|oid| *oid >= FIRST_NORMAL_OBJECT_ID)
    }

    /// The numbers that [`Locks::borrow_unlisted`] was given.
    pub fn unlisted(&self) -> impl Iterator<Item = Oid> {
        self.order.iter().map(|(oid, _)| *oid).filter(|oid| *oid < FIRST_NORMAL_OBJECT_ID)
    }

    /// The locks that miss the fast path. `are_guessed` says that others might be locked in their place.
    pub fn shared(&self, schema: &Schema, are_guessed: bool) -> Figure {
        let (catalog, settings) = (&schema.catalog, &schema.settings);
        let is_real = catalog.version() == settings.version;
        let real = self.missing(schema, |oid| catalog.real_oid(oid).filter(|_| is_real));
        let value = real.or_else(|| self.missing(schema, Some)).unwrap_or_default();
        let hangs_on_oids = settings.version >= Version::V18 && self.order.len() as u64 > GROUP_SLOTS;
        let slots = FastPath::new(settings.version, settings.max_locks).groups.len() as u64 * GROUP_SLOTS;
        if !hangs_on_oids || slots == GROUP_SLOTS || (real.is_some() && !are_guessed) {
            return Figure::among(value, []);
        }
        // They may spread over all the groups, or all meet in one.
        let past_one_group = self.order.len() as u64 - GROUP_SLOTS;
        Figure::among(value, [self.count().saturating_sub(slots), past_one_group.min(self.count())])
    }

    fn missing(&self, schema: &Schema, servers_oid: impl Fn(Oid) -> Option<Oid>) -> Option<u64> {
        let mut path = FastPath::new(schema.settings.version, schema.settings.max_locks);
        let (mut free, mut fast) = (path.groups.len() as u64 * GROUP_SLOTS, 0);
        for (oid, hold) in &self.order {
            let group = path.acquire(servers_oid(*oid)?);
            if path.groups[group] <= GROUP_SLOTS {
                fast += u64::from(*hold != Hold::Borrowed);
                if *hold == Hold::KeptAfterAll { path.groups[group] -= 1 } else { free -= 1 }
            }
            if free == 0 {
                break;
            }
        }
        Some(self.count() - fast)
    }
}
