//! Watching a statement run, for its [`Footprint`].
//!
//! Nothing in `ddl` or `execute` knows of locks, so a plain import pays nothing for them. A watcher looks at the
//! database before and after each step instead, and has two sources:
//!
//! - What the statement names. ALTER TABLE takes its mode on the table and on as much of the tree as it walks.
//! - What it has changed, from the journal. Whatever statement drops a foreign key takes ACCESS EXCLUSIVE on both
//!   ends, and whatever statement gives an old table a new index reads that table. See `changes.rs`.
//!
//! # Where we depart from the server
//!
//! - The connection is taken to be new. One that has a partition's constraint in its cache spares itself the
//!   ACCESS SHARE on the tables above.
//! - Weak locks on indexes are not all listed, and those on sequences and system catalogs are not.

mod alter;
mod changes;
mod columns;
mod create;
mod indexes;
mod notes;
mod partitions;
mod retype;
mod utility;

use crate::backend::Backend;
use crate::command::Command;
use crate::connection::Connection;
use crate::database::Database;
use crate::ddl::DropBehavior;
use crate::error::Result;
use crate::footprint::{Footprint, Reason};
use crate::lock_mode::LockMode::{self, *};
use crate::objects::Oid;
use crate::parsed::{Alter, Alteration, Note, Utility};
use crate::predicate::{Goal, Proof};
use crate::statement::{QualifiedName, RelationKind, Statement};
use notes::Notes;

/// A look at the database, at one moment of a statement.
struct Watcher<'a> {
    db: &'a Database,
    connection: &'a Connection,
    notes: &'a mut Notes,
}

/// Whether a refused statement still says what it would lock. A migration tool may put a transaction around
/// LOCK, and no schema shows that a detach is pending.
fn may_run_elsewhere(command: &Command) -> bool {
    match command {
        Command::Alter(alter) => matches!(alter.alterations[..], [Alteration::FinalizeDetach(_)]),
        other => matches!(other, Command::Utility(Utility::Lock(..))),
    }
}

impl Backend<'_> {
    pub(crate) fn carry_out_watched(&mut self, command: &Command) -> (Result, Footprint) {
        let (mut notes, runs_alone) = (Notes::new(self.db.next_oid()), self.runs_alone(command));
        let result = self.watch(command, &mut notes);
        let mut footprint = Footprint::default();
        if result.is_ok() || may_run_elsewhere(command) {
            // These take back what came before, and change nothing themselves.
            if !matches!(command, Command::RollbackTo(_) | Command::Plain(Statement::Rollback)) {
                self.watcher(&mut notes).follow_changes();
            }
            footprint = notes.footprint(self.db);
        }
        (result, Footprint { runs_alone, ..footprint })
    }

    fn watcher<'a>(&'a self, notes: &'a mut Notes) -> Watcher<'a> {
        Watcher { db: self.db, connection: self.connection, notes }
    }

    fn watch(&mut self, command: &Command, notes: &mut Notes) -> Result {
        match command {
            Command::Sequence(commands) => commands.iter().try_for_each(|command| self.watch(command, notes)),
            Command::CreateSchema(schema, commands) => self.within_schema(schema, |this| {
                commands.iter().try_for_each(|command| this.watch(command, notes))
            }),
            Command::Alter(alter) => self.watch_alter(alter, notes),
            Command::Plain(Statement::Truncate { tables, cascade }) => {
                let tables = self.truncate(tables, DropBehavior::from_cascade(*cascade))?;
                tables.into_iter().for_each(|table| self.watcher(notes).truncate(table));
                Ok(())
            }
            _ => {
                let first = self.db.next_oid();
                self.watcher(notes).before(command);
                self.carry_out(command)?;
                self.watcher(notes).after(command, first);
                Ok(())
            }
        }
    }

    fn watch_alter(&mut self, alter: &Alter, notes: &mut Notes) -> Result {
        let Some(oid) = self.open_altered(alter)? else { return Ok(()) };
        let step = alter::Step::new(self.db, alter, oid);
        notes.lock(oid, step.mode);
        for alteration in alter.in_passes() {
            self.vet_alteration(oid, alteration)?;
            self.watcher(notes).before_alteration(step, alteration);
            let first = self.db.next_oid();
            self.make(oid, step.scope, alteration)?;
            self.watcher(notes).after_alteration(step, alteration, first);
        }
        self.watcher(notes).rebuild_after_retyping();
        Ok(())
    }
}

