use pgcliff_import::Question;
use serde_json::Value;

use crate::*;

fn compare(
    system: &System,
    brief: Brief,
    designs: &[&str],
    fill: impl FnOnce(&mut Question),
) -> Result<Value, String> {
    let mut question = Question::default();
    question.designs = designs
        .iter()
        .map(|text| text.parse())
        .collect::<Result<_, pgcliff_import::BadFile>>()
        .map_err(|error| error.0)?;
    fill(&mut question);
    Ok(system
        .comparer(&question, brief)
        .and_then(|comparer| comparer.finish())
        .map_err(|error| error.0)?
        .json())
}

fn each(comparison: &Value, pointer: &str) -> Vec<Value> {
    comparison["designs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|design| design.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

/// A server's, for "one tenant, 7 days by now()" over three years: its locks, and its milliseconds of CPU on 17.10.
const RECORDED: [(&str, u64, f64); 4] = [
    ("interval=day,keep=1096,default", 7686, 162.0),
    ("interval=week,keep=157,default", 1113, 14.0),
    ("interval=month,keep=37,default", 273, 1.3),
    ("interval=month,keep=37,hash=tenant_id:8,default", 532, 3.8),
];

#[test]
fn the_example_s_designs_have_the_server_s_locks_and_its_order_in_planning() {
    let (system, brief) = example(&["max_connections=400"]);
    let comparison = compare(&system, brief, &RECORDED.map(|(design, ..)| design), |_| {}).unwrap();
    assert_eq!(
        each(&comparison, "/queries/0/metrics/relation_locks/value"),
        RECORDED.map(|(_, locks, _)| locks)
    );
    let ours = each(&comparison, "/queries/0/metrics/planning_ms/value");
    for (one, other) in (0..4).flat_map(|one| (0..4).map(move |other| (one, other))) {
        assert_eq!(
            ours[one].as_f64() < ours[other].as_f64(),
            RECORDED[one].2 < RECORDED[other].2,
            "{ours:?}"
        );
    }
    assert_eq!(comparison["recommended"], RECORDED[2].0);
    let hashed = &comparison["designs"][3];
    assert!(hashed["keys"][0].as_str().unwrap().contains("has to gain tenant_id"), "{}", hashed["keys"]);
    // Its upsert names the old key.
    assert!(hashed["verdict"].as_str().unwrap().contains("It breaks 1 query"), "{}", hashed["verdict"]);
}

#[test]
fn the_recommendation_follows_the_rows_and_every_other_design_has_a_reason() {
    let system = system(
        "create table t (id uuid primary key default gen_random_uuid(), seen timestamptz, created_at timestamptz not null);",
        &[],
    );
    let ask = |rows, retention: &str| {
        let fill = |question: &mut Question| {
            (question.rows_per_day, question.retention) = (Some(rows), Some(retention.to_owned()))
        };
        compare(&system, Brief::default(), &[], fill).unwrap()
    };
    let cases = [
        (1000, "3 years", "none"),
        (2_000_000, "3 years", "interval=month,keep=37"),
        (30_000_000, "30 days", "interval=day,keep=31"),
    ];
    for (rows, retention, best) in cases {
        let comparison = ask(rows, retention);
        assert_eq!((&comparison["recommended"], &comparison["column"]), (&best.into(), &"created_at".into()));
        let reasons = each(&comparison, "/verdict");
        assert_eq!(
            reasons.iter().filter(|reason| reason.as_str().unwrap().starts_with("Recommended")).count(),
            1
        );
    }
    let comparison = ask(2_000_000, "3 years");
    assert_eq!(each(&comparison, "/partitions"), [0, 1097, 157, 37, 13, 4]);
    let limits = each(&comparison, "/limits/0/id");
    assert!(
        limits[0] == "deleted_rows" && limits[3].is_null() && limits[4] == "partition_rows",
        "{limits:?}"
    );
    let figures = |metric: &str| {
        each(&comparison, &format!("/metrics/{metric}/value"))[1..]
            .iter()
            .map(|value| value.as_f64().unwrap())
            .collect::<Vec<_>>()
    };
    assert!(
        ["relation_locks", "planning_ms", "peak_bytes"]
            .iter()
            .all(|metric| figures(metric).is_sorted_by(|finer, coarser| finer > coarser))
    );
    assert!(
        ["rows_per_partition", "hot_index_bytes"]
            .iter()
            .all(|metric| figures(metric).is_sorted_by(|finer, coarser| finer < coarser))
    );
}

#[test]
fn views_and_triggers_follow_the_table_into_each_design() {
    let schema = daily("t", 3, 1)
        + "create view v as select * from t;
           create function f() returns trigger language plpgsql as $$ begin return new; end $$;
           create trigger g before update on t for each row execute function f();";
    let queries = brief("select * from v; update t set n = 1 where at = '2026-12-25';");
    let comparison =
        compare(&system(&schema, &[]), queries, &["interval=month,keep=5", "none"], |_| {}).unwrap();
    assert_eq!(each(&comparison, "/queries/0/metrics/relation_locks/value"), [13, 3]);
    assert_eq!(each(&comparison, "/queries/1/severity"), ["not_examined", "not_examined"]);
}

#[test]
fn a_design_that_the_server_would_refuse_is_ruled_out_alone() {
    let system = system(
        "create table t (at date not null, during tsrange, exclude using gist (during with &&));",
        &[],
    );
    let comparison = compare(&system, Brief::default(), &["interval=year,keep=2", "none"], |_| {}).unwrap();
    assert_eq!(
        (each(&comparison, "/ok"), &comparison["recommended"]),
        (vec![false.into(), true.into()], &"none".into())
    );
}

#[test]
fn bad_questions_are_refused_with_the_cause() {
    let system = system(&(daily("t", 2, 1) + "create table plain (id int);"), &[]);
    let cases = [
        ("t", "interval=day", "keep=N"),
        ("t", "interval=hour,keep=2", "interval=day|week"),
        ("t", "interval=day,keep=0", "keep must be"),
        ("t", "interval=day,keep=90000,hash=n:8", "limit is 100,000"),
        ("t", "interval=year,keep=3000", "year 1"),
        ("t", "hash=n", "number of ways"),
        ("t", "hash=nope:4", "no column \"nope\""),
        ("nope", "none", "no table \"nope\""),
        ("t_20812", "none", "a partition of t"),
        ("plain", "interval=day,keep=2", "no column of dates"),
    ];
    for (table, design, cause) in cases {
        let error =
            compare(&system, Brief::default(), &[design], |question| question.table = Some(table.to_owned()))
                .unwrap_err();
        assert!(error.contains(cause), "{design}: {error}");
    }
}
