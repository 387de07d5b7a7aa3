//! Both exact engines against the pages that pageinspect read from a real server.

use pgcliff_btree::{Engine, Fast, KeyKind, Keys, PageStats, Plain, Settings};
use serde_json::Value;

fn settings(case: &Value) -> Settings {
    let param = |name: &str| case["params"][name].as_u64().unwrap() as u32;
    let kind = match case["kind"].as_str().unwrap() {
        "int8_asc" => KeyKind::Int8Asc,
        "int8_desc" => KeyKind::Int8Desc,
        "int8_random" => KeyKind::Int8Random,
        "uuid4" => KeyKind::Uuid4,
        "uuid7" => KeyKind::Uuid7 { per_ms: param("per_ms") },
        "text" => KeyKind::Text { min_len: param("min_len"), max_len: param("max_len") },
        "group_seq" => KeyKind::GroupSeq { groups: param("groups"), burst: param("burst") },
        "group_uuid" => KeyKind::GroupUuid { groups: param("groups") },
        "int4_skewed" => KeyKind::Int4Skewed { distinct: param("distinct") },
        "int4_zeros_then_desc" => KeyKind::Int4ZerosThenDesc { zeros: param("zeros") },
        other => panic!("unknown kind {other}"),
    };
    Settings {
        fillfactor: case["fillfactor"].as_u64().unwrap() as u32,
        deduplicate: case["deduplicate_items"] == true,
        unique: case["unique"] == true,
        ..Settings::new(Keys { kind, seed: case["seed"].as_u64().unwrap() })
    }
}

fn numbers(array: &Value) -> Vec<u32> {
    serde_json::from_value(array.clone()).unwrap()
}

fn check<E: Engine>(fixture: &Value) {
    let case = &fixture["case"];
    let mut index = E::new(settings(case), case["bulk_rows"].as_u64().unwrap() as u32);
    for checkpoint in fixture["checkpoints"].as_array().unwrap() {
        index.grow_to(checkpoint["rows"].as_u64().unwrap() as u32);
        let layout = index.layout();
        let pages: Vec<u32> = layout.levels.iter().map(|level| level.len() as u32).collect();
        assert_eq!(pages, numbers(&checkpoint["pages"]), "{case} at {checkpoint}");
        assert_eq!(format!("{:016x}", layout.digest()), checkpoint["digest"], "{case} at {checkpoint}");
    }
    let layout = index.layout();
    for (ours, theirs) in layout.levels.iter().zip(fixture["levels"].as_array().unwrap()) {
        let column = |field: fn(&PageStats) -> u32| ours.iter().map(field).collect::<Vec<_>>();
        assert_eq!(column(|page| page.block), numbers(&theirs["block"]));
        assert_eq!(column(|page| page.items), numbers(&theirs["items"]));
        assert_eq!(column(|page| page.free), numbers(&theirs["free"]));
        assert_eq!(column(|page| page.high_key), numbers(&theirs["hikey"]));
        if theirs["tids"].is_array() {
            assert_eq!(column(|page| page.tids), numbers(&theirs["tids"]));
        }
    }
}

#[test]
fn every_fixture_matches_page_for_page() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../truth/btree");
    let mut checked = 0;
    for entry in std::fs::read_dir(folder).unwrap() {
        let fixture: Value = serde_json::from_slice(&std::fs::read(entry.unwrap().path()).unwrap()).unwrap();
        if fixture["format"] == "btree-pages/1" {
            check::<Plain>(&fixture);
            check::<Fast>(&fixture);
            checked += 1;
        }
    }
    assert_eq!(checked, 17);
}
