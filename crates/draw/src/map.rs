//! The cliff map: cells in the colour of their first cliff, a line where each lab begins to warn, and the present schema.

use pgcliff_lab::format::Unit;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::model::map::CliffMap;
use pgcliff_lab::{Severity, Tone};

use crate::scene::{Pen, Point, Scene, text_width};
use crate::theme::Theme;

/// In the order of the map's labs. Any further one is in ink.
const TONES: [Tone; 7] =
    [Tone::Purple, Tone::Blue, Tone::Amber, Tone::Green, Tone::Sky, Tone::Stock, Tone::Grey];

/// Where a map's cells are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The bottom left corner.
    origin: Point,
    cell: Point,
    columns: usize,
    rows: usize,
}

impl Grid {
    /// The column and the row that are nearest to a pixel.
    pub fn cell_at(&self, (x, y): (f64, f64)) -> [usize; 2] {
        let (column, row) = ((x - self.origin.0) / self.cell.0, (self.origin.1 - y) / self.cell.1);
        [(column as usize).min(self.columns - 1), (row as usize).min(self.rows - 1)]
    }

    /// Whole numbers are the cells' corners.
    fn pixel(&self, column: f64, row: f64) -> Point {
        ((self.origin.0 + column * self.cell.0).round(), (self.origin.1 - row * self.cell.1).round())
    }
}

/// In cells from the axis's start. A stop is in the middle of its cell.
fn position(stops: &[u64], value: u64) -> f64 {
    let below = stops.iter().rposition(|stop| *stop <= value).unwrap_or(0);
    let past = stops
        .get(below + 1)
        .map(|next| value.saturating_sub(stops[below]) as f64 / (next - stops[below]) as f64);
    below as f64 + 0.5 + past.unwrap_or(0.0)
}

struct Painter<'a> {
    map: &'a CliffMap,
    theme: &'a Theme,
    grid: Grid,
    text: f64,
    scene: Scene,
}

