//! From squawk's syntax tree to the catalog's statements.

mod alter;
mod constraints;
mod contexts;
mod inserts;
mod objections;
mod parameters;
mod references;
mod session;
mod tables;
pub(crate) mod tree;
mod types;
mod utility;
mod values;
pub(crate) mod views;

use pgcliff_catalog::parsed::{Cascade, CreateIndex, DropRelations, ObjectKind, TriggerUses, Utility};
use pgcliff_catalog::{Command, QualifiedName, Statement};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

pub(crate) use references::references;
use tree::Tree;
pub(crate) use values::number;

/// Why a statement was not understood, and how far into its text the trouble is.
pub struct Failure {
    pub reason: String,
    pub offset: usize,
}

type Result<T> = std::result::Result<T, Failure>;

/// None if the statement asks for nothing that is kept. `query` is the text of a view's query, for which
/// the tree has a stand-in.
pub(crate) fn command(file: &SyntaxNode, query: Option<&str>) -> Result<Option<Command>> {
    file.first_child().map_or(Ok(None), |node| lower(&node, query))
}

fn lower(node: &SyntaxNode, query: Option<&str>) -> Result<Option<Command>> {
    if let Some(reason) = objections::objection(node) {
        return Ok(Some(Command::Refused(reason)));
    }
    let drop = |kind| Ok(Some(drop_relations(node, kind)));
    let create = |node: &SyntaxNode, kind| tables::create(node, kind, query).map(Some);
    match node.kind() {
        CREATE_TABLE | CREATE_TABLE_AS => create(node, ObjectKind::Table),
        SELECT_INTO => {
            tables::create(&node.find(INTO_CLAUSE)?, ObjectKind::Table, Some(&node.to_string())).map(Some)
        }
        CREATE_FOREIGN_TABLE => create(node, ObjectKind::ForeignTable),
        CREATE_MATERIALIZED_VIEW => create(node, ObjectKind::MaterializedView),
        CREATE_VIEW => create(node, ObjectKind::View),
        CREATE_SEQUENCE => {
            let sequence = tables::create(node, ObjectKind::Sequence, None)?;
            Ok(Some(match utility::owner_of_sequence(node) {
                Some(owner) => Command::Sequence(vec![sequence, owner]),
                None => sequence,
            }))
        }
        ALTER_TABLE | ALTER_MATERIALIZED_VIEW if node.has(ALL_IN_TABLESPACE) => Ok(utility::move_all(node)),
        ALTER_SEQUENCE if node.has(OPTION_OWNED_BY) => Ok(utility::owner_of_sequence(node)),
        ALTER_TABLE => alter::alter(node, ObjectKind::Table),
        ALTER_FOREIGN_TABLE => alter::alter(node, ObjectKind::ForeignTable),
        ALTER_INDEX => alter::alter(node, ObjectKind::Index),
        ALTER_VIEW => alter::alter(node, ObjectKind::View),
        ALTER_MATERIALIZED_VIEW => alter::alter(node, ObjectKind::MaterializedView),
        ALTER_SEQUENCE => alter::alter(node, ObjectKind::Sequence),
        CREATE_SCHEMA => create_schema(node).map(Some),
        CREATE_TYPE | CREATE_DOMAIN => types::create(node).map(Some),
        ALTER_TYPE => types::alter(node),
        ALTER_DOMAIN if utility::validates_domain(node) => {
            let validation = Command::Utility(Utility::ValidateDomain(node.path()?));
            Ok(Some(Command::Sequence(vec![types::alter_domain(node)?, validation])))
        }
        ALTER_DOMAIN => types::alter_domain(node).map(Some),
        CREATE_INDEX => create_index(node).map(Some),
        CREATE_TRIGGER => create_trigger(node).map(Some),
        ALTER_TRIGGER if node.words().contains(" rename to ") => {
            let (from, to) = (node.find(TRIGGER_REF)?.name(), node.name());
            Ok(Some(Command::RenameTrigger { table: on_table(node)?, from, to }))
        }
        DROP_TABLE => drop(ObjectKind::Table),
        DROP_FOREIGN_TABLE => drop(ObjectKind::ForeignTable),
        DROP_MATERIALIZED_VIEW => drop(ObjectKind::MaterializedView),
        DROP_INDEX => drop(ObjectKind::Index),
        DROP_VIEW => drop(ObjectKind::View),
        DROP_SEQUENCE => drop(ObjectKind::Sequence),
        DROP_DOMAIN | DROP_TYPE => {
            Ok(Some(Command::DropTypes { names: node.paths(), cascade: node.has(CASCADE) }))
        }
        DROP_FUNCTION | DROP_ROUTINE if node.has(CASCADE) => {
            let signatures = node.children().flat_map(|list| list.children());
            let names = signatures.filter_map(|signature| Some(signature.path().ok()?.name));
            Ok(Some(Command::Cascade(Cascade::Functions(names.collect()))))
        }
        DROP_EXTENSION if node.has(CASCADE) => Ok(Some(Command::Cascade(Cascade::Extension))),
        DROP_OWNED => Ok(Some(Command::Cascade(Cascade::Owned))),
        SAVEPOINT_CREATE => Ok(Some(Command::Savepoint(node.find(SAVEPOINT)?.name()))),
        RELEASE_SAVEPOINT => Ok(Some(Command::Release(node.find(SAVEPOINT_REF)?.name()))),
        ROLLBACK_TO_SAVEPOINT => Ok(Some(Command::RollbackTo(node.find(SAVEPOINT_REF)?.name()))),
        SET | RESET | SELECT => Ok(session::settings(node)),
        _ => statement(node)?
            .map_or_else(|| utility::command(node), |statement| Ok(Some(Command::Plain(statement)))),
    }
}

