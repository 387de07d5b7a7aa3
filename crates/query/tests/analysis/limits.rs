//! What is not understood says so, and nothing panics or hangs.

use fastrand::Rng;
use pgcliff_catalog::Version;

use crate::{analyser, workload};

const MORE: &str = "create view recent as select * from events where created_at > now() - interval '1 day';
    create trigger audit after insert on orders for each row execute function audit();
    alter table tenants enable row level security;
    create table words (word text) partition by range (word);
    create table words_a partition of words for values from ('a') to ('m');
    create table words_m partition of words for values from ('m') to (maxvalue);";

#[test]
fn errors_name_their_cause_and_their_place() {
    let mut analyser = analyser(Version::V18, 3, 1, MORE);
    for (sql, at, reason) in [
        ("select * from event", "event", "no table or view \"event\""),
        ("select * from events where create_at > now()", "create_at", "no column \"create_at\""),
        ("select id from events, orders", "id", "ambiguous"),
        ("select * from events where created_at > '2026-02-30'", "'2026-02", "not a valid timestamptz"),
        ("select * from events where created_at > 5", "created_at >", "no operator timestamptz > integer"),
        (
            "insert into events (id) values (1) on conflict (id) do nothing",
            "(id) do",
            "no unique index matches",
        ),
        ("selct 1", "selct", "syntax error"),
        ("select 1; select 2", "select 2", "more than one statement"),
        ("select 'open", "'open", "not closed"),
        ("execute missing (1)", "missing", "no statement \"missing\""),
        ("call archive()", "call", "not examined"),
    ] {
        let error = analyser.analyse(sql).unwrap_err();
        assert!(error.is_query && error.reason.contains(reason), "{sql}: {error}");
        assert!(sql[error.offset..].starts_with(at), "{sql}: {error:?}");
    }
    assert!(!analyser.analyse("/* pool */ set work_mem = $1").unwrap_err().is_query);
}

#[test]
fn what_was_not_examined_is_never_exact() {
    let mut analyser = analyser(Version::V18, 3, 1, MORE);
    for (sql, doubt) in [
        ("select archive(id) from events", "archive is not built in"),
        ("select * from events where created_at > billing.period_start()", "period_start is not built in"),
        ("insert into orders select * from orders limit 1", "triggers on orders"),
        ("select * from tenants", "row-level security"),
        ("select * from words where word = 'Zebra'", "collation"),
    ] {
        let analysis = analyser.analyse(sql).unwrap();
        assert!(analysis.doubts.iter().any(|words| words.contains(doubt)), "{sql}: {:?}", analysis.doubts);
        assert!(!analysis.relation_locks.exact, "{sql}");
    }
    assert!(analyser.analyse("select * from words where word = 'zebra'").unwrap().relation_locks.exact);
}

#[test]
fn what_would_take_too_long_is_refused() {
    let mut analyser = analyser(Version::V18, 3, 1, MORE);
    let nest = |core: &str, times: usize, around: &str| {
        (0..times).fold(core.to_owned(), |inner, _| around.replace('@', &inner))
    };
    let doubling =
        (1..40).map(|n| format!(", c{n} as not materialized (select a.* from c{0} a, c{0} b)", n - 1));
    let chain = (1..900).map(|n| format!(", c{n} as (select * from c{})", n - 1));
    for sql in [
        format!("select {}", nest("1", 200, "(@)")),
        format!("select {}", nest("1", 900, "@ + 1")),
        format!("select {}", nest("true", 900, "not @")),
        format!("select {}", nest("true", 40, "(@ between true and true)")),
        nest("select 1 a", 40, "select a + a a from (@) x"),
        nest("select * from recent", 60, "select * from (@) x")
            .replace("recent", &"recent, ".repeat(1500))
            .replacen(", )", ")", 1),
        format!("with c0 as (select 1){} select * from c39", doubling.collect::<String>()),
        format!("with c0 as (select 1){} select * from c899", chain.collect::<String>()),
        nest("select 1", 30, "with recursive r as ((@) union select * from r) select * from r"),
    ] {
        let error = analyser.analyse(&sql).map(drop).expect_err(&sql[..50]);
        assert!(error.reason.contains("limit"), "{}: {error}", &sql[..50]);
    }
    let days: Vec<String> =
        (0..20_000).map(|day| format!("'{}'", workload::before("2026-12-24", 0, day))).collect();
    let long = analyser.analyse(&format!("select * from events where created_at in ({})", days.join(", ")));
    assert_eq!(long.unwrap().partitions_planned.value, 3);
}

const SEEDS: &str = "
    with recursive r (n) as (select 1 union all select n + 1 from r) select * from r, recent e where e.status = n;
    select o.*, count(*) over (partition by o.id order by 1) from orders o natural full join order_items i
        where (o.created_at, o.id) < ($1, $2) or not exists (select from events e where e.id = any (array[o.id]));
    select case when id is null then 1.5e3 else -2 end, cast('1' as numeric(3, 1)), 'é' || e'\\n' collate \"C\"
        from events e, lateral unnest('{1,2}'::int[]) with ordinality u (a, b) group by rollup (1, 2) having true;
    select * from events where created_at::date not between symmetric date '2026-12-01' + 1 and current_date
        and date_trunc('month', created_at at time zone 'UTC') in (timestamp 'infinity', 'epoch') for update;
    merge into orders o using (values (1, now())) v (a, b) on o.created_at = b when matched then update set note = a
        when not matched then insert (created_at) values (b - make_interval(days => 3) * 2.5) returning *;
    delete from tenants t using words w where w.word = substring(t.name from 1 for 2) and t.id = md5($1)::uuid;
    update recent set (kind, created_at) = (select 'a', now()), status = default where id in (table tenants)";

#[test]
fn mutated_queries_never_panic() {
    let mut analyser = analyser(Version::V18, 5, 2, MORE);
    let script = format!("{}{SEEDS}", workload::QUERIES);
    let pieces = |sql: &str| {
        sql.split_inclusive([' ', '(', ')', ',', '\'', '.', ':']).map(str::to_owned).collect::<Vec<_>>()
    };
    let queries: Vec<Vec<String>> =
        pgcliff_query::statements(&script).into_iter().map(|range| pieces(&script[range])).collect();
    let extremes = [
        "9223372036854775807 ",
        "-2147483648",
        "1e400 ",
        "0",
        "$0",
        "$65535",
        "null ",
        "",
        "é",
        "9999-12-31'",
    ];
    let spare: Vec<String> =
        queries.concat().into_iter().chain(extremes.repeat(10).into_iter().map(str::to_owned)).collect();
    let rounds = std::env::var("PGCLIFF_QUERIES").map_or(5000, |rounds| rounds.parse().unwrap());
    let mut understood = 0;
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let mut query = queries[rng.usize(..queries.len())].clone();
        for _ in 0..rng.u8(1..3) {
            let (place, other) = (rng.usize(..query.len()), spare[rng.usize(..spare.len())].clone());
            match rng.u8(..4) {
                0 => query.insert(place, other),
                1 => query[place].clear(),
                _ => query[place] = other,
            }
        }
        let sql = query.concat();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| analyser.analyse(&sql)));
        match outcome.unwrap_or_else(|_| panic!("{sql}")) {
            Ok(_) => understood += 1,
            Err(error) => assert!(sql.is_char_boundary(error.offset), "{sql}: {error:?}"),
        }
    }
    assert!(understood > rounds / 30, "{understood}");
}
