//! Our own schemas: as written, as `pg_dump` prints them and as the catalog query does, each must
//! import to the counts that the server's catalogs give.

use pgcliff_catalog::Version;
use serde_json::Value;

const COUNTS: &str = include_str!("counts.sql");

#[test]
fn imports_have_the_servers_counts() {
    let (server, mut client, version) = crate::start();
    let fixtures = [
        include_str!("../../../import/tests/fixtures/partitions.sql"),
        include_str!("../../../import/tests/fixtures/migrations.sql"),
    ];
    // The fixtures use syntax of 14, and psql's \restrict.
    for (number, fixture) in fixtures.into_iter().enumerate().filter(|_| version >= Version::V14) {
        client.batch_execute(&format!("create database fixture{number}")).unwrap();
        let dsn = server.dsn(&format!("fixture{number}"));
        let psql =
            |script| server.client("psql", &dsn, &["-XqAt", "-v", "ON_ERROR_STOP=1"], Some(script)).unwrap();
        psql(fixture);
        let expected: Value = serde_json::from_str(&psql(COUNTS)).unwrap();
        let dump = |options: &[&str]| server.client("pg_dump", &dsn, options, None).unwrap();
        let texts = [
            ("as written", fixture.to_owned()),
            ("schema only", dump(&["-s"])),
            ("with data", dump(&[])),
            ("with --clean", dump(&["-c", "--if-exists"])),
            ("the catalog query", psql(pgcliff_import::CATALOG_QUERY)),
        ];
        for (form, text) in texts {
            let report =
                pgcliff_import::import(vec![(String::new(), text.into())], version).unwrap().report(None);
            assert_eq!(
                (serde_json::to_value(&report.counts).unwrap(), report.skipped),
                (expected.clone(), Vec::new()),
                "fixture {number}, {form}"
            );
        }
    }
}
