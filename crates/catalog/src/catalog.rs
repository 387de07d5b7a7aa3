//! The crate's front door: one [`Database`] with one [`Connection`] to it. It mostly passes calls on.

use std::cell::{OnceCell, RefCell};
use std::panic::RefUnwindSafe;
use std::rc::Rc;

use crate::backend::Backend;
use crate::census::{Census, Rows};
use crate::command::Command;
use crate::connection::Connection;
use crate::counters::{Counters, Outcome};
use crate::database::Database;
use crate::error::Result;
use crate::footprint::Footprint;
use crate::hierarchy::Hierarchy;
use crate::invalidation::Subtree;
use crate::inventory::Inventory;
use crate::objects::{Constraint, Index, Oid, Table};
use crate::parsed::Setting;
use crate::patches::Patches;
use crate::predicate::all_of;
use crate::restore::SiblingsRead;
use crate::statement::{Bound, KeyKind, Name, QualifiedName, Statement};
use crate::version::Version;

/// One database with one connection.
#[derive(Clone)]
pub struct Catalog {
    pub(crate) db: Database,
    connection: Connection,
    /// Our OIDs in their order, each with the one that a real server has for the same relation.
    real_oids: Rc<[(Oid, Oid)]>,
    summaries: Summaries,
}

/// A report asks for these again at every point of every lab, so they are kept until a statement runs.
#[derive(Clone, Default)]
struct Summaries {
    inventory: OnceCell<Inventory>,
    siblings_read: OnceCell<SiblingsRead>,
    /// The one that was asked for last.
    hierarchy: RefCell<Hierarchy>,
}

/// A panic leaves each as it was.
impl RefUnwindSafe for Summaries {}

/// Doing work, which is counted.
impl Catalog {
    /// A new database.
    pub fn new(version: Version, patches: Patches) -> Catalog {
        Catalog::on(Database::new(version, patches))
    }

    fn on(db: Database) -> Catalog {
        Catalog { db, connection: Connection::new(), real_oids: Rc::new([]), summaries: Summaries::default() }
    }

    fn backend(&mut self) -> Backend<'_> {
        self.summaries = Summaries::default();
        Backend { db: &mut self.db, connection: &mut self.connection }
    }

    /// The same database on a server with other patches, from a connection whose caches are empty.
    /// It keeps the search path, so that names mean what they did.
    pub fn reconnect(&self, patches: Patches) -> Catalog {
        let mut copy = self.clone();
        copy.db.patches = patches;
        copy.connection.relcache.reset();
        copy
    }

    /// Adds `pg_constraint` rows that every scan has to read and that no lookup finds.
    pub fn pad(&mut self, rows: Rows) {
        self.db.pad(rows);
    }

    /// Takes pairs of one of our OIDs and the real server's for the same relation.
    pub fn set_real_oids(&mut self, mut pairs: Vec<(Oid, Oid)>) {
        pairs.sort_unstable();
        self.real_oids = pairs.into();
    }

    /// Sets the server's time zone, which a connection has until it sets its own.
    pub fn set_time_zone(&mut self, zone: &str) {
        self.connection.server_time_zone = Some(zone.into());
        self.connection.settings.time_zone = None;
    }

    /// RESET ALL: the search path and the time zone are a new connection's again.
    pub fn reset_settings(&mut self) {
        self.connection.set(&Setting::All, false);
    }

    /// From now on every [`Outcome`] lists its events.
    pub fn record_events(&mut self) {
        self.connection.events = Some(Vec::new());
    }

    /// Runs a statement. Inside a transaction block a failure undoes that statement alone, as with
    /// psql's `ON_ERROR_ROLLBACK`.
    pub fn run(&mut self, statement: &Statement) -> Outcome {
        self.backend().run(statement)
    }

    /// Runs what SQL text asks for. A failure is undone as in [`Catalog::run`].
    pub fn execute(&mut self, command: &Command) -> Outcome {
        self.backend().execute(command)
    }

    /// The same, with what it locks, scans and rewrites.
    pub fn execute_watched(&mut self, command: &Command) -> (Outcome, Footprint) {
        self.backend().execute_watched(command)
    }

    /// Runs statements that are all expected to succeed.
    pub fn run_all(&mut self, statements: impl IntoIterator<Item = Statement>) -> Result {
        for statement in statements {
            if let Some(error) = self.run(&statement).error {
                return Err(error);
            }
        }
        Ok(())
    }

    /// The work of an upsert into `table` whose rows go to `leaves`, without the need for keys that
    /// lead there. Every unique index of the table is an arbiter.
    pub fn upsert_into(&mut self, table: Oid, leaves: &[Oid]) -> Outcome {
        self.backend().upsert_into(table, leaves)
    }

    /// Such an upsert on a new connection to a server with `patches`, and the same one again.
    pub fn preview_upsert(&self, patches: Patches, table: Oid, leaves: &[Oid]) -> [Counters; 2] {
        // Only the indexes on the way up matter, and a copy of a large catalog is slow.
        let indexes = leaves.iter().chain([&table]).flat_map(|table| self.indexes_of(*table));
        let mut excerpt = Catalog::on(self.db.excerpt(patches, indexes));
        let cold = excerpt.upsert_into(table, leaves);
        let warm = excerpt.upsert_into(table, leaves);
        [cold.counters, warm.counters]
    }

    /// The ancestors of a table or an index, nearest first, from `pg_inherits` itself.
    pub fn walk_ancestors(&mut self, child: Oid) -> Vec<Oid> {
        self.backend().walk_ancestors(child)
    }

    /// The ancestors of an index, nearest first, by way of whatever cache the server has.
    pub fn index_ancestors(&mut self, index: Oid) -> Vec<Oid> {
        self.backend().index_ancestors(index)
    }
}

