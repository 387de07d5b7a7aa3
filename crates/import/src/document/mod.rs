//! A report as a list of blocks, which a terminal, a pull request, a file and the page can each show.
//!
//! Every string in a block is plain text. Each format does its own escaping, so no name can become markup.

mod html;
mod markdown;
mod migration;
mod queries;
mod report;
mod text;

use pgcliff_lab::format::whole;
use pgcliff_lab::model::Outcome;
use pgcliff_lab::{Body, Panel};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Block {
    Heading(String),
    Subheading(String),
    Text(String),
    List(Vec<String>),
    /// The first row is the head.
    Table(Vec<Vec<String>>),
    /// Lines to copy as they are.
    Code(String),
    /// A link to a lab, from its `#`.
    Link(String),
    /// Something with a verdict.
    Item {
        outcome: Outcome,
        title: String,
        body: Vec<Block>,
    },
    /// Detail, which starts folded where the format can fold.
    Fold {
        title: String,
        body: Vec<Block>,
    },
}

impl Block {
    /// Less its title.
    pub(crate) fn of_panel(panel: &Panel) -> Vec<Block> {
        let basis = panel.basis.map(|basis| format!(" The figures are {}.", basis.name()));
        let table = if let Body::Table(rows) = &panel.body { rows.clone() } else { Vec::new() };
        vec![Block::Text(panel.text.clone() + &basis.unwrap_or_default()), Block::Table(table)]
    }

    /// Writers need not look out for these, which no format shows.
    pub fn is_empty(&self) -> bool {
        match self {
            Block::Text(text) | Block::Code(text) => text.trim().is_empty(),
            Block::List(items) => items.is_empty(),
            Block::Table(rows) => rows.len() < 2,
            Block::Fold { body, .. } => body.iter().all(Block::is_empty),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    title: String,
    blocks: Vec<Block>,
}

impl Document {
    pub(crate) fn new(title: &str, blocks: Vec<Block>) -> Document {
        Document { title: title.to_owned(), blocks }
    }

    #[must_use]
    pub fn followed_by(mut self, other: Document) -> Document {
        self.blocks.retain(|block| !matches!(block, Block::Fold { title, .. } if *title == other.title));
        self.blocks.push(Block::Fold { title: other.title, body: other.blocks });
        self
    }
}

fn shown(blocks: &[Block]) -> impl Iterator<Item = &Block> {
    blocks.iter().filter(|block| !block.is_empty())
}

/// The end of a list that is cut short. None if it is whole.
fn remark_on_unlisted(count: usize) -> Option<String> {
    (count > 0).then(|| format!("The JSON has the other {} too.", whole(count as u64)))
}

/// A name could hold a line break, or escape sequences that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The start of a statement, on one line.
pub(crate) fn excerpt(sql: &str) -> String {
    const MOST_CHARACTERS: usize = 400;
    sql.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MOST_CHARACTERS).collect()
}
