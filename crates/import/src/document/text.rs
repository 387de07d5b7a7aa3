//! For a terminal.

use pgcliff_lab::columns::{aligned, wrap};

use super::{Block, Document, printable, shown};

const INDENT: &str = "    ";

fn wrapped(text: &str, first: &str, rest: &str, width: usize) -> String {
    let lines = wrap(printable(text).trim(), width - first.len());
    lines
        .iter()
        .enumerate()
        .map(|(number, line)| format!("{}{line}\n", if number == 0 { first } else { rest }))
        .collect()
}

/// Code and links are never wrapped, so that they can be copied.
fn block(block: &Block, indent: &str, width: usize) -> String {
    let paragraph = |text: &str| wrapped(text, indent, indent, width);
    match block {
        Block::Heading(title) => paragraph(&format!("== {title} ==")),
        Block::Subheading(title) => paragraph(&format!("{title}:")),
        Block::Text(text) => paragraph(text),
        Block::List(items) => items
            .iter()
            .map(|item| wrapped(item, &format!("{indent}- "), &format!("{indent}  "), width))
            .collect(),
        Block::Table(rows) => {
            let rows: Vec<Vec<String>> =
                rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
            aligned(&rows, width).trim_end().to_owned() + "\n"
        }
        Block::Code(code) => {
            code.lines().map(|line| format!("{indent}{INDENT}{}\n", printable(line))).collect()
        }
        Block::Link(link) => format!("{indent}{link}\n"),
        Block::Item { outcome, title, body } => {
            let deeper = format!("{indent}{INDENT}");
            let body: String = shown(body).map(|part| self::block(part, &deeper, width)).collect();
            paragraph(&format!("[{}] {title}", outcome.label())) + &body
        }
        Block::Fold { title, body } => paragraph(&format!("== {title} ==")) + "\n" + &blocks(body, width),
    }
}

fn blocks(blocks: &[Block], width: usize) -> String {
    shown(blocks).map(|part| block(part, "", width)).collect::<Vec<_>>().join("\n")
}

impl Document {
    pub fn text(&self, width: usize) -> String {
        blocks(&self.blocks, width)
    }
}
