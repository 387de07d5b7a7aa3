//! The same steps for many partitions.
//!
//! For a few, they are written out. For more, a query writes them and psql's `\gexec` runs them, one transaction
//! each, so the script is as short for 10,000 partitions as for 20. The query walks `pg_inherits` itself, because
//! `pg_partition_tree` would lock every partition.
//!
//! We can work out what such a query returns. That is how it is rehearsed, and how a migration that has it is judged.

use std::collections::HashMap;

use pgcliff_catalog::{Catalog, Name, Oid, RelationKind};
use pgcliff_sql::queries::{self, SyntaxKind, SyntaxNode, Tree};

use super::draft::{Care, Draft};
use super::retry::PROCEDURE;
use crate::names::{in_sql, quoted};

const MAX_WRITTEN_OUT: usize = 12;
/// Of a batch of rows: 8 MB.
const PAGES: u32 = 1000;

/// Which tables of a tree get the steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    Leaves,
    /// Those that are partitioned themselves, or those that are not. They are the root's own, or lie deeper.
    Partitions {
        are_parents: bool,
        are_deeper: bool,
    },
    /// Each leaf, once for each batch of its pages.
    Batches,
}

impl Among {
    /// Every partition is in one, and comes after its parent.
    pub const LEVELS: [Among; 4] = [
        Among::Partitions { are_parents: true, are_deeper: false },
        Among::Partitions { are_parents: true, are_deeper: true },
        Among::Partitions { are_parents: false, are_deeper: false },
        Among::Partitions { are_parents: false, are_deeper: true },
    ];

    fn sql(self) -> String {
        match self {
            Among::Leaves => "\nWHERE c.relkind = 'r'".to_owned(),
            Among::Partitions { are_parents, are_deeper } => {
                let (join, depth) = if are_deeper {
                    (" JOIN pg_class p ON p.oid = parent", "> 1 ORDER BY depth")
                } else {
                    ("", "= 1")
                };
                format!(
                    "{join}\nWHERE c.relkind = '{}' AND depth {depth}",
                    if are_parents { 'p' } else { 'r' }
                )
            }
            Among::Batches => format!(
                ", generate_series(0, pg_relation_size(rel) / 8192, {PAGES}) page\nWHERE c.relkind = 'r'"
            ),
        }
    }

    fn tables(self, root: Oid, catalog: &Catalog) -> Vec<Oid> {
        let is_among = |oid: &Oid| {
            let Some(table) = catalog.table(*oid).filter(|table| table.kind == RelationKind::Table) else {
                return false;
            };
            match self {
                Among::Partitions { are_parents, are_deeper } => {
                    *oid != root
                        && table.is_partitioned() == are_parents
                        && (catalog.parent(*oid) != Some(root)) == are_deeper
                }
                _ => !table.is_partitioned(),
            }
        };
        catalog.descendants(root).into_iter().filter(is_among).collect()
    }
}

/// What a step leaves open, for each table to fill in.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Table,
    Schema,
    /// Of the index or the constraint that the table gets.
    Name,
    ParentsSchema,
    ParentsName,
    FirstPage,
    EndPage,
}

/// One step. It is a pattern for the server's `format()`, with its arguments.
#[derive(Clone, Default)]
pub(super) struct Template {
    pattern: String,
    slots: Vec<Slot>,
}

impl Template {
    pub fn text(mut self, text: &str) -> Template {
        self.pattern += &text.replace('%', "%%");
        self
    }

    pub fn slot(mut self, slot: Slot) -> Template {
        self.pattern += if matches!(slot, Slot::Name | Slot::ParentsName) { "%I" } else { "%s" };
        self.slots.push(slot);
        self
    }
}

