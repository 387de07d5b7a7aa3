//! The checklist for moving a system from one major version to a later one.

use pgcliff_catalog::Version;
use pgcliff_lab::format::seconds;
use pgcliff_lab::model::system::Concern;
use pgcliff_lab::model::{Shift, shape};
use pgcliff_lab::{Figure, Panel, Severity};
use pgcliff_sql::BadFile;
use serde_json::{Value, json};

use super::{Audit, Brief, Task};
use crate::document::{Block, Document};
use crate::names::listed;
use crate::system::System;

/// The cause of a finding that `pg_dump`, and so `pg_upgrade`, does not fit the lock table.
const DUMP_LOCKS: &str = "dump_locks";
const DURATION_METRIC: &str = "upgrade_seconds";
const NOT_EXAMINED: &str = "Extensions, the data and the release notes' other incompatibilities are not examined. Run \
    pg_upgrade --check before the day.";

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Before,
    NewServer,
    After,
}

impl Phase {
    const ALL: [(Phase, &str, &str); 3] = [
        (Phase::Before, "before", "Before, on the old server"),
        (Phase::NewServer, "new_server", "For the new server"),
        (Phase::After, "after", "Afterwards"),
    ];
}

struct Step {
    phase: Phase,
    text: String,
}

pub struct Upgrade {
    versions: [Version; 2],
    /// Of the old server's lock table, against the dump.
    dump: Severity,
    duration: Option<Figure>,
    steps: Vec<Step>,
    /// On the new version.
    new: Audit,
    panel: Panel,
}

/// What the release notes of the versions in between ask for, as far as it bears on the labs' subjects.
fn by_release(versions: [Version; 2], new: &Audit) -> Vec<Step> {
    let ([old, target], counts) = (versions, &new.report.counts);
    let crosses = |version| old < version && version <= target;
    let has_partitions = counts.partitioned_tables > 0;
    let steps = [
        (
            crosses(Version::V18),
            Phase::NewServer,
            "initdb turns on data checksums from 18 on, and pg_upgrade wants both servers alike. If the old one has none, give initdb --no-data-checksums.",
        ),
        (
            crosses(Version::V18),
            Phase::NewServer,
            "From 18 on autovacuum_worker_slots sizes the lock table, in place of autovacuum_max_workers.",
        ),
        (
            target < Version::V18,
            Phase::After,
            "pg_upgrade brings no statistics to this version. Run vacuumdb --all --analyze-in-stages before traffic returns.",
        ),
        (
            target >= Version::V18,
            Phase::After,
            "pg_upgrade keeps most statistics, but not those of CREATE STATISTICS. Analyze the tables that have such.",
        ),
        (
            has_partitions,
            Phase::After,
            "Run ANALYZE on the partitioned tables themselves, which autovacuum never does.",
        ),
        (
            crosses(Version::V13),
            Phase::After,
            "B-trees are deduplicated from 13 on, but one that pg_upgrade brought along only after a REINDEX.",
        ),
        (
            crosses(Version::V14) && has_partitions,
            Phase::After,
            "The retention job can use DETACH CONCURRENTLY from 14 on, where there is no default partition.",
        ),
        (
            crosses(Version::V15) && counts.foreign_keys_declared_onto_partitioned > 0,
            Phase::After,
            "From 15 on a new partition blocks writes to the tables that have a foreign key onto its parent. Give that job a lock_timeout.",
        ),
    ];
    let applying = steps.into_iter().filter(|(applies, ..)| *applies);
    applying.map(|(_, phase, text)| Step { phase, text: text.to_owned() }).collect()
}

/// Each task of `one` with those of its findings that are milder in `other`, or not there.
fn worse_in<'a>(one: &'a Audit, other: &Audit) -> Vec<(&'a str, Vec<&'a Concern>)> {
    let there = other.severities_by_id();
    let is_worse =
        |concern: &&Concern| there.get(&concern.id()).is_none_or(|there| *there < concern.finding.severity);
    let of_task =
        |task: Task<'a>| (task.title, task.concerns.into_iter().filter(is_worse).collect::<Vec<_>>());
    one.tasks(true).into_iter().map(of_task).filter(|(_, concerns)| !concerns.is_empty()).collect()
}

fn by_findings(old: &Audit, new: &Audit) -> Vec<Step> {
    let subjects = |concerns: &[&Concern]| {
        let mut names: Vec<&str> = concerns.iter().map(|concern| Task::subject(concern)).collect();
        names.dedup();
        listed(&names)
    };
    let worse = worse_in(new, old).into_iter().map(|(title, concerns)| {
        let (finding, cure) =
            (&concerns[0].finding, concerns[0].with_settings.map(|_| " The settings help."));
        let (severity, subjects) = (finding.severity.name(), subjects(&concerns));
        format!(
            "Watch for a new {severity} finding: {title} ({subjects}). {}{}",
            concerns[0].gist(),
            cure.unwrap_or("")
        )
    });
    let better = worse_in(old, new).into_iter();
    let better =
        better.map(|(title, concerns)| format!("This gets better: {title} ({}).", subjects(&concerns)));
    worse.chain(better).map(|text| Step { phase: Phase::After, text }).collect()
}

