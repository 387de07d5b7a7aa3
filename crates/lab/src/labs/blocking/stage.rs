//! A scenario as SQL: its tables, its queries and its migration. The lab's script plays these in several sessions,
//! and so do the tests and the benchmark.

use pgcliff_catalog::LockMode;

use super::course::{Move, Table};
use super::ddl::{Ddl, statements};
use super::history::stretches;
use super::keys::{BARE_ROW_BYTES, Operation, Params};
use super::simulate::{Setup, Traffic};
use crate::model::Scenario;
use crate::model::script::{Step, run};

/// The keys of one partition. The loaded rows take the lower half, and the steady writes the upper.
const SPAN: u64 = 100_000_000_000;
/// Those of the partition that comes or goes.
const BOUNDS: &str = "for values from (minvalue) to (0)";
const REFERENCED_ROWS: u64 = 10_000;

pub struct Stage {
    pub tables: Vec<Step>,
    pub migration: Vec<StagedStatement>,
    pub queries: Vec<StagedQuery>,
    /// They take the locks of the long query, and end at once.
    pub long_query: Vec<&'static str>,
}

pub struct StagedStatement {
    /// A format string, in which `%1$s` is the partition if it is run on each.
    pub sql: String,
    pub is_for_each_partition: bool,
    /// It cannot run in a transaction block, and is not retried.
    pub is_concurrent: bool,
    /// By table, in the order of asking. `t_0` stands for the partitions.
    pub locks: Vec<(&'static str, LockMode)>,
    pub tables_read: Vec<&'static str>,
}

impl StagedStatement {
    /// Once for each of the partitions, or else just once.
    pub fn spelled(&self, partitions: u64) -> Vec<String> {
        let runs = if self.is_for_each_partition { partitions } else { 1 };
        (0..runs).map(|number| self.sql.replace("%1$s", &format!("t_{number}"))).collect()
    }
}

pub struct StagedQuery {
    pub name: &'static str,
    pub sql: String,
    /// Between two of them.
    pub period_ms: f64,
    /// Whether it queues at some time while the migration waits for the long query.
    pub piles_up: bool,
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Table::Parent => "t",
            Table::Partitions => "t_0",
            Table::Default => "t_default",
            Table::Single => "single",
            Table::Referenced => "referenced",
            Table::Referencing => "referencing",
            Table::NewIndex => "t_0_new",
        }
    }
}

impl Traffic {
    fn name_and_sql(self) -> (&'static str, String) {
        match self {
            Traffic::Reads => ("reads", "select from t limit 1".to_owned()),
            Traffic::Writes => ("inserts", "insert into t values (nextval('ids'), 0, 0, 0)".to_owned()),
            Traffic::ReferencedWrites => {
                ("referenced", "insert into referenced values (nextval('ids'))".to_owned())
            }
            Traffic::ReferencingWrites => ("referencing", "insert into referencing values (0)".to_owned()),
        }
    }
}

fn sql(ddl: Ddl, params: &Params) -> String {
    let each_key = |action: fn(u64) -> String| {
        format!(
            "alter table single {}",
            (0..params.layout.foreign_keys).map(action).collect::<Vec<_>>().join(", ")
        )
    };
    const KEY: &str = "add constraint new foreign key (n) references referenced";
    const CHECK: &str = "add constraint new check (n is not null)";
    match ddl {
        Ddl::PartitionOf => format!("create table single partition of t {BOUNDS}"),
        Ddl::CreateLike => "create table single (like t including all)".to_owned(),
        Ddl::ProveBounds => "alter table single add constraint bounds check (id < 0)".to_owned(),
        Ddl::CopyKeysNotValid => each_key(|key| {
            format!("add constraint key{key} foreign key (ref) references referenced not valid")
        }),
        Ddl::ValidateCopiedKeys => each_key(|key| format!("validate constraint key{key}")),
        Ddl::FenceDefault => {
            "alter table t_default add constraint fence check (id >= 0) not valid".to_owned()
        }
        Ddl::ValidateFence => "alter table t_default validate constraint fence".to_owned(),
        Ddl::DropFence => "alter table t_default drop constraint fence".to_owned(),
        Ddl::Attach | Ddl::AttachProven { .. } => format!("alter table t attach partition single {BOUNDS}"),
        Ddl::Detach => "alter table t detach partition single".to_owned(),
        Ddl::DetachConcurrently => "alter table t detach partition single concurrently".to_owned(),
        Ddl::DropPartition | Ddl::DropDetached => "drop table single".to_owned(),
        Ddl::CreateIndex => "create index t_new on t (hash)".to_owned(),
        Ddl::CreateIndexOnOnly => "create index t_new on only t (hash)".to_owned(),
        Ddl::CreateIndexConcurrently => "create index concurrently %1$s_new on %1$s (hash)".to_owned(),
        Ddl::AttachIndex => "alter index t_new attach partition %1$s_new".to_owned(),
        Ddl::AddForeignKey | Ddl::AdoptLeafKeys => format!("alter table t {KEY}"),
        Ddl::AddForeignKeyNotValid => format!("alter table t {KEY} not valid"),
        Ddl::AddLeafKeyNotValid => format!("alter table %1$s {KEY} not valid"),
        Ddl::ValidateLeafKey => "alter table %1$s validate constraint new".to_owned(),
        Ddl::AddCheck => format!("alter table t {CHECK}"),
        Ddl::AddCheckNotValid => format!("alter table t {CHECK} not valid"),
        Ddl::ValidateForeignKey | Ddl::ValidateCheck => "alter table t validate constraint new".to_owned(),
        Ddl::DropCheck => "alter table t drop constraint new".to_owned(),
        Ddl::SetNotNull | Ddl::SetNotNullProven => "alter table t alter n set not null".to_owned(),
        Ddl::AddColumn => "alter table t add column added int".to_owned(),
        Ddl::AlterType => "alter table t alter n type bigint".to_owned(),
    }
}

