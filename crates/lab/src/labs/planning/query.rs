//! The lab's verdict on one of the user's own queries.

use pgcliff_catalog::Version;
use pgcliff_planner::{Outline, Role};

use super::keys::*;
use super::price::MILLISECONDS;
use super::time::{Load, Span};
use super::{CAUSE, INFO, outline};
use crate::format::{Unit, bytes, counted, ms, percent, significant};
use crate::model::prelude::*;
use crate::model::system::Concern;
use crate::suite::queries::{Profile, Remark, SIXTH_RUN, custom_plans, levels_of, like_shape};

const SIXTH_RUN_MS: Metric =
    Metric::of("sixth_run_planning_ms", "Planning time of the sixth run", Unit::Milliseconds);
const CORES: Metric = Metric::count("planning_cores", "Cores that planning keeps busy", "cores");
pub const METRICS: &[Metric] = &[PLANNER_BYTES, PLANNING_MS, FIRST_PLANNING_MS, MS, SIXTH_RUN_MS, CORES];
pub const CHARTED: &Metric = &PLANNING_MS;

/// Chosen. No setting limits this memory, and every connection that runs the query takes it.
const MEMORY: Cause =
    Cause { name: "planner_memory", info: Some("64 MB"), warning: Some("256 MB"), critical: Some("1 GB") };
const BYTES: Limits = Limits { info: 64e6, warning: 256e6, critical: Some(1e9) };

fn time(inputs: &Inputs, outline: &Outline, span: Span) -> f64 {
    Load::of_outline(outline, inputs.version()).milliseconds(inputs, Machine::Ordinary, span)
}

pub fn planning_time(inputs: &Inputs, outline: &Outline) -> Figure {
    let basis = Basis::Fitted.within(outline::was_recorded(outline, inputs.version()));
    Figure { value: time(inputs, outline, Span::Planning), basis }
}

/// They are the lab's, which go by the time of the whole query.
pub fn cliffs(inputs: &Inputs, last: u64, outline_at: &dyn Fn(u64) -> Outline) -> Vec<Cliff> {
    let severity = |partitions| MILLISECONDS.severity(time(inputs, &outline_at(partitions), Span::Query));
    let named = |cliff: Cliff| Cliff { label: format!("{} a query", cliff.label), ..cliff };
    levels_of(&CAUSE, last, &severity).into_iter().map(named).collect()
}

pub fn measure(inputs: &Inputs, profile: &Profile, figures: &mut Figures) {
    let (version, outline) = (inputs.version(), &profile.outline);
    let (load, was_recorded) = (Load::of_outline(outline, version), outline::was_recorded(outline, version));
    figures.put(
        &PLANNER_BYTES,
        load.memory.planner_bytes.round(),
        profile.at_best(Basis::Modelled.within(was_recorded)),
    );
    let timed = profile.at_best(Basis::Fitted.within(was_recorded));
    for (metric, span) in Span::METRICS {
        figures.put(metric, load.milliseconds(inputs, Machine::Ordinary, span), timed);
    }
    if let Some(generic) = &profile.generic {
        // The five runs before it have read only their own partitions into the caches. No such run was recorded.
        figures.put(&SIXTH_RUN_MS, time(inputs, &generic.outline, Span::FirstPlanning), Basis::Extrapolated);
    }
    if let Some(calls) = profile.calls_per_second {
        figures.put(&CORES, calls * figures.value(&PLANNING_MS) / 1e3, Basis::Extrapolated);
    }
}

pub fn concerns(inputs: &Inputs, profile: &Profile, figures: &Figures) -> Vec<Concern> {
    let mut scenario = like_shape(&INFO, inputs, profile).with(VERSIONS, false);
    if profile.outline.largest().is_some_and(|table| table.grows) || profile.generic.is_some() {
        scenario = scenario.with(QUERY, Query::Unpruned);
    }
    let remarks = [on_time(inputs, profile, figures), on_memory(inputs, profile, figures)];
    let remarks = remarks.into_iter().chain(on_sixth_run(inputs, profile, figures));
    remarks.filter(|remark| remark.severity > Severity::Ok).map(|remark| remark.concern(&scenario)).collect()
}

