//! What the user gave, as scripts in the order in which they run.

mod folder;
mod includes;
mod liquibase;
mod names;
mod tool;
mod wrapping;

use std::collections::HashSet;

use pgcliff_lab::format::counted;
use pgcliff_lab::model::Scenario;
use pgcliff_lab::schema::Skipped;
use pgcliff_sql::{BadFile, MAX_BYTES, decode_even_if_empty};

use self::names::{Kind, Path};
pub(crate) use self::tool::Tool;
pub(crate) use self::wrapping::{Part, Wrapping};
use crate::saved::{Given, Saved, Sources, Text};

/// The most files that one folder may hold, of any kind.
pub const MAX_FILES: usize = 50_000;

pub(crate) struct Script {
    pub name: String,
    /// Without its rollback part.
    pub text: String,
    /// None for a script of psql's.
    pub tool: Option<Tool>,
    pub fits_a_transaction: bool,
    /// False if it runs only where another one includes it.
    pub runs: bool,
    /// Whether the user named it, and so chose its place.
    is_named: bool,
}

/// Files and folders to import. They run in the order in which they are added.
#[derive(Default)]
pub struct Project {
    pub(crate) scripts: Vec<Script>,
    /// Migrations that cannot be run.
    pub(crate) gaps: Vec<Skipped>,
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// All but the schema of the saved system that was opened, if one was.
    pub(crate) saved: Option<Saved>,
    /// The version and the settings of a saved system or of a shape. They take the place of those in the files.
    pub(crate) server: Option<Scenario>,
    /// None unless they are kept.
    sources: Option<Sources>,
    rollbacks: usize,
    bytes: usize,
}

pub(crate) fn within(file: &str, error: &BadFile) -> BadFile {
    BadFile(if file.is_empty() || file == "-" { error.0.clone() } else { format!("{file}: {error}") })
}

/// Where a file comes among others of one tool.
pub(crate) fn rank(name: &str, tool: Option<Tool>) -> impl Ord + use<> {
    Path(name).rank(tool)
}

/// The upward part of a migration, its tool, and how that runs it.
pub(crate) fn migration(name: &str, text: String) -> (String, Option<Tool>, Vec<Part>) {
    let (upward, tool) = tool::upward_part(text.clone());
    let tool = tool.or(Path(name).tool());
    (upward, tool, wrapping::parts(&text, tool))
}

impl Project {
    /// One that keeps a copy of what it is given, so that the system can be saved.
    pub fn keeping_sources() -> Project {
        Project { sources: Some(Sources::default()), ..Project::default() }
    }

    pub fn take_sources(&mut self) -> Sources {
        self.sources.take().unwrap_or_default()
    }

