//! The JavaScript API. It returns what the command prints with `--json`, as plain objects;
//! web/package/core.ts gives those their types.

use std::collections::HashMap;

use pgcliff_catalog::{Patches, Version};
use pgcliff_import::{Importer, Migration, Options, Project, System, Workload};
use pgcliff_lab::Detail;
use pgcliff_lab::model::{Inputs, export};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY, shared};
use serde::Serialize;
use serde_json::Value;
use wasm_bindgen::prelude::*;

const MS_PER_DAY: f64 = 86_400_000.0;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Date)]
    fn now() -> f64;
}

fn plain(mut value: Value) -> Result<JsValue, JsError> {
    // A seed may be larger than a JavaScript number holds; `JSON.parse` would round it too.
    if let Some(seed) = value.pointer_mut("/params/seed") {
        *seed = seed.as_f64().into();
    }
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

fn version(pg: &str) -> Result<Version, JsError> {
    Version::from_name(pg).ok_or_else(|| {
        JsError::new(&format!("`pg` must be one of {}.", Version::ALL.map(Version::name).join(", ")))
    })
}

#[wasm_bindgen]
pub fn run(link: &str, curves: bool) -> Result<JsValue, JsError> {
    let (scenario, warnings) = DIRECTORY.parse(link).strictly()?;
    let mut inputs = Inputs::from(scenario.clone());
    inputs.today = Some((now() / MS_PER_DAY) as u64);
    let mut report = REGISTRY.run(inputs, if curves { Detail::Curves } else { Detail::Point })?;
    report.report.warnings.extend(warnings);
    plain(export::json(&scenario, &report, curves))
}

/// What `importSchema` or `trace` is given, piece by piece.
#[wasm_bindgen]
#[derive(Default)]
pub struct Import {
    files: Vec<(String, Vec<u8>)>,
    workload: Workload,
    migration: Migration,
    sizes: Vec<(String, u64)>,
    options: Options,
}

#[wasm_bindgen]
impl Import {
    #[wasm_bindgen(constructor)]
    pub fn new(
        pg: Option<String>,
        settings: Vec<String>,
        time: Option<String>,
        database: Option<String>,
    ) -> Result<Import, JsError> {
        let mut options = Options::default();
        (options.version, options.settings) = (pg.as_deref().map(version).transpose()?, settings);
        (options.present, options.now, options.database) = (now() as i64, time, database);
        options.check()?;
        Ok(Import { options, ..Import::default() })
    }

    pub fn file(&mut self, name: String, bytes: Vec<u8>) {
        self.files.push((name, bytes));
    }

    pub fn queries(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), JsError> {
        Ok(self.workload.add(name, bytes)?)
    }

    pub fn migration(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), JsError> {
        Ok(self.migration.add(name, bytes)?)
    }

    pub fn partitions(&mut self, table: String, leaves: f64) {
        // What is no whole number becomes 0, which is refused with the range.
        self.sizes.push((table, if leaves.fract() == 0.0 { leaves as u64 } else { 0 }));
    }

    /// The files of a folder are put in their tool's order. Others keep theirs.
    fn system(&mut self, is_folder: bool) -> Result<System, JsError> {
        let (mut project, files) = (Project::default(), std::mem::take(&mut self.files));
        if is_folder {
            let paths: Vec<String> = files.iter().map(|(path, _)| path.clone()).collect();
            let mut files: HashMap<String, Vec<u8>> = files.into_iter().collect();
            project.add_folder("", &paths, &mut |path| Ok(files.remove(path).unwrap_or_default()))?;
        } else {
            project.add_files(files)?;
        }
        let mut importer = Importer::of(project, &self.options)?;
        while importer.step()? {}
        let system = importer.finish_system();
        Ok(if self.sizes.is_empty() { system } else { system.grown(&self.sizes)? })
    }

    pub fn run(mut self, is_folder: bool) -> Result<JsValue, JsError> {
        let system = self.system(is_folder)?;
        let (mut report, review) = system.report(&self.workload, None, &|_| {})?;
        let trace = system.trace(self.migration, &self.workload, None, Patches::default())?;
        trace.amend(&mut report, system.server());
        plain(pgcliff_import::json::everything(&report, &review, &trace))
    }

    pub fn trace(mut self, variant: &str) -> Result<JsValue, JsError> {
        let patches = shared::patches(variant).ok_or_else(|| {
            JsError::new("`variant` must be one of stock, parent_cached, cached, indexed, both.")
        })?;
        let system = self.system(false)?;
        plain(pgcliff_import::json::effects(&system.trace(self.migration, &self.workload, None, patches)?))
    }
}
