//! A new connection's caches against `pg_backend_memory_contexts`, by way of an import's JSON and the lab's script.

use pgcliff_catalog::Version;
use pgcliff_import::{Importer, Options, Project, Review, System, Workload, json};
use pgcliff_lab::suite::{DIRECTORY, SCRIPTS};
use pgcliff_server::{Client, PrivateServer};
use serde_json::Value;

use crate::cache_schemas::{self, Schema};

const CACHE_TOLERANCE: f64 = 0.1;
const PLAN_TOLERANCE: f64 = 0.25;
const TOLERATED_BYTES: f64 = 100e3;
/// The run that builds a generic plan.
const RUNS: usize = 6;

/// Before 18 the view does not tell a context's ancestors. It lists them depth first, so those below one follow it.
const MEASURE: &str = "with contexts as (select *, row_number() over () as place from pg_backend_memory_contexts),
    top as (select place, level from contexts where name = 'CacheMemoryContext')
    select sum(used_bytes)::float8, coalesce(sum(used_bytes) filter (where name like 'CachedPlan%'), 0)::float8
    from contexts, top where contexts.place >= top.place and contexts.place < (
      select coalesce(min(later.place), 1e9) from contexts later where later.place > top.place and later.level <= top.level)";
const MEASURE_FROM_18: &str = "select sum(used_bytes)::float8,
      coalesce(sum(used_bytes) filter (where name like 'CachedPlan%'), 0)::float8
    from pg_backend_memory_contexts
    where path[2] = (select path[2] from pg_backend_memory_contexts where name = 'CacheMemoryContext')";

/// The JSON's part on the queries.
fn report(system: &System, queries: &[String]) -> Value {
    let (mut workload, mut review) = (Workload::default(), Review::default());
    workload.add("queries.sql", queries.join(";\n").into_bytes()).unwrap();
    let mut advisor = system.advisor(system.server(), None).unwrap();
    while review.step(&workload, &mut advisor) {}
    json::system_and_queries(&Default::default(), &review)
}

struct Grown {
    all: f64,
    plans: f64,
}

struct Trial {
    server: PrivateServer,
    version: Version,
    database: String,
    misses: Vec<String>,
    /// Ours over the server's, wherever the share decides and not the 100 kB.
    ratios: Vec<(&'static str, f64)>,
}

impl Trial {
    /// None before 14, which has no view to read.
    fn start() -> Option<Trial> {
        let (server, _, version) = crate::start();
        let trial =
            Trial { server, version, database: String::new(), misses: Vec::new(), ratios: Vec::new() };
        (version >= Version::V14).then_some(trial)
    }

    fn create(&mut self, name: &str, schema: &Schema) {
        self.server.connect("postgres").unwrap().batch_execute(&format!("create database {name}")).unwrap();
        self.database = name.to_owned();
        let mut client = self.server.connect(name).unwrap();
        for sql in schema.statements.iter().chain(&schema.rows) {
            client.batch_execute(sql).unwrap_or_else(|error| panic!("{sql}: {error:?}"));
        }
    }

    /// What a new connection gains by running the statements.
    fn grown(&self, statements: &[String]) -> Grown {
        let measure = |client: &mut Client| {
            let sql = if self.version >= Version::V18 { MEASURE_FROM_18 } else { MEASURE };
            let row = client.query_one(sql, &[]).unwrap();
            Grown { all: row.get(0), plans: row.get(1) }
        };
        let client = &mut self.server.connect(&self.database).unwrap();
        client.batch_execute("set jit = off; set max_parallel_workers = 0; begin").unwrap();
        let [_, before] = [(); 2].map(|()| measure(client));
        for sql in statements {
            client.batch_execute(sql).unwrap_or_else(|error| panic!("{sql}: {error:?}"));
        }
        client.batch_execute("rollback").unwrap();
        let after = measure(client);
        Grown { all: after.all - before.all, plans: after.plans - before.plans }
    }

    fn import(&self, schema: &Schema, settings: &[String]) -> System {
        let (mut project, mut options) = (Project::default(), Options::at_present());
        project
            .add_files(vec![("schema.sql".to_owned(), schema.statements.join(";\n").into_bytes())])
            .unwrap();
        (options.version, options.settings) = (Some(self.version), settings.to_vec());
        let mut importer = Importer::of(project, &options).unwrap();
        while importer.step().unwrap() {}
        importer.finish_system()
    }

    fn expect(&mut self, what: &str, metric: &'static str, figures: &Value, theirs: f64) {
        let ours = figures[metric]["value"].as_f64().unwrap_or_else(|| panic!("{what} has no {metric}"));
        let tolerance = if metric == "cache_bytes" { CACHE_TOLERANCE } else { PLAN_TOLERANCE };
        let floor = if metric == "cache_bytes" { TOLERATED_BYTES } else { 0.0 };
        if tolerance * theirs > floor {
            self.ratios.push((metric, ours / theirs));
        }
        if (ours - theirs).abs() > floor.max(tolerance * theirs) {
            self.misses.push(format!("{}: {metric} is {theirs}, and ours {ours}: {what}", self.database));
        }
    }

