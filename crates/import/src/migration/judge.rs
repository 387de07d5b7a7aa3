//! How serious a statement is.
//!
//! | It | Severity |
//! |---|---|
//! | would fail, or overflows the lock table | critical |
//! | goes through rows while traffic is kept out | by the time that takes; a warning if the rows are not counted |
//! | asks for a lock that keeps out traffic | a warning, or info under a short `lock_timeout` |
//! | locks rows | info |
//! | hides what it does | not examined |

use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::parsed::{Alteration, Filling};
use pgcliff_catalog::{Action, Catalog, Command, Oid, Reason};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::{Outcome, Scenario};
use pgcliff_lab::suite::shared::lock_table_room;
use pgcliff_lab::suite::stalls::{self, Operation};
use pgcliff_lab::{Figure, Severity};

use super::duration::{self, Size};
use super::effect::{Cause, Effect, Fact, TableName, Topic};
use super::held::Blocked;
use super::impact::{Impact, Patience};
use super::operation::operation;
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
    /// Up to so many entries are surely no trouble. Sizing the table for each statement would be slow.
    harmless_entries: u64,
    shapes: HashMap<Oid, Scenario>,
}

/// What has been found of one statement so far.
#[derive(Default)]
struct Assessment {
    facts: Vec<Fact>,
    severity: Severity,
    cause: Option<Cause>,
}

impl Assessment {
    fn say(&mut self, topic: Topic, text: String) {
        self.facts.push(Fact { topic, text });
    }

    /// The first of the most serious causes wins.
    fn grade(&mut self, severity: Severity, cause: Cause) {
        if severity > self.severity {
            (self.severity, self.cause) = (severity, Some(cause));
        }
    }
}

