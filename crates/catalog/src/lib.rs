//! PostgreSQL's catalogs and relation cache, simulated.

mod shape;
mod version;

pub use shape::{Shape, Tree};
pub use version::Version;
