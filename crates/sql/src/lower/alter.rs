//! ALTER TABLE, ALTER INDEX and their like.

use std::rc::Rc;

use pgcliff_catalog::parsed::{
    Alter, Alteration, ColumnChange, ConstraintChange, ObjectKind, Storage, Switched, Tuning, Using,
};
use pgcliff_catalog::{Action, Command, LockMode, Rule};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::Result;
use super::constraints::{column, constraint, declaration, timing};
use super::parameters::{is_of_storage, mode_of_options};
use super::tables::{bound, is_only};
use super::tree::Tree;
use super::types::{column_type, is_type, type_name};
use super::values::{column_name, expression, integer};

fn is_finalize(detach: &SyntaxNode) -> bool {
    &*detach.name() == "finalize" && detach.children().count() > 1
}

/// None for an action that changes no count.
fn action(node: &SyntaxNode) -> Result<Option<Action>> {
    let name = |kind| node.find(kind).map(|found| found.name());
    let (if_exists, cascade) = (node.has(IF_EXISTS), node.has(CASCADE));
    Ok(Some(match node.kind() {
        DROP_COLUMN => Action::DropColumn { column: name(COLUMN_NAME_REF)?, if_exists, cascade },
        RENAME_COLUMN => Action::RenameColumn { from: name(COLUMN_NAME_REF)?, to: node.name() },
        ALTER_COLUMN if node.has(SET_NOT_NULL) => {
            Action::AddConstraint(Rule::NotNull { column: name(COLUMN_NAME_REF)?, no_inherit: false }.into())
        }
        ALTER_COLUMN if node.has(DROP_NOT_NULL) => Action::DropNotNull(name(COLUMN_NAME_REF)?),
        DROP_CONSTRAINT => Action::DropConstraint { name: name(CONSTRAINT_NAME_REF)?, if_exists, cascade },
        RENAME_CONSTRAINT => Action::RenameConstraint { from: name(CONSTRAINT_NAME_REF)?, to: node.name() },
        SET_SCHEMA => Action::SetSchema(node.name()),
        SET_LOGGED | SET_UNLOGGED => Action::SetLogged(node.kind() == SET_LOGGED),
        INHERIT_TABLE => Action::Inherit(node.path()?),
        NO_INHERIT_TABLE => Action::NoInherit(node.path()?),
        ATTACH_PARTITION => Action::Attach { partition: node.path()?, bound: bound(node)? },
        DETACH_PARTITION if is_finalize(node) => return Ok(None),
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

/// Of `SET_TYPE`.
fn using(node: &SyntaxNode, column: &str) -> Using {
    // A type's name does not keep an interval's fields, which may cut its values.
    if node.within(INTERVAL_TYPE).any(|interval| interval.children().any(|part| part.kind() != LITERAL)) {
        return Using::Computed;
    }
    let Some(mut value) = node.child(USING_EXPR).and_then(|using| using.first_child()) else {
        return Using::Nothing;
    };
    let mut casts = Vec::new();
    while matches!(value.kind(), PAREN_EXPR | CAST_EXPR) {
        casts.splice(..0, value.children().find(is_type).as_ref().map(type_name));
        let Some(inner) = value.children().find(|part| !is_type(part) && part.kind() != COLON_COLON) else {
            break;
        };
        value = inner;
    }
    if column_name(&value).as_deref() == Some(column) { Using::Casts(casts) } else { Using::Computed }
}

fn column_change(node: &SyntaxNode, column: &str) -> Result<ColumnChange> {
    let if_exists = node.has(IF_EXISTS);
    let operand = || node.first_child().as_ref().map(expression);
    Ok(match node.kind() {
        SET_TYPE => {
            let declared = declaration(node);
            let type_name = declared.type_name.ok_or_else(|| node.failure("the type is missing"))?;
            ColumnChange::SetType {
                kind: column_type(&type_name),
                type_name,
                collation: declared.collation,
                using: using(node, column),
            }
        }
        SET_DEFAULT => ColumnChange::SetDefault(operand()),
        DROP_DEFAULT => ColumnChange::SetDefault(None),
        SET_EXPRESSION => ColumnChange::SetExpression(operand().unwrap_or_default()),
        DROP_EXPRESSION => ColumnChange::DropExpression { if_exists },
        ADD_GENERATED => ColumnChange::AddIdentity,
        SET_GENERATED | SET_GENERATED_OPTIONS | SET_SEQUENCE_OPTION | RESTART => ColumnChange::SetIdentity,
        DROP_IDENTITY => ColumnChange::DropIdentity { if_exists },
        SET_STATISTICS => ColumnChange::Tune(Tuning::Statistics),
        SET_STORAGE => ColumnChange::Tune(Tuning::Storage),
        SET_OPTIONS | RESET_OPTIONS => ColumnChange::Tune(Tuning::Options),
        _ => ColumnChange::Tune(Tuning::Other),
    })
}

/// None for one that asks for nothing that is kept.
fn alteration(node: &SyntaxNode) -> Result<Option<Alteration>> {
    if let Some(action) = action(node)? {
        return Ok(Some(Alteration::Plain(action)));
    }
    Ok(match (node.kind(), node.last_child()) {
        (ADD_COLUMN, _) => {
            let column = column(node)?;
            let (constraints, traits) = column.constraints.into_iter().unzip();
            let if_not_exists = node.has(IF_NOT_EXISTS);
            let action = Action::AddColumn { column: column.definition, constraints, if_not_exists };
            Some(Alteration::AddColumn(action, Rc::new(column.declaration), traits))
        }
        (ADD_CONSTRAINT, Some(inner)) => constraint(&inner, None)?
            .map(|(constraint, traits)| Alteration::AddConstraint(Action::AddConstraint(constraint), traits)),
        (ALTER_COLUMN, Some(change)) => {
            let column = node.find(COLUMN_NAME_REF)?.name();
            Some(Alteration::Column(column.clone(), column_change(&change, &column)?))
        }
        (VALIDATE_CONSTRAINT, _) => Some(Alteration::Validate(node.name())),
        (ALTER_CONSTRAINT, _) => {
            let said = |yes, no| (node.has(yes) || node.has(no)).then(|| node.has(yes));
            let change = ConstraintChange {
                timing: timing(node),
                enforced: said(ENFORCED, NOT_ENFORCED),
                no_inherit: said(NO_INHERIT, INHERIT),
            };
            Some(Alteration::Constraint(node.find(CONSTRAINT_NAME_REF)?.name(), change))
        }
        (CLUSTER_ON, _) => Some(Alteration::ClusterOn(Some(node.name()))),
        (SET_WITHOUT_CLUSTER, _) => Some(Alteration::ClusterOn(None)),
        (REPLICA_IDENTITY, _) => {
            Some(Alteration::ReplicaIdentity(node.has(USING_INDEX_NAME).then(|| node.name())))
        }
        (ALTER_SET_STATISTICS, _) => {
            let number = node.first_child().and_then(|number| integer(&number, &[])?.try_into().ok());
            number.map(Alteration::IndexStatistics)
        }
        (SET_OPTIONS, _) => Some(Alteration::SetOptions {
            of_storage: node.within(ATTRIBUTE_OPTION).any(|option| is_of_storage(&option)),
            mode: mode_of_options(node),
        }),
        (RESET_OPTIONS, _) => Some(Alteration::Other(mode_of_options(node))),
        (OF_TYPE, _) => Some(Alteration::Of(Some(node.path()?))),
        (NOT_OF, _) => Some(Alteration::Of(None)),
        (ENABLE_RLS | DISABLE_RLS, _) => Some(Alteration::RowSecurity(node.kind() == ENABLE_RLS)),
        (SET_TABLESPACE, _) => {
            Some(Alteration::Store(Storage { tablespace: Some(node.name()), method: None }))
        }
        (SET_ACCESS_METHOD, method) => {
            let method = Some(method.map_or("heap".into(), |method| method.name()));
            Some(Alteration::Store(Storage { tablespace: None, method }))
        }
        (ENABLE_TRIGGER | ENABLE_ALWAYS_TRIGGER | ENABLE_REPLICA_TRIGGER | DISABLE_TRIGGER, _) => {
            let several = if node.has(ALL) { Switched::All } else { Switched::User };
            Some(Alteration::Triggers(
                node.child(TRIGGER_REF).map_or(several, |trigger| Switched::Named(trigger.name())),
            ))
        }
        (DETACH_PARTITION, _) => Some(Alteration::FinalizeDetach(node.path()?)),
        (
            OWNER_TO
            | FORCE_RLS
            | NO_FORCE_RLS
            | ENABLE_RULE
            | ENABLE_ALWAYS_RULE
            | ENABLE_REPLICA_RULE
            | DISABLE_RULE
            | SET_WITHOUT_OIDS
            | ALTER_OPTION_LIST
            | ALTER_VIEW_COLUMN
            | DEPENDS_ON_EXTENSION
            | NO_DEPENDS_ON_EXTENSION,
            _,
        ) => Some(Alteration::Other(LockMode::AccessExclusive)),
        _ => None,
    })
}

pub(super) fn alter(node: &SyntaxNode, kind: ObjectKind) -> Result<Option<Command>> {
    let alterations: Vec<Alteration> =
        node.children().filter_map(|child| alteration(&child).transpose()).collect::<Result<_>>()?;
    if alterations.is_empty() {
        return Ok(None);
    }
    let relation = node.path()?;
    // Sequences that a serial column makes are not kept, so one may well be unknown.
    let if_exists = node.has(IF_EXISTS) || kind == ObjectKind::Sequence || relation.name.ends_with("_seq");
    Ok(Some(Command::Alter(Alter { relation, kind, only: is_only(node), if_exists, alterations })))
}
