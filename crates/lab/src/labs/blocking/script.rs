//! Staging the same stall on a real server.
//!
//! The script's own session is the migration. psql starts another psql in the background for each kind of steady
//! query and for the long one, so no extension and no superuser is needed. They stop when the first gives up an
//! advisory lock, and so also when it is interrupted.

use pgcliff_queue::MAX_ATTEMPTS;

use super::Blocking;
use super::keys::*;
use super::price::in_ms;
use super::simulate::RETRIES;
use super::stage::{Stage, StagedStatement};
use crate::format::{ms, whole};
use crate::model::prelude::*;
use crate::model::script::SCHEMA;

/// A script that makes more, or waits for longer, warns first.
const MANY_ROWS: u64 = 2_000_000;
const MANY_RELATIONS: u64 = 20_000;
const LONG_WAIT_MS: u64 = 60_000;

/// The first key of both advisory locks. Under the second key 1 the migration runs, and under 2 the others.
const LOCK_SPACE: &str = "current_schema()::regnamespace::oid::int";

fn procedure(signature: &str, variables: &str, body: &str) -> Step {
    let body = body.replace("LOCK_SPACE", LOCK_SPACE);
    run(format!(
        "create procedure {signature} language plpgsql as $$\ndeclare {variables}\nbegin{body}\nend $$"
    ))
}

/// What the sessions in the background run.
fn actors(stage: &Stage, longest_query_ms: u64) -> [Step; 3] {
    let enter = format!(
        "
  perform set_config('search_path', '{SCHEMA}', false);
  perform pg_advisory_lock_shared(LOCK_SPACE, 2);"
    );
    let steady = format!(
        "{enter}
  insert into actor values (name, pg_backend_pid());
  commit;
  while not pg_try_advisory_xact_lock_shared(LOCK_SPACE, 1) loop
    start := clock_timestamp();
    begin execute query; exception when deadlock_detected then null; end;
    longest := greatest(longest, clock_timestamp() - start);
    commit;
    perform pg_sleep(0.002);
  end loop;
  insert into seen values ('stall', 1000 * extract(epoch from longest));"
    );
    let take_locks: String =
        stage.long_query.iter().map(|sql| format!("\n  execute $sql${sql}$sql$;")).collect();
    let long = format!(
        "{enter}{take_locks}
  perform nextval('started');
  ends := clock_timestamp() + interval '{longest_query_ms} ms';
  while clock_timestamp() < ends and not pg_try_advisory_xact_lock_shared(LOCK_SPACE, 1) loop
    insert into seen select distinct 'behind', queued.name from actor migration, actor queued
      where migration.name = 'migration' and migration.pid = any(pg_blocking_pids(queued.pid))
        and pg_backend_pid() = any(pg_blocking_pids(migration.pid))
      except select * from seen;
    perform pg_sleep(0.01);
  end loop;"
    );
    let wait = "
  for tick in 1..20000 loop
    execute 'select ' || condition into holds;
    if holds then return; end if;
    commit;
    perform pg_sleep(0.001);
  end loop;
  raise 'a second psql did not connect: is it on the PATH, and the password in PGPASSWORD or .pgpass?';";
    [
        procedure("steady(name text, query text)", "start timestamptz; longest interval := '0';", &steady),
        procedure("long_query()", "ends timestamptz;", &long),
        procedure("wait_until(condition text)", "holds boolean;", wait),
    ]
}

fn retry(lock_timeout_ms: u64) -> Step {
    let [first, longest] = [RETRIES.first_pause, RETRIES.longest_pause].map(|pause| in_ms(pause) as u64);
    let body = format!(
        "
  for attempt in 1..{MAX_ATTEMPTS} loop
    begin
      set local lock_timeout = {lock_timeout_ms};
      execute statement;
      return;
    exception when lock_not_available or deadlock_detected then
      insert into seen values ('retry');
    end;
    commit;
    perform pg_sleep(pause_ms / 1000.0);
    pause_ms := least(2 * pause_ms, {longest});
  end loop;
  raise 'given up: %', statement;"
    );
    procedure("retry(statement text)", &format!("pause_ms int := {first};"), &body)
}

