//! What a calibration times of DDL that works on rows. One small table serves for all of it, so each kind of work
//! tells only how many times an ordinary server's time it takes.

use pgcliff_lab::model::script::Step;
use pgcliff_lab::suite::stalls::{COST_GROUPS, CatalogWork, RowWork, Terms};

use crate::error::Result;
use crate::session::Session;
use crate::trials::{Model, Trial};

/// Enough for the rows to be nine tenths of the quickest statement, and few enough for a round to stay short.
const ROWS: u64 = 40_000;
const PADDING: u64 = 80;
/// A row's header, its pointer and its four integers, with the padding, aligned.
const ROW_BYTES: u64 = 134;
const REFERENCED_ROWS: u64 = 10_000;
const EMPTY_PARTITIONS: u64 = 10;

/// A statement and what undoes it. The wait for its commit to reach the disk is no part of the work on rows.
fn timed(sql: &str, undo: Option<&str>, terms: Terms) -> impl Iterator<Item = Trial> + use<> {
    let group =
        COST_GROUPS.iter().position(|group| group[0].key == terms[0].0.key).expect("it is in a group");
    let mut counts = vec![0.0; COST_GROUPS.len()];
    counts[group] = 1e3 * terms.iter().map(|(cost, count)| cost.value * count).sum::<f64>();
    let trial =
        Trial::of(format!("set local synchronous_commit = off; {sql}"), Some((Model::RowWork, counts)));
    [trial].into_iter().chain(undo.map(|undo| Trial::of(undo.to_owned(), None)))
}

pub(crate) fn prepare(session: &mut Session) -> Result<Vec<Trial>> {
    let mut tables = vec![
        format!("create table target as select generate_series(0, {REFERENCED_ROWS}) as id"),
        "alter table target add primary key (id)".to_owned(),
        format!(
            "create table filled as select i as id, i % {REFERENCED_ROWS} as ref, hashint4(i) as hash, 0 as n, \
             repeat('x', {PADDING}) as pad from generate_series(1, {ROWS}) i"
        ),
        "vacuum analyze target, filled".to_owned(),
        "create table hollow (id int) partition by list (id)".to_owned(),
    ];
    tables.extend(
        (0..EMPTY_PARTITIONS)
            .map(|n| format!("create table hollow{n} partition of hollow for values in ({n})")),
    );
    session.run(&tables.into_iter().map(Step::Run).collect::<Vec<_>>())?;

    let pass = |work: RowWork| work.terms(ROWS as f64, (ROWS * ROW_BYTES) as f64);
    let (drop_constraint, drop_index) =
        (Some("alter table filled drop constraint c"), Some("drop index timed"));
    let on_partitions = CatalogWork { tables: EMPTY_PARTITIONS, files: EMPTY_PARTITIONS, keys: 0 };
    let statements = [
        ("alter table filled add constraint c check (id > 0)", drop_constraint, pass(RowWork::Scan)),
        (
            "alter table filled add constraint c foreign key (ref) references target",
            drop_constraint,
            pass(RowWork::ValidateForeignKey),
        ),
        ("create index timed on filled (hash)", drop_index, pass(RowWork::BuildIndexes(1))),
        ("alter table filled alter n type int using n + 1", None, pass(RowWork::Rewrite { indexes: 0 })),
        ("create index timed on hollow (id)", drop_index, on_partitions.terms()),
    ];
    Ok(statements.into_iter().flat_map(|(sql, undo, terms)| timed(sql, undo, terms)).collect())
}
