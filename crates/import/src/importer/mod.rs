//! Running a project's scripts on new databases, a little at a time, as psql or their tool would.

mod databases;
mod log;
mod outlook;

use pgcliff_catalog::{Command, Error, Statement, Version};
use pgcliff_sql::{BadFile, Delivery, Directive, MAX_BYTES, Meaning, Purpose, Reader, Session, Step};

pub(crate) use self::databases::Database;
use self::databases::Databases;
pub(crate) use self::log::{Log, Position, place};
use self::outlook::Outlook;
use crate::options::{Options, Server};
use crate::project::{Project, within};
use crate::rehearsal::{Rehearsal, Stake};
use crate::schema::Schema;
use crate::system::System;

/// Text that is read between two looks at the clock.
const BYTES_PER_STEP: usize = 50_000;
const MAX_INCLUDE_DEPTH: usize = 50;
const MAX_INCLUDES: usize = 100_000;

/// A script that is being read.
struct Open {
    name: String,
    reader: Reader,
    /// For SQL that stands for a call of pg_partman's, where that call is.
    origin: Option<Position>,
}

/// How many statements a file has, and how many of them are SQL at all.
#[derive(Clone, Copy, Default)]
struct Tally {
    statements: usize,
    understood: usize,
}

pub struct Importer {
    project: Project,
    server: Server,
    wanted_database: Option<String>,
    /// The place in the project of the script to open next.
    next: usize,
    /// A script, then the one that it includes, and so on.
    stack: Vec<Open>,
    session: Session,
    databases: Databases,
    /// The BEGIN of a transaction that is open.
    begun: Option<Position>,
    log: Log,
    rehearsal: Rehearsal,
    outlook: Outlook,
    tally: Tally,
    understood_any: bool,
    bytes: usize,
    bytes_done: usize,
    includes: usize,
    bytes_included: usize,
}

impl Importer {
    /// Takes each file's name, which may be empty, and its bytes. They are run in this order.
    pub fn new(files: Vec<(String, Vec<u8>)>, version: Version) -> Result<Importer, BadFile> {
        let mut project = Project::default();
        project.add_files(files)?;
        Importer::of(project, &Options { version: Some(version), ..Options::at_present() })
    }

    pub fn of(mut project: Project, options: &Options) -> Result<Importer, BadFile> {
        project.settle();
        let server = Server::new(&project, options)?;
        let mut log = Log::default();
        (log.notes, log.warnings) = (project.notes.clone(), project.warnings.clone());
        log.notes.extend(server.facts.as_ref().and_then(|facts| facts.note_on_views()));
        let saved = project.saved.as_ref();
        let was_rehearsed = saved.is_some_and(|saved| saved.shaping.rehearsal.is_some());
        let mut rehearsal = Rehearsal::new(options.keeps_statements || was_rehearsed);
        for gap in &project.gaps {
            rehearsal.keep_gap(gap);
            log.gap(gap.clone());
        }
        Ok(Importer {
            bytes: project.scripts.iter().filter(|script| script.runs).map(|script| script.text.len()).sum(),
            databases: Databases::new(&server),
            wanted_database: options.database.clone().or_else(|| saved?.database.clone()),
            project,
            server,
            next: 0,
            stack: Vec::new(),
            session: Session::default(),
            begun: None,
            log,
            rehearsal,
            outlook: Outlook::default(),
            tally: Tally::default(),
            understood_any: false,
            bytes_done: 0,
            includes: 0,
            bytes_included: 0,
        })
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        let in_hand = self.stack.first().map_or(0, |open| open.reader.bytes_read());
        (self.bytes_done + in_hand) as f32 / self.bytes.max(1) as f32
    }

    /// Reads on for a few milliseconds. False once every file is done.
    pub fn step(&mut self) -> Result<bool, BadFile> {
        if self.stack.is_empty() && !self.open_next() {
            self.databases.choose(self.wanted_database.as_deref())?;
            return Ok(false);
        }
        let Some(mut open) = self.stack.pop() else { return Ok(false) };
        let (depth, stop) = (self.stack.len(), open.reader.bytes_read() + BYTES_PER_STEP);
        // A statement may put another script on the stack, which then comes first.
        while open.reader.bytes_read() < stop && self.stack.len() == depth {
            let step =
                open.reader.read_step(&mut self.session).map_err(|error| within(&open.name, &error))?;
            let Some(step) = step else {
                // Now, since a later file may make another table of the same name.
                if let Some(facts) = &self.server.facts
                    && crate::facts::is_output(open.reader.text())
                {
                    facts.give_oids_to(&mut self.databases.connected().catalog);
                }
                if depth == 0 {
                    self.end_file(&open).map_err(|error| within(&open.name, &error))?;
                }
                return Ok(true);
            };
            self.take(step, &open).map_err(|error| within(&open.name, &error))?;
            if depth == 0 && self.stack.is_empty() {
                self.look_ahead(&open.reader)?;
            }
        }
        self.stack.insert(depth, open);
        Ok(true)
    }

