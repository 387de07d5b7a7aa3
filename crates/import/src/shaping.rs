//! What a user makes of a system once its files are read.

use pgcliff_sql::BadFile;
use pgcliff_value::{Arithmetic, Clock, Type, Value};
use serde::{Deserialize, Serialize};

use crate::grow::{self, SECONDS_IN_A_DAY, seconds};
use crate::names;
use crate::system::System;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shaping {
    /// The result of a run on a real server, for [`System::rehearsed`].
    pub rehearsal: Option<String>,
    /// Tables by name, with the number of leaves to give each.
    pub partitions: Vec<(String, u64)>,
    /// Tables by name, with how long each keeps its rows, as in `3 years`.
    pub retentions: Vec<(String, String)>,
}

/// The days from so long ago until now.
pub(crate) fn days_in(retention: &str, clock: &Clock) -> Result<f64, BadFile> {
    let length = Value::parse(retention, &Type::Interval, clock).ok();
    let start = length.and_then(|length| clock.now().apply(Arithmetic::Subtract, &length, clock).ok());
    let days = start
        .and_then(|start| Some((seconds(&clock.now(), clock)? - seconds(&start, clock)?) / SECONDS_IN_A_DAY));
    // A bare number is seconds to PostgreSQL, and a change of the clocks makes a day an hour short.
    days.map(f64::round).filter(|days| *days >= 1.0).ok_or_else(|| {
        BadFile(format!("a retention is a day or more, such as '3 years' or '90 days', not \"{retention}\""))
    })
}

/// Those of `earlier` whose table `later` does not name, and then `later`.
fn overlaid<T: Clone>(earlier: &[(String, T)], later: &[(String, T)]) -> Vec<(String, T)> {
    let kept = earlier.iter().filter(|(table, _)| later.iter().all(|(other, _)| other != table));
    kept.chain(later).cloned().collect()
}

impl System {
    /// For a system as it was read. What it was saved with holds wherever `shaping` is silent.
    pub fn shaped(&self, shaping: &Shaping) -> Result<System, BadFile> {
        let saved = self.saved.as_ref().map(|saved| saved.shaping.clone()).unwrap_or_default();
        let shaping = Shaping {
            rehearsal: shaping.rehearsal.clone().or(saved.rehearsal),
            partitions: overlaid(&saved.partitions, &shaping.partitions),
            retentions: overlaid(&saved.retentions, &shaping.retentions),
        };
        let mut system =
            shaping.rehearsal.as_ref().map_or_else(|| Ok(self.clone()), |result| self.rehearsed(result))?;
        if !shaping.partitions.is_empty() {
            system = system.grown(&shaping.partitions)?;
        }
        let (catalog, clock) = (system.schema().catalog.clone(), &self.server.clock);
        for (name, retention) in &shaping.retentions {
            let table = names::find(&catalog, name)
                .ok_or_else(|| BadFile(format!("there is no table \"{name}\" to give a retention")))?;
            let leaves =
                grow::steady_leaves(&catalog, table, days_in(retention, clock)?, clock).ok_or_else(|| {
                    BadFile(format!("{name} has no partitions by time, so a retention drops none"))
                })?;
            system.steady_leaves.push((table, leaves));
        }
        system.shaping = shaping;
        Ok(system)
    }
}
