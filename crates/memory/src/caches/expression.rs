//! The size of an expression: as the text that a catalog stores (`nodeToString`), and as nodes in memory.
//!
//! A table's relcache entry keeps the text of each default and check. `status >= 0` prints as 422 bytes, and so takes
//! 520 in every partition. The lengths are measured on 17 and 18.

use std::ops::{Add, Mul};

use pgcliff_catalog::Version;

use super::Sizes;

const VAR_TEXT: u64 = 145;
/// `:varreturningtype 0`, from 18 on.
const VAR_TEXT_ADDED_IN_18: u64 = 20;
/// Of a constant whose bytes all print as one digit.
const CONST_TEXT: u64 = 147;
const OPERATOR_TEXT: u64 = 110;
const CALL_TEXT: u64 = 144;
const CONNECTIVE_TEXT: u64 = 50;
/// Each of these nodes fits a chunk of this size.
const NODE_BYTES: u64 = 64;
/// A value that is passed by reference prints each of its bytes, as up to three digits and a space.
const TEXT_PER_BYTE: f64 = 3.4;
const BYTES_IN_CONST_TEXT: u64 = 5;

/// How many nodes of each kind an expression has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nodes {
    columns: u64,
    constants: u64,
    /// What the constants' values add to the text.
    digits: u64,
    operators: u64,
    calls: u64,
    connectives: u64,
}

impl Nodes {
    const NONE: Nodes = Nodes { columns: 0, constants: 0, digits: 0, operators: 0, calls: 0, connectives: 0 };
    pub const COLUMN: Nodes = Nodes { columns: 1, ..Nodes::NONE };
    /// A small number, a boolean or a null.
    pub const CONSTANT: Nodes = Nodes { constants: 1, ..Nodes::NONE };
    /// Also an array's constructor, or a change of type that takes no work.
    pub const OPERATOR: Nodes = Nodes { operators: 1, ..Nodes::NONE };
    /// Also a cast.
    pub const CALL: Nodes = Nodes { calls: 1, ..Nodes::NONE };
    /// AND, OR, NOT or IS NULL.
    pub const CONNECTIVE: Nodes = Nodes { connectives: 1, ..Nodes::NONE };

    /// A constant that is passed by value, and has so many bytes that are not zero.
    pub fn number(significant_bytes: u64) -> Nodes {
        Nodes { digits: significant_bytes.saturating_sub(1) * 3 / 2, ..Nodes::CONSTANT }
    }

    /// A constant of so many bytes that is passed by reference, such as a string or a UUID.
    pub fn value(bytes: u64) -> Nodes {
        let digits = TEXT_PER_BYTE * bytes.saturating_sub(BYTES_IN_CONST_TEXT) as f64;
        Nodes { digits: digits as u64, ..Nodes::CONSTANT }
    }

    /// A column beside a constant.
    pub fn comparison(constant: Nodes) -> Nodes {
        Nodes::OPERATOR + Nodes::COLUMN + constant
    }
}

impl Add for Nodes {
    type Output = Nodes;

    fn add(self, other: Nodes) -> Nodes {
        Nodes {
            columns: self.columns + other.columns,
            constants: self.constants + other.constants,
            digits: self.digits + other.digits,
            operators: self.operators + other.operators,
            calls: self.calls + other.calls,
            connectives: self.connectives + other.connectives,
        }
    }
}

impl Mul<u64> for Nodes {
    type Output = Nodes;

    fn mul(self, times: u64) -> Nodes {
        Nodes {
            columns: self.columns * times,
            constants: self.constants * times,
            digits: self.digits * times,
            operators: self.operators * times,
            calls: self.calls * times,
            connectives: self.connectives * times,
        }
    }
}

impl std::iter::Sum for Nodes {
    fn sum<I: Iterator<Item = Nodes>>(nodes: I) -> Nodes {
        nodes.fold(Nodes::NONE, Add::add)
    }
}

impl Sizes {
    pub(super) fn text(self, nodes: Nodes) -> u64 {
        let column = VAR_TEXT + if self.version >= Version::V18 { VAR_TEXT_ADDED_IN_18 } else { 0 };
        column * nodes.columns
            + CONST_TEXT * nodes.constants
            + nodes.digits
            + OPERATOR_TEXT * nodes.operators
            + CALL_TEXT * nodes.calls
            + CONNECTIVE_TEXT * nodes.connectives
    }

    pub(super) fn node(self) -> u64 {
        self.chunk(NODE_BYTES)
    }

    /// A node that has arguments also has the list of them.
    pub(super) fn tree(self, nodes: Nodes) -> u64 {
        let with_arguments = nodes.operators + nodes.calls + nodes.connectives;
        self.node() * (nodes.columns + nodes.constants + 2 * with_arguments)
    }
}
