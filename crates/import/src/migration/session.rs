//! The migration's connection: it runs a command, and sees what that does to the traffic around it.

use std::rc::Rc;

use pgcliff_catalog::parsed::Alteration;
use pgcliff_catalog::{
    Action, Catalog, Command, Lock, LockMode, ObjectKind, Oid, Read, Reason, Relation, RelationKind, Stage,
    Statement,
};
use pgcliff_query::TableLocks;

use super::held::{Blocked, Held, Stall};
use super::impact::{Barrier, Impact, Patience};
use super::tables::Tables;

#[derive(Clone)]
pub(super) struct Session {
    /// Shared until a command changes it, so a copy of the session is cheap until it is used.
    pub catalog: Rc<Catalog>,
    pub tables: Tables,
    pub held: Held,
    /// Of the statement that is running.
    pub line: usize,
    /// A `lock_timeout` that takes the place of the connection's.
    pub timeout: Option<u32>,
}

/// The partition of a DETACH CONCURRENTLY. No query of its parent can reach it by the time that it is locked.
fn leaving(command: &Command, catalog: &Catalog) -> Vec<Oid> {
    let Command::Alter(alter) = command else { return Vec::new() };
    match alter.alterations.first().and_then(Alteration::action) {
        Some(Action::Detach { partition, concurrently: true }) => {
            catalog.resolve(partition).map(|oid| catalog.descendants(oid)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

impl Session {
    pub fn on(catalog: Rc<Catalog>) -> Session {
        Session {
            tables: Tables::of(catalog.clone()),
            catalog,
            held: Held::default(),
            line: 0,
            timeout: None,
        }
    }

    /// For the next statement.
    pub fn impact(&self) -> Impact {
        let inherited = self.held.stalled().map(|(first, count)| (first.clone(), count));
        Impact { inherited, entries_before: self.held.entries(), ..Impact::default() }
    }

    pub fn in_transaction(&self) -> bool {
        self.catalog.in_transaction_block()
    }

    /// BEGIN, COMMIT or ROLLBACK on behalf of a tool.
    pub fn control(&mut self, statement: &Statement) {
        Rc::make_mut(&mut self.catalog).run(statement);
        self.end_statement();
    }

    /// Outside a transaction block, a statement's end is its transaction's.
    pub fn end_statement(&mut self) {
        if !self.in_transaction() {
            self.held = Held::default();
            self.tables.commit(&self.catalog);
        }
    }

    fn patience(&self) -> Patience {
        let limits = [self.timeout.or(self.catalog.lock_timeout()), self.catalog.statement_timeout()];
        limits.into_iter().flatten().min().map_or(Patience::Unlimited, Patience::Milliseconds)
    }

    fn relation(&self, oid: Oid) -> Option<Relation> {
        let table = self.catalog.table(oid)?;
        let kind = match table.kind {
            RelationKind::MaterializedView => ObjectKind::MaterializedView,
            RelationKind::Other => ObjectKind::View,
            _ => ObjectKind::Table,
        };
        Some(Relation {
            oid,
            schema: table.schema.clone(),
            name: table.name.clone(),
            kind,
            table: oid,
            existed: true,
        })
    }

    /// `is_kept` is false for a lock that is given back at once.
    fn meet(&mut self, Lock { relation, mode }: &Lock, is_kept: bool, impact: &mut Impact) {
        let is_on_table = relation.kind != ObjectKind::Index;
        if !relation.existed || !self.tables.has_traffic(relation.table) {
            return;
        }
        // The index of a table that was dropped adds nothing to the lock on that table.
        let Some(table) = (if is_on_table { Some(relation.clone()) } else { self.relation(relation.table) })
        else {
            return;
        };
        let blocked = Blocked::by(*mode, table.kind);
        impact.barriers.raise(&table, Barrier { blocked, mode: *mode, is_on_table });
        if blocked >= Blocked::Writes && blocked > self.held.blocks(table.oid) {
            impact.queues = impact.queues.max(Some(self.patience()));
            if is_kept {
                let name = super::TableName::of(&table);
                self.held.stall(Stall { table: table.oid, name, blocked, line: self.line });
            }
        }
    }

    fn pass(&mut self, stage: &Stage, leaving: &[Oid], impact: &mut Impact) {
        let has_waited = stage.wait.is_some();
        impact.waits_out |= has_waited;
        // Having waited, a CONCURRENTLY form locks only what nobody uses any more.
        let is_deserted = |lock: &&Lock| {
            has_waited && (lock.relation.kind == ObjectKind::Index || leaving.contains(&lock.relation.oid))
        };
        for lock in &stage.locks {
            self.held.lock(lock.relation.oid);
            self.tables.touch(lock.relation.table);
        }
        self.held.add_other_entries(stage.other_entries);
        impact.entries = impact.entries.max(self.held.entries());
        stage.locks.iter().filter(|lock| !is_deserted(lock)).for_each(|lock| self.meet(lock, true, impact));
        stage.brief.iter().filter(|lock| !is_deserted(lock)).for_each(|lock| self.meet(lock, false, impact));

        let reads: Vec<&Read> =
            stage.reads.iter().filter(|read| self.tables.has_rows(read.table.oid)).collect();
        // A search for the keys of an empty table ends at once.
        if reads.iter().any(|read| read.reason != Reason::Referenced) {
            let is_stalling = self.held.stalled().is_some();
            let list = if is_stalling { &mut impact.stalling_reads } else { &mut impact.harmless_reads };
            list.extend(reads.into_iter().cloned());
        }
    }

    /// The locks stay until [`Session::end_statement`].
    pub fn execute(&mut self, command: &Command, impact: &mut Impact) {
        let leaving = leaving(command, &self.catalog);
        let (outcome, footprint) = Rc::make_mut(&mut self.catalog).execute_watched(command);
        impact.counters = Some(outcome.counters);
        impact.runs_alone |= footprint.runs_alone;
        footprint.doubt.iter().for_each(|doubt| impact.doubt(doubt.clone()));
        footprint.strongest().iter().for_each(|lock| impact.strongest.raise(&lock.relation, lock.mode));
        footprint.scanned().into_iter().for_each(|table| impact.scanned.raise(table, ()));
        footprint.rewritten().into_iter().for_each(|table| impact.rewritten.raise(table, ()));
        if let Some(error) = outcome.error {
            impact.error.get_or_insert(error);
            return;
        }
        for (number, stage) in footprint.stages.iter().enumerate() {
            if number > 0 {
                self.end_statement();
            }
            self.pass(stage, &leaving, impact);
        }
        match command {
            Command::Savepoint(name) => self.held.savepoint(name),
            Command::Release(name) => self.held.release(name),
            Command::RollbackTo(name) => self.held.roll_back_to(name),
            Command::CreateRelation(create) if create.table.unknown_columns && create.of_type.is_none() => {
                self.catalog.resolve(&create.table.name).into_iter().for_each(|table| self.tables.fill(table))
            }
            _ => {}
        }
    }

    /// Takes the locks of a query.
    pub fn query(&mut self, query: TableLocks, impact: &mut Impact) {
        query.doubts.into_iter().for_each(|doubt| impact.doubt(doubt));
        for lock in query.locks {
            let Some(table) = self.relation(lock.table) else { continue };
            if lock.is_certain {
                impact.strongest.raise(&table, lock.mode);
            }
            self.held.lock(table.oid);
            let is_written = lock.mode == LockMode::RowExclusive;
            if lock.is_searched && self.tables.has_rows(table.oid) {
                self.catalog.indexes_of(table.oid).for_each(|index| self.held.lock(index));
                impact.searched.raise(&table, self.held.blocks(table.oid) >= Blocked::Writes);
                if is_written && self.tables.has_traffic(table.oid) {
                    impact.changed.raise(&table, ());
                }
            } else if is_written && !lock.is_searched {
                self.tables.fill(table.oid);
            }
        }
        impact.entries = impact.entries.max(self.held.entries());
    }
}
