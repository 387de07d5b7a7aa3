//! The verdict on one query: its counts, their price, and the rewrites that lower it.

use std::rc::Rc;

use pgcliff_catalog::{Catalog, Statement, Version};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::format::parse_whole;
use pgcliff_lab::model::{Inputs, Metric, Outcome, Scenario};
use pgcliff_lab::suite::queries::{ConnectionPrice, Curves, Profile, QueryPrice};
use pgcliff_lab::{Basis, Figure, Severity};
use pgcliff_query::{Analyser, Analysis, Caches, NotUnderstood, Settings, StatementKind};
use pgcliff_sql::BadFile;
use pgcliff_value::{Arithmetic, Clock, Type, Value};

use super::Query;
use crate::grow::seconds;
use crate::price::Pricer;
use crate::system::System;

/// The server's own limit on a value.
const MAX_STATISTICS_BYTES: u64 = 1 << 30;
/// Guesses that differ in the caches by less than the model's own error get no range.
const TELLING_SPREAD: f64 = 1.1;

const PLANNED: Metric = Metric::count("partitions_planned", "Partitions planned", "partitions");
const SCANNED: Metric = Metric::count("partitions_scanned", "Partitions scanned", "partitions");
const LOCKS: Metric = Metric::count("relation_locks", "Relation locks", "locks");
const SHARED_LOCKS: Metric = Metric::count("shared_locks", "Locks off the fast path", "locks");
const GENERIC_TABLES: Metric =
    Metric::count("generic_tables_locked", "Tables that a generic plan locks", "tables");
const SIXTH_RUN_LOCKS: Metric = Metric::count("sixth_run_locks", "Locks of the sixth run", "locks");

#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Measure {
    pub metric: &'static Metric,
    pub figure: Figure,
    /// The least and the most, of a count that hangs on something that we do not know.
    pub range: Option<(u64, u64)>,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Rewrite {
    pub words: String,
    pub sql: String,
    pub change_of_meaning: Option<String>,
    pub measures: Vec<Measure>,
    pub outcome: Outcome,
}

#[non_exhaustive]
pub struct Verdict {
    pub analysis: Analysis,
    pub price: QueryPrice,
    pub measures: Vec<Measure>,
    pub outcome: Outcome,
    pub rewrites: Vec<Rewrite>,
    pub(super) profile: Profile,
    /// Of the first rewrite.
    rewritten: Option<Analysis>,
}

/// Judges queries on one schema and one server.
pub struct Advisor {
    pub(super) catalog: Rc<Catalog>,
    settings: Settings,
    pub(super) analyser: Analyser,
    pub(super) pricer: Pricer,
    pub(super) caches: Caches,
    /// The seconds over which calls were counted, unless a query says so itself.
    period: Option<f64>,
    unread_views: Vec<Rc<str>>,
    has_rules: bool,
    /// Whether the import left out something that could add partitions or indexes.
    pub(crate) is_incomplete: bool,
}

impl System {
    /// `server` has the version and the settings that the labs read.
    pub fn advisor(
        &self,
        server: &Scenario,
        calibration: Option<Rc<Calibration>>,
    ) -> Result<Advisor, BadFile> {
        let mut advisor =
            Advisor::new(self.schema().catalog.clone(), server, self.server.clock.clone(), calibration);
        for (name, value) in &self.server.session {
            advisor.set(name, value).map_err(BadFile)?;
        }
        advisor.unread_views = self
            .server
            .facts
            .iter()
            .flat_map(|facts| facts.unread_views())
            .map(|view| view.name.clone())
            .collect();
        for (oid, table) in self.schema().catalog.tables() {
            let facts =
                self.server.facts.as_ref().and_then(|facts| facts.relation(&table.schema, &table.name));
            if let Some(rows) = facts.and_then(|facts| facts.rows) {
                advisor.caches.statistics.note(oid, rows);
            }
        }
        advisor.has_rules = self.log.has_rules;
        advisor.is_incomplete = !self.log.gaps.is_empty();
        Ok(advisor)
    }
}

