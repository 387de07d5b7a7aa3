//! `pgcliff trace`.

use std::path::PathBuf;
use std::rc::Rc;

use pgcliff_catalog::Version;
use pgcliff_import::{Options, Project, Shaping, Workload, printable};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::suite::shared;

use crate::files::{add_paths, load, migration_of};
use crate::terminal::{remark, width};
use crate::{Result, print, versions};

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
    let mut project = Project::default();
    add_paths(&mut project, &arguments.schema)?;
    let system = load(project, &options)?.shaped(&Shaping::default())?;
    for skipped in system.schema().skipped.iter().take(10) {
        let warning = format!("warning: skipped {}:{}: {}", skipped.file, skipped.line, skipped.reason);
        remark(&printable(&warning));
    }
    let patches = shared::patches(&arguments.variant).unwrap_or_default();
    let trace = system.trace(statements, &Workload::default(), calibration, patches)?;
    print(&if arguments.json {
        format!("{:#}\n", pgcliff_import::json::effects(&trace))
    } else {
        trace.document().text(width())
    })
}
