//! Choosing and ordering the files of a folder, as its migration tool would.

use std::collections::{BTreeMap, HashSet};

use pgcliff_lab::format::counted;
use pgcliff_sql::{BadFile, decode_even_if_empty};

use super::names::{Flyway, Kind, Path};
use super::tool::Tool;
use super::{MAX_FILES, Project, Script, liquibase};
use crate::names::listed;
use crate::saved::{Given, Text};

/// Reads the file at a path that was listed.
pub type Read<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>, BadFile>;

/// The tool that most of the files are for.
fn tool_of(scripts: &[Script]) -> Option<Tool> {
    let mut votes = BTreeMap::new();
    for tool in scripts.iter().filter_map(|script| script.tool) {
        *votes.entry(tool).or_insert(0) += 1;
    }
    votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(tool, _)| tool)
}

impl Project {
    /// Adds the folder `name`, whose files are at `paths` below it. Only those that matter are read.
    pub fn add_folder(&mut self, name: &str, paths: &[String], read: Read) -> Result<(), BadFile> {
        let (mut files, is_kept) = (Vec::new(), self.sources.is_some());
        self.read_folder(name, paths, &mut |path| {
            read(path).inspect(|bytes| files.extend(is_kept.then(|| Text::of(path, bytes))))
        })?;
        if let Some(sources) = &mut self.sources {
            sources.0.push(Given::Folder { name: name.to_owned(), paths: paths.to_vec(), files });
        }
        Ok(())
    }

    fn read_folder(&mut self, name: &str, paths: &[String], read: Read) -> Result<(), BadFile> {
        if paths.len() > MAX_FILES {
            return Err(BadFile(format!(
                "{name} holds more than the limit of {}",
                counted(MAX_FILES as f64, "file")
            )));
        }
        let full = |path: &str| {
            if name.is_empty() { path.to_owned() } else { format!("{}/{path}", name.trim_end_matches('/')) }
        };
        let all: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let (mut scripts, mut code, mut changelogs, mut foreign) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for path in paths.iter().map(|path| Path(path)).filter(|path| !path.is_hidden()) {
            // Files that were picked one by one are all meant, whatever they are called.
            let kind = if name.is_empty() && path.kind() == Kind::Unknown { Kind::Sql } else { path.kind() };
            match kind {
                Kind::Other | Kind::Unknown => {}
                _ if path.is_in_a_folder_of_rollbacks() || path.is_rollback(|other| all.contains(other)) => {
                    self.rollbacks += 1;
                }
                Kind::Sql if path.is_for_another_database() => foreign.push(full(path.0)),
                Kind::Sql => scripts.push(self.script(full(path.0), read(path.0)?)?),
                Kind::Code => code.push(path),
                Kind::Changelog => {
                    let text = decode_even_if_empty(read(path.0)?).unwrap_or_default();
                    changelogs.extend(text.contains("databaseChangeLog").then(|| (full(path.0), text)));
                }
            }
        }
        let gaps = self.gaps.len();
        code.sort_by_cached_key(|path| path.rank(None));
        for path in code {
            let is_beside_sql =
                || scripts.iter().any(|script| Path(&script.name).folder() == Path(&full(path.0)).folder());
            let mut holds_ddl = || {
                let text =
                    read(path.0).and_then(decode_even_if_empty).unwrap_or_default().to_ascii_lowercase();
                ["create table", "create index", "partition of"].iter().any(|ddl| text.contains(ddl))
            };
            if !path.0.contains("_test.") && (path.version().is_some() || (is_beside_sql() && holds_ddl())) {
                self.add_code(full(path.0));
            }
        }
        for (name, _) in changelogs.iter().filter(|(_, text)| liquibase::has_changes(text)) {
            self.add_gap(
                name.clone(),
                "only Liquibase's formatted SQL is run, so what this changelog makes is missing",
            );
        }
        if scripts.is_empty() && self.gaps.len() == gaps {
            let what = if name.is_empty() {
                "none of these files is".to_owned()
            } else {
                format!("{name} holds no file that is")
            };
            return Err(BadFile(format!("{what} an SQL script or a migration to run")));
        }
        if !foreign.is_empty() {
            self.notes.push(format!("Not run, since they are for another database: {}.", listed(&foreign)));
        }
        self.add_in_order(scripts, &changelogs);
        Ok(())
    }

    fn add_in_order(&mut self, mut scripts: Vec<Script>, changelogs: &[(String, String)]) {
        let tool = if changelogs.is_empty() { tool_of(&scripts) } else { Some(Tool::Liquibase) };
        scripts.sort_by_cached_key(|script| {
            let path = Path(&script.name);
            let mention = changelogs.iter().enumerate().find_map(|(number, (_, text))| {
                let starts_a_name =
                    |at: &usize| !text[..*at].ends_with(|c: char| c.is_alphanumeric() || "_-.".contains(c));
                Some((number, text.match_indices(path.file_name()).map(|(at, _)| at).find(starts_a_name)?))
            });
            (mention.is_none(), mention, path.rank(tool))
        });
        let flyway = |script: &Script| Path(&script.name).flyway();
        let baseline =
            scripts.iter().filter_map(flyway).filter(|kind| matches!(kind, Flyway::Baseline(_))).max();
        // A few stray files do not make a folder a tool's.
        let is_tools = 2 * scripts.iter().filter(|script| script.tool.is_some()).count() >= scripts.len();
        let mut strangers = Vec::new();
        for script in &mut scripts {
            let is_stranger = match (tool, flyway(script), &baseline) {
                // The newest baseline stands for all that came before it.
                (Some(Tool::Flyway), Some(Flyway::Versioned(version)), Some(Flyway::Baseline(base))) => {
                    version <= *base
                }
                (Some(Tool::Flyway), Some(kind @ Flyway::Baseline(_)), Some(newest)) => kind != *newest,
                (Some(Tool::Flyway), Some(kind), _) => kind == Flyway::Idle,
                (None | Some(Tool::Liquibase), ..) => false,
                _ => is_tools && script.tool.is_none() && Path(&script.name).version().is_none(),
            };
            script.runs = !is_stranger;
            script.tool = script.tool.or(tool.filter(|_| is_tools || !changelogs.is_empty()));
            strangers.extend(is_stranger.then(|| script.name.clone()));
        }
        if let Some(tool) = tool.filter(|_| !strangers.is_empty()) {
            self.notes.push(format!(
                "Not run, since {} does not run them as migrations: {}.",
                tool.name(),
                listed(&strangers)
            ));
        }
        self.scripts.extend(scripts);
    }
}
