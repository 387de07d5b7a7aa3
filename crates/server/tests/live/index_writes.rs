//! The WAL and the reads of inserts into indexes. `PGCLIFF_RECORD=1` rewrites `truth/writes` from the server.

use fastrand::Rng;
use pgcliff_btree::Keys;
use pgcliff_catalog::Version;
use pgcliff_lab::Detail;
use pgcliff_lab::labs::splits::KINDS;
use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::script::{RESULTS, closing, opening};
use pgcliff_lab::suite::shared::index::{has_statistical_mode, stock_index};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY, SCRIPTS};
use pgcliff_server::{Client, PrivateServer, execute};
use serde_json::{Value, json};

fn scenario(link: &str) -> Scenario {
    DIRECTORY.parse(link).strictly().unwrap().0
}

fn record(client: &mut Client, file: &str, about: Value, rows: &[Value]) {
    if std::env::var_os("PGCLIFF_RECORD").is_none() {
        return;
    }
    let server =
        client.query_one("select 'PostgreSQL ' || current_setting('server_version'), now()::date::text", &[]);
    let server = server.unwrap();
    let rows: Vec<String> = rows.iter().map(|row| format!("  {row}")).collect();
    let text = format!(
        "{{\n \"what\": {},\n \"server\": {},\n \"recorded\": {},\n \"method\": {},\n \"columns\": {},\n \"rows\": [\n{}\n ]\n}}\n",
        about["what"],
        json!(server.get::<_, &str>(0)),
        json!(server.get::<_, &str>(1)),
        about["method"],
        about["columns"],
        rows.join(",\n")
    );
    std::fs::write(format!("{}/../../truth/writes/{file}.json", env!("CARGO_MANIFEST_DIR")), text).unwrap();
}

/// Runs the lab's own script, and gives the server's images and bytes, which must be ours.
fn wal_of(client: &mut Client, link: &str) -> [u64; 2] {
    let script = SCRIPTS.script(&scenario(link)).unwrap();
    execute(client, &[&opening()[..], script.steps()].concat()).unwrap();
    let results = client.query(RESULTS, &[]).unwrap();
    execute(client, &closing()).unwrap();
    ["full_page_images", "wal_bytes"].map(|metric| {
        let row = results.iter().find(|row| row.get::<_, &str>(0) == metric).unwrap();
        let (theirs, ours): (&str, &str) = (row.get(1), row.get(2));
        assert_eq!(theirs, ours, "{metric} differs; see for yourself with: pgcliff script '{link}'");
        theirs.parse().unwrap()
    })
}

/// Of these keys, and with whatever else matters to them.
fn random_index(rng: &mut Rng, keys: &str) -> String {
    let own = match keys {
        "uuid7" => format!("&per_ms={}", rng.u32(1..900)),
        "text" => format!("&min_len={}&max_len={}", rng.u32(1..100), rng.u32(100..500)),
        "group_seq" => format!("&groups={}&burst={}", rng.u32(1..200), rng.u32(1..6)),
        "group_uuid" => format!("&groups={}", rng.u32(1..200)),
        "int4_uniform" | "int4_skewed" => format!("&distinct={}", 1 << rng.u8(..13)),
        "int4_zeros_then_desc" => format!("&zeros={}", rng.u32(..3000)),
        _ => String::new(),
    };
    format!("keys={keys}{own}&fillfactor={}&seed={}", rng.u32(10..=100), rng.u16(..))
}

