//! What a migration's statements are said to block, and what is advised in their place.

mod support;

use pgcliff_catalog::Patches;
use pgcliff_import::{
    Brief, EXAMPLE_MIGRATION, EXAMPLE_QUERIES, EXAMPLE_SCHEMA, Migration, Options, Workload, decode,
};
use serde_json::{Value, json};
use support::{options, system};

const SCHEMA: &str = "create table users (id int primary key, name text);
    create table log (day int, who int references users on delete cascade) partition by range (day);
    create table log_1 partition of log for values from (1) to (2);
    create table log_2 partition of log for values from (2) to (3);";

fn report_with(schema: &str, file: (&str, &str), queries: &str, options: &Options) -> Value {
    let mut brief = Brief::default();
    brief.migration.add(file.0, file.1.into()).unwrap();
    if !queries.is_empty() {
        brief.workload.add("", queries.into()).unwrap();
    }
    system(&[("", schema)], options).unwrap().audit(&brief, &|_| {}).unwrap().json()
}

fn named(name: &str, sql: &str) -> Value {
    report_with(SCHEMA, (name, sql), "", &options())
}

fn field(report: &Value, name: &str) -> Vec<String> {
    report["migration"]
        .as_array()
        .unwrap()
        .iter()
        .map(|statement| statement[name].as_str().unwrap().to_owned())
        .collect()
}

fn severities(sql: &str) -> Vec<String> {
    field(&named("", sql), "severity")
}

fn finding<'a>(report: &'a Value, cause: &str) -> &'a Value {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["cause"] == cause)
        .unwrap_or(&Value::Null)
}

fn mode<'a>(statement: &'a Value, table: &str) -> &'a str {
    let lock =
        statement["locks"].as_array().unwrap().iter().find(|lock| lock["table"] == format!("public.{table}"));
    lock.map_or("none", |lock| lock["mode"].as_str().unwrap())
}

#[test]
fn the_examples_statements_do_what_they_did_on_the_server() {
    let schema = decode(EXAMPLE_SCHEMA.into()).unwrap();
    let report = report_with(&schema, ("", EXAMPLE_MIGRATION), EXAMPLE_QUERIES, &options());
    let [tomorrow, _, month, concurrently, index, column, retyped] =
        &report["migration"].as_array().unwrap()[..]
    else {
        panic!("seven statements");
    };
    let modes = ["events", "events_default", "tenants"].map(|table| mode(tomorrow, table));
    assert_eq!(modes, ["AccessExclusiveLock", "AccessExclusiveLock", "ShareRowExclusiveLock"]);
    assert_eq!(
        (&tomorrow["scanned"], &tomorrow["severity"]),
        (&json!(["public.events_default"]), &json!("warning"))
    );
    assert_eq!(mode(month, "order_items"), "ShareRowExclusiveLock");
    assert!(month["why"].as_str().unwrap().contains("order_items"));
    assert_eq!(
        (&concurrently["ok"], &finding(&report, "migration_refused")["severity"]),
        (&json!(false), &json!("critical"))
    );
    let shares = index["locks"].as_array().unwrap().iter().filter(|lock| lock["mode"] == "ShareLock");
    assert_eq!((shares.count(), &index["blocks"]), (732, &json!("writes")));
    assert_eq!(concurrently["safer_sql"], index["safer_sql"]);
    assert_eq!(
        [column, retyped].map(|statement| statement["rewritten"].as_array().unwrap().len()),
        [731, 731]
    );
    assert!(!tomorrow["blocked_queries"].as_array().unwrap().is_empty());
}

