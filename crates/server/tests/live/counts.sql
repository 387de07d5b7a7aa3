with t as (
  select * from pg_class where relkind in ('r', 'p') and relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
), i as (
  select x.*, c.relkind, c.relispartition from pg_index x join pg_class c on c.oid = indexrelid where indrelid in (select oid from t)
), k as (
  select * from pg_constraint where conrelid in (select oid from t)
), below as (
  select t.oid as root, tree.* from t, pg_partition_tree(t.oid) tree where relkind = 'p' and not relispartition
), declared as (
  select * from k where contype = 'f' and conparentid = 0
)
select json_build_object(
  'tables', (select count(*) from t),
  'partitioned_tables', (select count(*) from t where relkind = 'p'),
  'leaf_partitions', (select count(*) from below where isleaf),
  'max_leaves_under_one_root', (select coalesce(max(n), 0) from (select count(*) n from below where isleaf group by root) x),
  'max_partition_depth', (select coalesce(max(level), 0) from below),
  'indexes', (select count(*) from i),
  'partitioned_indexes', (select count(*) from i where relkind = 'I'),
  'attached_indexes', (select count(*) from i where relispartition),
  'invalid_indexes', (select count(*) from i where not indisvalid),
  'materialized_view_indexes', (select count(*) from pg_index join pg_class c on c.oid = indrelid where relkind = 'm'),
  'max_indexes_on_one_leaf', (select coalesce(max(n), 0) from (select count(*) n from i join below on relid = indrelid where isleaf group by relid) x),
  'constraints', (select count(*) from k),
  'constraints_by_contype', (select json_object_agg(kind, (select count(*) from k where contype::text = kind)) from unnest('{c,f,n,p,t,u,x}'::text[]) kind),
  'domain_constraints', (select count(*) from pg_constraint where contypid <> 0 and oid >= 16384),
  'foreign_keys_declared', (select count(*) from declared),
  'foreign_keys_declared_from_partitioned', (select count(*) from declared join t on t.oid = conrelid where relkind = 'p'),
  'foreign_keys_declared_onto_partitioned', (select count(*) from declared join t on t.oid = confrelid where relkind = 'p'));
