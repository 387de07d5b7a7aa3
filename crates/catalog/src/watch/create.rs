//! New tables, views and triggers, and what goes with a dropped function.

use rustc_hash::FxHashSet;

use super::Watcher;
use crate::execute::mentions;
use crate::footprint::Reason;
use crate::lock_mode::LockMode::*;
use crate::objects::{ConstraintKind, Oid, Table};
use crate::parsed::{Cascade, CreateRelation, ObjectKind, TriggerUses};
use crate::statement::{Element, KeyPart, Name, QualifiedName};
use crate::version::Version;

impl Watcher<'_> {
    /// A query is analysed before anything else, even if IF NOT EXISTS then leaves nothing to do.
    pub(super) fn before_relation(&mut self, create: &CreateRelation) {
        for name in create.query.iter().chain(&create.source).flat_map(|query| &query.reads) {
            self.lock_named(name, AccessShare);
        }
        if create.kind == ObjectKind::View {
            let QualifiedName { schema, name } = &create.table.name;
            let schema = schema.as_ref().or(self.connection.settings.search_path.first()).cloned();
            self.lock_named(&QualifiedName { schema, name: name.clone() }, AccessExclusive);
        }
    }

    pub(super) fn after_relation(&mut self, create: &CreateRelation, oid: Oid) {
        for element in &create.table.elements {
            if let Element::Like { source, .. } = element {
                self.lock_named(source, AccessShare);
            }
        }
        for parent in &create.table.inherits {
            self.lock_named(parent, ShareUpdateExclusive);
        }
        if let Some(parent) = self.db.parent(oid).filter(|_| create.table.partition_of.is_some()) {
            self.create_partition(parent, oid);
        }
        let stored = create.query.as_ref().filter(|_| create.kind == ObjectKind::MaterializedView);
        if let Some(query) = stored.or(create.source.as_ref()).filter(|query| query.with_data) {
            let sources =
                query.reads.iter().filter_map(|name| self.find_table(name)).filter(|source| *source != oid);
            self.run_query(sources.collect(), &query.text);
        }
    }

    /// A query of these relations. Views are expanded, but nothing is planned.
    pub(super) fn run_query(&mut self, mut pending: Vec<Oid>, text: &str) {
        let (mut seen, mut may_prune) =
            (FxHashSet::default(), mentions(text, "where") || mentions(text, "only"));
        while let Some(oid) = pending.pop() {
            let Some(table) = self.db.try_table(oid).filter(|_| seen.insert(oid)) else { continue };
            if let Some(view) = table.view().filter(|_| table.object_kind() == ObjectKind::View) {
                may_prune |= mentions(&view.query, "where") || mentions(&view.query, "only");
                pending.extend(table.details.iter().flat_map(|details| &details.reads));
            }
            let tables = self.db.descendants(oid);
            if may_prune && tables.len() > 1 {
                self.notes.doubt(format!("the query may not need all that lies below \"{}\"", table.name));
            }
            self.query(&tables, Reason::Query);
        }
    }

    pub(super) fn create_trigger(&mut self, table: &QualifiedName, for_each_row: bool, uses: &TriggerUses) {
        match self.find_table(table) {
            Some(table) if for_each_row => self.lock_partitions(table, ShareRowExclusive),
            table => self.lock_all(table, ShareRowExclusive),
        }
        if let Some(other) = &uses.from {
            self.lock_named(other, AccessShare);
        }
    }

    /// One that we know of takes its locks by going. One that we do not may have been made by code that was not run.
    pub(super) fn drop_trigger(&mut self, table: &QualifiedName, if_exists: bool) {
        if !if_exists {
            self.lock_named(table, AccessExclusive);
        }
    }

    pub(super) fn rename_trigger(&mut self, table: &QualifiedName) {
        match self.find_table(table) {
            Some(table) if self.db.version >= Version::V15 => self.lock_partitions(table, AccessExclusive),
            table => self.lock_all(table, AccessExclusive),
        }
    }

    pub(super) fn before_cascade(&mut self, cascade: &Cascade) {
        match cascade {
            Cascade::Functions(functions) => self.lock_users_of(functions),
            _ => self.notes.doubt("what this drops is not followed, and nor are the locks for it".to_owned()),
        }
    }

    /// Whatever names a dropped function or sequence goes with it, and takes ACCESS EXCLUSIVE on its table.
    pub(super) fn lock_users_of(&mut self, functions: &[Name]) {
        let (db, calls) = (self.db, |text: &str| functions.iter().any(|function| mentions(text, function)));
        let is_user = |oid: Oid, table: &Table| {
            let in_key =
                |part: &KeyPart| matches!(part, KeyPart::Expression(expression) if calls(&expression.text));
            let mut indexes = db.indexes_of(oid).map(|index| &db.index(index).definition);
            let is_check = |kind: &ConstraintKind| matches!(kind, ConstraintKind::Check { expression, .. } if calls(&expression.text));
            table
                .columns
                .iter()
                .filter_map(|column| column.filling().expression())
                .any(|own| calls(&own.text))
                || indexes.any(|index| {
                    index.keys.iter().any(in_key) || index.predicate.iter().any(|own| calls(&own.text))
                })
                || db.constraints_of(oid).any(|row| is_check(&row.kind))
                || table.view().is_some_and(|view| calls(&view.query))
        };
        for (oid, table) in db.tables().filter(|(oid, table)| is_user(*oid, table)) {
            self.notes.lock(oid, AccessExclusive);
            self.lock_views(oid, table.view().is_some());
            self.notes.doubt(format!(
                "\"{}\" is taken to depend on this, and not on another of its name",
                table.name
            ));
        }
    }
}
