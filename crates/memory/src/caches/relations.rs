//! The entries of tables and indexes (`RelationBuildDesc`, `RelationInitIndexAccessInfo`), and of their statistics.
//!
//! A partition shares nothing with its parent: it has its own copy of every column, default and check. And the planner
//! opens every index of a table that it opens (`get_relation_info`), so an index costs the same whether or not any plan
//! uses it.

use pgcliff_catalog::Version;

use super::sizes::{CAT_C_TUP, OID, POINTER, row_length};
use super::{Catcache, Load, Nodes, Sizes, Store};

/// From 424 bytes on 12 to 488 on 18, and the fixed part of its `pg_class` row. Neither has left its chunk size.
const RELATION_DATA: u64 = 488;
const CLASS_TUPLE_SIZE: u64 = 144;
const TUPLE_CONSTR: u64 = 32;
const ATTR_DEFAULT: u64 = 16;
const CONSTR_CHECK: u64 = 24;
const TRIGGER_DESC: u64 = 40;
const TRIGGER: u64 = 88;
/// `RI_ConstraintTrigger_c_16400`.
const TRIGGER_NAME: u64 = 29;
const FOREIGN_KEY_CACHE_INFO: u64 = 280;
const INDEX_AM_ROUTINE: u64 = 248;
const FMGR_INFO: u64 = 48;
const INT16: u64 = 2;
const HEAP_TUPLE_DATA: u64 = 24;
/// Measured lengths of catalog rows.
pub(super) const CLASS_ROW: u64 = 176;
const ATTRIBUTE_ROW: u64 = 132;
const INDEX_ROW: u64 = 154;
const INDEX_ROW_PER_KEY: u64 = 12;
/// Measured: a changed table's publications, and the catalog cache's empty list of them.
const PUBLICATION_BYTES: u64 = 160;
/// Measured roughly: a view's query, for each word of its text and for each column in its range table.
const VIEW_BYTES: u64 = 1500;
const VIEW_BYTES_PER_WORD: u64 = 220;
const VIEW_BYTES_PER_COLUMN: u64 = 85;
/// `last_value`, `log_cnt` and `is_called`, and the length of its `pg_sequence` row.
const SEQUENCE_COLUMNS: u64 = 3;
const SEQUENCE_ROW: u64 = 80;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    pub columns: u64,
    pub has_not_null: bool,
    pub defaults: Vec<Nodes>,
    /// Each with the length of its name.
    pub checks: Vec<(u64, Nodes)>,
    /// A foreign key has two on each of its tables.
    pub triggers: u64,
    pub indexes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    #[default]
    Btree,
    Hash,
    Gin,
    Gist,
    Spgist,
    Brin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Index {
    pub method: Method,
    pub keys: u64,
    pub included: u64,
    pub name_length: u64,
    /// Those of its keys, and its WHERE.
    pub expressions: Nodes,
}

impl Index {
    pub fn btree(keys: u64, name_length: u64) -> Index {
        Index { keys, name_length, ..Index::default() }
    }
}

impl Sizes {
    fn relation(self, columns: u64) -> u64 {
        self.chunk(RELATION_DATA) + self.chunk(CLASS_TUPLE_SIZE) + self.tuple_descriptor(columns)
    }

    pub fn table(self, table: &Table) -> Load {
        let (defaults, checks) = (table.defaults.len() as u64, table.checks.len() as u64);
        let string = |length: u64| self.chunk(length + 1);
        let mut bytes = self.relation(table.columns) + self.list(table.indexes);
        if table.has_not_null || defaults + checks > 0 {
            bytes += self.chunk(TUPLE_CONSTR)
                + self.chunk(ATTR_DEFAULT * defaults)
                + self.chunk(CONSTR_CHECK * checks);
        }
        bytes += table.defaults.iter().map(|default| string(self.text(*default))).sum::<u64>();
        bytes +=
            table.checks.iter().map(|(name, check)| string(*name) + string(self.text(*check))).sum::<u64>();
        if table.triggers > 0 {
            bytes += self.chunk(TRIGGER_DESC) + self.chunk(TRIGGER * table.triggers);
            bytes += table.triggers * self.chunk(TRIGGER_NAME);
        }
        Load::used(Store::Tables, bytes)
    }