/// What the plain statement would make on the tables of a tree, by the names that it would give.
#[derive(Default)]
pub(super) struct Objects {
    pub names: HashMap<Oid, Name>,
    /// Tables that have theirs already.
    pub present: Vec<Oid>,
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// The server's `format()`, for `%s`, `%I` and `%L`.
fn format(pattern: &str, mut arguments: impl Iterator<Item = Option<String>>) -> Option<String> {
    let (mut text, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        if character != '%' {
            text.push(character);
            continue;
        }
        text += &match characters.next()? {
            '%' => "%".to_owned(),
            's' => arguments.next()??,
            'I' => quoted(&arguments.next()??),
            'L' => literal(&arguments.next()??),
            _ => return None,
        };
    }
    Some(text)
}

/// One rule for the names of all.
enum Naming {
    Same(Name),
    Suffix(String),
    /// The server's own would be cut short or numbered, which no rule can follow.
    ByOid,
}

impl Naming {
    fn of(objects: &Objects, root: Oid, catalog: &Catalog) -> Naming {
        let below = || objects.names.iter().filter(|(table, _)| **table != root);
        let suffix =
            |(table, name): (&Oid, &Name)| Some(name.strip_prefix(&*catalog.table(*table)?.name)?.to_owned());
        match below().next() {
            Some((_, first)) if below().all(|(_, name)| name == first) => Naming::Same(first.clone()),
            first => match first.and_then(suffix) {
                Some(first) if below().all(|other| suffix(other).as_ref() == Some(&first)) => {
                    Naming::Suffix(first)
                }
                _ => Naming::ByOid,
            },
        }
    }

    /// `row` is the alias of `pg_class`.
    fn sql(&self, row: char, stem: &str) -> String {
        match self {
            Naming::Same(name) => literal(name),
            Naming::Suffix(suffix) => format!("{row}.relname || {}", literal(suffix)),
            // Ten digits have to fit.
            Naming::ByOid => {
                format!("{} || {row}.oid", literal(&format!("{}_", &stem[..stem.floor_char_boundary(52)])))
            }
        }
    }
}

fn query(root: &str, among: Among, targets: &[String]) -> String {
    format!(
        "WITH RECURSIVE tree (rel, parent, depth) AS (
  SELECT {}::regclass::oid, 0::oid, 0
  UNION ALL SELECT inhrelid, rel, depth + 1 FROM pg_inherits JOIN tree ON inhparent = rel)
SELECT
  {}
FROM tree JOIN pg_class c ON c.oid = rel{}",
        literal(root),
        targets.join(",\n  "),
        among.sql()
    )
}

/// The value of one of the expressions that we write, in the row of `table`. Every table has one batch.
fn evaluate(node: &SyntaxNode, table: Oid, catalog: &Catalog) -> Option<String> {
    let parts = |list: &SyntaxNode| list.children().map(|part| evaluate(&part, table, catalog));
    let row =
        |alias: &str| if alias == "p" { catalog.parent(table) } else { (alias == "c").then_some(table) };
    match node.kind() {
        SyntaxKind::LITERAL => queries::string(node),
        SyntaxKind::TARGET | SyntaxKind::ARG => parts(node).next()?,
        SyntaxKind::CALL_EXPR if node.first_child()?.words() == "format" => {
            let mut arguments = parts(&node.child(SyntaxKind::ARG_LIST)?);
            format(&arguments.next()??, arguments)
        }
        SyntaxKind::BIN_EXPR if node.children_with_tokens().any(|part| part.to_string() == "||") => Some(
            evaluate(&node.first_child()?, table, catalog)? + &evaluate(&node.last_child()?, table, catalog)?,
        ),
        _ => {
            let text = node.to_string();
            let Some((alias, column)) = text.split_once('.') else {
                return [("page".to_owned(), 0), (format!("page + {PAGES}"), PAGES)]
                    .iter()
                    .find(|(known, _)| *known == text)
                    .map(|(_, page)| page.to_string());
            };
            let (oid, class) = (row(alias)?, catalog.table(row(alias)?)?);
            match column {
                "oid" => Some(oid.to_string()),
                "oid::regclass" => Some(in_sql(class)),
                "relname" => Some(class.name.to_string()),
                "relnamespace::regnamespace" => Some(quoted(&class.schema)),
                _ => None,
            }
        }
    }
}

