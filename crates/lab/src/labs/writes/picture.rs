//! The leaves of one index going dirty between two checkpoints.

use pgcliff_btree::{LeafHistory, Stretch, Wal};

use super::Writes;
use super::keys::*;
use super::plan::{Method, inserts};
use super::simulate::{StretchRun, Tally};
use crate::format::{bytes, counted, whole};
use crate::model::picture::{Frame, Part, Picture, Strip};
use crate::model::prelude::*;

const LEAVES_PER_STRIP: usize = 50;
/// The share of its place that a leaf takes. The rest sets it off from the next.
const LEAF_WIDTH: f64 = 0.8;
/// The statistical engine has no leaves to draw, so a copy of this size is run. It has about 200.
const ROWS_OF_A_COPY: u64 = 36_000;

const CLEAN: Tone = Tone::Grey;
const IMAGED: Tone = Tone::Stock;
const NEW: Tone = Tone::Green;
const RECORDS: Tone = Tone::Blue;

/// With as many inserts for each leaf as the real one has.
fn small_copy(params: &Params) -> Tally {
    let real = params.at_checkpoint();
    let scaled = |rows: u64| rows * ROWS_OF_A_COPY / real.rows;
    let checkpoint_at = scaled(real.checkpoint_at);
    let stretch = Stretch { bulk_rows: scaled(real.bulk_rows), checkpoint_at, rows: ROWS_OF_A_COPY, ..real };
    let mut run = StretchRun::new(stretch, Some(params.buffer_share()));
    while run.step() {}
    run.finish()
}

/// None while it is not there yet.
fn tone(leaf: &LeafHistory, inserts: u64) -> Option<Tone> {
    match (leaf.is_new, leaf.dirtied_by.is_some_and(|by| u64::from(by) <= inserts)) {
        (true, true) => Some(NEW),
        (true, false) => None,
        (false, true) => Some(IMAGED),
        (false, false) => Some(CLEAN),
    }
}

fn frame(tally: &Tally, inserts: u64, wal: &Wal, caption: String) -> Frame {
    let mut parts = Vec::new();
    let strips = tally.leaves.len().div_ceil(LEAVES_PER_STRIP);
    for (number, leaves) in tally.leaves.chunks(LEAVES_PER_STRIP).enumerate() {
        let label = match number {
            0 => "Lowest keys",
            _ if number + 1 == strips => "Highest keys",
            _ => "",
        };
        let mut strip = Strip::new(if strips == 1 { "Leaves" } else { label }, "");
        for (place, leaf) in leaves.iter().enumerate() {
            if let Some(tone) = tone(leaf, inserts) {
                strip.add(place as f64, place as f64 + LEAF_WIDTH, LEAVES_PER_STRIP as f64, tone);
            }
        }
        parts.push(Part::Strip(strip));
    }
    let mut log = Strip::new("WAL so far", bytes(wal.bytes()));
    log.add(0.0, wal.image_bytes, tally.wal.bytes(), IMAGED);
    log.add(wal.image_bytes, wal.bytes(), tally.wal.bytes(), RECORDS);
    parts.push(Part::Strip(log));
    Frame { caption, parts }
}

pub fn leaves_going_dirty(case: &Case<Writes>) -> Option<Picture> {
    let (params, tallies) = (&case.params, case.counts(Build::Stock));
    if params.indexes == 0 || inserts(&params.at_checkpoint()) == 0 {
        return None;
    }
    let copy = (params.method() == Method::Expected).then(|| small_copy(params));
    let tally = copy.as_ref().unwrap_or(&tallies[0]);
    let which = if params.method() == Method::RowByRow { "one index" } else { "a smaller copy of one index" };
    let (drawn, all) = (tally.leaves.len() as f64, tally.totals.leaves);
    let scope = if drawn < all {
        format!("This is {which}, with {} of its {} leaves.", whole(drawn as u64), whole(all as u64))
    } else {
        format!("This is {which}.")
    };
    let mut moments = tally.moments.clone();
    moments.dedup_by_key(|(inserts, _)| *inserts);
    let frames = moments.iter().map(|(inserts, wal)| {
        let state = match inserts {
            0 => "A checkpoint has just left every page clean.".to_owned(),
            _ => format!(
                "After {}: {}, and {} of WAL for each insert.",
                counted(*inserts as f64, "insert"),
                counted(wal.images, "image"),
                bytes(wal.bytes() / *inserts as f64)
            ),
        };
        frame(tally, *inserts, wal, format!("{state} {scope}"))
    });
    let legend = [
        (CLEAN, "Clean"),
        (IMAGED, "Logged whole"),
        (NEW, "New since the checkpoint"),
        (RECORDS, "Other records"),
    ];
    Some(Picture::new("Leaves going dirty", &legend, frames.collect()))
}
