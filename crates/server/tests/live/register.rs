//! Differences that are accepted, each with its reason. docs/verification.md says what they mean
//! for a figure's basis.

use std::ops::RangeInclusive;

use pgcliff_catalog::Version;

pub struct Accepted {
    pub versions: RangeInclusive<Version>,
    pub reason: &'static str,
    /// A shrunk script is covered if it holds each of these pieces of text, and differs in one of `what`.
    pub holds: &'static [&'static str],
    pub what: &'static [&'static str],
    /// Statements that show the difference.
    pub witness: &'static str,
}

impl Accepted {
    pub fn covers(&self, version: Version, script: &str, what: &str) -> bool {
        self.versions.contains(&version)
            && self.what.contains(&what)
            && self.holds.iter().all(|text| script.contains(text))
    }
}

pub const REGISTER: &[Accepted] = &[];
