//! Adding, dropping and changing columns, and NOT NULL.
//!
//! A new column's default is worked out once and kept in the catalog, unless each row needs its own value or its
//! own test. Then the table is rewritten. SET NOT NULL scans unless a check proves it.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Watcher;
use super::alter::Step;
use crate::database::{Link, Space};
use crate::ddl::Scope;
use crate::execute::{Reliance, Variance};
use crate::footprint::{Cause, Reason};
use crate::lock_mode::LockMode::*;
use crate::objects::{Column, ConstraintKind, INVALID_OID, NotNull, Oid};
use crate::parsed::{ColumnChange, Declaration, Filling, Tuning, TypeChange};
use crate::predicate::Goal;
use crate::statement::{ConstraintDef, Expression, KeyKind, Name, QualifiedName, Rule};
use crate::version::Version;

/// Types of common extensions. None is a domain.
const EXTENSION_TYPES: [&str; 10] =
    ["citext", "hstore", "ltree", "cube", "isbn", "geometry", "geography", "vector", "halfvec", "sparsevec"];

fn is_null(expression: &Expression) -> bool {
    &*expression.text == "null" || expression.text.starts_with("null ::")
}

impl<'a> Watcher<'a> {
    /// `DomainHasConstraints`.
    pub(super) fn is_constrained(&self, user_type: Oid) -> bool {
        let mut domains =
            std::iter::successors(self.db.try_type(user_type), |row| self.db.try_type(row.base));
        domains.any(|row| !row.checks.is_empty() || row.not_null.is_some())
    }

    /// Why every row must be written again for a new column, if it must.
    fn cause_of_rewrite(&mut self, column: &Column) -> Option<Cause> {
        let attribute = self.db.attribute(column);
        let name = attribute.type_name.filter(|name| !name.is_array && !name.is_built_in());
        match column.filling() {
            Filling::Serial | Filling::Identity => return Some(Cause::Sequence),
            Filling::Stored(_) => return Some(Cause::Generated),
            Filling::Virtual(_) => return None,
            _ if name.is_some() && self.is_constrained(column.user_type) => return Some(Cause::Domain),
            _ => {}
        }
        match attribute.default.or(attribute.domain_default).map(|default| self.db.variance(default)) {
            Some((Variance::Volatile, _)) => return Some(Cause::VolatileDefault),
            Some((Variance::Unknown, function)) => {
                self.notes.doubt(format!(
                    "{function}() is taken to be volatile; if it is not, nothing is rewritten"
                ));
                return Some(Cause::VolatileDefault);
            }
            _ => {}
        }
        let unknown =
            name.filter(|name| column.user_type == INVALID_OID && !EXTENSION_TYPES.contains(&&*name.name))?;
        self.notes.doubt(format!(
            "the type \"{}\" is not known; only if it is a domain with constraints is the table rewritten",
            unknown.name
        ));
        Some(Cause::Domain)
    }

    /// `ATExecAddColumn`. A child that has the column already keeps it, and shields those below.
    pub(super) fn add_column(
        &mut self,
        step: Step,
        name: &Name,
        declaration: &Rc<Declaration>,
        constraints: &[ConstraintDef],
    ) {
        let db = self.db;
        if db.table(step.oid).column(name).is_some() {
            return;
        }
        let path = &self.connection.settings.search_path;
        let user_type = declaration.type_name.as_ref().map_or(INVALID_OID, |name| db.user_type(path, name));
        let column = Column { declared: Some(declaration.clone()), user_type, ..Column::named(name) };
        let (cause, attribute) = (self.cause_of_rewrite(&column), db.attribute(&column));
        let is_filled =
            attribute.default.or(attribute.domain_default).is_some_and(|default| !is_null(default));
        let is_required = constraints.iter().any(|constraint| {
            matches!(constraint.rule, Rule::NotNull { .. } | Rule::Key { kind: KeyKind::Primary, .. })
        });
        for table in self.descend(step, |child| db.table(child).column(name).is_none()) {
            match cause {
                Some(cause) => self.rewrite(table, cause),
                None if is_required && !is_filled => self.read(table, Reason::NotNull),
                None => {}
            }
        }
    }

    /// A column without a default holds only nulls, so its foreign key needs no validation.
    pub(super) fn after_new_column(&mut self, declaration: &Declaration, first: Oid) {
        if matches!(declaration.filling, Filling::Null | Filling::Identity) {
            for oid in first..self.db.next_oid() {
                if self
                    .db
                    .try_constraint(oid)
                    .is_some_and(|row| matches!(row.kind, ConstraintKind::ForeignKey { .. }))
                {
                    self.notes.settled.insert(oid);
                }
            }
        }
    }

    /// `ATExecDropColumn`.
    pub(super) fn drop_column(&mut self, step: Step, name: &Name, cascade: bool) {
        let db = self.db;
        if db.table(step.oid).column(name).is_none() && !db.table(step.oid).unknown_columns {
            return;
        }
        for table in
            self.descend(step, |child| db.table(child).column(name).is_some_and(|column| !column.local))
        {
            for view in db.views_reading(table, name, Reliance::Possible) {
                let what = if cascade { "and so be dropped" } else { "and then this is refused" };
                self.doubt_view(view, name, what);
                self.lock_views(view, cascade);
            }
        }
    }

