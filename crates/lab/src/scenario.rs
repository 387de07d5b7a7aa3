//! A page with its parameters: all the state that a link holds.

use pgcliff_catalog::{Shape, Tree, Version};

use crate::params::{Param, SHAPE, VIEW, Value, parse_fanouts};
use crate::spec::{Metric, Page, Spec, Variant};

/// Bad input. The message names the key and what it takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub key: &'static str,
    pub message: String,
}

impl Problem {
    pub(crate) fn new(key: &'static str, allowed: &str) -> Problem {
        Problem { key, message: format!("`{key}` must be {allowed}.") }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

/// Enough of a user's text to recognise it in a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().filter(|c| !c.is_control() && *c != '`').take(40).collect();
    if text.chars().count() > 40 {
        shown.push('…');
    }
    shown
}

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub page: Page,
    /// Only the keys that were given.
    values: Vec<(&'static str, Value)>,
}

impl PartialEq for Scenario {
    fn eq(&self, other: &Scenario) -> bool {
        self.link() == other.link()
    }
}

impl Scenario {
    pub fn new(page: Page) -> Scenario {
        Scenario { page, values: Vec::new() }
    }

    pub fn spec(&self) -> Option<&'static Spec> {
        self.page.spec()
    }

    fn own_params(&self) -> &'static [Param] {
        self.spec().map_or(&[], |spec| spec.params)
    }

    /// The parameters that describe what is simulated.
    pub fn model_params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        SHAPE.iter().chain(self.own_params())
    }

    pub fn params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.model_params().chain(&VIEW)
    }

    pub fn param(&self, key: &str) -> Option<&'static Param> {
        self.params().find(|param| param.key == key)
    }

    /// Whether a parameter can change this lab's result as things stand.
    pub fn uses(&self, param: &Param) -> bool {
        let listed = self.spec().is_none_or(|spec| {
            param.key == "pg" || spec.shape_keys.contains(&param.key) || spec.params.contains(param)
        });
        listed && param.only_with.is_none_or(|(key, values)| values.contains(&self.text(key)))
    }

    pub(crate) fn given(&self, key: &str) -> Option<&Value> {
        self.values.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// A few defaults depend on the lab or on the version.
    fn default_text(&self, key: &str) -> &'static str {
        match (key, self.spec()) {
            ("x", Some(spec)) => spec.view[0],
            ("metric", Some(spec)) => spec.view[1],
            ("scale", Some(spec)) => spec.view[2],
            ("layout", _) if self.version() == Version::V9_6 => "inherit",
            ("max_locks", _) if self.version() >= Version::V19 => "128",
            _ => self.param(key).map_or("", |param| param.default),
        }
    }

    pub fn default_of(&self, param: &Param) -> Value {
        match self.default_text(param.key) {
            text if text == param.default => param.default_value(),
            text => param.parse(text).unwrap_or(Value::Unset),
        }
    }

    pub fn value(&self, param: &Param) -> Value {
        match (param.key, parse_fanouts(self.text("fanouts"))) {
            ("partitions", Some(fanouts)) => Value::Whole(fanouts.iter().product()),
            ("depth", Some(fanouts)) => Value::Whole(fanouts.len() as u64),
            _ => self.given(param.key).cloned().unwrap_or_else(|| self.default_of(param)),
        }
    }

    pub fn optional(&self, key: &str) -> Option<u64> {
        match (key, self.given(key)) {
            ("partitions" | "depth", _) if self.given("fanouts").is_some() => {
                self.value(self.param(key)?).to_string().parse().ok()
            }
            (_, Some(Value::Whole(n))) => Some(*n),
            _ => self.default_text(key).parse().ok(),
        }
    }

    pub fn whole(&self, key: &str) -> u64 {
        self.optional(key).unwrap_or(0)
    }

    pub fn text(&self, key: &str) -> &str {
        match self.given(key) {
            Some(Value::Text(text)) => text,
            _ => self.default_text(key),
        }
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.text(key) == "true"
    }

    pub fn version(&self) -> Version {
        Version::from_name(self.text("pg")).unwrap_or_default()
    }

    pub fn unset(&mut self, key: &str) {
        self.values.retain(|(name, _)| *name != key);
    }

    pub(crate) fn store(&mut self, key: &'static str, value: Value) {
        self.unset(key);
        if value != Value::Unset {
            self.values.push((key, value));
        }
    }

    /// Sets a key from text as a link has it. It does not check the keys against each other.
    pub fn set(&mut self, param: &'static Param, text: &str) -> Result<(), Problem> {
        let refuse = |allowed: String| {
            let given = if text.trim().is_empty() {
                "empty".to_owned()
            } else {
                format!("\u{201C}{}\u{201D}", excerpt(text))
            };
            Problem::new(param.key, &format!("{allowed}, not {given}"))
        };
        let names: Option<Vec<&str>> = self.spec().and_then(|spec| match param.key {
            "variants" => Some(spec.variants.iter().map(|variant| variant.key).collect()),
            "metric" => {
                Some(spec.metrics.iter().map(|metric| metric.key).filter(|key| *key != "digest").collect())
            }
            "x" | "controls" => Some(
                self.model_params()
                    .filter(|p| p.is_numeric() || param.key == "controls")
                    .map(|p| p.key)
                    .collect(),
            ),
            _ => None,
        });
        let is_list = matches!(param.key, "variants" | "controls");
        let allowed = || {
            names.as_ref().map_or_else(
                || param.allowed(),
                |names| format!("{} of {}", if is_list { "some" } else { "one" }, names.join(", ")),
            )
        };
        let value = param.parse(text).ok_or_else(|| refuse(allowed()))?;
        if let (Some(names), Value::Text(text)) = (&names, &value)
            && !text.split(if is_list { ',' } else { '\0' }).all(|name| names.contains(&name))
        {
            return Err(refuse(allowed()));
        }
        self.store(param.key, value);
        Ok(())
    }

    /// A copy with one number changed. Moving the tree's size gives up its explicit fan-outs.
    #[must_use]
    pub fn with(&self, key: &str, number: u64) -> Scenario {
        let mut changed = self.clone();
        if matches!(key, "partitions" | "depth") && self.given("fanouts").is_some() {
            changed.store("partitions", Value::Whole(self.whole("partitions")));
            changed.store("depth", Value::Whole(self.whole("depth")));
            changed.unset("fanouts");
        }
        if let Some(param) = self.param(key) {
            changed.store(param.key, Value::Whole(number));
        }
        changed
    }

    /// A copy with one key set from text. Text that the key does not take changes nothing.
    #[must_use]
    pub fn with_text(&self, key: &str, text: &str) -> Scenario {
        let mut changed = self.clone();
        match self.param(key) {
            Some(param) if changed.set(param, text).is_ok() => changed,
            _ => self.clone(),
        }
    }

    /// The same schema on another page.
    #[must_use]
    pub fn on_page(&self, page: Page) -> Scenario {
        let follows = |key: &str| key == "theme" || SHAPE.iter().any(|param| param.key == key);
        Scenario { page, values: self.values.iter().filter(|(key, _)| follows(key)).cloned().collect() }
    }

    pub fn validate(&self) -> Result<(), Problem> {
        self.spec().map_or(Ok(()), |spec| (spec.validate)(self))?;
        match self.pinned() {
            Some(pinned) => pinned.map(drop),
            None => Ok(()),
        }
    }

    pub fn shape(&self) -> Shape {
        let balanced =
            || Tree::Balanced { leaves: self.whole("partitions"), depth: self.whole("depth") as u32 };
        Shape {
            tables: self.whole("tables"),
            tree: parse_fanouts(self.text("fanouts")).map_or_else(balanced, Tree::Fanouts),
            indexes: self.whole("indexes"),
            primary_key: self.is_on("primary_key"),
            local_indexes: self.whole("local_indexes"),
            not_null: self.whole("not_null"),
            checks: self.whole("checks"),
            foreign_keys: self.whole("foreign_keys"),
            other_constraints: self.whole("other_constraints"),
        }
    }

    /// The variants to run, stock first.
    pub fn variants(&self) -> Vec<&'static Variant> {
        let chosen = self.text("variants");
        let wanted = |variant: &&Variant| {
            variant.key == "stock" || chosen.is_empty() || chosen.split(',').any(|key| key == variant.key)
        };
        self.spec().map_or(&[][..], |spec| spec.variants).iter().filter(wanted).collect()
    }

    pub fn metric(&self) -> Option<&'static Metric> {
        Some(self.spec()?.metric(self.text("metric")))
    }

    /// Whether these keys have these values, apart from the one on the x axis.
    pub(crate) fn matches(&self, values: &[(&str, u64)]) -> bool {
        values.iter().all(|(key, value)| *key == self.text("x") || self.whole(key) == *value)
    }
}
