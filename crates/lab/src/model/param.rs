//! A parameter as data: what a link may say for it, and what a control or a help text shows.
//!
//! Code does not read a parameter through this, but through its typed [`Key`](super::Key).

use super::server::MEMORY;
use super::view::BUDGET;
use crate::format::{parse_parts, parse_whole, whole};

pub const MAX_PARTITIONS: u64 = 100_000;
pub(super) const MAX_LEVELS: usize = 16;
/// A number that need not be whole is read in thousandths.
pub(super) const PARTS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `span` is how far a chart's axis reaches until the value passes it.
    Whole {
        min: u64,
        max: u64,
        span: u64,
    },
    Switch,
    /// Each choice with its label.
    Choice(&'static [(&'static str, &'static str)]),
    Fanouts,
    /// Checked against the lab by the scenario.
    Text,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Whole(u64),
    Text(String),
    Unset,
}

impl Value {
    /// A number of thousandths. One that is not whole is kept as its text, such as `0.5`.
    pub(super) fn of_parts(parts: u64) -> Value {
        match (parts / PARTS, parts % PARTS) {
            (whole, 0) => Value::Whole(whole),
            (whole, rest) => Value::Text(format!("{whole}.{rest:03}").trim_end_matches('0').to_owned()),
        }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Value::Whole(n) => n.fmt(f),
            Value::Text(text) => f.write_str(text),
            Value::Unset => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Param {
    pub key: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    /// As in a link. A word in place of a number means that the key may stay unset.
    pub default: &'static str,
    pub help: &'static str,
    /// The parameter matters only while this key has one of these values.
    pub only_with: Option<(&'static str, &'static [&'static str])>,
}

impl Param {
    pub const fn new(
        key: &'static str,
        label: &'static str,
        kind: Kind,
        default: &'static str,
        help: &'static str,
    ) -> Param {
        Param { key, label, kind, default, help, only_with: None }
    }

    pub const fn whole(
        key: &'static str,
        label: &'static str,
        [min, span, max]: [u64; 3],
        default: &'static str,
        help: &'static str,
    ) -> Param {
        Param::new(key, label, Kind::Whole { min, max, span }, default, help)
    }

    pub const fn choice(
        key: &'static str,
        label: &'static str,
        choices: &'static [(&'static str, &'static str)],
        help: &'static str,
    ) -> Param {
        Param::new(key, label, Kind::Choice(choices), choices[0].0, help)
    }

    pub const fn only_with(self, key: &'static str, values: &'static [&'static str]) -> Param {
        Param { only_with: Some((key, values)), ..self }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Whole { .. })
    }

    /// Whether its range is too wide for a linear slider.
    pub fn is_wide(&self) -> bool {
        matches!(self.kind, Kind::Whole { max, .. } if max > 200)
    }

    /// A budget is a limit on a measure, such as 0.5 ms. Every other number counts things.
    fn takes_fractions(&self) -> bool {
        self.key == BUDGET.name()
    }

    pub(super) fn is_in_bytes(&self) -> bool {
        self.key == MEMORY.name() || self.key.ends_with("_bytes")
    }

    /// For a number box, in a form that [`Param::parse`] reads back.
    pub fn shown(&self, value: &Value) -> String {
        let Value::Whole(number) = *value else { return value.to_string() };
        let fits = |(shift, _): &(u32, &str)| self.is_in_bytes() && number > 0 && number % (1 << shift) == 0;
        match [(40, " TiB"), (30, " GiB"), (20, " MiB")].into_iter().find(fits) {
            Some((shift, unit)) => whole(number >> shift) + unit,
            None => whole(number),
        }
    }

    pub fn may_be_unset(&self) -> bool {
        self.default.is_empty()
            || (self.is_numeric() && !self.default.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn default_value(&self) -> Value {
        match self.kind {
            _ if self.may_be_unset() => Value::Unset,
            Kind::Whole { .. } => self.default.parse().map_or(Value::Unset, Value::Whole),
            _ => Value::Text(self.default.to_owned()),
        }
    }

    /// What the key takes, as the end of a sentence.
    pub fn allowed(&self) -> String {
        match self.kind {
            Kind::Whole { max, .. } if self.takes_fractions() => {
                format!("a number from 0.001 to {}, with at most three decimals", whole(max))
            }
            Kind::Whole { min, max, .. } => format!("a whole number from {} to {}", whole(min), whole(max)),
            Kind::Switch => "true or false".to_owned(),
            Kind::Choice(choices) => {
                format!("one of {}", choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", "))
            }
            Kind::Fanouts => format!(
                "1 to {MAX_LEVELS} numbers joined by x, as in 10x10, that multiply to between 1 and {}",
                whole(MAX_PARTITIONS)
            ),
            Kind::Text => "a name".to_owned(),
        }
    }

    pub fn parse(&self, text: &str) -> Option<Value> {
        let text = text.trim().to_ascii_lowercase();
        let text = match (self.kind, &*text) {
            (Kind::Whole { .. }, word) if self.may_be_unset() && word == self.default => {
                return Some(Value::Unset);
            }
            (Kind::Whole { max, .. }, _) if self.takes_fractions() => {
                return parse_parts(&text, PARTS)
                    .filter(|n| (1..=max * PARTS).contains(n))
                    .map(Value::of_parts);
            }
            (Kind::Whole { min, max, .. }, _) => {
                return parse_whole(&text).filter(|n| (min..=max).contains(n)).map(Value::Whole);
            }
            (Kind::Switch, "true" | "1" | "on") => "true".to_owned(),
            (Kind::Switch, "false" | "0" | "off") => "false".to_owned(),
            (Kind::Choice(choices), word) if choices.iter().any(|choice| choice.0 == word) => text,
            (Kind::Fanouts, _) => {
                parse_fanouts(&text)?.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
            }
            // A list may have spaces around its commas.
            (Kind::Text, word) if !word.is_empty() => {
                word.split(',').map(str::trim).collect::<Vec<_>>().join(",")
            }
            _ => return None,
        };
        Some(Value::Text(text))
    }
}

pub(crate) fn parse_fanouts(text: &str) -> Option<Vec<u64>> {
    let fanouts: Vec<u64> = text.split(['x', '×']).map(parse_whole).collect::<Option<_>>()?;
    let leaves = fanouts.iter().try_fold(1_u64, |leaves, fanout| leaves.checked_mul(*fanout))?;
    (fanouts.len() <= MAX_LEVELS && (1..=MAX_PARTITIONS).contains(&leaves)).then_some(fanouts)
}
