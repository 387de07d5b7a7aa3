//! The finding on indexes that lead with a random UUID.

mod support;

use pgcliff_lab::Severity;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::system::{Concern, SystemReport};
use pgcliff_lab::suite::DIRECTORY;
use support::*;

fn found(report: &SystemReport) -> Vec<&Concern> {
    report.concerns.iter().filter(|concern| concern.cause == "random_key").collect()
}

fn flagged(sql: &str) -> bool {
    let report = script(sql);
    assert!(report.skipped.is_empty(), "{sql}: {:?}", report.skipped);
    !found(&report).is_empty()
}

#[test]
fn a_default_makes_a_key_random() {
    for column in [
        "uuid default gen_random_uuid()",
        "uuid default public.uuid_generate_v4()",
        "uuid default \"extensions\".\"uuid_generate_v4\"()",
        "uuid default (UUIDV4())",
        "text default (gen_random_uuid())::text",
        "text default cast(gen_random_uuid() as text)",
        "id",
    ] {
        let domain = "create domain id as uuid default gen_random_uuid()";
        assert!(flagged(&format!("{domain}; create table t (k {column} primary key)")), "{column}");
    }
    assert!(flagged("create table t (k uuid unique); alter table t alter k set default gen_random_uuid()"));
}

#[test]
fn other_keys_and_other_indexes_are_not_flagged() {
    let random = "create table t (a int, k uuid default gen_random_uuid())";
    for sql in [
        "create table t (k uuid default uuidv7() primary key)",
        "create table t (k uuid default encode(overlay(uuid_send(gen_random_uuid()) placing 'a' from 1), 'hex')::uuid primary key)",
        "create table t (k text default 'gen_random_uuid()' primary key)",
        "create domain id as uuid default gen_random_uuid(); create table t (k id default uuidv7() primary key)",
        random,
        &format!("{random}; create index on t (a, k)"),
        &format!("{random}; create index on t using brin (k)"),
    ] {
        assert!(!flagged(sql), "{sql}");
    }
}

#[test]
fn a_key_that_the_application_makes_is_not_examined() {
    let report =
        script("create table t (k uuid primary key); create table u (k uuid primary key references t)");
    assert_eq!((report.outcome(), report.unexamined.len()), (Outcome::NotExamined, 1));
    assert!(report.unexamined[0].reason.contains("keys of t are random"));
}

#[test]
fn following_the_advice_removes_the_finding() {
    let sql = "create table \"Odd \"\"name\" (\"K\" uuid default gen_random_uuid() primary key, j uuid default uuidv4() unique)";
    let report = script(sql);
    let concern = found(&report)[0];
    assert_eq!(concern.finding.severity, Severity::Info);
    let (_, statement) = concern.advice[0].words.split_once(": ").unwrap();
    assert!(!flagged(&format!("{sql}; {}", statement.trim_end_matches('.'))));
}

/// Three partitions, of which the second has six of the ten million rows.
fn sized(strategy: &str, settings: &[&str]) -> Concern {
    let mut facts = "-- pgcliff format 1\n-- pgcliff server 180001\n-- pgcliff setting [\"shared_buffers\", \"131072kB\"]\n".to_owned();
    let mut sql = format!(
        "create table public.t (k uuid default gen_random_uuid(), n int) partition by {strategy} (n);\n"
    );
    for (n, rows) in [(0, 3_000_000), (1, 6_000_000), (2, 1_000_000)] {
        let bound = match strategy {
            "range" => format!("from ({n}) to ({})", n + 1),
            _ => format!("with (modulus 3, remainder {n})"),
        };
        sql += &format!(
            "create table public.t{n} partition of public.t for values {bound};\ncreate index i{n} on public.t{n} (k);\n"
        );
        for (name, oid, bytes) in [("t", 20_000, 50 * rows), ("i", 30_000, 40 * rows)] {
            facts +=
                &format!("-- pgcliff relation [\"public\", \"{name}{n}\", {}, {rows}, {bytes}]\n", oid + n);
        }
    }
    let mut options = options();
    options.settings = settings.iter().map(|setting| (*setting).to_owned()).collect();
    let report = examined(&system(&[("", &format!("{facts}{sql}-- pgcliff end\n"))], &options).unwrap());
    found(&report)[0].clone()
}

#[test]
fn real_sizes_decide_the_severity_and_go_into_both_links() {
    let by_range = sized("range", &[]).finding;
    assert_eq!(by_range.severity, Severity::Warning);
    assert!(
        by_range.text.contains("10 million rows, and 240 MB of such index in its largest partition"),
        "{}",
        by_range.text
    );
    assert_eq!(by_range.link, "#/writes?v=1&partitions=2&indexes=1&rows=10000000&buffer_bytes=134217728");
    assert!(by_range.distance.ends_with("#/splits?v=1&rows=6000000."), "{}", by_range.distance);
    assert!(DIRECTORY.parse(&by_range.link).strictly().is_ok());

    // These buffers hold the largest index, but not all three.
    let [by_range, by_hash] =
        ["range", "hash"].map(|strategy| sized(strategy, &["shared_buffers=256MB"]).finding);
    assert_eq!([by_range.severity, by_hash.severity], [Severity::Info, Severity::Warning]);
    assert!(by_hash.text.contains("400 MB") && by_hash.link.contains("partitions=1&"), "{by_hash:?}");
}

#[test]
fn shared_buffers_must_be_a_size() {
    let mut options = options();
    options.settings = vec!["shared_buffers=plenty".to_owned()];
    assert!(options.check().unwrap_err().0.contains("shared_buffers must be a size"));
}