impl Painter<'_> {
    fn colour(&self, lab: usize) -> u32 {
        TONES.get(lab).map_or(self.theme.ink, |tone| self.theme.tone(*tone))
    }

    fn cells(&mut self) {
        let grid = self.grid;
        for (place, cell) in self.map.cells.iter().enumerate() {
            let (column, row) = ((place % grid.columns) as f64, (place / grid.columns) as f64);
            let pen = match cell.first {
                Some(lab) if cell.outcomes[lab] == Outcome::Cliff(Severity::Critical) => {
                    Pen::new(self.colour(lab), 0.0).faded(0.5)
                }
                Some(lab) => Pen::new(self.colour(lab), 0.0).faded(0.2),
                None => Pen::new(self.theme.grid, 0.0).faded(0.4),
            };
            self.scene.rect(grid.pixel(column, row + 1.0), grid.pixel(column + 1.0, row), pen);
        }
    }

    /// Returns the middle of each piece, from the top down. A lab that warns from the start has its line on the axes.
    fn frontier(&mut self, lab: usize) -> Vec<Point> {
        let (grid, map, mut middles) = (self.grid, self.map, Vec::new());
        // Each lab's line is set off a little, so that two along one edge both show.
        let shift = (lab % 3) as f64 * 2.0 - 2.0;
        let corner = |column: usize, row: usize| {
            let (x, y) = grid.pixel(column as f64, row as f64);
            (x + shift, y - shift)
        };
        for place in (0..map.cells.len()).rev() {
            let (column, row) = (place % grid.columns, place / grid.columns);
            let (cell, warns) = (map.cell(column, row), map.cell(column, row).warns(lab));
            // A cliff does not end where its lab stops looking.
            if cell.outcomes.get(lab) == Some(&Outcome::NotExamined) {
                continue;
            }
            let to_the_left =
                (warns != (column > 0 && map.cell(column - 1, row).warns(lab))).then_some((column, row + 1));
            let below =
                (row > 0 && warns != map.cell(column, row - 1).warns(lab)).then_some((column + 1, row));
            for end in [to_the_left, below].into_iter().flatten() {
                let (from, to) = (corner(column, row), corner(end.0, end.1));
                self.scene.line(&[from, to], Pen::new(self.colour(lab), 1.6));
                middles.push(((from.0 + to.0) / 2.0, (from.1 + to.1) / 2.0));
            }
        }
        middles
    }

    /// On its line, at the highest place that no other label has taken.
    fn label(&mut self, lab: usize, middles: &[Point], taken: &mut Vec<(Point, f64)>) {
        let (title, grid, text) = (&self.map.labs[lab], self.grid, self.text);
        let (half, (right, top)) =
            (text_width(title, text) / 2.0 + 3.0, grid.pixel(grid.columns as f64, grid.rows as f64));
        let inside = |(x, y): &Point| {
            (x.max(grid.origin.0 + half).min(right - half), y.max(top + text).min(grid.origin.1 - text))
        };
        let is_free = |at: &Point| {
            taken.iter().all(|(other, width)| {
                (at.0 - other.0).abs() > half + width || (at.1 - other.1).abs() > 1.7 * text
            })
        };
        let Some(at) = middles.iter().map(inside).find(is_free).or(middles.last().map(inside)) else {
            return;
        };
        taken.push((at, half));
        self.scene.rect(
            (at.0 - half, at.1 - 0.7 * text),
            (at.0 + half, at.1 + 0.7 * text),
            Pen::new(self.theme.surface, 0.0),
        );
        self.scene.text(at, title, Pen::new(self.colour(lab), text).bold().aligned(0));
    }

    fn axes(&mut self) {
        let (grid, map, text, pen) = (self.grid, self.map, self.text, Pen::new(self.theme.muted, self.text));
        for (axis, is_across) in [(&map.x, true), (&map.y, false)] {
            let room = if is_across { grid.cell.0 / (2.6 * text) } else { grid.cell.1 / (1.8 * text) };
            for (place, stop) in axis.stops.iter().enumerate() {
                // Where not all fit, a logarithmic axis keeps its powers of ten.
                let is_round = if axis.stops.contains(&100) {
                    *stop == 10_u64.pow(stop.max(&1).ilog10())
                } else {
                    place % (1.0 / room).ceil().max(1.0) as usize == 0
                };
                let (x, y) = grid.pixel(place as f64 + 0.5, place as f64 + 0.5);
                let (at, align) =
                    if is_across { ((x, grid.origin.1 + text), 0) } else { ((grid.origin.0 - 6.0, y), -1) };
                if room >= 1.0 || is_round {
                    self.scene.text(at, Unit::Count.short(*stop as f64, 3), pen.aligned(align));
                }
            }
        }
        let (right, top) = grid.pixel(grid.columns as f64, grid.rows as f64);
        self.scene.text((right, grid.origin.1 + 2.3 * text), &map.x.label, pen.aligned(-1));
        self.scene.text((0.0, top - text), &map.y.label, pen);
    }
}

/// `point` is the present schema's value on each axis, and `text` the size of the letters.
pub fn map(map: &CliffMap, point: [u64; 2], theme: &Theme, size: (f64, f64), text: f64) -> (Scene, Grid) {
    let (columns, rows, origin) = (map.x.stops.len(), map.y.stops.len(), (3.0 * text, size.1 - 3.2 * text));
    let cell = ((size.0 - origin.0 - 4.0) / columns as f64, (origin.1 - 1.9 * text) / rows as f64);
    let grid = Grid { origin, cell, columns, rows };
    let mut painter = Painter { map, theme, grid, text, scene: Scene::new(size) };
    painter.cells();
    painter.axes();
    let frontiers: Vec<Vec<Point>> = (0..map.labs.len()).map(|lab| painter.frontier(lab)).collect();
    let mut taken = Vec::new();
    for (lab, middles) in frontiers.iter().enumerate() {
        painter.label(lab, middles, &mut taken);
    }
    let at = grid.pixel(position(&map.x.stops, point[0]), position(&map.y.stops, point[1]));
    painter.scene.dot(at, Pen::new(theme.surface, 0.75 * text));
    painter.scene.dot(at, Pen::new(theme.ink, 0.55 * text));
    (painter.scene, grid)
}
