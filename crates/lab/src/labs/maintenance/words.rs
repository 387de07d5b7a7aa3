//! The lab's answer, advice and panels.

use super::keys::*;
use super::price::{Parts, Priced, Repayment};
use super::simulate::index_growth;
use super::{Maintenance, STATEMENT, WHOLE_OPERATION};
use crate::format::{Unit, bytes, change, count, counted, ms, significant};
use crate::model::prelude::*;
use crate::suite::shared::fewer_partitions;

pub fn answer(case: &Case<Maintenance>, grade: &Grade) -> Answer {
    let (stock, figures) = (Priced::of(case, Build::Stock), case.stock());
    let (time, read) = (ms(stock.ms.total()), counted(stock.work.rows_examined(), "catalog row"));
    let by_index = || change(stock.ms.total(), Priced::of(case, Build::Indexed).ms.total());
    let mut words = match case.params.operation {
        Operation::Reparent => {
            format!("One ATTACH and DETACH take about {time}. {}", cost_of_the_cache(case))
        }
        Operation::CreateConstraints => {
            format!(
                "Making these tables takes about {time}. The index on confrelid changes that by {}.",
                by_index()
            )
        }
        operation if operation.truncates() => match grade.unexamined {
            Some(left_out) => format!("The catalog work takes about {time} and reads {read}. {left_out}"),
            None => format!(
                "This takes about {time} and reads {read}. The index on confrelid leaves it unchanged."
            ),
        },
        _ => format!(
            "These statements take about {time} and read {read}. The index on confrelid changes the time by {}.",
            by_index()
        ),
    };
    if stock.work.steps.len() as f64 * stock.work.repeats > 1.0 {
        words += &format!(" Stock's slowest statement takes about {}.", ms(stock.slowest_statement()));
    }
    let for_import =
        format!("The slowest statement that adds a partition takes about {}.", ms(stock.slowest_statement()));
    Answer { words_for_import: Some(for_import), ..Answer::new(words) }
        .resting_on("counts", figures.basis(&SCANS))
        .resting_on("time", figures.basis(&MS))
        .advising(grade.is_cliff().then(|| advice(case, &stock)))
}

fn cost_of_the_cache(case: &Case<Maintenance>) -> String {
    let repayment = Repayment::of(case);
    if repayment.added_ms <= 0.0 {
        return "The ancestor cache adds nothing.".to_owned();
    }
    let mut words = format!("The ancestor cache adds {}", ms(repayment.added_ms));
    if Priced::of(case, Build::Cached).work.resets_caches() {
        words += " and resets the caches";
    }
    match repayment.break_even().map(|upserts| significant(upserts, 2)).as_deref() {
        Some("1") => words += ", which one upsert repays",
        Some(upserts) => words += &format!(", which about {upserts} upserts repay"),
        None => {}
    }
    words + "."
}

fn advice(case: &Case<Maintenance>, stock: &Priced) -> Advice {
    let in_steps = |words| {
        Advice::new(words, "Others then see the change in steps, unless one transaction holds every lock.")
    };
    match case.params.operation {
        operation if operation.truncates() => {
            fewer_tables(case, &STATEMENT, in_steps("Truncate fewer tables in one statement."))
        }
        Operation::Reparent if stock.ms.scanning < stock.ms.statements => {
            fewer_partitions(case, &STATEMENT, in_steps("Move single leaves, or smaller subtrees."))
        }
        _ => {
            let words = format!(
                "Each such statement holds its locks while it reads all {} rows of pg_constraint, so drop old \
                 partitions.",
                count(stock.work.first().constraint_rows as f64)
            );
            let price = "Their rows are gone unless you archive them first. A lock_timeout keeps the statement from \
                         stalling others while it waits, but does not shorten it.";
            fewer_partitions(case, &STATEMENT, Advice::new(words, price))
        }
    }
}

fn fewer_tables(case: &Case<Maintenance>, cause: &Cause, advice: Advice) -> Advice {
    match case.largest_harmless(cause, N) {
        Some(tables) => advice.setting(N, tables),
        None => advice,
    }
}

pub fn on_its_length(case: &Case<Maintenance>, grade: &Grade) -> Answer {
    let wait = case.params.operation.stalls_like().map_or(String::new(), |operation| {
        format!(
            "Behind a long query it stalls all others for as long as that runs: see `{}`.",
            operation.usual_link()
        )
    });
    if !grade.is_cliff() {
        return Answer::new(wait);
    }
    let advice =
        Advice::new("Split the job, and run a part in each maintenance window.", "It takes no less in all.");
    let words_for_import = Some(format!("The whole operation takes about {}.", ms(grade.figure.value)));
    let words = format!("That is long enough to need a maintenance window. {wait}");
    Answer { words_for_import, ..Answer::new(words.trim_end()) }.advising([fewer_tables(
        case,
        &WHOLE_OPERATION,
        advice,
    )])
}

