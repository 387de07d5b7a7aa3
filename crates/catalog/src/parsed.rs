//! The parts of a [`Command`](crate::Command): what a [`Statement`](crate::Statement) leaves out.
//!
//! They are how `pgcliff-sql` speaks to this crate, and may change in any release.

use std::rc::Rc;

use crate::declared::{KeyOptions, TypeName};
use crate::lock_mode::LockMode;
use crate::statement::{
    Action, ColumnDef, ColumnType, CreateTable, Expression, IndexDef, Name, QualifiedName,
};
pub use crate::utility::*;

/// What a statement calls the relation that it acts on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ObjectKind {
    #[default]
    Table,
    ForeignTable,
    Index,
    View,
    MaterializedView,
    Sequence,
}

impl ObjectKind {
    pub(crate) fn words(self) -> &'static str {
        match self {
            ObjectKind::Table => "a table",
            ObjectKind::ForeignTable => "a foreign table",
            ObjectKind::Index => "an index",
            ObjectKind::View => "a view",
            ObjectKind::MaterializedView => "a materialized view",
            ObjectKind::Sequence => "a sequence",
        }
    }
}

/// Among the options of a foreign key, which are sorted and have ", " between them.
pub const NOT_ENFORCED: &str = "not enforced";
/// Among the options of an index.
pub const NULLS_NOT_DISTINCT: &str = "nulls not distinct";
pub const DEFERRABLE: &str = "deferrable";
pub const WITHOUT_OVERLAPS: &str = "without overlaps";

/// When a constraint is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Immediate,
    Deferrable,
    Deferred,
}

impl Timing {
    /// Among the options of a foreign key.
    pub fn words(self) -> Option<&'static str> {
        match self {
            Timing::Immediate => None,
            Timing::Deferrable => Some("deferrable"),
            Timing::Deferred => Some("initially deferred"),
        }
    }
}

/// Where a column gets its value if a row gives none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Filling {
    #[default]
    Null,
    Default(Expression),
    Serial,
    Identity,
    Stored(Expression),
    Virtual(Expression),
}

/// What is written beside a column's name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declaration {
    /// None where a partition or a typed table only adds to a column that it has already.
    pub type_name: Option<TypeName>,
    pub collation: Option<Name>,
    pub filling: Filling,
}

/// What is written in and after a constraint or an index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traits {
    pub not_valid: bool,
    pub not_enforced: bool,
    /// A foreign key has a PERIOD.
    pub temporal: bool,
    /// An index has DESC, NULLS FIRST, a collation or an operator class.
    pub oddly_sorted: bool,
    /// A foreign key's action changes the referencing columns.
    pub writes_columns: bool,
    /// The columns that an exclusion constraint compares only by other operators than `=`.
    pub unequal: Vec<Name>,
}

/// What LIKE copies beside columns, checks and indexes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Copied {
    pub defaults: bool,
    pub generated: bool,
    pub identity: bool,
}

