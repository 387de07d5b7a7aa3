//! `pgcliff trace`.

use std::path::PathBuf;
use std::rc::Rc;

use pgcliff_catalog::Version;
use pgcliff_import::{Options, Workload};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::suite::shared;

use crate::import::{load, migration_of, project};
use crate::terminal::remark;
use crate::{Result, migration, print, text, versions};

#[derive(clap::Args)]
pub struct Arguments {
    /// SQL text; - is standard input
    file: PathBuf,
    /// Start from this dump, script or folder of migrations. It can be given more than once
    #[arg(long, value_name = "PATH")]
    schema: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The server's major version; before 12 the rules of 12 are used [default: the schema's, else 18]
    #[arg(long, value_parser = versions())]
    pg: Option<String>,
    /// A server setting, such as lock_timeout=2s. It can be given more than once
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// The time to take for the present
    #[arg(long, value_name = "TIMESTAMP")]
    now: Option<String>,
    /// The patches that the server has
    #[arg(long, default_value = "stock", value_parser = ["stock", "parent_cached", "cached", "indexed", "both"])]
    variant: String,
}

pub fn run(arguments: Arguments, calibration: Option<Rc<Calibration>>) -> Result<()> {
    let mut options = Options::at_present();
    options.version = arguments.pg.as_deref().and_then(Version::from_name);
    (options.settings, options.now) = (arguments.settings, arguments.now);
    options.check()?;
    let statements = migration_of(&[arguments.file])?;
    let system = load(project(&arguments.schema)?, &options)?;
    for skipped in system.schema().skipped.iter().take(10) {
        let warning = format!("warning: skipped {}:{}: {}", skipped.file, skipped.line, skipped.reason);
        remark(&text::printable(&warning));
    }
    let patches = shared::patches(&arguments.variant).unwrap_or_default();
    let trace = system.trace(statements, &Workload::default(), calibration, patches)?;
    print(&if arguments.json {
        format!("{:#}\n", pgcliff_import::json::effects(&trace))
    } else {
        migration::trace(&trace)
    })
}
