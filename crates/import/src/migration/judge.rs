//! How serious a statement is.
//!
//! | It | Severity |
//! |---|---|
//! | would be refused, or overflows the lock table | critical |
//! | goes through rows while traffic is kept out | by the time that takes; a warning if the rows are not counted |
//! | asks for a lock that keeps out traffic | a warning, or info under a short `lock_timeout` |
//! | locks rows | info |
//! | hides what it does | not examined |

use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::parsed::Alteration;
use pgcliff_catalog::{Action, Catalog, Command, Oid, Reason, Rule};
use pgcliff_lab::Severity;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::{Outcome, Scenario};
use pgcliff_lab::suite::shared::lock_table_room;
use pgcliff_lab::suite::stalls::{self, Operation};

use super::duration::{self, Size};
use super::effect::{Cause, Effect, Fact, TableName};
use super::held::Blocked;
use super::impact::{Impact, Patience};
use super::session::Session;
use super::tables::root;
use super::words;
use crate::facts::ServerFacts;
use crate::names::shown;
use crate::nearest::Copies;
use crate::schema::Schema;
use crate::trace::{Reading, Statement};

/// What the lab opens with where no row count is known.
const ROWS_SUPPOSED: u64 = 1_000_000;

pub(super) struct Judge {
    /// As it was before the migration.
    pub schema: Schema,
    pub server: Scenario,
    pub calibration: Option<Rc<Calibration>>,
    pub facts: Option<ServerFacts>,
    pub is_incomplete: bool,
    /// Whether a statement so far may have made what we lack.
    has_gap: bool,
    /// In the lock table, of any one transaction.
    most_entries: u64,
    shapes: HashMap<Oid, Scenario>,
}

/// The lab's operation that is most like a statement.
fn operation(command: &Command, impact: &Impact) -> Operation {
    let alteration = |alteration: &Alteration| match alteration.action()? {
        Action::Attach { .. } => Some(Operation::AttachPartition),
        Action::Detach { .. } => Some(Operation::DetachPartition),
        Action::AddConstraint(constraint) if !impact.stalling_reads.is_empty() => {
            Some(match constraint.rule {
                Rule::ForeignKey { .. } => Operation::AddForeignKey,
                Rule::NotNull { .. } => Operation::SetNotNull,
                Rule::Key { .. } => Operation::CreateIndex,
                _ => Operation::AddCheck,
            })
        }
        _ => None,
    };
    let has = |test: fn(Reason) -> bool| impact.stalling_reads.iter().any(|read| test(read.reason));
    let named = match command {
        _ if has(|reason| matches!(reason, Reason::Rewrite(_))) => Some(Operation::Rewrite),
        Command::CreateRelation(create) => {
            create.table.partition_of.as_ref().map(|_| Operation::CreatePartition)
        }
        Command::CreateIndex(_) => Some(Operation::CreateIndex),
        Command::Drop(_) => Some(Operation::DropPartition),
        Command::Alter(alter) => alter.alterations.iter().find_map(alteration),
        _ => None,
    };
    // Adding a column is the plainest statement that needs the strongest lock.
    named.unwrap_or(if has(|_| true) { Operation::AddCheck } else { Operation::AddColumn })
}

/// The relation that a statement is on, which is all that is known of one that is refused.
fn subject(reading: &Reading, catalog: &Catalog) -> Option<Oid> {
    catalog.resolve(match reading {
        Reading::Run(Command::CreateIndex(create)) => &create.table,
        Reading::Run(Command::Alter(alter)) => &alter.relation,
        Reading::Run(Command::Drop(drop)) => drop.names.first()?,
        Reading::Run(Command::CreateRelation(create)) => &create.table.partition_of.as_ref()?.0,
        _ => return None,
    })
}

impl Judge {
    pub fn new(schema: Schema, server: &Scenario, calibration: Option<Rc<Calibration>>) -> Judge {
        let (server, shapes) = (server.settings_alone(), HashMap::new());
        Judge {
            schema,
            server,
            calibration,
            facts: None,
            is_incomplete: false,
            has_gap: false,
            most_entries: 0,
            shapes,
        }
    }

