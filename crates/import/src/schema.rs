//! An imported catalog.

use std::rc::Rc;

use pgcliff_catalog::{Catalog, Census, Oid, Version};
use pgcliff_lab::Imported;
use pgcliff_lab::schema::Skipped;

/// An imported schema.
#[derive(Clone)]
pub struct Schema {
    pub catalog: Rc<Catalog>,
    pub census: Rc<Census>,
    /// The version that findings are for. The catalog's own is 12 at least.
    pub version: Version,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<String>,
}

impl Schema {
    pub(crate) fn of(catalog: Catalog, version: Version) -> Schema {
        Schema::sharing(Rc::new(catalog), version)
    }

    pub(crate) fn sharing(catalog: Rc<Catalog>, version: Version) -> Schema {
        Schema { census: Rc::new(catalog.census()), catalog, version, skipped: Vec::new(), notes: Vec::new() }
    }

    /// One of its tables, or all of it, for a lab.
    pub fn subject(&self, table: Option<Oid>) -> Imported {
        Imported {
            catalog: self.catalog.clone(),
            census: self.census.clone(),
            table: table.filter(|oid| self.catalog.table(*oid).is_some()),
        }
    }
}
