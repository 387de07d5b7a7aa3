//! Reading the files that travel beside a message.

use pgcliff_import::{
    BadFile, EXAMPLE_MIGRATION, EXAMPLE_QUERIES, EXAMPLE_SCHEMA, Guard, MAX_BYTES, Migration, Project,
    Workload, decode,
};
use web_sys::Blob;

use crate::protocol::EXAMPLE;

pub(super) fn bytes(name: &str, file: &Blob) -> Result<Vec<u8>, BadFile> {
    if file.size() > MAX_BYTES as f64 {
        let limit = MAX_BYTES / 1_000_000;
        return Err(BadFile(format!(
            "This is more than the limit of {limit} MB. Leave out the data with pg_dump --schema-only."
        )));
    }
    match web_sys::FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(file)) {
        Ok(buffer) => Ok(js_sys::Uint8Array::new(&buffer).to_vec()),
        Err(_) => Err(BadFile(format!("{name} cannot be read. It may have changed since it was chosen."))),
    }
}

/// Several files come in no order of the user's, and so are a folder.
pub(super) fn read_into(project: &mut Project, names: &[String], files: &[Blob]) -> Result<(), BadFile> {
    if let ([name], [file, ..]) = (names, files)
        && !name.contains('/')
    {
        let content =
            if name == EXAMPLE && file.size() == 0.0 { EXAMPLE_SCHEMA.into() } else { bytes(name, file)? };
        return project.add_files(vec![(name.clone(), content)]);
    }
    let top = names.first().and_then(|name| name.split_once('/')).map(|(top, _)| format!("{top}/"));
    let top = top.filter(|top| names.iter().all(|name| name.starts_with(top))).unwrap_or_default();
    let paths: Vec<String> = names.iter().map(|name| name[top.len()..].to_owned()).collect();
    let by_path: std::collections::HashMap<&str, &Blob> =
        paths.iter().map(String::as_str).zip(files).collect();
    project.add_folder(top.trim_end_matches('/'), &paths, &mut |path| {
        by_path.get(path).map_or(Ok(Vec::new()), |file| bytes(path, file))
    })
}

/// A file's name and bytes, unless it stands for the example's.
fn or_example<'a>(name: &'a str, file: &Blob, example: &str) -> Result<(&'a str, Vec<u8>), BadFile> {
    Ok(if name == EXAMPLE && file.size() == 0.0 { ("", example.into()) } else { (name, bytes(name, file)?) })
}

pub(super) fn workload(names: &[String], files: &[Blob]) -> Result<Workload, BadFile> {
    let mut workload = Workload::default();
    for (name, file) in names.iter().zip(files) {
        let (name, content) = or_example(name, file, EXAMPLE_QUERIES)?;
        workload.add(name, content)?;
    }
    Ok(workload)
}

pub(super) fn migration(names: &[String], files: &[Blob]) -> Result<Migration, BadFile> {
    let mut migration = Migration::default();
    for (name, file) in names.iter().zip(files) {
        let (name, content) = or_example(name, file, EXAMPLE_MIGRATION)?;
        migration.add(name, content)?;
    }
    migration.put_in_order();
    Ok(migration)
}

/// A baseline is JSON, and any other file is one of accepted findings.
pub(super) fn guard(names: &[String], files: &[Blob]) -> Result<Guard, BadFile> {
    let mut guard = Guard::default();
    for (name, file) in names.iter().zip(files) {
        let content = bytes(name, file)?;
        if decode(content.clone()).is_ok_and(|text| text.trim_start().starts_with('{')) {
            guard.set_baseline(name, content)?;
        } else {
            guard.accept(name, content)?;
        }
    }
    Ok(guard)
}
