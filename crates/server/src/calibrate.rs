//! Measuring the unit costs of time on the user's own server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pgcliff_catalog::{Patches, Version};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::fit::{Observation, least_squares, worst_error};
use pgcliff_lab::{Inputs, Scenario, costs};
use pgcliff_proof::script::{self, Step, shape};
use postgres::Client;

use crate::{describe, statements};

/// The shapes are small, and differ so that each cost shows on its own.
const UPSERTS: [&str; 6] = [
    "depth=1&indexes=1",
    "depth=1&indexes=12",
    "depth=4&indexes=4",
    "depth=3&indexes=16",
    "depth=1&indexes=1&statement=no_target",
    "depth=1&indexes=32&statement=no_target",
];
const RESTORES: [&str; 5] = [
    "tables=3&partitions=60&indexes=1&not_null=2",
    "tables=2&partitions=50&indexes=4&not_null=8",
    "tables=4&partitions=10&indexes=1&not_null=150",
    "tables=6&partitions=50&indexes=2&not_null=20",
    "tables=12&partitions=60&indexes=1&not_null=50",
];
const PLANNING: &str =
    "planning?partitions=200&indexes=0&local_indexes=1&not_null=1&checks=0&foreign_keys=0&query=unpruned";

/// A connection that measures in the scratch schema, and always removes it again.
pub struct Session<'a> {
    client: &'a mut Client,
    interrupted: &'a AtomicBool,
    pub version: Version,
    server: String,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a mut Client, interrupted: &'a AtomicBool) -> Result<Session<'a>, String> {
        let row = client.query_one("select split_part(current_setting('server_version'), ' ', 1), current_setting('server_version_num')::int / 10000", &[]).map_err(|error| describe(&error))?;
        let (server, major): (String, i32) = (row.get(0), row.get(1));
        let version =
            Version::from_name(&major.min(19).to_string()).filter(|version| *version >= Version::V12);
        Ok(Session {
            client,
            interrupted,
            version: version
                .ok_or(format!("calibration needs PostgreSQL 12 or later, and this is {server}"))?,
            server,
        })
    }

    pub fn scenario(&self, link: &str) -> Result<Scenario, String> {
        Ok(Scenario::parse_strictly(&format!("{link}&pg={}", self.version))
            .map_err(|problem| problem.message)?
            .0)
    }

    fn check(&self) -> Result<(), String> {
        if self.interrupted.load(Ordering::Relaxed) { Err("interrupted".to_owned()) } else { Ok(()) }
    }

    /// Returns the time that the statements themselves took.
    fn run(&mut self, steps: &[Step]) -> Result<Duration, String> {
        let mut time = Duration::ZERO;
        for step in steps {
            for sql in statements(self.client, step).map_err(|error| describe(&error))? {
                self.check()?;
                let start = Instant::now();
                self.client.batch_execute(&sql).map_err(|error| describe(&error))?;
                time += start.elapsed();
            }
        }
        Ok(time)
    }

    fn in_scratch<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, String>) -> Result<T, String> {
        self.check()?;
        crate::execute(self.client, &script::opening()[..1])
            .map_err(|error| format!("cannot create the schema {}: {}", script::SCHEMA, describe(&error)))?;
        let result = self.run(&script::opening()[1..3]).and_then(|_| work(self));
        let cleaned = crate::execute(self.client, &script::closing())
            .map_err(|error| format!("cannot remove the schema {}: {}", script::SCHEMA, describe(&error)));
        cleaned.and(result)
    }

    /// The median time of a statement in microseconds, over some tenths of a second.
    fn time(&mut self, sql: &str, prepared: bool) -> Result<f64, String> {
        let statement = self.client.prepare(sql).map_err(|error| describe(&error))?;
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < 20 || start.elapsed() < Duration::from_millis(600) {
            self.check()?;
            let once = Instant::now();
            if prepared {
                self.client.execute(&statement, &[]).map(drop)
            } else {
                self.client.batch_execute(sql)
            }
            .map_err(|error| describe(&error))?;
            times.push(once.elapsed());
        }
        times.sort();
        Ok(times[times.len() / 2].as_secs_f64() * 1e6)
    }

    /// One prepared upsert of a key that exists, in microseconds.
    pub fn upsert(&mut self, scenario: &Scenario) -> Result<f64, String> {
        let shape = scenario.with("tables", 1).with("partitions", 2).shape();
        self.in_scratch(|session| {
            session.run(&shape::build(&shape))?;
            session.time(&shape::insert(&shape, scenario.text("statement"), 1, 1), true)
        })
    }

    /// The seconds that the shape's dump takes, and the `pg_constraint` rows that were there before.
    pub fn restore(&mut self, scenario: &Scenario) -> Result<(f64, u64), String> {
        let rows: i64 = self
            .client
            .query_one("select count(*) from pg_constraint", &[])
            .map_err(|error| describe(&error))?
            .get(0);
        self.in_scratch(|session| {
            Ok((session.run(&shape::restore(&scenario.shape()).concat())?.as_secs_f64(), rows as u64))
        })
    }
}

/// `progress` is told the measurements done, their number, and what comes next.
pub fn calibrate(
    session: &mut Session,
    progress: &dyn Fn(usize, usize, &str),
) -> Result<Calibration, String> {
    let total = UPSERTS.len() + RESTORES.len() + 1;
    let mut data: [Vec<Observation>; 3] = Default::default();
    for (done, query) in UPSERTS.iter().enumerate() {
        progress(done, total, "upserts");
        let scenario = session.scenario(&format!("upserts?{query}"))?;
        let scans = Inputs::from(scenario.clone()).measure("stock", None).value("inherits_scans");
        data[0].push((vec![1.0, scenario.whole("indexes") as f64, scans], session.upsert(&scenario)?));
    }
    for (done, query) in RESTORES.iter().enumerate() {
        progress(UPSERTS.len() + done, total, "restores");
        let scenario = session.scenario(&format!("restore?{query}"))?;
        let (seconds, existing) = session.restore(&scenario)?;
        let census = scenario
            .with(
                "other_constraints",
                existing.saturating_sub(pgcliff_catalog::Rows::built_in(session.version).total()),
            )
            .shape()
            .census(session.version);
        let phases = census.restore(Patches::default());
        let objects: u64 = phases.iter().map(|phase| phase.objects).sum();
        data[1].push((
            vec![
                objects as f64 / 1e6,
                census.not_null_columns as f64 / 1e6,
                phases[1].rows_examined as f64 / 1e9,
            ],
            seconds,
        ));
    }
    progress(total - 1, total, "planning");
    let scenario = session.scenario(PLANNING)?.with("tables", 1);
    let microseconds = session.in_scratch(|session| {
        session.run(&shape::build(&scenario.shape()))?;
        session.time("select * from t0 where c1 = 1", false)
    })?;
    data[2].push((
        vec![Inputs::from(scenario).measure("stock", None).value("instructions") / 1e3],
        microseconds,
    ));
    progress(total, total, "done");

    let weights = data.each_ref().map(|data| least_squares(data));
    let round = |value: f64| (value * 1e4).round() / 1e4;
    let errors = ["upserts", "restore"]
        .iter()
        .zip(weights.iter().zip(&data))
        .map(|(name, (weights, data))| ((*name).to_owned(), round(worst_error(weights, data))));
    let costs = costs::CALIBRATED
        .iter()
        .zip(weights.concat())
        .map(|(cost, value)| (cost.key.to_owned(), round(value)));
    Ok(Calibration { server: session.server.clone(), costs: costs.collect(), errors: errors.collect() })
}
