//! A partition's bound as a condition on its rows (`get_qual_from_partbound`).
//!
//! It has the server's very form, since what a proof finds depends on the form. For `FROM (1, 5) TO (3, 2)`:
//!
//! ```text
//! a IS NOT NULL AND b IS NOT NULL AND (a > 1 OR (a = 1 AND b >= 5)) AND (a < 3 OR (a = 3 AND b < 2))
//! ```

use crate::database::Database;
use crate::objects::Oid;
use crate::statement::{Bound, Datum, Expression, KeyPart, Name, Strategy};

fn wrapped(before: &str, inner: &Expression, after: &str) -> Expression {
    Expression {
        text: format!("{before}{}{after}", inner.text).into(),
        names: inner.names.clone(),
        function: None,
    }
}

/// None if there are no parts.
fn joined(mut parts: Vec<Expression>, word: &str) -> Option<Expression> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let texts: Vec<&str> = parts.iter().map(|part| &*part.text).collect();
    let names = parts.iter().flat_map(|part| part.names.iter().cloned()).collect();
    Some(Expression {
        text: format!("( {} )", texts.join(&format!(" {word} "))).into(),
        names,
        function: None,
    })
}

pub(crate) fn all_of(parts: Vec<Expression>) -> Option<Expression> {
    joined(parts, "and")
}

fn any_of(parts: Vec<Expression>) -> Option<Expression> {
    joined(parts, "or")
}

pub(crate) fn negation(condition: &Expression) -> Expression {
    wrapped("not ( ", condition, " )")
}

fn column(name: &Name) -> Expression {
    Expression { text: Expression::NAME.to_string().into(), names: vec![name.clone()], function: None }
}

pub(super) fn not_null(name: &Name) -> Expression {
    wrapped("", &column(name), " is not null")
}

