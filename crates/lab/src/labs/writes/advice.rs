//! What removes each cliff.
//!
//! A point can take seconds to run, so no remedy is searched for by trial. Each comes from a bound that
//! holds at any fill of the leaves, and so asks for somewhat more than would just do.

use pgcliff_btree::{PAGE_BYTES, USABLE_BYTES};

use super::Writes;
use super::keys::*;
use super::price::Sums;
use crate::format::{bytes, count, whole};
use crate::model::prelude::*;

/// More partitions than this are a cliff of their own.
const MOST_PARTITIONS: u64 = 1000;
/// A leaf's images hold its items once, and an item is less than half as long as the record that inserts it.
/// So they weigh less than the records once this many rows were there for each that is inserted.
const ROWS_PER_INSERT: u64 = 2;
/// `ItemIdData`.
const LINE_POINTER: u64 = 4;
/// The metapage, the root and a last leaf that is nearly empty, with one to spare.
const FIXED_PAGES: u64 = 4;

/// Gives the advice the first ordered keys that the scenario can run with.
fn to_ordered_keys(case: &Case<Writes>, advice: Advice) -> Option<Advice> {
    let works = |keys: &Keys| {
        let params = case.setting(KEYS, *keys).params;
        is_ordered(params.index.keys.kind) && params.validate().is_ok()
    };
    Some(advice.setting(KEYS, [Keys::Uuid7, Keys::Int8Asc].into_iter().find(works)?))
}

/// The bounds are for keys of one size that are never merged.
fn partitions_of_at_most(case: &Case<Writes>, rows: u64, gain: &str) -> Option<Advice> {
    let params = &case.params;
    let partitions = params.rows.div_ceil(rows.max(1));
    let helps = params.index.keys.kind.is_uniformly_random() && partitions > params.partitions;
    let words = format!(
        "With {} partitions by time, the newest has {} rows, {gain}.",
        whole(partitions),
        count((params.rows / partitions) as f64)
    );
    let price =
        "Queries that cannot be pruned plan and lock them all, and a unique key has to include the time.";
    (helps && partitions <= MOST_PARTITIONS)
        .then(|| Advice::new(words, price).setting(shape::PARTITIONS, partitions))
}

pub fn for_reads(case: &Case<Writes>) -> Vec<Advice> {
    let params = &case.params;
    // A split leaves half of a page, or else the fillfactor's share. A tenth is for high keys and parents.
    let (_, item) = params.index.keys.kind.item_sizes();
    let least_used = u64::from(USABLE_BYTES * params.index.fillfactor.min(50) / 100) * 9 / 10;
    let pages = params.buffer_bytes / u64::from(PAGE_BYTES) / params.indexes.max(1);
    let rows_that_fit = pages.saturating_sub(FIXED_PAGES) * least_used / (u64::from(item) + LINE_POINTER);

    let needed = (Sums::of_case(case).index_bytes(params) as u64).next_power_of_two();
    let buffers = Advice::new(
        format!("With shared_buffers of {} the indexes fit.", bytes(needed as f64)),
        "It takes that much memory and a restart, and lasts only until they have grown.",
    );
    let buffers = buffers
        .setting(BUFFER_BYTES, needed)
        .taking_shared_memory(needed.saturating_sub(params.buffer_bytes));
    let ordered = Advice::new(
        "With time-ordered keys only the last few pages of an index have to be in buffers.",
        "All inserts meet on one page.",
    );
    let partitions = partitions_of_at_most(case, rows_that_fit, "and its indexes fit in the buffers");
    [to_ordered_keys(case, ordered), partitions, (needed <= MAX_BUFFER_BYTES).then_some(buffers)]
        .into_iter()
        .flatten()
        .collect()
}

pub fn for_images(case: &Case<Writes>) -> Vec<Advice> {
    let params = &case.params;
    let ordered = Advice::new(
        "Time-ordered keys, such as uuidv7() or a sequence, take a few images after each checkpoint at any size.",
        "Such a key shows when its row was made.",
    );
    let rows = (ROWS_PER_INSERT + 1) * params.inserts();
    let partitions = partitions_of_at_most(case, rows, "so that each image serves many inserts");

    let interval = params.at_checkpoint().rows.div_ceil(ROWS_PER_INSERT + 1);
    let can_wait = params.index.keys.kind.is_uniformly_random() && interval <= params.rows - params.bulk_rows;
    let longer = Advice::new(
        format!(
            "Raise max_wal_size and checkpoint_timeout until {} inserts lie between two checkpoints.",
            count(interval as f64)
        ),
        "Recovery from a crash takes longer, and the WAL needs more disk.",
    );
    let longer = can_wait.then(|| longer.setting(CHECKPOINT_ROWS, interval));
    [to_ordered_keys(case, ordered), partitions, longer].into_iter().flatten().collect()
}
