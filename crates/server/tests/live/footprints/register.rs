//! Differences of footprints that are accepted, each with its reason. docs/verification.md has them too.

use std::ops::RangeInclusive;

use pgcliff_catalog::Version;

use super::compare::{Aspect, Difference};
use crate::differential;
use crate::scene::{Key, Scene};

pub struct Accepted {
    pub versions: RangeInclusive<Version>,
    pub reason: &'static str,
    /// A difference is covered if it is one of `what`, in the very statement that `arises` describes.
    pub arises: fn(&Scene) -> bool,
    pub what: &'static [Aspect],
    /// Statements that show the difference.
    pub witness: &'static str,
}

impl Accepted {
    pub fn covers(&self, version: Version, statements: &[String], found: &Difference) -> bool {
        self.versions.contains(&version)
            && self.what.contains(&found.what)
            && (self.arises)(&Scene::at(version, statements, found.statement))
    }
}

pub const REGISTER: &[Accepted] = &[
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "A query of a partitioned partition takes ACCESS SHARE on the tables above it, if it has partitions. \
            The server also takes it to have some when the last has gone, until it is next analysed.",
        arises: has_an_empty_partitioned_partition,
        what: &[Aspect::WeakLocks],
        witness: "create table t1 (a int) partition by range (a);
        create table t2 partition of t1 default partition by range (a);
        create table t3 partition of t2 default;
        drop table t3;
        create table t4 as select * from t2",
    },
    Accepted {
        versions: Version::V12..=Version::V14,
        reason: "When DETACH looks for referencing rows, it skips a partition whose bound lies outside its \
            parent's, if there is a default partition beside it. The simulator takes ACCESS SHARE on that one too.",
        arises: |scene| scene.detaches().is_some() && has_a_partition_with_a_default_partition(scene),
        what: &[Aspect::WeakLocks],
        witness: "create table t1 (a int unique, r int) partition by range (a);
        create table t2 partition of t1 for values from (10) to (20) partition by list (a);
        alter table t2 add constraint k foreign key (r) references t2 (a);
        create table t3 partition of t2 default;
        create table t4 partition of t2 for values in (20, 21);
        alter table t2 detach partition t3",
    },
    Accepted {
        versions: Version::V18..=Version::V18,
        reason: "18 refuses one statement that both drops a column's NOT NULL and puts it in a primary key. \
            The simulator makes it NOT NULL again.",
        arises: |scene| scene.sql.contains("drop not null") && scene.sql.contains("primary key"),
        what: &[Aspect::OnlyServerRefuses],
        witness: "create table t1 (a int not null); alter table t1 add primary key (a), alter a drop not null",
    },
    Accepted {
        versions: Version::V12..=Version::V17,
        reason: "ATTACH spares a default partition whose check rules out all that its parent may hold. \
            The simulator scans it, as 18 does.",
        arises: attaches_below_a_partition_beside_a_checked_default,
        what: &[Aspect::Scanned, Aspect::Locks],
        witness: "create table t1 (a int not null) partition by range (a);
        create table t2 partition of t1 for values from (20) to (30) partition by list (a);
        create table t3 partition of t2 (check (a < 20)) default;
        create table t4 (like t2);
        alter table t2 attach partition t4 for values in (10, 11)",
    },
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "A view's text does not follow a renamed table. The simulator only doubts a change of type \
            that the server refuses for the view.",
        arises: retypes_under_an_outdated_view,
        what: &[Aspect::OnlyServerRefuses],
        witness: "create table t1 (a int);
        create view k as select x.a from t1 x;
        alter table t1 rename to t2;
        alter table t2 alter a type bigint",
    },
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "The server cannot drop the foreign key of a former partition that has since got an heir: it looks \
            for the key there too. The simulator drops it.",
        arises: drops_a_key_of_a_table_with_heirs,
        what: &[Aspect::OnlyServerRefuses],
        witness: "create table t1 (a int primary key);
        create table t2 (a int, constraint k foreign key (a) references t1) partition by range (a);
        create table t3 partition of t2 default;
        alter table t2 detach partition t3;
        create table t4 () inherits (t3);
        alter table t3 drop constraint k",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "12.3 does not lock the partitions of a table that it detaches. Later releases do.",
        arises: |scene| {
            scene.detaches().and_then(|tie| tie.partition).is_some_and(|table| scene.has_partitions(table))
        },
        what: &[Aspect::Locks],
        witness: "create table t1 (a int) partition by range (a);
        create table t2 partition of t1 default partition by range (a);
        create table t3 partition of t2 default;
        alter table t1 detach partition t2",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "To drop a partitioned index, 12.3 locks only the partitions that have one attached. Later releases lock all.",
        arises: drops_an_invalid_index,
        what: &[Aspect::Locks],
        witness: "create table t1 (a int) partition by range (a);
        create table t2 partition of t1 default;
        create index k on only t1 (a);
        drop index k",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "DROP STATISTICS holds no lock on its table on 12.3, and does on later releases.",
        arises: |scene| scene.sql.starts_with("drop statistics"),
        what: &[Aspect::Locks],
        witness: "create table t1 (a int, b int); create statistics k on a, b from t1; drop statistics k",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "12.3 can fail to find a partition's copy of a trigger that it is to disable, or stop short of it.",
        arises: |scene| {
            scene.sql.contains("disable trigger")
                && scene.altered().is_some_and(|table| scene.has_partitions(table))
        },
        what: &[Aspect::OnlyServerRefuses, Aspect::Locks],
        witness: "create function fire() returns trigger language plpgsql as 'begin end';
        create table t1 (a int) partition by range (a);
        create trigger k after insert on t1 for each row execute function fire();
        create table t2 partition of t1 default partition by list (a);
        alter table t1 disable trigger user",
    },
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "The server refuses to drop a table while another's default draws on the sequence of its serial \
            column, as a former partition's does. With CASCADE it locks that table, and drops the default. \
            The simulator does not follow sequences.",
        arises: |scene| scene.sql.starts_with("drop table") && scene.follows(" serial"),
        what: &[Aspect::OnlyServerRefuses, Aspect::Locks],
        witness: "create table t1 (a int, b serial) partition by range (a);
        create table t2 partition of t1 default;
        alter table t1 detach partition t2;
        drop table t1",
    },
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "A change of type makes a partition's attached index anew, under a name of the server's choosing. \
            The simulator keeps the old name.",
        arises: names_an_attached_index_after_a_change_of_type,
        what: &[Aspect::OnlyServerRefuses],
        witness: "create table t1 (a int, c int) partition by range (a);
        create table t2 partition of t1 default;
        create index k on t2 (c);
        create index on t1 (c);
        alter table t1 alter c type bigint;
        reindex index k",
    },
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "A foreign key rests on the oldest unique index that fits, and a change of type makes an index young \
            again. The simulator keeps its age, and so may refuse the next change for the wrong index.",
        arises: |scene| scene.sql.contains(" type ") && scene.follows(" type ") && scene.follows(" include "),
        what: &[Aspect::OnlySimulatorRefuses],
        witness: "create table t1 (a int not null, v varchar(20));
        create unique index on t1 (a) include (v);
        alter table t1 add primary key (a);
        alter table t1 alter v type char(50);
        create table t2 (a int references t1 (a));
        alter table t1 alter v type char(60)",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "When 12.3 detaches a table with a foreign key onto a partitioned one, it also locks the partitions there.",
        arises: detaches_a_table_that_references_partitions,
        what: &[Aspect::Locks],
        witness: "create table t1 (a int) partition by list (a);
        create table t2 partition of t1 default;
        create table t3 (a int primary key) partition by range (a);
        alter table t2 add foreign key (a) references t3;
        create table t4 partition of t3 default;
        alter table t1 detach partition t2",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "ALTER CONSTRAINT does not reach the partitions on 12.3, and does on later releases.",
        arises: |scene| {
            scene.sql.contains("alter constraint")
                && scene.altered().is_some_and(|table| scene.has_partitions(table))
        },
        what: &[Aspect::Locks],
        witness: "create table t1 (a int primary key);
        create table t2 (a int) partition by range (a);
        create table t3 partition of t2 default;
        alter table t2 add constraint k foreign key (a) references t1;
        alter table t2 alter constraint k deferrable",
    },
    Accepted {
        versions: Version::V12..=Version::V17,
        reason: "For a new key, the server locks nothing below a partition that has such a key already. \
            The simulator takes SHARE there, as 18 does.",
        arises: adds_a_key_above_a_partitioned_table_with_indexes,
        what: &[Aspect::Locks],
        witness: "create table t1 (a int) partition by list (a);
        create table t2 partition of t1 default partition by range (a);
        create table t3 partition of t2 default;
        alter table t2 add unique (a);
        alter table t1 add constraint k unique (a)",
    },
    Accepted {
        versions: Version::V18..=Version::V18,
        reason: "Of two equal foreign keys of a partition, the server may adopt the one that is NOT VALID, and validate \
            it. The simulator may adopt the other.",
        arises: adds_a_key_above_equal_keys,
        what: &[Aspect::Scanned, Aspect::Locks],
        witness: "create table t1 (a int primary key, r int) partition by range (a);
        create table t2 partition of t1 default;
        alter table t2 add constraint k8 foreign key (r) references t1 (a);
        alter table t2 add constraint k22 foreign key (r) references t1 (a) not valid;
        alter table t1 add foreign key (r) references t1 (a)",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "12.3 validates a new column's foreign key if another new column of the statement has a default.",
        arises: |scene| {
            scene.sql.matches("add column").count() > 1
                && scene.sql.contains(" default ")
                && scene.sql.contains(" references ")
        },
        what: &[Aspect::Scanned],
        witness: "create table t1 (a int primary key);
        create table t2 (a int);
        alter table t2 add column b text default 'x', add column c int references t1 (a)",
    },
];

