//! Telling from its first words whether a statement can change a count, and parsing it if so.

use pgcliff_catalog::{Command, Statement};

use crate::asides::{self, Weight};
use crate::lower::{self, Failure};
use crate::patterns::Patterns;
use crate::reader::{Meaning, Purpose};
use crate::split::Piece;
use crate::syntax;

/// Limits on a statement that has to be parsed. The parser and its trees recurse.
const MAX_NESTING: usize = 100;
const MAX_CHAIN: usize = 2000;
const MAX_STATEMENT_BYTES: usize = 4_000_000;

/// First words of statements that change no count.
const HARMLESS: &str = "abort analyse analyze begin checkpoint close cluster comment commit copy deallocate declare delete \
    discard end execute explain fetch grant listen load lock move notify prepare reassign refresh reindex release reset revoke \
    savepoint security select set show start table unlisten update vacuum values with insert merge truncate";
/// What CREATE, ALTER and DROP may act on without changing a count.
const HARMLESS_OBJECTS: &str = "access aggregate cast collation conversion database default event extension foreign function \
    group language large operator policy procedural procedure publication role routine rule server statistics subscription \
    system tablespace text transform trusted user";
/// What they may act on that does.
const COUNTED_OBJECTS: &str = "table index schema domain trigger view sequence type";
const MODIFIERS: &str =
    "or replace global local temp temporary unlogged unique constraint recursive materialized";

pub(crate) fn is_among(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|other| other == word.as_bytes())
}

/// Whether text opens as a statement does, unlike prose. `pragma` and `use` open those of other databases.
pub(crate) fn opens_as_sql(text: &str) -> bool {
    let words = text.trim_start_matches('(').split(|c: char| !c.is_ascii_alphabetic());
    let mut words = words.map(str::to_ascii_lowercase);
    let first = words.next().unwrap_or_default();
    if is_among(&first, "create alter drop") {
        let object = words.find(|word| !word.is_empty() && !is_among(word, MODIFIERS));
        object.is_none_or(|object| {
            [COUNTED_OBJECTS, HARMLESS_OBJECTS, "owned"].iter().any(|known| is_among(&object, known))
        })
    } else {
        is_among(&first, HARMLESS) || is_among(&first, "do call import rollback pragma use")
    }
}

/// Whether code that is not run here may make or change a table.
fn holds_ddl(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let is_ddl = |pair: &[&str]| {
        matches!(
            pair,
            ["create" | "alter" | "drop" | "unique" | "unlogged", "table" | "index"] | ["partition", "of"]
        )
    };
    words.windows(2).any(is_ddl)
}

fn names_a_kept_setting(sql: &str) -> bool {
    let sql = sql.to_ascii_lowercase();
    let sets = !sql.starts_with("select") || sql.contains("set_config");
    sets && (sql.contains("search_path") || sql.contains("zone"))
}

/// What a statement is to the simulator.
pub(crate) enum Class {
    Command(Command),
    Harmless,
    /// A function or a procedure whose body makes tables.
    HiddenDdl,
    /// One of those two, with a command that changes no count.
    Aside(Meaning, Command),
}

impl Class {
    fn of(command: Option<Command>, purpose: Purpose) -> Class {
        match command.map(|command| (asides::weight(&command), command)) {
            Some((Weight::Counts, command)) => Class::Command(command),
            Some((Weight::OnlyLocks, _)) if purpose == Purpose::Schema => Class::Harmless,
            Some((_, command)) => Class::Aside(Meaning::Harmless, command),
            None => Class::Harmless,
        }
    }

    /// The meaning has no statements of its own where there is a command.
    pub fn into_parts(self) -> (Meaning, Option<Command>) {
        match self {
            Class::Command(command) => (Meaning::Statements(Vec::new()), Some(command)),
            Class::Harmless => (Meaning::Harmless, None),
            Class::HiddenDdl => (Meaning::HiddenDdl, None),
            Class::Aside(meaning, command) => (meaning, Some(command)),
        }
    }
}

pub(crate) struct Classifier {
    purpose: Purpose,
    patterns: Patterns,
}

impl Classifier {
    pub fn new(purpose: Purpose) -> Classifier {
        Classifier { purpose, patterns: Patterns::default() }
    }

    /// `piece` is a statement of `script`.
    pub fn classify(&mut self, script: &str, piece: &Piece) -> Result<Class, Failure> {
        let sql = &script[piece.range.clone()];
        if piece.is_psql || check_limits(piece).is_err() {
            return classify(script, piece, self.purpose);
        }
        if let Some(command) = self.patterns.recall(sql) {
            return Ok(Class::of(command, self.purpose));
        }
        let class = classify(script, piece, self.purpose)?;
        match &class {
            Class::Command(command) | Class::Aside(_, command) => self.patterns.learn(sql, Some(command)),
            Class::Harmless => self.patterns.learn(sql, None),
            Class::HiddenDdl => {}
        }
        Ok(class)
    }
}

