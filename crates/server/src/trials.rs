//! What a calibration times: statements on small shapes, chosen so that each unit cost shows alone.

use std::ops::Range;
use std::time::Duration;

use pgcliff_catalog::{Patches, Rows, Version};
use pgcliff_lab::costs::{Cost, TRUNCATE, TRUNCATE_TABLE};
use pgcliff_lab::model::script::{SCHEMA, Step};
use pgcliff_lab::model::{Inputs, Scenario};
use pgcliff_lab::suite::planning::Span;
use pgcliff_lab::suite::shared::sql::shape;
use pgcliff_lab::suite::{planning, restore, upserts};

use crate::error::Result;
use crate::session::{Session, renamed};

/// What each shape below changes.
const PLAIN: &str = "tables=1&partitions=2&indexes=1&not_null=1&checks=0&foreign_keys=0";
const UPSERTS: [&str; 11] = [
    "depth=1",
    "indexes=12",
    "depth=4&indexes=4&not_null=10&checks=1",
    "depth=2&indexes=16",
    "indexes=32&statement=no_target",
    "not_null=150",
    "checks=12",
    "partitions=16&leaves_touched=16",
    "partitions=6&leaves_touched=6&indexes=3&not_null=20&checks=2",
    "statement=do_update",
    "partitions=12&leaves_touched=12&indexes=2&statement=do_update",
];
/// These are timed phase by phase.
const RESTORES_BY_PHASE: [&str; 2] =
    ["partitions=6&indexes=3&foreign_keys=1", "partitions=4&indexes=3&nullable=60"];
/// In these a cost is spread over several phases.
const RESTORES: [&str; 5] = [
    "partitions=1&checks=30",
    "partitions=1&not_null=40",
    "partitions=1&not_null=120",
    "partitions=5&indexes=0&nullable=1",
    "partitions=4&depth=2&indexes=2&local_indexes=1&not_null=10&checks=1&foreign_keys=1",
];
const PLANNED: &str = "indexes=3&not_null=8&checks=1";
/// Mostly the round trip; within the CPU's caches; a little beyond them; and well beyond.
const PARTITIONS_PLANNED: [u64; 4] = [2, 40, 200, 600];
/// A backend's table of local locks never shrinks, and every commit walks it. So a query on more than this
/// would slow the other trials, and is made only on a connection of its own.
const PARTITIONS_PLANNED_AMONG_OTHERS: u64 = 200;
/// The first run fills the caches, and the second grows the heap.
const RUNS_TO_SETTLE: usize = 2;
const TRUNCATED: u64 = 8;
/// The heap, the primary key, the TOAST table and its index.
const FILES_OF_A_TABLE: u64 = 4;
/// The partitions of the table that further ones are attached to.
const SIBLINGS: u64 = 500;
const ATTACHED: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Model {
    Upserts,
    Restore,
    Instruction,
    Planning,
    RowWork,
    Truncate { instructions: f64, files: f64 },
}

enum Work {
    Repeat {
        sql: String,
        prepared: bool,
    },
    Once(Vec<Step>),
    /// The steps of each round.
    InTurn(Vec<Vec<Step>>),
    Plan {
        sql: String,
        span: Span,
    },
}

/// The statements of one phase of a restore, and its counts.
type Phase = (Vec<Step>, Vec<f64>);

pub struct Trial {
    work: Work,
    /// The counts that its microseconds are fitted to. None for work that only prepares or tidies.
    pub counts: Option<(Model, Vec<f64>)>,
}

impl Trial {
    fn once(steps: Vec<Step>, counts: Option<Vec<f64>>) -> Trial {
        Trial { work: Work::Once(steps), counts: counts.map(|counts| (Model::Restore, counts)) }
    }

    pub fn of(sql: String, counts: Option<(Model, Vec<f64>)>) -> Trial {
        Trial { work: Work::Once(vec![Step::Run(sql)]), counts }
    }

