//! The names of types, and the statements that make and change them.

use std::rc::Rc;

use pgcliff_catalog::parsed::{Place, TypeChange, TypeDefinition};
use pgcliff_catalog::{
    ColumnDef, ColumnType, Command, DomainChange, Name, QualifiedName, Statement, TypeName,
};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::Result;
use super::constraints::{constraint_name, declaration};
use super::tree::Tree;
use super::values::{expression, string};
use crate::classify::is_among;

/// The types of `pg_catalog` that a column can have.
const BUILT_IN: &str = "int4 int8 text timestamptz varchar bool uuid jsonb numeric timestamp date int2 float8 \
    float4 bpchar bytea json time timetz interval inet cidr macaddr macaddr8 money name char oid xid xid8 cid tid \
    bit varbit xml jsonpath tsvector tsquery point line lseg box path polygon circle pg_lsn pg_snapshot \
    txid_snapshot int4range int8range numrange daterange tsrange tstzrange int4multirange int8multirange \
    nummultirange datemultirange tsmultirange tstzmultirange regclass regtype regproc regprocedure regoper \
    regoperator regconfig regdictionary regnamespace regrole regcollation refcursor aclitem int2vector oidvector";
/// `float(p)` is `float4` up to so many bits.
const FLOAT4_BITS: i32 = 24;

pub(super) fn is_type(node: &SyntaxNode) -> bool {
    matches!(
        node.kind(),
        ARRAY_TYPE
            | PATH_TYPE
            | VARCHAR_TYPE
            | CHARACTER_TYPE
            | BIT_TYPE
            | BIT_VARYING_TYPE
            | DOUBLE_TYPE
            | TIME_TYPE
            | TIMESTAMP_TYPE
            | INTERVAL_TYPE
    )
}

pub(super) fn is_serial(node: &SyntaxNode) -> bool {
    node.kind() == PATH_TYPE && is_among(&node.name(), "serial bigserial smallserial serial2 serial4 serial8")
}

/// The name in `pg_type` of what the grammar calls otherwise.
fn unaliased<'a>(name: &'a str, modifiers: &[i32]) -> &'a str {
    match name {
        "int" | "integer" | "serial" | "serial4" => "int4",
        "bigint" | "bigserial" | "serial8" => "int8",
        "smallint" | "smallserial" | "serial2" => "int2",
        "float" if modifiers.first().is_some_and(|bits| *bits <= FLOAT4_BITS) => "float4",
        "float" => "float8",
        "real" => "float4",
        "decimal" | "dec" => "numeric",
        "boolean" => "bool",
        other => other,
    }
}

pub(super) fn type_name(node: &SyntaxNode) -> TypeName {
    if let (ARRAY_TYPE, Some(element)) = (node.kind(), node.first_child()) {
        let mut array = type_name(&element);
        array.is_array = true;
        return array;
    }
    let mut modifiers: Vec<i32> =
        node.within(LITERAL).filter_map(|number| number.name().parse().ok()).collect();
    let written = node.path().unwrap_or_else(|_| node.qualified());
    let name = match node.kind() {
        VARCHAR_TYPE => "varchar",
        CHARACTER_TYPE => "bpchar",
        BIT_TYPE => "bit",
        BIT_VARYING_TYPE => "varbit",
        DOUBLE_TYPE => "float8",
        TIME_TYPE if node.has(WITH_TIMEZONE) => "timetz",
        TIME_TYPE => "time",
        TIMESTAMP_TYPE if node.has(WITH_TIMEZONE) => "timestamptz",
        TIMESTAMP_TYPE => "timestamp",
        INTERVAL_TYPE => "interval",
        _ => unaliased(&written.name, &modifiers),
    };
    match (node.kind(), name) {
        (CHARACTER_TYPE | BIT_TYPE, _) if modifiers.is_empty() => modifiers.push(1),
        (_, "numeric") if modifiers.len() == 1 => modifiers.push(0),
        (_, "float4" | "float8") => modifiers.clear(),
        _ => {}
    }
    let mut type_name = TypeName::default();
    type_name.schema = match written.schema.clone().filter(|_| node.kind() == PATH_TYPE) {
        None if is_among(name, BUILT_IN) => Some("pg_catalog".into()),
        schema => schema,
    };
    let is_renamed = type_name.is_built_in();
    type_name.name = if is_renamed { name.into() } else { written.name.clone() };
    type_name.modifiers = modifiers;
    type_name
}