/// Looking at the database, which is free.
impl Catalog {
    pub fn version(&self) -> Version {
        self.db.version
    }

    /// Without `pg_temp`, `pg_catalog` and `$user`.
    pub fn search_path(&self) -> &[Name] {
        &self.connection.settings.search_path
    }

    /// The connection's time zone as SET gave it: a name, or a number of hours east of Greenwich.
    pub fn time_zone(&self) -> &str {
        self.connection.time_zone()
    }

    /// In milliseconds. None unless the connection has set one.
    pub fn lock_timeout(&self) -> Option<u32> {
        Some(self.connection.settings.lock_timeout).filter(|ms| *ms > 0)
    }

    /// In milliseconds. None unless the connection has set one.
    pub fn statement_timeout(&self) -> Option<u32> {
        Some(self.connection.settings.statement_timeout).filter(|ms| *ms > 0)
    }

    /// Whether a BEGIN still waits for its end.
    pub fn in_transaction_block(&self) -> bool {
        self.connection.in_transaction_block()
    }

    /// The live rows of `pg_constraint`, padding included.
    pub fn constraint_rows(&self) -> u64 {
        self.db.constraint_rows
    }

    pub fn census(&self) -> Census {
        self.db.census()
    }

    pub fn inventory(&self) -> Inventory {
        *self.summaries.inventory.get_or_init(|| self.db.inventory())
    }

    /// Whether two catalogs hold the same rows under the same OIDs.
    pub fn same_rows(&self, other: &Catalog) -> bool {
        self.db.same_rows(&other.db)
    }

    /// The table or index that a name means under the current search path.
    pub fn resolve(&self, name: &QualifiedName) -> Option<Oid> {
        self.db.resolve(&self.connection.settings.search_path, name)
    }

    pub fn table(&self, oid: Oid) -> Option<&Table> {
        self.db.try_table(oid).map(|table| &**table)
    }

    pub fn index(&self, oid: Oid) -> Option<&Index> {
        self.db.try_index(oid).map(|index| &**index)
    }

