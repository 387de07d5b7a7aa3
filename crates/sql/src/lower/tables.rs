//! CREATE TABLE, VIEW and SEQUENCE.

use std::rc::Rc;

use pgcliff_catalog::parsed::{Copied, CreateRelation, ElementDetail, ObjectKind, Storage};
use pgcliff_catalog::*;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::{SyntaxKind, SyntaxNode};

use super::constraints::{column, constraint};
use super::tree::Tree;
use super::values::{integer, key_options, key_parts, value};
use super::{Result, views};

pub(super) fn bound(node: &SyntaxNode) -> Result<Bound> {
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

fn like(node: &SyntaxNode) -> Result<(Element, ElementDetail)> {
    let copies = |property: SyntaxKind| {
        let last = node.children().filter(|option| option.has(property) || option.has(PROPERTY_ALL)).last();
        last.is_some_and(|option| option.kind() == INCLUDING_PROPERTY)
    };
    let like = Element::Like {
        source: node.path()?,
        constraints: copies(PROPERTY_CONSTRAINTS),
        indexes: copies(PROPERTY_INDEXES),
    };
    let copied = Copied {
        defaults: copies(PROPERTY_DEFAULTS),
        generated: copies(PROPERTY_GENERATED),
        identity: copies(PROPERTY_IDENTITY),
    };
    Ok((like, ElementDetail::Like(copied)))
}

fn elements(list: &SyntaxNode) -> Result<Vec<(Element, ElementDetail)>> {
    let as_element = |(rule, traits)| (Element::Constraint(rule), ElementDetail::Constraint(traits));
    let mut elements = Vec::new();
    for node in list.children() {
        match node.kind() {
            COLUMN => {
                let column = column(&node)?;
                let detail = ElementDetail::Column(Rc::new(column.declaration));
                elements.push((Element::Column(column.definition), detail));
                elements.extend(column.constraints.into_iter().map(as_element));
            }
            LIKE_CLAUSE => elements.push(like(&node)?),
            _ => elements.extend(constraint(&node, None)?.map(as_element)),
        }
    }
    Ok(elements)
}

pub(super) fn create(node: &SyntaxNode, kind: ObjectKind, query: Option<&str>) -> Result<Command> {
    let relation_kind = match kind {
        ObjectKind::Table => RelationKind::Table,
        ObjectKind::ForeignTable => RelationKind::ForeignTable,
        ObjectKind::MaterializedView => RelationKind::MaterializedView,
        _ => RelationKind::Other,
    };
    let mut table = CreateTable {
        kind: relation_kind,
        // CASCADE may have dropped a view or a sequence unseen.
        if_not_exists: node.has(IF_NOT_EXISTS) || relation_kind == RelationKind::Other,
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
    let mut details = Vec::new();
    if let Some(list) = node.child(TABLE_ARG_LIST).filter(|_| declared) {
        (table.elements, details) = elements(&list)?.into_iter().unzip();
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
    let is_view = matches!(kind, ObjectKind::View | ObjectKind::MaterializedView);
    Ok(Command::CreateRelation(Box::new(CreateRelation {
        table,
        kind,
        elements: details.into(),
        key_options: node
            .all(PARTITION_BY)
            .flat_map(|by| by.within(PARTITION_ITEM))
            .map(key_options)
            .collect(),
        of_type: node.child(OF_TYPE).map(|of| of.path()).transpose()?,
        drop_on_commit: node.child(ON_COMMIT).is_some_and(|action| action.has(DROP)),
        query: query.filter(|_| is_view).map(|text| views::query(node, text)),
        source: query.filter(|_| !is_view).map(|text| views::query(node, text)),
        storage: Storage {
            tablespace: node.child(TABLESPACE_CLAUSE).map(|clause| clause.name()),
            method: node.child(USING_METHOD).map(|clause| clause.name()),
        },
    })))
}

pub(super) fn is_only(node: &SyntaxNode) -> bool {
    node.children().any(|child| child.has(ONLY_KW))
}
