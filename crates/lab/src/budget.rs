//! How far off the cliffs are: in partitions, against a budget, and in days.

use crate::format::whole;
use crate::inputs::Inputs;
use crate::report::{Cliff, Panel, Severity};
use crate::spec::Spec;

/// The first value of `key` in the range at which `test` holds: by doubling, then by halving. A
/// test that flickers, as the allocator's does, gives the first edge that the doubling meets.
pub fn first_at(
    inputs: &Inputs,
    key: &str,
    (first, last): (u64, u64),
    test: &dyn Fn(&Inputs) -> bool,
) -> Option<u64> {
    let spec = inputs.scenario.spec()?;
    let holds = |x: u64| {
        let inputs = inputs.with(key, x);
        (spec.validate)(&inputs.scenario).is_ok() && test(&inputs)
    };
    let (mut low, mut high) = (first, first);
    while !holds(high) {
        if high >= last {
            return None;
        }
        (low, high) = (high + 1, high.saturating_mul(2).clamp(1, last));
    }
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}

/// Where along `key` each level of severity begins.
pub(crate) fn cliffs(inputs: &Inputs, spec: &Spec, key: &str, (mut first, last): (u64, u64)) -> Vec<Cliff> {
    let mut found: Vec<Cliff> = Vec::new();
    for (severity, label) in
        Severity::ALL[1..].iter().zip(spec.thresholds).filter(|(_, label)| !label.is_empty())
    {
        let Some(at) = first_at(inputs, key, (first, last), &|inputs| (spec.severity)(inputs) >= *severity)
        else {
            break;
        };
        found.retain(|cliff| cliff.at < at as f64);
        found.push(Cliff { at: at as f64, label: label.to_owned(), severity: *severity });
        first = at;
    }
    found
}

pub(crate) fn panel(inputs: &Inputs, spec: &Spec, cliffs: &[Cliff]) -> Option<Panel> {
    let (budget, scenario) = (spec.budget.as_ref()?, &inputs.scenario);
    let (limit, now, reach) = (
        scenario.optional("budget").unwrap_or(budget.default),
        scenario.whole("partitions"),
        spec.partitions[1],
    );
    let over = first_at(inputs, "partitions", (1, reach), &|inputs| !(budget.fits)(inputs, limit as f64));
    let text = match over {
        Some(1) => "Not even one partition fits the budget.".to_owned(),
        Some(over) => format!(
            "The largest count that fits the budget is {} partitions a table; there are {} now.",
            whole(over - 1),
            whole(now)
        ),
        None => format!("The budget holds up to {} partitions a table, where the search ends.", whole(reach)),
    };
    let limits =
        cliffs.iter().map(|cliff| (format!("{}: {}", cliff.severity.name(), cliff.label), cliff.at as u64));
    let mut limits: Vec<_> = limits.chain(over.map(|over| ("over budget".to_owned(), over))).collect();
    limits.sort_by_cached_key(|limit| limit.1 as i64);
    let when = |at: u64| {
        if at <= now {
            "already".to_owned()
        } else {
            inputs.date_in((at - now) as f64 * 365.0 / scenario.whole("growth") as f64)
        }
    };
    let rows = limits.into_iter().map(|(label, at)| vec![label, whole(at), when(at)]).collect();
    Some(
        Panel::table("Budget and growth", text, &["Limit", "Partitions", "Reached"], rows)
            .on(crate::Basis::Extrapolated),
    )
}
