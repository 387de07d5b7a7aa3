//! A place with its parameters: all the state that a link holds.

use std::ops::RangeInclusive;

use pgcliff_catalog::{Blueprint, Shape, Tree, Version};

use super::info::{DefaultChart, Info};
use super::judgement::Change;
use super::key::{Key, Typed};
use super::metric::Metric;
use super::param::{Kind, Param, Value};
use super::problem::Problem;
use super::server::{SETTINGS, Setting, VERSION_DEFAULTS};
use super::shape::*;
use super::variant::{Line, Variant, Variants};
use super::view::*;
use crate::format::excerpt;

/// What a link opens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Place {
    #[default]
    Overview,
    Import,
    Compare,
    Console,
    Accuracy,
    Lab(&'static Info),
}

impl Place {
    pub(crate) const TOOLS: [Place; 5] =
        [Place::Overview, Place::Import, Place::Compare, Place::Console, Place::Accuracy];

    /// Its name in a link.
    pub fn name(self) -> &'static str {
        match self {
            Place::Overview => "",
            Place::Import => "import",
            Place::Compare => "compare",
            Place::Console => "console",
            Place::Accuracy => "accuracy",
            Place::Lab(lab) => lab.name,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    place: Place,
    /// Only the keys that were given.
    given: Vec<(&'static str, Value)>,
}

impl PartialEq for Scenario {
    fn eq(&self, other: &Scenario) -> bool {
        self.link() == other.link()
    }
}

/// Which parameters there are.
impl Scenario {
    pub fn new(place: Place) -> Scenario {
        Scenario { place, given: Vec::new() }
    }

    pub(crate) fn from_parts(place: Place, given: Vec<(&'static str, Value)>) -> Scenario {
        Scenario { place, given }
    }

    pub(crate) fn into_given(self) -> Vec<(&'static str, Value)> {
        self.given
    }

    pub fn place(&self) -> Place {
        self.place
    }

    pub fn lab(&self) -> Option<&'static Info> {
        if let Place::Lab(lab) = self.place { Some(lab) } else { None }
    }

    pub(crate) fn own_params(&self) -> &'static [Param] {
        self.lab().map_or(&[], |lab| lab.params)
    }

    /// The parameters that describe what is simulated.
    pub fn model_params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        SHAPE.iter().chain(self.own_params())
    }

    /// The server's settings that are not among the lab's own keys. They only travel along.
    pub(super) fn carried_settings(&self) -> impl Iterator<Item = &'static Param> + use<> {
        let own = self.own_params();
        SETTINGS
            .iter()
            .map(|setting| &setting.param)
            .filter(|param| own.iter().all(|own| own.key != param.key))
    }

    /// The keys of a page that is no lab's.
    pub(super) fn page_params(&self) -> &'static [Param] {
        match self.place {
            Place::Overview => &super::map::KEYS,
            Place::Compare => &super::retention::KEYS,
            _ => &[],
        }
    }

    pub(crate) fn params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.model_params().chain(self.carried_settings()).chain(self.page_params().iter().chain(&VIEW))
    }

    /// The parameter that a link calls `name` here.
    pub fn param(&self, name: &str) -> Option<&'static Param> {
        self.params().find(|param| param.key == name)
    }

    /// Whether a parameter can change this lab's result as things stand.
    pub fn uses(&self, param: &Param) -> bool {
        let listed = self.lab().is_none_or(|lab| {
            param.key == PG.name() || lab.shape_keys.contains(&param.key) || lab.params.contains(param)
        });
        let chosen = |name| self.param(name).map(|other| self.value(other).to_string()).unwrap_or_default();
        listed && param.only_with.is_none_or(|(other, choices)| choices.contains(&&*chosen(other)))
    }
}

/// Reading.
impl Scenario {
    pub fn get<T: Typed>(&self, key: Key<T>) -> T {
        T::read(self.value(&key.param()))
    }

