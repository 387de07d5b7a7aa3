//! `pgcliff import` and `pgcliff upgrade`.

use std::process::ExitCode;
use std::rc::Rc;

use clap::ArgGroup;
use pgcliff_catalog::Version;
use pgcliff_lab::calibration::Calibration;

use crate::output::{Format, Output};
use crate::system::{self, Extras, Gate};
use crate::terminal::Progress;
use crate::{Result, print};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub struct Arguments {
    #[command(flatten)]
    system: system::Arguments,
    /// How long a table keeps its rows, as in events='3 years', which ends its growth. It can be given more than once
    #[arg(long, value_name = "TABLE=TIME", value_parser = table_and_time)]
    retention: Vec<(String, String)>,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("source").required(true))]
pub struct UpgradeArguments {
    #[command(flatten)]
    system: system::Arguments,
    /// The old major version [default: the system's, or else the one before --to]
    #[arg(long, value_parser = crate::versions())]
    from: Option<String>,
    /// The new major version [default: 18]
    #[arg(long, value_parser = crate::versions())]
    to: Option<String>,
    #[command(flatten)]
    output: Output,
}

fn table_and_time(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (table, time) =
        text.rsplit_once('=').ok_or("give a table and a length of time, as in events='3 years'")?;
    Ok((table.to_owned(), time.trim_matches('\'').to_owned()))
}

pub fn run(arguments: Arguments, calibration: Option<Rc<Calibration>>) -> Result<ExitCode> {
    let Arguments { system, retention, gate, output } = arguments;
    let (system, brief) = system.load(&gate, Extras { retentions: retention, calibration, shape: None })?;
    let progress = Progress::new("Judging queries");
    let audit = system.audit(&brief, &|share| progress.show(share))?;
    drop(progress);
    print(&match output.format() {
        Format::Sarif => format!("{:#}\n", audit.sarif()),
        _ => output.render(|| audit.json(), || audit.document())?,
    })?;
    Ok(gate.status(Some(&audit)))
}

pub fn upgrade(arguments: UpgradeArguments, calibration: Option<Rc<Calibration>>) -> Result<()> {
    let (system, brief) =
        arguments.system.load(&Gate::default(), Extras { calibration, ..Extras::default() })?;
    let [from, to] =
        [&arguments.from, &arguments.to].map(|name| name.as_deref().and_then(Version::from_name));
    let upgrade = system.upgrade(system.versions_of_upgrade(from, to), &brief)?;
    print(&arguments.output.render(|| upgrade.json(), || upgrade.document())?)
}
