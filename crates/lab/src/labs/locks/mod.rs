//! When a query overflows the fast path, or the shared lock table.

mod advice;
mod keys;
mod picture;
mod price;
mod published;
pub(super) mod query;
mod script;
mod simulate;
mod words;

use keys::*;
pub use simulate::KEY;

use super::shared::{across_version_18, lock_table, require_a_table};
use crate::model::prelude::*;

pub(crate) struct Locks;

const FAST_PATH: Cause = Cause {
    name: "fast_path",
    info: Some("fast path full"),
    warning: Some("100 shared locks"),
    critical: None,
};
const LOCK_TABLE: Cause = Cause {
    name: "lock_table",
    info: None,
    warning: Some("not every connection fits the lock table"),
    critical: Some("a busy server runs out of locks"),
};

static INFO: Info = Info {
    name: "locks",
    title: "Locks",
    group: "Queries",
    question: "When does a query overflow the fast path, or the lock table?",
    params: &[
        QUERY.param(),
        RECENT.param(),
        server::MAX_LOCKS.param(),
        server::MAX_CONNECTIONS.param(),
        server::CONCURRENCY.param(),
        RELATIONS.param(),
        server::PLAN_CACHE_MODE.only_with(QUERY, &[Query::GenericPlan.name()]).param(),
        server::MAX_PREPARED_TRANSACTIONS.param(),
        server::MAX_WORKER_PROCESSES.param(),
        server::MAX_WAL_SENDERS.param(),
        server::AUTOVACUUM_WORKERS.param(),
    ],
    shape_keys: &[
        shape::PARTITIONS.name(),
        shape::INDEXES.name(),
        shape::DEPTH.name(),
        shape::LOCAL_INDEXES.name(),
        shape::NOT_NULL.name(),
        shape::PRIMARY_KEY.name(),
        shape::CHECKS.name(),
        shape::FOREIGN_KEYS.name(),
        shape::NULLABLE.name(),
    ],
    variants: Build::DESCRIBED,
    metrics: &[
        RELATION_LOCKS,
        FAST_PATH_LOCKS,
        SHARED_LOCKS,
        QUERIES_TO_FILL,
        SETTING_FOR_FAST_PATH,
        SETTING_FOR_ANY_OIDS,
        SETTING_FOR_TABLE,
        TABLE_BYTES,
    ],
    presets: &[
        Preset {
            label: "Published: 8, 52, 13",
            query: "partitions=12&indexes=3&query=generic_plan&metric=relation_locks",
        },
        Preset {
            label: "Two years of daily partitions",
            query: "partitions=730&indexes=3&max_connections=200",
        },
        Preset { label: "The last week by now()", query: "partitions=730&indexes=3&query=recent_now" },
        Preset {
            label: "One month of 24, each in 8 parts",
            query: "fanouts=24x8&indexes=3&query=one_level&metric=relation_locks",
        },
        Preset {
            label: "Regular OIDs waste slots",
            query: "partitions=50&indexes=0&local_indexes=4&not_null=1&checks=0&foreign_keys=0&max_locks=256\
                    &metric=fast_path_locks",
        },
    ],
    chart: DefaultChart {
        x: shape::PARTITIONS.name(),
        metric: &SHARED_LOCKS,
        scale: Scale::Log,
        partitions_shown: 1000,
        partitions_searched: 100_000,
    },
    causes: &[FAST_PATH, LOCK_TABLE],
    validate: |scenario| {
        let may_be_plain =
            scenario.get(shape::PLAIN_TABLES) > 0 && Query::PLAIN.contains(&scenario.get(QUERY));
        if may_be_plain { Ok(()) } else { require_a_table(scenario) }
    },
    lacks: |_| None,
    tile: |scenario| scenario,
    extras: Extras {
        budget: Some(Budget { label: "Such queries at once", default: 10 }),
        probe: Some(ProbePlan {
            x: shape::PARTITIONS,
            places: [5, 20, 50],
            metric: &RELATION_LOCKS,
            shrink: |scenario| scenario.without(server::MAX_LOCKS).without(server::MAX_CONNECTIONS),
        }),
        upgrade: &[UpgradeRow { label: "Its locks that miss the fast path", metric: &SHARED_LOCKS }],
        controls: ControlHints { folded: Some(lock_table::RARE_SETTINGS), ..ControlHints::NONE },
        symptoms: &[
            Preset { label: "\u{201C}out of shared memory\u{201D}", query: "metric=queries_to_fill" },
            Preset { label: "LockManager waits", query: "" },
        ],
        ..Extras::NONE
    },
};

impl Lab for Locks {
    const INFO: &'static Info = &INFO;
    const FITS_BUDGET: Option<fn(&Case<Self>, f64) -> bool> = Some(|case, queries| {
        case.stock().get(&QUERIES_TO_FILL).is_none_or(|to_fill| to_fill.value >= queries)
    });

    type Params = Params;
    type Variant = Build;
    type Setup = simulate::Setup;
    type Counts = simulate::Held;

    fn params(scenario: &Scenario) -> Params {
        Params::read(scenario)
    }

    fn setup(case: &Case<Self>, _: Build) -> Self::Setup {
        simulate::Setup {
            subject: case.subject(),
            query: case.params.query,
            pattern: case.params.pattern,
            max_locks: case.params.table.max_locks_per_transaction,
        }
    }

    fn start(setup: &Self::Setup) -> Run<Self::Counts> {
        Run::Done(setup.run())
    }

    fn heap_bytes(held: &Self::Counts) -> usize {
        size_of_val(&*held.relations) + size_of_val(&*held.slots.groups)
    }

    fn price(case: &Case<Self>, _: Build, held: &Self::Counts, wanted: Wanted) -> Figures {
        price::figures(case, held, wanted)
    }

    fn judge(case: &Case<Self>, cause: &Cause) -> Grade {
        if *cause == FAST_PATH { price::grade_fast_path(case) } else { price::grade_table(case) }
    }

    fn answer(case: &Case<Self>, grade: &Grade, shown: &[Measured]) -> Answer {
        let stock = &shown[0].figures;
        match (grade.cause == FAST_PATH.name, grade.is_cliff()) {
            (true, false) => words::on_fast_path(case, stock),
            (true, true) => words::on_fast_path(case, stock).advising(advice::on_fast_path(case, stock)),
            (false, false) => words::on_table(case, stock),
            (false, true) => words::on_table(case, stock).advising(advice::on_table(case, stock)),
        }
    }

    fn explain(case: &Case<Self>, _: &Results) -> Explanation {
        Explanation { panels: words::panels(case), pictures: vec![picture::fast_path_filling(case)] }
    }

    fn questions(case: &Case<Self>) -> Vec<Question> {
        case.subject().imported_table().map(|_| Question::new(1, case.scenario.clone())).into_iter().collect()
    }

    fn annotate(case: &Case<Self>, chart: &mut Chart) {
        published::mark(case, chart);
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(case, script);
        Ok(())
    }

    fn comparisons(case: &Case<Self>) -> Vec<Line> {
        let others = Query::PLAIN.iter().filter(|query| **query != case.params.query);
        let queries = others.map(|query| Line::stock_with(query.label(), query.tone(), QUERY, query.name()));
        queries.chain([across_version_18(case.version())]).collect()
    }
}
