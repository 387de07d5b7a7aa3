//! The lab on index writes: its modes against each other, its partitions, its judgement and its advice.

use std::collections::BTreeSet;

use fastrand::Rng;
use pgcliff_lab::labs::splits::KINDS;
use pgcliff_lab::model::picture::Part;
use pgcliff_lab::model::{Assessment, Judgement, Outcome, Scenario};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};
use pgcliff_lab::{Body, Detail, Severity, Tone};

const ONE_INDEX: &str = "partitions=1&indexes=1";

fn scenario(query: &str) -> Scenario {
    DIRECTORY
        .parse(&format!("writes?{query}"))
        .strictly()
        .unwrap_or_else(|problem| panic!("{query}: {problem}"))
        .0
}

fn run(query: &str, detail: Detail) -> Assessment {
    REGISTRY.run(scenario(query).into(), detail).unwrap()
}

/// Images, bytes and reads.
fn figures(query: &str) -> [f64; 3] {
    let result = run(query, Detail::Point);
    ["full_page_images", "wal_bytes", "reads_per_insert"].map(|metric| result.value("stock", metric).unwrap())
}

fn judge(scenario: &Scenario) -> Judgement {
    let mut job = REGISTRY.start(scenario.clone().into(), Detail::Point).unwrap();
    while job.step() {}
    job.judgement().cloned().unwrap()
}

#[test]
fn statistical_mode_agrees_with_exact_mode_on_random_keys() {
    let mut off = Vec::new();
    for case in [
        "rows=1000000&checkpoint_rows=5000&buffer_bytes=20M",
        "rows=2300000&checkpoint_rows=5000&buffer_bytes=20M&seed=2",
        "rows=3000000&checkpoint_rows=200000&buffer_bytes=60M&seed=3",
        "rows=1500000&checkpoint_rows=1400000&buffer_bytes=10M",
        "rows=700000&checkpoint_rows=700000&buffer_bytes=5M",
        "rows=2000000&checkpoint_rows=10000&buffer_bytes=15M&keys=int8_random",
        "rows=2000000&checkpoint_rows=10000&buffer_bytes=400k",
        "rows=2000000&checkpoint_rows=10000&buffer_bytes=40M&policy=shifted",
        "rows=2005000&bulk_rows=2000000&checkpoint_rows=5000&buffer_bytes=15M",
        "rows=2020000&bulk_rows=2000000&checkpoint_rows=20000",
        "rows=2230000&bulk_rows=2000000&checkpoint_rows=5000&buffer_bytes=30M",
        "rows=2005000&bulk_rows=2000000&checkpoint_rows=5000&fillfactor=100",
        "rows=2050000&bulk_rows=2000000&checkpoint_rows=50000&fillfactor=100&buffer_bytes=30M",
        "rows=1100000&bulk_rows=1000000&checkpoint_rows=20000&fillfactor=30&buffer_bytes=30M&keys=int8_random",
    ] {
        let [exact, model] =
            ["exact", "statistical"].map(|mode| figures(&format!("{ONE_INDEX}&{case}&mode={mode}")));
        println!("{case}: {model:?} against {exact:?}");
        if exact.iter().zip(model).any(|(exact, model)| (model - exact).abs() > 0.05 * exact) {
            off.push(case);
        }
    }
    assert!(off.is_empty(), "{off:#?}");
}

#[test]
fn statistical_mode_is_within_a_page_or_two_on_ordered_keys() {
    for keys in ["uuid7", "int8_asc", "int8_desc"] {
        for case in
            ["checkpoint_rows=5000", "checkpoint_rows=400000", "checkpoint_rows=9000&bulk_rows=891000"]
        {
            let query = format!("{ONE_INDEX}&keys={keys}&rows=900000&{case}");
            let [exact, model] =
                ["exact", "statistical"].map(|mode| figures(&format!("{query}&mode={mode}")));
            let agrees = (model[0] - exact[0]).abs() <= 2.0 && (model[1] / exact[1] - 1.0).abs() <= 0.05;
            assert!(agrees, "{query}: {model:?} against {exact:?}");
        }
    }
}

