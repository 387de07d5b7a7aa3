//! What the comparison with a live server cannot see of a footprint: its stages, reasons and doubts.

use pgcliff_catalog::LockMode::*;
use pgcliff_catalog::{Bound, Catalog, Cause, Datum, Footprint, Reason, Version, Wait};
use pgcliff_sql::{Purpose, Reader};

const SCHEMA: &str = "create table t (a int not null, b text) partition by range (a);
    create table mid partition of t for values from (0) to (10) partition by range (a);
    create table leaf partition of mid for values from (0) to (5);
    create table plain (a int primary key, b text);";

/// The error and the footprint of the last statement. All others must succeed.
fn run(catalog: &mut Catalog, script: &str) -> (Option<String>, Footprint) {
    let (mut reader, mut last) =
        (Reader::new(format!("{script};"), Purpose::Trace), (None, Footprint::default()));
    while let Some((_, command)) = reader.read_command().unwrap() {
        assert_eq!(last.0, None, "{script}");
        let (outcome, footprint) = catalog.execute_watched(&command.unwrap());
        last = (outcome.error.map(|error| error.to_string()), footprint);
    }
    last
}

fn catalog() -> Catalog {
    let mut catalog = Catalog::new(Version::V18, Default::default());
    run(&mut catalog, SCHEMA);
    catalog
}

fn footprint(script: &str) -> Footprint {
    let (error, footprint) = run(&mut catalog(), script);
    assert_eq!(error, None, "{script}");
    footprint
}

fn reasons(footprint: &Footprint) -> Vec<Vec<Reason>> {
    footprint.stages.iter().map(|stage| stage.reads.iter().map(|read| read.reason).collect()).collect()
}

#[test]
fn a_concurrent_build_waits_three_times_and_reads_twice() {
    let built = footprint("create index concurrently on plain (b)");
    assert!(built.runs_alone);
    assert_eq!(reasons(&built), [vec![], vec![Reason::BuildIndexes(1)], vec![Reason::ValidateIndex], vec![]]);
    let waits: Vec<_> = built.stages.iter().map(|stage| &stage.wait).collect();
    let is_for_writers = |wait: &Option<Wait>| matches!(wait, Some(Wait::Lockers { mode: Share, .. }));
    assert!(
        matches!(waits[..], [None, first, second, Some(Wait::OldSnapshots)] if is_for_writers(first) && is_for_writers(second))
    );
}

#[test]
fn one_pass_serves_all_actions_of_a_statement() {
    let tested = footprint("alter table plain alter b set not null, add check (a > 0), add unique (b)");
    assert_eq!(reasons(&tested), [[Reason::BuildIndexes(1), Reason::NotNull]]);
    let rewritten = footprint("alter table plain alter b set not null, add c serial, add unique (b)");
    assert_eq!(reasons(&rewritten), [[Reason::Rewrite(Cause::Sequence), Reason::BuildIndexes(2)]]);
}

#[test]
fn what_is_not_known_is_the_worse_case_and_a_doubt() {
    for (script, unknown) in [
        ("alter table plain add c int default mystery()", "mystery()"),
        ("alter table plain add c mystery", "\"mystery\""),
        ("alter table plain alter b type mystery", "\"mystery\""),
    ] {
        let footprint = footprint(script);
        assert_eq!(footprint.rewritten().len(), 1, "{script}");
        assert!(footprint.doubt.unwrap().contains(unknown), "{script}");
    }
    let attached = footprint(
        "create table new (like t, check (a >= abs(10) and a < 20));
        alter table t attach partition new for values from (10) to (20)",
    );
    assert_eq!((attached.scanned().len(), attached.doubt.is_some()), (1, true));
}

#[test]
fn completing_a_middle_index_locks_the_table_above_for_a_moment() {
    let attached = footprint(
        "create index top on only t (b); create index middle on only mid (b); create index low on leaf (b);
        alter index top attach partition middle; alter index middle attach partition low",
    );
    let brief: Vec<_> =
        attached.stages[0].brief.iter().map(|lock| (&*lock.relation.name, lock.mode)).collect();
    assert_eq!(brief, [("top", AccessExclusive), ("t", AccessExclusive)]);
}

#[test]
fn a_relation_keeps_the_name_that_it_had() {
    for script in ["alter table plain rename to fancy", "drop table plain"] {
        assert_eq!(&*footprint(script).strongest()[0].relation.name, "plain");
    }
}

#[test]
fn a_refused_statement_has_no_stages() {
    let (error, footprint) = run(&mut catalog(), "begin; vacuum plain");
    assert!(error.is_some() && footprint.runs_alone && footprint.stages.is_empty());
    let (error, footprint) = run(&mut catalog(), "lock plain in share mode");
    assert!(error.is_some() && footprint.strongest()[0].mode == Share);
}

#[test]
fn timeouts_last_as_long_as_they_were_set_for() {
    let mut catalog = catalog();
    for (script, timeouts) in [
        ("set lock_timeout = '1.5s'; set statement_timeout to 200", (Some(1500), Some(200))),
        ("begin; set local lock_timeout = '2 min'", (Some(120_000), Some(200))),
        ("commit; reset statement_timeout", (Some(1500), None)),
        ("select set_config('lock_timeout', '0', false)", (None, None)),
    ] {
        run(&mut catalog, script);
        assert_eq!((catalog.lock_timeout(), catalog.statement_timeout()), timeouts, "{script}");
    }
}

#[test]
fn the_check_for_a_bound_has_the_bounds_above_and_spares_the_scan() {
    let mut catalog = catalog();
    let bound = Bound::Range { from: vec![Datum::integer(5)], to: vec![Datum::MaxValue] };
    let mid = catalog.resolve(&"mid".into()).unwrap();
    for (check, scans) in [(catalog.bound_check(mid, &bound), 1), (catalog.partition_check(mid, &bound), 0)] {
        let script = format!(
            "begin; create table new (like t, check ({})); alter table mid attach partition new for values from (5) to (maxvalue)",
            check.unwrap()
        );
        assert_eq!(run(&mut catalog, &script).1.scanned().len(), scans);
        run(&mut catalog, "rollback");
    }
}

#[test]
fn no_check_takes_long_to_look_into() {
    let nested = (0..90).fold("b > 'a'".to_owned(), |inner, _| format!("({inner} between true and true)"));
    for check in [nested, "not ".repeat(150) + "b > 'a'", "b || ".repeat(300) + "b > $x$ ' $x$"] {
        let required = footprint(&format!(
            "alter table plain add check ({check}); alter table plain alter b set not null"
        ));
        assert_eq!(required.scanned().len(), 1);
    }
}
