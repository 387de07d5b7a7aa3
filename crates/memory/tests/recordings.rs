//! The heap and the workload against strace, page-fault counts and malloc traces of real backends.

use pgcliff_memory::*;
use serde_json::Value;

fn file(name: &str) -> Value {
    let path = format!("{}/../../truth/allocator/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn rows(file: &Value) -> impl Iterator<Item = Value> {
    let named = |row: &Value| {
        file["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|c| c.as_str().unwrap())
            .zip(row.as_array().unwrap().clone())
            .collect()
    };
    file["rows"].as_array().unwrap().iter().map(named)
}

fn workload(row: &Value, environment: &Value) -> Workload {
    let mut build = if row["server"] == "18.6" { Build::V18 } else { Build::V17 };
    build.routine_bytes.take_if(|_| row["variant"] == "routine_outside_index_context");
    let [top_pad, trim_threshold, mmap_threshold] = ["TOP_PAD", "TRIM_THRESHOLD", "MMAP_THRESHOLD"]
        .map(|name| environment[format!("MALLOC_{name}_")].as_u64());
    Workload {
        build,
        tunables: Tunables { top_pad, trim_threshold, mmap_threshold },
        protocol: if row["protocol"] == "simple" { Protocol::Simple } else { Protocol::Prepared },
        partitions: row["partitions"].as_u64().unwrap() as usize,
        indexes: 2,
        index_name_length: if row["variant"] == "long_index_names" { 34 } else { 28 },
        prewarmed: row["variant"] == "prewarmed",
    }
}

#[test]
fn system_calls_and_faults_are_near_the_recordings() {
    let (mut others, mut missed) = (0, Vec::new());
    for file in ["syscalls", "tunables", "variants"].map(file) {
        for row in rows(&file) {
            let ours =
                workload(&row, &file["malloc_environments"][row["malloc"].as_str().unwrap_or("")]).settled();
            let calls: f64 = ["brk_grow", "brk_trim", "mmap", "munmap"]
                .iter()
                .map(|name| row[name].as_f64().unwrap())
                .sum();
            let faults = row["minor_faults"].as_f64().unwrap();
            let close = (ours.syscalls() as f64 - calls).abs() <= (0.15 * calls).max(3.0)
                && (ours.faults as f64 - faults).abs() <= (0.3 * faults).max(20.0);
            if row["server"] == "18.6" && row["variant"].is_null() {
                assert!(close, "{row}: {ours:?}");
            } else {
                others += 1;
                missed.extend((!close).then(|| format!("{row}: {ours:?}")));
            }
        }
    }
    assert!(missed.len() * 10 <= others, "{missed:#?}");
    println!("{} of {others} missed: {missed:#?}", missed.len());
}

#[test]
fn index_contexts_hold_the_recorded_bytes() {
    for row in rows(&file("memory")) {
        let workload = workload(&row, &Value::Null);
        let chunks: u64 =
            workload.build.index_allocations(workload.index_name_length).iter().map(Allocation::bytes).sum();
        assert_eq!(row["index_info_bid_total_blocks_used"][2], Build::HEADER_BYTES + chunks + 40, "{row}");
    }
}

#[test]
fn replaying_real_mallocs_moves_the_break_as_often() {
    for row in rows(&file("malloc-traces")) {
        let (mut heap, mut blocks) = (Heap::new(Tunables::default(), 0), Vec::new());
        for segment in row["segments"].as_array().unwrap() {
            heap.counts = Counts::default();
            for call in segment.as_array().unwrap().iter().map(|call| call.as_i64().unwrap()) {
                match u64::try_from(call) {
                    Ok(bytes) => blocks.push(heap.malloc(bytes, Use::Cache)),
                    Err(_) => heap.free(blocks[(-call - 1) as usize]),
                }
            }
        }
        let recorded: u64 =
            row["brk_grow_trim"][3].as_array().unwrap().iter().map(|n| n.as_u64().unwrap()).sum();
        assert!(
            (heap.counts.brk_grow + heap.counts.brk_trim).abs_diff(recorded) <= 4,
            "{:?} against {recorded}",
            heap.counts
        );
    }
}
