//! SQL that grows an index from the simulator's own keys, and reads its pages.

use pgcliff_btree::Settings;

use crate::model::script::{Step, run};
use crate::suite::shared::sql::index::{GENERATOR, IndexSql};

/// The table `t` with its index `i`.
pub fn grow(settings: &Settings, bulk_rows: u64, rows: u64) -> Vec<Step> {
    let sql = IndexSql::of(settings);
    let table = run(format!("create unlogged table t ({}) with (autovacuum_enabled = off)", sql.columns));
    let steps =
        [table, sql.insert("t", 0..bulk_rows), sql.create_index("i", "t"), sql.insert("t", bulk_rows..rows)];
    GENERATOR.map(run).into_iter().chain(steps).collect()
}

/// Fills the table `page` from pageinspect, in the order of the digest, which it also computes.
/// Without a superuser or that extension the table stays empty.
pub const READ_PAGES: [&str; 2] = [
    "create table page (level int, block bigint, items bigint, free bigint, digest text)",
    "do $$
declare
  hash bigint := -3750763034362895579;
  number bigint;
  p record;
begin
  create extension if not exists pageinspect;
  execute format('create temp table stats on commit drop as select s.* from generate_series(1, pg_relation_size(''i'') / 8192 - 1) n, %s.bt_page_stats(''i'', n::int) s',
    (select extnamespace::regnamespace from pg_extension where extname = 'pageinspect'));
  for p in with recursive s as (select *, coalesce(to_jsonb(stats) ->> 'btpo_level', to_jsonb(stats) ->> 'btpo')::int as level from stats),
      chain as (select s.*, 0 as place from s where btpo_prev = 0 union all select s.*, place + 1 from chain join s on s.blkno = chain.btpo_next)
    select * from chain order by level, place
  loop
    foreach number in array array[p.blkno, p.live_items + p.dead_items, p.free_size] loop
      hash := signed(((hash # number) + 18446744073709551616) * 1099511628211);
    end loop;
    insert into page values (p.level, p.blkno, p.live_items + p.dead_items, p.free_size, hex(hash));
  end loop;
exception when insufficient_privilege or undefined_file or feature_not_supported then
  raise warning 'reading pages needs a superuser and pageinspect, so only the size is compared';
end $$",
];
