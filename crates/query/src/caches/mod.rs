//! What statements leave in a backend's caches.
//!
//! Whatever a statement locks it also opens, so its locks tell most of it. [`Touched`] adds the rest: whose statistics
//! the planner looks at, which partition constraints are built, and what a generic plan would hold. `pgcliff-memory`
//! has the size of each entry, and [`Backend`] remembers which are there already.
//!
//! Statistics hang on the data. A table that was never analysed has no row count to go by, so the planner works one out
//! from the widths of *all* its columns (`get_rel_data_width`), and caches that none has statistics. Of an analysed
//! table it reads only the columns that the query names, but each of those rows is ten times as large.

mod access;
mod entries;
mod expressions;
mod touched;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use pgcliff_catalog::{Catalog, Name, Oid};
use pgcliff_memory::caches::Load;

pub use touched::Touched;

use crate::locks::OidSet;
use crate::settings::Settings;
use entries::Entries;
use touched::{Columns, Scanned};

/// Measured: the `pg_statistic` row of an 8-byte column with a full histogram. Strings take several times that.
const USUAL_STATISTICS_BYTES: u64 = 1000;

/// What ANALYZE has found. By default it has never run.
#[derive(Clone, Default)]
pub struct Statistics {
    /// The tables that it has seen, and those of them that had rows.
    analysed: OidSet,
    filled: OidSet,
    /// Stands for all tables, if it is set. Zero is for tables that were never analysed.
    row_bytes: Option<u64>,
}

impl Statistics {
    /// Takes note of a table's `reltuples`.
    pub fn note(&mut self, table: Oid, rows: u64) {
        self.analysed.insert(table);
        if rows > 0 {
            self.filled.insert(table);
        }
    }

    /// Takes every column of every table to have a row of so many bytes.
    pub fn suppose(&mut self, row_bytes: u64) {
        self.row_bytes = Some(row_bytes);
    }

    /// Whether any table is taken to have statistics.
    pub fn exist(&self) -> bool {
        self.row_bytes.map_or(self.filled.len() > 0, |bytes| bytes > 0)
    }

    fn is_analysed(&self, table: Oid) -> bool {
        self.row_bytes.map_or_else(|| self.analysed.contains(table), |bytes| bytes > 0)
    }

    fn row_of(&self, table: Oid) -> Option<u64> {
        self.row_bytes.or(self.filled.contains(table).then_some(USUAL_STATISTICS_BYTES))
    }
}

/// The caches of one connection.
#[derive(Clone, Default)]
pub struct Backend {
    load: Load,
    opened: OidSet,
    named: OidSet,
    constrained: OidSet,
    joined: OidSet,
    changed: OidSet,
    /// Tables that were never analysed, and the columns that were read of the others.
    estimated: OidSet,
    statistics: HashMap<Oid, Columns>,
    sequences: HashSet<(Oid, Oid)>,
    key_queries: HashSet<(Oid, Name)>,
    key_plans: HashSet<(Oid, Name)>,
}

impl Backend {
    /// All that it has loaded. The user's prepared statements are not among it.
    pub fn load(&self) -> Load {
        self.load.in_backend()
    }
}

/// Runs statements on backends of one database. It keeps each relation's size, so make one and use it for all of them.
pub struct Caches {
    entries: Entries,
    pub statistics: Statistics,
}

impl Caches {
    pub fn new(catalog: Rc<Catalog>, settings: Settings) -> Caches {
        Caches { entries: Entries::new(catalog, settings), statistics: Statistics::default() }
    }

    /// What a new connection loads for one run.
    pub fn first_run(&mut self, touched: &Touched) -> Load {
        let mut backend = Backend::default();
        self.run(&mut backend, touched);
        backend.load()
    }

    pub fn run(&mut self, backend: &mut Backend, touched: &Touched) {
        let (entries, mut load) = (&mut self.entries, Load::default());
        let sizes = entries.sizes;
        for oid in touched.opened.iter().filter(|oid| backend.opened.insert(**oid)) {
            load += entries.opened(*oid);
        }
        for oid in touched.constrained.iter().filter(|oid| backend.constrained.insert(**oid)) {
            load += entries.constraint(*oid);
        }
        for oid in touched.joined.iter().filter(|oid| backend.joined.insert(**oid)) {
            load += entries.foreign_keys(*oid);
        }
        load += sizes.name() * touched.named.iter().filter(|oid| backend.named.insert(**oid)).count() as u64;
        load += sizes.sequence()
            * touched.sequences.iter().filter(|key| backend.sequences.insert(**key)).count() as u64;
        for (key, table) in &touched.key_queries {
            if backend.key_queries.insert(key.clone()) {
                load += sizes.key_query();
            }
            if touched.is_generic && backend.key_plans.insert(key.clone()) {
                load += sizes.generic_plan(&[*table]);
            }
        }
        backend.load += load;
        touched.scanned.iter().for_each(|scanned| self.estimate(backend, scanned));
    }

    fn estimate(&mut self, backend: &mut Backend, scanned: &Scanned) {
        let sizes = self.entries.sizes;
        let (mut missing, mut changed) = (0, 0);
        for table in scanned.tables.iter().copied() {
            changed += u64::from(scanned.is_changed && backend.changed.insert(table));
            if self.statistics.is_analysed(table) {
                let new = backend.statistics.entry(table).or_default().add(scanned.columns);
                backend.load += sizes.statistic(self.statistics.row_of(table)) * new;
            } else if backend.estimated.insert(table) {
                missing += self.entries.widths(table);
            }
        }
        backend.load += sizes.statistic(None) * missing + sizes.publications() * changed;
    }

    /// What the statement keeps if it is prepared. That includes its generic plan, if `touched` is of one.
    pub fn prepared(&self, touched: &Touched) -> Load {
        let sizes = self.entries.sizes;
        let plan = if touched.is_generic { sizes.generic_plan(&touched.planned) } else { Load::default() };
        sizes.statement(&touched.planned) + plan
    }

    /// A connection that has read every table in full.
    pub fn of_every_table(&mut self) -> Backend {
        let touched = Touched::everything(self.entries.catalog());
        let mut backend = Backend::default();
        self.run(&mut backend, &touched);
        backend
    }
}