fn on_the_dump(dump: Option<&Concern>) -> Step {
    let text = match dump {
        Some(concern) => format!("{} {}", concern.finding.text, concern.finding.advice),
        None => "No setting has to change: pg_upgrade's dump fits the lock table.".to_owned(),
    };
    Step { phase: Phase::Before, text }
}

impl System {
    /// By default from its own version to 18. Where that would be no upgrade, it is from the version before the new one.
    pub fn versions_of_upgrade(&self, from: Option<Version>, to: Option<Version>) -> [Version; 2] {
        let after = |version| Version::ALL.into_iter().find(|later| *later > version);
        let to = to.or(from.filter(|from| *from >= Version::V18).and_then(after)).unwrap_or(Version::V18);
        let before = Version::ALL.into_iter().rfind(|earlier| *earlier < to).unwrap_or(to);
        [from.unwrap_or(self.server().version().max(Version::V12).min(before)), to]
    }

    /// The brief's migration and guard play no part.
    pub fn upgrade(&self, versions: [Version; 2], brief: &Brief) -> Result<Upgrade, BadFile> {
        if versions[0] < Version::V12 || versions[0] >= versions[1] {
            let ([old, new], newest) = (versions, Version::ALL[Version::ALL.len() - 1]);
            return Err(BadFile(format!(
                "an upgrade goes from 12 or later to a higher version up to {newest}, not from {old} to {new}"
            )));
        }
        let brief = Brief {
            workload: brief.workload.clone(),
            calibration: brief.calibration.clone(),
            ..Brief::default()
        };
        let on = |version| self.on(&self.server().with(shape::PG, version));
        let (old, new) = (on(versions[0]).first_look(&brief)?, on(versions[1]).audit_of_today(&brief)?);
        let shifts = self.schema().shifts(self.server(), brief.calibration, versions);
        let dump = old.report.concerns.iter().find(|concern| concern.cause == DUMP_LOCKS);
        let steps =
            [on_the_dump(dump)].into_iter().chain(by_release(versions, &new)).chain(by_findings(&old, &new));
        Ok(Upgrade {
            versions,
            dump: dump.map_or(Severity::Ok, |concern| concern.finding.severity),
            duration: shifts.iter().find(|shift| shift.metric.key == DURATION_METRIC).map(|shift| shift.new),
            steps: steps.collect(),
            panel: Shift::panel(&shifts, versions),
            new,
        })
    }
}

impl Upgrade {
    /// Whether it finishes, and how soon.
    pub fn answer(&self) -> String {
        let [old, new] = self.versions;
        let fate = match self.dump {
            Severity::Critical => {
                "fails with \u{201C}out of shared memory\u{201D}, unless the old server gets a larger lock table"
            }
            Severity::Warning => "is close to running out of locks on the old server",
            _ if !self.new.report.source.gaps.is_empty() => "has locks enough for as much as was imported",
            _ => "has locks enough to finish",
        };
        let time = self.duration.map(|time| {
            format!(
                " It takes about {} without copying the data ({}).",
                seconds(time.value),
                time.basis.name()
            )
        });
        format!("pg_upgrade from {old} to {new} {fate}.{}", time.unwrap_or_default())
    }

    /// All but the answer.
    pub fn checklist(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (phase, _, heading) in Phase::ALL {
            let steps = self.steps.iter().filter(|step| step.phase == phase);
            blocks.push(Block::Subheading(heading.to_owned()));
            if phase == Phase::NewServer && self.new.report.settings.is_empty() {
                blocks.push(Block::Text("Your settings can stay as they are.".to_owned()));
            } else if phase == Phase::NewServer {
                blocks.extend(self.new.settings_with_price());
            }
            blocks.push(Block::List(steps.map(|step| step.text.clone()).collect()));
        }
        blocks.push(Block::Subheading("What changes".to_owned()));
        blocks.extend(Block::of_panel(&self.panel));
        blocks.push(Block::Text(NOT_EXAMINED.to_owned()));
        blocks
    }

    pub fn document(&self) -> Document {
        Document::new(&self.panel.title, [vec![Block::Text(self.answer())], self.checklist()].concat())
    }

    pub fn json(&self) -> Value {
        let in_phase = |(phase, name, _): (Phase, &'static str, &str)| {
            let steps = self.steps.iter().filter(move |step| step.phase == phase);
            steps.map(move |step| json!({"phase": name, "text": step.text}))
        };
        let [old, new] = self.versions;
        json!({
            "from": old.name(),
            "to": new.name(),
            "answer": self.answer(),
            "dump": self.dump.name(),
            "seconds": self.duration.map(|time| json!({"value": time.value, "unit": "s", "basis": time.basis.name()})),
            "steps": Phase::ALL.into_iter().flat_map(in_phase).collect::<Value>(),
            "settings": crate::json::settings(&self.new.report),
            "findings": crate::json::findings(&self.new.report),
        })
    }
}
