//! The main chart, or the cliff map, as a picture that stands alone, with its title, parameters, basis and link.

use pgcliff_lab::columns::wrap;
use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::map::{CAVEAT, CliffMap, LEGEND};
use pgcliff_lab::{Basis, Kind, Param, Report, Value};

use crate::chart::{Options, chart};
use crate::map::map;
use crate::scene::{Pen, Scene};
use crate::theme::Theme;

/// The proportions of a slide.
const SIZE: (f64, f64) = (1280.0, 720.0);
const MARGIN: f64 = 48.0;
const TEXT_SIZE: f64 = 17.0;

/// As its control shows it. The link below has the keys.
fn labelled(scenario: &Scenario, param: &Param) -> String {
    let value = scenario.value(param).to_string();
    let choices = if let Kind::Choice(choices) = param.kind { choices } else { &[] };
    let choice = choices.iter().find(|(name, _)| *name == value);
    format!("{}: {}", param.label, choice.map_or(&*value, |(_, label)| label))
}

fn parameters(scenario: &Scenario) -> String {
    let shown =
        scenario.model_params().filter(|param| scenario.uses(param) && scenario.value(param) != Value::Unset);
    shown.map(|param| labelled(scenario, param)).collect::<Vec<_>>().join("; ")
}

/// `draw` is told the size that the words leave for it.
fn framed(
    title: String,
    answer: &str,
    notes: &[&str],
    theme: &Theme,
    draw: &dyn Fn((f64, f64)) -> Scene,
) -> Scene {
    let mut scene = Scene::new(SIZE);
    scene.rect((0.0, 0.0), SIZE, Pen::new(theme.surface, 0.0));
    scene.text((MARGIN, 52.0), title, Pen::new(theme.ink, 30.0).bold());
    scene.text((SIZE.0 - MARGIN, 52.0), "pgcliff", Pen::new(theme.muted, 18.0).bold().aligned(-1));
    let mut top = 92.0;
    for line in wrap(answer, 118) {
        scene.text((MARGIN, top), line, Pen::new(theme.ink, 18.0));
        top += 25.0;
    }
    let lines: Vec<String> = notes.iter().flat_map(|note| wrap(note, 150)).collect();
    let bottom = SIZE.1 - 20.0 - 19.0 * lines.len() as f64;
    for (number, line) in lines.into_iter().enumerate() {
        scene.text((MARGIN, bottom + 10.0 + 19.0 * number as f64), line, Pen::new(theme.muted, 13.0));
    }
    scene.place(draw((SIZE.0 - 2.0 * MARGIN, bottom - top - 8.0)), (MARGIN, top));
    scene
}

/// `address` is what goes before the link's `#`.
pub fn map_slide(scenario: &Scenario, cliffs: &CliffMap, address: &str, theme: &Theme) -> Scene {
    let point = scenario.map_dimensions().map(|along| scenario.get(along.key()));
    let notes = [&*parameters(scenario), CAVEAT, &format!("{address}{}", scenario.link())];
    framed("The cliff map".to_owned(), LEGEND, &notes, theme, &|size| {
        map(cliffs, point, theme, size, TEXT_SIZE).0
    })
}

/// `address` is as for a map.
pub fn slide(scenario: &Scenario, report: &Report, address: &str, theme: &Theme) -> Scene {
    let data = &report.chart;
    let used = |basis: &Basis| {
        data.series.iter().flat_map(|series| &series.points).any(|point| point.1.basis == *basis)
    };
    let bases: Vec<&str> = Basis::ALL
        .into_iter()
        .filter(used)
        .map(|basis| if basis == Basis::Extrapolated { "extrapolated (faint)" } else { basis.name() })
        .collect();
    let credit = if data.markers.is_empty() {
        String::new()
    } else {
        format!(" Diamonds are published figures: {}.", data.credit)
    };
    let notes = [
        parameters(scenario),
        format!("Basis: {}.{credit}", bases.join(", ")),
        format!("{address}{}", scenario.link()),
    ];
    let notes: Vec<&str> = report.notices().chain(notes.iter().map(String::as_str)).collect();
    let title = format!("{}: {}", scenario.lab().map_or("", |lab| lab.title), data.y.label);
    let options = Options { text: Some(TEXT_SIZE), ..Options::default() };
    framed(title, &report.verdict.answer, &notes, theme, &|size| chart(data, theme, size, options).0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_choice_goes_by_its_label() {
        let (scenario, _) =
            pgcliff_lab::suite::DIRECTORY.parse("maintenance?operation=detachc").strictly().unwrap();
        let operation = scenario.param("operation").unwrap();
        assert_eq!(super::labelled(&scenario, operation), "Operation: DETACH CONCURRENTLY");
    }
}
