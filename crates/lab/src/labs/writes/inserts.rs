//! What a day's inserts cost a table's indexes on random keys, for those who compare its designs.

use super::keys::*;
use super::{INFO, Writes, price};
use crate::format::Unit;
use crate::model::Place;
use crate::model::prelude::*;

/// At the default `checkpoint_timeout` of five minutes.
const CHECKPOINTS_A_DAY: u64 = 288;
const SECONDS_A_DAY: f64 = 86_400.0;
/// Chosen. Any disk serves so many reads a second unnoticed, however large a share of the inserts they are.
const HARMLESS_READS_A_SECOND: f64 = 100.0;

const WAL_A_DAY: Metric = Metric::of("index_wal_per_day", "Their WAL a day", Unit::Bytes);
const HOT_BYTES: Metric = Metric::of("hot_index_bytes", "Indexes on random keys in use", Unit::Bytes);
const READS_A_SECOND: Metric =
    Metric::count("index_reads_per_second", "Their page reads a second", "pages/s");

#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Inserts {
    pub rows_per_day: u64,
    /// Of the partitions that fill together, once they are full.
    pub rows: u64,
    pub indexes: u64,
    /// None for a quarter of the machine's memory if that is known, or else the lab's default.
    pub buffer_bytes: Option<u64>,
}

#[non_exhaustive]
pub struct InsertPrice {
    pub figures: [(&'static Metric, Figure); 3],
    /// Of the reads.
    pub severity: Severity,
    pub buffer_bytes: u64,
}

impl Inserts {
    /// Of `server` the version and the settings count. None on a version that the lab lacks.
    pub fn price(&self, server: &Scenario) -> Option<InsertPrice> {
        let scenario = (server.settings_alone().at(Place::Lab(&INFO)))
            .with(MODE, Mode::Statistical)
            .with(shape::PARTITIONS, 1)
            .with_nearest(shape::INDEXES, self.indexes)
            .with_nearest(ROWS, self.rows)
            .with_nearest(CHECKPOINT_ROWS, self.rows_per_day / CHECKPOINTS_A_DAY);
        let buffers = self.buffer_bytes.or(server.get(server::MEMORY).map(|memory| memory / 4));
        let scenario = buffers.map_or(scenario.clone(), |bytes| scenario.with_nearest(BUFFER_BYTES, bytes));
        scenario.validate().ok().filter(|()| scenario.lacks().is_none())?;
        let case = Case::<Writes>::new(scenario.into());
        let (stock, grade, rows) = (case.stock(), price::grade_reads(&case), self.rows_per_day as f64);
        // The grade leaves out the first reads of a new partition, which do not go on.
        let reads = grade.figure.value / 100.0 * self.indexes as f64 * rows / SECONDS_A_DAY;
        let figure = |value: f64| Figure { value: value.round(), basis: grade.figure.basis };
        Some(InsertPrice {
            figures: [
                (&HOT_BYTES, figure(stock.value(&INDEX_BYTES))),
                (&READS_A_SECOND, figure(reads)),
                (&WAL_A_DAY, figure(stock.value(&WAL_PER_INSERT) * rows)),
            ],
            severity: if reads < HARMLESS_READS_A_SECOND {
                grade.severity.min(Severity::Info)
            } else {
                grade.severity
            },
            buffer_bytes: case.params.buffer_bytes,
        })
    }
}
