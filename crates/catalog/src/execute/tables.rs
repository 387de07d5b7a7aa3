//! CREATE TABLE, VIEW and SEQUENCE.

use std::rc::Rc;

use crate::backend::Backend;
use crate::database::{Database, Flag, Link, Space};
use crate::declared::View;
use crate::error::{Result, refuse};
use crate::objects::{Column, ConstraintKind, INVALID_OID, Oid, Table};
use crate::parsed::*;
use crate::statement::{ColumnDef, Element, QualifiedName, RelationKind};

impl Backend<'_> {
    pub(super) fn create_relation(&mut self, create: &CreateRelation) -> Result {
        let (schema, name) = (self.schema_of_new(&create.table)?, &create.table.name.name);
        let existing = self.db.named(Space::Relations, &schema, name);
        if let Some(oid) = existing.filter(|_| create.table.if_not_exists) {
            // A view is replaced even without OR REPLACE, since a CASCADE may have dropped it unseen.
            return match &create.query {
                Some(_) if create.kind == ObjectKind::MaterializedView => Ok(()),
                Some(query) if self.db.kind_of(oid) == ObjectKind::View => {
                    self.define_view(oid, query);
                    Ok(())
                }
                Some(_) => refuse!("there is already a relation \"{name}\""),
                None => Ok(()),
            };
        }
        if self.db.named(Space::Types, &schema, name).is_some() {
            refuse!("there is already a type \"{name}\"");
        }
        let typed = self.with_columns_of_types(create)?;
        let create = typed.as_ref().unwrap_or(create);
        let parents =
            create.table.partition_of.iter().map(|(parent, _)| parent).chain(&create.table.inherits);
        let parents = parents.map(|parent| self.open_table(parent)).collect::<Result<Vec<Oid>>>()?;
        self.vet_inherited_columns(create, &parents)?;
        self.vet_declared_not_nulls(create, &parents)?;
        let Some(oid) = self.create_table(&create.table)? else { return Ok(()) };
        self.declare_columns(oid, create)?;
        self.note_details(oid, create);
        self.vet_relation(oid, create, &parents)?;
        self.db.share_columns(oid);
        Ok(())
    }

    fn note_details(&mut self, oid: Oid, create: &CreateRelation) {
        if !create.key_options.is_empty() {
            self.db.table_mut(oid).details_mut().key_options.clone_from(&create.key_options);
        }
        if let Some(query) = &create.query {
            self.define_view(oid, query);
        }
        if let Some(of_type) = create.of_type.as_ref().and_then(|name| self.find_type(name)) {
            self.db.set_of_type(oid, Some(of_type));
        }
        self.place(oid, &create.storage);
        if create.drop_on_commit {
            self.db.set_flag(oid, Flag::DropOnCommit, true);
        }
    }

    fn vet_relation(&mut self, oid: Oid, create: &CreateRelation, parents: &[Oid]) -> Result {
        for parent in parents {
            self.db.vet_parent(oid, *parent)?;
        }
        for pair in create.table.elements.iter().zip(create.elements.iter()) {
            match pair {
                (Element::Constraint(constraint), ElementDetail::Constraint(traits)) => {
                    self.vet_inherited_check(oid, parents, constraint, traits)?;
                    // A new table is empty, so NOT VALID says nothing.
                    let traits = Traits { not_valid: false, ..traits.clone() };
                    self.finish_constraint(oid, oid, constraint, &traits)?;
                }
                (_, ElementDetail::Column(declaration)) => {
                    self.db.vet_generation(oid, &declaration.filling)?
                }
                _ => {}
            }
        }
        if let Some((_, bound)) = &create.table.partition_of {
            super::keys::vet_bound(bound)?;
        }
        let table = self.db.table(oid);
        if table.is_partitioned() {
            self.db.vet_partition_key(oid)?;
            let is_own =
                |kind: &ConstraintKind| matches!(kind, ConstraintKind::Check { no_inherit: true, .. });
            if self.db.constraints_of(oid).any(|constraint| is_own(&constraint.kind))
                || table
                    .columns
                    .iter()
                    .any(|column| column.not_null.is_some() && !column.passes_on_not_null())
            {
                refuse!("the partitioned table \"{}\" cannot have a NO INHERIT constraint", table.name);
            }
        }
        Ok(())
    }

    fn define_view(&mut self, oid: Oid, query: &Query) {
        self.db.forget_reads(oid);
        self.db.set_flag(oid, Flag::Outdated, false);
        let reads: Vec<Oid> = query.reads.iter().filter_map(|name| self.resolve(name)).collect();
        for relation in reads.iter().filter(|relation| **relation != oid) {
            self.db.add_link(Link::Users, *relation, oid);
        }
        let search_path = self.connection.settings.search_path.clone();
        let details = self.db.table_mut(oid).details_mut();
        details.view = Some(View {
            query: query.text.clone(),
            columns: query.columns.clone(),
            search_path,
            is_barrier: query.is_barrier,
        });
        details.reads = reads;
    }

    /// The same statement with the columns that OF and LIKE take from composite types. None if they take none.
    fn with_columns_of_types(&self, create: &CreateRelation) -> Result<Option<CreateRelation>> {
        let fields_of =
            |name: &QualifiedName| match self.db.type_row(self.find_type(name)?).definition.as_deref() {
                Some(TypeDefinition::Composite(fields)) => Some(fields),
                _ => None,
            };
        let likes_type = |element: &Element| match element {
            Element::Like { source, .. } => fields_of(source).is_some(),
            _ => false,
        };
        if let Some(name) = &create.of_type {
            self.composite_type(name)?;
        }
        let own_fields = create.of_type.as_ref().and_then(fields_of);
        if own_fields.is_none() && !create.table.elements.iter().any(likes_type) {
            return Ok(None);
        }
        let as_element = |(column, declaration): &(ColumnDef, Rc<Declaration>)| {
            (Element::Column(column.clone()), ElementDetail::Column(declaration.clone()))
        };
        let mut elements: Vec<_> = own_fields.into_iter().flatten().map(as_element).collect();
        for (element, detail) in create.table.elements.iter().zip(create.elements.iter()) {
            match (element, detail, own_fields) {
                (Element::Like { source, .. }, ..) if likes_type(element) => {
                    elements.extend(fields_of(source).into_iter().flatten().map(as_element));
                }
                (Element::Column(column), ElementDetail::Column(options), Some(fields)) => {
                    let Some(place) = fields.iter().position(|(field, _)| field.name == column.name) else {
                        refuse!(
                            "the type of \"{}\" has no column \"{}\"",
                            create.table.name.name,
                            column.name
                        )
                    };
                    let (field, declared) = &fields[place];
                    let declared = Declaration { filling: options.filling.clone(), ..(**declared).clone() };
                    let field = ColumnDef { has_default: column.has_default, ..field.clone() };
                    elements[place] = as_element(&(field, Rc::new(declared)));
                }
                _ => elements.push((element.clone(), detail.clone())),
            }
        }
        let (mut typed, details): (_, Vec<_>);
        typed = create.clone();
        (typed.table.elements, details) = elements.into_iter().unzip();
        (typed.elements, typed.table.unknown_columns) = (details.into(), false);
        Ok(Some(typed))
    }

    /// `ddl` has copied the columns of parents and of LIKE with all that was declared of them.
    fn declare_columns(&mut self, oid: Oid, create: &CreateRelation) -> Result {
        for column in self.db.table_mut(oid).columns_mut() {
            // A partition's identity is its root's, and other children have none.
            if let Some(declared) = column.declared.as_mut().filter(|_| !column.local)
                && declared.filling == Filling::Identity
            {
                Rc::make_mut(declared).filling = Filling::Null;
            }
        }
        let mut next = 0;
        for pair in create.table.elements.iter().zip(create.elements.iter()) {
            match pair {
                (Element::Column(definition), ElementDetail::Column(declaration)) => {
                    let user_type = self.user_type_of(declaration);
                    let table = self.db.table_mut(oid);
                    let Some(position) = table.position_from(next, &definition.name) else { continue };
                    table.columns_mut()[position].declare(declaration, user_type);
                    next = position + 1;
                }
                (Element::Like { source, .. }, ElementDetail::Like(copied)) => {
                    self.copy_like(oid, source, *copied)?
                }
                _ => {}
            }
        }
        for column in self.db.table(oid).columns.clone().iter() {
            self.db.note_use(column.user_type, oid);
        }
        Ok(())
    }

    fn copy_like(&mut self, oid: Oid, name: &QualifiedName, copied: Copied) -> Result {
        let source = self.open_table(name)?;
        if self.db.kind_of(source) == ObjectKind::Sequence {
            refuse!("LIKE cannot copy the sequence \"{}\"", name.name);
        }
        for original in self.db.table(source).columns.clone().iter() {
            // A partition's identity is kept with its root.
            if copied.identity
                && self.db.is_identity(source, &original.definition.name)
                && let Some(column) = self.db.column_mut(oid, &original.definition.name)
            {
                column.fill(Filling::Identity);
            }
            let is_kept = match original.filling() {
                Filling::Null => true,
                Filling::Default(_) | Filling::Serial => copied.defaults,
                Filling::Identity => copied.identity,
                Filling::Stored(_) | Filling::Virtual(_) => copied.generated,
            };
            if !is_kept && let Some(column) = self.db.column_mut(oid, &original.definition.name) {
                column.fill(Filling::Null);
            }
        }
        Ok(())
    }

    pub(super) fn user_type_of(&self, declaration: &Declaration) -> Oid {
        let path = &self.connection.settings.search_path;
        declaration.type_name.as_ref().map_or(INVALID_OID, |name| self.db.user_type(path, name))
    }
}

