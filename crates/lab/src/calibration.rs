//! Unit costs that were measured on the user's own server, and their file.

use serde::{Deserialize, Serialize};

use crate::costs;
use crate::format::excerpt;

const FORMAT: &str = "pgcliff-calibration";
const VERSION: u64 = 1;
const MAX_BYTES: usize = 100_000;
/// How the notice starts.
pub(crate) const CALIBRATED: &str =
    "Times for upserts, restore, planning and migrations are calibrated on your server";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The server's version.
    pub server: String,
    /// Values by `Cost::key`.
    pub costs: Vec<(String, f64)>,
    /// The worst relative error of each fit at its own points, and under `drift` how far the server's
    /// speed varied meanwhile.
    pub errors: Vec<(String, f64)>,
}

impl Calibration {
    pub fn cost(&self, key: &str) -> Option<f64> {
        self.costs.iter().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    /// What a reader is told beside any result that it may have changed.
    pub fn notice(&self) -> String {
        format!("{CALIBRATED} (PostgreSQL {}). A link does not carry the calibration.", self.server)
    }

    pub fn to_json(&self) -> String {
        let object = |pairs: &[(String, f64)]| pairs.iter().cloned().collect::<serde_json::Value>();
        let file = serde_json::json!({"format": FORMAT, "version": VERSION, "server": self.server, "costs": object(&self.costs), "errors": object(&self.errors)});
        format!("{file:#}\n")
    }

    pub fn from_json(text: &str) -> Result<Calibration, String> {
        let damaged = |why: &str| format!("the calibration file is damaged: {why}");
        if text.len() > MAX_BYTES {
            return Err(damaged("it is larger than the limit of 100 kB"));
        }
        let file: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| damaged(&format!("it is not JSON ({error})")))?;
        if file["format"] != FORMAT {
            return Err("this is not a calibration file; `pgcliff calibrate` writes one".to_owned());
        } else if file["version"].as_f64() != Some(VERSION as f64) {
            return Err(format!(
                "the calibration file has format version {}; this pgcliff reads version {VERSION}",
                file["version"]
            ));
        }
        let numbers = |name: &str| {
            let pairs = file[name].as_object().ok_or_else(|| damaged(&format!("`{name}` is missing")))?;
            let number = |(key, value): (&String, &serde_json::Value)| match value.as_f64() {
                Some(number) if (0.0..1e9).contains(&number) => Ok((key.clone(), number)),
                _ => Err(damaged(&format!("`{}` must be a number from 0 to a billion", excerpt(key)))),
            };
            pairs.iter().map(number).collect::<Result<Vec<_>, String>>()
        };
        let server = excerpt(file["server"].as_str().unwrap_or("unknown"));
        let calibration = Calibration { server, costs: numbers("costs")?, errors: numbers("errors")? };
        match costs::CALIBRATED.iter().find(|cost| calibration.cost(cost.key).is_none()) {
            Some(cost) => Err(damaged(&format!("`{}` is missing", cost.key))),
            None if calibration.cost(costs::UPSERT_US.key) == Some(0.0) => {
                Err(damaged("an upsert cannot take no time"))
            }
            None => Ok(calibration),
        }
    }
}
