//! Looking into the split lab's index at one moment, and drawing what is there.

use std::cell::RefCell;
use std::rc::Rc;

use pgcliff_btree::split::Strategy;
use pgcliff_btree::{Anatomy, Outcome};
use pgcliff_draw::{Scene, Theme, splits};
use pgcliff_lab::Variant;
use pgcliff_lab::format::{percent, whole};
use pgcliff_lab::model::Scenario;
use pgcliff_lab::suite::splits::{INFO, Inspection, Inspector};

use super::Task;
use super::labs::scenario;
use crate::protocol::{InspectOrder, Inspected, NextSplit, Packed, Response};

pub(super) struct Inspect {
    inspector: Rc<RefCell<Inspector>>,
    scenario: Scenario,
    order: InspectOrder,
    found: Option<Inspection>,
}

impl Inspect {
    pub fn new(inspector: Rc<RefCell<Inspector>>, order: InspectOrder) -> Result<Inspect, String> {
        Ok(Inspect { inspector, scenario: scenario(&order.link)?, order, found: None })
    }
}

impl Task for Inspect {
    fn step(&mut self) -> bool {
        self.found = self.inspector.borrow_mut().step(&self.scenario, &self.order.variant, self.order.rows);
        self.found.is_none()
    }

    fn response(&mut self) -> Option<Response> {
        let Inspection { levels, next_split, .. } = self.found.take()?;
        let InspectOrder { view, map_size, cuts_size, dark, .. } = self.order;
        let theme = if dark { &Theme::DARK } else { &Theme::LIGHT };
        let reach = whole(Inspector::reach(&self.scenario));
        Some(Response::Inspected(Packed::new(&Inspected {
            map: splits::tree_map(&levels, view, theme, map_size),
            cuts: next_split
                .as_ref()
                .map_or_else(|| Scene::new(cuts_size), |split| splits::anatomy(split, theme, cuts_size)),
            out_of_reach: levels
                .is_empty()
                .then(|| format!("Single pages can be shown for an index of 1 to {reach} rows.")),
            next_split: next_split.map(|split| NextSplit {
                rows: u64::from(split.row) + 1,
                story: story(&split),
                outcomes: outcomes(&split),
            }),
        })))
    }
}

fn story(split: &Anatomy) -> String {
    let ranking = &split.ranking;
    let strategy = match ranking.strategy {
        Strategy::Default => "default",
        Strategy::ManyDuplicates => "many duplicates",
        Strategy::SingleValue => "single value",
        Strategy::AfterNewItem => "split after the new item",
    };
    let target =
        ranking.target.map_or("an even split".to_owned(), |share| format!("{} on the left", percent(share)));
    let page = if split.rightmost { "the rightmost leaf" } else { "a leaf" };
    format!(
        "Row {} overflows {page} of {} items. The aim is {target}, and the strategy is \u{201C}{strategy}\u{201D}. Of {} legal cuts, stock may pick the {} in the shaded interval; that interval is stock's alone, and each patch has its own rule. Each dot is a cut, at its distance from the aim; the larger ones have the lowest penalty.",
        whole(u64::from(split.row) + 1),
        split.items.len() - 1,
        ranking.candidates.len(),
        ranking.interval
    )
}

fn outcomes(split: &Anatomy) -> Vec<Vec<String>> {
    let row = |(outcome, variant): (&Outcome, &Variant)| {
        let cut = split.ranking.candidates[outcome.rank];
        vec![
            variant.label.to_owned(),
            cut.cut.to_string(),
            format!("{} / {}", cut.left_free, cut.right_free),
            split.penalties[outcome.rank].to_string(),
            outcome.penalties.to_string(),
            outcome.high_key.chars().take(60).collect(),
            format!("{} B", outcome.high_key_size),
        ]
    };
    let head = ["Policy", "Cut", "Free, left / right", "Penalty", "Cuts looked at", "High key", "Size"];
    [head.map(str::to_owned).into()]
        .into_iter()
        .chain(split.outcomes.iter().zip(INFO.variants).map(row))
        .collect()
}
