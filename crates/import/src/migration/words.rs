//! The sentences on a statement.

use pgcliff_catalog::{Catalog, Cause, Oid, Read, Reason, Relation};
use pgcliff_lab::format::{count, counted, ms, whole};

use super::duration::Duration;
use super::effect::TableName;
use super::held::{Blocked, Stall};
use super::impact::{Barrier, Impact, Patience};
use super::session::Session;
use super::tables::root;
use crate::names::shown;
use crate::project::{Part, Tool, Wrapping};

/// Of more, only the number is given.
const MAX_NAMED: usize = 3;

pub(super) const WAITS_OUT: &str =
    "It waits for older transactions to end, and nothing queues behind it meanwhile.";
pub(super) const LACKS_A_VALUE: &str = "It fails unless the table is empty, since the new column is NOT NULL and has \
    no default. Give it one, or add it without NOT NULL and fill it first.";
pub(super) const INCOMPLETE: &str =
    "The import is incomplete, so it may lock and read more tables than these.";

pub(super) fn sentence(text: &str) -> String {
    let mut characters = text.trim_end_matches('.').chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

/// "a, b and c".
pub(super) fn joined(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// Names a few tables, and counts the partitions of a tree that has many among them.
pub(super) fn tables<'a>(all: impl IntoIterator<Item = &'a Relation>, catalog: &Catalog) -> String {
    let (mut trees, mut unnamed): (Vec<(Oid, Vec<&Relation>)>, u64) = Default::default();
    for table in all {
        let top = root(catalog, table.oid);
        match trees.iter().position(|(other, _)| *other == top) {
            Some(place) => trees[place].1.push(table),
            None if trees.len() < MAX_NAMED => trees.push((top, vec![table])),
            None => unnamed += 1,
        }
    }
    let mut items = Vec::new();
    for (top, members) in trees {
        let (name, size) = (catalog.table(top).map(shown).unwrap_or_default(), members.len() as u64);
        if members.len() <= MAX_NAMED {
            items.extend(members.iter().map(|table| TableName::of(table).shown()));
        } else if members.iter().any(|table| table.oid == top) {
            items.push(format!("{name} with {} of its partitions", whole(size - 1)));
        } else {
            items.push(format!("{} partitions of {name}", whole(size)));
        }
    }
    items.extend((unnamed > 0).then(|| counted(unnamed as f64, "more table")));
    joined(items)
}

pub(super) fn on_refusal(why: &str, may_lack_something: bool) -> String {
    let caveat = if may_lack_something {
        " That may be only for want of what could not be run before it."
    } else {
        ""
    };
    format!("The server would refuse it: {}.{caveat}", why.trim_end_matches('.'))
}

/// None unless it blocks something. Locks that only DDL waits for are left out beside those that traffic does.
pub(super) fn on_barriers(impact: &Impact, catalog: &Catalog) -> Option<String> {
    let least = impact.blocks().clamp(Blocked::Ddl, Blocked::Writes);
    let mut kinds: Vec<Barrier> = Vec::new();
    for (_, barrier) in impact.barriers.entries.iter().filter(|(_, barrier)| barrier.blocked >= least) {
        if !kinds.contains(barrier) {
            kinds.insert(kinds.partition_point(|other| other > barrier), *barrier);
        }
    }
    let clause = |kind: &Barrier| {
        let behind =
            impact.barriers.entries.iter().filter(|(_, barrier)| barrier == kind).map(|(table, _)| table);
        let by_index = if kind.is_on_table { "" } else { " on an index" };
        format!(
            "{} on {} ({}{by_index})",
            kind.blocked.words(),
            tables(behind, catalog),
            kind.mode.keywords()
        )
    };
    let clauses: Vec<String> = kinds.iter().map(clause).collect();
    (!clauses.is_empty()).then(|| format!("It blocks {}.", clauses.join(", and ")))
}

pub(super) fn on_nothing(impact: &Impact, session: &Session) -> String {
    match impact.strongest.tables().any(|table| session.tables.has_traffic(table.oid)) {
        true => "It blocks neither reads nor writes.",
        false if impact.strongest.entries.is_empty() => "It locks no table that is in use.",
        false => "It locks only tables that these statements have made.",
    }
    .to_owned()
}

/// The verb, and what follows the tables.
fn purpose(reason: Reason) -> (&'static str, &'static str) {
    let rewrites = |why| ("rewrites", why);
    match reason {
        Reason::Check | Reason::Domain => ("scans", " to test a constraint"),
        Reason::NotNull => ("scans", " for nulls"),
        Reason::PartitionConstraint => ("scans", " for rows outside the bound"),
        Reason::DefaultPartition => ("scans", " for rows that belong in the new partition"),
        Reason::ForeignKey => ("scans", " to validate a foreign key"),
        Reason::Referenced => ("searches", " for the referenced rows"),
        Reason::Referencing => ("searches", " for rows that point into the partition"),
        Reason::Query => ("runs a query on", ""),
        Reason::BuildIndexes(_) | Reason::ValidateIndex => ("builds indexes on", ""),
        Reason::Vacuum => ("vacuums", ""),
        Reason::Rewrite(Cause::VolatileDefault) => rewrites(", since the default differs from row to row"),
        Reason::Rewrite(Cause::Sequence) => rewrites(" to number the rows"),
        Reason::Rewrite(Cause::Generated) => rewrites(" to store the generated column"),
        Reason::Rewrite(Cause::Domain) => rewrites(", since the column's domain has constraints"),
        Reason::Rewrite(Cause::Type) => rewrites(" to convert the column"),
        Reason::Rewrite(_) => rewrites(""),
    }
}

/// "scans a for nulls, and builds indexes on b".
pub(super) fn row_work(reads: &[Read], catalog: &Catalog) -> String {
    let mut purposes: Vec<((&str, &str), super::impact::ByTable<()>)> = Vec::new();
    for read in reads {
        let purpose = purpose(read.reason);
        let place = purposes.iter().position(|(other, _)| *other == purpose).unwrap_or_else(|| {
            purposes.push((purpose, Default::default()));
            purposes.len() - 1
        });
        purposes[place].1.raise(&read.table, ());
    }
    let mut last = String::new();
    let clauses = purposes.iter().map(|((verb, why), read)| {
        let named = tables(read.tables(), catalog);
        let is_again = std::mem::replace(&mut last, named.clone()) == named;
        let pronoun = if read.entries.len() == 1 { "it" } else { "them" };
        format!("{verb} {}{why}", if is_again { pronoun } else { &named })
    });
    clauses.collect::<Vec<_>>().join(", and ")
}

pub(super) fn on_reads(reads: &[Read], duration: &Duration, is_stalling: bool, catalog: &Catalog) -> String {
    let opening = if is_stalling { "Meanwhile it" } else { "While traffic goes on, it" };
    let rate = ms(duration.for_a_million_rows);
    let time = match (duration.known, duration.unknown_tables) {
        (None, _) => format!("Row counts are not known; a million rows take about {rate}."),
        (Some((time, rows)), 0) => {
            format!("That takes about {} for {}.", ms(time.value), counted(rows as f64, "row"))
        }
        (Some((time, rows)), unknown) => format!(
            "That takes about {} for {}, and more for {} whose rows ANALYZE has not counted.",
            ms(time.value),
            counted(rows as f64, "row"),
            counted(unknown as f64, "table")
        ),
    };
    format!("{opening} {}. {time}", row_work(reads, catalog))
}

pub(super) fn on_inherited((first, stalled): &(Stall, usize)) -> String {
    let others = if *stalled > 1 {
        format!(" and {}", counted((stalled - 1) as f64, "more table"))
    } else {
        String::new()
    };
    format!(
        "Its transaction has blocked {} on {}{others} since line {}, and does so for as long as this runs.",
        first.blocked.words(),
        first.name.shown(),
        first.line
    )
}

pub(super) fn on_queue(patience: Patience) -> String {
    let limit = match patience {
        Patience::Unlimited => "No lock_timeout limits that.".to_owned(),
        Patience::Milliseconds(limit) => format!("It gives up after {} for any one lock.", ms(limit.into())),
    };
    format!(
        "It waits for every transaction in its way, and what it blocks queues behind it from the start. {limit}"
    )
}

pub(super) fn on_row_locks(impact: &Impact, catalog: &Catalog) -> String {
    let changed = tables(impact.changed.tables(), catalog);
    format!("Whoever writes a row that it has changed in {changed} waits until it commits.")
}

pub(super) fn on_lock_table(entries: u64, most: u64) -> String {
    let end = if entries > most {
        "so it fails with \"out of shared memory\""
    } else {
        "which it shares with all others"
    };
    format!(
        "By now its transaction needs about {} locks, and the lock table has room for {}, {end}.",
        count(entries as f64),
        count(most as f64)
    )
}

pub(super) fn on_wrapping(file: &str, tool: Tool, parts: &[Part]) -> Option<String> {
    let (file, name) = (if file.is_empty() || file == "-" { "this file" } else { file }, tool.name());
    let held = "so each lock is held to its end";
    Some(match parts.iter().map(|part| part.wrapping).find(|wrapping| *wrapping != Wrapping::None) {
        Some(_) if tool == Tool::Liquibase => {
            format!("Liquibase runs each changeset of {file} as a transaction, {held}.")
        }
        Some(_) => format!("With {name}, {file} is taken to run as one transaction, {held}."),
        None if matches!(tool, Tool::Flyway | Tool::Diesel) => format!(
            "With {name}, {file} is taken to run outside a transaction, as one of its statements must. To be sure, {}.",
            tool.way_out()
        ),
        None => return None,
    })
}
