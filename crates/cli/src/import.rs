//! `pgcliff import`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use pgcliff_catalog::{Patches, Version};
use pgcliff_import::{
    BadFile, CATALOG_QUERY, Importer, MAX_FILES, Migration, Options, Project, System, Workload,
};
use pgcliff_lab::Severity;
use pgcliff_lab::calibration::Calibration;

use crate::terminal::{Progress, remark};
use crate::{Result, migration, print, queries, read, text, versions};

#[derive(clap::Args)]
pub struct Arguments {
    /// Dumps, scripts or folders of migrations, plain or gzipped, in order; - is standard input
    #[arg(required_unless_present = "dsn", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read a live database instead: a URL or a list such as "host=db dbname=app", as psql takes it
    #[arg(long, conflicts_with = "paths")]
    dsn: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// How to print the report
    #[arg(long, value_parser = ["text", "json"], conflicts_with = "json")]
    format: Option<String>,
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
    /// Statements that are about to be run on this schema. It can be given more than once
    #[arg(long, value_name = "FILE")]
    migration: Vec<PathBuf>,
    /// The time to take for the present, in the zone of --set timezone, which is UTC by default
    #[arg(long, value_name = "TIMESTAMP")]
    now: Option<String>,
    /// The database to report on, where a script connects to several [default: the largest]
    #[arg(long, value_name = "NAME")]
    database: Option<String>,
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

/// With forward slashes, on every system.
fn name_of(path: &Path) -> String {
    path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

fn add_folder(project: &mut Project, folder: &Path) -> Result<()> {
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut paths = Vec::new();
    for entry in
        walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(|entry| !is_hidden(entry))
    {
        let entry = entry.map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
        if entry.file_type().is_file() {
            paths.push(name_of(entry.path().strip_prefix(folder)?));
        }
        if paths.len() > MAX_FILES {
            break;
        }
    }
    let mut read = |path: &str| read(&folder.join(path)).map_err(|error| BadFile(error.to_string()));
    Ok(project.add_folder(&name_of(folder), &paths, &mut read)?)
}

pub fn project(paths: &[PathBuf]) -> Result<Project> {
    let mut project = Project::default();
    for run in paths.chunk_by(|a, b| !a.is_dir() && !b.is_dir()) {
        if run[0].is_dir() {
            add_folder(&mut project, &run[0])?;
        } else {
            project
                .add_files(run.iter().map(|path| Ok((name_of(path), read(path)?))).collect::<Result<_>>()?)?;
        }
    }
    Ok(project)
}

/// Also adds the server's own statistics to a workload that is empty.
fn database(dsn: &str, workload: &mut Workload) -> Result<Project> {
    let mut client = pgcliff_server::open_connection(dsn)?;
    let mut project = Project::default();
    project.add_files(vec![(
        "the database".to_owned(),
        pgcliff_server::read_catalog(&mut client, CATALOG_QUERY)?.into(),
    )])?;
    if workload.queries().is_empty() {
        match pgcliff_server::read_statements(&mut client) {
            Ok(statistics) => {
                workload.add_hidden(statistics.hidden);
                if statistics.csv.lines().nth(1).is_some() {
                    workload.add("pg_stat_statements", statistics.csv.into())?;
                }
            }
            Err(why) => project.note(format!("The server's queries were not read: {why}")),
        }
    }
    Ok(project)
}

pub fn migration_of(paths: &[PathBuf]) -> Result<Migration> {
    let mut migration = Migration::default();
    for path in paths {
        migration.add(&name_of(path), read(path)?)?;
    }
    Ok(migration)
}

pub fn load(project: Project, options: &Options) -> Result<System> {
    let mut importer = Importer::of(project, options)?;
    let progress = Progress::new("Reading");
    while importer.step()? {
        progress.show(importer.progress());
    }
    Ok(importer.finish_system())
}

pub fn run(arguments: Arguments, calibration: Option<Rc<Calibration>>) -> Result<ExitCode> {
    let mut options = Options::at_present();
    options.version = arguments.pg.as_deref().and_then(Version::from_name);
    (options.settings, options.now, options.database) =
        (arguments.settings, arguments.now, arguments.database);
    options.check()?;
    let mut workload = Workload::default();
    for path in &arguments.queries {
        workload.add(&name_of(path), read(path)?)?;
    }
    let statements = migration_of(&arguments.migration)?;
    let project = match &arguments.dsn {
        Some(dsn) => database(dsn, &mut workload)?,
        None => project(&arguments.paths)?,
    };
    let mut system = load(project, &options)?;
    if !arguments.partitions.is_empty() {
        system = system.grown(&arguments.partitions)?;
    }
    let progress = Progress::new("Judging queries");
    let (mut report, review) =
        system.report(&workload, calibration.clone(), &|share| progress.show(share))?;
    let trace = system.trace(statements, &workload, calibration, Patches::default())?;
    trace.amend(&mut report, system.server());
    drop(progress);
    for warning in &report.source.warnings {
        remark(&format!("warning: {}", text::printable(warning)));
    }
    print(&if arguments.json || arguments.format.as_deref() == Some("json") {
        format!("{:#}\n", pgcliff_import::json::everything(&report, &review, &trace))
    } else {
        text::system(&report, &(queries::review(&review) + &migration::migration(&trace)))
    })?;
    let limit =
        Severity::ALL.into_iter().find(|severity| Some(severity.name()) == arguments.fail_on.as_deref());
    let fails =
        limit.is_some_and(|limit| report.concerns.iter().any(|concern| concern.finding.severity >= limit));
    Ok(if fails { ExitCode::from(1) } else { ExitCode::SUCCESS })
}
