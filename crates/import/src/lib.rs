//! A user's own schema: loading it into the simulated catalog, finding the cliffs that it is near,
//! and tracing statements on it.

mod audit;
mod compare;
mod counts;
mod document;
mod facts;
mod findings;
mod forecast;
mod grow;
mod importer;
mod indexes;
pub mod json;
mod migration;
mod names;
mod nearest;
mod nightly;
mod options;
mod partman;
pub mod price;
mod project;
mod random_keys;
mod rehearsal;
mod released;
mod saved;
mod schema;
mod shaping;
mod system;
mod trace;
mod trees;
mod workload;

pub use audit::{Audit, Brief, Guard, Task, Upgrade};
pub use compare::{Candidate, Comparer, Comparison, Design, Question, Subject};
pub use document::{Block, Document, printable};
pub use facts::{RelationFacts, ServerFacts};
pub use grow::MAX_LEAVES;
pub use importer::{Importer, import};
pub use migration::{Blocked, BlockedQuery, Effect, Fact, Migration, Safer, TableName, Trace, Tracer};
pub use options::Options;
#[doc(hidden)]
pub use pgcliff_query as query;
pub use pgcliff_sql::{BadFile, MAX_BYTES, decode};
pub use project::{MAX_FILES, Project};
pub use saved::Sources;
pub use schema::Schema;
pub use shaping::Shaping;
pub use system::System;
pub use trace::trace;
pub use workload::{Advisor, Entry, MAX_QUERIES, Measure, Query, Review, Rewrite, Verdict, Workload};

/// An application as it stood on 2026-12-25: its schema, gzipped, ten of its queries, and a migration.
pub const EXAMPLE_SCHEMA: &[u8] = include_bytes!("../example/schema.sql.gz");
pub const EXAMPLE_QUERIES: &str = include_str!("../example/queries.sql");
pub const EXAMPLE_MIGRATION: &str = include_str!("../example/migration.sql");

/// One read-only query whose output imports as a dump does.
pub const CATALOG_QUERY: &str = include_str!("catalog-query.sql");
