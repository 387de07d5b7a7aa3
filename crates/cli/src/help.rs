//! The parts of `--help` that come from the labs' own descriptions.

use pgcliff_lab::export::wrap;
use pgcliff_lab::params::{SHAPE, VIEW};
use pgcliff_lab::{Page, Param};

pub fn labs() -> String {
    let lines: String = Page::LABS
        .iter()
        .filter_map(|page| Some(format!("  {:<13}{}\n", page.name(), page.spec()?.question)))
        .collect();
    format!("Labs:\n{lines}\n`pgcliff run --help` lists every lab's parameters.")
}

fn list(params: &[Param]) -> String {
    let entry = |param: &Param| {
        let default =
            if param.default.is_empty() { String::new() } else { format!("; default {}", param.default) };
        format!(
            "  {:<27}{}\n",
            param.key,
            wrap(&format!("{} ({}{default})", param.help, param.allowed()), 70).join(&format!("\n{:29}", ""))
        )
    };
    params.iter().map(entry).collect()
}

pub fn parameters() -> String {
    let mut text = format!("Keys of every lab:\n{}{}", list(&SHAPE), list(&VIEW));
    for (page, spec) in Page::LABS.iter().filter_map(|page| Some((page, page.spec()?))) {
        let names = |label: &str, names: Vec<&str>| {
            format!("  {label:<27}{}\n", wrap(&names.join(", "), 70).join(&format!("\n{:29}", "")))
        };
        text += &format!("\n{}: {}\n{}", page.name(), spec.question, list(spec.params));
        text += &(names("(variants)", spec.variants.iter().map(|v| v.key).collect())
            + &names("(metrics)", spec.metrics.iter().map(|m| m.key).collect()));
    }
    text
}
