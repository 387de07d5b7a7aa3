//! Whether a schema can be dumped, and how long it takes to restore or upgrade.

mod dump;
mod keys;
mod picture;
mod price;
mod published;
mod script;
mod simulate;
mod words;

use keys::*;
use pgcliff_catalog::Version;
use pgcliff_planner::LockTable;
pub use price::{FURTHER_COSTS, TIME_COSTS, further_counts, time_counts};

use super::shared::{across_version_18, lock_table, require_possible_schema};
use crate::model::prelude::*;

pub(crate) struct Restore;

const TIME: Cause = Cause {
    name: "restore_time",
    info: Some("1 minute"),
    warning: Some("10 minutes"),
    critical: Some("1 hour"),
};
const DUMP: Cause = Cause {
    name: "dump_locks",
    info: None,
    warning: Some("pg_dump takes 75% of the lock table"),
    critical: Some("pg_dump fails"),
};
const ONE_TRANSACTION: Cause = Cause {
    name: "restore_locks",
    info: Some("too many for one transaction"),
    warning: None,
    critical: None,
};

static INFO: Info = Info {
    name: "restore",
    title: "Restore",
    group: "Schema changes",
    question: "Will the dump finish, and how long does a restore or an upgrade take?",
    params: &[
        server::MAX_LOCKS.param(),
        server::MAX_CONNECTIONS.param(),
        server::MAX_PREPARED_TRANSACTIONS.param(),
        server::MAX_WORKER_PROCESSES.param(),
        server::MAX_WAL_SENDERS.param(),
        server::AUTOVACUUM_WORKERS.param(),
    ],
    shape_keys: &[
        shape::TABLES.name(),
        shape::PARTITIONS.name(),
        shape::NOT_NULL.name(),
        shape::PLAIN_TABLES.name(),
        shape::NULLABLE.name(),
        shape::DEPTH.name(),
        shape::INDEXES.name(),
        shape::LOCAL_INDEXES.name(),
        shape::PRIMARY_KEY.name(),
        shape::CHECKS.name(),
        shape::FOREIGN_KEYS.name(),
        shape::OTHER_CONSTRAINTS.name(),
    ],
    variants: Build::DESCRIBED,
    metrics: &[
        ROWS,
        SCANS,
        ROWS_EXAMINED,
        INSTRUCTIONS,
        SECONDS,
        UPGRADE_SECONDS,
        HEAP_BYTES,
        INDEX_BYTES,
        DUMP_LOCKS,
        RESTORE_LOCKS,
        LOCK_ROOM,
    ],
    presets: &[
        Preset {
            label: "Published restore",
            query: "tables=323&indexes=1&not_null=26&other_constraints=11048&x=tables&scale=linear",
        },
        Preset {
            label: "Published pg_upgrade",
            query: "tables=323&indexes=1&not_null=26&other_constraints=11048&x=tables&metric=upgrade_seconds",
        },
        Preset {
            label: "Too many tables to dump",
            query: "tables=150&indexes=1&x=tables&metric=dump_locks&scale=linear",
        },
        Preset { label: "By NOT NULL columns", query: "tables=200&x=not_null&scale=linear" },
    ],
    chart: DefaultChart {
        x: shape::PARTITIONS.name(),
        metric: &SECONDS,
        scale: Scale::Log,
        partitions_shown: 10_000,
        partitions_searched: 100_000,
    },
    causes: &[TIME, DUMP, ONE_TRANSACTION],
    validate: require_possible_schema,
    lacks: |scenario| {
        let why =
            "Before 12 no foreign key can point at a partitioned table, so ATTACH has nothing to scan for.";
        (scenario.version() < Version::V12).then_some(why)
    },
    tile: |scenario| scenario,
    extras: Extras {
        budget: Some(Budget { label: "Upgrade window, in minutes", default: 30 }),
        probe: Some(ProbePlan {
            x: shape::PARTITIONS,
            places: [5, 20, 50],
            metric: &ROWS_EXAMINED,
            shrink: |scenario| scenario,
        }),
        upgrade: &[
            UpgradeRow { label: "pg_constraint rows", metric: &ROWS },
            UpgradeRow { label: "A restore of the schema, without its data", metric: &SECONDS },
            UpgradeRow { label: "pg_upgrade, without copying the data", metric: &UPGRADE_SECONDS },
        ],
        controls: ControlHints { folded: Some(lock_table::RARE_SETTINGS), ..ControlHints::NONE },
        symptoms: &[Preset { label: "A slow upgrade", query: "metric=upgrade_seconds" }],
        ..Extras::NONE
    },
};

impl Lab for Restore {
    const INFO: &'static Info = &INFO;
    const FITS_BUDGET: Option<fn(&Case<Self>, f64) -> bool> =
        Some(|case, minutes| case.stock().value(&UPGRADE_SECONDS) <= 60.0 * minutes);

    type Params = LockTable;
    type Variant = Build;
    type Setup = simulate::Setup;
    type Counts = simulate::Restored;

    fn params(scenario: &Scenario) -> LockTable {
        lock_table::of(scenario)
    }

    fn setup(case: &Case<Self>, build: Build) -> Self::Setup {
        simulate::Setup { subject: case.subject(), patches: build.patches() }
    }

    fn start(setup: &Self::Setup) -> Run<Self::Counts> {
        Run::Done(setup.run())
    }

    fn price(case: &Case<Self>, build: Build, restored: &Self::Counts, wanted: Wanted) -> Figures {
        price::figures(case, build, restored, wanted)
    }

    fn judge(case: &Case<Self>, cause: &Cause) -> Grade {
        if *cause == TIME { price::grade(case) } else { dump::grade(case, cause) }
    }

    fn answer(case: &Case<Self>, grade: &Grade, _: &[Measured]) -> Answer {
        match grade.cause {
            cause if cause == DUMP.name => dump::answer_on_dump(case, grade),
            cause if cause == ONE_TRANSACTION.name => dump::answer_on_one_transaction(case, grade),
            _ => words::answer(case, grade),
        }
    }

    fn explain(case: &Case<Self>, _: &Results) -> Explanation {
        Explanation { panels: words::panels(case), pictures: vec![picture::phases(case)] }
    }

    /// A restore is of the whole schema.
    fn questions(case: &Case<Self>) -> Vec<Question> {
        if case.subject().imported_table().is_some() {
            return Vec::new();
        }
        let mut question = Question::new(0, case.scenario.clone()).assuming(Assumption::Nothing);
        if case.scenario.get(shape::TABLES) == 0 {
            question.along = (shape::PLAIN_TABLES, "tables");
        }
        vec![question]
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(case, script);
        Ok(())
    }

    fn comparisons(case: &Case<Self>) -> Vec<Line> {
        vec![across_version_18(case.version())]
    }

    fn annotate(case: &Case<Self>, chart: &mut Chart) {
        published::mark(&case.scenario, chart);
    }
}
