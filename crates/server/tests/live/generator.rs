//! Irregular schemas and statements on them. Many are refused, which is compared too.

use fastrand::Rng;
use pgcliff_catalog::{Bound, Catalog, Datum, Oid, Strategy, Table, Version};

const KEYS: u64 = 64;

pub struct Generator {
    pub rng: Rng,
    pub catalog: Catalog,
    names: u32,
    /// A second one could find its check implied by the first's, which the simulator does not prove.
    detached_concurrently: bool,
}

impl Generator {
    fn pick(&mut self, wanted: impl Fn(Oid, &Table) -> bool) -> Option<(Oid, String)> {
        let found: Vec<_> = self
            .catalog
            .tables()
            .filter(|(oid, table)| wanted(*oid, table))
            .map(|(oid, table)| (oid, table.name.to_string()))
            .collect();
        self.rng.choice(found)
    }

    fn one(&mut self, options: &[&'static str]) -> &'static str {
        options[self.rng.usize(..options.len())]
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn partition_by(&mut self) -> &'static str {
        self.one(&[
            "partition by range (a)",
            "partition by range (a)",
            "partition by list (a)",
            "partition by hash (a)",
            "",
            "",
            "",
        ])
    }

    fn bound(&mut self, parent: Oid) -> String {
        let start = self.rng.u64(..KEYS / 16) * 16;
        match self
            .catalog
            .table(parent)
            .and_then(|table| table.partition_key.as_ref())
            .map(|key| key.strategy)
        {
            Some(Strategy::Hash) => format!("for values with (modulus 3, remainder {})", self.rng.u8(..3)),
            _ if self.rng.u8(..5) == 0 => "default".to_owned(),
            Some(Strategy::List) => format!("for values in ({start}, {})", self.rng.u64(..KEYS)),
            _ => format!("for values from ({start}) to ({})", start + self.rng.u64(1..3) * 16),
        }
    }

    fn statement(&mut self, early: bool) -> Option<String> {
        let kind = self.rng.u8(..if early { 9 } else { 34 });
        if kind < 2 {
            let (name, by) = (self.fresh("t"), self.partition_by());
            let key = self.one(&["primary key", "primary key", "unique", "not null", ""]);
            return Some(format!(
                "create table {name} (a int {key}, b int {}, c int, r int) {by}",
                self.one(&["not null", "constraint positive check (b > 0)", "", ""])
            ));
        }
        let ((oid, table), only) = (self.pick(|_, _| true)?, self.one(&["", "", "", "only "]));
        // Before 16 a root without partitions is planned as a plain table, which no lab asks about.
        let parents: Vec<Oid> =
            self.catalog.tables().filter_map(|(oid, _)| self.catalog.parent(oid)).collect();
        Some(match kind {
            2..=6 => {
                let (oid, parent) = self.pick(|_, table| table.is_partitioned())?;
                format!(
                    "create table {} partition of {parent} {} {}",
                    self.fresh("t"),
                    self.bound(oid),
                    self.partition_by()
                )
            }
            7 | 9 => format!(
                "create {} {} on {only}{table} ({})",
                self.one(&["index", "index", "unique index"]),
                self.fresh("i"),
                self.one(&["a", "b", "a, b", "(b + c)"])
            ),
            8 | 10 | 11 => format!(
                "alter table {table} add constraint {} foreign key (r) references {} (a)",
                self.fresh("k"),
                self.pick(|_, _| true)?.1
            ),
            12 => format!(
                "create table {} (like {table} including {}) {}",
                self.fresh("t"),
                self.one(&["all", "constraints", "indexes"]),
                self.partition_by()
            ),
            13..=16 => {
                let ((oid, parent), (_, child)) = (
                    self.pick(|_, table| table.is_partitioned())?,
                    self.pick(|_, table| table.bound.is_none())?,
                );
                format!("alter table {parent} attach partition {child} {}", self.bound(oid))
            }
            17..=19 => {
                let (oid, child) = self.pick(|_, table| table.bound.is_some())?;
                let concurrently = self.catalog.version() >= Version::V14
                    && self.rng.u8(..3) == 0
                    && !std::mem::replace(&mut self.detached_concurrently, true);
                let parent = &self.catalog.table(self.catalog.parent(oid)?)?.name;
                format!(
                    "alter table {parent} detach partition {child}{}",
                    if concurrently { " concurrently" } else { "" }
                )
            }
            20 => format!(
                "alter table {only}{table} add constraint {} {}",
                self.fresh("k"),
                self.one(&["primary key (a)", "unique (a)", "unique (a, c)", "check (c > 0)"])
            ),
            21 => format!(
                "alter table {table} alter {} {} not null",
                self.one(&["a", "b", "c"]),
                self.one(&["set", "drop"])
            ),
            22 => {
                let names: Vec<String> = self
                    .catalog
                    .constraints_of(oid)
                    .filter(|row| row.parent.is_none())
                    .map(|row| row.name.to_string())
                    .collect();
                // The server names a cloned constraint in ways that differ between versions.
                let name = self
                    .rng
                    .choice(names)
                    .filter(|name| name.starts_with('k') && self.catalog.parent(oid).is_none())?;
                format!("alter table {table} drop constraint {name} {}", self.one(&["", "cascade"]))
            }
            23 => format!("drop table {table} {}", self.one(&["", "cascade"])),
            24 | 25 => format!("truncate {table} {}", self.one(&["", "cascade"])),
            26 => format!(
                "alter table {} set {}",
                self.pick(|_, table| !table.is_partitioned() && table.bound.is_none())?.1,
                self.one(&["unlogged", "logged"])
            ),
            27..=30 => {
                // The bounds of the partitions below give keys that have somewhere to go.
                let starts: Vec<i128> = self
                    .catalog
                    .descendants(oid)
                    .into_iter()
                    .filter_map(|oid| match self.catalog.table(oid)?.bound.as_ref()? {
                        Bound::Range { from: values, .. } | Bound::List(values) => {
                            values.iter().find_map(|value| {
                                if let Datum::Number(n) = value { Some(n / Datum::ONE) } else { None }
                            })
                        }
                        _ => Some(7),
                    })
                    .collect();
                let rows: Vec<String> = (0..self.rng.u8(1..4))
                    .map(|_| format!("({}, 1, 1)", self.rng.choice(&starts).unwrap_or(&1)))
                    .collect();
                format!(
                    "insert into {table} values {} on conflict {} do nothing",
                    rows.join(", "),
                    self.one(&["(a)", "(a)", "(a, b)", ""])
                )
            }
            _ => format!(
                "select * from {} where c = 1",
                self.pick(|oid, table| table.bound.is_none() && parents.contains(&oid))?.1
            ),
        })
    }

    pub fn scenario(seed: u64, version: Version) -> Vec<String> {
        let mut generator = Generator {
            rng: Rng::with_seed(seed),
            catalog: Catalog::new(version, Default::default()),
            names: 0,
            detached_concurrently: false,
        };
        let mut statements = Vec::new();
        while statements.len() < 45 {
            if let Some(sql) = generator.statement(statements.len() < 14) {
                pgcliff_import::trace(&mut generator.catalog, sql.clone()).unwrap();
                statements.push(sql);
            }
        }
        statements
    }
}
