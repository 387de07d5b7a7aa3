//! Giving a real table another number of leaves, each like its present ones.

mod bounds;
mod model;

use pgcliff_catalog::{Action, Bound, Catalog, Error, MAX_OIDS, Oid, Statement, Strategy};
use pgcliff_value::Clock;

use self::bounds::Calendar;
pub(crate) use self::bounds::{SECONDS_IN_A_DAY, seconds};
use self::model::Model;
use crate::names::qualified;

/// As many as a link can hold.
pub const MAX_LEAVES: u64 = 100_000;

fn leaves_of(catalog: &Catalog, table: Oid) -> u64 {
    catalog.hierarchy(table).leaves().count() as u64
}

/// In bound order, which for ranges is from the oldest. The default partition is left out.
fn partitions(catalog: &Catalog, parent: Oid) -> Vec<Oid> {
    let below =
        catalog.hierarchy(parent).nodes.into_iter().filter(|node| node.level == 1).map(|node| node.oid);
    below.filter(|oid| catalog.table(*oid).is_some_and(|table| table.bound != Some(Bound::Default))).collect()
}

/// The calendar of a table that is cut by time, and the leaves of its newest period.
fn periods(catalog: &Catalog, table: Oid, clock: &Clock) -> Option<(Calendar, u64)> {
    let newest = *partitions(catalog, table).last()?;
    let is_by_range = matches!(catalog.table(newest)?.bound, Some(Bound::Range { .. }));
    Some((Calendar::of(catalog, table, clock).filter(|_| is_by_range)?, leaves_of(catalog, newest).max(1)))
}

/// How long such a table takes to gain a leaf.
pub(crate) fn days_for_a_leaf(catalog: &Catalog, table: Oid, clock: &Clock) -> Option<f64> {
    periods(catalog, table, clock).map(|(calendar, leaves)| calendar.days / leaves as f64)
}

/// How far back its partitions reach.
pub(crate) fn days_kept(catalog: &Catalog, table: Oid, clock: &Clock) -> Option<f64> {
    let [start, _] = periods(catalog, table, clock)?.0.days_to_its_ends();
    start.map(|start| (-start).floor()).filter(|days| *days >= 1.0)
}

/// The most leaves that it has if it keeps its rows for so many days, and is made as far ahead as it is now.
pub(crate) fn steady_leaves(catalog: &Catalog, table: Oid, days: f64, clock: &Clock) -> Option<u64> {
    let (calendar, leaves) = periods(catalog, table, clock)?;
    let [_, ahead] = calendar.days_to_its_ends();
    let periods = ((days + ahead.unwrap_or(0.0).max(0.0)) / calendar.days) as u64 + 1;
    Some(periods * leaves + catalog.default_partition(table).map_or(0, |default| leaves_of(catalog, default)))
}

fn remove(catalog: &mut Catalog, partition: Oid) -> Result<(), Error> {
    let parent = catalog.parent(partition).and_then(|parent| catalog.table(parent));
    let (Some(parent), Some(table)) = (parent, catalog.table(partition)) else { return Ok(()) };
    // Dropped while attached, it would take the foreign keys onto its parent along.
    let detach = table.bound.is_some().then(|| Statement::Alter {
        relation: qualified(parent),
        only: false,
        if_exists: false,
        actions: vec![Action::Detach { partition: qualified(table), concurrently: false }],
    });
    let drop =
        Statement::Drop { relations: vec![qualified(table)], index: false, if_exists: false, cascade: true };
    catalog.run_all(detach.into_iter().chain([drop]))
}

/// The default partition counts as a leaf. Ranges lose their oldest first, and hashes are cut anew.
pub(crate) fn resize(catalog: &mut Catalog, table: Oid, leaves: u64, clock: &Clock) -> Result<(), Error> {
    let refuse = |why: String| Err(Error::Refused(why));
    let Some(parent) = catalog.table(table).cloned() else { return refuse("it is not a table".to_owned()) };
    let (strategy, present) =
        (parent.partition_key.as_ref().map(|key| key.strategy), partitions(catalog, table));
    if strategy.is_none() && present.is_empty() {
        return refuse("it is not partitioned".to_owned());
    }
    if !(1..=MAX_LEAVES).contains(&leaves) {
        return refuse(format!("the number must be from 1 to {MAX_LEAVES}"));
    }
    let mut count = leaves_of(catalog, table);
    if count == leaves {
        return Ok(());
    }
    let model = present.iter().rev().map(|oid| Model::of(catalog, *oid)).find(|model| model.leaves() > 0);
    if model.is_none() && !present.is_empty() && leaves > count {
        // They are all parents that wait for partitions themselves.
        for (done, child) in present.iter().enumerate() {
            let share = (leaves - leaves_of(catalog, table)).div_ceil((present.len() - done) as u64);
            if share > 0 {
                resize(catalog, *child, share, clock)?;
            }
        }
        return Ok(());
    }
    let model = model.unwrap_or_default();
    let objects = model.own_objects() * (1 + catalog.indexes_of(table).count() as u64);
    if leaves / model.leaves() * objects > MAX_OIDS as u64 {
        return refuse(format!("that needs more than the limit of {} million OIDs", MAX_OIDS / 1_000_000));
    }

    for partition in present {
        if count > leaves || strategy == Some(Strategy::Hash) {
            count -= leaves_of(catalog, partition);
            remove(catalog, partition)?;
        }
    }
    let mut missing = leaves.saturating_sub(count);
    let modulus = missing.div_ceil(model.leaves()) as u32;
    let mut bounds = match strategy {
        Some(Strategy::Hash) => {
            Box::new((0..modulus).map(move |remainder| Bound::Hash { modulus, remainder }))
        }
        _ => bounds::further(catalog, table, clock),
    };
    for number in 1..=u64::from(modulus) {
        model.copy(catalog, &qualified(&parent), number, bounds.next(), &mut missing)?;
    }
    Ok(())
}
