//! The lab's answer, advice and panels. An import's finding is made of the same sentences.

use pgcliff_catalog::Version;
use pgcliff_memory::caches::{IDLE_BYTES, Store};

use super::keys::*;
use super::price::{Holding, Pool};
use super::{CAUSE, Connections, life};
use crate::format::{Unit, bytes, counted, percent, whole};
use crate::model::prelude::*;
use crate::model::server::{PLAN_CACHE_MODE, PlanCacheMode};
use crate::suite::shared::pruning;

const GIBIBYTE: u64 = 1 << 30;
/// A remedy is named only if it saves this share of a connection.
const WORTH_NAMING: f64 = 0.05;

/// What a connection's memory is made of, in the order in which it is drawn.
pub const PARTS: [(Tone, &str); 7] = [
    (Tone::Grey, "The process itself"),
    (Tone::Purple, "Partition descriptors"),
    (Tone::Blue, "Tables"),
    (Tone::Sky, "Indexes"),
    (Tone::Green, "Statistics"),
    (Tone::Amber, "Prepared plans"),
    (Tone::Stock, "Planning and running"),
];

/// The bytes of each of [`PARTS`]. What contexts have spare is nearly all the indexes'.
pub fn parts(each: &Holding) -> [f64; 7] {
    let of = |store| each.load.of(store) as f64;
    let spare = (each.load.resident_bytes() - each.load.cache_bytes()) as f64 - of(Store::Plans);
    let indexes_spare = spare.min(of(Store::Indexes));
    [
        IDLE_BYTES as f64 + of(Store::Other),
        of(Store::Descriptors) + spare - indexes_spare,
        of(Store::Tables),
        of(Store::Indexes) + indexes_spare,
        of(Store::Statistics),
        of(Store::Plans),
        each.working_bytes,
    ]
}

/// Memory is sold in powers of two.
pub fn machine(pool: &Pool) -> String {
    if pool.memory.is_multiple_of(GIBIBYTE) {
        format!("{} GiB", whole(pool.memory / GIBIBYTE))
    } else {
        bytes(pool.memory as f64)
    }
}

/// `subject` starts a sentence about one connection.
pub fn sizes(subject: &str, pool: &Pool, each: &Holding) -> String {
    let plans = match each.load.of(Store::Plans) {
        0 => String::new(),
        plans => format!(", of which {} is prepared plans", bytes(plans as f64)),
    };
    let whose = if pool.is_supposed { "a supposed" } else { "the machine's" };
    format!(
        "{subject} keeps about {}{plans}, and reaches {} in its largest statement. A pool of {} keeps {}, and takes up \
         to {}: {} of {whose} {}.{}",
        bytes(each.kept()),
        bytes(each.peak()),
        whole(pool.connections),
        bytes(pool.connections as f64 * each.kept()),
        bytes(pool.bytes(each)),
        percent(pool.share(each)),
        machine(pool),
        if pool.is_supposed { " The setting \u{201C}memory\u{201D} says what yours has." } else { "" }
    )
}

pub fn is_worth_naming(before: &Holding, saved: f64) -> bool {
    saved >= WORTH_NAMING * before.peak()
}

pub fn smaller_pool(pool: &Pool, each: &Holding) -> Advice {
    let price =
        "Clients then queue for a connection. A lower max_connections would also shrink the lock table.";
    match pool.harmless(each) {
        0 => Advice::new(
            "Even one such connection takes a quarter of the machine, so it needs more memory.",
            "That costs money.",
        ),
        most => {
            let words = format!(
                "Keep at most {} open, behind a pooler: that is {}.",
                counted(most as f64, "connection"),
                bytes(most as f64 * each.peak())
            );
            Advice::new(words, price).setting(CONNECTIONS, Some(most))
        }
    }
}

/// None where the version lacks the setting, or where it saves little.
pub fn custom_plans(version: Version, pool: &Pool, each: &Holding, without: &Holding) -> Option<Advice> {
    let words = format!(
        "plan_cache_mode = force_custom_plan builds no generic plan, and brings the pool to {}.",
        bytes(pool.bytes(without))
    );
    let advice =
        Advice::new(words, "Every run is then planned afresh, and opens the partitions of its own values.");
    let cures = pool.severity(without) == Severity::Ok;
    (version >= Version::V12 && is_worth_naming(each, each.peak() - without.peak()))
        .then(|| if cures { advice.setting(PLAN_CACHE_MODE, PlanCacheMode::ForceCustomPlan) } else { advice })
}

