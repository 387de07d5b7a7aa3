//! SET, RESET and `set_config`, for the few settings that are kept.

use pgcliff_catalog::parsed::Setting;
use pgcliff_catalog::{Command, Name};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::tree::{Tree, identifier};
use super::values::string;

/// The units of time, each in milliseconds.
const UNITS: [(&str, f64); 7] =
    [("", 1.0), ("us", 1e-3), ("ms", 1.0), ("s", 1e3), ("min", 6e4), ("h", 3.6e6), ("d", 8.64e7)];

/// `parse_int`. None if the server would refuse it.
fn milliseconds(value: &str) -> Option<u32> {
    let (number, unit) = value.split_at(value.trim_end().trim_end_matches(char::is_alphabetic).len());
    let (_, size) = UNITS.iter().find(|(name, _)| *name == unit.trim())?;
    let ms = (number.trim().parse::<f64>().ok()? * size).round_ties_even();
    (0.0..=f64::from(i32::MAX)).contains(&ms).then_some(ms as u32)
}

fn set(name: &str, values: Vec<Name>, local: bool) -> Option<Command> {
    let timeout = match &*name.to_ascii_lowercase() {
        "lock_timeout" => Setting::LockTimeout,
        "statement_timeout" => Setting::StatementTimeout,
        _ => return Some(Command::Set { setting: setting(name, values)?, local }),
    };
    Some(match values.last().map_or(Some(0), |value| milliseconds(value)) {
        Some(ms) => Command::Set { setting: timeout(ms), local },
        None => Command::Refused(format!("{name} takes a time such as '5s' or '200ms'")),
    })
}

/// `values` is empty for the default.
fn setting(name: &str, mut values: Vec<Name>) -> Option<Setting> {
    match &*name.to_ascii_lowercase() {
        "search_path" if values.is_empty() => Some(Setting::SearchPath(vec!["public".into()])),
        "search_path" => {
            values.retain(|name| !["", "$user", "pg_catalog", "pg_temp"].contains(&&**name));
            Some(Setting::SearchPath(values))
        }
        "timezone" => Some(Setting::TimeZone(values.pop())),
        "default_tablespace" => Some(Setting::Tablespace(values.pop())),
        "default_table_access_method" => Some(Setting::AccessMethod(values.pop())),
        _ => None,
    }
}

/// An interval, which only a time zone can be, becomes a number of hours.
fn value(node: &SyntaxNode) -> Option<Name> {
    match node.kind() {
        LITERAL if node.has(DEFAULT_KW) => None,
        LITERAL => Some(string(node).map_or_else(|| node.name(), Name::from)),
        CONFIG_VALUE_NAME => Some(node.name()),
        PREFIX_EXPR => Some(node.words().replace(' ', "").into()),
        CAST_EXPR => {
            let interval = string(&node.child(LITERAL)?)?;
            let (hours, minutes) = interval.split_once(':').unwrap_or((&interval, "0"));
            let (hours, minutes) = (hours.parse::<f64>().ok()?, minutes.parse::<f64>().ok()?);
            Some((hours + (minutes / 60.0).copysign(hours)).to_string().into())
        }
        _ => None,
    }
}

fn set_config(call: SyntaxNode) -> Option<Command> {
    let arguments: Vec<SyntaxNode> = call.child(ARG_LIST)?.all(ARG).collect();
    let ([name, text, local], "set_config") = (&arguments[..], &*call.first_child()?.name()) else {
        return None;
    };
    let (name, text) = (string(name)?, string(text)?);
    let values = if name.eq_ignore_ascii_case("search_path") {
        text.split(',').map(|schema| identifier(schema.trim())).collect()
    } else {
        vec![text.into()]
    };
    set(&name, values, &*local.name() == "true")
}

pub(super) fn settings(node: &SyntaxNode) -> Option<Command> {
    if node.kind() == SELECT {
        let calls: Vec<Command> = node.within(CALL_EXPR).filter_map(set_config).collect();
        return (!calls.is_empty()).then_some(Command::Sequence(calls));
    }
    let local = node.has(LOCAL_SCOPE);
    let target = node.last_child()?;
    let values = |list: &SyntaxNode| list.children().filter_map(|item| value(&item)).collect();
    match target.kind() {
        ALL => Some(Command::Set { setting: Setting::All, local }),
        SET_TIME_ZONE | RESET_TIME_ZONE => set("timezone", values(&target), local),
        SET_SCHEMA_VALUE => set("search_path", values(&target), local),
        SET_CONFIG => set(&target.first_child()?.words(), values(&target.child(TO_CONFIG_VALUE)?), local),
        _ => set(&target.words(), Vec::new(), local),
    }
}
