//! The tasks that load on first need. This worker also keeps the imported schema.

use std::rc::Rc;

use pgcliff_catalog::{Catalog, Patches, Version};
use pgcliff_draw::Theme;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::export;
use pgcliff_lab::suite::{REGISTRY, SCRIPTS, shared};
use pgcliff_proof::accuracy::{self, Group};

use super::labs::{Simulators, scenario};
use super::system::{Import, Store};
use super::{Service, Task};
use crate::protocol::{Packed, QueryOrder, Request, Response, Subject};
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

impl Toolbox {
    fn console(&mut self, subject: &Subject, empty: bool, entries: Vec<String>) -> Result<Response, String> {
        let scenario = scenario(&subject.link)?;
        let (shape, version) = (scenario.blueprint(), scenario.version().max(Version::V12));
        let census = shape.census(version);
        let start = match (self.system.borrow().as_ref().filter(|_| subject.imported.is_some()), &self.built)
        {
            _ if empty => Rc::new(Catalog::new(version, Patches::default())),
            (Some(held), _) => held.system().schema().catalog.clone(),
            (_, Some((link, catalog))) if *link == subject.link => catalog.clone(),
            _ if 3 * census.tables + census.indexes + census.constraints.total() > CONSOLE_OBJECTS => {
                return Err("This shape has more than the console's limit of 1.5 million objects. Lower `tables` or `partitions`.".to_owned());
            }
            _ => self
                .built
                .insert((
                    subject.link.clone(),
                    Rc::new(shape.build(version, Patches::default()).map_err(|error| error.to_string())?),
                ))
                .1
                .clone(),
        };
        let [mut stock, mut fixed] =
            ["stock", "both"].map(|variant| start.reconnect(shared::patches(variant).unwrap_or_default()));
        let run = |text: String| {
            let judged = pgcliff_import::trace_and_judge(
                &mut stock,
                text.clone(),
                &scenario,
                js_sys::Date::now() as i64,
            );
            let statements = judged.and_then(|judged| {
                let pairs = judged.into_iter().zip(pgcliff_import::trace(&mut fixed, text.clone())?);
                Ok(pairs
                    .map(|((stock, verdict), fixed)| console::Statement { stock, fixed, verdict })
                    .collect())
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
            Request::Export { link, report, address, dark } => {
                let (scenario, mut report) = (scenario(&link)?, report.unpack().ok_or(UNREADABLE)?);
                (report.report.explanation, report.report.heat_maps) = (None, Vec::new());
                let svg = pgcliff_draw::slide(
                    &scenario,
                    &report,
                    &address,
                    if dark { &Theme::DARK } else { &Theme::LIGHT },
                )
                .to_svg();
                Response::Exports {
                    svg,
                    csv: export::report_csv(&report),
                    json: format!("{:#}\n", export::json(&scenario, &report, true)),
                    text: export::text(&scenario, &report, &address, false),
                }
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