    /// `amsupport`.
    fn support_functions(self, method: Method) -> u64 {
        let (from_13, from_18) = (self.version >= Version::V13, self.version >= Version::V18);
        match method {
            Method::Btree => 3 + 2 * u64::from(from_13) + u64::from(from_18),
            Method::Hash => 2 + u64::from(from_13),
            Method::Gin | Method::Spgist => 6 + u64::from(from_13),
            Method::Gist => {
                9 + u64::from(from_13) + u64::from(self.version >= Version::V14) + u64::from(from_18)
            }
            Method::Brin => 15,
        }
    }

    pub fn index(self, index: &Index) -> Load {
        let (keys, columns) = (index.keys, index.keys + index.included);
        let functions = columns * self.support_functions(index.method);
        let has_options = self.version >= Version::V13;
        // In the order of `index_info.rs`, which follows this context for one B-tree.
        let requests = [
            index.name_length + 1,
            INDEX_AM_ROUTINE,
            OID * keys,
            OID * keys,
            OID * functions,
            FMGR_INFO * functions,
            OID * keys,
            INT16 * keys,
            if has_options { POINTER * columns } else { 0 },
        ];
        let trees = self.tree(index.expressions);
        let context = self.small_context(Store::Indexes, &requests, trees + self.list(trees.min(1)));
        let row = row_length(INDEX_ROW + INDEX_ROW_PER_KEY * keys, self.text(index.expressions));
        // `RelationGetIndexAttOptions` looks each column up.
        let attributes = if has_options { columns } else { 0 };
        context
            + Load::used(Store::Indexes, self.relation(columns) + self.chunk(HEAP_TUPLE_DATA + row))
            + self.row(Store::Indexes, Catcache::Index, row)
            + self.row(Store::Indexes, Catcache::Attribute, ATTRIBUTE_ROW) * attributes
    }

    /// What the proposed ancestor cache adds to the entry of an index that has so many. It keeps one in the entry
    /// itself, whose chunk has the room.
    pub fn ancestors(self, ancestors: u64) -> Load {
        Load::used(Store::Indexes, if ancestors > 1 { self.chunk(OID * ancestors) } else { 0 })
    }

    /// A table that a statement names: its row by name and by OID, and that `pg_catalog` has no such name.
    pub fn name(self) -> Load {
        self.row(Store::Other, Catcache::Class, CLASS_ROW)
            + Load::used(Store::Other, self.chunk(CAT_C_TUP + CLASS_ROW) + self.chunk(CAT_C_TUP))
    }

    /// One column's statistics: its row of so many bytes, or without one the note that there is none.
    pub fn statistic(self, row_bytes: Option<u64>) -> Load {
        self.row(Store::Statistics, Catcache::Statistic, row_bytes.unwrap_or(0))
    }

    /// `RelationGetFKeyList`, which the planner calls for a plain table that it joins.
    pub fn foreign_keys(self, keys: u64) -> Load {
        Load::used(Store::Tables, self.list(keys) + keys * self.chunk(FOREIGN_KEY_CACHE_INFO))
    }

    /// `CheckCmdReplicaIdentity`, for each table that an UPDATE or a DELETE may change.
    pub fn publications(self) -> Load {
        Load::used(Store::Tables, PUBLICATION_BYTES)
    }

    /// `columns` are those of all the tables that it reads. Each join lists them once more.
    pub fn view(self, words: u64, joins: u64, columns: u64) -> Load {
        Load::used(
            Store::Tables,
            VIEW_BYTES + VIEW_BYTES_PER_WORD * words + VIEW_BYTES_PER_COLUMN * columns * (1 + joins),
        )
    }

    pub fn sequence(self) -> Load {
        Load::used(Store::Tables, self.relation(SEQUENCE_COLUMNS) + self.chunk(CAT_C_TUP + SEQUENCE_ROW))
            + self.row(Store::Tables, Catcache::Class, CLASS_ROW)
    }
}
