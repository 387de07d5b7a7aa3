//! How long a migration stalls the queries around it: in the lock queue, and while it works.

mod course;
mod ddl;
mod history;
mod keys;
mod picture;
mod price;
mod script;
mod simulate;
mod stage;
pub mod stalls;
mod words;
mod work;

use keys::*;
use pgcliff_catalog::Version;

use super::shared::require_a_table;
use crate::model::prelude::*;

pub(crate) struct Blocking;

const NAME: &str = "blocking";

const QUEUE: Cause = Cause {
    name: "lock_queue",
    info: Some("100 ms in the queue"),
    warning: Some("1 s in the queue"),
    critical: Some("1 minute in the queue"),
};

const WORK: Cause = Cause {
    name: "work_under_lock",
    info: Some("100 ms of work"),
    warning: Some("1 s of work"),
    critical: Some("1 minute of work"),
};

/// The overview is about the schema, and must not warn of a long query that we have made up.
const LONGEST_QUERY_OF_THE_TILE: u64 = 500;

static INFO: Info = Info {
    name: NAME,
    title: "Blocking",
    group: "Schema changes",
    question: "How long does a migration stall the queries around it?",
    params: &[
        OPERATION.param(),
        LONGEST_QUERY.param(),
        LOCK_TIMEOUT.param(),
        ROWS.param(),
        QUERIES_PER_SECOND.param(),
        SAFER.param(),
        DEFAULT_PARTITION.param(),
        REFERENCED.param(),
        LONG_WRITE.param(),
        ROW_BYTES.param(),
        SEED.param(),
    ],
    shape_keys: &[shape::PARTITIONS.name(), shape::INDEXES.name(), shape::FOREIGN_KEYS.name()],
    variants: Remedy::DESCRIBED,
    metrics: &[
        STALL_MS,
        QUEUED_MS,
        WORKED_MS,
        QUERIES_BLOCKED,
        MOST_WAITING,
        DEADLOCKED,
        ATTEMPTS,
        MIGRATION_MS,
    ],
    presets: &[
        Preset {
            label: "Tomorrow's partition behind a report",
            query: "partitions=730&indexes=6&longest_query=6000",
        },
        Preset {
            label: "Choosing a lock_timeout",
            query: "operation=add_column&lock_timeout=2000&x=lock_timeout",
        },
        Preset { label: "An index on a large table", query: "operation=create_index&rows=50000000&x=rows" },
        Preset {
            label: "A foreign key on many partitions",
            query: "operation=add_foreign_key&partitions=2000&longest_query=0&x=partitions",
        },
        Preset {
            label: "Dropping a referenced partition",
            query: "operation=drop_partition&default_partition=false&referenced=true",
        },
    ],
    chart: DefaultChart {
        x: LONGEST_QUERY.name(),
        metric: &STALL_MS,
        scale: Scale::Linear,
        partitions_shown: 2000,
        partitions_searched: 100_000,
    },
    causes: &[QUEUE, WORK],
    validate: require_a_table,
    lacks: |scenario| {
        (scenario.version() < Version::V12)
            .then_some("This lab starts at version 12, which made ATTACH PARTITION let queries through.")
    },
    tile: |scenario| scenario.with(LONGEST_QUERY, LONGEST_QUERY_OF_THE_TILE).showing(&[Remedy::Both]),
    extras: Extras {
        offers: |scenario, variant| {
            let params = Params::read(scenario);
            !Remedy::named(variant.key).is_safer() || params.operation.has_safer_form(&params.layout)
        },
        controls: ControlHints {
            folded: Some(("More of the workload", LONG_WRITE.name())),
            embedded: Some(&[LONGEST_QUERY.name(), LOCK_TIMEOUT.name()]),
            ..ControlHints::NONE
        },
        symptoms: &[Preset { label: "Blocking DDL", query: "" }],
        ..Extras::NONE
    },
};

impl Lab for Blocking {
    const INFO: &'static Info = &INFO;

    type Params = Params;
    type Variant = Remedy;
    type Setup = simulate::Setup;
    type Counts = simulate::Counts;

    fn params(scenario: &Scenario) -> Params {
        Params::read(scenario)
    }

    fn setup(case: &Case<Self>, remedy: Remedy) -> Self::Setup {
        simulate::Setup::new(&case.params.with(remedy), case.calibration.as_deref())
    }

    fn start(setup: &Self::Setup) -> Run<Self::Counts> {
        Run::Done(setup.run())
    }

    fn price(case: &Case<Self>, remedy: Remedy, counts: &Self::Counts, _: Wanted) -> Figures {
        price::figures(case, remedy, counts)
    }

    fn judge(case: &Case<Self>, cause: &Cause) -> Grade {
        if *cause == QUEUE { price::grade_queue(case) } else { price::grade_work(case) }
    }

    fn answer(case: &Case<Self>, grade: &Grade, _: &[Measured]) -> Answer {
        if grade.cause == QUEUE.name { words::answer(case, grade) } else { words::on_its_work(case, grade) }
    }

    fn explain(case: &Case<Self>, _: &Results) -> Explanation {
        Explanation { panels: words::panels(case), pictures: picture::timelines(case) }
    }

    /// A schema says nothing of its longest query. An import has findings of its own for what it does show.
    fn questions(_: &Case<Self>) -> Vec<Question> {
        Vec::new()
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(case, script);
        Ok(())
    }

    fn experiment(scenario: &Scenario) -> Option<&'static str> {
        Some(if Params::read(scenario).is_safer { "As it is set" } else { "Plain statement" })
    }
}
