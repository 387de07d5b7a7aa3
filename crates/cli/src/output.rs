//! The formats of a report.

use pgcliff_import::Document;
use serde_json::Value;

use crate::Result;
use crate::terminal::width;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
}

#[derive(clap::Args)]
pub struct Output {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// How to print the report
    #[arg(long, conflicts_with = "json")]
    format: Option<Format>,
}

impl Output {
    pub fn format(&self) -> Format {
        self.format.unwrap_or(if self.json { Format::Json } else { Format::Text })
    }

    pub fn render(
        &self,
        json: impl FnOnce() -> Value,
        document: impl FnOnce() -> Document,
    ) -> Result<String> {
        Ok(match self.format() {
            Format::Text => document().text(width()),
            Format::Json => format!("{:#}\n", json()),
            Format::Markdown => document().markdown(),
            Format::Html => document().html(),
            Format::Sarif => return Err("SARIF is for findings, which pgcliff import gives".into()),
        })
    }
}