/// The statements that a query returns, row by row. None unless it is one of ours.
pub(in crate::migration) fn generated(sql: &str, catalog: &Catalog) -> Option<Vec<String>> {
    let select = queries::parse(sql).ok()?;
    let root = queries::string(&select.find(SyntaxKind::LITERAL).ok()?)?;
    let list = select.child(SyntaxKind::SELECT_CLAUSE)?.child(SyntaxKind::TARGET_LIST)?;
    let targets: Vec<SyntaxNode> = list.children().collect();
    let written: Vec<String> = targets.iter().map(SyntaxNode::to_string).collect();
    let is_it = |among: &Among| query(&root, *among, &written).split_whitespace().eq(sql.split_whitespace());
    let among = Among::LEVELS.into_iter().chain([Among::Leaves, Among::Batches]).find(is_it)?;
    let root = catalog.resolve(&queries::parse(&format!("table {root}")).ok()?.path().ok()?)?;
    let rows = among.tables(root, catalog).into_iter();
    rows.flat_map(|table| targets.iter().map(move |target| evaluate(target, table, catalog))).collect()
}

impl Draft {
    pub fn write_out(
        &mut self,
        table: Oid,
        objects: &Objects,
        Template { pattern, slots }: &Template,
    ) -> Option<()> {
        let catalog = self.catalog();
        let schema = |table: Oid| Some(quoted(&catalog.table(table)?.schema));
        let name = |table: Oid| Some(objects.names.get(&table)?.to_string());
        let value = |slot: &Slot| match slot {
            Slot::Table => self.name_of(table),
            Slot::Schema => schema(table),
            Slot::Name => name(table),
            Slot::ParentsSchema => schema(catalog.parent(table)?),
            Slot::ParentsName => name(catalog.parent(table)?),
            Slot::FirstPage | Slot::EndPage => None,
        };
        self.add(&format(pattern, slots.iter().map(value))?)
    }

    /// Adds the steps for each of some tables of a tree, but for those that have their object already.
    pub fn add_for_each(
        &mut self,
        root: Oid,
        among: Among,
        objects: &Objects,
        templates: &[Template],
    ) -> Option<()> {
        let tables = among.tables(root, self.catalog());
        if among != Among::Batches && (objects.names.len() <= MAX_WRITTEN_OUT || !objects.present.is_empty())
        {
            let mut missing = tables.into_iter().filter(|table| !objects.present.contains(table));
            return missing.try_for_each(|table| {
                templates.iter().try_for_each(|step| self.write_out(table, objects, step))
            });
        }
        if tables.is_empty() {
            return Some(());
        }
        let (naming, stem) =
            (Naming::of(objects, root, self.catalog()), objects.names.get(&root).map_or("", |name| name));
        if matches!(naming, Naming::ByOid) && !objects.names.is_empty() {
            self.say("What the partitions get is named after their OIDs, since their own names are too long or taken.");
        }
        let argument = |slot: &Slot| match slot {
            Slot::Table => "c.oid::regclass".to_owned(),
            Slot::Schema => "c.relnamespace::regnamespace".to_owned(),
            Slot::Name => naming.sql('c', stem),
            Slot::ParentsSchema => "p.relnamespace::regnamespace".to_owned(),
            Slot::ParentsName => naming.sql('p', stem),
            Slot::FirstPage => "page".to_owned(),
            Slot::EndPage => format!("page + {PAGES}"),
        };
        let target = |Template { pattern, slots }: &Template| {
            format!(
                "format({},\n    {})",
                literal(pattern),
                slots.iter().map(argument).collect::<Vec<_>>().join(", ")
            )
        };
        let (name, mut targets) = (self.name_of(root)?, templates.iter().map(target).collect::<Vec<_>>());
        let mut cares = vec![Care::None; targets.len()];
        for (number, sql) in generated(&query(&name, among, &targets), self.catalog())?.iter().enumerate() {
            let care = &mut cares[number % targets.len()];
            *care = self.rehearse(sql)?.max(*care);
        }
        for (target, _) in targets.iter_mut().zip(cares).filter(|(_, care)| *care == Care::Retried) {
            *target = format!("format('CALL {PROCEDURE}(%L)', {target})");
            self.calls_retry = true;
        }
        self.steps.push(query(&name, among, &targets) + " \\gexec");
        self.say("The script is for psql, whose \\gexec runs what a query returns.");
        Some(())
    }
}
