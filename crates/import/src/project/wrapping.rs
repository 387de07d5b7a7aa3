//! Which statements of a migration its tool runs in one transaction. Their locks are held until it ends.

use super::liquibase;
use super::tool::Tool;

/// The part of a file from one line on, up to the next part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub first_line: usize,
    pub wrapping: Wrapping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrapping {
    /// Each statement commits by itself, unless the file says BEGIN.
    None,
    /// The tool says BEGIN before it, and COMMIT after it.
    Transaction,
    /// The same, unless it has a statement that cannot run in a transaction block.
    WherePossible,
    /// It is sent as one string. The server runs several statements of one string as a transaction block.
    OneString,
}

impl Tool {
    /// Whether a line of a file tells the tool to start no transaction.
    fn is_opt_out(self, line: &str) -> bool {
        let marker = match self {
            Tool::Goose => "+goose no transaction",
            Tool::SqlMigrate => "+migrate up notransaction",
            Tool::Dbmate => "migrate:up transaction:false",
            Tool::Tern => "tern: disable-tx",
            _ => return false,
        };
        let words = line.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
        words.starts_with("--") && words.contains(marker)
    }

    /// How to keep a migration's statements out of a transaction. It follows "To do that,".
    pub fn way_out(self) -> &'static str {
        match self {
            Tool::Flyway => "set executeInTransaction=false in the script's .conf file",
            Tool::Goose => "put -- +goose NO TRANSACTION at the top of the file",
            Tool::SqlMigrate => "write -- +migrate Up notransaction",
            Tool::Dbmate => "give each a file of its own, with -- migrate:up transaction:false",
            Tool::UpAndDownFiles => {
                "give each a file of its own, which for sqlx starts with -- no-transaction"
            }
            Tool::Diesel => {
                "give each a migration of its own, with run_in_transaction = false in its metadata.toml"
            }
            Tool::Prisma => {
                "give each a migration of its own, unless your Prisma sends statements one by one"
            }
            Tool::Tern => "put ---- tern: disable-tx ---- at the top of the file",
            Tool::Liquibase => "give the changeset runInTransaction:false",
        }
    }
}

/// `text` is the whole file, with its markers.
pub(super) fn parts(text: &str, tool: Option<Tool>) -> Vec<Part> {
    let Some(tool) = tool else { return Vec::new() };
    let opts_out = text.lines().any(|line| tool.is_opt_out(line));
    let wrapping = match tool {
        Tool::Liquibase => {
            let part = |(first_line, is_wrapped)| Part {
                first_line,
                wrapping: if is_wrapped { Wrapping::Transaction } else { Wrapping::None },
            };
            return liquibase::changesets(text).map(part).collect();
        }
        // Their switch is in another file. Whoever writes CONCURRENTLY is taken to have set it.
        Tool::Flyway | Tool::Diesel => Wrapping::WherePossible,
        Tool::UpAndDownFiles | Tool::Prisma => Wrapping::OneString,
        Tool::Dbmate if opts_out => Wrapping::OneString,
        _ if opts_out => Wrapping::None,
        _ => Wrapping::Transaction,
    };
    vec![Part { first_line: 1, wrapping }]
}
