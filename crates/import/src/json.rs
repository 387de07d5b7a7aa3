//! What `pgcliff import --json` and `pgcliff trace --json` print.

use pgcliff_lab::Severity;
use pgcliff_lab::model::Advice;
use pgcliff_lab::model::export::json_advice;
use pgcliff_lab::model::system::{Concern, Milestone, SettingChange, Standing, SystemReport};
use pgcliff_lab::schema::{Finding, SchemaReport, Traced, TreeSummary};
use serde_json::{Value, json};

use crate::audit::{Audit, Task};
use crate::migration::{self, Trace};
use crate::workload::{Entry, Measure, Review, Rewrite};

/// A number where it is one, as in `pg_settings`.
fn setting_value(text: &str) -> Value {
    text.parse::<u64>().map_or_else(|_| json!(text), |number| json!(number))
}

pub(crate) fn settings(report: &SystemReport) -> Value {
    let advises = |concern: &Concern, setting: &SettingChange| {
        let mut changes = concern.advice.iter().filter_map(|advice| advice.change.as_ref());
        changes.any(|change| change.key == setting.change.key)
    };
    let setting = |setting: &SettingChange| {
        // A finding that asks for no setting can still be cleared by the values that others ask for.
        let is_its_doing = |concern: &&Concern| {
            advises(concern, setting) || !report.settings.iter().any(|other| advises(concern, other))
        };
        let cleared = report.concerns.iter().filter(|concern| concern.with_settings == Some(Severity::Ok));
        json!({
            "name": setting.name,
            "value": setting_value(&setting.change.value),
            "now": setting.now.as_deref().map(setting_value),
            "restart": setting.restart,
            "shared_memory_bytes": setting.change.shared_memory_bytes,
            "why": setting.why,
            "clears": cleared.filter(is_its_doing).map(Concern::id).collect::<Value>(),
        })
    };
    report.settings.iter().map(setting).collect()
}

/// As version 0.1 had it.
fn finding(finding: &Finding) -> Value {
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
}

pub(crate) fn findings(report: &SystemReport) -> Value {
    let in_full = |concern: &Concern| {
        let (mut object, origin) = (finding(&concern.finding), concern.origins.first());
        object["id"] = json!(concern.id());
        object["cause"] = json!(concern.cause);
        object["remedies"] = concern.advice.iter().map(json_advice).collect();
        object["file"] = json!(origin.map(|origin| &origin.file));
        object["line"] = json!(origin.map(|origin| origin.line));
        object["with_settings"] = json!(concern.with_settings.map(Severity::name));
        let (standing, reason) = match &concern.standing {
            Standing::New => (Some("new"), None),
            Standing::Worse(how) => (Some("worse"), Some(how)),
            Standing::Known => (Some("known"), None),
            Standing::Accepted(reason) => (Some("accepted"), Some(reason)),
            _ => (None, None),
        };
        (object["standing"], object["standing_reason"]) = (json!(standing), json!(reason));
        object
    };
    report.concerns.iter().map(in_full).collect()
}

fn milestone(milestone: &Milestone) -> Value {
    json!({
        "partitions": milestone.partitions,
        "date": milestone.date,
        "severity": milestone.severity.name(),
        "cause": milestone.cause,
        "text": milestone.label,
        "lab": milestone.lab,
        "link": milestone.link,
    })
}

pub fn system(report: &SystemReport) -> Value {
    let mut object = schema(&report.clone().into());
    object["findings"] = findings(report);
    for (number, tree) in report.trees.iter().enumerate() {
        let forecast = report.forecasts.iter().find(|forecast| forecast.table.0 == tree.oid);
        object["trees"][number]["cliffs"] =
            forecast.map(|forecast| forecast.milestones.iter().map(milestone).collect::<Value>()).into();
        object["trees"][number]["most_leaves"] = json!(forecast.and_then(|forecast| forecast.most_leaves));
    }
    let source = &report.source;
    object["notes"] = source.warnings.iter().chain(&report.notes).cloned().collect();
    object["warnings"] = json!(source.warnings);
    object["pg"] = json!(report.version.name());
    object["pg_reason"] = json!(source.version_reason);
    object["files"] = json!(source.files);
    object["database"] = json!(source.database);
    object["other_databases"] = json!(source.other_databases);
    object["complete"] = json!(source.gaps.is_empty());
    object["gaps"] = json!(source.gaps);
    object["severity"] = json!(report.outcome().name());
    object["not_examined"] = json!(report.unexamined);
    object["settings"] = settings(report);
    object
}

