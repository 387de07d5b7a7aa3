//! Indexes of every key kind, built and grown on the server: every page must agree.

use fastrand::Rng;
use pgcliff_btree::{Engine, Fast};
use pgcliff_catalog::Version;
use pgcliff_lab::labs::splits::{KINDS, settings};
use pgcliff_lab::{Page, Scenario};
use pgcliff_proof::script::{Step, closing, index, opening};
use pgcliff_server::{Client, execute};

fn agrees(client: &mut Client, scenario: &Scenario) -> bool {
    let (settings, bulk, rows) =
        (settings(scenario, "stock"), scenario.whole("bulk_rows"), scenario.whole("rows"));
    let read = index::READ_PAGES.map(|sql| Step::Run(sql.to_owned())).into();
    execute(client, &[opening(), index::grow(&settings, bulk, rows), read].concat()).unwrap();
    let pages = client.query("select array[block, items, free] from page order by ctid", &[]).unwrap();
    execute(client, &closing()).unwrap();
    let mut ours = Fast::new(settings, bulk as u32);
    ours.grow_to(rows as u32);
    let ours = ours
        .layout()
        .levels
        .concat()
        .into_iter()
        .map(|page| [page.block, page.items, page.free].map(i64::from).to_vec());
    ours.eq(pages.iter().map(|row| row.get::<_, Vec<i64>>(0)))
}

#[test]
fn generated_indexes_have_the_servers_pages() {
    let (_server, mut client, version) = crate::start();
    for seed in crate::seeds(1) {
        let mut rng = Rng::with_seed(seed);
        let (rows, min_len) = (rng.u64(2000..25_000), rng.u64(1..150));
        let numbers = [
            ("seed", rng.u64(..)),
            ("rows", rows),
            ("bulk_rows", rng.u64(..2) * rng.u64(..rows)),
            ("fillfactor", rng.u64(10..=100)),
            ("per_ms", rng.u64(1..900)),
            ("min_len", min_len),
            ("max_len", min_len + rng.u64(..350)),
            ("groups", rng.u64(1..200)),
            ("burst", rng.u64(1..6)),
            ("distinct", 1 << rng.u8(..13)),
            ("zeros", rng.u64(..3000)),
        ];
        let start = Scenario::new(Page::Splits)
            .with_text("pg", version.name())
            .with_text("keys", KINDS[seed as usize % KINDS.len()].0);
        let start = start.with_text("dedup", &(rng.bool() && version > Version::V12).to_string());
        let mut scenario =
            numbers.into_iter().fold(start, |scenario, (key, value)| scenario.with(key, value));
        if !agrees(&mut client, &scenario) {
            while let Some(smaller) = Some(scenario.with("rows", scenario.whole("rows") * 3 / 4))
                .filter(|s| s.validate().is_ok() && !agrees(&mut client, s))
            {
                scenario = smaller;
            }
            panic!("the pages differ; see for yourself with: pgcliff script '{}'", scenario.link());
        }
    }
}