/// Whether it adds a column that no existing row could have a value for.
fn lacks_a_value(reading: &Reading, catalog: &Catalog) -> bool {
    let Reading::Run(Command::Alter(alter)) = reading else { return false };
    alter.alterations.iter().any(|alteration| {
        let Alteration::AddColumn(Action::AddColumn { column, .. }, declared, _) = alteration else {
            return false;
        };
        let added = catalog.resolve(&alter.relation).and_then(|table| catalog.column(table, &column.name));
        declared.filling == Filling::Null
            && added.is_some_and(|added| added.not_null && added.domain_default.is_none())
    })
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
        let harmless_entries = lock_table_room(server, 0).most / 2;
        let (server, shapes) = (server.settings_alone(), HashMap::new());
        Judge {
            schema,
            server,
            calibration,
            facts: None,
            is_incomplete: false,
            has_gap: false,
            most_entries: 0,
            harmless_entries,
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
            if let Some(fact) = effect.facts.iter_mut().find(|fact| fact.topic == Topic::LockTable) {
                fact.text += &format!(" {}", advice.paragraph());
                effect.setting = Some(advice.clone());
            }
        }
    }

    fn judge_lock_table(&mut self, impact: &Impact, found: &mut Assessment) {
        self.most_entries = self.most_entries.max(impact.entries);
        if impact.entries <= self.harmless_entries {
            return;
        }
        let room = lock_table_room(&self.server, impact.entries);
        if room.severity > lock_table_room(&self.server, impact.entries_before).severity {
            found.grade(room.severity, Cause::LockTable);
            found.say(Topic::LockTable, words::on_lock_table(impact.entries, room.most));
        }
    }

    /// Returns the time for which it blocks and the rows that it goes through, if those are known.
    fn judge_work(
        &self,
        impact: &Impact,
        catalog: &Catalog,
        found: &mut Assessment,
    ) -> Option<(Figure, u64)> {
        let time = |reads| duration::of(reads, |table| self.size(table), self.calibration.as_deref());
        let stalling = time(&impact.stalling_reads);
        if !impact.stalling_reads.is_empty() {
            found.grade(
                stalling.known.map_or(Severity::Ok, |(time, _)| stalls::severity(time.value)),
                Cause::Work,
            );
            if stalling.unknown_tables > 0 {
                found.grade(Severity::Warning, Cause::Work);
            }
            found.say(Topic::Reads, words::on_reads(&impact.stalling_reads, &stalling, true, catalog));
        }
        if impact.harmless_reads.iter().any(|read| read.reason != Reason::Vacuum) {
            found.say(
                Topic::Reads,
                words::on_reads(&impact.harmless_reads, &time(&impact.harmless_reads), false, catalog),
            );
        }
        if let Some(inherited) = &impact.inherited {
            let is_searching = !impact.searched.entries.is_empty();
            if is_searching {
                // Only its plan tells how long a query takes. One on a table that was just changed is a backfill.
                let is_backfill = impact.searched.entries.iter().any(|(_, is_stalled)| *is_stalled);
                found.grade(if is_backfill { Severity::Warning } else { Severity::Info }, Cause::Work);
            }
            if is_searching || !impact.stalling_reads.is_empty() || impact.queues.is_some() {
                found.say(Topic::Inherited, words::on_inherited(inherited));
            }
        }
        stalling.known
    }

    fn judge_waits(&self, impact: &Impact, catalog: &Catalog, found: &mut Assessment) {
        if let Some(patience) = impact.queues {
            let mut stalled =
                impact.barriers.entries.iter().filter(|(_, barrier)| barrier.blocked >= Blocked::Writes);
            // Nobody should be using a table that is dropped.
            let only_drops = stalled.all(|(table, _)| catalog.table(table.oid).is_none());
            let is_brief = only_drops || patience <= Patience::SHORT;
            found.grade(if is_brief { Severity::Info } else { Severity::Warning }, Cause::Queue);
            found.say(Topic::Waits, words::on_queue(patience));
        } else if impact.waits_out {
            found.say(Topic::Waits, words::WAITS_OUT.to_owned());
        }
        if !impact.changed.entries.is_empty() {
            found.grade(Severity::Info, Cause::RowLocks);
            found.say(Topic::RowLocks, words::on_row_locks(impact, catalog));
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
        let (catalog, before, mut found) =
            (&*session.catalog, self.schema.catalog.clone(), Assessment::default());
        let is_refused = impact.error.is_some() || matches!(statement.reading, Reading::Objection);
        if let Some((why, ..)) = statement.traced.error.as_ref().filter(|_| is_refused) {
            found.grade(Severity::Critical, Cause::Refusal);
            found.say(Topic::Refusal, words::on_refusal(why, self.is_incomplete || self.has_gap));
        } else if let Some(text) = words::on_barriers(impact, catalog) {
            found.say(Topic::Barriers, text);
        }
        self.judge_lock_table(impact, &mut found);
        let known = self.judge_work(impact, catalog, &mut found);
        if !impact.stalling_reads.is_empty() && lacks_a_value(&statement.reading, catalog) {
            let has_rows = known.is_some_and(|(_, rows)| rows > 0);
            let severity = if has_rows { Severity::Critical } else { Severity::Warning };
            // That it fails matters more than how long it would have blocked.
            if severity >= found.severity {
                (found.severity, found.cause) = (severity, Some(Cause::Refusal));
            }
            found.say(Topic::Refusal, words::LACKS_A_VALUE.to_owned());
        }
        self.judge_waits(impact, catalog, &mut found);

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
        let (outcome, cause) = match found.severity {
            Severity::Ok | Severity::Info if !doubts.is_empty() => {
                (Outcome::NotExamined, Some(Cause::Unknown))
            }
            Severity::Ok => (Outcome::NoCliff, None),
            severity => (Outcome::Cliff(severity), found.cause),
        };
        if !doubts.is_empty() {
            found.say(
                Topic::Doubts,
                doubts.iter().map(|doubt| words::sentence(doubt)).collect::<Vec<_>>().join(" "),
            );
        } else if found.facts.is_empty() {
            found.say(Topic::Barriers, words::on_nothing(impact, session));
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
                Some(self.link(top, command, impact, known.map(|(_, rows)| rows)))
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
            facts: found.facts,
            duration: known.map(|(time, _)| time),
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
