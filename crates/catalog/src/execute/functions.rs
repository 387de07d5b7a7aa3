//! Whether an expression is volatile (`contain_volatile_functions`), so that each row needs a value of its own.
//!
//! Functions are known by their bare names, and a call may mean any overload. No built-in operator or cast is
//! volatile, and we take the user's not to be.

use crate::database::{Database, Space};
use crate::objects::Oid;
use crate::parsed::Volatility;
use crate::predicate::{Token, tokens};
use crate::statement::{Expression, Name};
use crate::version::Version;

/// PostgreSQL's own functions, and the keywords that can stand before a parenthesis, one a line.
const BUILT_IN: &str = include_str!("../../../../truth/functions/built-in.txt");
/// Those of them that are volatile.
const VOLATILE: &str = include_str!("../../../../truth/functions/volatile.txt");
/// Functions of `uuid-ossp` and `pgcrypto`.
const VOLATILE_IN_EXTENSIONS: &str =
    "uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 gen_random_bytes gen_salt";
const STEADY_IN_EXTENSIONS: &str =
    "uuid_generate_v3 uuid_generate_v5 uuid_nil uuid_ns_dns uuid_ns_url digest hmac crypt";

/// In the order in which they outweigh each other. A function is filed under its number, in place of an OID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variance {
    Steady,
    Unknown,
    Volatile,
}

/// The names that stand before a parenthesis, but for those of types in casts.
fn calls(expression: &Expression) -> Vec<Name> {
    let (tokens, mut names, mut is_type) = (tokens(expression), Vec::new(), false);
    for pair in tokens.windows(2) {
        let Token::Word(word) = pair[0] else { continue };
        let is_name = word.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '"');
        if is_name && !is_type && pair[1] == Token::Word("(") {
            names.push(word.trim_matches('"').into());
        }
        let goes_on = word == "." || matches!(pair[1], Token::Word("." | "varying"));
        is_type = matches!(word, "::" | "as") || (is_type && goes_on);
    }
    names
}

impl Database {
    pub(super) fn note_function(&mut self, name: &Name, signature: &Name, volatility: &Volatility) {
        let variance = match volatility {
            Volatility::Steady => Variance::Steady,
            Volatility::Volatile => Variance::Volatile,
            Volatility::Inlined(calls) => match self.variance_of_calls(calls).0 {
                // Only from 12.18 on does the server look into the function first.
                Variance::Steady if self.version < Version::V13 => Variance::Unknown,
                variance => variance,
            },
        };
        self.set_name(Space::Functions, name, signature, Some(variance as Oid));
    }

    fn variance_of_function(&self, name: &str) -> Variance {
        let overloads = self.members(Space::Functions, name);
        let is_in = |list: &str| list.split([' ', '\n']).any(|other| other == name);
        let is_listed = |list: &str| list.lines().any(|other| other == name);
        match (overloads.first(), overloads.len()) {
            _ if is_listed(VOLATILE) => Variance::Volatile,
            (Some(number), 1) => [Variance::Steady, Variance::Unknown, Variance::Volatile][*number as usize],
            (None, _) if is_in(VOLATILE_IN_EXTENSIONS) => Variance::Volatile,
            (None, _) if is_listed(BUILT_IN) || is_in(STEADY_IN_EXTENSIONS) => Variance::Steady,
            _ => Variance::Unknown,
        }
    }

    fn variance_of_calls(&self, calls: &[Name]) -> (Variance, Name) {
        let each = calls.iter().map(|name| (self.variance_of_function(name), name.clone()));
        each.max_by_key(|(variance, _)| *variance).unwrap_or((Variance::Steady, "".into()))
    }

    /// With the function that decides it.
    pub(crate) fn variance(&self, expression: &Expression) -> (Variance, Name) {
        self.variance_of_calls(&calls(expression))
    }
}
