//! A migration's statements in JSON.

use serde_json::{Value, json};

use super::effect::{BlockedQuery, Effect, TableName, Trace};
use super::safer::Safer;

fn statement(effect: &Effect) -> Value {
    let names = |tables: &[TableName]| tables.iter().map(TableName::to_string).collect::<Value>();
    let lock = |(table, mode): &(TableName, pgcliff_catalog::LockMode)| json!({"table": table.to_string(), "mode": mode.name()});
    let query =
        |query: &BlockedQuery| json!({"file": query.file, "line": query.line, "certain": query.is_certain});
    let advice = |safer: &Safer| format!("{}\n\n{}", safer.words, safer.sql()).trim_end().to_owned();
    let mut object = crate::json::statement(&effect.traced);
    object["file"] = json!(effect.file);
    object["locks"] = effect.locks.iter().map(lock).collect();
    object["scanned"] = names(&effect.scanned);
    object["rewritten"] = names(&effect.rewritten);
    object["severity"] = json!(effect.outcome.name());
    object["blocks"] = json!(effect.blocks.name());
    object["why"] = json!(effect.why());
    object["blocking_ms"] = effect
        .duration
        .map(|time| json!({"value": time.value, "unit": "ms", "basis": time.basis.name()}))
        .into();
    object["blocked_queries"] = effect.queries.iter().map(query).collect();
    object["advice"] = json!(effect.safer.as_ref().map(advice).unwrap_or_default());
    object["safer_sql"] = json!(effect.safer.as_ref().map(Safer::sql).filter(|sql| !sql.is_empty()));
    object["link"] = json!(effect.link);
    object
}

pub fn statements(trace: &Trace) -> Value {
    trace.effects.iter().map(statement).collect()
}
