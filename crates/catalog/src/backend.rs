//! Running a statement: one [`Connection`] at work on one [`Database`].
//!
//! A `Backend` owns nothing. It borrows the two for as long as a statement runs, so connections can
//! take turns on one database. Whatever has a cost or touches a cache is a method of `Backend`.
//! Whatever only reads or writes rows is a method of `Database`, and is free of charge.
//!
//! A statement outside a transaction block is a transaction of its own (`xact.c`):
//!
//! 1. It changes the rows in place, counts its work, and queues invalidation messages.
//! 2. If it fails, its changes are taken back. Its work still counts, since the server did it too.
//! 3. Otherwise it commits: ON COMMIT actions run, and the messages are sent.
//!
//! Inside a block the third step waits for COMMIT.
//!
//! Unlike the server, we keep one version of each row. Other connections would see a block's changes
//! before its commit, and must make none of their own until then. Messages are counted, but reach no
//! connection other than the one that sends them.

use crate::command::Command;
use crate::connection::{Block, Connection};
use crate::counters::{Counters, Outcome};
use crate::database::{Database, Journal};
use crate::ddl::{DropBehavior, Scope};
use crate::error::{Error, Result};
use crate::execute::read_typed;
use crate::footprint::Footprint;
use crate::objects::Trigger;
use crate::statement::Statement;

pub(crate) struct Backend<'a> {
    pub db: &'a mut Database,
    pub connection: &'a mut Connection,
}

