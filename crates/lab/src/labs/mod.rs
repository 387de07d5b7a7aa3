//! The labs: a folder for each, and the registry that lists them.
//!
//! | File | Holds |
//! |---|---|
//! | `mod.rs` | what the lab is: its `Info`, and its `Lab`, which hands each step to one of the files below |
//! | `keys.rs` | its parameters, variants and metrics |
//! | `simulate.rs` | how it runs its mechanism, where that is more than one call |
//! | `price.rs` | from counts to figures, and from figures to a severity |
//! | `words.rs` | its answer, advice and panels |
//! | `picture.rs` | its mechanism in steps |
//! | `published.rs` | others' measurements, as markers |
//! | `query.rs` | its verdict on one of the user's own queries, which [`queries`] gathers |
//! | `script.rs` | the SQL that counts the same on a real server |
//!
//! A lab's module is public only where a fit or its own picture needs something from it.

pub mod allocator;
mod blocking;
pub(crate) mod connections;
pub(crate) mod locks;
pub(crate) mod maintenance;
pub mod planning;
pub mod queries;
mod registry;
pub mod restore;
pub mod shared;
pub mod splits;
pub mod upserts;
pub(crate) mod writes;

pub use registry::{DIRECTORY, REGISTRY, SCRIPTS, TILES, inserts, stalls};
