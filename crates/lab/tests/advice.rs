//! Advice closes its loop and names its price, and what was not examined is never "ok".

use std::collections::BTreeSet;

use fastrand::Rng;
use pgcliff_catalog::Version;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::{Inputs, Judgement, Outcome, Place, Scenario, export, shape};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};
use pgcliff_lab::{Detail, Kind, Severity, Value, costs};

fn scenario(link: &str) -> Scenario {
    DIRECTORY.parse(link).strictly().unwrap().0
}

fn judge(scenario: &Scenario) -> Option<Judgement> {
    let mut job = REGISTRY.start(scenario.clone().into(), Detail::Point).unwrap();
    while job.step() {}
    job.judgement().cloned()
}

/// A third of the keys get a value, which may be well past the usual span.
fn random_scenario(rng: &mut Rng, place: Place, version: Version) -> Scenario {
    let mut scenario = Scenario::new(place).with(shape::PG, version);
    for param in scenario.model_params().filter(|param| param.key != shape::PG.name()) {
        let value = match param.kind {
            Kind::Whole { min, max, span } => {
                Value::Whole((rng.u64(..=4 * span) >> rng.u32(..5)).clamp(min, max))
            }
            Kind::Switch => Value::Text(rng.bool().to_string()),
            Kind::Choice(choices) => Value::Text(rng.choice(choices).unwrap().0.to_owned()),
            _ => continue,
        };
        let moved = scenario.moved(param, value);
        if rng.u8(..3) == 0 && moved.validate().is_ok() {
            scenario = moved;
        }
    }
    scenario
}

#[test]
fn following_any_advice_removes_the_finding_that_it_answers() {
    let mut followed = BTreeSet::new();
    let versions = Version::ALL.len() as u64;
    for (seed, version) in (0..26 * versions).zip(Version::ALL.into_iter().cycle()) {
        for lab in DIRECTORY.labs() {
            let mut before = random_scenario(&mut Rng::with_seed(seed), Place::Lab(lab), version);
            if lab.runs_long() {
                let rows = 20_000 + 100 * seed;
                before = scenario(&format!(
                    "splits?pg={version}&variants=stock&rows={rows}&bulk_rows=15000&window=500"
                ));
            } else if lab.name == "locks" && seed >= 25 * versions {
                // Few random schemas miss the fast path by so little that a wider one is worth its memory.
                before = scenario(&format!("locks?pg={version}&partitions=40&indexes=3"));
            } else if lab.name == "locks" && seed >= 24 * versions {
                // A generic plan is one query of eight, and only a large table's misses the fast path.
                before = scenario(&format!("locks?pg={version}&partitions=400&query=generic_plan"));
            }
            let Some(judgement) = judge(&before) else { continue };
            for grade in judgement.grades.iter().filter(|grade| grade.severity > Severity::Ok) {
                let is_answered = judgement.answer.advice.iter().any(|advice| advice.cause == grade.cause);
                assert!(is_answered, "{} of {}", grade.cause, before.link());
            }
            for advice in &judgement.answer.advice {
                assert!(advice.words.ends_with('.') && advice.price.ends_with('.'), "{advice:?}");
                let Some(change) = &advice.change else { continue };
                let after = judge(&before.following(change)).unwrap();
                let grade = after.grades.iter().find(|grade| grade.cause == advice.cause).unwrap();
                assert_eq!(grade.severity, Severity::Ok, "{change:?} on {}", before.link());
                followed.insert((advice.cause.clone(), change.key.clone(), version));
            }
        }
    }
    let since = |cause: &str, key: &str, first: Version| {
        let missing = Version::ALL.into_iter().filter(|version| {
            *version >= first && !followed.contains(&(cause.to_owned(), key.to_owned(), *version))
        });
        assert_eq!(missing.collect::<Vec<_>>(), [], "{key} was never advised for {cause}");
    };
    since("lock_table", "max_locks", Version::V9_6);
    since("fast_path", "max_locks", Version::V18);
    since("fast_path", "plan_cache_mode", Version::V12);
    since("dump_locks", "max_locks", Version::V12);
    since("lock_queue", "lock_timeout", Version::V12);
    since("work_under_lock", "safer", Version::V12);
    since("restore_locks", "max_locks", Version::V12);
    assert!(followed.iter().any(|(_, key, _)| key == "top_pad"));
}

#[test]
fn the_lock_table_is_sized_for_the_concurrency_that_is_expected() {
    let daily = "locks?partitions=730&indexes=3&max_connections=200";
    let advised = |link: &str| {
        let advice = judge(&scenario(link)).unwrap().answer.advice;
        advice
            .into_iter()
            .find(|advice| advice.cause == "lock_table")
            .map(|advice| advice.change.unwrap().value)
    };
    assert_eq!(advised(daily).as_deref(), Some("1024"));
    assert_eq!(advised(&format!("{daily}&concurrency=40")).as_deref(), Some("192"));
    assert_eq!(advised(&format!("{daily}&concurrency=15")), None);
}

#[test]
fn a_setting_for_the_fast_path_is_not_promised_where_other_oids_would_break_it() {
    let stock = |link| REGISTRY.run(scenario(link).into(), Detail::Point).unwrap();
    let daily = stock("locks?partitions=730&indexes=3");
    assert!(daily.value("stock", "max_locks_for_fast_path").is_some());
    assert!(daily.advice.iter().all(|advice| !advice.words.contains("fast path, whatever")));
    assert_eq!(stock("locks?partitions=24&indexes=3").value("stock", "max_locks_for_any_oids"), Some(1024.0));
}

#[test]
fn what_was_not_examined_is_never_ok() {
    for link in [
        "upserts?pg=10",
        "restore?pg=11",
        "splits?pg=11",
        "restore?tables=0",
        "maintenance?operation=truncate&n=5&tables=0",
        "maintenance?operation=on_commit&n=5&tables=0",
        "maintenance?operation=partof&tables=1&partitions=2",
    ] {
        let (scenario, result) =
            (scenario(link), REGISTRY.run(scenario(link).into(), Detail::Point).unwrap());
        assert_eq!(export::json(&scenario, &result, false)["severity"], "not_examined", "{link}");
        assert!(export::text(&scenario, &result, "", false).starts_with("[not examined] "), "{link}");
    }
}

#[test]
fn a_calibration_prices_the_files_of_a_truncate() {
    let mut inputs = Inputs::from(scenario("maintenance?operation=truncate&n=5&tables=0"));
    let mut grade_at = |microseconds: f64| {
        let costs = vec![(costs::TRUNCATE_FILE_US.key.to_owned(), microseconds)];
        inputs.calibration = Some(Calibration { costs, ..Calibration::default() }.into());
        let mut job = REGISTRY.start(inputs.clone(), Detail::Point).unwrap();
        while job.step() {}
        let grade = &job.judgement().unwrap().grades[0];
        (grade.severity, grade.unexamined)
    };
    assert_eq!([grade_at(100.0), grade_at(30_000.0)], [(Severity::Ok, None), (Severity::Warning, None)]);
}

#[test]
fn a_long_operation_is_no_less_so_for_being_many_short_statements() {
    let link = "maintenance?operation=create_constraints&n=10000&churn=100";
    let result = REGISTRY.run(scenario(link).into(), Detail::Point).unwrap();
    assert!(
        result.value("stock", "statement_ms").unwrap() < 10.0
            && result.value("stock", "ms").unwrap() > 40.0 * 60e3
    );
    assert_eq!(result.outcome, Outcome::Cliff(Severity::Warning));
}
