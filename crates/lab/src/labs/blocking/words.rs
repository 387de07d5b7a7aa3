//! The lab's answer, advice and panels.

use pgcliff_catalog::LockMode;
use pgcliff_queue::{Activity, MAX_ATTEMPTS};

use super::course::Table;
use super::ddl::{Ddl, statements};
use super::history::{Stretch, stretches};
use super::keys::*;
use super::price::{STALL, in_ms};
use super::simulate::{Traffic, table_of};
use super::{Blocking, QUEUE, WORK};
use crate::format::{Unit, counted, ms};
use crate::model::prelude::*;
use crate::suite::shared::fewer_partitions;

/// "a, b and c".
pub fn listed<'a>(items: impl Iterator<Item = &'a str>) -> String {
    let items: Vec<&str> = items.collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// "reads and writes (also writes to the referenced table)".
pub fn kinds(traffic: &[Traffic]) -> String {
    let own = listed(traffic.iter().filter(|kind| kind.neighbour().is_none()).map(|kind| kind.label()));
    let others = listed(traffic.iter().filter_map(|kind| Some(kind.neighbour()?.label())));
    match (own.is_empty(), others.is_empty()) {
        (_, true) => own,
        (true, false) => format!("writes to {others}"),
        (false, false) => format!("{own} (also writes to {others})"),
    }
}

/// Of the stretches that keep queries out and pass `test`.
fn longest_stall(case: &Case<Blocking>, test: fn(&Stretch) -> bool) -> Option<Stretch> {
    let all = stretches(&Blocking::setup(case, Remedy::Stock), &Traffic::of(&case.params));
    all.into_iter()
        .filter(|stretch| !stretch.kept_out.is_empty() && test(stretch))
        .max_by_key(Stretch::length)
}

pub fn answer(case: &Case<Blocking>, grade: &Grade) -> Answer {
    let (stock, counts) = (case.stock(), case.counts(Remedy::Stock));
    let mut words = match longest_stall(case, |_| true) {
        None => "The migration keeps no query out.".to_owned(),
        Some(worst) if counts.blocked == 0.0 => {
            format!(
                "{} keeps queries out for {}, and none arrives in that time.",
                worst.ddl.title(),
                ms(in_ms(worst.length()))
            )
        }
        Some(worst) => format!(
            "{} stalls {} for up to {}, and holds up {}.",
            worst.ddl.title(),
            kinds(&worst.kept_out),
            ms(stock.value(&STALL_MS)),
            counted(counts.blocked, "query")
        ),
    };
    if let Some(stretch @ Stretch { activity: Activity::Queued(wanted), .. }) =
        longest_stall(case, |stretch| stretch.is_behind_long_query)
    {
        words += &format!(
            " They queue behind it while it waits {} for {} on {}.",
            ms(in_ms(stretch.length())),
            wanted.mode.keywords(),
            table_of(wanted).label()
        );
    }
    words += &failures(case);
    if case.params.operation == Operation::DropPartition && case.params.layout.is_referenced {
        words.insert_str(0, "A referenced partition cannot be dropped until it is detached. ");
    }
    Answer::new(words)
        .resting_on("queue", stock.basis(&QUEUED_MS))
        .resting_on("time", stock.basis(&WORKED_MS))
        .advising(grade.is_cliff().then(|| against_the_queue(case)))
}

fn failures(case: &Case<Blocking>) -> String {
    let (outcome, mut words) = (&case.counts(Remedy::Stock).outcome, String::new());
    if outcome.deadlocked() > 0 {
        words += &format!(" A deadlock ends {}.", counted(outcome.deadlocked() as f64, "query"));
    }
    if outcome.was_given_up {
        words += &format!(" It never gets through, and is given up after {MAX_ATTEMPTS} attempts.");
    } else if outcome.attempts > 1 {
        words += &format!(" It takes {}.", counted(outcome.attempts as f64, "attempt"));
    }
    words
}

/// The fewest remedies that do about as well as all of them.
fn with_remedies(case: &Case<Blocking>) -> String {
    let stall_with = |remedy| {
        let outcome = &case.counts(remedy).outcome;
        if outcome.was_given_up { f64::INFINITY } else { in_ms(outcome.longest_wait()) }
    };
    let least = stall_with(Remedy::Both);
    let is_enough = |remedy: &Remedy| stall_with(*remedy) <= 1.1 * least;
    let remedy = [Remedy::Timeout, Remedy::Safer].into_iter().find(is_enough).unwrap_or(Remedy::Both);
    let (own, best, stall) = (case.params, case.params.with(remedy), stall_with(remedy));
    let timeout = format!("a lock_timeout of {ADVISED_LOCK_TIMEOUT_MS} ms");
    let remedies = [
        (own.lock_timeout_ms != best.lock_timeout_ms).then_some(&*timeout),
        (own.is_safer != best.is_safer).then_some("the safer statements"),
    ];
    // A remedy that changes next to nothing is not worth a sentence.
    if own == best || stall >= stall_with(Remedy::Stock) / 2.0 {
        return String::new();
    }
    let left = if stall == 0.0 { "no query waits".to_owned() } else { format!("the stall is {}", ms(stall)) };
    format!("With {}, {left}.", listed(remedies.into_iter().flatten()))
}

fn against_the_queue(case: &Case<Blocking>) -> Advice {
    let timeout = Advice::new(
        format!(
            "Set lock_timeout to {ADVISED_LOCK_TIMEOUT_MS} ms, and run a statement that fails again after a pause."
        ),
        "The migration then ends later, and never if long queries keep overlapping.",
    );
    let cure = case
        .if_it_cures(&QUEUE, timeout.clone().setting(LOCK_TIMEOUT, ADVISED_LOCK_TIMEOUT_MS))
        .or_else(|| {
            let words = "Use the safer statements, which ask for weaker locks on the table.".to_owned();
            case.if_it_cures(&QUEUE, Advice { words, ..safer_statements(case)? }.setting(SAFER, true))
        });
    cure.unwrap_or_else(|| {
        if !case.params.layout.is_referenced {
            return timeout;
        }
        Advice::new(
            "A write to the referencing table locks that first and this table second, and the statement does the \
             opposite. So LOCK the referencing table first, in the same transaction and under a lock_timeout.",
            "Queries on it then wait for the whole statement.",
        )
    })
}

/// None if there are none, or they are being run already.
fn safer_statements(case: &Case<Blocking>) -> Option<Advice> {
    let safer = Some(case.params.with(Remedy::Safer)).filter(|safer| *safer != case.params)?;
    let titles: Vec<&str> = statements(&safer).into_iter().map(Ddl::title).collect();
    Some(Advice::new(
        format!("Run {} instead.", titles.join(", then ")),
        "Each needs a transaction of its own, so others see the change in steps, and it takes longer in all.",
    ))
}

/// It comes second, and so also ends the answer with what the remedies leave.
pub fn on_its_work(case: &Case<Blocking>, grade: &Grade) -> Answer {
    let stall = longest_stall(case, |stretch| stretch.activity == Activity::Working);
    let Some(Stretch { ddl, .. }) = stall.filter(|_| grade.is_cliff()) else {
        return Answer::new(with_remedies(case));
    };
    let read = ddl.tables_read(&case.params.layout);
    let mut words =
        format!("{} keeps queries out while it works, for about {}", ddl.title(), ms(grade.figure.value));
    if !read.is_empty() && case.params.rows > 0 {
        words += &format!(", and reads every row of {}", listed(read.iter().map(|table| table.label())));
    }
    let words = format!("{words}. {}", with_remedies(case));
    Answer::new(words.trim_end()).resting_on("time", grade.figure.basis).advising([against_the_work(case)])
}

fn against_the_work(case: &Case<Blocking>) -> Advice {
    let safer = safer_statements(case);
    if let Some(cure) = safer.clone().and_then(|advice| case.if_it_cures(&WORK, advice.setting(SAFER, true)))
    {
        return cure;
    }
    let worked = |remedy| in_ms(case.counts(remedy).outcome.worked);
    if let Some(advice) = safer.filter(|_| worked(Remedy::Stock) - worked(Remedy::Safer) >= STALL.info) {
        let left = ms(worked(Remedy::Safer));
        return Advice {
            price: format!("{} They still stall queries for about {left}.", advice.price),
            ..advice
        };
    }
    match case.params.operation {
        Operation::Rewrite => Advice::new(
            "Add a column of the new type, fill it in batches, and swap the two.",
            "A trigger must keep them equal meanwhile, and each index on it is built again.",
        ),
        Operation::DetachPartition | Operation::DropPartition if case.params.layout.is_referenced => {
            Advice::new(
                "Drop the foreign key, or partition the referencing table alike and keep one key between each pair of \
             partitions, so that no DETACH has to search it.",
                "Without a key onto the whole table, the job must add one for each new pair.",
            )
        }
        operation if operation.is_on_one_partition() => Advice::new(
            "Give the table fewer indexes and foreign keys, or run this at a quiet hour.",
            "Each partition has its own copy of every one.",
        ),
        _ => {
            let words =
                "The statement changes every partition while it holds them all, so drop old partitions.";
            fewer_partitions(
                case,
                &WORK,
                Advice::new(words, "Their rows are gone unless you archive them first."),
            )
        }
    }
}

pub fn panels(case: &Case<Blocking>) -> Vec<Panel> {
    let mut panels =
        vec![where_the_stall_comes_from(case), locks("What it locks", &case.params).on(case.exact())];
    let safer = case.params.with(Remedy::Safer);
    panels.extend(
        (safer != case.params).then(|| locks("What the safer statements lock", &safer).on(case.exact())),
    );
    panels
}

fn where_the_stall_comes_from(case: &Case<Blocking>) -> Panel {
    let row = |(remedy, line): (Remedy, Line)| {
        let figures = case.figures(remedy, Wanted::Cheap);
        let label = Blocking::experiment(&case.scenario).filter(|_| remedy == Remedy::Stock);
        let parts = vec![figures.get(&QUEUED_MS)?.value, figures.value(&WORKED_MS)];
        Some((label.map_or(line.label, str::to_owned), parts))
    };
    let text = "lock_timeout bounds the wait, but not the work. The safer statements move the work out from under \
                the lock, but most still wait for a strong one. Each part is the longest of any attempt.";
    let (parts, rows) =
        (["Waiting for a lock", "Working under it"], case.lines().into_iter().filter_map(row));
    Panel::bars("Where the stall comes from", text, &parts, Unit::Milliseconds, rows.collect())
        .on(case.stock().basis(&WORKED_MS))
}

fn blocked_by(mode: LockMode) -> &'static str {
    match [LockMode::AccessShare, LockMode::RowExclusive].map(|weak| mode.conflicts_with(weak)) {
        [true, _] => "reads and writes",
        [false, true] => "only writes",
        [false, false] => "only DDL",
    }
}

fn locks(title: &str, params: &Params) -> Panel {
    let mut rows = Vec::new();
    for ddl in statements(params) {
        let read = ddl.tables_read(&params.layout);
        for (number, (table, mode)) in ddl.strongest_locks(&params.layout).into_iter().enumerate() {
            let statement = if number == 0 { ddl.title() } else { "" };
            let is_one = ddl.is_for_each_partition() && table == Table::Partitions;
            let name = if is_one { "each partition in turn" } else { table.label() };
            let scans = if read.contains(&table) { "yes" } else { "no" };
            rows.push([statement, name, mode.keywords(), blocked_by(mode), scans].map(str::to_owned).into());
        }
    }
    let text =
        "The strongest lock on each table, but for ACCESS SHARE. It is kept until the statement commits.";
    Panel::table(title, text, &["Statement", "On", "Lock", "Blocks", "Scans"], rows)
}
