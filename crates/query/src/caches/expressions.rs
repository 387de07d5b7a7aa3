//! Counting the nodes that the server stores for a default, a check, an index's expression or a bound.
//!
//! The casts that nobody wrote count too: `0` as the default of a `numeric(12, 2)` is stored as two calls and two
//! constants. So each expression is bound as a query's would be, once for all that are spelt alike.

use std::collections::HashMap;

use pgcliff_catalog::{Attribute, Datum, Expression, Oid, StoredDefault};
use pgcliff_memory::caches::Nodes;
use pgcliff_value::{Type, Value};

use crate::bind::table_expression;
use crate::expr::{Expr, Op, is_untyped};
use crate::schema::{Column, Schema};

/// A UUID has no header, so it is as long as a string of this length.
const UUID_BYTES: u64 = 12;
/// The bytes of a date and of a timestamp that are not zero, in our century.
const DATE_BYTES: u64 = 2;
const TIMESTAMP_BYTES: u64 = 7;
/// The least that a `numeric` has beyond its header.
const NUMERIC_BYTES: u64 = 4;
/// `SQLValueFunction`s.
const KEYWORDS: [&str; 7] = [
    "current_date",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
    "current_user",
    "session_user",
];

/// A constant that is written so.
fn written(kind: &Type, text: &str) -> Nodes {
    match kind {
        Type::Bool | Type::Enum(_) => Nodes::CONSTANT,
        // A byte holds about two and a half decimal digits.
        Type::Int2 | Type::Int4 | Type::Int8 => Nodes::number(1 + text.len() as u64 * 2 / 5),
        Type::Date => Nodes::number(DATE_BYTES),
        Type::Timestamp | Type::Timestamptz | Type::Float4 | Type::Float8 => Nodes::number(TIMESTAMP_BYTES),
        Type::Uuid | Type::Interval => Nodes::value(UUID_BYTES),
        Type::Numeric => Nodes::value(NUMERIC_BYTES + text.len() as u64 / 2),
        _ => Nodes::string(text),
    }
}

/// A value in a partition's bound.
pub(super) fn constant(datum: &Datum, kind: &Type) -> Nodes {
    match datum {
        Datum::MinValue | Datum::MaxValue => Nodes::default(),
        Datum::Null => Nodes::CONSTANT,
        Datum::Number(number) => written(kind, &(number / Datum::ONE / 10).to_string()),
        Datum::Text(text) | Datum::Unknown(text) => written(kind, text),
    }
}

fn of_value(value: &Option<Value>, kind: &Type) -> Nodes {
    match (value, kind) {
        (Some(Value::Array(items)), Type::Array(kind)) if !items.is_empty() => {
            Nodes::ARRAY + items.iter().map(|item| of_value(item, kind)).sum()
        }
        (Some(Value::Text(text)), _) => Nodes::string(text),
        (Some(_), _) => written(kind, ""),
        (None, _) => Nodes::CONSTANT,
    }
}

fn count(expr: &Expr, columns: &[Column]) -> Nodes {
    // `varchar` has no operators or functions of its own, and is relabelled as `text` for them.
    let is_varchar = |arg: &&Expr| match arg.op {
        Op::Column(_, place) => columns.get(place).is_some_and(|column| column.kind == Type::Varchar),
        _ => false,
    };
    let varchars = expr.args.iter().filter(is_varchar).count() as u64;
    let own = match &expr.op {
        Op::Const(value) => of_value(value, &expr.kind),
        Op::Literal(text) => Nodes::string(text),
        Op::Column(..) => Nodes::COLUMN,
        Op::Array => Nodes::ARRAY,
        Op::Any(..) | Op::All(..) => Nodes::ANY + (Nodes::RELABEL + Nodes::ARRAY_RELABEL) * varchars,
        // A quoted literal is read as its type from the start, and an array's cast is counted with its ANY.
        Op::Cast(Type::Array(_), _) => Nodes::default(),
        Op::Cast(_, None) if expr.args.iter().all(|arg| is_untyped(&arg.kind)) => Nodes::default(),
        Op::Cast(_, Some(_)) => Nodes::CALL + Nodes::CONSTANT,
        Op::Call(function) if KEYWORDS.contains(&&*function.name) => Nodes::KEYWORD,
        Op::Cast(..) => Nodes::CALL,
        Op::Call(function) if function.name.starts_with(char::is_alphabetic) => {
            Nodes::CALL + Nodes::RELABEL * varchars
        }
        Op::And | Op::Or | Op::Not | Op::IsNull | Op::IsNotNull | Op::Is(_) | Op::IsNot(_) => {
            Nodes::CONNECTIVE
        }
        _ => Nodes::OPERATOR + Nodes::RELABEL * varchars,
    };
    own + expr.args.iter().map(|arg| count(arg, columns)).sum()
}

/// What it takes to make a value one of the column's: a cast to its type, and a call that applies its modifier.
fn assignment(value: &Type, column: &Column) -> Nodes {
    let is_cast = !is_untyped(value) && *value != column.kind && !matches!(value, Type::Other(_));
    let limit = match column.modifier {
        None => Nodes::default(),
        Some(_) if column.kind.is_string() => Nodes::CALL + Nodes::CONSTANT * 2,
        Some(_) => Nodes::CALL + Nodes::CONSTANT,
    };
    limit + if is_cast { Nodes::CALL } else { Nodes::default() }
}

#[derive(Default)]
pub(super) struct Expressions {
    known: HashMap<String, Nodes>,
}

impl Expressions {
    /// An expression over a table's columns.
    pub fn over(&mut self, schema: &Schema, table: Oid, expression: &Expression) -> Nodes {
        self.bound(schema, table, expression, None)
    }

    pub fn defaults(&mut self, schema: &Schema, table: Oid) -> Vec<Nodes> {
        // The defaults come in the columns' order, so one pass finds them all.
        let mut columns = schema.catalog.columns(table).enumerate();
        let nodes = |(place, default)| match default {
            StoredDefault::Written(expression) => {
                self.bound(schema, table, expression, columns.find(|(at, _)| *at == place))
            }
            _ => Nodes::CALL + Nodes::number(DATE_BYTES),
        };
        schema.catalog.stored_defaults(table).map(nodes).collect()
    }

    /// `column` is the one that it is assigned to, with its place.
    fn bound(
        &mut self,
        schema: &Schema,
        table: Oid,
        expression: &Expression,
        column: Option<(usize, Attribute)>,
    ) -> Nodes {
        let catalog = &schema.catalog;
        // Inheritance children's checks differ in their digits alone, and so do serials' sequences.
        let mut spelling: String = expression.text.chars().filter(|c| !c.is_ascii_digit()).collect();
        let named = expression.names.iter().filter_map(|name| catalog.column(table, name));
        let (column, assigned) = column.unzip();
        for kind in named.chain(assigned).filter_map(|column| column.base_type) {
            spelling += &kind.name;
            spelling.push(if kind.modifiers.is_empty() { ' ' } else { '(' });
        }
        if spelling.starts_with("nextval") {
            return Nodes::CALL + Nodes::number(DATE_BYTES);
        }
        *self.known.entry(spelling).or_insert_with(|| {
            let Some(expr) = table_expression(schema, table, &expression.sql()) else {
                return Nodes::comparison(Nodes::CONSTANT) * expression.names.len().max(1) as u64;
            };
            let columns = schema.columns(table);
            let assigned = column.and_then(|place| columns.get(place));
            count(&expr, &columns) + assigned.map(|column| assignment(&expr.kind, column)).unwrap_or_default()
        })
    }
}
