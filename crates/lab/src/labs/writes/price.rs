//! From one index's tallies to the table's figures, and to the severity of its reads and of its images.

use pgcliff_btree::{PAGE_BYTES, Policy, Wal};
use pgcliff_catalog::Version;

use super::Writes;
use super::keys::*;
use super::plan::{Method, inserts, sample_of};
use super::simulate::Tally;
use crate::format::Unit;
use crate::model::prelude::*;

/// For an index's WAL over what it would be without images.
const AMPLIFICATION: Limits = Limits { info: 2.0, warning: 10.0, critical: None };
/// Any key takes a few images after a checkpoint. So many bytes of them for each index are not worth a word.
const HARMLESS_IMAGE_BYTES: f64 = 1e6;
/// A count of reads over fewer inserts is mostly chance.
const FEWEST_INSERTS: u64 = 200;

const NO_INSERTS: &str = "No row was inserted after the build. Raise Rows.";

/// Of one index in each partition.
pub struct Sums {
    pub wal: Wal,
    pub reads: f64,
    /// In the newest partition alone.
    pub pages: f64,
}

impl Sums {
    pub fn of(params: &Params, tallies: &[Tally]) -> Sums {
        let mut sums = Sums { wal: Wal::default(), reads: 0.0, pages: 0.0 };
        let (share, is_sample) = (params.buffer_share(), params.method() == Method::Sample);
        for (leg, tally) in params.legs().iter().zip(tallies) {
            let run = if is_sample { sample_of(&leg.stretch) } else { leg.stretch };
            // Ordered keys take their few images and first reads once, however long the interval is.
            let mut wal = tally.wal;
            let longer = inserts(&leg.stretch) as f64 / inserts(&run).max(1) as f64;
            (wal.insert_bytes, wal.split_bytes) = (wal.insert_bytes * longer, wal.split_bytes * longer);
            let expected: f64 =
                tally.parts.iter().map(|part| part.hot_set.reads(share, part.from, part.to)).sum();
            sums.wal = sums.wal.plus(&wal, leg.partitions as f64);
            sums.reads += (tally.reads as f64 + expected) * leg.partitions as f64;
            let larger = leg.stretch.rows as f64 / run.rows as f64;
            // The metapage counts too.
            sums.pages = (1.0 + (tally.totals.leaves + tally.totals.internal_pages) * larger).round();
        }
        sums
    }

    pub fn of_case(case: &Case<Writes>) -> Sums {
        Sums::of(&case.params, &case.counts(Build::Stock))
    }

    /// Of all the newest partition's indexes.
    pub fn index_bytes(&self, params: &Params) -> f64 {
        self.pages * f64::from(PAGE_BYTES) * params.indexes as f64
    }
}

/// The WAL is read from servers with pg_walinspect, which came in 15.
fn basis(case: &Case<Writes>, is_counted: bool) -> Basis {
    if case.params.index.policy != Policy::Stock {
        return Basis::Reconstructed;
    }
    let basis =
        if is_counted && case.params.method() == Method::RowByRow { case.exact() } else { case.modelled() };
    basis.within(case.version() >= Version::V15)
}

pub fn figures(case: &Case<Writes>, tallies: &[Tally]) -> Figures {
    let (params, mut figures) = (&case.params, Figures::default());
    let (sums, indexes, counted) = (Sums::of(params, tallies), params.indexes as f64, basis(case, true));
    let per_insert = indexes / params.inserts().max(1) as f64;
    figures.put(&WAL_BYTES, (sums.wal.bytes() * indexes).round(), counted);
    figures.put(&FULL_PAGE_IMAGES, (sums.wal.images * indexes).round(), counted);
    figures.put(&WAL_PER_INSERT, sums.wal.bytes() * per_insert, counted);
    // To the millionth, so that a model's last trace of a miss reads as none.
    figures.put(&READS_PER_INSERT, (sums.reads * per_insert * 1e6).round() / 1e6, basis(case, false));
    figures.put(&INDEX_BYTES, sums.index_bytes(params), counted);
    figures
}

/// The share of the inserts that will go on reading a page of an index, which leaves out the first reads
/// after a build. None if the run cannot tell.
fn lasting_misses(case: &Case<Writes>) -> Option<f64> {
    let (params, sums, tallies) = (&case.params, Sums::of_case(case), case.counts(Build::Stock));
    let kind = params.index.keys.kind;
    let left_out = 1.0 - params.buffer_bytes as f64 / sums.index_bytes(params).max(1.0);
    if left_out <= 0.0 || is_ordered(kind) {
        return Some(0.0);
    } else if kind.is_uniformly_random() {
        return Some(left_out);
    }
    let counted = sums.reads / params.inserts().max(1) as f64;
    let has_filled = tallies.iter().any(|tally| tally.has_evicted);
    let can_tell =
        params.inserts() >= FEWEST_INSERTS && (has_filled || severity_of_misses(counted) == Severity::Ok);
    can_tell.then_some(counted.min(1.0))
}

pub fn grade_reads(case: &Case<Writes>) -> Grade {
    let misses = lasting_misses(case);
    let share = misses.unwrap_or(0.0);
    let label = "Inserts that read a page of an index";
    let grade =
        Grade::new(severity_of_misses(share), label, Unit::Percent, 100.0 * share, basis(case, false));
    let why = "The indexes are larger than the buffers, and there are too few inserts to tell whether the pages \
               that they use fit. Raise Rows, or Inserts between checkpoints.";
    Grade { unexamined: misses.is_none().then_some(why), ..grade }
}

pub fn grade_images(case: &Case<Writes>) -> Grade {
    let wal = Sums::of_case(case).wal;
    let ratio = wal.bytes() / (wal.bytes() - wal.image_bytes).max(1.0);
    let matters = case.params.indexes > 0 && wal.image_bytes > HARMLESS_IMAGE_BYTES;
    let severity = if matters { AMPLIFICATION.severity(ratio) } else { Severity::Ok };
    let grade = Grade::new(severity, "WAL over that without images", Unit::Count, ratio, basis(case, true));
    Grade { unexamined: (case.params.inserts() == 0).then_some(NO_INSERTS), ..grade }
}
