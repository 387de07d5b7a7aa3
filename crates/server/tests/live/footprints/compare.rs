//! Running a script on both sides, up to the first statement whose footprints differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use pgcliff_catalog::{Catalog, Footprint, LockMode, ObjectKind, Version, Wait};
use pgcliff_sql::{Meaning, Purpose, Reader};

use super::observe::{Observer, Seen};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    OnlyServerRefuses,
    OnlySimulatorRefuses,
    RunsAlone,
    /// The modes above ACCESS SHARE.
    Locks,
    WeakLocks,
    Indexes,
    Waits,
    Rewritten,
    Scanned,
}

#[derive(Debug)]
pub struct Difference {
    pub statement: usize,
    pub what: Aspect,
    pub detail: String,
}

/// How much has been compared.
#[derive(Debug, Default)]
pub struct Tally {
    pub statements: u64,
    pub refused: u64,
    pub alone: u64,
    pub scanning: u64,
    pub rewriting: u64,
    pub in_doubt: u64,
}

/// Its error, and its footprint.
pub fn simulate(catalog: &mut Catalog, sql: &str) -> (Option<String>, Footprint) {
    let mut reader = Reader::new(format!("{sql};"), Purpose::Trace);
    let (entry, command) = reader.read_command().unwrap().unwrap();
    if let Meaning::Skipped { reason, .. } = &entry.meaning {
        panic!("{sql}: {reason}");
    }
    let Some(command) = command else { return (None, Footprint::default()) };
    let (outcome, footprint) = catalog.execute_watched(&command);
    (outcome.error.map(|error| error.to_string()), footprint)
}

/// The same inside a transaction block, if it may be.
pub fn simulate_in_block(catalog: &mut Catalog, sql: &str) -> (Option<String>, Footprint) {
    simulate(catalog, "begin");
    let (error, footprint) = simulate(catalog, sql);
    simulate(catalog, "commit");
    assert!(error.is_some() || !footprint.runs_alone, "{sql}");
    if footprint.runs_alone { simulate(catalog, sql) } else { (error, footprint) }
}

fn differs<T: Debug + PartialEq>(what: Aspect, theirs: &T, ours: &T) -> Option<(Aspect, String)> {
    (theirs != ours).then(|| (what, format!("server {theirs:?}, simulator {ours:?}")))
}

/// Without the locks on a table that come after a wait for its lockers.
fn before_waits(footprint: &Footprint) -> Footprint {
    let (mut footprint, mut awaited) = (footprint.clone(), Vec::new());
    for stage in &mut footprint.stages {
        if let Some(Wait::Lockers { table, .. }) = &stage.wait {
            awaited.push(table.oid);
        }
        stage.locks.retain(|lock| !awaited.contains(&lock.relation.oid));
    }
    footprint
}

