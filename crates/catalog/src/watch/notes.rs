//! What a watcher writes down, by OID, and how that becomes a [`Footprint`].

use rustc_hash::{FxHashMap, FxHashSet};

use super::retype::Retyped;
use crate::database::{Database, Object};
use crate::footprint::{Cause, Footprint, Lock, Read, Reason, Relation, Stage, Wait};
use crate::lock_mode::LockMode;
use crate::objects::Oid;
use crate::parsed::ObjectKind;

#[derive(Clone, Copy)]
pub(super) enum Await {
    Lockers(Oid, LockMode),
    OldSnapshots,
}

#[derive(Default)]
struct Draft {
    wait: Option<Await>,
    locks: Vec<(Oid, LockMode)>,
    brief: Vec<(Oid, LockMode)>,
    reads: Vec<(Oid, Reason)>,
    other_entries: u64,
}

#[derive(Default)]
pub(super) struct Notes {
    /// The first OID that the statement has given out.
    pub first: Oid,
    /// New objects for which it reads no rows, or whose stages have been written down in full.
    pub settled: FxHashSet<Oid>,
    pub retyped: Vec<Retyped>,
    earlier: Vec<Draft>,
    stage: Draft,
    /// The modes that this stage holds on each relation, a bit for each.
    held: FxHashMap<Oid, u32>,
    doubt: Option<String>,
}

impl Notes {
    pub fn new(first: Oid) -> Notes {
        Notes { first, ..Notes::default() }
    }

    pub fn lock(&mut self, relation: Oid, mode: LockMode) {
        let (held, bit) = (self.held.entry(relation).or_default(), 1 << mode as u32);
        if *held & bit == 0 {
            *held |= bit;
            self.stage.locks.push((relation, mode));
        }
    }

    pub fn lock_briefly(&mut self, relation: Oid, mode: LockMode) {
        self.stage.brief.push((relation, mode));
    }

    pub fn read(&mut self, table: Oid, reason: Reason) {
        if table < self.first {
            self.stage.reads.push((table, reason));
        }
    }

    /// Those that get new rows, and not a copy of their pages.
    pub fn rewritten(&self) -> FxHashSet<Oid> {
        self.stage.reads.iter().filter(|(_, reason)| makes_new_rows(*reason)).map(|(oid, _)| *oid).collect()
    }

    pub fn count_entries(&mut self, entries: usize) {
        self.stage.other_entries += entries as u64;
    }

    /// The first stays.
    pub fn doubt(&mut self, why: String) {
        self.doubt.get_or_insert(why);
    }

    /// Commits, and starts the statement's next transaction.
    pub fn next_stage(&mut self, wait: Option<Await>) {
        self.earlier.push(std::mem::replace(&mut self.stage, Draft { wait, ..Draft::default() }));
        self.held.clear();
    }

    /// While the statement's journal is still there, since it has the old names.
    pub fn footprint(mut self, db: &Database) -> Footprint {
        self.next_stage(None);
        let old: FxHashMap<Oid, &Object> = db.old_rows().collect();
        let row = |oid: Oid| old.get(&oid).copied().or_else(|| db.get(oid));
        let relation = |oid: Oid| {
            let (name, kind, table) = match row(oid)? {
                Object::Table(table) => (&table.name, table.object_kind(), oid),
                Object::Index(index) => (&index.name, ObjectKind::Index, index.table),
                _ => return None,
            };
            let Object::Table(owner) = row(table)? else { return None };
            let (schema, name) = (owner.schema.clone(), name.clone());
            Some(Relation { oid, schema, name, kind, table, existed: oid < self.first })
        };
        let locks = |locks: Vec<(Oid, LockMode)>| {
            locks
                .into_iter()
                .filter_map(|(oid, mode)| Some(Lock { relation: relation(oid)?, mode }))
                .collect()
        };
        let stage = |draft: Draft| Stage {
            wait: draft.wait.and_then(|wait| match wait {
                Await::Lockers(table, mode) => Some(Wait::Lockers { table: relation(table)?, mode }),
                Await::OldSnapshots => Some(Wait::OldSnapshots),
            }),
            locks: locks(draft.locks),
            brief: locks(draft.brief),
            reads: passes(db, &draft.reads)
                .into_iter()
                .filter_map(|(oid, reason)| Some(Read { table: relation(oid)?, reason }))
                .collect(),
            other_entries: draft.other_entries,
        };
        let stages = self.earlier.into_iter().filter(|draft| !draft.locks.is_empty()).map(stage).collect();
        Footprint { stages, doubt: self.doubt, runs_alone: false }
    }
}

fn makes_new_rows(reason: Reason) -> bool {
    matches!(reason, Reason::Rewrite(cause) if cause != Cause::Tablespace)
}

fn tests_rows(reason: Reason) -> bool {
    matches!(reason, Reason::Check | Reason::NotNull | Reason::PartitionConstraint | Reason::DefaultPartition)
}

/// `ATRewriteTables`: however many reasons a table has, it is rewritten or tested in one pass.
fn passes(db: &Database, reads: &[(Oid, Reason)]) -> Vec<(Oid, Reason)> {
    let (mut tables, mut places) = (Vec::<(Oid, Vec<Reason>)>::new(), FxHashMap::<Oid, u32>::default());
    for &(table, reason) in reads {
        let place = *places.entry(table).or_insert(tables.len() as u32) as usize;
        if place == tables.len() {
            tables.push((table, Vec::new()));
        }
        tables[place].1.push(reason);
    }
    let mut passes = Vec::new();
    for (table, reasons) in tables {
        let first = |test: fn(Reason) -> bool| reasons.iter().copied().find(|reason| test(*reason));
        let (rewrite, mut indexes) = (first(makes_new_rows), 0);
        let mut kept: Vec<Reason> = rewrite.or(first(tests_rows)).into_iter().collect();
        for &reason in &reasons {
            match reason {
                Reason::BuildIndexes(count) => indexes += count,
                Reason::Rewrite(_) if rewrite.is_some() => {}
                Reason::ForeignKey | Reason::ValidateIndex => kept.push(reason),
                _ if tests_rows(reason) || kept.contains(&reason) => {}
                _ => kept.push(reason),
            }
        }
        if rewrite.is_some() {
            indexes = db.indexes_of(table).count() as u32;
        }
        if indexes > 0 {
            kept.insert(usize::from(rewrite.is_some()), Reason::BuildIndexes(indexes));
        }
        passes.extend(kept.into_iter().map(|reason| (table, reason)));
    }
    passes
}
