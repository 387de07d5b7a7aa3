//! Adding and removing partitions.
//!
//! CREATE TABLE PARTITION OF, DROP TABLE and DETACH take ACCESS EXCLUSIVE on the parent. ATTACH and DETACH
//! CONCURRENTLY take only SHARE UPDATE EXCLUSIVE. ATTACH still locks the partition and the default partition
//! outright, and scans each unless a valid CHECK proves where its rows lie.

use pgcliff_catalog::parsed::Alteration;
use pgcliff_catalog::{Action, Bound, Command, Name, Oid, Reason, Version};
use pgcliff_sql::queries::SyntaxKind::*;
use pgcliff_sql::queries::Tree;

use super::draft::{Draft, Preview, commands};
use super::statement::Parsed;
use crate::names::{in_sql, quoted, suffixed};

const DEFAULT_CHECK: &str = "A CHECK on the default partition, validated under traffic, spares its scan. From that \
    CHECK until the ATTACH, rows for the new bound are refused.";

/// The catalog's text of a condition, without the parentheses around the whole of it.
fn bare(condition: String) -> String {
    let is_wrapped = Parsed::of(&format!("select {condition}"))
        .and_then(|parsed| parsed.node.find(TARGET).ok())
        .is_some_and(|target| target.has(PAREN_EXPR));
    if is_wrapped { condition[1..condition.len() - 1].trim().to_owned() } else { condition }
}

/// A CHECK that stands only until the partition is attached. Returns the statement that drops it.
fn add_check(draft: &mut Draft, table: Oid, name: &str, condition: &str, has_rows: bool) -> Option<String> {
    let head = format!("ALTER TABLE {}", draft.name_of(table)?);
    let name = quoted(name);
    if has_rows {
        draft.add(&format!("{head} ADD CONSTRAINT {name}\n  CHECK ({condition}) NOT VALID"))?;
        draft.add(&format!("{head} VALIDATE CONSTRAINT {name}"))?;
    } else {
        draft.add(&format!("{head} ADD CONSTRAINT {name}\n  CHECK ({condition})"))?;
    }
    Some(format!("{head} DROP CONSTRAINT {name}"))
}

/// `scans` tells which of the two scans a CHECK has to spare.
fn attach_checked(draft: &mut Draft, attach: &str, scans: impl Fn(Reason) -> bool) -> Option<()> {
    let [Command::Alter(alter)] = &commands(attach)?[..] else { return None };
    let Action::Attach { partition, bound } = alter.alterations.first().and_then(Alteration::action)? else {
        return None;
    };
    let catalog = draft.catalog();
    let (parent, table) = (catalog.resolve(&alter.relation)?, catalog.resolve(partition)?);
    let (own, others) =
        (catalog.partition_check(parent, bound).map(bare), catalog.bound_check(parent, bound).map(bare));
    let default = catalog.default_partition(parent).filter(|_| *bound != Bound::Default);
    let has_rows = draft.session.tables.has_rows(table);

    // The checks go in the transaction of the ATTACH, which has the locks for that already.
    let mut last = vec![attach.to_owned()];
    if let Some(condition) = own.filter(|_| scans(Reason::PartitionConstraint)) {
        last.push(add_check(draft, table, &suffixed(&partition.name, "_bound"), &condition, has_rows)?);
        if has_rows {
            draft.say("Prove the bound first with a CHECK, added NOT VALID and validated under traffic, so that ATTACH has nothing to scan.");
        }
    }
    if let Some((default, condition)) = default.zip(others).filter(|_| scans(Reason::DefaultPartition)) {
        last.push(add_check(
            draft,
            default,
            &suffixed(&partition.name, "_excluded"),
            &format!("NOT ({condition})"),
            true,
        )?);
        draft.say(DEFAULT_CHECK);
    }
    draft.add(&last.join(";\n  "))
}

fn reads(plain: &Preview, reason: Reason) -> bool {
    plain.impact.stalling_reads.iter().any(|read| read.reason == reason)
}

pub(super) fn attach(draft: &mut Draft, sql: &str, plain: &Preview) -> Option<()> {
    attach_checked(draft, sql, |reason| reads(plain, reason))?;
    if draft
        .stalling_reads
        .iter()
        .any(|read| matches!(read.reason, Reason::BuildIndexes(_) | Reason::ForeignKey))
    {
        draft.say("Give the table its parent's indexes and foreign keys beforehand, and ATTACH adopts them as they are.");
    }
    Some(())
}

