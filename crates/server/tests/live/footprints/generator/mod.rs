//! Small irregular schemas, and migrations on them. Some statements are refused, which is compared too.

mod actions;

use fastrand::Rng;
use pgcliff_catalog::{
    Bound, Catalog, ConstraintKind, Datum, KeyPart, Oid, RelationKind, Strategy, Table, Version,
};

use super::compare::simulate_in_block;

const STATEMENTS: usize = 30;
/// So many of them come first, and only build the schema.
const OPENING: usize = 9;
/// What every scenario starts with.
const PRELUDE: &str = "create domain plain as int; create domain positive as int check (value > 0);
    create function steady() returns int stable language plpgsql as 'begin return 1; end';
    create function shaky() returns int language plpgsql as 'begin return 1; end';
    create function fire() returns trigger language plpgsql as 'begin return null; end'";
pub const PRELUDE_STATEMENTS: usize = 5;

pub struct Generator {
    rng: Rng,
    catalog: Catalog,
    names: u32,
    /// Statements that are meant to follow the last one, from the end.
    planned: Vec<String>,
}

impl Generator {
    fn pick(&mut self, wanted: impl Fn(&Table) -> bool) -> Option<(Oid, String)> {
        let found =
            self.catalog.tables().filter(|(_, table)| table.kind == RelationKind::Table && wanted(table));
        self.rng.choice(found.map(|(oid, table)| (oid, table.name.to_string())).collect::<Vec<_>>())
    }