/// `id` is an expression in the row's number `i`.
fn load(table: &str, id: &str, params: &Params) -> Step {
    let (rows, padding) = (params.rows, params.row_bytes - BARE_ROW_BYTES);
    run(format!(
        "insert into {table} select {id}, i % {REFERENCED_ROWS}, hashint8(i), i % {REFERENCED_ROWS}, \
         repeat('x', {padding})\n  from generate_series(1, {rows}::bigint) i"
    ))
}

/// Only the tables that the statement reads get their rows. Keys come last, which is faster.
fn tables(params: &Params) -> Vec<Step> {
    let (layout, operation) = (&params.layout, params.operation);
    let (partitions, columns) = (layout.partitions, "ref int, hash int, n int, pad text");
    let mut steps = vec![
        run(format!("create sequence ids start {}", SPAN / 2)),
        run("create table referenced (id bigint primary key)"),
        run(format!("insert into referenced select generate_series(0, {REFERENCED_ROWS})")),
        run(format!("create table t (id bigint not null, {columns}) partition by range (id)")),
        Step::Generate(format!(
            "select format('create table t_%s partition of t for values from (%s) to (%s)', i, i * {SPAN}, \
             (i + 1) * {SPAN})\n  from generate_series(0, {}) i",
            partitions - 1
        )),
        run("insert into t values (0, 0, 0, 0)"),
    ];
    steps.extend(layout.has_default.then(|| run("create table t_default partition of t default")));
    match operation {
        Operation::CreatePartition | Operation::AttachPartition if layout.has_default => {
            steps.push(load("t_default", &format!("{} + i", partitions * SPAN), params));
        }
        Operation::CreatePartition | Operation::AttachPartition | Operation::AddColumn => {}
        Operation::DetachPartition | Operation::DropPartition => {
            steps.push(run(format!("create table single partition of t {BOUNDS}")));
            steps.push(run("insert into single values (-1, 0, 0, 0)"));
        }
        _ => steps.push(load("t", &format!("i % {partitions} * {SPAN} + i"), params)),
    }
    steps.extend(
        (layout.indexes > 0 || layout.is_referenced).then(|| run("alter table t add primary key (id)")),
    );
    steps.extend((1..layout.indexes).map(|_| run("create index on t (hash)")));
    steps.extend(
        (0..layout.foreign_keys).map(|_| run("alter table t add foreign key (ref) references referenced")),
    );
    if operation == Operation::AttachPartition {
        steps.extend([run("create table single (like t including all)"), load("single", "-i", params)]);
    }
    if layout.is_referenced {
        let is_read = matches!(operation, Operation::DetachPartition | Operation::DropPartition);
        steps.push(run(format!("create table referencing (id bigint, {columns})")));
        steps.extend(is_read.then(|| load("referencing", "0", params)));
        steps.push(run("alter table referencing add foreign key (id) references t"));
    }
    // A first read of new rows sets their hint bits, which a table in use has long had.
    steps.push(Step::Generate(
        "select format('vacuum analyze %s', oid::regclass) from pg_class\n  \
         where relnamespace = current_schema()::regnamespace and relkind = 'r' and pg_relation_size(oid) > 0"
            .to_owned(),
    ));
    steps
}

impl Stage {
    /// Of a scenario of this lab.
    pub fn of(scenario: &Scenario) -> Stage {
        let params = &Params::read(scenario);
        let statement = |ddl: Ddl| {
            let lock =
                |next| if let Move::Lock(table, mode) = next { Some((table.name(), mode)) } else { None };
            StagedStatement {
                sql: sql(ddl, params),
                is_for_each_partition: ddl.is_for_each_partition(),
                is_concurrent: ddl.is_concurrent(),
                locks: ddl.moves(&params.layout).into_iter().filter_map(lock).collect(),
                tables_read: ddl.tables_read(&params.layout).into_iter().map(Table::name).collect(),
            }
        };
        let (setup, traffic) = (Setup::new(params, None), Traffic::of(params));
        let history = stretches(&setup, &traffic);
        let query = |(traffic, stream): (&Traffic, &pgcliff_queue::Stream)| {
            let (name, sql) = traffic.name_and_sql();
            let piles_up = history
                .iter()
                .any(|stretch| stretch.is_behind_long_query && stretch.kept_out.contains(traffic));
            StagedQuery { name, sql, period_ms: super::price::in_ms(stream.period), piles_up }
        };
        let long_query = if params.is_long_write {
            vec!["update t set n = n where (select false)", "insert into t values (nextval('ids'), 0, 0, 0)"]
        } else {
            vec!["select from t limit 1"]
        };
        Stage {
            tables: tables(params),
            migration: statements(params).into_iter().map(statement).collect(),
            queries: traffic.iter().zip(&setup.plan.streams).map(query).collect(),
            long_query,
        }
    }
}
