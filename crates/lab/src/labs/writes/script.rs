//! The same inserts on a real server, and its WAL as pg_walinspect reads it.

use pgcliff_btree::{Policy, Stretch};
use pgcliff_catalog::Version;

use super::Writes;
use super::keys::*;
use super::plan::Method;
use crate::format::{bytes, significant, whole};
use crate::model::prelude::*;
use crate::suite::shared::sql::index::{GENERATOR, IndexSql};

/// A script that inserts more rows warns first.
const MANY_ROWS: u64 = 1_000_000;
/// Each index takes a statement, and a script is to stay short.
const MOST_INDEXES: u64 = 500;

const OUR_INDEXES: &str =
    "from pg_class where relkind = 'i' and relnamespace = current_schema()::regnamespace";

/// The extension may already be in another schema.
const READ_WAL: &str = r"do $$
begin
  create extension if not exists pg_walinspect;
  execute format('create temp table pgcliff_wal as select record_length, block_ref from %s.pg_get_wal_records_info(%L, %L)
      where resource_manager = ''Btree''',
    (select extnamespace::regnamespace from pg_extension where extname = 'pg_walinspect'),
    current_setting('pgcliff.checkpoint'), pg_current_wal_flush_lsn());
end $$";

fn refuse<T>(key: Key<T>, message: &str) -> Result<(), Problem> {
    Err(Problem { key: key.name(), message: message.to_owned() })
}

fn check(case: &Case<Writes>) -> Result<(), Problem> {
    let params = &case.params;
    let partitions: u64 = params.legs().iter().map(|leg| leg.partitions).sum();
    if case.version() < Version::V15 {
        refuse(shape::PG, "The script reads the WAL with pg_walinspect, so `pg` must be 15 or later.")
    } else if params.method() != Method::RowByRow {
        refuse(
            MODE,
            "A server can be compared with exact mode only. Set `mode` to exact, with fewer `rows` if need be.",
        )
    } else if params.index.policy != Policy::Stock {
        refuse(POLICY, "A server can be compared with the stock `policy` only.")
    } else if params.inserts() == 0 {
        refuse(ROWS, "There is no insert to count. Set `rows` above `bulk_rows`.")
    } else if partitions * params.indexes.max(1) > MOST_INDEXES {
        let message = format!(
            "The inserts reach {} partitions, and a script makes at most {MOST_INDEXES} indexes. Lower \
             `checkpoint_rows`.",
            whole(partitions)
        );
        refuse(CHECKPOINT_ROWS, &message)
    } else {
        Ok(())
    }
}

pub fn write(case: &Case<Writes>, script: &mut Script) -> Result<(), Problem> {
    check(case)?;
    let (params, sql) = (&case.params, IndexSql::of(&case.params.index));
    let stretches = params.legs().into_iter().flat_map(|leg| (0..leg.partitions).map(move |_| leg.stretch));
    let tables: Vec<(String, Stretch)> =
        stretches.zip(1..).map(|(stretch, n)| (format!("t{n}"), stretch)).collect();
    let rows: u64 = tables.iter().map(|(_, stretch)| stretch.rows).sum();
    if rows > MANY_ROWS {
        script
            .warn(format!("inserts {} rows, which takes about a minute for every two million", whole(rows)));
    }
    script.note(
        "It needs a superuser, and runs CHECKPOINT, which is felt by the whole server. A table stands for each \
         partition that the last inserts reach. The figures hold with full_page_writes on and wal_compression off, \
         if no other checkpoint starts meanwhile.",
    );
    script.note(&format!(
        "Reads per insert should be about {} on an idle server with shared_buffers of {}.",
        significant(script.prediction().value(&READS_PER_INSERT), 2),
        bytes(params.buffer_bytes as f64)
    ));

    script.extend(GENERATOR.map(run));
    // The WAL can be read only once it is flushed.
    script.run("set synchronous_commit = local");
    for (table, stretch) in &tables {
        script.run(format!("create table {table} ({}) with (autovacuum_enabled = off)", sql.columns));
        script.extend([sql.insert(table, 0..stretch.bulk_rows)]);
        script.extend((1..=params.indexes).map(|n| sql.create_index(&format!("{table}_i{n}"), table)));
        script.extend([sql.insert(table, stretch.bulk_rows..stretch.checkpoint_at)]);
    }
    script.run("checkpoint");
    // One transaction, so that the backend keeps its counts of reads to itself.
    script.run("begin");
    let reads = format!(
        "(select coalesce(sum(pg_stat_get_xact_blocks_fetched(oid) - pg_stat_get_xact_blocks_hit(oid)), 0)\n  \
         {OUR_INDEXES})"
    );
    script.run(format!(
        "do $$ begin\n  perform set_config('pgcliff.checkpoint', pg_current_wal_insert_lsn()::text, false);\n  \
         perform set_config('pgcliff.reads', {reads}::text, false);\nend $$"
    ));
    script
        .extend(tables.iter().map(|(table, stretch)| sql.insert(table, stretch.checkpoint_at..stretch.rows)));
    script.run(format!(
        "insert into pgcliff_result select '{}',\n  round(({reads} - current_setting('pgcliff.reads')::numeric) / {}, 4)",
        READS_PER_INSERT.key,
        params.inserts()
    ));
    script.run("commit");

    script.run(READ_WAL);
    script.run(format!(
        "delete from pgcliff_wal where substring(block_ref from 'rel [0-9]+/[0-9]+/([0-9]+)')::oid\n  \
         not in (select relfilenode {OUR_INDEXES})"
    ));
    script.compare(
        &FULL_PAGE_IMAGES,
        "select coalesce(sum(regexp_count(block_ref, 'FPW')), 0) from pgcliff_wal",
    );
    script.compare(&WAL_BYTES, "select coalesce(sum(record_length), 0) from pgcliff_wal");
    script.run("drop table pgcliff_wal");
    Ok(())
}
