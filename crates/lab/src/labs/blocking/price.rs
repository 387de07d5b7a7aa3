//! From a run to its figures, and from those to a severity.

use pgcliff_queue::Nanoseconds;

use super::ddl::statements;
use super::keys::*;
use super::simulate::{Counts, MILLISECOND};
use super::{Blocking, work};
use crate::model::prelude::*;

/// Users notice the first, a pool of connections fills within the second, and the third is an outage.
pub const STALL: Limits = Limits { info: 100.0, warning: 1e3, critical: Some(60e3) };

pub fn in_ms(time: Nanoseconds) -> f64 {
    time as f64 / MILLISECOND as f64
}

pub fn figures(case: &Case<Blocking>, remedy: Remedy, counts: &Counts) -> Figures {
    let (params, outcome) = (case.params.with(remedy), &counts.outcome);
    let reads_rows = statements(&params).iter().any(|ddl| !ddl.tables_read(&params.layout).is_empty());
    let rows = if reads_rows { params.rows as f64 } else { 0.0 };
    let timed = work::basis(rows, rows * params.row_bytes as f64).within(case.exact() == Basis::Exact);
    let counted = Basis::Modelled.within(timed == Basis::Fitted);
    let mut figures = Figures::default();
    figures.put(&STALL_MS, in_ms(outcome.longest_wait()), timed);
    figures.put(&QUEUED_MS, in_ms(outcome.queued), case.modelled());
    figures.put(&WORKED_MS, in_ms(outcome.worked), timed);
    figures.put(&QUERIES_BLOCKED, counts.blocked, counted.within(!counts.is_scaled));
    figures.put(&MOST_WAITING, outcome.most_waiting as f64, counted);
    figures.put(&DEADLOCKED, outcome.deadlocked() as f64, counted);
    figures.put(&ATTEMPTS, outcome.attempts as f64, case.modelled());
    if !outcome.was_given_up {
        figures.put(&MIGRATION_MS, counts.duration / MILLISECOND as f64, timed.within(!counts.is_scaled));
    }
    figures
}

/// Queries that fail, or a migration that never gets through, are serious however short each stall is.
pub fn grade_queue(case: &Case<Blocking>) -> Grade {
    let (stock, counts) = (case.stock(), case.counts(Remedy::Stock));
    let fails = counts.outcome.was_given_up || counts.outcome.deadlocked() > 0;
    let least = if fails { Severity::Warning } else { Severity::Ok };
    Grade::by_metric(STALL.severity(stock.value(&QUEUED_MS)).max(least), &QUEUED_MS, &stock)
}

pub fn grade_work(case: &Case<Blocking>) -> Grade {
    let stock = case.stock();
    Grade::by_metric(STALL.severity(stock.value(&WORKED_MS)), &WORKED_MS, &stock)
}