impl Advisor {
    pub(crate) fn new(
        catalog: Rc<Catalog>,
        server: &Scenario,
        clock: Clock,
        calibration: Option<Rc<Calibration>>,
    ) -> Advisor {
        let mut settings = Settings::new(server.version(), clock);
        for (name, value) in server.settings() {
            // The scenario has checked the values, and most of the names are not a query's concern.
            let _ = settings.set(name, &value);
        }
        let mut inputs = Inputs::from(server.settings_alone());
        inputs.calibration = calibration;
        Advisor {
            analyser: Analyser::new(catalog.clone(), settings.clone()),
            pricer: Pricer::new(catalog.clone(), inputs),
            caches: Caches::new(catalog.clone(), settings.clone()),
            catalog,
            settings,
            period: None,
            unread_views: Vec::new(),
            has_rules: false,
            is_incomplete: false,
        }
    }

    /// Takes a session's setting. One that no query's cost depends on changes nothing.
    pub(super) fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let clock = &self.settings.clock;
        let is_on = || match Value::parse(value, &Type::Bool, clock) {
            Ok(switch) => Ok(switch == Value::Bool(true)),
            Err(_) => Err(format!("{name} must be on or off")),
        };
        match name {
            "enable_partitionwise_join" => self.pricer.partitionwise_join = is_on()?,
            "enable_partitionwise_aggregate" => self.pricer.partitionwise_aggregate = is_on()?,
            "stats_period" => {
                let length = Value::parse(value, &Type::Interval, clock).ok();
                let start =
                    length.and_then(|length| clock.now().apply(Arithmetic::Subtract, &length, clock).ok());
                self.period = Some(
                    start
                        .and_then(|start| self.seconds_since(&start))
                        .ok_or("stats_period must be a length of time, such as '7 days'")?,
                );
            }
            "statistics_bytes" => {
                let bytes = parse_whole(value).filter(|bytes| *bytes <= MAX_STATISTICS_BYTES);
                self.caches
                    .statistics
                    .suppose(bytes.ok_or("statistics_bytes must be a size up to 1GB, such as 1000")?);
            }
            "search_path" => {
                let path = value
                    .split(',')
                    .map(|schema| schema.trim().trim_matches(['"', '\'']))
                    .filter(|schema| *schema != "$user");
                let path: Vec<Rc<str>> = path.map(Rc::from).collect();
                if path != self.catalog.search_path() {
                    Rc::make_mut(&mut self.catalog).run(&Statement::SetSearchPath(path));
                    self.analyser = Analyser::new(self.catalog.clone(), self.settings.clone());
                }
            }
            _ if self.settings.set(name, value)? => {
                self.analyser = Analyser::new(self.catalog.clone(), self.settings.clone())
            }
            _ => {}
        }
        Ok(())
    }

    fn seconds_since(&self, start: &Value) -> Option<f64> {
        let clock = &self.settings.clock;
        Some(seconds(&clock.now(), clock)? - seconds(start, clock)?).filter(|seconds| *seconds > 0.0)
    }

    pub(super) fn calls_per_second(&self, query: &Query) -> Option<f64> {
        let since = || Value::parse(query.since.as_ref()?, &Type::Timestamptz, &self.settings.clock).ok();
        Some(query.calls? as f64 / self.period.or_else(|| self.seconds_since(&since()?))?)
    }

    fn cache_bytes(&mut self, analysis: &Analysis) -> Measure {
        let mut bytes = |touched| self.caches.first_run(touched).cache_bytes();
        let likely = bytes(&analysis.touched);
        let others = analysis.touched_otherwise.iter().map(bytes);
        let (low, high) =
            others.fold((likely, likely), |(low, high), other| (low.min(other), high.max(other)));
        // Like the locks, it is no better than a guess where something was not looked into.
        let is_bounded =
            analysis.relation_locks.exact || analysis.relation_locks.low != analysis.relation_locks.high;
        let basis = ConnectionPrice::basis(self.settings.version).within(is_bounded);
        Measure {
            metric: ConnectionPrice::OF_ONE_QUERY,
            figure: Figure { value: likely as f64, basis },
            range: (low as f64 * TELLING_SPREAD < high as f64).then_some((low, high)),
        }
    }

    fn measures(&mut self, analysis: &Analysis, price: &QueryPrice) -> Vec<Measure> {
        let is_tested = (Version::V12..=Version::V18).contains(&self.settings.version);
        let counts = [
            (&PLANNED, analysis.partitions_planned),
            (&SCANNED, analysis.partitions_scanned),
            (&LOCKS, analysis.relation_locks),
            (&SHARED_LOCKS, analysis.shared_locks),
            (&GENERIC_TABLES, analysis.prepared.generic_tables_locked),
            (&SIXTH_RUN_LOCKS, analysis.prepared.sixth_run_locks),
        ];
        let count = |(metric, count): (&'static Metric, pgcliff_query::Figure)| {
            let basis = match count.exact {
                _ if !is_tested => Basis::Extrapolated,
                true => Basis::Exact,
                false => Basis::Modelled,
            };
            let range = (count.low != count.high).then_some((count.low, count.high));
            Measure { metric, figure: Figure { value: count.value as f64, basis }, range }
        };
        let prices = price.metrics().map(|(metric, figure)| Measure { metric, figure, range: None });
        counts.into_iter().map(count).chain(prices).chain([self.cache_bytes(analysis)]).collect()
    }

    fn priced(&mut self, sql: &str, calls_per_second: Option<f64>) -> Result<Verdict, NotUnderstood> {
        let mut analysis = self.analyser.analyse(sql).map_err(|mut refusal| {
            if self.unread_views.iter().any(|view| refusal.reason.contains(&format!("\"{view}\""))) {
                refusal.reason += "; it is a view on the server, and reading views would have locked tables";
            }
            refusal
        })?;
        if self.has_rules && analysis.kind != StatementKind::Select {
            analysis.doubts.push(
                "The schema has rules, and what they add to this statement was not examined.".to_owned(),
            );
        }
        if self.is_incomplete && analysis.relation_locks.high > 0 {
            let doubt =
                "The import is incomplete, so its tables may have more partitions and indexes than these.";
            analysis.doubts.push(doubt.to_owned());
        }
        let (profile, price) = self.pricer.priced(&analysis, calls_per_second);
        let outcome = match price.severity() {
            Severity::Ok if analysis.doubts.is_empty() => Outcome::NoCliff,
            Severity::Ok => Outcome::NotExamined,
            severity => Outcome::Cliff(severity),
        };
        Ok(Verdict {
            measures: self.measures(&analysis, &price),
            analysis,
            price,
            profile,
            outcome,
            rewrites: Vec::new(),
            rewritten: None,
        })
    }

    /// `sql` is one statement.
    pub fn judge(&mut self, sql: &str, calls_per_second: Option<f64>) -> Result<Verdict, NotUnderstood> {
        let mut verdict = self.priced(sql, calls_per_second)?;
        for advice in &verdict.analysis.advice {
            let Some(sql) = advice.sql.clone() else { continue };
            let Ok(Verdict { analysis, measures, outcome, .. }) = self.priced(&sql, calls_per_second) else {
                continue;
            };
            let (words, change_of_meaning) = (advice.words.clone(), advice.change_of_meaning.clone());
            verdict.rewrites.push(Rewrite { words, sql, change_of_meaning, measures, outcome });
            verdict.rewritten.get_or_insert(analysis);
        }
        Ok(verdict)
    }

    /// The query's cost as its largest table grows, beside that of its first rewrite.
    pub fn curves(&mut self, verdict: &Verdict) -> Option<Curves> {
        self.pricer.curves(&verdict.analysis, verdict.rewritten.as_ref())
    }

    /// A leaf's name.
    pub fn name_of(&self, table: pgcliff_catalog::Oid) -> String {
        self.catalog.table(table).map(crate::names::shown).unwrap_or_default()
    }
}

impl Measure {
    pub fn find(measures: &[Measure], key: &str) -> Option<Measure> {
        measures.iter().find(|measure| measure.metric.key == key).copied()
    }

    /// The figure with its unit, or the range that it lies in.
    pub fn shown(&self) -> String {
        let unit = self.metric.unit;
        match self.range {
            Some((low, high)) => {
                format!("{} to {}", unit.long(low as f64, false), unit.long(high as f64, false))
            }
            None => unit.long(self.figure.value, self.figure.basis.is_rough()),
        }
    }
}
