//! The table that is designed anew, with all that the question leaves open filled in.

use pgcliff_catalog::{Attribute, Catalog, Oid};
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::retention::{MAX_ROWS_PER_DAY, RETENTION_DAYS, ROWS_PER_DAY};
use pgcliff_lab::model::system::Concern;
use pgcliff_lab::model::{Place, Scenario};
use pgcliff_sql::BadFile;
use pgcliff_value::{Arithmetic, Clock, Type, Value};

use super::Question;
use super::design::{Design, Hash, INTERVALS, Interval, Ranges};
use crate::findings::top_tables;
use crate::random_keys::default_of;
use crate::shaping::days_in;
use crate::system::System;
use crate::{grow, names};

/// A design that nobody asked for by name is left out past this, since it takes seconds to build and to lose.
const MOST_PARTITIONS_UNASKED: u64 = 5000;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Subject {
    pub table: String,
    /// None if it has no column of dates or times.
    pub column: Option<String>,
    pub rows_per_day: u64,
    pub retention_days: u64,
    /// Those that could be chosen instead: tables with the largest first, the table's columns, and those of times.
    pub tables: Vec<String>,
    pub columns: Vec<String>,
    pub time_columns: Vec<String>,
    pub(super) oid: Oid,
    /// Sentences on what the question left open.
    pub(super) assumptions: Vec<String>,
}

pub(super) fn time_type(column: &Attribute) -> Option<Type> {
    column
        .base_type
        .filter(|base| !base.is_array)
        .map(|base| Type::from_name(&base.name))
        .filter(Type::is_datetime)
}

fn tops(catalog: &Catalog) -> Vec<Oid> {
    let mut tops: Vec<Oid> = top_tables(catalog).collect();
    let has_times = |oid: Oid| catalog.columns(oid).any(|column| time_type(&column).is_some());
    tops.sort_by_cached_key(|oid| std::cmp::Reverse((has_times(*oid), catalog.descendants(*oid).len())));
    tops
}

/// The one that it is partitioned by, or else the one that most looks like the time at which a row was made.
fn likeliest_time_column(catalog: &Catalog, table: Oid) -> Option<String> {
    let way_down = std::iter::successors(Some(table), |table| catalog.children(*table).next());
    let keys = way_down.filter_map(|oid| catalog.table(oid)?.partition_key.as_ref());
    let in_keys: Vec<&str> =
        keys.flat_map(|key| &key.parts).filter_map(|part| Some(&**part.column()?)).collect();
    let columns: Vec<Attribute> =
        catalog.columns(table).filter(|column| time_type(column).is_some()).collect();
    let likeliest = columns.iter().rev().max_by_key(|column| {
        let name = column.name.to_lowercase();
        let is_of_birth = ["creat", "insert"].iter().any(|word| name.contains(word));
        let changes = ["updat", "modif", "delet", "last_"].iter().any(|word| name.contains(word));
        (in_keys.contains(&column.name), !changes, is_of_birth, column.not_null, default_of(column).is_some())
    });
    likeliest.map(|column| column.name.to_owned())
}

/// The starts of the present interval and of those before it, without end.
pub(super) fn starts(interval: Interval, key: &Type, clock: &Clock) -> impl Iterator<Item = Value> {
    let exact = if *key == Type::Timestamptz { Type::Timestamptz } else { Type::Timestamp };
    let newest = clock.now().cast(&exact, clock).and_then(|now| now.truncate(interval.unit, clock));
    let (length, clock) = (Value::Interval(interval.unit.length()), clock.clone());
    // Where a change of the clocks leaves out a midnight, the start that it moves must not move those before it.
    std::iter::successors(newest.ok(), move |start| {
        start
            .apply(Arithmetic::Subtract, &length, &clock)
            .and_then(|start| start.truncate(interval.unit, &clock))
            .ok()
    })
}