/// A footprint in doubt may say more than the server does, but never less.
fn compare(sql: &str, mut theirs: Seen, footprint: &Footprint) -> Option<(Aspect, String)> {
    let reads = || footprint.stages.iter().flat_map(|stage| &stage.reads);
    let names = |tables: Vec<&pgcliff_catalog::Relation>| {
        tables.iter().map(|table| table.name.to_string()).collect::<BTreeSet<_>>()
    };
    let (mut scanned, mut rewritten) = (names(footprint.scanned()), names(footprint.rewritten()));
    let mut locks = before_waits(footprint).strongest();
    locks.retain(|lock| !footprint.runs_alone || lock.relation.kind == ObjectKind::Table);
    let mut locks: BTreeMap<_, _> =
        locks.into_iter().map(|lock| (lock.relation.name.to_string(), lock.mode)).collect();
    let exclusive = |table| {
        footprint
            .strongest()
            .iter()
            .any(|lock| lock.relation.oid == table && lock.mode == LockMode::AccessExclusive)
    };
    let indexes = footprint.stages.iter().flat_map(|stage| &stage.locks).filter(|lock| {
        let is_old_index = lock.relation.kind == ObjectKind::Index && lock.relation.existed;
        is_old_index
            && !footprint.runs_alone
            && lock.mode == LockMode::AccessExclusive
            && !exclusive(lock.relation.table)
    });
    let awaited = footprint.stages.iter().filter_map(|stage| match &stage.wait {
        Some(Wait::Lockers { table, .. }) if table.kind == ObjectKind::Table => Some(table),
        _ => None,
    });
    // Their new files are empty, and no row is read for them.
    if sql.starts_with("truncate") || (sql.starts_with("refresh") && sql.ends_with("no data")) {
        (theirs.scanned, theirs.rewritten) = Default::default();
    }
    // A join of empty tables may stop before it has opened them all.
    let certain =
        names(reads().filter(|read| !read.reason.depends_on_plan()).map(|read| &read.table).collect());
    scanned.retain(|name| {
        theirs.scanned.contains(name) || (certain.contains(name) && footprint.doubt.is_none())
    });
    if footprint.doubt.is_some() {
        rewritten.retain(|name| theirs.rewritten.contains(name));
        locks.retain(|name, _| theirs.locks.contains_key(name));
        locks.iter_mut().for_each(|(name, mode)| *mode = theirs.locks[name].min(*mode));
    }
    let strong = |locks: &BTreeMap<String, LockMode>| {
        locks.clone().into_iter().filter(|(_, mode)| *mode > LockMode::AccessShare).collect::<Vec<_>>()
    };
    differs(Aspect::Locks, &strong(&theirs.locks), &strong(&locks))
        .or(differs(Aspect::Indexes, &theirs.indexes, &names(indexes.map(|lock| &lock.relation).collect())))
        .or(differs(Aspect::Waits, &theirs.awaited, &names(awaited.collect())))
        .or(differs(Aspect::Rewritten, &theirs.rewritten, &rewritten))
        .or(differs(Aspect::Scanned, &theirs.scanned, &scanned))
        .or(differs(Aspect::WeakLocks, &theirs.locks, &locks))
}

/// The statements before `from` are only run.
pub fn first_difference(
    server: &mut Observer,
    version: Version,
    statements: &[String],
    from: usize,
    tally: &mut Tally,
) -> Option<Difference> {
    server.reset();
    let mut catalog = Catalog::new(version, Default::default());
    for (statement, sql) in statements.iter().enumerate() {
        let (refusal, footprint) = simulate_in_block(&mut catalog, sql);
        if statement < from {
            if server.run(sql).is_ok() != refusal.is_none() && !sql.starts_with("lock") {
                return None;
            }
            continue;
        }
        let mut seen = server.in_block(sql);
        let is_alone =
            seen.as_ref().is_err_and(|error| error.code().is_some_and(|code| code.code() == "25001"));
        if is_alone {
            seen = server.alone(sql);
        }
        tally.statements += 1;
        tally.refused += u64::from(refusal.is_some());
        tally.alone += u64::from(is_alone && refusal.is_none());
        tally.scanning += u64::from(!footprint.scanned().is_empty());
        tally.rewriting += u64::from(!footprint.rewritten().is_empty());
        tally.in_doubt += u64::from(footprint.doubt.is_some());
        let found = match (seen, refusal) {
            (Err(_), Some(_)) => None,
            (Err(error), None) => {
                Some((Aspect::OnlyServerRefuses, error.as_db_error().unwrap().message().to_owned()))
            }
            (Ok(_), Some(refusal)) => Some((Aspect::OnlySimulatorRefuses, refusal)),
            (Ok(seen), None) => differs(Aspect::RunsAlone, &is_alone, &footprint.runs_alone)
                .or_else(|| compare(sql, seen, &footprint)),
        };
        if let Some((what, detail)) = found {
            return Some(Difference { statement, what, detail });
        }
    }
    None
}

/// Leaves out every statement without which the last one still differs in the same way.
pub fn shrink(server: &mut Observer, version: Version, statements: &[String], found: Difference) -> String {
    let (mut kept, mut detail) = (statements[..=found.statement].to_vec(), found.detail);
    for skipped in (0..kept.len() - 1).rev() {
        let shorter = [&kept[..skipped], &kept[skipped + 1..]].concat();
        let again = first_difference(server, version, &shorter, shorter.len() - 1, &mut Tally::default());
        if let Some(again) = again.filter(|again| again.what == found.what) {
            (kept, detail) = (shorter, again.detail);
        }
    }
    format!("{:?}: {detail}\n{};", found.what, kept.join(";\n"))
}