pub const INDEX_PRICE: &str = "The queries that used them get slower.";

pub fn recycling() -> Advice {
    Advice::new(
        format!("Have the pooler replace old connections: a new one starts at {}.", bytes(IDLE_BYTES as f64)),
        "Its first queries plan more slowly, and one that is not pruned fills it again at once.",
    )
}

pub fn answer(case: &Case<Connections>, grade: &Grade) -> Answer {
    let (pool, each) = (Pool::of(&case.scenario), case.counts(Build::Stock));
    let subject = match case.params.leaves_touched {
        leaves if leaves == case.scenario.get(shape::PARTITIONS) => {
            "A connection that has read every table".to_owned()
        }
        leaves => format!("A connection that has read {} of each table", counted(leaves as f64, "partition")),
    };
    Answer::new(sizes(&subject, &pool, &each))
        .resting_on("memory", grade.figure.basis)
        .advising(if grade.is_cliff() { advice(case, &pool, &each) } else { Vec::new() })
}

fn with_custom_plans(case: &Case<Connections>) -> Holding {
    *case.setting(PLAN_CACHE_MODE, PlanCacheMode::ForceCustomPlan).counts(Build::Stock)
}

fn pruned(case: &Case<Connections>) -> Holding {
    *case.setting(LEAVES_TOUCHED, Some(1)).counts(Build::Stock)
}

fn with_half_the_indexes(case: &Case<Connections>) -> (u64, Holding) {
    let half = case.scenario.get(shape::INDEXES).div_ceil(2);
    (half, *case.setting(shape::INDEXES, half).counts(Build::Stock))
}

/// The advice with its change if that cures, and as words alone if it only helps.
fn curing_or_helping(case: &Case<Connections>, advice: Advice) -> Advice {
    case.if_it_cures(&CAUSE, advice.clone()).unwrap_or(Advice { change: None, ..advice })
}

fn advice(case: &Case<Connections>, pool: &Pool, each: &Holding) -> Vec<Advice> {
    let helps = |other: &Holding| is_worth_naming(each, each.peak() - other.peak());
    let mut advice = vec![smaller_pool(pool, each)];
    advice.extend(custom_plans(case.version(), pool, each, &with_custom_plans(case)));
    let pruned = pruned(case);
    if helps(&pruned) {
        let words = format!(
            "{} With one partition open in each table the pool is {}.",
            pruning::WORDS,
            bytes(pool.bytes(&pruned))
        );
        advice.push(curing_or_helping(
            case,
            Advice::new(words, pruning::PRICE).setting(LEAVES_TOUCHED, Some(1)),
        ));
        advice.push(recycling());
    }
    let (indexes, leaner) = with_half_the_indexes(case);
    if helps(&leaner) {
        let words = format!(
            "Drop the indexes that are not needed: with {} the pool is {}.",
            counted(indexes as f64, "index"),
            bytes(pool.bytes(&leaner))
        );
        advice
            .push(curing_or_helping(case, Advice::new(words, INDEX_PRICE).setting(shape::INDEXES, indexes)));
    }
    advice
}

pub fn panels(case: &Case<Connections>) -> Vec<Panel> {
    let (each, (indexes, leaner)) = (*case.counts(Build::Stock), with_half_the_indexes(case));
    let others = [
        ("Pruned to one partition".to_owned(), pruned(case)),
        (format!("With {}", counted(indexes as f64, "index")), leaner),
        ("With force_custom_plan".to_owned(), with_custom_plans(case)),
    ];
    let different = others.into_iter().filter(|(_, other)| *other != each);
    let rows = [("As it is".to_owned(), each)].into_iter().chain(different);
    let ancestors = match life(case).ancestors().cache_bytes() {
        0 => "The proposed ancestor cache would add nothing: one ancestor fits the entry that an index has."
            .to_owned(),
        added => format!(
            "The proposed ancestor cache would add {}, once an upsert has gone to each open leaf.",
            bytes(added as f64)
        ),
    };
    let panel = Panel::bars(
        "Where one connection's memory goes",
        format!("Only planning and running is ever given back. {ancestors}"),
        &PARTS.map(|(_, label)| label),
        Unit::Bytes,
        rows.map(|(label, holding)| (label, parts(&holding).into())).collect(),
    );
    vec![panel.on(case.stock().basis(&PEAK_BYTES))]
}
