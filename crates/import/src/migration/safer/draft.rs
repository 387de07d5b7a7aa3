//! A safer script as it is being written. Each step is run on a copy of the catalog, which tells whether it needs a
//! lock that traffic would queue behind.

use pgcliff_catalog::{Catalog, Command, Oid, Read};
use pgcliff_sql::{Purpose, Reader};

use super::retry;
use crate::migration::impact::Impact;
use crate::migration::session::Session;
use crate::names::in_sql;

/// Those of a text's statements that ask something of the catalog. None if one is not understood.
pub(in crate::migration) fn commands(sql: &str) -> Option<Vec<Command>> {
    let (mut reader, mut commands) =
        (Reader::new(format!("{};", retry::ended(sql)), Purpose::Trace), Vec::new());
    while let Some((entry, command)) = reader.read_command().ok()? {
        if matches!(entry.meaning, pgcliff_sql::Meaning::Skipped { .. }) {
            return None;
        }
        commands.extend(command);
    }
    Some(commands)
}

/// How a step has to be sent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Care {
    /// It keeps nobody waiting.
    None,
    Retried,
    /// It cannot run in a procedure.
    Limited,
}

/// What a statement would do if it were the next step.
pub(super) struct Preview {
    pub catalog: std::rc::Rc<Catalog>,
    pub impact: Impact,
}

/// A method that returns None has met a statement that the server would refuse. The draft is then of no use.
#[derive(Clone)]
pub(super) struct Draft {
    pub session: Session,
    pub steps: Vec<String>,
    pub words: Vec<String>,
    pub calls_retry: bool,
    /// What the steps read while they block.
    pub stalling_reads: Vec<Read>,
    pub statements_run: u64,
}

/// Runs statements as one transaction.
fn run(session: &mut Session, sql: &str) -> Option<Impact> {
    let mut impact = session.impact();
    commands(sql)?.iter().for_each(|command| session.execute(command, &mut impact));
    session.end_statement();
    impact.error.is_none().then_some(impact)
}

impl Draft {
    pub fn on(session: Session) -> Draft {
        let (steps, words, stalling_reads) = Default::default();
        Draft { session, steps, words, calls_retry: false, stalling_reads, statements_run: 0 }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.session.catalog
    }

    pub fn name_of(&self, table: Oid) -> Option<String> {
        self.catalog().table(table).map(in_sql)
    }

    pub fn say(&mut self, words: &str) {
        if !self.words.iter().any(|said| said == words) {
            self.words.push(words.to_owned());
        }
    }

    pub fn preview(&mut self, sql: &str) -> Option<Preview> {
        let mut session = self.session.clone();
        let impact = run(&mut session, sql)?;
        self.statements_run += 1 + impact.strongest.entries.len() as u64;
        Some(Preview { catalog: session.catalog, impact })
    }

    /// Runs a step without writing it down.
    pub fn rehearse(&mut self, sql: &str) -> Option<Care> {
        let impact = run(&mut self.session, sql)?;
        self.statements_run += 1;
        self.stalling_reads.extend(impact.stalling_reads);
        Some(match impact.queues {
            None => Care::None,
            Some(_) if impact.runs_alone => Care::Limited,
            Some(_) => Care::Retried,
        })
    }

    /// Adds a step. Several statements in it share their locks.
    pub fn add(&mut self, sql: &str) -> Option<()> {
        // Only the procedure makes one transaction of them.
        let least = if pgcliff_query::statements(sql).len() > 1 { Care::Retried } else { Care::None };
        let care = self.rehearse(sql)?.max(least);
        self.calls_retry |= care == Care::Retried;
        self.steps.push(match care {
            Care::None => format!("{};", retry::ended(sql)),
            Care::Retried => retry::call(sql),
            Care::Limited => retry::single_attempt(sql, false),
        });
        Some(())
    }

    /// Keeps what `write` adds only if it succeeds.
    pub fn attempt(&mut self, write: impl FnOnce(&mut Draft) -> Option<()>) -> Option<()> {
        let mut trial = self.clone();
        let result = write(&mut trial);
        self.statements_run = trial.statements_run;
        result.map(|()| *self = trial)
    }
}
