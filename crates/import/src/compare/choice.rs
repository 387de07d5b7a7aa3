//! The limits that rule a design out, and the choice among the rest.
//!
//! A limit is a warning or worse that no setting lowers. Of the designs that meet the fewest, the plainest wins: the
//! one that changes no key, then the one that needs no setting, then the one with the fewest partitions.

use pgcliff_lab::Severity;
use pgcliff_lab::format::{bytes, count, counted, percent};
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::system::{Concern, Standing};

use super::figures::Figures;
use super::subject::Subject;
use super::{Built, Candidate};
use crate::audit::{Audit, title_of};
use crate::importer::place;
use crate::workload::Review;

/// Chosen. A vacuum or an index build of so many rows takes minutes, and is done a partition at a time.
const MOST_ROWS_IN_A_PARTITION: f64 = 100e6;
/// Chosen. Each leaves a dead row, and an entry in every index, for vacuum to remove.
const MOST_ROWS_DELETED_A_DAY: f64 = 500e3;
/// Chosen, as a share of the retention.
const MOST_EXPIRED: f64 = 0.25;

pub(super) struct Limit {
    /// The same for the same limit in every design. For a finding it is its id.
    pub id: String,
    pub severity: Severity,
    pub text: String,
    is_own: bool,
}

impl Limit {
    fn new(id: &str, severity: Severity, text: String) -> Limit {
        Limit { id: id.to_owned(), severity, text, is_own: true }
    }

    pub fn refusal(why: &str) -> Limit {
        Limit::new("refused", Severity::Critical, format!("The server would refuse it: {why}."))
    }
}

fn broken_queries(review: &Review, present: &Review) -> Option<Limit> {
    let pairs = review.entries().iter().zip(present.entries());
    let broken: Vec<_> = pairs
        .filter(|(now, before)| now.error.is_some() && before.error.is_none())
        .map(|(now, _)| now)
        .collect();
    let first = broken.first()?;
    let why = first.why.split_once(": ").map_or(&*first.why, |(_, why)| why);
    let text = format!(
        "It breaks {}. At {}: {why}",
        counted(broken.len() as f64, "query"),
        place(&first.query.file, first.query.line)
    );
    Some(Limit::new("broken_queries", Severity::Critical, text))
}

fn on_rows(subject: &Subject, figures: &Figures) -> Vec<Limit> {
    let (rows, retention) = (figures.rows, subject.retention_days as f64);
    let warning = |id, text| Limit::new(id, Severity::Warning, text);
    let short = rows.days_covered.filter(|days| days.ceil() < retention).map(|days| {
        let text = format!(
            "Its partitions hold {}, of a retention of {}.",
            counted(days.round(), "day"),
            count(retention)
        );
        Limit::new("retention", Severity::Critical, text)
    });
    let deleted = (rows.deleted_a_day >= MOST_ROWS_DELETED_A_DAY).then(|| {
        let rows = counted(rows.deleted_a_day, "row");
        warning(
            "deleted_rows",
            format!("With no partition to drop, the retention job has to DELETE {rows} a day."),
        )
    });
    let large = (rows.in_a_partition >= MOST_ROWS_IN_A_PARTITION).then(|| {
        let rows = counted(rows.in_a_partition, "row");
        warning(
            "partition_rows",
            format!("Each vacuum and index build has {rows} to go through, and no query prunes to fewer."),
        )
    });
    let reads = figures.inserts.as_ref().filter(|price| price.severity >= Severity::Warning).map(|price| {
        let [(_, size), (_, reads), _] = price.figures;
        let (size, buffers, reads) = (bytes(size.value), bytes(price.buffer_bytes as f64), counted(reads.value, "page"));
        warning("index_reads", format!("Its {size} of index on random keys outgrow {buffers} of buffers, so inserts read {reads} a second."))
    });
    let expired = (rows.expired_days > 1.0 && rows.expired_days > MOST_EXPIRED * retention).then(|| {
        let share = percent(rows.expired_days / retention);
        warning(
            "expired_rows",
            format!(
                "A partition is dropped only when all of it has expired, which keeps up to {share} more rows."
            ),
        )
    });
    [short, deleted, large, reads, expired].into_iter().flatten().collect()
}

fn told(concern: &Concern) -> String {
    format!("{}. {}", title_of(&concern.cause), concern.gist())
}

