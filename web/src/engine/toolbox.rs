//! The tasks that load on first need. This worker also keeps the imported schema.

use std::rc::Rc;

use pgcliff_catalog::{Catalog, Patches, Version};
use pgcliff_draw::Theme;
use pgcliff_import::{Migration, Tracer};
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::export::TEXT_WIDTH;
use pgcliff_lab::model::{Scenario, export};
use pgcliff_lab::suite::{REGISTRY, SCRIPTS, shared};
use pgcliff_proof::accuracy::{self, Group};

use super::comparing::Comparing;
use super::held::Store;
use super::labs::{Simulators, scenario};
use super::system::Import;
use super::{Service, Task};
use crate::protocol::{Packed, QueryOrder, Request, Response, Shown, Subject};
use crate::report::{console, query};

/// The console builds a shape of up to so many tables, indexes and constraints.
const CONSOLE_OBJECTS: u64 = 1_500_000;
const NOT_LOADED: &str = "The imported schema is no longer loaded. Import it again.";
const UNREADABLE: &str = "The page and its worker do not match. Reload the page.";

pub struct Toolbox {
    labs: Simulators,
    system: Store,
    /// The shape that the console last built, by its link.
    built: Option<(String, Rc<Catalog>)>,
}

impl Default for Toolbox {
    fn default() -> Toolbox {
        Toolbox { labs: Simulators::new(&REGISTRY), system: Store::default(), built: None }
    }
}

#[derive(Default)]
struct Accuracy {
    groups: Vec<Group>,
    parts_done: usize,
}

impl Task for Accuracy {
    fn step(&mut self) -> bool {
        self.groups.extend(accuracy::PARTS[self.parts_done]());
        self.parts_done += 1;
        self.parts_done < accuracy::PARTS.len()
    }

    fn response(&mut self) -> Option<Response> {
        Some(Response::Panels(accuracy::panels(&self.groups)))
    }
}

/// None if what is shown cannot be unpacked.
fn exports(scenario: &Scenario, shown: &Shown, address: &str, theme: &Theme) -> Option<Response> {
    Some(match shown {
        Shown::Chart(report) => {
            let mut report = report.unpack()?;
            (report.report.explanation, report.report.heat_maps) = (None, Vec::new());
            Response::Exports {
                svg: pgcliff_draw::slide(scenario, &report, address, theme).to_svg(),
                csv: export::report_csv(&report),
                json: format!("{:#}\n", export::json(scenario, &report, true)),
                text: export::text(scenario, &report, address, false),
            }
        }
        Shown::Map(map) => {
            let map = map.unpack()?;
            Response::Exports {
                svg: pgcliff_draw::map_slide(scenario, &map, address, theme).to_svg(),
                csv: export::csv(&map.table()),
                json: format!("{:#}\n", export::map_json(scenario, &map)),
                text: export::map_text(scenario, &map, address, TEXT_WIDTH),
            }
        }
    })
}

impl Toolbox {
    /// The sliders' schema, or with `is_empty` a new database.
    fn build(&mut self, link: &str, scenario: &Scenario, is_empty: bool) -> Result<Rc<Catalog>, String> {
        let (shape, version) = (scenario.blueprint(), scenario.version().max(Version::V12));
        let census = shape.census(version);
        match &self.built {
            _ if is_empty => Ok(Rc::new(Catalog::new(version, Patches::default()))),
            Some((built, catalog)) if built == link => Ok(catalog.clone()),
            _ if 3 * census.tables + census.indexes + census.constraints.total() > CONSOLE_OBJECTS => {
                Err("This shape has more than the console's limit of 1.5 million objects. Lower `tables` or `partitions`.".to_owned())
            }
            _ => {
                let catalog = Rc::new(shape.build(version, Patches::default()).map_err(|error| error.to_string())?);
                self.built = Some((link.to_owned(), catalog.clone()));
                Ok(catalog)
            }
        }
    }

    fn tracer(&mut self, subject: &Subject, is_empty: bool, variant: &str) -> Result<Tracer, String> {
        let (scenario, patches) = (scenario(&subject.link)?, shared::patches(variant).unwrap_or_default());
        if let Some(held) = self.system.borrow().as_ref().filter(|_| subject.imported.is_some() && !is_empty)
        {
            let calibration = subject.calibration.clone().map(Rc::new);
            return held.system().tracer(&scenario, calibration, patches).map_err(|error| error.0);
        }
        let catalog = self.build(&subject.link, &scenario, is_empty)?;
        Ok(Tracer::new(catalog, &scenario, js_sys::Date::now() as i64, patches))
    }

