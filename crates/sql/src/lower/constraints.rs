//! Columns, constraints and index definitions.

use pgcliff_catalog::*;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::Result;
use super::tree::Tree;
use super::values::{expression, key_parts};

const SERIALS: [&str; 6] = ["serial", "bigserial", "smallserial", "serial2", "serial4", "serial8"];

fn column_type(words: &str) -> ColumnType {
    match words.trim_start_matches("pg_catalog . ").split(' ').next().unwrap_or("") {
        _ if words.ends_with([']']) => ColumnType::Variable,
        "int" | "integer" | "bigint" | "smallint" | "int2" | "int4" | "int8" => ColumnType::Integer,
        name if SERIALS.contains(&name) => ColumnType::Integer,
        "numeric" | "decimal" | "real" | "double" | "float" | "float4" | "float8" => ColumnType::Number,
        "text" | "varchar" | "character" | "char" => ColumnType::Text,
        "date" | "time" | "timetz" | "timestamp" | "timestamptz" | "interval" | "uuid" | "bool"
        | "boolean" => ColumnType::Fixed,
        _ => ColumnType::Variable,
    }
}

/// A column of CREATE TABLE or ADD COLUMN, and the constraints written beside it.
pub(super) fn column(node: &SyntaxNode) -> Result<(ColumnDef, Vec<ConstraintDef>)> {
    let name_node = node.find(COLUMN_NAME)?;
    let (name, type_name) =
        (name_node.name(), name_node.next_sibling().map(|node| node.words()).unwrap_or_default());
    let mut constraints = Vec::new();
    for child in node.children() {
        constraints.extend(constraint(&child, Some(&name))?);
    }
    let counts_up = SERIALS.contains(&&*type_name) || node.within(GENERATED_IDENTITY).next().is_some();
    if counts_up {
        constraints.push(Rule::NotNull { column: name.clone(), no_inherit: false }.into());
    }
    let has_default = counts_up || node.has(DEFAULT_CONSTRAINT) || node.has(GENERATED_CONSTRAINT);
    Ok((ColumnDef { name, kind: column_type(&type_name), has_default }, constraints))
}

pub(super) fn constraint_name(node: &SyntaxNode) -> Option<Name> {
    node.child(CONSTRAINT_NAME_CLAUSE).map(|clause| clause.name())
}

/// None if `node` is no constraint that gets a row. `column` is the one that it stands beside.
pub(super) fn constraint(node: &SyntaxNode, column: Option<&Name>) -> Result<Option<ConstraintDef>> {
    let no_inherit = node.has(NO_INHERIT);
    let listed = |list: Option<SyntaxNode>| {
        list.map_or_else(|| column.into_iter().cloned().collect(), |list| list.names(COLUMN_NAME_REF))
    };
    let rule = match node.kind() {
        NOT_NULL_CONSTRAINT => {
            let column = listed(node.child(COLUMN_NAME_REF))
                .pop()
                .ok_or_else(|| node.failure("NOT NULL names no column"))?;
            Rule::NotNull { column, no_inherit }
        }
        CHECK_CONSTRAINT => {
            let condition = node.children().find(|child| child.kind() != CONSTRAINT_NAME_CLAUSE);
            Rule::Check { expression: condition.as_ref().map(expression).unwrap_or_default(), no_inherit }
        }
        PRIMARY_KEY_CONSTRAINT | UNIQUE_CONSTRAINT => {
            let kind = if node.kind() == UNIQUE_CONSTRAINT { KeyKind::Unique } else { KeyKind::Primary };
            match node.child(USING_INDEX_NAME) {
                Some(using) => Rule::KeyUsingIndex { kind, index: using.name() },
                None => {
                    let keys = listed(node.find(CONSTRAINT_COLUMN_REF_LIST).ok())
                        .into_iter()
                        .map(KeyPart::Column)
                        .collect();
                    Rule::Key { kind, definition: index(node, true, keys) }
                }
            }
        }
        EXCLUDE_CONSTRAINT => Rule::Key {
            kind: KeyKind::Exclusion,
            definition: index(node, false, key_parts(node.within(CONSTRAINT_EXCLUSION))),
        },
        REFERENCES_CONSTRAINT | FOREIGN_KEY_CONSTRAINT => {
            let target = node.find(TABLE_NAME_REF)?;
            let after = || std::iter::successors(target.next_sibling(), SyntaxNode::next_sibling);
            let is_list =
                |node: &SyntaxNode| matches!(node.kind(), FOREIGN_KEY_COLUMN_LIST | COLUMN_NAME_REF);
            let mut options: Vec<String> =
                after().filter(|node| !is_list(node)).map(|node| node.words()).collect();
            options.retain(|words| {
                !["no action", "not valid", "not deferrable", "immediate", "simple"]
                    .iter()
                    .any(|default| words.ends_with(default))
            });
            options.sort();
            let definition = ForeignKeyDef {
                columns: listed(
                    node.child(FOREIGN_KEY_COLUMN_LIST).filter(|_| node.kind() == FOREIGN_KEY_CONSTRAINT),
                ),
                target_columns: after()
                    .filter(is_list)
                    .flat_map(|list| list.names(COLUMN_NAME_REF))
                    .collect(),
                options: options.join(" ").into(),
            };
            Rule::ForeignKey { target: target.qualified(), definition }
        }
        _ => return Ok(None),
    };
    Ok(Some(ConstraintDef { name: constraint_name(node), rule }))
}

/// The index that CREATE INDEX or a constraint describes.
pub(super) fn index(node: &SyntaxNode, unique: bool, keys: Vec<KeyPart>) -> IndexDef {
    let mut definition = IndexDef { unique, keys, ..IndexDef::default() };
    let mut options = String::new();
    for part in node.descendants() {
        match part.kind() {
            CONSTRAINT_INCLUDE_CLAUSE => definition.include = part.names(COLUMN_NAME_REF),
            INDEX_INCLUDE_CLAUSE => definition.include = part.names(NAME_REF),
            WHERE_CLAUSE | WHERE_CONDITION_CLAUSE => {
                definition.predicate = part.first_child().as_ref().map(expression)
            }
            ACCESS_METHOD_REF | OP_CLASS_REF | NULLS_NOT_DISTINCT if &*part.name() != "btree" => {
                options += &part.name()
            }
            _ => {}
        }
    }
    IndexDef { options: options.into(), ..definition }
}
