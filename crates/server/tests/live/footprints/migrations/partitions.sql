-- Each paragraph starts from an empty database. One that opens with "From N" needs that version.
create table tenants (id bigint primary key, name text not null);
create table events (id bigint not null, tenant_id bigint not null references tenants, at timestamptz not null,
  kind text not null, took int, primary key (id, at)) partition by range (at);
create index events_tenant on events (tenant_id, at desc);
create table events_1224 partition of events for values from ('2026-12-24') to ('2026-12-25');
create table events_default partition of events default;
create table events_1225 partition of events for values from ('2026-12-25') to ('2026-12-26');
create table events_1226 (like events including all);
alter table events_1226 add constraint bound check (at >= '2026-12-26' and at < '2026-12-27');
alter table events_default add constraint spare check (at < '2026-12-26' or at >= '2026-12-27') not valid;
alter table events_default validate constraint spare;
alter table events attach partition events_1226 for values from ('2026-12-26') to ('2026-12-27');
alter table events_1226 drop constraint bound;
alter table events_default drop constraint spare;
create table events_1227 (like events including defaults including constraints,
  check (at >= date '2026-12-27' and at < date '2026-12-28'));
alter table events attach partition events_1227 for values from ('2026-12-27') to ('2026-12-28');
create table events_1228 (like events including all, foreign key (tenant_id) references tenants (id),
  check (((at >= '2026-12-28 00:00:00+00'::timestamp with time zone) AND (at < '2026-12-29 01:00:00+01'::timestamp with time zone))));
alter table events attach partition events_1228 for values from ('2026-12-28') to ('2026-12-29');
create table events_1229 (like events including all, check (at between '2026-12-29' and '2026-12-30'));
alter table events attach partition events_1229 for values from ('2026-12-29') to ('2026-12-30');
create table events_1230 (like events including all,
  check (at >= timestamptz '2026-12-30' and at < cast('2026-12-31' as timestamptz)));
alter table events_default add check (at < '2026-01-01');
alter table events attach partition events_1230 for values from ('2026-12-30') to ('2026-12-31');
create table events_1231 partition of events for values from ('2026-12-31') to ('2027-01-01');
create index concurrently on events (kind);
create index on events (kind);
create index events_took on only events (took);
create index concurrently events_1224_took on events_1224 (took);
alter index events_took attach partition events_1224_took;
alter table events add column trace uuid not null default md5(random()::text)::uuid;
alter table events alter column kind type varchar;
alter table events detach partition events_1224;
drop table events_1224;
drop table events_1225;
alter table events detach partition events_default;
alter table events attach partition events_default default;
truncate events_default;
drop index events_took;
alter table events alter column took type bigint;
alter table events drop constraint events_tenant_id_fkey;
drop table events;

-- From 14.
create table orders (id bigint, day date, primary key (id, day)) partition by range (day);
create table orders_01 partition of orders for values from ('2026-01-01') to ('2026-02-01') partition by hash (id);
create table orders_01_0 partition of orders_01 for values with (modulus 2, remainder 0);
create table orders_01_1 partition of orders_01 for values with (modulus 2, remainder 1);
create table items (id bigint, day date, foreign key (id, day) references orders) partition by range (day);
create table items_01 partition of items for values from ('2026-01-01') to ('2026-02-01');
create table orders_02 partition of orders for values from ('2026-02-01') to ('2026-03-01');
create table items_02 partition of items for values from ('2026-02-01') to ('2026-03-01');
create table orders_03 (like orders including all, check (day >= date '2026-03-01' and day < date '2026-03-01' + 31));
alter table orders attach partition orders_03 for values from ('2026-03-01') to ('2026-04-01');
drop table orders_02;
alter table items detach partition items_02 concurrently;
alter table items attach partition items_02 for values from ('2026-02-01') to ('2026-03-01');
alter table items detach partition items_02 concurrently;
alter table items detach partition items_02 finalize;
alter table items detach partition items_01 finalize;
alter table items attach partition items_02 for values from ('2026-02-02') to ('2026-03-01');
alter table orders detach partition orders_02 concurrently;
alter table orders detach partition orders_01;
reindex table orders;
reindex (concurrently) index orders_pkey;
reindex schema public;
vacuum (full, analyze) orders;
vacuum (full false) items;
analyze;
drop table orders_03 cascade;

create type mood as enum ('sad', 'fine', 'glad');
create table by_mood (mood mood not null) partition by list (mood);
create table moods (mood mood not null check (mood = 'sad'::mood));
alter table by_mood attach partition moods for values in ('sad', 'glad');
create table by_region (region varchar(8), n int) partition by list (region);
create table elsewhere partition of by_region default;
alter table elsewhere add check (region not in ('eu', 'uk', 'us'));
create table europe (region varchar(8) not null, n int,
  check (((region)::text = ANY ((ARRAY['eu'::character varying, 'uk'::character varying])::text[]))));
alter table by_region attach partition europe for values in ('uk', 'eu');
create table america (region varchar(8), n int, check (region = 'us'));
alter table by_region attach partition america for values in ('us');
create table asia (region varchar(8), n int, check (region is not null and region = any ('{jp,cn}')));
alter table by_region attach partition asia for values in ('jp', 'cn');
create table by_flag (done boolean not null) partition by list (done);
create table done (done boolean not null check (done));
alter table by_flag attach partition done for values in (true);
create table open (done boolean not null check (not done));
alter table by_flag attach partition open for values in (false);
create table by_id (id uuid not null) partition by range (id);
create table low (id uuid not null check (id < '80000000-0000-0000-0000-000000000000'));
alter table by_id attach partition low for values from (minvalue) to ('80000000-0000-0000-0000-000000000000');
create table by_name (name text) partition by list (lower(name));
create table named (name text check (lower(name) is not null and lower(name) = 'a'));
alter table by_name attach partition named for values in ('a');
create table by_price (price numeric) partition by range (price);
create table cheap (price numeric not null check (price >= -1 and price < 9.99));
alter table by_price attach partition cheap for values from (-1) to (10);
create table by_time (at timestamp not null) partition by range (at);
create table january (at timestamp not null check (at >= '2026-01-01'::date and at < timestamp '2026-01-01' + interval '1 month'));
alter table by_time attach partition january for values from ('2026-01-01') to ('2026-02-01');
create table everything (at timestamp not null) partition by range (at);
create table legacy (at timestamp not null);
alter table everything attach partition legacy for values from (minvalue) to (maxvalue);

create table t (a int not null, b int) partition by range (a);
create table t1 partition of t for values from (0) to (10) partition by range (a);
create table t11 partition of t1 default;
alter table only t add constraint pair unique (a, b);
alter table t drop constraint pair;
alter table t add constraint positive check (b > 0) not valid;
create table t2 partition of t for values from (10) to (20);
alter table t alter b type int;
create table other (a int primary key);
alter table other add foreign key (a) references other not valid, add column b int references other;
alter table t add foreign key (b) references other, replica identity full;

-- From 13.
create table t (a int, g int generated always as (1) stored) partition by range (a);
create table t1 (like t);
alter table t attach partition t1 default;

-- From 18.
create table t (a int not null, b int, c int) partition by range (a);
create table t1 partition of t default;
alter table t1 alter b set not null;
alter table only t add primary key (a, b);
alter table t add constraint filled not null c not valid;
alter table only t alter c set not null;
alter table only t validate constraint filled;
