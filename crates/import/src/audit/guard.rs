//! Telling the findings that are news from those that a team knows of.

use pgcliff_lab::model::system::{Standing, SystemReport};
use pgcliff_sql::{BadFile, decode, decode_even_if_empty};

use super::accepted::{self, Acceptance};
use super::baseline::Baseline;
use crate::project::within;

#[derive(Clone, Default)]
pub struct Guard {
    baseline: Option<Baseline>,
    accepted: Vec<Acceptance>,
}

impl Guard {
    /// Takes an earlier report in JSON. The name may be empty.
    pub fn set_baseline(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), BadFile> {
        let baseline = decode(bytes).and_then(|text| Baseline::parse(&text));
        self.baseline = Some(baseline.map_err(|error| within(name, &error))?);
        Ok(())
    }

    /// Takes a file of accepted findings, in TOML.
    pub fn accept(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), BadFile> {
        let accepted = decode_even_if_empty(bytes).and_then(|text| accepted::parse(&text));
        self.accepted.extend(accepted.map_err(|error| within(name, &error))?);
        Ok(())
    }

    pub(super) fn apply(&self, report: &mut SystemReport) {
        for concern in &mut report.concerns {
            if let Some(acceptance) = self.accepted.iter().find(|acceptance| acceptance.covers(concern)) {
                concern.standing = Standing::Accepted(acceptance.reason.clone());
            } else if let Some(baseline) = &self.baseline {
                concern.standing = baseline.judge(concern, report.source.gaps.len());
            }
        }
        for acceptance in &self.accepted {
            if !report.concerns.iter().any(|concern| acceptance.names(concern)) {
                report
                    .notes
                    .push(format!("{} is accepted, but is not among the findings.", acceptance.finding));
            }
        }
    }
}
