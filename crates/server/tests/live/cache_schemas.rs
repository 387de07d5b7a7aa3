//! Seeded schemas for the tests of a connection's memory. No size in the model was measured on one of them.

use fastrand::Rng;
use pgcliff_lab::format::date;

/// 2024-01-01, in days since 1970.
const FIRST_DAY: u64 = 19_723;

/// `@` is the column's name.
const COLUMNS: [&str; 16] = [
    "text",
    "int not null default 0",
    "bigint default 0",
    "smallint not null default 1 check (@ between 0 and 9)",
    "numeric(12, 2) default 0 check (@ >= 0)",
    "numeric",
    "uuid default gen_random_uuid()",
    "timestamptz not null default now()",
    "date default current_date",
    "boolean default false",
    "varchar(40) default 'none'",
    "varchar(8) check (@ in ('new', 'paid', 'sent'))",
    "text not null default 'open' check (@ in ('open', 'held', 'closed', 'void'))",
    "text check (length(@) < 200)",
    "jsonb default '{}'",
    "text[]",
];

const INDEXES: [&str; 13] = [
    "(owner)",
    "(owner, seen desc)",
    "(title, owner, seen, id)",
    "(owner) include (title, seen)",
    "(lower(title))",
    "((doc ->> 'kind'), owner)",
    "(seen) where title is null",
    "(id) where owner > 100 and title <> 'gone'",
    "(title text_pattern_ops)",
    "using gin (doc)",
    "using brin (seen)",
    "using hash (title)",
    "using gist (span)",
];

/// `@` is the table, and `#` a value of its key that the first partition holds.
const QUERIES: [&str; 12] = [
    "select * from @",
    "select count(*) from @ where owner = 7",
    "select * from @ where k = #",
    "select id, title from @ where seen > now() order by seen desc limit 10",
    "select o.name, count(*) from @ t join owners o on o.id = t.owner group by 1",
    "select * from @ a join @ b using (id) where a.k = #",
    "select * from @_view where owner = 3",
    "update @ set title = 'x' where id = 5",
    "delete from @ where k = # and id = 5",
    "insert into @ (id, k, owner) values (1, #, 1)",
    "insert into notes (id, k) values (0, #)",
    "select * from notes join owners using (id)",
];

const PREPARED: [(&str, &str); 9] = [
    ("select * from @ where id = $1 and k = $2", "1, #"),
    ("select id, seen from @ where owner = $1 order by seen desc limit 20", "1"),
    ("select count(*) from @ where title = $1 and seen > $2", "'a', '2024-01-01'"),
    ("select t.id, o.name from @ t join owners o on o.id = t.owner where t.id = $1", "1"),
    ("select * from @ where id = $1 or owner = $2", "1, 1"),
    ("select owner, count(*) from @ where id between $1 and $2 group by 1", "1, 2"),
    ("select title from @ where id = $1 for update", "1"),
    ("update @ set title = $2, seen = now() where id = $1", "1, 'a'"),
    ("delete from @ where seen < $1", "'2000-01-01'"),
];

#[derive(Default)]
pub struct Schema {
    pub statements: Vec<String>,
    /// What fills its tables. An import is not given these.
    pub rows: Vec<String>,
    pub queries: Vec<String>,
    /// Each with arguments for it.
    pub prepared: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Days,
    List,
    Hash,
    DaysByHash,
    Inheritance,
}

const LAYOUTS: [Layout; 5] =
    [Layout::Days, Layout::List, Layout::Hash, Layout::DaysByHash, Layout::Inheritance];

fn partitions(rng: &mut Rng, table: &str, layout: Layout, leaves: u64) -> Vec<String> {
    let day = |n: u64| date(FIRST_DAY + n);
    let of =
        |n: u64, bound: String| format!("create table {table}_{n} partition of {table} for values {bound}");
    let range = |n: u64| of(n, format!("from ('{}') to ('{}')", day(n), day(n + 1)));
    let (values, ways) = (rng.u64(1..20) >> rng.u32(..4), rng.u64(2..7));
    let partition = |n: u64| match layout {
        Layout::Days => vec![range(n)],
        Layout::List => {
            let values: Vec<String> = (0..=values).map(|value| format!("'region-{n}-{value}'")).collect();
            vec![of(n, format!("in ({})", values.join(", ")))]
        }
        Layout::Hash => vec![of(n, format!("with (modulus {leaves}, remainder {n})"))],
        Layout::DaysByHash => {
            let below = (0..ways).map(|way| {
                format!("create table {table}_{n}_{way} partition of {table}_{n} for values with (modulus {ways}, remainder {way})")
            });
            [range(n) + " partition by hash (id)"].into_iter().chain(below).collect()
        }
        Layout::Inheritance => vec![
            format!(
                "create table {table}_{n} (check (k >= {} and k < {})) inherits ({table})",
                1000 * n,
                1000 * (n + 1)
            ),
            format!("create index on {table}_{n} (id)"),
        ],
    };
    let mut sql: Vec<String> =
        (0..if layout == Layout::DaysByHash { leaves / ways } else { leaves }).flat_map(partition).collect();
    if matches!(layout, Layout::Days | Layout::List) && rng.bool() {
        sql.push(format!("create table {table}_rest partition of {table} default"));
    }
    sql
}

