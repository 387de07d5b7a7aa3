//! Reading a schema from files, folders or a database.

use std::path::{Path, PathBuf};

use pgcliff_import::{
    BadFile, CATALOG_QUERY, Importer, MAX_FILES, Migration, Options, Project, System, Workload,
};

use crate::terminal::Progress;
use crate::{Result, read};

/// With forward slashes, on every system.
pub fn name_of(path: &Path) -> String {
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

pub fn add_paths(project: &mut Project, paths: &[PathBuf]) -> Result<()> {
    for run in paths.chunk_by(|a, b| !a.is_dir() && !b.is_dir()) {
        if run[0].is_dir() {
            add_folder(project, &run[0])?;
        } else {
            project
                .add_files(run.iter().map(|path| Ok((name_of(path), read(path)?))).collect::<Result<_>>()?)?;
        }
    }
    Ok(())
}

/// Also adds the server's own statistics to a workload that is empty.
pub fn add_database(project: &mut Project, dsn: &str, workload: &mut Workload) -> Result<()> {
    let mut client = pgcliff_server::open_connection(dsn)?;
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
    Ok(())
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
