//! One file that needs no other, and runs no script.

use super::{Block, Document, printable, shown};

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// For an element's content. Nothing of the user's goes into an attribute.
pub(super) fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escaped(text))
}

fn table(rows: &[Vec<String>]) -> String {
    let row = |(number, cells): (usize, &Vec<String>)| {
        let cell = |(column, text): (usize, &String)| {
            element(if number == 0 || column == 0 { "th" } else { "td" }, text)
        };
        format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    let rows: String = rows.iter().enumerate().map(row).collect();
    format!("<div class=\"wide\" tabindex=\"0\"><table>\n{rows}</table></div>")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(title) => element("h2", title),
        Block::Subheading(title) => element("h3", title),
        Block::Text(text) => element("p", text),
        Block::List(items) => {
            format!("<ul>{}</ul>", items.iter().map(|item| element("li", item)).collect::<String>())
        }
        Block::Table(rows) => table(rows),
        Block::Code(code) => {
            format!("<pre>{}</pre>", code.lines().map(escaped).collect::<Vec<_>>().join("\n"))
        }
        Block::Link(link) => format!("<p class=\"link\">{}</p>", element("code", link)),
        Block::Item { outcome, title, body } => format!(
            "<section><h3><span class=\"{}\">{}</span> {}</h3>\n{}</section>",
            outcome.name(),
            outcome.label(),
            escaped(title),
            blocks(body)
        ),
        Block::Fold { title, body } => {
            format!("<details>{}\n{}</details>", element("summary", title), blocks(body))
        }
    }
}

fn blocks(blocks: &[Block]) -> String {
    shown(blocks).map(|part| block(part) + "\n").collect()
}

impl Document {
    pub fn html(&self) -> String {
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             {}\n<style>\n{STYLE}</style>\n<main>\n{}\n{}</main>\n</html>\n",
            element("title", &self.title),
            element("h1", &self.title),
            blocks(&self.blocks)
        )
    }
}
