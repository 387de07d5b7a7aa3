use pgcliff_import::{Importer, Project, Shaping};
use serde_json::Value;

use crate::*;

/// It must open whole in every later release.
const VERSION_1: &str = include_str!("../fixtures/system-v1.pgcliff.json");

/// The report, and the system saved again.
fn report(
    mut project: Project,
    options: &Options,
    shaping: &Shaping,
    brief: Brief,
) -> Result<(Value, String), pgcliff_import::BadFile> {
    let sources = project.take_sources();
    let mut importer = Importer::of(project, options)?;
    while importer.step()? {}
    let system = importer.finish_system().shaped(shaping)?;
    let brief = system.completed(brief)?;
    let mut report = system.audit(&brief, &|_| {})?.json();
    report["pg_reason"].take();
    Ok((report, system.save(sources, &brief)?))
}

fn open(text: &str, options: &Options) -> Result<(Value, String), pgcliff_import::BadFile> {
    let mut project = Project::keeping_sources();
    project.add_files(vec![("app.pgcliff.json".to_owned(), text.into())])?;
    report(project, options, &Shaping::default(), Brief::default())
}

#[test]
fn a_saved_system_gives_the_same_report_and_saves_the_same_again() {
    let files = [
        ("V10__more.sql", "create index on t (at);".to_owned()),
        ("V2__t.sql", daily("t", 5, 2)),
        ("U2__t.sql", "drop table t;".to_owned()),
    ];
    let (mut project, paths) = (Project::keeping_sources(), files.clone().map(|(path, _)| path.to_owned()));
    project
        .add_folder("db", &paths, &mut |path| {
            Ok(files.iter().find(|file| file.0 == path).unwrap().1.clone().into())
        })
        .unwrap();
    project.add_files(vec![("extra.sql".to_owned(), b"create table caf\xE9 (id int);".into())]).unwrap();
    let (mut options, mut shaping) =
        (with_settings(&["max_connections=400", "timezone=Asia/Tokyo"]), Shaping::default());
    options.version = Some(pgcliff_catalog::Version::V16);
    (shaping.partitions, shaping.retentions) =
        (vec![("t".to_owned(), 90)], vec![("t".to_owned(), "1 year".to_owned())]);
    let mut brief = brief("select * from t where at > now() - interval '2 days';");
    brief.migration.add("V11__note.sql", "alter table t add note text;".into()).unwrap();
    let (before, saved) = report(project, &options, &shaping, brief).unwrap();
    assert_eq!(open(&saved, &Options::default()).unwrap(), (before, saved));
}

#[test]
fn version_1_opens_whole_and_options_overrule_it() {
    let (report, _) = open(VERSION_1, &Options::default()).unwrap();
    assert!(
        report["pg"] == "16"
            && report["counts"]["leaf_partitions"] == 90
            && report["trees"][0]["most_leaves"] == 366,
        "{report}"
    );
    assert_eq!(report["files"], serde_json::json!(["db/V2__t.sql", "db/V10__more.sql", "extra.sql"]));
    assert!(
        report["queries"][0]["metrics"]["partitions_scanned"]["value"] == 3
            && report["migration"][0]["blocks"] == "reads_and_writes"
    );
    let (_, saved) = open(VERSION_1, &with_settings(&["max_locks_per_transaction=256"])).unwrap();
    assert!(
        saved.contains("#/?v=1&pg=16&max_locks=256&max_connections=400")
            && saved.contains("timezone=Asia/Tokyo"),
        "{saved}"
    );
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_the_cause() {
    for (text, cause) in [
        (VERSION_1[..VERSION_1.len() / 2].to_owned(), "EOF"),
        (VERSION_1.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (VERSION_1.replace("pg=16", "pg=99"), "saved server"),
        (r#"{"format": "pgcliff-calibration", "version": 1}"#.to_owned(), "pgcliff-calibration"),
    ] {
        let error = open(&text, &Options::default()).unwrap_err().0;
        assert!(error.contains(cause), "{error}");
    }
}
