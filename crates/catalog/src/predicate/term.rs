//! An expression as a tree. The catalog keeps only its text, since few are ever looked into.
//!
//! The grammar is as much of SQL's as a proof can use. Whatever else stands in parentheses is [`Term::Unread`].

use super::tokens::{Token, tokens};
use crate::statement::{Expression, Name};

/// Deeper terms are not read, which bounds the stack.
const MAX_DEPTH: usize = 200;
/// Words that go on with the name of a type.
const TYPE_WORDS: [&str; 6] = ["varying", "precision", "with", "without", "time", "zone"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Column(Name),
    Number(String),
    Text(String),
    Bool(bool),
    Null,
    /// To the type of that name.
    Cast(Box<Term>, String),
    Array(Vec<Term>),
    /// A function or an operator. Those of several words are `is null`, `= any` and their like.
    Call(String, Vec<Term>),
    Unread,
}

/// How tightly operators bind, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Any,
    Or,
    And,
    Not,
    Is,
    Comparison,
    Between,
    Operator,
    Sum,
    Product,
    Collate,
    Sign,
    Cast,
}

fn binding(word: &str) -> Option<Binding> {
    Some(match word {
        "or" => Binding::Or,
        "and" => Binding::And,
        "is" | "isnull" | "notnull" => Binding::Is,
        "=" | "<>" | "!=" | "<" | "<=" | ">" | ">=" => Binding::Comparison,
        "not" | "between" | "in" | "like" | "ilike" => Binding::Between,
        "+" | "-" => Binding::Sum,
        "*" | "/" | "%" => Binding::Product,
        "collate" | "at" => Binding::Collate,
        "::" => Binding::Cast,
        _ if word.starts_with(|c| "+-*/<>=~!@#%^&|?".contains(c)) => Binding::Operator,
        _ => return None,
    })
}

fn call<const N: usize>(name: &str, arguments: [Term; N]) -> Term {
    Term::Call(name.to_owned(), arguments.into())
}

fn negated_if(is_negated: bool, term: Term) -> Term {
    if is_negated { call("not", [term]) } else { term }
}

impl Term {
    pub fn of(expression: &Expression) -> Term {
        Parser { rest: &tokens(expression), depth: 0 }.whole().unwrap_or(Term::Unread)
    }

    /// Whether `test` holds of it, or of any part.
    pub fn has(&self, test: fn(&Term) -> bool) -> bool {
        test(self)
            || match self {
                Term::Cast(inner, _) => inner.has(test),
                Term::Array(parts) | Term::Call(_, parts) => parts.iter().any(|part| part.has(test)),
                _ => false,
            }
    }
}