fn migrate(statement: &StagedStatement, partitions: u64) -> Step {
    let sql = &statement.sql;
    let sql = if statement.is_concurrent { sql.clone() } else { format!("call retry($sql${sql}$sql$)") };
    if !statement.is_for_each_partition {
        return run(sql);
    }
    Step::Generate(format!("select format('{sql}', 't_' || i) from generate_series(0, {}) i", partitions - 1))
}

/// The brackets let the `;` that ends every step follow the `&`.
fn in_background(call: &str) -> Step {
    run(format!("\\! (psql -Xqw -c \"call {SCHEMA}.{call}\" &)"))
}

fn warn_if_slow(params: &Params, script: &mut Script) {
    let relations = params.layout.partitions * (1 + params.layout.indexes);
    if params.rows > MANY_ROWS || relations > MANY_RELATIONS || params.longest_query_ms > LONG_WAIT_MS {
        script.warn(format!(
            "makes {} tables and indexes, loads up to {} rows into each table that is read, and waits {}",
            whole(relations),
            whole(params.rows),
            ms(params.longest_query_ms as f64)
        ));
    }
}

pub fn write(case: &Case<Blocking>, script: &mut Script) {
    let (params, stage) = (&case.params, Stage::of(&case.scenario));
    script.note(
        "It starts up to five more sessions through a POSIX shell, so psql must be on the PATH, and a password in \
         PGPASSWORD or .pgpass. They stall on its own tables alone. Each kind of steady query has one session, and \
         so the queries that wait are not counted.",
    );
    warn_if_slow(params, script);
    script.extend(stage.tables.clone());
    script.run("create table actor as select 'migration'::text as name, pg_backend_pid() as pid");
    script.run("create table seen (what text, value text)");
    // The long query must tell that it has its locks without committing, and only a sequence can.
    script.run("create sequence started");
    script.extend(actors(&stage, params.longest_query_ms));
    script.extend([retry(params.lock_timeout_ms.unwrap_or(0))]);
    script.run(
        "\\setenv PGHOST :HOST \\setenv PGPORT :PORT \\setenv PGUSER :USER \\setenv PGDATABASE :DBNAME \\\\",
    );
    script.run(format!("do $$ begin perform pg_advisory_lock({LOCK_SPACE}, 1); end $$"));
    for query in &stage.queries {
        script.extend([in_background(&format!(
            "steady('{}', '{}')",
            query.name,
            query.sql.replace('\'', "''")
        ))]);
    }
    script.run(format!("call wait_until('count(*) > {} from actor')", stage.queries.len()));
    script.extend([in_background("long_query()")]);
    script.run("call wait_until('is_called from started')");
    script.extend(stage.migration.iter().map(|statement| migrate(statement, params.layout.partitions)));
    script.run(format!(
        "do $$ begin perform pg_advisory_unlock({LOCK_SPACE}, 1);\n  \
         perform pg_advisory_xact_lock({LOCK_SPACE}, 2); end $$"
    ));
    compare(&stage, script);
}

fn compare(stage: &Stage, script: &mut Script) {
    let piled: Vec<&str> =
        stage.queries.iter().filter(|query| query.piles_up).map(|query| query.name).collect();
    let names: Vec<&str> = stage.queries.iter().map(|query| query.name).collect();
    script.run(format!(
        "insert into pgcliff_result select 'queued while it waits for the long query', array_to_string(array(\n  \
         select name from unnest('{{{}}}'::text[]) name where ('behind', name) in (table seen)), ', '), '{}'",
        names.join(","),
        piled.join(", ")
    ));
    script.compare(&ATTEMPTS, "select 1 + count(*) from seen where what = 'retry'");
    // A time is never equal, so ours stands in the row's name.
    let ours = whole(script.prediction().value(&STALL_MS).round() as u64);
    script.run(format!(
        "insert into pgcliff_result select '{} (pgcliff: about {ours})', round(max(value::numeric)), null\n  \
         from seen where what = 'stall'",
        STALL_MS.key
    ));
}
