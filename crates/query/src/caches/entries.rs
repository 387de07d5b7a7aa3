//! From a relation in the catalog to the entries that opening it loads.

use std::rc::Rc;

use pgcliff_catalog::{
    self as catalog, Catalog, ConstraintKind, Datum, KeyPart, Oid, QualifiedName, Strategy, View,
};
use pgcliff_memory::caches::{Bound, Index, Load, Method, Nodes, Sizes, Table};
use pgcliff_value::Type;

use super::expressions::{Expressions, constant};
use crate::schema::Schema;
use crate::settings::Settings;

/// An index's options start with its access method, unless that is btree. An extension's is taken for btree.
const METHODS: [(&str, Method); 5] = [
    ("hash", Method::Hash),
    ("gin", Method::Gin),
    ("gist", Method::Gist),
    ("spgist", Method::Spgist),
    ("brin", Method::Brin),
];

pub(super) struct Entries {
    schema: Schema,
    pub sizes: Sizes,
    expressions: Expressions,
    /// By OID, one more than the place in `loads`. Relations that follow one another often share one.
    places: Vec<u32>,
    loads: Vec<Load>,
}

impl Entries {
    pub fn new(catalog: Rc<Catalog>, settings: Settings) -> Entries {
        Entries {
            sizes: Sizes::of(settings.version),
            schema: Schema::new(catalog, settings),
            expressions: Expressions::default(),
            places: Vec::new(),
            loads: Vec::new(),
        }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.schema.catalog
    }

    /// Of a table, a view or an index.
    pub fn opened(&mut self, oid: Oid) -> Load {
        /// A leaf's entries repeat those of the leaf before it, which are among the last so many.
        const RECENT: usize = 16;
        if oid as usize >= self.places.len() {
            self.places.resize(oid as usize + 1, 0);
        }
        if self.places[oid as usize] == 0 {
            let load = self.index(oid).or_else(|| self.table(oid)).unwrap_or_default();
            let back = self.loads.iter().rev().take(RECENT).position(|known| *known == load);
            self.loads.extend(back.is_none().then_some(load));
            self.places[oid as usize] = (self.loads.len() - back.unwrap_or(0)) as u32;
        }
        self.loads[self.places[oid as usize] as usize - 1]
    }

    fn index(&mut self, oid: Oid) -> Option<Load> {
        let row = self.schema.catalog.index(oid)?;
        let definition = &row.definition;
        let mut index = Index::btree(definition.keys.len() as u64, row.name.len() as u64);
        index.included = definition.include.len() as u64;
        let method = definition.options.split(',').next();
        index.method =
            METHODS.iter().find(|(name, _)| Some(*name) == method).map_or(Method::Btree, |known| known.1);
        let keys = definition.keys.iter().filter_map(|key| match key {
            KeyPart::Expression(expression) => Some(expression),
            KeyPart::Column(_) => None,
        });
        let expressions = keys.chain(&definition.predicate);
        index.expressions =
            expressions.map(|written| self.expressions.over(&self.schema, row.table, written)).sum();
        Some(self.sizes.index(&index))
    }

    fn table(&mut self, oid: Oid) -> Option<Load> {
        let (schema, expressions) = (&self.schema, &mut self.expressions);
        let (catalog, row) = (&schema.catalog, schema.catalog.table(oid)?);
        let mut table = Table::default();
        table.columns = row.column_count() as u64;
        table.has_not_null = row.not_null_columns() > 0;
        table.triggers = catalog.trigger_count(oid) as u64;
        table.indexes = catalog.indexes_of(oid).count() as u64;
        table.defaults = expressions.defaults(schema, oid);
        table.checks = catalog
            .checks(oid)
            .map(|check| (check.name.len() as u64, expressions.over(schema, oid, check.expression)))
            .collect();
        let rules = row.view().map(|view| self.rules(view));
        // `find_inheritance_children` looks each child up, and the planner then opens them all.
        let is_inherited = row.bound.is_none() && catalog.parent(oid).is_some();
        let as_child = is_inherited.then(|| self.sizes.child(None));
        Some(
            [Some(self.sizes.table(&table)), rules, as_child, self.descriptor(oid)]
                .into_iter()
                .flatten()
                .sum(),
        )
    }

