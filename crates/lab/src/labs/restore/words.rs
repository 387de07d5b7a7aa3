//! The lab's answer, advice and panels.

use pgcliff_catalog::{Phase, Version};

use super::keys::*;
use super::price::{bound_seconds, upgrade_overhead};
use super::{Restore, TIME, dump};
use crate::costs::RESTORE_ROW_NS;
use crate::format::{Unit, bytes, count, counted, seconds, whole};
use crate::model::prelude::*;
use crate::suite::shared::{confrelid_index_bytes, fewer_partitions};

pub fn answer(case: &Case<Restore>, grade: &Grade) -> Answer {
    if grade.unexamined.is_some() {
        return Answer::new("The schema has no tables, so there is nothing to dump or restore.");
    }
    let stock = case.stock();
    let (time, with_index) =
        (stock.value(&SECONDS), case.figures(Build::Indexed, Wanted::Cheap).value(&SECONDS));
    let start = format!("Restoring the schema, without its data, takes about {}", seconds(time));
    let words = match stock.value(&SCANS) {
        0.0 => format!("{start}. With no partitions it never scans pg_constraint."),
        scans => format!(
            "{start}, and reads {} in {}. With an index on confrelid it takes {}.",
            counted(stock.value(&ROWS_EXAMINED), "catalog row"),
            counted(scans, "full scan"),
            seconds(with_index)
        ),
    };
    let timed = if case.calibration.is_some() { "time" } else { "time, calibrated on one point" };
    Answer { words_for_import: Some(format!("{start}.")), ..Answer::new(words) }
        .resting_on("counts", stock.basis(&SCANS))
        .resting_on(timed, stock.basis(&SECONDS))
        .advising(grade.is_cliff().then(|| advice(case, time, with_index)))
}

/// On the largest of the three parts of the time.
fn advice(case: &Case<Restore>, time: f64, with_index: f64) -> Advice {
    let bounds = bound_seconds(case, &case.counts(Build::Stock));
    let (scans, objects) = (time - with_index, with_index - bounds);
    if bounds > scans.max(objects) {
        let advice = Advice::new(
            "The largest part is each ATTACH reading the bounds of all its siblings again, which no index helps. \
             Give each parent fewer partitions, with a level of sub-partitions.",
            "That means moving the partitions under new parents, and each level makes an upsert dearer.",
        );
        let deeper = advice.clone().setting(shape::DEPTH, case.scenario.get(shape::DEPTH) + 1);
        return case.if_it_cures(&TIME, deeper).unwrap_or(advice);
    }
    let advice = if objects > scans {
        Advice::new(
            "The largest part is the plain cost of creating so many objects; only fewer tables, partitions or \
             indexes shorten it.",
            "Merging partitions rewrites their rows.",
        )
    } else {
        Advice::new(
            "Before a dump or an upgrade, drop old partitions: half as many take a quarter of the scanning.",
            "Their rows are gone unless you archive them first. The times also assume that shared_buffers holds \
             all of pg_constraint.",
        )
    };
    fewer_partitions(case, &TIME, advice)
}

pub fn panels(case: &Case<Restore>) -> Vec<Panel> {
    let timed = case.stock().basis(&SECONDS);
    vec![
        where_time_goes(case).on(timed),
        dump::panel(case),
        across_versions(case).on(timed),
        index_size(case).on(Basis::Modelled),
    ]
}

fn where_time_goes(case: &Case<Restore>) -> Panel {
    let parts =
        ["Scanning pg_constraint", "Reading siblings' bounds", "Creating objects", "The rest of pg_upgrade"];
    let row = |(build, line): (Build, Line)| {
        let restored = case.counts(build);
        let rows_scanned =
            restored.total(|work| if work.phase == Phase::Attach { work.rows_examined } else { 0 });
        let (scanning, bounds) =
            (rows_scanned * case.cost(&RESTORE_ROW_NS) / 1e9, bound_seconds(case, &restored));
        let creating = case.figures(build, Wanted::Cheap).value(&SECONDS) - scanning - bounds;
        (line.label, vec![scanning, bounds, creating, upgrade_overhead(case, &restored)])
    };
    let text = if case.calibration.is_some() {
        "The restore's unit costs are your server's. The rest of pg_upgrade is from one published run."
    } else {
        "The unit costs are a calibration on one point: a published restore of 32,300 partitions. As a \
         prediction, allow 40%."
    };
    let rows = case.lines().into_iter().map(row).collect();
    Panel::bars("Where an upgrade's time goes", text, &parts, Unit::Seconds, rows)
}

fn across_versions(case: &Case<Restore>) -> Panel {
    let row = |version: Version| {
        let stock = case.setting(shape::PG, version).stock();
        let [rows, examined] = [&ROWS, &ROWS_EXAMINED].map(|metric| count(stock.value(metric)));
        vec![format!("PostgreSQL {version}"), rows, examined, seconds(stock.value(&SECONDS))]
    };
    let text = format!(
        "From 18 on every NOT NULL column is a row of pg_constraint. This schema has {}.",
        count(case.counts(Build::Stock).census.not_null_columns as f64)
    );
    let head = ["Restored into", "Rows", "Examined", "Time"];
    Panel::table("17 against 18", text, &head, vec![row(Version::V17), row(Version::V18)])
}

fn index_size(case: &Case<Restore>) -> Panel {
    let census = &case.counts(Build::Stock).census;
    let runs = census.confrelid_runs();
    let sizes = [
        ("Heap, without dead rows", case.stock().value(&HEAP_BYTES)),
        ("Index on confrelid", confrelid_index_bytes(&runs, true)),
        ("The same without deduplication", confrelid_index_bytes(&runs, false)),
    ];
    let text = format!(
        "{} of the index's {} entries have the key 0, so deduplication packs them. Its size is from our own \
         B-tree's bulk build.",
        whole(runs[0]),
        whole(census.rows().total())
    );
    let rows = sizes.map(|(name, size)| vec![name.to_owned(), bytes(size)]).into();
    Panel::table("What the index costs in space", text, &["pg_constraint", "Size"], rows)
}
