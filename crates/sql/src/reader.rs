//! Reading a script one statement at a time.

use std::ops::Range;

use pgcliff_catalog::{Command, QualifiedName, Statement};

use crate::BadFile;
use crate::classify::{Class, Classifier, check_limits, is_among, opens_as_sql};
use crate::ending::lacks_its_end;
use crate::lower::{self, Failure};
use crate::psql::{Expanded, Output, Psql};
use crate::split::{Piece, Unclosed, next_piece};
use crate::step::{Delivery, Directive, Session, Step};
use crate::{call, code, routines, syntax, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only the schema matters, so INSERT and TRUNCATE pass unread.
    Schema,
    Trace,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Statements(Vec<Statement>),
    Harmless,
    /// A function or a procedure whose body makes tables. It is not run.
    HiddenDdl,
    /// It might change a count, and was not understood. The position is that of the trouble.
    Skipped {
        reason: String,
        line: usize,
        column: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub line: usize,
    pub column: usize,
    /// Where it is in the text, without its semicolon.
    pub range: Range<usize>,
    /// Whether it at least opens as a statement does, unlike a line of prose.
    pub is_sql: bool,
    pub meaning: Meaning,
}

pub struct Reader {
    text: String,
    purpose: Purpose,
    classifier: Classifier,
    position: usize,
    psql: Psql,
    /// For callers that bring none.
    session: Session,
    /// The part of the text that was read last.
    last_range: Range<usize>,
    /// The last statement, if psql changed its text.
    last_expansion: Option<String>,
    mentions_timescale: bool,
    /// A place in the text with its line and column, from which later ones are counted.
    mark: (usize, usize, usize),
}

impl Reader {
    pub fn new(text: String, purpose: Purpose) -> Reader {
        // SQL that is copied from a web page comes with no-break spaces.
        let text = if text.contains('\u{A0}') { text.replace('\u{A0}', " ") } else { text };
        Reader {
            purpose,
            classifier: Classifier::new(purpose),
            position: 0,
            psql: Psql::default(),
            session: Session::default(),
            last_range: 0..0,
            last_expansion: None,
            mentions_timescale: ["tsdb.", "TSDB.", "timescaledb.", "TIMESCALEDB."]
                .iter()
                .any(|name| text.contains(name)),
            mark: (0, 1, 1),
            text,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The statement of the last step, as a server would get it.
    pub fn last_statement(&self) -> &str {
        self.last_expansion.as_deref().unwrap_or(&self.text[self.last_range.clone()])
    }

    pub fn bytes_read(&self) -> usize {
        self.position
    }

    fn locate(&mut self, at: usize) -> (usize, usize) {
        let at = self.text.floor_char_boundary(at).max(self.mark.0);
        let (from, line, column) = self.mark;
        let between = &self.text[from..at];
        let last_line = between.rsplit('\n').next().unwrap_or("");
        let breaks = between.bytes().filter(|byte| *byte == b'\n').count();
        self.mark = (at, line + breaks, last_line.chars().count() + if breaks == 0 { column } else { 1 });
        (self.mark.1, self.mark.2)
    }

    fn cut_off(&mut self, what: &str, at: usize) -> BadFile {
        let (line, column) = self.locate(at);
        BadFile(format!(
            "the text is cut off: it ends inside {what} that starts at line {line}, column {column}"
        ))
    }

    fn unclosed(&mut self, Unclosed { what, at, statement }: Unclosed) -> BadFile {
        if let Some(start) = statement.filter(|start| !opens_as_sql(&self.text[*start..])) {
            return BadFile(format!("line {} is not PostgreSQL's SQL", self.locate(start).0));
        }
        // A text that goes on to the semicolon of its last line is whole, and lacks a quote.
        let ends_a_line = self.text.ends_with('\n') || !self.text[..at].contains(';');
        if self.text[at..].starts_with(['\'', '"']) && self.text.trim_end().ends_with(';') && ends_a_line {
            let (line, column) = self.locate(at);
            return BadFile(format!("{what} that starts at line {line}, column {column} is never closed"));
        }
        self.cut_off(what, at)
    }

    /// The next statement, or None at the end. What only a [`Command`] can say of it is left out.
    pub fn read(&mut self) -> Result<Option<Entry>, BadFile> {
        Ok(self.read_command()?.map(|(entry, command)| match command {
            Some(command) if matches!(entry.meaning, Meaning::Statements(_)) => {
                Entry { meaning: Meaning::Statements(command.statements()), ..entry }
            }
            _ => entry,
        }))
    }

    /// The next statement, or None at the end. Where its meaning is [`Meaning::Statements`], that list is
    /// empty and the command takes its place. One that changes no count may have a command too, for its locks.
    pub fn read_command(&mut self) -> Result<Option<(Entry, Option<Command>)>, BadFile> {
        let mut session = std::mem::take(&mut self.session);
        let step = self.read_step(&mut session);
        self.session = session;
        let Some(Step { mut entry, directive, gap, .. }) = step? else { return Ok(None) };
        let reason = match directive {
            Some(Directive::Run(command)) => return Ok(Some((entry, Some(command)))),
            Some(Directive::Include(_)) => {
                Some("psql would read another file here; import that file too".to_owned())
            }
            Some(Directive::CreateParent(_)) => {
                Some("the partitions that pg_partman makes are missing".to_owned())
            }
            _ => gap.filter(|_| !matches!(entry.meaning, Meaning::Skipped { .. })),
        };
        if let Some(reason) = reason {
            entry.meaning = Meaning::Skipped { reason, line: entry.line, column: entry.column };
        }
        Ok(Some((entry, None)))
    }

    /// The next thing that psql would do, or None at the end.
    pub fn read_step(&mut self, session: &mut Session) -> Result<Option<Step>, BadFile> {
        loop {
            match self.psql.outputs.pop_front() {
                Some(Output::Statement(expanded)) => return self.expanded(expanded, session).map(Some),
                // Among the lines of a statement it needs no entry of its own.
                Some(Output::Command(Ok(None))) if !self.text[self.last_range.clone()].starts_with('\\') => {
                    continue;
                }
                Some(Output::Command(outcome)) => return Ok(Some(self.backslash_command(outcome))),
                None if self.psql.has_quit => return Ok(None),
                None => {}
            }
            let piece = match next_piece(&self.text, &mut self.position) {
                Ok(Some(piece)) => piece,
                // At the end of a file psql sends what it has.
                Ok(None) => {
                    self.psql.send(false);
                    self.psql.has_quit = true;
                    continue;
                }
                Err(unclosed) => return Err(self.unclosed(unclosed)),
            };
            (self.last_range, self.last_expansion) = (piece.range.clone(), None);
            let is_psqls = piece.is_psql || piece.sender.is_some();
            if self.psql.is_idle() && !piece.needs_expansion && !is_psqls {
                return self.statement(&piece, session).map(Some);
            }
            let end = piece.sender.as_ref().map_or(piece.range.end, |sender| sender.end);
            let text = &self.text[piece.range.start..end];
            self.psql.read(text, piece.range.start, !is_psqls, &mut session.variables);
        }
    }

    fn backslash_command(&mut self, outcome: Result<Option<Directive>, String>) -> Step {
        self.last_expansion = None;
        let (line, column) = self.locate(self.last_range.start);
        let entry =
            Entry { line, column, range: self.last_range.clone(), is_sql: true, meaning: Meaning::Harmless };
        let (directive, gap) = outcome.map_or_else(|gap| (None, Some(gap)), |directive| (directive, None));
        Step { entry, directive, gap, delivery: Delivery::Kept }
    }

    fn expanded(&mut self, expanded: Expanded, session: &mut Session) -> Result<Step, BadFile> {
        let Expanded { sql, start, is_conditional, generates, has_placeholder, unset } = expanded;
        let piece = next_piece(&sql, &mut 0)
            .ok()
            .flatten()
            .unwrap_or(Piece { range: 0..sql.len(), ..Piece::default() });
        // With its stand-ins the text may no longer be whole, but the script is.
        let ends_the_text =
            self.last_range.end == self.text.trim_end().len() && unset.is_empty() && !has_placeholder;
        self.last_range.start = start.min(self.last_range.end);
        self.last_expansion = Some(sql);
        let mut step = self.statement(&Piece { unfinished: ends_the_text, ..piece }, session)?;
        let is_skipped = matches!(step.entry.meaning, Meaning::Skipped { .. });
        let matters = step.directive.is_some() || step.gap.is_some() || is_skipped;
        if generates {
            step.gap = session.routines.examine_generator(self.last_statement());
            step.delivery = Delivery::Generates;
        }
        if is_conditional {
            let reason = "whether psql runs this hangs on an \\if whose value is not known";
            step.gap = (matters || step.gap.is_some()).then(|| reason.to_owned());
            (step.directive, step.delivery, step.entry.meaning) = (None, Delivery::Kept, Meaning::Harmless);
        } else if let Some(name) =
            unset.iter().find(|name| matters && (session.variables.is_news(name) || is_skipped))
        {
            step.gap =
                Some(format!("the value of the psql variable :{name} is not known; give it with \\set"));
        } else if has_placeholder && is_skipped {
            step.gap = Some("this hangs on a placeholder whose value is not known".to_owned());
        }
        Ok(step)
    }

    /// `piece` is of the last expansion if there is one, else of the text.
    fn statement(&mut self, piece: &Piece, session: &mut Session) -> Result<Step, BadFile> {
        let range = self.last_range.clone();
        let (line, column) = self.locate(range.start);
        let script = self.last_expansion.as_deref().unwrap_or(&self.text);
        let sql = &script[piece.range.clone()];
        let (mut directive, mut gap) = (None, None);
        if self.purpose == Purpose::Schema {
            directive = call::partman(&piece.head, sql, |name| session.routines.is_defined(name));
            if directive.is_none() {
                gap = session.routines.examine(&piece.head, sql);
            }
            if self.mentions_timescale && piece.head.starts_with("create ") {
                gap = gap.or_else(|| routines::hypertable(sql));
            }
        }
        let understood = match self.purpose {
            // What a block can do has just been examined.
            Purpose::Schema if piece.head.starts_with("do ") => Ok(Class::Harmless),
            _ => self.classifier.classify(script, piece),
        };
        // Markdown has backticks too.
        let dialect = piece.dialect.filter(|_| opens_as_sql(sql));
        if let (Err(_), Some(dialect)) = (&understood, dialect) {
            return Err(BadFile(format!(
                "line {line} is in the SQL dialect of {dialect}; only PostgreSQL's can be read"
            )));
        }
        if understood.is_err() && gap.is_none() && code::may_add_tables(&words::words(sql)) {
            gap = understood
                .as_ref()
                .err()
                .map(|failure| format!("this was not understood ({})", failure.reason));
        }
        if piece.unfinished && is_cut_off(script, piece) {
            return Err(self.cut_off("a statement", range.start));
        }
        let (meaning, command) =
            understood.map(Class::into_parts).unwrap_or_else(|Failure { reason, offset }| {
                let (line, column) = self.locate((range.start + offset).min(range.end));
                (Meaning::Skipped { reason, line, column }, None)
            });
        let is_sql =
            is_among(piece.head.split(' ').next().unwrap_or(""), "create alter drop do import rollback");
        let directive = directive.or(command.map(Directive::Run));
        Ok(Step {
            entry: Entry { line, column, range, is_sql, meaning },
            directive,
            gap,
            delivery: Delivery::Sent,
        })
    }

    /// What a server would say to the entry that was read last, and that reading it passed over: a syntax error
    /// in a part that changes no count, or a relation that does not exist. With its line and column.
    pub fn objection(
        &mut self,
        entry: &Entry,
        exists: &dyn Fn(&QualifiedName) -> bool,
    ) -> Option<(String, usize, usize)> {
        let piece = next_piece(self.last_statement(), &mut 0).ok()??;
        if piece.is_psql || check_limits(&piece).is_err() {
            return None;
        }
        let Failure { reason, offset } = match syntax::tree(self.last_statement()) {
            Ok(tree) => {
                let references = lower::references(&tree, matches!(entry.meaning, Meaning::Statements(_)));
                let (name, offset) = references.into_iter().find(|(name, _)| !exists(name))?;
                Failure { reason: format!("there is no relation \"{}\"", name.name), offset }
            }
            Err(failure) => failure,
        };
        let (line, column) = self.locate((entry.range.start + offset).min(entry.range.end));
        Some((reason, line, column))
    }
}

/// A last statement may lack its semicolon, as long as it is whole.
fn is_cut_off(script: &str, piece: &Piece) -> bool {
    let first = piece.head.split(' ').next().unwrap_or("");
    let may_be_sql = "create alter drop comment grant select set insert copy"
        .split(' ')
        .any(|word| word.starts_with(first));
    // A file that is cut off in mid-word has statements before that one. A line typed by hand may not.
    let is_last_word_whole = piece.range.end < script.len() || !script[..piece.range.start].contains(';');
    may_be_sql
        && !first.is_empty()
        && check_limits(piece).is_ok()
        && lacks_its_end(&script[piece.range.clone()], is_last_word_whole)
}
