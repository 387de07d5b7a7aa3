//! The smallest lab, as an example and as a test that one module and one line in a registry are all
//! that a lab needs. Its mechanism is a count of the files that a table's relations have on disk.

use std::cell::Cell;

use crate::format::counted;
use crate::model::prelude::*;
use crate::model::registry::register;

register! {
    crate::suite::locks::Locks,
    Files,
}

const OPEN_FILES: Key<u64> =
    Key::whole("open_files", "max_files_per_process", Bounds { min: 64, span: 2000, max: 100_000 }, "1000")
        .help("The files that a backend may keep open.");
const FILES: Metric = Metric::count("files", "Files of the table", "files");

variants! { enum Build {} }

const CAUSE: Cause =
    Cause { name: "open_files", info: Some("half the limit"), warning: Some("the limit"), critical: None };

static INFO: Info = Info {
    name: "files",
    title: "Files",
    group: "Queries",
    question: "Can a backend keep the whole table open?",
    params: &[OPEN_FILES.param()],
    shape_keys: &[shape::PARTITIONS.name(), shape::INDEXES.name()],
    variants: Build::DESCRIBED,
    metrics: &[FILES],
    presets: &[],
    chart: DefaultChart {
        x: shape::PARTITIONS.name(),
        metric: &FILES,
        scale: Scale::Linear,
        partitions_shown: 500,
        partitions_searched: 10_000,
    },
    causes: &[CAUSE],
    validate: |_| Ok(()),
    lacks: |_| None,
    tile: |scenario| scenario,
    extras: Extras::NONE,
};

thread_local!(static RUNS: Cell<usize> = const { Cell::new(0) });

struct Files;

impl Lab for Files {
    const INFO: &'static Info = &INFO;

    type Params = u64;
    type Variant = Build;
    type Setup = Subject;
    type Counts = u64;

    fn params(scenario: &Scenario) -> u64 {
        scenario.get(OPEN_FILES)
    }

    fn setup(case: &Case<Self>, _: Build) -> Subject {
        case.subject()
    }

    fn start(subject: &Subject) -> Run<u64> {
        RUNS.set(RUNS.get() + 1);
        let tree = subject.hierarchy();
        Run::Done(tree.leaves().map(|leaf| 1 + tree.index_count(leaf)).sum())
    }

    fn price(_: &Case<Self>, _: Build, files: &u64, _: Wanted) -> Figures {
        let mut figures = Figures::default();
        figures.put(&FILES, *files as f64, Basis::Modelled);
        figures
    }

    fn judge(case: &Case<Self>, _: &Cause) -> Grade {
        let (limit, stock) = (case.params as f64, case.stock());
        let limits = Limits { info: limit / 2.0, warning: limit, critical: None };
        Grade::by_metric(limits.severity(stock.value(&FILES)), &FILES, &stock)
    }

    fn answer(_: &Case<Self>, grade: &Grade, _: &[Measured]) -> Answer {
        let advice = Advice::new("Allow more.", "It needs a restart.")
            .setting(OPEN_FILES, 3 * grade.figure.value as u64);
        Answer::new(format!("The table has {}.", counted(grade.figure.value, "file")))
            .advising(grade.is_cliff().then_some(advice))
    }

    fn explain(_: &Case<Self>, _: &Results) -> Explanation {
        Explanation::default()
    }

    fn questions(case: &Case<Self>) -> Vec<Question> {
        vec![Question::new(9, case.scenario.clone())]
    }

    fn script(_: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script.compare(&FILES, "select count(*) from pg_class where relfilenode > 0");
        Ok(())
    }
}

mod tests {
    use super::*;
    use crate::model::{Detail, Imported};

    fn scenario(link: &str) -> Scenario {
        DIRECTORY.parse(link).strictly().unwrap().0
    }

    #[test]
    fn it_has_a_link_and_help() {
        assert_eq!(scenario("files?open_files=2k").link(), "#/files?v=1&open_files=2000");
        assert!(DIRECTORY.parse("files?open_files=1").problems[0].message.contains("from 64 to 100,000"));
        assert!(DIRECTORY.parse("file").problems[0].message.ends_with("The labs are locks, files."));
        assert!(DIRECTORY.help_on_labs().contains("files        Can a backend keep"));
        assert!(DIRECTORY.help_on_keys(100).contains("open_files                 The files that"));
        assert!(DIRECTORY.reference().contains("| `files` | files | Files of the table |"));
    }

    #[test]
    fn it_has_controls_and_a_tile() {
        let controls = scenario("files").controls();
        assert_eq!((controls.schema, controls.workload), (vec!["partitions", "indexes"], vec!["open_files"]));
        assert_eq!(DIRECTORY.tiles(&scenario("?partitions=7"))[1].link(), "#/files?v=1&partitions=7");
    }

    #[test]
    fn it_has_a_chart_with_its_cliffs_and_a_script() {
        let chart = TILES.run(scenario("files").into(), Detail::Curves).unwrap().report.chart;
        assert_eq!(chart.series[0].at(500.0).map(|figure| figure.value), Some(2500.0));
        assert_eq!(chart.cliffs.iter().map(|cliff| cliff.at).collect::<Vec<_>>(), [100.0, 200.0]);
        assert!(SCRIPTS.script(&scenario("files")).unwrap().to_psql().contains("::text, '500'"));
    }

    #[test]
    fn it_has_a_finding_on_an_imported_table() {
        let overview = scenario("?tables=1&partitions=120");
        let catalog = overview.shape().build(overview.version(), Default::default()).unwrap();
        let (census, table) = (catalog.census().into(), catalog.resolve(&"t0".into()));
        let imported = Some(Imported { catalog: catalog.into(), census, table });
        let findings = REGISTRY.findings(&Inputs { imported, ..overview.into() });
        let finding = findings
            .concerns
            .iter()
            .map(|concern| &concern.finding)
            .find(|finding| finding.lab == "files")
            .unwrap();
        assert_eq!((finding.severity, &*finding.text), (Severity::Info, "The table has 600 files."));
        assert_eq!(finding.distance, "It reaches \u{201C}warning\u{201D} at 200 partitions; there are 120.");
    }

    #[test]
    fn its_judgement_is_data_that_can_be_followed() {
        let judge = |link: &str| {
            let mut job = REGISTRY.start(scenario(link).into(), Detail::Point).unwrap();
            while job.step() {}
            job.judgement().cloned().unwrap()
        };
        let before = judge("files?partitions=300");
        assert_eq!((before.grades[0].severity, before.grades[0].figure.value), (Severity::Warning, 1500.0));
        let change = before.answer.advice[0].change.clone().unwrap();
        assert_eq!(
            judge(&format!("files?partitions=300&{}={}", change.key, change.value)).grades[0].severity,
            Severity::Ok
        );
    }

    #[test]
    fn a_point_is_simulated_once() {
        let inputs = Inputs::from(scenario("files?x=open_files"));
        let before = RUNS.get();
        for _ in 0..2 {
            let report = REGISTRY.run(inputs.clone(), Detail::Everything).unwrap();
            assert!(report.chart.series[0].points.len() > 30);
        }
        assert_eq!(RUNS.get() - before, 1);
    }
}