    /// Binding every view would be slow, so its tables are taken to be the words after FROM and JOIN.
    fn rules(&self, view: &View) -> Load {
        let text = view.query.to_lowercase();
        let words: Vec<&str> = text.split_whitespace().collect();
        let columns_of = |word: &str| {
            let word = word.replace(['(', ')', '"', ','], "");
            let (schema, name) =
                word.split_once('.').map_or((None, &*word), |(schema, name)| (Some(schema.into()), name));
            let oid =
                self.catalog().resolve_on(&view.search_path, &QualifiedName { schema, name: name.into() })?;
            Some(self.catalog().table(oid)?.column_count() as u64)
        };
        let read = words.array_windows().filter(|[first, _]| ["from", "join"].contains(first));
        let joins = words.iter().filter(|word| **word == "join").count();
        self.sizes.view(
            words.len() as u64,
            joins as u64,
            read.filter_map(|[_, table]| columns_of(table)).sum(),
        )
    }

    /// A partitioned table's strategy, and the type of each part of its key.
    fn key(&self, table: Oid) -> Option<(Strategy, Vec<Type>)> {
        let key = self.catalog().table(table)?.partition_key.as_ref()?;
        let columns = self.schema.columns(table);
        let kind = |part: &KeyPart| {
            let column = columns.iter().find(|column| Some(&column.name) == part.column());
            column.map_or(Type::Int8, |column| column.kind.clone())
        };
        Some((key.strategy, key.parts.iter().map(kind).collect()))
    }

    fn bound(&self, partition: Oid, kinds: &[Type]) -> Bound {
        let values: [&[Datum]; 2] =
            match self.catalog().table(partition).and_then(|table| table.bound.as_ref()) {
                Some(catalog::Bound::Range { from, to }) => [from, to],
                Some(catalog::Bound::List(values)) => [values, &[]],
                _ => [&[], &[]],
            };
        let typed = values.iter().flat_map(|values| values.iter().zip(kinds.iter().cycle()));
        let nodes = typed.map(|(datum, kind)| constant(datum, kind)).sum();
        Bound::new((values[0].len() + values[1].len()) as u64, nodes)
    }

    fn descriptor(&self, table: Oid) -> Option<Load> {
        let (strategy, kinds) = self.key(table)?;
        let (mut load, mut partitions, mut all) = (Load::default(), 0, Bound::default());
        for bound in self.catalog().children(table).map(|child| self.bound(child, &kinds)) {
            load += self.sizes.child(Some((strategy, bound)));
            partitions += 1;
            all = Bound::new(all.places + bound.places, all.values + bound.values);
        }
        Some(load + self.sizes.descriptor(strategy, partitions, all))
    }

    pub fn constraint(&self, partition: Oid) -> Load {
        let catalog = self.catalog();
        let (mut conditions, mut child) = (Nodes::default(), partition);
        while let Some(parent) = catalog.parent(child)
            && let Some((strategy, kinds)) = self.key(parent)
        {
            let is_default =
                catalog.table(child).is_some_and(|table| table.bound == Some(catalog::Bound::Default));
            let siblings = || catalog.children(parent).map(|sibling| self.bound(sibling, &kinds));
            conditions = conditions
                + match strategy {
                    _ if !is_default => self.bound(child, &kinds).condition(strategy),
                    Strategy::List => {
                        Bound::new(1, siblings().map(|bound| bound.values).sum()).condition(strategy)
                    }
                    _ => siblings().map(|bound| bound.condition(strategy)).sum(),
                };
            child = parent;
        }
        self.sizes.constraint(conditions)
    }

    pub fn foreign_keys(&self, table: Oid) -> Load {
        let keys = self
            .catalog()
            .constraints_of(table)
            .filter(|row| matches!(row.kind, ConstraintKind::ForeignKey { .. }));
        self.sizes.foreign_keys(keys.count() as u64)
    }

    /// The columns whose width is looked up for want of a row count: the table's, and those of its partial indexes.
    pub fn widths(&self, table: Oid) -> u64 {
        let catalog = self.catalog();
        let indexes = catalog.indexes_of(table).filter_map(|oid| Some(&catalog.index(oid)?.definition));
        let partial = indexes.filter(|index| index.predicate.is_some());
        let columns = catalog.table(table).map_or(0, |table| table.column_count());
        (columns + partial.map(|index| index.keys.len() + index.include.len()).sum::<usize>()) as u64
    }
}
