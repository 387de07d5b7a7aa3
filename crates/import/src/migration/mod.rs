//! Statements that are about to run under traffic: what each blocks, for how long, and what is safer.
//!
//! | Module | Does |
//! |---|---|
//! | `tracer` | runs the files, in the transactions that their tool would use |
//! | `session`, `held`, `tables` | the catalog, the locks of the open transaction, and which tables are in use |
//! | `impact` | adds up what one statement does to everyone else |
//! | `judge`, `duration`, `words`, `operation` | its severity, its time, its sentences and its link |
//! | `safer` | writes the statements to run in its place, and rehearses them |
//! | `queries`, `findings` | the user's queries that it blocks, and the report's findings |

mod duration;
mod effect;
mod findings;
mod held;
mod impact;
pub(crate) mod json;
mod judge;
mod operation;
mod queries;
mod safer;
mod session;
mod tables;
mod tracer;
mod words;

use pgcliff_sql::{BadFile, decode};

pub use self::effect::{BlockedQuery, Effect, Fact, TableName, Trace};
pub use self::held::Blocked;
pub use self::safer::Safer;
pub use self::tracer::Tracer;
use crate::project::{self, Part, Tool, within};
use crate::saved::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
struct File {
    name: String,
    /// As it was given, for saving.
    source: String,
    /// Without its rollback part.
    text: String,
    tool: Option<Tool>,
    parts: Vec<Part>,
}

/// Files to run, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Migration {
    files: Vec<File>,
}

impl Migration {
    /// The name, which may be empty, helps to tell the file's tool.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), BadFile> {
        let source = decode(bytes).map_err(|error| within(name, &error))?;
        let (text, tool, parts) = project::migration(name, source.clone());
        self.files.push(File { name: name.to_owned(), source, text, tool, parts });
        Ok(())
    }

    pub(crate) fn sources(&self) -> Vec<Text> {
        self.files.iter().map(|file| Text { name: file.name.clone(), text: file.source.clone() }).collect()
    }

    /// Sorts files that came in no order of the user's, as their tool would.
    pub fn put_in_order(&mut self) {
        let tool = self.files.iter().find_map(|file| file.tool);
        self.files.sort_by_cached_key(|file| project::rank(&file.name, tool));
    }
}
