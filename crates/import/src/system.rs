//! A user's system: the schema that the files made, the server that it is on, and how whole it is.

use std::collections::HashMap;
use std::rc::Rc;

use pgcliff_catalog::{Catalog, Oid};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::system::{Concern, Origin, SystemReport, Unexamined};
use pgcliff_lab::model::{Outcome, Place, Scenario};
use pgcliff_lab::schema::{Counts, Finding};
use pgcliff_lab::{Basis, Severity};
use pgcliff_sql::BadFile;

use crate::importer::{Database, Log, Position, place};
use crate::options::Server;
use crate::rehearsal::Rehearsal;
use crate::saved::Saved;
use crate::schema::Schema;
use crate::shaping::Shaping;
use crate::{counts, grow, names};

#[derive(Clone)]
pub struct System {
    /// As the files leave it.
    pub(crate) made: Schema,
    /// With its tables at the sizes that were asked for, or that their retention leads to.
    schema: Schema,
    /// The same less what retention adds. A migration meets this one.
    pub(crate) today: Schema,
    /// Retention alone changes none of these, since they are what a server would count today.
    counts: Counts,
    pub(crate) server: Server,
    pub(crate) log: Rc<Log>,
    pub(crate) rehearsal: Rc<Rehearsal>,
    pub(crate) database: Option<String>,
    others: Vec<(String, Schema)>,
    /// Tables by name, with the leaves that their retention keeps.
    pub(crate) retained: Vec<(String, u64)>,
    /// The same for the retentions that the user has given, which only end the tables' growth.
    pub(crate) steady_leaves: Vec<(Oid, u64)>,
    /// Where each table that is no partition was made, by its name.
    origins: Rc<HashMap<String, Origin>>,
    pub(crate) shaping: Shaping,
    /// What it was opened from.
    pub(crate) saved: Option<Rc<Saved>>,
}

impl System {
    pub(crate) fn new(
        database: Database,
        others: Vec<Database>,
        server: Server,
        log: Log,
        rehearsal: Rehearsal,
    ) -> System {
        let version = server.scenario.version();
        let other = |other: Database| {
            (other.name.unwrap_or("that psql starts on".to_owned()), Schema::of(other.catalog, version))
        };
        let origin = |(oid, position): &(Oid, Position)| {
            let table = database.catalog.table(*oid).filter(|table| table.bound.is_none())?;
            Some((names::shown(table), Origin::new(&position.file, position.line, None)))
        };
        let origins = Rc::new(database.origins.iter().rev().filter_map(origin).collect());
        let made = Schema::of(database.catalog, version);
        let system = System {
            schema: made.clone(),
            today: made.clone(),
            made: made.clone(),
            counts: Counts::default(),
            log: Rc::default(),
            rehearsal: Rc::new(rehearsal),
            database: database.name,
            others: others.into_iter().map(other).collect(),
            retained: database.partman.steady_sizes(&server.clock),
            steady_leaves: Vec::new(),
            origins,
            shaping: Shaping::default(),
            saved: None,
            server,
        };
        system.with_schema(made, log)
    }

    pub(crate) fn with_schema(&self, made: Schema, mut log: Log) -> System {
        let with = |log: &Log| {
            let made = Schema { skipped: log.skipped.clone(), notes: log.all_notes(), ..made.clone() };
            let counts = counts::counts(&made.catalog, &made.census);
            System {
                schema: made.clone(),
                today: made.clone(),
                made,
                counts,
                log: Rc::new(log.clone()),
                ..self.clone()
            }
        };
        let system = with(&log);
        if self.retained.is_empty() {
            return system;
        }
        system.grown(&[]).unwrap_or_else(|BadFile(why)| {
            let reason = format!("the partitions that pg_partman's retention keeps cannot be made: {why}");
            log.gap(pgcliff_lab::schema::Skipped { file: String::new(), line: 1, column: 1, reason });
            System { retained: Vec::new(), ..with(&log) }
        })
    }

