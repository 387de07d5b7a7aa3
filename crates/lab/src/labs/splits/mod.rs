//! When an index's next wave of page splits comes, and what flattens it.

mod forecast;
mod inspect;
pub(crate) mod keys;
mod limits;
mod price;
pub(crate) mod published;
mod script;
mod simulate;
pub mod sql;
mod steady;
mod waves;
mod words;

pub use inspect::{Inspection, Inspector};
use keys::*;
pub use keys::{BULK_ROWS, ROWS};
use simulate::{Grower, Growth, Setup};

use crate::model::lab::Curve;
use crate::model::param::Param;
use crate::model::prelude::*;
use crate::model::{Place, view};

pub(crate) struct Splits;

const CAUSE: Cause = Cause {
    name: "split_waves",
    info: Some("a peak of twice the mean rate"),
    warning: Some("a peak of 5 times the mean rate"),
    critical: None,
};

pub static INFO: Info = Info {
    name: "splits",
    title: "Page splits",
    group: GROUP,
    question: "When is the next wave of page splits, and what flattens it?",
    params: &[
        KEYS.param(),
        PER_MS.param(),
        MIN_LEN.param(),
        MAX_LEN.param(),
        GROUPS.param(),
        BURST.param(),
        DISTINCT.param(),
        ZEROS.param(),
        ROWS.param(),
        BULK_ROWS.param(),
        FILLFACTOR.param(),
        RANGE.param(),
        BUILD.param(),
        ROWS_NOW.param(),
        INSERTS_PER_DAY.param(),
        DEDUP.param(),
        UNIQUE.param(),
        MODE.param(),
        WINDOW.param(),
        BATCH.param(),
        SEED.param(),
        SEEDS.param(),
        SCORECARD.param(),
    ],
    shape_keys: &[],
    variants: Policy::DESCRIBED,
    metrics: &[
        LEAF_SPLITS,
        LEAF_PAGES,
        LEAF_FILL,
        WAVE_PEAK,
        WAVE_CV,
        LATENCY_STDDEV,
        LATENCY_P99,
        INDEX_BYTES,
        HIGH_KEY_BYTES,
        PICK_WORK,
        DIGEST,
    ],
    presets: &[
        Preset { label: "A unique index", query: "unique=true" },
        Preset { label: "After CREATE INDEX", query: "bulk_rows=500000" },
        Preset {
            label: "A randomised build",
            query: "bulk_rows=500000&build=randomised&variants=shifted&pin=bulk_rows:500000",
        },
        Preset {
            label: "Rebuilt at 400 million rows",
            query: "rows=2000000000&bulk_rows=400000000&window=1000000&variants=shifted",
        },
        Preset {
            label: "Harm to suffix truncation",
            query: "keys=group_uuid&groups=10000&rows=300000&window=5000&metric=high_key_bytes",
        },
    ],
    chart: DefaultChart {
        x: ROWS.name(),
        metric: &LEAF_SPLITS,
        scale: Scale::Linear,
        partitions_shown: 500,
        partitions_searched: 500,
    },
    causes: &[CAUSE],
    validate: |scenario| Params::read(scenario).validate(),
    lacks: lacks_the_split_code,
    tile: |scenario| scenario.showing(&[Policy::Shifted]),
    extras: Extras {
        pace: Pace::Long,
        probe: Some(ProbePlan {
            x: ROWS,
            places: [5000, 10_000, 20_000],
            metric: &LEAF_PAGES,
            shrink: |scenario| {
                let plain = scenario.without(MODE).without(BUILD).without(SEEDS).without(SCORECARD);
                plain.capped(BULK_ROWS, 2500).with(WINDOW, 500)
            },
        }),
        timeline: Some(Timeline {
            x: ROWS.name(),
            start: |scenario, scale| {
                scenario.get(BULK_ROWS).max(if scale == Scale::Log { scenario.get(WINDOW) } else { 0 })
            },
        }),
        controls: ControlHints {
            // A seed has no size, so a few will do.
            stops: &[(SEED.name(), Stops::UpTo(100))],
            folded: Some(("Forecast and simulation", ROWS_NOW.name())),
            embedded: Some(&[KEYS.name(), FILLFACTOR.name()]),
            follow: grow_with_the_build,
        },
        // The table of policies has the rest, over seeds.
        listed_metrics: Some(&[LEAF_PAGES, DIGEST]),
        ..Extras::NONE
    },
};