pub(super) fn create(draft: &mut Draft, parsed: &Parsed) -> Option<()> {
    let node = &parsed.node;
    let bound =
        [PARTITION_FOR_VALUES_FROM, PARTITION_FOR_VALUES_IN, PARTITION_FOR_VALUES_WITH, PARTITION_DEFAULT];
    let bound = bound.into_iter().find_map(|kind| node.child(kind))?;
    let parent = draft.name_of(draft.catalog().resolve(&node.child(PARTITION_OF)?.path().ok()?)?)?;
    let plain = draft.preview(parsed.sql)?;
    let table = in_sql(plain.catalog.table(plain.catalog.resolve(&node.path().ok()?)?)?);

    // ATTACH brings the indexes, the foreign keys and the triggers.
    let compression = if draft.catalog().version() >= Version::V14 { " INCLUDING COMPRESSION" } else { "" };
    let mut elements = format!(
        "LIKE {parent}\n  INCLUDING DEFAULTS INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING STORAGE{compression}"
    );
    for element in node.all(TABLE_ARG_LIST).flat_map(|list| list.children()) {
        // Beside LIKE, a column cannot be named again to add to it.
        (element.kind() != COLUMN).then_some(())?;
        elements += &format!(",\n  {}", parsed.text(&element));
    }
    let persistence = if node.has(UNLOGGED) { "UNLOGGED " } else { "" };
    draft.add(
        format!("CREATE {persistence}TABLE {table} ({elements}) {}", parsed.after(&bound, node)).trim_end(),
    )?;
    draft.say("Make the table with LIKE, give it a CHECK for its bound, and ATTACH it, which lets the parent's reads and writes through.");
    let attach = format!("ALTER TABLE {parent} ATTACH PARTITION {table}\n  {}", parsed.text(&bound));
    attach_checked(draft, &attach, |reason| reason == Reason::PartitionConstraint || reads(&plain, reason))
}

fn detach_statement(draft: &Draft, partition: Oid) -> Option<String> {
    let parent = draft.name_of(draft.catalog().parent(partition)?)?;
    Some(format!("ALTER TABLE {parent} DETACH PARTITION {}", draft.name_of(partition)?))
}

/// False if the server would refuse that, and then it says why.
fn detach_concurrently(draft: &mut Draft, partition: Oid) -> Option<bool> {
    let sql = detach_statement(draft, partition)? + " CONCURRENTLY";
    let is_done = draft.attempt(|draft| draft.add(&sql)).is_some();
    draft.say(if is_done {
        "DETACH CONCURRENTLY lets the parent's reads and writes through, and locks only the partition outright, briefly \
         at its end. If it is cancelled half way, finish it with FINALIZE."
    } else if draft.catalog().version() < Version::V14 {
        "DETACH CONCURRENTLY needs version 14, so all that can be limited is the wait."
    } else {
        "The parent's default partition rules out DETACH CONCURRENTLY, so all that can be limited is the wait."
    });
    Some(is_done)
}

pub(super) fn detach(draft: &mut Draft, partition: Oid) -> Option<()> {
    let checks = |draft: &Draft| {
        draft.catalog().checks(partition).map(|check| Name::from(check.name)).collect::<Vec<_>>()
    };
    let (before, table) = (checks(draft), draft.name_of(partition)?);
    if !detach_concurrently(draft, partition)? {
        return draft.add(&detach_statement(draft, partition)?);
    }
    // The server leaves the old bound on it as a CHECK.
    let mut left = checks(draft).into_iter().filter(|name| !before.contains(name));
    left.try_for_each(|name| {
        draft.add(&format!("ALTER TABLE {table} DROP CONSTRAINT IF EXISTS {}", quoted(&name)))
    })
}

pub(super) fn drop(draft: &mut Draft, parsed: &Parsed) -> Option<()> {
    let cascade = if parsed.node.has(CASCADE) { " CASCADE" } else { "" };
    let tables: Vec<Oid> =
        parsed.node.paths().iter().filter_map(|name| draft.catalog().resolve(name)).collect();
    for table in tables {
        let drop = format!("DROP TABLE {}{cascade}", draft.name_of(table)?);
        let is_partition = draft.catalog().table(table)?.bound.is_some();
        // A plain DETACH takes the locks that DROP does. It is needed where a foreign key points at the parent.
        if is_partition && !detach_concurrently(draft, table)? && draft.preview(&drop).is_none() {
            draft.add(&detach_statement(draft, table)?)?;
        }
        draft.add(&drop)?;
    }
    Some(())
}
