//! The planner's counts against real servers.

use pgcliff_catalog::{Shape, Tree, Version};
use pgcliff_planner::*;
use serde_json::Value;

fn rows(json: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(json).unwrap()["rows"].as_array().unwrap().clone()
}

fn version(server: &Value) -> Version {
    Version::from_name(server.as_str().unwrap().rsplit_once('.').unwrap().0).unwrap()
}

fn shape(fanouts: &Value, local_indexes: &Value) -> Shape {
    Shape {
        tables: 1,
        tree: Tree::Fanouts(serde_json::from_value(fanouts.clone()).unwrap()),
        indexes: 0,
        primary_key: false,
        local_indexes: local_indexes.as_u64().unwrap(),
        not_null: 1,
        checks: 0,
        foreign_keys: 0,
        other_constraints: 0,
    }
}

#[test]
fn the_fast_path_splits_as_recorded() {
    for row in rows(include_str!("../../../truth/planning/fastpath.json")) {
        let version = version(&row[0]);
        let query = if row[4] == "unpruned" { Query::Unpruned } else { Query::Pruned { key: 50 } };
        let hierarchy = shape(&row[2], &row[3]).hierarchy(version);
        let locked = locked_relations(
            &Planner::stock(version),
            &hierarchy,
            query,
            (row[4] == "generic_plan").then_some(true),
        );
        let slots = FastPath::holding(version, row[1].as_u64().unwrap(), &locked);
        assert!(row[5] == slots.fast() && row[6] == slots.shared(), "{row}: {slots:?}");
    }
}

#[test]
fn oids_have_the_recorded_gaps() {
    for row in rows(include_str!("../../../truth/planning/fastpath-oids.json")) {
        let version = version(&row[0]);
        let locked = locked_relations(
            &Planner::stock(version),
            &shape(&row[1], &row[2]).hierarchy(version),
            Query::Unpruned,
            None,
        );
        let oids: Vec<u32> = locked.into_iter().flatten().collect();
        assert_eq!(Value::from_iter(oids.windows(2).map(|pair| pair[1] - pair[0])), row[4]);
    }
}

#[test]
fn comparisons_and_locks_of_a_point_query_are_as_recorded() {
    for row in rows(include_str!("../../../truth/planning/point-query.json")) {
        let layout = if row[1] == "range" { Layout::Range } else { Layout::Inherit };
        let planner = Planner { layout, ..Planner::stock(version(&row[0])) };
        let work =
            planner.plan(&shape(&row[2], &row[3]).hierarchy(planner.version), Query::Pruned { key: 250 });
        let count = |column: usize| row[column].as_u64();
        assert_eq!(
            (work.tabstat_comparisons, work.inheritors_comparisons),
            (count(5).unwrap_or(0), count(6).unwrap_or(0)),
            "{row}"
        );
        assert_eq!(
            (work.bound_comparisons, Some(work.tables_locked), Some(work.indexes_locked)),
            (count(12), count(14), count(15)),
            "{row}"
        );
        assert!(planner.version >= Version::V12 || count(7) == Some(work.tabstat_entries), "{row}");
    }
}

#[test]
fn a_prepared_statement_locks_everything_on_its_sixth_run() {
    let hierarchy = Shape { indexes: 3, ..shape(&Value::from([12]), &0.into()) }.hierarchy(Version::V18);
    assert_eq!(
        prepared_runs(&Planner::stock(Version::V18), &hierarchy, 50, false, 8),
        [8, 8, 8, 8, 8, 52, 13, 13]
    );
}
