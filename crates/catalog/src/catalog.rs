//! The database, and running one statement on it.

use std::fmt;

use crate::census::Rows;
use crate::counters::{Counters, Event};
use crate::invalidation::Messages;
use crate::objects::{Constraint, Index, Oid, Table};
use crate::relcache::{AncestorCache, Relcache};
use crate::statement::{Name, Statement};
use crate::store::{Link, NameKey, Object, Store};
use crate::version::Version;

/// The most OIDs that a catalog hands out: about four times what a million constraints need.
pub const MAX_OIDS: usize = 5_000_000;
/// The most columns that it makes. They take no OIDs, and a partition copies all of its parent's.
pub const MAX_TOTAL_COLUMNS: usize = 10_000_000;
/// The most levels of partitions or inheritance.
pub const MAX_DEPTH: usize = 64;

/// The proposals that the simulated server has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Patches {
    pub ancestor_cache: AncestorCache,
    pub confrelid_index: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The server would refuse the statement too.
    Refused(String),
    /// The statement passes a limit of the simulator.
    Limit(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Error::Refused(message) | Error::Limit(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::catalog::Error::Refused(format!($($message)*))) };
}
pub(crate) use refuse;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The work done, even if the statement then failed and changed nothing.
    pub counters: Counters,
    pub error: Option<Error>,
    /// Empty unless events are being recorded.
    pub events: Vec<Event>,
}

#[derive(Clone)]
pub struct Catalog {
    pub(crate) version: Version,
    pub(crate) patches: Patches,
    pub(crate) store: Store,
    pub(crate) search_path: Vec<Name>,
    /// `pg_constraint` rows that stand for no object here: the built-in ones and any padding.
    pub(crate) background: Rows,
    pub(crate) counters: Counters,
    pub(crate) events: Option<Vec<Event>>,
    pub(crate) messages: Messages,
    pub(crate) relcache: Relcache,
    /// The number of `pg_constraint` rows when the open transaction block began.
    transaction: Option<u64>,
    pub(crate) touched_temporary: bool,
    columns_made: usize,
}

