//! The pages as a closed enum, and each lab as a table of functions.

use serde::{Deserialize, Serialize};

use super::{Inputs, Scenario, labs};
use crate::model::info::Cause;
use crate::model::lab::{Case, Lab, Measured, Results};
use crate::model::metric::Wanted;
use crate::model::param::Param;
use crate::model::report::{Chart, Explanation, Point, Severity, Verdict};
use crate::model::runner::Erased;
use crate::model::variant::Variants;
use crate::model::{self, Judgement, Line, Metric, Place, Preset, Problem, Variant};
use crate::suite::{allocator, locks, maintenance, planning, restore, splits, upserts};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Page {
    #[default]
    Overview,
    Upserts,
    Planning,
    Locks,
    Allocator,
    Maintenance,
    Restore,
    Splits,
    Import,
    Console,
    Accuracy,
}

impl Page {
    pub const LABS: [Page; 7] = [
        Page::Upserts,
        Page::Planning,
        Page::Locks,
        Page::Allocator,
        Page::Maintenance,
        Page::Restore,
        Page::Splits,
    ];
    pub const OTHERS: [Page; 4] = [Page::Overview, Page::Import, Page::Console, Page::Accuracy];

    pub(super) fn place(self) -> Place {
        match self {
            Page::Overview => Place::Overview,
            Page::Upserts => Place::Lab(upserts::Upserts::INFO),
            Page::Planning => Place::Lab(planning::Planning::INFO),
            Page::Locks => Place::Lab(locks::Locks::INFO),
            Page::Allocator => Place::Lab(allocator::Allocator::INFO),
            Page::Maintenance => Place::Lab(maintenance::Maintenance::INFO),
            Page::Restore => Place::Lab(restore::Restore::INFO),
            Page::Splits => Place::Lab(splits::Splits::INFO),
            Page::Import => Place::Import,
            Page::Console => Place::Console,
            Page::Accuracy => Place::Accuracy,
        }
    }

    pub(super) fn named(name: &str) -> Option<Page> {
        Page::LABS.into_iter().chain(Page::OTHERS).find(|page| page.name() == name)
    }

    /// Its name in a link.
    pub fn name(self) -> &'static str {
        self.place().name()
    }

    pub fn spec(self) -> Option<&'static Spec> {
        Some(match self {
            Page::Upserts => &labs::upserts::SPEC,
            Page::Planning => &labs::planning::SPEC,
            Page::Locks => &labs::locks::SPEC,
            Page::Allocator => &labs::allocator::SPEC,
            Page::Maintenance => &labs::maintenance::SPEC,
            Page::Restore => &labs::restore::SPEC,
            Page::Splits => &labs::splits::SPEC,
            _ => return None,
        })
    }
}

/// A limit for which the largest partition count can be found.
pub struct Budget {
    pub label: &'static str,
    pub default: u64,
    pub fits: fn(&Inputs, f64) -> bool,
}

