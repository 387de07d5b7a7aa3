//! What changes for a schema between two versions, across the labs.

use pgcliff_catalog::Version;

use super::info::UpgradeRow;
use super::inputs::Inputs;
use super::metric::{Metric, Wanted};
use super::report::{Figure, Panel};
use super::runner::Runner;
use super::scenario::Place;
use super::shape::PG;
use super::variant::Variant;
use crate::format::{change, times};

const ACROSS_18: &str = "18 gives every NOT NULL column a catalog row, widens the lock fast path, and no longer \
    pins the heap by luck.";

/// One of a lab's figures, on the old version and on the new.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Shift {
    pub label: &'static str,
    pub metric: &'static Metric,
    pub old: Figure,
    pub new: Figure,
}

/// The labs go from last to first, which puts the upgrade itself before the queries that follow it.
pub(super) fn shifts(labs: &[&'static dyn Runner], inputs: &Inputs, versions: [Version; 2]) -> Vec<Shift> {
    let shift = |(lab, UpgradeRow { label, metric }): (&dyn Runner, &UpgradeRow)| {
        let scenario = inputs.scenario.at(Place::Lab(lab.info()));
        scenario.validate().ok()?;
        let on = |version: Version| {
            let inputs = inputs.of_same_schema(scenario.with(PG, version));
            lab.measure(&inputs, Variant::STOCK.key, Wanted::Also(metric)).get(metric)
        };
        Some(Shift { label, metric, old: on(versions[0])?, new: on(versions[1])? })
    };
    let rows = labs.iter().rev().flat_map(|lab| lab.info().extras.upgrade.iter().map(|row| (*lab, row)));
    rows.filter_map(shift).collect()
}

impl Shift {
    fn row(&self) -> Vec<String> {
        let Shift { label, metric, old, new } = *self;
        let difference = match new.value / old.value {
            ratio if !ratio.is_finite() => if new.value > 0.0 { "new" } else { "0%" }.to_owned(),
            ratio if ratio >= 2.0 => times(ratio),
            _ => change(old.value, new.value),
        };
        let show = |figure: Figure| metric.unit.long(figure.value, figure.basis.is_rough());
        vec![label.to_owned(), show(old), show(new), difference, new.basis.name().to_owned()]
    }

    pub fn panel(shifts: &[Shift], [old, new]: [Version; 2]) -> Panel {
        let text = if old < Version::V18 && new >= Version::V18 { ACROSS_18 } else { "" };
        let head = ["Measure", &format!("On {old}"), &format!("On {new}"), "Change", "Basis"];
        Panel::table(
            &format!("Upgrade from {old} to {new}"),
            text,
            &head,
            shifts.iter().map(Shift::row).collect(),
        )
    }
}