fn adds_a_key_above_equal_keys(scene: &Scene) -> bool {
    let Some(top) = scene.altered().filter(|_| scene.sql.contains("foreign key")) else { return false };
    let copies =
        |one: &Key| scene.keys().filter(|key| (key.table, key.target) == (one.table, one.target)).count();
    scene.keys().any(|key| scene.is_below(key.table, top) && copies(&key) > 1)
}

fn names_an_attached_index_after_a_change_of_type(scene: &Scene) -> bool {
    let mut named = scene.sql.split(' ').filter_map(|word| scene.catalog.resolve(&word.into()));
    scene.follows(" type ")
        && named.any(|oid| scene.catalog.index(oid).is_some() && scene.catalog.parent(oid).is_some())
}

fn detaches_a_table_that_references_partitions(scene: &Scene) -> bool {
    let partition = scene.detaches().and_then(|tie| tie.partition);
    scene.keys().any(|key| Some(key.table) == partition && scene.has_partitions(key.target))
}

fn adds_a_key_above_a_partitioned_table_with_indexes(scene: &Scene) -> bool {
    let adds_a_key = scene.sql.contains(" unique (") || scene.sql.contains(" primary key (");
    let mut children = scene.altered().into_iter().flat_map(|table| scene.catalog.children(table));
    adds_a_key
        && children.any(|child| scene.has_partitions(child) && scene.indexes_of(child).next().is_some())
}

