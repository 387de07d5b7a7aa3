//! Every published figure and recording that a lab can express, beside that lab's result.

mod groups;

pub use groups::PARTS;
use pgcliff_lab::Panel;
use pgcliff_lab::format::{Unit, change, percent, significant};
use serde_json::Value;

use crate::data::*;

/// How near ours has to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Equal,
    /// A share of theirs, or else this much.
    Within(f64, f64),
    /// For the record only.
    None,
}

pub struct Comparison {
    pub case: String,
    pub theirs: f64,
    pub ours: f64,
    /// Whether a unit cost was fitted to this very point.
    pub fitted: bool,
    pub target: Target,
}

impl Comparison {
    pub fn holds(&self) -> bool {
        match self.target {
            Target::Equal => self.ours == self.theirs,
            Target::Within(share, least) => {
                (self.ours - self.theirs).abs() <= (share * self.theirs.abs()).max(least)
            }
            Target::None => true,
        }
    }

    fn cells(&self) -> Vec<String> {
        let error = match self.target {
            _ if self.ours == self.theirs => "none".to_owned(),
            Target::Within(0.0, _) => {
                format!("{} points", significant(((self.ours - self.theirs) * 10.0).round() / 10.0, 2))
            }
            _ if self.theirs == 0.0 => significant(self.ours, 3),
            _ => change(self.theirs, self.ours),
        };
        let show = |value: f64| {
            if self.target == Target::Equal || (0.0..1e6).contains(&value) && value.fract() == 0.0 {
                Unit::Count.long(value, false)
            } else {
                Unit::Count.short(value, 4)
            }
        };
        vec![
            self.case.clone(),
            show(self.theirs),
            show(self.ours),
            error + if self.holds() { "" } else { " (outside)" },
            if self.fitted { "fitted" } else { "predicted" }.to_owned(),
        ]
    }
}

pub struct Group {
    pub title: &'static str,
    pub source: &'static str,
    pub comparisons: Vec<Comparison>,
    /// What comparisons that are added next are held to.
    next: (bool, Target),
}

impl Group {
    fn new(title: &'static str, source: &'static str, fitted: bool, target: Target) -> Group {
        Group { title, source, comparisons: Vec::new(), next: (fitted, target) }
    }

    fn add(&mut self, case: impl Into<String>, theirs: f64, ours: f64) {
        self.comparisons.push(Comparison {
            case: case.into(),
            theirs,
            ours,
            fitted: self.next.0,
            target: self.next.1,
        });
    }

    /// Compares each metric of a link's variant with its recorded value, where there is one.
    fn check(&mut self, link: &str, variant: &str, metrics: &[(&str, &Value)]) {
        let point = measure(link, variant);
        let shown = link.split(['?', '&']).skip(1).filter(|pair| {
            ![
                "tables=1",
                "tables=0",
                "primary_key=false",
                "not_null=0",
                "not_null=1",
                "checks=0",
                "foreign_keys=0",
                "indexes=0",
            ]
            .contains(pair)
        });
        let case = shown.collect::<Vec<_>>().join(" ");
        for (metric, theirs) in metrics.iter().filter(|(_, theirs)| !theirs.is_null()) {
            self.add(
                format!("{case}: {variant} {metric}"),
                theirs.as_bool().map_or(number(theirs), f64::from),
                point.value(metric),
            );
        }
    }

    pub fn summary(&self) -> Vec<String> {
        let count = |test: fn(&Comparison) -> bool| {
            self.comparisons.iter().filter(|comparison| test(comparison)).count().to_string()
        };
        type Error = fn(&Comparison) -> f64;
        let (worst, unit): (Error, fn(f64) -> String) = match self.next.1 {
            Target::Within(0.0, _) => {
                (|c| (c.ours - c.theirs).abs(), |points| format!("{} points", significant(points, 2)))
            }
            // Near zero a ratio says nothing.
            Target::Within(_, least) if least > 0.0 => {
                (|c| if c.theirs >= 30.0 { (c.ours / c.theirs - 1.0).abs() } else { 0.0 }, percent)
            }
            _ => (|c| (c.ours - c.theirs).abs() / c.theirs.abs().max(1e-9), percent),
        };
        let worst = unit(self.comparisons.iter().map(worst).fold(0.0, f64::max));
        vec![self.title.to_owned(), count(|c| c.fitted), count(|c| !c.fitted), worst, count(|c| !c.holds())]
    }
}

/// A summary, then a table for each group.
pub fn panels(groups: &[Group]) -> Vec<Panel> {
    let text = "A fitted point is one that a unit cost was fitted to, so agreeing with it proves little. A predicted one had no part in any fit.";
    let summary = Panel::table(
        "Summary",
        text,
        &["Figures", "Fitted", "Predicted", "Worst error", "Outside the target"],
        groups.iter().map(Group::summary).collect(),
    );
    let table = |group: &Group| {
        Panel::table(
            group.title,
            group.source,
            &["Case", "Theirs", "Ours", "Error", "Point"],
            group.comparisons.iter().map(Comparison::cells).collect(),
        )
    };
    [summary].into_iter().chain(groups.iter().map(table)).collect()
}

/// docs/accuracy.md. Tables in which every figure is equal are folded.
pub fn markdown(groups: &[Group]) -> String {
    let mut page = "# Accuracy\n\nEvery published figure and recording in `truth/` that a lab can express, beside that lab's result.\n`UPDATE=1 cargo test -p pgcliff-proof` generates this page, and the same test fails if it is out of date.\n".to_owned();
    for (number, panel) in panels(groups).into_iter().enumerate() {
        let pgcliff_lab::Body::Table(rows) = panel.body else { continue };
        let mut lines: Vec<String> = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        lines.insert(1, "|---|--:|--:|--:|--:|\n".to_owned());
        let table = if number > 0 && rows.len() > 25 {
            format!(
                "<details><summary>{} figures</summary>\n\n{}\n</details>\n",
                rows.len() - 1,
                lines.concat()
            )
        } else {
            lines.concat()
        };
        page += &format!("\n## {}\n\n{}\n\n{table}", panel.title, panel.text);
    }
    page
}
