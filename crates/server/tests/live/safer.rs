//! Each safer script on a real server. It must leave the schema that the plain statement does, and read no rows
//! under a lock that blocks writes, unless its words say so.

use pgcliff_catalog::{Patches, Version};
use pgcliff_import::{Effect, Importer, Migration, Options, Project, System, Workload};
use pgcliff_lab::Severity;
use pgcliff_lab::model::Outcome;
use pgcliff_server::PrivateServer;

/// A name that would break any script that fails to quote it, less its closing quote.
const ODD: &str = r#""Odd s"."it's 100% $$ ""t"#;
const LONG: &str = "a_name_that_is_so_long_that_the_server_has_to_cut_those_it";

/// Event triggers note each DDL statement that has read rows, and ends with a lock that keeps out writers.
const WATCH: &str = "
    create schema watch;
    create table watch.live as
      select oid, relkind from pg_class where relnamespace in ('public'::regnamespace, '\"Odd s\"'::regnamespace);
    create table watch.stalls (statement text);
    create function watch.rows_read() returns numeric language sql as
      $$ select sum(pg_stat_get_xact_tuples_returned(oid)) from watch.live where relkind in ('r', 'm') $$;
    create function watch.note() returns event_trigger language plpgsql as $$ begin
      if tg_event = 'ddl_command_start' then
        perform set_config('watch.rows', watch.rows_read()::text, false);
      elsif watch.rows_read() > current_setting('watch.rows')::numeric and exists (
        select from pg_locks join watch.live on oid = relation where pid = pg_backend_pid() and (mode = 'AccessExclusiveLock'
          or (mode in ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock') and relkind <> 'm'))) then
        insert into watch.stalls values (current_query());
      end if;
    end $$;
    create event trigger starts on ddl_command_start execute function watch.note();
    create event trigger ends on ddl_command_end execute function watch.note();";

fn schema() -> String {
    let columns = "(id int not null, k int not null, tenant int, note text default 'n')";
    let mut sql = format!(
        "create schema \"Odd s\";
         create table tenants (id int primary key);
         create table users (id int, tenant int, \"E mail\" text);
         create index users_tenant on users (tenant);
         create table few (id int not null, k int not null check (k >= 0), tenant int references tenants, primary key (id, k))
           partition by range (k);
         create table few_1 partition of few for values from (0) to (100);
         create table few_rest partition of few default;
         create table staged (like few including constraints including indexes);
         alter table staged add foreign key (tenant) references tenants;
         create table bare (like few including constraints);
         create table listed (region text, day date) partition by list (region);
         create table listed_eu partition of listed for values in ('eu') partition by range (day);
         create table listed_eu_rest partition of listed_eu default;
         create table listed_rest partition of listed default;
         create table pairs (a int, b int) partition by range (a, b);
         create table pairs_rest partition of pairs default;
         create table {ODD}\" {columns} partition by range (k);
         create table {LONG} {columns} partition by range (k);
         create table deep {columns} partition by range (k);
         create table deep_flat partition of deep for values from (1400) to (1500);
         create table parents (id int primary key) partition by range (id);
         create table parents_1 partition of parents for values from (0) to (100);
         create table parents_2 partition of parents for values from (100) to (200);
         create table children (parent int references parents);\n"
    );
    for n in 0..14 {
        let bound = format!("for values from ({}) to ({})", n * 100, n * 100 + 100);
        sql += &format!("create table {ODD} {n}\" partition of {ODD}\" {bound};\n");
        sql += &format!("create table {LONG}_{n} partition of {LONG} {bound};\n");
    }
    for n in 0..5 {
        let bound = format!("for values from ({}) to ({})", n * 280, n * 280 + 280);
        sql += &format!("create table deep_{n} partition of deep {bound} partition by hash (id);\n");
        for way in 0..2 {
            sql += &format!(
                "create table deep_{n}_{way} partition of deep_{n} for values with (modulus 2, remainder {way});\n"
            );
        }
    }
    sql + "create index prebuilt on deep_0_0 (tenant);
           create materialized view totals as select tenant, count(*) from users group by 1;
           create unique index on totals (tenant);"
}

fn rows() -> String {
    let fill =
        |table: String| format!("insert into {table} select n, n, 1 from generate_series(0, 1399, 7) n;");
    let trees: String = [format!("{ODD}\""), LONG.to_owned(), "deep".to_owned()].map(fill).concat();
    format!(
        "insert into tenants values (1); insert into users select n, 1, n from generate_series(1, 50) n;
         insert into few values (1, 1, 1), (2, 5000, 1); insert into staged values (3, 250, 1); insert into bare values (4, 350, 1);
         insert into listed values ('us', '2026-01-01'), ('eu', '2020-01-01'), (null, null); insert into pairs values (9, 9);
         insert into parents values (1), (101); insert into children values (1); {trees}"
    )
}

#[derive(Clone, Copy, PartialEq)]
enum Expected {
    /// Nothing is read while traffic is blocked.
    Clean,
    /// The same, but the script says that it names the partitions' indexes in its own way.
    OtherNames,
    StillBlocks,
}

fn cases() -> Vec<(String, Expected)> {
    let clean = [
        "create table few_2 partition of few for values from (100) to (200)",
        "create table listed_uk partition of listed for values in ('uk', 'o''ther') with (fillfactor = 90)",
        "create table eu_2026 partition of listed_eu for values from ('2026-01-01') to (maxvalue)",
        "create table pairs_1 partition of pairs for values from (1, 5) to (3, maxvalue)",
        "create table deep_new partition of deep for values from (1500) to (1600) partition by hash (id)",
        "create table \"Odd s\".\"N$ew\" partition of ODD\" (check (id > 0)) for values from (2000) to (2100)",
        "alter table few attach partition staged for values from (200) to (300)",
        "alter table ODD\" detach partition ODD 3\"",
        "alter table few detach partition few_1",
        "drop table ODD 4\", deep_1",
        "create index on users (lower(\"E mail\") desc) where id % 2 = 0 -- a comment\n",
        "create index on few (tenant)",
        "create unique index \"My 'index'\" on ODD\" (id, k desc) include (note) with (fillfactor = 80) where note like 'a%'",
        "create index named on deep (note)",
        "create index on deep (tenant)",
        "drop index users_tenant",
        "reindex table users",
        "refresh materialized view totals",
        "alter table users add check (id between 0 and 100)",
        "alter table ODD\" add constraint \"c'k\" check (note <> '%s')",
        "alter table users add foreign key (tenant) references tenants on delete cascade deferrable",
        "alter table ODD\" add foreign key (tenant) references tenants",
        "alter table users add foreign key (id) references parents not valid",
        "alter table users add primary key (id)",
        "alter table users add constraint u unique (\"E mail\") include (id) with (fillfactor = 70) deferrable",
        "alter table ODD\" add primary key (id, k, tenant)",
        "alter table few add unique (k, tenant)",
        "alter table deep alter tenant set not null",
        "alter table users alter tenant set not null, add check (tenant > 0), add column extra int",
        "alter table ODD\" add column \"Draw\" float8 not null default random()",
        "alter table users add column rank int default 1 check (rank > 0) references tenants",
        "alter table users add column code text unique",
        "alter table users rename column tenant to owner",
    ];
    let blocking = [
        "alter table few attach partition bare for values from (300) to (400)",
        "alter table users alter id type bigint",
        "alter table users add column number serial",
        "alter table parents detach partition parents_2",
    ];
    let clean = clean.iter().map(|sql| (sql.replace("ODD", ODD), Expected::Clean));
    let blocking = blocking.iter().map(|sql| ((*sql).to_owned(), Expected::StillBlocks));
    clean
        .chain(blocking)
        .chain([(format!("create index on {LONG} (tenant)"), Expected::OtherNames)])
        .collect()
}

fn system(version: Version) -> System {
    let (mut project, mut options) = (Project::default(), Options::default());
    options.version = Some(version);
    project.add_files(vec![(String::new(), schema().into())]).unwrap();
    let mut importer = Importer::of(project, &options).unwrap();
    while importer.step().unwrap() {}
    importer.finish_system()
}

fn effects(system: &System, sql: &str) -> Vec<Effect> {
    let mut migration = Migration::default();
    migration.add("", sql.into()).unwrap();
    system.trace(migration, &Workload::default(), None, Patches::default()).unwrap().effects
}

fn psql(server: &PrivateServer, database: &str, script: &str) -> String {
    let result =
        server.client("psql", &server.dsn(database), &["-XqAt", "-v", "ON_ERROR_STOP=1"], Some(script));
    result.unwrap_or_else(|error| panic!("{error}\n{script}"))
}

/// The schema that a script leaves, and its statements that read rows while they blocked.
fn result_of(server: &PrivateServer, script: &str) -> (String, String) {
    psql(server, "postgres", "drop database if exists copy; create database copy template original;");
    let stalls = psql(server, "copy", &format!("{script}\n;\nselect statement from watch.stalls;"));
    let dump = server.client("pg_dump", &server.dsn("copy"), &["-s"], None).unwrap();
    // The key after \restrict differs in each dump.
    (dump.lines().filter(|line| !line.starts_with('\\')).collect::<Vec<_>>().join("\n"), stalls)
}

fn without_index_names(dump: &str) -> Vec<String> {
    let definition = |line: &str| Some(line.strip_prefix("CREATE INDEX ")?.split_once(" ON ")?.1.to_owned());
    let attachment = |line: &str| line.starts_with("ALTER INDEX").then(|| "attached".to_owned());
    let mut lines: Vec<String> =
        dump.lines().filter_map(|line| definition(line).or(attachment(line))).collect();
    lines.sort();
    lines
}

#[test]
fn each_safer_script_leaves_the_plain_statements_schema_and_blocks_only_as_it_says() {
    let (server, mut client, version) = crate::start();
    client.batch_execute("create database original").unwrap();
    psql(&server, "original", &format!("{}\n{}\n{WATCH}", schema(), rows()));
    let (system, mut failures, mut plain_stalls) = (system(version), Vec::new(), 0);
    for (sql, expected) in cases() {
        let effect = effects(&system, &sql).remove(0);
        let Some(safer) = effect.safer.as_ref().filter(|safer| !safer.steps.is_empty()) else {
            failures.push(format!("no script for {sql}: {}", effect.why()));
            continue;
        };
        let ((plain, stalled_before), (dump, stalled)) =
            (result_of(&server, &sql), result_of(&server, &safer.sql()));
        plain_stalls += usize::from(!stalled_before.is_empty());
        let admits = safer.words.contains("still blocks");
        let is_warned =
            |effect: &&Effect| !matches!(effect.outcome, Outcome::NoCliff | Outcome::Cliff(Severity::Info));
        let again: Vec<String> =
            effects(&system, &safer.sql()).iter().filter(is_warned).map(Effect::why).collect();
        let is_same = match expected {
            Expected::OtherNames => {
                safer.words.contains("OIDs") && without_index_names(&plain) == without_index_names(&dump)
            }
            _ => plain == dump,
        };
        let differing: Vec<_> = plain.lines().zip(dump.lines()).filter(|(a, b)| a != b).take(3).collect();
        let problems = [
            (!is_same, format!("the schemas differ: {differing:?}")),
            (admits != (expected == Expected::StillBlocks), format!("its words are: {}", safer.words)),
            (!admits && !stalled.is_empty(), format!("it blocked while it read: {stalled}")),
            (!admits && !again.is_empty(), format!("following it leaves a finding: {again:?}")),
        ];
        let problems = problems.into_iter().filter(|(is_so, _)| *is_so);
        failures.extend(problems.map(|(_, problem)| format!("{sql}\n{problem}\n{}", safer.steps)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(plain_stalls > cases().len() / 2, "the watch saw only {plain_stalls} plain statements stall");
}

#[test]
fn a_retried_statement_lets_writers_past_while_a_report_runs() {
    let (server, mut report, version) = crate::start();
    psql(&server, "postgres", &schema());
    let script =
        effects(&system(version), "alter table users add column extra int").remove(0).safer.unwrap().sql();
    report.batch_execute("begin; select from users").unwrap();
    let mut writer = server.connect("postgres").unwrap();
    std::thread::scope(|scope| {
        let migration = scope.spawn(|| psql(&server, "postgres", &script));
        let is_asleep = "select from pg_stat_activity where wait_event = 'PgSleep'";
        while writer.query(is_asleep, &[]).unwrap().is_empty() {
            assert!(!migration.is_finished());
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        // Behind the plain statement, this would wait for the report.
        writer.batch_execute("set lock_timeout = '60s'; insert into users values (1)").unwrap();
        report.batch_execute("commit").unwrap();
    });
    writer.batch_execute("select extra from users").unwrap();
}
