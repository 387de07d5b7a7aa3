//! ALTER TABLE takes one mode, the strongest that any of its actions needs (`AlterTableGetLockLevel`). Each action
//! then takes that same mode on as much of the tree as it walks.

use rustc_hash::FxHashSet;

use super::Watcher;
use crate::database::{Database, Flag, Link};
use crate::ddl::Scope;
use crate::footprint::{Cause, Reason};
use crate::lock_mode::LockMode::{self, *};
use crate::objects::{ConstraintKind, Oid};
use crate::parsed::{
    Alter, Alteration, ColumnChange, ConstraintChange, ObjectKind, Storage, Switched, Tuning,
};
use crate::statement::{Action, ConstraintDef, KeyKind, Name, Persistence, Rule};
use crate::version::Version;

/// What all actions of one statement share.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub oid: Oid,
    pub scope: Scope,
    pub mode: LockMode,
    /// On 12 one ADD FOREIGN KEY has the keys of all new columns validated too.
    pub validates_all: bool,
}

fn adds_foreign_key(alteration: &Alteration) -> bool {
    matches!(
        alteration.action(),
        Some(Action::AddConstraint(ConstraintDef { rule: Rule::ForeignKey { .. }, .. }))
    )
}

impl Step {
    pub fn new(db: &Database, alter: &Alter, oid: Oid) -> Step {
        let validates_all = db.version < Version::V13 && alter.alterations.iter().any(adds_foreign_key);
        Step { oid, scope: Scope::from_only(alter.only), mode: mode(db, alter, oid), validates_all }
    }
}

fn mode(db: &Database, alter: &Alter, relation: Oid) -> LockMode {
    let is_index = alter.kind == ObjectKind::Index && db.try_index(relation).is_some();
    let needed = |alteration: &Alteration| match (alteration, alteration.action()) {
        (Alteration::SetOptions { mode, .. } | Alteration::Other(mode), _) => *mode,
        (Alteration::Triggers(_), _) => ShareRowExclusive,
        _ if adds_foreign_key(alteration) => ShareRowExclusive,
        (_, Some(Action::Rename(_))) if is_index => ShareUpdateExclusive,
        (
            _,
            Some(Action::Attach { .. } | Action::AttachIndex(_) | Action::Detach { concurrently: true, .. }),
        )
        | (
            Alteration::Column(_, ColumnChange::Tune(Tuning::Statistics | Tuning::Options))
            | Alteration::Validate(_)
            | Alteration::ClusterOn(_)
            | Alteration::IndexStatistics(_)
            | Alteration::FinalizeDetach(_),
            _,
        ) => ShareUpdateExclusive,
        _ => AccessExclusive,
    };
    alter.alterations.iter().map(needed).max().unwrap_or(AccessExclusive)
}

