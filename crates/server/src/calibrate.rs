//! Measuring the unit costs of time on the user's own server.
//!
//! A shared machine can run at half its speed for ten seconds at a time. Trials that ran one after
//! the other would each meet another speed, and the fit would take that for a difference in their
//! work. So they take turns, in short rounds, and all meet the same mix.

use std::ops::Range;
use std::time::{Duration, Instant};

use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::costs::{Cost, INSTRUCTION_NS, TRUNCATE_FILE_US};
use pgcliff_lab::fit::{Observation, least_squares, worst_error};
use pgcliff_lab::suite::{planning, restore, stalls, upserts};

use crate::error::Result;
use crate::session::Session;
use crate::trials::{Model, Trial, prepare};

pub const CALIBRATION_SECONDS: u64 = 40;
/// The key in `Calibration::errors` that is no fit's: how far the rounds' speeds lay from their middle.
pub const DRIFT: &str = "drift";
/// The first only warms the caches. Each leaves dead rows in the catalogs: after 50, about as many for
/// each live one as a restore ends with. More would make scans look slower than they are.
const ROUNDS: Range<usize> = 4..50;
/// A statement is repeated for this part of the whole time in each round, which half fills the rounds.
const SLICES: u32 = 1000;

/// Without the highest and the lowest tenth, so that a stall at a checkpoint does not count.
fn middle(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_by(f64::total_cmp);
    let tenth = values.len() / 10;
    values[tenth..values.len() - tenth].to_vec()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Each trial's typical time, and the drift. A mean, since a median would jump between two speeds.
fn summarise(rounds: &[Vec<f64>]) -> (Vec<f64>, f64) {
    let column = |trial: usize| middle(rounds.iter().map(|round| round[trial]).collect());
    let typical: Vec<f64> = (0..rounds[0].len()).map(|trial| mean(&column(trial))).collect();
    let slowness = |round: &Vec<f64>| {
        mean(&round.iter().zip(&typical).map(|(time, typical)| time / typical).collect::<Vec<_>>())
    };
    let slowness = middle(rounds.iter().map(slowness).collect());
    let (least, most) = (slowness[0], slowness[slowness.len() - 1]);
    (typical, (most - least) / (most + least))
}

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// The typical time of each trial, and the calibration that is being made of them.
struct Fitting<'a> {
    trials: &'a [Trial],
    times: Vec<f64>,
    calibration: Calibration,
}

impl Fitting<'_> {
    fn observations(&self, model: Model) -> Vec<Observation> {
        let observation = |(trial, time): (&Trial, &f64)| {
            trial.counts.clone().filter(|(of, _)| *of == model).map(|(_, counts)| (counts, *time))
        };
        self.trials.iter().zip(&self.times).filter_map(observation).collect()
    }

    /// The model's weights. Their worst error is noted under `name`.
    fn weights(&mut self, model: Model, name: &str) -> Vec<f64> {
        let data = self.observations(model);
        let weights = least_squares(&data);
        self.calibration.errors.push((name.to_owned(), rounded(worst_error(&weights, &data))));
        weights
    }

    fn set(&mut self, cost: &Cost, value: f64) {
        self.calibration.costs.push((cost.key.to_owned(), rounded(value)));
    }

    fn each_cost(&mut self, model: Model, name: &str, costs: impl IntoIterator<Item = &'static Cost>) {
        for (cost, value) in costs.into_iter().zip(self.weights(model, name)) {
            self.set(cost, value);
        }
    }

    /// Each group's weight is how many times an ordinary server's its costs are.
    fn scale(&mut self, model: Model, groups: &[&[Cost]], weights: Vec<f64>) {
        let data = self.observations(model);
        for (place, (group, weight)) in groups.iter().zip(weights).enumerate() {
            // A group that no trial met is left out, so that it is not taken to be free.
            if data.iter().any(|(counts, _)| counts[place] > 0.0) {
                for cost in *group {
                    self.set(cost, weight * cost.value);
                }
            }
        }
    }

    /// Each of these has one point for its one cost, and so no error to report.
    fn instructions_and_files(&mut self) {
        let instruction_ns = least_squares(&self.observations(Model::Instruction))[0];
        self.set(&INSTRUCTION_NS, instruction_ns);
        for (trial, time) in self.trials.iter().zip(self.times.clone()) {
            if let Some((Model::Truncate { instructions, files }, _)) = trial.counts {
                self.set(&TRUNCATE_FILE_US, (time - instructions * instruction_ns / 1e3).max(0.0) / files);
            }
        }
    }
}

fn fit(trials: &[Trial], rounds: &[Vec<f64>], server: String) -> Calibration {
    let (times, drift) = summarise(rounds);
    let mut fitting =
        Fitting { trials, times, calibration: Calibration { server, ..Calibration::default() } };
    fitting.each_cost(Model::Upserts, "upserts", &upserts::TIME_COSTS);
    fitting.each_cost(Model::Restore, "restore", restore::TIME_COSTS.iter().chain(restore::FURTHER_COSTS));
    let weights = fitting.weights(Model::Planning, "planning");
    fitting.scale(Model::Planning, planning::COST_GROUPS, weights);
    // Each group has one point, and so no error to report.
    let weights = least_squares(&fitting.observations(Model::RowWork));
    fitting.scale(Model::RowWork, &stalls::COST_GROUPS, weights);
    fitting.instructions_and_files();
    fitting.calibration.errors.push((DRIFT.to_owned(), rounded(drift)));
    fitting.calibration
}

impl Session<'_> {
    /// Measures for about `seconds`, and fits the unit costs.
    ///
    /// `progress` is told the seconds done, their number, and what comes next. Its own time does
    /// not count.
    pub fn calibrate(&mut self, seconds: u64, progress: &dyn Fn(usize, usize, &str)) -> Result<Calibration> {
        let total = seconds as usize;
        progress(0, total, "building tables");
        let calibration = self.in_scratch(|session| {
            let trials = prepare(session, ROUNDS.end)?;
            let (mut rounds, mut spent) = (Vec::new(), Duration::ZERO);
            let slice = Duration::from_secs(seconds) / SLICES;
            while rounds.len() < ROUNDS.start || (rounds.len() < ROUNDS.end && spent.as_secs() < seconds) {
                progress(total.min(spent.as_secs() as usize), total, "measuring");
                let start = Instant::now();
                rounds.push(
                    trials
                        .iter()
                        .map(|trial| trial.microseconds(session, rounds.len(), slice))
                        .collect::<Result<_>>()?,
                );
                spent += start.elapsed();
            }
            progress(total, total, "dropping tables");
            Ok(fit(&trials, &rounds[1..], session.server.clone()))
        })?;
        progress(total, total, "done");
        Ok(calibration)
    }
}

#[cfg(test)]
mod tests {
    use super::summarise;

    #[test]
    fn a_slow_spell_is_drift_and_a_stall_is_nothing() {
        let mut rounds: Vec<Vec<f64>> =
            (0..40).map(|round| if round < 20 { vec![10.0, 300.0] } else { vec![20.0, 600.0] }).collect();
        rounds[30][0] = 50_000.0;
        let (typical, drift) = summarise(&rounds);
        assert_eq!(typical, [15.0, 450.0]);
        assert!((drift - 1.0 / 3.0).abs() < 1e-9, "{drift}");
    }
}
