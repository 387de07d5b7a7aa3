//! How long a statement spends on rows.

use std::collections::{HashMap, HashSet};

use pgcliff_catalog::{Cause, Oid, Read, Reason};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::suite::stalls::RowWork;
use pgcliff_lab::{Basis, Figure};

/// For a table of which nothing is known. It is that of the rows that the costs were measured on.
const TYPICAL_ROW_BYTES: f64 = 130.0;
const MILLION: f64 = 1e6;

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub rows: u64,
    pub bytes: u64,
}

pub(super) struct Duration {
    /// On the tables whose size is known, with their rows. None if there is no such table.
    pub known: Option<(Figure, u64)>,
    pub unknown_tables: usize,
    /// In milliseconds, on the table that has the most done to it.
    pub for_a_million_rows: f64,
}

fn work(reason: Reason) -> RowWork {
    match reason {
        Reason::ForeignKey | Reason::Referencing => RowWork::ValidateForeignKey,
        Reason::BuildIndexes(count) => RowWork::BuildIndexes(count),
        // Its indexes follow as a read of their own.
        Reason::Rewrite(cause) if cause != Cause::Tablespace => RowWork::Rewrite { indexes: 0 },
        _ => RowWork::Scan,
    }
}

pub(super) fn of(
    reads: &[Read],
    size: impl Fn(Oid) -> Option<Size>,
    calibration: Option<&Calibration>,
) -> Duration {
    let (mut known, mut unknown) = (None::<(Figure, u64)>, HashSet::new());
    let mut rates: HashMap<Oid, f64> = HashMap::new();
    for Read { table, reason } in reads {
        let is_first = !rates.contains_key(&table.oid);
        *rates.entry(table.oid).or_default() +=
            work(*reason).time(MILLION, MILLION * TYPICAL_ROW_BYTES, calibration).value;
        let Some(Size { rows, bytes }) = size(table.oid) else {
            unknown.insert(table.oid);
            continue;
        };
        let time = work(*reason).time(rows as f64, bytes as f64, calibration);
        let (sum, all_rows) = known.get_or_insert((Figure { value: 0.0, ..time }, 0));
        *sum = Figure { value: sum.value + time.value, basis: sum.basis.within(time.basis == Basis::Fitted) };
        *all_rows += if is_first { rows } else { 0 };
    }
    Duration {
        known,
        unknown_tables: unknown.len(),
        for_a_million_rows: rates.into_values().fold(0.0, f64::max),
    }
}
