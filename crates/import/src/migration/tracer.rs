//! Running a migration's files statement by statement, in the transactions that their tool would use.

use std::collections::VecDeque;
use std::rc::Rc;

use pgcliff_catalog::{Catalog, Command, Error, Patches, Statement as Plain};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::count;
use pgcliff_lab::model::Scenario;
use pgcliff_lab::suite::stalls::ADVISED_LOCK_TIMEOUT_MS;
use pgcliff_sql::BadFile;
use pgcliff_value::Clock;

use super::effect::Trace;
use super::impact::Impact;
use super::judge::Judge;
use super::safer::{self, Adviser, Context};
use super::session::Session;
use super::{File, Migration};
use crate::project::{Part, Tool, Wrapping, within};
use crate::schema::Schema;
use crate::system::System;
use crate::trace::{NO_STATEMENT, Reading, Statement, Statements};
use crate::workload::{Advisor, Workload};

const QUERIES: &str =
    "select with table values insert update delete merge explain prepare execute declare copy";
/// These run code that is not read.
const CODE: &str = "do call";
/// All of them are listed, so this bounds the report.
const MAX_LOCKS: usize = 5_000_000;
/// Each query costs about as much as the tables that it could reach. Past so many in all, none is analysed.
const MAX_QUERY_WORK: usize = 5_000_000;
const MAX_VERDICTS: usize = 200;

fn starts_with(sql: &str, verbs: &str) -> bool {
    let verb = sql.trim_start_matches('(').split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or("");
    verbs.split(' ').any(|other| other.eq_ignore_ascii_case(verb))
}

/// The file that is being run.
struct Open {
    name: String,
    tool: Option<Tool>,
    statements: Statements,
    /// Those that have not begun yet.
    parts: VecDeque<Part>,
    wrapping: Wrapping,
    bytes: usize,
    first_effect: usize,
}

pub struct Tracer {
    session: Session,
    judge: Judge,
    adviser: Option<Adviser>,
    clock: Clock,
    /// For the catalog as it stands.
    advisor: Option<Advisor>,
    knows_retry: bool,
    query_work: usize,
    verdicts_left: Option<usize>,
    locks: usize,
    files: VecDeque<File>,
    open: Option<Open>,
    bytes: usize,
    bytes_done: usize,
    trace: Trace,
}

impl System {
    /// `server` has the version and the settings that the labs read.
    pub fn tracer(
        &self,
        server: &Scenario,
        calibration: Option<Rc<Calibration>>,
        patches: Patches,
    ) -> Result<Tracer, BadFile> {
        let mut judge = Judge::new(self.today.clone(), server, calibration);
        (judge.facts, judge.is_incomplete) = (self.server.facts.clone(), !self.log.gaps.is_empty());
        let mut tracer = Tracer::with(judge, self.server.clock.clone(), patches);
        for name in ["search_path", "lock_timeout", "statement_timeout"] {
            let Some(value) = self.server.setting(name) else { continue };
            let sql = format!("select set_config('{name}', '{}', false)", value.replace('\'', "''"));
            let mut impact = Impact::default();
            tracer.run_text(sql, &mut impact)?;
            if let Some(error) = impact.error {
                return Err(BadFile(error.to_string()));
            }
        }
        Ok(tracer)
    }

    /// Runs a migration on the server that the files and the options give, beside a workload.
    pub fn trace(
        &self,
        migration: Migration,
        workload: &Workload,
        calibration: Option<Rc<Calibration>>,
        patches: Patches,
    ) -> Result<Trace, BadFile> {
        if migration.files.is_empty() {
            return Ok(Trace::default());
        }
        let mut trace = self.tracer(self.server(), calibration, patches)?.run(migration)?;
        let mut advisor = self.advisor(self.server(), None)?;
        while trace.meet_next(workload, &mut advisor) {}
        Ok(trace)
    }
}

impl Tracer {
    /// On a catalog that no import has made. `present` is in milliseconds since 1970.
    pub fn new(catalog: Rc<Catalog>, server: &Scenario, present: i64, patches: Patches) -> Tracer {
        let judge = Judge::new(Schema::sharing(catalog, server.version()), server, None);
        Tracer::with(judge, Clock::at_unix_micros(present.saturating_mul(1000)), patches)
    }

    fn with(judge: Judge, clock: Clock, patches: Patches) -> Tracer {
        let mut session = Session::on(judge.schema.catalog.clone());
        session.catalog = Rc::new(session.catalog.reconnect(patches));
        Tracer {
            session,
            judge,
            adviser: Some(Adviser::default()),
            clock,
            advisor: None,
            knows_retry: false,
            query_work: 0,
            verdicts_left: None,
            locks: 0,
            files: VecDeque::new(),
            open: None,
            bytes: 0,
            bytes_done: 0,
            trace: Trace::default(),
        }
    }

