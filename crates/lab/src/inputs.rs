//! All that a lab's result depends on.

use std::rc::Rc;

use pgcliff_catalog::{Catalog, Census, Hierarchy, Oid, Version};

use crate::calibration::Calibration;
use crate::costs::Cost;
use crate::report::{Basis, Point};
use crate::scenario::Scenario;

/// One table of a schema that the user brought.
#[derive(Clone)]
pub struct Imported {
    pub catalog: Rc<Catalog>,
    pub census: Rc<Census>,
    /// None where the whole schema is meant.
    pub table: Option<Oid>,
}

#[derive(Clone)]
pub struct Inputs {
    pub scenario: Scenario,
    /// Stands in for the scenario's shape at the current point. Curves are of the shape.
    pub imported: Option<Imported>,
    pub calibration: Option<Rc<Calibration>>,
    /// Days since 1970, for dates.
    pub today: Option<u64>,
}

impl From<Scenario> for Inputs {
    fn from(scenario: Scenario) -> Inputs {
        Inputs { scenario, imported: None, calibration: None, today: None }
    }
}

impl Inputs {
    /// Another scenario on the same machine and day.
    #[must_use]
    pub fn of(&self, scenario: Scenario) -> Inputs {
        Inputs { scenario, imported: None, calibration: self.calibration.clone(), today: self.today }
    }

    #[must_use]
    pub fn with(&self, key: &str, number: u64) -> Inputs {
        self.of(self.scenario.with(key, number))
    }

    /// The same schema, imported or not, with a setting changed.
    #[must_use]
    pub fn setting(&self, key: &str, text: &str) -> Inputs {
        Inputs { imported: self.imported.clone(), ..self.of(self.scenario.with_text(key, text)) }
    }

    pub fn version(&self) -> Version {
        self.scenario.version()
    }

    /// Whether the version is one that the differential test runs against.
    pub(crate) fn is_verified(&self) -> bool {
        (Version::V12..=Version::V18).contains(&self.version())
    }

    /// One variant's metrics. Empty on a version that lacks the mechanism.
    pub fn measure(&self, variant: &str, metric: Option<&str>) -> Point {
        let spec = self.scenario.spec().filter(|spec| (spec.lacks)(&self.scenario).is_none());
        spec.map(|spec| (spec.measure)(self, variant, metric)).unwrap_or_default()
    }

    pub(crate) fn calibrated(&self, cost: &Cost) -> Option<f64> {
        self.calibration.as_ref()?.cost(cost.key)
    }

    pub(crate) fn cost(&self, cost: &Cost) -> f64 {
        self.calibrated(cost).unwrap_or(cost.value)
    }

    /// The basis of a time priced by `cost`: a calibration makes it fitted to the user's machine.
    pub(crate) fn time_basis(&self, cost: &Cost, measured: bool) -> Basis {
        Basis::Fitted.within(measured || self.calibrated(cost).is_some())
    }

    pub(crate) fn imported_table(&self) -> Option<(&Catalog, Oid)> {
        let imported = self.imported.as_ref()?;
        Some((&imported.catalog, imported.table?))
    }

    pub(crate) fn hierarchy(&self) -> Hierarchy {
        match self.imported_table() {
            Some((catalog, table)) => catalog.hierarchy(table),
            None => self.scenario.shape().hierarchy(self.version()),
        }
    }

    pub fn census(&self) -> Census {
        match &self.imported {
            Some(imported) => imported.census.on_version(imported.catalog.version(), self.version()),
            None => self.scenario.shape().census(self.version()),
        }
    }

    /// When something that is `days` away happens.
    pub(crate) fn date_in(&self, days: f64) -> String {
        match self.today {
            _ if days > 36_500.0 => "in over 100 years".to_owned(),
            Some(today) => crate::format::date(today + days.ceil() as u64),
            None => format!("in {}", crate::format::counted(days.ceil(), "day")),
        }
    }
}