#[test]
fn a_statement_is_as_serious_as_what_it_keeps_waiting() {
    for (sql, expected) in [
        (
            "create table new (i int); create index on new (i); alter table new add check (i > 0)",
            &["ok"; 3][..],
        ),
        ("create index concurrently on users (name); analyze users; comment on table log is 'x'", &["ok"; 3]),
        ("alter table users add column age int", &["warning"]),
        ("set lock_timeout = '2s'; alter table users add column age int", &["ok", "info"]),
        ("set lock_timeout = '1h'; alter table users add column age int", &["ok", "warning"]),
        ("set lock_timeout = '2s'; create index on users (name)", &["ok", "warning"]),
        ("create table new (who int references users)", &["warning"]),
        ("update users set name = 'a'; insert into users values (1); select from log", &["info", "ok", "ok"]),
        ("alter table nowhere add column age int; altr table users", &["critical"; 2]),
        ("do $$ begin lock users; end $$; call tidy(); select tidy()", &["not_examined"; 3]),
        ("select 'lock users' \\gexec", &["not_examined"]),
        ("call pg_temp.retry('alter table users add column age int')", &["not_examined"]),
    ] {
        assert_eq!(severities(sql), expected, "{sql}");
    }
    let mut patient = options();
    patient.settings.push("lock_timeout=1s".to_owned());
    let report = report_with(SCHEMA, ("", "alter table users add column age int"), "", &patient);
    assert_eq!(field(&report, "severity"), ["info"]);
    assert_eq!(finding(&named("", "call tidy()"), "migration_not_examined")["severity"], "warning");
}

#[test]
fn a_new_table_counts_once_it_is_filled_or_in_use() {
    let last = |sql: &str| severities(sql).pop().unwrap();
    let new = "create table new (like log); insert into new select 5, id from users;";
    assert_eq!(last(&format!("{new} create index on new (who)")), "ok");
    assert_eq!(
        last(&format!("{new} alter table log attach partition new default; create index on new (who)")),
        "warning"
    );
    let swap = "set lock_timeout = 100; alter table users rename to old; create table users as table old;";
    assert_eq!(last(&format!("{swap} create index on users (name)")), "warning");
}

const ADD: &str = "set lock_timeout = 100; alter table users add constraint c check (id > 0) not valid;";
const VALIDATE: &str = "alter table users validate constraint c;";

#[test]
fn locks_last_to_the_end_of_their_transaction() {
    let last = |sql: String| field(&named("", &sql), "why").pop().unwrap();
    assert!(last(format!("{ADD} {VALIDATE}")).contains("While traffic goes on"));
    assert!(last(format!("begin;\n{ADD} {VALIDATE}")).contains("reads and writes on users since line 2"));
    assert!(last(format!("begin; {ADD} commit; {VALIDATE}")).contains("While traffic goes on"));
    let undone = format!("{ADD} begin; savepoint s; lock users; rollback to s; {VALIDATE}");
    assert!(last(undone).contains("While traffic goes on"));
    let backfill =
        "begin; set local lock_timeout = 100; alter table users add age int; update users set age = 0";
    assert_eq!(severities(backfill), ["ok", "ok", "info", "warning"]);
}

