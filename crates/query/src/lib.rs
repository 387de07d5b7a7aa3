//! Which partitions a query opens, scans and locks, and why.
//!
//! A query takes the server's own way from text to locks, less the choice of a plan:
//!
//! | Module | The server's | Does |
//! |---|---|---|
//! | `bind` | parser and rewriter | finds each name's table, column and type, and opens views |
//! | `expr` | `eval_const_expressions`, `predtest.c` | folds constants, and proves one clause from another |
//! | `plan` | `subquery_planner` | flattens subqueries, and brings each clause to the table that it restricts |
//! | `table` | `expand_partitioned_rtentry` | prunes a tree of partitions with those clauses |
//! | `execute` | `ExecFindPartition`, `ri_triggers.c` | routes new rows, and checks foreign keys |
//! | `caches` | `relcache.c`, `plancache.c` | adds up what all this leaves in a backend's memory |
//! | `explain` | | says why each clause did or did not prune, and what would |
//!
//! Some things cannot be known from a schema: the value of `$1`, what a user's function returns, whether an
//! UPDATE finds a row. A query that meets one is planned three times, with the guesses that lock the least, that
//! are likely, and that lock the most. Its figures are exact where the three agree.

mod analyser;
mod analysis;
mod bind;
mod caches;
mod doubt;
mod execute;
mod explain;
mod expr;
mod locks;
mod modes;
mod plan;
mod prepared;
mod query;
mod run;
mod schema;
mod settings;
mod table;

pub use analyser::Analyser;
pub use analysis::{
    Analysis, Fate, Figure, Kept, NotUnderstood, Prepared, Purpose, RelationWork, StatementKind, TableRead,
    Work,
};
pub use caches::{Backend, Caches, Statistics, Touched};
pub use explain::{Advice, ClauseVerdict, Cure, Moment, PruningStep, Reason};
pub use modes::{TableLock, TableLocks};
pub use pgcliff_sql::queries::statements;
pub use settings::{ConstraintExclusion, PlanCacheMode, Settings};

type Result<T> = std::result::Result<T, NotUnderstood>;
