//! Every published figure and recording that a lab can express, beside that lab's result.
//!
//! Each lab has a file that says which figure is compared with which link, to what target, and which
//! of them are known to miss it.

mod group;
mod misses;
mod page;
mod sources;
mod target;

mod allocator;
mod blocking;
mod connections;
mod locks;
mod maintenance;
mod planning;
mod queries;
mod restore;
mod splits;
mod times;
mod upserts;
mod writes;

pub use group::{Comparison, Group};
pub use page::{markdown, panels};
pub use target::Target;

/// Each part takes up to a second or so.
pub const PARTS: [fn() -> Vec<Group>; 6] =
    [upserts::groups, restores, maintenance::reparenting, maintenance::operations, queries, indexes];

fn restores() -> Vec<Group> {
    [restore::groups(), times::restores(), blocking::groups()].into_iter().flatten().collect()
}

fn indexes() -> Vec<Group> {
    [splits::groups(), writes::groups()].into_iter().flatten().collect()
}

fn queries() -> Vec<Group> {
    [
        planning::groups(),
        times::groups(),
        queries::groups(),
        locks::groups(),
        connections::groups(),
        allocator::groups(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
