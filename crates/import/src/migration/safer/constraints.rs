//! Adding constraints.
//!
//! One that is NOT VALID holds for new rows at once, and VALIDATE tests the old ones under SHARE UPDATE EXCLUSIVE. A
//! key can take over an index that was built concurrently. Where a partitioned table refuses those forms, each leaf
//! gets its own, and the plain statement then adopts them without reading a row.

use pgcliff_catalog::{Catalog, Name, Oid};
use pgcliff_sql::queries::SyntaxKind::*;
use pgcliff_sql::queries::{SyntaxNode, Tree};

use super::columns::forbid_nulls;
use super::draft::{Draft, Preview};
use super::each::{Among, Objects, Slot, Template};
use super::indexes::{self, CONCURRENT_BUILD};
use super::statement::{Alteration, start};
use crate::names::quoted;

/// The name of the first constraint that `after` has on a table, and `before` has not.
fn made(before: &Catalog, after: &Catalog, table: Oid) -> Option<Name> {
    let is_new = |name: &Name| before.constraints_of(table).all(|old| old.name != *name);
    after.constraints_of(table).map(|row| row.name.clone()).find(is_new)
}

fn alter_each() -> Template {
    Template::default().text("ALTER TABLE ").slot(Slot::Table)
}

/// `rule` is a CHECK or a FOREIGN KEY, without its name.
fn validate_later(draft: &mut Draft, alteration: &Alteration, rule: &str, plain: &Preview) -> Option<()> {
    let Alteration { table, head, .. } = *alteration;
    let name = made(draft.catalog(), &plain.catalog, table)?;
    draft.say(
        "Add it NOT VALID, which tests new rows only. Then VALIDATE it, which lets reads and writes through.",
    );
    let add = format!("{head} ADD CONSTRAINT {} {rule}", quoted(&name));
    if draft.attempt(|draft| draft.add(&format!("{add} NOT VALID"))).is_some() {
        return draft.add(&format!("{head} VALIDATE CONSTRAINT {}", quoted(&name)));
    }
    draft.say("Before version 18 a partitioned table takes no foreign key that is NOT VALID, so each leaf gets its own first. Adopting those briefly blocks reads of the referenced table.");
    let mut objects = Objects::default();
    for below in draft.catalog().descendants(table) {
        match made(draft.catalog(), &plain.catalog, below) {
            Some(name) => _ = objects.names.insert(below, name),
            None => objects.present.push(below),
        }
    }
    let steps = [
        alter_each().text(" ADD CONSTRAINT ").slot(Slot::Name).text(&format!(" {rule} NOT VALID")),
        alter_each().text(" VALIDATE CONSTRAINT ").slot(Slot::Name),
    ];
    draft.add_for_each(table, Among::Leaves, &objects, &steps)?;
    draft.add(&add)
}

fn key_by_index(draft: &mut Draft, alteration: &Alteration, key: &SyntaxNode, plain: &Preview) -> Option<()> {
    let Alteration { parsed, table, head, .. } = alteration;
    let parameters = key.child(INDEX_PARAMETERS)?;
    let columns = parameters.child(CONSTRAINT_COLUMN_REF_LIST).filter(|list| !list.has(WITHOUT_OVERLAPS))?;
    let in_the_order_of_an_index = [CONSTRAINT_INCLUDE_CLAUSE, NULLS_NOT_DISTINCT, WITH_PARAMS];
    let mut definition = vec![parsed.text(&columns).to_owned()];
    definition.extend(
        in_the_order_of_an_index
            .into_iter()
            .filter_map(|kind| Some(parsed.text(&parameters.child(kind)?).to_owned())),
    );
    definition.extend(
        parameters
            .child(CONSTRAINT_INDEX_TABLESPACE)
            .map(|space| format!("TABLESPACE {}", quoted(&space.name()))),
    );
    let (_, objects) = indexes::made(draft.catalog(), &plain.catalog, *table)?;
    let is_primary = key.kind() == PRIMARY_KEY_CONSTRAINT;
    if is_primary {
        let catalog = draft.catalog();
        let mut nullable = columns.names(COLUMN_NAME_REF);
        nullable.retain(|name| catalog.column(*table, name).is_some_and(|column| !column.not_null));
        if !nullable.is_empty() {
            let actions: Vec<String> =
                nullable.iter().map(|name| format!("ALTER {} SET NOT NULL", quoted(name))).collect();
            forbid_nulls(draft, head, &nullable, &format!("{head} {}", actions.join(", ")))?;
        }
    }
    let kind = if is_primary { "PRIMARY KEY" } else { "UNIQUE" };
    let build = Template::default().text("CREATE UNIQUE INDEX CONCURRENTLY ").slot(Slot::Name).text(" ON ");
    let adopt = alter_each().text(" ADD CONSTRAINT ").slot(Slot::Name).text(&format!(" {kind} USING INDEX "));
    let steps = [
        build.slot(Slot::Table).text(&format!(" {}", definition.join(" "))),
        adopt.slot(Slot::Name).text(format!(" {}", parsed.after(&parameters, key)).trim_end()),
    ];
    draft.say(CONCURRENT_BUILD);
    draft.say("The key then takes the index over, with USING INDEX.");
    if draft.catalog().table(*table)?.is_partitioned() {
        draft.add_for_each(*table, Among::Leaves, &objects, &steps)?;
        draft.add(parsed.sql)
    } else {
        steps.iter().try_for_each(|step| draft.write_out(*table, &objects, step))
    }
}

pub(super) fn add(draft: &mut Draft, alteration: &Alteration, plain: &Preview) -> Option<()> {
    let (parsed, constraint) = (&alteration.parsed, alteration.action.last_child()?);
    let rule = match constraint.child(CONSTRAINT_NAME_CLAUSE) {
        Some(name) => parsed.after(&name, &constraint),
        None => &parsed.sql[start(&constraint)..],
    };
    match constraint.kind() {
        CHECK_CONSTRAINT | FOREIGN_KEY_CONSTRAINT => validate_later(draft, alteration, rule, plain),
        UNIQUE_CONSTRAINT | PRIMARY_KEY_CONSTRAINT => key_by_index(draft, alteration, &constraint, plain),
        NOT_NULL_CONSTRAINT => {
            forbid_nulls(draft, alteration.head, &constraint.names(COLUMN_NAME_REF), parsed.sql)
        }
        _ => None,
    }
}
