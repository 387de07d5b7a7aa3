//! A migration's statements as findings of the report: one for each table and cause, told by the worst.

use std::cmp::Reverse;

use pgcliff_lab::format::counted;
use pgcliff_lab::model::system::{Concern, Origin, SystemReport, Unexamined};
use pgcliff_lab::model::{Outcome, Place, Scenario};
use pgcliff_lab::schema::Finding;
use pgcliff_lab::suite::stalls;
use pgcliff_lab::{Basis, Severity};

use super::effect::{Cause, Effect, Topic, Trace};
use crate::importer::place;

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Cause::Refusal => "migration_refused",
            Cause::LockTable => "migration_lock_table",
            Cause::Work => "migration_blocks",
            Cause::Queue => "migration_queue",
            Cause::RowLocks => "migration_row_locks",
            Cause::Unknown => "migration_not_examined",
        }
    }

    /// Of the facts that tell it.
    fn topics(self) -> &'static [Topic] {
        match self {
            Cause::Refusal => &[Topic::Refusal],
            Cause::LockTable => &[Topic::LockTable],
            Cause::Work => &[Topic::Barriers, Topic::Reads, Topic::Inherited],
            Cause::Queue => &[Topic::Barriers, Topic::Waits],
            Cause::RowLocks => &[Topic::RowLocks],
            Cause::Unknown => &[Topic::Doubts],
        }
    }
}

/// What cannot be examined must not pass `--fail-on warning`.
fn severity(effect: &Effect) -> Severity {
    if let Outcome::Cliff(severity) = effect.outcome { severity } else { Severity::Warning }
}

/// `effects` has the worst first.
fn concern(effects: &[&Effect], cause: Cause, server: &Scenario) -> Concern {
    let (effect, others) = (effects[0], effects.len() - 1);
    let told =
        effect.facts.iter().filter(|fact| cause.topics().contains(&fact.topic)).map(|fact| &*fact.text);
    let at = place(&effect.file, effect.traced.line);
    let finding = Finding {
        lab: if effect.link.is_some() { stalls::LAB } else { "import" }.to_owned(),
        severity: severity(effect),
        table: effect.root.clone(),
        text: format!("See the migration's statement at {at}. {}", told.collect::<Vec<_>>().join(" ")),
        basis: match cause {
            Cause::LockTable => Basis::Modelled,
            _ => effect.duration.map_or(Basis::Exact, |time| time.basis),
        },
        distance: match others {
            0 => String::new(),
            others => format!("The same goes for {}.", counted(others as f64, "more statement")),
        },
        advice: effect
            .safer
            .as_ref()
            .map_or("", |_| "Run the safer statements that are written out for it.")
            .to_owned(),
        link: effect.link.clone().unwrap_or_else(|| server.settings_alone().at(Place::Import).link()),
    };
    let mut concern = Concern::new(cause.name(), finding);
    let origin = |effect: &&Effect| {
        Origin::new(&effect.file, effect.traced.line, Some((effect.traced.sql.clone(), severity(effect))))
    };
    concern.origins = effects.iter().map(origin).collect();
    concern.advice.extend(effect.setting.clone().map(|mut advice| {
        cause.name().clone_into(&mut advice.cause);
        advice
    }));
    concern
}

impl Trace {
    /// Adds its findings to a report.
    pub fn amend(&self, report: &mut SystemReport, server: &Scenario) {
        let mut found: Vec<(Cause, &Effect)> =
            self.effects.iter().filter_map(|effect| Some((effect.cause?, effect))).collect();
        found.sort_by_cached_key(|(_, effect)| Reverse(severity(effect)));
        let mut groups: Vec<(Cause, Vec<&Effect>)> = Vec::new();
        for (cause, effect) in found {
            match groups.iter_mut().find(|(other, alike)| (*other, &alike[0].root) == (cause, &effect.root)) {
                Some((_, alike)) => alike.push(effect),
                None => groups.push((cause, vec![effect])),
            }
        }
        if groups.is_empty() {
            return;
        }
        // That the import is incomplete stays first.
        let start = usize::from(!report.source.gaps.is_empty());
        let concerns = groups.iter().map(|(cause, effects)| concern(effects, *cause, server));
        report.concerns.splice(start..start, concerns);
        report.concerns[start..].sort_by_key(|concern| Reverse(concern.finding.severity));
        report.settings = server.settings_to_change(&report.concerns);
        let unknown = self.effects.iter().filter(|effect| effect.outcome == Outcome::NotExamined).count();
        if unknown > 0 {
            let statements = counted(unknown as f64, "statement");
            report.unexamined.push(Unexamined::by_any_lab(format!(
                "{statements} of the migration may block more than is shown."
            )));
        }
    }
}
