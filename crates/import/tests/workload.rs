//! Queries as they really arrive, and what they do to a report.

mod support;

use pgcliff_import::{EXAMPLE_QUERIES, EXAMPLE_SCHEMA, Options, Workload, decode, json};
use serde_json::Value;
use support::*;

const SCHEMA: &str = "create table t (id int primary key, note text) partition by hash (id);";
const UNPRUNED: &str = "select note || ';', 'a \"b\"'\nfrom t where note = $1";

fn report_with(schema: &str, leaves: Option<u64>, queries: &str, options: &Options) -> Value {
    let mut workload = Workload::default();
    workload.add("", queries.into()).unwrap();
    let sizes: Vec<_> = leaves.map(|leaves| ("t".to_owned(), leaves)).into_iter().collect();
    let system = system(&[("", schema)], options).unwrap().grown(&sizes).unwrap();
    let (report, review) = system.report(&workload, None, &|_| {}).unwrap();
    json::system_and_queries(&report, &review)
}

fn report(queries: &str) -> Value {
    report_with(SCHEMA, Some(800), queries, &options())
}

fn serious(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["severity"] != "info")
        .map(|finding| finding["id"].as_str().unwrap())
        .collect()
}

fn read(text: &str) -> Result<Vec<(String, Option<u64>)>, String> {
    let mut workload = Workload::default();
    workload.add("", text.into()).map_err(|error| error.0)?;
    Ok(workload.queries().iter().map(|query| (query.sql.clone(), query.calls)).collect())
}

#[test]
fn statistics_read_the_same_however_they_were_saved() {
    let quoted = format!("\"{}\"", UNPRUNED.replace('"', "\"\""));
    let table = "  calls  |            query             \n---------+------------------------------\n \
        1234567 | select note || ';', 'a \"b\"' +\n         | from t where note = $1\n       3 | select 1\n(2 rows)\n";
    for text in [
        format!("query,calls\n{quoted},1234567\nselect 1,3\n"),
        format!(
            "\u{FEFF}Top queries;;\r\n;;\r\nmean_exec_time;Calls;Query\r\n0,25;1.234.567;{}\r\n1,5;3,00;select 1\r\n;;\r\n",
            quoted.replace('\n', "\r\n")
        ),
        format!("sep=,\ncalls,query\n\"1,234,567\",{quoted}\n3.0,select 1"),
        format!("calls\tquery\n1 234 567\t{quoted}\n\n3,0E+00\tselect 1\n"),
        table.to_owned(),
    ] {
        assert_eq!(
            read(&text),
            Ok(vec![(UNPRUNED.to_owned(), Some(1_234_567)), ("select 1".to_owned(), Some(3))]),
            "{text}"
        );
    }
    assert_eq!(read("select\n  query, calls\nfrom pg_stat_statements;").unwrap().len(), 1);
    assert_eq!(read("select id, query, calls from log;\nselect 2").unwrap().len(), 2);
}