fn literal(value: &Datum) -> String {
    match value {
        Datum::Number(billionths) => {
            let (sign, size) = (if *billionths < 0 { "- " } else { "" }, billionths.unsigned_abs());
            let digits = format!("{sign}{}.{:09}", size / Datum::ONE as u128, size % Datum::ONE as u128);
            digits.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        Datum::Text(text) => format!("'{}'", text.replace('\'', "''")),
        Datum::Unknown(text) => format!("( {text} )"),
        Datum::Null | Datum::MinValue | Datum::MaxValue => "null".to_owned(),
    }
}

fn compared(key: &Expression, operator: &str, value: &Datum) -> Expression {
    wrapped("", key, &format!(" {operator} {}", literal(value)))
}

fn is_infinite(value: &Datum) -> bool {
    matches!(value, Datum::MinValue | Datum::MaxValue)
}

/// One end of a range: an arm for each column, in which the columns before it are equal. `operator` is that of
/// an arm, by the value that follows its last.
fn end(
    keys: &[Expression],
    values: &[Datum],
    operator: fn(Option<&Datum>) -> &'static str,
) -> Option<Expression> {
    let arm = |last: usize| {
        let mut parts: Vec<_> = (0..last).map(|place| compared(&keys[place], "=", &values[place])).collect();
        parts.push(compared(&keys[last], operator(values.get(last + 1)), &values[last]));
        all_of(parts)
    };
    any_of((0..keys.len()).take_while(|place| !is_infinite(&values[*place])).filter_map(arm).collect())
}

/// `get_qual_for_range`, without the tests for null.
fn range(keys: &[Expression], from: &[Datum], to: &[Datum]) -> Vec<Expression> {
    let shared = from.iter().zip(to).take_while(|(from, to)| from == to && !is_infinite(from)).count();
    let shared = shared.min(keys.len() - 1);
    let mut parts: Vec<_> = (0..shared).map(|place| compared(&keys[place], "=", &from[place])).collect();
    let lower = |next: Option<&Datum>| if matches!(next, None | Some(Datum::MinValue)) { ">=" } else { ">" };
    let upper = |next: Option<&Datum>| if next == Some(&Datum::MaxValue) { "<=" } else { "<" };
    parts.extend(end(&keys[shared..], &from[shared..], lower));
    parts.extend(end(&keys[shared..], &to[shared..], upper));
    parts
}

/// `get_qual_for_list`.
fn list(key: &Expression, values: &[Datum]) -> Option<Expression> {
    let literals: Vec<String> = values.iter().filter(|value| **value != Datum::Null).map(literal).collect();
    let among =
        (!literals.is_empty()).then(|| wrapped("", key, &format!(" in ( {} )", literals.join(" , "))));
    if values.contains(&Datum::Null) {
        any_of([wrapped("", key, " is null")].into_iter().chain(among).collect())
    } else {
        all_of(vec![wrapped("", key, " is not null"), among?])
    }
}

impl Database {
    /// The parts of a table's partition key. One with a collation or an operator class of its own compares in
    /// another way than its column does, and so is another subject.
    fn key_expressions(&self, parent: Oid) -> Vec<Expression> {
        let table = self.table(parent);
        let expression = |(place, part): (usize, &KeyPart)| {
            let (key, own) = match part {
                KeyPart::Column(name) => {
                    (column(name), table.column(name).and_then(|own| self.attribute(own).collation))
                }
                KeyPart::Expression(expression) => (wrapped("( ", expression, " )"), None),
            };
            let options = table.key_options().get(place);
            match options.and_then(|options| options.collation.as_deref()).filter(|name| Some(*name) != own) {
                Some(collation) => {
                    wrapped("", &key, &format!(" collate \"{}\"", collation.replace('"', "\"\"")))
                }
                None => key,
            }
        };
        table.key_parts().iter().enumerate().map(expression).collect()
    }

    /// What a bound asks of a row, whatever the parent's own bound asks. None if that is nothing.
    pub(crate) fn bound_condition(&self, parent: Oid, bound: &Bound) -> Option<Expression> {
        let (keys, strategy) =
            (self.key_expressions(parent), self.table(parent).partition_key.as_ref()?.strategy);
        let not_nulls = || keys.iter().map(|key| wrapped("", key, " is not null")).collect::<Vec<_>>();
        let siblings =
            || self.partitions_in_order(parent).into_iter().filter_map(|oid| self.table(oid).bound.as_ref());
        match bound {
            Bound::Range { from, to } if from.len() == keys.len() && to.len() == keys.len() => {
                all_of([not_nulls(), range(&keys, from, to)].concat())
            }
            Bound::Range { .. } => None,
            Bound::List(values) => list(keys.first()?, values),
            Bound::Hash { modulus, remainder } => {
                let call = format!("satisfies_hash_partition ( {parent} , {modulus} , {remainder} , row ");
                Some(wrapped(&call, &wrapped("( ", &joined(keys, ",")?, " )"), " )"))
            }
            Bound::Default if strategy == Strategy::List => {
                let lists = siblings()
                    .filter_map(|bound| if let Bound::List(values) = bound { Some(values) } else { None });
                list(keys.first()?, &lists.flatten().cloned().collect::<Vec<_>>()).as_ref().map(negation)
            }
            Bound::Default => {
                let ranges = siblings().filter_map(|bound| match bound {
                    Bound::Range { from, to } => {
                        all_of(range(&keys, from, to)).or_else(|| all_of(not_nulls()))
                    }
                    _ => None,
                });
                let taken = any_of(ranges.collect())?;
                all_of([not_nulls(), vec![taken]].concat()).as_ref().map(negation)
            }
        }
    }

    /// `RelationGetPartitionQual`: what a table's bound asks, and those of all tables above it.
    pub(crate) fn partition_condition(&self, partition: Oid) -> Option<Expression> {
        let tables = std::iter::successors(Some(partition), |oid| self.parent(*oid));
        let condition = |oid| self.bound_condition(self.parent(oid)?, self.table(oid).bound.as_ref()?);
        let mut conditions: Vec<Expression> = tables.filter_map(condition).collect();
        conditions.reverse();
        all_of(conditions)
    }
}