struct Parser<'a> {
    rest: &'a [Token<'a>],
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        if let Some(Token::Word(word)) = self.rest.first() { word } else { "" }
    }

    fn next(&mut self) -> Option<Token<'a>> {
        self.rest.split_off_first().copied()
    }

    fn word(&mut self) -> Option<&'a str> {
        if let Token::Word(word) = self.next()? { Some(word) } else { None }
    }

    fn takes(&mut self, word: &str) -> bool {
        self.peek() == word && self.next().is_some()
    }

    fn expect(&mut self, word: &str) -> Option<()> {
        self.takes(word).then_some(())
    }

    /// A parser for what lies between the next token, which is `open`, and the `close` that matches it.
    fn within(&mut self, open: &str, close: &str) -> Option<Parser<'a>> {
        self.expect(open)?;
        let mut level = 1;
        let end = self.rest.iter().position(|token| {
            level += i32::from(*token == Token::Word(open)) - i32::from(*token == Token::Word(close));
            level == 0
        })?;
        let inner = Parser { rest: &self.rest[..end], depth: self.depth };
        self.rest = &self.rest[end + 1..];
        Some(inner)
    }

    fn whole(mut self) -> Option<Term> {
        self.term(Binding::Any).filter(|_| self.rest.is_empty())
    }

    fn list(mut self) -> Option<Vec<Term>> {
        let mut items = Vec::new();
        while !self.rest.is_empty() {
            items.push(self.term(Binding::Any)?);
            (self.rest.is_empty() || self.takes(",")).then_some(())?;
        }
        Some(items)
    }

    /// A term whose operators all bind more tightly than `around`.
    fn term(&mut self, around: Binding) -> Option<Term> {
        let depth = self.depth;
        self.deepen()?;
        let mut left = self.operand()?;
        while let Some(own) = binding(self.peek()).filter(|own| *own > around) {
            left = self.extend(left, own)?;
        }
        self.depth = depth;
        Some(left)
    }

    fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())
    }

    /// Applies the next operator.
    fn extend(&mut self, mut left: Term, own: Binding) -> Option<Term> {
        let is_negated = self.takes("not");
        let operator = self.word()?;
        if let (Term::Call(name, parts), "and" | "or") = (&mut left, operator)
            && name == operator
        {
            parts.push(self.term(own)?);
            return Some(left);
        }
        self.deepen()?;
        let operator = if operator == "!=" { "<>" } else { operator };
        let term = match operator {
            "::" => Term::Cast(left.into(), self.type_name()?),
            "isnull" | "notnull" => negated_if(operator == "notnull", call("is null", [left])),
            "is" => match (self.takes("not"), self.word()?) {
                (is_negated, "distinct") => {
                    self.expect("from")?;
                    match self.term(own)? {
                        Term::Null => negated_if(!is_negated, call("is null", [left])),
                        right => negated_if(is_negated, call("is distinct from", [left, right])),
                    }
                }
                (is_negated, what) => negated_if(is_negated, call(&format!("is {what}"), [left])),
            },
            "in" => call("= any", [left, Term::Array(self.within("(", ")")?.list()?)]),
            // Each would double the term.
            "between" if left.has(|part| matches!(part, Term::Call(name, _) if name == "and")) => {
                return None;
            }
            "between" => {
                let (low, high) = (self.term(own)?, self.expect("and").and_then(|()| self.term(own))?);
                call("and", [call(">=", [left.clone(), low]), call("<=", [left, high])])
            }
            "collate" => call("collate", [left, Term::Text(self.name()?.to_owned())]),
            "at" => {
                self.expect("time").and_then(|()| self.expect("zone"))?;
                call("timezone", [self.term(own)?, left])
            }
            _ if matches!(self.peek(), "any" | "some" | "all") => {
                let quantifier = if self.word()? == "all" { "all" } else { "any" };
                call(&format!("{operator} {quantifier}"), [left, self.within("(", ")")?.whole()?])
            }
            _ => call(operator, [left, self.term(own)?]),
        };
        Some(negated_if(is_negated, term))
    }

    fn operand(&mut self) -> Option<Term> {
        match self.peek() {
            "(" => return Some(self.within("(", ")")?.whole().unwrap_or(Term::Unread)),
            "case" => return self.within("case", "end").map(|_| Term::Unread),
            _ => {}
        }
        let start = self.rest;
        Some(match self.next()? {
            Token::Column(name) => Term::Column(name.clone()),
            Token::Text(text) => Term::Text(text.replace("''", "'")),
            Token::Word("null") => Term::Null,
            Token::Word(word @ ("true" | "false")) => Term::Bool(word == "true"),
            Token::Word("not") => call("not", [self.term(Binding::Not)?]),
            Token::Word("-") => match self.term(Binding::Sign)? {
                Term::Number(digits) if !digits.starts_with('-') => Term::Number(format!("-{digits}")),
                other => call("-", [other]),
            },
            Token::Word("array") => self.within("[", "]")?.list().map_or(Term::Unread, Term::Array),
            Token::Word("cast") => {
                let mut inner = self.within("(", ")")?;
                let value = inner.term(Binding::Any)?;
                Term::Cast(value.into(), inner.expect("as").and_then(|()| inner.type_name())?)
            }
            Token::Word(word) if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
                Term::Number(word.to_owned())
            }
            Token::Word(_) => {
                self.rest = start;
                self.literal_or_call()?
            }
        })
    }

    /// `date '2026-01-01'`, `lower(name)` or `current_date`.
    fn literal_or_call(&mut self) -> Option<Term> {
        let start = self.rest;
        if let (Some(kind), Some(Token::Text(text))) = (self.type_name(), self.next()) {
            return Some(Term::Cast(Term::Text(text.replace("''", "'")).into(), kind));
        }
        self.rest = start;
        let name = self.name()?.to_owned();
        let arguments = if self.peek() == "(" { self.within("(", ")")?.list() } else { Some(Vec::new()) };
        Some(arguments.map_or(Term::Unread, |arguments| Term::Call(name, arguments)))
    }

    /// Without its schema.
    fn name(&mut self) -> Option<&'a str> {
        let mut name = self.word()?;
        while self.takes(".") {
            name = self.word()?;
        }
        Some(name)
    }

    fn type_name(&mut self) -> Option<String> {
        let mut name = self.name()?.to_owned();
        loop {
            let close = match self.peek() {
                "(" => ")",
                "[" => "]",
                word if TYPE_WORDS.contains(&word) => word,
                _ => return Some(name),
            };
            while name.rsplit(' ').next() != Some(close) {
                name = name + " " + self.word()?;
            }
            name.push(' ');
        }
    }
}