    fn look_ahead(&mut self, reader: &Reader) -> Result<(), BadFile> {
        let catalog = &self.databases.connected().catalog;
        if !self.outlook.is_worrying(catalog, self.bytes_done + reader.bytes_read(), self.bytes) {
            return Ok(());
        }
        let later = self.project.scripts[self.next..].iter().filter(|script| script.runs);
        let rest = &reader.text()[reader.bytes_read()..];
        outlook::forecast(catalog, [rest].into_iter().chain(later.map(|script| &*script.text)))
    }

    fn open_next(&mut self) -> bool {
        let Some(skipped) = self.project.scripts.iter().skip(self.next).position(|script| script.runs) else {
            return false;
        };
        self.next += skipped + 1;
        let script = &mut self.project.scripts[self.next - 1];
        // No other script includes one that runs by itself, unless they form a circle.
        let reader = Reader::new(std::mem::take(&mut script.text), Purpose::Schema);
        self.log.files.push(script.name.clone());
        self.stack.push(Open { name: script.name.clone(), reader, origin: None });
        if script.tool.is_some() && script.fits_a_transaction {
            self.databases.connected().catalog.run(&Statement::Begin);
            self.rehearsal.begin(self.databases.current);
        }
        true
    }

    fn take(&mut self, step: Step, open: &Open) -> Result<(), BadFile> {
        let Step { entry, directive, gap, delivery, .. } = step;
        let at = |line, column| {
            open.origin.clone().unwrap_or_else(|| Position { file: open.name.clone(), line, column })
        };
        let here = || at(entry.line, entry.column);
        self.tally.statements += 1;
        self.tally.understood +=
            usize::from(entry.is_sql || !matches!(entry.meaning, Meaning::Skipped { .. }));
        self.log.functions_with_ddl += usize::from(entry.meaning == Meaning::HiddenDdl);
        self.log.has_rules |=
            entry.meaning == Meaning::Harmless && makes_a_rule(open.reader.last_statement());

        let mut stake = if gap.is_some() { Stake::Schema } else { Stake::None };
        match (gap, &entry.meaning) {
            (Some(reason), Meaning::Skipped { line, column, .. }) => {
                self.log.gap(at(*line, *column).with(reason))
            }
            (Some(reason), _) if delivery == Delivery::Kept => self.lasting_gap(&here(), reason),
            (Some(reason), _) => self.log.gap(here().with(reason)),
            (None, Meaning::Skipped { reason, line, column }) => {
                self.log.skip(at(*line, *column).with(reason.clone()))
            }
            (None, _) => {}
        }
        let is_sent = delivery != Delivery::Kept && matches!(directive, None | Some(Directive::Run(_)));
        match directive {
            Some(Directive::Run(command)) => stake = stake.max(self.run(&command, &here)?),
            Some(directive) => self.obey(directive, &here())?,
            None => {}
        }
        if is_sent && self.rehearsal.is_wanted() {
            let sql = open.reader.last_statement();
            self.rehearsal.send(self.databases.current, here(), sql, delivery == Delivery::Generates, stake);
        }
        Ok(())
    }

    /// A gap that a real server would not close either.
    fn lasting_gap(&mut self, position: &Position, reason: String) {
        let gap = position.with(reason);
        self.rehearsal.keep_gap(&gap);
        self.log.gap(gap);
    }

    /// Returns what is lost if a real server fails on it.
    fn run(&mut self, command: &Command, here: &dyn Fn() -> Position) -> Result<Stake, BadFile> {
        let Database { catalog, origins, .. } = self.databases.connected();
        let error = catalog.execute(command).error;
        self.begun = catalog.in_transaction_block().then(|| self.begun.take().unwrap_or_else(here));
        match error {
            Some(Error::Limit(why)) => Err(BadFile(format!("line {}: {why}", here().line))),
            Some(Error::Refused(why)) => {
                self.log.refusal(&here(), &why);
                Ok(Stake::None)
            }
            None => {
                if let Command::CreateRelation(create) = command
                    && create.table.partition_of.is_none()
                {
                    origins.extend(catalog.resolve(&create.table.name).map(|table| (table, here())));
                }
                if let Some(doubt) = catalog.doubt(command) {
                    self.log.skip(here().with(doubt.to_owned()));
                }
                Ok(if self.rehearsal.is_wanted() { Stake::of(command) } else { Stake::None })
            }
        }
    }

