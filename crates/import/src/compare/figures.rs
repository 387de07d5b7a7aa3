//! What one design costs. Planning, locks and memory grow with its partitions; index writes and rows shrink.

use pgcliff_catalog::{Catalog, Oid};
use pgcliff_lab::format::Unit;
use pgcliff_lab::model::Metric;
use pgcliff_lab::suite::inserts::{InsertPrice, Inserts};
use pgcliff_lab::{Basis, Figure};
use pgcliff_sql::BadFile;

use super::design::Design;
use super::subject::Subject;
use crate::audit::{Audit, Brief};
use crate::names::in_sql;
use crate::random_keys::{default_of, is_random, leading_column, shared_buffers};
use crate::system::System;
use crate::workload::{Entry, Measure, Review, Workload};

pub(super) const LOCKS: Metric = Metric::count("relation_locks", "Locks of the dearest query", "locks");
pub(super) const PLANNING: Metric = Metric::of("planning_ms", "Its planning", Unit::Milliseconds);
const BACKEND: Metric = Metric::of("peak_bytes", "A connection's memory, at its peak", Unit::Bytes);
const POOL: Metric = Metric::of("pool_bytes", "The pool's", Unit::Bytes);
const PARTITION_ROWS: Metric = Metric::count("rows_per_partition", "Rows in a partition", "rows");
const DELETED_ROWS: Metric = Metric::count("rows_deleted_per_day", "Rows to DELETE a day", "rows");
const EXPIRED_ROWS: Metric = Metric::count("expired_rows", "Expired rows kept, at most", "rows");

/// The rows of a design, if they come evenly and spread evenly over hashes.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub in_a_partition: f64,
    /// Of the partitions that fill together.
    in_a_period: f64,
    in_all: f64,
    /// Where no partition can be dropped.
    pub deleted_a_day: f64,
    /// While they wait for the rest of their partition to expire.
    pub expired_days: f64,
    /// None where nothing is dropped.
    pub days_covered: Option<f64>,
}

pub(super) struct Figures {
    pub measures: Vec<Measure>,
    pub rows: Rows,
    /// None if no index has random keys.
    pub inserts: Option<InsertPrice>,
    /// Whether its queries' figures are of a supposed one, since none of the user's opens the table.
    pub is_supposed: bool,
    /// For each of the user's queries that scans the table, the rows in the partitions that it scans.
    pub rows_in_reach: Vec<Option<f64>>,
    table: Oid,
}

impl Rows {
    fn of(subject: &Subject, design: &Design) -> Rows {
        let (each_day, ranges) = (subject.rows_per_day as f64, design.ranges);
        let in_a_period =
            each_day * ranges.map_or(subject.retention_days as f64, |ranges| ranges.interval.days);
        Rows {
            in_a_partition: in_a_period / design.ways() as f64,
            in_a_period,
            in_all: in_a_period * ranges.map_or(1, |ranges| ranges.keep) as f64,
            deleted_a_day: if ranges.is_none() { each_day } else { 0.0 },
            expired_days: ranges.map_or(0.0, |ranges| ranges.interval.days),
            days_covered: ranges.map(|ranges| ranges.keep as f64 * ranges.interval.days),
        }
    }
}

/// B-trees whose inserts go to any leaf. A UUID with no default is taken for random, unless the time follows it in the
/// index, which then fills at the end of each UUID's rows.
fn scattered_indexes(catalog: &Catalog, table: Oid, time: Option<&str>) -> u64 {
    let is_scattered = |oid: &Oid| {
        let Some((index, column)) = catalog
            .index(*oid)
            .and_then(|index| Some((index, catalog.column(table, leading_column(index)?)?)))
        else {
            return false;
        };
        let is_uuid = column.base_type.is_some_and(|base| &*base.name == "uuid" && !base.is_array);
        let second = index.definition.keys.get(1).and_then(|key| key.column()).map(|name| &**name);
        let is_grouped = !index.definition.unique && second.is_some() && second == time;
        default_of(&column).map_or(is_uuid && !is_grouped, is_random)
    };
    catalog.indexes_of(table).filter(is_scattered).count() as u64
}

fn opens(entry: &Entry, table: Oid) -> bool {
    entry.scans.iter().any(|(root, _)| *root == table)
}

fn of_queries(review: &Review, table: Oid) -> Vec<Measure> {
    let largest = |metric: &'static Metric| {
        let entries = review.entries().iter().filter(|entry| opens(entry, table));
        let measures = entries.filter_map(|entry| Measure::find(&entry.measures, metric.key));
        let largest = measures.max_by(|one, other| one.figure.value.total_cmp(&other.figure.value))?;
        Some(Measure { metric, ..largest })
    };
    let connection = review.connection();
    let of_connection = |metric: &'static Metric| {
        Some(Measure { metric, figure: connection.as_ref()?.figures.get(metric.key)?, range: None })
    };
    [largest(&LOCKS), largest(&PLANNING), of_connection(&BACKEND), of_connection(&POOL)]
        .into_iter()
        .flatten()
        .collect()
}

impl Figures {
    /// `table` is the subject's, as `system` has it under this design.
    pub fn of(
        system: &System,
        table: Oid,
        subject: &Subject,
        design: &Design,
        audit: &Audit,
        brief: &Brief,
    ) -> Result<Figures, BadFile> {
        let (catalog, rows, entries) =
            (&system.schema().catalog, Rows::of(subject, design), audit.review.entries());
        let is_supposed = !entries.iter().any(|entry| opens(entry, table));
        let mut measures = if is_supposed {
            let (mut unpruned, name) =
                (Workload::default(), catalog.table(table).map(in_sql).unwrap_or_default());
            unpruned.add("", format!("select * from {name}").into())?;
            of_queries(&system.review(&unpruned, brief.calibration.clone(), &|_| {})?, table)
        } else {
            of_queries(&audit.review, table)
        };

        let mut load = Inserts::default();
        (load.rows_per_day, load.rows) = (subject.rows_per_day, rows.in_a_period as u64);
        load.indexes = scattered_indexes(catalog, table, subject.column.as_deref());
        load.buffer_bytes = shared_buffers(&system.server)?;
        let inserts = (load.indexes > 0).then(|| load.price(system.server())).flatten();
        let counted = |(metric, rows): (&'static Metric, f64)| {
            (metric, Figure { value: rows.round(), basis: Basis::Modelled })
        };
        let expired = rows.expired_days * subject.rows_per_day as f64;
        let of_rows = [
            (&PARTITION_ROWS, rows.in_a_partition),
            (&DELETED_ROWS, rows.deleted_a_day),
            (&EXPIRED_ROWS, expired),
        ];
        let shrinking = inserts.iter().flat_map(|price| price.figures).chain(of_rows.map(counted));
        measures.extend(shrinking.map(|(metric, figure)| Measure { metric, figure, range: None }));

        let in_reach = |entry: &Entry| {
            let scanned = entry
                .scans
                .iter()
                .filter(|(root, _)| *root == table)
                .filter_map(|(_, leaves)| *leaves)
                .max()?;
            let leaves = if design.partitions() == 0 { 1 } else { scanned };
            Some((leaves as f64 * rows.in_a_partition).min(rows.in_all).round())
        };
        Ok(Figures {
            measures,
            rows,
            inserts,
            is_supposed,
            rows_in_reach: entries.iter().map(in_reach).collect(),
            table,
        })
    }

    pub fn is_opened_by(&self, entry: &Entry) -> bool {
        opens(entry, self.table)
    }
}