fn classify(script: &str, piece: &Piece, purpose: Purpose) -> Result<Class, Failure> {
    let sql = &script[piece.range.clone()];
    let fail = |reason: &str| Err(Failure { reason: reason.to_owned(), offset: 0 });
    let mut words = piece.head.split(' ');
    let first = words.next().unwrap_or("");
    if piece.is_psql {
        return match first {
            "\\i" | "\\ir" | "\\include" | "\\include_relative" => {
                fail("psql would read another file here; import that file too")
            }
            "\\gexec" => fail("statements that \\gexec generates are not run, so what they make is missing"),
            _ => Ok(Class::Harmless),
        };
    }
    let object = words.find(|word| !is_among(word, MODIFIERS)).unwrap_or("");
    let mut text = std::borrow::Cow::Borrowed(sql);
    let mut query = None;
    // It stays harmless if it cannot be read.
    let aside = || {
        let is_read = asides::is_worth_parsing(first, object, sql, purpose) && check_limits(piece).is_ok();
        let command = || lower::command(&syntax::tree(sql).ok()?, None).ok()?;
        is_read
            .then(command)
            .flatten()
            .map_or(Class::Harmless, |command| Class::Aside(Meaning::Harmless, command))
    };
    match (first, object) {
        ("drop", "function" | "routine" | "extension") if sql.to_ascii_lowercase().ends_with("cascade") => {}
        ("drop", "owned") => {}
        ("create" | "alter" | "drop", _) if is_among(object, COUNTED_OBJECTS) => {
            // The query behind a view or a table changes no count, and can be huge.
            if let (Some(end), "create", "view" | "table") = (piece.first_as, first, object) {
                text = format!("{} select 1", &script[piece.range.start..end]).into();
                query = Some(&script[end..piece.range.end]);
            }
        }
        ("create" | "alter" | "drop", "foreign") if words.next() == Some("table") => {}
        ("create", "function" | "procedure") | ("alter", "function") => {
            let class = if first == "create" && holds_ddl(sql) { Class::HiddenDdl } else { Class::Harmless };
            return Ok(match asides::function(sql, purpose) {
                Some(command) => Class::Aside(class.into_parts().0, command),
                None => class,
            });
        }
        ("create" | "alter" | "drop", _) if is_among(object, HARMLESS_OBJECTS) => return Ok(aside()),
        ("do", _) if holds_ddl(sql) => {
            return fail(
                "a DO block is not run, so the tables, partitions and indexes that it makes are missing",
            );
        }
        ("do" | "call", _) => return Ok(Class::Harmless),
        ("import", _) => {
            return fail("the foreign tables that IMPORT FOREIGN SCHEMA makes are not known");
        }
        ("begin" | "start", _) => return Ok(Class::Command(Command::Plain(Statement::Begin))),
        ("commit" | "end", _) => return Ok(Class::Command(Command::Plain(Statement::Commit))),
        ("rollback", _) if piece.head.contains(" to ") => {}
        ("savepoint" | "release", _) => {}
        ("rollback" | "abort", _) => return Ok(Class::Command(Command::Plain(Statement::Rollback))),
        ("set" | "reset" | "select", _)
            if sql.len() < 2000 && (is_among(object, "schema all") || names_a_kept_setting(sql)) => {}
        ("select", _) if piece.has_into => {}
        ("insert" | "merge" | "truncate", _) if purpose == Purpose::Trace => {}
        ("with", _) if purpose == Purpose::Trace && piece.has_into => {}
        _ if is_among(first, HARMLESS) || (sql.starts_with('(') && first == "select") => return Ok(aside()),
        _ => return fail("this is not a PostgreSQL statement"),
    }
    if text.len() == sql.len() || piece.first_as.is_some_and(|end| end - piece.range.start > MAX_CHAIN) {
        check_limits(piece)?;
    }
    Ok(Class::of(lower::command(&syntax::tree(&text)?, query)?, purpose))
}

pub(crate) fn check_limits(piece: &Piece) -> Result<(), Failure> {
    let reason = if piece.nesting > MAX_NESTING {
        format!("parentheses are nested deeper than the limit of {MAX_NESTING}")
    } else if piece.chain > MAX_CHAIN {
        format!("an expression is longer than the limit of {MAX_CHAIN} tokens")
    } else if piece.range.len() > MAX_STATEMENT_BYTES {
        format!("the statement is longer than the limit of {} MB", MAX_STATEMENT_BYTES / 1_000_000)
    } else {
        return Ok(());
    };
    Err(Failure { reason, offset: 0 })
}
