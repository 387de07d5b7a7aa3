//! What is found out about each statement of a migration.

use std::fmt;

use pgcliff_catalog::{LockMode, Name, Oid, Relation};
use pgcliff_lab::Figure;
use pgcliff_lab::model::{Advice, Outcome};
use pgcliff_lab::schema::Traced;

use super::held::Blocked;
use super::safer::Safer;
use crate::workload::Verdict;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableName {
    schema: Name,
    name: Name,
}

impl TableName {
    pub(super) fn of(relation: &Relation) -> TableName {
        TableName { schema: relation.schema.clone(), name: relation.name.clone() }
    }

    /// As a report shows it.
    pub fn shown(&self) -> String {
        crate::names::shown_in(&self.schema, &self.name)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.schema, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Refusal,
    Barriers,
    LockTable,
    Reads,
    Inherited,
    Waits,
    RowLocks,
    Doubts,
    Queries,
}

/// Sentences on one side of a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub(super) topic: Topic,
    pub text: String,
}

impl Fact {
    pub fn label(&self) -> &'static str {
        match self.topic {
            Topic::Refusal => "Fails",
            Topic::Barriers => "Blocks",
            Topic::LockTable => "Lock table",
            Topic::Reads => "Work",
            Topic::Inherited => "Holds",
            Topic::Waits => "Waits",
            Topic::RowLocks => "Row locks",
            Topic::Doubts => "Unknown",
            Topic::Queries => "Queries",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockedQuery {
    pub file: String,
    pub line: usize,
    /// False if it depends on the query's values.
    pub is_certain: bool,
}

/// What makes a statement as serious as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Refusal,
    LockTable,
    /// It goes through rows while it blocks.
    Work,
    /// Traffic piles up behind it while it waits.
    Queue,
    RowLocks,
    Unknown,
}

#[non_exhaustive]
pub struct Effect {
    pub file: String,
    pub traced: Traced,
    /// The strongest mode on each table that existed before it.
    pub locks: Vec<(TableName, LockMode)>,
    pub scanned: Vec<TableName>,
    pub rewritten: Vec<TableName>,
    pub outcome: Outcome,
    /// The most that its own locks keep out of a table that is in use.
    pub blocks: Blocked,
    pub facts: Vec<Fact>,
    /// The milliseconds that it spends on rows while it blocks, if their numbers are known.
    pub duration: Option<Figure>,
    pub safer: Option<Safer>,
    /// The lab that plays out its lock queue.
    pub link: Option<String>,
    /// The first of the workload's queries that wait for it, and how many do.
    pub queries: Vec<BlockedQuery>,
    pub queries_blocked: u64,
    /// Of a query, if verdicts were asked for. An error says why it has none.
    pub verdict: Option<Result<Verdict, String>>,
    /// The top of the first tree that it blocks, if that was there before the migration.
    pub root: Option<(Oid, String)>,
    pub(super) cause: Option<Cause>,
    /// The modes that a query can meet. A lock on an index stands for one on its table.
    pub(super) obstacles: Vec<(Oid, LockMode)>,
    pub(super) setting: Option<Advice>,
}

impl Effect {
    /// The facts as one paragraph.
    pub fn why(&self) -> String {
        self.facts.iter().map(|fact| &*fact.text).collect::<Vec<_>>().join(" ")
    }
}

#[derive(Default)]
#[non_exhaustive]
pub struct Trace {
    pub effects: Vec<Effect>,
    /// How the files' tools are taken to run them.
    pub notes: Vec<String>,
    pub(super) meeting: super::queries::Meeting,
}