impl Database {
    pub(super) fn kind_of(&self, relation: Oid) -> ObjectKind {
        self.try_table(relation).map_or(ObjectKind::Index, |table| table.object_kind())
    }

    /// Most partitions have just the columns of the one before, and one list serves them all until it changes.
    pub(super) fn share_columns(&mut self, partition: Oid) {
        let earlier =
            self.parent(partition).and_then(|parent| self.linked_before(Link::Children, parent, partition));
        if let Some(columns) = earlier.map(|sibling| self.table(sibling).columns.clone())
            && columns == self.table(partition).columns
        {
            self.table_mut(partition).columns = columns;
        }
    }

    pub(super) fn note_use(&mut self, user_type: Oid, user: Oid) {
        if user_type != INVALID_OID {
            self.add_link(Link::Users, user_type, user);
        }
    }

    pub(super) fn set_of_type(&mut self, table: Oid, of_type: Option<Oid>) {
        self.table_mut(table).details_mut().of_type = of_type;
        self.note_use(of_type.unwrap_or(INVALID_OID), table);
    }
}

impl Table {
    pub(crate) fn object_kind(&self) -> ObjectKind {
        match (self.kind, self.view()) {
            (RelationKind::Table, _) => ObjectKind::Table,
            (RelationKind::ForeignTable, _) => ObjectKind::ForeignTable,
            (RelationKind::MaterializedView, _) => ObjectKind::MaterializedView,
            (RelationKind::Other, Some(_)) => ObjectKind::View,
            (RelationKind::Other, None) => ObjectKind::Sequence,
        }
    }

    pub(super) fn of_type(&self) -> Option<Oid> {
        self.details.as_ref()?.of_type
    }
}

impl Column {
    /// An inherited column keeps its type, and its default unless it is given another.
    pub(super) fn declare(&mut self, declaration: &Rc<Declaration>, user_type: Oid) {
        if self.declared.is_none() {
            (self.declared, self.user_type) = (Some(declaration.clone()), user_type);
        } else if declaration.filling != Filling::Null {
            self.fill(declaration.filling.clone());
        }
    }

    pub(super) fn fill(&mut self, filling: Filling) {
        self.definition.has_default = filling != Filling::Null;
        Rc::make_mut(self.declared.get_or_insert_default()).filling = filling;
    }
}
