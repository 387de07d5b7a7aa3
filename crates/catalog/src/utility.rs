//! The parts of a [`Command`](crate::Command) that change no count: they lock, read or rewrite what is there.

use crate::lock_mode::LockMode;
use crate::statement::{Name, QualifiedName};

#[derive(Clone, Debug, PartialEq)]
pub enum Utility {
    Lock(Vec<Target>, LockMode),
    /// With no tables, this and the next are of the whole database.
    Vacuum {
        tables: Vec<Target>,
        full: bool,
        analyze: bool,
    },
    Analyze(Vec<Target>),
    /// With no table it is of all that were clustered before, and with no index by that of last time.
    Cluster {
        table: Option<QualifiedName>,
        index: Option<Name>,
    },
    Reindex {
        target: Reindexed,
        concurrently: bool,
    },
    Refresh {
        view: QualifiedName,
        concurrently: bool,
        with_data: bool,
    },
    /// A statement on something that is not kept, such as a comment, a policy or a rule.
    Touch(Vec<Touch>),
    /// GRANT or REVOKE on these.
    Grant(Vec<QualifiedName>),
    /// DROP POLICY or DROP RULE with IF EXISTS.
    DropIfThere(QualifiedName),
    DropStatistics(Vec<QualifiedName>),
    /// Testing all columns of a domain against its constraints.
    ValidateDomain(QualifiedName),
    /// One that locks no table, and is refused in a transaction block: CREATE DATABASE, for one.
    Alone,
}

/// What is kept only so that later statements' footprints can be told.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// CREATE FUNCTION or ALTER FUNCTION. The signature tells overloads apart.
    Function {
        name: Name,
        signature: Name,
        volatility: Volatility,
    },
    Statistics {
        name: Option<QualifiedName>,
        table: QualifiedName,
    },
    /// ALTER TABLE or ALTER MATERIALIZED VIEW, with ALL IN TABLESPACE.
    MoveAll {
        of_views: bool,
        from: Option<Name>,
        to: Option<Name>,
    },
}

/// What a function is declared as.
#[derive(Clone, Debug, PartialEq)]
pub enum Volatility {
    /// STABLE or IMMUTABLE.
    Steady,
    Volatile,
    /// VOLATILE, but an SQL expression that the planner puts in its place. It calls these functions.
    Inlined(Vec<Name>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: QualifiedName,
    pub only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reindexed {
    Index(QualifiedName),
    Table(QualifiedName),
    Schema(Name),
    Database,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Switched {
    Named(Name),
    User,
    /// Those of foreign keys too.
    All,
}

/// One that is not known is passed over: it may be the system's, or a serial column's sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Touch {
    pub relation: QualifiedName,
    pub mode: LockMode,
    /// The lock goes on to the children of plain inheritance.
    pub with_heirs: bool,
}

/// Where and how a table's rows are stored. None is `pg_default`, and `heap`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Storage {
    pub tablespace: Option<Name>,
    pub method: Option<Name>,
}

impl Storage {
    pub(crate) fn without_defaults(self) -> Storage {
        Storage {
            tablespace: self.tablespace.filter(|name| !matches!(&**name, "" | "pg_default")),
            method: self.method.filter(|name| &**name != "heap"),
        }
    }
}
