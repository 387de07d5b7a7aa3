//! Who may name whom. The compiler cannot hold these rules, since they are within one crate or about words.

use std::path::{Path, PathBuf};

use pgcliff_lab::suite::DIRECTORY;

/// Each Rust file below a folder, without its comments and its unit tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let (mut found, mut pending): (_, Vec<PathBuf>) = (Vec::new(), vec![root.join(folder)]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| *line != "mod tests {");
            let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            found.push((path.strip_prefix(root).unwrap().display().to_string(), code.join("\n")));
        }
    }
    assert!(!found.is_empty(), "{folder}");
    found
}

/// Whether the code has a lab's module in a path, or its name as a string or as the start of a link.
fn names_lab(code: &str, lab: &str) -> bool {
    [format!("::{lab}::"), format!("suite::{lab}"), format!("\"{lab}\""), format!("\"{lab}?")]
        .iter()
        .any(|pattern| code.contains(pattern))
}

#[test]
fn the_core_imports_neither_the_labs_nor_the_adapters() {
    for (path, code) in sources("crates/lab/src/model") {
        assert!(!code.contains("suite") && !code.contains("released"), "{path}");
    }
}

#[test]
fn a_lab_is_named_only_by_the_registry_and_by_its_own_pictures() {
    let folders = [
        "crates/lab/src/model",
        "crates/lab/src/labs",
        "crates/import/src",
        "crates/cli/src",
        "crates/wasm/src",
        "crates/draw/src",
        "web/src",
    ];
    // The last two answer what the split lab's pictures ask of the worker.
    let allowed = [
        "labs/registry.rs",
        "web/src/pictures/",
        "draw/src/splits.rs",
        "web/src/engine/inspect.rs",
        "web/src/engine/labs.rs",
    ];
    for (path, code) in folders.into_iter().flat_map(sources) {
        // A unit, a field of JSON or a kind of traffic may be called as a lab is.
        let is_another_word =
            |line: &&str| ["Metric::count", "object[", "::Writes =>"].iter().any(|sign| line.contains(sign));
        let code: String = code.lines().filter(|line| !is_another_word(line)).collect();
        for lab in DIRECTORY.labs().iter().filter(|lab| names_lab(&code, lab.name)) {
            let is_own = path.contains(&format!("labs/{}/", lab.name));
            assert!(
                is_own || allowed.iter().any(|allowed| path.contains(allowed)),
                "{path} names {}",
                lab.name
            );
        }
    }
}

#[test]
fn only_adapters_call_adapters() {
    let adapters = [
        "Page", "Spec", "Scenario", "Inputs", "Job", "Parsed", "run", "first_at", "labs", "export", "params",
    ];
    for (path, code) in ["crates", "web/src"].into_iter().flat_map(sources) {
        if path.contains("released") || path.contains("/tests/") || path.ends_with("proof/src/script.rs") {
            continue;
        }
        for rest in code.split("pgcliff_lab::").skip(1) {
            let named = rest.strip_prefix('{').map_or_else(
                || rest.split(|c: char| !c.is_alphanumeric() && c != '_').take(1).collect(),
                |list| list.split('}').next().unwrap().split(',').map(str::trim).collect::<Vec<_>>(),
            );
            assert!(!named.iter().any(|name| adapters.contains(name)), "{path}: {named:?}");
        }
    }
}
