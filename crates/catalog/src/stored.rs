//! What a table's relcache entry holds beside its columns and checks.

use crate::catalog::Catalog;
use crate::objects::{ConstraintKind, Oid};
use crate::parsed::Filling;
use crate::statement::Expression;

/// A row of `pg_attrdef`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StoredDefault<'a> {
    /// A serial's call of `nextval`. An identity has no such row.
    NextValue,
    /// After DEFAULT, or of a generated column.
    Written(&'a Expression),
}

impl Catalog {
    /// Each with the place of its column.
    pub fn stored_defaults(&self, table: Oid) -> impl Iterator<Item = (usize, StoredDefault<'_>)> {
        let columns = self.table(table).into_iter().flat_map(|table| table.columns.iter());
        columns.enumerate().filter_map(|(place, column)| match column.filling() {
            Filling::Serial => Some((place, StoredDefault::NextValue)),
            Filling::Default(written) | Filling::Stored(written) | Filling::Virtual(written) => {
                Some((place, StoredDefault::Written(written)))
            }
            _ => None,
        })
    }

    /// The rows of `pg_trigger` on a table: the user's, and two at each end of a foreign key.
    pub fn trigger_count(&self, table: Oid) -> usize {
        let ends = |oid: Oid| match self.constraint(oid) {
            Some(row) if let ConstraintKind::ForeignKey { target, .. } = row.kind => {
                Some((row.table, target))
            }
            _ => None,
        };
        // A key's copy for a partition at one end adds no trigger at the other.
        let checks = self.constraints_of(table).filter(|row| {
            matches!(row.kind, ConstraintKind::ForeignKey { .. })
                && row.parent.and_then(ends).is_none_or(|(from, _)| from != table)
        });
        let onto = self.keys_onto(table);
        let actions = onto.iter().filter_map(|oid| self.constraint(*oid));
        let actions = actions.filter(|row| row.parent.and_then(ends).is_none_or(|(_, to)| to != table));
        let own = self.table(table).map_or(0, |table| {
            table.row_triggers.len().max(table.details.as_ref().map_or(0, |details| details.triggers.len()))
        });
        own + 2 * (checks.count() + actions.count())
    }
}
