//! The connections lab beside recordings of `pg_backend_memory_contexts`, and of backends' private memory.

use serde_json::Value;

use super::group::Origin::{Fitted, Predicted};
use super::sources::RECORDED;
use super::target::within;
use super::{Group, Target};
use crate::data::*;

const TOLERATED_BYTES: f64 = 100e3;

fn link(row: &Value) -> String {
    let keys = ["partitions", "indexes", "not_null", "nullable", "checks", "leaves_touched", "prepared"];
    let keys = keys.map(|key| format!("{key}={}", row[key])).join("&");
    format!("connections?pg={}&tables=1&foreign_keys=0&{keys}", major(row))
}

/// One partition adds nothing to speak of, so such a backend gives the size of the process itself.
fn is_idle(row: &Value) -> bool {
    row["partitions"] == 1
}

pub(super) fn groups() -> Vec<Group> {
    let mut caches =
        Group::new("Connections: caches", RECORDED, Predicted, Target::Within(0.1, TOLERATED_BYTES));
    let mut plans = Group::new("Connections: prepared plans", RECORDED, Predicted, within(0.25));
    let mut peaks = Group::new("Connections: peak memory", RECORDED, Predicted, within(0.25));
    for row in rows(&file("connections/memory")) {
        let link = link(&row);
        caches.check(&link, "stock", &[("cache_bytes", &row["cache_bytes"])]);
        peaks.origin = if is_idle(&row) { Fitted } else { Predicted };
        peaks.check(&link, "stock", &[("peak_bytes", &row["peak_bytes"])]);
        if number(&row["prepared"]) > 0.0 {
            plans.check(&link, "stock", &[("plan_cache_bytes", &row["plan_cache_bytes"])]);
        }
    }
    vec![caches, plans, peaks]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_backend_is_the_mean_of_the_recorded_ones() {
        let idle: Vec<Value> = rows(&file("connections/memory")).into_iter().filter(is_idle).collect();
        let mean = idle.iter().map(|row| number(&row["peak_bytes"])).sum::<f64>() / idle.len() as f64;
        assert!((pgcliff_memory::caches::IDLE_BYTES as f64 / mean - 1.0).abs() < 0.005, "{mean}");
    }
}
