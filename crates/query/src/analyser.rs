//! From a statement's text to its [`Analysis`].

use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::{Catalog, Name};
use pgcliff_sql::queries::{self, SyntaxKind, SyntaxNode, Tree};

use crate::Result;
use crate::analysis::{Analysis, Figure, NotUnderstood, Prepared, Purpose, StatementKind};
use crate::bind::{Binder, Statement, is_query};
use crate::caches::Touched;
use crate::doubt::{Doubt, Doubts, Guess};
use crate::explain::{self, Advice};
use crate::locks::OidSet;
use crate::plan::{Planner, Read};
use crate::prepared::Plans;
use crate::run::{Call, Run, Runs, scanned_indexes};
use crate::schema::Schema;
use crate::settings::{PlanCacheMode, Settings};

/// The words that a statement which is planned can start with.
const QUERY_WORDS: &str =
    "select insert update delete merge with values table explain prepare execute declare copy";
/// And those of all others, so that a misspelt SELECT is not passed over as one of them.
const OTHER_WORDS: &str = "abort alter analyse analyze begin call checkpoint close cluster comment commit create \
    deallocate discard do drop end fetch grant import listen load lock move notify reassign refresh reindex release \
    reset revoke rollback savepoint security set show start truncate unlisten vacuum";

/// Analyses queries on one schema. It keeps each table's sorted bounds, so make one and use it for all of them.
///
/// ```
/// # use std::rc::Rc;
/// # use pgcliff_catalog::{Catalog, Patches, Version};
/// use pgcliff_query::{Analyser, Settings};
/// use pgcliff_value::Clock;
///
/// let mut catalog = Catalog::new(Version::V18, Patches::default());
/// let schema = "CREATE TABLE log (day date) PARTITION BY RANGE (day);
///     CREATE TABLE log_2025 PARTITION OF log FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
///     CREATE TABLE log_2026 PARTITION OF log FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');";
/// pgcliff_import::trace(&mut catalog, schema.to_owned()).unwrap();
///
/// let settings = Settings::new(Version::V18, Clock::new("2026-12-25", "UTC").unwrap());
/// let mut analyser = Analyser::new(Rc::new(catalog), settings);
/// let analysis = analyser.analyse("SELECT * FROM log WHERE day = current_date").unwrap();
/// assert_eq!((analysis.partitions_planned.value, analysis.partitions_scanned.value), (2, 1));
/// ```
pub struct Analyser {
    pub(crate) schema: Schema,
    prepared: HashMap<Name, Statement>,
}

impl Analyser {
    pub fn new(catalog: Rc<Catalog>, settings: Settings) -> Analyser {
        Analyser { schema: Schema::new(catalog, settings), prepared: HashMap::new() }
    }

    pub fn settings(&self) -> &Settings {
        &self.schema.settings
    }

    /// Takes one statement. A PREPARE is also remembered, for the EXECUTEs that follow it.
    pub fn analyse(&mut self, sql: &str) -> Result<Analysis> {
        let (call, kind) = self.read(sql)?;
        let mut analysis = self.analyse_call(sql, &call)?;
        analysis.is_prepared |= kind == SyntaxKind::PREPARE;
        Ok(analysis)
    }

    pub(crate) fn read(&mut self, sql: &str) -> Result<(Call, SyntaxKind)> {
        let start = queries::statements(sql).first().map_or(0, |range| range.start);
        let first_word = sql[start..].split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let is_among = |words: &str| words.split(' ').any(|word| word.eq_ignore_ascii_case(first_word));
        if !is_among(QUERY_WORDS) && is_among(OTHER_WORDS) {
            return Err(not_a_query(start, first_word));
        }
        let node = queries::parse(sql)?;
        let call = self.call(sql, &node)?;
        if node.kind() == SyntaxKind::PREPARE {
            self.prepared.insert(node.find(SyntaxKind::PREPARED_STATEMENT)?.name(), call.statement.clone());
        }
        Ok((call, node.kind()))
    }