    pub(super) fn doubt_view(&mut self, view: Oid, column: &Name, consequence: &str) {
        let view = &self.db.table(view).name;
        self.notes.doubt(format!("the view \"{view}\" may read column \"{column}\", {consequence}"));
    }

    /// A view that is dropped, with the views of it.
    pub(super) fn lock_views(&mut self, view: Oid, is_dropped: bool) {
        let (mut pending, mut seen) =
            (if is_dropped { vec![view] } else { Vec::new() }, FxHashSet::default());
        while let Some(view) = pending.pop() {
            self.notes.lock(view, AccessExclusive);
            pending.extend(
                self.db
                    .linked(Link::Users, view)
                    .filter(|user| self.db.goes_with(*user, view) && seen.insert(*user)),
            );
        }
    }

    pub(super) fn change_column(&mut self, step: Step, name: &Name, change: &ColumnChange) {
        let table = self.db.table(step.oid);
        match change {
            ColumnChange::Tune(Tuning::Options | Tuning::Other) => {}
            ColumnChange::AddIdentity | ColumnChange::SetIdentity | ColumnChange::DropIdentity { .. } => {
                if self.db.version >= Version::V17 && table.is_partitioned() {
                    self.recurse(step);
                }
            }
            _ => self.recurse(step),
        }
        for oid in self.reach(step) {
            let column = self.db.table(oid).column(name);
            match (change, column.map(Column::filling)) {
                (ColumnChange::SetType { type_name, collation, using, .. }, _) => {
                    self.retype(oid, name, type_name, collation, using)
                }
                (ColumnChange::SetExpression(_), Some(Filling::Stored(_))) => self.regenerate(oid, name),
                (ColumnChange::SetExpression(_), _) if self.not_null(oid, name).is_some() => {
                    self.read(oid, Reason::NotNull)
                }
                _ => {}
            }
        }
    }

    /// ALTER TYPE on a composite type goes on to its typed tables.
    pub(super) fn change_type(&mut self, name: &QualifiedName, change: &TypeChange) {
        let path = &self.connection.settings.search_path;
        let (Some(oid), TypeChange::Reshape) = (self.db.find_name(path, Space::Types, name), change) else {
            return;
        };
        for table in self
            .db
            .linked(Link::Users, oid)
            .filter(|user| self.db.try_table(*user).is_some() && self.db.goes_with(*user, oid))
        {
            self.lock_tree(table, AccessExclusive);
            self.rewrite(table, Cause::Type);
            self.notes.doubt(format!(
                "a table of the type \"{}\" is rewritten only if an attribute's type changes",
                name.name
            ));
        }
    }

    fn not_null(&self, table: Oid, column: &Name) -> Option<&'a NotNull> {
        self.db.table(table).column(column)?.not_null.as_ref()
    }

    fn require_values(&mut self, table: Oid, column: &Name) {
        if self.has_rows(table) && !self.is_proven(table, &Goal::not_null(column)) {
            self.read(table, Reason::NotNull);
        }
    }

    /// `ATExecSetNotNull`. Without `validates` it is NOT VALID.
    pub(super) fn set_not_null(&mut self, step: Step, column: &Name, validates: bool) {
        let (own, is_partitioned) =
            (self.not_null(step.oid, column), self.db.table(step.oid).is_partitioned());
        if self.db.version >= Version::V18 {
            match own {
                // One that was only inherited just becomes the table's own.
                Some(own) if !own.valid && own.local && validates => self.validate_not_null(step, column),
                Some(_) => {}
                None => self.pass_not_null_on(step, column, validates),
            }
        } else if !(is_partitioned && own.is_some() && self.db.version >= Version::V13) {
            // With ONLY it still sees to it that the partitions are NOT NULL.
            self.recurse(if is_partitioned { Step { scope: Scope::Tree, ..step } } else { step });
            for table in self.reach(step) {
                self.require_values(table, column);
            }
        }
    }

    /// From 18 on it goes down as far as the column is nullable.
    pub(super) fn pass_not_null_on(&mut self, step: Step, column: &Name, validates: bool) {
        let db = self.db;
        let tables = match step.scope {
            Scope::Only => vec![step.oid],
            Scope::Tree => self.descend(step, |child| {
                db.table(child).column(column).is_none_or(|own| own.not_null.is_none())
            }),
        };
        for table in tables.into_iter().filter(|_| validates) {
            self.require_values(table, column);
        }
    }

    /// `QueueNNConstraintValidation`, which looks for no proof.
    pub(super) fn validate_not_null(&mut self, step: Step, column: &Name) {
        let Some(own) = self.not_null(step.oid, column).filter(|own| !own.valid) else { return };
        for table in if own.no_inherit { vec![step.oid] } else { self.db.descendants(step.oid) } {
            self.notes.lock(table, step.mode);
            if self.not_null(table, column).is_some_and(|own| !own.valid) {
                self.read(table, Reason::NotNull);
            }
        }
    }

    /// `ATExecDropNotNull`.
    pub(super) fn drop_not_null(&mut self, step: Step, column: &Name) {
        let db = self.db;
        if db.version < Version::V18 {
            self.recurse(step);
        } else if self.not_null(step.oid, column).is_some_and(|own| !own.no_inherit) {
            let is_inherited = |child| {
                db.table(child)
                    .column(column)
                    .and_then(|own| own.not_null.as_ref())
                    .is_some_and(|own| !own.local)
            };
            self.descend(step, is_inherited);
        }
    }
}