pub fn panels(case: &Case<Maintenance>) -> Vec<Panel> {
    let own = match case.params.operation {
        Operation::Reparent => repayment(case),
        Operation::CreateConstraints => Some(write_cost(case)),
        _ => None,
    };
    let mut panels = vec![where_time_goes(case).on(case.stock().basis(&MS))];
    panels.extend(own.map(|panel| panel.on(Basis::Reconstructed)));
    panels.push(published_groups(case).on(Basis::Fitted));
    panels
}

fn where_time_goes(case: &Case<Maintenance>) -> Panel {
    let parts = [
        "Scanning pg_constraint",
        "The statements themselves",
        "Invalidating indexes",
        "Reloading after a reset",
        "Index entries",
    ];
    let row = |(build, line): (Build, Line)| {
        let Parts { scanning, statements, invalidating, reloading, index_entries } =
            Priced::of(case, build).ms;
        (line.label, vec![scanning, statements, invalidating, reloading, index_entries])
    };
    let text = match case.params.operation {
        Operation::Reparent => {
            "The cache's cost is a line with a step. A commit of more than 4,096 messages overflows the ring, \
             the backend discards its caches, and the next statement reloads every index below."
        }
        Operation::TruncateCascade => {
            "Each round reads the whole catalog, and compares every foreign key with the growing list of \
             tables. Down a chain that is cubic."
        }
        _ => "A full scan costs the same whether it finds anything or not.",
    };
    let rows = case.lines().into_iter().map(row).collect();
    Panel::bars("Where the time goes", text, &parts, Unit::Milliseconds, rows)
}

fn named_rows<const N: usize>(rows: [(&str, String); N]) -> Vec<Vec<String>> {
    rows.map(|(name, value)| vec![name.to_owned(), value]).into()
}

fn repayment(case: &Case<Maintenance>) -> Option<Panel> {
    let repayment = Repayment::of(case);
    let upserts = significant(repayment.break_even()?, 2);
    let enough = if upserts == "1" { "one upsert runs".to_owned() } else { format!("{upserts} upserts run") };
    let text = format!(
        "The cache pays if more than {enough} for each ATTACH and DETACH of this subtree. Moving \
         a single leaf adds next to nothing."
    );
    let rows = named_rows([
        ("Added to ATTACH and DETACH", ms(repayment.added_ms)),
        ("Saved on each upsert", ms(repayment.saved_us / 1000.0)),
        ("Upserts to break even", upserts),
    ]);
    Some(Panel::table("Is the cache worth it?", text, &["Ancestor cache", "Here"], rows))
}

fn write_cost(case: &Case<Maintenance>) -> Panel {
    let (stock, indexed) = (case.stock(), case.figures(Build::Indexed, Wanted::Cheap));
    let written = Priced::of(case, Build::Indexed).work.rows_inserted();
    let rows = named_rows([
        ("Instructions", change(stock.value(&INSTRUCTIONS), indexed.value(&INSTRUCTIONS))),
        ("WAL", change(stock.value(&WAL_BYTES), indexed.value(&WAL_BYTES))),
        ("Index growth", bytes(index_growth(written, true))),
        ("The same without deduplication", bytes(index_growth(written, false))),
    ]);
    let text = "Instructions and WAL are a one-point calibration of the cost per index entry, on the published \
                100,000 constraints. The sizes are from our own B-tree. Drops are not priced.";
    Panel::table("The index's write cost", text, &["With the index", "Here"], rows)
}

fn published_groups(case: &Case<Maintenance>) -> Panel {
    let row = |operation: &Operation| {
        let case = case.setting(OPERATION, *operation);
        let (stock, indexed) = (case.stock(), case.figures(Build::Indexed, Wanted::Cheap));
        let instructions = stock.get(&INSTRUCTIONS)?.value;
        Some(vec![
            operation.label().to_owned(),
            count(stock.value(&SCANS)),
            Unit::Count.short(instructions, 2),
            change(instructions, indexed.value(&INSTRUCTIONS)),
        ])
    };
    let text = format!("Beside a catalog of {} rows.", count(case.subject().census().rows().total() as f64));
    let rows =
        Operation::ALL.iter().filter(|operation| operation.is_published_group()).filter_map(row).collect();
    Panel::table(
        "The six published groups",
        text,
        &["Group", "Scans", "Instructions", "With the index"],
        rows,
    )
}
