//! The statements that build a design, and the catalog that they leave.
//!
//! The new table is made beside the old with LIKE, so that the server itself copies what our catalog does not keep,
//! such as sort orders and storage. The design's figures are of running this very text.

use pgcliff_catalog::{Catalog, IndexDef, MAX_OIDS, Name, Oid, QualifiedName, Statement, Table};
use pgcliff_lab::format::whole;
use pgcliff_sql::BadFile;
use pgcliff_value::{Arithmetic, Clock, Value};

use super::design::{Design, Ranges};
use super::keys::{self, ForeignKey};
use super::subject::{Subject, starts, time_type};
use crate::indexes;
use crate::names::{in_sql, qualified, quoted, suffixed};
use crate::system::System;

/// Each table has a row type, that type's array, and perhaps a TOAST table with its index.
const OIDS_OF_A_TABLE: usize = 5;

#[derive(Default)]
pub(super) struct Script {
    /// Makes the new table, empty. It changes nothing that is there.
    pub ddl: String,
    /// Gives it the old one's name and foreign keys.
    pub swap: String,
    /// A sentence for each key that changes.
    pub keys: Vec<String>,
}

/// The catalog with the new table in the old one's place, or why the server would refuse it.
pub(super) type Made = Result<(Catalog, Oid), String>;

/// A range of time, with the end of its partition's name.
struct Period {
    suffix: String,
    bound: String,
}

struct Builder<'a> {
    before: &'a Catalog,
    old: Oid,
    table: &'a Table,
    /// The columns that it is partitioned by, from the top.
    needed: Vec<Name>,
    catalog: Catalog,
    script: Script,
}

/// The oldest first.
fn periods(ranges: Ranges, column: &pgcliff_catalog::Attribute, clock: &Clock) -> Option<Vec<Period>> {
    let key = time_type(column)?;
    let mut edges: Vec<Value> = starts(ranges.interval, &key, clock).take(ranges.keep as usize).collect();
    edges.reverse();
    let length = Value::Interval(ranges.interval.unit.length());
    edges.push(
        edges
            .last()?
            .apply(Arithmetic::Add, &length, clock)
            .ok()?
            .truncate(ranges.interval.unit, clock)
            .ok()?,
    );
    let edges: Vec<String> =
        edges.iter().map(|edge| Some(edge.cast(&key, clock).ok()?.to_text(clock))).collect::<Option<_>>()?;
    let period = |ends: &[String]| Period {
        suffix: format!("_{}", ends[0].split(' ').next().unwrap_or("").replace('-', "_")),
        bound: format!("FOR VALUES FROM ('{}') TO ('{}')", ends[0], ends[1]),
    };
    (edges.len() as u64 > ranges.keep && !edges[0].ends_with("BC"))
        .then(|| edges.windows(2).map(period).collect())
}

impl<'a> Builder<'a> {
    fn beside(&self, name: &str) -> QualifiedName {
        QualifiedName { schema: Some(self.table.schema.clone()), name: name.into() }
    }

    fn sql_name(&self, name: &str) -> String {
        format!("{}.{}", quoted(&self.table.schema), quoted(name))
    }

    /// The first of `stem`, `stem_2` and so on with which every one of the endings makes a name that is free.
    fn free_suffix(&self, stem: &str, endings: &[&str]) -> String {
        let is_free = |suffix: &String| {
            let name = |ending| suffixed(&self.table.name, &format!("{suffix}{ending}"));
            endings.iter().all(|ending| self.catalog.resolve(&self.beside(&name(ending))).is_none())
        };
        let mut suffixes =
            [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        suffixes.find(is_free).unwrap_or_default()
    }

    fn free_name(&self, stem: &str) -> String {
        suffixed(&self.table.name, &self.free_suffix(stem, &[""]))
    }

    fn run(&mut self, sql: &str) -> Result<(), String> {
        let traced = crate::trace(&mut self.catalog, sql.to_owned()).map_err(|error| error.0)?;
        traced.into_iter().find_map(|statement| statement.error).map_or(Ok(()), |(why, ..)| Err(why))
    }

    fn add(&mut self, sql: &str) -> Result<(), String> {
        self.script.ddl += &format!("{sql}\n");
        self.run(sql)
    }

    /// The leaf with the most indexes stands for all.
    fn model_leaf(&self) -> Option<Oid> {
        let tree = self.before.hierarchy(self.old);
        tree.leaves()
            .filter(|leaf| leaf.oid != self.old)
            .max_by_key(|leaf| tree.index_count(leaf))
            .map(|leaf| leaf.oid)
    }

    /// Those that were made on the partitions, and not on their parent.
    fn indexes_of_leaves(&self) -> Vec<&'a IndexDef> {
        let catalog = self.before;
        let definitions =
            |table| catalog.indexes_of(table).filter_map(|oid| Some(&*catalog.index(oid)?.definition));
        let mut own: Vec<&IndexDef> = self.model_leaf().into_iter().flat_map(definitions).collect();
        for inherited in definitions(self.old) {
            if let Some(place) = own.iter().position(|index| *index == inherited) {
                own.remove(place);
            }
        }
        own
    }

