//! ALTER TABLE (`ATController`), with the actions that change no count.

use crate::backend::Backend;
use crate::database::{Database, Flag};
use crate::ddl::{Detach, DropBehavior, Pass, Scope};
use crate::error::{Result, refuse};
use crate::objects::Oid;
use crate::parsed::ObjectKind::{self, *};
use crate::parsed::{Alter, Alteration, ColumnChange, Storage};
use crate::predicate::{Goal, Proof};
use crate::statement::{Action, ConstraintDef, QualifiedName, Rule};
use crate::version::Version;

impl Alteration {
    fn pass(&self) -> Pass {
        match self {
            Alteration::Column(_, change) => match change {
                ColumnChange::SetDefault(None)
                | ColumnChange::DropIdentity { .. }
                | ColumnChange::DropExpression { .. } => Pass::Drop,
                ColumnChange::SetType { .. } => Pass::AlterType,
                _ => Pass::Last,
            },
            other => other.action().map_or(Pass::Last, Pass::of),
        }
    }

    /// What it applies to (`ATSimplePermissions`). None for any relation.
    fn kinds(&self) -> Option<&'static [ObjectKind]> {
        Some(match self {
            Alteration::Plain(Action::Rename(_)) | Alteration::SetOptions { .. } | Alteration::Other(_) => {
                return None;
            }
            Alteration::Plain(Action::AttachIndex(_)) | Alteration::IndexStatistics(_) => &[Index],
            Alteration::Plain(Action::SetSchema(_)) => {
                &[Table, ForeignTable, View, MaterializedView, Sequence]
            }
            Alteration::Plain(Action::RenameColumn { .. }) => &[Table, ForeignTable, View, MaterializedView],
            Alteration::Plain(Action::SetLogged(_)) => &[Table, Sequence],
            Alteration::Column(_, ColumnChange::Tune(_)) => &[Table, ForeignTable, MaterializedView, Index],
            Alteration::Column(_, ColumnChange::SetType { .. }) => &[Table, ForeignTable],
            Alteration::Column(..) => &[Table, ForeignTable, View],
            Alteration::ClusterOn(_) | Alteration::ReplicaIdentity(_) => &[Table, MaterializedView],
            Alteration::Store(_) => &[Table, MaterializedView, Index],
            _ => &[Table, ForeignTable],
        })
    }

    /// A typed table's columns change only with its type.
    fn reshapes(&self) -> bool {
        matches!(
            self,
            Alteration::AddColumn(..)
                | Alteration::Plain(Action::DropColumn { .. } | Action::RenameColumn { .. })
                | Alteration::Column(_, ColumnChange::SetType { .. })
        )
    }
}

impl Alter {
    /// Its actions in the order in which they run.
    pub(crate) fn in_passes(&self) -> Vec<&Alteration> {
        let mut alterations: Vec<&Alteration> = self.alterations.iter().collect();
        alterations.sort_by_key(|alteration| alteration.pass());
        alterations
    }
}

