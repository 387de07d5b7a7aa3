//! SQL that fills a table and its index with the simulator's own keys.

use std::ops::Range;

use pgcliff_btree::{KeyKind, Settings};

use crate::model::script::{Step, run};

/// splitmix64. `bigint` cannot wrap, so products go through `numeric`.
pub const GENERATOR: [&str; 4] = [
    "create function signed(x numeric) returns bigint language sql immutable as\n  'select ((x + 9223372036854775808) % 18446744073709551616 - 9223372036854775808)::bigint'",
    "create function mixed(z bigint, bits int) returns numeric language sql immutable as\n  'select ((z # ((z >> bits) & ((1::bigint << (64 - bits)) - 1))) + 18446744073709551616) % 18446744073709551616'",
    "create function draw(seed numeric, i bigint) returns numeric language plpgsql immutable as $$
declare z bigint := signed(seed + (i + 1) * 11400714819323198485);
begin
  z := signed(mixed(z, 30) * 13787848793156543929);
  z := signed(mixed(z, 27) * 10723151780598845931);
  return mixed(z, 31);
end $$",
    "create function hex(x bigint) returns text language sql immutable as $$select lpad(to_hex(x), 16, '0')$$",
];

pub struct IndexSql {
    settings: Settings,
    /// Of the table.
    pub columns: &'static str,
    key: &'static str,
    /// Those of row `n`. They call the functions of [`GENERATOR`].
    values: String,
}

impl IndexSql {
    pub fn of(settings: &Settings) -> IndexSql {
        let seed = settings.keys.seed;
        let (a, b) = (format!("draw({seed}, 2 * n)"), format!("draw({seed}, 2 * n + 1)"));
        let variant = format!("hex(signed(div({b}, 4) + 9223372036854775808))");
        let (columns, key, values) = match settings.keys.kind {
            KeyKind::Int8Asc => ("k int8", "k", "n + 1".to_owned()),
            KeyKind::Int8Desc => ("k int8", "k", "-n - 1".to_owned()),
            KeyKind::Int8Random => ("k int8", "k", format!("signed({a})")),
            KeyKind::Uuid4 => {
                ("k uuid", "k", format!("(hex(signed({a}) & ~61440::bigint | 16384) || {variant})::uuid"))
            }
            KeyKind::Uuid7 { per_ms } => (
                "k uuid",
                "k",
                format!(
                    "(hex(((1700000000000 + n / {per_ms}) << 16) | 28672 | (signed({a}) & 4095)) || {variant})::uuid"
                ),
            ),
            // Rows of one width keep their TIDs rising, so the text is made by the index.
            KeyKind::Text { min_len, max_len } => (
                "len int4, digits text",
                "(left(repeat(digits, 32), len)) collate \"C\"",
                format!("{min_len} + {a} % {}, hex(signed({b}))", max_len - min_len + 1),
            ),
            // The row's number orders a group as its own sequence would.
            KeyKind::GroupSeq { groups, burst } => {
                ("g int4, k int4", "g, k", format!("draw({seed}, 2 * (n / {burst})) % {groups}, n + 1"))
            }
            KeyKind::GroupUuid { groups } => (
                "g int4, k uuid",
                "g, k",
                format!("{a} % {groups}, (hex(signed({b})) || hex(signed({a})))::uuid"),
            ),
            KeyKind::Int4Uniform { distinct } => ("k int4", "k", format!("{a} % {distinct}")),
            KeyKind::Int4Skewed { distinct } => ("k int4", "k", format!("{a} % (1 + {b} % {distinct})")),
            KeyKind::Int4ZerosThenDesc { zeros } => {
                ("k int4", "k", format!("case when n < {zeros} then 0 else 1000000000 - n end"))
            }
        };
        IndexSql { settings: *settings, columns, key, values }
    }

    pub fn insert(&self, table: &str, rows: Range<u64>) -> Step {
        let (values, first, last) = (&self.values, rows.start, rows.end as i64 - 1);
        run(format!("insert into {table} select {values}\nfrom generate_series({first}::bigint, {last}) n"))
    }

    pub fn create_index(&self, name: &str, table: &str) -> Step {
        let Settings { unique, fillfactor, deduplicate, version_12, .. } = self.settings;
        let unique = if unique { "unique " } else { "" };
        let options = if version_12 { String::new() } else { format!(", deduplicate_items = {deduplicate}") };
        run(format!(
            "create {unique}index {name} on {table} ({}) with (fillfactor = {fillfactor}{options})",
            self.key
        ))
    }
}
