//! The blocking lab against a live server, after a calibration on it: stalls under traffic, and the time of work
//! on rows. `PGCLIFF_PG_OPTIONS` goes to the server.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::script::{SCHEMA, closing, opening};
use pgcliff_lab::model::{Inputs, Scenario};
use pgcliff_lab::suite::stalls::{Stage, StagedQuery};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};
use pgcliff_lab::{Detail, Point, Value};
use pgcliff_server::{CALIBRATION_SECONDS, Client, PrivateServer, Session, execute};
use postgres::error::SqlState;

/// Few enough queries for each one that waits to have a connection.
const TRAFFIC: &str = "partitions=10&indexes=2&queries_per_second=40&longest_query=2000&rows=100000";
const STALLS: [&str; 10] = [
    "operation=create_partition",
    "operation=create_partition&lock_timeout=500",
    "operation=create_partition&safer=true",
    "operation=attach_partition&lock_timeout=700",
    "operation=detach_partition&default_partition=false",
    "operation=detach_partition&default_partition=false&safer=true",
    "operation=add_column&lock_timeout=400&longest_query=4000",
    "operation=create_index&long_write=true",
    "operation=add_foreign_key&long_write=true&lock_timeout=600&safer=true",
    "operation=create_partition&referenced=true",
];
const CONNECTIONS_OF_A_STREAM: usize = 70;
/// A query that takes longer is taken to have waited for a lock, and not for a core.
const WAITED: Duration = Duration::from_millis(50);

/// None is the calibration's table, nor one of the recording's.
const TABLES: [&str; 3] =
    ["rows=2000000&row_bytes=60", "rows=800000&row_bytes=250", "rows=200000&row_bytes=1000"];
const WORKS: [&str; 4] = ["add_check", "add_foreign_key", "create_index", "rewrite"];
const TURNS: usize = 3 * TABLES.len();

struct Bench {
    server: PrivateServer,
    client: Client,
    calibration: Rc<Calibration>,
    version: String,
}

fn scenario(query: &str) -> Scenario {
    DIRECTORY.parse(&format!("blocking?{query}")).strictly().unwrap().0
}

fn number(scenario: &Scenario, key: &str) -> u64 {
    let Value::Whole(number) = scenario.value(scenario.param(key).unwrap()) else {
        panic!("{key} is no number")
    };
    number
}

/// Sends the stream's next query when it is due, until `is_over`. Gives the time that each took.
fn serve(
    mut client: Client,
    query: &StagedQuery,
    sent: &AtomicU32,
    start: Instant,
    is_over: &AtomicBool,
) -> Vec<Duration> {
    let mut times = Vec::new();
    loop {
        let due = start + Duration::from_secs_f64(query.period_ms / 1e3) * sent.fetch_add(1, Relaxed);
        while Instant::now() < due && !is_over.load(Relaxed) {
            sleep(due.saturating_duration_since(Instant::now()).min(WAITED));
        }
        if is_over.load(Relaxed) {
            return times;
        }
        let asked = Instant::now();
        if let Err(error) = client.batch_execute(&query.sql) {
            assert_eq!(error.code(), Some(&SqlState::T_R_DEADLOCK_DETECTED));
        }
        times.push(asked.elapsed());
    }
}

/// Returns the attempts. The pauses are the lab's.
fn migrate(client: &mut Client, stage: &Stage, scenario: &Scenario) -> u32 {
    let mut attempts = 1;
    for statement in &stage.migration {
        let timeout = if statement.is_concurrent { 0 } else { number(scenario, "lock_timeout") };
        client.batch_execute(&format!("set lock_timeout = {timeout}")).unwrap();
        for sql in statement.spelled(number(scenario, "partitions")) {
            let mut pause = Duration::from_secs(1);
            while let Err(error) = client.batch_execute(&sql) {
                let expected = [SqlState::LOCK_NOT_AVAILABLE, SqlState::T_R_DEADLOCK_DETECTED];
                assert!(expected.contains(error.code().unwrap()), "{sql}: {error:?}");
                sleep(pause);
                (attempts, pause) = (attempts + 1, 2 * pause);
            }
        }
    }
    attempts
}

impl Bench {
    fn predict(&self, query: &str) -> (Scenario, Point) {
        let scenario = scenario(&format!("pg={}&{query}", self.version));
        let mut inputs = Inputs::from(scenario.clone());
        inputs.calibration = Some(self.calibration.clone());
        (scenario, REGISTRY.run(inputs, Detail::Point).unwrap().point("stock").unwrap().clone())
    }

    /// With warm caches for `sql`.
    fn connect(&self, sql: &str) -> Client {
        let mut client = self.server.connect("postgres").unwrap();
        client.batch_execute(&format!("set search_path = {SCHEMA}; {sql}")).unwrap();
        client
    }

