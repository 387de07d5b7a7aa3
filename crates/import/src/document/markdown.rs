//! For a pull request, in GitHub's dialect.

use super::{Block, Document, html, printable, shown};

fn escaped(text: &str) -> String {
    let characters: Vec<char> = printable(text).trim().chars().collect();
    let is_in_a_word = |place: Option<usize>| {
        place.and_then(|place| characters.get(place)).is_some_and(|c| c.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (place, c) in characters.iter().enumerate() {
        let is_markup = match c {
            '_' => !is_in_a_word(place.checked_sub(1)) || !is_in_a_word(Some(place + 1)),
            // At the start of a line these would make a list or a rule.
            '-' | '+' | '=' => place == 0,
            '.' | ')' => place > 0 && characters[..place].iter().all(char::is_ascii_digit),
            _ => "\\`*[]|#~$".contains(*c),
        };
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // No backslash keeps a name from mentioning a user, or an address from becoming a link.
            '@' => escaped += "@<!---->",
            ':' if characters.get(place + 1) == Some(&'/') => escaped += ":<!---->",
            _ => escaped.extend(is_markup.then_some('\\').into_iter().chain([*c])),
        }
    }
    escaped
}

fn fenced(code: &str) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}{fence}\n", code.lines().map(|line| printable(line) + "\n").collect::<String>())
}

fn table(rows: &[Vec<String>]) -> String {
    let line = |row: &Vec<String>| {
        format!("| {} |\n", row.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rule = format!("|---|{}\n", "--:|".repeat(rows[0].len() - 1));
    line(&rows[0]) + &rule + &rows[1..].iter().map(line).collect::<String>()
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(title) => format!("### {}\n", escaped(title)),
        Block::Subheading(title) => format!("#### {}\n", escaped(title)),
        Block::Text(text) => escaped(text) + "\n",
        Block::List(items) => items.iter().map(|item| format!("- {}\n", escaped(item))).collect(),
        Block::Table(rows) => table(rows),
        Block::Code(code) => fenced(code),
        Block::Link(link) => format!("`{link}`\n"),
        Block::Item { outcome, title, body } => {
            let indented = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") };
            let body: String = blocks(body).lines().map(indented).collect();
            format!("- **{}** \u{B7} {}\n\n{body}", outcome.label(), escaped(title))
        }
        Block::Fold { title, body } => {
            format!("<details><summary>{}</summary>\n\n{}\n</details>\n", html::escaped(title), blocks(body))
        }
    }
}

fn blocks(blocks: &[Block]) -> String {
    shown(blocks).map(block).collect::<Vec<_>>().join("\n")
}

impl Document {
    pub fn markdown(&self) -> String {
        format!("## {}\n\n{}", escaped(&self.title), blocks(&self.blocks))
    }
}