fn has_an_empty_partitioned_partition(scene: &Scene) -> bool {
    scene
        .catalog
        .tables()
        .any(|(oid, table)| table.is_partitioned() && table.bound.is_some() && !scene.has_partitions(oid))
}

fn has_a_partition_with_a_default_partition(scene: &Scene) -> bool {
    let has_default =
        |oid| scene.catalog.default_partition(oid).is_some() && scene.catalog.children(oid).count() > 1;
    scene.catalog.tables().any(|(oid, table)| table.bound.is_some() && has_default(oid))
}

fn drops_a_key_of_a_table_with_heirs(scene: &Scene) -> bool {
    let Some(table) = scene.table_after("alter table ").filter(|_| scene.sql.contains("drop constraint"))
    else {
        return false;
    };
    !scene.is_partitioned(table) && scene.has_partitions(table) && scene.keys().any(|key| key.table == table)
}

fn attaches_below_a_partition_beside_a_checked_default(scene: &Scene) -> bool {
    let parent =
        scene.attaches().map(|tie| tie.parent).filter(|parent| scene.catalog.parent(*parent).is_some());
    let default = parent.and_then(|parent| scene.catalog.default_partition(parent));
    default.is_some_and(|top| {
        scene.catalog.descendants(top).iter().any(|table| scene.catalog.checks(*table).next().is_some())
    })
}

fn retypes_under_an_outdated_view(scene: &Scene) -> bool {
    let views = scene.catalog.tables().filter_map(|(_, table)| table.view());
    let mut sources = views.filter_map(|view| view.query.split_once(" from ")?.1.split(' ').next());
    scene.sql.contains(" type ") && sources.any(|name| scene.catalog.resolve(&name.into()).is_none())
}

fn drops_an_invalid_index(scene: &Scene) -> bool {
    scene
        .table_after("drop index ")
        .and_then(|oid| scene.catalog.index(oid))
        .is_some_and(|index| !index.valid)
}

/// The register of the counters counts too: where the server stumbles, and from where its catalogs differ from ours.
pub fn is_listed(version: Version, statements: &[String], found: &Difference) -> bool {
    use differential::Aspect::*;
    let arises = |statement, aspects: &[differential::Aspect]| {
        let scene = Scene::at(version, statements, statement);
        crate::register::REGISTER.iter().any(|entry| aspects.iter().any(|what| entry.covers(&scene, *what)))
    };
    let is_refusal = matches!(found.what, Aspect::OnlyServerRefuses | Aspect::OnlySimulatorRefuses);
    REGISTER.iter().any(|entry| entry.covers(version, statements, found))
        || (is_refusal && arises(found.statement, &[ServerFault, OnlySimulatorRefuses]))
        || (0..=found.statement)
            .any(|statement| arises(statement, &[ConstraintRows, ConstraintParents, Indexes]))
}