    /// A statement that can be repeated is, for `slice`.
    pub fn microseconds(&self, session: &mut Session, round: usize, slice: Duration) -> Result<f64> {
        match &self.work {
            Work::Repeat { sql, prepared } => session.time(sql, *prepared, slice),
            Work::Once(steps) => Ok(session.run(steps)?.as_secs_f64() * 1e6),
            Work::InTurn(rounds) => Ok(session.run(&rounds[round])?.as_secs_f64() * 1e6),
            Work::Plan { sql, span } => session.apart(|session| match span {
                Span::FirstPlanning => session.planning_time(sql, 0),
                Span::Planning => session.planning_time(sql, RUNS_TO_SETTLE),
                _ => {
                    // `time` makes one run of its own first.
                    session.run(&vec![Step::Run(sql.clone()); RUNS_TO_SETTLE - 1])?;
                    session.time(sql, false, slice / 4)
                }
            }),
        }
    }
}

fn scenario(session: &Session, lab: &str, query: &str) -> Result<Scenario> {
    session.parse_link(&format!("{lab}?{PLAIN}&{query}"))
}

fn build(session: &mut Session, steps: Vec<Step>, name: &str) -> Result<()> {
    let steps = session.spell_out(&[steps], name)?.concat();
    session.run(&steps).map(drop)
}

/// Fills `pg_constraint` until scanning it is most of an ATTACH, with the rows that large schemas have.
/// It is not vacuumed: all-visible pages scan in half the time, and a restore's pages are not so.
fn pad(session: &mut Session) -> Result<()> {
    let rows = if session.version >= Version::V18 { "not_null=400" } else { "checks=100" };
    let [tables, ..] =
        shape::restore(&scenario(session, "restore", &format!("partitions=100&{rows}"))?.shape());
    build(session, tables, "padding")
}

fn upsert(session: &mut Session, query: &str, name: &str) -> Result<Trial> {
    let scenario = scenario(session, "upserts", query)?;
    let shape = scenario.shape();
    build(session, shape::build(&shape), name)?;
    let sql = upserts::statement(&scenario);
    Ok(Trial {
        work: Work::Repeat { sql: renamed(&sql, name), prepared: true },
        counts: Some((Model::Upserts, upserts::time_counts(&scenario.into()).into())),
    })
}

/// Builds a table, and gives it with a query on its last column.
fn planned(session: &mut Session, query: &str, name: &str) -> Result<(Inputs, String)> {
    let scenario = scenario(session, "planning", &format!("{query}&query=unpruned"))?;
    let shape = scenario.shape();
    build(session, shape::build(&shape), name)?;
    // A new connection has not got our search path.
    Ok((scenario.into(), format!("select * from {SCHEMA}.{name} where c{} = 1", shape.columns() - 1)))
}

fn instruction(session: &mut Session) -> Result<Trial> {
    let (inputs, sql) = planned(session, planning::REFERENCE_QUERY, "planned")?;
    let counts = vec![planning::instructions(&inputs) / 1e3];
    Ok(Trial { work: Work::Repeat { sql, prepared: false }, counts: Some((Model::Instruction, counts)) })
}

/// Its counts are the microseconds that an ordinary server spends on each group of costs.
fn planning_trial(inputs: &Inputs, sql: &str, span: Span) -> Trial {
    let terms = planning::time_terms(inputs, span);
    let microseconds = |group: &&[Cost]| {
        let own = terms.iter().filter(|(cost, _)| group.iter().any(|member| member.key == cost.key));
        own.map(|(cost, count)| cost.value * count).sum()
    };
    let work = Work::Plan { sql: sql.to_owned(), span };
    Trial { work, counts: Some((Model::Planning, planning::COST_GROUPS.iter().map(microseconds).collect())) }
}

