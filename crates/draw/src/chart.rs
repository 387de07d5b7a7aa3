//! The one chart: lines labelled at their ends, published markers, and cliffs.

use pgcliff_lab::columns::wrap;
use pgcliff_lab::{Basis, Chart, Series, Severity, Tone};

use crate::scale::Scale;
use crate::scene::{Pen, Point, Scene, text_width};
use crate::theme::Theme;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    /// For the overview: fewer labels.
    pub compact: bool,
    /// The y range to keep, so that the axis holds still during a drag.
    pub hold: Option<(f64, f64)>,
    /// The size of text, if not the page's.
    pub text: Option<f64>,
}

/// Where a chart's values lie on its scene.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Plot {
    pub x: Scale,
    pub y: Scale,
    /// Where 0 is drawn. On a logarithmic axis that is a line of its own below the rest.
    pub zero: f64,
}

impl Plot {
    pub fn at(&self, x: f64, y: f64) -> Point {
        (self.x.pixel(x), if y <= 0.0 { self.zero } else { self.y.pixel(y).max(self.y.pixels.1 - 2.0) })
    }

    pub(crate) fn draw_axes(&self, scene: &mut Scene, theme: &Theme, size: f64, x_label: &str) {
        let (label, (left, right)) = (Pen::new(theme.muted, size), self.x.pixels);
        let zero = (self.zero > self.y.pixels.0).then(|| (0.0, "0".to_owned()));
        for (value, text) in self.y.ticks(3.6 * size).into_iter().chain(zero) {
            let y = self.at(0.0, value).1.round() + 0.5;
            scene.line(&[(left, y), (right, y)], Pen::new(theme.grid, 1.0));
            scene.text((left - 7.0, y), text, label.aligned(-1));
        }
        let base = self.zero.round() + 0.5;
        scene.line(&[(left, base), (right, base)], Pen::new(theme.muted, 1.0).faded(0.6));
        for (value, text) in self.x.ticks(5.0 * size) {
            let x = self.x.pixel(value).round() + 0.5;
            scene.line(&[(x, base), (x, base + 4.0)], Pen::new(theme.muted, 1.0).faded(0.6));
            scene.text(
                (x.min(scene.size.0 - text_width(&text, size) / 2.0), base + 1.2 * size),
                text,
                label.aligned(0),
            );
        }
        scene.text(((left + right) / 2.0, base + 2.6 * size), x_label, label.aligned(0));
    }
}

fn end_label(series: &Series, narrow: bool) -> Vec<String> {
    let label = if series.ghost { format!("Pinned: {}", series.label) } else { series.label.clone() };
    wrap(&label, if narrow { 12 } else { 24 })
}