    fn size(&self, oid: Oid) -> Option<Size> {
        let table = self.schema.catalog.table(oid)?;
        let facts = self.facts.as_ref()?.relation(&table.schema, &table.name)?;
        Some(Size { rows: facts.rows?, bytes: facts.bytes? })
    }

    fn link(&mut self, top: Oid, command: &Command, impact: &Impact, rows: Option<u64>) -> String {
        let catalog = &self.schema.catalog;
        let shape = self.shapes.entry(top).or_insert_with(|| {
            let tree = catalog.hierarchy(top);
            let is_tree = u64::from(tree.nodes[0].partitioned || tree.nodes.len() > 1);
            self.schema.nearest_shape(&self.server, &tree, Copies { trees: is_tree, plain: 1 - is_tree })
        });
        let is_referenced = !catalog.keys_onto(top).is_empty();
        let link = if is_referenced { Operation::link_when_referenced } else { Operation::link };
        link(
            operation(command, impact),
            shape,
            rows.unwrap_or(ROWS_SUPPOSED),
            catalog.default_partition(top).is_some(),
        )
    }

    /// Advises one size of the lock table, which the largest transaction fits.
    pub fn make_room(&self, effects: &mut [Effect]) {
        let Some(advice) = lock_table_room(&self.server, self.most_entries).advice else { return };
        for effect in effects {
            if let Some(fact) = effect.facts.iter_mut().find(|fact| fact.label == "Lock table") {
                fact.text += &format!(" {}", advice.paragraph());
                effect.setting = Some(advice.clone());
            }
        }
    }