#[test]
fn a_billion_rows_take_an_image_and_a_read_for_nearly_every_insert() {
    let [images, _, reads] = figures(&format!("{ONE_INDEX}&rows=1e9&checkpoint_rows=100000"));
    // A gigabyte holds a fortieth of the leaves, and splits add their siblings and parents.
    assert!((98_000.0..102_000.0).contains(&images) && (0.95..1.1).contains(&reads), "{images}, {reads}");
}

#[test]
fn the_newest_partition_is_an_index_of_its_own_and_indexes_add_up() {
    let alone = figures(&format!("{ONE_INDEX}&rows=100000&checkpoint_rows=2000&buffer_bytes=1MiB"));
    let table = figures("partitions=7&indexes=3&rows=700000&checkpoint_rows=2000&buffer_bytes=3MiB");
    assert_eq!([table[0], table[1]], [3.0 * alone[0], 3.0 * alone[1]]);
    assert!((table[2] / alone[2] / 3.0 - 1.0).abs() < 0.05, "{table:?} against {alone:?}");

    // Two partitions that were made after the checkpoint need no image.
    let whole = figures(&format!("{ONE_INDEX}&rows=100000&checkpoint_rows=100000"));
    let across = figures("partitions=7&indexes=1&rows=700000&checkpoint_rows=202000");
    assert_eq!([whole[0], across[0], across[1]], [0.0, alone[0], alone[1] + 2.0 * whole[1]]);
}

#[test]
fn random_keys_are_a_cliff_where_ordered_ones_are_none() {
    let cliff = Outcome::Cliff;
    for (query, outcome) in [
        ("rows=1M&checkpoint_rows=5000", cliff(Severity::Warning)),
        ("rows=1M&checkpoint_rows=5000&keys=int8_asc", Outcome::NoCliff),
        ("rows=1e9&checkpoint_rows=3&keys=uuid7&buffer_bytes=1M", Outcome::NoCliff),
        ("rows=1e9&checkpoint_rows=3", cliff(Severity::Warning)),
        ("rows=5000&checkpoint_rows=20", Outcome::NoCliff),
        ("rows=300k&checkpoint_rows=200k&buffer_bytes=2M", cliff(Severity::Warning)),
        // Few groups keep few pages hot, however large the index is.
        ("rows=300k&keys=group_seq&groups=20&buffer_bytes=1M", Outcome::NoCliff),
        ("rows=300100&bulk_rows=300k&keys=group_seq&groups=20&buffer_bytes=1M", Outcome::NotExamined),
        ("rows=1000&bulk_rows=1000", Outcome::NotExamined),
        ("pg=11", Outcome::NotExamined),
    ] {
        assert_eq!(run(&format!("{ONE_INDEX}&{query}"), Detail::Point).outcome, outcome, "{query}");
    }
}

/// Small enough to run row by row, or else with keys that have a statistical mode.
fn random_query(rng: &mut Rng) -> String {
    let partitions = 1 + (rng.u64(..40) >> rng.u8(..6));
    let (keys, rows) = match rng.u8(..3) {
        0 => (rng.choice(KINDS).unwrap().0, partitions * rng.u64(1..60_000)),
        _ => (rng.choice(["uuid4", "int8_random"]).unwrap(), 1 + (rng.u64(..1 << 31) >> rng.u8(..16))),
    };
    let mode = if rows > partitions * 60_000 { "statistical" } else { "auto" };
    format!(
        "keys={keys}&mode={mode}&rows={rows}&partitions={partitions}&indexes={}&bulk_rows={}&checkpoint_rows={}\
         &buffer_bytes={}&fillfactor={}&seed={}",
        rng.u8(..6),
        rng.u64(..2) * rng.u64(..=rows),
        1 + (rng.u64(..1 << 24) >> rng.u8(..24)),
        1_u64 << rng.u8(17..33),
        rng.u8(10..=100),
        rng.u8(..)
    )
}

#[test]
fn following_any_advice_removes_its_cliff() {
    let mut followed = BTreeSet::new();
    for seed in 0..80 {
        let before = scenario(&random_query(&mut Rng::with_seed(seed)));
        let judgement = judge(&before);
        for grade in judgement.grades.iter().filter(|grade| grade.severity > Severity::Ok) {
            assert!(
                judgement.answer.advice.iter().any(|advice| advice.cause == grade.cause),
                "{}",
                before.link()
            );
        }
        for advice in &judgement.answer.advice {
            let change = advice.change.as_ref().unwrap();
            let after = judge(&before.following(change));
            let grade = after.grades.iter().find(|grade| grade.cause == advice.cause).unwrap();
            assert_eq!(
                (grade.severity, grade.unexamined),
                (Severity::Ok, None),
                "{change:?} on {}",
                before.link()
            );
            followed.insert(format!("{} by {}", advice.cause, change.key));
        }
    }
    assert_eq!(followed.len(), 6, "{followed:?}");
}