pub fn chart(chart: &Chart, theme: &Theme, (width, height): (f64, f64), options: Options) -> (Scene, Plot) {
    let narrow = width < 520.0;
    let size = options.text.unwrap_or(if narrow { 11.0 } else { 12.0 });
    let series: Vec<&Series> = chart.series.iter().filter(|series| !series.points.is_empty()).collect();
    let values = || {
        let markers = chart
            .markers
            .iter()
            .flat_map(|marker| [marker.at.1, marker.range.map_or(marker.at.1, |range| range.1)]);
        series.iter().flat_map(|series| &series.points).map(|point| point.1.value).chain(markers)
    };
    let range = values()
        .filter(|value| *value > 0.0)
        .fold((f64::MAX, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
    let range = options
        .hold
        .filter(|_| range.1 > 0.0)
        .map_or(range, |held| (if chart.y.log { held.0.min(range.0) } else { 0.0 }, held.1.max(range.1)));

    let zero = height - 3.4 * size;
    let floor = zero
        - if chart.y.log && range.1 > 0.0 && values().any(|value| value <= 0.0) { 1.6 * size } else { 0.0 };
    let y = Scale::around(range, (floor, size), chart.y.log, chart.y.unit, 3.6 * size);
    // The margin follows the data only where a label would be cut, so that the plot stays put while it changes.
    let usual = size * if chart.y.unit == pgcliff_lab::format::Unit::Count { 3.2 } else { 4.4 } + 6.0;
    let left = y.ticks(3.6 * size).iter().map(|(_, text)| text_width(text, size) + 8.0).fold(usual, f64::max);
    let labels =
        series.iter().flat_map(|series| end_label(series, narrow)).map(|line| text_width(&line, size) * 1.16);
    let right = width - labels.fold(4.0 * size, f64::max) - 10.0;
    let plot = Plot {
        x: Scale {
            domain: chart.domain,
            pixels: (left, right.max(left + 20.0)),
            log: chart.x.log,
            unit: chart.x.unit,
        },
        y,
        zero,
    };

    let mut scene = Scene::new((width, height));
    plot.draw_axes(&mut scene, theme, size, &chart.x.label);
    let cliff_labels = draw_cliffs(&mut scene, chart, &plot, theme, size, options.compact);
    for series in series.iter().rev() {
        draw_series(&mut scene, series, &plot, theme, size / 6.0);
    }
    if let Some(x) = chart.current.filter(|x| (chart.domain.0..=chart.domain.1).contains(x)) {
        scene.line(&[(plot.x.pixel(x), size), (plot.x.pixel(x), zero)], Pen::new(theme.ink, 1.0).faded(0.35));
        for (series, figure) in series
            .iter()
            .rev()
            .filter(|series| !series.ghost)
            .filter_map(|series| Some((series, series.at(x)?)))
        {
            scene.dot(plot.at(x, figure.value), Pen::new(theme.surface, 0.45 * size));
            scene.dot(plot.at(x, figure.value), Pen::new(theme.tone(series.tone), 0.32 * size));
        }
    }
    scene.place(cliff_labels, (0.0, 0.0));
    draw_markers(&mut scene, chart, &plot, theme, size);
    draw_end_labels(&mut scene, &series, &plot, theme, size, narrow);
    if series.is_empty() {
        scene.text(
            ((left + right) / 2.0, zero / 2.0),
            "Nothing to plot here",
            Pen::new(theme.muted, size).aligned(0),
        );
    }
    (scene, plot)
}

fn draw_series(scene: &mut Scene, series: &Series, plot: &Plot, theme: &Theme, width: f64) {
    let visible: Vec<_> =
        series.points.iter().filter(|point| (plot.x.domain.0..=plot.x.domain.1).contains(&point.0)).collect();
    let pen = Pen::new(theme.tone(series.tone), if series.ghost { 0.7 * width } else { width });
    let is_faint = |i: usize| visible[i..=i + 1].iter().any(|point| point.1.basis == Basis::Extrapolated);
    let mut start = 0;
    while start + 1 < visible.len() {
        let end =
            (start..visible.len() - 1).find(|i| is_faint(*i) != is_faint(start)).unwrap_or(visible.len() - 1);
        let points: Vec<Point> =
            visible[start..=end].iter().map(|point| plot.at(point.0, point.1.value)).collect();
        // A dash on a jagged line only looks like more noise.
        let dash = if visible.len() > 120 { &[] } else { Theme::dash(series.tone) };
        scene.dashed(
            &points,
            pen.faded(if series.ghost {
                0.3
            } else if is_faint(start) {
                0.55
            } else {
                1.0
            }),
            dash,
        );
        start = end;
    }
    if let [only] = visible[..] {
        scene.dot(plot.at(only.0, only.1.value), pen);
    }
}

/// Where the label of a line at `x` starts, and whether that is before the line. With too little room
/// it crosses the line, since the curves' names stand to the right of the plot.
fn beside(x: f64, length: f64, (left, right): (f64, f64)) -> (f64, bool) {
    let before = x - 5.0 - left >= length.min(right - x - 5.0);
    let start = if before { x - 5.0 - length } else { x + 5.0 };
    (start.min(right - length).max(0.0), before)
}

/// Returns the labels, to go on top of everything else.
fn draw_cliffs(
    scene: &mut Scene,
    chart: &Chart,
    plot: &Plot,
    theme: &Theme,
    size: f64,
    compact: bool,
) -> Scene {
    let mut labels = Scene::new(scene.size);
    let shown = chart.cliffs.iter().filter(|cliff| !compact || cliff.severity >= Severity::Warning);
    // Costs rise to the right, so the free corner is left of a line, and the last one's label goes highest.
    let shown: Vec<_> = shown.take(if compact { 1 } else { usize::MAX }).collect();
    for (row, cliff) in shown.into_iter().rev().enumerate() {
        let rgb = if cliff.severity >= Severity::Warning { theme.tone(Tone::Amber) } else { theme.muted };
        let (x, y) = (plot.x.pixel(cliff.at).round() + 0.5, size * (1.8 + 1.3 * row as f64));
        scene.dashed(&[(x, y - 0.6 * size), (x, plot.zero)], Pen::new(rgb, 1.0).faded(0.8), &[3.0, 4.0]);
        let (pen, length) = (Pen::new(rgb, size - 1.0), text_width(&cliff.label, size - 1.0));
        let (start, before) = beside(x, length, plot.x.pixels);
        labels.rect(
            (start, y - 0.5 * size),
            (start + length, y + 0.5 * size),
            Pen::new(theme.surface, 0.0).faded(0.8),
        );
        labels.text(
            (if before { start + length } else { start }, y),
            &cliff.label,
            pen.aligned(if before { -1 } else { 1 }),
        );
    }
    labels
}

fn draw_markers(scene: &mut Scene, chart: &Chart, plot: &Plot, theme: &Theme, size: f64) {
    for marker in &chart.markers {
        let ((x, y), pen, r) =
            (plot.at(marker.at.0, marker.at.1), Pen::new(theme.tone(marker.tone), size / 8.0), size / 2.0);
        if let Some((low, high)) = marker.range {
            let ends = [low, high].map(|value| plot.at(0.0, value).1);
            scene.line(&ends.map(|y| (x, y)), pen);
            ends.into_iter().for_each(|y| scene.line(&[(x - 0.6 * r, y), (x + 0.6 * r, y)], pen));
        }
        scene.line(&[(x, y - r), (x + r, y), (x, y + r), (x - r, y), (x, y - r), (x + r, y)], pen);
        let before = x + text_width(&marker.label, size) + 12.0 > plot.x.pixels.1;
        scene.text(
            (if before { plot.x.pixels.1 } else { x + r }, y + 2.6 * size),
            &marker.label,
            Pen::new(pen.rgb, size - 1.0).aligned(if before { -1 } else { 1 }),
        );
    }
}

fn draw_end_labels(
    scene: &mut Scene,
    series: &[&Series],
    plot: &Plot,
    theme: &Theme,
    size: f64,
    narrow: bool,
) {
    let line_height = 1.15 * size;
    let end = |series: &Series| {
        series
            .points
            .iter()
            .rfind(|point| point.0 <= plot.x.domain.1)
            .map_or(plot.zero, |point| plot.at(point.0, point.1.value).1)
    };
    let mut labels: Vec<(f64, Vec<String>, &Series)> = Vec::new();
    for series in series {
        let place = labels.partition_point(|label| label.0 <= end(series) + 0.005);
        labels.insert(place, (end(series), end_label(series, narrow), *series));
    }
    // Each label's top: pushed down past the one above, then up to stay above the one below.
    let height = |lines: &[String]| lines.len() as f64 * line_height + 2.0;
    let mut edge = 0.0_f64;
    for (top, lines, _) in &mut labels {
        *top = edge.max(*top - height(lines) / 2.0);
        edge = *top + height(lines);
    }
    edge = plot.zero + 0.6 * size;
    for (top, lines, series) in labels.iter().rev() {
        edge = top.min(edge - height(lines));
        let pen = if series.ghost {
            Pen::new(theme.muted, size)
        } else {
            Pen::new(theme.tone(series.tone), size).bold()
        };
        for (number, line) in lines.iter().enumerate() {
            scene.text((plot.x.pixels.1 + 8.0, edge + 1.0 + line_height * (number as f64 + 0.5)), line, pen);
        }
    }
}

#[cfg(test)]
mod tests {
    use pgcliff_lab::Figure;
    use pgcliff_lab::format::Unit;

    use super::*;

    #[test]
    fn every_label_of_the_y_axis_fits_its_margin() {
        for unit in [Unit::Count, Unit::Seconds, Unit::Bytes] {
            for (power, log) in (-3..14).flat_map(|power| [(power, false), (power, true)]) {
                let figure = Figure { value: 1.3 * 10_f64.powi(power), basis: Basis::Exact };
                let series = vec![Series { points: vec![(1.0, figure)], ..Series::default() }];
                let mut data = Chart { domain: (0.0, 2.0), series, ..Chart::default() };
                (data.y.unit, data.y.log) = (unit, log);
                let (_, plot) = chart(&data, &Theme::LIGHT, (800.0, 400.0), Options::default());
                for (_, text) in plot.y.ticks(3.6 * 12.0) {
                    assert!(text_width(&text, 12.0) + 7.0 <= plot.x.pixels.0, "{text}");
                }
            }
        }
    }

    #[test]
    fn a_cliffs_label_ends_within_a_narrow_plot() {
        for x in 40..=220 {
            let (start, _) = super::beside(f64::from(x), 150.0, (40.0, 220.0));
            assert!((0.0..=70.0).contains(&start), "{x}: {start}");
        }
    }
}
