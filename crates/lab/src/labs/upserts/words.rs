//! The lab's answer, advice and panels.

use super::keys::*;
use super::price::{Instructions, microseconds};
use super::{CAUSE, Upserts};
use crate::format::{Unit, count, counted, percent, times};
use crate::model::prelude::*;

pub fn answer(case: &Case<Upserts>, grade: &Grade) -> Answer {
    let (stock, cached) = (case.stock(), case.figures(Build::Cached, Wanted::Cheap));
    let (scans, left) = (stock.value(&SCANS), cached.value(&SCANS));
    if scans == 0.0 {
        let words =
            "This statement has no conflict target, so it makes no catalog scans. There is no cliff here.";
        return Answer::new(words).resting_on("scans", stock.basis(&SCANS));
    }
    let made = counted(scans, "catalog scan");
    let words = format!(
        "Each upsert makes {made}. With the ancestor cache it makes {}, and runs {} as fast.",
        if left == 0.0 { "none".to_owned() } else { count(left) },
        times(grade.figure.value)
    );
    let share = percent(1.0 - 1.0 / grade.figure.value);
    let for_import =
        format!("If upserts name a conflict target, each makes {made}, which take {share} of its time.");
    let answer = Answer { words_for_import: Some(for_import), ..Answer::new(words) };
    let advice = if grade.is_cliff() { advice(case, scans) } else { Vec::new() };
    answer.resting_on("scans", stock.basis(&SCANS)).resting_on("rate", stock.basis(&TPS)).advising(advice)
}

fn advice(case: &Case<Upserts>, scans: f64) -> Vec<Advice> {
    // DO UPDATE cannot do without a target.
    let no_walk = if case.params.statement == Statement::DoUpdate {
        Advice::new(
            "Insert straight into the leaf, and the walk is gone.",
            "The application then has to know each partition's name and bounds.",
        )
    } else {
        Advice::new(
            "Leave out the conflict target, and the walk is gone.",
            "That changes the meaning: a clash on any unique index is then swallowed, not only on the one that \
             you named.",
        )
        .setting(STATEMENT, Statement::NoTarget)
    };
    let per_index = counted(scans / case.counts(Build::Stock).indexes, "scan");
    let mut fewer = Advice::new(
        format!("Each index that you drop saves {per_index} for each leaf touched."),
        "Queries that used it get slower.",
    );
    if let Some(indexes) = case.largest_harmless(&CAUSE, shape::INDEXES) {
        fewer = fewer.setting(shape::INDEXES, indexes);
    }
    vec![no_walk, fewer]
}

pub fn panels(case: &Case<Upserts>) -> Vec<Panel> {
    let stock = case.stock();
    vec![
        where_instructions_go(case).on(stock.basis(&INSTRUCTIONS)),
        cold_and_warm(case).on(stock.basis(&TPS)),
    ]
}

fn where_instructions_go(case: &Case<Upserts>) -> Panel {
    let instructions = |build| Instructions::of(case, &case.params.work(&case.counts(build)));
    let stock = instructions(Build::Stock);
    let text = format!(
        "Stock spends {} of its instructions in the ancestor walk. Ayush Tiwari's profile, of a leaf four \
         levels down, shows 85% of the backend's time there.",
        percent((100.0 * stock.walk / stock.total()).round() / 100.0)
    );
    let parts = ["Ancestor walk", "Routing", "Opening indexes", "The statement itself"];
    let row = |(build, line): (Build, Line)| {
        let Instructions { walk, routing, opening_indexes, statement } = instructions(build);
        (line.label, vec![walk, routing, opening_indexes, statement])
    };
    Panel::bars(
        "Where the instructions go",
        text,
        &parts,
        Unit::Count,
        case.lines().into_iter().map(row).collect(),
    )
}

fn cold_and_warm(case: &Case<Upserts>) -> Panel {
    let row = |(build, line): (Build, Line)| {
        let work = case.params.work(&case.counts(build));
        let cell = |scans: f64| {
            format!("{} in {}", count(scans), Unit::Microseconds.long(microseconds(case, &work, scans), true))
        };
        vec![line.label, cell(work.scans.cold), cell(work.scans.warm)]
    };
    let text = "The cache is private to a connection, and fills on a leaf's first statement. That one costs \
                what stock costs.";
    let head = ["Scans and time", "First statement", "Later ones"];
    Panel::table("A cold and a warm connection", text, &head, case.lines().into_iter().map(row).collect())
}
