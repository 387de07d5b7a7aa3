//! The findings in SARIF 2.1.0, for a code scanner to pin to files and lines.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pgcliff_lab::Severity;
use pgcliff_lab::model::system::{Concern, Origin, Standing};
use serde_json::{Value, json};

use super::{Audit, Task, title_of};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const UNSAFE_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// Beside the first.
const MOST_LOCATIONS: usize = 20;

/// Even in a plain message, braces mark placeholders and `[text](address)` is a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\]\\(")})
}

fn location(origin: &Origin) -> Value {
    let path = if origin.file.is_empty() { "-" } else { origin.file.trim_start_matches("./") };
    json!({"physicalLocation": {
        "artifactLocation": {"uri": utf8_percent_encode(path, UNSAFE_IN_A_PATH).to_string()},
        "region": {"startLine": origin.line.max(1)},
    }})
}

fn result(concern: &Concern) -> Value {
    let finding = &concern.finding;
    let text = format!(
        "{} ({}). {} {}",
        title_of(&concern.cause),
        Task::subject(concern),
        Task::words(concern),
        finding.advice
    );
    let level = match finding.severity {
        Severity::Critical => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Ok => "note",
    };
    let related = concern.origins.iter().enumerate().skip(1).take(MOST_LOCATIONS).map(|(number, origin)| {
        let mut related = location(origin);
        related["id"] = json!(number);
        related
    });
    let mut result = json!({
        "ruleId": concern.cause,
        "level": level,
        "message": message(text.trim_end()),
        "locations": concern.origins.iter().take(1).map(location).collect::<Value>(),
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": {"pgcliffFinding/v1": concern.id()},
        "properties": {"basis": finding.basis.name(), "link": finding.link},
    });
    match &concern.standing {
        Standing::New => result["baselineState"] = json!("new"),
        Standing::Worse(_) => result["baselineState"] = json!("updated"),
        Standing::Known => result["baselineState"] = json!("unchanged"),
        Standing::Accepted(reason) => {
            result["suppressions"] =
                json!([{"kind": "external", "status": "accepted", "justification": reason}]);
        }
        _ => {}
    }
    result
}

impl Audit {
    pub fn sarif(&self) -> Value {
        let mut causes: Vec<&str> = self.report.concerns.iter().map(|concern| &*concern.cause).collect();
        causes.sort_unstable();
        causes.dedup();
        let rule = |cause: &&str| json!({"id": cause, "shortDescription": message(title_of(cause))});
        let unexamined = self.report.unexamined.iter();
        let notifications = unexamined.map(
            |part| json!({"level": "note", "message": message(&format!("Not examined: {}", part.reason))}),
        );
        json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "pgcliff",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": causes.iter().map(rule).collect::<Value>(),
                }},
                "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications.collect::<Value>()}],
                "results": self.report.concerns.iter().map(result).collect::<Value>(),
            }],
        })
    }
}
