//! Dropping with CASCADE what the catalog keeps no rows for: functions, extensions, and what a role owns.
//!
//! A trigger goes with its function, which has no arguments and so is known by its name. In an expression a
//! name may mean any of several functions. Nothing is dropped then, and the statement is left in doubt.

use crate::backend::Backend;
use crate::catalog::Catalog;
use crate::command::Command;
use crate::database::{Database, Object};
use crate::objects::{ConstraintKind, INVALID_OID, Oid, Table};
use crate::parsed::Cascade;
use crate::statement::{KeyPart, Name, RelationKind};

pub(crate) fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word.eq_ignore_ascii_case(name))
        || text.contains(&format!("\"{name}\""))
}

impl Backend<'_> {
    pub(super) fn follow(&mut self, cascade: &Cascade) {
        let is_dropped = |text: &str| match cascade {
            Cascade::Functions(functions) => functions.iter().any(|function| mentions(text, function)),
            Cascade::Extension | Cascade::Owned => true,
        };
        let detailed = self.db.tables().filter_map(|(oid, table)| Some((oid, table.details.clone()?)));
        for (oid, details) in detailed.collect::<Vec<_>>() {
            if details.view.as_ref().is_some_and(|view| is_dropped(&view.query)) {
                self.db.forget_reads(oid);
            }
            for (trigger, uses) in &details.triggers {
                if matches!(cascade, Cascade::Functions(functions) if functions.contains(&uses.function)) {
                    self.drop_trigger(oid, trigger);
                }
            }
        }
    }
}

impl Database {
    /// Whether `test` holds of the text behind an index, a check, a generated column, a partition key or a
    /// materialized view.
    fn has_counted_text(&self, test: &dyn Fn(&str) -> bool) -> bool {
        let in_key =
            |part: &KeyPart| matches!(part, KeyPart::Expression(expression) if test(&expression.text));
        self.all().any(|(_, object)| match object {
            Object::Table(table) => {
                let mut generated = table.columns.iter().filter_map(|column| column.filling().generation());
                let stored = table.view().filter(|_| table.kind == RelationKind::MaterializedView);
                table.key_parts().iter().any(in_key)
                    || generated.any(|expression| test(&expression.text))
                    || stored.is_some_and(|view| test(&view.query))
            }
            Object::Index(index) => {
                let predicate = index.definition.predicate.as_ref();
                index.definition.keys.iter().any(in_key)
                    || predicate.is_some_and(|predicate| test(&predicate.text))
            }
            Object::Constraint(row) => {
                matches!(&row.kind, ConstraintKind::Check { expression, .. } if test(&expression.text))
            }
            // The text of a domain's checks is not kept.
            Object::Type(row) => !row.checks.is_empty() && test("("),
        })
    }

    /// Whether a column's type, an index's method or an operator class may be an extension's.
    fn may_use_extension(&self) -> bool {
        let has_foreign_type = |(_, table): (Oid, &Table)| {
            let mut unknown = table.columns.iter().filter(|column| column.user_type == INVALID_OID);
            unknown.any(|column| self.attribute(column).type_name.is_some_and(|name| !name.is_built_in()))
        };
        self.tables().any(has_foreign_type)
            || self.all().any(
                |(_, object)| matches!(object, Object::Index(index) if !index.definition.options.is_empty()),
            )
            || self.has_counted_text(&|text| text.contains('('))
    }
}

impl Catalog {
    /// After a command has run without an error: why the catalog may now hold more than the server would.
    pub fn doubt(&self, command: &Command) -> Option<&'static str> {
        let is_mentioned = |name: &Name| self.db.has_counted_text(&|text| mentions(text, name));
        let is_in_doubt = match command {
            Command::Cascade(Cascade::Functions(functions)) => functions.iter().any(is_mentioned),
            Command::Cascade(Cascade::Extension) => self.db.may_use_extension(),
            Command::Cascade(Cascade::Owned) => self.tables().next().is_some(),
            Command::DropTypes { names, cascade: true } => names.iter().any(|name| is_mentioned(&name.name)),
            _ => false,
        };
        is_in_doubt
            .then_some("this may drop columns, indexes or constraints as well, and that is not followed")
    }
}
