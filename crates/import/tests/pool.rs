//! The finding on a pool's memory, with queries and without.

use pgcliff_import::{Importer, Options, Project, Workload, json};
use serde_json::Value;

const EXAMPLE: &[u8] = include_bytes!("../example/schema.sql.gz");
const EXAMPLE_QUERIES: &str = include_str!("../example/queries.sql");

fn try_report(schema: &[u8], queries: &str, settings: &[&str]) -> Result<Value, String> {
    let (mut project, mut options, mut workload) =
        (Project::default(), Options::default(), Workload::default());
    project.add_files(vec![("schema.sql".to_owned(), schema.to_vec())]).unwrap();
    options.now = Some("2026-12-25".to_owned());
    options.settings = settings.iter().map(|setting| (*setting).to_owned()).collect();
    if !queries.is_empty() {
        workload.add("queries.sql", queries.into()).unwrap();
    }
    let mut importer = Importer::of(project, &options).map_err(|error| error.0)?;
    while importer.step().unwrap() {}
    let (report, review) =
        importer.finish_system().report(&workload, None, &|_| {}).map_err(|error| error.0)?;
    Ok(json::system_and_queries(&report, &review))
}

fn report(schema: &[u8], queries: &str, settings: &[&str]) -> Value {
    try_report(schema, queries, settings).unwrap()
}

fn finding(report: &Value) -> Option<&Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    let found: Vec<&Value> = findings.filter(|finding| finding["cause"] == "connection_memory").collect();
    assert!(found.len() <= 1, "{found:#?}");
    found.first().copied()
}

fn severity(report: &Value) -> &str {
    finding(report).map_or("ok", |finding| finding["severity"].as_str().unwrap())
}

fn figure(report: &Value, metric: &str) -> f64 {
    report["connection"][metric]["value"].as_f64().unwrap()
}

/// 300 ranges, each with two indexes.
fn ranges() -> Vec<u8> {
    let table = "create table t (id int primary key, x int) partition by range (id); create index on t (x);";
    let partition = |n| format!("create table t{n} partition of t for values from ({n}) to ({});", n + 1);
    (table.to_owned() + &(0..300).map(partition).collect::<String>()).into_bytes()
}

#[test]
fn the_examples_pool_does_not_fit_a_small_machine() {
    let report = report(EXAMPLE, EXAMPLE_QUERIES, &["max_connections=400", "memory=16GB"]);
    let kept = 400.0 * (figure(&report, "cache_bytes") + figure(&report, "plan_cache_bytes"));
    assert!((16e9..22e9).contains(&kept), "{kept}");
    assert_eq!(severity(&report), "critical");
}

#[test]
fn the_pool_that_is_advised_is_the_largest_that_is_no_finding() {
    for queries in ["", "select * from t"] {
        let with = |connections: u64| {
            report(&ranges(), queries, &[&format!("max_connections={connections}"), "memory=4GB"])
        };
        let before = with(2000);
        assert_eq!(severity(&before), "critical");
        let most: u64 = finding(&before).unwrap()["remedies"][0]["value"].as_str().unwrap().parse().unwrap();
        assert_eq!([severity(&with(most)), severity(&with(most + 1))], ["ok", "info"]);
    }
}

#[test]
fn queries_that_prune_take_the_place_of_the_supposed_ones_unless_one_was_not_understood() {
    let settings = ["max_connections=200", "memory=4GB"];
    let on = |queries| severity(&report(&ranges(), queries, &settings)).to_owned();
    assert_eq!([on(""), on("select * from t where id = 5")], ["warning", "ok"]);
    assert_eq!(on("select * from t where id = 5; call everything()"), "warning");
}

#[test]
fn custom_plans_are_advised_where_they_cure() {
    let queries = "select * from t where id = $1;".repeat(40);
    let before = report(&ranges(), &queries, &["memory=4GB"]);
    assert_eq!(
        (severity(&before), &before["settings"][0]["value"]),
        ("warning", &"force_custom_plan".into())
    );
    let after = report(&ranges(), &queries, &["memory=4GB", "plan_cache_mode=force_custom_plan"]);
    assert_eq!(severity(&after), "ok");
    assert!(figure(&after, "plan_cache_bytes") < figure(&before, "plan_cache_bytes") / 50.0);
}

#[test]
fn an_execute_adds_no_plan_and_statistics_keep_a_drivers_share() {
    let plans = |queries: &str| figure(&report(&ranges(), queries, &[]), "plan_cache_bytes");
    let one = plans("select * from t where id = $1");
    assert_eq!(plans("prepare p as select * from t where id = $1; execute p(1); execute p(2)"), one);
    assert_eq!(plans("select * from t where id = 1"), 0.0);
    assert_eq!(
        plans(&format!("query,calls\n{}", "select * from t where id = $1,5\n".repeat(300))),
        256.0 * one
    );
}

#[test]
fn an_ordinary_schema_raises_no_alarm() {
    let table = |n| {
        format!(
            "create table t{n} (id serial primary key, name text unique, made timestamptz default now());"
        )
    };
    let schema: String = (0..80).map(table).collect();
    for settings in [&[][..], &["max_connections=5000"], &["memory=2GB"]] {
        assert_eq!(severity(&report(schema.as_bytes(), "", settings)), "ok", "{settings:?}");
    }
    assert_eq!(severity(&report(schema.as_bytes(), "", &["max_connections=5000", "memory=2GB"])), "critical");
}

#[test]
fn bad_sizes_are_refused_by_name() {
    for (setting, name) in
        [("memory=lots", "memory"), ("memory=64", "memory"), ("statistics_bytes=-1", "statistics_bytes")]
    {
        let error = try_report(b"create table t (id int)", "table t", &[setting]).unwrap_err();
        assert!(error.contains(name), "{error}");
    }
}
