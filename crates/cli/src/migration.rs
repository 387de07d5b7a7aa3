//! A migration's statements, for people.

use pgcliff_import::{Blocked, Effect, Trace};
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::Outcome;

use crate::terminal::width;
use crate::text::{indented, on_one_line, paragraph, printable};

/// The JSON has them all.
const SHOWN: usize = 100;

/// Unwrapped, so that it can be copied.
fn script(sql: &str) -> String {
    sql.lines().map(|line| format!("        {}\n", printable(line))).collect()
}

/// What a statement blocks, and what is safer.
fn details(effect: &Effect) -> String {
    let mut text = indented(&effect.why());
    if let Some(safer) = &effect.safer {
        text += &(indented(&format!("Safer: {}", safer.words)) + &script(&safer.steps));
    }
    text + &effect.link.as_ref().map_or(String::new(), |link| format!("    {link}\n"))
}

/// The procedure that several scripts call is printed once.
fn ending<'a>(trace: &Trace, mut shown: impl Iterator<Item = &'a Effect>) -> String {
    let preamble = shown.find_map(|effect| effect.safer.as_ref()?.preamble());
    let preamble = preamble
        .map(|sql| format!("Before the safer statements, run this in the same session:\n{}\n", script(&sql)));
    trace.notes.iter().map(|note| paragraph(&format!("note: {note}")) + "\n").chain(preamble).collect()
}

pub fn migration(trace: &Trace) -> String {
    if trace.effects.is_empty() {
        return String::new();
    }
    let is_long = trace.effects.len() > SHOWN;
    let shown =
        || trace.effects.iter().filter(|effect| !is_long || effect.outcome != Outcome::NoCliff).take(SHOWN);
    let statement = |effect: &Effect| {
        let head = paragraph(&format!("[{}] {}:{}", effect.outcome.label(), effect.file, effect.traced.line));
        head + &indented(&on_one_line(&effect.traced.sql).chars().take(400).collect::<String>())
            + &details(effect)
            + "\n"
    };
    let mut text = format!("The migration's {}:\n\n", counted(trace.effects.len() as f64, "statement"));
    text.extend(shown().map(statement));
    if is_long {
        text += &format!(
            "--json has the other {} too.\n\n",
            whole((trace.effects.len() - shown().count()) as u64)
        );
    }
    text + &ending(trace, shown())
}

/// With each statement's counters.
pub fn trace(trace: &Trace) -> String {
    let statement = |effect: &Effect| {
        let traced = &effect.traced;
        let sql: String = on_one_line(&traced.sql).chars().take(width() - 8).collect();
        let error = traced.error.as_ref().map_or(String::new(), |(message, line, column)| {
            indented(&format!("error at line {line}, column {column}: {message}"))
        });
        let counters = traced.named().into_iter().filter(|(_, count)| *count > 0);
        let counters: Vec<String> = counters.map(|(name, count)| format!("{name}={count}")).collect();
        let is_notable = effect.outcome != Outcome::NoCliff || effect.blocks != Blocked::Nothing;
        let has_more = (is_notable && traced.error.is_none()) || effect.safer.is_some();
        let verdict = if has_more {
            format!("    [{}]\n{}", effect.outcome.label(), details(effect))
        } else {
            String::new()
        };
        format!("{}: {sql}\n{error}{}{verdict}", traced.line, indented(&counters.join(" ")))
    };
    trace.effects.iter().map(statement).collect::<String>() + &ending(trace, trace.effects.iter())
}
