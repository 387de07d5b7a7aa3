//! The findings on what will trouble the job that adds and drops partitions.

mod support;

use pgcliff_lab::Severity;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::system::SystemReport;
use pgcliff_lab::suite::{DIRECTORY, stalls};
use support::script;

const EVENTS: &str = "create table events (id int, day date, primary key (id, day)) partition by range (day);
    create table events_1 partition of events for values from ('2026-12-24') to ('2026-12-25');
    create table events_2 partition of events for values from ('2026-12-25') to ('2026-12-26');";
const DEFAULT: &str = "create table rest partition of events default;";
const NOTES: &str =
    "create table notes (id int, day date, constraint about foreign key (id, day) references events);";

fn found(report: &SystemReport) -> Vec<(String, Severity)> {
    let own = report.concerns.iter().filter(|concern| concern.finding.lab == stalls::LAB);
    own.map(|concern| (concern.id(), concern.finding.severity)).collect()
}

#[test]
fn each_is_found_once_and_goes_when_its_advice_is_followed() {
    for (trouble, id, names, cure) in [
        (DEFAULT, "default_partition:events", "default partition rest", "drop table rest;"),
        (
            NOTES,
            "referenced_partitions:events",
            "notes has a foreign key",
            "alter table notes drop constraint about;
             create table notes_1 (id int, day date, foreign key (id, day) references events_1);",
        ),
    ] {
        let report = script(&format!("{EVENTS}{trouble}"));
        assert_eq!(found(&report), [(id.to_owned(), Severity::Info)]);
        let concern = report.concerns.iter().find(|concern| concern.id() == id).unwrap();
        assert!(
            concern.finding.text.contains(names) && concern.advice[0].price.ends_with('.'),
            "{concern:?}"
        );
        assert_eq!(DIRECTORY.parse(&concern.finding.link).strictly().unwrap().0.place().name(), stalls::LAB);
        assert_eq!(found(&script(&format!("{EVENTS}{trouble}{cure}"))), []);
    }
}

#[test]
fn levels_that_no_job_adds_to_or_drops_from_have_no_finding() {
    let schema = "create table users (id int primary key) partition by hash (id);
        create table users_0 partition of users for values with (modulus 1, remainder 0);
        create table posts (author int references users, day date, kind text) partition by range (day);
        create table posts_1 partition of posts for values from ('2026-12-24') to ('2026-12-25')
            partition by list (kind);
        create table posts_1_rest partition of posts_1 default;";
    assert_eq!(found(&script(schema)), []);
}

#[test]
fn counted_rows_set_the_severity() {
    let with_rows = |rows: u64| {
        let facts = ["rest", "notes"].map(|table| {
            format!("-- pgcliff relation [\"public\", \"{table}\", 20000, {rows}, {}]\n", 100 * rows)
        });
        let output =
            format!("-- pgcliff format 1\n{}{EVENTS}{DEFAULT}{NOTES}\n-- pgcliff end\n", facts.concat());
        found(&script(&output)).into_iter().map(|(_, severity)| severity).collect::<Vec<_>>()
    };
    assert_eq!(
        [1000, 20_000_000, 1_000_000_000].map(with_rows),
        [Severity::Info, Severity::Warning, Severity::Critical].map(|severity| vec![severity; 2])
    );
}

#[test]
fn a_retention_shows_that_referenced_partitions_do_get_dropped() {
    let schema = format!(
        "create table events (id int, day date not null, primary key (id, day)) partition by range (day);
         select partman.create_parent('public.events', 'day', '1 day');
         update partman.part_config set retention = '30 days' where parent_table = 'public.events';
         {NOTES}"
    );
    assert!(
        found(&script(&schema)).contains(&("referenced_partitions:events".to_owned(), Severity::Warning))
    );
}

#[test]
fn a_quick_new_partition_is_no_all_clear_and_is_said_so_once() {
    let report = script(&format!("{EVENTS}{}", EVENTS.replace("events", "visits")));
    let waits = report.unexamined.iter().filter(|part| part.reason.contains("ACCESS EXCLUSIVE"));
    assert_eq!((waits.count(), report.outcome()), (1, Outcome::NotExamined));
}
