//! Why a statement of a millisecond can stop an application for a minute.
//!
//! Queries take weak locks, which never conflict with each other. DDL takes strong ones, and so has to wait
//! for the queries that are running. The queue is fair: while the DDL waits, every new query that conflicts
//! with it waits too. So the slowest query in the system sets the stall of all the fast ones.
//!
//! - [`LockManager`] is the queue itself: who is granted a lock, who waits, and for whom.
//! - [`Plan`] describes a migration and the traffic around it.
//! - [`Simulation`] plays one against the other, and gives an [`Outcome`].
//!
//! Durations are inputs. Nothing here knows what a scan costs, or what SQL asks for which lock.

mod cohort;
mod manager;
mod outcome;
mod plan;
mod simulation;

pub use manager::{Acquired, Blocker, LockManager, Relation, Request, Session};
pub use outcome::{Outcome, StreamOutcome};
pub use plan::{Action, MAX_ATTEMPTS, Nanoseconds, Plan, Query, Retries, Stream, Transaction};
pub use simulation::{Activity, Simulation};