fn on_time(inputs: &Inputs, profile: &Profile, figures: &Figures) -> Remark {
    let items = profile.outline.items();
    let mut text = format!(
        "It opens {} and {}, and takes about {} before it reads a row. Planning is {} of that, and takes {} on a \
         new connection",
        counted(items.tables, "table"),
        counted(items.indexes, "index"),
        ms(figures.value(&MS)),
        ms(figures.value(&PLANNING_MS)),
        ms(figures.value(&FIRST_PLANNING_MS))
    );
    match figures.get(&CORES).map(|cores| cores.value) {
        Some(cores) if cores >= 2.0 => {
            text += &format!("; at its rate of calls that is {} cores", significant(cores, 2))
        }
        Some(cores) if cores >= 0.01 => {
            text += &format!("; at its rate of calls that is {} of a core", percent(cores))
        }
        _ => {}
    }
    let is_forced_generic =
        inputs.scenario.get(server::PLAN_CACHE_MODE) == server::PlanCacheMode::ForceGenericPlan;
    let advice = if is_forced_generic && profile.has_parameters {
        Advice::new(
            "Prepare the statement, or leave force_generic_plan, under which no parameter prunes while it is planned.",
            "A prepared statement is planned once in each connection, but each run still locks every partition.",
        )
    } else if profile.outline.tables.iter().any(|table| table.opened > 1.0) {
        Advice::new(
            "Open fewer partitions: let it prune while it is planned, or use fewer and larger ones.",
            "Pruning asks for the bare partition key beside a constant. Merging partitions rewrites their rows.",
        )
    } else {
        Advice::new(
            "Prepare the statement, so that a plan is kept.",
            "A pooler has to support prepared statements.",
        )
    };
    Remark {
        cause: &CAUSE,
        topic: "",
        severity: MILLISECONDS.severity(figures.value(&MS)),
        basis: figures.basis(&MS),
        text: text + ".",
        advice: vec![advice],
    }
}

fn on_memory(inputs: &Inputs, profile: &Profile, figures: &Figures) -> Remark {
    let outline = &profile.outline;
    let changes_rows = outline.tables.iter().any(|table| table.role == Role::Changed);
    let (why, advice) = if outline.tables.iter().any(|table| table.joined_apart > 0.0) {
        let advice = Advice::new(
            "Set enable_partitionwise_join = off for this query.",
            "The tables are then joined whole, which can take longer to run.",
        );
        (
            " It plans its joins again for each partition, and each of those may take work_mem when it runs.",
            advice,
        )
    } else if changes_rows && inputs.version() < Version::V14 {
        let advice = Advice::new(
            "Name the partition key in its WHERE clause, or upgrade: from 14 on it is planned once.",
            "The application has to know the key of the rows that it changes.",
        );
        (" Before 14 the whole statement is planned again for each partition that it may change.", advice)
    } else {
        ("", Advice::new("Open fewer partitions, or name fewer columns.", "The query has to change."))
    };
    let used = figures.value(&PLANNER_BYTES);
    Remark {
        cause: &MEMORY,
        topic: "",
        severity: BYTES.severity(used),
        basis: figures.basis(&PLANNER_BYTES),
        text: format!(
            "Its planning takes about {} in each connection that runs it, which no setting limits.{why}",
            bytes(used)
        ),
        advice: vec![advice],
    }
}

/// It comes once in a connection's life, and its time is only extrapolated, so it is never a warning.
fn on_sixth_run(inputs: &Inputs, profile: &Profile, figures: &Figures) -> Option<Remark> {
    let (generic, time) = (profile.generic.as_ref()?, figures.get(&SIXTH_RUN_MS)?);
    let severity =
        if MILLISECONDS.severity(time.value) >= Severity::Warning { Severity::Info } else { Severity::Ok };
    let text = format!(
        "{} takes about {} and {} to plan, and {}.",
        profile.sixth_run(),
        ms(time.value),
        bytes(Load::of_outline(&generic.outline, inputs.version()).memory.planner_bytes),
        counted(generic.building_locks as f64, "relation lock")
    );
    let advice = custom_plans(inputs).into_iter().collect();
    Some(Remark { cause: &CAUSE, topic: SIXTH_RUN, severity, basis: time.basis, text, advice })
}