impl Backend<'_> {
    pub fn run(&mut self, statement: &Statement) -> Outcome {
        self.start_statement();
        let result = self.dispatch(statement);
        self.end_statement(result)
    }

    pub fn execute(&mut self, command: &Command) -> Outcome {
        self.start_command();
        let result = self.carry_out(command);
        self.end_statement(result)
    }

    pub fn execute_watched(&mut self, command: &Command) -> (Outcome, Footprint) {
        self.start_command();
        let (result, footprint) = self.carry_out_watched(command);
        (self.end_statement(result), footprint)
    }

    fn start_command(&mut self) {
        let connection = &mut *self.connection;
        // It stays, so that all bounds from here on are filed alike.
        connection.read_key = read_typed;
        if connection.last_zone.as_deref() != Some(connection.time_zone()) {
            (connection.last_zone, connection.zone_since) =
                (Some(connection.time_zone().into()), self.db.next_oid());
        }
        self.start_statement();
    }

    fn start_statement(&mut self) {
        self.reset_counters();
        self.db.start_journal();
    }

    fn end_statement(&mut self, result: Result) -> Outcome {
        let error = result.err();
        let changes = self.db.take_journal();
        if error.is_some() {
            self.roll_back(changes);
        } else if let Some(block) = &mut self.connection.transaction_block {
            block.journal.append(changes);
        }
        self.next_command();
        if !self.connection.in_transaction_block() {
            if error.is_none() {
                self.commit();
            } else {
                self.abort();
            }
        }
        self.outcome(error)
    }

    pub fn reset_counters(&mut self) {
        self.connection.counters = Counters::default();
    }

    /// The work since the counters were reset.
    pub fn outcome(&mut self, error: Option<Error>) -> Outcome {
        let counters = Counters { constraint_rows: self.db.constraint_rows, ..self.connection.counters };
        let events = self.connection.events.as_mut().map(std::mem::take).unwrap_or_default();
        Outcome { counters, error, events }
    }

    /// `CommitTransaction`.
    fn commit(&mut self) {
        if std::mem::take(&mut self.connection.touched_temporary) {
            self.delete_rows_on_commit();
            self.drop_on_commit();
        }
        self.send_messages();
    }

    /// `AbortTransaction`. Nobody else has to hear of changes that were taken back.
    fn abort(&mut self) {
        self.connection.touched_temporary = false;
        self.discard_messages();
    }

    pub fn roll_back(&mut self, changes: Journal) {
        // What was cached since may describe links that are now gone again.
        if !changes.is_empty() {
            self.connection.relcache.reset();
        }
        self.db.roll_back(changes);
    }

    /// `ProcessUtility`, and INSERT.
    pub fn dispatch(&mut self, statement: &Statement) -> Result {
        match statement {
            Statement::CreateTable(table) => {
                self.create_table(table)?;
            }
            Statement::CreateIndex { name, table, only, if_not_exists, definition } => {
                let table = self.open_table(table)?;
                let schema = &self.db.table(table).schema;
                if !(*if_not_exists && name.as_ref().is_some_and(|name| self.db.is_taken(schema, name))) {
                    self.define_index(
                        table,
                        name.clone(),
                        definition.clone().into(),
                        None,
                        Scope::from_only(*only),
                    )?;
                }
            }
            Statement::Alter { relation, only, if_exists, actions } => {
                if !*if_exists || self.resolve(relation).is_some() {
                    self.alter(relation, Scope::from_only(*only), actions)?;
                }
            }
            Statement::Drop { relations, index, if_exists, cascade } => {
                let names: Vec<_> =
                    relations.iter().filter(|name| !*if_exists || self.resolve(name).is_some()).collect();
                let behavior = DropBehavior::from_cascade(*cascade);
                if *index {
                    self.drop_named_indexes(&names, behavior)?;
                } else {
                    self.drop_named_tables(&names, behavior)?;
                }
            }
            Statement::CreateTrigger { name, table, for_each_row, constraint } => {
                let table = self.open_table(table)?;
                let trigger =
                    Trigger { name: name.clone(), for_each_row: *for_each_row, constraint: *constraint };
                self.add_trigger(table, &trigger)?;
            }
            Statement::DropTrigger { name, table, if_exists } => {
                if !*if_exists || self.resolve(table).is_some() {
                    let table = self.open_table(table)?;
                    self.drop_trigger(table, name);
                }
            }
            Statement::CreateSchema(name) => self.db.create_schema(name),
            Statement::RenameSchema(from, to) => self.rename_schema(from, to)?,
            Statement::DropSchema { schemas, cascade } => {
                for schema in schemas {
                    self.drop_schema(schema, DropBehavior::from_cascade(*cascade))?;
                }
            }
            Statement::SetSearchPath(path) => self.connection.settings.search_path.clone_from(path),
            Statement::Domain { name, changes } => {
                for change in changes {
                    self.change_domain(name, change)?;
                }
            }
            Statement::Truncate { tables, cascade } => {
                self.truncate(tables, DropBehavior::from_cascade(*cascade))?;
            }
            Statement::Insert(insert) => self.insert(insert)?,
            Statement::Begin => {
                self.connection.transaction_block.get_or_insert(Block {
                    journal: Journal::starting_at(self.db),
                    savepoints: Vec::new(),
                    settings_before: self.connection.settings.clone(),
                    settings_after: None,
                });
            }
            Statement::Commit => {
                if let Some(Block { settings_after: Some(settings), .. }) =
                    self.connection.transaction_block.take()
                {
                    self.connection.settings = settings;
                }
            }
            Statement::Rollback => {
                if let Some(block) = self.connection.transaction_block.take() {
                    self.connection.settings = block.settings_before;
                    self.roll_back(block.journal);
                    self.abort();
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AncestorCache, CreateTable, Patches, Shape, Tree, Version};

    /// A table `t0` with one index and one partition, on a server that caches ancestors.
    fn database() -> Database {
        let shape = Shape {
            tables: 1,
            tree: Tree::Balanced { leaves: 1, depth: 1 },
            indexes: 1,
            primary_key: true,
            local_indexes: 0,
            not_null: 0,
            checks: 0,
            foreign_keys: 0,
            other_constraints: 0,
        };
        let patches = Patches { ancestor_cache: AncestorCache::List, ..Patches::default() };
        let mut db = Database::new(Version::V18, patches);
        for statement in shape.statements() {
            run(&mut db, &mut Connection::new(), statement);
        }
        db
    }

    fn run(db: &mut Database, connection: &mut Connection, statement: Statement) {
        assert_eq!(Backend { db, connection }.run(&statement).error, None);
    }

    #[test]
    fn each_connection_fills_a_cache_of_its_own() {
        let mut db = database();
        let root = db.resolve(&["public".into()], &"t0".into()).unwrap();
        let leaves: Vec<_> = db.children(root).collect();
        let mut scans = |connection: &mut Connection| {
            Backend { db: &mut db, connection }.upsert_into(root, &leaves).counters.inherits_scans
        };
        let (mut first, mut second) = (Connection::new(), Connection::new());
        assert_eq!([scans(&mut first), scans(&mut first)], [2, 0]);
        assert_eq!([scans(&mut second), scans(&mut first)], [2, 0]);
    }

    #[test]
    fn a_block_and_a_search_path_belong_to_one_connection() {
        let mut db = database();
        let before = db.clone();
        let (mut writer, mut other) = (Connection::new(), Connection::new());
        run(&mut db, &mut writer, Statement::Begin);
        run(&mut db, &mut writer, CreateTable::new("new".into(), Vec::new()).into());
        run(&mut db, &mut other, Statement::SetSearchPath(Vec::new()));
        run(&mut db, &mut other, Statement::Rollback);
        run(&mut db, &mut writer, Statement::drop_table("t0"));
        assert_eq!(db.tables().map(|(_, table)| &*table.name).collect::<Vec<_>>(), ["new"]);

        run(&mut db, &mut writer, Statement::Rollback);
        assert!(db.same_rows(&before));
    }
}
