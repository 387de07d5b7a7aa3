//! How a lab describes itself. Controls, links, help texts and reference tables all come from this.

use serde::{Deserialize, Serialize};

use crate::format::Unit;
use crate::inputs::Inputs;
use crate::labs;
use crate::params::Param;
use crate::report::{Chart, Explanation, Point, Severity, Tone, Verdict};
use crate::scenario::{Problem, Scenario};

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

    /// Its name in a link.
    pub fn name(self) -> &'static str {
        [
            "",
            "upserts",
            "planning",
            "locks",
            "allocator",
            "maintenance",
            "restore",
            "splits",
            "import",
            "console",
            "accuracy",
        ][self as usize]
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

pub struct Variant {
    pub key: &'static str,
    pub label: &'static str,
    pub tone: Tone,
}

impl Variant {
    pub const STOCK: Variant = Variant::new("stock", "Stock", Tone::Stock);

    pub const fn new(key: &'static str, label: &'static str, tone: Tone) -> Variant {
        Variant { key, label, tone }
    }
}

pub struct Metric {
    pub key: &'static str,
    pub label: &'static str,
    /// The unit's name in JSON.
    pub unit_name: &'static str,
    pub unit: Unit,
}

impl Metric {
    pub const fn count(key: &'static str, label: &'static str, unit_name: &'static str) -> Metric {
        Metric { key, label, unit_name, unit: Unit::Count }
    }

    pub const fn of(key: &'static str, label: &'static str, unit: Unit) -> Metric {
        Metric { key, label, unit_name: ["", "s", "ms", "us", "bytes", "%"][unit as usize], unit }
    }
}

pub struct Preset {
    pub label: &'static str,
    /// The part of a link after `?`.
    pub query: &'static str,
}

/// One curve of the main chart: a variant, perhaps with one parameter changed.
#[derive(Clone)]
pub struct Line {
    pub label: String,
    pub tone: Tone,
    pub variant: &'static str,
    pub with: Option<(&'static str, &'static str)>,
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

impl Spec {
    pub fn metric(&self, key: &str) -> &'static Metric {
        self.metrics.iter().find(|metric| metric.key == key).unwrap_or(&self.metrics[0])
    }
}
