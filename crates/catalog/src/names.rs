//! Schemas, the search path, and the names that the server makes up.

use crate::catalog::{Catalog, Result, refuse};
use crate::objects::Oid;
use crate::statement::{Name, Persistence, QualifiedName};
use crate::store::{Link, NameKey};

/// `NAMEDATALEN` less its terminator.
const MAX_NAME_BYTES: usize = 63;
pub(crate) const TEMPORARY_SCHEMA: &str = "pg_temp";

/// `makeObjectName`: the longer of the two parts gives way until the name fits.
pub(crate) fn object_name(first: &str, second: &str, label: &str) -> String {
    let room = MAX_NAME_BYTES - label.len() - 1 - usize::from(!second.is_empty());
    let (mut a, mut b) = (first.len(), second.len());
    while a + b > room {
        if a > b { a -= 1 } else { b -= 1 }
    }
    let (first, second) = (&first[..first.floor_char_boundary(a)], &second[..second.floor_char_boundary(b)]);
    [first, "_", second, if second.is_empty() { "" } else { "_" }, label].concat()
}

/// `ChooseRelationName` and `ChooseConstraintName`: a number goes after the label until it is free.
pub(crate) fn choose_name(first: &str, second: &str, label: &str, taken: impl Fn(&Name) -> bool) -> Name {
    let mut name: Name = object_name(first, second, label).into();
    let mut number = 0;
    while taken(&name) {
        number += 1;
        name = object_name(first, second, &format!("{label}{number}")).into();
    }
    name
}

impl Catalog {
    pub(crate) fn find_name(
        &self,
        name: &QualifiedName,
        key: fn(Name, Name) -> NameKey,
    ) -> Option<(NameKey, Oid)> {
        let within = |schema: &Name| {
            let key = key(schema.clone(), name.name.clone());
            self.store.names.get(&key).map(|oid| (key, *oid))
        };
        match &name.schema {
            Some(schema) => within(schema),
            None => within(&TEMPORARY_SCHEMA.into()).or_else(|| self.search_path.iter().find_map(within)),
        }
    }

    /// The table or index that a name means under the current search path.
    pub fn resolve(&self, name: &QualifiedName) -> Option<Oid> {
        Some(self.find_name(name, NameKey::Relation)?.1)
    }

    pub(crate) fn open(&mut self, name: &QualifiedName) -> Result<Oid> {
        let Some(oid) = self.resolve(name) else { refuse!("there is no relation \"{}\"", name.name) };
        let persistence = self.table(oid).map(|table| table.persistence);
        self.touched_temporary |= matches!(persistence, Some(Persistence::Temporary { .. }));
        Ok(oid)
    }

    pub(crate) fn open_table(&mut self, name: &QualifiedName) -> Result<Oid> {
        let oid = self.open(name)?;
        if self.table(oid).is_none() {
            refuse!("\"{}\" is an index, not a table", name.name);
        }
        Ok(oid)
    }

    /// Where a new object goes. A schema that is named outright is taken to exist, because a
    /// migration often leaves creating it to its tool.
    pub(crate) fn creation_schema(&mut self, name: &QualifiedName) -> Result<Name> {
        let exists = |schema: &&Name| self.store.names.contains_key(&NameKey::Schema((*schema).clone()));
        let on_path = || self.search_path.iter().find(exists).or(self.search_path.first());
        let Some(schema) = name.schema.as_ref().or_else(on_path).cloned() else {
            refuse!("the search path is empty, so \"{}\" has no schema to be created in", name.name)
        };
        if !exists(&&schema) {
            self.store.set_name(NameKey::Schema(schema.clone()), Some(0));
        }
        Ok(schema)
    }

    pub(crate) fn is_taken(&self, schema: &Name, name: &Name) -> bool {
        self.store.names.contains_key(&NameKey::Relation(schema.clone(), name.clone()))
    }

    pub(crate) fn claim_name(&mut self, schema: &Name, name: &Name, oid: Oid) -> Result {
        if self.is_taken(schema, name) {
            refuse!("there is already a relation \"{name}\"");
        }
        self.store.set_name(NameKey::Relation(schema.clone(), name.clone()), Some(oid));
        Ok(())
    }

    pub(crate) fn release_name(&mut self, schema: &Name, name: &Name) {
        self.store.set_name(NameKey::Relation(schema.clone(), name.clone()), None);
    }

    pub(crate) fn find_constraint(&self, table: Oid, name: &str) -> Option<Oid> {
        self.store.linked(Link::Constraints, table).find(|oid| &*self.store.constraint(*oid).name == name)
    }

    pub(crate) fn rename_relation(&mut self, oid: Oid, to: &Name) -> Result {
        let (table, old) = match self.store.try_index(oid).cloned() {
            Some(index) => {
                if let Some(constraint) = index.constraint {
                    self.store.constraint_mut(constraint).name = to.clone();
                }
                (index.table, std::mem::replace(&mut self.store.index_mut(oid).name, to.clone()))
            }
            None => {
                self.fix_not_null_names(oid);
                (oid, std::mem::replace(&mut self.store.table_mut(oid).name, to.clone()))
            }
        };
        let schema = self.store.table(table).schema.clone();
        self.claim_name(&schema, to, oid)?;
        self.release_name(&schema, &old);
        self.invalidate_rows_of(oid, 1);
        Ok(())
    }

    /// Moves a table, and its indexes with it.
    pub(crate) fn set_schema(&mut self, table: Oid, to: &Name) -> Result {
        let from = std::mem::replace(&mut self.store.table_mut(table).schema, to.clone());
        let mut named = vec![(table, self.store.table(table).name.clone())];
        named.extend(self.indexes_of(table).map(|oid| (oid, self.store.index(oid).name.clone())));
        for (oid, name) in named {
            self.release_name(&from, &name);
            self.claim_name(to, &name, oid)?;
            self.invalidate_rows_of(oid, 1);
        }
        Ok(())
    }

    fn tables_in(&self, schema: &Name) -> Vec<Oid> {
        self.tables().filter(|(_, table)| table.schema == *schema).map(|(oid, _)| oid).collect()
    }

    fn domains_in(&self, schema: &Name) -> Vec<QualifiedName> {
        let inside = |key: &NameKey| match key {
            NameKey::Domain(home, name) if home == schema => {
                Some(QualifiedName { schema: Some(home.clone()), name: name.clone() })
            }
            _ => None,
        };
        self.store.names.keys().filter_map(inside).collect()
    }

    pub(crate) fn rename_schema(&mut self, from: &Name, to: &Name) -> Result {
        self.store.set_name(NameKey::Schema(from.clone()), None);
        self.store.set_name(NameKey::Schema(to.clone()), Some(0));
        for domain in self.domains_in(from) {
            let moved = QualifiedName { schema: Some(to.clone()), ..domain.clone() };
            self.change_domain(&domain, &crate::DomainChange::MoveTo(moved))?;
        }
        self.tables_in(from).into_iter().try_for_each(|table| self.set_schema(table, to))
    }

    pub(crate) fn drop_schema(&mut self, schema: &Name, cascade: bool) -> Result {
        let (tables, domains) = (self.tables_in(schema), self.domains_in(schema));
        if !cascade && tables.len() + domains.len() > 0 {
            refuse!("schema \"{schema}\" is not empty; dropping it needs CASCADE");
        }
        self.store.set_name(NameKey::Schema(schema.clone()), None);
        domains.iter().try_for_each(|domain| self.change_domain(domain, &crate::DomainChange::Drop))?;
        self.drop_tables(&tables, true)
    }
}
