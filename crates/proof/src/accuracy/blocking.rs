//! The time for which the blocking lab has a statement hold its locks, beside real backends'.

use super::Group;
use super::group::Origin::Fitted;
use super::misses::{Cause, Miss};
use super::target::within;
use crate::data::measure;
use crate::row_work::recorded;

const MISSES: &[Cause] = &[Cause {
    reason: "A sort of random values that outgrows memory takes twice as long as one of values in order.",
    misses: &[Miss {
        case: "pg=14 partitions=1 rows=1500000 row_bytes=52: index, at random",
        bound: within(0.54),
    }],
}];

pub(super) fn groups() -> Vec<Group> {
    let source = "Recorded on real servers. One price stands for an index on values in order and one on values at random.";
    let mut group = Group::new("Blocking: milliseconds of work under the lock", source, Fitted, within(0.5))
        .missing(MISSES);
    for timed in recorded() {
        let mut keys = format!("pg={}&partitions={}&rows={}", timed.version, timed.partitions, timed.rows);
        if timed.rows > 0.0 {
            keys += &format!("&row_bytes={}", (timed.bytes / timed.rows).round());
        }
        let link =
            format!("blocking?{keys}&operation={}&indexes=0&foreign_keys=0&longest_query=0", timed.operation);
        let case = format!("{}: {}", keys.replace('&', " "), timed.statement);
        group.add(case, timed.cpu_ms, measure(&link, "stock").value("worked_ms"));
    }
    vec![group]
}