/// The worst first.
pub(super) fn limits(subject: &Subject, figures: &Figures, audit: &Audit, present: &Review) -> Vec<Limit> {
    let tasks = audit.tasks(true).into_iter().chain(audit.tasks(false));
    let findings = tasks
        .flat_map(|task| task.concerns)
        .filter(|concern| !matches!(concern.standing, Standing::Accepted(_)));
    let findings = findings.map(|concern| Limit {
        id: concern.id(),
        severity: concern.with_settings.unwrap_or(concern.finding.severity),
        text: told(concern),
        is_own: subject.is_concerned_by(concern),
    });
    let all =
        broken_queries(&audit.review, present).into_iter().chain(on_rows(subject, figures)).chain(findings);
    let mut limits: Vec<Limit> = all.filter(|limit| limit.severity >= Severity::Warning).collect();
    limits.sort_by_key(|limit| std::cmp::Reverse(limit.severity));
    limits
}

/// In the order in which they count. Less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    critical_limits: usize,
    limits: usize,
    changed_keys: usize,
    settings: usize,
    partitions: u64,
}

/// The findings that it takes a setting to lower.
fn settled(candidate: &Candidate) -> impl Iterator<Item = &Concern> {
    let concerns = candidate.built.iter().flat_map(|built| &built.audit.report.concerns);
    concerns.filter(|concern| concern.with_settings.is_some())
}

fn rank(candidate: &Candidate) -> Option<Rank> {
    candidate.built.as_ref().map(|_| Rank {
        critical_limits: candidate.limits.iter().filter(|limit| limit.severity == Severity::Critical).count(),
        limits: candidate.limits.len(),
        changed_keys: candidate.script.keys.len(),
        settings: settled(candidate).count(),
        partitions: candidate.design.partitions(),
    })
}

fn against(loser: &Candidate, winner: Option<&Candidate>) -> (Outcome, String) {
    let is_shared = |limit: &Limit| {
        winner
            .iter()
            .flat_map(|winner| &winner.limits)
            .any(|other| other.id == limit.id && other.severity >= limit.severity)
    };
    if let Some(limit) = loser.limits.iter().find(|limit| !is_shared(limit)) {
        return (Outcome::Cliff(limit.severity), format!("Ruled out. {}", limit.text));
    }
    let lesser = match rank(loser).zip(winner.and_then(rank)) {
        Some((own, best)) if own.changed_keys > best.changed_keys => {
            format!("changes a key. {}", loser.script.keys[0])
        }
        Some((own, best)) if own.settings > best.settings => {
            let known: Vec<String> = winner.into_iter().flat_map(settled).map(Concern::id).collect();
            let further = settled(loser).find(|concern| !known.contains(&concern.id()));
            format!("it takes a setting to clear this. {}", further.map(told).unwrap_or_default())
        }
        Some((own, best)) if own.partitions > best.partitions => {
            "has more partitions to make and to drop.".to_owned()
        }
        _ => "comes later in the list.".to_owned(),
    };
    (own_outcome(loser), format!("It meets no further limit, but {lesser}"))
}

fn own_outcome(candidate: &Candidate) -> Outcome {
    let is_incomplete = |built: &Built| !built.audit.report.source.gaps.is_empty();
    match candidate.limits.iter().find(|limit| limit.is_own) {
        Some(worst) => Outcome::Cliff(worst.severity),
        None if candidate.built.as_ref().is_none_or(is_incomplete) => Outcome::NotExamined,
        None if candidate.needs_settings => Outcome::Cliff(Severity::Info),
        None => Outcome::NoCliff,
    }
}

fn in_favour(winner: &Candidate, all: &[Candidate]) -> (Outcome, String) {
    let is_everywhere = |limit: &Limit| {
        all.iter()
            .filter(|other| other.built.is_some())
            .all(|other| other.limits.iter().any(|same| same.id == limit.id))
    };
    let words = match winner.limits.iter().find(|limit| limit.is_own) {
        None if winner.needs_settings => {
            "Recommended. With its settings, it is the plainest that meets no limit.".to_owned()
        }
        None => "Recommended. It is the plainest that meets no limit.".to_owned(),
        Some(limit) if is_everywhere(limit) => {
            format!("Recommended, though no design escapes this. {}", limit.text)
        }
        Some(limit) => format!("Recommended, since it meets the fewest limits. One remains. {}", limit.text),
    };
    (own_outcome(winner), words)
}

/// Gives each its verdict, and returns the place of the best.
pub(super) fn decide(candidates: &mut [Candidate]) -> Option<usize> {
    let ranks =
        candidates.iter().enumerate().filter_map(|(place, candidate)| Some((rank(candidate)?, place)));
    let best = ranks.min().map(|(_, place)| place);
    for place in 0..candidates.len() {
        let (candidate, winner) = (&candidates[place], best.map(|best| &candidates[best]));
        let verdict =
            if best == Some(place) { in_favour(candidate, candidates) } else { against(candidate, winner) };
        (candidates[place].outcome, candidates[place].verdict) = verdict;
    }
    best
}
