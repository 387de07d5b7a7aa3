//! The lab's answer and advice, and the tables that compare the policies.

use super::forecast::Forecast;
use super::keys::*;
use super::price::peak_ratio;
use super::{INFO, Splits};
use crate::format::{Unit, count, counted, significant, times, whole};
use crate::model::prelude::*;

/// What stock's policy is called after a build that stock does not have.
pub const RANDOMISED_BUILD: &str = "Randomised build";
/// The size of each run of the scorecard.
pub const SCORECARD_ROWS: u64 = 300_000;
/// A policy is worth naming if its peak is below this share of stock's.
const WORTH_NAMING: f64 = 0.95;
/// A peak below this, over the mean, would read as once the mean.
const LEVEL: f64 = 1.1;

/// The forecast, where there is one, and then what the run showed.
pub fn answer(case: &Case<Splits>, grade: &Grade, shown: &[Measured]) -> Answer {
    let mut answer = of_the_run(&case.params, grade, shown);
    if let Some(forecast) = Forecast::of(case) {
        answer.words = format!("{} {}", forecast.headline(), answer.words);
        answer = answer.resting_on("forecast", forecast.basis());
    }
    if case.params.stock.keys.kind.is_uniformly_random() {
        answer.words += " Waves aside, random keys cost WAL and reads all the time: see Index writes.";
    }
    answer.advising(if grade.is_cliff() { advice(case) } else { Vec::new() })
}

fn of_the_run(params: &Params, grade: &Grade, shown: &[Measured]) -> Answer {
    let stock = &shown[0].figures;
    let mode = if params.is_exact() { "pages, exact mode" } else { "pages, statistical mode" };
    let Some(peak) = stock.get(&WAVE_PEAK).map(|peak| peak.value.round()) else {
        let leaves = counted(stock.value(&LEAF_PAGES).round(), "leaf page");
        let words = format!("The index has {leaves}. The chart needs at least one full window of inserts.");
        return Answer::new(words).resting_on(mode, stock.basis(&LEAF_PAGES));
    };
    let height = match peak_ratio(stock) {
        ..LEVEL => "which is about their mean rate".to_owned(),
        ratio => format!("{} their mean rate", times(ratio)),
    };
    let words = format!(
        "Up to {}, leaf splits peak at {} per {}, {height}.",
        counted(params.rows as f64, "row"),
        count(peak),
        counted(params.window as f64, "insert")
    );
    let mut answer = Answer::new(words).resting_on(mode, stock.basis(&LEAF_PAGES));
    match flattest(shown).map(|best| (best.variant.label, best.figures.value(&WAVE_PEAK).round())) {
        Some((label, lowest)) if lowest < WORTH_NAMING * peak => {
            answer.words += &format!(" {label} lowers the peak to {}.", count(lowest));
            answer = answer.resting_on("policy", Basis::Reconstructed);
        }
        Some(_) if params.bulk_rows > 0 && grade.is_cliff() => {
            answer.words += " No split policy lowers the first wave after a build.";
        }
        Some(_) => answer.words += " No policy does much better.",
        None => {}
    }
    answer
}

/// The naive policy was withdrawn, so it is never the one to recommend.
fn flattest(shown: &[Measured]) -> Option<&Measured> {
    let fixes =
        shown.iter().filter(|run| !matches!(Policy::named(run.variant.key), Policy::Stock | Policy::Naive));
    fixes.min_by(|a, b| a.figures.value(&WAVE_PEAK).total_cmp(&b.figures.value(&WAVE_PEAK)))
}

fn advice(case: &Case<Splits>) -> Vec<Advice> {
    let mut ordered = Advice::new(
        "Time-ordered keys such as uuidv7() have no waves.",
        "Such a key shows when its row was made, and all inserts meet on one page.",
    );
    if case.setting(KEYS, Keys::Uuid7).params.validate().is_ok() {
        ordered = ordered.setting(KEYS, Keys::Uuid7);
    }
    let later = Advice::new(
        "A lower fillfactor at the next REINDEX puts the first wave off, and widens it.",
        "The index is larger until then, and the wave still comes.",
    );
    vec![ordered, later]
}

fn head<'a>(first: &'a str, runs: &[Measured]) -> Vec<&'a str> {
    [first].into_iter().chain(runs.iter().map(|run| run.variant.label)).collect()
}

/// The mean of a metric's values, with their standard deviation if there are several.
fn spread(unit: Unit, values: &[f64]) -> String {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let deviation = (squares / (values.len() as f64 - 1.0)).sqrt();
    let (text, (multiple, _)) = match unit {
        Unit::Count => (significant(mean, if mean < 1.0 { 2 } else { 3 }), unit.multiple(1.0)),
        _ => (unit.short(mean, 3), unit.multiple(mean)),
    };
    match values.len() {
        0 => "–".to_owned(),
        1 => text,
        _ => format!("{text} ± {}", significant(deviation / multiple, 1)),
    }
}

/// Each of `further_seeds` has the policies of `shown`, in the same order.
pub fn policies(params: &Params, shown: &[Measured], further_seeds: &[Vec<Measured>]) -> Panel {
    let seeds: Vec<&[Measured]> =
        [shown].into_iter().chain(further_seeds.iter().map(Vec::as_slice)).collect();
    let row = |metric: &Metric| {
        let cell = |policy: usize| {
            let figures = seeds.iter().filter_map(|runs| runs[policy].figures.get(metric));
            spread(metric.unit, &figures.map(|figure| figure.value).collect::<Vec<_>>())
        };
        [metric.label.to_owned()].into_iter().chain((0..shown.len()).map(cell)).collect()
    };
    let over = match params.seeds {
        1 => "One seed; raise \u{201C}Seeds to compare\u{201D} for the spread.".to_owned(),
        seeds => format!("Mean and standard deviation over {seeds} seeds."),
    };
    let text = format!(
        "{over} Fill is averaged over the windows, since it swings with the wave. Latency is of a transaction \
         of {}. Every column but stock's is reconstructed.",
        counted(params.batch as f64, "row")
    );
    let rows = INFO.metrics.iter().filter(|metric| metric.can_be_plotted()).map(row).collect();
    let mut head = head("Measure", shown);
    if params.has_randomised_build() {
        head[1] = RANDOMISED_BUILD;
    }
    Panel::table("The policies side by side", text, &head, rows)
}

/// `by_keys` has the policies' runs for each kind of key in turn. None if it is empty.
pub fn scorecard(by_keys: &[Vec<Measured>]) -> Option<Panel> {
    let cell = |Measured { figures, .. }: &Measured| {
        format!(
            "{} · {} · {}",
            significant((figures.value(&WAVE_CV) * 100.0).round() / 100.0, 2),
            Unit::Percent.short(figures.value(&LEAF_FILL), 2),
            Unit::Bytes.short(figures.value(&HIGH_KEY_BYTES), 2)
        )
    };
    let row = |(keys, runs): (&Keys, &Vec<Measured>)| {
        [keys.label().to_owned()].into_iter().chain(runs.iter().map(cell)).collect()
    };
    let text = format!("Variation of splits · leaf fill · mean high key, at {} rows.", whole(SCORECARD_ROWS));
    let rows = Keys::ALL.iter().zip(by_keys).map(row).collect();
    Some(Panel::table("Scorecard", text, &head("Keys", by_keys.first()?), rows).on(Basis::Reconstructed))
}
