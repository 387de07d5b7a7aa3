//! The cliff map: each lab's verdict over two keys of the shape.

use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use super::judgement::Outcome;
use super::key::{Choice, Key, choices};
use super::param::{Kind, Param};
use super::report::Severity;
use super::runner::Runner;
use super::scenario::{Place, Scenario};
use super::shape::{DEPTH, INDEXES, NOT_NULL, PARTITIONS};
use crate::format::whole;

choices! {
    #[non_exhaustive]
    pub enum Dimension {
        Partitions = "partitions", "Partitions";
        Depth = "depth", "Partition depth";
        Indexes = "indexes", "Indexes";
        NotNull = "not_null", "NOT NULL columns";
    }
}

pub const MAP_X: Key<Dimension> = Key::choice("map_x", "Across");
pub const MAP_Y: Key<Dimension> = Key::new("map_y", "Up", Kind::Choice(Dimension::NAMES), "indexes");
pub(super) static KEYS: [Param; 2] = [MAP_X.param(), MAP_Y.param()];

/// How to read a map.
pub const LEGEND: &str = "Past its line a lab warns. The colour is that of the first cliff on the way there, darker where it is critical.";
/// What a map leaves out.
pub const CAVEAT: &str = "The index labs hang on rows, and a wait for locks on your longest query, so neither is mapped. Some labs end at 2,000 partitions.";

/// The first pass examines one cell in so many each way, and each later pass halves that.
const COARSEST_STRIDE: usize = 8;
const USUAL_PARTITIONS: u64 = 2000;

impl Dimension {
    pub fn key(self) -> Key<u64> {
        match self {
            Dimension::Partitions => PARTITIONS,
            Dimension::Depth => DEPTH,
            Dimension::Indexes => INDEXES,
            Dimension::NotNull => NOT_NULL,
        }
    }

    /// Where its axis ends. That is the key's limit only if the present value needs it.
    fn reach(self, scenario: &Scenario) -> u64 {
        let (usual, most) = match self {
            Dimension::Partitions => (USUAL_PARTITIONS, 100_000),
            Dimension::Depth => (8, 16),
            Dimension::Indexes => (16, 64),
            Dimension::NotNull => (200, 1600),
        };
        if scenario.get(self.key()) <= usual { usual } else { most }
    }

    fn stops(self, reach: u64) -> Vec<u64> {
        let mut stops: Vec<u64> = match self {
            Dimension::Depth => (1..reach).collect(),
            Dimension::Indexes => (0..reach).step_by(reach as usize / 16).collect(),
            _ => {
                let round = |power| [10, 15, 20, 30, 50, 70].map(|tenths| tenths * 10_u64.pow(power) / 10);
                (0..5).flat_map(round).skip(1).filter(|stop| *stop < reach).collect()
            }
        };
        stops.push(reach);
        stops
    }
}

impl Scenario {
    /// Across, and then up. The second gives way if both keys name one dimension.
    pub fn map_dimensions(&self) -> [Dimension; 2] {
        match (self.get(MAP_X), self.get(MAP_Y)) {
            (Dimension::Partitions, Dimension::Partitions) => [Dimension::Partitions, Dimension::Indexes],
            (across, up) if across == up => [across, Dimension::Partitions],
            (across, up) => [across, up],
        }
    }

