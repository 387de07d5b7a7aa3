//! Which of the user's own queries wait for each statement.

use std::collections::HashMap;

use pgcliff_catalog::{LockMode, Oid};
use pgcliff_lab::format::{counted, whole};

use super::effect::{BlockedQuery, Effect, Fact, Topic, Trace};
use super::words::joined;
use crate::importer::place;
use crate::workload::{Advisor, Workload};

/// For each statement. The rest are only counted.
const MAX_LISTED: usize = 1000;
const MAX_NAMED: usize = 8;

/// How far a workload has been held against a trace.
#[derive(Default)]
pub(super) struct Meeting {
    next: usize,
    /// For each table, the places of the statements that are in a query's way, with their modes.
    obstacles: HashMap<Oid, Vec<(usize, LockMode)>>,
    examined: u64,
    not_understood: u64,
}

impl Meeting {
    fn words(&self, effect: &Effect) -> String {
        let all = counted(self.examined as f64, "query");
        let is_one_file = effect.queries.windows(2).all(|pair| pair[0].file == pair[1].file);
        let name = |query: &BlockedQuery| {
            let at = if is_one_file { query.line.to_string() } else { place(&query.file, query.line) };
            at + if query.is_certain { "" } else { " (for some values)" }
        };
        let mut named: Vec<String> = effect.queries.iter().take(MAX_NAMED).map(name).collect();
        let unnamed = effect.queries_blocked - named.len() as u64;
        named.extend((unnamed > 0).then(|| format!("{} more", whole(unnamed))));
        let blocked = match effect.queries_blocked {
            0 => format!("None of your {all} waits for it."),
            count => {
                let lines = if !is_one_file {
                    ""
                } else if count == 1 {
                    "line "
                } else {
                    "lines "
                };
                format!("It stalls {} of your {all}, at {lines}{}.", whole(count), joined(named))
            }
        };
        match self.not_understood {
            0 => blocked,
            count => format!("{blocked} That leaves out {} that could not be understood.", whole(count)),
        }
    }
}

impl Trace {
    /// Holds the workload's next query against every statement. `advisor` is on the schema before the migration.
    /// False once there is none.
    pub fn meet_next(&mut self, workload: &Workload, advisor: &mut Advisor) -> bool {
        let (meeting, queries) = (&mut self.meeting, workload.queries());
        if meeting.next == 0 {
            for (place, effect) in self.effects.iter().enumerate() {
                for (table, mode) in &effect.obstacles {
                    meeting.obstacles.entry(*table).or_default().push((place, *mode));
                }
            }
        }
        let Some(query) = queries.get(meeting.next).filter(|_| !meeting.obstacles.is_empty()) else {
            return false;
        };
        meeting.next += 1;
        match advisor.locks_in_workload(query) {
            Some(Ok(found)) => {
                meeting.examined += 1;
                let mut met: HashMap<usize, bool> = HashMap::new();
                for lock in &found.locks {
                    let obstacles = meeting.obstacles.get(&lock.table).into_iter().flatten();
                    for (place, _) in obstacles.filter(|(_, mode)| mode.conflicts_with(lock.mode)) {
                        *met.entry(*place).or_default() |= lock.is_certain;
                    }
                }
                for (place, is_certain) in met {
                    let effect = &mut self.effects[place];
                    effect.queries_blocked += 1;
                    if effect.queries.len() < MAX_LISTED {
                        effect.queries.push(BlockedQuery {
                            file: query.file.clone(),
                            line: query.line,
                            is_certain,
                        });
                    }
                }
            }
            Some(Err(_)) => meeting.not_understood += 1,
            None => {}
        }
        if meeting.next == queries.len() {
            for effect in self.effects.iter_mut().filter(|effect| !effect.obstacles.is_empty()) {
                effect.facts.push(Fact { topic: Topic::Queries, text: meeting.words(effect) });
            }
        }
        true
    }

    /// Of the workload, from 0 to 1.
    pub fn share_met(&self, workload: &Workload) -> f32 {
        self.meeting.next as f32 / workload.queries().len().max(1) as f32
    }
}
