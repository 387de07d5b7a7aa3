//! How a lab describes itself. Links, controls, help texts, tiles and the parameter reference all
//! come from this.
//!
//! The page holds each lab's `Info` and nothing else of it, so the few functions here must not reach
//! a simulator.

use std::ops::RangeInclusive;

use pgcliff_catalog::Version;

use super::key::Key;
use super::metric::Metric;
use super::param::Param;
use super::problem::Problem;
use super::report::Severity;
use super::scenario::Scenario;
use super::variant::Variant;
use super::view::Scale;

pub struct Info {
    /// Its name in a link, and that of its page in the manual.
    pub name: &'static str,
    pub title: &'static str,
    pub group: &'static str,
    pub question: &'static str,
    pub params: &'static [Param],
    /// The keys of the shape that change its results, the main ones first.
    pub(crate) shape_keys: &'static [&'static str],
    pub variants: &'static [Variant],
    pub metrics: &'static [Metric],
    pub presets: &'static [Preset],
    pub(crate) chart: DefaultChart,
    /// The kinds of cliff that it looks for, the main one first.
    pub(crate) causes: &'static [Cause],
    /// Refuses what the server would, and what is too big.
    pub(crate) validate: fn(&Scenario) -> Result<(), Problem>,
    /// Why this version lacks the mechanism, if it does.
    pub(crate) lacks: fn(&Scenario) -> Option<&'static str>,
    /// Picks the curves that tell the lab's story in the small space of the overview.
    pub(crate) tile: fn(Scenario) -> Scenario,
    pub(crate) extras: Extras,
}

/// What only some labs have.
pub(crate) struct Extras {
    pub pace: Pace,
    pub budget: Option<Budget>,
    pub probe: Option<ProbePlan>,
    pub timeline: Option<Timeline>,
    /// Its rows in the table of what an upgrade changes.
    pub upgrade: &'static [UpgradeRow],
    /// What its cliff looks like on a server, each with the keys that show it.
    pub symptoms: &'static [Preset],
    pub version_defaults: &'static [VersionDefault],
    /// Whether a patch applies to the scenario's version.
    pub offers: fn(&Scenario, &Variant) -> bool,
    pub controls: ControlHints,
    /// The metrics to list at the current point, where a panel of the lab's own has the rest.
    pub listed_metrics: Option<&'static [Metric]>,
}

impl Extras {
    pub const NONE: Extras = Extras {
        pace: Pace::Instant,
        budget: None,
        probe: None,
        timeline: None,
        upgrade: &[],
        symptoms: &[],
        version_defaults: &[],
        offers: |_, _| true,
        controls: ControlHints::NONE,
        listed_metrics: None,
    };
}

pub struct Preset {
    pub label: &'static str,
    /// The part of a link after `?`.
    pub query: &'static str,
}

pub(crate) struct DefaultChart {
    pub x: &'static str,
    pub metric: &'static Metric,
    pub scale: Scale,
    /// How far an axis of partitions reaches at first.
    pub partitions_shown: u64,
    /// How far a search for a cliff goes.
    pub partitions_searched: u64,
}

/// One kind of cliff, with what makes each severity as a chart labels it. None where it never has that one.
#[derive(PartialEq)]
pub(crate) struct Cause {
    /// In JSON.
    pub name: &'static str,
    pub info: Option<&'static str>,
    pub warning: Option<&'static str>,
    pub critical: Option<&'static str>,
}

impl Cause {
    /// Each severity that it can have, from the mildest, with what makes it.
    pub fn levels(&self) -> impl Iterator<Item = (Severity, &'static str)> + use<> {
        let levels = [
            (Severity::Info, self.info),
            (Severity::Warning, self.warning),
            (Severity::Critical, self.critical),
        ];
        levels.into_iter().filter_map(|(level, label)| Some((level, label?)))
    }
}

/// How long one point takes to simulate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Milliseconds, so a curve has many points, and cliffs are searched for.
    Instant,
    /// Up to seconds, so a curve has few, and the answer grows as each run ends.
    Long,
}

/// A limit for which the largest partition count can be found.
#[non_exhaustive]
pub struct Budget {
    pub label: &'static str,
    pub default: u64,
}

/// What PGlite counts for the lab, at sizes that a tab runs within seconds.
pub(crate) struct ProbePlan {
    pub x: Key<u64>,
    pub places: [u64; 3],
    pub metric: &'static Metric,
    /// Scales down the lab's own keys, and drops those that PGlite cannot follow.
    pub shrink: fn(Scenario) -> Scenario,
}

/// A key that a run passes through on its way, so that one run draws a whole curve against it.
pub(crate) struct Timeline {
    pub x: &'static str,
    /// Where the axis starts.
    pub start: fn(&Scenario, Scale) -> u64,
}

pub(crate) struct UpgradeRow {
    pub label: &'static str,
    pub metric: &'static Metric,
}

/// On these versions a key's default is not the usual one.
pub(crate) struct VersionDefault {
    pub key: &'static str,
    pub versions: RangeInclusive<Version>,
    pub default: &'static str,
}

/// Where a slider stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stops {
    /// At all of a narrow range, and a dozen times to a decade of a wide one.
    Usual,
    PowersOfTwo,
    /// As usual, but no further than this.
    UpTo(u64),
}

/// Where a lab's controls differ from the usual.
pub(crate) struct ControlHints {
    pub stops: &'static [(&'static str, Stops)],
    /// A heading, and the first of the lab's keys that are folded away under it.
    pub folded: Option<(&'static str, &'static str)>,
    /// Those that a new embed offers, in place of the two main keys of the shape.
    pub embedded: Option<&'static [&'static str]>,
    /// Moves other keys along with one that the user has moved.
    pub follow: fn(Scenario, &Param) -> Scenario,
}

impl ControlHints {
    pub const NONE: ControlHints =
        ControlHints { stops: &[], folded: None, embedded: None, follow: |scenario, _| scenario };
}

impl Info {
    /// Whether one point may take long enough that a user would want to cancel it.
    pub fn runs_long(&self) -> bool {
        self.extras.pace == Pace::Long
    }

    pub fn budget(&self) -> Option<&Budget> {
        self.extras.budget.as_ref()
    }

    /// Whether PGlite can check one of its counts.
    pub fn has_probe(&self) -> bool {
        self.extras.probe.is_some()
    }

    pub fn metric(&self, name: &str) -> Option<&'static Metric> {
        self.metrics.iter().find(|metric| metric.key == name)
    }

    /// The metrics to list at the current point.
    pub fn listed_metrics(&self) -> &'static [Metric] {
        self.extras.listed_metrics.unwrap_or(self.metrics)
    }
}

impl PartialEq for Info {
    fn eq(&self, other: &Info) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Info {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
