//! A whole workload, judged query by query.

use std::cmp::Reverse;

use pgcliff_lab::Severity;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::suite::queries::{ConnectionPrice, LockRate};

use super::Workload;
use super::advisor::Advisor;
use super::connection::Connection;
use super::entry::Entry;

/// First words of statements that open no table.
const IDLE: &str = "begin start commit end rollback abort savepoint release set reset show discard \
    deallocate listen unlisten notify close fetch move";

#[derive(Clone, Default)]
pub struct Review {
    pub(super) entries: Vec<Entry>,
    pub(super) hidden: u64,
    connection: Connection,
}

pub(super) fn is_idle(sql: &str) -> bool {
    let verb = sql.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("");
    IDLE.split(' ').any(|idle| idle.eq_ignore_ascii_case(verb))
}

/// The name and the value of a SET.
pub(super) fn assignment(sql: &str) -> Option<(String, &str)> {
    let (_, rest) =
        sql.split_once(char::is_whitespace).filter(|(verb, _)| verb.eq_ignore_ascii_case("set"))?;
    let lower = rest.to_ascii_lowercase();
    let (at, sign) = ["=", " to ", "zone "].into_iter().find_map(|sign| Some((lower.find(sign)?, sign)))?;
    let name = if sign == "zone " { "timezone" } else { lower[..at].split_whitespace().last()? };
    Some((name.to_owned(), rest[at + sign.len()..].trim().trim_matches('\'')))
}

impl Review {
    /// Judges the workload's next query. False once there is none.
    pub fn step(&mut self, workload: &Workload, advisor: &mut Advisor) -> bool {
        self.hidden = workload.hidden;
        let Some(query) = workload.queries.get(self.entries.len()) else { return false };
        let entry = if is_idle(&query.sql) {
            let set = assignment(&query.sql)
                .filter(|_| query.is_in_order)
                .map(|(name, value)| advisor.set(&name, value));
            match set {
                Some(Err(why)) => Entry {
                    error: Some(format!("line {}: {why}", query.line)),
                    ..Entry::blank(query, Outcome::NotExamined, why)
                },
                _ => {
                    Entry::blank(query, Outcome::NoCliff, "It is not planned, and opens no table.".to_owned())
                }
            }
        } else {
            match advisor.judge(&query.sql, advisor.calls_per_second(query)) {
                Ok(verdict) => {
                    self.connection.run(query, &verdict, advisor);
                    Entry::judged(query, verdict, advisor)
                }
                Err(refusal) => {
                    self.connection.miss();
                    Entry::refused(query, &refusal)
                }
            }
        };
        self.entries.push(entry);
        true
    }

    /// In the order given.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The places of the entries, the dearest first: by total cost where there are calls, else by severity.
    pub fn ranking(&self) -> Vec<usize> {
        let has_calls = self.entries.iter().any(|entry| entry.query.calls.is_some());
        let severity = |entry: &Entry| {
            if let (Outcome::Cliff(severity), false) = (entry.outcome, has_calls) {
                severity
            } else {
                Severity::Ok
            }
        };
        let mut places: Vec<usize> = (0..self.entries.len()).collect();
        places.sort_by_cached_key(|place| {
            let entry = &self.entries[*place];
            Reverse((severity(entry), (entry.total_cost() * 1000.0) as u128, entry.error.is_some()))
        });
        places
    }

    /// The memory of one connection that has run every query. None if none was understood.
    pub fn connection(&self) -> Option<ConnectionPrice> {
        self.connection.price()
    }

    /// None unless it is known over what time the calls were counted.
    pub fn lock_rate(&self) -> Option<LockRate> {
        LockRate::of(self.entries.iter().filter_map(|entry| entry.price.as_ref()))
    }
}
