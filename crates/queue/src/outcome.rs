//! What a migration did to the traffic.

use crate::plan::Nanoseconds;

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// In the order of the plan's.
    pub streams: Vec<StreamOutcome>,
    /// The most queries that waited at a moment when the migration began to wait, or let go.
    pub most_waiting: u64,
    /// One more than the transactions that were run again.
    pub attempts: u64,
    /// The longest that one attempt kept queries out while it waited itself. Unlike a query's own wait, this
    /// does not hang on whether one happened to arrive.
    pub queued: Nanoseconds,
    /// The same while it worked.
    pub worked: Nanoseconds,
    /// From the migration's start to its end, or to when it was given up.
    pub duration: Nanoseconds,
    pub was_given_up: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StreamOutcome {
    pub blocked: u64,
    pub longest_wait: Nanoseconds,
    /// Those of `blocked` that failed with "deadlock detected".
    pub deadlocked: u64,
}

impl Outcome {
    pub fn longest_wait(&self) -> Nanoseconds {
        self.streams.iter().map(|stream| stream.longest_wait).max().unwrap_or(0)
    }

    pub fn blocked(&self) -> u64 {
        self.streams.iter().map(|stream| stream.blocked).sum()
    }

    pub fn deadlocked(&self) -> u64 {
        self.streams.iter().map(|stream| stream.deadlocked).sum()
    }
}
