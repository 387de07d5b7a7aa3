//! What an index's inserts cost in WAL and in reads, and what partitions buy.

mod advice;
pub mod inserts;
mod keys;
mod picture;
mod plan;
mod price;
mod script;
mod simulate;
mod wave;
mod words;

use keys::*;
use pgcliff_btree::Policy;
use simulate::{Inserter, Setup, Tally};

use crate::model::param::Param;
use crate::model::prelude::*;

pub(crate) struct Writes;

const IMAGES: Cause = Cause {
    name: "full_page_images",
    info: Some("images double the WAL"),
    warning: Some("images make it 10 times as large"),
    critical: None,
};

const READS: Cause = Cause {
    name: "hot_pages",
    info: Some("one insert in 20 reads a page"),
    warning: Some("one insert in 4 reads a page"),
    critical: None,
};

pub static INFO: Info = Info {
    name: "writes",
    title: "Index writes",
    group: GROUP,
    question: "What does a random key cost, and what do partitions buy?",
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
        CHECKPOINT_ROWS.param(),
        BUFFER_BYTES.param(),
        BULK_ROWS.param(),
        FILLFACTOR.param(),
        DEDUP.param(),
        UNIQUE.param(),
        POLICY.param(),
        RANGE.param(),
        MODE.param(),
        SEED.param(),
    ],
    shape_keys: &[shape::PARTITIONS.name(), shape::INDEXES.name()],
    variants: Build::DESCRIBED,
    metrics: &[WAL_BYTES, FULL_PAGE_IMAGES, WAL_PER_INSERT, READS_PER_INSERT, INDEX_BYTES],
    presets: &[
        Preset {
            label: "5,000 inserts after a checkpoint",
            query: "partitions=1&indexes=1&rows=1000000&checkpoint_rows=5000&x=checkpoint_rows&metric=wal_per_insert",
        },
        Preset {
            label: "Outgrowing the buffers",
            query: "partitions=1&indexes=2&x=rows&metric=reads_per_insert&scale=linear",
        },
        Preset {
            label: "What partitions buy a billion rows",
            query: "partitions=12&rows=1000000000&metric=reads_per_insert&mode=statistical",
        },
        Preset {
            label: "One index more",
            query: "partitions=10&x=indexes&metric=reads_per_insert&scale=linear",
        },
        Preset {
            label: "The first wave after REINDEX",
            query: "partitions=1&indexes=1&rows=11200000&bulk_rows=10000000&x=checkpoint_rows&metric=wal_per_insert",
        },
    ],
    chart: DefaultChart {
        x: shape::PARTITIONS.name(),
        metric: &WAL_BYTES,
        scale: Scale::Log,
        partitions_shown: 500,
        partitions_searched: 500,
    },
    causes: &[IMAGES, READS],
    validate: |scenario| Params::read(scenario).validate(),
    lacks: lacks_the_split_code,
    tile: |scenario| scenario.with(MODE, Mode::Statistical),
    extras: Extras {
        pace: Pace::Long,
        controls: ControlHints {
            stops: &[(SEED.name(), Stops::UpTo(100)), (BUFFER_BYTES.name(), Stops::PowersOfTwo)],
            folded: Some(("Build and simulation", BULK_ROWS.name())),
            embedded: Some(&[KEYS.name(), shape::PARTITIONS.name()]),
            follow: keep_it_possible,
        },
        symptoms: &[Preset { label: "WAL spikes", query: "" }],
        ..Extras::NONE
    },
};

/// A build larger than the table is a wish for a larger table, and other keys for a mode that has them.
fn keep_it_possible(scenario: Scenario, moved: &Param) -> Scenario {
    let params = Params::read(&scenario);
    let has_no_model = params.mode == Mode::Statistical && !has_statistical_mode(params.index.keys.kind);
    if moved.key == BULK_ROWS.name() && params.bulk_rows > params.rows {
        scenario.with_nearest(ROWS, params.bulk_rows + params.checkpoint_rows)
    } else if moved.key != MODE.name() && has_no_model {
        scenario.without(MODE)
    } else {
        scenario
    }
}

/// Ordered keys are compared with random ones, and all others with ordered ones.
fn other_keys(case: &Case<Writes>) -> Keys {
    if case.scenario.get(KEYS) == Keys::Uuid7 || is_ordered(case.params.index.keys.kind) {
        Keys::Uuid4
    } else {
        Keys::Uuid7
    }
}

impl Lab for Writes {
    const INFO: &'static Info = &INFO;

    type Params = Params;
    type Variant = Build;
    type Setup = Setup;
    /// One for each of the setup's stretches.
    type Counts = Vec<Tally>;

    fn params(scenario: &Scenario) -> Params {
        Params::read(scenario)
    }

    fn setup(case: &Case<Self>, _: Build) -> Setup {
        Setup::of(&case.params)
    }

    fn start(setup: &Setup) -> Run<Vec<Tally>> {
        Run::Going(Box::new(Inserter::new(setup)))
    }

    fn heap_bytes(tallies: &Vec<Tally>) -> usize {
        tallies.iter().map(Tally::heap_bytes).sum()
    }

    fn price(case: &Case<Self>, _: Build, tallies: &Vec<Tally>, _: Wanted) -> Figures {
        price::figures(case, tallies)
    }

    fn judge(case: &Case<Self>, cause: &Cause) -> Grade {
        if *cause == IMAGES { price::grade_images(case) } else { price::grade_reads(case) }
    }

    fn answer(case: &Case<Self>, grade: &Grade, shown: &[Measured]) -> Answer {
        let words = if grade.cause == IMAGES.name { words::on_images } else { words::on_reads };
        words(case, grade, &shown[0].figures)
    }

    /// Here the curves differ in their keys, and not in their server.
    fn experiment(scenario: &Scenario) -> Option<&'static str> {
        Some(match scenario.get(POLICY) {
            Policy::Stock => scenario.get(KEYS).label(),
            policy => policy.label(),
        })
    }

    fn comparisons(case: &Case<Self>) -> Vec<Line> {
        let keys = other_keys(case);
        vec![Line::stock_with(keys.label(), Tone::Sky, KEYS, keys.name())]
    }

    fn further(case: &Case<Self>) -> Vec<Scenario> {
        let other = case.scenario.with(KEYS, other_keys(case));
        other.validate_keys().is_ok().then_some(other).into_iter().collect()
    }

    fn explain(case: &Case<Self>, _: &Results) -> Explanation {
        let other = Self::further(case).pop().map(|scenario| Case::new(case.of_shape(scenario)));
        let mut panels = vec![words::where_the_wal_goes(case, other.as_ref())];
        panels.extend(wave::panels(case));
        Explanation { panels, pictures: picture::leaves_going_dirty(case).into_iter().collect() }
    }

    /// A shape does not say what its keys will be. An import reads that off each column's default.
    fn questions(_: &Case<Self>) -> Vec<Question> {
        Vec::new()
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(case, script)
    }
}