    /// `session` is as the statement has left it.
    pub fn effect(
        &mut self,
        file: &str,
        statement: &Statement,
        impact: &Impact,
        session: &Session,
    ) -> Effect {
        let (catalog, before) = (&*session.catalog, self.schema.catalog.clone());
        let mut facts = Vec::new();
        let mut say = |label, text| facts.push(Fact { label, text });
        // The first of the most serious wins.
        let mut worst = (Severity::Ok, None);
        let mut grade = |severity, cause| {
            if severity > worst.0 {
                worst = (severity, Some(cause));
            }
        };

        let is_refused = impact.error.is_some() || matches!(statement.reading, Reading::Objection);
        if let Some((why, ..)) = statement.traced.error.as_ref().filter(|_| is_refused) {
            grade(Severity::Critical, Cause::Refusal);
            say("Refused", words::on_refusal(why, self.is_incomplete || self.has_gap));
        } else if let Some(text) = words::on_barriers(impact, catalog) {
            say("Blocks", text);
        }

        let room = lock_table_room(&self.server, impact.entries);
        let was_as_full = lock_table_room(&self.server, impact.entries_before).severity >= room.severity;
        self.most_entries = self.most_entries.max(impact.entries);
        if !was_as_full {
            grade(room.severity, Cause::LockTable);
            say("Lock table", words::on_lock_table(impact.entries, room.most));
        }

        let time = |reads| duration::of(reads, |table| self.size(table), self.calibration.as_deref());
        let stalling = time(&impact.stalling_reads);
        if !impact.stalling_reads.is_empty() {
            let by_time = stalling.known.map_or(Severity::Ok, |(time, _)| stalls::severity(time.value));
            grade(
                by_time.max(if stalling.unknown_tables > 0 { Severity::Warning } else { Severity::Ok }),
                Cause::Work,
            );
            say("Reads", words::on_reads(&impact.stalling_reads, &stalling, true, catalog));
        }
        if impact.harmless_reads.iter().any(|read| read.reason != Reason::Vacuum) {
            say(
                "Reads",
                words::on_reads(&impact.harmless_reads, &time(&impact.harmless_reads), false, catalog),
            );
        }

        let is_searching = !impact.searched.entries.is_empty();
        if let Some(inherited) = &impact.inherited {
            if is_searching {
                // Only its plan tells how long a query takes. One on a table that was just changed is a backfill.
                let is_backfill = impact.searched.entries.iter().any(|(_, is_stalled)| *is_stalled);
                grade(if is_backfill { Severity::Warning } else { Severity::Info }, Cause::Work);
            }
            if is_searching || !impact.stalling_reads.is_empty() || impact.queues.is_some() {
                say("Holds", words::on_inherited(inherited));
            }
        }

        if let Some(patience) = impact.queues {
            let is_stalled = |(_, barrier): &&(_, super::impact::Barrier)| barrier.blocked >= Blocked::Writes;
            let mut stalled = impact.barriers.entries.iter().filter(is_stalled);
            let only_drops = stalled
                .all(|(table, _)| before.table(table.oid).is_some() && catalog.table(table.oid).is_none());
            let is_brief = only_drops || patience <= Patience::SHORT;
            grade(if is_brief { Severity::Info } else { Severity::Warning }, Cause::Queue);
            say("Waits", words::on_queue(patience));
        } else if impact.waits_out {
            say("Waits", words::WAITS_OUT.to_owned());
        }

        if !impact.changed.entries.is_empty() {
            grade(Severity::Info, Cause::RowLocks);
            say("Rows", words::on_row_locks(impact, catalog));
        }

        let mut doubts = impact.doubts.clone();
        if self.is_incomplete
            && !is_refused
            && impact.strongest.tables().any(|table| session.tables.is_old(table.oid))
        {
            doubts.push(words::INCOMPLETE.to_owned());
        }
        self.has_gap |=
            matches!(statement.reading, Reading::NotUnderstood | Reading::Generate) && !doubts.is_empty();
        // What is unknown may be worse than what is merely worth knowing.
        let (outcome, cause) = match worst {
            (Severity::Ok | Severity::Info, _) if !doubts.is_empty() => {
                (Outcome::NotExamined, Some(Cause::Unknown))
            }
            (Severity::Ok, _) => (Outcome::NoCliff, None),
            (severity, cause) => (Outcome::Cliff(severity), cause),
        };
        if !doubts.is_empty() {
            say("Unknown", doubts.iter().map(|doubt| words::sentence(doubt)).collect::<Vec<_>>().join(" "));
        } else if facts.is_empty() {
            facts.push(Fact { label: "Blocks", text: words::on_nothing(impact, session) });
        }

        let barriers =
            impact.barriers.entries.iter().filter(|(_, barrier)| barrier.blocked >= Blocked::Writes);
        let obstacles: Vec<_> = barriers.map(|(table, barrier)| (table.oid, barrier.mode)).collect();
        let concerned =
            obstacles.iter().map(|(table, _)| *table).chain(impact.strongest.tables().map(|table| table.oid));
        let top = concerned
            .chain(subject(&statement.reading, catalog))
            .filter(|table| before.table(*table).is_some())
            .map(|table| root(&before, table))
            .next();
        let link = match (top, cause, &statement.reading) {
            (Some(top), Some(Cause::Work | Cause::Queue), Reading::Run(command)) if !obstacles.is_empty() => {
                Some(self.link(top, command, impact, stalling.known.map(|(_, rows)| rows)))
            }
            _ => None,
        };
        Effect {
            file: file.to_owned(),
            traced: statement.traced.clone(),
            locks: impact
                .strongest
                .entries
                .iter()
                .map(|(table, mode)| (TableName::of(table), *mode))
                .collect(),
            scanned: impact.scanned.tables().map(TableName::of).collect(),
            rewritten: impact.rewritten.tables().map(TableName::of).collect(),
            outcome,
            blocks: impact.blocks(),
            facts,
            duration: stalling.known.map(|(time, _)| time),
            safer: None,
            link,
            queries: Vec::new(),
            queries_blocked: 0,
            verdict: None,
            cause,
            root: top.and_then(|top| Some((top, shown(before.table(top)?)))),
            obstacles,
            setting: None,
        }
    }
}
