//! Results of recent runs. A report's answer, cliffs and curves ask for the same ones, and so does
//! the next report of a drag.

use std::cell::RefCell;
use std::collections::VecDeque;

const CAPACITY: usize = 1000;

/// The most recently used come first.
pub(crate) struct Memo<K, V>(RefCell<VecDeque<(K, V)>>);

impl<K: PartialEq, V: Copy> Memo<K, V> {
    pub const fn new() -> Self {
        Memo(RefCell::new(VecDeque::new()))
    }

    pub fn get(&self, key: K, run: impl FnOnce(&K) -> V) -> V {
        let mut known = self.0.borrow_mut();
        let found = known.iter().position(|entry| entry.0 == key).and_then(|place| known.remove(place));
        let value = found.map_or_else(|| run(&key), |entry| entry.1);
        known.truncate(CAPACITY - 1);
        known.push_front((key, value));
        value
    }
}
