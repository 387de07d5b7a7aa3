//! How long a statement works, on a table's rows and on the catalogs.
//!
//! Each time is linear in the rows and the bytes. That is one process with the table in the kernel's cache:
//! parallel workers shorten an index build, and a disk can lengthen anything.

use crate::calibration::Calibration;
use crate::costs::*;
use crate::model::report::{Basis, Figure};

/// The recordings reach a little short of these.
const ROWS_MEASURED: f64 = 2e6;
const BYTES_MEASURED: f64 = 200e6;

/// The costs that a calibration scales together, since it times each kind of work on one table.
pub const COST_GROUPS: [&[Cost]; 5] = [
    &[TABLE_SCAN_ROW_NS, TABLE_SCAN_BYTE_NS],
    &[VALIDATE_KEY_ROW_NS, VALIDATE_KEY_BYTE_NS],
    &[BUILD_INDEX_ROW_NS, BUILD_INDEX_BYTE_NS],
    &[REWRITE_ROW_NS, REWRITE_BYTE_NS],
    &[DDL_US, DDL_TABLE_US, DDL_FILE_US, DDL_KEY_US],
];

/// Costs, each with the milliseconds that one of its units adds.
pub type Terms = Vec<(&'static Cost, f64)>;

fn milliseconds(terms: &Terms, calibration: Option<&Calibration>) -> f64 {
    let price = |cost: &Cost| calibration.and_then(|file| file.cost(cost.key)).unwrap_or(cost.value);
    terms.iter().map(|(cost, count)| price(cost) * count).sum()
}

/// A pass over all rows of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RowWork {
    /// To prove a CHECK, a NOT NULL or a partition's bounds.
    Scan,
    ValidateForeignKey,
    /// Each index reads the table anew.
    BuildIndexes(u32),
    Rewrite {
        indexes: u32,
    },
}

impl RowWork {
    pub fn terms(self, rows: f64, bytes: f64) -> Terms {
        let passes = |count: u32, row: &'static Cost, byte: &'static Cost| {
            vec![(row, f64::from(count) * rows / 1e6), (byte, f64::from(count) * bytes / 1e6)]
        };
        match self {
            RowWork::Scan => passes(1, &TABLE_SCAN_ROW_NS, &TABLE_SCAN_BYTE_NS),
            RowWork::ValidateForeignKey => passes(1, &VALIDATE_KEY_ROW_NS, &VALIDATE_KEY_BYTE_NS),
            RowWork::BuildIndexes(count) => passes(count, &BUILD_INDEX_ROW_NS, &BUILD_INDEX_BYTE_NS),
            RowWork::Rewrite { indexes } => {
                let mut terms = passes(1, &REWRITE_ROW_NS, &REWRITE_BYTE_NS);
                terms.extend(RowWork::BuildIndexes(indexes).terms(rows, bytes));
                terms
            }
        }
    }

    /// In milliseconds, on a table of so many rows and bytes.
    pub fn time(self, rows: f64, bytes: f64, calibration: Option<&Calibration>) -> Figure {
        Figure { value: milliseconds(&self.terms(rows, bytes), calibration), basis: basis(rows, bytes) }
    }
}

pub(super) fn basis(rows: f64, bytes: f64) -> Basis {
    Basis::Fitted.within(rows <= ROWS_MEASURED && bytes <= BYTES_MEASURED)
}

/// What one statement does whether or not its tables have rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CatalogWork {
    /// Those whose catalog rows change.
    pub tables: u64,
    /// Tables and indexes whose storage is made or dropped.
    pub files: u64,
    /// Foreign keys that are made or removed on a partition, with their triggers.
    pub keys: u64,
}

impl CatalogWork {
    /// The heap, the TOAST table and its index.
    pub const FILES_OF_A_TABLE: u64 = 3;

    pub fn terms(self) -> Terms {
        let counts = [
            (&DDL_US, 1),
            (&DDL_TABLE_US, self.tables),
            (&DDL_FILE_US, self.files),
            (&DDL_KEY_US, self.keys),
        ];
        counts.map(|(cost, count)| (cost, count as f64 / 1e3)).into()
    }

    pub fn milliseconds(self, calibration: Option<&Calibration>) -> f64 {
        milliseconds(&self.terms(), calibration)
    }
}
