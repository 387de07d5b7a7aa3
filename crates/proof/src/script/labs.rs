//! What each lab's script does, between making the scratch schema and printing the results.

use pgcliff_catalog::{Shape, Version};
use pgcliff_lab::format::whole;
use pgcliff_lab::labs::{locks, splits};
use pgcliff_lab::{Page, Problem, Scenario};

use super::{MANY_RELATIONS, MANY_ROWS, SCHEMA, Script, Step, index, run, shape};

/// `measure(sql)` runs a statement, and logs what it added to this transaction's counters.
const MEASURE: [&str; 2] = [
    "create table work (inherits_scans bigint, inherits_tuples bigint, constraint_scans bigint, constraint_rows bigint)",
    "create function measure(sql text, rows_before bigint default 0) returns void language plpgsql as $$
declare
  inherits oid := 'pg_inherits_relid_seqno_index'::regclass;
  constraints oid := 'pg_constraint'::regclass;
  before bigint[] := array[pg_stat_get_xact_numscans(inherits), pg_stat_get_xact_tuples_fetched(inherits), pg_stat_get_xact_numscans(constraints)];
begin
  execute sql;
  before := array[pg_stat_get_xact_numscans(inherits) - before[1], pg_stat_get_xact_tuples_fetched(inherits) - before[2], pg_stat_get_xact_numscans(constraints) - before[3]];
  insert into work values (before[1], before[2], before[3], rows_before);
end $$",
];

fn measured(sql: &str) -> Step {
    run(format!("do $$ begin perform measure($sql${sql}$sql$, live_rows()); end $$"))
}

impl Script {
    pub(super) fn write(&mut self, scenario: &Scenario) -> Result<(), Problem> {
        let mut shape = scenario.shape();
        if scenario.page != Page::Restore {
            shape.tables = 1;
        }
        let census = shape.census(scenario.version());
        let builds = scenario.page != Page::Splits
            && (scenario.page != Page::Maintenance || scenario.text("operation") == "reparent");
        self.warning = (builds && census.tables + census.indexes > MANY_RELATIONS).then(|| {
            format!("creates {} tables and {} indexes", whole(census.tables), whole(census.indexes))
        });
        match scenario.page {
            Page::Upserts => self.upserts(scenario, &shape),
            Page::Restore => self.restore(&shape, census.background.total()),
            Page::Maintenance => self.maintenance(scenario, &shape),
            Page::Planning | Page::Locks => self.locks(scenario, &shape),
            Page::Allocator => self.allocator(scenario, &shape),
            _ => return self.splits(scenario),
        }
        Ok(())
    }

    /// `live_rows()` counts `pg_constraint` as if the database had held `assumed` rows at the start.
    fn prepare_to_measure(&mut self, assumed: u64) {
        self.steps.extend(MEASURE.map(run));
        self.steps.push(Step::Generate(format!(
            "select format('create function live_rows() returns bigint language sql as %L',\n  format('select count(*) - %s + {assumed} from pg_constraint', count(*))) from pg_constraint"
        )));
    }

    fn upserts(&mut self, scenario: &Scenario, shape: &Shape) {
        self.prepare_to_measure(0);
        self.steps.extend(shape::build(shape));
        if shape.foreign_keys > 0 {
            self.run("insert into dim values (1)");
        }
        let insert = |offset| {
            shape::insert(shape, scenario.text("statement"), scenario.whole("leaves_touched"), offset)
        };
        self.notes.push("The statement runs twice to warm the connection, and is then counted.".to_owned());
        self.steps.extend([run(insert(1)), run(insert(2)), measured(&insert(3))]);
        ["inherits_scans", "inherits_tuples"]
            .into_iter()
            .for_each(|metric| self.report(metric, &format!("select {metric} from work")));
    }

    fn report_scans(&mut self) {
        self.notes.push("Rows that are in your pg_constraint already are counted as those of a new database, plus the scenario's other rows. No counter shows the rows that a scan examines, so that figure is scans times live rows.".to_owned());
        self.report("constraint_scans", "select coalesce(sum(constraint_scans), 0) from work");
        self.report(
            "constraint_rows_examined",
            "select coalesce(sum(constraint_scans * constraint_rows), 0) from work",
        );
    }

    fn restore(&mut self, shape: &Shape, background: u64) {
        self.prepare_to_measure(background);
        for (phase, steps) in shape::restore(shape).into_iter().enumerate() {
            // Rows are counted once for each phase; only ATTACH scans, and it adds none.
            let wrap = |step| match step {
                Step::Generate(query) => Step::Generate(format!(
                    "select format('do $$ begin perform measure(%L, %s); end $$', sql, (select live_rows())) from (\n{query}\n) phase{phase} (sql)"
                )),
                plain => plain,
            };
            self.steps.extend(steps.into_iter().map(wrap));
        }
        self.report("constraint_rows", "live_rows()");
        self.report_scans();
    }

