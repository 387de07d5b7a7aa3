//! What a statement means for everyone else: the locks that it takes, and the rows that it reads under them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lock_mode::LockMode;
use crate::objects::Oid;
use crate::parsed::ObjectKind;
use crate::statement::Name;

/// What [`Catalog::execute_watched`](crate::Catalog::execute_watched) has seen of one statement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint {
    /// Its transactions. Most statements have one, and a refused one has none.
    pub stages: Vec<Stage>,
    /// What could not be known. The footprint is then the worse of the cases.
    pub doubt: Option<String>,
    /// The server refuses it in a transaction block.
    pub runs_alone: bool,
}

/// One transaction of a statement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stage {
    /// Whom it waits out first.
    pub wait: Option<Wait>,
    /// Held until the transaction ends, in about the order of asking. A relation may have several modes.
    pub locks: Vec<Lock>,
    /// Queued for like any other, but given back at once.
    pub brief: Vec<Lock>,
    /// Of tables that were there before the statement. The others are empty.
    pub reads: Vec<Read>,
    /// An estimate of its further entries in the lock table: TOAST tables, types, constraints and triggers.
    pub other_entries: u64,
}

/// A wait for other transactions to end. It is in no relation's queue, so nobody piles up behind it.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    /// `WaitForLockers`: for all that hold a lock on the table which conflicts with the mode.
    Lockers { table: Relation, mode: LockMode },
    /// `WaitForOlderSnapshots`: for all in the database whose snapshot is older, whatever they read.
    OldSnapshots,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lock {
    pub relation: Relation,
    pub mode: LockMode,
}

/// Under the name that it had before the statement, which may have renamed or dropped it.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub oid: Oid,
    pub schema: Name,
    pub name: Name,
    pub kind: ObjectKind,
    /// An index's table, and otherwise itself.
    pub table: Oid,
    /// False if the statement has made it.
    pub existed: bool,
}

/// One pass over all of a table's rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub table: Relation,
    pub reason: Reason,
}

/// One pass tests all of a table's checks, NOT NULLs and bounds, and so does a rewrite. It has the first reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Check,
    NotNull,
    /// No row may lie outside the bound under which it is attached.
    PartitionConstraint,
    /// No row of the default partition may lie inside a new partition's bound.
    DefaultPartition,
    /// Its columns' domain has a new constraint.
    Domain,
    /// Each of its rows must have one to point at.
    ForeignKey,
    /// The other side of that search, and of the next.
    Referenced,
    /// None of its rows may point into a partition that is detached.
    Referencing,
    /// It is in the query that fills a table or a materialized view.
    Query,
    /// So many, with a pass for each. This follows a rewrite too.
    BuildIndexes(u32),
    /// The second pass of a concurrent build, for the rows that came during the first.
    ValidateIndex,
    /// It skips the pages that are known to need none.
    Vacuum,
    Rewrite(Cause),
}

/// Why a table's rows are written to a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// A new column's default may differ from row to row.
    VolatileDefault,
    /// A new serial or identity column.
    Sequence,
    /// A stored generated column is new, or has a new expression.
    Generated,
    /// A column gets a domain that has constraints.
    Domain,
    /// A column's new type is stored in another way, or has a tighter limit.
    Type,
    /// SET LOGGED or SET UNLOGGED.
    Persistence,
    /// The pages are copied as they are, so the indexes stay.
    Tablespace,
    AccessMethod,
    VacuumFull,
    Cluster,
    Refresh,
}

impl Reason {
    /// Whether the server runs a query for it, whose plan may read less than the whole table.
    pub fn depends_on_plan(self) -> bool {
        matches!(self, Reason::Referenced | Reason::Referencing | Reason::Query)
    }
}

impl Footprint {
    /// The strongest mode on each table or view that existed before, in the order in which they are first locked.
    pub fn strongest(&self) -> Vec<Lock> {
        let (mut strongest, mut places) = (Vec::<Lock>::new(), FxHashMap::<Oid, u32>::default());
        for lock in self.stages.iter().flat_map(|stage| &stage.locks) {
            let Relation { oid, kind, existed, .. } = lock.relation;
            if existed && !matches!(kind, ObjectKind::Index | ObjectKind::Sequence) {
                let place = *places.entry(oid).or_insert(strongest.len() as u32);
                match strongest.get_mut(place as usize) {
                    Some(known) => known.mode = known.mode.max(lock.mode),
                    None => strongest.push(lock.clone()),
                }
            }
        }
        strongest
    }

    /// The tables whose rows it reads in full. VACUUM need not, and does not count.
    pub fn scanned(&self) -> Vec<&Relation> {
        self.tables_read(|reason| reason != Reason::Vacuum)
    }

    /// The tables whose rows it writes to a new file.
    pub fn rewritten(&self) -> Vec<&Relation> {
        self.tables_read(|reason| matches!(reason, Reason::Rewrite(_)))
    }

    fn tables_read(&self, counts: fn(Reason) -> bool) -> Vec<&Relation> {
        let mut seen = FxHashSet::default();
        let reads = self.stages.iter().flat_map(|stage| &stage.reads).filter(|read| counts(read.reason));
        reads.map(|read| &read.table).filter(|table| seen.insert(table.oid)).collect()
    }
}
