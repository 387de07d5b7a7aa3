//! A migration, and the traffic that it meets.

use crate::manager::Request;

pub type Nanoseconds = u64;

/// A migration that has failed so often is given up.
pub const MAX_ATTEMPTS: u64 = 400;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// Queries that keep coming, whether or not the earlier ones have been answered.
    pub streams: Vec<Stream>,
    /// It has its locks just before the migration starts, which is the worst case.
    pub long_query: Query,
    pub migration: Vec<Transaction>,
    pub retries: Retries,
    /// How long a session waits before it looks for a deadlock, which it does only once.
    pub deadlock_timeout: Nanoseconds,
    pub seed: u64,
}

/// Its locks are those of SELECT and of DML, so that no query conflicts with another.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// In the order in which it takes them, each on another relation.
    pub locks: Vec<Request>,
    /// From its last lock to its commit.
    pub duration: Nanoseconds,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub query: Query,
    /// One query arrives in each period, at a moment that the seed picks. At least 1.
    pub period: Nanoseconds,
}

/// It keeps its locks to its end. One that fails is run again from its start.
#[derive(Clone, Debug, PartialEq)]
pub struct Transaction {
    pub actions: Vec<Action>,
    /// It counts for each wait by itself.
    pub lock_timeout: Option<Nanoseconds>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Lock(Request),
    Work(Nanoseconds),
    /// Waits until those who hold a conflicting lock now have ended (`WaitForLockers`). It does not ask for the
    /// lock, so nobody queues behind it. That is the trick of the CONCURRENTLY forms.
    WaitForLockers(Request),
}

/// The pause after a failed attempt, which doubles with each further failure of the same transaction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retries {
    pub first_pause: Nanoseconds,
    pub longest_pause: Nanoseconds,
}

/// When the queries of a stream arrive. Each has its number, and finding one costs the same however many came
/// before it. That is why they are not a Poisson process.
#[derive(Clone, Copy)]
pub(crate) struct Arrivals {
    pub period: Nanoseconds,
    pub seed: u64,
}

impl Arrivals {
    pub fn time_of(self, number: u64) -> Nanoseconds {
        // An odd multiplier keeps the seeds of neighbouring queries far apart.
        let mut random = fastrand::Rng::with_seed(self.seed ^ number.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        number * self.period + random.u64(..) % self.period
    }

    /// How many have arrived up to and at `time`.
    pub fn count_by(self, time: Nanoseconds) -> u64 {
        let number = time / self.period;
        number + u64::from(self.time_of(number) <= time)
    }
}