impl<'a> Watcher<'a> {
    /// The command may yet be refused, so nothing that it names need be there.
    fn before(&mut self, command: &Command) {
        match command {
            Command::CreateRelation(create) => self.before_relation(create),
            Command::Drop(drop) => self.before_drop(drop),
            Command::Plain(Statement::DropTrigger { table, if_exists, .. }) => {
                self.drop_trigger(table, *if_exists)
            }
            Command::Plain(Statement::Insert(insert)) => self.lock_named(&insert.table, RowExclusive),
            Command::RenameTrigger { table, .. } => self.rename_trigger(table),
            Command::Cascade(cascade) => self.before_cascade(cascade),
            Command::Utility(Utility::Lock(tables, mode)) => self.lock_tables(tables, *mode),
            Command::Note(Note::Statistics { table, .. }) => self.lock_named(table, ShareUpdateExclusive),
            Command::Note(Note::MoveAll { of_views, from, to }) => self.move_all(from, to, *of_views),
            _ => {}
        }
    }

    /// The objects that it has made start at OID `first`.
    fn after(&mut self, command: &Command, first: Oid) {
        match command {
            Command::CreateRelation(create) if self.db.try_table(first).is_some() => {
                self.after_relation(create, first)
            }
            Command::CreateIndex(create) => self.create_index(create, first),
            Command::CreateTrigger(Statement::CreateTrigger { table, for_each_row, .. }, uses) => {
                self.create_trigger(table, *for_each_row, uses)
            }
            Command::Type(name, change) => self.change_type(name, change),
            Command::Utility(utility) => self.utility(utility),
            _ => {}
        }
    }

    fn resolve(&self, name: &QualifiedName) -> Option<Oid> {
        self.db.resolve(&self.connection.settings.search_path, name)
    }

    fn find_table(&self, name: &QualifiedName) -> Option<Oid> {
        self.resolve(name).filter(|oid| self.db.try_table(*oid).is_some())
    }

    fn lock_named(&mut self, name: &QualifiedName, mode: LockMode) {
        self.lock_all(self.resolve(name), mode);
    }

    fn lock_all(&mut self, relations: impl IntoIterator<Item = Oid>, mode: LockMode) {
        for oid in relations {
            self.notes.lock(oid, mode);
        }
    }

    /// `find_all_inheritors`.
    fn lock_tree(&mut self, table: Oid, mode: LockMode) {
        self.lock_all(self.db.descendants(table), mode);
    }

    /// The same, but plain inheritance does not count.
    fn lock_partitions(&mut self, table: Oid, mode: LockMode) {
        self.lock_all(self.db.row_trigger_reach(table), mode);
    }

    /// `generate_partition_qual`.
    fn lock_ancestors(&mut self, table: Oid) {
        let db = self.db;
        let above = |oid: &Oid| db.parent(*oid).filter(|_| db.table(*oid).bound.is_some());
        self.lock_all(std::iter::successors(above(&table), above), AccessShare);
    }

    fn has_rows(&self, table: Oid) -> bool {
        let is_stored = |kind| matches!(kind, RelationKind::Table | RelationKind::MaterializedView);
        self.db.try_table(table).is_some_and(|table| !table.is_partitioned() && is_stored(table.kind))
    }

    fn read(&mut self, table: Oid, reason: Reason) {
        if self.has_rows(table) {
            self.notes.read(table, reason);
        }
    }

    /// A query that the server runs on these tables, which are one and what lies below it.
    fn query(&mut self, tables: &[Oid], reason: Reason) {
        for &table in tables {
            self.notes.lock(table, AccessShare);
            self.lock_all(self.db.indexes_of(table), AccessShare);
            self.read(table, reason);
        }
        // The planner wants a partitioned partition's constraint, to prune its default partition with.
        if let Some(&top) = tables.first().filter(|top| self.db.table(**top).partitions > 0) {
            self.lock_ancestors(top);
        }
    }

    fn is_proven(&mut self, table: Oid, goal: &Goal) -> bool {
        let proof = self.db.proves(table, goal, self.connection);
        if proof == Proof::Unsure {
            let name = &self.db.table(table).name;
            self.notes.doubt(format!(
                "the checks of \"{name}\" may spare it the scan, in a way that is not followed"
            ));
        }
        proof == Proof::Found
    }
}