    fn maintenance(&mut self, scenario: &Scenario, shape: &Shape) {
        let (operation, n) = (scenario.text("operation"), scenario.whole("n"));
        let rows = |shape: &Shape| shape.census(scenario.version()).rows().total();
        let built = if operation == "reparent" {
            rows(shape) - shape.census(scenario.version()).background.total()
        } else {
            0
        };
        self.prepare_to_measure(rows(&scenario.shape()) - built);
        let each = |count: u64, sql: &str| {
            Step::Generate(format!("select format($f${sql}$f$, n, n - 1) from generate_series(1, {count}) n"))
        };
        let trigger = [
            run("create function nothing() returns trigger language plpgsql as 'begin return null; end'"),
            each(n, "create trigger g after insert on m%1$s for each row execute function nothing()"),
        ];
        let (detach, drop) = ("alter table ref detach partition p", "drop table p");
        let partition_of = "create table p partition of ref for values from (10) to (20)";
        let keys: Vec<String> = (0..10).map(|i| format!("c{i} int references target")).collect();
        let (with_keys, truncate) = (
            format!("create table p ({})", keys.join(", ")),
            format!("truncate {}", (1..=n).map(|i| format!("m{i}")).collect::<Vec<_>>().join(", ")),
        );
        let steps: &[&str] = match operation {
            "reparent" => {
                self.steps
                    .extend(shape::build(shape).into_iter().chain(shape::another_root(shape, "parent")));
                self.notes.extend(["SQL cannot see invalidation messages. Note pg_current_wal_lsn() before and after the ATTACH, and count them in its commit record:", "  pg_waldump -p $PGDATA/pg_wal -r Transaction -s BEFORE -e AFTER | grep -oE '(cat|rel)cache|snapshot' | wc -l"].map(str::to_owned));
                &[
                    "alter table parent attach partition t0 for values from (minvalue) to (maxvalue)",
                    "alter table parent detach partition t0",
                ]
            }
            "attach" => &[
                "create table p (id int primary key)",
                "alter table ref attach partition p for values from (10) to (20)",
                detach,
                drop,
            ],
            "partof" => &[partition_of, detach, drop],
            "detachc" => &[partition_of, "alter table ref detach partition p concurrently", drop],
            "unlogged" => &["alter table plain set unlogged", "alter table plain set logged"],
            "fkadd" => &[
                "alter table src add constraint fk foreign key (id) references target",
                "alter table src drop constraint fk",
            ],
            "dropfk" => &[&with_keys, drop],
            "truncate" => {
                self.steps.extend([each(n, "create table m%1$s (id int)")].into_iter().chain(trigger));
                &[&truncate]
            }
            "truncate_cascade" => {
                self.steps.extend([
                    run("create table m0 (id int primary key)"),
                    each(n - 1, "create table m%1$s (id int primary key references m%2$s)"),
                ]);
                &["truncate m0 cascade"]
            }
            "on_commit" => {
                self.steps.extend(
                    [each(n, "create temp table m%1$s (id int) on commit delete rows")]
                        .into_iter()
                        .chain(trigger),
                );
                &["insert into m1 values (1)"]
            }
            _ => {
                let columns: Vec<String> = (0..100).map(|i| format!("c{i} int not null")).collect();
                self.steps.push(each(n, &format!("create table m%1$s ({})", columns.join(", "))));
                &[]
            }
        };
        if scenario.param("referencing").is_some_and(|param| scenario.uses(param)) {
            let tables = [
                "ref (id int primary key) partition by range (id)",
                "ref0 partition of ref for values from (0) to (10)",
                "plain (id int primary key)",
                "target (id int primary key)",
                "src (id int)",
            ];
            self.steps.extend(tables.map(|table| run(format!("create table {table}"))));
            self.steps.extend(
                [
                    "create table user%1$s (id int references ref)",
                    "create unlogged table puser%1$s (id int references plain)",
                ]
                .map(|sql| each(scenario.whole("referencing"), sql)),
            );
        }
        self.report("constraint_rows", "live_rows()");
        for step in steps {
            if operation != "on_commit" && !step.ends_with("concurrently") {
                self.steps.push(measured(step));
                continue;
            }
            self.notes.push("One step ends its own transaction, so it is read off the cumulative statistics. That needs version 15, and a database in which nobody else changes the schema.".to_owned());
            let (flush, total) = (
                "do 'begin perform pg_stat_force_next_flush(); end'",
                "pg_stat_get_numscans('pg_constraint'::regclass)",
            );
            let after = format!(
                "update work set constraint_scans = {total} - inherits_scans where constraint_scans is null"
            );
            let before = [
                "insert into work (constraint_rows) values (live_rows())",
                flush,
                &format!("update work set inherits_scans = {total} where constraint_scans is null"),
                step,
                flush,
                &after,
            ];
            self.steps.extend(before.map(run));
        }
        if operation == "on_commit" {
            self.steps.push(each(n, "drop table pg_temp.m%1$s"));
        }
        self.report_scans();
    }