    /// Each query alone, and then all of them in one connection.
    fn run_queries(&mut self, schema: &Schema, settings: &[String]) {
        let report = report(&self.import(schema, settings), &schema.queries);
        for (place, sql) in schema.queries.iter().enumerate() {
            let theirs = self.grown(std::slice::from_ref(sql)).all;
            self.expect(sql, "cache_bytes", &report["queries"][place]["metrics"], theirs);
        }
        self.expect("all queries", "cache_bytes", &report["connection"], self.grown(&schema.queries).all);
    }

    /// The same for statements that are prepared, and run until they have a generic plan.
    fn run_prepared(&mut self, schema: &Schema) {
        let system = self.import(schema, &[]);
        let alone = schema.prepared.iter().map(std::slice::from_ref);
        for chosen in alone.chain([&schema.prepared[..]]) {
            let (mut statements, mut queries) = (Vec::new(), Vec::new());
            for (number, (sql, arguments)) in chosen.iter().enumerate() {
                statements.push(format!("prepare p{number} as {sql}"));
                statements.extend(vec![format!("execute p{number}({arguments})"); RUNS]);
                queries.push(sql.clone());
            }
            let (report, theirs) = (report(&system, &queries), self.grown(&statements));
            let what = if chosen.len() == 1 { &queries[0] } else { "all prepared statements" };
            self.expect(what, "cache_bytes", &report["connection"], theirs.all - theirs.plans);
            self.expect(what, "plan_cache_bytes", &report["connection"], theirs.plans);
        }
    }

    fn finish(self, at_least: usize) {
        for metric in ["cache_bytes", "plan_cache_bytes"] {
            let mut ratios: Vec<f64> =
                self.ratios.iter().filter(|one| one.0 == metric).map(|one| one.1).collect();
            ratios.sort_by(f64::total_cmp);
            if let (Some(low), Some(high)) = (ratios.first(), ratios.last()) {
                println!(
                    "{metric} on {}: {} figures, from {low:.3} to {high:.3}",
                    self.version,
                    ratios.len()
                );
            }
        }
        assert!(self.misses.is_empty(), "{:#?}", self.misses);
        assert!(
            self.ratios.len() >= at_least,
            "only {} figures were large enough to tell",
            self.ratios.len()
        );
    }
}

#[test]
fn generated_schemas_load_the_predicted_caches_and_plans() {
    let Some(mut trial) = Trial::start() else { return };
    for seed in crate::seeds(1).step_by(6) {
        let schema = cache_schemas::generate(seed / 6);
        trial.create(&format!("seed{}", seed / 6), &schema);
        trial.run_queries(&schema, &[]);
        trial.run_prepared(&schema);
    }
    trial.finish(20);
}

#[test]
fn the_everyday_queries_load_the_predicted_caches() {
    let Some(mut trial) = Trial::start() else { return };
    let application = crate::workload::application(crate::seeds(1).start + 1, 60);
    let queries = application.queries.into_iter().filter(|query| !query.is_partitionwise);
    let queries = queries.map(|query| query.sql).collect();
    let schema = Schema { statements: application.statements, queries, ..Schema::default() };
    trial.create("application", &schema);
    trial.run_queries(&schema, &[]);
    trial.finish(10);
}

#[test]
fn statistics_take_what_their_rows_do() {
    let Some(mut trial) = Trial::start() else { return };
    let schema = cache_schemas::analysed();
    trial.create("analysed", &schema);
    let sizes = "select avg(pg_column_size(s))::int from pg_statistic s join pg_class c on c.oid = starelid \
        where relname like 'sample\\_%'";
    let bytes: i32 = trial.server.connect("analysed").unwrap().query_one(sizes, &[]).unwrap().get(0);
    trial.run_queries(&schema, &[format!("statistics_bytes={bytes}")]);
    trial.finish(3);
}

#[test]
fn the_labs_script_bears_out_its_prediction_and_cleans_up() {
    let (server, mut client, version) = crate::start();
    let before = crate::scripts::contents(&mut client);
    let links = [
        "tables=1&partitions=150&indexes=6&nullable=12",
        "tables=1&partitions=500&indexes=0&not_null=1&checks=0&foreign_keys=0",
        "tables=2&partitions=90&depth=3&leaves_touched=31&checks=5&foreign_keys=3&plain_tables=20",
        "tables=3&fanouts=5x9&indexes=2&local_indexes=1&not_null=90&leaves_touched=1&prepared=2",
        "tables=1&partitions=60&indexes=0&local_indexes=1&plain_tables=2&prepared=10",
        "tables=1&partitions=200&indexes=1&leaves_touched=2&prepared=30&plan_cache_mode=force_custom_plan",
    ];
    for link in links {
        let scenario = DIRECTORY.parse(&format!("connections?pg={version}&{link}")).strictly().unwrap().0;
        let Ok(script) = SCRIPTS.script(&scenario) else {
            assert!(version < Version::V14, "{link}");
            continue;
        };
        let script = script.to_psql().replace("ON_ERROR_STOP off", "ON_ERROR_STOP on");
        let output = server.client("psql", &server.dsn("postgres"), &["-XqAt"], Some(&script)).unwrap();
        println!("{link}\n{output}");
        let results: Vec<&str> = output.lines().collect();
        assert!(
            results.len() == 2 && results.iter().all(|line| line.ends_with("|equal")),
            "{link}\n{output}"
        );
    }
    // A connection's temporary tables go a moment after it does.
    let is_clean = |_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        crate::scripts::contents(&mut client) == before
    };
    assert!((0..300).any(is_clean));
}
