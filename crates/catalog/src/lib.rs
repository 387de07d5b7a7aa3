//! PostgreSQL's catalogs and relation cache, simulated.
//!
//! A [`Catalog`] is one database with one connection. It runs typed [`Statement`]s, derives what the
//! server derives (cloned indexes, inherited constraints, per-partition foreign-key rows), and
//! counts the catalog work of each statement. It holds no table rows.
//!
//! An upsert into a table with two levels of partitions and eight indexes searches `pg_inherits` 24
//! times for one leaf, and does so again in every statement:
//!
//! ```
//! use pgcliff_catalog::{Patches, Shape, Tree, Version};
//!
//! let shape = Shape {
//!     tables: 1,
//!     tree: Tree::Fanouts(vec![2, 2]),
//!     indexes: 8,
//!     primary_key: true,
//!     local_indexes: 0,
//!     not_null: 1,
//!     checks: 0,
//!     foreign_keys: 0,
//!     other_constraints: 0,
//! };
//! let mut catalog = shape.build(Version::V18, Patches::default()).unwrap();
//! let root = catalog.resolve(&"t0".into()).unwrap();
//! let leaf = catalog.hierarchy(root).leaves().next().unwrap().oid;
//! for _ in 0..2 {
//!     assert_eq!(catalog.upsert_into(root, &[leaf]).counters.inherits_scans, 24);
//! }
//! ```
//!
//! Each module opens with the mechanism that it follows. A good order to read them in:
//!
//! | Modules | Subject |
//! |---|---|
//! | `database`, `connection`, `backend` | what is shared, what is private, and how a statement runs |
//! | `upsert`, `relcache`, `invalidation` | the cost of ancestor walks, and the price of caching them |
//! | `lookup`, `restore`, `truncate` | the cost of searching `pg_constraint` without an index |
//! | `ddl`, `bounds`, `names` | how one statement becomes rows throughout a partition tree |
//! | `command`, `execute`, `declared` | what only SQL text says: types, views, settings and most refusals |
//! | `footprint`, `watch`, `predicate` | what a statement locks, scans and rewrites, and the proofs that spare it a scan |
//! | `shape`, `census`, `hierarchy` | regular schemas, and summaries of any schema |
//!
//! The rules are those of version 12 and later, in their current minor releases.

mod backend;
mod bounds;
mod catalog;
mod census;
mod command;
mod connection;
mod counters;
mod database;
mod ddl;
mod declared;
mod error;
mod execute;
mod footprint;
mod forecast;
mod hierarchy;
mod invalidation;
mod inventory;
mod keys;
mod lock_mode;
mod lookup;
mod names;
mod objects;
#[doc(hidden)]
pub mod parsed;
mod patches;
mod predicate;
mod relcache;
mod restore;
mod shape;
mod statement;
mod stored;
mod truncate;
mod upsert;
mod utility;
mod version;
mod watch;

pub use catalog::Catalog;
pub use census::{Census, Rows};
pub use command::Command;
pub use counters::{Counters, Event, Outcome};
pub use database::{MAX_DEPTH, MAX_OIDS, MAX_TOTAL_COLUMNS};
pub use declared::{Attribute, Check, KeyOptions, TypeName, View};
pub use error::Error;
pub use footprint::{Cause, Footprint, Lock, Read, Reason, Relation, Stage, Wait};
pub use forecast::Forecast;
pub use hierarchy::{Hierarchy, Node};
pub use invalidation::{Cycle, RING_SLOTS, ReparentModel, ReparentWork, Subtree};
pub use inventory::Inventory;
pub use lock_mode::LockMode;
pub use objects::{Constraint, ConstraintKind, Index, Oid, Table};
pub use parsed::ObjectKind;
pub use patches::Patches;
pub use relcache::AncestorCache;
pub use restore::{Phase, PhaseWork};
pub use shape::{Blueprint, Shape, Tree};
pub use statement::*;
pub use stored::StoredDefault;
pub use version::Version;
