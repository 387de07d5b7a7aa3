//! After every statement the server and the simulator must agree on the strongest lock on each table, and on
//! the tables that are scanned and rewritten.

mod compare;
mod generator;
mod observe;
mod register;

use std::os::unix::fs::{MetadataExt, chown};
use std::path::PathBuf;

use pgcliff_catalog::Version;

use compare::{Tally, first_difference, shrink};
use generator::{Generator, PRELUDE_STATEMENTS};
use observe::Observer;
use register::{REGISTER, is_listed};

const MIGRATIONS: [&str; 3] = [
    include_str!("migrations/partitions.sql"),
    include_str!("migrations/columns.sql"),
    include_str!("migrations/everyday.sql"),
];

pub fn statements(script: &str) -> Vec<String> {
    pgcliff_sql::queries::statements(script).into_iter().map(|range| script[range].to_owned()).collect()
}

/// On a server of its own, which has a second tablespace.
fn observing(test: impl FnOnce(&mut Observer, Version)) {
    let (server, mut client, version) = crate::start();
    let data = PathBuf::from(client.query_one("show data_directory", &[]).unwrap().get::<_, String>(0));
    let folder = data.with_file_name("elsewhere");
    std::fs::create_dir(&folder).unwrap();
    chown(&folder, Some(data.metadata().unwrap().uid()), None).unwrap();
    client.batch_execute(&format!("create tablespace elsewhere location '{}'", folder.display())).unwrap();
    test(&mut Observer::new(&|| server.connect("postgres").unwrap()), version);
}

#[test]
fn generated_statements_have_the_servers_footprints() {
    observing(|server, version| {
        let (mut unlisted, mut listed, mut tally) = (Vec::new(), 0, Tally::default());
        for seed in crate::seeds(10) {
            if seed % 10 == 0 {
                server.vacuum();
            }
            let statements = Generator::scenario(seed, version);
            match first_difference(server, version, &statements, PRELUDE_STATEMENTS, &mut tally) {
                None => {}
                Some(found) if is_listed(version, &statements, &found) => listed += 1,
                Some(found) => {
                    unlisted.push(format!("-- seed {seed}, {}", shrink(server, version, &statements, found)))
                }
            }
            if unlisted.len() == 8 {
                break;
            }
        }
        assert!(unlisted.is_empty(), "\n{}", unlisted.join("\n\n"));
        // A footprint in doubt is held to less, so few may be. A run of a few scenarios tells no share.
        assert!(tally.in_doubt * 50 <= tally.statements.max(1000), "{tally:?}");
        println!("version {version}: {listed} scenarios ended at a listed difference, {tally:?}");
    });
}

#[test]
fn written_migrations_have_the_servers_footprints() {
    observing(|server, version| {
        let mut tally = Tally::default();
        for script in MIGRATIONS.iter().flat_map(|file| file.split("\n\n")) {
            let since = script.strip_prefix("-- From ").map(|rest| Version::from_name(&rest[..2]).unwrap());
            if since.is_none_or(|since| version >= since) {
                let statements = statements(script);
                let mut from = 0;
                while let Some(found) = first_difference(server, version, &statements, from, &mut tally) {
                    let is_listed = REGISTER.iter().any(|entry| entry.covers(version, &statements, &found));
                    assert!(is_listed, "{}\n{found:?}", statements[found.statement]);
                    from = found.statement + 1;
                }
            }
        }
        println!("version {version}: {tally:?}");
    });
}

#[test]
fn every_listed_difference_of_footprints_is_still_there() {
    observing(|server, version| {
        for entry in REGISTER.iter().filter(|entry| entry.versions.contains(&version)) {
            let statements = statements(entry.witness);
            let found = first_difference(server, version, &statements, 0, &mut Tally::default())
                .unwrap_or_else(|| panic!("this has gone, so take it off the register: {}", entry.reason));
            assert!(entry.covers(version, &statements, &found), "{}: {found:?}", entry.reason);
        }
    });
}

#[test]
fn no_volatile_function_is_missing_from_the_list() {
    let (_server, mut client, _) = crate::start();
    let is_in = |list: &str, name: &str| list.lines().any(|line| line == name);
    // Older versions have a volatile `timezone` for a time of day, which its name does not tell from the others.
    let volatile =
        "select proname::text from pg_proc where provolatile = 'v' and prorettype <> 'timetz'::regtype";
    for row in client.query(volatile, &[]).unwrap() {
        let name: String = row.get(0);
        let is_known = is_in(include_str!("../../../../../truth/functions/built-in.txt"), &name);
        assert!(
            !is_known || is_in(include_str!("../../../../../truth/functions/volatile.txt"), &name),
            "{name}"
        );
    }
}
