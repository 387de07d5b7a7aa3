//! The lab's answer, and the panel of where the WAL goes.

use super::keys::*;
use super::plan::Method;
use super::price::Sums;
use super::{Writes, advice};
use crate::format::{Unit, bytes, counted, percent, significant, times};
use crate::model::prelude::*;

/// Fewer reads for each insert would print as a row of zeros.
const FEW_READS: f64 = 0.005;

pub fn on_images(case: &Case<Writes>, grade: &Grade, stock: &Figures) -> Answer {
    let params = &case.params;
    if params.indexes == 0 {
        return Answer::new("The table has no index.");
    } else if params.inserts() == 0 {
        return Answer::new("No row has been inserted since the build.");
    }
    let keys = case.scenario.get(KEYS).label();
    let mut words = format!(
        "With {} keyed by \u{201C}{keys}\u{201D}, the WAL for {} after a checkpoint is {}, with {}.",
        counted(params.indexes as f64, "index"),
        counted(params.inserts() as f64, "insert"),
        bytes(stock.value(&WAL_BYTES)),
        counted(stock.value(&FULL_PAGE_IMAGES), "full-page image"),
    );
    if grade.is_cliff() {
        words += &format!(" That is {} what it would be without them.", times(grade.figure.value));
    }
    let part = if params.method() == Method::RowByRow { "WAL, exact mode" } else { "WAL, statistical mode" };
    let advice = if grade.is_cliff() { advice::for_images(case) } else { Vec::new() };
    Answer::new(words).resting_on(part, grade.figure.basis).advising(advice)
}

pub fn on_reads(case: &Case<Writes>, grade: &Grade, stock: &Figures) -> Answer {
    let params = &case.params;
    if params.indexes == 0 || params.inserts() == 0 {
        return Answer::default();
    }
    let (size, reads) = (stock.value(&INDEX_BYTES), stock.value(&READS_PER_INSERT));
    let whose = if params.partitions > 1 { "the newest partition" } else { "the table" };
    let sizes = format!("The {} of index in {whose}", bytes(size));
    let buffers = format!("{} of shared buffers", bytes(params.buffer_bytes as f64));
    let read = format!("page reads come to {} an insert", significant(reads, 2));
    let fits = size <= params.buffer_bytes as f64;
    let words = match (fits, reads < FEW_READS) {
        (true, true) => format!("{sizes} fit in {buffers}."),
        (true, false) => format!("{sizes} fit in {buffers}, but so soon after the build {read}."),
        (false, true) => format!("{sizes} exceed {buffers}, but the pages that inserts use fit."),
        (false, false) => format!("{sizes} exceed {buffers}, and {read}."),
    };
    let advice = if grade.is_cliff() { advice::for_reads(case) } else { Vec::new() };
    Answer::new(words).resting_on("reads", grade.figure.basis).advising(advice)
}

/// The case's WAL, beside that of the keys that it is compared with.
pub fn where_the_wal_goes(case: &Case<Writes>, other_keys: Option<&Case<Writes>>) -> Panel {
    let row = |case: &Case<Writes>| {
        let (wal, indexes) = (Sums::of_case(case).wal, case.params.indexes as f64);
        let parts = [wal.image_bytes, wal.insert_bytes, wal.split_bytes].map(|part| part * indexes);
        (case.scenario.get(KEYS).label().to_owned(), parts.into())
    };
    let wal = Sums::of_case(case).wal;
    let text = format!(
        "The indexes' WAL between two checkpoints. Images are {} of it. The table's own WAL comes on top, and is \
         the same for any key of that size.",
        percent(wal.image_bytes / wal.bytes().max(1.0))
    );
    let rows = [case].into_iter().chain(other_keys).map(row).collect();
    let parts = ["Full-page images", "Inserts", "Splits and deduplication"];
    Panel::bars("Where the WAL goes", text, &parts, Unit::Bytes, rows).on(case.stock().basis(&WAL_BYTES))
}
