//! A lab's scenario, scaled down to what PGlite runs in a tab within seconds.

use pgcliff_lab::{Chart, Detail, Page, Problem, Scenario};
use serde::{Deserialize, Serialize};

use super::{RESULTS, Script, Step, closing, opening, run};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// The scaled-down scenario, on version 19.
    pub link: String,
    /// Our curve for it.
    pub chart: Chart,
    /// For each place on the x axis, a whole script. One of its steps gives the results.
    pub runs: Vec<(u64, Vec<Step>)>,
}

/// The labs that PGlite can check: the axis, the places on it, and the metric.
fn plan(page: Page) -> Option<(&'static str, [u64; 3], &'static str)> {
    match page {
        Page::Upserts => Some(("indexes", [1, 4, 12], "inherits_scans")),
        Page::Restore => Some(("partitions", [5, 20, 50], "constraint_rows_examined")),
        Page::Locks => Some(("partitions", [5, 20, 50], "relation_locks")),
        Page::Splits => Some(("rows", [5000, 10_000, 20_000], "leaf_pages")),
        _ => None,
    }
}

impl Probe {
    pub fn new(scenario: &Scenario) -> Result<Probe, Problem> {
        let (x, places, metric) = plan(scenario.page).ok_or(Problem {
            key: "lab",
            message: "This lab has no count that PGlite can show.".to_owned(),
        })?;
        let mut small = scenario.clone();
        for key in [
            "pin",
            "max_locks",
            "max_connections",
            "mode",
            "build",
            "seeds",
            "scorecard",
            "statements_per_connection",
        ] {
            small.unset(key);
        }
        let caps = [
            ("tables", 2),
            ("partitions", 8),
            ("depth", 4),
            ("indexes", 6),
            ("local_indexes", 2),
            ("not_null", 30),
            ("checks", 3),
            ("foreign_keys", 2),
            ("leaves_touched", 8),
            ("bulk_rows", 2500),
        ];
        for (key, most) in caps {
            small = small.with(key, scenario.whole(key).min(most));
        }
        let settings = [
            ("pg", "19"),
            ("x", x),
            ("metric", metric),
            ("scale", "linear"),
            ("variants", "stock"),
            ("window", "500"),
        ];
        let small = settings
            .into_iter()
            .fold(small, |small, (key, text)| small.with_text(key, text))
            .with(x, places[2]);
        let mut chart = pgcliff_lab::run(small.clone().into(), Detail::Curves)?.chart;
        chart.series.truncate(1);
        if small.page != Page::Splits {
            let figure = |x_value: u64| {
                Some((
                    x_value as f64,
                    pgcliff_lab::Inputs::from(small.with(x, x_value)).measure("stock", None).get(metric)?,
                ))
            };
            chart.series[0].points = (1..=places[2]).filter_map(figure).collect();
        }
        (chart.domain, chart.current, chart.cliffs) = ((0.0, places[2] as f64), None, Vec::new());
        let script = |place: u64| {
            Ok((
                place,
                [opening(), Script::new(&small.with(x, place))?.steps, vec![run(RESULTS)], closing()]
                    .concat(),
            ))
        };
        Ok(Probe {
            link: small.link(),
            chart,
            runs: places.into_iter().map(script).collect::<Result<_, Problem>>()?,
        })
    }
}
