//! A user's own queries: reading them, and saying of each what it costs and what would cure it.

mod advisor;
mod connection;
mod entry;
mod findings;
mod modes;
mod report;
mod review;
mod statistics;
mod words;

use pgcliff_lab::format::whole;
use pgcliff_sql::{BadFile, decode};

pub use self::advisor::{Advisor, Measure, Rewrite, Verdict};
pub use self::entry::Entry;
pub use self::review::Review;
use crate::project::within;
use crate::saved::Text;

pub const MAX_QUERIES: usize = 20_000;
const MAX_TEXT_BYTES: usize = 50_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    pub file: String,
    pub line: usize,
    pub sql: String,
    pub calls: Option<u64>,
    /// When the counting of its calls began.
    since: Option<String>,
    /// Whether it comes from a script, where a SET holds for what follows.
    is_in_order: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Workload {
    queries: Vec<Query>,
    /// Other roles' queries, whose text the server withheld.
    pub(crate) hidden: u64,
    /// The files as they were given, for saving.
    pub(crate) sources: Vec<Text>,
}

impl Workload {
    /// Adds the queries of SQL text, or of `pg_stat_statements` as CSV or as psql prints it.
    pub fn add(&mut self, file: &str, bytes: Vec<u8>) -> Result<(), BadFile> {
        self.read(file, bytes).map_err(|error| within(file, &error))
    }

    fn read(&mut self, file: &str, bytes: Vec<u8>) -> Result<(), BadFile> {
        let text = decode(bytes)?.replace('\u{A0}', " ");
        if text.len() > MAX_TEXT_BYTES {
            return Err(BadFile(format!(
                "the queries are more than the limit of {} MB",
                MAX_TEXT_BYTES / 1_000_000
            )));
        }
        let before = self.queries.len();
        let query = |line, sql| Query {
            file: file.to_owned(),
            line,
            sql,
            calls: None,
            since: None,
            is_in_order: true,
        };
        if let Some(rows) = statistics::rows(&text) {
            let rows = rows?.into_iter();
            self.queries.extend(rows.map(|row| Query {
                calls: row.calls,
                since: row.since,
                is_in_order: false,
                ..query(row.line, row.sql)
            }));
        } else {
            let (mut counted, mut line) = (0, 1);
            for range in pgcliff_query::statements(&text).into_iter().take(MAX_QUERIES + 1) {
                line += text[counted..range.start].matches('\n').count();
                counted = range.start;
                self.queries.push(query(line, text[range].replace("\r\n", "\n")));
            }
        }
        self.sources.push(Text { name: file.to_owned(), text });
        match self.queries.len() {
            count if count == before => Err(BadFile("there is no query in it".to_owned())),
            count if count > MAX_QUERIES => Err(BadFile(format!(
                "there are more than the limit of {} queries",
                whole(MAX_QUERIES as u64)
            ))),
            _ => Ok(()),
        }
    }

    /// Takes note of so many queries that the server has, and would not show.
    pub fn add_hidden(&mut self, count: u64) {
        self.hidden += count;
    }

    pub fn queries(&self) -> &[Query] {
        &self.queries
    }
}
