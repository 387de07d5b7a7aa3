//! One way to partition a table, as in `interval=month,keep=37,hash=tenant_id:8`.

use std::str::FromStr;

use pgcliff_lab::format::{parse_whole, whole};
use pgcliff_sql::BadFile;
use pgcliff_value::Unit;

use crate::grow::MAX_LEAVES;

const FORMS: &str = "a design is none, hash=COLUMN:WAYS, or interval=day|week|month|quarter|year,keep=N[,hash=COLUMN:WAYS][,default]";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub name: &'static str,
    pub adjective: &'static str,
    pub unit: Unit,
    /// On average.
    pub days: f64,
}

pub(super) const INTERVALS: [Interval; 5] = [
    Interval { name: "day", adjective: "daily", unit: Unit::Day, days: 1.0 },
    Interval { name: "week", adjective: "weekly", unit: Unit::Week, days: 7.0 },
    Interval { name: "month", adjective: "monthly", unit: Unit::Month, days: 365.25 / 12.0 },
    Interval { name: "quarter", adjective: "quarterly", unit: Unit::Quarter, days: 365.25 / 4.0 },
    Interval { name: "year", adjective: "yearly", unit: Unit::Year, days: 365.25 },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ranges {
    pub interval: Interval,
    /// The newest holds the present.
    pub keep: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Hash {
    pub column: String,
    pub ways: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    /// As it was given.
    text: String,
    pub(super) ranges: Option<Ranges>,
    /// Below the ranges, if there are any.
    pub(super) hash: Option<Hash>,
    pub(super) has_default: bool,
}

fn count(name: &str, text: &str) -> Result<u64, BadFile> {
    parse_whole(text).filter(|count| (1..=MAX_LEAVES).contains(count)).ok_or_else(|| {
        BadFile(format!("{name} must be a whole number from 1 to {}, not \"{text}\"", whole(MAX_LEAVES)))
    })
}

impl FromStr for Hash {
    type Err = BadFile;

    fn from_str(text: &str) -> Result<Hash, BadFile> {
        let (column, ways) = text.rsplit_once(':').ok_or_else(|| {
            BadFile(format!("hash takes a column and a number of ways, as in tenant_id:8, not \"{text}\""))
        })?;
        Ok(Hash { column: column.trim().to_owned(), ways: count("the ways of a hash", ways)? })
    }
}

impl FromStr for Design {
    type Err = BadFile;

    fn from_str(text: &str) -> Result<Design, BadFile> {
        let (mut interval, mut keep, mut hash, mut has_default) = (None, None, None, false);
        let malformed = || BadFile(format!("{FORMS}; not \"{text}\""));
        for part in text.split(',').filter(|_| !text.trim().eq_ignore_ascii_case("none")) {
            let (key, value) = part.split_once('=').unwrap_or((part, ""));
            let is_named = |interval: &&Interval| interval.name.eq_ignore_ascii_case(value.trim());
            match &*key.trim().to_ascii_lowercase() {
                "interval" if interval.is_none() => {
                    interval = Some(*INTERVALS.iter().find(is_named).ok_or_else(malformed)?)
                }
                "keep" if keep.is_none() => keep = Some(count("keep", value)?),
                "hash" if hash.is_none() => hash = Some(value.parse()?),
                "default" if value.is_empty() => has_default = true,
                _ => return Err(malformed()),
            }
        }
        if interval.is_some() != keep.is_some() || (has_default && keep.is_none()) {
            return Err(malformed());
        }
        let ranges = interval.zip(keep).map(|(interval, keep)| Ranges { interval, keep });
        let design = Design { text: text.to_owned(), ranges, hash, has_default };
        if design.partitions() > MAX_LEAVES {
            let (partitions, limit) = (whole(design.partitions()), whole(MAX_LEAVES));
            return Err(BadFile(format!("{text} has {partitions} partitions, and the limit is {limit}")));
        }
        Ok(design)
    }
}

impl Design {
    pub(super) fn new(ranges: Option<Ranges>, hash: Option<Hash>) -> Design {
        let by_range =
            ranges.map(|Ranges { interval, keep }| format!("interval={},keep={keep}", interval.name));
        let by_hash = hash.as_ref().map(|Hash { column, ways }| format!("hash={column}:{ways}"));
        let parts: Vec<String> = by_range.into_iter().chain(by_hash).collect();
        let text = if parts.is_empty() { "none".to_owned() } else { parts.join(",") };
        Design { text, ranges, hash, has_default: false }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn ways(&self) -> u64 {
        self.hash.as_ref().map_or(1, |hash| hash.ways)
    }

    /// Its leaves. A table that is not partitioned has none.
    pub fn partitions(&self) -> u64 {
        match (self.ranges, &self.hash) {
            (None, None) => 0,
            (ranges, _) => ranges.map_or(1, |ranges| ranges.keep) * self.ways() + u64::from(self.has_default),
        }
    }

    /// It follows "partition the table".
    pub(super) fn manner(&self) -> String {
        let by_hash = self.hash.as_ref().map(|hash| format!("by {} hashes of {}", hash.ways, hash.column));
        let parts: Vec<String> = self
            .ranges
            .map(|ranges| ranges.interval.adjective.to_owned())
            .into_iter()
            .chain(by_hash)
            .collect();
        parts.join(" and ")
    }

    /// For people.
    pub fn label(&self) -> String {
        match (self.ranges, &self.hash) {
            (None, None) => "no partitions".to_owned(),
            (None, Some(hash)) => format!("{} hashes", hash.ways),
            (Some(ranges), None) => ranges.interval.adjective.to_owned(),
            (Some(ranges), Some(hash)) => {
                format!("{} \u{D7} {} hashes", ranges.interval.adjective, hash.ways)
            }
        }
    }
}
