//! Traces of SQL text against the counters of real servers.

use pgcliff_catalog::{Catalog, Counters, Rows, Version};
use pgcliff_lab::labs::patches;
use serde_json::Value;

fn file(name: &str) -> Value {
    let path = format!("{}/../../truth/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn rows(file: &Value) -> &[Value] {
    file["rows"].as_array().unwrap()
}

fn database(recording: &str) -> Catalog {
    Catalog::new(
        Version::V18,
        patches(if recording.ends_with("proposed") { "both" } else { "stock" }).unwrap(),
    )
}

/// Runs statements that must succeed, and gives the last one's counters.
fn run(catalog: &mut Catalog, sql: impl Into<String>) -> Counters {
    let traced = pgcliff_import::trace(catalog, sql.into()).unwrap();
    assert_eq!(traced.iter().find(|statement| statement.error.is_some()), None);
    traced.last().unwrap().counters
}

fn repeat(count: u64, statement: impl Fn(u64) -> String) -> String {
    (0..count).map(statement).collect::<String>() + "select 1;"
}

#[test]
fn ddl_makes_the_recorded_rows() {
    for (name, version) in
        [("constraints/ddl_rows_17", Version::V17), ("constraints/ddl_rows_18", Version::V18)]
    {
        let (recording, mut catalog) = (file(name), Catalog::new(version, Default::default()));
        let by_type = |catalog: &Catalog| serde_json::to_value(catalog.census().rows()).unwrap();
        let check = |before: &Value, after: &Value, change: &Value| {
            let number = |value: &Value| value.as_i64().unwrap_or(0);
            ["c", "f", "n", "p", "u"].iter().for_each(|kind| {
                assert_eq!(number(&after[kind]) - number(&before[kind]), number(&change[kind]), "{change}")
            });
        };
        check(&Value::Null, &by_type(&catalog), &recording["new_database"]);
        for row in rows(&recording) {
            let before = by_type(&catalog);
            run(&mut catalog, row["sql"].as_str().unwrap());
            check(&before, &by_type(&catalog), &row["rows"]);
        }
    }
}

#[test]
fn operations_have_the_recorded_counters() {
    for name in ["constraints/operations", "constraints/operations_proposed"] {
        let recording = file(name);
        for scenario in rows(&recording).chunk_by(|a, b| a[0] == b[0] && a[1] == b[1]) {
            let mut catalog = database(name);
            catalog.pad(Rows { not_null: scenario[0][0].as_u64().unwrap(), ..Rows::default() });
            for sql in recording["setup"].as_array().unwrap().iter().map(|sql| sql.as_str().unwrap()) {
                let copies = if sql.contains("user0") { scenario[0][1].as_u64().unwrap() } else { 1 };
                run(&mut catalog, repeat(copies, |n| sql.replace("user0", &format!("user{n}")) + ";"));
            }
            for row in scenario {
                let row = Value::from_iter(
                    recording["columns"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|c| c.as_str().unwrap())
                        .zip(row.as_array().unwrap().clone()),
                );
                assert_eq!(row["rows_before"], catalog.constraint_rows(), "{row}");
                let sql = recording["steps"][row["group"].as_str().unwrap()][row["step"].as_str().unwrap()]
                    .as_str()
                    .unwrap();
                let traced = pgcliff_import::trace(&mut catalog, sql.to_owned()).unwrap().remove(0);
                let c = traced.counters;
                let ours = [
                    c.constraint_scans,
                    c.constraint_rows_returned,
                    c.constraint_rows_inserted,
                    c.constraint_rows_deleted,
                    c.constraint_index_scans,
                    c.constraint_index_tuples,
                ];
                let theirs =
                    ["seq_scan", "seq_tup_read", "ins", "del", "confrelid_scans", "confrelid_tuples"]
                        .map(|key| row[key].as_u64().unwrap_or(0));
                assert_eq!(
                    (ours, Value::from(traced.error.is_some())),
                    (theirs, row["failed"].clone()),
                    "{row}"
                );
            }
        }
    }
}

#[test]
fn truncate_scans_as_recorded() {
    for row in rows(&file("constraints/truncate")) {
        let n = row["n"].as_u64().unwrap();
        let with_triggers = |kind: &str, clause: &str| {
            repeat(n, |i| {
                format!(
                    "create {kind} table t{i} (id int) {clause}; create trigger g after insert on t{i} for each row execute function f();"
                )
            })
        };
        let sql = match row["kind"].as_str().unwrap() {
            "cascade_chain" => format!(
                "create table t0 (id int primary key);{} truncate t0 cascade",
                repeat(n - 1, |i| format!("create table t{} (id int primary key references t{i});", i + 1))
            ),
            "cascade_star" => format!(
                "create table hub (id int primary key);{} truncate hub cascade",
                repeat(n, |i| format!("create table t{i} (id int references hub);"))
            ),
            "list_with_triggers" => format!(
                "{} truncate {}",
                with_triggers("", ""),
                (0..n).map(|i| format!("t{i}")).collect::<Vec<_>>().join(",")
            ),
            _ => format!(
                "{} begin; insert into t0 values (1); commit",
                with_triggers("temp", "on commit delete rows")
            ),
        };
        let c = run(&mut database(""), sql);
        assert!(
            row["rows"] == c.constraint_rows
                && row["seq_scan"] == c.constraint_scans
                && row["seq_tup_read"] == c.constraint_rows_returned,
            "{row}: {c:?}"
        );
        if row["kind"] == "cascade_chain" {
            assert_eq!(c.list_comparisons, (n.pow(3) + 2 * n.pow(2) - 3 * n) / 2, "{row}");
        }
    }
}

#[test]
fn upserts_scan_as_recorded() {
    for name in ["ancestors/upsert_scans", "ancestors/upsert_scans_proposed"] {
        let recording = file(name);
        for row in rows(&recording) {
            let value = |key: &str| row.get(key).unwrap_or(&recording["defaults"][key]);
            let number = |key: &str| value(key).as_u64().unwrap();
            let (depth, mut catalog) = (number("depth"), database(name));
            run(&mut catalog, "create table t0 (i int, c int, d int) partition by range (i)");
            run(
                &mut catalog,
                repeat(depth - 1, |l| {
                    format!(
                        "create table t{} partition of t{l} for values from (0) to (9999) partition by range (i);",
                        l + 1
                    )
                }),
            );
            run(
                &mut catalog,
                repeat(number("leaves"), |n| {
                    format!(
                        "create table leaf{n} partition of t{} for values from ({n}00) to ({}00);",
                        depth - 1,
                        n + 1
                    )
                }),
            );
            run(
                &mut catalog,
                repeat(number("indexes"), |n| {
                    if n < number("unique") {
                        format!("alter table t0 add constraint u{n} unique (i);")
                    } else {
                        "create index on t0 (c);".to_owned()
                    }
                }),
            );
            run(
                &mut catalog,
                repeat(number("leaves"), |n| {
                    format!("create index on leaf{n} (d);").repeat(number("local") as usize)
                }),
            );
            value("mid")
                .as_array()
                .unwrap()
                .iter()
                .for_each(|level| _ = run(&mut catalog, format!("create index on t{level} (d)")));
            let target = if number("target_level") == depth {
                "leaf0".to_owned()
            } else {
                format!("t{}", number("target_level"))
            };
            let (each, last) = (number("rows_per_leaf"), number("rows_per_leaf") * number("touched") - 1);
            let insert = format!(
                "insert into {target} select g / {each} * 100 + g % {each} from generate_series(0, {last}) g"
            );
            let sql = match value("statement").as_str().unwrap() {
                "do_nothing" => insert + " on conflict (i) do nothing",
                "do_update" => insert + " on conflict (i) do update set c = 1",
                "on_constraint" => insert + " on conflict on constraint u0 do nothing",
                "no_target" => insert + " on conflict do nothing",
                "merge" => "merge into t0 using (values (5)) s (i) on t0.i = s.i when not matched then insert (i) values (s.i)".to_owned(),
                _ => insert,
            };
            let (cold, warm) = (run(&mut catalog, &sql), run(&mut catalog, &sql));
            assert!(
                row["scans"] == warm.inherits_scans && row["tuples"] == warm.inherits_tuples,
                "{row}: {warm:?}"
            );
            if value("statement") == "do_nothing" && number("target_level") == 0 {
                assert!(
                    row["first"][0] == cold.inherits_scans && row["first"][1] == cold.inherits_tuples,
                    "{row}: {cold:?}"
                );
            }
        }
    }
}

#[test]
fn attach_and_detach_search_and_invalidate_as_recorded() {
    for name in ["ancestors/reparent", "ancestors/reparent_proposed"] {
        for row in rows(&file(name)) {
            let mut catalog = database(name);
            for table in ["root", "sub"] {
                let plain = format!("create index on {table} (c);")
                    .repeat(row["indexes"].as_u64().unwrap() as usize - 1);
                run(
                    &mut catalog,
                    format!(
                        "create table {table} (i int, c int) partition by range (i); create unique index on {table} (i); {plain}"
                    ),
                );
            }
            run(
                &mut catalog,
                repeat(row["leaves"].as_u64().unwrap(), |n| {
                    format!("create table leaf{n} partition of sub for values from ({n}) to ({n} + 1);")
                }),
            );
            for (step, sql) in [
                ("attach", "alter table root attach partition sub for values from (0) to (999)"),
                ("detach", "alter table root detach partition sub"),
            ] {
                let (c, theirs) = (run(&mut catalog, sql), &row[step]);
                let ours = [
                    c.child_index_scans,
                    c.parent_index_scans,
                    c.parent_index_tuples,
                    c.invalidation_messages,
                    c.relcache_messages,
                ];
                let keys = [
                    "child_index_scans",
                    "parent_index_scans",
                    "parent_index_tuples",
                    "messages",
                    "relcache_messages",
                ];
                assert_eq!(
                    (ours, Some(c.cache_reset)),
                    (keys.map(|key| theirs[key].as_u64().unwrap()), theirs["cache_reset"].as_bool()),
                    "{step} of {row}"
                );
            }
        }
    }
}
