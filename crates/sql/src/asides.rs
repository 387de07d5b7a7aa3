//! Statements that change no count, and still matter to a migration: they take locks, or decide a later
//! statement's. A trace reads them all. An import reads only those of which the catalog keeps a note.

use pgcliff_catalog::parsed::{Alteration, Note, Setting, Touch, Utility, Volatility};
use pgcliff_catalog::{Command, LockMode, Name, QualifiedName};

use crate::classify::is_among;
use crate::lower::views::reads;
use crate::reader::Purpose;
use crate::words::{Word, after, items, qualified_name, words};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    OnlyLocks,
    Noted,
    Counts,
}

pub(crate) fn weight(command: &Command) -> Weight {
    let of_alteration = |alteration: &Alteration| match alteration {
        Alteration::Other(_) | Alteration::Triggers(_) | Alteration::FinalizeDetach(_) => Weight::OnlyLocks,
        Alteration::Store(_) => Weight::Noted,
        _ => Weight::Counts,
    };
    match command {
        Command::Alter(alter) => {
            alter.alterations.iter().map(of_alteration).max().unwrap_or(Weight::OnlyLocks)
        }
        Command::Utility(_)
        | Command::Set { setting: Setting::LockTimeout(_) | Setting::StatementTimeout(_), .. } => {
            Weight::OnlyLocks
        }
        Command::Note(_)
        | Command::Set { setting: Setting::Tablespace(_) | Setting::AccessMethod(_), .. } => Weight::Noted,
        _ => Weight::Counts,
    }
}

/// Of a statement that changes no count, by its first word and the next that is no modifier.
pub(crate) fn is_worth_parsing(first: &str, object: &str, sql: &str, purpose: Purpose) -> bool {
    match (first, object) {
        ("create", "statistics") => true,
        ("set" | "reset", _) if object.starts_with("default_table") => true,
        _ if purpose == Purpose::Schema => false,
        ("set" | "reset", _) => true,
        ("select", _) => sql.to_ascii_lowercase().contains("set_config"),
        ("create" | "alter" | "drop", _) => {
            is_among(object, "policy rule statistics publication database tablespace system")
        }
        _ => is_among(first, "lock vacuum analyze analyse cluster reindex refresh comment grant revoke"),
    }
}

/// The functions that a body calls, if it is so simple that the planner puts it in place of a call
/// (`inline_function`).
fn inlined_calls(options: &[Word], body: &[Word]) -> Option<Vec<Name>> {
    let (first, expression) = body.split_first()?;
    let expression = expression.strip_suffix(&[Word::Symbol(b';')]).unwrap_or(expression);
    let is_simple = first.is("select return")
        && !options.iter().any(|word| word.is("definer set strict setof input"))
        && !expression.iter().any(|word| word.is("select from where over") || *word == Word::Symbol(b';'));
    let calls =
        expression.windows(2).filter(|pair| pair[1] == Word::Symbol(b'(')).filter_map(|pair| pair[0].name());
    is_simple.then(|| calls.map(Name::from).collect())
}

/// The tables that a body inserts into, updates or deletes from.
fn written(body: &[Word]) -> Vec<QualifiedName> {
    let target = |place: usize| match &body[place..] {
        [verb, _, rest @ ..] if verb.is("insert delete merge") => Some(rest),
        [verb, rest @ ..] if verb.is("update") => Some(rest),
        _ => None,
    };
    let name = |words: &[Word]| {
        let schema = words.first()?.name().filter(|_| words.get(1) == Some(&Word::Symbol(b'.')));
        Some(QualifiedName { schema: schema.map(Name::from), name: qualified_name(words)?.0.into() })
    };
    (0..body.len()).filter_map(target).filter_map(name).collect()
}

/// CREATE FUNCTION, CREATE PROCEDURE or ALTER FUNCTION. Bodies can be long and in any language, so it is not parsed.
pub(crate) fn function(sql: &str, purpose: Purpose) -> Option<Command> {
    let all = words(sql);
    let named = after(&all, "function procedure")?;
    let (name, rest) = qualified_name(named)?;
    let options = if rest.first() == Some(&Word::Symbol(b'(')) { items(&rest[1..]).1 } else { rest };
    let signature: Vec<&str> = named[..named.len() - options.len()].iter().filter_map(Word::name).collect();
    let (options, standard) =
        options.split_at(options.iter().position(|word| word.is("return begin")).unwrap_or(options.len()));
    let text = after(options, "as").and_then(|rest| rest.first()?.text());
    let language = after(options, "language").and_then(|rest| rest.first()?.name().or(rest[0].text()));
    let is_sql = !standard.is_empty() || language.is_some_and(|name| name.eq_ignore_ascii_case("sql"));
    let body = if is_sql { text.map_or_else(|| standard.to_vec(), words) } else { Vec::new() };
    let volatility = if options.iter().any(|word| word.is("immutable stable")) {
        Volatility::Steady
    } else if all[0].is("alter") && !options.iter().any(|word| word.is("volatile")) {
        return None;
    } else {
        inlined_calls(options, &body).map_or(Volatility::Volatile, Volatility::Inlined)
    };
    let note = Command::Note(Note::Function {
        name: name.into(),
        signature: signature.join(" ").into(),
        volatility,
    });
    if !is_sql || purpose == Purpose::Schema {
        return Some(note);
    }
    // The server analyses a body in SQL, and so locks the tables in it.
    let touch = |mode| move |relation| Touch { relation, mode, with_heirs: false };
    let read = reads(text.unwrap_or(sql)).into_iter().map(touch(LockMode::AccessShare));
    let touches = read.chain(written(&body).into_iter().map(touch(LockMode::RowExclusive))).collect();
    Some(Command::Sequence(vec![note, Command::Utility(Utility::Touch(touches))]))
}