    fn locks(&mut self, scenario: &Scenario, shape: &Shape) {
        let (version, planning) = (scenario.version(), scenario.page == Page::Planning);
        let inherit = version < Version::V10 || (planning && scenario.text("layout") == "inherit");
        self.steps.extend(if inherit || version < Version::V11 {
            shape::build_with_leaf_indexes(shape, inherit)
        } else {
            shape::build(shape)
        });
        let query = match scenario.text("query") {
            "unpruned" => format!("select * from t0 where {} = 1", shape::last_column(shape)),
            "pruned" => format!(
                "select * from t0 where id = {}",
                if planning { scenario.whole("key") } else { locks::KEY }
            ),
            _ => {
                self.notes.push("Forcing the generic plan needs version 12.".to_owned());
                self.steps.extend(
                    [
                        "set plan_cache_mode = force_generic_plan",
                        "set enable_seqscan = off",
                        "prepare pgcliff (int) as select * from t0 where id = $1",
                    ]
                    .map(run),
                );
                format!("execute pgcliff ({})", locks::KEY)
            }
        };
        let held = |condition: &str| {
            format!(
                "select count(*) from pg_locks join pg_class on oid = relation\n  where pid = pg_backend_pid() and relnamespace = '{SCHEMA}'::regnamespace and {condition}"
            )
        };
        let silent = run(format!("do $$ begin execute '{query}'; end $$"));
        self.steps.extend([silent.clone(), silent.clone(), run("begin"), silent]);
        if planning {
            self.notes.extend(["SQL cannot see comparisons or instructions. Start the server under callgrind, which then writes one profile for each query:", "  valgrind --tool=callgrind --dump-before=ReadyForQuery --dump-instr=yes postgres -D $PGDATA"].map(str::to_owned));
            self.report("tables_locked", &held("relkind in ('r', 'p')"));
            self.report("indexes_locked", &held("relkind in ('i', 'I')"));
        } else {
            self.notes.push(format!("The fast path is predicted for max_locks_per_transaction = {}. From 18 on it also depends on the OIDs, so nothing else should create objects meanwhile.", scenario.whole("max_locks")));
            [("relation_locks", "true"), ("fast_path_locks", "fastpath"), ("shared_locks", "not fastpath")]
                .into_iter()
                .for_each(|(metric, condition)| self.report(metric, &held(condition)));
        }
        self.run("commit");
        if query.starts_with("execute") {
            self.run("deallocate pgcliff");
        }
    }

    fn allocator(&mut self, scenario: &Scenario, shape: &Shape) {
        self.steps.extend(shape::build(shape));
        let query = format!("select count(*) from t0 where {} = 0", shape::last_column(shape));
        let notes = [
            "SQL cannot see system calls or page faults; only the scans are counted here. Leave out the last four statements to keep the tables, and run this on the server's machine. Malloc settings go in the postmaster's environment.".to_owned(),
            format!("  echo '{query}' > query.sql"),
            format!("  PGOPTIONS='-c search_path={SCHEMA} -c enable_seqscan=off' pgbench -n -M {} -T 30 -f query.sql &", scenario.text("protocol")),
            "  pid=$(psql -XAtc \"select pid from pg_stat_activity where application_name = 'pgbench'\")".to_owned(),
            "  timeout 5 strace -c -e trace=brk,mmap,munmap,sendto -p $pid    # one sendto for each query".to_owned(),
            "  cut -d' ' -f10 /proc/$pid/stat                                 # page faults so far".to_owned(),
            format!("We predict {} system calls and {} page faults for each query.", self.prediction.value("heap_syscalls"), self.prediction.value("page_faults")),
        ];
        self.notes.extend(notes);
        let scans = format!(
            "(select sum(pg_stat_get_xact_numscans(oid)) from pg_class where relnamespace = '{SCHEMA}'::regnamespace)"
        );
        let compare = format!(
            "do $$ declare before numeric := {scans}; begin\n  execute '{query}';\n  insert into pgcliff_result values ('scans', {scans} - before, {});\nend $$",
            shape.tree.leaves()
        );
        self.steps.extend(
            [run("set enable_seqscan = off"), run("set jit = off"), run(compare)]
                .into_iter()
                .skip(if scenario.version() < Version::V11 { 2 } else { 0 }),
        );
    }

    fn splits(&mut self, scenario: &Scenario) -> Result<(), Problem> {
        if !splits::is_exact(scenario) || scenario.text("build") != "stock" {
            let message = "A server can be compared with exact mode and the stock build only. Set `mode` to exact, with fewer `rows` if need be, and `build` to stock.".to_owned();
            return Err(Problem { key: "mode", message });
        }
        let rows = scenario.whole("rows");
        self.warning = (rows > MANY_ROWS).then(|| {
            format!("inserts {} rows, which takes about a minute for every two million", whole(rows))
        });
        self.steps.extend(index::grow(
            &splits::settings(scenario, "stock"),
            scenario.whole("bulk_rows"),
            rows,
        ));
        self.report("index_bytes", "pg_relation_size('i')");
        self.steps.extend(index::READ_PAGES.map(run));
        for (metric, expression) in [
            ("leaf_pages", "select count(*) from page where level = 0"),
            ("digest", "select digest from page order by ctid desc limit 1"),
        ] {
            self.run(format!("{} where exists (select from page)", self.result(metric, expression)));
        }
        Ok(())
    }
}
