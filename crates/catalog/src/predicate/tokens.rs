//! The tokens of an [`Expression`], whose text has a space after each.

use crate::statement::{Expression, Name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Column(&'a Name),
    /// What stands between the quotes of a plain string, with any quote in it still doubled.
    Text(&'a str),
    /// A keyword, a number, an operator, the name of a function or a type, or any other kind of string.
    Word(&'a str),
}

/// The length of the token that `text` starts with.
fn length(text: &str) -> usize {
    if let Some(tag) = text.strip_prefix('$').and_then(|rest| Some(&text[..rest.find('$')? + 2]))
        && let Some(end) = text[tag.len()..].find(tag)
    {
        return end + 2 * tag.len();
    }
    let has_escapes = text.starts_with("e'") || text.starts_with("E'");
    let (mut quote, mut is_escaped) = (None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (byte, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            (b' ', None) => return at,
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'\\', Some(_)) => is_escaped = has_escapes,
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    text.len()
}

pub(crate) fn tokens(expression: &Expression) -> Vec<Token<'_>> {
    let (mut tokens, mut names, mut rest) =
        (Vec::new(), expression.names.iter(), expression.text.trim_start());
    while !rest.is_empty() {
        let (token, after) = rest.split_at(length(rest));
        let text = token.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
        let column = if token.starts_with(Expression::NAME) { names.next() } else { None };
        tokens.push(column.map(Token::Column).or(text.map(Token::Text)).unwrap_or(Token::Word(token)));
        rest = after.trim_start();
    }
    tokens
}