    fn call(&self, sql: &str, node: &SyntaxNode) -> Result<Call> {
        let binder = Binder::new(&self.schema, Some(sql));
        let inner = node.children().find(|child| {
            is_query(child) || matches!(child.kind(), SyntaxKind::EXECUTE | SyntaxKind::DECLARE)
        });
        let (query, declared) = match (node.kind(), inner) {
            _ if is_query(node) => (node.clone(), None),
            (SyntaxKind::EXPLAIN | SyntaxKind::DECLARE | SyntaxKind::COPY, Some(inner)) => {
                return self.call(sql, &inner);
            }
            (SyntaxKind::PREPARE, Some(inner)) => (inner, node.child(SyntaxKind::PARAM_LIST)),
            (SyntaxKind::EXECUTE, _) => {
                let name = node.find(SyntaxKind::PREPARED_STATEMENT_REF)?;
                let missing =
                    || name.failure(&format!("no statement \"{}\" was prepared before this", name.name()));
                let statement = self.prepared.get(&name.name()).ok_or_else(missing)?.clone();
                return Ok(Call {
                    arguments: binder.arguments(node, &statement.parameters)?,
                    statement,
                    is_written_here: false,
                });
            }
            _ => {
                let first_word = node.first_token().map(|token| token.text().to_owned()).unwrap_or_default();
                return Err(not_a_query(node.text_range().start().into(), &first_word));
            }
        };
        Ok(Call {
            statement: binder.statement(&query, declared)?,
            arguments: Vec::new(),
            is_written_here: true,
        })
    }

    pub(crate) fn is_forced_generic(&self) -> bool {
        self.schema.settings.plan_cache_mode == PlanCacheMode::ForceGenericPlan
    }

    fn analyse_call(&self, sql: &str, call: &Call) -> Result<Analysis> {
        let (schema, statement) = (&self.schema, &call.statement);
        let fresh = call.runs(schema, self.is_forced_generic(), true)?;
        let planner = &fresh.likely.planner;
        let has_checks = fresh
            .others
            .iter()
            .chain([&fresh.likely])
            .flat_map(|run| &run.planner.reads)
            .any(|read| read.scan.purpose == Purpose::ForeignKey);
        let differs = !self.is_forced_generic() && (!statement.parameters.is_empty() || has_checks);
        let generic = differs.then(|| call.runs(schema, true, false)).transpose()?;
        let generic = generic.as_ref().unwrap_or(&fresh);

        let mut doubts = Doubts::default();
        let all_runs = fresh.others.iter().chain([&fresh.likely]);
        all_runs.flat_map(|run| &run.planner.doubts.0).for_each(|doubt| doubts.add(doubt.clone()));
        let is_unbounded = doubts.0.iter().any(Doubt::is_unbounded);
        // A trigger runs only once the statement is planned and started.
        let may_plan_more =
            doubts.0.iter().any(|doubt| doubt.is_unbounded() && !matches!(doubt, Doubt::Triggers(_)));
        let partitions_planned = fresh.figure(|run| run.partitions_planned).unless(may_plan_more);
        let partitions_scanned = fresh.figure(|run| run.partitions_scanned).unless(may_plan_more);
        let relation_locks = fresh.figure(|run| run.planner.locks.count()).unless(is_unbounded);
        let is_guessed = planner.reads.iter().any(|read| !read.planned.undecided.is_empty());
        let shared = planner.locks.shared(schema, is_guessed);
        let others = fresh.others.iter().map(|run| run.planner.locks.shared(schema, is_guessed));
        let shared_locks = Figure::among(
            shared.value,
            others.chain([shared]).flat_map(|f| [f.low, f.high]).collect::<Vec<_>>(),
        );

        let mut assumptions = Vec::new();
        if is_guessed && doubts.0.iter().any(|doubt| matches!(doubt, Doubt::Values(_))) {
            assumptions.push(
                "A value that is not shown is taken to fall in a partition other than the default."
                    .to_owned(),
            );
        }
        if !shared.exact {
            assumptions.push(
                "Which locks fit the fast path depends on OIDs, taken to be as if the schema were new."
                    .to_owned(),
            );
        }
        if [partitions_planned, partitions_scanned, relation_locks]
            .iter()
            .all(|figure| figure.low == figure.high)
        {
            doubts.0.retain(Doubt::is_unbounded);
        } else if doubts.0.is_empty() {
            doubts.add(Doubt::Values("its tables".into()));
        }
        let text = call.is_written_here.then_some(sql);
        let tables = planner.reads.iter().filter(|read| read.tree.has_children() && !read.is_alternative);
        let version = schema.settings.version;
        let table = |read: &Read| {
            let planned = fresh.of_read(read, |read| read.planned.leaves.len() as u64);
            let scanned = fresh.of_read(read, |read| read.scanned(version).len() as u64);
            explain::table_read(planner, read, text.is_some(), planned, scanned)
        };
        // A statement without parameters has nothing but a generic plan.
        let has_generic_plan = schema.settings.plan_cache_mode != PlanCacheMode::ForceCustomPlan || !differs;
        Ok(Analysis {
            kind: statement.query.change.as_ref().map_or(StatementKind::Select, |change| change.kind),
            parameters: statement.parameters.len(),
            partitions_total: self.partitions_total(statement),
            partitions_planned,
            partitions_scanned,
            relation_locks,
            shared_locks: shared_locks.unless(is_unbounded),
            prepared: self.prepared(call, &fresh, generic, is_unbounded),
            doubts: doubts.0.iter().map(Doubt::words).collect(),
            assumptions,
            tables: tables.map(table).collect(),
            work: planner.work.clone(),
            generic_work: generic.likely.planner.work.clone(),
            locked: planner.locks.kept(),
            advice: self.advice(planner, text, partitions_planned.value),
            touched: Touched::of(planner, statement, false),
            touched_otherwise: fresh
                .others
                .iter()
                .map(|run| Touched::of(&run.planner, statement, false))
                .collect(),
            generic_touched: has_generic_plan.then(|| Touched::of(&generic.likely.planner, statement, true)),
            is_prepared: call.is_written_here && !statement.parameters.is_empty(),
        })
    }

