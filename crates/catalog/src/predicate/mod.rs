//! Proving from a table's constraints that all its rows meet a condition (`predicate_implied_by`).
//!
//! SET NOT NULL and ATTACH PARTITION skip their scan if the valid CHECKs and NOT NULLs imply what it would test.
//! The server's prover is simple, and ours must fail where it does:
//!
//! | The table has | It proves | It does not prove |
//! |---|---|---|
//! | `CHECK (a >= 10)` | `a >= 10`, `a > 5`, `a <> 3` | `a IS NOT NULL`, since a null passes a check |
//! | `CHECK (a > 9)` | `a > 9` | `a >= 10`, since it knows nothing of integers |
//! | `CHECK (at >= date '2026-01-01')` on a `timestamptz` | | any bound, since that hangs on the time zone |
//!
//! # Where we depart from the server
//!
//! We work out fewer constants, do not know the order of all texts, and do not keep the time zone in which a check
//! was written once the session has changed it. A proof that fails for any of that is unsure.

mod bounds;
mod logic;
mod term;
mod tokens;

use std::cell::Cell;
use std::cmp::Ordering;

use pgcliff_value::{Clock, Value};

use crate::connection::Connection;
use crate::database::{Database, Flag, Link};
use crate::objects::{ConstraintKind, Oid};
use crate::statement::{Expression, Name};
pub(crate) use bounds::{all_of, negation};
use logic::{Comparison, Constant, Logic, Reader};
use term::Term;
pub(crate) use tokens::{Token, tokens};

/// A proof that takes more steps is given up, so that no nest of ANDs and ORs takes long.
const MAX_STEPS: u32 = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Proof {
    Found,
    Missing,
    /// We have found none, but the server may.
    Unsure,
}

/// A condition that is parsed once, for all the tables of a tree.
pub(crate) struct Goal {
    term: Term,
    columns: Vec<Name>,
}

impl Goal {
    pub fn new(condition: &Expression) -> Goal {
        let mut columns = Vec::new();
        for name in &condition.names {
            if !columns.contains(name) {
                columns.push(name.clone());
            }
        }
        Goal { term: Term::of(condition), columns }
    }

    pub fn not_null(column: &Name) -> Goal {
        Goal::new(&bounds::not_null(column))
    }
}

impl Database {
    /// Of a condition on the keys of `parent` and above. An operator class of the user's may order in any way.
    pub(crate) fn bound_goal(&self, parent: Oid, condition: &Expression) -> Goal {
        let tables = std::iter::successors(Some(parent), |oid| self.parent(*oid));
        let mut options = tables.flat_map(|oid| self.table(oid).key_options());
        let goal = Goal::new(condition);
        if options.any(|part| part.operator_class.is_some()) {
            Goal { term: Term::Unread, ..goal }
        } else {
            goal
        }
    }

    /// `ConstraintImpliedByRelConstraint`.
    pub(crate) fn proves(&self, oid: Oid, goal: &Goal, connection: &Connection) -> Proof {
        let (table, clock) =
            (self.table(oid), Clock::default().in_zone(connection.time_zone()).unwrap_or_default());
        let reader = Reader { db: self, table, clock, knows_zone: true };
        let mut facts = Vec::new();
        for name in &goal.columns {
            if table.column(name).and_then(|column| column.not_null.as_ref()).is_some_and(|own| own.valid) {
                facts.push(Logic::IsNotNull(Term::Column(name.clone())));
            }
        }
        let mut has_checks = false;
        for check in self.linked(Link::Constraints, oid).filter(|row| !self.has_flag(*row, Flag::NotValid)) {
            if let ConstraintKind::Check { expression, .. } = &self.constraint(check).kind
                && expression.names.iter().any(|name| goal.columns.contains(name))
            {
                has_checks = true;
                let reader = Reader { knows_zone: check >= connection.zone_since, ..reader.clone() };
                facts.push(reader.logic(&Term::of(expression), false));
            }
        }
        let prover = Prover { reader: &reader, steps: Cell::new(0), is_unsure: Cell::new(false) };
        match prover.implies(&Logic::And(facts), &reader.logic(&goal.term, false)) {
            true => Proof::Found,
            false if prover.is_unsure.get() && has_checks => Proof::Unsure,
            false => Proof::Missing,
        }
    }
}

struct Prover<'a> {
    reader: &'a Reader<'a>,
    steps: Cell<u32>,
    is_unsure: Cell<bool>,
}

impl Prover<'_> {
    fn give_up(&self) -> bool {
        self.is_unsure.set(true);
        false
    }

    /// `predicate_implied_by_recurse`, in its weak sense: where the fact is not false, neither is the goal.
    fn implies(&self, fact: &Logic, goal: &Logic) -> bool {
        use Logic::*;
        self.steps.set(self.steps.get().saturating_add(1));
        let follows = |part: &Logic| self.implies(fact, part);
        let suffices = |part: &Logic| self.implies(part, goal);
        match (fact, goal) {
            _ if self.steps.get() > MAX_STEPS => self.give_up(),
            (Or(arms), Or(goals)) => arms.iter().all(|arm| goals.iter().any(|goal| self.implies(arm, goal))),
            (Or(arms), _) => arms.iter().all(suffices),
            (_, And(goals)) => goals.iter().all(follows),
            (And(facts), Or(goals)) => goals.iter().any(follows) || facts.iter().any(suffices),
            (And(facts), _) => facts.iter().any(suffices),
            (_, Or(goals)) => goals.iter().any(follows),
            (Unread, _) | (_, Unread) => self.give_up(),
            (IsNull(own), IsNull(other)) | (IsNotNull(own), IsNotNull(other)) => self.is_same(own, other),
            (Compare(own, how, value), Compare(other, wanted, limit)) => {
                self.is_same(own, other) && self.compares(own, (*how, value), (*wanted, limit))
            }
            (Long(own), Long(other)) => own == other,
            _ => false,
        }
    }

    /// One expression has many spellings.
    fn is_same(&self, own: &Term, other: &Term) -> bool {
        match (own, other) {
            (Term::Column(_), _) | (_, Term::Column(_)) => own == other,
            _ => (own == other && !own.has(|part| *part == Term::Unread)) || self.give_up(),
        }
    }

    /// `operator_predicate_proof`: whether `subject how value` implies `subject wanted limit`.
    fn compares(&self, subject: &Term, fact: (Comparison, &Constant), goal: (Comparison, &Constant)) -> bool {
        let ((how, value), (wanted, limit)) = (fact, goal);
        let follows = |order: Ordering| match order {
            Ordering::Equal => {
                how.less <= wanted.less && how.equal <= wanted.equal && how.greater <= wanted.greater
            }
            Ordering::Less => !how.greater && wanted.less,
            Ordering::Greater => !how.less && wanted.greater,
        };
        let (order, differ) = match (value, limit) {
            (Constant::Value(value), Constant::Value(limit)) => (
                value.compare(limit, self.reader.collation(subject), &self.reader.clock),
                matches!((value, limit), (Value::Text(_), Value::Text(_))),
            ),
            (Constant::Spelled(value), Constant::Spelled(limit)) if value == limit => {
                (Some(Ordering::Equal), false)
            }
            _ => (None, false),
        };
        match order {
            Some(order) => follows(order),
            // Texts that we cannot order are still unequal, which is often enough.
            None if differ && follows(Ordering::Less) == follows(Ordering::Greater) => {
                follows(Ordering::Less)
            }
            None => self.give_up(),
        }
    }
}
