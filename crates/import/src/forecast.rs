//! At how many partitions, and on which day, each table that can grow meets each cliff.

use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::Oid;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::system::{Concern, Forecast, Milestone, SystemReport};
use pgcliff_lab::model::{Inputs, Scenario, shape};
use pgcliff_lab::schema::{Finding, TreeSummary};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};
use pgcliff_lab::{Basis, Severity};
use pgcliff_value::{Arithmetic, Interval, Type, Value};

use crate::findings::ONE_TREE;
use crate::system::System;
use crate::{grow, names};

/// Each takes a search in every lab, so only so many different shapes get one.
const MAX_SHAPES: usize = 25;
const DAYS_IN_A_CENTURY: f64 = 36_500.0;

impl System {
    /// Parents with no partitions come first, then the largest tables.
    pub(crate) fn forecasts(
        &self,
        report: &SystemReport,
        server: &Scenario,
        calibration: Option<Rc<Calibration>>,
    ) -> Vec<Forecast> {
        // A table's number of hash partitions is chosen once.
        let mut trees: Vec<&TreeSummary> =
            report.trees.iter().filter(|tree| tree.leaves == 0 || tree.strategy != "hash").collect();
        trees.sort_by_key(|tree| tree.leaves > 0);
        let mut inputs = Inputs::from(server.clone());
        inputs.calibration = calibration;
        let mut known: HashMap<String, Vec<Milestone>> = HashMap::new();
        let mut forecasts = Vec::new();
        for tree in trees {
            inputs.scenario = DIRECTORY.parse(&tree.link).scenario.with(shape::PARTITIONS, tree.depth.max(1));
            inputs.imported = Some(self.schema().subject(Some(tree.oid)));
            let kind = format!(
                "{} {}",
                tree.strategy == "inheritance",
                inputs.scenario.without(shape::OTHER_CONSTRAINTS).link()
            );
            if known.len() < MAX_SHAPES || known.contains_key(&kind) {
                let milestones = known.entry(kind).or_insert_with(|| REGISTRY.milestones(&inputs));
                forecasts.push(self.dated(tree, milestones));
            } else if tree.leaves == 0 {
                forecasts.push(Forecast::new((tree.oid, tree.name.clone()), 0));
            }
        }
        forecasts
    }

    /// Of one table that has partitions, on the system's own server.
    pub(crate) fn forecast_of(&self, table: Oid, calibration: Option<Rc<Calibration>>) -> Forecast {
        let (schema, tree) = (self.schema(), self.schema().catalog.hierarchy(table));
        let link = schema.nearest_shape(&self.server().settings_alone(), &tree, ONE_TREE).link();
        let mut report = SystemReport::default();
        report.trees.push(schema.summary(table, &tree, link));
        let forecast = self.forecasts(&report, self.server(), calibration).pop();
        forecast.unwrap_or_else(|| Forecast::new((table, schema.name_of(table)), report.trees[0].leaves))
    }

    fn dated(&self, tree: &TreeSummary, milestones: &[Milestone]) -> Forecast {
        let (catalog, clock) = (&self.schema().catalog, &self.server.clock);
        let mut forecast = Forecast::new((tree.oid, tree.name.clone()), tree.leaves);
        let is_retained = self.retained.iter().any(|(name, _)| names::find(catalog, name) == Some(tree.oid));
        let given =
            self.steady_leaves.iter().rfind(|(table, _)| *table == tree.oid).map(|(_, leaves)| *leaves);
        // Under pg_partman's retention the table has been given its full size already.
        let most = given.or(is_retained.then_some(tree.leaves));
        forecast.most_leaves = most;
        let pace = grow::days_for_a_leaf(catalog, tree.oid, clock);
        for milestone in milestones.iter().filter(|milestone| milestone.partitions > tree.leaves) {
            let is_reached = most.is_none_or(|most| milestone.partitions <= most);
            let days =
                pace.filter(|_| is_reached).map(|days| days * (milestone.partitions - tree.leaves) as f64);
            let day = days.filter(|days| *days < DAYS_IN_A_CENTURY).and_then(|days| {
                let wait = Value::Interval(Interval::new(0, days.ceil() as i32, 0));
                clock.now().apply(Arithmetic::Add, &wait, clock).ok()?.cast(&Type::Date, clock).ok()
            });
            let mut milestone = milestone.clone();
            milestone.date = day.map(|day| day.to_text(clock));
            forecast.milestones.push(milestone);
        }
        forecast
    }
}

/// The finding for a parent that has no partitions yet.
pub(crate) fn concern(forecast: &Forecast) -> Concern {
    let cliff = |milestone: &Milestone| {
        format!("{}, {} ({})", whole(milestone.partitions), milestone.severity.name(), milestone.label)
    };
    let cliffs: Vec<String> = forecast.milestones.iter().map(cliff).collect();
    let first = forecast.milestones.first();
    let mut text = "This table has no partitions yet, so whatever makes them decides its cliffs.".to_owned();
    if !cliffs.is_empty() {
        text += &format!(" By number of partitions they are: {}.", cliffs.join("; "));
    }
    let finding = Finding {
        lab: first.map_or("import".to_owned(), |first| first.lab.clone()),
        severity: Severity::Info,
        table: Some(forecast.table.clone()),
        text,
        basis: Basis::Modelled,
        distance: first
            .map(|first| format!("The first comes at {}.", counted(first.partitions as f64, "partition")))
            .unwrap_or_default(),
        advice: format!(
            "Give it the number that you expect, with the slider or with --partitions {}=N.",
            forecast.table.1
        ),
        link: first.map_or("#/import".to_owned(), |first| first.link.clone()),
    };
    Concern::new("no_partitions", finding)
}