    fn stall(&mut self, query: &str) {
        let (scenario, ours) = self.predict(&format!("{TRAFFIC}&{query}"));
        let stage = Stage::of(&scenario);
        execute(&mut self.client, &[opening(), stage.tables.clone()].concat()).unwrap();
        let pool = |query: &StagedQuery| {
            let connections =
                if query.period_ms < 100.0 { CONNECTIONS_OF_A_STREAM } else { CONNECTIONS_OF_A_STREAM / 4 };
            (0..connections).map(|_| self.connect(&query.sql)).collect::<Vec<_>>()
        };
        let pools: Vec<Vec<Client>> = stage.queries.iter().map(pool).collect();
        let mut long = self.connect(&stage.long_query.join(";"));
        let sent: Vec<AtomicU32> = pools.iter().map(|_| AtomicU32::new(0)).collect();
        let (start, is_over) = (Instant::now() + 4 * WAITED, &AtomicBool::new(false));
        let (attempts, times) = scope(|scope| {
            let mut threads = Vec::new();
            for ((pool, query), sent) in pools.into_iter().zip(&stage.queries).zip(&sent) {
                threads.extend(
                    pool.into_iter()
                        .map(|client| scope.spawn(move || serve(client, query, sent, start, is_over))),
                );
            }
            sleep(10 * WAITED);
            long.batch_execute(&format!("begin; {}", stage.long_query.join(";"))).unwrap();
            let rest = format!("select pg_sleep({} / 1000.0); commit", number(&scenario, "longest_query"));
            scope.spawn(move || long.batch_execute(&rest).unwrap());
            let attempts = migrate(&mut self.client, &stage, &scenario);
            is_over.store(true, Relaxed);
            (attempts, threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect::<Vec<_>>())
        });
        let (stall, ours_ms) = (1e3 * times.iter().max().unwrap().as_secs_f64(), ours.value("stall_ms"));
        let error = if stall.max(ours_ms) < 1e3 * WAITED.as_secs_f64() {
            "no stall".to_owned()
        } else {
            format!("{:+.0}%", 100.0 * (ours_ms / stall - 1.0))
        };
        println!(
            "| `{query}` | {stall:.0} ms | {ours_ms:.0} ms | {error} | {} for {} | {} for {attempts} |",
            ours.value("queries_blocked"),
            times.iter().filter(|time| **time > WAITED).count(),
            ours.value("attempts")
        );
        execute(&mut self.client, &closing()).unwrap();
    }
}

/// One of `TABLES` in a database of its own, with the times that each of `WORKS` has taken on it.
struct Subject {
    table: &'static str,
    client: Client,
    times: [Vec<Duration>; WORKS.len()],
}

impl Subject {
    fn new(server: &PrivateServer, number: usize) -> Subject {
        server.connect("postgres").unwrap().batch_execute(&format!("create database rows{number}")).unwrap();
        let client = server.connect(&format!("rows{number}")).unwrap();
        let mut subject = Subject { table: TABLES[number], client, times: Default::default() };
        let tables = Stage::of(&scenario(&subject.query(WORKS[0]))).tables;
        execute(&mut subject.client, &[opening(), tables].concat()).unwrap();
        subject
    }

    fn query(&self, operation: &str) -> String {
        format!("{}&operation={operation}&partitions=2&indexes=1&foreign_keys=0&longest_query=0", self.table)
    }

    fn take_turn(&mut self) {
        for (number, operation) in WORKS.into_iter().enumerate() {
            let stage = Stage::of(&scenario(&self.query(operation)));
            let start = Instant::now();
            self.client.batch_execute(&format!("begin; {}", stage.migration[0].sql)).unwrap();
            self.times[number].push(start.elapsed());
            self.client.batch_execute("rollback").unwrap();
        }
    }

    /// Each work's median time, and ours over that.
    fn print(&mut self, bench: &Bench) {
        let cell = |number: usize| {
            self.times[number].sort();
            let ms = 1e3 * self.times[number][self.times[number].len() / 2].as_secs_f64();
            let (_, ours) = bench.predict(&self.query(WORKS[number]));
            format!("{ms:.0} ms, {:.2}\u{D7}", ours.value("worked_ms") / ms)
        };
        let cells: Vec<String> = (0..WORKS.len()).map(cell).collect();
        println!("| `{}` | {} |", self.table, cells.join(" | "));
    }
}

fn main() {
    let options = std::env::var("PGCLIFF_PG_OPTIONS").unwrap_or_default();
    let server = PrivateServer::start(&format!("-c max_connections=250 {options}")).unwrap();
    let (mut client, interrupted) = (server.connect("postgres").unwrap(), AtomicBool::new(false));
    let mut session = Session::open(&mut client, &interrupted).unwrap();
    let version = session.version.to_string();
    // The tables take their turns between the calibration's rounds, so that both meet the same speeds of the machine.
    let subjects = RefCell::new([0, 1, 2].map(|number| Subject::new(&server, number)));
    let turns = Cell::new(0);
    let take_turns = |done: usize, total: usize, _: &str| {
        while turns.get() < TURNS * done / total {
            subjects.borrow_mut()[turns.replace(turns.get() + 1) % TABLES.len()].take_turn();
        }
    };
    let calibration = Rc::new(session.calibrate(CALIBRATION_SECONDS, &take_turns).unwrap());
    let mut bench = Bench { server, client, calibration, version };

    println!("\n| Table | {} |\n|---|--:|--:|--:|--:|", WORKS.map(|work| format!("`{work}`")).join(" | "));
    for mut subject in subjects.into_inner() {
        subject.print(&bench);
    }
    println!(
        "\n| Migration | Stall | Ours | Error | Queries that wait | Attempts |\n|---|--:|--:|--:|--:|--:|"
    );
    for query in STALLS {
        bench.stall(query);
    }
}
