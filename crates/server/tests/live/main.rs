//! The simulator against a live server, whose programs `PGCLIFF_PG_BIN` names.
//!
//! `PGCLIFF_SCENARIOS` sets how many scenarios the differential tests generate, and `PGCLIFF_SEED`
//! the first seed.

mod cache_memory;
mod cache_schemas;
mod calibration;
mod connections;
mod designs;
mod differential;
mod fixtures;
mod footprints;
mod generator;
mod index_writes;
mod lock_table;
mod pages;
mod planner_memory;
mod queue;
mod reading;
mod refusals;
mod register;
mod safer;
mod scene;
mod scripts;
mod stalls;
mod workload;

use pgcliff_catalog::Version;
use pgcliff_server::{Client, PrivateServer};

/// Each test has its own server, because OIDs and statistics are shared by all of a server's users.
pub fn start() -> (PrivateServer, Client, Version) {
    let server = PrivateServer::start("").unwrap();
    let mut client = server.connect("postgres").unwrap();
    let version = version(&mut client);
    (server, client, version)
}

pub fn version(client: &mut Client) -> Version {
    let major: i32 =
        client.query_one("select current_setting('server_version_num')::int / 10000", &[]).unwrap().get(0);
    Version::from_name(&major.to_string()).unwrap()
}

/// The seeds of a test that takes `share` tenths of the scenarios.
pub fn seeds(share: u64) -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let first = setting("PGCLIFF_SEED", 0);
    first..first + setting("PGCLIFF_SCENARIOS", 300) * share / 10
}
