//! The file in which a team accepts findings, each with its reason.

use pgcliff_lab::Severity;
use pgcliff_lab::model::system::Concern;
use pgcliff_sql::BadFile;
use serde::Deserialize;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

/// A misspelt key is refused, since it would else accept more or less than was meant.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default)]
    accept: Vec<Acceptance>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Limit {
    Info,
    Warning,
    Critical,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Acceptance {
    /// A finding's id, or a cause for all of its findings.
    pub finding: String,
    pub reason: String,
    /// The worst that it may get.
    up_to: Option<Limit>,
}

impl Acceptance {
    pub fn names(&self, concern: &Concern) -> bool {
        self.finding == concern.cause || self.finding == concern.id()
    }

    pub fn covers(&self, concern: &Concern) -> bool {
        let worst = match self.up_to {
            Some(Limit::Info) => Severity::Info,
            Some(Limit::Warning) => Severity::Warning,
            Some(Limit::Critical) | None => Severity::Critical,
        };
        concern.finding.severity <= worst && self.names(concern)
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Acceptance>, BadFile> {
    let explain = |error: toml::de::Error| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        BadFile(format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
    };
    match toml::from_str::<Versioned>(text).map_err(explain)?.version {
        Some(VERSION) => {}
        Some(other) => {
            return Err(BadFile(format!("this file has version {other}, and this pgcliff reads {VERSION}")));
        }
        None => return Err(BadFile(format!("a file of accepted findings starts with: version = {VERSION}"))),
    }
    let accepted = toml::from_str::<File>(text).map_err(explain)?.accept;
    match accepted.iter().find(|acceptance| acceptance.reason.trim().is_empty()) {
        Some(bare) => Err(BadFile(format!("{} is accepted without a reason", bare.finding))),
        None => Ok(accepted),
    }
}
