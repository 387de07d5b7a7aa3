//! The recordings and published figures in `truth/`, and running a lab on their scenarios.

use pgcliff_catalog::{Census, Version};
use pgcliff_lab::model::Inputs;
use pgcliff_lab::suite::{DIRECTORY, REGISTRY};
use pgcliff_lab::{Detail, Point};
use serde_json::Value;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../truth/", $name, ".json")))),*] };
}

const FILES: &[(&str, &str)] = files![
    "allocator/steps",
    "allocator/syscalls",
    "allocator/timing-noisy",
    "allocator/tunables",
    "allocator/variants",
    "ancestors/published",
    "ancestors/reparent",
    "ancestors/reparent_proposed",
    "ancestors/reparent_instructions",
    "ancestors/reparent_instructions_proposed",
    "ancestors/upsert_instructions",
    "ancestors/upsert_scans",
    "ancestors/upsert_scans_proposed",
    "btree/split-cost",
    "connections/memory",
    "constraints/attach_siblings",
    "constraints/list_comparisons",
    "constraints/operations",
    "constraints/operations_proposed",
    "constraints/ops_instructions",
    "constraints/published",
    "constraints/restore",
    "constraints/restore_proposed",
    "constraints/restore_time",
    "constraints/truncate",
    "constraints/truncate_instructions",
    "locks/row-work",
    "planning/by-version",
    "planning/fastpath",
    "planning/lock-table",
    "planning/point-query",
    "planning/queries",
    "planning/time",
    "writes/reads",
    "writes/wal",
];

pub(crate) fn file(name: &str) -> Value {
    FILES
        .iter()
        .find(|file| file.0 == name)
        .and_then(|file| serde_json::from_str(file.1).ok())
        .expect("every file is listed above, and is JSON")
}

pub(crate) fn list(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// A table's rows as objects, whether they were stored so or under a list of columns.
pub(crate) fn rows(table: &Value) -> Vec<Value> {
    let named = |row: &Value| {
        if row.is_object() {
            row.clone()
        } else {
            list(&table["columns"]).iter().map(text).zip(list(row).iter().cloned()).collect()
        }
    };
    list(&table["rows"]).iter().map(named).collect()
}

pub(crate) fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

/// The major version of `18.6`.
pub(crate) fn major(row: &Value) -> &str {
    text(&row["server"]).rsplit_once('.').map_or("", |parts| parts.0)
}

pub(crate) fn inputs(link: &str) -> Inputs {
    DIRECTORY.parse(link).strictly().expect("the data's scenarios are in range").0.into()
}

pub(crate) fn measure(link: &str, variant: &str) -> Point {
    let report = REGISTRY
        .run(inputs(&format!("{link}&variants={variant}")), Detail::Point)
        .expect("the scenario has been checked");
    report.point(variant).cloned().unwrap_or_default()
}

pub(crate) const PUBLISHED_RESTORE: &str =
    "restore?tables=323&partitions=100&indexes=1&not_null=26&other_constraints=11048";

pub(crate) fn published_census() -> Census {
    inputs(PUBLISHED_RESTORE).scenario.shape().census(Version::V18)
}

pub(crate) fn reparent_link(leaves: &Value, indexes: &Value) -> String {
    format!(
        "maintenance?tables=1&primary_key=false&not_null=0&checks=0&foreign_keys=0&partitions={leaves}&indexes={indexes}"
    )
}

/// The keys of the planning and lock recordings: indexes on the leaves alone.
pub(crate) fn leaf_shape(row: &Value) -> String {
    let fanouts: Vec<String> = list(&row["fanouts"]).iter().map(Value::to_string).collect();
    format!(
        "pg={}&fanouts={}&indexes=0&local_indexes={}&not_null=1&checks=0&foreign_keys=0",
        major(row),
        fanouts.join("x"),
        row["indexes_per_leaf"]
    )
}

pub(crate) fn planning_link(row: &Value) -> String {
    format!(
        "planning?{}&layout={}&query={}",
        leaf_shape(row),
        text(&row["layout"]),
        row["query"].as_str().unwrap_or("pruned")
    )
}

/// The link of a row of `planning/time`. Inheritance has its indexes on the leaves alone.
pub(crate) fn timed_planning_link(row: &Value) -> String {
    let fanouts: Vec<String> = list(&row["fanouts"]).iter().map(Value::to_string).collect();
    let indexes = if row["layout"] == "range" { "indexes" } else { "indexes=0&local_indexes" };
    format!(
        "planning?pg={}&fanouts={}&{indexes}={}&not_null={}&checks={}&foreign_keys=0&layout={}&query={}",
        major(row),
        fanouts.join("x"),
        row["indexes"],
        number(&row["table_columns"]) - 1.0,
        row["checks"],
        text(&row["layout"]),
        text(&row["query"])
    )
}

/// The link and the variant of a row of one of the allocator's files.
pub(crate) fn allocator_link(file: &Value, row: &Value) -> (String, &'static str) {
    let mut link = format!(
        "allocator?indexes=2&pg={}&protocol={}&partitions={}",
        major(row),
        text(&row["protocol"]),
        row["partitions"]
    );
    for (name, value) in file["malloc_environments"][text(&row["malloc"])].as_object().into_iter().flatten() {
        link +=
            &format!("&{}={value}", name.trim_start_matches("MALLOC_").trim_end_matches('_').to_lowercase());
    }
    match text(&row["variant"]) {
        "long_index_names" => (link + "&index_name_length=34", "stock"),
        "prewarmed" => (link + "&prewarmed=true", "stock"),
        "routine_outside_index_context" => (link, "static_routine"),
        _ => (link, "stock"),
    }
}
