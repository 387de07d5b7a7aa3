//! From findings to decisions: the report, the guard, saved systems, upgrades and compared designs.

#[path = "decisions/compare.rs"]
mod compare;
#[path = "decisions/guard.rs"]
mod guard;
#[path = "decisions/report.rs"]
mod report;
#[path = "decisions/saved.rs"]
mod saved;
mod support;

use pgcliff_import::{Audit, Brief, EXAMPLE_QUERIES, EXAMPLE_SCHEMA, Options, System, decode};
use pgcliff_lab::format::date;

/// 2026-12-25, in days since 1970.
const TODAY: u64 = 20_812;

/// A table with so many daily partitions, of which the newest is today's.
fn daily(name: &str, days: u64, indexes: usize) -> String {
    let table = format!("\"{}\"", name.replace('"', "\"\""));
    let partition = |day: u64| {
        let (name, from, to) = (format!("\"{}_{day}\"", name.replace('"', "")), date(day), date(day + 1));
        format!("create table {name} partition of {table} for values from ('{from}') to ('{to}');\n")
    };
    format!(
        "create table {table} (at date not null, n int) partition by range (at);\n{}{}",
        format!("create index on {table} (n);\n").repeat(indexes),
        (TODAY + 1 - days..=TODAY).map(partition).collect::<String>()
    )
}

fn with_settings(settings: &[&str]) -> Options {
    let mut options = support::options();
    options.settings = settings.iter().map(|setting| (*setting).to_owned()).collect();
    options
}

fn system(schema: &str, settings: &[&str]) -> System {
    support::system(&[("schema.sql", schema)], &with_settings(settings)).unwrap()
}

fn brief(queries: &str) -> Brief {
    let mut brief = Brief::default();
    if !queries.is_empty() {
        brief.workload.add("queries.sql", queries.into()).unwrap();
    }
    brief
}

fn audit(schema: &str, brief: &Brief) -> Audit {
    system(schema, &[]).audit(brief, &|_| {}).unwrap()
}

fn example(settings: &[&str]) -> (System, Brief) {
    (system(&decode(EXAMPLE_SCHEMA.into()).unwrap(), settings), brief(EXAMPLE_QUERIES))
}
