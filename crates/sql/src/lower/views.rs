//! A view's query, which is kept as text. It can be huge and changes no count, so it is not parsed.

use pgcliff_catalog::parsed::Query;
use pgcliff_catalog::{Name, QualifiedName};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::tree::{Tree, identifier};
use crate::classify::is_among;
use crate::lexer::{Token, next_token};

/// What may follow the query.
const ENDINGS: [&str; 5] = [
    "with data",
    "with no data",
    "with check option",
    "with local check option",
    "with cascaded check option",
];
/// Words that end a list of FROM.
const AFTER_FROM: &str =
    "where group having window order limit offset fetch for union intersect except select";

fn without<'a>(text: &'a str, ending: &str) -> Option<&'a str> {
    ending.rsplit(' ').try_fold(text, |text, word| {
        let (rest, last) = text.split_at_checked(text.len().checked_sub(word.len())?)?;
        let is_whole = !rest.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        (is_whole && last.eq_ignore_ascii_case(word)).then_some(rest.trim_end())
    })
}

fn lexemes(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Ok((token, length @ 1..)) = next_token(text) {
        all.extend((token != Token::Blank).then_some(&text[..length]));
        text = &text[length..];
    }
    all
}

/// The part of a query that one pair of parentheses is in.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    /// Not a query at all, as in `extract(day from at)`.
    Arguments,
    Select,
    From,
}

/// The names in its FROM clauses, less those of functions and those that WITH may have given.
pub(crate) fn reads(text: &str) -> Vec<QualifiedName> {
    let lexemes = lexemes(text);
    let lower: Vec<String> = lexemes.iter().map(|lexeme| lexeme.to_ascii_lowercase()).collect();
    let at = |place: usize| lower.get(place).map_or("", String::as_str);
    let (mut clause, mut outer, mut is_due) = (Clause::Arguments, Vec::new(), false);
    let (mut names, mut common): (Vec<QualifiedName>, Vec<Name>) = (Vec::new(), Vec::new());
    for (place, word) in lower.iter().enumerate() {
        let previous = at(place.wrapping_sub(1));
        if matches!(previous, "with" | "recursive" | ",") && matches!(at(place + 1), "as" | "(") {
            common.push(identifier(lexemes[place]));
        }
        let was_due = std::mem::take(&mut is_due);
        match &**word {
            "(" => {
                outer.push(clause);
                (clause, is_due) = (if was_due { Clause::From } else { Clause::Arguments }, was_due);
            }
            ")" => clause = outer.pop().unwrap_or(Clause::Arguments),
            "from" if clause == Clause::Select && previous != "distinct" => {
                (clause, is_due) = (Clause::From, true)
            }
            "join" | "," => is_due = clause == Clause::From,
            "table" if matches!(previous, "" | "(" | "union" | "all") => is_due = true,
            "only" | "lateral" => is_due = was_due,
            "with" | "values" => clause = Clause::Arguments,
            word if word == "select" || (clause == Clause::From && is_among(word, AFTER_FROM)) => {
                clause = Clause::Select
            }
            _ if was_due => {
                let last = if at(place + 1) == "." { place + 2 } else { place };
                if let Some(name) = lexemes.get(last).filter(|_| at(last + 1) != "(") {
                    let schema = (last > place).then(|| identifier(lexemes[place]));
                    names.push(QualifiedName { schema, name: identifier(name) });
                }
            }
            _ => {}
        }
    }
    names.retain(|name| name.schema.is_some() || !common.contains(&name.name));
    names
}

/// `text` is what follows AS in the statement `node`.
pub(super) fn query(node: &SyntaxNode, text: &str) -> Query {
    let text = text.trim();
    let with_data = without(text, "with no data").is_none();
    let text = ENDINGS.iter().find_map(|ending| without(text, ending)).unwrap_or(text);
    let list = node.child(COLUMN_LIST);
    let text: Name = match (&list, node.find(VIEW)) {
        // This is what the server makes of a recursive view.
        (Some(list), Ok(view)) if node.has(RECURSIVE_KW) => {
            let name = view.tokens().last().map(|token| token.text().to_owned()).unwrap_or_default();
            format!("with recursive {name} {list} as ({text}\n) select * from {name}").into()
        }
        _ => text.into(),
    };
    let is_barrier = node.within(ATTRIBUTE_OPTION).any(|option| {
        let words = option.words();
        words.starts_with("security_barrier") && !words.contains("false") && !words.contains("off")
    });
    Query {
        reads: reads(&text),
        is_barrier,
        with_data,
        text,
        columns: list.map(|list| list.names(COLUMN_NAME)).unwrap_or_default(),
    }
}
