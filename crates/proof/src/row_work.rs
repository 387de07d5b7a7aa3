//! The recorded times of DDL on tables with rows, and without.

use pgcliff_lab::suite::stalls::{COST_GROUPS, CatalogWork, RowWork, Terms};

use crate::data::{file, major, number, rows, text};

pub(crate) struct Timed {
    /// As the recording names it.
    pub statement: String,
    pub version: String,
    /// The lab's name for it.
    pub operation: &'static str,
    pub rows: f64,
    pub bytes: f64,
    pub partitions: u64,
    pub cpu_ms: f64,
    pass: RowWork,
    change: CatalogWork,
}

impl Timed {
    pub fn terms(&self) -> Terms {
        [self.pass.terms(self.rows, self.bytes), self.change.terms()].concat()
    }

    /// The one of `COST_GROUPS` that it tells of.
    pub fn group(&self) -> usize {
        let terms =
            if self.rows > 0.0 { self.pass.terms(self.rows, self.bytes) } else { self.change.terms() };
        COST_GROUPS.iter().position(|group| group[0].key == terms[0].0.key).expect("every cost is in a group")
    }
}

pub(crate) fn recorded() -> Vec<Timed> {
    let timed = |row: &serde_json::Value| {
        let (statement, tables) = (text(&row["statement"]), number(&row["partitions"]) as u64);
        let (operation, pass, files, keys) = match statement {
            "scan" => ("add_check", RowWork::Scan, 0, 0),
            "foreign key" => ("add_foreign_key", RowWork::ValidateForeignKey, 0, tables),
            "rewrite" => {
                ("rewrite", RowWork::Rewrite { indexes: 0 }, 2 * CatalogWork::FILES_OF_A_TABLE * tables, 0)
            }
            _ => ("create_index", RowWork::BuildIndexes(1), tables, 0),
        };
        Timed {
            statement: statement.to_owned(),
            version: major(row).to_owned(),
            operation,
            rows: number(&row["rows"]),
            bytes: number(&row["bytes"]),
            partitions: tables,
            cpu_ms: number(&row["cpu_us"]) / 1e3,
            pass,
            change: CatalogWork { tables, files, keys },
        }
    };
    rows(&file("locks/row-work")).iter().map(timed).collect()
}