    /// Where the keys have to change, that is done on a plain copy, which the new table then copies.
    fn add_table(&mut self, name: &str, partition_by: &str) -> Result<(), String> {
        let (old, new, local) = (in_sql(self.table), self.sql_name(name), self.indexes_of_leaves());
        if local.is_empty() && keys::widenings(self.before, self.old, &self.needed).is_empty() {
            return self.add(&format!("CREATE TABLE {new} (LIKE {old} INCLUDING ALL){partition_by};"));
        }
        let pattern_name = self.free_name("_pattern");
        let pattern = self.sql_name(&pattern_name);
        let local: String =
            local.iter().map(|index| format!("\n{}", indexes::create_sql(&pattern, index))).collect();
        let remark = if local.is_empty() {
            ""
        } else {
            "\n-- These were on the partitions alone. Check their sort orders and operator classes."
        };
        self.add(&format!("CREATE TABLE {pattern} (LIKE {old} INCLUDING ALL);{remark}{local}"))?;
        let oid = self.catalog.resolve(&self.beside(&pattern_name)).unwrap_or_default();
        for widening in keys::widenings(&self.catalog, oid, &self.needed) {
            self.add(&widening.statements)?;
            self.script.keys.push(widening.words);
        }
        self.add(&format!(
            "CREATE TABLE {new} (LIKE {pattern} INCLUDING ALL){partition_by};\nDROP TABLE {pattern};"
        ))
    }

    fn add_foreign_keys(&mut self, name: &str) -> Result<(), String> {
        let (catalog, old, table) = (self.before, self.old, self.sql_name(name));
        let rows = [old].into_iter().chain(self.model_leaf()).flat_map(|table| catalog.constraints_of(table));
        for key in rows.filter_map(|row| ForeignKey::of(catalog, row)).filter(|key| key.target != old) {
            // A key between two partitions has no counterpart among other bounds.
            match catalog
                .table(key.target)
                .filter(|target| key.row.table == self.old || target.bound.is_none())
            {
                Some(target) => self.add(&key.add_sql(&table, &in_sql(target)))?,
                None => self.script.keys.push(format!(
                    "The foreign key {} is between two partitions, and is left out.",
                    key.row.name
                )),
            }
        }
        Ok(())
    }

    fn add_partitions(&mut self, name: &str, design: &Design, periods: &[Period]) -> Result<(), String> {
        let ways = design.hash.as_ref().map_or(0, |hash| hash.ways);
        let hashes: Vec<Period> = (0..ways)
            .map(|way| Period {
                suffix: format!("_h{way}"),
                bound: format!("FOR VALUES WITH (MODULUS {ways}, REMAINDER {way})"),
            })
            .collect();
        let default =
            design.has_default.then(|| Period { suffix: "_default".to_owned(), bound: "DEFAULT".to_owned() });
        let (upper, lower) = if periods.is_empty() { (&hashes[..], &[][..]) } else { (periods, &hashes[..]) };
        let endings: Vec<&str> = upper.iter().chain(&default).map(|period| &*period.suffix).collect();
        let stem = self.free_suffix("", &endings);
        let named = |suffix: &str| self.sql_name(&suffixed(&self.table.name, &format!("{stem}{suffix}")));
        let by_hash = self
            .needed
            .last()
            .filter(|_| !lower.is_empty())
            .map(|column| format!(" PARTITION BY HASH ({})", quoted(column)));
        let (new, by_hash, mut lines) = (self.sql_name(name), by_hash.unwrap_or_default(), Vec::new());
        for Period { suffix, bound } in upper {
            let parent = named(suffix);
            lines.push(format!("CREATE TABLE {parent} PARTITION OF {new}\n  {bound}{by_hash};"));
            let below = |hash: &Period| {
                format!(
                    "CREATE TABLE {} PARTITION OF {parent} {};",
                    named(&format!("{suffix}{}", hash.suffix)),
                    hash.bound
                )
            };
            lines.extend(lower.iter().map(below));
        }
        lines.extend(
            default.map(|default| {
                format!("CREATE TABLE {} PARTITION OF {new} DEFAULT;", named(&default.suffix))
            }),
        );
        if lines.is_empty() { Ok(()) } else { self.add(&lines.join("\n")) }
    }

