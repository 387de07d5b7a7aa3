//! A system in one file, to be opened again.
//!
//! The file holds what the user gave, and nothing that was made of it. So a later release finds in it all that it
//! would in the originals.

use pgcliff_lab::suite::DIRECTORY;
use pgcliff_sql::{BadFile, MAX_BYTES, decode_even_if_empty};
use serde::{Deserialize, Serialize};

use crate::audit::Brief;
use crate::migration::Migration;
use crate::project::Project;
use crate::shaping::Shaping;
use crate::system::System;
use crate::workload::Workload;

const FORMAT: &str = "pgcliff-system";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Text {
    pub name: String,
    pub text: String,
}

impl Text {
    /// A file that is no text was left out when it was given, and an empty one is left out again.
    pub fn of(name: &str, bytes: &[u8]) -> Text {
        Text { name: name.to_owned(), text: decode_even_if_empty(bytes.to_vec()).unwrap_or_default() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Given {
    Files(Vec<Text>),
    /// Of its `paths`, `files` has those that were read.
    Folder {
        name: String,
        paths: Vec<String>,
        files: Vec<Text>,
    },
}

/// The files of a schema, as a [`Project`] was given them.
#[derive(Clone, Default)]
pub struct Sources(pub(crate) Vec<Given>);

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    format: String,
    version: u32,
    /// The link of the version and of the settings that a link can hold.
    pub server: String,
    /// The others, each as NAME=VALUE.
    pub settings: Vec<String>,
    pub now: Option<String>,
    pub database: Option<String>,
    pub shaping: Shaping,
    schema: Vec<Given>,
    queries: Vec<Text>,
    hidden_queries: u64,
    migration: Vec<Text>,
}

impl Saved {
    /// `text` starts as JSON does, and so is no SQL.
    pub fn parse(text: &str) -> Result<Saved, BadFile> {
        let damaged =
            |error| BadFile(format!("this is not SQL, and no whole system that pgcliff saved: {error}"));
        match serde_json::from_str(text).map_err(damaged)? {
            Header { format, .. } if format != FORMAT => Err(BadFile(format!(
                "this is a file of the format {format}, and neither SQL nor a saved system"
            ))),
            Header { version, .. } if version != VERSION => Err(BadFile(format!(
                "this system was saved in version {version} of the format, and this pgcliff reads {VERSION}"
            ))),
            _ => serde_json::from_str(text).map_err(damaged),
        }
    }

    pub fn server(&self) -> Result<pgcliff_lab::model::Scenario, BadFile> {
        let parsed = DIRECTORY.parse(&self.server).strictly();
        Ok(parsed
            .map_err(|problem| BadFile(format!("the saved server is damaged: {problem}")))?
            .0
            .settings_alone())
    }

    /// Moves its schema into a project.
    pub fn unpack_into(&mut self, project: &mut Project) -> Result<(), BadFile> {
        for given in std::mem::take(&mut self.schema) {
            match given {
                Given::Files(files) => project
                    .add_named(files.into_iter().map(|file| (file.name, file.text.into())).collect())?,
                Given::Folder { name, paths, files } => {
                    let texts: std::collections::HashMap<String, String> =
                        files.into_iter().map(|file| (file.name, file.text)).collect();
                    project.add_folder(&name, &paths, &mut |path| {
                        Ok(texts.get(path).cloned().unwrap_or_default().into())
                    })?
                }
            }
        }
        Ok(())
    }
}

impl System {
    /// The file that opens as this system, with the brief's queries and migration.
    pub fn save(&self, sources: Sources, brief: &Brief) -> Result<String, BadFile> {
        let saved = Saved {
            format: FORMAT.to_owned(),
            version: VERSION,
            server: self.server().settings_alone().link(),
            settings: self.server.session.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            now: self.server.now.clone(),
            database: self.database.clone(),
            shaping: self.shaping.clone(),
            schema: sources.0,
            queries: brief.workload.sources.clone(),
            hidden_queries: brief.workload.hidden,
            migration: brief.migration.sources(),
        };
        let text = serde_json::to_string_pretty(&saved).map_err(|error| BadFile(error.to_string()))? + "\n";
        if text.len() > MAX_BYTES {
            let limit = MAX_BYTES / 1_000_000;
            return Err(BadFile(format!(
                "the system is too large to save: the limit is {limit} MB. Leave out the data"
            )));
        }
        Ok(text)
    }

    /// The queries that it was saved with, if it was opened from such a file.
    pub fn saved_workload(&self) -> Result<Workload, BadFile> {
        let mut workload = Workload::default();
        if let Some(saved) = &self.saved {
            workload.add_hidden(saved.hidden_queries);
            saved.queries.iter().try_for_each(|file| workload.add(&file.name, file.text.clone().into()))?;
        }
        Ok(workload)
    }

    /// The same for its migration.
    pub fn saved_migration(&self) -> Result<Migration, BadFile> {
        let mut migration = Migration::default();
        let mut files = self.saved.iter().flat_map(|saved| &saved.migration);
        files.try_for_each(|file| migration.add(&file.name, file.text.clone().into()))?;
        Ok(migration)
    }

    /// A brief with what was saved, wherever it has nothing of its own.
    pub fn completed(&self, mut brief: Brief) -> Result<Brief, BadFile> {
        if brief.workload == Workload::default() {
            brief.workload = self.saved_workload()?;
        }
        if brief.migration == Migration::default() {
            brief.migration = self.saved_migration()?;
        }
        Ok(brief)
    }
}
