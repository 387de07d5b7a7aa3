//! Differences that are accepted, each with its reason. docs/verification.md says what they mean
//! for a figure's basis.

use std::ops::RangeInclusive;

use pgcliff_catalog::Version;

pub struct Accepted {
    pub versions: RangeInclusive<Version>,
    pub reason: &'static str,
    /// A shrunk script is covered if it holds each of these pieces of text, and differs in one of `what`.
    pub holds: &'static [&'static str],
    pub what: &'static [&'static str],
    /// Statements that show the difference.
    pub witness: &'static str,
}

impl Accepted {
    pub fn covers(&self, version: Version, script: &str, what: &str) -> bool {
        self.versions.contains(&version)
            && self.what.contains(&what)
            && self.holds.iter().all(|text| script.contains(text))
    }
}

pub const REGISTER: &[Accepted] = &[
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "Under a table that has a default partition, the planner also prunes by that table's own bound. \
        It so skips partitions that no row can reach, which the simulator does not prove.",
        holds: &["default"],
        what: &["fewer tables locked"],
        witness: "create table t1 (a int, c int) partition by range (a);
        create table t2 partition of t1 for values from (32) to (48) partition by range (a);
        create table t3 partition of t2 for values from (16) to (32);
        create table t4 partition of t2 default;
        select * from t1 where c = 1",
    },
    Accepted {
        versions: Version::V12..=Version::V18,
        reason: "The server stumbles when a partitioned table's foreign key points straight at a partition, \
        and that partition is attached or detached: \"cache lookup failed for constraint\", for one. \
        The simulator carries the statement out.",
        holds: &["foreign key", "tach partition"],
        what: &["server fault"],
        witness: "create table t1 (a int primary key) partition by range (a);
        create table t2 partition of t1 default;
        create table t3 (a int, r int) partition by range (a);
        create table t4 partition of t3 default partition by range (a);
        create table t5 partition of t4 default;
        alter table t3 add constraint k foreign key (r) references t2 (a);
        alter table t1 detach partition t2",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "conda-forge's 12 is 12.3, from before the fixes to foreign keys on partitions. It clones a \
            table's key onto itself in another order, and to other rows.",
        holds: &["foreign key", "partition"],
        what: &["scans and rows returned", "rows and indexes", "rows inserted and deleted", "refusal"],
        witness: "create table t1 (a int primary key, r int) partition by range (a);
        alter table t1 add constraint k foreign key (r) references t1 (a);
        create table t2 partition of t1 default",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "12.3 merges equal indexes that LIKE copies. The simulator copies each, as later releases do.",
        holds: &["(like "],
        what: &["rows and indexes"],
        witness: "create table t1 (a int primary key); create index on t1 (a); create table t2 (like t1 including all)",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "After a DETACH, 12.3 goes on using the old bounds that it has cached for the tables further down.",
        holds: &["detach", "insert"],
        what: &["refusal"],
        witness: "create table t1 (a int primary key, c int) partition by list (a);
        create table t2 partition of t1 for values in (0) partition by range (a);
        create table t3 partition of t2 default partition by range (a);
        create table t4 partition of t3 default;
        select * from t1 where c = 1;
        alter table t1 detach partition t2;
        insert into t3 values (7) on conflict (a) do nothing",
    },
    Accepted {
        versions: Version::V13..=Version::V14,
        reason: "When a table with its own key onto a partitioned table is detached, 13 and 14 mistake that \
            key's rows for the referenced partitions for inherited keys, and cut them loose.",
        holds: &["foreign key", "detach partition"],
        what: &["rows and indexes", "scans and rows returned", "rows inserted and deleted", "refusal"],
        witness: "create table t1 (a int primary key, r int) partition by hash (a);
        create table t2 partition of t1 for values with (modulus 3, remainder 0);
        alter table t2 add constraint k foreign key (r) references t1 (a);
        alter table t1 detach partition t2",
    },
    Accepted {
        versions: Version::V12..=Version::V12,
        reason: "On ATTACH, 12.3 takes an invalid index for its parent's. Later releases make a new one.",
        holds: &["only", "attach partition"],
        what: &["rows and indexes"],
        witness: "create table t1 (a int, b int) partition by list (a);
        create table t2 (a int, b int) partition by list (a);
        create table t3 partition of t2 default;
        create index on t1 (b);
        create index on only t2 (b);
        alter table t1 attach partition t2 default",
    },
];
