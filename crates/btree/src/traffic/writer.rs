//! One index, row by row, up to a checkpoint and on from it.
//!
//! The WAL since a checkpoint depends only on the pages as they then were. What is in buffers depends on
//! all inserts before, but the clock forgets within a few turns. So the index grows unwatched, at the
//! engine's full speed, until shortly before the checkpoint.

use super::clock::{BufferShare, Clock};
use super::{Traffic, Wal};
use crate::engine::{Engine, Settings, Totals};
use crate::fast::Fast;
use crate::keys::KeyKind;
use crate::page::{LINE_POINTER, USABLE_BYTES};

/// The inserts that are watched before the checkpoint, for each buffer that the index can fill. After that
/// many, reads are within sampling noise of those of a run that is watched from its start.
const WARM_UP_PER_BUFFER: u64 = 10;

/// The inserts into one index between a checkpoint and some later row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub settings: Settings,
    /// The rows at CREATE INDEX, at the checkpoint and at the end. None is below the one before it.
    pub bulk_rows: u64,
    pub checkpoint_at: u64,
    pub rows: u64,
}

/// What has happened to a leaf since the checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeafHistory {
    /// Whether a split has made it since.
    pub is_new: bool,
    /// The insert, counted from 1, that made it or first changed it.
    pub dirtied_by: Option<u32>,
}

pub struct Writer {
    stretch: Stretch,
    share: BufferShare,
    index: Fast,
    watch_from: u32,
    /// None before the checkpoint.
    leaves_at_checkpoint: Option<usize>,
}

impl Writer {
    /// Builds the index on the bulk rows. The stretch must be small enough for [`Fast`].
    pub fn new(stretch: Stretch, share: BufferShare) -> Writer {
        let Stretch { settings, bulk_rows, checkpoint_at, .. } = stretch;
        let (_, largest) = settings.keys.kind.item_sizes();
        let least_used = u64::from(USABLE_BYTES * settings.fillfactor.min(50) / 100);
        let most_pages =
            (checkpoint_at * (u64::from(largest) + u64::from(LINE_POINTER))).div_ceil(least_used);
        let burst = if let KeyKind::GroupSeq { burst, .. } = settings.keys.kind { burst.into() } else { 1 };
        let warm_up = WARM_UP_PER_BUFFER * burst * most_pages.min(share.buffers.into());
        Writer {
            stretch,
            share,
            index: Fast::new(settings, bulk_rows as u32),
            watch_from: checkpoint_at.saturating_sub(warm_up).max(bulk_rows) as u32,
            leaves_at_checkpoint: None,
        }
    }

    pub fn rows(&self) -> u64 {
        self.index.rows().into()
    }

    /// Inserts rows until the table has `rows`, or the stretch ends.
    pub fn grow_to(&mut self, rows: u64) {
        let (rows, checkpoint_at) = (rows.min(self.stretch.rows) as u32, self.stretch.checkpoint_at as u32);
        self.index.grow_to(rows.min(self.watch_from));
        if self.index.traffic.is_none() && rows >= self.watch_from {
            let is_just_built = u64::from(self.watch_from) == self.stretch.bulk_rows;
            let start = if is_just_built { Clock::cold } else { Clock::warm };
            let upper = self.index.upper();
            let clock = start(self.share, upper.last_block);
            self.index.traffic = Some(Traffic::new(upper, self.index.leaf_blocks(), clock));
        }
        self.index.grow_to(rows.min(checkpoint_at));
        if let (Some(traffic), None, true) =
            (&mut self.index.traffic, self.leaves_at_checkpoint, rows >= checkpoint_at)
        {
            traffic.checkpoint();
            self.leaves_at_checkpoint = Some(traffic.leaf_blocks.len());
        }
        self.index.grow_to(rows);
    }

    fn since_checkpoint(&self) -> Option<&Traffic> {
        self.leaves_at_checkpoint.and(self.index.traffic.as_ref())
    }

    pub fn totals(&self) -> Totals {
        self.index.totals()
    }

    /// Since the checkpoint.
    pub fn wal(&self) -> Wal {
        self.since_checkpoint().map(|traffic| traffic.wal).unwrap_or_default()
    }

    /// The pages that were not in buffers, since the checkpoint.
    pub fn reads(&self) -> u64 {
        self.since_checkpoint().map_or(0, |traffic| traffic.clock.reads)
    }

    /// Whether any of the index's pages has had to leave the buffers. Until then each read is a page's first.
    pub fn has_evicted(&self) -> bool {
        self.since_checkpoint().is_some_and(|traffic| traffic.clock.has_evicted)
    }

    /// Each leaf, in key order. Empty before the checkpoint.
    pub fn leaves(&self) -> Vec<LeafHistory> {
        let (Some(traffic), Some(old)) = (&self.index.traffic, self.leaves_at_checkpoint) else {
            return Vec::new();
        };
        let history = |id: u32| {
            let page = traffic.pages[traffic.leaf_blocks[id as usize] as usize];
            LeafHistory { is_new: id as usize >= old, dirtied_by: Some(page.dirtied_by).filter(|by| *by > 0) }
        };
        self.index.upper().ids_in_order(0).into_iter().map(history).collect()
    }
}