#[test]
fn any_scenario_has_finite_figures_and_an_explanation() {
    let ends = [
        "rows=1&checkpoint_rows=1",
        "rows=1&bulk_rows=1&partitions=1",
        "rows=3&partitions=100000&indexes=64&buffer_bytes=128KiB",
        "rows=1e12&partitions=1&checkpoint_rows=1e12&indexes=64&buffer_bytes=128KiB",
        "rows=1e12&bulk_rows=1e12&partitions=1&buffer_bytes=1024GiB",
        "rows=1e12&partitions=100000&checkpoint_rows=1e12&keys=int8_desc&fillfactor=10",
        "rows=1e12&partitions=1&checkpoint_rows=999999999999",
    ];
    let random = (100..112).map(|seed| random_query(&mut Rng::with_seed(seed)));
    for query in ends.map(str::to_owned).into_iter().chain(random) {
        let result = REGISTRY.start_without_chart(scenario(&query).into()).unwrap().finish();
        for metric in scenario(&query).lab().unwrap().metrics {
            let value = result.value("stock", metric.key).unwrap();
            assert!(value.is_finite() && value >= 0.0, "{} of {query} is {value}", metric.key);
        }
        let panels = &result.explanation.as_ref().unwrap().panels;
        assert!(!panels.is_empty() && !result.verdict.answer.is_empty(), "{query}");
        for panel in panels {
            let Body::Chart(chart) = &panel.body else { continue };
            let mut points = chart.series.iter().flat_map(|series| &series.points);
            assert!(points.all(|(_, figure)| figure.value.is_finite() && figure.value > 0.0), "{query}");
        }
    }
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    for (query, message) in [
        ("keys=text&partitions=1", "for each partition in exact mode; with uniformly random or ordered keys"),
        ("keys=text&mode=statistical", "`mode`"),
        ("rows=10&bulk_rows=11", "`bulk_rows`"),
        ("buffer_bytes=8192", "`buffer_bytes`"),
        ("checkpoint_rows=0", "`checkpoint_rows`"),
    ] {
        let problem = DIRECTORY.parse(&format!("writes?{query}")).strictly().unwrap_err();
        assert!(problem.message.contains(message), "{query}: {problem}");
    }
}

#[test]
fn more_partitions_never_need_more_reads() {
    let chart = run("rows=1e9&mode=statistical&metric=reads_per_insert", Detail::Curves).report.chart;
    let reads: Vec<f64> = chart.series[0].points.iter().map(|(_, figure)| figure.value).collect();
    assert!(reads.is_sorted_by(|more, fewer| more >= fewer), "{reads:?}");
    assert!(reads[0] > 3.9 && reads[reads.len() - 1] == 0.0, "{reads:?}");
    assert!(chart.series[1].points.iter().all(|(_, ordered)| ordered.value == 0.0));
}

#[test]
fn the_picture_draws_the_leaves_that_were_counted() {
    let result =
        REGISTRY.start_without_chart(scenario(&format!("{ONE_INDEX}&rows=30000&checkpoint_rows=100")).into());
    let result = result.unwrap().finish();
    let imaged = |parts: &[Part]| {
        let leaves = parts[..parts.len() - 1].iter().flat_map(|part| match part {
            Part::Strip(strip) => &strip.segments,
            _ => panic!("no strip"),
        });
        leaves.filter(|leaf| leaf.tone == Tone::Stock).count()
    };
    let frames = &result.explanation.as_ref().unwrap().pictures[0].frames;
    let counts: Vec<usize> = frames.iter().map(|frame| imaged(&frame.parts)).collect();
    assert!(counts[0] == 0 && counts.len() > 8 && counts.is_sorted(), "{counts:?}");
    // The one page that is no leaf is the root.
    let not_drawn = result.value("stock", "full_page_images").unwrap() - counts[counts.len() - 1] as f64;
    assert!([0.0, 1.0].contains(&not_drawn), "{counts:?}");
}
