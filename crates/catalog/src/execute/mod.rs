//! Running a [`Command`]: what only SQL text can ask for, and the refusals that only it can earn.
//!
//! The work that changes a count is done in `ddl`, which shapes use too. The files here wrap it: they
//! refuse what the server would, and note what was declared. A refusal may come after the work, since the
//! journal takes that back. Nothing in `ddl` calls them, so a program that reads no SQL does not carry them.
//!
//! To refuse what the server takes would lose a part of the schema. So where something is not known, such as
//! an extension's type or the columns of a query, the statement passes.

mod alter;
mod checks;
mod columns;
mod constraints;
mod doubts;
mod drop;
mod foreign_keys;
mod functions;
mod generated;
mod indexes;
mod keys;
mod merging;
mod not_null;
mod session;
mod tables;
mod triggers;
mod types;
mod utility;
mod views;

use crate::backend::Backend;
use crate::command::Command;
use crate::error::{Result, refuse};
use crate::statement::{Name, Statement};
pub(crate) use doubts::mentions;
pub(crate) use functions::Variance;
pub(crate) use keys::read_typed;
pub(crate) use views::Reliance;

impl Backend<'_> {
    pub(crate) fn carry_out(&mut self, command: &Command) -> Result {
        match command {
            Command::Plain(Statement::DropSchema { schemas, cascade: true }) => {
                schemas.iter().try_for_each(|schema| self.drop_whole_schema(schema))
            }
            Command::Plain(statement) => self.dispatch(statement),
            Command::Sequence(commands) => commands.iter().try_for_each(|command| self.carry_out(command)),
            Command::Refused(reason) => refuse!("{reason}"),
            Command::CreateSchema(schema, commands) => self.within_schema(schema, |this| {
                commands.iter().try_for_each(|command| this.carry_out(command))
            }),
            Command::CreateRelation(create) => self.create_relation(create),
            Command::CreateIndex(create) => self.create_named_index(create),
            Command::CreateTrigger(statement, uses) => self.create_trigger(statement, uses),
            Command::RenameTrigger { table, from, to } => self.rename_trigger(table, from, to),
            Command::Alter(alter) => self.alter_relation(alter),
            Command::Drop(drop) => self.drop_relations(drop),
            Command::DropTypes { names, cascade } => self.drop_named_types(names, *cascade),
            Command::Cascade(cascade) => {
                self.follow(cascade);
                Ok(())
            }
            Command::Type(name, change) => self.change_type(name, change),
            Command::Set { setting, local } => {
                self.connection.set(setting, *local);
                Ok(())
            }
            Command::Savepoint(name) => self.define_savepoint(name),
            Command::Release(name) => self.release_savepoint(name),
            Command::RollbackTo(name) => self.roll_back_to(name),
            Command::Utility(_) if self.connection.in_transaction_block() && self.runs_alone(command) => {
                refuse!("this cannot run in a transaction block")
            }
            Command::Utility(utility) => self.run_utility(utility),
            Command::Note(note) => self.take_note(note),
        }
    }

    /// `CreateSchemaCommand`: the new schema leads the search path while its objects are made.
    pub(crate) fn within_schema(&mut self, schema: &Name, fill: impl FnOnce(&mut Self) -> Result) -> Result {
        self.db.create_schema(schema);
        self.connection.settings.search_path.insert(0, schema.clone());
        let result = fill(self);
        self.connection.settings.search_path.remove(0);
        result
    }
}