fn plannings(session: &mut Session) -> Result<Vec<Trial>> {
    let can_reconnect = session.try_reconnecting();
    let mut trials = Vec::new();
    for partitions in
        PARTITIONS_PLANNED.into_iter().filter(|n| can_reconnect || *n <= PARTITIONS_PLANNED_AMONG_OTHERS)
    {
        let (inputs, sql) =
            planned(session, &format!("{PLANNED}&partitions={partitions}"), &format!("planned{partitions}"))?;
        let spans =
            [Span::Planning, Span::Query].into_iter().chain(can_reconnect.then_some(Span::FirstPlanning));
        trials.extend(spans.map(|span| planning_trial(&inputs, &sql, span)));
    }
    Ok(trials)
}

/// One TRUNCATE of plain tables with a row each. Without foreign keys it does not scan `pg_constraint`.
fn truncate(session: &mut Session) -> Result<[Trial; 2]> {
    let tables: Vec<String> = (0..TRUNCATED).map(|number| format!("truncated{number}")).collect();
    let each = |sql: fn(&String) -> String| tables.iter().map(sql).map(Step::Run).collect::<Vec<_>>();
    session.run(&each(|table| format!("create table {table} (id int primary key, note text)")))?;
    let instructions = TRUNCATE.value + TRUNCATE_TABLE.value * TRUNCATED as f64;
    let model = Model::Truncate { instructions, files: (TRUNCATED * FILES_OF_A_TABLE) as f64 };
    let work = Work::Once(vec![Step::Run(format!("truncate {}", tables.join(", ")))]);
    Ok([
        Trial::once(each(|table| format!("insert into {table} values (1, '')")), None),
        Trial { work, counts: Some((model, Vec::new())) },
    ])
}

/// The counts of each phase of a restore into this database as it is now, if each partition and each index
/// finds `siblings` more before it than its shape gives it.
fn phase_counts(session: &mut Session, scenario: &Scenario, siblings: u64) -> Result<[Vec<f64>; 5]> {
    let mut blueprint = scenario.blueprint();
    blueprint.shape.other_constraints =
        session.constraint_rows()?.saturating_sub(Rows::built_in(session.version).total());
    let (census, inventory) = (blueprint.census(session.version), blueprint.inventory());
    let bounds = blueprint.restore_bounds_read() + siblings * census.partitions;
    let index_siblings = blueprint.restore_index_siblings_read() + siblings * census.attached_indexes;
    Ok(census.restore(Patches::default()).map(|work| {
        let further = restore::further_counts(&census, &inventory, index_siblings, &work);
        [restore::time_counts(&census, bounds, &work).into(), further].concat()
    }))
}

/// Each phase that has statements with its counts, and then the trial that drops its tables.
fn phases(session: &mut Session, query: &str) -> Result<(Vec<Phase>, Trial)> {
    let scenario = scenario(session, "restore", query)?;
    let steps = session.spell_out(&shape::restore(scenario.blueprint()), "restored")?;
    let phases = steps.into_iter().zip(phase_counts(session, &scenario, 0)?);
    let drop = Trial::once(vec![Step::Run("drop table if exists restored, restored_dim".to_owned())], None);
    Ok((phases.filter(|(steps, _)| !steps.is_empty()).collect(), drop))
}

fn restore_by_phase(session: &mut Session, query: &str) -> Result<Vec<Trial>> {
    let (phases, drop) = phases(session, query)?;
    Ok(phases.into_iter().map(|(steps, counts)| Trial::once(steps, Some(counts))).chain([drop]).collect())
}

fn whole_restore(session: &mut Session, query: &str) -> Result<[Trial; 2]> {
    let (phases, drop) = phases(session, query)?;
    let (steps, counts): (Vec<_>, Vec<_>) = phases.into_iter().unzip();
    let total = (0..counts[0].len()).map(|term| counts.iter().map(|phase| phase[term]).sum()).collect();
    Ok([Trial::once(steps.concat(), Some(total)), drop])
}