impl Watcher<'_> {
    /// The relation is of a kind that the action applies to, but the action may yet be refused.
    pub(super) fn before_alteration(&mut self, step: Step, alteration: &Alteration) {
        if self.db.try_table(step.oid).is_none() {
            if let Some(Action::AttachIndex(child)) = alteration.action() {
                self.before_index_attach(step.oid, child);
            }
            return;
        }
        match alteration {
            Alteration::AddColumn(Action::AddColumn { column, constraints, .. }, declaration, _) => {
                self.add_column(step, &column.name, declaration, constraints)
            }
            Alteration::AddConstraint(Action::AddConstraint(constraint), traits) => {
                self.add_constraint(step, &constraint.rule, !traits.not_valid)
            }
            Alteration::Plain(action) => self.before_action(step, action),
            Alteration::Column(name, change) => self.change_column(step, name, change),
            Alteration::Validate(name) => self.validate_named(step, name),
            Alteration::Constraint(name, change) => self.alter_constraint(step, name, change),
            Alteration::Store(storage) => self.store(step.oid, storage),
            Alteration::Triggers(which) => self.switch_triggers(step, which),
            Alteration::FinalizeDetach(partition) => self.finalize_detach(step.oid, partition),
            _ => {}
        }
    }

    /// The objects that it has made start at OID `first`.
    pub(super) fn after_alteration(&mut self, step: Step, alteration: &Alteration, first: Oid) {
        let db = self.db;
        match (alteration, alteration.action()) {
            (Alteration::AddColumn(_, declaration, _), _) if !step.validates_all => {
                self.after_new_column(declaration, first)
            }
            _ if adds_foreign_key(alteration) => {
                // `addFkRecurseReferencing` goes down as far as it makes new rows.
                for row in (first..self.db.next_oid()).filter_map(|oid| db.try_constraint(oid)) {
                    if self.db.table(row.table).is_partitioned() && !self.guards_partition(row) {
                        self.lock_all(self.db.children(row.table), step.mode);
                    }
                }
            }
            (_, Some(Action::Attach { partition, .. })) => self.attach(step.oid, partition, first),
            (_, Some(Action::Detach { .. })) => self.notes.settled.extend(first..self.db.next_oid()),
            _ => {}
        }
    }

    /// The table, and without ONLY all that lies below it.
    pub(super) fn reach(&self, step: Step) -> Vec<Oid> {
        if step.scope == Scope::Only { vec![step.oid] } else { self.db.descendants(step.oid) }
    }

    /// `ATSimpleRecursion`.
    pub(super) fn recurse(&mut self, step: Step) {
        self.lock_all(self.reach(step), step.mode);
    }

    /// Locks the children, and theirs wherever `goes_on` holds of a child. Returns the tables that it holds of.
    pub(super) fn descend(&mut self, step: Step, goes_on: impl Fn(Oid) -> bool) -> Vec<Oid> {
        let (mut tables, mut seen, mut next) = (vec![step.oid], FxHashSet::default(), 0);
        while let Some(&table) = tables.get(next) {
            self.lock_all(self.db.children(table), step.mode);
            let children = self.db.children(table).filter(|_| step.scope == Scope::Tree);
            tables.extend(children.filter(|child| goes_on(*child) && seen.insert(*child)));
            next += 1;
        }
        tables
    }

    fn before_action(&mut self, step: Step, action: &Action) {
        let table = self.db.table(step.oid);
        match action {
            Action::AddConstraint(ConstraintDef { rule: Rule::NotNull { column, .. }, .. }) => {
                self.set_not_null(step, column, true)
            }
            Action::DropNotNull(column) => self.drop_not_null(step, column),
            Action::DropColumn { column, cascade, .. } => self.drop_column(step, column, *cascade),
            Action::RenameColumn { .. } => self.recurse(step),
            Action::DropConstraint { name, .. } => self.drop_constraint(step, name),
            Action::RenameConstraint { from, .. } => {
                let column = self.db.column_of_not_null(step.oid, from).and_then(|name| table.column(&name));
                if column.is_some_and(|own| own.passes_on_not_null())
                    || self.db.heritable_checks(step.oid).contains(from)
                {
                    self.recurse(step);
                }
            }
            Action::SetLogged(is_logged) if *is_logged != (table.persistence == Persistence::Permanent) => {
                self.rewrite(step.oid, Cause::Persistence);
            }
            Action::Inherit(parent) => {
                self.lock_named(parent, ShareUpdateExclusive);
                self.lock_tree(step.oid, AccessShare);
            }
            Action::NoInherit(parent) => self.lock_named(parent, AccessShare),
            Action::Detach { partition, concurrently } => self.detach(step.oid, partition, *concurrently),
            _ => {}
        }
    }

    fn add_constraint(&mut self, step: Step, rule: &Rule, is_valid: bool) {
        if self.db.version >= Version::V18 {
            self.recurse(step);
        }
        let columns: Vec<Name> = match rule {
            Rule::Check { no_inherit: false, .. } => return self.recurse(step),
            Rule::NotNull { column, no_inherit } => {
                let scope = if *no_inherit { Scope::Only } else { step.scope };
                return self.set_not_null(Step { scope, ..step }, column, is_valid);
            }
            Rule::ForeignKey { target, .. } => {
                if let Some(target) = self.find_table(target) {
                    self.lock_partitions(target, ShareRowExclusive);
                }
                return;
            }
            Rule::Key { kind, definition } => {
                self.lock_for_index(step.oid, step.scope);
                definition.key_columns().filter(|_| *kind == KeyKind::Primary).cloned().collect()
            }
            Rule::KeyUsingIndex { kind: KeyKind::Primary, index } => {
                let named = self
                    .db
                    .indexes_of(step.oid)
                    .map(|oid| self.db.index(oid))
                    .filter(|own| own.name == *index);
                named.flat_map(|index| index.definition.key_columns()).cloned().collect()
            }
            _ => return,
        };
        // From 18 on ONLY holds back the index alone.
        let step = if self.db.version >= Version::V18 { Step { scope: Scope::Tree, ..step } } else { step };
        for column in columns {
            self.set_not_null(step, &column, true);
        }
    }

    fn drop_constraint(&mut self, step: Step, name: &Name) {
        // `ATCheckPartitionsNotInUse`.
        self.lock_partitions(step.oid, step.mode);
        let db = self.db;
        let kind = |table| db.find_constraint(table, name).map(|oid| &db.constraint(oid).kind);
        match kind(step.oid) {
            Some(ConstraintKind::Check { no_inherit: false, .. }) => {
                self.descend(step, |child| {
                    matches!(kind(child), Some(ConstraintKind::Check { local: false, .. }))
                });
            }
            Some(ConstraintKind::ForeignKey { target, .. }) => self.notes.lock(*target, AccessExclusive),
            Some(_) => {}
            None => {
                if let Some(column) = db.column_of_not_null(step.oid, name) {
                    self.drop_not_null(step, &column);
                }
            }
        }
    }

    /// `ATExecValidateConstraint`. The reads of checks and keys follow from their becoming valid.
    fn validate_named(&mut self, step: Step, name: &Name) {
        let Some(oid) = self.db.find_constraint(step.oid, name) else {
            if let Some(column) = self.db.column_of_not_null(step.oid, name) {
                self.validate_not_null(step, &column);
            }
            return;
        };
        match self.db.constraint(oid).kind {
            _ if !self.db.has_flag(oid, Flag::NotValid) => {}
            ConstraintKind::Check { no_inherit: false, .. } => self.recurse(step),
            ConstraintKind::ForeignKey { .. } => {
                let db = self.db;
                self.lock_derived(oid, step.mode, |key| db.has_flag(key, Flag::NotValid));
            }
            _ => {}
        }
    }

    /// The tables of the rows that are derived from a foreign key, as far as `goes_on` holds of those rows.
    fn lock_derived(&mut self, key: Oid, mode: LockMode, goes_on: impl Fn(Oid) -> bool + Copy) {
        for derived in self.db.linked(Link::DerivedKeys, key).filter(|derived| goes_on(*derived)) {
            self.notes.lock(self.db.constraint(derived).table, mode);
            self.lock_derived(derived, mode, goes_on);
        }
    }

    /// `ATExecAlterConstraint`.
    fn alter_constraint(&mut self, step: Step, name: &Name, change: &ConstraintChange) {
        let Some(oid) = self.db.find_constraint(step.oid, name) else {
            match (self.db.column_of_not_null(step.oid, name), change.no_inherit) {
                (Some(column), Some(false)) => self.pass_not_null_on(step, &column, true),
                _ => self.lock_all(self.db.children(step.oid), step.mode),
            }
            return;
        };
        self.lock_derived(oid, step.mode, |_| true);
        if let ConstraintKind::ForeignKey { target, .. } = self.db.constraint(oid).kind {
            // Its triggers are made, or dropped.
            match (change.enforced, self.db.has_flag(oid, Flag::NotEnforced)) {
                (Some(true), true) => self.lock_partitions(target, ShareRowExclusive),
                (Some(false), false) => self.lock_partitions(target, AccessExclusive),
                _ => {}
            }
        }
    }

    /// `EnableDisableTrigger` goes on to the partitions' copies of a row trigger.
    fn switch_triggers(&mut self, step: Step, which: &Switched) {
        let (db, table) = (self.db, self.db.table(step.oid));
        let mut keys = db.linked(Link::Constraints, step.oid).chain(db.linked(Link::Referencing, step.oid));
        let is_key = |oid| {
            matches!(db.constraint(oid).kind, ConstraintKind::ForeignKey { .. })
                && self.has_key_triggers(oid, step.oid)
        };
        let has_copies = match which {
            Switched::Named(name) => table.row_triggers.iter().any(|trigger| trigger.name == *name),
            Switched::User => !table.row_triggers.is_empty(),
            Switched::All => !table.row_triggers.is_empty() || keys.any(is_key),
        };
        if has_copies && step.scope == Scope::Tree {
            self.lock_partitions(step.oid, step.mode);
        }
    }

    /// SET TABLESPACE or SET ACCESS METHOD, of which `new` has one.
    fn store(&mut self, table: Oid, new: &Storage) {
        let (old, wanted) = (self.db.table(table).storage(), new.clone().without_defaults());
        if new.tablespace.is_some() && wanted.tablespace != old.tablespace {
            self.read(table, Reason::Rewrite(Cause::Tablespace));
        } else if new.method.is_some() && wanted.method != old.method {
            self.rewrite(table, Cause::AccessMethod);
        } else if self.has_rows(table) && old == Storage::default() {
            let name = &self.db.table(table).name;
            self.notes
                .doubt(format!("\"{name}\" is taken to be stored that way already; if not, it is rewritten"));
        }
    }
}
