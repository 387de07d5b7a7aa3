//! What each connection keeps of the schema, and whether a pool of them fits the machine.

mod keys;
mod picture;
mod price;
pub(super) mod query;
mod script;
mod simulate;
mod words;

use keys::*;
use price::{Holding, Pool};
use simulate::Life;

use super::shared::require_possible_schema;
use crate::model::prelude::*;

pub(crate) struct Connections;

const CAUSE: Cause = Cause {
    name: "connection_memory",
    info: Some("a quarter of the memory"),
    warning: Some("half of the memory"),
    critical: Some("all of the memory"),
};

static INFO: Info = Info {
    name: "connections",
    title: "Connections",
    group: "Queries",
    question: "Will my pool fit in memory?",
    params: &[
        CONNECTIONS.param(),
        server::MEMORY.param(),
        LEAVES_TOUCHED.param(),
        PREPARED.param(),
        STATISTICS.param(),
        server::MAX_CONNECTIONS.param(),
        server::PLAN_CACHE_MODE.param(),
    ],
    shape_keys: &[
        shape::PARTITIONS.name(),
        shape::INDEXES.name(),
        shape::TABLES.name(),
        shape::DEPTH.name(),
        shape::LOCAL_INDEXES.name(),
        shape::NOT_NULL.name(),
        shape::NULLABLE.name(),
        shape::CHECKS.name(),
        shape::FOREIGN_KEYS.name(),
        shape::PLAIN_TABLES.name(),
    ],
    variants: Build::DESCRIBED,
    metrics: &[CACHE_BYTES, PLAN_CACHE_BYTES, PEAK_BYTES, POOL_BYTES, ANCESTOR_BYTES],
    presets: &[
        Preset {
            label: "Two years of days, 400 connections",
            query: "tables=1&partitions=730&indexes=6&nullable=12&connections=400&memory=32GiB",
        },
        Preset {
            label: "How large a pool fits",
            query: "tables=1&partitions=730&indexes=6&nullable=12&connections=400&memory=32GiB&x=connections&scale=linear",
        },
        Preset {
            label: "Pruned, until the sixth run",
            query: "tables=1&partitions=730&indexes=6&leaves_touched=7&prepared=20&memory=32GiB&x=prepared&scale=linear",
        },
        Preset {
            label: "Tables that were analysed",
            query: "tables=1&partitions=730&nullable=12&statistics_bytes=1000&memory=32GiB",
        },
        Preset {
            label: "A schema for each tenant",
            query: "tables=0&plain_tables=10000&memory=32GiB&x=plain_tables",
        },
        Preset {
            label: "What the ancestor cache adds",
            query: "tables=1&partitions=1000&depth=4&x=depth&metric=cache_bytes&scale=linear",
        },
    ],
    chart: DefaultChart {
        x: shape::PARTITIONS.name(),
        metric: &POOL_BYTES,
        scale: Scale::Log,
        partitions_shown: 2000,
        partitions_searched: 100_000,
    },
    causes: &[CAUSE],
    validate,
    lacks: |_| None,
    tile: |scenario| scenario.showing(&[Build::Stock]),
    extras: Extras {
        controls: ControlHints {
            stops: &[(server::MEMORY.name(), Stops::PowersOfTwo)],
            folded: Some(("More settings", server::MAX_CONNECTIONS.name())),
            ..ControlHints::NONE
        },
        symptoms: &[Preset { label: "The OOM killer", query: "" }],
        ..Extras::NONE
    },
};

fn validate(scenario: &Scenario) -> Result<(), Problem> {
    if scenario.get(shape::TABLES) + scenario.get(shape::PLAIN_TABLES) == 0 {
        return shape::TABLES
            .must_be("at least 1 while `plain_tables` is 0, so that there is something to read");
    }
    require_possible_schema(scenario)
}

/// An imported table stands for its nearest shape here. The import's own finding is of the real one.
fn life(case: &Case<Connections>) -> Life {
    let shape = case.scenario.blueprint();
    let forbids_generic_plans = case.version() >= pgcliff_catalog::Version::V12
        && case.scenario.get(server::PLAN_CACHE_MODE) == server::PlanCacheMode::ForceCustomPlan;
    Life {
        version: case.version(),
        tables_read: shape.tables + shape.plain_tables,
        shape,
        leaves: case.params.leaves_touched,
        prepared: case.params.prepared,
        has_generic_plans: !forbids_generic_plans,
        statistics: case.params.statistics,
    }
}

impl Lab for Connections {
    const INFO: &'static Info = &INFO;

    type Params = Params;
    type Variant = Build;
    type Setup = Life;
    type Counts = Holding;

    fn params(scenario: &Scenario) -> Params {
        Params::read(scenario)
    }

    fn setup(case: &Case<Self>, _: Build) -> Life {
        life(case)
    }

    fn start(life: &Life) -> Run<Holding> {
        Run::Done(life.holding())
    }

    fn price(case: &Case<Self>, build: Build, stock: &Holding, _: Wanted) -> Figures {
        let basis = price::basis(case.version()).within(case.imported.is_none());
        let (added, basis) = match build {
            Build::Stock => (Default::default(), basis),
            Build::Cached => (life(case).ancestors(), Basis::Reconstructed),
        };
        let each = Holding { load: stock.load + added, ..*stock };
        let mut figures = Pool::of(&case.scenario).figures(&each.load, &each, basis);
        figures.put(&ANCESTOR_BYTES, added.cache_bytes() as f64, basis);
        figures
    }

    fn judge(case: &Case<Self>, _: &Cause) -> Grade {
        let severity = Pool::of(&case.scenario).severity(&case.counts(Build::Stock));
        Grade::by_metric(severity, &POOL_BYTES, &case.stock())
    }

    fn answer(case: &Case<Self>, grade: &Grade, _: &[Measured]) -> Answer {
        words::answer(case, grade)
    }

    fn explain(case: &Case<Self>, _: &Results) -> Explanation {
        let picture = picture::filling(&life(case), &Pool::of(&case.scenario));
        Explanation { panels: words::panels(case), pictures: vec![picture] }
    }

    /// An import sizes the real entries, which takes the SQL parser, and brings them to [`query`].
    fn questions(_: &Case<Self>) -> Vec<Question> {
        Vec::new()
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(case, script)
    }

    fn comparisons(case: &Case<Self>) -> Vec<Line> {
        let can_prune = case.params.leaves_touched > 1 && !case.scenario.is_against(LEAVES_TOUCHED);
        let pruned =
            can_prune.then(|| Line::stock_with("Pruned to one leaf", Tone::Green, LEAVES_TOUCHED, "1"));
        let custom = (case.params.prepared > 0 && life(case).has_generic_plans).then(|| {
            let mode = server::PlanCacheMode::ForceCustomPlan.name();
            Line::stock_with(mode, Tone::Amber, server::PLAN_CACHE_MODE, mode)
        });
        pruned.into_iter().chain(custom).collect()
    }
}
