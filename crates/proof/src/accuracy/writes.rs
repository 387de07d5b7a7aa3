//! The lab on index writes beside a real server's WAL and reads.

use super::group::Origin::Predicted;
use super::target::within;
use super::{Group, Target};
use crate::data::*;

pub(super) fn groups() -> Vec<Group> {
    let mut wal = Group::new(
        "Index writes: full-page images and WAL bytes after a checkpoint",
        "Read from 18 with pg_walinspect, for every kind of key, from empty and after a build.",
        Predicted,
        Target::Equal,
    );
    for row in rows(&file("writes/wal")) {
        let metrics = ["full_page_images", "wal_bytes"].map(|metric| (metric, &row[metric]));
        wal.check(text(&row["link"]), "stock", &metrics);
    }
    let mut reads = Group::new(
        "Index writes: pages read per insert",
        "Counted by 18, with shared_buffers at about a half and a quarter of the indexes.",
        Predicted,
        within(0.15),
    );
    for row in rows(&file("writes/reads")) {
        let (link, theirs) = (text(&row["link"]), &row["reads_per_insert"]);
        reads.check(link, "stock", &[("reads_per_insert", theirs)]);
        if link.contains("uuid4") || link.contains("int8_random") {
            reads.check(&format!("{link}&mode=statistical"), "stock", &[("reads_per_insert", theirs)]);
        }
    }
    vec![wal, reads]
}
