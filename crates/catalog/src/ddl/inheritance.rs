//! Linking a table to a parent (`CreateInheritance`) and cutting it loose (`RemoveInheritance`).
//!
//! Partitions and plain inheritance share this code, and the one row of `pg_inherits` that it makes.
//! Linking copies nothing: the child must have its parent's columns and checks already. But the server
//! notes in each of them that it is now inherited, and every such update is an invalidation message.

use crate::backend::Backend;
use crate::database::{Database, Link, MAX_DEPTH};
use crate::error::{Error, Result, refuse};
use crate::objects::Oid;
use crate::statement::QualifiedName;
use crate::version::Version;

/// A partition has exactly its parent's columns, and nothing that it shares with it is its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChildKind {
    Plain,
    Partition,
}

impl Backend<'_> {
    pub(super) fn link_tables(&mut self, child: Oid, parent: Oid) -> Result {
        if self.db.reach(parent, Link::Parents) + self.db.reach(child, Link::Children) >= MAX_DEPTH {
            return Err(Error::Limit(format!(
                "tables are nested deeper than the limit of {MAX_DEPTH} levels"
            )));
        }
        self.db.add_inherits(child, parent);
        self.invalidate_dependencies();
        self.invalidate_relation(parent);
        Ok(())
    }

    /// The child must already have all that it would inherit.
    pub(super) fn create_inheritance(&mut self, child: Oid, parent: Oid, kind: ChildKind) -> Result {
        let as_partition = kind == ChildKind::Partition;
        let (above, below) = (self.db.table(parent).clone(), self.db.table(child).clone());
        if self.db.descendants(child).contains(&parent)
            || self.db.linked(Link::Parents, child).any(|oid| oid == parent)
        {
            refuse!("\"{}\" and \"{}\" are related already", below.name, above.name);
        }
        let has_rows = self.db.version >= Version::V18;
        let mut constraints = 0;
        let required = if below.unknown_columns { &[] } else { above.columns.as_slice() };
        for (position, column) in required.iter().enumerate() {
            let name = &column.definition.name;
            let same_place = below.columns.get(position).filter(|own| own.definition.name == *name);
            let Some(own) = same_place.or_else(|| below.column(name)) else {
                refuse!("\"{}\" lacks its parent's column \"{name}\"", below.name)
            };
            if column.passes_on_not_null() && own.not_null.is_none() {
                refuse!("column \"{name}\" of \"{}\" must be NOT NULL, as its parent's is", below.name);
            }
            constraints += usize::from(has_rows && column.passes_on_not_null());
        }
        if as_partition && !above.unknown_columns && below.columns.len() > above.columns.len() {
            refuse!("\"{}\" has a column that its parent \"{}\" lacks", below.name, above.name);
        }
        for name in self.db.heritable_checks(parent) {
            let Some(check) = self.db.find_constraint(child, &name) else {
                refuse!("\"{}\" lacks its parent's check \"{name}\"", below.name)
            };
            if as_partition {
                self.db.set_check_local(check, false);
            }
            constraints += 1;
        }
        if as_partition {
            for (position, column) in self.db.table_mut(child).columns_mut().iter_mut().enumerate() {
                column.local = false;
                if let Some(not_null) = &mut column.not_null {
                    let original = above.position_from(position, &column.definition.name);
                    not_null.local &= !original.is_some_and(|at| above.columns[at].passes_on_not_null());
                }
            }
        }
        self.invalidate_rows_of(child, above.columns.len());
        self.invalidate_catcaches(constraints);
        self.link_tables(child, parent)
    }

    /// What no other parent provides becomes the child's own.
    pub(super) fn remove_inheritance(&mut self, child: Oid, parent: Oid) {
        self.db.remove_inherits(child, parent);
        let above = self.db.table(parent).clone();
        let mut constraints = 0;
        for column in above.columns.iter() {
            let name = &column.definition.name;
            let kept = self.db.inherits_column(child, name);
            let kept_not_null = self.db.inherits_not_null(child, name);
            if let Some(own) = self.db.column_mut(child, name) {
                own.local |= !kept;
                if let Some(not_null) = &mut own.not_null {
                    not_null.local |= !kept_not_null;
                }
            }
            constraints += usize::from(self.db.version >= Version::V18 && column.passes_on_not_null());
        }
        for name in self.db.heritable_checks(parent) {
            if let Some(check) = self.db.find_constraint(child, &name)
                && !self.db.inherits_check(child, &name)
            {
                self.db.set_check_local(check, true);
            }
            constraints += 1;
        }
        self.invalidate_rows_of(child, above.columns.len());
        self.invalidate_catcaches(constraints);
        self.invalidate_dependencies();
    }

    pub(super) fn inherit(&mut self, child: Oid, parent: &QualifiedName) -> Result {
        let parent = self.open_table(parent)?;
        self.db.require_plain(&[child, parent])?;
        self.create_inheritance(child, parent, ChildKind::Plain)
    }

    pub(super) fn no_inherit(&mut self, child: Oid, parent: &QualifiedName) -> Result {
        let oid = self.open_table(parent)?;
        self.db.require_plain(&[child])?;
        if !self.db.linked(Link::Parents, child).any(|other| other == oid) {
            refuse!("\"{}\" is not a parent of \"{}\"", parent.name, self.db.table(child).name);
        }
        self.remove_inheritance(child, oid);
        Ok(())
    }
}

impl Database {
    pub(super) fn require_plain(&self, tables: &[Oid]) -> Result {
        match tables
            .iter()
            .map(|oid| self.table(*oid))
            .find(|table| table.is_partitioned() || table.bound.is_some())
        {
            Some(table) => refuse!(
                "\"{}\" is partitioned or a partition, so it cannot use plain inheritance",
                table.name
            ),
            None => Ok(()),
        }
    }

    /// The longest chain of links from a table, level by level so that diamonds cost nothing extra.
    fn reach(&self, table: Oid, link: Link) -> usize {
        let step = |level: &Vec<Oid>| {
            let mut next: Vec<Oid> = level.iter().flat_map(|oid| self.linked(link, *oid)).collect();
            next.sort_by_cached_key(|oid| i64::from(*oid));
            next.dedup();
            Some(next).filter(|next| !next.is_empty())
        };
        std::iter::successors(Some(vec![table]), step).count() - 1
    }
}