impl Subject {
    pub(super) fn of(system: &System, question: &Question) -> Result<Subject, BadFile> {
        let (catalog, clock) = (&system.schema().catalog, &system.server.clock);
        let tops = tops(catalog);
        let oid = match &question.table {
            Some(name) => {
                names::find(catalog, name).ok_or_else(|| BadFile(format!("there is no table \"{name}\"")))?
            }
            None => *tops.first().ok_or_else(|| BadFile("the schema has no table".to_owned()))?,
        };
        let table = system.schema().name_of(oid);
        if !tops.contains(&oid) {
            let what = catalog
                .parent(oid)
                .map(|parent| format!("a partition of {}", system.schema().name_of(parent)));
            return Err(BadFile(format!(
                "{table} is {}",
                what.unwrap_or("not an ordinary table".to_owned())
            )));
        }
        let named = |column: Attribute| column.name.to_owned();
        let mut subject = Subject {
            column: likeliest_time_column(catalog, oid),
            rows_per_day: 0,
            retention_days: 0,
            tables: tops.iter().map(|oid| system.schema().name_of(*oid)).collect(),
            columns: catalog.columns(oid).map(named).collect(),
            time_columns: catalog
                .columns(oid)
                .filter(|column| time_type(column).is_some())
                .map(named)
                .collect(),
            assumptions: Vec::new(),
            table,
            oid,
        };
        if let Some(name) = &question.column {
            let column = subject.column_called(name)?;
            if !subject.time_columns.contains(&column) {
                return Err(BadFile(format!(
                    "{column} holds no dates or timestamps, so it has no intervals"
                )));
            }
            subject.column = Some(column);
        }
        let defaults = Scenario::new(Place::Compare);
        let spanned = grow::days_kept(catalog, oid, clock);
        subject.retention_days = match &question.retention {
            Some(retention) => days_in(retention, clock)? as u64,
            None => {
                let ranges = question.designs.iter().filter_map(|design| design.ranges);
                let by_designs = ranges
                    .map(|ranges| ((ranges.keep - 1) as f64 * ranges.interval.days).max(1.0))
                    .reduce(f64::min);
                let days = by_designs.or(spanned).map_or(defaults.get(RETENTION_DAYS), |days| days as u64);
                subject.assumptions.push(format!(
                    "No retention was given, so {} are supposed.",
                    counted(days as f64, "day")
                ));
                days
            }
        };
        subject.rows_per_day = match question.rows_per_day {
            Some(rows) if (1..=MAX_ROWS_PER_DAY).contains(&rows) => rows,
            Some(_) => {
                return Err(BadFile(format!("the rows a day must be from 1 to {}", whole(MAX_ROWS_PER_DAY))));
            }
            None => {
                let counted = system
                    .rows_of(&catalog.hierarchy(oid))
                    .zip(spanned)
                    .map(|(rows, days)| (rows as f64 / days) as u64);
                let rows = counted.map_or(defaults.get(ROWS_PER_DAY), |rows| rows.max(1));
                let source =
                    if counted.is_some() { "taken from the server's row counts" } else { "supposed" };
                subject
                    .assumptions
                    .push(format!("No rows a day were given, so {} are {source}.", whole(rows)));
                rows
            }
        };
        Ok(subject)
    }

    /// Whether a finding is about this table or the whole schema, and not about another table.
    pub(super) fn is_concerned_by(&self, concern: &Concern) -> bool {
        concern.finding.table.as_ref().is_none_or(|(_, name)| *name == self.table)
    }

    /// As it is spelt, or as SQL would fold it.
    fn column_called(&self, name: &str) -> Result<String, BadFile> {
        let spellings = [name.to_owned(), name.trim_matches('"').to_owned(), name.to_lowercase()];
        let known = spellings.into_iter().find(|spelling| self.columns.contains(spelling));
        known.ok_or_else(|| BadFile(format!("{} has no column \"{name}\"", self.table)))
    }

    /// As many intervals as it takes to hold every row that is to be kept.
    fn ranges(&self, interval: Interval, clock: &Clock) -> Option<Ranges> {
        let retention =
            Value::Interval(pgcliff_value::Interval::new(0, i32::try_from(self.retention_days).ok()?, 0));
        let oldest = clock.now().apply(Arithmetic::Subtract, &retention, clock).ok()?;
        let mut starts = starts(interval, &Type::Timestamptz, clock).take(MOST_PARTITIONS_UNASKED as usize);
        Some(Ranges { interval, keep: starts.position(|start| start <= oldest)? as u64 + 1 })
    }

    /// Those of the question, with their columns checked, or else the usual ones.
    pub(super) fn designs(&self, system: &System, question: &Question) -> Result<Vec<Design>, BadFile> {
        let mut designs = question.designs.clone();
        if designs.is_empty() {
            let suits =
                |interval: &&Interval| self.column.is_some() && interval.days <= self.retention_days as f64;
            let ranges = INTERVALS
                .iter()
                .filter(suits)
                .filter_map(|interval| self.ranges(*interval, &system.server.clock));
            let ranges: Vec<Option<Ranges>> = [None].into_iter().chain(ranges.map(Some)).collect();
            let hash: Option<Hash> = question.hash.as_deref().map(str::parse).transpose()?;
            designs.extend(ranges.iter().map(|ranges| Design::new(*ranges, None)));
            let hashed =
                ranges.iter().filter(|_| hash.is_some()).map(|ranges| Design::new(*ranges, hash.clone()));
            designs.extend(
                hashed.filter(|design| {
                    design.ranges.is_none() || design.partitions() <= MOST_PARTITIONS_UNASKED
                }),
            );
        }
        for design in &mut designs {
            if let Some(hash) = &mut design.hash {
                hash.column = self.column_called(&hash.column)?;
            }
            if design.ranges.is_some() && self.column.is_none() {
                return Err(BadFile(format!(
                    "{} has no column of dates or timestamps to cut into intervals",
                    self.table
                )));
            }
        }
        Ok(designs)
    }
}
