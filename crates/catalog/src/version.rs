//! PostgreSQL's major versions.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A major version. Versions order by release, so `version >= Version::V18` reads as it should.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Version {
    V9_6,
    V10,
    V11,
    V12,
    V13,
    V14,
    V15,
    V16,
    V17,
    #[default]
    V18,
    V19,
}

impl Version {
    pub const ALL: [Version; 11] = {
        use Version::*;
        [V9_6, V10, V11, V12, V13, V14, V15, V16, V17, V18, V19]
    };

    pub const fn name(self) -> &'static str {
        ["9.6", "10", "11", "12", "13", "14", "15", "16", "17", "18", "19"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Version> {
        Self::ALL.into_iter().find(|v| v.name() == name)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
