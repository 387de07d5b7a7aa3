//! What the planner opens, compares and locks for one query on a tree of tables, from 9.6 on.

mod locks;
mod plan;
mod prune;
mod statistics;

pub use locks::{FastPath, GROUP_SLOTS, default_max_locks, locked_relations, prepared_runs};
pub use plan::{Layout, Planner, Query, Work};
pub use prune::{Probe, Route, route};