    fn partitions_total(&self, statement: &Statement) -> u64 {
        let mut leaves = OidSet::default();
        for tree in statement.named.iter().map(|oid| self.schema.tree(*oid)) {
            if tree.has_children() || tree.nodes[0].is_partition {
                tree.leaves.iter().for_each(|leaf| _ = leaves.insert(*leaf));
            }
        }
        leaves.len()
    }

    fn prepared(&self, call: &Call, fresh: &Runs, generic: &Runs, is_unbounded: bool) -> Prepared {
        let settings = &self.schema.settings;
        let locks = |run: &Run| run.planner.locks.count();
        let sixth = if settings.plan_cache_mode == PlanCacheMode::Auto { generic } else { fresh };
        let plans = Plans {
            mode: settings.plan_cache_mode,
            has_parameters: !call.statement.parameters.is_empty(),
            has_limit: fresh.likely.planner.work.has_limit,
            custom_partitions: fresh.figure(|run| run.partitions_planned),
            generic_partitions: generic.likely.partitions_planned,
            custom_locks: locks(&fresh.likely),
            sixth_run_locks: locks(&sixth.likely),
            generic_tables: generic.likely.cached_tables,
        };
        let cached = |run: &Run, most| {
            run.cached_tables + run.planner.locks.views + scanned_indexes(run, settings.version, most)
        };
        let fewest = generic.figure(|run| run.cached_tables + run.planner.locks.views).low;
        let extremes = [fewest, generic.figure(|run| cached(run, usize::MAX)).high];
        Prepared {
            generic_tables_locked: generic.figure(|run| run.cached_tables).unless(is_unbounded),
            generic_locks: Figure::among(cached(&generic.likely, 1), extremes).unless(is_unbounded),
            generic_partitions_planned: generic.figure(|run| run.partitions_planned),
            sixth_run_locks: sixth.figure(locks).unless(is_unbounded),
            kept: plans.kept(),
            words: plans.words(),
        }
    }

    /// A rewrite is offered only if it is understood in its turn, and plans fewer partitions.
    fn advice(&self, planner: &Planner, sql: Option<&str>, partitions_planned: u64) -> Vec<Advice> {
        let helps = |rewritten: &str| {
            let call = self.call(rewritten, &queries::parse(rewritten).ok()?).ok()?;
            let run = call.run(&self.schema, Guess::Likely, self.is_forced_generic(), false).ok()?;
            (run.partitions_planned < partitions_planned).then_some(())
        };
        explain::advice(planner, sql, &|rewritten| helps(rewritten).is_some())
    }
}

fn not_a_query(offset: usize, first_word: &str) -> NotUnderstood {
    let word = first_word.to_ascii_uppercase();
    // These run queries, or route rows, that their text does not show.
    let hides_queries = ["CALL", "DO", "COPY", "REFRESH", "EXPLAIN"].contains(&&*word);
    let reason = if hides_queries {
        format!("what this {word} reads and writes is not examined")
    } else {
        format!("{word} is not a query")
    };
    NotUnderstood { offset, reason, is_query: hides_queries }
}
