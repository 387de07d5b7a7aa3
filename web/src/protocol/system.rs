//! What the page asks about a user's own system, and what comes back.

use pgcliff_catalog::Version;
use serde::{Deserialize, Serialize};

use super::{Packed, Subject, UploadId};
use crate::sheet::Sheet;

/// What no link holds of a server, as it was typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionSettings {
    /// Empty for the present.
    pub now: String,
    /// NAME=VALUE, with semicolons between.
    pub others: String,
}

/// What the user has made of imported files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub database: Option<String>,
    pub session: SessionSettings,
    /// The result of a run on PGlite, which travels as a file after the others.
    pub rehearsal: Option<UploadId>,
    /// Tables by name, with their numbers of leaves.
    pub sizes: Vec<(String, u64)>,
}

/// What can be given beside a schema.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extra {
    Queries,
    Migration,
    /// A baseline, or accepted findings.
    Guard,
}

/// Of the table of trees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    Table,
    Strategy,
    Leaves,
    Depth,
    Indexes,
    Severity,
}

/// What the reader has chosen on the page that compares designs. None is left to the comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparing {
    pub table: Option<String>,
    pub column: Option<String>,
    /// None for no hash partitions.
    pub hash: Option<String>,
    pub ways: u64,
    /// The label of the design whose DDL is shown.
    pub shown: Option<String>,
}

impl Default for Comparing {
    fn default() -> Comparing {
        Comparing { table: None, column: None, hash: None, ways: 8, shown: None }
    }
}

/// How the reader has arranged the report. Only the toolbox looks inside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    pub column: Column,
    pub descending: bool,
    pub findings_shown: usize,
    pub trees_shown: usize,
    pub queries_shown: usize,
    pub statements_shown: usize,
    /// The table that has the slider.
    pub growing: Option<String>,
    /// Tables by name, with the days for which each keeps its rows.
    pub retentions: Vec<(String, u64)>,
    /// From the first to the second. None until a checklist is asked for.
    pub upgrade: Option<[Version; 2]>,
    pub comparing: Comparing,
}

impl Default for Arrangement {
    fn default() -> Arrangement {
        Arrangement {
            column: Column::Leaves,
            descending: true,
            findings_shown: 20,
            trees_shown: 20,
            queries_shown: 20,
            statements_shown: 20,
            growing: None,
            retentions: Vec::new(),
            upgrade: None,
            comparing: Comparing::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportOrder {
    /// Of the files, which travel beside the message.
    pub names: Vec<String>,
    /// Tells one import of them from the next.
    pub upload: UploadId,
    pub subject: Subject,
    /// For new files: the link of the version and the settings that the last ones stated. Where the subject
    /// still has those, it takes what the new files state.
    pub adopted: Option<String>,
    pub choices: Choices,
    /// The names of the files of each [`Extra`]. They travel last, in this order.
    pub extras: [Option<(UploadId, Vec<String>)>; 3],
    pub arrangement: Packed<Arrangement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompareOrder {
    pub subject: Subject,
    /// None for the link's own shape.
    pub schema: Option<UploadId>,
    pub arrangement: Packed<Arrangement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Markdown,
    Html,
    Json,
    Sarif,
    /// The file that opens as the same system.
    System,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocumentOrder {
    pub format: Format,
    /// The same format of another report is another request.
    pub stamp: u64,
}

/// It stands for the bytes of the example's schema, queries or migration, which the toolbox has.
pub const EXAMPLE: &str = "the example";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryOrder {
    pub sql: String,
    /// Which of its pruning steps to show.
    pub step: Option<usize>,
    pub subject: Subject,
    /// The same text on another schema is another request.
    pub schema: Option<UploadId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SystemSheet {
    pub sheet: Packed<Sheet>,
    /// The link of the version and the settings that it is for.
    pub server: String,
    /// For the next `ImportOrder::adopted`.
    pub adopted: String,
}
