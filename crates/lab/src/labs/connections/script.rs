//! Reading a new connection's caches from `pg_backend_memory_contexts`.

use pgcliff_catalog::{Shape, Version};
use pgcliff_planner::Layout;

use super::Connections;
use super::keys::*;
use crate::model::prelude::*;
use crate::model::script::opening;
use crate::suite::shared::sql::{held_locks, warn_if_large};

/// The run that builds a generic plan.
const RUNS: u64 = 6;
/// What each figure is held to: a share of the server's, or else so many bytes.
const TOLERANCES: [(&Metric, u64); 2] = [(&CACHE_BYTES, 10), (&PLAN_CACHE_BYTES, 25)];
const TOLERATED_BYTES: u64 = 100_000;

/// Before 18 the view does not tell a context's ancestors, so those below `CacheMemoryContext` go by their names.
const MEASURE: &str = "insert into pgcliff_memory (cache_bytes, plan_cache_bytes)
select sum(used_bytes) filter (where name in ('CacheMemoryContext', 'index info') or name like 'partition %'),
  coalesce(sum(used_bytes) filter (where name like 'CachedPlan%'), 0)
from pg_backend_memory_contexts";

/// For each number `i` below `count`, a statement that prints nothing. `sql` is an expression that makes its text.
fn silently(count: u64, sql: &str) -> Step {
    Step::Generate(format!(
        "select format('do $$ begin execute %L; end $$', {sql}) from generate_series(0, {}) i",
        count as i64 - 1
    ))
}

pub fn write(case: &Case<Connections>, script: &mut Script) -> Result<(), Problem> {
    if case.version() < Version::V14 {
        return shape::PG.must_be("14 or later for a script, since that reads pg_backend_memory_contexts");
    }
    let (shape, prepared) = (case.scenario.blueprint(), case.params.prepared);
    let tables = shape.tables + shape.plain_tables;
    script.note(
        "It needs a superuser, or from 15 on a member of pg_read_all_stats. Halfway it connects again, for caches that are \
         empty. Its tables are never analysed, so the prediction is for tables without statistics.",
    );
    warn_if_large(script, &shape, case.version());
    held_locks::build(script, &shape, case.version(), Layout::Range);
    script.run("\\connect \\\\ reset all");
    // The schema is there already, but the settings and the temporary table went with the old connection.
    script.extend(opening().into_iter().skip(1));
    script.run(format!("set plan_cache_mode = {}", case.scenario.get(server::PLAN_CACHE_MODE).name()));
    script.run("create temp table pgcliff_memory (step serial, cache_bytes bigint, plan_cache_bytes bigint)");
    // What measuring loads is loaded before the measurement that counts.
    script.extend([silently(1, "'select ' || i"), run(MEASURE), run(MEASURE)]);
    let below = case.params.leaves_touched * Shape::KEYS_PER_LEAF;
    script.extend([silently(tables, &format!("'select * from t' || i || ' where id < {below}'"))]);
    if prepared > 0 {
        script.extend([
            silently(
                prepared,
                &format!(
                    "'prepare lookup' || i || ' as select * from t' || i % {tables} || ' where id = $1'"
                ),
            ),
            silently(RUNS * prepared, &format!("'execute lookup' || i / {RUNS} || '(0)'")),
        ]);
    }
    script.run(MEASURE);
    let ours = case.setting(STATISTICS, None).stock();
    for (metric, percent) in TOLERANCES {
        let (key, ours) = (metric.key, ours.value(metric) as u64);
        script.run(format!(
            "insert into pgcliff_result
select format('{key} is %s, and within {percent}%% or 100 kB of our {ours}', grown),
  abs(grown - {ours}) <= greatest(grown * {percent} / 100, {TOLERATED_BYTES}), true
from (select later.{key} - earlier.{key} as grown from pgcliff_memory earlier, pgcliff_memory later
  where earlier.step = 2 and later.step = 3) measured"
        ));
    }
    Ok(())
}