/// The rest of an [`Element`](crate::Element).
#[derive(Clone, Debug, PartialEq)]
pub enum ElementDetail {
    Column(Rc<Declaration>),
    Constraint(Traits),
    Like(Copied),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateRelation {
    pub table: CreateTable,
    pub kind: ObjectKind,
    /// One for each of the table's elements.
    pub elements: Rc<[ElementDetail]>,
    /// One for each part of its partition key.
    pub key_options: Vec<KeyOptions>,
    pub of_type: Option<QualifiedName>,
    pub drop_on_commit: bool,
    pub query: Option<Query>,
    /// The query that fills a table.
    pub source: Option<Query>,
    /// What is None is left to its parent or the session.
    pub storage: Storage,
}

/// The query of a view.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub text: Name,
    pub is_barrier: bool,
    /// The names that the view gives to its first columns.
    pub columns: Vec<Name>,
    /// Relations that it surely reads.
    pub reads: Vec<QualifiedName>,
    /// False after WITH NO DATA.
    pub with_data: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateIndex {
    pub name: Option<Name>,
    pub table: QualifiedName,
    pub only: bool,
    pub if_not_exists: bool,
    pub concurrently: bool,
    pub definition: Rc<IndexDef>,
    pub traits: Traits,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropRelations {
    pub kind: ObjectKind,
    pub names: Vec<QualifiedName>,
    pub if_exists: bool,
    pub cascade: bool,
    pub concurrently: bool,
}

/// What a trigger depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct TriggerUses {
    pub function: Name,
    /// Those after UPDATE OF, and in WHEN.
    pub columns: Vec<Name>,
    /// It fires for each row, and has REFERENCING.
    pub has_row_transitions: bool,
    /// The other table of a constraint trigger.
    pub from: Option<QualifiedName>,
}

/// A DROP of something that is not kept, which may take with it what is.
#[derive(Clone, Debug, PartialEq)]
pub enum Cascade {
    Functions(Vec<Name>),
    Extension,
    Owned,
}

/// ALTER TABLE, ALTER INDEX and their like.
#[derive(Clone, Debug, PartialEq)]
pub struct Alter {
    pub relation: QualifiedName,
    pub kind: ObjectKind,
    pub only: bool,
    pub if_exists: bool,
    pub alterations: Vec<Alteration>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Alteration {
    Plain(Action),
    /// [`Action::AddColumn`], with traits for each of its constraints.
    AddColumn(Action, Rc<Declaration>, Vec<Traits>),
    /// [`Action::AddConstraint`].
    AddConstraint(Action, Traits),
    Column(Name, ColumnChange),
    Validate(Name),
    Constraint(Name, ConstraintChange),
    /// None for SET WITHOUT CLUSTER.
    ClusterOn(Option<Name>),
    /// With its index, if it is one.
    ReplicaIdentity(Option<Name>),
    /// Of the index's column with this number.
    IndexStatistics(usize),
    /// SET (...), and whether that names a parameter of a table's own storage.
    SetOptions {
        of_storage: bool,
        mode: LockMode,
    },
    /// None for NOT OF.
    Of(Option<QualifiedName>),
    RowSecurity(bool),
    /// SET TABLESPACE or SET ACCESS METHOD. What is None stays as it is.
    Store(Storage),
    /// ENABLE or DISABLE TRIGGER.
    Triggers(Switched),
    FinalizeDetach(QualifiedName),
    /// One that changes nothing that is kept, such as OWNER TO, and the lock that it needs.
    Other(LockMode),
}

/// ALTER CONSTRAINT. What is None stays as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct ConstraintChange {
    pub timing: Option<Timing>,
    pub enforced: Option<bool>,
    pub no_inherit: Option<bool>,
}

impl Alteration {
    pub fn action(&self) -> Option<&Action> {
        match self {
            Alteration::Plain(action)
            | Alteration::AddColumn(action, ..)
            | Alteration::AddConstraint(action, _) => Some(action),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    SetType {
        kind: ColumnType,
        type_name: TypeName,
        collation: Option<Name>,
        using: Using,
    },
    /// None for DROP DEFAULT.
    SetDefault(Option<Expression>),
    SetExpression(Expression),
    DropExpression {
        if_exists: bool,
    },
    AddIdentity,
    /// SET GENERATED, RESTART, or an option of the sequence.
    SetIdentity,
    DropIdentity {
        if_exists: bool,
    },
    /// Its statistics, storage, compression or options, none of which is kept.
    Tune(Tuning),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tuning {
    Statistics,
    Storage,
    /// SET (...) or RESET (...).
    Options,
    Other,
}

/// How a column's values get their new type.
#[derive(Clone, Debug, PartialEq)]
pub enum Using {
    Nothing,
    /// The column itself, cast to each of these in turn.
    Casts(Vec<TypeName>),
    Computed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeDefinition {
    Domain(Declaration),
    Enum(Vec<Name>),
    Composite(Vec<(ColumnDef, Rc<Declaration>)>),
    /// A range, a base type or a shell.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeChange {
    Create(Rc<TypeDefinition>),
    AddLabel {
        label: Name,
        place: Place,
        if_not_exists: bool,
    },
    RenameLabel {
        from: Name,
        to: Name,
    },
    /// A composite type's attributes change.
    Reshape,
    /// Of a domain. None for DROP DEFAULT.
    SetDefault(Option<Expression>),
    MoveTo(QualifiedName),
}

/// Where an enum's new label goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Last,
    Before(Name),
    After(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    SearchPath(Vec<Name>),
    /// None for the server's.
    TimeZone(Option<Name>),
    /// In milliseconds, as is the next. 0 is none.
    LockTimeout(u32),
    StatementTimeout(u32),
    /// `default_tablespace`.
    Tablespace(Option<Name>),
    /// `default_table_access_method`.
    AccessMethod(Option<Name>),
    /// RESET ALL.
    All,
}
