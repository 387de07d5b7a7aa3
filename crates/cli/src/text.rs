//! A lab's panels as tables for people.

use pgcliff_import::printable;
use pgcliff_lab::columns::{aligned, wrap};
use pgcliff_lab::{Body, Panel, Report};

use crate::terminal::width;

fn paragraph(text: &str) -> String {
    wrap(&printable(text), width()).join("\n") + "\n"
}

fn panel(panel: &Panel) -> String {
    let Body::Table(rows) = &panel.body else { return String::new() };
    let basis = panel.basis.map_or(String::new(), |basis| format!(" ({})", basis.name()));
    format!(
        "\n{}{}\n{}\n",
        paragraph(&format!("{}{basis}", panel.title)),
        paragraph(&panel.text),
        aligned(rows, width()).trim_end()
    )
}

pub fn panels(report: &Report) -> String {
    let explaining = report.explanation.iter().flat_map(|explanation| &explanation.panels);
    explaining.chain(&report.budget).map(panel).collect()
}
