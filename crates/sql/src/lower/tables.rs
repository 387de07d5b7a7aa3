//! CREATE TABLE and ALTER TABLE.

use pgcliff_catalog::*;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::{SyntaxKind, SyntaxNode};

use super::Result;
use super::constraints::{column, constraint};
use super::tree::Tree;
use super::values::{integer, key_parts, value};

fn bound(node: &SyntaxNode) -> Result<Bound> {
    let values = |list: SyntaxNode| list.children().map(|item| value(&item, &[])).collect();
    if let Some(range) = node.child(PARTITION_FOR_VALUES_FROM) {
        Ok(Bound::Range {
            from: values(range.find(PARTITION_FROM_VALUES)?),
            to: values(range.find(PARTITION_TO_VALUES)?),
        })
    } else if let Some(list) = node.child(PARTITION_FOR_VALUES_IN) {
        Ok(Bound::List(values(list)))
    } else if let Some(hash) = node.child(PARTITION_FOR_VALUES_WITH) {
        let number = |word: &str| {
            let part = hash.all(HASH_PARTITION_BOUND).find(|part| part.words().starts_with(word));
            let number = part.and_then(|part| integer(&part.last_child()?, &[])?.try_into().ok());
            number.ok_or_else(|| hash.failure("a hash partition needs a modulus and a remainder"))
        };
        Ok(Bound::Hash { modulus: number("modulus")?, remainder: number("remainder")? })
    } else {
        node.find(PARTITION_DEFAULT).map(|_| Bound::Default)
    }
}

fn like(node: &SyntaxNode) -> Result<Element> {
    let copies = |property: SyntaxKind| {
        let last = node.children().filter(|option| option.has(property) || option.has(PROPERTY_ALL)).last();
        last.is_some_and(|option| option.kind() == INCLUDING_PROPERTY)
    };
    Ok(Element::Like {
        source: node.path()?,
        constraints: copies(PROPERTY_CONSTRAINTS),
        indexes: copies(PROPERTY_INDEXES),
    })
}

pub(super) fn create(node: &SyntaxNode, kind: RelationKind) -> Result<Statement> {
    let mut table = CreateTable {
        kind,
        if_not_exists: node.has(IF_NOT_EXISTS),
        ..CreateTable::new(node.path()?, Vec::new())
    };
    let declared = matches!(node.kind(), CREATE_TABLE | CREATE_FOREIGN_TABLE);
    table.unknown_columns = !declared || node.has(OF_TYPE);
    if node.has(UNLOGGED) {
        table.persistence = Persistence::Unlogged;
    } else if node.has(TEMP) || table.name.schema.as_deref() == Some("pg_temp") {
        table.persistence =
            Persistence::Temporary { delete_rows_on_commit: node.within(DELETE_ROWS).next().is_some() };
    }
    for element in node.all(TABLE_ARG_LIST).filter(|_| declared).flat_map(|list| list.children()) {
        match element.kind() {
            COLUMN => {
                let (definition, constraints) = column(&element)?;
                table.elements.push(Element::Column(definition));
                table.elements.extend(constraints.into_iter().map(Element::Constraint));
            }
            LIKE_CLAUSE => table.elements.push(like(&element)?),
            _ => table.elements.extend(constraint(&element, None)?.map(Element::Constraint)),
        }
    }
    table.inherits = node.all(INHERITS).flat_map(|list| list.paths()).collect();
    if let Some(parent) = node.child(PARTITION_OF) {
        table.partition_of = Some((parent.path()?, bound(node)?));
    }
    if let Some(by) = node.child(PARTITION_BY) {
        let strategy = match &*by.find(PARTITION_STRATEGY)?.name() {
            "range" => Strategy::Range,
            "list" => Strategy::List,
            "hash" => Strategy::Hash,
            _ => return Err(by.failure("a table is partitioned by RANGE, LIST or HASH")),
        };
        table.partition_by = Some(PartitionKey { strategy, parts: key_parts(by.within(PARTITION_ITEM)) });
    }
    Ok(table.into())
}

/// None for an action that changes no count.
fn action(node: &SyntaxNode) -> Result<Option<Action>> {
    let name = |kind| node.find(kind).map(|found| found.name());
    let (if_exists, cascade) = (node.has(IF_EXISTS), node.has(CASCADE));
    Ok(Some(match node.kind() {
        ADD_COLUMN => {
            let (column, constraints) = column(node)?;
            Action::AddColumn { column, constraints, if_not_exists: node.has(IF_NOT_EXISTS) }
        }
        DROP_COLUMN => Action::DropColumn { column: name(COLUMN_NAME_REF)?, if_exists, cascade },
        RENAME_COLUMN => Action::RenameColumn { from: name(COLUMN_NAME_REF)?, to: node.name() },
        ALTER_COLUMN if node.has(SET_NOT_NULL) => {
            Action::AddConstraint(Rule::NotNull { column: name(COLUMN_NAME_REF)?, no_inherit: false }.into())
        }
        ALTER_COLUMN if node.has(DROP_NOT_NULL) => Action::DropNotNull(name(COLUMN_NAME_REF)?),
        ADD_CONSTRAINT => {
            return Ok(node
                .first_child()
                .map(|inner| constraint(&inner, None))
                .transpose()?
                .flatten()
                .map(Action::AddConstraint));
        }
        DROP_CONSTRAINT => Action::DropConstraint { name: name(CONSTRAINT_NAME_REF)?, if_exists, cascade },
        RENAME_CONSTRAINT => Action::RenameConstraint { from: name(CONSTRAINT_NAME_REF)?, to: node.name() },
        SET_SCHEMA => Action::SetSchema(node.name()),
        SET_LOGGED | SET_UNLOGGED => Action::SetLogged(node.kind() == SET_LOGGED),
        INHERIT_TABLE => Action::Inherit(node.path()?),
        NO_INHERIT_TABLE => Action::NoInherit(node.path()?),
        ATTACH_PARTITION => Action::Attach { partition: node.path()?, bound: bound(node)? },
        // A concurrent detach is finished at once here, which leaves FINALIZE nothing to do.
        DETACH_PARTITION if &*node.name() == "finalize" && node.children().count() > 1 => return Ok(None),
        DETACH_PARTITION => {
            Action::Detach { partition: node.path()?, concurrently: node.has(DETACH_CONCURRENTLY) }
        }
        ATTACH_INDEX_PARTITION => Action::AttachIndex(node.path()?),
        SPLIT_PARTITION | MERGE_PARTITIONS => {
            return Err(node.failure("splitting and merging partitions is not simulated"));
        }
        _ if node.words().starts_with("rename to ") => Action::Rename(node.name()),
        _ => return Ok(None),
    }))
}

/// ALTER TABLE, ALTER INDEX and their like.
pub(super) fn alter(node: &SyntaxNode) -> Result<Option<Statement>> {
    let actions: Vec<Action> =
        node.children().filter_map(|child| action(&child).transpose()).collect::<Result<_>>()?;
    if actions.is_empty() {
        return Ok(None);
    }
    // Sequences that a serial column makes are not kept, so one may well be unknown.
    let if_exists =
        node.has(IF_EXISTS) || node.kind() == ALTER_SEQUENCE || node.path()?.name.ends_with("_seq");
    Ok(Some(Statement::Alter { relation: node.path()?, only: is_only(node), if_exists, actions }))
}

pub(super) fn is_only(node: &SyntaxNode) -> bool {
    node.children().any(|child| child.has(ONLY_KW))
}