    /// The schema that findings are about.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The version and the settings that the options and the files give.
    pub fn server(&self) -> &Scenario {
        &self.server.scenario
    }

    /// What was odd about the files, and did not stop the import.
    pub fn warnings(&self) -> &[String] {
        &self.log.warnings
    }

    /// The same schema under the version and the settings of `server`.
    #[must_use]
    pub fn on(&self, server: &Scenario) -> System {
        let mut system = self.clone();
        system.server.scenario = server.settings_alone();
        for schema in [&mut system.made, &mut system.schema, &mut system.today] {
            schema.version = server.version();
        }
        system
    }

    /// The same server with another catalog.
    pub(crate) fn with_catalog(&self, catalog: Catalog) -> System {
        let Schema { version, skipped, notes, .. } = self.schema.clone();
        let schema = Schema { skipped, notes, ..Schema::of(catalog, version) };
        let counts = counts::counts(&schema.catalog, &schema.census);
        System { made: schema.clone(), today: schema.clone(), schema, counts, ..self.clone() }
    }

    /// The same system with some tables, by name, at so many leaves.
    pub fn grown(&self, sizes: &[(String, u64)]) -> Result<System, BadFile> {
        if sizes.is_empty() && self.retained.is_empty() {
            return Ok(System { schema: self.made.clone(), today: self.made.clone(), ..self.clone() });
        }
        let mut catalog = Catalog::clone(&self.made.catalog);
        let (mut notes, mut chosen) = (self.made.notes.clone(), Vec::new());
        for (name, leaves) in sizes {
            let table = names::find(&catalog, name)
                .ok_or_else(|| BadFile(format!("there is no table \"{name}\" to grow")))?;
            let before = self.resize(&mut catalog, table, *leaves)?;
            notes.push(format!(
                "{name} is taken to have {}, where the files give it {}.",
                counted(*leaves as f64, "leaf partition"),
                whole(before)
            ));
            chosen.push(table);
        }
        let today = Schema::of(catalog, self.made.version);
        let (counts, mut catalog) = (counts::counts(&today.catalog, &today.census), today.catalog.clone());
        for (name, leaves) in &self.retained {
            let table = names::find(&catalog, name).filter(|table| !chosen.contains(table));
            // A table that has more today is at its worst today.
            let Some(table) =
                table.filter(|table| (catalog.hierarchy(*table).leaves().count() as u64) < *leaves)
            else {
                continue;
            };
            let before = self.resize(Rc::make_mut(&mut catalog), table, *leaves)?;
            notes.push(format!(
                "pg_partman's retention lets {name} grow from {} to {}. The findings are for that size.",
                whole(before),
                counted(*leaves as f64, "partition")
            ));
        }
        let is_as_today = Rc::ptr_eq(&catalog, &today.catalog);
        let sized = if is_as_today { today.clone() } else { Schema::sharing(catalog, self.made.version) };
        let schema = Schema { skipped: self.made.skipped.clone(), notes, ..sized };
        Ok(System { schema, today, counts, ..self.clone() })
    }

    /// Returns how many leaves it had.
    fn resize(&self, catalog: &mut Catalog, table: Oid, leaves: u64) -> Result<u64, BadFile> {
        let before = catalog.hierarchy(table).leaves().count() as u64;
        let name = catalog.table(table).map(names::shown).unwrap_or_default();
        grow::resize(catalog, table, leaves, &self.server.clock).map_err(|why| {
            BadFile(format!("{name} cannot be given {}: {why}", counted(leaves as f64, "partition")))
        })?;
        Ok(before)
    }

    /// Finds the cliffs that the system is near, on a server with the settings of `server`.
    pub fn examine(&self, server: &Scenario, calibration: Option<Rc<Calibration>>) -> SystemReport {
        let mut report = self.schema.examine(server, calibration.clone());
        report.forecasts = self.forecasts(&report, server, calibration.clone());
        self.complete(report, server, calibration)
    }

