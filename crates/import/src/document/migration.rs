//! A migration's statements.

use pgcliff_lab::format::counted;
use pgcliff_lab::model::Outcome;

use super::{Block, Document, excerpt, remark_on_unlisted};
use crate::importer::place;
use crate::migration::{Blocked, Effect, Trace};

/// The JSON has them all.
const SHOWN: usize = 100;

/// `body` goes before what it blocks, and what is safer.
fn item(effect: &Effect, mut body: Vec<Block>) -> Block {
    body.insert(0, Block::Text(excerpt(&effect.traced.sql)));
    if let Some(safer) = &effect.safer {
        body.extend([Block::Text(format!("Safer: {}", safer.words)), Block::Code(safer.steps.clone())]);
    }
    if effect.outcome != Outcome::NoCliff {
        body.extend(effect.link.clone().map(Block::Link));
    }
    Block::Item { outcome: effect.outcome, title: place(&effect.file, effect.traced.line), body }
}

/// The procedure that several scripts call is printed once.
fn ending(trace: &Trace, shown: &[&Effect]) -> Vec<Block> {
    let mut blocks: Vec<Block> =
        trace.notes.iter().map(|note| Block::Text(format!("note: {note}"))).collect();
    if let Some(preamble) = shown.iter().find_map(|effect| effect.safer.as_ref()?.preamble()) {
        blocks
            .push(Block::Subheading("Before the safer statements, run this in the same session".to_owned()));
        blocks.push(Block::Code(preamble));
    }
    blocks
}

pub(super) fn fold(trace: &Trace) -> Block {
    let is_long = trace.effects.len() > SHOWN;
    let harmful = trace.effects.iter().filter(|effect| !is_long || effect.outcome != Outcome::NoCliff);
    let shown: Vec<&Effect> = harmful.take(SHOWN).collect();
    let mut body: Vec<Block> =
        shown.iter().map(|effect| item(effect, vec![Block::Text(effect.why())])).collect();
    body.extend(remark_on_unlisted(trace.effects.len() - shown.len()).map(Block::Text));
    body.extend(ending(trace, &shown));
    Block::Fold {
        title: format!("The migration's {}", counted(trace.effects.len() as f64, "statement")),
        body,
    }
}

fn with_counters(effect: &Effect) -> Block {
    let traced = &effect.traced;
    let counters = traced.named().into_iter().filter(|(_, count)| *count > 0);
    let counters: Vec<String> = counters.map(|(name, count)| format!("{name}={count}")).collect();
    let verdict = match &traced.error {
        Some((message, line, column)) => format!("error at line {line}, column {column}: {message}"),
        None if effect.outcome != Outcome::NoCliff || effect.blocks != Blocked::Nothing => effect.why(),
        None => String::new(),
    };
    item(effect, vec![Block::Text(counters.join(" ")), Block::Text(verdict)])
}

impl Trace {
    /// Every statement, with its counters.
    pub fn document(&self) -> Document {
        let all: Vec<&Effect> = self.effects.iter().collect();
        Document::new(
            "pgcliff trace",
            self.effects.iter().map(with_counters).chain(ending(self, &all)).collect(),
        )
    }
}
