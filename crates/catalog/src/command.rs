//! A statement as SQL text gives it.

use crate::parsed::*;
use crate::statement::{DomainChange, Name, QualifiedName, Statement};

/// What one statement of a script asks for. [`Catalog::execute`](crate::Catalog::execute) runs it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// One that a [`Statement`] says in full.
    Plain(Statement),
    /// Several that succeed or fail together.
    Sequence(Vec<Command>),
    /// One that the server refuses whatever its catalogs hold, and why.
    Refused(String),
    /// With the objects that follow it.
    CreateSchema(Name, Vec<Command>),
    /// Of a table, a view or a sequence.
    CreateRelation(Box<CreateRelation>),
    CreateIndex(Box<CreateIndex>),
    CreateTrigger(Statement, Box<TriggerUses>),
    RenameTrigger {
        table: QualifiedName,
        from: Name,
        to: Name,
    },
    Alter(Alter),
    Drop(DropRelations),
    /// DROP TYPE or DROP DOMAIN.
    DropTypes {
        names: Vec<QualifiedName>,
        cascade: bool,
    },
    Cascade(Cascade),
    Type(QualifiedName, TypeChange),
    /// SET or RESET. A `local` one lasts until the transaction ends.
    Set {
        setting: Setting,
        local: bool,
    },
    Savepoint(Name),
    Release(Name),
    RollbackTo(Name),
    Utility(Utility),
    Note(Note),
}

impl Command {
    /// As much of it as statements can say.
    pub fn statements(&self) -> Vec<Statement> {
        match self {
            Command::Plain(statement) | Command::CreateTrigger(statement, _) => vec![statement.clone()],
            Command::Sequence(commands) => commands.iter().flat_map(Command::statements).collect(),
            Command::CreateRelation(create) => vec![create.table.clone().into()],
            Command::CreateSchema(schema, commands) => {
                let mut statements = vec![Statement::CreateSchema(schema.clone())];
                statements.extend(commands.iter().flat_map(Command::statements));
                statements
            }
            Command::CreateIndex(create) => {
                let CreateIndex { name, table, only, if_not_exists, definition, .. } = (**create).clone();
                vec![Statement::CreateIndex {
                    name,
                    table,
                    only,
                    if_not_exists,
                    definition: (*definition).clone(),
                }]
            }
            Command::Drop(drop) => {
                let DropRelations { kind, names, if_exists, cascade, .. } = drop.clone();
                vec![Statement::Drop {
                    relations: names,
                    index: kind == ObjectKind::Index,
                    if_exists,
                    cascade,
                }]
            }
            Command::DropTypes { names, .. } => {
                let drop = |name| Statement::Domain { name, changes: vec![DomainChange::Drop] };
                names.iter().cloned().map(drop).collect()
            }
            Command::Alter(Alter { relation, only, if_exists, alterations, .. }) => {
                let actions: Vec<_> = alterations.iter().filter_map(Alteration::action).cloned().collect();
                if actions.is_empty() {
                    return Vec::new();
                }
                let (relation, only, if_exists) = (relation.clone(), *only, *if_exists);
                vec![Statement::Alter { relation, only, if_exists, actions }]
            }
            Command::Type(name, TypeChange::Create(definition))
                if matches!(**definition, TypeDefinition::Domain(_)) =>
            {
                vec![Statement::Domain { name: name.clone(), changes: vec![DomainChange::Create] }]
            }
            Command::Set { setting: Setting::SearchPath(path), .. } => {
                vec![Statement::SetSearchPath(path.clone())]
            }
            _ => Vec::new(),
        }
    }
}