    /// The same on its own server, and without the forecasts.
    pub(crate) fn examine_today(&self, calibration: Option<Rc<Calibration>>) -> SystemReport {
        self.complete(self.schema.examine(self.server(), calibration.clone()), self.server(), calibration)
    }

    /// Adds to a report on the catalog what only the files and the server know.
    fn complete(
        &self,
        mut report: SystemReport,
        server: &Scenario,
        calibration: Option<Rc<Calibration>>,
    ) -> SystemReport {
        report.counts = self.counts.clone();
        self.examine_random_keys(server, &mut report);
        self.examine_nightly_jobs(&mut report, calibration.as_deref());
        let link = server.settings_alone().at(Place::Import).link();
        let about = |cause: &str, severity, text: String, advice: &str| {
            let finding = Finding {
                lab: "import".to_owned(),
                severity,
                table: None,
                text,
                basis: Basis::Exact,
                distance: String::new(),
                advice: advice.to_owned(),
                link: link.clone(),
            };
            Concern::new(cause, finding)
        };
        let empty = report.forecasts.iter().filter(|forecast| forecast.leaves == 0);
        report.concerns.extend(empty.map(crate::forecast::concern).collect::<Vec<_>>());
        for (name, schema) in &self.others {
            let other = schema.examine(server, calibration.clone());
            let summary = format!("The database {name} has {}", counted(other.counts.tables as f64, "table"));
            let (Outcome::Cliff(severity), Some(worst)) = (other.outcome(), other.concerns.first()) else {
                match other.unexamined.first() {
                    None => report.notes.push(format!("{summary}, and no finding.")),
                    Some(Unexamined { reason, .. }) if other.counts.tables > 0 => {
                        let reason = format!("{summary}, which were not all examined. {reason}");
                        report.unexamined.push(Unexamined::by_any_lab(reason));
                    }
                    Some(_) => report.notes.push(format!("{summary}.")),
                }
                continue;
            };
            let text = format!(
                "{summary} and {}. The worst: {}",
                counted(other.concerns.len() as f64, "finding"),
                worst.finding.text
            );
            let mut concern =
                about("other_database", severity, text, "Choose that database to see them all.");
            concern.topic.clone_from(name);
            report.concerns.push(concern);
        }
        report.concerns.sort_by_key(|concern| std::cmp::Reverse(concern.finding.severity));
        if let Some(first) = self.log.gaps.first() {
            let more = match self.log.gaps.len() - 1 {
                0 => String::new(),
                more => format!(" That is the first of {} such places.", whole(more as u64 + 1)),
            };
            let text = format!(
                "The import is incomplete, so the real schema may be past cliffs that are not seen here. \
                 At {}, {}.{more}",
                place(&first.file, first.line),
                first.reason
            );
            let advice = "Import a dump or the live database, or run the files on PGlite in the page.";
            report.concerns.insert(0, about("incomplete", Severity::Warning, text, advice));
            report.concerns[0]
                .origins
                .extend(self.log.gaps.iter().map(|gap| Origin::new(&gap.file, gap.line, None)));
        }
        for concern in report.concerns.iter_mut().filter(|concern| concern.origins.is_empty()) {
            let made_at =
                concern.finding.table.as_ref().and_then(|(_, name)| self.origins.get(name).cloned());
            concern.origins.extend(made_at.or_else(|| Some(Origin::new(self.log.files.first()?, 1, None))));
        }
        report.source.version_reason.clone_from(&self.server.version_reason);
        report.source.files.clone_from(&self.log.files);
        report.source.gaps.clone_from(&self.log.gaps);
        report.source.warnings.clone_from(&self.log.warnings);
        report.source.database.clone_from(&self.database);
        report.source.other_databases = self.others.iter().map(|(name, _)| name.clone()).collect();
        report
    }
}