impl Catalog {
    /// A new database.
    pub fn new(version: Version, patches: Patches) -> Catalog {
        let background = Rows::built_in(version);
        let mut store = Store::default();
        store.names.insert(NameKey::Schema("public".into()), 0);
        Catalog {
            version,
            patches,
            store,
            search_path: vec!["public".into()],
            background,
            counters: Counters { constraint_rows: background.total(), ..Counters::default() },
            events: None,
            messages: Messages::default(),
            relcache: Relcache::default(),
            transaction: None,
            touched_temporary: false,
            columns_made: 0,
        }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// The same database on a server with other patches, from a new connection.
    pub fn reconnect(&self, patches: Patches) -> Catalog {
        Catalog { patches, relcache: Relcache::default(), ..self.clone() }
    }

    /// Adds `pg_constraint` rows that every scan has to read and that no lookup finds.
    pub fn pad(&mut self, rows: Rows) {
        self.background += rows;
        self.counters.constraint_rows += rows.total();
    }

    pub fn record_events(&mut self) {
        self.events = Some(Vec::new());
    }

    pub(crate) fn note(&mut self, event: Event) {
        if let Some(events) = &mut self.events {
            events.push(event);
        }
    }

    pub fn constraint_rows(&self) -> u64 {
        self.counters.constraint_rows
    }

    /// Runs a statement. Inside a transaction block a failure undoes that statement alone, as with
    /// psql's `ON_ERROR_ROLLBACK`.
    pub fn run(&mut self, statement: &Statement) -> Outcome {
        let rows = self.constraint_rows();
        self.counters = Counters { constraint_rows: rows, ..Counters::default() };
        let savepoint = self.store.savepoint();
        let error = self.dispatch(statement).err();
        if error.is_some() {
            self.roll_back(savepoint, rows);
        }
        self.next_command();
        if self.transaction.is_none() {
            if std::mem::take(&mut self.touched_temporary) && error.is_none() {
                self.delete_rows_on_commit();
            }
            self.send_messages(error.is_none() && *statement != Statement::Rollback);
            self.store.commit();
        }
        let events = self.events.as_mut().map(std::mem::take).unwrap_or_default();
        Outcome { counters: self.counters, error, events }
    }

    /// Runs statements that are all expected to succeed.
    pub fn run_all(&mut self, statements: impl IntoIterator<Item = Statement>) -> Result {
        statements.into_iter().try_for_each(|statement| self.run(&statement).error.map_or(Ok(()), Err))
    }

    fn roll_back(&mut self, savepoint: usize, rows: u64) {
        // What was cached since may describe links that are now gone again.
        if self.store.roll_back(savepoint) {
            self.relcache.reset();
        }
        self.counters.constraint_rows = rows;
    }

    fn dispatch(&mut self, statement: &Statement) -> Result {
        match statement {
            Statement::CreateTable(table) => self.create_table(table)?,
            Statement::CreateIndex { name, table, only, if_not_exists, definition } => {
                let table = self.open_table(table)?;
                let schema = &self.store.table(table).schema;
                if !(*if_not_exists && name.as_ref().is_some_and(|name| self.is_taken(schema, name))) {
                    self.define_index(table, name.clone(), definition, None, *only)?;
                }
            }
            Statement::Alter { relation, only, if_exists, actions } => {
                if !*if_exists || self.resolve(relation).is_some() {
                    self.alter(relation, *only, actions)?;
                }
            }
            Statement::Drop { relations, index, if_exists, cascade } => {
                self.drop(relations, *index, *if_exists, *cascade)?
            }
            Statement::CreateTrigger { name, table, for_each_row, constraint } => {
                let table = self.open_table(table)?;
                self.add_trigger(table, name, *for_each_row, *constraint)?;
            }
            Statement::DropTrigger { name, table, if_exists } => {
                if !*if_exists || self.resolve(table).is_some() {
                    let table = self.open_table(table)?;
                    self.drop_trigger(table, name);
                }
            }
            Statement::CreateSchema(name) => self.store.set_name(NameKey::Schema(name.clone()), Some(0)),
            Statement::RenameSchema(from, to) => self.rename_schema(from, to)?,
            Statement::DropSchema { schemas, cascade } => {
                schemas.iter().try_for_each(|schema| self.drop_schema(schema, *cascade))?
            }
            Statement::SetSearchPath(path) => self.search_path.clone_from(path),
            Statement::Domain { name, changes } => {
                changes.iter().try_for_each(|change| self.change_domain(name, change))?
            }
            Statement::Truncate { tables, cascade } => self.truncate(tables, *cascade)?,
            Statement::Insert(insert) => self.insert(insert)?,
            Statement::Begin => self.transaction = self.transaction.or(Some(self.constraint_rows())),
            Statement::Commit => self.transaction = None,
            Statement::Rollback => {
                if let Some(rows) = self.transaction.take() {
                    self.roll_back(0, rows);
                    self.touched_temporary = false;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn in_transaction(&self) -> bool {
        self.transaction.is_some()
    }

    pub(crate) fn add_object(&mut self, object: Object) -> Result<Oid> {
        if self.store.oids_used() >= MAX_OIDS {
            return Err(Error::Limit(format!(
                "the schema needs more than the limit of {} million OIDs",
                MAX_OIDS / 1_000_000
            )));
        }
        Ok(self.store.add(object))
    }

    pub(crate) fn count_columns(&mut self, columns: usize) -> Result {
        self.columns_made += columns;
        if self.columns_made > MAX_TOTAL_COLUMNS {
            let limit = MAX_TOTAL_COLUMNS / 1_000_000;
            return Err(Error::Limit(format!(
                "the schema has more than the limit of {limit} million columns"
            )));
        }
        Ok(())
    }

    /// Whether two catalogs hold the same rows under the same OIDs.
    pub fn same_rows(&self, other: &Catalog) -> bool {
        self.store.same_rows(&other.store) && self.constraint_rows() == other.constraint_rows()
    }

    pub fn table(&self, oid: Oid) -> Option<&Table> {
        self.store.try_table(oid).map(|table| &**table)
    }

    pub fn index(&self, oid: Oid) -> Option<&Index> {
        self.store.try_index(oid).map(|index| &**index)
    }

    pub fn tables(&self) -> impl Iterator<Item = (Oid, &Table)> {
        self.store.all().filter_map(|(oid, _)| Some((oid, self.table(oid)?)))
    }

    /// Every constraint on a table but the NOT NULL ones.
    pub fn constraints(&self) -> impl Iterator<Item = (Oid, &Constraint)> {
        self.store.all().filter_map(|(oid, _)| Some((oid, &**self.store.try_constraint(oid)?)))
    }

    pub fn constraints_of(&self, table: Oid) -> impl Iterator<Item = &Constraint> {
        self.store.linked(Link::Constraints, table).map(|oid| &**self.store.constraint(oid))
    }

    pub fn indexes_of(&self, table: Oid) -> impl Iterator<Item = Oid> {
        self.store.linked(Link::Indexes, table)
    }

    /// The first parent of a table or an index.
    pub fn parent(&self, relation: Oid) -> Option<Oid> {
        self.store.parent(relation)
    }

    pub fn children(&self, relation: Oid) -> impl Iterator<Item = Oid> {
        self.store.linked(Link::Children, relation)
    }

    /// A relation and everything below it, breadth first.
    pub fn descendants(&self, relation: Oid) -> Vec<Oid> {
        let mut found = vec![relation];
        let mut seen = std::collections::HashSet::new();
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            found.extend(self.children(parent).filter(|child| seen.insert(*child)));
            next += 1;
        }
        found
    }
}
