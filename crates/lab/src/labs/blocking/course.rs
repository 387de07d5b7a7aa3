//! What each statement locks, waits for and reads, in the server's order.
//!
//! The catalog knows the same of any SQL, but only behind its `execute`, which a lab's worker does not carry.
//! Tests hold these locks equal to the catalog's and to a server's. ACCESS SHARE, which stops no query and
//! waits for none, is left out.

use pgcliff_catalog::LockMode::{self, *};
use pgcliff_catalog::Version;

use super::ddl::Ddl;
use super::keys::Layout;
use super::work::{CatalogWork, RowWork};

/// What can be locked. Partitions that fare alike are one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Parent,
    /// All of them, or for a statement that is run on each, the one whose turn it is.
    Partitions,
    Default,
    /// The partition that comes or goes. Queries reach it only through the parent, and so never wait for it.
    Single,
    /// The target of the table's foreign keys.
    Referenced,
    /// It has a foreign key onto the table.
    Referencing,
    /// A partition's new index, which queries open once it is there.
    NewIndex,
}

impl Table {
    pub const ALL: [Table; 7] = [Parent, Partitions, Default, Single, Referenced, Referencing, NewIndex];

    pub fn label(self) -> &'static str {
        match self {
            Parent => "the table",
            Partitions => "its partitions",
            Default => "the default partition",
            Single => "the partition",
            Referenced => "the referenced table",
            Referencing => "the referencing table",
            NewIndex => "the new index",
        }
    }
}

use Table::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Lock(Table, LockMode),
    /// For those whose locks conflict with this one, without asking for it.
    WaitOut(Table, LockMode),
    Read(Table, RowWork),
    Change(CatalogWork),
    /// Between the transactions of a CONCURRENTLY form.
    Commit,
}

/// The moves of one statement. Those on a table that the layout lacks are dropped.
struct Course<'a> {
    layout: &'a Layout,
    /// Whether [`Table::Referenced`] exists.
    has_keys: bool,
    moves: Vec<Move>,
}

impl Course<'_> {
    fn on(&mut self, table: Table, next: Move) -> &mut Self {
        let exists = match table {
            Default => self.layout.has_default,
            Referenced => self.has_keys,
            Referencing => self.layout.is_referenced,
            _ => true,
        };
        self.moves.extend(exists.then_some(next));
        self
    }

    fn lock(&mut self, tables: &[Table], mode: LockMode) -> &mut Self {
        tables.iter().fold(self, |course, table| course.on(*table, Move::Lock(*table, mode)))
    }

    fn read(&mut self, table: Table, work: RowWork) -> &mut Self {
        self.on(table, Move::Read(table, work))
    }

    fn then(&mut self, next: Move) -> &mut Self {
        self.on(Parent, next)
    }

    fn change(&mut self, tables: u64, files: u64, keys: u64) -> &mut Self {
        self.then(Move::Change(CatalogWork { tables, files, keys }))
    }

    /// A new partition gets a copy of each foreign key, at either end (`CloneForeignKeyConstraints`).
    fn clone_keys(&mut self) -> &mut Self {
        self.lock(&[Referenced], ShareRowExclusive);
        if self.layout.version >= Version::V15 { self.lock(&[Referencing], ShareRowExclusive) } else { self }
    }

    fn start_attach(&mut self) -> &mut Self {
        let keys = self.layout.foreign_keys;
        self.lock(&[Parent], ShareUpdateExclusive).lock(&[Default, Single], AccessExclusive);
        self.change(2, 0, keys).clone_keys()
    }

    fn validate_own_keys(&mut self) -> &mut Self {
        self.lock(&[Referenced], RowShare);
        (0..self.layout.foreign_keys).fold(self, |course, _| course.read(Single, RowWork::ValidateForeignKey))
    }

    /// No row may still refer to a partition that leaves (`ATDetachCheckNoForeignKeyRefs`).
    fn check_references(&mut self) -> &mut Self {
        self.lock(&[Referencing], Share).read(Referencing, RowWork::ValidateForeignKey)
    }

    /// Its own keys get triggers on their target, and its copy of a key onto the parent goes
    /// (`DetachPartitionFinalize`).
    fn finish_detach(&mut self) -> &mut Self {
        let keys = self.layout.foreign_keys;
        self.lock(&[Referenced], ShareRowExclusive).lock(&[Referencing], AccessExclusive).change(2, 0, keys)
    }

    /// Both ends of a foreign key on the whole table.
    fn lock_for_key(&mut self) -> &mut Self {
        let (version, partitions) = (self.layout.version, self.layout.partitions);
        let rest = if version >= Version::V18 { [Partitions, Referenced] } else { [Referenced, Partitions] };
        self.lock(&[Parent], ShareRowExclusive)
            .lock(&rest, ShareRowExclusive)
            .change(partitions, 0, partitions)
    }

    fn alter_all(&mut self, mode: LockMode) -> &mut Self {
        let partitions = self.layout.partitions;
        self.lock(&[Parent, Partitions], mode).change(partitions, 0, 0)
    }
}

