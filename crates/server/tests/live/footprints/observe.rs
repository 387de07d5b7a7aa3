//! What a real server locks, scans and rewrites for one statement.
//!
//! Most statements run in a transaction block, and `pg_locks` is read before its end. One that must run alone has
//! let go of its locks by the time it returns. So for each table another session holds a ladder of locks, from the
//! weakest up. Whenever the statement waits we note for what, and step down just far enough to let it pass.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pgcliff_catalog::LockMode::{self, *};
use postgres::{Client, SimpleQueryMessage};

/// Each of these, held with those before it, is the first to stand in the way of some mode.
const LADDER: [LockMode; 6] =
    [AccessShare, RowShare, RowExclusive, ShareUpdateExclusive, Exclusive, AccessExclusive];
const SETTINGS: &str = "set client_min_messages = error; set jit = off; set constraint_exclusion = off;
    set timezone = 'GMT'; set synchronous_commit = off; set enable_hashjoin = off; set enable_mergejoin = off";
/// With only nested loops and without these, a join reads all of its first table, even though all tables are empty.
const SCANS: [&str; 2] = ["enable_indexscan", "enable_bitmapscan"];
const RELATIONS: &str = "select c.oid, relname::text, relkind::text, relfilenode, pg_stat_get_xact_numscans(c.oid),
    case when relkind in ('i', 'I') then (select indrelid from pg_index where indexrelid = c.oid) else c.oid end
    from pg_class c where oid >= 16384 and relname not like 'pg\\_toast%'";
const LOCKS: &str = "select relation, mode from pg_locks where pid = pg_backend_pid() and relation >= 16384";
/// A partition's constraint is cached, and building it locks the tables above. This makes the connection forget.
const FORGET: &str =
    "update pg_class set relname = relname where oid >= 16384 and relispartition and relkind in ('r', 'p')";

/// By name, of the tables and views that were there before.
#[derive(Debug, Default)]
pub struct Seen {
    pub locks: BTreeMap<String, LockMode>,
    /// Of a statement in a block, the indexes that have ACCESS EXCLUSIVE though their tables do not.
    pub indexes: BTreeSet<String>,
    pub scanned: BTreeSet<String>,
    pub rewritten: BTreeSet<String>,
    /// Of a statement that runs alone, the tables whose lockers it has waited out.
    pub awaited: BTreeSet<String>,
}

struct Relation {
    name: String,
    kind: String,
    file: u32,
    scans: i64,
    table: u32,
}

impl Relation {
    fn is_index(&self) -> bool {
        self.kind.eq_ignore_ascii_case("i")
    }
}

type Relations = BTreeMap<u32, Relation>;

pub struct Observer<'a> {
    connect: &'a dyn Fn() -> Client,
    client: Client,
    pid: i32,
    relations: postgres::Statement,
    locks: postgres::Statement,
    /// Sessions for the ladders, and the one that watches the queues.
    helpers: Vec<Client>,
    monitor: Client,
}

fn mode_named(name: &str) -> LockMode {
    LockMode::ALL.into_iter().find(|mode| mode.name() == name).unwrap()
}

fn first_value(client: &mut Client, query: &str) -> String {
    let rows = client.simple_query(query).unwrap();
    let value = |message| {
        if let SimpleQueryMessage::Row(row) = message { row.get(0).map(str::to_owned) } else { None }
    };
    rows.into_iter().find_map(value).unwrap()
}

