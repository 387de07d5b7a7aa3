-- Times inserts through the first wave of splits after CREATE INDEX, as rows for
-- truth/btree/split-cost.json. Run it in a scratch database: psql -XqAt -f tools/record-splits.sql
create table split_cost (id uuid);
insert into split_cost select gen_random_uuid() from generate_series(1, 500000);
create index split_cost_id on split_cost (id);
create temp table keys as select n / 4000 as batch, gen_random_uuid() as id from generate_series(0, 159999) n;
create index on keys (batch);
create function pg_temp.timed(b int) returns text language plpgsql as $$
declare
  size bigint := pg_relation_size('split_cost_id');
  started timestamptz := clock_timestamp();
begin
  insert into split_cost select id from keys where batch = b;
  return format('[4000,%s,%s]', (pg_relation_size('split_cost_id') - size) / 8192,
                round(extract(epoch from clock_timestamp() - started) * 1e6));
end $$;
select pg_temp.timed(b) from generate_series(0, 39) b;
drop table split_cost;