    fn console(&mut self, subject: &Subject, empty: bool, entries: Vec<String>) -> Result<Response, String> {
        let mut stock = self.tracer(subject, empty, "stock")?.with_verdicts();
        let mut fixed = self.tracer(subject, empty, "both")?.without_advice();
        let run = |text: String| {
            let mut migration = Migration::default();
            let statements = migration.add("", text.clone().into()).and_then(|()| {
                let (stock, fixed) = (stock.run(migration.clone()), fixed.run(migration));
                let pairs = stock?.effects.into_iter().zip(fixed?.effects);
                Ok(pairs.map(|(stock, fixed)| console::Statement { stock, fixed: fixed.traced }).collect())
            });
            console::Run { text, statements }
        };
        Ok(Response::Sheet(Packed::new(&console::sheet(&entries.into_iter().map(run).collect::<Vec<_>>()))))
    }
}

impl Service for Toolbox {
    fn begin(&mut self, request: Request, files: Vec<web_sys::Blob>) -> Result<Box<dyn Task>, String> {
        Ok(Box::new(match request {
            Request::Import(order) => {
                // Runs on the last schema would keep it in memory.
                self.labs = Simulators::new(&REGISTRY);
                return Ok(Box::new(Import::new(
                    order.unpack().ok_or(UNREADABLE)?,
                    files,
                    self.system.clone(),
                )?));
            }
            Request::Rehearsal => {
                Response::Text(self.system.borrow().as_ref().ok_or(NOT_LOADED)?.rehearsal())
            }
            Request::Query(order) => {
                let QueryOrder { sql, step, .. } = order.unpack().ok_or(UNREADABLE)?;
                let held = self.system.borrow();
                Response::Sheet(Packed::new(&query::sheet(
                    &sql,
                    step,
                    &mut held.as_ref().ok_or(NOT_LOADED)?.advisor(),
                )))
            }
            Request::Accuracy => return Ok(Box::new(Accuracy::default())),
            Request::Console { subject, empty, entries } => self.console(&subject, empty, entries)?,
            Request::Script(link) => Response::Text(
                SCRIPTS.script(&scenario(&link)?).map_err(|problem| problem.message)?.to_psql(),
            ),
            Request::Probe(link) => Response::Probe(Packed::new(
                &SCRIPTS.probe(&scenario(&link)?).map_err(|problem| problem.message)?,
            )),
            Request::Export { link, shown, address, dark } => {
                exports(&scenario(&link)?, &shown, &address, if dark { &Theme::DARK } else { &Theme::LIGHT })
                    .ok_or(UNREADABLE)?
            }
            Request::Compare(order) => {
                let (order, held) = (order.unpack().ok_or(UNREADABLE)?, self.system.borrow());
                let held = order.schema.map(|_| held.as_ref().ok_or(NOT_LOADED)).transpose()?;
                return Ok(Box::new(Comparing::new(order, held)?));
            }
            Request::Document(order) => {
                let format = order.unpack().ok_or(UNREADABLE)?.format;
                Response::Text(
                    self.system
                        .borrow()
                        .as_ref()
                        .ok_or(NOT_LOADED)?
                        .document(format)
                        .map_err(|error| error.0)?,
                )
            }
            Request::Calibration(text) => Response::Calibration(Calibration::from_json(&text)?),
            Request::CatalogQuery => Response::Text(pgcliff_import::CATALOG_QUERY.to_owned()),
            Request::Tile(Subject { imported: Some(scope), .. }, _)
            | Request::Lab(Subject { imported: Some(scope), .. }, _)
            | Request::Upgrade(Subject { imported: Some(scope), .. }) => {
                let imported =
                    self.system.borrow().as_ref().map(|held| held.system().schema().subject(scope.table()));
                return self.labs.begin_with(request, Some(imported.ok_or(NOT_LOADED)?));
            }
            other => return self.labs.begin_with(other, None),
        }))
    }
}