impl<'a> Observer<'a> {
    pub fn new(connect: &'a dyn Fn() -> Client) -> Observer<'a> {
        let mut client = connect();
        let (relations, locks) = (client.prepare(RELATIONS).unwrap(), client.prepare(LOCKS).unwrap());
        let pid = first_value(&mut client, "select pg_backend_pid()").parse().unwrap();
        Observer { connect, client, pid, relations, locks, helpers: Vec::new(), monitor: connect() }
    }

    /// Leaves the database as it was made.
    pub fn reset(&mut self) {
        let schemas =
            "select string_agg(nspname, ', ') from pg_namespace where nspname !~ '^(pg_|information_)'";
        let schemas = first_value(&mut self.client, schemas);
        self.client
            .batch_execute(&format!(
                "reset all; {SETTINGS}; drop schema {schemas} cascade; create schema public"
            ))
            .unwrap();
    }

    /// Dead rows would make each scenario slower than the last.
    pub fn vacuum(&mut self) {
        let catalogs =
            "pg_class, pg_constraint, pg_depend, pg_attribute, pg_inherits, pg_index, pg_type, pg_trigger";
        self.client.batch_execute(&format!("vacuum {catalogs}")).unwrap();
    }

    /// Runs a statement and looks at nothing.
    pub fn run(&mut self, sql: &str) -> Result<(), postgres::Error> {
        self.client.batch_execute(sql)
    }

    fn relations(&mut self) -> Relations {
        let rows = self.client.query(&self.relations, &[]).unwrap();
        let relation = |row: &postgres::Row| Relation {
            name: row.get(1),
            kind: row.get(2),
            file: row.get(3),
            scans: row.get(4),
            table: row.get(5),
        };
        rows.iter().map(|row| (row.get(0), relation(row))).collect()
    }

    pub fn in_block(&mut self, sql: &str) -> Result<Seen, postgres::Error> {
        self.client.batch_execute(&format!("begin; {FORGET}; commit; begin")).unwrap();
        let before = self.relations();
        let allow = |value| SCANS.map(|scan| format!("set local {scan} = {value};")).concat();
        if let Err(error) = self.client.batch_execute(&format!("{} {sql}; {}", allow("off"), allow("on"))) {
            self.client.batch_execute("rollback").unwrap();
            return Err(error);
        }
        let held = self.client.query(&self.locks, &[]).unwrap();
        let mut seen = Seen::between(&before, &self.relations(), true);
        self.client.batch_execute("commit").unwrap();
        let held = || held.iter().filter_map(|row| Some((before.get(&row.get(0))?, mode_named(row.get(1)))));
        for (relation, mode) in held().filter(|(relation, _)| !relation.is_index() && relation.kind != "S") {
            seen.lock(&relation.name, mode);
        }
        for (index, _) in held().filter(|(relation, mode)| relation.is_index() && *mode == AccessExclusive) {
            if seen.locks.get(&before[&index.table].name) != Some(&AccessExclusive) {
                seen.indexes.insert(index.name.clone());
            }
        }
        Ok(seen)
    }

    /// LOCK takes only tables, so the locks on materialized views go unseen. So do those that it asks for on a
    /// table after it has waited out that table's lockers, since the ladder is gone then.
    pub fn alone(&mut self, sql: &str) -> Result<Seen, postgres::Error> {
        self.client.batch_execute(FORGET).unwrap();
        let before = self.relations();
        let tables: Vec<u32> =
            before.iter().filter(|(_, own)| matches!(&*own.kind, "r" | "p")).map(|(oid, _)| *oid).collect();
        while self.helpers.len() < tables.len() {
            self.helpers.push((self.connect)());
        }
        let mut holders = Vec::new();
        for (helper, table) in self.helpers.iter_mut().zip(&tables) {
            let name =
                first_value(helper, &format!("select format('%s %s', pg_backend_pid(), {table}::regclass)"));
            let (pid, name) = name.split_once(' ').unwrap();
            let rung = |(step, mode): (usize, &LockMode)| {
                format!("savepoint s{step}; lock only {name} in {} mode;", mode.keywords())
            };
            helper
                .batch_execute(&format!("begin; {}", LADDER.iter().enumerate().map(rung).collect::<String>()))
                .unwrap();
            holders.push(pid.parse::<i32>().unwrap());
        }
        let (mut asked, mut awaited) = (Vec::new(), BTreeSet::new());
        let waiting =
            "select relation, mode, (pg_blocking_pids(pid))[1] from pg_locks where pid = $1 and not granted";
        let waiting = self.monitor.prepare(waiting).unwrap();
        let result = std::thread::scope(|scope| {
            let running = scope.spawn(|| self.client.batch_execute(sql));
            while !running.is_finished() {
                let row = self.monitor.query_opt(&waiting, &[&self.pid]).unwrap();
                let holder =
                    row.as_ref().and_then(|row| holders.iter().position(|pid| Some(*pid) == row.get(2)));
                let (Some(row), Some(holder)) = (row, holder) else {
                    std::thread::sleep(Duration::from_micros(500));
                    continue;
                };
                let (name, mode) = (&before[&tables[holder]].name, mode_named(row.get(1)));
                // The two columns are read at different moments, between which it may have gone on.
                match row.get::<_, Option<u32>>(0) {
                    Some(table) if table == tables[holder] => {
                        asked.push((name, mode));
                        let step = LADDER.iter().position(|held| held.conflicts_with(mode)).unwrap();
                        self.helpers[holder].batch_execute(&format!("rollback to s{step}")).unwrap();
                    }
                    Some(_) => {}
                    None => {
                        awaited.insert(name.clone());
                        self.helpers[holder].batch_execute("rollback").unwrap();
                    }
                }
            }
            running.join().unwrap()
        });
        for helper in &mut self.helpers[..tables.len()] {
            helper.batch_execute("rollback").unwrap();
        }
        result?;
        let mut seen = Seen { awaited, ..Seen::between(&before, &self.relations(), false) };
        asked.into_iter().for_each(|(name, mode)| seen.lock(name, mode));
        Ok(seen)
    }
}

impl Seen {
    fn lock(&mut self, name: &str, mode: LockMode) {
        let held = self.locks.entry(name.to_owned()).or_insert(mode);
        *held = mode.max(*held);
    }

    /// The counts of scans last only as long as a transaction. Without them a new index file shows a scan.
    fn between(before: &Relations, after: &Relations, has_counts: bool) -> Seen {
        let mut seen = Seen::default();
        let old_files: BTreeSet<u32> = before.values().map(|relation| relation.file).collect();
        for (oid, relation) in after.iter().filter(|(_, own)| matches!(&*own.kind, "r" | "m" | "i")) {
            let Some(table) = before.get(&relation.table) else { continue };
            let is_new = !old_files.contains(&relation.file);
            if *oid == relation.table && is_new {
                seen.rewritten.insert(table.name.clone());
            }
            let is_read = if *oid == relation.table {
                is_new || (has_counts && relation.scans > table.scans)
            } else {
                is_new && !has_counts
            };
            if is_read {
                seen.scanned.insert(table.name.clone());
            }
        }
        seen
    }
}
