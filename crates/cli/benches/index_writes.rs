//! The lab on index writes beside a server that makes the same inserts, for docs/performance.md.
//!
//! Both sides are the time on a CPU, which Linux gives in /proc, since a busy machine stretches wall time.

use std::hint::black_box;

use pgcliff_btree::{KeyKind, Keys};
use pgcliff_lab::Detail;
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};
use pgcliff_server::{Client, PrivateServer};

const ROWS: u32 = 2_000_000;
/// The index ends at about 80 MB.
const BUFFERS: [(&str, u64); 2] = [("in buffers", 1 << 30), ("a quarter in buffers", 20 << 20)];

/// `process` is as in /proc.
fn cpu_seconds(process: &str, work: impl FnOnce()) -> f64 {
    let now = || {
        let text = std::fs::read_to_string(format!("/proc/{process}/schedstat")).unwrap();
        text.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
    };
    let start = now();
    work();
    now() - start
}

/// The best of five.
fn lab(link: &str) -> f64 {
    let scenario = DIRECTORY.parse(link).strictly().unwrap().0;
    let run = || drop(black_box(REGISTRY.run(scenario.clone().into(), Detail::Point).unwrap()));
    // The kernel brings the figure up to date when a thread gives way.
    let once = |_| {
        std::thread::yield_now();
        cpu_seconds("thread-self", || {
            run();
            std::thread::yield_now();
        })
    };
    (0..5).map(once).fold(f64::MAX, f64::min)
}

fn make_keys(client: &mut Client) {
    let keys = Keys { kind: KeyKind::Uuid4, seed: 1 };
    let values: Vec<String> = (0..ROWS).map(|row| keys.last_column(&keys.key(row))).collect();
    client.batch_execute("create unlogged table keys (k uuid)").unwrap();
    client.execute("insert into keys select unnest($1::text[])::uuid", &[&values]).unwrap();
    client
        .batch_execute("create table t (k uuid); create index on t (k); select count(*) from keys")
        .unwrap();
}

fn row(what: &str, theirs: f64, ours: f64, target: &str) {
    println!("| {what} | {:.0} ms / {:.0} ms = {:.2}× | {target} |", theirs * 1e3, ours * 1e3, theirs / ours);
}

fn main() {
    let index = format!("writes?partitions=1&indexes=1&rows={ROWS}");
    println!("| Figure | Measured | Target |\n|---|---|---|");
    for (name, bytes) in BUFFERS {
        let server = PrivateServer::start(&format!("-c shared_buffers={}", bytes / 8192)).unwrap();
        let mut client = server.connect("postgres").unwrap();
        make_keys(&mut client);
        let backend: i32 = client.query_one("select pg_backend_pid()", &[]).unwrap().get(0);
        let real = cpu_seconds(&backend.to_string(), || {
            client.batch_execute("insert into t select k from keys").unwrap();
        });
        for (counted, interval) in [("the last 100,000", 100_000), ("all", ROWS)] {
            let ours = lab(&format!("{index}&buffer_bytes={bytes}&checkpoint_rows={interval}"));
            row(&format!("Server against native, {name}, counting {counted}"), real, ours, "50× or more");
        }
    }
    let (exact, model) = (lab(&index), lab("writes?partitions=1&indexes=1&rows=1e9"));
    row("A billion rows statistically, against 2,000,000 exactly", model, exact, "");
}
