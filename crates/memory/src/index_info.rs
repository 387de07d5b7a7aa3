//! What goes into the "index info" context of a one-column B-tree, in order. Its first block has
//! 1,024 bytes, and all that matters is the moment at which that overflows.

use crate::context::{FIRST_HEADER, SMALL_BLOCK, chunk_size};

/// The sizes that differ between server builds. Struct sizes are from the headers of 17.10 and 18.6;
/// the planner's and the executor's are measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Build {
    /// `BTNProcs`.
    pub support_procs: u64,
    /// The size of each index's copy of `IndexAmRoutine`; None if the struct is static.
    pub routine_bytes: Option<u64>,
    pub planner_bytes: u64,
    pub executor_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Opened,
    Planned,
    Scanned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub moment: Moment,
    pub what: &'static str,
    pub request: u64,
}

impl Allocation {
    /// The bytes that it takes of a block.
    pub fn bytes(&self) -> u64 {
        chunk_size(self.request)
    }
}

impl Build {
    pub const V17: Build =
        Build { support_procs: 5, routine_bytes: Some(216), planner_bytes: 7500, executor_bytes: 4830 };
    pub const V18: Build =
        Build { support_procs: 6, routine_bytes: Some(248), planner_bytes: 7630, executor_bytes: 5090 };
    pub const HEADER_BYTES: u64 = FIRST_HEADER;
    pub const BLOCK_BYTES: u64 = SMALL_BLOCK;

    pub fn index_allocations(&self, name_length: u64) -> Vec<Allocation> {
        /// `sizeof(FmgrInfo)`.
        const FUNCTION: u64 = 48;
        let opened = [
            ("index name", Some(name_length + 1)),
            ("IndexAmRoutine", self.routine_bytes),
            ("rd_opfamily", Some(4)),
            ("rd_opcintype", Some(4)),
            ("rd_support", Some(4 * self.support_procs)),
            ("rd_supportinfo", Some(FUNCTION * self.support_procs)),
            ("rd_indcollation", Some(4)),
            ("rd_indoption", Some(2)),
            ("rd_opcoptions", Some(8)),
        ];
        let opened = opened.into_iter().filter_map(|(what, request)| {
            Some(Allocation { moment: Moment::Opened, what, request: request? })
        });
        let metapage = Allocation { moment: Moment::Planned, what: "cached metapage", request: 48 };
        // `index_getprocinfo` makes this whether or not the access method has an options function.
        let options = Allocation { moment: Moment::Scanned, what: "options Const", request: 40 };
        opened.chain([metapage, options]).collect()
    }

    /// When the first block overflows, if it does.
    pub fn overflow(&self, name_length: u64) -> Option<Moment> {
        let mut used = FIRST_HEADER;
        let overflows = |allocation: &Allocation| {
            used += allocation.bytes();
            used > SMALL_BLOCK
        };
        self.index_allocations(name_length).into_iter().find(overflows).map(|allocation| allocation.moment)
    }
}