    /// It also gives each query its [`Verdict`](crate::Verdict).
    #[must_use]
    pub fn with_verdicts(self) -> Tracer {
        Tracer { verdicts_left: Some(0), ..self }
    }

    /// It writes no safer statements, which take most of its time.
    #[must_use]
    pub fn without_advice(self) -> Tracer {
        Tracer { adviser: None, ..self }
    }

    /// The tables that an earlier migration has made count as in use by now.
    pub fn start(&mut self, migration: Migration) {
        if self.bytes > 0 && !self.session.in_transaction() {
            self.session.tables.settle(&self.session.catalog);
        }
        self.bytes = migration.files.iter().map(|file| file.text.len()).sum();
        (self.files, self.open, self.bytes_done) = (migration.files.into(), None, 0);
        (self.trace, self.verdicts_left) = (Trace::default(), self.verdicts_left.and(Some(MAX_VERDICTS)));
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f32 {
        let in_hand = self.open.as_ref().map_or(0, |open| open.statements.bytes_read());
        (self.bytes_done + in_hand) as f32 / self.bytes.max(1) as f32
    }

    /// Runs the next statement. False once there is none.
    pub fn step(&mut self) -> Result<bool, BadFile> {
        let Some(mut open) = self.open.take().or_else(|| self.open_next()) else { return Ok(false) };
        if self.advance(&mut open).map_err(|error| within(&open.name, &error))? {
            self.open = Some(open);
        }
        Ok(true)
    }

    pub fn finish(&mut self) -> Trace {
        self.judge.make_room(&mut self.trace.effects);
        std::mem::take(&mut self.trace)
    }

    /// From start to finish in one go.
    pub fn run(&mut self, migration: Migration) -> Result<Trace, BadFile> {
        self.start(migration);
        while self.step()? {}
        Ok(self.finish())
    }

    fn open_next(&mut self) -> Option<Open> {
        let File { name, text, tool, mut parts, .. } = self.files.pop_front()?;
        if let (Some(tool), Some(first)) = (tool, parts.first_mut()) {
            first.wrapping = settled(first.wrapping, &text, &self.session.catalog);
            self.trace.notes.extend(super::words::on_wrapping(&name, tool, &parts));
        }
        let (bytes, first_effect) = (text.len(), self.trace.effects.len());
        let (statements, parts) = (Statements::of(text), parts.into());
        Some(Open { name, tool, statements, parts, wrapping: Wrapping::None, bytes, first_effect })
    }

    fn control(&mut self, statement: &Plain) {
        self.advisor = None;
        self.session.control(statement);
    }

    /// False at the file's end.
    fn advance(&mut self, open: &mut Open) -> Result<bool, BadFile> {
        let Some(statement) = open.statements.next(&self.session.catalog)? else {
            if open.tool.is_some() {
                self.control(&Plain::Commit);
            } else if self.trace.effects.len() == open.first_effect {
                return Err(BadFile(NO_STATEMENT.to_owned()));
            }
            self.bytes_done += open.bytes;
            return Ok(false);
        };
        while let Some(part) = open.parts.pop_front_if(|part| part.first_line <= statement.traced.line) {
            open.wrapping = part.wrapping;
            self.control(&Plain::Commit);
            if part.wrapping != Wrapping::None {
                self.control(&Plain::Begin);
            }
        }
        // After a COMMIT, the rest of the string is a block again.
        if open.wrapping == Wrapping::OneString && !self.session.in_transaction() {
            self.control(&Plain::Begin);
        }
        self.take(statement, open)?;
        if self.locks > MAX_LOCKS {
            return Err(BadFile(format!(
                "its statements take more than the limit of {} locks",
                count(MAX_LOCKS as f64)
            )));
        }
        Ok(true)
    }

    fn take(&mut self, mut statement: Statement, open: &Open) -> Result<(), BadFile> {
        self.session.line = statement.traced.line;
        let context = Context { in_transaction: self.session.in_transaction(), tool: open.tool };
        let before = match (&statement.reading, &mut self.adviser) {
            (Reading::Run(command), Some(adviser)) => adviser.remember(command, &self.session),
            _ => None,
        };
        let mut impact = self.session.impact();
        self.act(&mut statement, &mut impact)?;
        self.session.end_statement();
        if let Some(error) = impact.error.clone() {
            statement.fail(error)?;
        }
        statement.traced.counters = impact.counters.unwrap_or(statement.traced.counters);
        self.locks += impact.strongest.entries.len();

        let mut effect = self.judge.effect(&open.name, &statement, &impact, &self.session);
        if let (Some(adviser), Some(cause)) = (&mut self.adviser, effect.cause) {
            effect.safer = adviser.advise(&statement, cause, &impact, before, context);
        }
        if let Some(left) = self.verdicts_left.filter(|_| starts_with(&statement.sql, QUERIES)) {
            self.verdicts_left = Some(left.saturating_sub(1));
            effect.verdict = Some(match left {
                0 => Err(format!("only the first {MAX_VERDICTS} queries of a run are judged")),
                _ => self.advisor().judge(&statement.sql, None).map_err(|refusal| refusal.reason),
            });
        }
        self.trace.effects.push(effect);
        Ok(())
    }

    fn advisor(&mut self) -> &mut Advisor {
        self.advisor.get_or_insert_with(|| {
            let catalog = self.session.catalog.clone();
            let clock = self.clock.in_zone(catalog.time_zone()).unwrap_or(self.clock.clone());
            let mut advisor =
                Advisor::new(catalog, &self.judge.server, clock, self.judge.calibration.clone());
            advisor.is_incomplete = self.judge.is_incomplete;
            advisor
        })
    }

    fn leave_unexamined(&mut self, reason: &str, impact: &mut Impact) {
        impact.doubt(format!("What it locks is not known: {reason}."));
        self.session.tables.fill_all(&self.session.catalog);
    }

    fn query(&mut self, sql: &str, impact: &mut Impact) {
        if self.query_work > MAX_QUERY_WORK {
            return self
                .leave_unexamined("the queries before it have used up the work that is allowed", impact);
        }
        match self.advisor().table_locks(sql) {
            Ok(query) => {
                let catalog = &self.session.catalog;
                self.query_work +=
                    query.locks.iter().map(|lock| 1 + catalog.children(lock.table).count()).sum::<usize>();
                self.session.query(query, impact);
            }
            Err(refusal) => self.leave_unexamined(&refusal.reason, impact),
        }
    }

    /// Runs the statements that another one stands for, in one transaction.
    fn run_text(&mut self, sql: String, impact: &mut Impact) -> Result<(), BadFile> {
        let mut statements = Statements::of(sql);
        while let Some(mut inner) = statements.next(&self.session.catalog)? {
            self.act(&mut inner, impact)?;
            if let (Reading::Objection, Some((why, ..))) = (inner.reading, inner.traced.error) {
                impact.error.get_or_insert(Error::Refused(why));
            }
        }
        Ok(())
    }

    fn act(&mut self, statement: &mut Statement, impact: &mut Impact) -> Result<(), BadFile> {
        let sql = &statement.sql;
        self.knows_retry |= safer::defines_retry(sql);
        match &statement.reading {
            Reading::Objection => {}
            Reading::NotUnderstood | Reading::Pass if starts_with(sql, CODE) => {
                match safer::retried(sql).filter(|_| self.knows_retry && self.session.timeout.is_none()) {
                    Some(inner) => {
                        self.session.timeout = Some(ADVISED_LOCK_TIMEOUT_MS as u32);
                        let result = self.run_text(inner, impact);
                        self.session.timeout = None;
                        result?;
                    }
                    None => {
                        self.leave_unexamined("the code that it runs may lock and change any table", impact)
                    }
                }
            }
            Reading::NotUnderstood => {
                let reason = statement.traced.error.as_ref().map_or("", |(reason, ..)| reason);
                self.leave_unexamined(reason, impact)
            }
            Reading::Generate => match safer::generated(sql, &self.session.catalog)
                .filter(|_| self.session.timeout.is_none())
            {
                Some(generated) => {
                    statement.traced.error = None;
                    for inner in generated {
                        self.run_text(inner, impact)?;
                        self.session.end_statement();
                    }
                }
                None => self.leave_unexamined("the statements that \\gexec generates are not known", impact),
            },
            Reading::Run(command) => {
                self.advisor = None;
                if matches!(command, Command::Plain(Plain::Insert(_))) {
                    let outcome = Rc::make_mut(&mut self.session.catalog).execute(command);
                    impact.counters = Some(outcome.counters);
                    match outcome.error {
                        Some(error) => _ = impact.error.get_or_insert(error),
                        None => self.query(sql, impact),
                    }
                } else {
                    self.session.execute(command, impact);
                }
            }
            Reading::Pass if starts_with(sql, QUERIES) => self.query(sql, impact),
            Reading::Pass => {}
        }
        Ok(())
    }
}

/// What a wrapping that depends on the file's statements comes to.
fn settled(wrapping: Wrapping, text: &str, catalog: &Catalog) -> Wrapping {
    let ranges = || pgcliff_query::statements(text);
    // Whether a statement runs alone hardly ever depends on the schema, so an empty one will do.
    let runs_alone = |sql: &str| {
        let mut empty = Catalog::new(catalog.version(), Patches::default());
        safer::commands(sql).into_iter().flatten().any(|command| empty.execute_watched(&command).1.runs_alone)
    };
    match wrapping {
        Wrapping::OneString if ranges().len() < 2 => Wrapping::None,
        Wrapping::WherePossible if !ranges().into_iter().any(|range| runs_alone(&text[range])) => {
            Wrapping::Transaction
        }
        Wrapping::WherePossible => Wrapping::None,
        other => other,
    }
}