    /// Adds files that were named one by one, each with its bytes. A name may be empty. A saved system can be the
    /// first of them all.
    pub fn add_files(&mut self, mut files: Vec<(String, Vec<u8>)>) -> Result<(), BadFile> {
        let is_alone = files.len() == 1;
        if let Some((name, bytes)) = files.first_mut()
            && self.scripts.is_empty()
            && (is_alone || name.ends_with(".pgcliff.json"))
        {
            let text = decode_even_if_empty(std::mem::take(bytes)).map_err(|error| within(name, &error))?;
            if text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
                let mut saved = Saved::parse(&text).map_err(|error| within(name, &error))?;
                saved.unpack_into(self)?;
                (self.server, self.saved) = (Some(saved.server()?), Some(saved));
                files.remove(0);
            } else {
                *bytes = text.into();
            }
        }
        self.add_named(files)
    }

    pub(crate) fn add_named(&mut self, files: Vec<(String, Vec<u8>)>) -> Result<(), BadFile> {
        if let Some(sources) = self.sources.as_mut().filter(|_| !files.is_empty()) {
            sources.0.push(Given::Files(files.iter().map(|(name, bytes)| Text::of(name, bytes)).collect()));
        }
        let all: HashSet<String> = files.iter().map(|(name, _)| name.clone()).collect();
        let is_alone = files.len() == 1 && self.scripts.is_empty();
        for (name, bytes) in files {
            let path = Path(&name);
            match path.kind() {
                _ if path.is_rollback(|other| all.contains(other)) => self.rollbacks += 1,
                Kind::Code if path.version().is_some() => self.add_code(name),
                // A shell's `migrations/*` brings these along.
                Kind::Other if !is_alone && !holds_sql(&bytes) => {
                    self.notes.push(format!("{name} is not SQL, and was left out."))
                }
                _ => {
                    let script = self.script(name, bytes)?;
                    self.scripts.push(Script { is_named: true, ..script });
                }
            }
        }
        Ok(())
    }

    /// Adds a sentence to the report's notes.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    fn script(&mut self, name: String, bytes: Vec<u8>) -> Result<Script, BadFile> {
        let mut text = decode_even_if_empty(bytes).map_err(|error| within(&name, &error))?;
        crate::facts::drop_row_count(&mut text);
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            let limit = MAX_BYTES / 1_000_000;
            return Err(BadFile(format!(
                "the files hold more than the limit of {limit} MB of text together"
            )));
        }
        // A file that is larger is a dump.
        let fits_a_transaction = text.len() < 1_000_000 && tool::fits_a_transaction(&text);
        let (text, tool) = tool::upward_part(text);
        Ok(Script {
            tool: tool.or(Path(&name).tool()),
            name,
            text,
            fits_a_transaction,
            runs: true,
            is_named: false,
        })
    }

    fn add_code(&mut self, name: String) {
        self.add_gap(name, "a migration that is a program is not run, so what it makes is missing");
    }

    fn add_gap(&mut self, file: String, reason: &str) {
        self.gaps.push(Skipped { file, line: 1, column: 1, reason: reason.to_owned() });
    }

    /// Whether having no statement at all is a mistake. An empty migration is none.
    pub(crate) fn expects_statements(&self) -> bool {
        let is_migration = |script: &Script| script.tool.is_some() || Path(&script.name).version().is_some();
        self.rollbacks == 0 && self.gaps.is_empty() && !self.scripts.iter().any(is_migration)
    }

    /// The place of the script that `\i path` means in the script `from`.
    pub(crate) fn included(&self, path: &str, from: &str) -> Option<usize> {
        includes::find(path, from, self.scripts.iter().map(|script| &*script.name))
    }

    /// To be called once, when everything has been added.
    pub(crate) fn settle(&mut self) {
        let mut included = HashSet::new();
        for (place, script) in self.scripts.iter().enumerate() {
            // Of scripts that include each other, the first is where they start.
            let is_included = included.contains(&place);
            let targets = includes::named_in(&script.text)
                .take(MAX_FILES)
                .filter_map(|path| self.included(path, &script.name));
            included.extend(targets.filter(|target| !is_included || *target > 0));
        }
        for place in included {
            self.scripts[place].runs = false;
        }
        let versioned = self
            .scripts
            .iter()
            .filter(|script| script.is_named && script.runs && Path(&script.name).version().is_some());
        let versioned: Vec<&Script> = versioned.collect();
        let contradiction = versioned.windows(2).find(|pair| {
            let (first, second) = (Path(&pair[0].name), Path(&pair[1].name));
            first.is_beside(second)
                && first.version() != second.version()
                && first.rank(pair[0].tool) > second.rank(pair[0].tool)
        });
        self.warnings.extend(contradiction.map(|pair| {
            format!(
                "{} ran before {}, in the order given, but their versions say the opposite. \
                 Give their folder to have them run in the order of their versions.",
                pair[0].name, pair[1].name
            )
        }));
        if self.rollbacks > 0 {
            self.notes.push(format!(
                "Rollbacks are never run, which leaves out {}.",
                counted(self.rollbacks as f64, "file")
            ));
        }
    }
}

/// Whether a file that is not called SQL still starts a line as a dump would.
fn holds_sql(bytes: &[u8]) -> bool {
    let text = decode_even_if_empty(bytes.to_vec()).unwrap_or_default();
    !text.contains("```")
        && text.lines().any(|line| {
            line.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("create "))
                && line.contains(['(', ';'])
        })
}