#[test]
fn every_kind_of_key_writes_the_predicted_wal() {
    let (_server, mut client, version) = crate::start();
    if version < Version::V15 {
        return;
    }
    let (mut rng, mut cases) = (Rng::with_seed(crate::seeds(1).start), Vec::new());
    for (keys, _) in KINDS {
        for is_built in [false, true] {
            let rows = rng.u32(8000..20_000);
            let bulk_rows = if is_built { rng.u32(rows / 2..rows) } else { 0 };
            let (index, interval) = (random_index(&mut rng, keys), rng.u32(2000..6000) >> rng.u8(..6));
            cases.push(format!(
                "{index}&rows={rows}&bulk_rows={bulk_rows}&checkpoint_rows={interval}&partitions=1&indexes=1"
            ));
        }
    }
    cases.extend(
        [
            // Four levels, with splits above the leaves among clean pages, and then with every new root.
            "keys=text&min_len=400&max_len=500&rows=9000&checkpoint_rows=400&partitions=1&indexes=1",
            "keys=text&min_len=400&max_len=500&rows=5000&checkpoint_rows=5000&partitions=1&indexes=1",
            // Every first insert splits a leaf.
            "keys=uuid4&fillfactor=100&rows=20100&bulk_rows=20000&checkpoint_rows=100&partitions=1&indexes=1",
            "keys=int4_uniform&dedup=false&rows=9000&checkpoint_rows=900&partitions=1&indexes=1",
            "keys=uuid4&unique=true&rows=50000&checkpoint_rows=300&partitions=5&indexes=3",
            // The interval reaches back into the oldest partition, which was there at the build.
            "keys=int8_random&rows=10003&bulk_rows=1500&checkpoint_rows=8000&partitions=4&indexes=2",
        ]
        .map(str::to_owned),
    );
    let mut rows = Vec::new();
    for case in cases {
        let link = format!("writes?{case}&pg={version}");
        let [images, bytes] = wal_of(&mut client, &link);
        rows.push(json!([link, images, bytes]));
    }
    let about = json!({
        "what": "The WAL of the resource manager Btree for the inserts after a checkpoint",
        "method": "The script of each link, which reads pg_walinspect, by way of crates/server/tests/live/index_writes.rs.",
        "columns": ["link", "full_page_images", "wal_bytes"],
    });
    record(&mut client, "wal", about, &rows);
}

#[test]
fn the_script_runs_in_psql_and_cleans_up() {
    let (server, mut client, version) = crate::start();
    let link = format!("writes?rows=12000&partitions=2&indexes=2&checkpoint_rows=50&pg={version}");
    if version < Version::V15 {
        return assert!(SCRIPTS.script(&scenario(&link)).is_err());
    }
    let script =
        SCRIPTS.script(&scenario(&link)).unwrap().to_psql().replace("ON_ERROR_STOP off", "ON_ERROR_STOP on");
    // The second time the extension is already there, and has to stay.
    for preparation in ["", "create extension pg_walinspect"] {
        client.batch_execute(preparation).unwrap();
        let before = crate::scripts::contents(&mut client);
        let output = server.client("psql", &server.dsn("postgres"), &["-XqAt"], Some(&script)).unwrap();
        assert_eq!(output.lines().filter(|line| line.ends_with("|equal")).count(), 2, "{output}");
        assert!(output.contains("reads_per_insert|0.0000"), "{output}");
        assert_eq!(crate::scripts::contents(&mut client), before);
    }
}

/// An index of each is about this many pages.
const INDEX_PAGES: u64 = 1000;
const INTERVAL: u32 = 20_000;

struct ReadCase {
    keys: &'static str,
    column_type: &'static str,
    rows: u32,
    bulk_rows: u32,
    indexes: u64,
}

const READ_CASES: [ReadCase; 5] = [
    ReadCase { keys: "uuid4", column_type: "uuid", rows: 200_000, bulk_rows: 0, indexes: 1 },
    ReadCase { keys: "uuid4", column_type: "uuid", rows: 230_000, bulk_rows: 210_000, indexes: 1 },
    ReadCase { keys: "int8_random", column_type: "int8", rows: 140_000, bulk_rows: 0, indexes: 2 },
    ReadCase {
        keys: "text&min_len=20&max_len=80",
        column_type: "text",
        rows: 90_000,
        bulk_rows: 0,
        indexes: 1,
    },
    ReadCase {
        keys: "int4_skewed&distinct=100000",
        column_type: "int4",
        rows: 350_000,
        bulk_rows: 250_000,
        indexes: 1,
    },
];

