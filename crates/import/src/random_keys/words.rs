//! The finding on a table's random keys, with a link to each lab about indexes.

use pgcliff_catalog::{Oid, Version};
use pgcliff_lab::format::{bytes, counted, percent};
use pgcliff_lab::model::system::{Concern, Unexamined};
use pgcliff_lab::model::{Advice, Info, Place, Scenario, shape};
use pgcliff_lab::schema::Finding;
use pgcliff_lab::suite::DIRECTORY;
use pgcliff_lab::suite::shared::index::{BUFFER_BYTES, GROUP, ROWS, severity_of_misses};
use pgcliff_lab::{Basis, Severity};

use super::hot::HotIndexes;
use super::shared_buffers;
use crate::names::{listed, quoted};
use crate::system::System;

const CAUSE: &str = "random_key";
/// The server's.
const DEFAULT_SHARED_BUFFERS: u64 = 128 << 20;

/// The lab that weighs an index against the buffers, or else the others about indexes.
fn labs(has_buffers: bool) -> impl Iterator<Item = &'static Info> {
    let reads_buffers = |lab: &Info| lab.params.iter().any(|param| param.key == BUFFER_BYTES.name());
    DIRECTORY
        .labs()
        .iter()
        .copied()
        .filter(move |lab| lab.group == GROUP && reads_buffers(lab) == has_buffers)
}

/// The regular table whose newest partition is as large as all that inserts use of the real one.
fn table_in(lab: &'static Info, server: &Scenario, found: &HotIndexes, buffers: u64) -> Scenario {
    let (whole, hot) = found.rows.map_or((found.leaves, found.hot.leaves), |rows| (rows, found.hot.rows));
    let scenario = (server.settings_alone().at(Place::Lab(lab)))
        .with_nearest(shape::PARTITIONS, whole.saturating_add(hot / 2) / hot.max(1))
        .with_nearest(shape::INDEXES, found.hot.indexes.len() as u64)
        .with_nearest(BUFFER_BYTES, buffers);
    found.rows.map_or(scenario.clone(), |rows| scenario.with_nearest(ROWS, rows))
}

fn one_index_in(lab: &'static Info, server: &Scenario, found: &HotIndexes) -> Scenario {
    let scenario = server.settings_alone().at(Place::Lab(lab));
    let rows = found.rows.map(|_| found.hot.rows / found.hot.leaves.max(1));
    rows.map_or(scenario.clone(), |rows| scenario.with_nearest(ROWS, rows))
}

fn remedy(system: &System, table: Oid, columns: &[&str]) -> Advice {
    let price = "Such a key shows when its row was made. The rows that are there keep their keys.";
    let (Some(table), true) = (system.schema().catalog.table(table), system.schema().version >= Version::V18)
    else {
        return Advice::new("Have the application or an extension make time-ordered UUIDs (v7).", price);
    };
    let change = |column: &&str| format!("ALTER COLUMN {} SET DEFAULT uuidv7()", quoted(column));
    let changes: Vec<String> = columns.iter().map(change).collect();
    let name = format!("{}.{}", quoted(&table.schema), quoted(&table.name));
    Advice::new(format!("Make new keys time-ordered with: ALTER TABLE {name} {}.", changes.join(", ")), price)
}

/// The severity, and the words on the sizes.
fn weigh(found: &HotIndexes, buffers: u64, is_default: bool) -> (Severity, String) {
    let Some(rows) = found.rows else {
        let words =
            "Whether that matters depends on sizes, which only an import of the analyzed database has.";
        return (Severity::Info, words.to_owned());
    };
    let (hot, missing) = (&found.hot, 1.0 - buffers as f64 / found.hot.bytes as f64);
    let place = match hot.leaves {
        all if all >= found.leaves => String::new(),
        1 => " in its largest partition".to_owned(),
        some => format!(" in the {} that fill together", counted(some as f64, "partition")),
    };
    let buffers = format!(
        "{}shared_buffers of {}",
        if is_default { "the default " } else { "" },
        bytes(buffers as f64)
    );
    let against = if missing > 0.0 {
        format!("That exceeds {buffers}, so at least {} of the inserts read a page.", percent(missing))
    } else {
        format!("That fits in {buffers}, if other work leaves room.")
    };
    let words = format!(
        "The table has {}, and {} of such index{place}. {against}",
        counted(rows as f64, "row"),
        bytes(hot.bytes as f64)
    );
    (severity_of_misses(missing).max(Severity::Info), words)
}

pub(super) fn concern(system: &System, server: &Scenario, table: Oid, found: &HotIndexes) -> Concern {
    let stated = shared_buffers(&system.server).ok().flatten();
    let (buffers, server) =
        (stated.unwrap_or(DEFAULT_SHARED_BUFFERS), server.with(shape::PG, system.schema().version));
    let mut columns: Vec<&str> = Vec::new();
    for column in &found.hot.indexes {
        columns.extend((!columns.contains(column)).then_some(column));
    }
    let (severity, sizes) = weigh(found, buffers, stated.is_none());
    let indexes = found.hot.indexes.len();
    let text = format!(
        "{} {} with a random UUID ({}). Inserts go to any leaf, so each has to be in buffers, and is logged whole \
         after every checkpoint. {sizes}",
        counted(indexes as f64, "index"),
        if indexes == 1 { "leads" } else { "lead" },
        listed(&columns)
    );
    let also =
        |lab: &'static Info| format!("See also {}: {}.", lab.title, one_index_in(lab, &server, found).link());
    let (lab, remedy) =
        (labs(true).next().expect("one lab reads the buffers"), remedy(system, table, &columns));
    let finding = Finding {
        lab: lab.name.to_owned(),
        severity,
        table: Some((table, system.schema().name_of(table))),
        text,
        basis: Basis::Modelled,
        distance: labs(false).map(also).collect::<Vec<_>>().join(" "),
        advice: remedy.paragraph(),
        link: table_in(lab, &server, found, buffers).link(),
    };
    let mut concern = Concern::new(CAUSE, finding);
    (concern.advice[0].words, concern.advice[0].price) = (remedy.words, remedy.price);
    concern
}

/// For tables whose UUID keys have no default.
pub(super) fn undecided(tables: &[String]) -> Option<Unexamined> {
    let mut unexamined = Unexamined::by_any_lab(format!(
        "The schema does not say whether the UUID keys of {} are random, since they have no default.",
        listed(tables)
    ));
    unexamined.lab = labs(true).next().map(|lab| lab.name.to_owned());
    (!tables.is_empty()).then_some(unexamined)
}
