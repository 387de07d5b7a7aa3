//! What a wave of page splits does to the WAL, under each policy.
//!
//! A split logs the new half whole, and takes an image of the neighbour too. But it leaves two half-empty
//! pages, whose images are short. So the WAL swings with the leaves' fill as well as with their splits.

use pgcliff_btree::{Expected, Policy, Settings};

use super::Writes;
use super::keys::*;
use crate::format::{Unit, bytes, counted};
use crate::model::prelude::*;

const TITLE: &str = "A wave of splits, under each policy";
const POINTS: u64 = 80;
/// A smaller index has more chance in it than wave.
const FEWEST_ROWS: u64 = 200_000;
/// Each policy's, as in the lab that is about them.
const TONES: [Tone; 5] = [Tone::Stock, Tone::Amber, Tone::Green, Tone::Blue, Tone::Purple];

/// One index while it doubles twice.
#[derive(PartialEq)]
struct Span {
    settings: Settings,
    bulk_rows: u64,
    first: u64,
    last: u64,
    /// The inserts between two checkpoints.
    interval: u64,
}

/// One policy's intervals.
struct Course {
    /// The rows at the end of each, and its WAL per insert.
    points: Vec<(f64, f64)>,
    /// Of that, the records of splits.
    split_bytes: Vec<f64>,
}

impl Span {
    fn of(params: &Params) -> Span {
        let stretch = params.at_checkpoint();
        let rows = stretch.rows.max(FEWEST_ROWS);
        let (first, last) = (stretch.bulk_rows.max(rows / 2), 2 * rows);
        let interval = params.checkpoint_rows.min((last - first) / POINTS);
        let settings = Settings { policy: Policy::Stock, ..params.index };
        Span { settings, bulk_rows: stretch.bulk_rows, first, last, interval }
    }

    fn course(&self, policy: Policy) -> Option<Course> {
        let mut index = Expected::new(Settings { policy, ..self.settings }, self.bulk_rows)?;
        let mut course = Course { points: Vec::new(), split_bytes: Vec::new() };
        for point in 0..POINTS {
            let start = self.first + (self.last - self.first) / POINTS * point;
            index.grow_to(start);
            index.checkpoint();
            index.grow_to(start + self.interval);
            let (wal, inserts) = (index.wal(), self.interval as f64);
            course.points.push(((start + self.interval) as f64, wal.bytes() / inserts));
            course.split_bytes.push(wal.split_bytes / inserts);
        }
        Some(course)
    }
}

impl Course {
    fn row(&self, policy: Policy) -> Vec<String> {
        let all: Vec<f64> = self.points.iter().map(|(_, wal)| *wal).collect();
        let mean = |values: &[f64]| values.iter().sum::<f64>() / POINTS as f64;
        let highest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        let cells =
            [mean(&all), highest(&all), mean(&self.split_bytes), highest(&self.split_bytes)].map(bytes);
        [policy.label().to_owned()].into_iter().chain(cells).collect()
    }

    fn series(&self, policy: Policy) -> Series {
        let basis = if policy == Policy::Stock { Basis::Modelled } else { Basis::Reconstructed };
        Series {
            label: policy.label().to_owned(),
            variant: policy.link_name().to_owned(),
            tone: TONES[policy.position()],
            ghost: false,
            points: self.points.iter().map(|&(rows, value)| (rows, Figure { value, basis })).collect(),
        }
    }
}

/// A chart and a table, for uniformly random keys.
pub fn panels(case: &Case<Writes>) -> Vec<Panel> {
    let courses = case.remembered(Span::of(&case.params), |span| {
        Policy::ALL.into_iter().filter_map(|policy| Some((policy, span.course(policy)?))).collect::<Vec<_>>()
    });
    if courses.is_empty() {
        return Vec::new();
    }
    let span = Span::of(&case.params);
    let axis = |key: &str, label: &str, unit| Axis {
        key: key.to_owned(),
        label: label.to_owned(),
        unit,
        log: false,
    };
    let chart = Chart {
        x: axis(ROWS.name(), "Rows in one index", Unit::Count),
        y: axis(WAL_PER_INSERT.key, WAL_PER_INSERT.label, WAL_PER_INSERT.unit),
        domain: (span.first as f64, span.last as f64),
        series: courses.iter().map(|(policy, course)| course.series(*policy)).collect(),
        ..Chart::default()
    };
    let text = format!(
        "One index as it grows to twice its size, in statistical mode, with {} between checkpoints. A split logs \
         half a page, and an image of its neighbour; the half-empty leaves after it have short images.",
        counted(span.interval as f64, "insert")
    );
    let chart = Panel { title: TITLE.to_owned(), text, basis: None, body: Body::Chart(Box::new(chart)) };
    let table = Panel::table(
        "The policies' WAL side by side",
        "For each insert, over the same growth.",
        &["Policy", "Mean", "Highest", "Splits' records, mean", "Highest"],
        courses.iter().map(|(policy, course)| course.row(*policy)).collect(),
    );
    [chart, table].map(|panel| panel.on(Basis::Reconstructed)).into()
}