    /// The far corner of this schema's map. Every point on one map has the same, so moving it starts no new run.
    #[must_use]
    pub fn map_corner(&self) -> Scenario {
        let to_the_end = |corner: Scenario, along: Dimension| corner.with(along.key(), along.reach(self));
        self.map_dimensions().into_iter().fold(self.clone(), to_the_end)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MapAxis {
    pub key: String,
    pub label: String,
    /// The value in each column or row, rising.
    pub stops: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cell {
    /// Of each of the map's labs.
    pub outcomes: Vec<Outcome>,
    /// Of those that warn here, the one that began to first on the way from the smallest schema.
    pub first: Option<usize>,
}

impl Cell {
    pub fn warns(&self, lab: usize) -> bool {
        matches!(self.outcomes.get(lab), Some(Outcome::Cliff(severity)) if *severity >= Severity::Warning)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CliffMap {
    pub x: MapAxis,
    pub y: MapAxis,
    /// Their titles.
    pub labs: Vec<String>,
    /// Row by row, from the bottom. Until the map is finished, some have the verdicts of a smaller neighbour.
    pub cells: Vec<Cell>,
}

impl CliffMap {
    pub fn cell(&self, column: usize, row: usize) -> &Cell {
        &self.cells[row * self.x.stops.len() + column]
    }

    /// The labs that warn in a cell, the first of them first.
    pub fn warnings(&self, cell: &Cell) -> String {
        let others = (0..self.labs.len()).filter(|lab| cell.warns(*lab) && Some(*lab) != cell.first);
        let told = |lab: usize| format!("{} ({})", self.labs[lab], cell.outcomes[lab].label());
        cell.first.into_iter().chain(others).map(told).collect::<Vec<_>>().join(", ")
    }

    /// A head, and a row for each cell.
    pub fn table(&self) -> Vec<Vec<String>> {
        let mut rows =
            vec![vec![self.x.label.clone(), self.y.label.clone(), "Cliffs, the first met first".to_owned()]];
        for (column, x) in self.x.stops.iter().enumerate() {
            for (row, y) in self.y.stops.iter().enumerate() {
                rows.push(vec![whole(*x), whole(*y), self.warnings(self.cell(column, row))]);
            }
        }
        rows
    }

    fn first_met(&self, column: usize, row: usize) -> Option<usize> {
        let steps = column.max(row).max(1);
        let on_the_way = |lab: usize| {
            (0..=steps).filter(|step| self.cell(column * step / steps, row * step / steps).warns(lab)).count()
        };
        let warning = (0..self.labs.len()).filter(|lab| self.cell(column, row).warns(*lab));
        warning.rev().max_by_key(|lab| on_the_way(*lab))
    }
}

/// A cell to examine, and the width of the square that it stands for until a later pass.
struct Visit {
    column: usize,
    row: usize,
    stride: usize,
}

/// Fills a map from coarse to fine, one lab in one cell at a time.
pub struct Survey {
    labs: Vec<&'static dyn Runner>,
    inputs: Inputs,
    visits: Vec<Visit>,
    visited: usize,
    /// Of the cell in hand.
    outcomes: Vec<Outcome>,
    map: CliffMap,
}

impl Survey {
    pub(super) fn new(labs: &[&'static dyn Runner], inputs: &Inputs) -> Survey {
        let is_mapped = |lab: &&dyn Runner| !lab.info().shape_keys.is_empty() && !lab.info().runs_long();
        let labs: Vec<&dyn Runner> = labs.iter().copied().filter(is_mapped).collect();
        let [x, y] = inputs.scenario.map_dimensions().map(|along| MapAxis {
            key: along.link_name().to_owned(),
            label: along.label().to_owned(),
            stops: along.stops(along.reach(&inputs.scenario)),
        });
        let mut visits = Vec::new();
        for stride in (0..=COARSEST_STRIDE.ilog2()).rev().map(|power| 1 << power) {
            for row in (0..y.stops.len()).step_by(stride) {
                let is_new = |column: &usize| stride == COARSEST_STRIDE || (column | row) & stride != 0;
                let columns = (0..x.stops.len()).step_by(stride).filter(is_new);
                visits.extend(columns.map(|column| Visit { column, row, stride }));
            }
        }
        let titles = labs.iter().map(|lab| lab.info().title.to_owned()).collect();
        let map = CliffMap { x, y, labs: titles, cells: vec![Cell::default(); visits.len()] };
        // A cache of its own, since so many points would push out those of the charts.
        let inputs = Inputs { calibration: inputs.calibration.clone(), ..inputs.scenario.clone().into() };
        Survey { labs, inputs, visits, visited: 0, outcomes: Vec::new(), map }
    }

    /// What the lab's tile on the overview would say.
    fn verdict(&self, lab: &dyn Runner, Visit { column, row, .. }: &Visit) -> Outcome {
        let (info, [across, up]) = (lab.info(), self.inputs.scenario.map_dimensions());
        let shape = (self.inputs.scenario.with(across.key(), self.map.x.stops[*column]))
            .with(up.key(), self.map.y.stops[*row]);
        let scenario = (info.tile)(shape.at(Place::Lab(info)));
        // A lab that searches no further takes too long on a larger schema.
        let is_too_large = scenario.get(PARTITIONS) > info.chart.partitions_searched.max(USUAL_PARTITIONS);
        if is_too_large || scenario.validate_keys().is_err() || scenario.lacks().is_some() {
            return Outcome::NotExamined;
        }
        let grades = lab.grades(&self.inputs.of_shape(scenario));
        let worst = grades.iter().map(|grade| grade.severity).max().unwrap_or_default();
        Outcome::of(worst, grades.iter().all(|grade| grade.unexamined.is_none()))
    }

    /// False once the map is finished.
    pub fn step(&mut self) -> bool {
        let Some(visit) = self.visits.get(self.visited) else { return false };
        self.outcomes.push(self.verdict(self.labs[self.outcomes.len()], visit));
        if self.outcomes.len() == self.labs.len() {
            for row in self.map.cells.chunks_mut(self.map.x.stops.len()).skip(visit.row).take(visit.stride) {
                for cell in row.iter_mut().skip(visit.column).take(visit.stride) {
                    cell.outcomes.clone_from(&self.outcomes);
                }
            }
            self.outcomes.clear();
            self.visited += 1;
        }
        self.visited < self.visits.len()
    }

    /// None until the first pass has covered it.
    pub fn map(&self) -> Option<CliffMap> {
        if self.visits.get(self.visited).is_some_and(|visit| visit.stride == COARSEST_STRIDE) {
            return None;
        }
        let (mut map, columns) = (self.map.clone(), self.map.x.stops.len());
        for (place, cell) in map.cells.iter_mut().enumerate() {
            cell.first = self.map.first_met(place % columns, place / columns);
        }
        Some(map)
    }

    pub fn finish(mut self) -> CliffMap {
        while self.step() {}
        self.map().unwrap_or(self.map)
    }
}
