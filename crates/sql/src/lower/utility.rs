//! LOCK, VACUUM, REINDEX and the other statements that only lock or rebuild what is there.

use pgcliff_catalog::LockMode::{self, *};
use pgcliff_catalog::parsed::{Note, Reindexed, Target, Touch, Utility};
use pgcliff_catalog::{Command, Name, QualifiedName};
use squawk_syntax::SyntaxKind::{self, *};
use squawk_syntax::SyntaxNode;

use super::Result;
use super::tree::{Tree, identifier};
use crate::classify::is_among;

fn touch(relation: QualifiedName, mode: LockMode) -> Touch {
    Touch { relation, mode, with_heirs: false }
}

fn targets(node: &SyntaxNode, kind: SyntaxKind) -> Result<Vec<Target>> {
    node.within(kind).map(|table| Ok(Target { name: table.path()?, only: table.has(ONLY_KW) })).collect()
}

/// Whether an option in parentheses is there, and not turned off.
fn is_on(mut options: impl Iterator<Item = SyntaxNode>, names: &str) -> bool {
    options.any(|option| {
        let words = option.words().replace('\'', "");
        let (name, value) = words.split_once(' ').unwrap_or((&words, "on"));
        is_among(name, names) && !is_among(value, "false off no 0")
    })
}

/// The table in `schema.table.column`.
fn table_of_column(node: &SyntaxNode) -> Option<QualifiedName> {
    let column = node.find(QUALIFIED_COLUMN_NAME_REF).ok()?;
    let mut parts: Vec<Name> =
        column.tokens().filter(|token| token.text() != ".").map(|token| identifier(token.text())).collect();
    parts.pop();
    Some(QualifiedName { name: parts.pop()?, schema: parts.pop() })
}

/// `get_object_address`: what belongs to a table is found under a weak lock on that.
fn comment(node: &SyntaxNode) -> Option<Touch> {
    let object = node.first_child()?;
    Some(match object.kind() {
        OBJECT_COLUMN => touch(table_of_column(&object)?, ShareUpdateExclusive),
        OBJECT_TABLE
        | OBJECT_FOREIGN_TABLE
        | OBJECT_VIEW
        | OBJECT_MATERIALIZED_VIEW
        | OBJECT_INDEX
        | OBJECT_SEQUENCE => touch(object.path().ok()?, ShareUpdateExclusive),
        OBJECT_CONSTRAINT | OBJECT_POLICY | OBJECT_RULE | OBJECT_TRIGGER if !object.has(DOMAIN_KW) => {
            touch(object.last_child()?.path().ok()?, AccessShare)
        }
        _ => return None,
    })
}

/// A policy or a rule changes what every query of its table means. Its own queries are analysed.
fn policy_or_rule(node: &SyntaxNode) -> Result<Utility> {
    let table = node.children().find(|part| matches!(part.kind(), ON_TABLE | ON_RELATION | RULE_ON));
    let table = table.ok_or_else(|| node.failure("the table is missing"))?.path()?;
    if node.has(IF_EXISTS) {
        return Ok(Utility::DropIfThere(table));
    }
    let mut touches = vec![touch(table, AccessExclusive)];
    for name in node.within(RELATION_NAME_REF) {
        let mut around = name.ancestors().map(|outer| outer.kind());
        let kind = around.find(|kind| matches!(kind, RELATION_FROM_ITEM | INSERT | UPDATE | DELETE));
        touches.extend(kind.map(|kind| {
            touch(name.qualified(), if kind == RELATION_FROM_ITEM { AccessShare } else { RowExclusive })
        }));
    }
    Ok(Utility::Touch(touches))
}

fn reindex(node: &SyntaxNode) -> Result<Utility> {
    let named = node.last_child().ok_or_else(|| node.failure("a name is missing"))?;
    let target = match named.kind() {
        REINDEX_TARGET_INDEX => Reindexed::Index(named.path()?),
        REINDEX_TARGET_TABLE => Reindexed::Table(named.path()?),
        REINDEX_TARGET_SCHEMA => Reindexed::Schema(named.name()),
        REINDEX_TARGET_DATABASE => Reindexed::Database,
        _ => return Ok(Utility::Alone),
    };
    let concurrently =
        named.has(CONCURRENTLY_KW) || is_on(node.within(REINDEX_OPTION_CONCURRENTLY), "concurrently");
    Ok(Utility::Reindex { target, concurrently })
}