/// The last index ATTACHes of a wide table's restore. None can be undone, so each round has some of its own.
fn late_index_attaches(session: &mut Session, rounds: usize) -> Result<[Trial; 2]> {
    // In a restore every one but the first follows another, which has warmed the caches.
    const EACH_ROUND: usize = 1 + ATTACHED as usize;
    let late = EACH_ROUND * rounds;
    let table = scenario(session, "restore", &format!("partitions={}&indexes=0", SIBLINGS as usize + late))?;
    build(session, shape::build(table.blueprint()), "indexed")?;
    let each = |sql: &str| {
        Step::Generate(format!(
            "select format('{sql}', inhrelid::regclass) from pg_inherits \
             where inhparent = 'indexed'::regclass order by inhrelid"
        ))
    };
    let parent = Step::Run("create index indexed_i on only indexed (id)".to_owned());
    session.run(&[parent, each("create index %1$s_i on %1$s (id)")])?;
    let attaches = session.spell(&each("alter index indexed_i attach partition %s_i"))?;
    let (early, late) = attaches.split_at(SIBLINGS as usize);
    session.run(early)?;

    let scenario = scenario(session, "restore", &format!("partitions={ATTACHED}"))?;
    // A slow server gets through fewer rounds, and then meets up to a fifth fewer siblings than this.
    let [_, _, _, counts, _] = phase_counts(session, &scenario, SIBLINGS + late.len() as u64 / 2)?;
    let in_turn = |part: Range<usize>| {
        Work::InTurn(late.chunks(EACH_ROUND).map(|own| own[part.clone()].into()).collect())
    };
    Ok([
        Trial { work: in_turn(0..1), counts: None },
        Trial { work: in_turn(1..EACH_ROUND), counts: Some((Model::Restore, counts)) },
    ])
}

/// The last ATTACHes of a wide table's restore.
fn late_attaches(session: &mut Session) -> Result<[Trial; 3]> {
    let wide = scenario(session, "restore", &format!("partitions={SIBLINGS}&indexes=0"))?;
    build(session, shape::build(&wide.shape()), "wide")?;
    let scenario = scenario(session, "restore", &format!("partitions={ATTACHED}&indexes=0"))?;
    let [_, counts, ..] = phase_counts(session, &scenario, SIBLINGS)?;
    let each = |numbers: std::ops::RangeInclusive<u64>, sql: &dyn Fn(u64) -> String| {
        numbers.map(|n| Step::Run(sql(n))).collect::<Vec<_>>()
    };
    let attach =
        |n| format!("alter table only wide attach partition late{n} for values from (-{}) to (-{n})", n + 1);
    // In a restore every ATTACH but the first follows another, which has invalidated the parent.
    let before = [each(0..=ATTACHED, &|n| format!("create table late{n} (like wide)")), each(0..=0, &attach)];
    Ok([
        Trial::once(before.concat(), None),
        Trial::once(each(1..=ATTACHED, &attach), Some(counts)),
        Trial::once(each(0..=ATTACHED, &|n| format!("drop table late{n}")), None),
    ])
}

/// Builds the tables that stay, and gives a round that can be run `rounds` times. It leaves the same tables as it found.
pub fn prepare(session: &mut Session, rounds: usize) -> Result<Vec<Trial>> {
    let mut trials = Vec::new();
    for (number, query) in UPSERTS.iter().enumerate() {
        trials.push(upsert(session, query, &format!("upserted{number}"))?);
    }
    session.plan_plainly()?;
    trials.push(instruction(session)?);
    trials.extend(plannings(session)?);
    trials.extend(truncate(session)?);
    trials.extend(crate::row_trials::prepare(session)?);
    pad(session)?;
    trials.extend(late_attaches(session)?);
    trials.extend(late_index_attaches(session, rounds)?);
    for query in RESTORES_BY_PHASE {
        trials.extend(restore_by_phase(session, query)?);
    }
    for query in RESTORES {
        trials.extend(whole_restore(session, query)?);
    }
    Ok(trials)
}