    pub fn value(&self, param: &Param) -> Value {
        let sizes_tree = [PARTITIONS.name(), DEPTH.name()].contains(&param.key);
        match if sizes_tree { self.get(FANOUTS) } else { None } {
            Some(fanouts) if param.key == DEPTH.name() => Value::Whole(fanouts.len() as u64),
            Some(fanouts) => Value::Whole(fanouts.iter().product()),
            None => self.given(param.key).cloned().unwrap_or_else(|| self.default_of(param)),
        }
    }

    /// The value of a numeric parameter, unless it is unset.
    pub(crate) fn number(&self, param: &Param) -> Option<u64> {
        Typed::read(self.value(param))
    }

    pub(crate) fn given(&self, name: &str) -> Option<&Value> {
        self.given.iter().find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    /// As in a link. A few defaults depend on the lab or on the version.
    pub(crate) fn default_text(&self, param: &Param) -> &'static str {
        if let Some(DefaultChart { x, metric, scale, .. }) = self.lab().map(|lab| &lab.chart) {
            let chart = [(X.name(), *x), (METRIC.name(), metric.key), (SCALE.name(), scale.name())];
            if let Some((_, default)) = chart.into_iter().find(|(name, _)| *name == param.key) {
                return default;
            }
        }
        let of_lab = self.lab().map_or(&[][..], |lab| lab.extras.version_defaults);
        let mut special = VERSION_DEFAULTS.iter().chain(of_lab).filter(|special| special.key == param.key);
        special
            .find(|special| special.versions.contains(&self.version()))
            .map_or(param.default, |special| special.default)
    }

    pub(crate) fn default_of(&self, param: &Param) -> Value {
        match self.default_text(param) {
            text if text == param.default => param.default_value(),
            text => param.parse(text).unwrap_or(Value::Unset),
        }
    }

    pub fn version(&self) -> Version {
        self.get(PG)
    }

    pub fn shape(&self) -> Shape {
        let balanced = || Tree::Balanced { leaves: self.get(PARTITIONS), depth: self.get(DEPTH) as u32 };
        Shape {
            tables: self.get(TABLES),
            tree: self.get(FANOUTS).map_or_else(balanced, Tree::Fanouts),
            indexes: self.get(INDEXES),
            primary_key: self.get(PRIMARY_KEY),
            local_indexes: self.get(LOCAL_INDEXES),
            not_null: self.get(NOT_NULL),
            checks: self.get(CHECKS),
            foreign_keys: self.get(FOREIGN_KEYS),
            other_constraints: self.get(OTHER_CONSTRAINTS),
        }
    }

    pub fn blueprint(&self) -> Blueprint {
        Blueprint::new(self.shape(), self.get(PLAIN_TABLES), self.get(NULLABLE))
    }