/// None for any other statement.
pub(super) fn command(node: &SyntaxNode) -> Result<Option<Command>> {
    Ok(Some(Command::Utility(match node.kind() {
        LOCK => {
            let words =
                node.child(LOCK_MODE_CLAUSE).and_then(|clause| clause.first_child()).map(|mode| mode.words());
            let is_named = |mode: &LockMode| {
                words.as_ref().is_some_and(|words| mode.keywords().eq_ignore_ascii_case(words))
            };
            Utility::Lock(
                targets(node, RELATION_NAME)?,
                LockMode::ALL.into_iter().find(is_named).unwrap_or(AccessExclusive),
            )
        }
        VACUUM => Utility::Vacuum {
            tables: targets(node, TABLE_RELATION_NAME)?,
            full: node.has(FULL_KW) || is_on(node.within(VACUUM_OPTION), "full"),
            analyze: node.has(ANALYZE_KW)
                || node.has(ANALYSE_KW)
                || is_on(node.within(VACUUM_OPTION), "analyze analyse"),
        },
        ANALYZE => Utility::Analyze(targets(node, TABLE_RELATION_NAME)?),
        CLUSTER => Utility::Cluster {
            table: node.find(TABLE_NAME_REF).ok().map(|table| table.qualified()),
            index: node.find(INDEX_REF).ok().map(|index| index.name()),
        },
        REINDEX => reindex(node)?,
        REFRESH => Utility::Refresh {
            view: node.path()?,
            concurrently: node.has(CONCURRENTLY_KW),
            with_data: !node.has(WITH_NO_DATA),
        },
        COMMENT_ON => Utility::Touch(comment(node).into_iter().collect()),
        CREATE_POLICY | ALTER_POLICY | DROP_POLICY | CREATE_RULE | ALTER_RULE | DROP_RULE => {
            policy_or_rule(node)?
        }
        GRANT | REVOKE => {
            Utility::Grant(node.within(RELATION_NAME_REF).map(|name| name.qualified()).collect())
        }
        CREATE_STATISTICS => {
            let name = node.child(STATISTICS).map(|name| name.qualified());
            return Ok(Some(Command::Note(Note::Statistics { name, table: node.find(FROM_TABLE)?.path()? })));
        }
        DROP_STATISTICS => Utility::DropStatistics(node.paths()),
        CREATE_PUBLICATION | ALTER_PUBLICATION => {
            let tables = targets(node, PUBLICATION_OBJECT_TABLE)?.into_iter();
            let touch = |table: Target| Touch {
                relation: table.name,
                mode: ShareUpdateExclusive,
                with_heirs: !table.only,
            };
            Utility::Touch(tables.map(touch).collect())
        }
        CREATE_DATABASE | DROP_DATABASE | CREATE_TABLESPACE | DROP_TABLESPACE | ALTER_SYSTEM => {
            Utility::Alone
        }
        _ => return Ok(None),
    })))
}

/// OWNED BY, in CREATE or ALTER SEQUENCE.
pub(super) fn owner_of_sequence(node: &SyntaxNode) -> Option<Command> {
    let table = table_of_column(&node.child(OPTION_OWNED_BY)?)?;
    Some(Command::Utility(Utility::Touch(vec![touch(table, AccessShare)])))
}

pub(super) fn move_all(node: &SyntaxNode) -> Option<Command> {
    let [from, to] = <[Name; 2]>::try_from(node.names(TABLESPACE_REF)).ok()?.map(Some);
    Some(Command::Note(Note::MoveAll { of_views: node.kind() == ALTER_MATERIALIZED_VIEW, from, to }))
}

pub(super) fn validates_domain(node: &SyntaxNode) -> bool {
    let adds = node.has(ADD_CONSTRAINT) && node.within(NOT_VALID).next().is_none();
    adds || node.has(SET_NOT_NULL) || node.has(VALIDATE_CONSTRAINT)
}