/// Each index has keys of its own here, as in an application.
fn reads_per_insert(client: &mut Client, case: &ReadCase, keys: Keys) -> f64 {
    let names: Vec<String> = (0..case.indexes).map(|index| format!("k{index}")).collect();
    let insert = |client: &mut Client, rows: std::ops::Range<u32>| {
        let column = |index: u64| {
            let keys = Keys { seed: keys.seed + index, ..keys };
            let values: Vec<String> = rows.clone().map(|row| keys.last_column(&keys.key(row))).collect();
            format!("unnest('{{{}}}'::{}[])", values.join(","), case.column_type)
        };
        let columns: Vec<String> = (0..case.indexes).map(column).collect();
        client.batch_execute(&format!("insert into t select {}", columns.join(", "))).unwrap();
    };
    let reads = |client: &mut Client| -> i64 {
        let query = "select sum(pg_stat_get_xact_blocks_fetched(indexrelid) - pg_stat_get_xact_blocks_hit(indexrelid))::int8 \
            from pg_index where indrelid = 't'::regclass";
        client.query_one(query, &[]).unwrap().get(0)
    };
    let columns: Vec<String> = names.iter().map(|name| format!("{name} {}", case.column_type)).collect();
    client.batch_execute(&format!("begin; create unlogged table t ({})", columns.join(", "))).unwrap();
    insert(client, 0..case.bulk_rows);
    for name in &names {
        client.batch_execute(&format!("create index on t ({name})")).unwrap();
    }
    insert(client, case.bulk_rows..case.rows - INTERVAL);
    let before = reads(client);
    insert(client, case.rows - INTERVAL..case.rows);
    let after = reads(client);
    client.batch_execute("rollback").unwrap();
    (after - before) as f64 / f64::from(INTERVAL)
}

#[test]
fn reads_follow_the_clock_sweep_at_a_half_and_a_quarter_of_the_index() {
    let mut rows = Vec::new();
    for divisor in [2, 4] {
        let buffers = INDEX_PAGES / divisor;
        let settings = format!("-c shared_buffers={buffers} -c max_parallel_maintenance_workers=0");
        let server = PrivateServer::start(&settings).unwrap();
        let mut client = server.connect("postgres").unwrap();
        let version = crate::version(&mut client);
        for case @ ReadCase { keys, rows: all, bulk_rows, indexes, .. } in &READ_CASES {
            let link = format!(
                "writes?keys={keys}&rows={all}&bulk_rows={bulk_rows}&checkpoint_rows={INTERVAL}&partitions=1\
                 &indexes={indexes}&buffer_bytes={}&pg={version}",
                buffers * 8192
            );
            let keys = stock_index(&scenario(&link)).keys;
            let theirs = reads_per_insert(&mut client, case, keys);
            for mode in
                ["exact", "statistical"].into_iter().take(1 + usize::from(has_statistical_mode(keys.kind)))
            {
                let report =
                    REGISTRY.run(scenario(&format!("{link}&mode={mode}")).into(), Detail::Point).unwrap();
                let [ours, size] =
                    ["reads_per_insert", "index_bytes"].map(|metric| report.value("stock", metric).unwrap());
                println!("{link}, {size} bytes, {mode}: {ours} against {theirs}");
                assert!((ours / theirs - 1.0).abs() <= 0.15, "{link}, {mode}: {ours} against {theirs}");
            }
            rows.push(json!([link, theirs]));
        }
        let about = json!({
            "what": "Index blocks read for each insert, with shared_buffers at about a half and a quarter of the indexes",
            "method": "crates/server/tests/live/index_writes.rs. A second index has the keys of the next seed.",
            "columns": ["link", "reads_per_insert"],
        });
        record(&mut client, "reads", about, &rows);
    }
}
