//! Dropping relations and types, with the views and columns that depend on them (`findDependentObjects`).

use std::collections::BTreeSet;

use crate::backend::Backend;
use crate::database::{Database, Link, Space};
use crate::ddl::{DropBehavior, Scope};
use crate::error::{Result, refuse};
use crate::objects::Oid;
use crate::parsed::{DropRelations, ObjectKind};
use crate::statement::{Name, QualifiedName};

impl Backend<'_> {
    pub(super) fn drop_relations(&mut self, drop: &DropRelations) -> Result {
        let behavior = DropBehavior::from_cascade(drop.cascade);
        let names: Vec<_> =
            drop.names.iter().filter(|name| !drop.if_exists || self.resolve(name).is_some()).collect();
        let mut named = BTreeSet::new();
        for name in &names {
            let oid = self.open(name)?;
            self.db.require_kind(oid, &[drop.kind])?;
            if drop.concurrently {
                self.vet_concurrent(self.db.index(oid).table)?;
            }
            named.insert(oid);
        }
        if drop.kind == ObjectKind::Index {
            return self.drop_named_indexes(&names, behavior);
        }
        self.drop_objects(named, behavior)
    }

    /// A type that is not known may be an extension's, or have gone with a CASCADE.
    pub(super) fn drop_named_types(&mut self, names: &[QualifiedName], cascade: bool) -> Result {
        let types = names.iter().filter_map(|name| self.find_type(name)).collect();
        self.drop_objects(types, DropBehavior::from_cascade(cascade))
    }

    pub(super) fn drop_whole_schema(&mut self, schema: &Name) -> Result {
        let mut members = self.db.tables_in(schema);
        members.extend(self.db.members(Space::Types, schema));
        self.drop_objects(members, DropBehavior::Cascade)?;
        self.drop_schema(schema, DropBehavior::Cascade)
    }

    /// Of tables, views and types.
    pub(super) fn drop_objects(&mut self, mut named: BTreeSet<Oid>, behavior: DropBehavior) -> Result {
        let mut pending: Vec<Oid> = named.iter().flat_map(|oid| self.db.descendants(*oid)).collect();
        let mut doomed: BTreeSet<Oid> = pending.iter().copied().collect();
        let mut columns = Vec::new();
        while let Some(oid) = pending.pop() {
            let typed = self.db.columns_of_type(oid);
            // A partition key cannot lose a column, so its table goes.
            let keyed = typed.iter().filter(|(table, column)| self.db.table(*table).is_in_key(column));
            let whole = self.db.linked(Link::Users, oid).filter(|user| self.db.goes_with(*user, oid));
            for user in whole.chain(keyed.map(|(table, _)| *table)).collect::<Vec<_>>() {
                if !doomed.contains(&user) {
                    self.db.require_cascade(user, behavior)?;
                    named.insert(user);
                    pending.extend(self.db.descendants(user).into_iter().filter(|oid| doomed.insert(*oid)));
                }
            }
            columns.extend(typed);
        }
        for (table, column) in columns.iter().filter(|(table, _)| !doomed.contains(table)) {
            self.db.require_cascade(*table, behavior)?;
            self.drop_from_the_top(*table, column)?;
        }
        let (types, tables): (BTreeSet<Oid>, _) =
            named.iter().partition(|oid| self.db.try_type(**oid).is_some());
        for oid in types {
            self.delete_type(oid);
        }
        self.drop_tables(&tables, behavior)
    }

    fn drop_from_the_top(&mut self, table: Oid, column: &Name) -> Result {
        for parent in self.db.list(Link::Parents, table) {
            self.drop_from_the_top(parent, column)?;
        }
        if self.db.table(table).column(column).is_none() {
            return Ok(());
        }
        self.drop_declared_column(table, column, Scope::Tree, DropBehavior::Cascade)
    }
}

impl Database {
    /// Whether `user` is a view of `used`, a table of that type, or a domain over it.
    pub(crate) fn goes_with(&self, user: Oid, used: Oid) -> bool {
        let details = self.try_table(user).and_then(|table| table.details.as_ref());
        details.is_some_and(|details| details.reads.contains(&used) || details.of_type == Some(used))
            || self.try_type(user).is_some_and(|domain| domain.base == used)
    }

    fn require_cascade(&self, user: Oid, behavior: DropBehavior) -> Result {
        if behavior == DropBehavior::Restrict {
            let name = self.try_table(user).map_or_else(|| &self.type_row(user).name, |table| &table.name);
            refuse!("\"{name}\" depends on this; dropping it needs CASCADE");
        }
        Ok(())
    }

    /// For a view that is replaced, or that the server may have dropped.
    pub(super) fn forget_reads(&mut self, view: Oid) {
        if self.try_table(view).is_some_and(|table| table.view().is_some()) {
            self.table_mut(view).details_mut().reads.clear();
        }
    }
}