#[test]
fn queries_that_cannot_be_read_get_the_cause() {
    for (text, cause) in [
        ("-- none\n", "no query"),
        ("query,calls\n", "no query"),
        ("queryid,calls\n1,2", "none of them is \"query\""),
        ("query,calls\nselect 1,lots\n", "line 2: calls"),
        ("query,calls\nselect 1, 2,3\n", "line 2 has 3 columns"),
        (&"select 1;".repeat(20_001), "limit of 20,000"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn findings_rest_on_the_queries() {
    let supposed =
        examined(&system(&[("", SCHEMA)], &options()).unwrap().grown(&[("t".to_owned(), 800)]).unwrap());
    assert!(supposed.concerns[0].finding.severity > pgcliff_lab::Severity::Warning);
    assert_eq!(serious(&report("begin; select * from t where id = 5; commit;")), [""; 0]);

    let unpruned = report(&format!("select * from t where id = 5;\n{UNPRUNED};\n{UNPRUNED};"));
    assert!(serious(&unpruned).contains(&"lock_table:queries:t"));
    assert_eq!(
        unpruned["findings"][0]["text"].as_str().map(|text| text.starts_with("See the query at line 2.")),
        Some(true)
    );
    assert_eq!(
        (&unpruned["queries"][1]["rank"], &unpruned["queries"][1]["metrics"]["relation_locks"]["value"]),
        (&1.into(), &1602.into())
    );
}

#[test]
fn a_query_that_is_not_understood_is_listed_and_clears_nothing() {
    let report = report("select * from t where id = 5;\nselect *\nfrom t wher note = 'x';");
    let refused = &report["queries"][1];
    assert!(refused["ok"] == false && refused["severity"] == "not_examined");
    assert!(refused["error"].as_str().unwrap().starts_with("line 3"), "{refused}");
    let mut left_out = report["not_examined"].as_array().unwrap().iter();
    assert!(
        serious(&report).contains(&"lock_table:t")
            && left_out.any(|part| part["reason"] == "1 query could not be understood.")
    );
}

#[test]
fn a_rule_leaves_no_change_ok() {
    let schema = format!(
        "{SCHEMA} create table log (id int); create rule r as on insert to log do also delete from t;"
    );
    let report =
        report_with(&schema, Some(800), "insert into log values (1); select * from log;", &options());
    assert_eq!(
        [&report["queries"][0]["severity"], &report["queries"][1]["severity"]],
        ["not_examined", "ok"]
    );
}

#[test]
fn a_set_holds_for_the_queries_after_it() {
    let lookup = "select * from t where id = 5;";
    let report = report(&format!("{lookup} set enable_partition_pruning to off; {lookup}"));
    let planned = |place: usize| report["queries"][place]["metrics"]["partitions_planned"]["value"].clone();
    assert_eq!([planned(0), planned(2)], [1, 800]);
}

#[test]
fn calls_rank_the_queries_and_give_a_rate() {
    let report = report(
        "query,calls,stats_since\nselect * from t,36,2026-12-25 11:00+00\nselect * from t where id = $1,999999999,2026-12-25 11:00+00\n",
    );
    assert_eq!(report["queries"][1]["rank"], 1);
    let shared = report["queries"][0]["metrics"]["shared_locks"]["value"].as_f64().unwrap();
    let rate = &report["shared_locks_per_second"];
    assert!(
        (rate["value"].as_f64().unwrap() - shared / 100.0).abs() < 1e-6 && rate["basis"] == "extrapolated",
        "{rate}"
    );
}

#[test]
fn the_advised_settings_clear_the_examples_lock_table_findings() {
    let (schema, mut options) = (decode(EXAMPLE_SCHEMA.into()).unwrap(), options());
    let before = report_with(&schema, None, EXAMPLE_QUERIES, &options);
    let is_about_the_table = |id: &&str| id.starts_with("lock_table");
    assert!(serious(&before).iter().any(is_about_the_table));
    let assignment = |setting: &Value| {
        format!("{}={}", setting["name"].as_str().unwrap(), setting["value"].to_string().trim_matches('"'))
    };
    options.settings = before["settings"].as_array().unwrap().iter().map(assignment).collect();
    let after = report_with(&schema, None, EXAMPLE_QUERIES, &options);
    assert!(!serious(&after).iter().any(is_about_the_table), "{:?}", serious(&after));
}

#[test]
fn no_query_is_ok_on_a_schema_that_may_lack_partitions() {
    let severity = |schema: &str| {
        report_with(schema, None, "select * from t", &options())["queries"][0]["severity"].clone()
    };
    let whole = format!("{SCHEMA} create table t0 partition of t for values with (modulus 1, remainder 0);");
    assert_eq!(severity(&whole), "ok");
    let loop_ = "do $$ begin for i in 1..9 loop execute format('create index on t (id)'); end loop; end $$;";
    assert_eq!(severity(&format!("{whole} {loop_}")), "not_examined");
}

#[test]
fn another_database_that_was_not_examined_is_not_said_to_be_clear() {
    let report =
        script(&format!("create table a (i int); create table b (i int);\n\\connect other\n{SCHEMA}"));
    assert!(report.notes.iter().all(|note| !note.contains("no finding")), "{:?}", report.notes);
}