    /// The variants to run, stock first.
    pub fn variants(&self) -> Vec<&'static Variant> {
        let chosen = self.get(VARIANTS);
        let is_shown = |variant: &&Variant| {
            variant.is_stock() || chosen.is_empty() || chosen.split(',').any(|name| name == variant.key)
        };
        self.lab().iter().flat_map(|lab| lab.variants).filter(is_shown).collect()
    }

    /// Whether a variant's patch applies to this version.
    pub fn offers(&self, variant: &Variant) -> bool {
        self.lab().is_some_and(|lab| (lab.extras.offers)(self, variant))
    }

    /// The parameter on the chart's x axis.
    pub fn x(&self) -> Option<&'static Param> {
        self.param(&self.get(X))
    }

    /// The metric on the chart's y axis.
    pub fn metric(&self) -> Option<&'static Metric> {
        self.lab()?.metric(&self.get(METRIC))
    }

    pub(crate) fn is_against<T>(&self, key: Key<T>) -> bool {
        self.get(X) == key.name()
    }

    /// Whether the x axis is one that a single run passes through, such as the rows of a growing index.
    pub fn is_over_time(&self) -> bool {
        self.lab().and_then(|lab| lab.extras.timeline.as_ref()).is_some_and(|time| time.x == self.get(X))
    }

    /// What the lab's runs pass through, if they have such a key.
    pub fn timeline(&self) -> Option<RangeInclusive<u64>> {
        let timeline = self.lab()?.extras.timeline.as_ref()?;
        Some((timeline.start)(self, Scale::Linear)..=self.number(self.param(timeline.x)?)?)
    }

    /// Whether the shape, or an imported schema, changes what is shown here.
    pub fn reads_schema(&self) -> bool {
        self.lab().is_none_or(|lab| !lab.shape_keys.is_empty())
    }

    /// Whether a key has this value at some place on the chart's x axis.
    pub(crate) fn passes<T: Typed + PartialEq>(&self, key: Key<T>, value: T) -> bool {
        self.get(X) == key.name() || self.get(key) == value
    }

    /// Why this version lacks the lab's mechanism, if it does.
    pub fn lacks(&self) -> Option<&'static str> {
        self.lab().and_then(|lab| (lab.lacks)(self))
    }

    /// Checks the lab's keys against each other.
    pub(crate) fn validate_keys(&self) -> Result<(), Problem> {
        self.lab().map_or(Ok(()), |lab| (lab.validate)(self))
    }
}

/// Changing. None of these checks the keys against each other.
impl Scenario {
    /// A copy with one key changed. A key that this place does not have changes nothing.
    #[must_use]
    pub fn with<T: Typed>(&self, key: Key<T>, value: T) -> Scenario {
        match self.param(key.name()) {
            Some(param) => self.with_value(param, value.write()),
            None => self.clone(),
        }
    }

    /// A copy with a number as near to `value` as its range allows.
    #[must_use]
    pub fn with_nearest(&self, key: Key<u64>, value: u64) -> Scenario {
        match key.param().kind {
            Kind::Whole { min, max, .. } => self.with(key, value.clamp(min, max)),
            _ => self.clone(),
        }
    }

    #[must_use]
    pub(crate) fn capped(&self, key: Key<u64>, most: u64) -> Scenario {
        self.with(key, self.get(key).min(most))
    }

    /// A copy with one key back at its default.
    #[must_use]
    pub fn without<T>(&self, key: Key<T>) -> Scenario {
        let mut changed = self.clone();
        changed.store(key.name(), Value::Unset);
        changed
    }

    /// Moving the tree's size gives up its explicit fan-outs.
    #[must_use]
    pub(crate) fn with_value(&self, param: &Param, value: Value) -> Scenario {
        let mut changed = self.clone();
        if [PARTITIONS.name(), DEPTH.name()].contains(&param.key) && self.get(FANOUTS).is_some() {
            changed.store(PARTITIONS.name(), self.get(PARTITIONS).write());
            changed.store(DEPTH.name(), self.get(DEPTH).write());
            changed.store(FANOUTS.name(), Value::Unset);
        }
        changed.store(param.key, value);
        changed
    }

    /// A copy with one key set as a link would. What a link could not say changes nothing.
    #[must_use]
    pub(crate) fn with_text(&self, name: &str, text: &str) -> Scenario {
        let mut changed = self.clone();
        match self.param(name) {
            Some(param) if changed.set(param, text).is_ok() => changed,
            _ => self.clone(),
        }
    }

    /// A copy with the change that a curve stands for.
    #[must_use]
    pub(crate) fn along(&self, line: &Line) -> Scenario {
        line.with.map_or_else(|| self.clone(), |(name, text)| self.with_text(name, text))
    }

    /// A copy that shows these variants beside stock, and no others.
    #[must_use]
    pub(crate) fn showing<V: Variants>(&self, variants: &[V]) -> Scenario {
        let names: Vec<&str> = variants.iter().map(|variant| variant.described().key).collect();
        self.with(VARIANTS, names.join(","))
    }

