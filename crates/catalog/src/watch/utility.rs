//! LOCK, VACUUM, ANALYZE, CLUSTER, REFRESH, and new files for a table.
//!
//! Those that take several tables give each a transaction of its own, so a partitioned table is never locked whole.

use rustc_hash::FxHashSet;

use super::Watcher;
use crate::database::{Flag, Link, Space};
use crate::ddl::{TOAST_RELATIONS, TYPES_PER_TABLE};
use crate::footprint::{Cause, Reason};
use crate::lock_mode::LockMode::{self, *};
use crate::objects::Oid;
use crate::parsed::{ObjectKind, Storage, Target, Utility};
use crate::statement::{Name, QualifiedName};
use crate::version::Version;

impl Watcher<'_> {
    pub(super) fn truncate(&mut self, table: Oid) {
        self.replace_files(table);
        if self.db.version < Version::V14 {
            // `InitResultRelInfo` wants the partition constraint.
            self.lock_ancestors(table);
        }
    }

    /// A table and its indexes get new, empty files.
    fn replace_files(&mut self, table: Oid) {
        self.notes.lock(table, AccessExclusive);
        if self.has_rows(table) {
            self.lock_all(self.db.indexes_of(table), AccessExclusive);
            self.notes.count_entries(if self.db.table(table).needs_toast() { TOAST_RELATIONS } else { 0 });
        }
    }

    /// The rows go through a transient table, which has types and a TOAST table of its own.
    pub(super) fn rewrite(&mut self, table: Oid, cause: Cause) {
        if self.has_rows(table) {
            self.replace_files(table);
            let toast = if self.db.table(table).needs_toast() { TOAST_RELATIONS } else { 0 };
            self.notes.count_entries(1 + TYPES_PER_TABLE + toast);
            self.read(table, Reason::Rewrite(cause));
        }
    }

    pub(super) fn utility(&mut self, utility: &Utility) {
        let path = &self.connection.settings.search_path;
        match utility {
            Utility::Vacuum { tables, full, analyze } => self.vacuum(tables, *full, *analyze),
            Utility::Analyze(tables) => {
                for table in self.expand(tables) {
                    if !self.connection.in_transaction_block() {
                        self.notes.next_stage(None);
                    }
                    self.analyze(table);
                }
            }
            Utility::Cluster { table, index } => self.cluster(table.as_ref(), index.as_ref()),
            Utility::Reindex { target, concurrently } => self.reindex(target, *concurrently),
            Utility::Refresh { view, concurrently, with_data } => {
                self.refresh(view, *concurrently, *with_data)
            }
            Utility::Touch(touches) => {
                for touch in touches {
                    match self.find_table(&touch.relation).filter(|_| touch.with_heirs) {
                        Some(table) => self.lock_tree(table, touch.mode),
                        None => self.lock_named(&touch.relation, touch.mode),
                    }
                }
            }
            Utility::Grant(names) if self.db.version >= Version::V18 => {
                names.iter().for_each(|name| self.lock_named(name, AccessShare))
            }
            Utility::DropIfThere(table) if self.find_table(table).is_some() => {
                self.lock_named(table, AccessExclusive);
                self.notes.doubt(
                    "policies and rules are not kept; if this one is not there, no lock is held".to_owned(),
                );
            }
            Utility::DropStatistics(names) => {
                let tables = names.iter().filter_map(|name| self.db.find_name(path, Space::Statistics, name));
                self.lock_all(tables.collect::<Vec<_>>(), ShareUpdateExclusive);
            }
            Utility::ValidateDomain(name) => {
                if let Some(domain) = self.db.find_name(path, Space::Types, name) {
                    self.validate_domain(domain);
                }
            }
            Utility::Lock(..) | Utility::Grant(_) | Utility::DropIfThere(_) | Utility::Alone => {}
        }
    }

    /// `LockTableCommand`. A view's lock goes on to all that it reads.
    pub(super) fn lock_tables(&mut self, targets: &[Target], mode: LockMode) {
        let mut seen = FxHashSet::default();
        for target in targets {
            let mut pending: Vec<(Oid, bool)> =
                self.find_table(&target.name).map(|oid| (oid, target.only)).into_iter().collect();
            while let Some((oid, only)) = pending.pop() {
                let Some(table) = self.db.try_table(oid) else { continue };
                match table.object_kind() {
                    ObjectKind::View if seen.insert(oid) => {
                        self.notes.lock(oid, mode);
                        pending.extend(
                            table
                                .details
                                .iter()
                                .flat_map(|details| &details.reads)
                                .map(|read| (*read, false)),
                        );
                    }
                    ObjectKind::Table if only => self.notes.lock(oid, mode),
                    ObjectKind::Table => self.lock_tree(oid, mode),
                    _ => {}
                }
            }
        }
    }

    /// `expand_vacuum_rel`. Only from 18 on does plain inheritance count.
    fn expand(&self, targets: &[Target]) -> Vec<Oid> {
        let db = self.db;
        let mut tables: Vec<Oid> =
            db.tables().map(|(oid, _)| oid).take_while(|_| targets.is_empty()).collect();
        for target in targets {
            match self.find_table(&target.name) {
                Some(table) if target.only => tables.push(table),
                Some(table) if db.version >= Version::V18 => tables.extend(db.descendants(table)),
                Some(table) => tables.extend(db.row_trigger_reach(table)),
                None => {}
            }
        }
        tables.retain(|table| self.has_rows(*table) || db.table(*table).is_partitioned());
        tables
    }

    fn vacuum(&mut self, targets: &[Target], full: bool, analyze: bool) {
        for table in self.expand(targets) {
            self.notes.next_stage(None);
            if full {
                self.notes.lock(table, AccessExclusive);
                self.rewrite(table, Cause::VacuumFull);
            } else {
                self.notes.lock(table, ShareUpdateExclusive);
                self.lock_all(self.db.indexes_of(table), RowExclusive);
                self.read(table, Reason::Vacuum);
            }
            if analyze {
                self.notes.next_stage(None);
                self.analyze(table);
            }
        }
    }

    /// It reads a sample, of the table and of the tree below it.
    fn analyze(&mut self, table: Oid) {
        self.notes.lock(table, ShareUpdateExclusive);
        self.lock_tree(table, AccessShare);
    }

    fn cluster(&mut self, table: Option<&QualifiedName>, index: Option<&Name>) {
        let db = self.db;
        let top = table.and_then(|name| self.find_table(name));
        let indexes = match (top, index) {
            (Some(top), Some(name)) => db
                .indexes_of(top)
                .filter(|oid| db.index(*oid).name == *name)
                .flat_map(|oid| db.descendants(oid))
                .collect(),
            (Some(top), None) => db.indexes_of(top).take(1).collect(),
            (None, _) if table.is_none() => db.flagged(Flag::Clustered).to_vec(),
            (None, _) => Vec::new(),
        };
        self.lock_all(top, AccessExclusive);
        for table in indexes.into_iter().filter_map(|oid| Some(db.try_index(oid)?.table)) {
            if top != Some(table) {
                self.notes.next_stage(None);
            }
            self.rewrite(table, Cause::Cluster);
        }
    }

    /// With CONCURRENTLY the new rows are compared with the old, and readers go on.
    fn refresh(&mut self, name: &QualifiedName, concurrently: bool, with_data: bool) {
        let Some(oid) = self.find_table(name) else { return };
        match (concurrently, with_data) {
            (true, _) => {
                self.notes.lock(oid, Exclusive);
                self.read(oid, Reason::Query);
            }
            (false, true) => self.rewrite(oid, Cause::Refresh),
            (false, false) => return self.replace_files(oid),
        }
        if let Some(details) = &self.db.table(oid).details {
            self.run_query(details.reads.clone(), details.view.as_ref().map_or("", |view| &view.query));
        }
    }

    /// `get_rels_with_domain`.
    fn validate_domain(&mut self, domain: Oid) {
        let (db, mut pending) = (self.db, vec![domain]);
        while let Some(domain) = pending.pop() {
            for (table, _) in db.columns_of_type(domain) {
                if self.has_rows(table) {
                    self.notes.lock(table, Share);
                    self.read(table, Reason::Domain);
                } else {
                    self.notes.lock_briefly(table, Share);
                }
            }
            pending.extend(
                db.linked(Link::Users, domain)
                    .filter(|user| db.try_type(*user).is_some_and(|row| row.base == domain)),
            );
        }
    }

    pub(super) fn move_all(&mut self, from: &Option<Name>, to: &Option<Name>, of_views: bool) {
        let place =
            |name: &Option<Name>| Storage { tablespace: name.clone(), method: None }.without_defaults();
        for table in self.db.in_tablespace(from, of_views).into_iter().filter(|_| place(from) != place(to)) {
            self.notes.lock(table, AccessExclusive);
            self.read(table, Reason::Rewrite(Cause::Tablespace));
        }
    }
}
