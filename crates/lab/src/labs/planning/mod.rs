//! How planning grows with partitions, version by version.

mod efforts;
mod keys;
mod outline;
mod patterns;
mod picture;
mod price;
mod published;
pub(super) mod query;
mod script;
mod time;
pub(crate) mod weights;
mod words;

use keys::*;
pub use outline::microseconds_with;
use pgcliff_catalog::{ConstraintKind, Version};
use pgcliff_planner::{Items, Layout, Outline, Planner, Width, Work};
pub use price::{instructions, list_instructions, terms};
pub use time::{COST_GROUPS, REFERENCE_QUERY, Span, time_terms};

use super::shared::pattern::Pattern;
use super::shared::require_a_table;
use crate::model::prelude::*;

pub(crate) struct Planning;

const CAUSE: Cause =
    Cause { name: "planning_time", info: Some("1 ms"), warning: Some("10 ms"), critical: Some("500 ms") };

static INFO: Info = Info {
    name: "planning",
    title: "Planning",
    group: "Queries",
    question: "How does planning grow with partitions, version by version?",
    params: &[QUERY.param(), LAYOUT.param(), KEY.param(), RECENT.param(), VERSIONS.param(), MACHINE.param()],
    shape_keys: &[
        shape::PARTITIONS.name(),
        shape::DEPTH.name(),
        shape::INDEXES.name(),
        shape::LOCAL_INDEXES.name(),
        shape::NOT_NULL.name(),
        shape::NULLABLE.name(),
        shape::CHECKS.name(),
    ],
    variants: Build::DESCRIBED,
    metrics: &[
        TABSTAT_COMPARISONS,
        INHERITORS_COMPARISONS,
        BOUND_COMPARISONS,
        TABLES_LOCKED,
        INDEXES_LOCKED,
        INSTRUCTIONS,
        MS,
        PLANNING_MS,
        FIRST_PLANNING_MS,
        PLANNER_BYTES,
        PAGE_FAULTS,
        FIRST_PAGE_FAULTS,
    ],
    presets: &[
        Preset {
            label: "Recorded: 9.6 to 18",
            query: "partitions=1000&indexes=0&local_indexes=1&metric=instructions",
        },
        Preset {
            label: "Published: the 2017 patch",
            query: "pg=9.6&partitions=2000&indexes=0&local_indexes=1&versions=false&metric=instructions",
        },
        Preset { label: "A query that cannot be pruned", query: "partitions=1000&query=unpruned" },
        Preset {
            label: "A new connection's first query",
            query: "partitions=730&indexes=3&query=unpruned&versions=false&metric=first_planning_ms",
        },
        Preset {
            label: "The last week by now()",
            query: "partitions=730&indexes=3&query=recent_now&versions=false",
        },
        Preset {
            label: "A join, on 17 and on 18",
            query: "pg=17&partitions=730&indexes=3&query=join&metric=planning_ms",
        },
    ],
    chart: DefaultChart {
        x: shape::PARTITIONS.name(),
        metric: &MS,
        scale: Scale::Log,
        partitions_shown: 10_000,
        partitions_searched: 100_000,
    },
    causes: &[CAUSE],
    validate,
    lacks: |_| None,
    tile: |scenario| scenario.with(QUERY, Query::Unpruned).with(VERSIONS, false),
    extras: Extras {
        budget: Some(Budget { label: "Milliseconds a query", default: 50 }),
        upgrade: &[UpgradeRow { label: "A lookup by the partition key", metric: &MS }],
        version_defaults: &[VersionDefault {
            key: LAYOUT.name(),
            versions: Version::V9_6..=Version::V9_6,
            default: "inherit",
        }],
        offers: |scenario, variant| variant.is_stock() || scenario.version() == Version::V9_6,
        symptoms: &[Preset { label: "Slow planning", query: "query=unpruned" }],
        ..Extras::NONE
    },
};

fn validate(scenario: &Scenario) -> Result<(), Problem> {
    if scenario.version() == Version::V9_6 && scenario.get(LAYOUT) == Layout::Range {
        return LAYOUT.must_be("`inherit` on 9.6, since `range` came in 10");
    }
    require_a_table(scenario)
}

/// The columns and the checks. Every table of a tree is taken to be as wide as its root.
fn width(subject: &Subject) -> (u64, u64) {
    let Some((catalog, root)) = subject.imported_table() else {
        return (subject.shape.columns() + subject.shape.nullable, subject.shape.checks);
    };
    let checks = catalog.constraints_of(root).filter(|row| matches!(row.kind, ConstraintKind::Check { .. }));
    (catalog.table(root).map_or(0, |table| table.column_count()) as u64, checks.count() as u64)
}