#[test]
fn a_file_is_one_transaction_where_its_tool_makes_it_one() {
    let liquibase = "--liquibase formatted sql\n--changeset a:1";
    for (name, top, between, is_wrapped) in [
        ("change.sql", "", "", false),
        ("V2__x.sql", "", "", true),
        ("V2__x.sql", "", "create index concurrently on users (name);", false),
        ("2_x.sql", "-- +goose Up", "", true),
        ("2_x.sql", "-- +goose NO TRANSACTION\n-- +goose Up", "", false),
        ("2_x.sql", "-- +goose Up\n-- not concurrently", "", true),
        ("2_x.sql", "-- +migrate Up", "", true),
        ("2_x.sql", "-- +migrate Up notransaction", "", false),
        ("2_x.sql", "-- migrate:up", "", true),
        ("2_x.up.sql", "", "", true),
        ("20260101_x/migration.sql", "", "", true),
        ("2026-01-01-000000_x/up.sql", "", "", true),
        ("x.sql", liquibase, "", true),
        ("x.sql", liquibase, "--changeset a:2", false),
        ("x.sql", &format!("{liquibase} runInTransaction:false"), "", false),
    ] {
        let report = named(name, &format!("{top}\n{ADD}\n{between}\n{VALIDATE}"));
        assert_eq!(
            field(&report, "severity").pop().unwrap(),
            if is_wrapped { "warning" } else { "ok" },
            "{name} {top} {between}"
        );
    }
    let build = "create index concurrently on users (name);";
    let refused =
        named("2_x.sql", &format!("-- +goose Up\n{build}\n-- +goose Down\ndrop table users cascade;"));
    assert_eq!(field(&refused, "severity"), ["critical"]);
    assert!(field(&refused, "advice")[0].contains("+goose NO TRANSACTION"));
    assert_eq!(field(&named("2_x.up.sql", build), "severity"), ["ok"]);
    assert_eq!(field(&named("2_x.up.sql", &format!("{build} {build}")), "severity"), ["critical"; 2]);
}

#[test]
fn a_query_waits_if_its_own_mode_conflicts_on_a_table_that_it_reaches() {
    let queries =
        "select from log where day = 1;\nselect from log where day = 2;\nselect from log where day = $1;
        insert into log values (1, 1);\ndelete from users where id = 1;\nselect from users;\nnonsense;";
    let blocked = |sql: &str| {
        let report = report_with(SCHEMA, ("", sql), queries, &options());
        let queries = report["migration"][0]["blocked_queries"].as_array().unwrap().clone();
        queries
            .iter()
            .map(|query| format!("{}{}", query["line"], if query["certain"] == true { "" } else { "?" }))
            .collect::<Vec<_>>()
    };
    assert_eq!(blocked("truncate log_1"), ["1", "3?", "4", "5"]);
    assert_eq!(blocked("create index on log (who)"), ["4", "5"]);
    assert_eq!(blocked("create index on users (name)"), ["5"]);
    assert_eq!(blocked("reindex index users_pkey"), ["4", "5", "6"]);
}

#[test]
fn known_rows_give_a_time_and_the_severity_that_goes_with_it() {
    let with_rows = |rows: u64| {
        let facts = format!("-- pgcliff relation [\"public\", \"users\", 16384, {rows}, {}]", rows * 100);
        let schema =
            format!("-- pgcliff format 1\n-- pgcliff server 180001\n{facts}\n{SCHEMA}\n-- pgcliff end\n");
        let report = report_with(
            &schema,
            ("", "set lock_timeout = 100; create index on users (name)"),
            "",
            &options(),
        );
        let statement = &report["migration"][1];
        (
            statement["severity"].as_str().unwrap().to_owned(),
            statement["blocking_ms"]["value"].as_f64().unwrap(),
        )
    };
    let [small, large, huge] = [100, 20_000_000, 2_000_000_000].map(with_rows);
    assert_eq!([&*small.0, &*large.0, &*huge.0], ["info", "warning", "critical"]);
    assert!(small.1 < 100.0 && large.1 > 1e3 && huge.1 > 50.0 * large.1);
}

#[test]
fn a_column_that_existing_rows_have_no_value_for_is_said_to_fail() {
    let facts = "-- pgcliff format 1\n-- pgcliff relation [\"public\", \"users\", 16384, 5, 8192]";
    let schema = format!("{facts}\n{SCHEMA}\n-- pgcliff end\n");
    let sql = "set lock_timeout = 100; alter table users add a int not null; alter table users add b int not null default 0";
    assert_eq!(
        field(&report_with(&schema, ("", sql), "", &options()), "severity"),
        ["ok", "critical", "info"]
    );
    assert!(field(&named("", sql), "why")[1].contains("fails unless the table is empty"));
}

