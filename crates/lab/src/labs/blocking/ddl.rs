//! The statements that the lab knows, and which of them make up each operation.
//!
//! The safer forms all rest on one idea: read the rows under a lock that lets writes through, and keep the
//! strong lock for a change to the catalogs alone.

use pgcliff_catalog::Version;

use super::keys::{Operation, Params};

/// Each is a transaction of its own, but for the CONCURRENTLY forms, which are several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ddl {
    PartitionOf,
    /// An empty table with the parent's columns and indexes.
    CreateLike,
    /// The table to be attached gets a CHECK that implies its bounds.
    ProveBounds,
    /// And the parent's foreign keys, so that ATTACH has none to validate.
    CopyKeysNotValid,
    ValidateCopiedKeys,
    /// The default partition gets a CHECK that rules the new bounds out.
    FenceDefault,
    ValidateFence,
    DropFence,
    Attach,
    /// With its bounds proven, and any default partition fenced.
    AttachProven {
        has_keys: bool,
    },
    Detach,
    DetachConcurrently,
    DropPartition,
    DropDetached,
    CreateIndex,
    CreateIndexOnOnly,
    CreateIndexConcurrently,
    AttachIndex,
    AddForeignKey,
    AddForeignKeyNotValid,
    ValidateForeignKey,
    AddLeafKeyNotValid,
    ValidateLeafKey,
    /// The parent's key adopts the valid ones of its partitions.
    AdoptLeafKeys,
    AddCheck,
    AddCheckNotValid,
    ValidateCheck,
    DropCheck,
    SetNotNull,
    /// A valid CHECK spares the scan.
    SetNotNullProven,
    AddColumn,
    AlterType,
}

use Ddl::*;

impl Ddl {
    pub fn title(self) -> &'static str {
        match self {
            PartitionOf => "CREATE TABLE PARTITION OF",
            CreateLike => "CREATE TABLE LIKE",
            ProveBounds | AddCheck => "ADD CHECK",
            FenceDefault | AddCheckNotValid => "ADD CHECK NOT VALID",
            CopyKeysNotValid | AddForeignKeyNotValid | AddLeafKeyNotValid => "ADD FOREIGN KEY NOT VALID",
            ValidateCopiedKeys | ValidateFence | ValidateForeignKey | ValidateLeafKey | ValidateCheck => {
                "VALIDATE CONSTRAINT"
            }
            DropFence | DropCheck => "DROP CONSTRAINT",
            Attach | AttachProven { .. } => "ATTACH PARTITION",
            Detach => "DETACH PARTITION",
            DetachConcurrently => "DETACH CONCURRENTLY",
            DropPartition | DropDetached => "DROP TABLE",
            CreateIndex => "CREATE INDEX",
            CreateIndexOnOnly => "CREATE INDEX ON ONLY",
            CreateIndexConcurrently => "CREATE INDEX CONCURRENTLY",
            AttachIndex => "ALTER INDEX ATTACH",
            AddForeignKey | AdoptLeafKeys => "ADD FOREIGN KEY",
            SetNotNull | SetNotNullProven => "SET NOT NULL",
            AddColumn => "ADD COLUMN",
            AlterType => "ALTER COLUMN TYPE",
        }
    }

    pub fn is_for_each_partition(self) -> bool {
        matches!(self, CreateIndexConcurrently | AttachIndex | AddLeafKeyNotValid | ValidateLeafKey)
    }

    /// These run without `lock_timeout`. One that is cancelled leaves an invalid index or a pending detach.
    pub fn is_concurrent(self) -> bool {
        matches!(self, DetachConcurrently | CreateIndexConcurrently)
    }
}

/// The migration, in order.
pub fn statements(params: &Params) -> Vec<Ddl> {
    let layout = &params.layout;
    let attach = |mut before: Vec<Ddl>, has_keys| {
        before.extend([FenceDefault, ValidateFence].into_iter().filter(|_| layout.has_default));
        before.push(AttachProven { has_keys });
        before.extend(layout.has_default.then_some(DropFence));
        before
    };
    match (params.operation, params.is_safer) {
        (Operation::CreatePartition, false) => vec![PartitionOf],
        (Operation::CreatePartition, true) => attach(vec![CreateLike], false),
        (Operation::AttachPartition, false) => vec![Attach],
        (Operation::AttachPartition, true) if layout.foreign_keys == 0 => attach(vec![ProveBounds], false),
        (Operation::AttachPartition, true) => {
            attach(vec![ProveBounds, CopyKeysNotValid, ValidateCopiedKeys], true)
        }
        (Operation::DetachPartition, false) => vec![Detach],
        (Operation::DetachPartition, true) => vec![DetachConcurrently],
        // The foreign key depends on each partition, so the server refuses to drop one that is attached.
        (Operation::DropPartition, false) if layout.is_referenced => vec![Detach, DropDetached],
        (Operation::DropPartition, false) => vec![DropPartition],
        (Operation::DropPartition, true) => vec![DetachConcurrently, DropDetached],
        (Operation::CreateIndex, false) => vec![CreateIndex],
        (Operation::CreateIndex, true) => vec![CreateIndexOnOnly, CreateIndexConcurrently, AttachIndex],
        (Operation::AddForeignKey, false) => vec![AddForeignKey],
        // Before 18 a partitioned table cannot have a foreign key that is NOT VALID.
        (Operation::AddForeignKey, true) if layout.version < Version::V18 => {
            vec![AddLeafKeyNotValid, ValidateLeafKey, AdoptLeafKeys]
        }
        (Operation::AddForeignKey, true) => vec![AddForeignKeyNotValid, ValidateForeignKey],
        (Operation::AddCheck, false) => vec![AddCheck],
        (Operation::AddCheck, true) => vec![AddCheckNotValid, ValidateCheck],
        (Operation::SetNotNull, false) => vec![SetNotNull],
        (Operation::SetNotNull, true) => vec![AddCheckNotValid, ValidateCheck, SetNotNullProven, DropCheck],
        (Operation::AddColumn, _) => vec![AddColumn],
        (Operation::Rewrite, _) => vec![AlterType],
    }
}
