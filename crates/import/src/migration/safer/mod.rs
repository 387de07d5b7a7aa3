//! The statements to run in place of one that blocks, written out for the user's schema.
//!
//! Each recipe trades one long lock for short ones, and does the long work under a lock that lets traffic through.
//! It is rehearsed on a copy of the catalog as it is written. So it uses the names that the server would choose,
//! a step that this version refuses is never advised, and we know what it still blocks.

mod columns;
mod constraints;
mod draft;
mod each;
mod indexes;
mod partitions;
mod retry;
mod statement;

use pgcliff_catalog::{Command, Read, Reason, Statement as Plain};
use pgcliff_lab::format::whole;

use self::draft::Draft;
pub(super) use self::draft::commands;
pub(super) use self::each::generated;
pub(super) use self::retry::{defines_retry, retried};
use super::effect::Cause;
use super::impact::{Impact, Patience};
use super::session::Session;
use super::words::row_work;
use crate::project::Tool;
use crate::trace::{Reading, Statement};

/// What the rehearsals of one tracer may cost, in statements run. A copy of a catalog counts by its size.
const BUDGET: u64 = 300_000;
const CONSTRAINT_ROWS_FOR_A_STATEMENT: u64 = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Safer {
    /// What to do, what that costs, and what it still blocks.
    pub words: String,
    /// For psql. Empty if there are only words.
    pub steps: String,
    calls_retry: bool,
}

impl Safer {
    fn in_words(words: String) -> Safer {
        Safer { words, steps: String::new(), calls_retry: false }
    }

    /// What has to run once in a session before the steps.
    pub fn preamble(&self) -> Option<String> {
        self.calls_retry.then(retry::definition)
    }

    /// A script that stands alone.
    pub fn sql(&self) -> String {
        self.preamble().map_or(self.steps.clone(), |preamble| format!("{preamble}\n\n{}", self.steps))
    }
}

/// Where a statement runs.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub in_transaction: bool,
    pub tool: Option<Tool>,
}

impl Context {
    fn way_out(self) -> String {
        let how = self.tool.map_or(String::new(), |tool| format!(" To do that, {}.", tool.way_out()));
        format!("Run these outside a transaction block, where they no longer succeed or fail as one.{how}")
    }
}

#[derive(Default)]
pub(super) struct Adviser {
    spent: u64,
}

/// For a statement that still goes through rows while it blocks.
fn what_else(reads: &[Read]) -> &'static str {
    use pgcliff_catalog::Cause::*;
    let hint = |read: &Read| match read.reason {
        Reason::Rewrite(Type | Domain) => Some(
            " To avoid that, add a new column, keep it in step with a trigger, fill it in batches, and swap the names.",
        ),
        Reason::Rewrite(Sequence | Generated) => Some(
            " To avoid that, add a plain column that a default or a trigger fills, and fill the old rows in batches.",
        ),
        Reason::Rewrite(VacuumFull | Cluster | Tablespace) => {
            Some(" The extension pg_repack does that under traffic.")
        }
        Reason::Rewrite(Refresh) => Some(" With a unique index on the view, REFRESH can run CONCURRENTLY."),
        Reason::Referencing => Some(" An index on the referencing columns shortens that."),
        _ => None,
    };
    reads.iter().find_map(hint).unwrap_or("")
}

impl Adviser {
    /// The session as it is before a command, unless that surely needs no recipe.
    pub fn remember(&mut self, command: &Command, session: &Session) -> Option<Session> {
        let catalog = &session.catalog;
        let has_traffic = |name| catalog.resolve(name).is_some_and(|table| session.tables.has_traffic(table));
        let may_block = match command {
            Command::CreateRelation(create) => {
                create.table.partition_of.as_ref().is_some_and(|(parent, _)| has_traffic(parent))
            }
            Command::CreateIndex(create) => has_traffic(&create.table),
            Command::Alter(alter) => has_traffic(&alter.relation),
            Command::Plain(_) | Command::Set { .. } => false,
            _ => session.tables.any_has_traffic(),
        };
        (may_block && self.spent < BUDGET).then(|| {
            self.spent += 1 + catalog.constraint_rows() / CONSTRAINT_ROWS_FOR_A_STATEMENT;
            session.clone()
        })
    }

    fn by_recipe(&mut self, sql: &str, mut before: Session, context: Context) -> Option<Safer> {
        before.control(&Plain::Commit);
        let mut draft = Draft::on(before);
        let written = statement::rewrite(&mut draft, sql);
        self.spent += draft.statements_run;
        written?;
        let mut words = draft.words.clone();
        // A recipe that has only spelled the statement anew has nothing to say.
        words.first()?;
        if !draft.stalling_reads.is_empty() {
            let work = row_work(&draft.stalling_reads, &draft.session.catalog);
            words.push(format!(
                "It still blocks traffic while it {work}.{}",
                what_else(&draft.stalling_reads)
            ));
        }
        words.extend(draft.calls_retry.then(retry::words));
        words.extend(context.in_transaction.then(|| context.way_out()));
        Some(Safer { words: words.join(" "), steps: draft.steps.join("\n"), calls_retry: draft.calls_retry })
    }

    /// `before` is what [`Adviser::remember`] gave.
    pub fn advise(
        &mut self,
        statement: &Statement,
        cause: Cause,
        impact: &Impact,
        before: Option<Session>,
        context: Context,
    ) -> Option<Safer> {
        let (sql, is_working) = (&statement.sql, !impact.stalling_reads.is_empty());
        let is_spent = before.is_none() && self.spent >= BUDGET;
        let is_command = matches!(statement.reading, Reading::Run(_)) && impact.searched.entries.is_empty();
        let needs_a_limit = impact.queues > Some(Patience::SHORT);
        let wants_a_recipe = is_command && (cause == Cause::Refusal || is_working || needs_a_limit);
        if let Some(safer) =
            before.filter(|_| wants_a_recipe).and_then(|before| self.by_recipe(sql, before, context))
        {
            return Some(safer);
        }
        let alone =
            |words: String| Safer { words, steps: format!("{};", retry::ended(sql)), calls_retry: false };
        let mut safer = match cause {
            Cause::Refusal if impact.runs_alone && context.in_transaction => {
                return Some(alone(context.way_out()));
            }
            Cause::Refusal => return None,
            _ if needs_a_limit => {
                retry::with_a_limit(sql, context.in_transaction || impact.runs_alone, context.in_transaction)
            }
            Cause::Work if impact.inherited.is_some() && impact.blocks() < super::Blocked::Writes => {
                return Some(alone(format!("Commit the statements before it first. {}", context.way_out())));
            }
            Cause::RowLocks => {
                return Some(Safer::in_words(
                    "If it changes many rows, do so in batches that each commit.".to_owned(),
                ));
            }
            Cause::Work => Safer::in_words(String::new()),
            _ => return None,
        };
        if is_working {
            let why = if is_spent {
                format!(
                    "Safer statements are written only until their rehearsals have run {} statements.",
                    whole(BUDGET)
                )
            } else {
                "No statement does this work without blocking.".to_owned()
            };
            safer.words = format!(
                "{} {why} It still blocks traffic while it goes through the rows.{}",
                safer.words,
                what_else(&impact.stalling_reads)
            );
            safer.words = safer.words.trim_start().to_owned();
        }
        Some(safer)
    }
}
