//! Adding a column, and forbidding nulls in one.
//!
//! A default that is set after the column is added holds for new rows only, so nothing is rewritten. SET NOT NULL
//! skips its scan where a valid CHECK has proved the same.

use pgcliff_catalog::{Cause, Name, Reason};
use pgcliff_sql::queries::SyntaxKind::*;
use pgcliff_sql::queries::{SyntaxNode, Tree};

use super::draft::{Draft, Preview};
use super::each::{Among, Objects, Slot, Template};
use super::statement::{Alteration, Parsed, alter, end, keyword, start};
use crate::names::{quoted, suffixed};

/// `statement` is the one that would scan for nulls in `columns`.
pub(super) fn forbid_nulls(draft: &mut Draft, head: &str, columns: &[Name], statement: &str) -> Option<()> {
    let name = quoted(&suffixed(columns.first()?, "_has_no_nulls"));
    let tests: Vec<String> = columns.iter().map(|column| format!("{} IS NOT NULL", quoted(column))).collect();
    draft.add(&format!("{head} ADD CONSTRAINT {name}\n  CHECK ({}) NOT VALID", tests.join(" AND ")))?;
    draft.add(&format!("{head} VALIDATE CONSTRAINT {name}"))?;
    draft.add(&format!("{statement};\n  {head} DROP CONSTRAINT {name}"))?;
    draft.say("A CHECK that is added NOT VALID, and validated under traffic, spares SET NOT NULL its scan.");
    Some(())
}

/// A constraint that stands beside a column, as an action of its own.
fn as_action(parsed: &Parsed, constraint: &SyntaxNode, column: &str) -> Option<String> {
    let (place, words) = match constraint.kind() {
        CHECK_CONSTRAINT => return Some(format!("ADD {}", parsed.text(constraint))),
        NOT_NULL_CONSTRAINT if constraint.has(CONSTRAINT_NAME_CLAUSE) => return None,
        NOT_NULL_CONSTRAINT => return Some(format!("ALTER {column} SET NOT NULL")),
        REFERENCES_CONSTRAINT => {
            (keyword(constraint, REFERENCES_KW)?.start, format!("FOREIGN KEY ({column}) "))
        }
        _ => {
            let nulls = constraint
                .descendants()
                .find(|part| matches!(part.kind(), NULLS_DISTINCT | NULLS_NOT_DISTINCT));
            let last_keyword = keyword(constraint, UNIQUE_KW).or(keyword(constraint, KEY_KW))?.end;
            (nulls.map_or(last_keyword, |nulls| end(&nulls)), format!(" ({column})"))
        }
    };
    Some(format!(
        "ADD {}{words}{}",
        &parsed.sql[start(constraint)..place],
        &parsed.sql[place..end(constraint)]
    ))
}

fn fill(draft: &mut Draft, alteration: &Alteration, column: &str) -> Option<()> {
    let change = format!(" SET {column} = DEFAULT WHERE {column} IS NULL");
    let batch = Template::default().text("UPDATE ONLY ").slot(Slot::Table).text(&change);
    let batch = batch
        .text(" AND ctid BETWEEN '(")
        .slot(Slot::FirstPage)
        .text(",0)' AND '(")
        .slot(Slot::EndPage)
        .text(",0)'");
    draft.say("Add the column without its default, and set that for new rows. Then fill the old rows in batches. That \
        writes each row anew and fires the table's triggers, and until it is done readers see nulls.");
    draft.add_for_each(alteration.table, Among::Batches, &Objects::default(), &[batch])?;
    // Traffic may have moved a row to a page that was done already.
    draft.add(&format!("UPDATE {}{change}", draft.name_of(alteration.table)?))
}

pub(super) fn add(draft: &mut Draft, alteration: &Alteration, plain: &Preview) -> Option<()> {
    let Alteration { parsed, action, table, head } = alteration;
    let column = quoted(&action.child(COLUMN_NAME)?.name());
    let is_volatile =
        plain.impact.stalling_reads.iter().any(|read| read.reason == Reason::Rewrite(Cause::VolatileDefault));
    let is_moved = |part: &SyntaxNode| match part.kind() {
        CHECK_CONSTRAINT | REFERENCES_CONSTRAINT | UNIQUE_CONSTRAINT | PRIMARY_KEY_CONSTRAINT => true,
        DEFAULT_CONSTRAINT | NOT_NULL_CONSTRAINT => is_volatile,
        _ => false,
    };
    let (moved, kept): (Vec<SyntaxNode>, Vec<SyntaxNode>) = action.children().partition(is_moved);
    let (defaults, constraints): (Vec<SyntaxNode>, Vec<SyntaxNode>) =
        moved.into_iter().partition(|part| part.kind() == DEFAULT_CONSTRAINT);
    let word = |part: &SyntaxNode| if part.kind() == COLUMN_NAME { &column } else { parsed.text(part) };
    let mut bare = format!("{head} ADD COLUMN {}", kept.iter().map(word).collect::<Vec<_>>().join(" "));
    if let Some(default) = defaults.first() {
        bare += &format!(
            ",\n  ALTER {column} SET {}",
            &parsed.sql[keyword(default, DEFAULT_KW)?.start..end(default)]
        );
    }
    draft.preview(&bare)?.impact.stalling_reads.is_empty().then_some(())?;
    draft.add(&bare)?;
    if !defaults.is_empty() {
        fill(draft, alteration, &column)?;
    }
    constraints
        .iter()
        .try_for_each(|constraint| alter(draft, *table, head, &as_action(parsed, constraint, &column)?))
}