fn columns(rng: &mut Rng, most: usize) -> String {
    let prefix = ["c", "some_column_", "a_column_with_a_rather_long_name_"][rng.usize(..3)];
    let column = |n: usize| {
        let name = format!("{prefix}{n}");
        format!(", {name} {}", COLUMNS[rng.usize(..COLUMNS.len())].replace('@', &name))
    };
    (0..most).map(column).collect()
}

/// One large table, of each layout in turn, and many plain ones.
pub fn generate(seed: u64) -> Schema {
    let rng = &mut Rng::with_seed(seed);
    let layout = LAYOUTS[seed as usize % LAYOUTS.len()];
    let table = ["t", "ledger_entries", "customer_activity_history"][rng.usize(..3)];
    let (kind, by, key) = match layout {
        Layout::Days => ("timestamptz", "partition by range (k)", "'2024-01-01'"),
        Layout::DaysByHash => ("date", "partition by range (k)", "'2024-01-01'"),
        Layout::List => ("text", "partition by list (k)", "'region-0-0'"),
        Layout::Hash => ("uuid", "partition by hash (k)", "'00000000-0000-4000-8000-000000000000'"),
        Layout::Inheritance => ("int", "", "5"),
    };
    let width = rng.usize(..120) >> rng.u32(..5);
    let mut sql = vec![
        "create table owners (id int primary key, name text)".to_owned(),
        format!(
            "create table {table} (id bigint not null, k {kind} not null, owner int{}, title text, seen timestamptz, \
             doc jsonb, span tstzrange{}, primary key (id, k)) {by}",
            if rng.bool() { " references owners" } else { "" },
            columns(rng, width)
        ),
    ];
    let share = rng.u8(..6);
    sql.extend(
        INDEXES
            .iter()
            .filter(|_| rng.u8(..10) < share)
            .map(|index| format!("create index on {table} {index}")),
    );
    let leaves = rng.u64(70..130);
    sql.extend(partitions(rng, table, layout, leaves));
    sql.push(format!(
        "create view {table}_view as select id, k, owner, title from {table} where title is not null"
    ));
    sql.push(format!(
        "create table notes (id bigint, k {kind}, body text, foreign key (id, k) references {table})"
    ));

    let spell = |sql: &str| sql.replace('@', table).replace('#', key);
    let mut queries: Vec<String> = QUERIES.iter().map(|sql| spell(sql)).collect();
    for n in 0..rng.u32(20..40) {
        let (id, width) =
            (["serial", "bigint generated always as identity", "bigserial"][rng.usize(..3)], rng.usize(..25));
        sql.push(format!(
            "create table plain{n} (id {id} primary key, owner int references owners{})",
            columns(rng, width)
        ));
        queries.push(match n % 3 {
            0 => format!("insert into plain{n} (owner) values (1)"),
            1 => format!("select * from plain{n} p join owners o on o.id = p.owner"),
            _ => format!("update plain{n} set owner = null where id = 1"),
        });
    }
    Schema {
        statements: sql,
        rows: vec![
            "insert into owners values (1)".to_owned(),
            spell("insert into @ (id, k, seen) values (0, #, '2024-01-01')"),
        ],
        queries,
        prepared: PREPARED.iter().map(|(sql, arguments)| (spell(sql), spell(arguments))).collect(),
    }
}

/// A table whose partitions all have rows and statistics.
pub fn analysed() -> Schema {
    let names: Vec<String> = (0..12).map(|n| format!("c{n}")).collect();
    let declared: String = names.iter().map(|name| format!(", {name} bigint")).collect();
    let mut statements = vec![
        format!("create table sample (id bigint primary key{declared}) partition by hash (id)"),
        "create index on sample (c0)".to_owned(),
    ];
    let partition = |n| {
        format!("create table sample_{n} partition of sample for values with (modulus 100, remainder {n})")
    };
    statements.extend((0..100).map(partition));
    let queries = [
        "select * from sample where c0 = 1",
        "select c1, c2, c3 from sample where c4 > 5 and c5 < 0",
        "select count(*) from sample",
        "select * from sample where id = 5",
    ];
    Schema {
        statements,
        rows: vec![
            format!(
                "insert into sample select n{} from generate_series(1, 20000) n",
                ", n".repeat(names.len())
            ),
            "analyze sample".to_owned(),
        ],
        queries: queries.map(str::to_owned).into(),
        prepared: Vec::new(),
    }
}