    /// The OID of a table or an index on the server that it was imported from, if that is known.
    pub fn real_oid(&self, oid: Oid) -> Option<Oid> {
        let place = self.real_oids.binary_search_by_key(&oid, |(ours, _)| *ours).ok()?;
        Some(self.real_oids[place].1)
    }

    pub fn tables(&self) -> impl Iterator<Item = (Oid, &Table)> {
        self.db.tables()
    }

    /// Every constraint on a table but the NOT NULL ones.
    pub fn constraints(&self) -> impl Iterator<Item = (Oid, &Constraint)> {
        self.db.constraints()
    }

    pub fn constraint(&self, oid: Oid) -> Option<&Constraint> {
        self.db.try_constraint(oid).map(|row| &**row)
    }

    pub fn constraints_of(&self, table: Oid) -> impl Iterator<Item = &Constraint> {
        self.db.constraints_of(table)
    }

    pub fn indexes_of(&self, table: Oid) -> impl Iterator<Item = Oid> {
        self.db.indexes_of(table)
    }

    /// The kind of constraint that an index backs, if it backs one.
    pub fn key_kind(&self, index: Oid) -> Option<KeyKind> {
        self.db.key_kind(index)
    }

    /// The `pg_constraint` rows whose `confrelid` is `table`.
    pub fn keys_onto(&self, table: Oid) -> Vec<Oid> {
        self.db.keys_onto(table)
    }

    /// The first parent of a table or an index.
    pub fn parent(&self, relation: Oid) -> Option<Oid> {
        self.db.parent(relation)
    }

    pub fn children(&self, relation: Oid) -> impl Iterator<Item = Oid> {
        self.db.children(relation)
    }

    pub fn default_partition(&self, parent: Oid) -> Option<Oid> {
        self.db.default_partition(parent)
    }

    /// As SQL, what a bound of `parent` asks of a row, with the bound's values as they are given. A valid
    /// `CHECK (NOT (...))` of it spares the default partition its scan. None if it asks nothing, or is of a hash.
    pub fn bound_check(&self, parent: Oid, bound: &Bound) -> Option<String> {
        self.table(parent).filter(|table| !table.is_hashed())?;
        Some(self.db.bound_condition(parent, bound)?.sql())
    }

    /// The same with all that the bounds above `parent` ask. A valid CHECK of it spares a table the scan of
    /// ATTACH. None if they ask nothing, or if one is of a hash, which no check of ours proves.
    pub fn partition_check(&self, parent: Oid, bound: &Bound) -> Option<String> {
        let mut tables = std::iter::successors(Some(parent), |oid| self.parent(*oid));
        if tables.any(|oid| self.table(oid).is_none_or(Table::is_hashed)) {
            return None;
        }
        let conditions =
            self.db.partition_condition(parent).into_iter().chain(self.db.bound_condition(parent, bound));
        Some(all_of(conditions.collect())?.sql())
    }

    /// A relation and everything below it, breadth first.
    pub fn descendants(&self, relation: Oid) -> Vec<Oid> {
        self.db.descendants(relation)
    }

    /// What lies below `table`.
    pub fn subtree(&self, table: Oid) -> Subtree {
        self.db.subtree(table)
    }

    /// `root` must be a table. One that is reached by several paths is listed once.
    pub fn hierarchy(&self, root: Oid) -> Hierarchy {
        let mut last = self.summaries.hierarchy.borrow_mut();
        if last.nodes.first().is_none_or(|top| top.oid != root) {
            *last = self.db.hierarchy(root);
        }
        last.clone()
    }

    /// The bounds of siblings that are read in attaching every partition once.
    pub fn restore_bounds_read(&self) -> u64 {
        self.summaries.siblings_read.get_or_init(|| self.db.siblings_read()).bounds
    }

    /// The siblings that are looked up in attaching every index once.
    pub fn restore_index_siblings_read(&self) -> u64 {
        self.summaries.siblings_read.get_or_init(|| self.db.siblings_read()).indexes
    }
}
