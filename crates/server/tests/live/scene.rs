//! The statement at which a scenario differs, and the schema that it met. The register asks these
//! questions of it, so that an entry covers one behaviour of the server and not a kind of script.

use pgcliff_catalog::{Catalog, Constraint, ConstraintKind, Index, Oid, Version};

pub struct Scene<'a> {
    /// As it was before the statement, when the server and the simulator still agreed.
    pub catalog: Catalog,
    earlier: &'a [String],
    pub sql: &'a str,
}

/// A partition that the statement ties to a parent, or takes from it.
pub struct Tie {
    pub parent: Oid,
    /// None if the statement creates it.
    pub partition: Option<Oid>,
}

/// A foreign-key row of `pg_constraint`.
pub struct Key {
    pub table: Oid,
    pub target: Oid,
    pub is_declared: bool,
}

impl<'a> Scene<'a> {
    pub fn at(version: Version, statements: &'a [String], statement: usize) -> Scene<'a> {
        let (earlier, mut catalog) = (&statements[..statement], Catalog::new(version, Default::default()));
        for sql in earlier {
            pgcliff_import::trace(&mut catalog, sql.clone()).unwrap();
        }
        Scene { catalog, earlier, sql: &statements[statement] }
    }

    /// The table that the statement names right after these words.
    pub fn table_after(&self, words: &str) -> Option<Oid> {
        self.catalog.resolve(&word_after(self.sql, words)?.into())
    }

    pub fn altered(&self) -> Option<Oid> {
        self.table_after("alter table only ").or_else(|| self.table_after("alter table "))
    }

    pub fn follows(&self, words: &str) -> bool {
        self.earlier.iter().any(|sql| sql.contains(words))
    }

    pub fn attaches(&self) -> Option<Tie> {
        self.altered_tie("attach partition ")
    }

    pub fn detaches(&self) -> Option<Tie> {
        self.altered_tie("detach partition ")
    }

    /// ATTACH, or CREATE TABLE ... PARTITION OF.
    pub fn adds_partition(&self) -> Option<Tie> {
        self.attaches().or_else(|| Some(Tie { parent: self.table_after("partition of ")?, partition: None }))
    }

    pub fn unlogs(&self) -> Option<Oid> {
        self.table_after("alter table ").filter(|_| self.sql.ends_with("set unlogged"))
    }

    fn altered_tie(&self, words: &str) -> Option<Tie> {
        Some(Tie { parent: self.table_after("alter table ")?, partition: Some(self.table_after(words)?) })
    }

    /// Whether an earlier statement detached one of the table's ancestors.
    pub fn is_below_a_detached_table(&self, table: Oid) -> bool {
        let names = self.earlier.iter().filter_map(|sql| word_after(sql, "detach partition "));
        let mut detached = names.filter_map(|name| self.catalog.resolve(&name.into()));
        detached.any(|top| self.is_below(table, top))
    }

    pub fn is_below(&self, table: Oid, top: Oid) -> bool {
        self.catalog.parent(table).is_some_and(|parent| self.is_in_tree(parent, top))
    }

    pub fn is_in_tree(&self, table: Oid, top: Oid) -> bool {
        table == top || self.is_below(table, top)
    }

    pub fn is_partitioned(&self, table: Oid) -> bool {
        self.catalog.table(table).is_some_and(|table| table.is_partitioned())
    }

    pub fn has_partitions(&self, table: Oid) -> bool {
        self.catalog.children(table).next().is_some()
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.catalog.constraints().filter_map(|(_, row)| Key::of(row))
    }

    pub fn indexes_of(&self, table: Oid) -> impl Iterator<Item = &Index> {
        self.catalog.indexes_of(table).filter_map(|oid| self.catalog.index(oid))
    }
}

impl Key {
    fn of(row: &Constraint) -> Option<Key> {
        let ConstraintKind::ForeignKey { target, .. } = row.kind else { return None };
        Some(Key { table: row.table, target, is_declared: row.parent.is_none() })
    }
}

fn word_after<'a>(sql: &'a str, words: &str) -> Option<&'a str> {
    sql.split_once(words)?.1.split([' ', ')']).next()
}