/// A build larger than the index is a wish for a larger index.
fn grow_with_the_build(scenario: Scenario, moved: &Param) -> Scenario {
    let bulk_rows = scenario.get(BULK_ROWS);
    if moved.key != BULK_ROWS.name() || bulk_rows <= scenario.get(ROWS) {
        return scenario;
    }
    scenario.with(ROWS, Some(4 * bulk_rows).filter(|rows| *rows <= MAX_ROWS).unwrap_or(bulk_rows))
}

/// The index of one of this lab's scenarios on a stock server.
pub fn settings(scenario: &Scenario) -> pgcliff_btree::Settings {
    Params::read(scenario).stock
}

impl Lab for Splits {
    const INFO: &'static Info = &INFO;

    type Params = Params;
    type Variant = Policy;
    type Setup = Setup;
    type Counts = Growth;

    fn params(scenario: &Scenario) -> Params {
        Params::read(scenario)
    }

    fn setup(case: &Case<Self>, policy: Policy) -> Setup {
        let params @ &Params { bulk_rows, rows, window, .. } = &case.params;
        Setup { settings: params.settings(policy), row_by_row: params.is_exact(), bulk_rows, rows, window }
    }

    fn start(setup: &Setup) -> Run<Growth> {
        Run::Going(Box::new(Grower::new(setup)))
    }

    fn heap_bytes(growth: &Growth) -> usize {
        growth.heap_bytes()
    }

    fn price(case: &Case<Self>, policy: Policy, growth: &Growth, _: Wanted) -> Figures {
        price::figures(case, policy, growth)
    }

    fn extend_curve(case: &Case<Self>, policy: Policy, growth: &Growth, metric: &Metric, curve: &mut Curve) {
        price::extend_curve(case, policy, growth, metric, curve);
    }

    fn heat_map(growth: &Growth) -> Option<HeatMap> {
        Some(growth.heat_map.clone())
    }

    fn judge(case: &Case<Self>, _: &Cause) -> Grade {
        price::grade(case)
    }

    fn answer(case: &Case<Self>, grade: &Grade, shown: &[Measured]) -> Answer {
        words::answer(case, grade, shown)
    }

    fn experiment(scenario: &Scenario) -> Option<&'static str> {
        Params::read(scenario).has_randomised_build().then_some(words::RANDOMISED_BUILD)
    }

    /// The further seeds, and then the scorecard's kinds of key.
    fn further(case: &Case<Self>) -> Vec<Scenario> {
        let (scenario, params) = (&case.scenario, &case.params);
        let seeds =
            (1..params.seeds).map(|offset| scenario.with(SEED, scenario.get(SEED).wrapping_add(offset)));
        let cards = Keys::ALL.iter().filter(|_| params.scorecard).map(|keys| scorecard_row(scenario, *keys));
        seeds.chain(cards).collect()
    }

    fn explain(case: &Case<Self>, results: &Results) -> Explanation {
        let (seeds, cards) = results.further.split_at(case.params.seeds as usize - 1);
        let mut panels = vec![words::policies(&case.params, &results.shown, seeds)];
        panels.extend(forecast::panels(case));
        panels.extend(words::scorecard(cards));
        panels.push(published::pick_times());
        Explanation { panels, pictures: Vec::new() }
    }

    /// A schema does not say what its keys will be.
    fn questions(_: &Case<Self>) -> Vec<Question> {
        Vec::new()
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(&case.params, script)
    }
}

/// A small index of these keys, with the scenario's own settings.
fn scorecard_row(scenario: &Scenario, keys: Keys) -> Scenario {
    Scenario::new(Place::Lab(&INFO))
        .with(KEYS, keys)
        .with(ROWS, words::SCORECARD_ROWS)
        .with(WINDOW, 10_000)
        .with(GROUPS, 10_000)
        .with(shape::PG, scenario.version())
        .with(FILLFACTOR, scenario.get(FILLFACTOR))
        .with(RANGE, scenario.get(RANGE))
        .with(DEDUP, scenario.get(DEDUP))
        .with(SEED, scenario.get(SEED))
        .with(view::VARIANTS, scenario.get(view::VARIANTS))
}
