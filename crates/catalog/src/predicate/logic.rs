//! A condition as the prover sees it: AND and OR over simple tests, with NOT pushed down (`negate_clause`) and
//! constants worked out (`eval_const_expressions`).

use pgcliff_value::{Arithmetic, Clock, Collation, Type, Value};

use super::term::Term;
use crate::database::Database;
use crate::objects::Table;

/// `MAX_SAOP_ARRAY_SIZE`: the server does not look into a longer IN list.
const MAX_LIST: usize = 100;

/// The orders for which a comparison holds. `<=` holds if its left side is less or equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Comparison {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Comparison {
    const EQUAL: Comparison = Comparison { less: false, equal: true, greater: false };

    fn named(operator: &str) -> Option<Comparison> {
        let has = |sign| operator.contains(sign);
        matches!(operator, "=" | "<>" | "<" | "<=" | ">" | ">=").then(|| Comparison {
            less: has('<'),
            equal: has('='),
            greater: has('>'),
        })
    }

    fn negated_if(self, flip: bool) -> Comparison {
        Comparison { less: self.less != flip, equal: self.equal != flip, greater: self.greater != flip }
    }

    fn commuted(self) -> Comparison {
        Comparison { less: self.greater, greater: self.less, ..self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Constant {
    Value(Value),
    /// A string of a type whose values cannot be read.
    Spelled(String),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Logic {
    And(Vec<Logic>),
    Or(Vec<Logic>),
    IsNull(Term),
    IsNotNull(Term),
    Compare(Term, Comparison, Constant),
    /// An ANY or an ALL over more than [`MAX_LIST`] values. It proves only itself.
    Long(Box<Logic>),
    /// It proves nothing to the server either.
    Other,
    Unread,
}

/// Gives terms the types of one table's columns.
#[derive(Clone)]
pub(super) struct Reader<'a> {
    pub db: &'a Database,
    pub table: &'a Table,
    pub clock: Clock,
    /// Whether the terms were written in the clock's time zone.
    pub knows_zone: bool,
}

fn unknown_type() -> Type {
    Type::Other("".into())
}

fn reads_column(term: &Term) -> bool {
    term.has(|part| matches!(part, Term::Column(_)))
}

impl Reader<'_> {
    pub fn logic(&self, term: &Term, is_negated: bool) -> Logic {
        let truth = |value| Constant::Value(Value::Bool(value));
        let Term::Call(name, parts) = term else {
            return match term {
                Term::Column(_) => Logic::Compare(term.clone(), Comparison::EQUAL, truth(!is_negated)),
                Term::Unread => Logic::Unread,
                _ => Logic::Other,
            };
        };
        match (&**name, &parts[..]) {
            ("not", [inner]) => self.logic(inner, !is_negated),
            ("and" | "or", _) => {
                let (is_and, mut flat) = ((name == "and") != is_negated, Vec::new());
                for part in parts {
                    let is_list = matches!(part, Term::Call(name, _) if name.ends_with(" any"));
                    match (self.logic(part, is_negated), is_and) {
                        (Logic::And(inner), true) | (Logic::Or(inner), false) if !is_list => {
                            flat.extend(inner)
                        }
                        (other, _) => flat.push(other),
                    }
                }
                if is_and { Logic::And(flat) } else { Logic::Or(flat) }
            }
            ("is null", [subject]) if is_negated => Logic::IsNotNull(self.subject(subject)),
            ("is null", [subject]) => Logic::IsNull(self.subject(subject)),
            (_, [left, right]) => {
                let (operator, quantifier) = name.split_once(' ').unwrap_or((name, ""));
                let Some(how) = Comparison::named(operator) else { return Logic::Other };
                let how = how.negated_if(is_negated);
                match (quantifier, reads_column(left), reads_column(right)) {
                    ("", true, false) => self.compare(left, how, right),
                    ("", false, true) => self.compare(right, how.commuted(), left),
                    (_, true, false) => self.list(left, how, right, (quantifier == "all") != is_negated),
                    _ if term.has(|part| *part == Term::Unread) => Logic::Unread,
                    _ => Logic::Other,
                }
            }
            // Its arguments hold the parent's OID, which is not ours.
            ("satisfies_hash_partition", _) => Logic::Unread,
            _ => Logic::Other,
        }
    }

    fn compare(&self, subject: &Term, how: Comparison, other: &Term) -> Logic {
        let kind = self.type_of(subject);
        let constant = match (self.value(other, &kind), &kind) {
            (Some(value @ (Value::Int(_) | Value::Numeric(_))), _)
                if kind.is_number() && !kind.is_integer() =>
            {
                value.cast(&kind, &self.clock).map_or(Constant::Unknown, Constant::Value)
            }
            // The column would be cast, and be another subject.
            (Some(Value::Numeric(_) | Value::Float(_)), _) if kind.is_integer() => return Logic::Other,
            // How these compare with a bound hangs on the time zone, and a proof may not.
            (Some(Value::Date(_) | Value::Timestamp(_)), Type::Timestamptz)
            | (Some(Value::Timestamptz(_)), Type::Date | Type::Timestamp) => return Logic::Other,
            (Some(Value::Bool(value)), _) if how == Comparison::EQUAL.negated_if(true) => {
                return self.compare(subject, Comparison::EQUAL, &Term::Bool(!value));
            }
            (Some(value), _) => Constant::Value(value),
            (None, Type::Other(_)) => spelled(other),
            (None, _) => Constant::Unknown,
        };
        Logic::Compare(self.subject(subject), how, constant)
    }

    fn list(&self, subject: &Term, how: Comparison, mut array: &Term, is_all: bool) -> Logic {
        while let Term::Cast(inner, _) = array {
            array = inner;
        }
        let items: Vec<Logic> = match (array, self.value(array, &Type::Array(self.type_of(subject).into()))) {
            (Term::Array(items), _) => items.iter().map(|item| self.compare(subject, how, item)).collect(),
            (_, Some(Value::Array(items))) => {
                let constant = |item: &Option<Value>| item.clone().map_or(Constant::Unknown, Constant::Value);
                items.iter().map(|item| Logic::Compare(self.subject(subject), how, constant(item))).collect()
            }
            _ => return Logic::Unread,
        };
        let is_long = items.len() > MAX_LIST;
        let list = if is_all { Logic::And(items) } else { Logic::Or(items) };
        if is_long { Logic::Long(list.into()) } else { list }
    }

    /// Without the casts that change nothing, which a dump writes and a person does not.
    fn subject(&self, term: &Term) -> Term {
        match term {
            Term::Cast(inner, name) => {
                let (from, (to, limit)) = (self.type_of(inner), Type::with_modifier(name));
                let is_relabelled = from == to || (from == Type::Varchar && to == Type::Text);
                if matches!(**inner, Term::Text(_)) || (is_relabelled && limit.is_none()) {
                    self.subject(inner)
                } else {
                    Term::Cast(self.subject(inner).into(), to.to_string())
                }
            }
            Term::Call(name, parts) => {
                Term::Call(name.clone(), parts.iter().map(|part| self.subject(part)).collect())
            }
            _ => term.clone(),
        }
    }

    fn type_of(&self, term: &Term) -> Type {
        match term {
            Term::Column(name) => {
                let Some(column) = self.table.column(name) else { return unknown_type() };
                let column = self.db.attribute(column);
                match (column.labels, column.base_type) {
                    (Some(labels), _) => Type::enumeration("".into(), labels.to_vec()),
                    (_, Some(base)) if base.is_built_in() && !base.is_array && &*base.name != "char" => {
                        Type::from_name(&base.name)
                    }
                    _ => unknown_type(),
                }
            }
            Term::Cast(_, name) => Type::from_name(name),
            Term::Call(name, parts) => match (&**name, &parts[..]) {
                ("lower" | "upper" | "left" | "right" | "substr" | "substring" | "->>", _) => Type::Text,
                ("date_trunc", [_, inner]) | ("collate", [inner, _]) => self.type_of(inner),
                _ => unknown_type(),
            },
            _ => unknown_type(),
        }
    }

    pub fn collation(&self, subject: &Term) -> Collation {
        let column = if let Term::Column(name) = subject { self.table.column(name) } else { None };
        column
            .and_then(|column| self.db.attribute(column).collation)
            .map(Collation::from_name)
            .unwrap_or_default()
    }

    /// None unless the server folds it to a constant, and we can too. A string has the type that is `expected`.
    fn value(&self, term: &Term, expected: &Type) -> Option<Value> {
        let clock = &self.clock;
        match term {
            Term::Bool(value) => Some(Value::Bool(*value)),
            // `now` and `today` were fixed when the constraint was made.
            Term::Text(text) if expected.is_datetime() && !text.contains(|c: char| c.is_ascii_digit()) => {
                Value::parse(text, expected, clock).ok().filter(|_| text.contains("infinity"))
            }
            // A moment that is the same in another zone has its offset.
            Term::Text(text)
                if !self.knows_zone && matches!(expected, Type::Timestamptz | Type::Array(_)) =>
            {
                let value = Value::parse(text, expected, &clock.in_zone("0").ok()?).ok()?;
                Value::parse(text, expected, &clock.in_zone("1").ok()?).ok().filter(|other| *other == value)
            }
            Term::Text(text) => Value::parse(text, expected, clock).ok(),
            Term::Number(digits) => {
                digits.parse().map(Value::Int).or_else(|_| Value::parse(digits, &Type::Numeric, clock)).ok()
            }
            Term::Cast(inner, name) => {
                let (to, limit) = Type::with_modifier(name);
                let value = match (&**inner, &to) {
                    (Term::Text(_), Type::Other(_)) => self.value(inner, expected)?,
                    (Term::Text(_), _) => self.value(inner, &to)?,
                    _ => {
                        let value = self.value(inner, &to)?;
                        let is_zoned = matches!(value, Value::Timestamptz(_)) != (to == Type::Timestamptz);
                        let is_parsed = matches!(value, Value::Text(_)) && to.is_datetime();
                        value.cast(&to, clock).ok().filter(|_| !is_zoned && !is_parsed)?
                    }
                };
                limit.map_or(Some(value.clone()), |limit| value.limit(limit).ok())
            }
            Term::Call(name, parts) => {
                let (operator, left, right) = match (&**name, &parts[..]) {
                    ("+", [left, right]) => (Arithmetic::Add, left, right),
                    ("-", [left, right]) => (Arithmetic::Subtract, left, right),
                    ("*", [left, right]) => (Arithmetic::Multiply, left, right),
                    _ => return None,
                };
                let (left, right) = (self.value(left, &unknown_type())?, self.value(right, &unknown_type())?);
                left.apply(operator, &right, clock).ok().filter(|sum| !matches!(sum, Value::Timestamptz(_)))
            }
            _ => None,
        }
    }
}

fn spelled(term: &Term) -> Constant {
    match term {
        Term::Text(text) => Constant::Spelled(text.clone()),
        Term::Cast(inner, _) => spelled(inner),
        _ => Constant::Unknown,
    }
}