impl Backend<'_> {
    pub(super) fn alter_relation(&mut self, alter: &Alter) -> Result {
        let Some(oid) = self.open_altered(alter)? else { return Ok(()) };
        for alteration in alter.in_passes() {
            self.vet_alteration(oid, alteration)?;
            self.make(oid, Scope::from_only(alter.only), alteration)?;
        }
        Ok(())
    }

    /// None if it is not there, and need not be.
    pub(crate) fn open_altered(&mut self, alter: &Alter) -> Result<Option<Oid>> {
        if alter.if_exists && self.resolve(&alter.relation).is_none() {
            return Ok(None);
        }
        let oid = self.open(&alter.relation)?;
        // ALTER TABLE may name any relation, and so may ALTER INDEX if it renames it.
        let renames = matches!(alter.alterations[..], [Alteration::Plain(Action::Rename(_))]);
        if alter.kind != Table && !(alter.kind == Index && renames) {
            self.db.require_kind(oid, &[alter.kind])?;
        }
        Ok(Some(oid))
    }

    pub(crate) fn vet_alteration(&self, oid: Oid, alteration: &Alteration) -> Result {
        if let Some(kinds) = alteration.kinds() {
            self.db.require_kind(oid, kinds)?;
        }
        if alteration.reshapes() && self.db.table(oid).of_type().is_some() {
            refuse!("the columns of the typed table \"{}\" are those of its type", self.db.table(oid).name);
        }
        Ok(())
    }

    pub(crate) fn make(&mut self, oid: Oid, scope: Scope, alteration: &Alteration) -> Result {
        match alteration {
            Alteration::AddColumn(
                Action::AddColumn { column, constraints, if_not_exists },
                declaration,
                traits,
            ) => {
                if *if_not_exists && self.db.table(oid).column(&column.name).is_some() {
                    return Ok(());
                }
                self.add_declared_column(oid, column, declaration, scope)?;
                let mut declared = constraints.iter().zip(traits);
                declared
                    .try_for_each(|(constraint, traits)| self.add_declared(oid, constraint, traits, scope))
            }
            Alteration::AddConstraint(Action::AddConstraint(constraint), traits) => {
                self.add_declared(oid, constraint, traits, scope)
            }
            Alteration::Plain(action)
            | Alteration::AddColumn(action, ..)
            | Alteration::AddConstraint(action, _) => self.apply_vetted(oid, scope, action),
            Alteration::Column(..) if self.db.try_table(oid).is_none() => Ok(()),
            Alteration::Column(name, change) => self.change_column(oid, name, change, scope),
            Alteration::Validate(name) => self.validate_constraint(oid, name, scope),
            Alteration::Constraint(name, change) => self.alter_constraint(oid, name, change, scope),
            Alteration::ClusterOn(index) => self.db.cluster_on(oid, index.as_ref()),
            Alteration::ReplicaIdentity(index) => self.db.set_replica_identity(oid, index.as_ref()),
            Alteration::IndexStatistics(number) => self.db.vet_statistics(oid, *number),
            Alteration::SetOptions { of_storage, .. } => self.db.vet_options(oid, *of_storage),
            Alteration::Of(name) => self.set_type_of(oid, name.as_ref()),
            Alteration::RowSecurity(is_enabled) => {
                self.db.set_flag(oid, Flag::RowSecurity, *is_enabled);
                Ok(())
            }
            Alteration::Store(new) => self.db.move_rows(oid, new),
            Alteration::FinalizeDetach(partition) => {
                refuse!(
                    "FINALIZE only ends an interrupted DETACH CONCURRENTLY, and none of \"{}\" is known",
                    partition.name
                )
            }
            Alteration::Triggers(_) | Alteration::Other(_) => Ok(()),
        }
    }

    /// `DetachAddConstraintIfNeeded`: up to 18 the table keeps its bound as a check, unless it has one that proves it.
    fn detach_concurrently(&mut self, parent: Oid, name: &QualifiedName) -> Result {
        let partition = self.open_table(name)?;
        let is_kept = self.db.version < Version::V19 && !self.db.table(parent).is_hashed();
        let is_news =
            |check: &_| self.db.proves(partition, &Goal::new(check), self.connection) != Proof::Found;
        let check = self.db.partition_condition(partition).filter(|check| is_kept && is_news(check));
        self.detach(parent, name, Detach::Leaving(check.as_ref()))
    }

    fn apply_vetted(&mut self, oid: Oid, scope: Scope, action: &Action) -> Result {
        match action {
            Action::AddConstraint(ConstraintDef { rule: Rule::NotNull { column, .. }, .. }) => {
                return self.require_values(oid, column, scope);
            }
            Action::DropColumn { column, cascade, .. } if self.db.table(oid).column(column).is_some() => {
                return self.drop_declared_column(oid, column, scope, DropBehavior::from_cascade(*cascade));
            }
            Action::RenameColumn { from, to } => {
                for table in self.db.require_sole_source(oid, from, scope)? {
                    if self.db.table(table).column(to).is_some() {
                        refuse!("table \"{}\" already has a column \"{to}\"", self.db.table(table).name);
                    }
                    self.db.outdate_views(table, from);
                    self.db.rename_in_generated(table, from, to);
                    self.db.rename_in_triggers(table, from, to);
                }
            }
            Action::DropNotNull(column) => {
                if self.db.version < Version::V18 && self.db.table(oid).is_partitioned() {
                    self.db.require_whole_tree(oid, scope)?;
                }
                self.db.vet_nullable(oid, column)?
            }
            Action::DropConstraint { name, .. } => {
                if let Some(column) = self.db.column_of_not_null(oid, name) {
                    self.db.vet_nullable(oid, &column)?;
                }
            }
            Action::RenameConstraint { from, .. } => self.db.vet_renamed_constraint(oid, from, scope)?,
            Action::SetSchema(schema) if self.db.table(oid).is_temporary() || &**schema == "pg_temp" => {
                refuse!("nothing moves into or out of the temporary schema")
            }
            Action::Attach { partition, bound } => {
                super::keys::vet_bound(bound)?;
                let child = self.open_table(partition)?;
                self.db.vet_adopted_keys(child, oid)?;
                self.db.vet_adopted_triggers(child, oid)?;
                self.apply(oid, scope, action)?;
                self.db.share_columns(child);
                self.db.validate_adopted_keys(child);
                return self.db.vet_adopted(child, oid);
            }
            Action::Detach { partition, concurrently: true } => {
                return self.detach_concurrently(oid, partition);
            }
            Action::Inherit(parent) => {
                self.apply(oid, scope, action)?;
                let parent = self.open_table(parent)?;
                self.db.vet_adopted_triggers(oid, parent)?;
                return self.db.vet_adopted(oid, parent);
            }
            _ => {}
        }
        self.apply(oid, scope, action)
    }
}

impl Database {
    /// SET TABLESPACE or SET ACCESS METHOD.
    fn move_rows(&mut self, relation: Oid, new: &Storage) -> Result {
        let Some(table) = self.try_table(relation) else { return Ok(()) };
        let since = if table.is_partitioned() { Version::V17 } else { Version::V15 };
        if new.method.is_some() && self.version < since {
            refuse!("before version {since} the access method of \"{}\" cannot be changed", table.name);
        }
        let Storage { tablespace, method } = table.storage();
        self.store(
            relation,
            Storage {
                tablespace: new.tablespace.clone().or(tablespace),
                method: new.method.clone().or(method),
            },
        );
        Ok(())
    }

    /// `of_storage` if they are parameters of a table's or an index's storage, and not those of a view.
    fn vet_options(&self, relation: Oid, of_storage: bool) -> Result {
        match self.try_table(relation) {
            Some(table) if of_storage && (table.is_partitioned() || self.kind_of(relation) == View) => {
                refuse!("\"{}\" has no storage, and so no storage parameters", table.name)
            }
            _ => Ok(()),
        }
    }
}
