//! Enums, composite types and what domains are made of (`typecmds.c`).

use std::rc::Rc;

use crate::backend::Backend;
use crate::database::Link;
use crate::error::{Result, refuse};
use crate::objects::{Column, INVALID_OID, Oid};
use crate::parsed::{Filling, Place, TypeChange, TypeDefinition};
use crate::statement::{DomainChange, Name, QualifiedName};

impl Backend<'_> {
    pub(super) fn change_type(&mut self, name: &QualifiedName, change: &TypeChange) -> Result {
        if let TypeChange::Create(definition) = change {
            return self.create_type(name, definition);
        }
        // An extension may have made it.
        let Some(oid) = self.find_type(name) else { return Ok(()) };
        match change {
            TypeChange::Create(_) => {}
            TypeChange::AddLabel { label, place, if_not_exists } => {
                let labels = self.labels_mut(oid, name)?;
                if *if_not_exists && labels.contains(label) {
                    return Ok(());
                }
                require_new(labels, label)?;
                let position = match place {
                    Place::Last => labels.len(),
                    Place::Before(other) => position_of(labels, other)?,
                    Place::After(other) => position_of(labels, other)? + 1,
                };
                labels.insert(position, label.clone());
                if position + 1 < labels.len() {
                    self.file_again(oid, None)?;
                }
            }
            TypeChange::RenameLabel { from, to } => {
                let labels = self.labels_mut(oid, name)?;
                require_new(labels, to)?;
                let position = position_of(labels, from)?;
                labels[position] = to.clone();
                self.file_again(oid, Some((from, to)))?;
            }
            TypeChange::Reshape => self.forget_attributes(oid),
            TypeChange::SetDefault(default) => {
                let definition = self.db.type_mut(oid).definition.as_mut().map(Rc::make_mut);
                if let Some(TypeDefinition::Domain(domain)) = definition {
                    domain.filling = default.clone().map_or(Filling::Null, Filling::Default);
                }
            }
            TypeChange::MoveTo(to) => self.change_domain(name, &DomainChange::MoveTo(to.clone()))?,
        }
        Ok(())
    }

    fn create_type(&mut self, name: &QualifiedName, definition: &Rc<TypeDefinition>) -> Result {
        let name = QualifiedName { schema: Some(self.creation_schema(name)?), name: name.name.clone() };
        // A base type is made twice: first as a shell, for its functions to name.
        let is_shell = |oid| self.db.type_row(oid).definition.as_deref() == Some(&TypeDefinition::Other);
        if **definition == TypeDefinition::Other && self.find_type(&name).is_some_and(is_shell) {
            return Ok(());
        }
        let base = match &**definition {
            TypeDefinition::Domain(base) => self.user_type_of(base),
            _ => INVALID_OID,
        };
        let oid = self.add_type(&name)?;
        let row = self.db.type_mut(oid);
        (row.definition, row.base) = (Some(definition.clone()), base);
        self.db.note_use(base, oid);
        Ok(())
    }

    /// From here on any column is taken on trust, in the type and in its tables.
    fn forget_attributes(&mut self, oid: Oid) {
        self.db.type_mut(oid).definition = Some(Rc::new(TypeDefinition::Other));
        for user in self.db.list(Link::Users, oid) {
            if self.db.try_table(user).is_some_and(|table| table.of_type() == Some(oid)) {
                self.db.table_mut(user).unknown_columns = true;
            }
        }
    }

    /// The type after OF, if it is known.
    pub(super) fn composite_type(&self, name: &QualifiedName) -> Result<Option<Oid>> {
        let oid = self.find_type(name);
        let is_composite = match oid.and_then(|oid| self.db.type_row(oid).definition.as_deref()) {
            Some(definition) => matches!(definition, TypeDefinition::Composite(_) | TypeDefinition::Other),
            None => self.resolve(name).is_none(),
        };
        if !is_composite {
            refuse!("\"{}\" is not a composite type of its own", name.name);
        }
        Ok(oid)
    }

    /// `ATExecAddOf`, or with None `ATExecDropOf`.
    pub(super) fn set_type_of(&mut self, oid: Oid, name: Option<&QualifiedName>) -> Result {
        let of_type = name.map(|name| self.composite_type(name)).transpose()?.flatten();
        let table = self.db.table(oid);
        if of_type.is_some() && self.db.parent(oid).is_some() {
            refuse!("the typed table \"{}\" cannot have a parent", table.name);
        }
        if let Some(TypeDefinition::Composite(fields)) =
            of_type.and_then(|oid| self.db.type_row(oid).definition.as_deref())
            && !table.unknown_columns
        {
            let names = table.columns.iter().map(|column| &column.definition.name);
            if !names.eq(fields.iter().map(|(field, _)| &field.name)) {
                refuse!("table \"{}\" has other columns than the type", table.name);
            }
            for (column, (field, declaration)) in table.columns.iter().zip(fields) {
                let mut field = Column::new(field.clone(), true);
                field.declare(declaration, INVALID_OID);
                column.require_alike(&field)?;
            }
        }
        self.db.set_of_type(oid, of_type);
        Ok(())
    }

    fn labels_mut(&mut self, oid: Oid, name: &QualifiedName) -> Result<&mut Vec<Name>> {
        match self.db.type_mut(oid).definition.as_mut().map(Rc::make_mut) {
            Some(TypeDefinition::Enum(labels)) => Ok(labels),
            _ => refuse!("\"{}\" is not an enum", name.name),
        }
    }
}

fn require_new(labels: &[Name], label: &Name) -> Result {
    if labels.contains(label) {
        refuse!("the enum has a label \"{label}\" already");
    }
    Ok(())
}

fn position_of(labels: &[Name], label: &Name) -> Result<usize> {
    match labels.iter().position(|other| other == label) {
        Some(position) => Ok(position),
        None => refuse!("the enum has no label \"{label}\""),
    }
}
