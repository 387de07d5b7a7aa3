//! Building, attaching and dropping indexes.
//!
//! A plain build holds SHARE, which keeps writers out. A concurrent one lets them in, and holds SHARE UPDATE
//! EXCLUSIVE through four transactions:
//!
//! 1. It enters the index in the catalog.
//! 2. It waits for the writers that do not know of the index, and builds it.
//! 3. It waits for those that do not fill it yet, and adds what they have written.
//! 4. It waits for every snapshot that could miss a row in it, and marks it valid.

use super::Watcher;
use super::notes::Await;
use crate::ddl::Scope;
use crate::footprint::Reason;
use crate::lock_mode::LockMode::*;
use crate::objects::Oid;
use crate::parsed::{CreateIndex, DropRelations, ObjectKind, Reindexed};
use crate::statement::QualifiedName;
use crate::version::Version;

impl Watcher<'_> {
    /// All partitions are locked before the first is read.
    pub(super) fn lock_for_index(&mut self, table: Oid, scope: Scope) {
        match scope {
            Scope::Only => self.notes.lock(table, Share),
            Scope::Tree => self.lock_partitions(table, Share),
        }
    }

    /// No other session sees a temporary table, so the server ignores CONCURRENTLY there.
    fn is_concurrent(&self, table: Oid, is_asked: bool) -> bool {
        is_asked && !self.db.table(table).is_temporary()
    }

    fn next_concurrent_stage(&mut self, table: Oid, wait: Await) {
        self.notes.next_stage(Some(wait));
        self.notes.lock(table, ShareUpdateExclusive);
    }

    fn build_concurrently(&mut self, table: Oid, indexes: usize) {
        self.next_concurrent_stage(table, Await::Lockers(table, Share));
        self.read(table, Reason::BuildIndexes(indexes as u32));
        self.next_concurrent_stage(table, Await::Lockers(table, Share));
        (0..indexes).for_each(|_| self.read(table, Reason::ValidateIndex));
        self.next_concurrent_stage(table, Await::OldSnapshots);
    }

    /// It waits for all who may be reading the indexes, and again for all who may be writing them.
    fn drop_concurrently(&mut self, table: Oid, indexes: &[Oid]) {
        self.next_concurrent_stage(table, Await::Lockers(table, AccessExclusive));
        self.next_concurrent_stage(table, Await::Lockers(table, AccessExclusive));
        self.lock_all(indexes.iter().copied(), ShareUpdateExclusive);
    }

    /// After `DefineIndex`, which has made `index` unless it was there.
    pub(super) fn create_index(&mut self, create: &CreateIndex, index: Oid) {
        let Some(table) = self.find_table(&create.table) else { return };
        if !self.is_concurrent(table, create.concurrently) {
            return self.lock_for_index(table, Scope::from_only(create.only));
        }
        self.notes.lock(table, ShareUpdateExclusive);
        if self.db.try_index(index).is_some() {
            self.notes.lock(index, AccessExclusive);
            self.notes.settled.insert(index);
            self.build_concurrently(table, 1);
        }
    }

    /// `RemoveRelations`. Of a table, all else follows from the rows that go.
    pub(super) fn before_drop(&mut self, drop: &DropRelations) {
        if drop.kind == ObjectKind::Sequence && drop.cascade {
            self.lock_users_of(&drop.names.iter().map(|name| name.name.clone()).collect::<Vec<_>>());
        }
        for name in &drop.names {
            let Some(oid) = self.resolve(name) else { continue };
            let table = self.db.table_of(oid);
            if drop.kind != ObjectKind::Index {
                let parent = self.db.parent(table).filter(|_| self.db.table(table).bound.is_some());
                self.lock_all(parent.into_iter().chain([table]), AccessExclusive);
            } else if self.is_concurrent(table, drop.concurrently) {
                self.lock_all([table, oid], ShareUpdateExclusive);
                self.notes.settled.insert(oid);
                self.drop_concurrently(table, &[oid]);
            } else {
                self.lock_partitions(table, AccessExclusive);
            }
        }
    }

    /// Before `ATExecAttachPartitionIdx`.
    pub(super) fn before_index_attach(&mut self, parent: Oid, name: &QualifiedName) {
        let db = self.db;
        let Some(child) = self.resolve(name).filter(|oid| db.try_index(*oid).is_some()) else { return };
        self.lock_all([db.table_of(parent), db.table_of(child)], AccessShare);
        self.notes.lock(child, AccessExclusive);
        // `validatePartitionedIndex`: an index that becomes valid has the one above it looked at.
        let mut index = Some(parent).filter(|_| db.index(child).valid && db.parent(child).is_none());
        while let Some(oid) = index {
            let row = db.index(oid);
            index = db
                .parent(oid)
                .filter(|_| !row.valid && row.valid_children + 1 == db.table(row.table).partitions);
            for relation in index.into_iter().flat_map(|above| [above, db.table_of(above)]) {
                self.notes.lock_briefly(relation, AccessExclusive);
            }
        }
    }

    /// A partitioned table's indexes are built again partition by partition, each in a transaction of its own.
    pub(super) fn reindex(&mut self, target: &Reindexed, concurrently: bool) {
        let db = self.db;
        let all_of = |table: Oid| (table, db.indexes_of(table).collect::<Vec<_>>());
        let named = match target {
            Reindexed::Index(name) | Reindexed::Table(name) => self.resolve(name),
            _ => None,
        };
        let top = named.map(|oid| db.table_of(oid));
        let work: Vec<(Oid, Vec<Oid>)> = match (target, named) {
            (Reindexed::Schema(schema), _) => db.tables_in(schema).into_iter().map(all_of).collect(),
            (Reindexed::Database, _) => db.tables().map(|(oid, _)| all_of(oid)).collect(),
            (_, None) => return,
            (Reindexed::Index(_), Some(index)) => {
                db.descendants(index).into_iter().map(|oid| (db.table_of(oid), vec![oid])).collect()
            }
            (_, Some(table)) if db.version < Version::V14 => vec![all_of(table)],
            (_, Some(table)) => db.row_trigger_reach(table).into_iter().map(all_of).collect(),
        };
        self.lock_all(top, if concurrently { ShareUpdateExclusive } else { Share });
        if let Some(named) =
            named.filter(|_| db.version >= Version::V14 && top.is_some_and(|top| !self.has_rows(top)))
        {
            // `ReindexPartitions` lists them under SHARE, even with CONCURRENTLY.
            self.lock_all(db.descendants(named).into_iter().skip(1), Share);
        }
        for (table, indexes) in work {
            if !self.has_rows(table) {
                continue;
            } else if top != Some(table) {
                self.notes.next_stage(None);
            }
            let is_concurrent = self.is_concurrent(table, concurrently);
            let (on_table, on_index) = if is_concurrent {
                (ShareUpdateExclusive, ShareUpdateExclusive)
            } else {
                (Share, AccessExclusive)
            };
            self.notes.lock(table, on_table);
            self.lock_all(indexes.iter().copied(), on_index);
            if is_concurrent && !indexes.is_empty() {
                self.build_concurrently(table, indexes.len());
                self.drop_concurrently(table, &indexes);
            } else {
                self.read(table, Reason::BuildIndexes(indexes.len() as u32));
            }
        }
    }
}
