//! Which columns a view reads. The server has them in `pg_depend`, and will neither drop nor retype one.
//!
//! We keep only a view's text. A column is surely read if the text has it after its table's name or alias, or
//! has it bare and reads no other relation. With a `*`, or a bare name among several relations, it may be.

use crate::database::{Database, Flag, Link};
use crate::error::{Result, refuse};
use crate::objects::Oid;
use crate::statement::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reliance {
    Possible,
    Sure,
}

/// The names and the symbols of a query, without its comments and with only a quote for each string.
fn words(mut text: &str) -> Vec<String> {
    let (mut words, is_letter) = (Vec::new(), |c: char| c.is_alphanumeric() || c == '_');
    while let Some(first) = text.chars().next() {
        let through = |end: &str| text[1..].find(end).map_or(text.len(), |at| 1 + at + end.len());
        let length = match first {
            '\'' => through("'"),
            '"' => through("\""),
            '-' if text.starts_with("--") => through("\n"),
            '/' if text.starts_with("/*") => through("*/"),
            _ if is_letter(first) => text.find(|c| !is_letter(c)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let word;
        (word, text) = text.split_at(length);
        match first {
            '\'' => words.push(first.into()),
            '"' => words.push(word.trim_matches('"').to_owned()),
            _ if is_letter(first) || (length == 1 && !first.is_whitespace()) => {
                words.push(word.to_ascii_lowercase())
            }
            _ => {}
        }
    }
    words
}

impl Database {
    fn reliance(&self, view: Oid, table: Oid, column: &str) -> Option<Reliance> {
        let details =
            self.try_table(view)?.details.as_ref().filter(|details| details.reads.contains(&table))?;
        if self.has_flag(view, Flag::Outdated) {
            return Some(Reliance::Possible);
        }
        let (words, name) = (words(&details.view.as_ref()?.query), &*self.table(table).name);
        let at = |place: usize| words.get(place).map_or("", String::as_str);
        let before = |place: usize, steps: usize| at(place.wrapping_sub(steps));
        let places = |word: &str| (0..words.len()).filter(|place| at(*place) == word).collect::<Vec<_>>();
        let is_table = |place: usize| at(place) == name || (at(place) == "as" && before(place, 1) == name);
        let is_alias = |word: &str| {
            word == name || places(word).into_iter().any(|place| is_table(place.wrapping_sub(1)))
        };
        let mut uses = places(column);
        let is_label = uses.iter().any(|place| before(*place, 1) == "as");
        uses.retain(|place| {
            !matches!(before(*place, 1), "as" | ":") && !matches!(at(place + 1), "(" | "." | "'")
        });
        uses.retain(|place| before(*place, 2) != "extract");
        // A subquery or a function in FROM has columns of its own.
        let is_alone = places("select").len() == 1 && places("join").is_empty() && details.reads == [table];
        let is_sure = |place: &usize| match before(*place, 1) {
            "." => is_alias(before(*place, 2)),
            previous => {
                is_alone && !is_label && matches!(previous, "select" | "," | "(" | "where" | "and" | "by")
            }
        };
        let has_star = places("*")
            .into_iter()
            .any(|place| matches!(before(place, 1), "select" | "distinct" | "," | "."));
        let is_renamed = places(name).is_empty();
        if uses.iter().any(is_sure) {
            Some(Reliance::Sure)
        } else {
            (has_star || uses.iter().any(|place| before(*place, 1) != "." || is_renamed))
                .then_some(Reliance::Possible)
        }
    }

    pub(crate) fn views_reading(&self, table: Oid, column: &str, how: Reliance) -> Vec<Oid> {
        self.linked(Link::Users, table)
            .filter(|view| self.reliance(*view, table, column) == Some(how))
            .collect()
    }

    pub(super) fn require_unread(&self, table: Oid, column: &Name) -> Result {
        match self.views_reading(table, column, Reliance::Sure).first() {
            Some(view) => refuse!(
                "the view \"{}\" reads column \"{column}\", and must be dropped first",
                self.table(*view).name
            ),
            None => Ok(()),
        }
    }

    /// Before RENAME COLUMN. The server's view follows the column, and our text does not.
    pub(super) fn outdate_views(&mut self, table: Oid, column: &Name) {
        for how in [Reliance::Possible, Reliance::Sure] {
            for view in self.views_reading(table, column, how) {
                self.set_flag(view, Flag::Outdated, true);
            }
        }
    }
}
