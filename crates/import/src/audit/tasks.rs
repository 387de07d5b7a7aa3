//! Findings of one cause as one thing to do.

use std::cmp::Reverse;
use std::collections::HashSet;

use pgcliff_lab::Severity;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::Advice;
use pgcliff_lab::model::system::{Concern, Standing};

use super::Audit;
use crate::names::listed;

/// Each cause with its title, by what it costs: a doubt about all the rest, then failures, then stalls of all
/// traffic, then time that every query pays, and last what is paid now and then.
const CAUSES: [(&str, &str); 24] = [
    ("incomplete", "The import is incomplete"),
    ("migration_refused", "The migration would fail"),
    ("migration_lock_table", "The migration runs out of locks"),
    ("lock_table", "Queries can run out of locks"),
    ("connection_memory", "The pool fills the memory"),
    ("planner_memory", "Planning takes much memory"),
    ("dump_locks", "pg_dump runs out of locks"),
    ("migration_blocks", "The migration blocks traffic while it works"),
    ("migration_queue", "Traffic queues behind the migration"),
    ("migration_not_examined", "Part of the migration was not examined"),
    ("default_partition", "A default partition stalls each new partition"),
    ("referenced_partitions", "A foreign key hinders dropping partitions"),
    ("other_database", "Another database has findings"),
    ("planning_time", "Planning is slow"),
    ("fast_path", "Locks overflow the fast path"),
    ("arbiter_walk", "Upserts walk the catalog"),
    ("page_faults", "Queries fault their memory in again"),
    ("random_key", "Indexes lead with random keys"),
    ("migration_row_locks", "The migration locks rows"),
    ("restore_time", "A restore or an upgrade is slow"),
    ("long_operation", "Making the partitions takes long"),
    ("slow_statements", "Adding a partition is slow"),
    ("restore_locks", "A restore in one transaction runs out of locks"),
    ("no_partitions", "Tables have no partitions yet"),
];

/// A cause that is not listed goes by its name.
pub(crate) fn title_of(cause: &str) -> &str {
    CAUSES.iter().find(|(name, _)| *name == cause).map_or(cause, |(_, title)| title)
}

#[non_exhaustive]
pub struct Task<'a> {
    pub title: &'a str,
    /// The worst of its findings'.
    pub severity: Severity,
    /// The worst first. There is at least one.
    pub concerns: Vec<&'a Concern>,
    /// Whether a dearer task starts with the same advice.
    repeats_advice: bool,
}

fn is_of_a_setting(advice: &Advice) -> bool {
    advice.change.as_ref().is_some_and(|change| change.is_of_a_setting())
}

impl<'a> Task<'a> {
    pub fn subject(concern: &Concern) -> &str {
        concern.finding.table.as_ref().map_or("the whole schema", |(_, name)| name)
    }

    /// What a finding says, and how it stands.
    pub fn words(concern: &Concern) -> String {
        let standing = match &concern.standing {
            Standing::New => "It is new.".to_owned(),
            Standing::Worse(how) => how.clone(),
            Standing::Accepted(reason) => format!("Accepted: {reason}"),
            _ => String::new(),
        };
        let parts = [&concern.finding.text, &concern.finding.distance, &standing];
        parts.into_iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(" ")
    }

    /// Where some are warnings, those that are only information are left to the details.
    fn pressing(&self) -> impl Iterator<Item = &'a Concern> {
        let least = self.severity.min(Severity::Warning);
        self.concerns.iter().copied().filter(move |concern| concern.finding.severity >= least)
    }

    /// The tables that it concerns.
    pub fn subjects(&self) -> String {
        let mut seen = HashSet::new();
        listed(&self.pressing().map(Task::subject).filter(|name| seen.insert(*name)).collect::<Vec<_>>())
    }

    /// What its worst finding says.
    pub fn gist(&self) -> String {
        let worst = self.concerns[0];
        let is_one_of_several = self.pressing().any(|concern| Task::subject(concern) != Task::subject(worst));
        // One that points at a statement has said what it is about.
        if is_one_of_several && worst.origins.iter().all(|origin| origin.statement.is_none()) {
            format!("On {}: {}", Task::subject(worst), worst.gist())
        } else {
            worst.gist().to_owned()
        }
    }

    /// What can be done beside the settings, whose values stand in one block for all tasks.
    pub fn advice(&self) -> Vec<(&'a Concern, &'a Advice)> {
        let first =
            self.concerns.iter().find(|concern| concern.advice.iter().any(|advice| !is_of_a_setting(advice)));
        let pieces =
            first.into_iter().flat_map(|concern| concern.advice.iter().map(|advice| (*concern, advice)));
        pieces.filter(|(_, advice)| !is_of_a_setting(advice)).collect()
    }

    /// What to do today, in brief.
    pub fn remedy(&self) -> String {
        let advice = self.advice().first().map(|(_, advice)| match self.repeats_advice {
            true => advice.words.clone(),
            false => advice.paragraph(),
        });
        self.gain_from_settings().into_iter().chain(advice).collect::<Vec<_>>().join(" ")
    }

    /// What the block of settings does for it. None if nothing.
    fn gain_from_settings(&self) -> Option<String> {
        let lowered: Vec<Severity> = self.pressing().filter_map(|concern| concern.with_settings).collect();
        let (all, then) = (self.pressing().count(), lowered.iter().max()?);
        let which = match lowered.len() {
            some if some < all => format!("{} of its {}", whole(some as u64), counted(all as f64, "finding")),
            _ => "it".to_owned(),
        };
        Some(match then {
            Severity::Ok => format!("The settings below clear {which}."),
            then => format!("The settings below lower {which} to {}.", then.name()),
        })
    }
}

impl Audit {
    /// The findings that count, or else the others, by cause and with the dearest first.
    pub fn tasks(&self, that_count: bool) -> Vec<Task<'_>> {
        let mut tasks: Vec<Task> = Vec::new();
        for concern in self.report.concerns.iter().filter(|concern| concern.standing.counts() == that_count) {
            match tasks.iter_mut().find(|task| task.concerns[0].cause == concern.cause) {
                Some(task) => task.concerns.push(concern),
                None => tasks.push(Task {
                    title: title_of(&concern.cause),
                    severity: concern.finding.severity,
                    concerns: vec![concern],
                    repeats_advice: false,
                }),
            }
        }
        tasks.sort_by_cached_key(|task| {
            let rank =
                CAUSES.iter().position(|(cause, _)| *cause == task.concerns[0].cause).unwrap_or(CAUSES.len());
            (rank > 0, Reverse(task.severity), rank)
        });
        let mut told = HashSet::new();
        for task in &mut tasks {
            task.repeats_advice =
                task.advice().first().is_some_and(|(_, advice)| !told.insert(&advice.words));
        }
        tasks
    }

    /// The report in one sentence.
    pub fn headline(&self) -> String {
        let tasks = self.tasks(true);
        let pressing = tasks.iter().filter(|task| task.severity >= Severity::Warning).count();
        let count = |count: usize, noun| counted(count as f64, noun);
        match (pressing, tasks.len() - pressing) {
            (0, 0) if !self.report.concerns.is_empty() => "Nothing new".to_owned(),
            (0, 0) if self.report.unexamined.is_empty() => "No cliff nearby".to_owned(),
            (0, 0) => "Nothing found in what could be examined".to_owned(),
            (0, lesser) => format!("No warning, and {} to know", count(lesser, "thing")),
            (pressing, _) => format!("{} to do", count(pressing, "thing")),
        }
    }
}