#[derive(PartialEq)]
pub(crate) struct Setup {
    subject: Subject,
    planner: Planner,
    query: pgcliff_planner::Query,
    pattern: Option<Pattern>,
}

pub(crate) struct Planned {
    work: Work,
    items: Items,
    /// Of a pattern. The two plain queries have a model of their own, with recorded instructions.
    outline: Option<Outline>,
    /// The size of the tree, pruned or not.
    tables: usize,
    depth: u32,
}

/// The lower end of the span that a time has while nobody has measured the user's machine.
fn fast_machine(case: &Case<Planning>) -> Option<Line> {
    let is_timed = case.scenario.metric().is_some_and(|metric| metric.unit == MS.unit);
    // Green is the patch's on 9.6, where that version's own tone is free.
    let tone = if case.version() == Version::V9_6 { Tone::Purple } else { Tone::Green };
    (is_timed && time::is_guessed(case))
        .then(|| Line::stock_with("On a fast machine", tone, MACHINE, Machine::Fast.name()))
}

impl Lab for Planning {
    const INFO: &'static Info = &INFO;
    const FITS_BUDGET: Option<fn(&Case<Self>, f64) -> bool> = Some(|case, ms| case.stock().value(&MS) <= ms);

    type Params = Params;
    type Variant = Build;
    type Setup = Setup;
    type Counts = Planned;

    fn params(scenario: &Scenario) -> Params {
        Params::read(scenario)
    }

    fn setup(case: &Case<Self>, build: Build) -> Setup {
        let hashed_statistics = build == Build::HashedStatistics;
        let planner = Planner { version: case.version(), layout: case.params.layout, hashed_statistics };
        Setup {
            subject: case.subject(),
            planner,
            query: case.params.as_planned(),
            pattern: case.params.pattern,
        }
    }

    fn start(setup: &Setup) -> Run<Planned> {
        let hierarchy = setup.subject.hierarchy();
        let (Setup { planner, query, .. }, (columns, checks)) = (setup, width(&setup.subject));
        let (work, items, outline) = if let Some(pattern) = setup.pattern {
            let (work, outline) = patterns::plan(pattern, planner, &hierarchy, columns, checks);
            (work, outline.items(), Some(outline))
        } else {
            let work = planner.plan(&hierarchy, *query);
            (work, planner.items(&hierarchy, *query, &work, Width::new(columns, checks)), None)
        };
        Run::Done(Planned { work, items, outline, tables: hierarchy.nodes.len(), depth: hierarchy.depth() })
    }

    fn price(case: &Case<Self>, build: Build, planned: &Planned, _: Wanted) -> Figures {
        price::figures(case, build, planned)
    }

    fn judge(case: &Case<Self>, _: &Cause) -> Grade {
        price::grade(case)
    }

    fn answer(case: &Case<Self>, grade: &Grade, _: &[Measured]) -> Answer {
        words::answer(case, grade)
    }

    fn explain(case: &Case<Self>, _: &Results) -> Explanation {
        let picture = match (case.params.pattern, &case.counts(Build::Stock).outline) {
            (Some(pattern), Some(outline)) => Some(picture::narrowing(pattern, outline)),
            _ => picture::binary_search(&case.subject().hierarchy(), case.params.key),
        };
        Explanation { panels: words::panels(case), pictures: picture.into_iter().collect() }
    }

    fn questions(case: &Case<Self>) -> Vec<Question> {
        const KEY_IN_THE_FIRST_LEAF: u64 = 50;
        let subject = case.subject();
        let mut scenario = case.scenario.with(KEY, KEY_IN_THE_FIRST_LEAF);
        if !subject.is_declarative() {
            scenario = scenario.with(LAYOUT, Layout::Inherit);
        }
        let queries = Query::PLAIN.iter().filter(|_| subject.imported_table().is_some());
        queries
            .map(|query| Question { topic: query.name(), ..Question::new(2, scenario.with(QUERY, *query)) })
            .collect()
    }

    fn script(case: &Case<Self>, script: &mut Script) -> Result<(), Problem> {
        script::write(case, script);
        Ok(())
    }

    fn comparisons(case: &Case<Self>) -> Vec<Line> {
        let others =
            MILESTONES.iter().filter(|other| case.params.versions && other.version != case.version());
        let versions = others.map(|other| Line::stock_on(other.version, other.tone));
        versions.chain(fast_machine(case)).collect()
    }

    fn annotate(case: &Case<Self>, chart: &mut Chart) {
        published::mark(case, chart);
    }
}
