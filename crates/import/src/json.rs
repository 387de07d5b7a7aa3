//! What `pgcliff import --json` and `pgcliff trace --json` print.

use pgcliff_lab::schema::{Finding, SchemaReport, Traced};
use serde_json::{Value, json};

pub fn schema(report: &SchemaReport) -> Value {
    let finding = |finding: &Finding| {
        json!({
            "lab": finding.lab,
            "severity": finding.severity.name(),
            "table": finding.table.as_ref().map(|(_, name)| name),
            "text": finding.text,
            "basis": finding.basis.name(),
            "distance": finding.distance,
            "advice": finding.advice,
            "link": finding.link,
        })
    };
    let trees = report.trees.iter().map(|t| json!({"table": t.name, "strategy": t.strategy, "leaves": t.leaves, "depth": t.depth, "indexes": t.indexes, "link": t.link}));
    json!({
        "counts": report.counts,
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "trees": trees.collect::<Value>(),
        "skipped": report.skipped,
        "notes": report.notes,
    })
}

pub fn trace(statements: &[Traced]) -> Value {
    let statement = |traced: &Traced| {
        let mut object = json!({"line": traced.line, "sql": traced.sql, "ok": traced.error.is_none(), "counters": Value::from_iter(traced.named())});
        if let Some((message, line, column)) = &traced.error {
            object["error"] = json!(format!("line {line}, column {column}: {message}"));
        }
        object
    };
    json!({"statements": statements.iter().map(statement).collect::<Value>()})
}
