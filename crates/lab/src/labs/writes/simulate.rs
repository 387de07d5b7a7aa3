//! Running one index through each stretch of inserts, a few milliseconds at a time.

use pgcliff_btree::{BufferShare, Expected, HotSet, LeafHistory, Stretch, Totals, Wal, Writer};

use super::keys::Params;
use super::plan::{Leg, Method, inserts, sample_of};
use crate::model::lab::Simulation;

/// Rows between two looks at the clock.
const ROWS_PER_STEP: u64 = 40_000;
/// The statistical engine's reads are summed over this many parts of an interval.
const PARTS: u64 = 8;
/// What is kept for the picture.
const MOMENTS: u64 = 12;
const DRAWN_LEAVES: usize = 200;

#[derive(Clone, PartialEq)]
pub struct Setup {
    pub stretches: Vec<Stretch>,
    /// None in the statistical engine, where one run serves for any buffers.
    pub share: Option<BufferShare>,
}

impl Setup {
    pub fn of(params: &Params) -> Setup {
        let method = params.method();
        let run = |leg: &Leg| if method == Method::Sample { sample_of(&leg.stretch) } else { leg.stretch };
        Setup {
            stretches: params.legs().iter().map(run).collect(),
            share: (method != Method::Expected).then(|| params.buffer_share()),
        }
    }
}

/// Some of an interval's inserts, with the pages that they want.
pub struct Part {
    pub from: u64,
    pub to: u64,
    pub hot_set: HotSet,
}

/// What the inserts of one stretch did to one index.
#[derive(Default)]
pub struct Tally {
    pub wal: Wal,
    /// At its end.
    pub totals: Totals,
    /// These are of a run row by row.
    pub reads: u64,
    pub has_evicted: bool,
    /// The inserts since the checkpoint, and the WAL by then.
    pub moments: Vec<(u64, Wal)>,
    /// Evenly spaced in key order, with the first and the last.
    pub leaves: Vec<LeafHistory>,
    /// This is of the statistical engine.
    pub parts: Vec<Part>,
}

impl Tally {
    pub fn heap_bytes(&self) -> usize {
        /// A generous guess at a hot set's classes.
        const PART_BYTES: usize = 1000;
        size_of_val(&*self.moments) + size_of_val(&*self.leaves) + self.parts.len() * PART_BYTES
    }
}

enum Index {
    Exact(Box<Writer>),
    Expected(Box<Expected>),
}

/// One stretch on its way.
pub struct StretchRun {
    stretch: Stretch,
    index: Index,
    rows: u64,
    tally: Tally,
}

impl StretchRun {
    pub fn new(stretch: Stretch, share: Option<BufferShare>) -> StretchRun {
        let index = match share {
            Some(share) => Index::Exact(Box::new(Writer::new(stretch, share))),
            None => Index::Expected(Box::new(
                Expected::new(stretch.settings, stretch.bulk_rows).expect("the keys are uniformly random"),
            )),
        };
        StretchRun { stretch, index, rows: stretch.bulk_rows, tally: Tally::default() }
    }

    /// False once it has ended.
    pub fn step(&mut self) -> bool {
        let (Stretch { checkpoint_at, .. }, inserts) = (self.stretch, inserts(&self.stretch));
        let tally = &mut self.tally;
        match &mut self.index {
            Index::Exact(index) => {
                // Most happens soon after the checkpoint, so the moments lie closer there.
                let number = tally.moments.len() as u64;
                let moment = (inserts * number.pow(3)).div_ceil(MOMENTS.pow(3));
                self.rows = (self.rows + ROWS_PER_STEP).min(checkpoint_at + moment);
                index.grow_to(self.rows);
                if self.rows == checkpoint_at + moment {
                    tally.moments.push((moment, index.wal()));
                }
                tally.moments.len() as u64 <= MOMENTS
            }
            Index::Expected(index) if self.rows < checkpoint_at => {
                // Its work goes with the ratio of the sizes, not with their difference.
                self.rows = (self.rows + ROWS_PER_STEP + self.rows / 2).min(checkpoint_at);
                index.grow_to(self.rows);
                true
            }
            Index::Expected(index) => {
                if tally.parts.is_empty() {
                    index.checkpoint();
                }
                let (from, to) =
                    (self.rows, checkpoint_at + inserts * (tally.parts.len() as u64 + 1) / PARTS);
                index.grow_to(from.midpoint(to));
                tally.parts.push(Part { from, to, hot_set: index.hot_set() });
                index.grow_to(to);
                self.rows = to;
                (tally.parts.len() as u64) < PARTS
            }
        }
    }

    pub fn finish(self) -> Tally {
        match self.index {
            Index::Exact(index) => {
                let all = index.leaves();
                let drawn = all.len().min(DRAWN_LEAVES);
                let leaves =
                    (0..drawn).map(|place| all[place * (all.len() - 1) / (drawn - 1).max(1)]).collect();
                let (reads, has_evicted) = (index.reads(), index.has_evicted());
                Tally { wal: index.wal(), totals: index.totals(), reads, has_evicted, leaves, ..self.tally }
            }
            Index::Expected(index) => Tally { wal: index.wal(), totals: index.totals(), ..self.tally },
        }
    }
}

/// A setup's stretches in turn.
pub struct Inserter {
    setup: Setup,
    current: Option<StretchRun>,
    tallies: Vec<Tally>,
}

impl Inserter {
    pub fn new(setup: &Setup) -> Inserter {
        Inserter { setup: setup.clone(), current: None, tallies: Vec::new() }
    }
}

impl Simulation<Vec<Tally>> for Inserter {
    fn step(&mut self) -> bool {
        let Some(stretch) = self.setup.stretches.get(self.tallies.len()) else { return false };
        if !self.current.get_or_insert_with(|| StretchRun::new(*stretch, self.setup.share)).step() {
            self.tallies.extend(self.current.take().map(StretchRun::finish));
        }
        self.tallies.len() < self.setup.stretches.len()
    }

    fn progress(&self) -> f32 {
        let current = self.current.as_ref().map_or(0.0, |run| run.rows as f32 / run.stretch.rows as f32);
        (self.tallies.len() as f32 + current) / self.setup.stretches.len() as f32
    }

    fn counts_so_far(&self) -> &Vec<Tally> {
        &self.tallies
    }

    fn finish(self: Box<Self>) -> Vec<Tally> {
        self.tallies
    }
}