pub struct Spec {
    pub title: &'static str,
    pub group: &'static str,
    pub question: &'static str,
    pub params: &'static [Param],
    /// The keys of the shape that change its results, the main ones first.
    pub shape_keys: &'static [&'static str],
    pub variants: &'static [Variant],
    pub metrics: &'static [Metric],
    pub presets: &'static [Preset],
    /// The default x, metric and scale.
    pub view: [&'static str; 3],
    /// How far an axis of partitions reaches at first, and how far a search for a cliff goes.
    pub partitions: [u64; 2],
    /// What makes the severity `info`, `warning` and `critical`. Empty where it never is.
    pub thresholds: [&'static str; 3],
    pub budget: Option<Budget>,
    /// Refuses what the server would, and what is too big.
    pub validate: fn(&Scenario) -> Result<(), Problem>,
    /// Why this version lacks the mechanism, if it does.
    pub lacks: fn(&Scenario) -> Option<&'static str>,
    /// One variant's metrics. If one is named, the others may be left out.
    pub measure: fn(&Inputs, &str, Option<&str>) -> Point,
    pub severity: fn(&Inputs) -> Severity,
    pub verdict: fn(&Inputs) -> Verdict,
    /// Curves to draw beside the variants'.
    pub comparisons: fn(&Scenario) -> Vec<Line>,
    /// Adds the published measurements that the scenario matches.
    pub annotate: fn(&Inputs, &mut Chart),
    pub explain: fn(&Inputs) -> Explanation,
}

/// The scenario's keys, read as this lab's whatever its page.
pub(super) fn in_lab<L: Lab>(scenario: &Scenario) -> model::Scenario {
    model::Scenario::from_parts(Place::Lab(L::INFO), model::Scenario::from(scenario).into_given())
}

pub(super) fn case<L: Lab>(inputs: &Inputs) -> Case<L> {
    Case::new(inputs.adapted().of_same_schema(in_lab::<L>(&inputs.scenario)))
}

fn measure<L: Lab>(inputs: &Inputs, variant: &str, metric: Option<&str>) -> Point {
    let wanted = metric.map_or(Wanted::All, |name| L::INFO.metric(name).map_or(Wanted::Cheap, Wanted::Also));
    case::<L>(inputs).figures(L::Variant::named(variant), wanted).into_point()
}

fn judgement<L: Lab>(inputs: &Inputs) -> Judgement {
    let (case, lab) = (case::<L>(inputs), Erased::<L, true>::RUNNER);
    let stock = Measured { variant: &Variant::STOCK, figures: case.figures(L::Variant::STOCK, Wanted::All) };
    lab.judgement(&case, lab.grades(&case), &[stock])
}

/// For each severity, the label of the first cause that has it.
const fn thresholds(causes: &[Cause]) -> [&'static str; 3] {
    let [cause, rest @ ..] = causes else { return [""; 3] };
    const fn or(label: Option<&'static str>, other: &'static str) -> &'static str {
        if let Some(label) = label { label } else { other }
    }
    let [info, warning, critical] = thresholds(rest);
    [or(cause.info, info), or(cause.warning, warning), or(cause.critical, critical)]
}

/// The panels of a lab whose runs are long come only from a job.
fn explain<L: Lab>(inputs: &Inputs) -> Explanation {
    if L::INFO.runs_long() { Explanation::default() } else { L::explain(&case(inputs), &Results::default()) }
}

impl Spec {
    pub(super) const fn of<L: Lab>() -> Spec {
        let (info, chart) = (L::INFO, &L::INFO.chart);
        let budget = match &info.extras.budget {
            Some(budget) => Some(Budget {
                label: budget.label,
                default: budget.default,
                fits: |inputs, limit| L::FITS_BUDGET.is_none_or(|fits| fits(&case(inputs), limit)),
            }),
            None => None,
        };
        Spec {
            title: info.title,
            group: info.group,
            question: info.question,
            params: info.params,
            shape_keys: info.shape_keys,
            variants: info.variants,
            metrics: info.metrics,
            presets: info.presets,
            view: [chart.x, chart.metric.key, chart.scale.name()],
            partitions: [chart.partitions_shown, chart.partitions_searched],
            thresholds: thresholds(info.causes),
            budget,
            validate: |scenario| in_lab::<L>(scenario).validate_keys(),
            lacks: |scenario| in_lab::<L>(scenario).lacks(),
            measure: measure::<L>,
            severity: |inputs| {
                let grades = Erased::<L, true>::RUNNER.grades(&case::<L>(inputs));
                grades.iter().map(|grade| grade.severity).max().unwrap_or_default()
            },
            verdict: |inputs| judgement::<L>(inputs).answer.verdict(),
            comparisons: |scenario| L::comparisons(&Case::new(in_lab::<L>(scenario).into())),
            annotate: |inputs, chart| L::annotate(&case(inputs), chart),
            explain: explain::<L>,
        }
    }

    pub fn metric(&self, key: &str) -> &'static Metric {
        self.metrics.iter().find(|metric| metric.key == key).unwrap_or(&self.metrics[0])
    }
}
