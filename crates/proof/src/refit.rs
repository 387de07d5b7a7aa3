//! Fitting every unit cost from the data again. A test holds the constants in the code to these.

use pgcliff_catalog::{Patches, Version};
use pgcliff_lab::costs::*;
use pgcliff_lab::fit::{Observation, least_squares, predict};
use pgcliff_lab::suite::planning::Span;
use pgcliff_lab::suite::{allocator, planning, restore, stalls};
use pgcliff_planner::{Items, Layout, Memory, Planner, Query, Width, Work};
use serde_json::Value;

use crate::data::*;
pub use crate::refit_queries::planning_efforts;

#[derive(Default)]
struct Fits(Vec<(&'static str, f64)>);

impl Fits {
    fn set(&mut self, cost: Cost, value: f64) {
        self.0.push((cost.key, value));
    }

    fn fit<const N: usize>(&mut self, costs: [Cost; N], data: impl IntoIterator<Item = ([f64; N], f64)>) {
        let data: Vec<Observation> = data.into_iter().map(|(counts, total)| (counts.into(), total)).collect();
        costs.into_iter().zip(least_squares(&data)).for_each(|(cost, value)| self.set(cost, value));
    }

    /// Fits `costs` to microseconds. Any other cost among the terms keeps its value.
    fn fit_terms(
        &mut self,
        costs: &[Cost],
        data: impl IntoIterator<Item = (Vec<(&'static Cost, f64)>, f64)>,
    ) {
        let observation = |(terms, total): (Vec<(&Cost, f64)>, f64)| {
            let count =
                |wanted: &Cost| terms.iter().filter(|term| term.0.key == wanted.key).map(|term| term.1).sum();
            let others = terms.iter().filter(|term| costs.iter().all(|cost| cost.key != term.0.key));
            (
                costs.iter().map(count).collect(),
                total - others.map(|(cost, count)| cost.value * count).sum::<f64>(),
            )
        };
        let data: Vec<Observation> = data.into_iter().map(observation).collect();
        self.0.extend(costs.iter().map(|cost| cost.key).zip(least_squares(&data)));
    }

    /// Empty tables give the costs of the catalogs, and the others those of their own kind of work.
    fn row_work(&mut self) {
        let recorded = crate::row_work::recorded();
        for (group, costs) in stalls::COST_GROUPS.into_iter().enumerate() {
            let own = recorded.iter().filter(|timed| timed.group() == group);
            self.fit_terms(costs, own.map(|timed| (timed.terms(), timed.cpu_ms)));
        }
    }

    fn planning_time(&mut self) {
        // 12 reads a table's partition bounds while it parses, outside the span that was timed.
        let recorded: Vec<Value> =
            rows(&file("planning/time")).into_iter().filter(|row| major(row) != "12").collect();
        let timed = |row: &Value, span, column: &str| {
            (planning::time_terms(&inputs(&timed_planning_link(row)), span), number(&row[column]))
        };
        let plannings = recorded.iter().map(|row| timed(row, Span::Planning, "planning_cpu_us"));
        let queries =
            recorded.iter().filter(|row| is_serial(row)).map(|row| timed(row, Span::Query, "query_cpu_us"));
        self.fit_terms(
            &[
                PLANNING_INSTRUCTION_NS,
                PLANNING_KB_US,
                PLANNING_MISS_INSTRUCTION_NS,
                PLANNING_MISS_KB_US,
                PLANNING_FAULT_US,
                RUN_US,
                RUN_KB_US,
                RUN_MISS_INSTRUCTION_NS,
            ],
            plannings.chain(queries),
        );
        self.fit_terms(
            &[LOAD_US, LOAD_TABLE_US, LOAD_INDEX_US, LOAD_COLUMN_US, LOAD_BOUND_US],
            recorded.iter().map(|row| timed(row, Span::FirstPlanning, "first_planning_cpu_us")),
        );
        let reference = measure(&format!("planning?{}", planning::REFERENCE_QUERY), "stock");
        self.set(ORDINARY_INSTRUCTION_NS, 1e6 * reference.value("ms") / reference.value("instructions"));
    }

    fn ancestors(&mut self) {
        let published = file("ancestors/published");
        let recorded = rows(&file("ancestors/upsert_instructions")).into_iter().map(|row| {
            let (depth, indexes) = (number(&row["depth"]), number(&row["indexes"]));
            ([1.0, indexes, depth, indexes * (depth + 1.0)], number(&row["do_nothing"]))
        });
        self.fit([UPSERT, UPSERT_INDEX, UPSERT_LEVEL, UPSERT_SCAN], recorded);
        let builds = |row: Value| {
            let (depth, indexes) =
                (row["depth"].as_f64().unwrap_or(1.0), row["indexes"].as_f64().unwrap_or(8.0));
            [
                ([1.0, indexes, indexes * (depth + 1.0)], 1e6 / number(&row["master"])),
                ([1.0, indexes, 0.0], 1e6 / number(&row["patched"])),
            ]
        };
        self.fit(
            [UPSERT_US, UPSERT_INDEX_US, UPSERT_SCAN_US],
            ["by_indexes", "by_depth"].iter().flat_map(|table| rows(&published[table])).flat_map(builds),
        );
        // The eight-client table is too flat to give an index a cost of its own.
        let eight = rows(&published["eight_clients"]).into_iter().flat_map(builds);
        self.fit(
            [UPSERT_8_US, UPSERT_8_SCAN_US],
            eight.map(|([one, indexes, scans], us)| {
                ([one, scans], 8.0 * us - UPSERT_INDEX_US.value * indexes)
            }),
        );

        let cycle = |leaves: &Value, variant| {
            let point = measure(&reparent_link(leaves, &16.into()), variant);
            let (leaves, cached) = (number(leaves), f64::from(variant == "cached"));
            [1.0, leaves, cached * 16.0 * (leaves + 1.0), point.value("cache_reset") * 16.0 * leaves]
        };
        let files = [
            ("ancestors/reparent_instructions", "stock"),
            ("ancestors/reparent_instructions_proposed", "cached"),
        ];
        let recorded = files.into_iter().flat_map(|(name, variant)| {
            rows(&file(name))
                .into_iter()
                .map(move |row| (cycle(&row["leaves"], variant), number(&row["cycle"])))
        });
        self.fit([REPARENT, REPARENT_TABLE, REPARENT_MESSAGE, REPARENT_RELOAD], recorded);
        let times = rows(&published["attach_detach"]).into_iter().flat_map(|row| {
            [("stock", "master"), ("cached", "patched")]
                .map(|(variant, build)| (cycle(&row["leaves"], variant), number(&row[build])))
        });
        self.fit([REPARENT_MS, REPARENT_TABLE_MS, REPARENT_MESSAGE_MS, REPARENT_RELOAD_MS], times);
    }

    fn operations(&mut self) {
        let published = file("constraints/published");
        let recorded = &rows(&file("constraints/ops_instructions"))[..3];
        let slope = |group: &str| {
            (number(&recorded[2][group]) - number(&recorded[0][group]))
                / (number(&recorded[2]["rows"]) - number(&recorded[0]["rows"]))
        };
        self.set(SCAN_ROW, slope("attach") / 3.0);
        self.set(TRUNCATE_ROW, slope("truncate"));
        self.fit([FKADD], recorded.iter().map(|row| ([1.0], number(&row["fkadd"]))));
        self.fit([DROPFK], recorded.iter().map(|row| ([1.0], number(&row["dropfk"]))));
        // Near 10,000 rows scanning is half the work, which tells most about the other half.
        for (cost, group, scans) in [
            (ATTACH, "attach", 3.0),
            (PARTOF, "partof", 3.0),
            (DETACHC, "detachc", 3.0),
            (UNLOGGED, "unlogged", 1.0),
        ] {
            let rest = |row: &Value| {
                SCAN_ROW.value * scans * number(&row["rows"]) * (-100.0 / number(&row[group]) - 1.0)
            };
            self.fit([cost], rows(&published["operations"])[1..3].iter().map(|row| ([1.0], rest(row))));
        }

        let comparisons = |n: f64| (n.powi(3) + 2.0 * n * n - 3.0 * n) / 2.0;
        let list = file("constraints/list_comparisons");
        self.set(
            LIST_COMPARISON,
            number(&list["list_member_oid_instructions"]) / comparisons(number(&list["n"])),
        );
        let chains = rows(&file("constraints/truncate_instructions")).into_iter().map(|row| {
            let n = number(&row["n"]);
            let counted =
                TRUNCATE_ROW.value * n * number(&row["rows"]) + LIST_COMPARISON.value * comparisons(n);
            ([1.0, n], number(&row["instructions"]) - counted)
        });
        self.fit([CASCADE, CASCADE_TABLE], chains);
        for (costs, case) in
            [([TRUNCATE, TRUNCATE_TABLE], "TRUNCATE"), ([ON_COMMIT, ON_COMMIT_TABLE], "ON COMMIT")]
        {
            let cases = truncate_cases().into_iter().filter(|found| found.0.starts_with(case));
            self.fit(
                costs,
                cases.map(|(_, n, instructions)| ([1.0, n], instructions - TRUNCATE_ROW.value * 194.0)),
            );
        }
        for (column, entry, table, scale) in
            [(COLUMN, INDEX_ENTRY, "instructions", 1e-5), (COLUMN_WAL, INDEX_ENTRY_WAL, "wal_M", 10.0)]
        {
            let [master, patched] =
                ["master", "patched"].map(|build| number(&published["write_cost"][table][build]) * scale);
            self.set(column, master);
            self.set(entry, patched - master);
        }
    }

    fn restore(&mut self) {
        let published = file("constraints/published");
        let census = published_census();
        let phases = census.restore(Patches::default());
        let [objects, examined, entries] =
            [phases.map(|p| p.objects), phases.map(|p| p.rows_examined), phases.map(|p| p.rows_inserted)]
                .map(|counts| counts.iter().sum::<u64>() as f64);
        let [master, patched] =
            ["master", "patched"].map(|build| number(&published["pg_restore_instructions"][build]));
        let medians = rows(&published["pg_upgrade_medians"]);
        let [slow, fast] = [0, 1].map(|build| number(&medians[build]["restore_s"]));
        let (shared, ns) = (patched - INDEX_ENTRY.value * entries, 1e9 * fast / patched);
        let siblings: Vec<Observation> = rows(&file("constraints/attach_siblings"))
            .iter()
            .map(|row| (vec![1.0, number(&row["siblings"])], number(&row["instructions"])))
            .collect();
        self.set(RESTORE_BOUND, least_squares(&siblings)[1]);
        let bounds = inputs(PUBLISHED_RESTORE).scenario.shape().restore_bounds_read() as f64;
        let object =
            (shared - COLUMN.value * census.not_null_columns as f64 - RESTORE_BOUND.value * bounds) / objects;
        self.set(RESTORE_ROW, (master - shared) / examined);
        self.set(RESTORE_OBJECT, object);
        self.set(RESTORE_ROW_NS, (1e9 * slow - shared * ns) / examined);
        // The published time holds the further costs too, which must not be paid twice.
        let blueprint = inputs(PUBLISHED_RESTORE).scenario.blueprint();
        let (inventory, index_siblings) = (blueprint.inventory(), blueprint.restore_index_siblings_read());
        let prices: Vec<f64> = restore::FURTHER_COSTS.iter().map(|cost| cost.value).collect();
        let further =
            |work| predict(&prices, &restore::further_counts(&census, &inventory, index_siblings, work));
        self.set(RESTORE_OBJECT_US, object * ns / 1e3 - phases.iter().map(further).sum::<f64>() / objects);
        self.set(RESTORE_COLUMN_US, COLUMN.value * ns / 1e3);
        self.set(
            UPGRADE_TABLE_US,
            1e6 * (number(&medians[0]["total_s"]) + number(&medians[1]["total_s"]) - slow - fast)
                / 2.0
                / census.tables as f64,
        );
        self.set(INSTRUCTION_NS, ns);
    }

    /// Each is a slope. The level beneath it is the published restore's to give.
    fn wide_restores(&mut self) {
        let recorded = rows(&file("constraints/restore_time"));
        // 18 has a price of its own for NOT NULL columns, so they are held at their fewest.
        let slopes = |statement: &str, counts: &dyn Fn(&Value) -> Vec<f64>| {
            let own = recorded.iter().filter(|row| row["statement"] == statement && row["not_null"] == 2);
            let observation = |row: &Value| {
                let levels = ["17", "18"].map(|version| f64::from(major(row) == version));
                ([counts(row), levels.into()].concat(), number(&row["cpu_us"]))
            };
            least_squares(&own.map(observation).collect::<Vec<_>>())
        };
        let nullable = |row: &Value| vec![number(&row["nullable"])];
        let creating =
            slopes("create table", &|row| vec![f64::from(row["nullable"] != 0), number(&row["nullable"])]);
        self.set(RESTORE_TOAST_US, creating[0]);
        self.set(RESTORE_NULLABLE_US, creating[1]);
        self.set(RESTORE_NULLABLE_ATTACH_US, slopes("attach partition", &nullable)[0]);
        self.set(RESTORE_INDEX_COLUMN_US, slopes("create index", &nullable)[0]);
        let mean_siblings = |row: &Value| vec![(number(&row["tables"]) - 1.0) / 2.0];
        self.set(RESTORE_INDEX_SIBLING_NS, 1e3 * slopes("attach index", &mean_siblings)[0]);
    }

    fn others(&mut self) {
        // At 10,000 children the loops are all but the whole of their functions.
        for row in rows(&file("planning/point-query"))
            .iter()
            .filter(|row| row["fanouts"][0] == 10_000 && row["layout"] == "inherit")
        {
            let (work, own) = (plan(row), number(&row["get_tabstat_entry_instructions"]));
            if major(row) == "9.6" {
                self.set(TABSTAT_COMPARISON, own / work.tabstat_comparisons as f64);
                self.set(
                    INHERITORS_COMPARISON,
                    number(&row["find_all_inheritors_instructions"]) / work.inheritors_comparisons as f64,
                );
            } else {
                self.set(TABSTAT_HOP, own / work.tabstat_hops as f64);
            }
        }
        let timing = file("allocator/timing-noisy");
        let times = rows(&timing).into_iter().map(|row| {
            (allocator::terms(&inputs(&allocator_link(&timing, &row).0)), number(&row["backend_cpu_us"]))
        });
        self.fit([QUERY_US, SCAN_US, PLAN_US, FAULT_US], times);

        let batches: Vec<[f64; 3]> = rows(&file("btree/split-cost"))
            .iter()
            .map(|row| ["inserts", "new_pages", "microseconds"].map(|key| number(&row[key])))
            .collect();
        let median = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let insert =
            median(batches.iter().filter(|batch| batch[1] <= 1.0).map(|batch| batch[2] / batch[0]).collect());
        self.set(INSERT_US, insert);
        self.set(
            SPLIT_US,
            median(
                batches
                    .iter()
                    .filter(|batch| batch[1] >= 100.0)
                    .map(|batch| (batch[2] - insert * batch[0]) / batch[1])
                    .collect(),
            ),
        );
    }
}

/// The published TRUNCATE cases: the name, the tables, and stock's instructions.
pub(crate) fn truncate_cases() -> Vec<(String, f64, f64)> {
    let case = |row: Value| {
        let digits: String = text(&row["case"]).chars().filter(char::is_ascii_digit).collect();
        (text(&row["case"]).to_owned(), digits.parse().unwrap_or(0.0), number(&row["master_instructions"]))
    };
    rows(&file("constraints/published")["truncate"]).into_iter().map(case).collect()
}

/// Every unit cost's key with its value, as the data gives it.
pub fn unit_costs() -> Vec<(&'static str, f64)> {
    let mut fits = Fits::default();
    [
        Fits::ancestors,
        Fits::operations,
        Fits::restore,
        Fits::wide_restores,
        Fits::planning_time,
        Fits::row_work,
        Fits::others,
    ]
    .into_iter()
    .for_each(|part| part(&mut fits));
    fits.0
}

fn planner(row: &Value, version: Version) -> Planner {
    let layout = if row["layout"] == "range" { Layout::Range } else { Layout::Inherit };
    Planner { layout, ..Planner::stock(version) }
}

fn query(row: &Value) -> Query {
    if row["query"] == "unpruned" { Query::Unpruned } else { Query::Pruned { key: 250 } }
}

fn plan(row: &Value) -> Work {
    let scenario = inputs(&planning_link(row)).scenario;
    planner(row, scenario.version()).plan(&scenario.shape().hierarchy(scenario.version()), query(row))
}

/// Whether a row of `planning/time` cannot have started parallel workers.
pub(crate) fn is_serial(row: &Value) -> bool {
    row["workers"] == 0 || row["query"] == "pruned"
}

fn items(row: &Value) -> Items {
    let scenario = inputs(&timed_planning_link(row)).scenario;
    let (planner, query, shape) = (planner(row, scenario.version()), query(row), scenario.shape());
    let hierarchy = shape.hierarchy(planner.version);
    planner.items(
        &hierarchy,
        query,
        &planner.plan(&hierarchy, query),
        Width::new(shape.columns(), shape.checks),
    )
}

/// The source of the planner's `memory/sizes.rs`.
pub fn planner_sizes() -> String {
    const PAGE: f64 = 4096.0;
    /// With fewer, what the heap happens to keep is most of a query's faults.
    const TELLING_FAULTS: f64 = 200.0;
    let recorded: Vec<Value> =
        rows(&file("planning/time")).into_iter().filter(|row| row["planner_bytes"].is_number()).collect();
    let constant =
        |name: &str, about: &str, fields: Option<&[&str]>, bytes: &dyn Fn(&Value) -> Option<f64>| {
            let used = |row: &Value| {
                items(row)
                    .named()
                    .into_iter()
                    .filter(|(name, _)| fields.is_none_or(|fields| fields.contains(name)))
            };
            let observation = |row: &Value| Some((used(row).map(|(_, count)| count).collect(), bytes(row)?));
            let sizes = least_squares(&recorded.iter().filter_map(observation).collect::<Vec<_>>());
            let sizes = used(&recorded[0]).zip(sizes).filter(|(_, size)| *size > 0.0);
            let lines: String = sizes
                .map(|((field, _), size)| {
                    format!("    {field}: {:.2},\n", if size > 100.0 { size.round() } else { size })
                })
                .collect();
            format!(
                "\n/// {about}\n#[rustfmt::skip]\n#[allow(clippy::needless_update)]\n\
             pub(super) const {name}: Items = Items {{\n{lines}    ..Items::NONE\n}};\n"
            )
        };
    let executor = |row: &Value| {
        let faults = number(&row["query_faults"]) - number(&row["planning_faults"]);
        (is_serial(row) && faults > TELLING_FAULTS).then_some(PAGE * faults + Memory::EXECUTOR_BYTES_KEPT)
    };
    [
        "//! Generated by `UPDATE=1 cargo test -p pgcliff-proof`, from truth/planning/time.json.\n\nuse super::{Items, Term};\n".to_owned(),
        constant("PLANNER", "The bytes of each item, as EXPLAIN (MEMORY) counts them.", None, &|row| {
            is_serial(row).then(|| number(&row["planner_bytes"]))
        }),
        constant(
            "EXECUTOR",
            "The bytes that the executor touches for each, going by its page faults.",
            Some(&["scans", "index_scans", "scanned_columns"]),
            &executor,
        ),
        constant(
            "CACHES",
            "The bytes that a new connection touches for each beside the planner's, going by its page faults.",
            Some(&["queries", "tables", "indexes", "columns", "constraints", "bounds"]),
            &|row| Some(PAGE * number(&row["first_planning_faults"]) - number(&row["planner_bytes"])),
        ),
        crate::refit_queries::term_sizes(),
    ]
    .concat()
}

/// The source of `planning/weights.rs`.
pub fn planning_weights() -> String {
    let all = [rows(&file("planning/point-query")), rows(&file("planning/by-version"))].concat();
    let mut source = "//! Generated by `UPDATE=1 cargo test -p pgcliff-proof`, from the recordings in truth/planning.\n\n\
        /// For a version, whether it is declarative and whether it is pruned: the instructions for each of `terms`.\n\
        #[rustfmt::skip]\npub const WEIGHTS: &[(&str, bool, bool, [f32; 7])] = &[\n"
        .to_owned();
    for (version, declarative, pruned) in Version::ALL
        .into_iter()
        .flat_map(|v| [(v, false, true), (v, false, false), (v, true, true), (v, true, false)])
    {
        let matches = |row: &&Value| {
            major(row) == version.name()
                && (row["layout"] == "range") == declarative
                && (row["query"] != "unpruned") == pruned
        };
        let observation = |row: &Value| {
            let (work, total) = (plan(row), number(&row["instructions"]));
            let mut terms = planning::terms(&work);
            // Array slots show only where few tables are opened. Elsewhere they are just the tables again.
            terms[5] *= f64::from(declarative && pruned && version >= Version::V12);
            (terms.into(), total - planning::list_instructions(&work).iter().sum::<f64>())
        };
        let data: Vec<Observation> = all.iter().filter(matches).map(observation).collect();
        if !data.is_empty() {
            let weights: Vec<String> = least_squares(&data)
                .iter()
                .map(|weight| format!("{:.1}", if *weight > 100.0 { weight.round() } else { *weight }))
                .collect();
            source += &format!("    (\"{version}\", {declarative}, {pruned}, [{}]),\n", weights.join(", "));
        }
    }
    source + "];\n"
}