fn statement(node: &SyntaxNode) -> Result<Option<Statement>> {
    let (if_exists, cascade) = (node.has(IF_EXISTS), node.has(CASCADE));
    Ok(Some(match node.kind() {
        DROP_TRIGGER => {
            Statement::DropTrigger { name: node.find(TRIGGER_REF)?.name(), table: on_table(node)?, if_exists }
        }
        ALTER_SCHEMA if node.words().contains(" rename to ") => {
            Statement::RenameSchema(node.find(SCHEMA_REF)?.name(), node.name())
        }
        DROP_SCHEMA => Statement::DropSchema { schemas: node.names(SCHEMA_REF), cascade },
        TRUNCATE => {
            let table = |node: SyntaxNode| Ok((node.path()?, node.has(ONLY_KW)));
            Statement::Truncate {
                tables: node.within(TABLE_RELATION_NAME).map(table).collect::<Result<_>>()?,
                cascade,
            }
        }
        INSERT => inserts::insert(node)?,
        MERGE => inserts::merge(node)?,
        _ => return Ok(None),
    }))
}

fn on_table(trigger: &SyntaxNode) -> Result<QualifiedName> {
    trigger.find(ON_RELATION).or_else(|_| trigger.find(RELATION_NAME_REF))?.path()
}

fn create_trigger(node: &SyntaxNode) -> Result<Command> {
    let constraint = node.has(CONSTRAINT_KW);
    let trigger = Statement::CreateTrigger {
        name: node.find(TRIGGER)?.name(),
        table: on_table(node)?,
        for_each_row: constraint || node.has(FOR_EACH_ROW),
        constraint,
    };
    let function = node.child(CALL_EXPR).and_then(|call| call.first_child());
    let mut columns = node.names(COLUMN_NAME_REF);
    columns.extend(node.all(WHEN_CONDITION).flat_map(|condition| values::expression(&condition).names));
    let uses = TriggerUses {
        function: function.map(|function| function.name()).unwrap_or_default(),
        columns,
        has_row_transitions: node.has(FOR_EACH_ROW) && node.has(REFERENCING),
        from: node.child(FROM_TABLE).and_then(|from| from.path().ok()),
    };
    Ok(Command::CreateTrigger(trigger, Box::new(uses)))
}

fn create_index(node: &SyntaxNode) -> Result<Command> {
    let keys = values::key_parts(node.all(PARTITION_ITEM_LIST).flat_map(|list| list.children()));
    Ok(Command::CreateIndex(Box::new(CreateIndex {
        name: node.child(INDEX).map(|name| name.name()),
        table: node.find(TABLE_RELATION_NAME)?.path()?,
        only: tables::is_only(node),
        if_not_exists: node.has(IF_NOT_EXISTS),
        concurrently: node.has(CONCURRENTLY_KW),
        definition: constraints::index(node, node.has(UNIQUE_KW), keys).into(),
        traits: constraints::traits(node),
    })))
}

fn drop_relations(node: &SyntaxNode, kind: ObjectKind) -> Command {
    Command::Drop(DropRelations {
        kind,
        names: node.paths(),
        // CASCADE may have dropped a view unseen, and the sequences of serial columns are not kept.
        if_exists: node.has(IF_EXISTS) || matches!(kind, ObjectKind::View | ObjectKind::Sequence),
        cascade: node.has(CASCADE),
        concurrently: node.has(CONCURRENTLY_KW),
    })
}

/// The objects that follow CREATE SCHEMA belong to the new schema, and are made kind by kind.
fn create_schema(node: &SyntaxNode) -> Result<Command> {
    let schema = node.find(SCHEMA).or_else(|_| node.find(AUTHORIZATION_SCHEMA))?.name();
    let kinds = [
        CREATE_TYPE,
        CREATE_DOMAIN,
        CREATE_SEQUENCE,
        CREATE_TABLE,
        CREATE_VIEW,
        CREATE_INDEX,
        CREATE_TRIGGER,
    ];
    let mut commands = Vec::new();
    for child in kinds.into_iter().flat_map(|kind| node.all(kind)) {
        let after_as = child.children_with_tokens().skip_while(|part| part.kind() != AS_KW).skip(1);
        let query: String = after_as.map(|part| part.to_string()).collect();
        let mut inner = lower(&child, Some(&query))?;
        let name = match &mut inner {
            Some(Command::CreateRelation(create)) => Some(&mut create.table.name),
            Some(Command::CreateIndex(create)) => Some(&mut create.table),
            _ => None,
        };
        if name.is_some_and(|name| *name.schema.get_or_insert(schema.clone()) != schema) {
            return Ok(Command::Refused(format!("what follows CREATE SCHEMA must be in \"{schema}\"")));
        }
        commands.extend(inner);
    }
    Ok(Command::CreateSchema(schema, commands))
}
