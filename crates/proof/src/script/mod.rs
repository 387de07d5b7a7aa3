//! Scripts that build a scenario on a real server and print its counts beside the prediction.
//!
//! A script holds numbers and fixed names only, never a user's text. It stays short at any size,
//! because the server generates the statements: psql's `\gexec` runs each in its own transaction.

pub mod index;
mod labs;
pub mod probe;
pub mod shape;

use pgcliff_lab::{Inputs, Point, Problem, Scenario};
use serde::{Deserialize, Serialize};

pub const SCHEMA: &str = "pgcliff_scratch";
/// A script that makes more relations, or inserts more rows, warns first.
const MANY_RELATIONS: u64 = 20_000;
const MANY_ROWS: u64 = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Run(String),
    /// A query whose rows are the statements to run.
    Generate(String),
}

pub(crate) fn run(sql: impl Into<String>) -> Step {
    Step::Run(sql.into())
}

pub struct Script {
    link: String,
    /// What it needs, and how to see what SQL cannot.
    notes: Vec<String>,
    warning: Option<String>,
    prediction: Point,
    steps: Vec<Step>,
}

/// The first statement fails if the schema exists, so nothing of anyone else's is ever dropped.
pub fn opening() -> Vec<Step> {
    vec![
        run(format!("create schema {SCHEMA}")),
        run(format!("set search_path = {SCHEMA}")),
        run("set client_min_messages = warning"),
        run("create temp table pgcliff_result (metric text, server text, pgcliff text)"),
    ]
}

/// The rows are the metric, the server's value and ours.
pub const RESULTS: &str = "select metric, server, pgcliff, case when server = pgcliff then 'equal' when pgcliff is null then '' else 'DIFFERENT' end as verdict from pgcliff_result";

/// Tables go one at a time, newest first, since a single DROP could overflow the lock table.
pub fn closing() -> Vec<Step> {
    let tables = format!(
        "select format('drop table if exists %s cascade', oid::regclass) from pg_class\nwhere relnamespace = '{SCHEMA}'::regnamespace and relkind in ('r', 'p') order by oid desc"
    );
    vec![
        Step::Generate(tables),
        run(format!("drop schema {SCHEMA} cascade")),
        run("drop table if exists pg_temp.pgcliff_result"),
        run("reset all"),
    ]
}

impl Script {
    pub fn new(scenario: &Scenario) -> Result<Script, Problem> {
        pgcliff_lab::Job::new(scenario.clone().into(), pgcliff_lab::Detail::Point)?;
        if let Some(why) = scenario.spec().and_then(|spec| (spec.lacks)(scenario)) {
            let notes = vec![why.to_owned(), "There is nothing to count.".to_owned()];
            return Ok(Script {
                link: scenario.link(),
                notes,
                warning: None,
                prediction: Point::default(),
                steps: Vec::new(),
            });
        }
        let prediction = Inputs::from(scenario.clone()).measure("stock", None);
        let mut script = Script {
            link: scenario.link(),
            notes: vec![format!("The predictions are for stock PostgreSQL {}.", scenario.version())],
            warning: None,
            prediction,
            steps: Vec::new(),
        };
        script.write(scenario)?;
        Ok(script)
    }

    fn run(&mut self, sql: impl Into<String>) {
        self.steps.push(run(sql));
    }

    /// The statement that records a server's value beside our own.
    fn result(&self, metric: &str, expression: &str) -> String {
        let ours = match self.prediction.digest.filter(|_| metric == "digest") {
            Some(digest) => format!("'{digest:016x}'"),
            None => {
                self.prediction.get(metric).map_or("null".to_owned(), |figure| format!("'{}'", figure.value))
            }
        };
        format!("insert into pgcliff_result select '{metric}', ({expression})::text, {ours}")
    }

    fn report(&mut self, metric: &str, expression: &str) {
        self.run(self.result(metric, expression));
    }

    /// All that comes between [`opening`] and [`RESULTS`].
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn to_psql(&self) -> String {
        let render = |steps: &[Step]| -> String {
            let step = |step: &Step| match step {
                Step::Run(sql) => format!("{sql};\n"),
                Step::Generate(sql) => format!("{sql}\n\\gexec\n"),
            };
            steps.iter().map(step).collect()
        };
        let intro = [
            format!("pgcliff {}", self.link),
            String::new(),
            format!(
                "Run this with psql -Xq -f, as anyone who may create a schema. It makes the schema {SCHEMA}, and drops it at the end."
            ),
        ];
        let lines = intro.iter().chain(&self.notes).flat_map(|note| {
            if note.starts_with(' ') { vec![note.clone()] } else { pgcliff_lab::export::wrap(note, 96) }
        });
        let header: String = lines.map(|line| format!("-- {line}").trim_end().to_owned() + "\n").collect();
        let warning = self.warning.as_ref().map_or(String::new(), |what| format!("\\echo 'Warning: this {what}. Press Ctrl-C within 10 seconds to stop.'\nselect pg_sleep(10) as \"\u{2026}\";\n"));
        format!(
            "{header}\n\\set ON_ERROR_STOP on\n{warning}{}\n-- From here on an error must not stop the clean-up.\n\\set ON_ERROR_STOP off\n{}\n{RESULTS};\n\n{}",
            render(&opening()),
            render(&self.steps),
            render(&closing())
        )
    }
}
