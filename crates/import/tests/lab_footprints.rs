//! The blocking lab has its own list of what each statement locks and reads. It must be the catalog's.

use std::collections::{BTreeMap, BTreeSet};

use pgcliff_catalog::{Catalog, Footprint, LockMode, Patches, Reason, Version};
use pgcliff_lab::Kind;
use pgcliff_lab::model::script::Step;
use pgcliff_lab::suite::DIRECTORY;
use pgcliff_lab::suite::stalls::Stage;
use pgcliff_sql::{Purpose, Reader};

fn run(catalog: &mut Catalog, sql: &str) -> Footprint {
    let (_, command) = Reader::new(sql.to_owned(), Purpose::Trace).read_command().unwrap().unwrap();
    let (outcome, footprint) = catalog.execute_watched(&command.expect(sql));
    assert_eq!((outcome.error, &footprint.doubt), (None, &None), "{sql}");
    footprint
}

/// The stage's tables, without their rows.
fn build(stage: &Stage, version: Version) -> Catalog {
    let mut catalog = Catalog::new(version, Patches::default());
    for step in &stage.tables {
        match step {
            Step::Run(sql) if !sql.starts_with("insert") && !sql.starts_with("create sequence") => {
                run(&mut catalog, sql)
            }
            Step::Generate(sql) if sql.contains("partition of") => {
                run(&mut catalog, "create table t_0 partition of t for values from (0) to (10)")
            }
            _ => continue,
        };
    }
    catalog
}

/// Where the lab's list for a statement is not the catalog's.
fn differences(query: &str, version: Version) -> Vec<String> {
    let stage = Stage::of(&DIRECTORY.parse(&format!("blocking?pg={version}&{query}")).strictly().unwrap().0);
    let (mut catalog, mut found) = (build(&stage, version), Vec::new());
    for statement in &stage.migration {
        let sql = statement.spelled(1).concat();
        let footprint = run(&mut catalog, &sql);
        let strongest = footprint.strongest();
        let strong = strongest.iter().filter(|lock| lock.mode > LockMode::AccessShare);
        let theirs: BTreeMap<&str, LockMode> = strong.map(|lock| (&*lock.relation.name, lock.mode)).collect();
        let mut ours = BTreeMap::new();
        // The catalog's list is of tables alone.
        for (table, mode) in statement.locks.iter().filter(|(name, _)| *name != "t_0_new") {
            ours.entry(*table).and_modify(|known: &mut LockMode| *known = *mode.max(known)).or_insert(*mode);
        }
        // The lab prices a foreign key's search by its referencing side, and has no rows in a table it has just made.
        let is_priced = |name: &str, reason| {
            reason != Reason::Referenced && (name != "single" || !query.contains("create_partition"))
        };
        let reads = footprint.stages.iter().flat_map(|stage| &stage.reads);
        let read: BTreeSet<&str> = reads
            .filter(|read| is_priced(&read.table.name, read.reason))
            .map(|read| &*read.table.name)
            .collect();
        let ours = (ours, statement.tables_read.iter().copied().collect(), statement.is_concurrent);
        let theirs = (theirs, read, footprint.runs_alone);
        if ours != theirs {
            found.push(format!("{sql} ({version}, {query}): {ours:?} against {theirs:?}"));
        }
    }
    found
}

#[test]
fn the_labs_locks_and_scans_are_the_catalogs() {
    let lab = DIRECTORY.parse("blocking").scenario;
    let Kind::Choice(operations) = lab.param("operation").unwrap().kind else { panic!("no choice") };
    let mut found = Vec::new();
    for version in Version::ALL.into_iter().filter(|version| *version >= Version::V12) {
        for (operation, _) in operations {
            for bits in 0..16 {
                let [safer, default, referenced, keys] = [0, 1, 2, 3].map(|bit| bits >> bit & 1);
                let layout =
                    format!("default_partition={default}&referenced={referenced}&foreign_keys={keys}");
                found.extend(differences(
                    &format!("operation={operation}&safer={safer}&{layout}&partitions=1"),
                    version,
                ));
            }
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}
