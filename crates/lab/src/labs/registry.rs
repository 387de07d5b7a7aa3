//! Every lab, in the order in which they are shown. A line here gives a lab its link, its help, its
//! controls, its page, its tile and its say in an import.

pub use super::blocking::stalls;
// The labs that have a say on the user's own queries.
pub(super) use super::connections::query as query_connections;
pub(super) use super::locks::query as query_locks;
pub(super) use super::planning::query as query_planning;
pub use super::writes::inserts;
use crate::model::registry::register;

register! {
    super::upserts::Upserts,
    super::planning::Planning,
    super::locks::Locks,
    super::connections::Connections,
    super::allocator::Allocator,
    super::maintenance::Maintenance,
    super::blocking::Blocking,
    super::restore::Restore,
    super::splits::Splits,
    super::writes::Writes,
}
