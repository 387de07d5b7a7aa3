//! The databases that a script connects to. Each has its own catalog.

use pgcliff_catalog::{Catalog, Oid, Patches, Statement, Version};
use pgcliff_lab::format::counted;
use pgcliff_sql::BadFile;

use super::Position;
use crate::options::Server;
use crate::partman::Partman;

const MAX_DATABASES: usize = 1000;

pub(crate) struct Database {
    /// None for the one that psql was started on.
    pub name: Option<String>,
    pub catalog: Catalog,
    pub partman: Partman,
    /// Where each table was made, unless it was made as a partition.
    pub origins: Vec<(Oid, Position)>,
}

impl Database {
    fn new(name: Option<String>, server: &Server) -> Database {
        let mut catalog = Catalog::new(server.scenario.version().max(Version::V12), Patches::default());
        catalog.set_time_zone(server.time_zone());
        Database { name, catalog, partman: Partman::default(), origins: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.catalog.tables().next().is_none()
    }

    /// What a connection leaves undone is rolled back, and what it has set is forgotten.
    pub fn disconnect(&mut self) {
        self.catalog.run(&Statement::Rollback);
        self.catalog.run(&Statement::DropSchema { schemas: vec!["pg_temp".into()], cascade: true });
        self.catalog.reset_settings();
    }
}

pub(super) struct Databases {
    all: Vec<Database>,
    pub current: usize,
}

impl Databases {
    pub fn new(server: &Server) -> Databases {
        Databases { all: vec![Database::new(None, server)], current: 0 }
    }

    pub fn connected(&mut self) -> &mut Database {
        &mut self.all[self.current]
    }

    pub fn connect(&mut self, name: String, server: &Server) -> Result<(), BadFile> {
        let name = Some(name);
        self.current = self.all.iter().position(|database| database.name == name).unwrap_or(self.all.len());
        if self.current == MAX_DATABASES {
            return Err(BadFile(format!(
                "the script connects to more than the limit of {}",
                counted(MAX_DATABASES as f64, "database")
            )));
        }
        if self.current == self.all.len() {
            self.all.push(Database::new(name, server));
        }
        Ok(())
    }

    /// Where the next file starts. While the first database has no table, the files are for the one that
    /// they connected to.
    pub fn start_over(&mut self) {
        let is_in_use = |database: &Database| !database.is_empty();
        if is_in_use(&self.all[0]) {
            self.current = 0;
        }
    }

    /// The place of the database that is called `wanted`, or else of the largest.
    pub fn choose(&self, wanted: Option<&str>) -> Result<usize, BadFile> {
        let Some(wanted) = wanted else {
            let size = |place: &usize| self.all[*place].catalog.tables().count();
            return Ok((0..self.all.len()).rev().max_by_key(size).unwrap_or(0));
        };
        self.all.iter().position(|database| database.name.as_deref() == Some(wanted)).ok_or_else(|| {
            let names: Vec<&str> = self.all.iter().filter_map(|database| database.name.as_deref()).collect();
            let others = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            BadFile(format!("the files connect to no database \"{wanted}\"; they connect to {others}"))
        })
    }

    /// One of them, and those of the others that have tables.
    pub fn split(mut self, chosen: usize) -> (Database, Vec<Database>) {
        let chosen = self.all.remove(chosen);
        self.all.retain(|database| !database.is_empty());
        (chosen, self.all)
    }
}
