//! The indexes by name of `pg_namespace`, `pg_class` and `pg_type`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Database;
use super::journal::Undo;
use crate::objects::Oid;
use crate::statement::Name;

/// What a name has to be unique among, within its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Schemas are in none, and are filed under the empty name.
    Schemas,
    Relations,
    Types,
    /// Extended statistics have no rows, and stand for their tables.
    Statistics,
    /// Functions have none either. Under a name, each signature stands for how volatile it is.
    Functions,
}

/// By space, by schema and by name. No schema's map is empty.
pub(super) type Names = [FxHashMap<Name, FxHashMap<Name, Oid>>; 5];

impl Database {
    pub fn named(&self, space: Space, schema: &str, name: &str) -> Option<Oid> {
        self.names[space as usize].get(schema)?.get(name).copied()
    }

    pub fn members(&self, space: Space, schema: &str) -> BTreeSet<Oid> {
        self.names[space as usize].get(schema).into_iter().flat_map(|names| names.values().copied()).collect()
    }

    /// Returns who had the name before.
    pub fn set_name(&mut self, space: Space, schema: &Name, name: &Name, oid: Option<Oid>) -> Option<Oid> {
        let schemas = &mut self.names[space as usize];
        let names = schemas.entry(schema.clone()).or_default();
        let old = match oid {
            Some(oid) => names.insert(name.clone(), oid),
            None => names.remove(name),
        };
        if names.is_empty() {
            schemas.remove(schema);
        }
        if oid.is_none() {
            self.numbers_taken.clear();
        }
        self.journal.push(Undo::SetName { space, schema: schema.clone(), name: name.clone(), old });
        old
    }
}
