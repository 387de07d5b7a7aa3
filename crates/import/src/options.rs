//! What the user says about the server, and what the files say where the user does not.

use pgcliff_catalog::Version;
use pgcliff_lab::model::{Scenario, shape};
use pgcliff_sql::BadFile;
use pgcliff_value::Clock;

use crate::facts::ServerFacts;
use crate::project::{Project, within};

const DUMP_HEADER: &str = "-- Dumped from database version ";
/// Settings that no lab reads, though an import, its queries or its migration do.
const SESSION_SETTINGS: [&str; 12] = [
    crate::random_keys::SHARED_BUFFERS,
    "timezone",
    "search_path",
    "lc_collate",
    "constraint_exclusion",
    "enable_partition_pruning",
    "enable_partitionwise_join",
    "enable_partitionwise_aggregate",
    "stats_period",
    "statistics_bytes",
    "lock_timeout",
    "statement_timeout",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// None for the one that the files state.
    pub version: Option<Version>,
    /// Each is NAME=VALUE.
    pub settings: Vec<String>,
    /// The present, in milliseconds since 1970.
    pub present: i64,
    /// A time to take for the present instead.
    pub now: Option<String>,
    /// Which database of a script that connects to several. None for the largest.
    pub database: Option<String>,
    /// Whether to keep the statements for a run on a real server.
    pub keeps_statements: bool,
}

impl Options {
    /// Refuses, before any file is read, what would be refused whatever the files state.
    pub fn check(&self) -> Result<(), BadFile> {
        let on = |version| {
            let options = Options { version: self.version.or(Some(version)), ..self.clone() };
            Server::new(&Project::default(), &options).map(drop)
        };
        // One setting has another name before 18.
        on(Version::V18).or_else(|error| on(Version::V17).map_err(|_| error))
    }

    /// The names among the settings that a link holds too.
    pub fn settings_of_labs(&self) -> impl Iterator<Item = &str> {
        let names = self.settings.iter().filter_map(|assignment| Some(assignment.split_once('=')?.0.trim()));
        names.filter(|name| Scenario::default().reads_setting(name))
    }

    /// With the machine's present. WebAssembly has to be told it.
    pub fn at_present() -> Options {
        let elapsed = if cfg!(target_family = "wasm") { None } else { std::time::UNIX_EPOCH.elapsed().ok() };
        Options { present: elapsed.map_or(0, |elapsed| elapsed.as_millis() as i64), ..Options::default() }
    }
}

/// The server that a project is imported on.
#[derive(Clone)]
pub(crate) struct Server {
    /// The version, and the settings that the labs read.
    pub scenario: Scenario,
    /// Why that version was taken.
    pub version_reason: String,
    /// Those of `SESSION_SETTINGS` that are set. A later one wins.
    pub session: Vec<(String, String)>,
    pub clock: Clock,
    /// What the user took for the present, if anything.
    pub now: Option<String>,
    pub facts: Option<ServerFacts>,
}

/// The version that a dump states, as it is written there and as the nearest that we know.
fn dumped_from(text: &str) -> Option<(&str, Version)> {
    let stated = text.split_once(DUMP_HEADER)?.1.split_whitespace().next()?;
    let major: u32 = stated.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    let nearest = if major < 10 { Version::V9_6 } else { Version::ALL[Version::ALL.len() - 1] };
    Some((stated, Version::from_name(&major.to_string()).unwrap_or(nearest)))
}

impl Server {
    pub fn new(project: &Project, options: &Options) -> Result<Server, BadFile> {
        let mut facts = None;
        for script in &project.scripts {
            facts = facts.or(ServerFacts::parse(&script.text).map_err(|error| within(&script.name, &error))?);
        }
        let saved = project.saved.as_ref();
        let stated = project
            .server
            .as_ref()
            .map(|server| (server.version(), format!("it was saved with {}", server.version())));
        let stated = stated.or_else(|| {
            facts.as_ref()?.version().map(|version| (version, format!("the server is {version}")))
        });
        let stated = stated.or_else(|| {
            let (text, version) = project.scripts.iter().find_map(|script| dumped_from(&script.text))?;
            Some((version, format!("the dump is from {text}")))
        });
        let (version, version_reason) = match (options.version, stated) {
            (Some(chosen), Some((version, fact))) if chosen != version => {
                (chosen, format!("as chosen, though {fact}"))
            }
            (_, Some((version, fact))) => (version, format!("since {fact}")),
            (Some(chosen), None) => (chosen, "as chosen".to_owned()),
            (None, None) => (Version::default(), "by default, since the files state no version".to_owned()),
        };

        let mut scenario = Scenario::default().with(shape::PG, version);
        let mut session = Vec::new();
        if let Some(facts) = &facts {
            facts.configure(&mut scenario).map_err(|problem| BadFile(problem.message))?;
            session.extend(
                facts.settings().iter().filter(|(name, _)| SESSION_SETTINGS.contains(&&**name)).cloned(),
            );
            // A zone that only that server knows is no reason to refuse its schema.
            session.retain(|(name, value)| name != "timezone" || Clock::default().in_zone(value).is_ok());
        }
        if let Some(server) = &project.server {
            (scenario, session) = (server.with(shape::PG, version), Vec::new());
        }
        for assignment in saved.iter().flat_map(|saved| &saved.settings).chain(&options.settings) {
            let (name, value) = assignment.split_once('=').unwrap_or_default();
            let name = name.trim().to_ascii_lowercase();
            if SESSION_SETTINGS.contains(&&*name) {
                session.push((name, value.trim().trim_matches('\'').to_owned()));
            } else {
                let others = if scenario.reads_setting(&name) || name.is_empty() {
                    String::new()
                } else {
                    format!(" Queries and migrations also read {}.", SESSION_SETTINGS.join(", "))
                };
                scenario.configure(assignment).map_err(|problem| BadFile(problem.message + &others))?;
            }
        }
        let now = options.now.clone().or_else(|| saved?.now.clone());
        let mut server = Server { scenario, version_reason, session, clock: Clock::default(), now, facts };
        crate::random_keys::shared_buffers(&server)?;
        let clock = match &server.now {
            Some(now) => Clock::new(now, server.time_zone()),
            None => Clock::at_unix_micros(options.present.saturating_mul(1000)).in_zone(server.time_zone()),
        };
        server.clock = clock.map_err(|error| BadFile(error.to_string()))?;
        Ok(server)
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.session.iter().rfind(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    pub fn time_zone(&self) -> &str {
        self.setting("timezone").unwrap_or("UTC")
    }
}
