-- Prints a database's tables, indexes and constraints for pgcliff to import. It only reads the
-- catalogs, and leaves out data, function bodies and the text of checks.
--
--   psql -XAt -f catalog-query.sql DATABASE > schema.sql
with tables as (
  select c.*, format('%I.%I', n.nspname, c.relname) as name
  from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'm', 'f') and n.nspname !~ '^(pg_|information_schema$)'
    and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')
), indexes as (
  select i.*, c.relname, t.name as owner, format('%s.%I', c.relnamespace::regnamespace, c.relname) as name
  from pg_index i join pg_class c on c.oid = i.indexrelid join tables t on t.oid = i.indrelid
)
select statement || ';' from (
  select 0, t.oid, format('create domain %s.%I as int%s%s', typnamespace::regnamespace, typname,
    case when typnotnull then ' not null' end,
    (select string_agg(' check (true)', '') from pg_constraint where contypid = t.oid and contype = 'c'))
  from pg_type t where typtype = 'd' and typnamespace <> 'information_schema'::regnamespace
    and not exists (select from pg_depend where classid = 'pg_type'::regclass and objid = t.oid and deptype = 'e')
  union all
  select 1, t.oid, case relkind when 'm' then format('create materialized view %s as select 1', name) else
    format('create %stable %s (%s)%s', case relkind when 'f' then 'foreign ' end, name,
      (select string_agg(part, ', ' order by place) from (
        select attnum::int, format('%I %s%s', attname, format_type(atttypid, null), case when attnotnull then ' not null' end)
        from pg_attribute where attrelid = t.oid and attnum > 0 and not attisdropped
        union all
        select 2000, format('constraint %I check (true)%s', conname, case when connoinherit then ' no inherit' end)
        from pg_constraint where conrelid = t.oid and contype = 'c') parts (place, part)),
      case relkind when 'p' then ' partition by ' || pg_get_partkeydef(t.oid) when 'f' then ' server elsewhere' end) end
  from tables t
  union all
  select 2, c.oid, case when c.relispartition
    then format('alter table %s attach partition %s %s', p.name, c.name, pg_get_expr(c.relpartbound, c.oid))
    else format('alter table %s inherit %s', c.name, p.name) end
  from pg_inherits join tables c on c.oid = inhrelid join tables p on p.oid = inhparent
  union all
  select 3, indexrelid, coalesce(
    (select format('alter table only %s add constraint %I %s', owner, conname, pg_get_constraintdef(oid))
     from pg_constraint where conindid = indexrelid and contype in ('p', 'u', 'x')),
    pg_get_indexdef(indexrelid))
  from indexes
  union all
  select 4, inhrelid, format('alter index %s attach partition %s', p.name, c.name)
  from pg_inherits join indexes c on c.indexrelid = inhrelid join indexes p on p.indexrelid = inhparent
  union all
  select 5, k.oid, format('alter table %s add constraint %I %s', t.name, conname,
    replace(pg_get_constraintdef(k.oid), 'REFERENCES ' || confrelid::regclass || '(', 'REFERENCES ' || target.name || '('))
  from pg_constraint k join tables t on t.oid = conrelid join tables target on target.oid = confrelid
  where conparentid = 0
  union all
  select 6, g.oid, format('create constraint trigger %I after insert on %s for each row execute function f()', tgname, t.name)
  from pg_trigger g join tables t on t.oid = tgrelid join pg_constraint k on k.oid = tgconstraint
  where contype = 't' and not exists (select from pg_depend where objid = g.oid and classid = 'pg_trigger'::regclass and deptype = 'P')
) statements (phase, oid, statement)
order by phase, oid;
