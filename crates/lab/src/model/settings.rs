//! The user's settings under the server's own names: reading them, and saying which to change.

use super::judgement::{Advice, Change};
use super::param::Value;
use super::problem::Problem;
use super::report::Severity;
use super::scenario::Scenario;
use super::server::{SETTINGS, Setting};
use super::shape::PG;
use super::system::{Concern, SettingChange, Standing};
use crate::format::excerpt;

impl Change {
    /// Whether it is to one of the server's settings, and so leaves the schema and the workload alone.
    pub fn is_of_a_setting(&self) -> bool {
        Setting::of_key(&self.key).is_some()
    }
}

impl Scenario {
    /// The overview, with this scenario's version and settings and nothing else of it.
    #[must_use]
    pub fn settings_alone(&self) -> Scenario {
        Scenario::default().on_server(self)
    }

    /// This scenario with the version and the settings of `server`.
    #[must_use]
    pub fn on_server(&self, server: &Scenario) -> Scenario {
        let mut changed = self.with(PG, server.version());
        for Setting { param, .. } in &SETTINGS {
            changed.store(param.key, server.given(param.key).cloned().unwrap_or(Value::Unset));
        }
        changed
    }

    /// This scenario, with `source`'s value for the version and for each setting that `before` and `after` differ in.
    #[must_use]
    pub fn where_changed(&self, before: &Scenario, after: &Scenario, source: &Scenario) -> Scenario {
        let mut merged =
            if before.version() == after.version() { self.clone() } else { self.with(PG, source.version()) };
        for Setting { param, .. } in SETTINGS
            .iter()
            .filter(|setting| before.given(setting.param.key) != after.given(setting.param.key))
        {
            merged.store(param.key, source.given(param.key).cloned().unwrap_or(Value::Unset));
        }
        merged
    }

    /// Each setting under the server's name for it, with its value.
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        SETTINGS
            .iter()
            .map(|setting| ((setting.name)(self.version()), self.value(&setting.param).to_string()))
    }

    /// Whether any setting is not at its default.
    pub fn has_settings(&self) -> bool {
        SETTINGS.iter().any(|Setting { param, .. }| self.value(param) != self.default_of(param))
    }

    /// Whether a result on this version depends on the setting that the server calls `name`.
    pub fn reads_setting(&self, name: &str) -> bool {
        SETTINGS.iter().any(|setting| (setting.name)(self.version()).eq_ignore_ascii_case(name))
    }

    /// Sets a key from a line such as `max_locks_per_transaction = 256`. The version must be set first.
    pub fn configure(&mut self, assignment: &str) -> Result<(), Problem> {
        let refuse = |message| Problem { key: "set", message };
        let (name, value) = assignment.split_once('=').ok_or_else(|| {
            refuse(format!("A setting is NAME=VALUE, not \u{201C}{}\u{201D}.", excerpt(assignment)))
        })?;
        let (name, version) = (name.trim(), self.version());
        let is_named = |setting: &&Setting| {
            [(setting.name)(version), setting.param.key].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let setting = SETTINGS.iter().find(is_named).ok_or_else(|| {
            let known: Vec<&str> = SETTINGS.iter().map(|setting| (setting.name)(version)).collect();
            refuse(format!(
                "No result on {version} depends on \u{201C}{}\u{201D}. The settings that are read are {}.",
                excerpt(name),
                known.join(", ")
            ))
        })?;
        self.set_called(name, &setting.param, value.trim().trim_matches('\''))
    }

    /// One change for each setting that the advice on a warning names. Where values differ, the largest
    /// suits them all.
    pub fn settings_to_change(&self, concerns: &[Concern]) -> Vec<SettingChange> {
        let serious = concerns.iter().filter(|concern| {
            concern.finding.severity >= Severity::Warning
                && !matches!(concern.standing, Standing::Accepted(_))
        });
        let advice: Vec<&Advice> = serious.flat_map(|concern| &concern.advice).collect();
        let change_for = |setting: &Setting| {
            let param = &setting.param;
            let changes = advice.iter().filter_map(|advice| Some((*advice, advice.change.as_ref()?)));
            let (advice, change) = changes
                .filter(|(_, change)| change.key == param.key)
                .max_by_key(|(_, change)| change.value.parse::<u64>().ok())?;
            Some(SettingChange {
                name: (setting.name)(self.version()).to_owned(),
                change: change.clone(),
                now: Some(self.value(param)).filter(|now| *now != Value::Unset).map(|now| now.to_string()),
                restart: setting.needs_restart,
                why: advice.paragraph(),
                price: advice.price.clone(),
            })
        };
        SETTINGS.iter().filter_map(change_for).collect()
    }
}
