//! The free chunks below the top of a heap.

use std::collections::BTreeSet;

/// An address and a size.
type Hole = (u64, u64);

#[derive(Clone, Default)]
pub(crate) struct Holes {
    by_size: BTreeSet<(u64, u64)>,
    by_address: BTreeSet<Hole>,
    /// Kept out of the sets, since a run of mallocs or frees mostly cuts or widens the same hole.
    newest: Option<Hole>,
}

impl Holes {
    pub fn add(&mut self, hole: Hole) {
        if let Some((address, size)) = self.newest.replace(hole) {
            self.by_size.insert((size, address));
            self.by_address.insert((address, size));
        }
    }

    fn remove(&mut self, hole: Hole) -> Hole {
        if self.newest.take_if(|newest| *newest == hole).is_none() {
            self.by_size.remove(&(hole.1, hole.0));
            self.by_address.remove(&hole);
        }
        hole
    }

    /// The smallest that has `size` bytes, and of those the lowest.
    pub fn take_best_fit(&mut self, size: u64) -> Option<Hole> {
        let newest = self.newest.filter(|hole| hole.1 >= size).map(|hole| (hole.1, hole.0));
        let best = self.by_size.range((size, 0)..).next().copied().into_iter().chain(newest).min()?;
        Some(self.remove((best.1, best.0)))
    }

    pub fn take_ending_at(&mut self, end: u64) -> Option<Hole> {
        let fits = |hole: &Hole| hole.0 + hole.1 == end;
        let older = || self.by_address.range(..(end, 0)).next_back().copied().filter(fits);
        Some(self.remove(self.newest.filter(fits).or_else(older)?))
    }

    pub fn take_starting_at(&mut self, start: u64) -> Option<Hole> {
        let fits = |hole: &Hole| hole.0 == start;
        let older = || self.by_address.range((start, 0)..).next().copied().filter(fits);
        Some(self.remove(self.newest.filter(fits).or_else(older)?))
    }
}
