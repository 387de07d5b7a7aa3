//! Why restoring a schema is quadratic.
//!
//! `pg_dump` (from 14 on) first creates every table on its own, with its NOT NULL and check
//! constraints, and then attaches the partitions. Each ATTACH looks for foreign keys onto its parent
//! by reading all of `pg_constraint`, which by then has nearly its final size. It finds none, because
//! foreign keys come last.
//!
//! [`Census::restore`] is the closed form of replaying such a dump. A property test holds it equal
//! to the replay.

use crate::catalog::Patches;
use crate::census::Census;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Tables,
    Attach,
    /// Primary keys, unique constraints and plain indexes.
    Indexes,
    IndexAttach,
    ForeignKeys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhaseWork {
    pub phase: Phase,
    /// The tables, indexes or keys that it makes or attaches.
    pub objects: u64,
    pub rows_inserted: u64,
    pub rows_after: u64,
    pub full_scans: u64,
    pub index_scans: u64,
    pub rows_examined: u64,
}

impl Census {
    pub fn restore(&self, patches: Patches) -> [PhaseWork; 5] {
        let own = self.constraints;
        let phases = [
            (Phase::Tables, self.tables, own.not_null + own.check),
            (Phase::Attach, self.partitions, 0),
            (Phase::Indexes, self.indexes, own.primary_key + own.unique + own.exclusion),
            (Phase::IndexAttach, self.attached_indexes, 0),
            (Phase::ForeignKeys, own.foreign_key, own.foreign_key + own.trigger),
        ];
        let mut rows_after = self.background.total();
        phases.map(|(phase, objects, rows_inserted)| {
            rows_after += rows_inserted;
            let lookups = if phase == Phase::Attach { objects } else { 0 };
            let (full_scans, index_scans) = if patches.confrelid_index { (0, lookups) } else { (lookups, 0) };
            PhaseWork {
                phase,
                objects,
                rows_inserted,
                rows_after,
                full_scans,
                index_scans,
                rows_examined: full_scans.saturating_mul(rows_after),
            }
        })
    }
}
