//! The blocking lab's statements and its script, on the server.

use std::collections::BTreeMap;

use pgcliff_catalog::{LockMode, Version};
use pgcliff_lab::Kind;
use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::script::{SCHEMA, closing, opening};
use pgcliff_lab::suite::stalls::{Stage, StagedStatement};
use pgcliff_lab::suite::{DIRECTORY, SCRIPTS};
use pgcliff_server::{Client, execute};

use crate::queue::Actor;
use crate::scripts::contents;

/// Those that a query can hold.
const TABLES: [&str; 5] = ["t", "t_0", "t_default", "referenced", "referencing"];

fn scenario(query: &str, version: Version) -> Scenario {
    DIRECTORY.parse(&format!("blocking?pg={version}&{query}")).strictly().unwrap().0
}

/// Runs it while a writer holds each table, and lets each go when it is waited for. Gives the tables in that
/// order, and the strongest lock that the statement ends up with on each.
fn watch(
    statement: &str,
    migration: &Actor,
    writers: &[Actor],
    client: &mut Client,
) -> (Vec<&'static str>, BTreeMap<String, LockMode>) {
    let mut holding = Vec::new();
    for (table, writer) in TABLES.into_iter().zip(writers) {
        if client.query_one("select to_regclass($1) is not null", &[&table]).unwrap().get(0) {
            writer.run(&format!("begin; lock table only {SCHEMA}.{table} in row exclusive mode"));
            holding.push((table, writer));
        }
    }
    migration.start(&format!("begin; {statement}"));
    let mut order = Vec::new();
    while migration.settle(client).map(Result::unwrap).is_none() {
        let blockers = migration.blockers(client);
        let (table, writer) =
            holding.remove(holding.iter().position(|(_, w)| blockers.contains(&w.pid)).unwrap());
        order.push(table);
        writer.run("commit");
    }
    let query = "select relname::text, mode from pg_locks join pg_class on oid = relation \
        where pid = $1 and mode <> 'AccessShareLock' and relname = any($2)";
    let rows = client.query(query, &[&migration.pid, &&TABLES[..]]).unwrap();
    let mode = |name: &str| LockMode::ALL.into_iter().find(|mode| mode.name() == name).unwrap();
    let held = strongest(rows.iter().map(|row| (row.get(0), mode(row.get(1)))));
    migration.run("commit");
    holding.iter().for_each(|(_, writer)| writer.run("commit"));
    (order, held)
}

fn strongest<'a>(locks: impl Iterator<Item = (&'a str, LockMode)>) -> BTreeMap<String, LockMode> {
    let mut held = BTreeMap::new();
    for (table, mode) in locks.filter(|(table, _)| TABLES.contains(table)) {
        held.entry(table.to_owned())
            .and_modify(|known: &mut LockMode| *known = mode.max(*known))
            .or_insert(mode);
    }
    held
}

/// The tables for which it would wait behind a writer, in that order.
fn waits(statement: &StagedStatement) -> Vec<&'static str> {
    let mut order = Vec::new();
    for (table, mode) in &statement.locks {
        if TABLES.contains(table) && mode.conflicts_with(LockMode::RowExclusive) && !order.contains(table) {
            order.push(*table);
        }
    }
    order
}

#[test]
fn each_statement_of_the_lab_takes_its_locks_in_the_servers_order() {
    let (server, mut client, version) = crate::start();
    let (migration, writers) = (Actor::connect(&server), TABLES.map(|_| Actor::connect(&server)));
    migration.run(&format!("set search_path = {SCHEMA}"));
    let Kind::Choice(operations) = scenario("", version).param("operation").unwrap().kind else { panic!() };
    let layouts = ["referenced=true", "referenced=true&default_partition=false", "foreign_keys=0"];
    for (operation, _) in operations {
        for layout in &layouts[..if operation.ends_with("partition") { 3 } else { 1 }] {
            for safer in [false, true] {
                let query =
                    format!("operation={operation}&{layout}&safer={safer}&partitions=1&indexes=1&rows=10");
                let stage = Stage::of(&scenario(&query, version));
                execute(&mut client, &[opening(), stage.tables].concat()).unwrap();
                for statement in &stage.migration {
                    let sql = statement.spelled(1).concat();
                    if statement.is_concurrent {
                        migration.run(&sql);
                        continue;
                    }
                    let ours = (waits(statement), strongest(statement.locks.iter().copied()));
                    assert_eq!(ours, watch(&sql, &migration, &writers, &mut client), "{sql} of {query}");
                }
                execute(&mut client, &closing()).unwrap();
            }
        }
    }
}

#[test]
fn the_labs_script_stages_the_stall_and_cleans_up() {
    let (server, mut client, version) = crate::start();
    client.batch_execute("create role plain login; grant create on database postgres to plain").unwrap();
    let before = contents(&mut client);
    let path = format!("{}:{}", std::env::var("PGCLIFF_PG_BIN").unwrap(), std::env::var("PATH").unwrap());
    for (query, queued) in [
        ("operation=create_partition", "reads, inserts"),
        ("operation=create_partition&safer=true", "reads"),
        ("operation=add_column&lock_timeout=1000", "reads, inserts"),
        ("operation=create_index&long_write=true", "inserts"),
        ("operation=create_index&safer=true", ""),
    ] {
        let scenario = scenario(&format!("{query}&partitions=3&rows=1000&longest_query=1800"), version);
        let script =
            SCRIPTS.script(&scenario).unwrap().to_psql().replace("ON_ERROR_STOP off", "ON_ERROR_STOP on");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), script).unwrap();
        let mut psql = server.command("psql");
        psql.env("PATH", &path).args(["-XqAt", "-d", &(server.dsn("postgres") + " user=plain"), "-f"]);
        let output = psql.arg(file.path()).output().unwrap();
        let (printed, errors) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success() && errors.is_empty(), "{query}: {errors}");
        let rows: Vec<Vec<&str>> =
            printed.lines().filter(|line| line.contains('|')).map(|line| line.split('|').collect()).collect();
        let [pile, attempts, stall] = &rows[..] else { panic!("{query}: {printed}") };
        assert_eq!((pile[1], pile[3], attempts[3]), (queued, "equal", "equal"), "{query}: {printed}");
        // How near the stall is to ours is for a benchmark to say.
        assert!(queued.is_empty() || stall[1].parse::<u64>().unwrap() > 100, "{query}: {printed}");
        assert_eq!(contents(&mut client), before, "{query}");
    }
}
