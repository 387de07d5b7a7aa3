//! Files as they really arrive, and files that are not SQL at all.

use std::io::Write;

use pgcliff_catalog::Version;
use pgcliff_import::{import, json};
use pgcliff_lab::schema::SchemaReport;

const PARTITIONS: &str = include_str!("fixtures/partitions.sql");
const MIGRATIONS: &str = include_str!("fixtures/migrations.sql");

fn read(bytes: impl Into<Vec<u8>>) -> Result<SchemaReport, String> {
    import(vec![(String::new(), bytes.into())], Version::V18)
        .map(|schema| schema.report(None))
        .map_err(|error| error.0)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_a_file_gives_the_clean_result() {
    for text in [PARTITIONS, MIGRATIONS] {
        let clean = read(text).unwrap();
        assert_eq!(clean.skipped, []);
        let utf16 = |unit: fn(u16) -> [u8; 2], mark: &str| {
            format!("{mark}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect::<Vec<u8>>()
        };
        let data = "\nCOPY t (a) FROM stdin;\nit's; \\N create table no (\n\\.x\n\\.\n";
        let saved: [Vec<u8>; 11] = [
            text.replace(' ', "\u{A0}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            format!("\u{FEFF}{text}").into(),
            utf16(u16::to_le_bytes, "\u{FEFF}"),
            utf16(u16::to_be_bytes, "\u{FEFF}"),
            utf16(u16::to_le_bytes, ""),
            text.chars().map(|c| c as u8).collect(),
            gzip(text.as_bytes()),
            text.trim_end().trim_end_matches(';').into(),
            format!("{data}{text}{data}").into(),
        ];
        for (number, bytes) in saved.into_iter().enumerate() {
            assert_eq!(read(bytes).as_ref(), Ok(&clean), "variant {number}");
        }
        for recased in [text.to_ascii_uppercase(), text.to_ascii_lowercase()] {
            assert_eq!(read(recased).unwrap().counts, clean.counts);
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_gets_its_cause() {
    let deep = (0..70).map(|n| format!("create table t{} () inherits (t{n});", n + 1)).collect::<String>();
    let columns: Vec<String> = (0..1600).map(|n| format!("c{n} int")).collect();
    let wide: String = (0..7000).map(|n| format!("create table w{n} () inherits (w);")).collect();
    let cases: [(Vec<u8>, &str); 15] = [
        (format!("create table w ({}); {wide}", columns.join(",")).into(), "10 million columns"),
        ("".into(), "empty"),
        ("-- nothing\n".into(), "empty"),
        (b"PGDMP\x01\x0f\0\x04".into(), "pg_restore --schema-only"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".into(), "binary"),
        ("CREATE TABLE `t` (id int AUTO_INCREMENT) ENGINE=InnoDB;".into(), "MySQL"),
        ("CREATE TABLE [dbo].[t] ([id] int)\nGO\n".into(), "SQL Server"),
        ("PRAGMA foreign_keys=OFF;".into(), "SQLite"),
        ("name,size\nalpha,3\n".into(), "none of it"),
        ("create table a (x int);\ncreate table b (x int, y".into(), "cut off"),
        ("create table a (x int);\nalter table a add constraint".into(), "line 2"),
        ("copy a from stdin;\n1\n2".into(), "data of a COPY"),
        (gzip(PARTITIONS.as_bytes())[..200].into(), "gzip"),
        (gzip(&[b' '; 1 << 20]).repeat(300), "limit of 256 MB"),
        (format!("create table t0 ();{deep}").into(), "limit of 64 levels"),
    ];
    for (bytes, cause) in cases {
        let error = read(bytes).unwrap_err();
        assert!(error.contains(cause), "{error:?} does not mention {cause:?}");
    }
}

#[test]
fn what_is_not_understood_is_listed_and_the_rest_imports() {
    let nested = format!("create table n (a int check ({}a{}));", "(".repeat(5000), ")".repeat(5000));
    let long =
        |tokens: usize| format!("create table l{tokens} (a bool check ({} a));", "not ".repeat(tokens));
    let text = format!(
        "create table a (x int);\ncreate tabel b (x int);\n  create table c (x int,, );\ndo $$ begin create table d (); end $$;\ndrop table e;\n{nested}\n{}\n{}",
        long(50_000),
        long(1900)
    );
    let report = read(text).unwrap();
    assert_eq!(report.skipped.iter().map(|skipped| skipped.line).collect::<Vec<_>>(), [2, 3, 4, 5, 6, 7]);
    assert!(
        report.skipped[1].column > 20
            && report.skipped[2].reason.contains("missing")
            && report.skipped[4].reason.contains("limit")
    );
    assert_eq!(report.counts.tables, 2);
    assert!(read(MIGRATIONS).unwrap().notes[0].contains("missing"));
}

#[test]
fn files_run_in_order_and_links_hold_no_names() {
    let leaves: String = (0..300)
        .map(|n| format!("create table secret_{n} partition of secret for values in ({n});"))
        .collect();
    let files =
        ["create table secret (k int primary key) partition by list (k); set search_path = '';", &leaves]
            .map(|text| (String::new(), text.into()));
    let report = import(files.into(), Version::V18).unwrap().report(None);
    let locks = report.findings.iter().find(|finding| finding.lab == "locks").unwrap();
    assert!(locks.text.contains("602 relation locks") && locks.link.contains("partitions=300"), "{locks:?}");
    assert!(report.findings.is_sorted_by_key(|finding| std::cmp::Reverse(finding.severity)));
    assert!(report.findings.iter().all(|finding| !finding.link.contains("secret")
        && pgcliff_lab::Scenario::parse_strictly(&finding.link).is_ok()));
    assert_eq!(json::schema(&report)["findings"][0]["table"], "secret");
}

#[test]
fn mutated_files_never_panic() {
    let mut imported = 0;
    for seed in 0..1500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut words: Vec<&str> =
            rng.choice([PARTITIONS, MIGRATIONS]).unwrap().split_inclusive([' ', '\n', '(', ',']).collect();
        for _ in 0..rng.usize(1..12) {
            let (at, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
            match rng.u8(..4) {
                0 => drop(words.remove(at)),
                1 => words.swap(at, other),
                2 => words.insert(at, words[other]),
                _ => {
                    words[at] = rng
                        .choice([
                            "only ",
                            "cascade;",
                            ") ",
                            "é ",
                            "0 ",
                            "orders ",
                            "events ",
                            "; drop table orders_2025;",
                            "null ",
                        ])
                        .unwrap()
                }
            }
        }
        imported += usize::from(read(words.concat()).is_ok());
    }
    assert!(imported > 700, "only {imported} mutants reached the catalog");
}