impl Ddl {
    pub fn moves(self, layout: &Layout) -> Vec<Move> {
        let adds_key = matches!(
            self,
            Ddl::AddForeignKey
                | Ddl::AddForeignKeyNotValid
                | Ddl::ValidateForeignKey
                | Ddl::AddLeafKeyNotValid
                | Ddl::ValidateLeafKey
                | Ddl::AdoptLeafKeys
        );
        let mut course = Course { layout, has_keys: adds_key || layout.foreign_keys > 0, moves: Vec::new() };
        self.follow(&mut course);
        course.moves
    }

    fn follow(self, course: &mut Course) {
        let Layout { version, partitions, indexes, foreign_keys: keys, is_referenced, .. } = *course.layout;
        let files = CatalogWork::FILES_OF_A_TABLE + indexes;
        match self {
            Ddl::PartitionOf => {
                course.lock(&[Parent, Default], AccessExclusive).read(Default, RowWork::Scan);
                course.change(2, files, keys).clone_keys()
            }
            Ddl::CreateLike => course.change(1, files, 0),
            Ddl::ProveBounds => {
                course.lock(&[Single], AccessExclusive).change(1, 0, 0).read(Single, RowWork::Scan)
            }
            Ddl::CopyKeysNotValid => course.lock(&[Single, Referenced], ShareRowExclusive).change(1, 0, keys),
            Ddl::ValidateCopiedKeys => {
                course.lock(&[Single], ShareUpdateExclusive).change(1, 0, 0).validate_own_keys()
            }
            Ddl::FenceDefault | Ddl::DropFence => course.lock(&[Default], AccessExclusive).change(1, 0, 0),
            Ddl::ValidateFence => {
                course.lock(&[Default], ShareUpdateExclusive).change(1, 0, 0).read(Default, RowWork::Scan)
            }
            Ddl::Attach => course
                .start_attach()
                .read(Single, RowWork::Scan)
                .read(Default, RowWork::Scan)
                .validate_own_keys(),
            // The table's own triggers on the referenced table are dropped, since the parent's now do their job.
            Ddl::AttachProven { has_keys: true } => {
                course.start_attach().lock(&[Referenced], AccessExclusive)
            }
            Ddl::AttachProven { has_keys: false } => course.start_attach(),
            // Before 14 only the removal of a foreign key onto the partition locks that so strongly.
            Ddl::Detach if version < Version::V14 && !is_referenced => course
                .lock(&[Parent, Default], AccessExclusive)
                .lock(&[Single], ShareUpdateExclusive)
                .finish_detach(),
            Ddl::Detach => {
                course.lock(&[Parent, Default, Single], AccessExclusive).check_references().finish_detach()
            }
            Ddl::DetachConcurrently => {
                course.lock(&[Parent, Single], ShareUpdateExclusive).check_references().change(1, 0, 0);
                course.then(Move::Commit).then(Move::WaitOut(Parent, AccessExclusive));
                course.lock(&[Parent], ShareUpdateExclusive).lock(&[Single], AccessExclusive).finish_detach()
            }
            Ddl::DropPartition => {
                course.lock(&[Parent, Single, Default], AccessExclusive).change(2, files, keys)
            }
            Ddl::DropDetached => course.lock(&[Single, Referenced], AccessExclusive).change(1, files, keys),
            Ddl::CreateIndex => {
                course.lock(&[Parent, Partitions], Share).change(partitions, partitions, 0);
                course.read(Partitions, RowWork::BuildIndexes(1))
            }
            Ddl::CreateIndexOnOnly => course.lock(&[Parent], Share).change(1, 0, 0),
            // It waits for writers before each of its two passes, and last for every older snapshot.
            Ddl::CreateIndexConcurrently => {
                course.lock(&[Partitions], ShareUpdateExclusive).change(1, 1, 0);
                course.then(Move::WaitOut(Partitions, Share)).read(Partitions, RowWork::BuildIndexes(1));
                course.then(Move::WaitOut(Partitions, Share)).read(Partitions, RowWork::Scan);
                course.then(Move::WaitOut(Parent, AccessExclusive))
            }
            Ddl::AttachIndex => course.lock(&[NewIndex], AccessExclusive).change(1, 0, 0),
            Ddl::AddForeignKey => course.lock_for_key().read(Partitions, RowWork::ValidateForeignKey),
            Ddl::AddForeignKeyNotValid => course.lock_for_key(),
            Ddl::ValidateForeignKey => {
                course.alter_all(ShareUpdateExclusive).lock(&[Referenced], RowShare);
                course.read(Partitions, RowWork::ValidateForeignKey)
            }
            Ddl::AddLeafKeyNotValid => {
                course.lock(&[Partitions, Referenced], ShareRowExclusive).change(1, 0, 1)
            }
            Ddl::ValidateLeafKey => {
                course
                    .lock(&[Partitions], ShareUpdateExclusive)
                    .lock(&[Referenced], RowShare)
                    .change(1, 0, 0);
                course.read(Partitions, RowWork::ValidateForeignKey)
            }
            Ddl::AdoptLeafKeys => course.lock_for_key().lock(&[Referenced], AccessExclusive),
            Ddl::AddCheck | Ddl::SetNotNull => {
                course.alter_all(AccessExclusive).read(Partitions, RowWork::Scan)
            }
            Ddl::ValidateCheck => course.alter_all(ShareUpdateExclusive).read(Partitions, RowWork::Scan),
            Ddl::AddCheckNotValid | Ddl::DropCheck | Ddl::SetNotNullProven | Ddl::AddColumn => {
                course.alter_all(AccessExclusive)
            }
            // Each file is made anew, and the old one dropped.
            Ddl::AlterType => {
                course.lock(&[Parent, Partitions], AccessExclusive).change(
                    partitions,
                    2 * files * partitions,
                    0,
                );
                course.read(Partitions, RowWork::Rewrite { indexes: indexes as u32 })
            }
        };
    }

    /// The strongest mode on each table that it locks.
    pub fn strongest_locks(self, layout: &Layout) -> Vec<(Table, LockMode)> {
        let moves = self.moves(layout);
        let strongest = |table: Table| {
            let mode = |next: &Move| match *next {
                Move::Lock(locked, mode) if locked == table => Some(mode),
                _ => None,
            };
            Some((table, moves.iter().filter_map(mode).max()?))
        };
        Table::ALL.into_iter().filter_map(strongest).collect()
    }

    /// The tables whose rows it reads.
    pub fn tables_read(self, layout: &Layout) -> Vec<Table> {
        let moves = self.moves(layout);
        let is_read =
            |table: &Table| moves.iter().any(|next| matches!(next, Move::Read(read, _) if read == table));
        Table::ALL.into_iter().filter(is_read).collect()
    }
}
