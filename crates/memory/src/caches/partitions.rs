//! What a partitioned table keeps of its partitions (`RelationBuildPartitionDesc`, `generate_partition_qual`).
//!
//! Pruning needs the sorted bounds of all partitions. The arrays that hold them are small, under 40 bytes for each.
//! But each bound is read from its partition's `pg_class` row by way of the catalog cache, which keeps that row. With
//! two bounds printed in it, it takes 1,032 bytes. So even a query that opens one partition pays for all of them.

use pgcliff_catalog::Strategy;

use super::relations::CLASS_ROW;
use super::sizes::{OID, POINTER, row_length};
use super::{Catcache, Load, Nodes, Sizes, Store};

/// Measured: a printed `PartitionBoundSpec` with no value in it, and a `PartitionRangeDatum` without its constant.
const BOUND_SPEC_TEXT: u64 = 137;
const RANGE_DATUM_TEXT: u64 = 51;
/// Measured: the context of a partition key on one column, and its `pg_partitioned_table` row.
const KEY_BYTES: u64 = 630;
const KEY_ROW_BYTES: u64 = 264;
/// `PartitionDescData` and `PartitionBoundInfoData`.
const PARTITION_DESC: u64 = 40;
const BOUND_INFO: u64 = 56;
/// A name of ordinary length, which the context keeps.
const CONTEXT_NAME: u64 = 24;
const INT: u64 = 4;

/// One partition's bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bound {
    /// The places that it has for values: two for each column of a range, or the length of a list.
    pub places: u64,
    /// The constants in those places. MINVALUE and MAXVALUE are none.
    pub values: Nodes,
}

impl Bound {
    pub fn new(places: u64, values: Nodes) -> Bound {
        Bound { places, values }
    }

    /// The expression that holds of its rows.
    pub fn condition(&self, strategy: Strategy) -> Nodes {
        match strategy {
            Strategy::Range => {
                self.values + (Nodes::OPERATOR + Nodes::COLUMN) * self.places + Nodes::CONNECTIVE
            }
            Strategy::List => Nodes::ANY + Nodes::COLUMN + Nodes::ARRAY + self.values,
            // `satisfies_hash_partition(parent, modulus, remainder, key)`
            Strategy::Hash => Nodes::CALL + Nodes::CONSTANT * 3 + Nodes::COLUMN,
        }
    }
}

impl Sizes {
    /// A child's `pg_class` row. An inheritance child has no bound in it.
    pub fn child(self, bound: Option<(Strategy, Bound)>) -> Load {
        let text = bound.map_or(0, |(strategy, bound)| {
            let wrappers = if strategy == Strategy::Range { RANGE_DATUM_TEXT } else { 1 };
            BOUND_SPEC_TEXT + wrappers * bound.places + self.text(bound.values)
        });
        self.row(Store::Descriptors, Catcache::Class, row_length(CLASS_ROW, text))
    }

    /// The key and the descriptor of a table whose partitions have `bounds`, taken together.
    pub fn descriptor(self, strategy: Strategy, partitions: u64, bounds: Bound) -> Load {
        let Bound { places, values } = bounds;
        let copies = if strategy == Strategy::Range { values.value_bytes / 2 } else { values.value_bytes };
        // A range starts where the one before it ends, and a hash bound is a modulus and a remainder.
        let (bounds, datums, kinds) = match strategy {
            Strategy::Range => (partitions, places / 2, places / 2),
            Strategy::List => (places, places, 0),
            Strategy::Hash => (partitions, 2 * partitions, 0),
        };
        let requests = [
            CONTEXT_NAME,
            PARTITION_DESC,
            BOUND_INFO,
            POINTER * bounds,
            POINTER * datums,
            POINTER * bounds.min(kinds),
            INT * kinds,
            INT * bounds,
            OID * partitions,
            partitions,
        ];
        self.small_context(Store::Descriptors, &requests, copies)
            + Load::used(Store::Descriptors, KEY_BYTES + KEY_ROW_BYTES)
    }

    /// A partition's own copy of its condition and its ancestors'. The planner wants it of a partition that is
    /// partitioned in its turn, and the executor of a default one, whose condition names every other bound.
    pub fn constraint(self, conditions: Nodes) -> Load {
        let not_null = Nodes::CONNECTIVE + Nodes::COLUMN;
        self.small_context(Store::Descriptors, &[CONTEXT_NAME], self.tree(conditions + not_null))
    }
}