    /// So that ON CONFLICT ON CONSTRAINT finds them.
    fn renamed_keys(&self, new: Oid, old_name: &str) -> Vec<String> {
        let keys = |catalog: &Catalog, table| -> Vec<pgcliff_catalog::Index> {
            let backing = catalog.indexes_of(table).filter(|index| catalog.key_kind(*index).is_some());
            backing.filter_map(|index| catalog.index(index).cloned()).collect()
        };
        let (mut fresh, mut statements) = (keys(&self.catalog, new), Vec::new());
        for (number, key) in keys(self.before, self.old).iter().enumerate() {
            let successors = fresh
                .iter()
                .enumerate()
                .filter(|(_, other)| other.definition.keys.starts_with(&key.definition.keys));
            let Some((place, _)) = successors.min_by_key(|(_, other)| other.definition.keys.len()) else {
                continue;
            };
            let rename = |table: &str, from: &str, to: &str| {
                format!("ALTER TABLE {table} RENAME CONSTRAINT {} TO {};", quoted(from), quoted(to))
            };
            statements.push(rename(
                &self.sql_name(old_name),
                &key.name,
                &self.free_name(&format!("_old_key{number}")),
            ));
            statements.push(rename(&in_sql(self.table), &fresh.remove(place).name, &key.name));
        }
        statements
    }

    /// Returns the old table's new name.
    fn swap(&mut self, name: &str, new: Oid) -> Result<String, String> {
        let (catalog, table, old_name) = (self.before, in_sql(self.table), self.free_name("_old"));
        let mut statements = vec![
            format!("ALTER TABLE {table} RENAME TO {};", quoted(&old_name)),
            format!("ALTER TABLE {} RENAME TO {};", self.sql_name(name), quoted(&self.table.name)),
        ];
        statements.extend(self.renamed_keys(new, &old_name));
        for key in catalog
            .keys_onto(self.old)
            .into_iter()
            .filter_map(|oid| ForeignKey::of(catalog, catalog.constraint(oid)?))
        {
            let Some(owner) = catalog.table(key.row.table).map(in_sql) else { continue };
            if key.row.table != self.old {
                statements.push(format!("ALTER TABLE {owner} DROP CONSTRAINT {};", quoted(&key.row.name)));
            }
            match key.loss(catalog, &self.needed) {
                Some(words) => self.script.keys.push(words),
                None => statements.push(key.add_sql(&owner, &table)),
            }
        }
        self.script.swap = format!("BEGIN;\n{}\nCOMMIT;\n", statements.join("\n"));
        self.run(&self.script.swap.clone()).map(|()| old_name)
    }

    fn build(&mut self, design: &Design, periods: &[Period]) -> Result<Oid, String> {
        let (name, strategy) =
            (self.free_name("_new"), if design.ranges.is_some() { "RANGE" } else { "HASH" });
        let partition_by =
            self.needed.first().map(|column| format!("\n  PARTITION BY {strategy} ({})", quoted(column)));
        self.add_table(&name, &partition_by.unwrap_or_default())?;
        self.add_foreign_keys(&name)?;
        if self.before.has_row_security(self.old) {
            self.add(&format!("ALTER TABLE {} ENABLE ROW LEVEL SECURITY;", self.sql_name(&name)))?;
        }
        self.add_partitions(&name, design, periods)?;
        let new = self.catalog.resolve(&self.beside(&name)).unwrap_or_default();
        let old_name = self.swap(&name, new)?;

        // The user drops the old table, and makes its triggers again. One stands for them, so that queries keep their doubts.
        let drop = Statement::Drop {
            relations: vec![self.beside(&old_name)],
            index: false,
            if_exists: false,
            cascade: true,
        };
        let trigger = self.before.has_user_triggers(self.old).then(|| Statement::CreateTrigger {
            name: "as_before".into(),
            table: qualified(self.table),
            for_each_row: true,
            constraint: false,
        });
        self.catalog.run_all([drop].into_iter().chain(trigger)).map_err(|error| error.to_string())?;
        Ok(new)
    }
}

pub(super) fn build(system: &System, subject: &Subject, design: &Design) -> Result<(Script, Made), BadFile> {
    let (before, old) = (&*system.schema().catalog, subject.oid);
    let table =
        before.table(old).ok_or_else(|| BadFile(format!("there is no table \"{}\"", subject.table)))?;
    let oids = OIDS_OF_A_TABLE
        + table.not_null_columns()
        + before.indexes_of(old).count()
        + before.constraints_of(old).count();
    if design.partitions() * oids as u64 > MAX_OIDS as u64 {
        return Err(BadFile(format!(
            "{} needs more than the limit of {} OIDs",
            design.text(),
            whole(MAX_OIDS as u64)
        )));
    }
    let by_time = design.ranges.zip(subject.column.as_ref().and_then(|name| before.column(old, name)));
    let periods = by_time
        .as_ref()
        .map_or(Some(Vec::new()), |(ranges, column)| periods(*ranges, column, &system.server.clock));
    let periods =
        periods.ok_or_else(|| BadFile(format!("{} reaches back past the year 1", design.text())))?;
    let mut needed: Vec<Name> = by_time.map(|(_, column)| column.name.into()).into_iter().collect();
    needed.extend(design.hash.as_ref().map(|hash| Name::from(&*hash.column)));
    needed.dedup();
    let mut builder =
        Builder { before, old, table, needed, catalog: before.clone(), script: Script::default() };
    let made = builder.build(design, &periods);
    Ok((builder.script, made.map(|new| (builder.catalog, new))))
}