pub(super) fn column_type(type_name: &TypeName) -> ColumnType {
    match &*type_name.name {
        _ if type_name.is_array || !type_name.is_built_in() => ColumnType::Variable,
        "int2" | "int4" | "int8" => ColumnType::Integer,
        "numeric" | "float4" | "float8" => ColumnType::Number,
        "text" | "varchar" | "bpchar" => ColumnType::Text,
        "date" | "time" | "timetz" | "timestamp" | "timestamptz" | "interval" | "uuid" | "bool" => {
            ColumnType::Fixed
        }
        _ => ColumnType::Variable,
    }
}

fn labels(node: &SyntaxNode) -> Vec<Name> {
    node.within(LITERAL).filter_map(|label| string(&label)).map(Name::from).collect()
}

/// CREATE TYPE or CREATE DOMAIN.
pub(super) fn create(node: &SyntaxNode) -> Result<Command> {
    let name = node.path()?;
    let create = |definition| Command::Type(name.clone(), TypeChange::Create(Rc::new(definition)));
    if node.kind() == CREATE_DOMAIN {
        let constraints = Statement::Domain { name: name.clone(), changes: domain_changes(node)? };
        let domain = create(TypeDefinition::Domain(declaration(node)));
        return Ok(Command::Sequence(vec![domain, Command::Plain(constraints)]));
    }
    let field = |field: SyntaxNode| {
        let declaration = declaration(&field);
        let kind = declaration.type_name.as_ref().map(column_type).unwrap_or_default();
        let name = field.find(COMPOSITE_FIELD)?.name();
        Ok((ColumnDef { name, kind, has_default: false }, Rc::new(declaration)))
    };
    Ok(create(if node.has(ENUM_TYPE) {
        TypeDefinition::Enum(labels(node))
    } else if node.has(COMPOSITE_TYPE) {
        TypeDefinition::Composite(node.within(COMPOSITE_FIELD_DEF).map(field).collect::<Result<_>>()?)
    } else {
        TypeDefinition::Other
    }))
}

pub(super) fn alter(node: &SyntaxNode) -> Result<Option<Command>> {
    let name = node.path()?;
    let Some(action) = node.last_child() else { return Ok(None) };
    let change = match (action.kind(), &labels(&action)[..]) {
        (ADD_VALUE, [label, rest @ ..]) => {
            let place = match rest {
                [other] if action.has(BEFORE_VALUE) => Place::Before(other.clone()),
                [other] => Place::After(other.clone()),
                _ => Place::Last,
            };
            TypeChange::AddLabel { label: label.clone(), place, if_not_exists: action.has(IF_NOT_EXISTS) }
        }
        (RENAME_VALUE, [from, to]) => TypeChange::RenameLabel { from: from.clone(), to: to.clone() },
        (ALTER_TYPE_ATTRIBUTE_ACTION_LIST | RENAME_ATTRIBUTE, _) => TypeChange::Reshape,
        (SET_SCHEMA, _) => TypeChange::MoveTo(QualifiedName { schema: Some(action.name()), ..name.clone() }),
        (TYPE_RENAME_TO, _) => TypeChange::MoveTo((&*action.name()).into()),
        _ => return Ok(None),
    };
    Ok(Some(Command::Type(name, change)))
}

pub(super) fn alter_domain(node: &SyntaxNode) -> Result<Command> {
    let name = node.path()?;
    Ok(match node.children().find(|action| matches!(action.kind(), SET_DEFAULT | DROP_DEFAULT)) {
        Some(action) => {
            Command::Type(name, TypeChange::SetDefault(action.first_child().as_ref().map(expression)))
        }
        None => Command::Plain(Statement::Domain { name, changes: domain_changes(node)? }),
    })
}

fn domain_changes(node: &SyntaxNode) -> Result<Vec<DomainChange>> {
    let mut changes = Vec::new();
    for part in node.descendants() {
        changes.push(match part.kind() {
            CHECK_CONSTRAINT => DomainChange::AddCheck(constraint_name(&part)),
            NOT_NULL_CONSTRAINT | SET_NOT_NULL => DomainChange::SetNotNull(constraint_name(&part)),
            DROP_NOT_NULL => DomainChange::DropNotNull,
            DROP_CONSTRAINT => DomainChange::DropConstraint(part.find(CONSTRAINT_NAME_REF)?.name()),
            RENAME_CONSTRAINT => {
                DomainChange::RenameConstraint(part.find(CONSTRAINT_NAME_REF)?.name(), part.name())
            }
            SET_SCHEMA => DomainChange::MoveTo(QualifiedName { schema: Some(part.name()), ..node.path()? }),
            _ if part.parent().as_ref() == Some(node) && part.words().starts_with("rename to ") => {
                DomainChange::MoveTo((&*part.name()).into())
            }
            _ => continue,
        });
    }
    Ok(changes)
}