    fn obey(&mut self, directive: Directive, here: &Position) -> Result<(), BadFile> {
        let Database { catalog, partman, .. } = self.databases.connected();
        let generated = match directive {
            Directive::Include(path) => return self.include(&path, here),
            Directive::Connect(name) => {
                self.disconnect();
                return name.map_or(Ok(()), |name| self.databases.connect(name, &self.server));
            }
            Directive::InstallPartman { schema } => {
                let first = catalog.search_path().first().map(|schema| schema.to_string());
                Ok(partman.install(schema.or(first).unwrap_or("public".to_owned())))
            }
            Directive::CreateParent(call) => {
                let clock =
                    self.server.clock.in_zone(catalog.time_zone()).unwrap_or(self.server.clock.clone());
                let reason = |why| {
                    format!(
                        "pg_partman's create_parent() cannot be followed, since {why}, so its partitions are missing"
                    )
                };
                partman.create_parent(&call, catalog, &clock).map_err(reason)
            }
            Directive::ConfigurePartman { parents, settings } => {
                let reason =
                    |why| format!("this change to pg_partman's settings cannot be followed, since {why}");
                partman.configure(&parents, &settings).map(|()| String::new()).map_err(reason)
            }
            _ => return Ok(()),
        };
        match generated {
            Ok(sql) => {
                let reader = Reader::new(sql, Purpose::Schema);
                self.stack.push(Open { name: here.file.clone(), reader, origin: Some(here.clone()) });
            }
            Err(reason) => self.lasting_gap(here, reason),
        }
        Ok(())
    }

    fn include(&mut self, path: &str, here: &Position) -> Result<(), BadFile> {
        let script = self.project.included(path, &here.file).map(|place| &self.project.scripts[place]);
        let Some(script) = script else {
            self.lasting_gap(
                here,
                format!("psql would read {path} here, which is not among the files given"),
            );
            return Ok(());
        };
        self.includes += 1;
        self.bytes_included += script.text.len();
        if self.stack.len() >= MAX_INCLUDE_DEPTH
            || self.includes > MAX_INCLUDES
            || self.bytes_included > MAX_BYTES
        {
            return Err(BadFile(format!(
                "line {}: the files include each other past the limit of {MAX_INCLUDE_DEPTH} levels, \
                 {MAX_INCLUDES} times or {} MB",
                here.line,
                MAX_BYTES / 1_000_000
            )));
        }
        self.log.files.push(script.name.clone());
        let reader = Reader::new(script.text.clone(), Purpose::Schema);
        self.stack.push(Open { name: script.name.clone(), reader, origin: None });
        Ok(())
    }

    fn disconnect(&mut self) {
        if let Some(begin) = self.begun.take() {
            self.log.skip(
                begin.with("this transaction is never committed, so all of it is rolled back".to_owned()),
            );
        }
        self.databases.connected().disconnect();
        self.rehearsal.disconnect(self.databases.current);
    }

    fn end_file(&mut self, open: &Open) -> Result<(), BadFile> {
        self.bytes_done += open.reader.text().len();
        let Tally { statements, understood } = std::mem::take(&mut self.tally);
        self.understood_any |= understood > 0;
        if understood == 0 && statements > 0 {
            return Err(BadFile("this is text, but none of it is PostgreSQL's SQL".to_owned()));
        }
        let is_last = !self.project.scripts[self.next..].iter().any(|script| script.runs);
        if is_last && !self.understood_any && self.project.expects_statements() {
            let rest = if open.reader.text().trim().is_empty() { "" } else { " but for comments" };
            return Err(BadFile(format!("the file is empty{rest}")));
        }
        let tool = self.project.scripts[self.next - 1].tool;
        // A tool commits each migration. Each of psql's scripts has a connection of its own.
        if tool.is_some() {
            self.begun = None;
            self.databases.connected().catalog.run(&Statement::Commit);
            self.rehearsal.commit(self.databases.current);
        }
        if is_last || !tool.is_some_and(|tool| tool.keeps_settings()) {
            self.disconnect();
            self.session.restart_psql();
        }
        self.databases.start_over();
        Ok(())
    }

    /// The schema as the files leave it. [`Importer::finish_system`] has more to say.
    pub fn finish(self) -> Schema {
        self.finish_system().made
    }

    pub fn finish_system(self) -> System {
        let chosen = self.databases.choose(self.wanted_database.as_deref()).unwrap_or(0);
        let (database, others) = self.databases.split(chosen);
        let mut system =
            System::new(database, others, self.server, self.log, self.rehearsal.of_database(chosen));
        system.saved = self.project.saved.map(std::rc::Rc::new);
        system
    }
}

fn makes_a_rule(sql: &str) -> bool {
    let is = |word: &str, other: &str| word.eq_ignore_ascii_case(other);
    let mut words = sql.split_whitespace().filter(|word| !is(word, "or") && !is(word, "replace"));
    words.next().is_some_and(|word| is(word, "create")) && words.next().is_some_and(|word| is(word, "rule"))
}

/// Imports files in one go.
pub fn import(files: Vec<(String, Vec<u8>)>, version: Version) -> Result<Schema, BadFile> {
    let mut importer = Importer::new(files, version)?;
    while importer.step()? {}
    Ok(importer.finish())
}