    /// A copy in which a piece of advice has been followed.
    #[must_use]
    pub fn following(&self, change: &Change) -> Scenario {
        let value = self.param(&change.key).and_then(|param| Some((param, param.parse(&change.value)?)));
        value.map_or_else(|| self.clone(), |(param, value)| self.with_value(param, value))
    }

    /// The same schema and server in another place.
    #[must_use]
    pub fn at(&self, place: Place) -> Scenario {
        let follows = |name: &str| {
            [THEME.name(), GROWTH.name()].contains(&name)
                || SHAPE.iter().any(|param| param.key == name)
                || Setting::of_key(name).is_some()
        };
        Scenario { place, ..self.keeping(follows) }
    }

    /// A copy with every other key back at its default.
    pub(super) fn keeping(&self, is_kept: impl Fn(&'static str) -> bool) -> Scenario {
        let given = self.given.iter().filter(|(name, _)| is_kept(name)).cloned().collect();
        Scenario { place: self.place, given }
    }

    /// Without the shape and the settings where the lab does not read them, so that moving one of them
    /// starts no new run.
    #[must_use]
    pub fn without_unread_keys(&self) -> Scenario {
        let shape = SHAPE.iter().filter(|param| !self.reads_schema() && param.key != PG.name());
        let mut plain = self.clone();
        for param in shape.chain(self.carried_settings()) {
            plain.store(param.key, Value::Unset);
        }
        plain
    }

    pub(crate) fn store(&mut self, name: &'static str, value: Value) {
        self.given.retain(|(given, _)| *given != name);
        if value != Value::Unset {
            self.given.push((name, value));
        }
    }

    /// Sets a key from text as a link has it.
    pub(crate) fn set(&mut self, param: &Param, text: &str) -> Result<(), Problem> {
        self.set_called(param.key, param, text)
    }

    /// `name` is what the user called the key.
    pub(super) fn set_called(&mut self, name: &str, param: &Param, text: &str) -> Result<(), Problem> {
        let names = self.names_for(param);
        let is_known = |value: &Value| names.as_ref().is_none_or(|names| names.admit(&value.to_string()));
        let Some(value) = param.parse(text).filter(is_known) else {
            let allowed = names.map_or_else(|| param.allowed(), |names| names.to_string());
            let given = if text.trim().is_empty() {
                "empty".to_owned()
            } else {
                format!("\u{201C}{}\u{201D}", excerpt(text))
            };
            return Err(Problem {
                key: param.key,
                message: format!("`{name}` must be {allowed}, not {given}."),
            });
        };
        self.store(param.key, value);
        Ok(())
    }

    /// What a key takes, if its value names things of the lab's own.
    fn names_for(&self, param: &Param) -> Option<Names> {
        let lab = self.lab()?;
        Some(match param.key {
            name if name == VARIANTS.name() => Names::SomeOf(lab.variants.iter().map(|v| v.key).collect()),
            name if name == CONTROLS.name() => Names::SomeOf(self.model_params().map(|p| p.key).collect()),
            name if name == METRIC.name() => {
                Names::OneOf(lab.metrics.iter().filter(|m| m.can_be_plotted()).map(|m| m.key).collect())
            }
            name if name == X.name() => {
                Names::OneOf(self.model_params().filter(|p| p.is_numeric()).map(|p| p.key).collect())
            }
            _ => return None,
        })
    }
}

enum Names {
    OneOf(Vec<&'static str>),
    /// With commas between.
    SomeOf(Vec<&'static str>),
}

impl Names {
    fn admit(&self, text: &str) -> bool {
        match self {
            Names::OneOf(names) => names.contains(&text),
            Names::SomeOf(names) => text.split(',').all(|name| names.contains(&name)),
        }
    }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Names::OneOf(names) => write!(f, "one of {}", names.join(", ")),
            Names::SomeOf(names) => write!(f, "some of {}", names.join(", ")),
        }
    }
}
