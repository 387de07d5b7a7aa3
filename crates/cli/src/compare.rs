//! `pgcliff compare`.

use std::process::ExitCode;
use std::rc::Rc;

use clap::ArgGroup;
use pgcliff_import::{Design, Question};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::Place;
use pgcliff_lab::model::retention::{RETENTION_DAYS, ROWS_PER_DAY};

use crate::output::{Format, Output};
use crate::system::{self, Extras, Gate};
use crate::terminal::Progress;
use crate::{Result, print, scenario};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub struct Arguments {
    /// The table to design anew [default: the largest]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// none, hash=COLUMN:WAYS, or interval=day|week|month|quarter|year,keep=N[,hash=COLUMN:WAYS][,default]. It can be
    /// given more than once [default: none, and each interval that suits the retention]
    #[arg(long = "design", value_name = "DESIGN")]
    designs: Vec<Design>,
    /// Compare each of the default designs with these hash partitions too
    #[arg(long, value_name = "COLUMN:WAYS", conflicts_with = "designs")]
    hash: Option<String>,
    /// The column that intervals are of [default: the partition key, or the likeliest]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The rows that the table gains a day [default: by the server's counts, else a million]
    #[arg(long, value_name = "N", value_parser = rows)]
    rows_per_day: Option<u64>,
    /// How long it keeps them, as in '3 years' [default: as long as the designs or its partitions do]
    #[arg(long, value_name = "TIME")]
    retention: Option<String>,
    /// Design a table with this link's indexes and constraints, in place of a schema
    #[arg(long, value_name = "LINK", group = "source", conflicts_with_all = ["save", "partitions"])]
    shape: Option<String>,
    /// Print only the recommended design's DDL
    #[arg(long, conflicts_with_all = ["json", "format"])]
    ddl: bool,
    #[command(flatten)]
    system: system::Arguments,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    output: Output,
}

fn rows(text: &str) -> std::result::Result<u64, &'static str> {
    pgcliff_lab::format::parse_whole(text).ok_or("give a whole number, as in 500k")
}

pub fn run(arguments: Arguments, calibration: Option<Rc<Calibration>>) -> Result<ExitCode> {
    let Arguments { table, designs, hash, column, rows_per_day, retention, shape, ddl, system, gate, output } =
        arguments;
    let shape = shape.map(|link| scenario(&link)).transpose()?.map(|(shape, _)| shape);
    let page = shape.as_ref().filter(|shape| shape.place() == Place::Compare);
    let mut question = Question::default();
    (question.table, question.designs, question.hash, question.column) = (table, designs, hash, column);
    question.rows_per_day = rows_per_day.or(page.map(|page| page.get(ROWS_PER_DAY)));
    question.retention = retention.or(page.map(|page| format!("{} days", page.get(RETENTION_DAYS))));

    let (system, brief) = system.load(&gate, Extras { shape, calibration, ..Extras::default() })?;
    let (mut comparer, progress) = (system.comparer(&question, brief)?, Progress::new("Building designs"));
    while comparer.step()? {
        progress.show(comparer.progress());
    }
    let comparison = comparer.finish()?;
    drop(progress);
    print(&match (comparison.recommended, comparison.audit()) {
        (Some(best), _) if ddl => comparison.candidates[best].sql(),
        (None, _) if ddl => return Err(comparison.candidates[0].verdict.clone().into()),
        (_, Some(audit)) if output.format() == Format::Sarif => format!("{:#}\n", audit.sarif()),
        _ => output.render(|| comparison.json(), || comparison.document())?,
    })?;
    Ok(gate.status(comparison.audit()))
}
