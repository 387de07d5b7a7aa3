//! What the blocking lab promises, beyond what the tests against a server hold it to.

use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::picture::{Frame, Part};
use pgcliff_lab::model::{Assessment, Inputs, Outcome, Scenario, export};
use pgcliff_lab::suite::stalls::COST_GROUPS;
use pgcliff_lab::suite::{DIRECTORY, REGISTRY, SCRIPTS};
use pgcliff_lab::{Detail, Kind, Severity, Value};

fn scenario(query: &str) -> Scenario {
    DIRECTORY.parse(&format!("blocking?{query}")).strictly().unwrap().0
}

fn run(query: &str) -> Assessment {
    REGISTRY.run(scenario(query).into(), Detail::Point).unwrap()
}

fn stock(query: &str, metric: &str) -> f64 {
    run(query).value("stock", metric).unwrap()
}

#[test]
fn a_quick_statement_stalls_every_query_for_as_long_as_the_longest_runs() {
    let query = "operation=add_column&partitions=1&longest_query=6000&queries_per_second=500";
    assert!((5995.0..6005.0).contains(&stock(query, "stall_ms")));
    assert!((2995.0..3005.0).contains(&stock(query, "queries_blocked")));
    assert_eq!(run(query).outcome, Outcome::Cliff(Severity::Warning));
    // The attempts start at 0, 1.2, 3.4 and 7.6 s.
    let retried = format!("{query}&lock_timeout=200");
    assert!((195.0..=200.0).contains(&stock(&retried, "stall_ms")));
    assert_eq!(stock(&retried, "attempts"), 4.0);
}

#[test]
fn each_remedy_removes_its_own_part_of_the_stall() {
    let result = run("operation=add_check&partitions=10&rows=100M");
    let parts =
        |variant| ["queued_ms", "worked_ms"].map(|metric| result.value(variant, metric).unwrap() > 1e3);
    assert_eq!(
        ["stock", "timeout", "safer", "both"].map(parts),
        [[true, true], [false, true], [true, false], [false, false]]
    );
}

#[test]
fn the_timeline_shows_the_pile_up_grow_behind_the_waiter() {
    let result = REGISTRY.start_without_chart(scenario("longest_query=6000").into()).unwrap().finish();
    let [plain, remedied] = &result.explanation.as_ref().unwrap().pictures[..] else { panic!("not two") };
    let queue = |frame: &Frame| {
        let Some(Part::Tree(levels)) = frame.parts.last() else { panic!("no queue") };
        levels.iter().flat_map(|level| level.nodes.iter().flatten()).map(|node| node.text.clone()).collect()
    };
    let queues: Vec<Vec<String>> = plain.frames.iter().map(queue).collect();
    for (seconds, queue) in [2, 4, 6].into_iter().zip(&queues) {
        assert_eq!(queue[..2], ["the longest query", "the migration, for ACCESS EXCLUSIVE"]);
        let reads = pgcliff_lab::format::parse_whole(queue[2].split(' ').next().unwrap()).unwrap();
        assert!(reads.abs_diff(500 * seconds) <= 1, "{queue:?}");
    }
    assert_eq!(queues[3][0], "the migration: ACCESS EXCLUSIVE");
    assert!(remedied.frames.iter().any(|frame| frame.caption.contains("has failed and given up its locks")));
    for frame in plain.frames.iter().chain(&remedied.frames) {
        println!("{}", frame.caption);
    }
    println!("{}", result.verdict.answer);
}

#[test]
fn only_a_lock_that_conflicts_waits_for_the_long_query() {
    for (query, waits) in [
        ("operation=create_index", false),
        ("operation=create_index&long_write=true", true),
        ("operation=attach_partition&default_partition=false", false),
        ("operation=attach_partition", true),
        ("operation=detach_partition&default_partition=false&safer=true", false),
        ("operation=detach_partition&default_partition=false&safer=true&pg=13", true),
        ("operation=detach_partition&safer=true", true),
    ] {
        assert_eq!(stock(query, "queued_ms") > 4000.0, waits, "{query}");
    }
}

#[test]
fn a_new_partition_deadlocks_with_writes_to_a_referencing_table_from_15_on() {
    let deadlocked = |pg| stock(&format!("referenced=true&longest_query=0&pg={pg}"), "queries_deadlocked");
    assert!(deadlocked(14) == 0.0 && deadlocked(15) > 0.0);
    let never = run("referenced=true&lock_timeout=50");
    assert!(never.severity == Severity::Warning && never.verdict.answer.contains("never gets through"));
    assert_eq!(never.value("stock", "migration_ms"), None);
}

#[test]
fn the_partitions_that_are_not_played_add_what_the_others_did() {
    let query = "operation=add_foreign_key&pg=17&safer=true&longest_query=0&queries_per_second=100k";
    let [played, scaled] = [16, 160].map(|partitions| {
        let result = run(&format!("{query}&partitions={partitions}&rows={}", 1000 * partitions));
        ["queries_blocked", "migration_ms"].map(|metric| result.value("stock", metric).unwrap())
    });
    assert!(
        played.iter().zip(scaled).all(|(few, many)| (9.0..11.0).contains(&(many / few))),
        "{played:?}, {scaled:?}"
    );
}

#[test]
fn every_cost_is_read_from_a_calibration() {
    let total = |costs: Vec<(String, f64)>| {
        let worked = |operation| {
            let mut inputs = Inputs::from(scenario(&format!("operation={operation}")));
            inputs.calibration = Some(Calibration { costs: costs.clone(), ..Calibration::default() }.into());
            REGISTRY.run(inputs, Detail::Point).unwrap().value("stock", "worked_ms").unwrap()
        };
        ["add_check", "add_foreign_key", "rewrite"].map(worked).iter().sum::<f64>()
    };
    for cost in COST_GROUPS.into_iter().flatten() {
        assert!(total(vec![(cost.key.to_owned(), 1e9 - 1.0)]) > total(Vec::new()), "{}", cost.key);
    }
}

#[test]
fn any_scenario_runs_to_finite_figures_a_timeline_and_a_script() {
    for seed in 0..150 {
        let (mut rng, mut scenario) = (fastrand::Rng::with_seed(seed), scenario(""));
        for param in scenario.model_params().filter(|param| scenario.uses(param)).collect::<Vec<_>>() {
            let value = match param.kind {
                Kind::Whole { min, max, span } => {
                    Value::Whole([min, 1.max(min), rng.u64(min..=span), max][rng.usize(..4)])
                }
                Kind::Choice(choices) => Value::Text(rng.choice(choices).unwrap().0.to_owned()),
                _ => Value::Text(rng.bool().to_string()),
            };
            scenario = scenario.moved(param, value);
        }
        let (link, result) =
            (scenario.link(), REGISTRY.start_without_chart(scenario.clone().into()).unwrap().finish());
        if scenario.lacks().is_some() {
            continue;
        }
        let stock = result.point("stock").unwrap();
        assert!(
            scenario.lab().unwrap().metrics.iter().all(|metric| stock.value(metric.key).is_finite()),
            "{link}"
        );
        let pictures = &result.explanation.as_ref().unwrap().pictures;
        assert!(pictures.iter().all(|picture| (2..40).contains(&picture.frames.len())), "{link}");
        let text = export::text(&scenario, &result, "", false);
        assert!(text.lines().rev().skip(1).all(|line| line.chars().count() <= export::TEXT_WIDTH), "{text}");
        assert!(SCRIPTS.script(&scenario).unwrap().to_psql().len() < 30_000, "{link}");
    }
}