    fn one(&mut self, options: &[&'static str]) -> &'static str {
        options[self.rng.usize(..options.len())]
    }

    /// One of the options, which have `|` between them. `15:` before one is the first version that has it.
    fn any(&mut self, options: &'static str) -> &'static str {
        let offered = |option: &'static str| match option
            .trim()
            .split_once(':')
            .map(|(since, rest)| (Version::from_name(since), rest))
        {
            Some((Some(since), rest)) => (self.catalog.version() >= since).then_some(rest),
            _ => Some(option.trim()),
        };
        let options: Vec<&str> = options.split('|').filter_map(offered).collect();
        self.one(&options)
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn partition_by(&mut self) -> &'static str {
        self.any(
            "partition by range (a) | partition by range (a) | partition by list (a) | partition by hash (a)
            | partition by range (a, b) | | | | |",
        )
    }

    fn bound(&mut self, parent: Oid) -> Option<(String, Bound)> {
        let key = self.catalog.table(parent)?.partition_key.clone()?;
        let (start, number) = (self.rng.i64(0..5) * 10, Datum::integer);
        Some(match (key.strategy, key.parts.len(), self.rng.u8(..8)) {
            (Strategy::Hash, _, remainder) => (
                format!("for values with (modulus 3, remainder {})", remainder % 3),
                Bound::Hash { modulus: 3, remainder: 0 },
            ),
            (_, _, 0 | 1) => ("default".to_owned(), Bound::Default),
            (Strategy::List, _, 2) => {
                (format!("for values in (null, {start})"), Bound::List(vec![Datum::Null, number(start)]))
            }
            (Strategy::List, ..) => (
                format!("for values in ({start}, {})", start + 1),
                Bound::List(vec![number(start), number(start + 1)]),
            ),
            (_, 1, 2) => (
                "for values from (minvalue) to (10)".to_owned(),
                Bound::Range { from: vec![Datum::MinValue], to: vec![number(10)] },
            ),
            (_, 1, _) => (
                format!("for values from ({start}) to ({})", start + 10),
                Bound::range(start as u64, start as u64 + 10),
            ),
            (_, _, wide) => {
                let end = start + i64::from(wide % 2) * 10;
                let bound =
                    Bound::Range { from: vec![number(start), number(5)], to: vec![number(end), number(7)] };
                (format!("for values from ({start}, 5) to ({end}, 7)"), bound)
            }
        })
    }

    fn create(&mut self) -> Option<String> {
        let name = self.fresh("t");
        let (kind, by) = (self.rng.u8(..10), self.partition_by());
        Some(match (kind, self.pick(|_| true)) {
            (0 | 1, _) | (_, None) => {
                let (key, b) =
                    (self.any("primary key | primary key | unique | not null |"), self.any("not null | |"));
                format!(
                    "create table {name} (a int {key}, b int {b}, c int, r int, v varchar(20), n numeric(8, 2), s timestamp) {by}"
                )
            }
            (2, Some((_, source))) => format!(
                "create table {name} (like {source} including {}) {by}",
                self.any("all | constraints | indexes")
            ),
            (3, _) => format!(
                "create table {name} () inherits ({})",
                self.pick(|table| !table.is_partitioned() && table.bound.is_none())?.1
            ),
            _ => {
                let (oid, parent) = self.pick(Table::is_partitioned)?;
                format!("create table {name} partition of {parent} {} {by}", self.bound(oid)?.0)
            }
        })
    }

    fn foreign_key(&mut self) -> Option<String> {
        let keyed =
            self.catalog.constraints().filter(|(_, row)| matches!(row.kind, ConstraintKind::Key { .. }));
        let target = self.rng.choice(keyed.map(|(_, row)| row.table).collect::<Vec<_>>())?;
        Some(format!("references {} (a)", self.catalog.table(target)?.name))
    }

    /// The careful way to add a partition, with any of its steps left out or done wrong.
    fn attach_anew(&mut self) -> Option<String> {
        let ((oid, parent), name) = (self.pick(Table::is_partitioned)?, self.fresh("t"));
        let (sql, bound) = self.bound(oid)?;
        let mut steps =
            vec![format!("create table {name} (like {parent} including {})", self.any("all | constraints"))];
        let own = if self.rng.bool() {
            self.catalog.partition_check(oid, &bound)
        } else {
            self.catalog.bound_check(oid, &bound)
        };
        let others = self.catalog.bound_check(oid, &bound).map(|check| format!("not ({check})"));
        let default = self
            .catalog
            .default_partition(oid)
            .and_then(|default| Some(self.catalog.table(default)?.name.to_string()));
        for (table, check) in [(Some(name.clone()), own), (default, others)] {
            let (Some(table), key) = (table, self.fresh("k")) else { continue };
            let check = check.filter(|_| self.rng.u8(..3) > 0).unwrap_or_else(|| self.condition(2));
            steps.push(format!("alter table {table} add constraint {key} check ({check}) not valid"));
            steps.extend(
                (self.rng.u8(..6) > 0).then(|| format!("alter table {table} validate constraint {key}")),
            );
        }
        steps.push(match self.rng.u8(..4) {
            0 => format!("create table {} partition of {parent} {sql}", self.fresh("t")),
            _ => format!("alter table {parent} attach partition {name} {sql}"),
        });
        self.plan(steps)
    }

    /// One index, or one foreign key, first on each partition and then on the parent.
    fn piecewise(&mut self) -> Option<String> {
        let (oid, parent) = self.pick(Table::is_partitioned)?;
        let partitions: Vec<String> = self
            .catalog
            .children(oid)
            .filter_map(|oid| Some(self.catalog.table(oid)?.name.to_string()))
            .collect();
        let (name, mut steps) = (self.fresh("k"), Vec::new());
        if let Some(key) = self.foreign_key().filter(|_| self.rng.bool()) {
            for partition in partitions.iter().take(2) {
                steps.push(format!(
                    "alter table {partition} add constraint {name}{partition} foreign key (r) {key} not valid"
                ));
                steps.extend(
                    (self.rng.u8(..4) > 0)
                        .then(|| format!("alter table {partition} validate constraint {name}{partition}")),
                );
            }
            steps.push(format!("alter table {parent} add constraint {name} foreign key (r) {key}"));
        } else {
            steps.push(format!("create index {name} on only {parent} (c)"));
            for partition in partitions.iter().take(2) {
                steps.push(format!(
                    "create index {} {name}{partition} on {partition} (c)",
                    self.any("concurrently | |")
                ));
                steps.push(format!("alter index {name} attach partition {name}{partition}"));
            }
        }
        self.plan(steps)
    }

    fn plan(&mut self, mut steps: Vec<String>) -> Option<String> {
        steps.reverse();
        self.planned = steps;
        self.planned.pop()
    }

    /// The server names clones in ways that differ between versions, so only our own names are used.
    fn constraint_of(&mut self, table: Oid) -> Option<String> {
        let own = self
            .catalog
            .constraints_of(table)
            .filter(|row| row.parent.is_none() && row.name.starts_with('k'));
        let is_cloned = |kind: &ConstraintKind| {
            matches!(kind, ConstraintKind::ForeignKey { .. }) && self.catalog.parent(table).is_some()
        };
        self.rng.choice(
            own.filter(|row| !is_cloned(&row.kind)).map(|row| row.name.to_string()).collect::<Vec<_>>(),
        )
    }

    fn index_of(&mut self, table: Oid) -> Option<String> {
        let indexes = self.catalog.indexes_of(table).filter_map(|oid| self.catalog.index(oid));
        let is_plain = |index: &&pgcliff_catalog::Index| {
            index.definition.keys.iter().all(|key| matches!(key, KeyPart::Column(_)))
        };
        self.rng.choice(indexes.filter(is_plain).map(|index| index.name.to_string()).collect::<Vec<_>>())
    }

    fn statement(&mut self, is_opening: bool) -> Option<String> {
        let kind = self.rng.u8(..if is_opening { 12 } else { 48 });
        if kind < 7 && (is_opening || kind < 3) {
            return self.create();
        }
        let ((oid, table), only, name) = (self.pick(|_| true)?, self.any("| | | | only"), self.fresh("k"));
        let concurrently = self.any("| | concurrently");
        Some(match kind {
            7 | 8 => format!(
                "create {} {} {name} on {only} {table} {}",
                self.any("index | index | unique index"),
                if is_opening { "" } else { concurrently },
                self.any("(a) | (a, b) | (v) | (s) | (a) include (v) | (lower(v)) | (c) where v <> ''"),
            ),
            9 | 10 => format!("alter table {table} add constraint {name} foreign key (r) {}", self.foreign_key()?),
            11 => format!("create trigger {name} after insert on {table} for each {} execute function fire()", self.any("row | statement")),
            12 | 13 => self.attach_anew()?,
            14 => self.piecewise()?,
            15 | 16 => {
                let ((oid, parent), (_, child)) = (self.pick(Table::is_partitioned)?, self.pick(|table| table.bound.is_none())?);
                format!("alter table {parent} attach partition {child} {}", self.bound(oid)?.0)
            }
            17..=19 => {
                let (oid, child) = self.pick(|table| table.bound.is_some())?;
                let parent = self.catalog.table(self.catalog.parent(oid)?)?.name.clone();
                format!("alter table {parent} detach partition {child} {}", self.any("| 14:concurrently"))
            }
            20 => format!("drop table {table} {}", self.any("| cascade")),
            21 => format!("truncate {table} {}", self.any("| cascade")),
            22 => format!("drop index {concurrently} {}", self.index_of(oid)?),
            23 => match (self.index_of(oid)?, self.rng.bool()) {
                (index, true) => format!("reindex index {concurrently} {index}"),
                _ => format!("reindex table {concurrently} {table}"),
            },
            24 => format!("{} {table}", self.any("vacuum | vacuum full | analyze | analyze | vacuum (analyze) | cluster")),
            25 => format!("cluster {table} using {}", self.index_of(oid)?),
            26 => format!("lock {only} {table} {}", self.any("| in share mode | in row exclusive mode | in share row exclusive mode")),
            27 => {
                let key = self.any("unique | primary key");
                self.plan(vec![
                    format!("create unique index {concurrently} {name} on {table} (a, b)"),
                    format!("alter table {table} add {key} using index {name}"),
                ])?
            }
            28 => format!("alter table {table} {}", match self.rng.u8(..5) {
                0 => format!("rename to {}", self.fresh("t")),
                1 => format!("rename constraint {} to {name}", self.constraint_of(oid)?),
                2 => format!("rename s to {name}"),
                3 => format!("{} {}", self.any("inherit | no inherit"), self.pick(|_| true)?.1),
                _ => format!("alter constraint {} deferrable", self.constraint_of(oid)?),
            }),
            29 => format!("alter table {} set {}", self.pick(|table| !table.is_partitioned())?.1, self.any("logged | unlogged")),
            30 => self.any(
                "comment on table {t} is '' | comment on column {t}.a is '' | create policy {k} on {t} using (true)
                | create statistics {k} on a, b from {t} | create view {k} as select 1 as one from {t} | create view {k} as select v, x.c from {t} x
 | grant select on {t} to public
                | create materialized view {k} as select 1 as one from {t} | create table {k} as select 1 as one from {t}; drop table {k}
                | create materialized view {k} as select 1 as one from {t} with no data; refresh materialized view {k}
                | create trigger {k} after insert on {t} for each row execute function fire(); drop trigger {k} on {t}
                | create trigger {k} after insert on {t} for each row execute function fire(); alter table {t} disable trigger {k}
                | alter domain plain add check (value > 0) | drop function fire cascade; create function fire() returns trigger language plpgsql as 'begin end'
                | set timezone = 'GMT' | 13:set timezone = 'Europe/Berlin'",
            ).replace("{t}", &table).replace("{k}", &name),
            31 => format!("alter index {} {}", self.index_of(oid)?, if self.rng.bool() { format!("rename to {name}") } else { "set tablespace elsewhere".to_owned() }),
            32 | 33 => {
                let (first, second) = (self.action(oid)?, self.action(oid)?);
                // The server refuses to change one column's type twice, or the tablespace.
                let differ = !first.split(' ').take(2).eq(second.split(' ').take(2));
                (differ || first.starts_with("add")).then(|| format!("alter table {table} {first}, {second}"))?
            }
            _ => format!("alter table {only} {table} {}", self.action(oid)?),
        })
    }

    pub fn scenario(seed: u64, version: Version) -> Vec<String> {
        let catalog = Catalog::new(version, Default::default());
        let mut generator = Generator { rng: Rng::with_seed(seed), catalog, names: 0, planned: Vec::new() };
        generator.planned = super::statements(PRELUDE).into_iter().rev().collect();
        let mut statements = Vec::new();
        while statements.len() < PRELUDE_STATEMENTS + STATEMENTS {
            let is_opening = statements.len() < PRELUDE_STATEMENTS + OPENING;
            let Some(script) = generator.planned.pop().or_else(|| generator.statement(is_opening)) else {
                continue;
            };
            for sql in super::statements(&script) {
                // Most refused statements are left out, since they have no footprint to compare.
                if simulate_in_block(&mut generator.catalog, &sql).0.is_none() || generator.rng.u8(..5) == 0 {
                    statements.push(sql.split_whitespace().collect::<Vec<_>>().join(" "));
                }
            }
        }
        statements
    }
}
