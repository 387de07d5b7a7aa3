//! Which controls a scenario has, and what moving one does. The page only draws them.

use super::info::{ControlHints, Preset, Stops};
use super::param::{Kind, Param, Value};
use super::scenario::{Place, Scenario};
use super::server::{CONCURRENCY, MAX_LOCKS, Setting};
use super::shape::{
    CHECKS, DEPTH, FANOUTS, FOREIGN_KEYS, INDEXES, NOT_NULL, NULLABLE, PARTITIONS, PG, PRIMARY_KEY, SHAPE,
};
use super::variant::Variant;
use super::view::{GROWTH, PIN, THEME, VARIANTS};

/// The sliders of the overview.
const MAIN_KEYS: [&str; 4] = [DEPTH.name(), PARTITIONS.name(), INDEXES.name(), NOT_NULL.name()];
/// What a design keeps of a shape, beside its indexes.
const KEYS_OF_A_TABLE: [&str; 5] =
    [PRIMARY_KEY.name(), NOT_NULL.name(), CHECKS.name(), FOREIGN_KEYS.name(), NULLABLE.name()];
/// A lab shows so many of the shape's keys at once, and a new embed so many.
const SHOWN_IN_A_LAB: usize = 3;
const SHOWN_IN_AN_EMBED: usize = 2;

/// The names of the keys that have a control, by where it stands.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Controls {
    pub schema: Vec<&'static str>,
    /// Folded away below `schema`.
    pub more_schema: Vec<&'static str>,
    /// The lab's own, or outside a lab the server's settings.
    pub workload: Vec<&'static str>,
    /// Folded away below `workload`, under `rare_heading`.
    pub rare: Vec<&'static str>,
    pub rare_heading: &'static str,
}

fn pairs(preset: &Preset) -> impl Iterator<Item = (&'static str, &'static str)> {
    preset.query.split('&').filter_map(|pair| pair.split_once('='))
}

impl Scenario {
    fn hints(&self) -> &'static ControlHints {
        self.lab().map_or(&ControlHints::NONE, |lab| &lab.extras.controls)
    }

    pub fn controls(&self) -> Controls {
        let is_comparing = self.place() == Place::Compare;
        let schema: Vec<&str> = match self.lab() {
            Some(lab) => lab.shape_keys.iter().copied().take(SHOWN_IN_A_LAB).collect(),
            None if is_comparing => vec![INDEXES.name()],
            None => MAIN_KEYS.into(),
        };
        let is_more = |param: &&Param| {
            let matters = self.uses(param) || (param.key == FANOUTS.name() && !schema.is_empty());
            let matters = matters && (!is_comparing || KEYS_OF_A_TABLE.contains(&param.key));
            matters && param.key != PG.name() && !schema.contains(&param.key)
        };
        let more_schema = SHAPE.iter().filter(is_more).map(|param| param.key).collect();
        let (mut workload, (rare_heading, first_rare)): (Vec<&str>, _) = match self.lab() {
            Some(lab) => {
                let used = lab.params.iter().filter(|param| self.uses(param));
                (used.map(|param| param.key).collect(), self.hints().folded.unwrap_or_default())
            }
            None => (
                self.carried_settings().map(|param| param.key).collect(),
                ("More settings", CONCURRENCY.name()),
            ),
        };
        let shown = workload.iter().position(|name| *name == first_rare).unwrap_or(workload.len());
        let rare = workload.split_off(shown);
        Controls { schema, more_schema, workload, rare, rare_heading }
    }

    /// The controls that a new embed of this scenario offers.
    pub fn embed_controls(&self) -> Vec<&'static str> {
        let main = || self.controls().schema.into_iter().take(SHOWN_IN_AN_EMBED).collect();
        self.hints().embedded.map_or_else(main, Vec::from)
    }

    pub fn stops(&self, param: &Param) -> Stops {
        // From 18 on the server rounds this one up for the fast path.
        if param.key == MAX_LOCKS.name() {
            return Stops::PowersOfTwo;
        }
        self.hints().stops.iter().find(|(name, _)| *name == param.key).map_or(Stops::Usual, |hint| hint.1)
    }

    /// The scenario after the user has moved one control.
    #[must_use]
    pub fn moved(&self, param: &Param, value: Value) -> Scenario {
        let moved = match value {
            Value::Text(text) => self.with_text(param.key, &text),
            value => self.with_value(param, value),
        };
        (self.hints().follow)(moved, param)
    }

    /// Every control back at its default. The pin, the theme and other labs' settings stay.
    #[must_use]
    pub fn with_defaults(&self) -> Scenario {
        let is_hidden = |name| self.lab().is_some() && self.carried_settings().any(|param| param.key == name);
        self.keeping(|name| [PIN.name(), THEME.name()].contains(&name) || is_hidden(name))
    }

    /// A preset's schema and workload, on the user's server. A setting that some preset of the lab is
    /// about would spoil the others, so that one is reset.
    #[must_use]
    pub fn with_preset(&self, preset: &Preset) -> Scenario {
        let presets = self.lab().map_or(&[][..], |lab| lab.presets);
        let is_preset = |name| presets.iter().flat_map(pairs).any(|(key, _)| key == name);
        let kept = self.keeping(|name| {
            [PIN.name(), THEME.name(), GROWTH.name()].contains(&name)
                || self.page_params().iter().any(|param| param.key == name)
                || (Setting::of_key(name).is_some() && !is_preset(name))
        });
        kept.with_keys_of(preset)
    }

    pub(super) fn with_keys_of(self, preset: &Preset) -> Scenario {
        pairs(preset).fold(self, |scenario, (name, text)| scenario.with_text(name, text))
    }

    /// The scenario with a variant's curve shown if it was hidden, and hidden if it was shown.
    #[must_use]
    pub fn toggling(&self, toggled: &Variant) -> Scenario {
        let (all, shown) = (self.lab().map_or(&[][..], |lab| lab.variants), self.variants());
        let is_shown = |name: &str| shown.iter().any(|variant| variant.key == name);
        let names: Vec<&str> = all
            .iter()
            .map(|other| other.key)
            .filter(|name| is_shown(name) != (*name == toggled.key))
            .collect();
        if names.len() == all.len() { self.without(VARIANTS) } else { self.with(VARIANTS, names.join(",")) }
    }
}

impl Stops {
    /// The values, in rising order. A parameter that is no number has none.
    pub fn of(self, param: &Param) -> Vec<u64> {
        const DECADE: [u64; 12] = [10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90];
        let Kind::Whole { min, max, .. } = param.kind else { return Vec::new() };
        if !param.is_wide() {
            return (min..=max).collect();
        }
        let decades = (0..12).flat_map(|power| DECADE.map(|digits| digits * 10_u64.pow(power)));
        let round: Vec<u64> = match self {
            Stops::PowersOfTwo => (0..u64::BITS).map(|power| 1 << power).collect(),
            Stops::Usual | Stops::UpTo(_) => (0..10).chain(decades).collect(),
        };
        let last = if let Stops::UpTo(last) = self { last } else { max };
        let between = round.into_iter().filter(|stop| *stop > min && *stop < last);
        [min].into_iter().chain(between).chain([last]).collect()
    }
}
