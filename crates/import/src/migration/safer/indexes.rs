//! Building and dropping indexes.
//!
//! CREATE INDEX holds SHARE on the whole tree while it builds. CONCURRENTLY is refused on a partitioned table, but
//! not on its leaves. An index ON ONLY the parent builds nothing, and turns valid once each partition has its own
//! attached.

use pgcliff_catalog::{Catalog, Oid};
use pgcliff_sql::queries::SyntaxKind::*;
use pgcliff_sql::queries::Tree;

use super::draft::Draft;
use super::each::{Among, Objects, Slot, Template};
use super::statement::Parsed;
use crate::names::quoted;

pub(super) const CONCURRENT_BUILD: &str = "Build CONCURRENTLY, which lets writes through. It reads the table twice, \
    and if it fails it leaves an invalid index to drop.";

fn name_in_sql(catalog: &Catalog, index: Oid) -> Option<String> {
    let index = catalog.index(index)?;
    Some(format!("{}.{}", quoted(&catalog.table(index.table)?.schema), quoted(&index.name)))
}

/// The index that `after` has on a table and `before` has not, with those below it.
pub(super) fn made(before: &Catalog, after: &Catalog, table: Oid) -> Option<(Oid, Objects)> {
    let top = after.indexes_of(table).find(|index| before.index(*index).is_none())?;
    let mut objects = Objects::default();
    for oid in after.descendants(top) {
        let index = after.index(oid)?;
        objects.names.insert(index.table, index.name.clone());
        objects.present.extend(before.index(oid).map(|_| index.table));
    }
    Some((top, objects))
}

pub(super) fn create(draft: &mut Draft, parsed: &Parsed) -> Option<()> {
    let (node, named) = (&parsed.node, parsed.node.child(TABLE_RELATION_NAME)?);
    let table = draft.catalog().resolve(&named.path().ok()?)?;
    let (table_name, is_partitioned) =
        (draft.name_of(table)?, draft.catalog().table(table)?.is_partitioned());
    (!is_partitioned || !named.has(ONLY_KW)).then_some(())?;
    let create = if node.has(UNIQUE_KW) { "CREATE UNIQUE INDEX" } else { "CREATE INDEX" };
    let unless_there = if node.has(IF_NOT_EXISTS) { "IF NOT EXISTS " } else { "" };
    let definition = parsed.after(&named, node);
    let given = node.child(INDEX).map_or(String::new(), |name| quoted(&name.name()));
    let plain = draft.preview(&format!("{create} {given} ON {table_name} {definition}"))?;
    let (top, objects) = made(draft.catalog(), &plain.catalog, table)?;
    let name = quoted(objects.names.get(&table)?);
    if !is_partitioned {
        draft.say(CONCURRENT_BUILD);
        return draft
            .add(&format!("{create} CONCURRENTLY {unless_there}{name} ON {table_name} {definition}"));
    }

    draft.say("Make the index ON ONLY the parent, build each leaf's CONCURRENTLY, which lets writes through, and ATTACH it. \
        That reads each leaf twice. If a build fails, drop its invalid index and run the script again.");
    draft.add(&format!("{create} IF NOT EXISTS {name} ON ONLY {table_name} {definition}"))?;
    let whole = name_in_sql(&plain.catalog, top)?;
    for among in Among::LEVELS {
        let Among::Partitions { are_parents, are_deeper } = among else { continue };
        let (how, only) = if are_parents { ("", "ONLY ") } else { (" CONCURRENTLY", "") };
        let build = Template::default().text(&format!("{create}{how} IF NOT EXISTS ")).slot(Slot::Name);
        let build = build.text(&format!(" ON {only}")).slot(Slot::Table).text(&format!(" {definition}"));
        let attach = Template::default().text("ALTER INDEX ");
        let attach = if are_deeper {
            attach.slot(Slot::ParentsSchema).text(".").slot(Slot::ParentsName)
        } else {
            attach.text(&whole)
        };
        let attach = attach.text(" ATTACH PARTITION ").slot(Slot::Schema).text(".").slot(Slot::Name);
        draft.add_for_each(table, among, &objects, &[build, attach])?;
    }
    // The plain statement adopts an index that a partition has already.
    for index in plain.catalog.descendants(top) {
        if objects.present.contains(&plain.catalog.index(index)?.table)
            && draft.catalog().parent(index).is_none()
        {
            let (parent, own) = (
                name_in_sql(&plain.catalog, plain.catalog.parent(index)?)?,
                name_in_sql(&plain.catalog, index)?,
            );
            draft.add(&format!("ALTER INDEX {parent} ATTACH PARTITION {own}"))?;
        }
    }
    // It stays invalid if a partition is a foreign table.
    let catalog = draft.catalog();
    catalog.index(catalog.indexes_of(table).last()?)?.valid.then_some(())
}

pub(super) fn drop(draft: &mut Draft, parsed: &Parsed) -> Option<()> {
    (!parsed.node.has(CASCADE)).then_some(())?;
    let indexes: Vec<Oid> =
        parsed.node.paths().iter().filter_map(|name| draft.catalog().resolve(name)).collect();
    for index in indexes {
        let name = name_in_sql(draft.catalog(), index)?;
        if draft.attempt(|draft| draft.add(&format!("DROP INDEX CONCURRENTLY {name}"))).is_some() {
            draft.say("Drop it CONCURRENTLY, which lets reads and writes through.");
        } else {
            draft.add(&format!("DROP INDEX {name}"))?;
            draft.say(
                "A partitioned index cannot be dropped CONCURRENTLY, so all that can be limited is the wait.",
            );
        }
    }
    Some(())
}
