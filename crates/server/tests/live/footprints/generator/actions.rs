//! The actions of ALTER TABLE, and the conditions of checks.

use pgcliff_catalog::Oid;

use super::Generator;

impl Generator {
    /// A condition that may or may not prove a bound or a NOT NULL.
    pub(super) fn condition(&mut self, depth: u8) -> String {
        let start = self.rng.i64(0..5) * 10 + [0, 0, 0, 0, -1, 1][self.rng.usize(..6)];
        match self.rng.u8(..if depth == 0 { 8 } else { 12 }) {
            0 | 1 => format!("{} is not null", self.any("a | b | c")),
            2 | 3 => format!("a {} {start}", self.any("< | <= | > | >= | = | <>")),
            4 => format!("a >= {start} and a < {}", start + 10),
            5 => format!("a {} ({start}, {})", self.any("in | not in"), start + 1),
            6 => format!("(a between {start} and {})", start + self.rng.i64(9..11)),
            7 => self
                .any("c > 0 | v <> '' | a is null | 20 > a | a < 2 * 5 | n > 0 | a::bigint > 9 | a < 9.5")
                .to_owned(),
            8 => format!("not ({})", self.condition(depth - 1)),
            9 => format!("({}) or ({})", self.condition(depth - 1), self.condition(depth - 1)),
            _ => format!("({}) and ({})", self.condition(depth - 1), self.condition(depth - 1)),
        }
    }

    pub(super) fn action(&mut self, oid: Oid) -> Option<String> {
        let (name, lax) = (self.fresh("k"), self.any("| | not valid"));
        Some(match self.rng.u8(..20) {
            0..=2 => format!("add column {name} {}", self.any(
                "int | int not null | int default 1 | int not null default 1 | int not null default null | float8 default random()
                | timestamptz not null default now() | timestamptz default clock_timestamp() | serial | plain | positive
                | int generated always as identity | int generated always as (1) stored | 18:int generated always as (1) virtual
                | int default steady() | int default shaky() | text default 'x'::varchar(3) | int check (true) | int unique",
            )),
            3 => format!("add column {name} int {} {}", self.any("| default 1"), self.foreign_key()?),
            4..=6 => format!("alter {}", self.any(
                "v type varchar(40) | v type varchar(10) | v type text | v type varchar | v type text collate \"POSIX\" | v type char(50)
                | v type text using v::text | v type text using lower(v) | n type numeric(12, 2) | n type numeric(12, 3) | n type numeric
                | s type timestamptz | s type timestamp(3) | s type timestamp(6) | c type bigint | c type int | c type plain
                | c type positive | r type bigint | r type int | a type bigint | a type int",
            )),
            7 | 8 => format!("alter {} {} not null", self.any("a | b | c"), self.any("set | set | drop")),
            9 | 10 => format!("add constraint {name} check ({}) {lax}", self.condition(2)),
            11 => format!("add constraint {name} foreign key (r) {} {lax}", self.foreign_key()?),
            12 => format!("add constraint {name} {}", self.any(
                "primary key (a) | primary key (a, b) | unique (a, b, v) | check (b > 0) no inherit | 18:not null c | 18:not null c not valid",
            )),
            13 | 14 => format!("validate constraint {}", self.constraint_of(oid)?),
            15 => format!("drop constraint {} {}", self.constraint_of(oid)?, self.any("| cascade")),
            16 => format!("drop column {} cascade", self.any("n | r | s")),
            _ => self.any(
                "alter c set default 1 | alter c drop default | alter c set statistics 10 | alter v set storage external
                | alter c set (n_distinct = 5) | 14:alter v set compression pglz | set (fillfactor = 70) | reset (fillfactor)
                | set (user_catalog_table = false) | owner to postgres | enable row level security | force row level security
                | replica identity full | disable trigger user | disable trigger all
                | set tablespace elsewhere | set tablespace pg_default",
            ).to_owned(),
        })
    }
}
