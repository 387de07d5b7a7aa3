//! The size of an expression: as the text that a catalog stores (`nodeToString`), and as nodes in memory.
//!
//! A table's relcache entry keeps the text of each default and check. `status >= 0` prints as 422 bytes, and so takes
//! 520 in every partition. A list of four words prints as 1,071, and takes 2,056. Since a few bytes can double a
//! chunk, the lengths are close to exact. They were read off `pg_attrdef` and `pg_constraint` on 17 and 18.

use std::ops::{Add, Mul};

use pgcliff_catalog::Version;

use super::Sizes;
use crate::context::chunk_size;

/// Each of these nodes fits a chunk of this size, and so does a short list.
const NODE_BYTES: u64 = 64;
/// The header of a value of variable length.
const VARHDRSZ: u64 = 4;
/// A constant prints each byte of its value as a number and a space. This is one of a string that has none.
const EMPTY_STRING_TEXT: u64 = 144;
/// What a byte that may be anything prints as, and how much more that is than a zero.
const TEXT_OF_A_BYTE: f64 = 3.6;
const DIGITS_OF_A_BYTE: f64 = TEXT_OF_A_BYTE - 2.0;

/// An expression, or any number of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nodes {
    /// The length on 17, and what 18 adds with the fields that it gave `Var` and `ArrayExpr`.
    text: u64,
    text_added_in_18: u64,
    /// One for each node, and one for each list of arguments.
    chunks: u64,
    /// The chunks of values that are passed by reference.
    pub(super) value_bytes: u64,
}

impl Nodes {
    const fn leaf(text: u64) -> Nodes {
        Nodes { text, text_added_in_18: 0, chunks: 1, value_bytes: 0 }
    }

    const fn with_arguments(text: u64) -> Nodes {
        Nodes { chunks: 2, ..Nodes::leaf(text) }
    }

    pub const COLUMN: Nodes = Nodes { text_added_in_18: 20, ..Nodes::leaf(146) };
    /// A small number, a boolean or a null.
    pub const CONSTANT: Nodes = Nodes::leaf(147);
    /// `current_date` and its like.
    pub const KEYWORD: Nodes = Nodes::leaf(59);
    pub const OPERATOR: Nodes = Nodes::with_arguments(110);
    /// Also a cast.
    pub const CALL: Nodes = Nodes::with_arguments(145);
    /// A change of type that takes no work, as from `varchar` to `text`; and the same for each item of an array.
    pub const RELABEL: Nodes = Nodes::leaf(112);
    pub const ARRAY_RELABEL: Nodes = Nodes { chunks: 3, ..Nodes::leaf(254) };
    /// `= ANY`, and `ARRAY[]`. IN is stored as the two.
    pub const ANY: Nodes = Nodes::with_arguments(127);
    pub const ARRAY: Nodes = Nodes { text_added_in_18: 28, ..Nodes::with_arguments(101) };
    /// AND, OR, NOT or IS NULL.
    pub const CONNECTIVE: Nodes = Nodes::with_arguments(45);

    /// A constant that is passed by value, and has so many bytes that are not zero.
    pub fn number(significant_bytes: u64) -> Nodes {
        let digits = DIGITS_OF_A_BYTE * significant_bytes.saturating_sub(1) as f64;
        Nodes::leaf(Nodes::CONSTANT.text + digits as u64)
    }

    pub fn string(text: &str) -> Nodes {
        let printed = text.bytes().map(|byte| u64::from(byte.max(1).ilog10()) + 2).sum::<u64>();
        Nodes::by_reference(text.len() as u64, printed)
    }

    /// Any other constant that is passed by reference, with so many bytes beyond a header.
    pub fn value(bytes: u64) -> Nodes {
        Nodes::by_reference(bytes, (TEXT_OF_A_BYTE * bytes as f64) as u64)
    }

    fn by_reference(bytes: u64, printed: u64) -> Nodes {
        // Its length is printed too.
        let length = u64::from((VARHDRSZ + bytes).ilog10());
        Nodes {
            value_bytes: chunk_size(VARHDRSZ + bytes),
            ..Nodes::leaf(EMPTY_STRING_TEXT + printed + length)
        }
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
            text: self.text + other.text,
            text_added_in_18: self.text_added_in_18 + other.text_added_in_18,
            chunks: self.chunks + other.chunks,
            value_bytes: self.value_bytes + other.value_bytes,
        }
    }
}

impl Mul<u64> for Nodes {
    type Output = Nodes;

    fn mul(self, times: u64) -> Nodes {
        Nodes {
            text: self.text * times,
            text_added_in_18: self.text_added_in_18 * times,
            chunks: self.chunks * times,
            value_bytes: self.value_bytes * times,
        }
    }
}

impl std::iter::Sum for Nodes {
    fn sum<I: Iterator<Item = Nodes>>(nodes: I) -> Nodes {
        nodes.fold(Nodes::default(), Add::add)
    }
}

impl Sizes {
    pub(super) fn text(self, nodes: Nodes) -> u64 {
        nodes.text + if self.version >= Version::V18 { nodes.text_added_in_18 } else { 0 }
    }

    pub(super) fn node(self) -> u64 {
        self.chunk(NODE_BYTES)
    }

    pub(super) fn tree(self, nodes: Nodes) -> u64 {
        self.node() * nodes.chunks + nodes.value_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lengths_are_within_a_hundredth_of_those_on_18() {
        let words = |words: &[&str]| words.iter().map(|word| Nodes::string(word)).sum::<Nodes>();
        let list = Nodes::ANY + Nodes::COLUMN + Nodes::ARRAY;
        let of_varchars = list + Nodes::RELABEL + Nodes::ARRAY_RELABEL;
        for (nodes, length) in [
            (Nodes::comparison(Nodes::CONSTANT), 422),
            (Nodes::comparison(Nodes::CONSTANT) * 2 + Nodes::CONNECTIVE, 889),
            (Nodes::string("open"), 160),
            (Nodes::string("region-1-0"), 181),
            (list + words(&["open", "held", "closed", "void"]), 1071),
            (of_varchars + words(&["new", "paid", "sent"]), 1272),
        ] {
            let ours = Sizes::of(Version::V18).text(nodes);
            assert!(100 * ours.abs_diff(length) <= length, "{ours} against {length}");
        }
    }
}
