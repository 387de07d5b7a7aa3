//! The JavaScript API. It returns what the command prints with `--json`, as plain objects;
//! web/package/core.ts gives those their types.

use std::collections::HashMap;

use pgcliff_catalog::Version;
use pgcliff_import::{Brief, Document, Importer, Options, Project, Question, Shaping, Sources, System};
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

#[wasm_bindgen]
pub fn map(link: &str) -> Result<JsValue, JsError> {
    let (scenario, _) = DIRECTORY.parse(link).strictly()?;
    plain(export::map_json(&scenario, &REGISTRY.survey(&scenario.clone().into()).finish()))
}

/// What is no whole number becomes 0, which is refused with the range.
fn whole(number: f64) -> u64 {
    if number.fract() == 0.0 { number as u64 } else { 0 }
}

fn rendered(
    format: &str,
    json: impl FnOnce() -> Value,
    document: impl FnOnce() -> Document,
) -> Result<JsValue, JsError> {
    const TEXT_WIDTH: usize = 100;
    match format {
        "json" => plain(json()),
        "text" => Ok(document().text(TEXT_WIDTH).into()),
        "markdown" => Ok(document().markdown().into()),
        "html" => Ok(document().html().into()),
        _ => Err(JsError::new("`format` must be one of text, markdown, html, sarif.")),
    }
}

/// What a function on a schema is given, piece by piece.
#[wasm_bindgen]
#[derive(Default)]
pub struct Import {
    files: Vec<(String, Vec<u8>)>,
    /// The files of a folder are put in their tool's order. Others keep theirs.
    is_folder: bool,
    brief: Brief,
    shaping: Shaping,
    question: Question,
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
        Ok(self.brief.workload.add(name, bytes)?)
    }

    pub fn migration(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), JsError> {
        Ok(self.brief.migration.add(name, bytes)?)
    }

    pub fn folder(&mut self) {
        self.is_folder = true;
    }

    pub fn baseline(&mut self, bytes: Vec<u8>) -> Result<(), JsError> {
        Ok(self.brief.guard.set_baseline("baseline", bytes)?)
    }

    pub fn accept(&mut self, bytes: Vec<u8>) -> Result<(), JsError> {
        Ok(self.brief.guard.accept("accept", bytes)?)
    }

    pub fn partitions(&mut self, table: String, leaves: f64) {
        self.shaping.partitions.push((table, whole(leaves)));
    }

    pub fn retention(&mut self, table: String, time: String) {
        self.shaping.retentions.push((table, time));
    }

    pub fn design(&mut self, design: &str) -> Result<(), JsError> {
        self.question.designs.push(design.parse()?);
        Ok(())
    }

    fn system(&mut self, mut project: Project) -> Result<(System, Brief, Sources), JsError> {
        let files = std::mem::take(&mut self.files);
        if self.is_folder {
            let paths: Vec<String> = files.iter().map(|(path, _)| path.clone()).collect();
            let mut files: HashMap<String, Vec<u8>> = files.into_iter().collect();
            project.add_folder("", &paths, &mut |path| Ok(files.remove(path).unwrap_or_default()))?;
        } else {
            project.add_files(files)?;
        }
        let sources = project.take_sources();
        let mut importer = Importer::of(project, &self.options)?;
        while importer.step()? {}
        let system = importer.finish_system().shaped(&self.shaping)?;
        let brief = system.completed(std::mem::take(&mut self.brief))?;
        Ok((system, brief, sources))
    }

    pub fn report(mut self, format: &str) -> Result<JsValue, JsError> {
        let (system, brief, _) = self.system(Project::default())?;
        let audit = system.audit(&brief, &|_| {})?;
        if format == "sarif" {
            return Ok(format!("{:#}\n", audit.sarif()).into());
        }
        rendered(format, || audit.json(), || audit.document())
    }

    pub fn save(mut self) -> Result<String, JsError> {
        let (system, brief, sources) = self.system(Project::keeping_sources())?;
        Ok(system.save(sources, &brief)?)
    }

    pub fn compare(
        mut self,
        table: Option<String>,
        column: Option<String>,
        hash: Option<String>,
        rows_per_day: Option<f64>,
        retention: Option<String>,
    ) -> Result<JsValue, JsError> {
        let ((system, brief, _), mut question) = (self.system(Project::default())?, self.question);
        (question.table, question.column, question.hash) = (table, column, hash);
        (question.rows_per_day, question.retention) = (rows_per_day.map(whole), retention);
        plain(system.comparer(&question, brief)?.finish()?.json())
    }

    pub fn upgrade(mut self, from: Option<String>, to: Option<String>) -> Result<JsValue, JsError> {
        let (from, to) = (from.as_deref().map(version).transpose()?, to.as_deref().map(version).transpose()?);
        let (system, brief, _) = self.system(Project::default())?;
        plain(system.upgrade(system.versions_of_upgrade(from, to), &brief)?.json())
    }

    pub fn trace(mut self, variant: &str) -> Result<JsValue, JsError> {
        let patches = shared::patches(variant).ok_or_else(|| {
            JsError::new("`variant` must be one of stock, parent_cached, cached, indexed, both.")
        })?;
        let (system, brief, _) = self.system(Project::default())?;
        plain(pgcliff_import::json::effects(&system.trace(
            brief.migration,
            &brief.workload,
            None,
            patches,
        )?))
    }
}