pub(crate) fn metrics(measures: &[Measure]) -> Value {
    let figure = |Measure { metric, figure, range }: &Measure| {
        let value =
            if figure.value.fract() == 0.0 { json!(figure.value as u64) } else { json!(figure.value) };
        let mut object = json!({"value": value, "unit": metric.unit_name, "basis": figure.basis.name()});
        if let Some((low, high)) = range {
            (object["low"], object["high"]) = (json!(low), json!(high));
        }
        (metric.key.to_owned(), object)
    };
    Value::Object(measures.iter().map(figure).collect())
}

fn query(entry: &Entry) -> Value {
    let rewrite = |rewrite: &Rewrite| {
        json!({
            "sql": rewrite.sql,
            "change_of_meaning": rewrite.change_of_meaning,
            "severity": rewrite.outcome.name(),
            "metrics": metrics(&rewrite.measures),
        })
    };
    json!({
        "file": entry.query.file,
        "line": entry.query.line,
        "sql": entry.query.sql,
        "ok": entry.error.is_none(),
        "error": entry.error,
        "calls": entry.query.calls,
        "severity": entry.outcome.name(),
        "why": entry.why,
        "advice": entry.advice.iter().map(Advice::paragraph).collect::<Vec<_>>().join(" "),
        "partitions": entry.partitions_total,
        "metrics": metrics(&entry.measures),
        "rewrites": entry.rewrites.iter().map(rewrite).collect::<Value>(),
    })
}

/// [`system`], with the verdicts on its queries.
pub fn system_and_queries(report: &SystemReport, review: &Review) -> Value {
    let mut object = system(report);
    object["queries"] = review.entries().iter().map(query).collect();
    for (rank, place) in review.ranking().into_iter().enumerate() {
        object["queries"][place]["rank"] = json!(rank + 1);
    }
    let connection = review.connection().map(|connection| {
        let measures = connection.metrics().map(|(metric, figure)| Measure { metric, figure, range: None });
        metrics(&measures.collect::<Vec<_>>())
    });
    object["connection"] = connection.into();
    let rate = review.lock_rate().map(|rate| rate.per_second);
    object["shared_locks_per_second"] =
        rate.map(|rate| json!({"value": rate.value, "unit": "locks/s", "basis": rate.basis.name()})).into();
    object
}

/// The part of [`system`] that version 0.1 had.
pub fn schema(report: &SchemaReport) -> Value {
    let tree = |tree: &TreeSummary| {
        json!({
            "table": tree.name,
            "strategy": tree.strategy,
            "leaves": tree.leaves,
            "depth": tree.depth,
            "indexes": tree.indexes,
            "link": tree.link,
        })
    };
    json!({
        "counts": report.counts,
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "trees": report.trees.iter().map(tree).collect::<Value>(),
        "skipped": report.skipped,
        "notes": report.notes,
    })
}

pub(crate) fn statement(traced: &Traced) -> Value {
    let mut object = json!({"line": traced.line, "sql": traced.sql, "ok": traced.error.is_none(), "counters": Value::from_iter(traced.named())});
    if let Some((message, line, column)) = &traced.error {
        object["error"] = json!(format!("line {line}, column {column}: {message}"));
    }
    object
}

/// The part of [`effects`] that version 0.1 had.
pub fn trace(statements: &[Traced]) -> Value {
    json!({"statements": statements.iter().map(statement).collect::<Value>()})
}

pub fn effects(trace: &Trace) -> Value {
    json!({"statements": migration::json::statements(trace), "notes": trace.notes})
}

impl Audit {
    /// [`system_and_queries`], with the migration's statements and the things to do.
    pub fn json(&self) -> Value {
        let task = |task: &Task| {
            let ids: Value = task.concerns.iter().map(|concern| concern.id()).collect();
            json!({"cause": task.concerns[0].cause, "title": task.title, "severity": task.severity.name(), "findings": ids})
        };
        let mut object = system_and_queries(&self.report, &self.review);
        object["migration"] = migration::json::statements(&self.trace);
        object["migration_notes"] = json!(self.trace.notes);
        object["tasks"] = self.tasks(true).iter().map(task).collect();
        object
    }
}
