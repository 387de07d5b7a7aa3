//! The options that describe a system, which `import`, `compare` and `upgrade` share.

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use pgcliff_catalog::Version;
use pgcliff_import::{Audit, Brief, Options, Project, Shaping, System, printable};
use pgcliff_lab::Severity;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::Scenario;

use crate::files::{add_database, add_paths, load, migration_of, name_of};
use crate::terminal::remark;
use crate::{Result, read, versions, write};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Dumps, scripts or folders of migrations, plain or gzipped, in order, or a saved system; - is standard input
    #[arg(value_name = "PATH", group = "source")]
    paths: Vec<PathBuf>,
    /// Read a live database instead: a URL or a list such as "host=db dbname=app", as psql takes it
    #[arg(long, group = "source")]
    dsn: Option<String>,
    /// The server's major version [default: the one that a dump or the server states, else 18]
    #[arg(long, value_parser = versions())]
    pg: Option<String>,
    /// A server setting, such as max_locks_per_transaction=256. It can be given more than once
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Give a table so many leaves like its present ones. It can be given more than once
    #[arg(long, value_name = "TABLE=N", value_parser = table_and_size)]
    partitions: Vec<(String, u64)>,
    /// SQL text, or pg_stat_statements as CSV. With --dsn, that is read from the server unless this is given
    #[arg(long, value_name = "FILE")]
    queries: Vec<PathBuf>,
    /// The time to take for the present, in the zone of --set timezone, which is UTC by default
    #[arg(long, value_name = "TIMESTAMP")]
    now: Option<String>,
    /// The database to report on, where a script connects to several [default: the largest]
    #[arg(long, value_name = "NAME")]
    database: Option<String>,
    /// Also save the system, with its queries, migration and settings, as in app.pgcliff.json
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

/// What decides whether a change may go ahead.
#[derive(clap::Args, Default)]
pub struct Gate {
    /// Statements that are about to be run on this schema. It can be given more than once
    #[arg(long, value_name = "FILE")]
    migration: Vec<PathBuf>,
    /// An earlier --json report. Only findings that are new or worse then count for --fail-on
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// A TOML file of findings that are accepted, each with its reason. They do not count for --fail-on
    #[arg(long, value_name = "FILE")]
    accept: Vec<PathBuf>,
    /// Exit with 1 if a finding is this serious, or worse
    #[arg(long, value_name = "SEVERITY", value_parser = ["info", "warning", "critical"])]
    fail_on: Option<String>,
}

fn table_and_size(text: &str) -> std::result::Result<(String, u64), &'static str> {
    let parsed = text
        .rsplit_once('=')
        .and_then(|(table, size)| Some((table.to_owned(), pgcliff_lab::format::parse_whole(size)?)));
    parsed.ok_or("give a table and a whole number, as in events=730")
}

impl Gate {
    /// With no audit there is nothing that could pass.
    pub fn status(&self, audit: Option<&Audit>) -> ExitCode {
        let limit =
            Severity::ALL.into_iter().find(|severity| Some(severity.name()) == self.fail_on.as_deref());
        let fails = limit.is_some_and(|limit| audit.is_none_or(|audit| audit.fails(limit)));
        if fails { ExitCode::from(1) } else { ExitCode::SUCCESS }
    }
}

/// What only some commands have to say of a system.
#[derive(Default)]
pub struct Extras {
    pub retentions: Vec<(String, String)>,
    /// In place of the files.
    pub shape: Option<Scenario>,
    pub calibration: Option<Rc<Calibration>>,
}

impl Arguments {
    fn brief(&self, gate: &Gate) -> Result<Brief> {
        let mut brief = Brief::default();
        for path in &self.queries {
            brief.workload.add(&name_of(path), read(path)?)?;
        }
        brief.migration = migration_of(&gate.migration)?;
        if let Some(path) = &gate.baseline {
            brief.guard.set_baseline(&name_of(path), read(path)?)?;
        }
        for path in &gate.accept {
            brief.guard.accept(&name_of(path), read(path)?)?;
        }
        Ok(brief)
    }

    pub fn load(self, gate: &Gate, extras: Extras) -> Result<(System, Brief)> {
        let mut options = Options::at_present();
        options.version = self.pg.as_deref().and_then(Version::from_name);
        (options.settings, options.now, options.database) =
            (self.settings.clone(), self.now.clone(), self.database.clone());
        options.check()?;
        let mut brief = self.brief(gate)?;
        brief.calibration = extras.calibration;
        if let Some(shape) = &extras.shape {
            return Ok((System::of_shape(shape, &options)?, brief));
        }

        let mut project = if self.save.is_some() { Project::keeping_sources() } else { Project::default() };
        match &self.dsn {
            Some(dsn) => add_database(&mut project, dsn, &mut brief.workload)?,
            None => add_paths(&mut project, &self.paths)?,
        }
        let (sources, mut shaping) = (project.take_sources(), Shaping::default());
        (shaping.partitions, shaping.retentions) = (self.partitions, extras.retentions);
        let system = load(project, &options)?.shaped(&shaping)?;
        system.warnings().iter().for_each(|warning| remark(&format!("warning: {}", printable(warning))));
        let brief = system.completed(brief)?;
        if let Some(path) = &self.save {
            write(path, &system.save(sources, &brief)?)?;
        }
        Ok((system, brief))
    }
}