fn many_partitions(count: usize) -> String {
    let partition = |n| format!("create table t_{n} partition of t for values from ({n}) to ({});\n", n + 1);
    (0..count)
        .map(partition)
        .fold("create table t (k int primary key, v int) partition by range (k);".to_owned(), |all, one| {
            all + &one
        })
}

#[test]
fn the_safer_index_build_is_short_for_any_number_of_partitions_and_clears_the_findings() {
    let schema = many_partitions(10_000);
    let report = report_with(&schema, ("", "create index on t (v)"), "", &options());
    assert_eq!(finding(&report, "migration_lock_table")["severity"], "critical");
    let script = report["migration"][0]["safer_sql"].as_str().unwrap();
    assert!(script.lines().count() < 30, "{script}");
    let followed = report_with(&schema, ("", script), "", &options());
    assert!(field(&followed, "severity").iter().all(|severity| severity == "ok" || severity == "info"));
    assert_eq!(
        followed["migration"].as_array().unwrap().last().unwrap()["scanned"].as_array().unwrap().len(),
        10_000
    );
}

#[test]
fn locks_add_up_in_the_lock_table_and_the_advised_setting_makes_room() {
    let statements: String =
        (0..3000).map(|n| format!("create table n_{n} (i int primary key);\n")).collect();
    let mut followed = options();
    followed.settings = ["max_connections=10", "max_locks_per_transaction=16"].map(str::to_owned).into();
    let report = |name| report_with(SCHEMA, (name, &statements), "", &followed);
    assert_eq!(*finding(&report("many.sql"), "migration_lock_table"), Value::Null);
    let wrapped = report("V2__many.sql");
    let overflow = finding(&wrapped, "migration_lock_table");
    assert_eq!(overflow["severity"], "critical");
    followed.settings.push(format!(
        "{}={}",
        wrapped["settings"][0]["name"].as_str().unwrap(),
        wrapped["settings"][0]["value"]
    ));
    let after = report_with(SCHEMA, ("V2__many.sql", &statements), "", &followed);
    assert_eq!(*finding(&after, "migration_lock_table"), Value::Null);
}

#[test]
fn nothing_is_ok_on_a_table_that_may_lack_partitions() {
    let schema = format!("{SCHEMA} do $$ begin create table log_3 partition of log default; end $$;");
    let report = report_with(&schema, ("", "analyze log; create table new ()"), "", &options());
    assert_eq!(field(&report, "severity"), ["not_examined", "ok"]);
}

#[test]
fn no_mutation_of_a_migration_panics() {
    let words: Vec<&str> = "create unique index concurrently on only users log log_1 ( name ) , ; alter table add column \
        constraint x int default random() not null check (id>0) primary key references detach attach partition for values \
        from (7) to (8) of drop begin commit savepoint rollback valid \\gexec $$ '%s' -- \n"
        .split(' ')
        .collect();
    let seeds = [
        "alter table log add column x int not null default random() check (id>0) references users ;",
        "create table x partition of log for values from (7) to (8) ; drop table log_1 ;",
        "create unique index x on users ( name ) ; alter table log add primary key ( day ) ;",
    ];
    let (system, mut random) = (system(&[("", SCHEMA)], &options()).unwrap(), fastrand::Rng::with_seed(1));
    let mut advised = 0;
    for round in 0..1500 {
        let mut text: Vec<&str> = seeds[round % seeds.len()].split(' ').collect();
        for _ in 0..random.usize(1..3) {
            let (place, length) = (random.usize(..text.len()), random.usize(..2));
            text.splice(place..place + length, random.bool().then(|| words[random.usize(..words.len())]));
        }
        let mut migration = Migration::default();
        migration.add("", text.join(" ").into()).unwrap();
        let trace = system.trace(migration, &Workload::default(), None, Patches::default());
        advised +=
            trace.map_or(0, |trace| trace.effects.iter().filter(|effect| effect.safer.is_some()).count());
    }
    assert!(advised > 500, "{advised}");
}
