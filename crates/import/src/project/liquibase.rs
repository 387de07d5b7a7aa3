//! Liquibase's formatted SQL, whose comments cut a file into changesets and say which of them run.

/// What follows `--keyword` on a line.
fn instruction<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let comment = line.trim().strip_prefix("--")?.trim_start();
    let (start, rest) = comment.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}

/// The value of `name:value` or `name=value`.
fn attribute<'a>(attributes: &'a str, name: &str) -> Option<&'a str> {
    attributes.split_whitespace().find_map(|word| {
        let (key, value) = word.split_once([':', '='])?;
        key.eq_ignore_ascii_case(name).then(|| value.trim_matches('"'))
    })
}

fn is_for_postgresql(attributes: &str) -> bool {
    let Some(list) = attribute(attributes, "dbms").map(str::to_ascii_lowercase) else { return true };
    let has = |name: &str| list.split(',').any(|entry| entry == name);
    let only_excludes = list.split(',').all(|entry| entry.starts_with('!'));
    !has("!postgresql") && (has("postgresql") || has("all") || only_excludes)
}

pub(super) fn is_formatted_sql(text: &str) -> bool {
    let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or("");
    instruction(first, "liquibase formatted").is_some()
}

#[derive(Default)]
struct Changelog<'a> {
    properties: Vec<(String, &'a str)>,
    is_left_out: bool,
    /// What ends a statement of this changeset, if a semicolon does not.
    delimiter: Option<String>,
    lines_to_ignore: usize,
}

impl<'a> Changelog<'a> {
    /// The SQL that stands for a line.
    fn read(&mut self, line: &'a str) -> String {
        if let Some(count) = instruction(line, "ignoreLines:").map(str::trim) {
            self.lines_to_ignore = if count == "start" { usize::MAX } else { count.parse().unwrap_or(0) };
        } else if self.lines_to_ignore > 0 {
            self.lines_to_ignore -= 1;
        } else if let Some(attributes) = instruction(line, "changeset ") {
            self.is_left_out =
                !is_for_postgresql(attributes) || attribute(attributes, "ignore") == Some("true");
            // It is a regular expression, and mostly a plain one.
            let plain = |pattern: &str| pattern.replace("\\n", "").replace("\\s*", "").replace('\\', "");
            self.delimiter =
                attribute(attributes, "endDelimiter").map(plain).filter(|end| !end.is_empty() && end != ";");
            return ";".to_owned();
        } else if let Some(attributes) = instruction(line, "property ") {
            let property = attribute(attributes, "name").zip(attribute(attributes, "value"));
            let property = property.filter(|(_, value)| is_for_postgresql(attributes) && value.len() < 1000);
            self.properties.extend(property.map(|(name, value)| (format!("${{{name}}}"), value)));
        } else if let Some(path) = instruction(line, "include ").and_then(|rest| attribute(rest, "file")) {
            return format!(";\\i '{}'", path.replace('\'', "''"));
        } else if !self.is_left_out {
            return self.statement_line(line);
        }
        String::new()
    }

    fn statement_line(&self, line: &str) -> String {
        let ended = self.delimiter.as_ref().and_then(|end| line.trim_end().strip_suffix(end));
        // `GO` must not cut `CARGO` short, nor `/` a comment's end.
        let ended = ended.filter(|start| !start.ends_with(|c: char| c.is_alphanumeric() || c == '*'));
        let mut line = ended.map_or_else(|| line.to_owned(), |start| format!("{start};"));
        for (placeholder, value) in self.properties.iter().filter(|(_, value)| !value.contains("${")) {
            line = line.replace(placeholder, value);
        }
        line
    }
}

pub(super) fn upward_part(text: &str) -> String {
    let mut changelog = Changelog::default();
    text.lines().map(|line| changelog.read(line) + "\n").collect()
}

/// The line of each changeset, and whether it runs in a transaction.
pub(super) fn changesets(text: &str) -> impl Iterator<Item = (usize, bool)> {
    text.lines().enumerate().filter_map(|(place, line)| {
        let attributes = instruction(line, "changeset ")?;
        Some((place + 1, attribute(attributes, "runInTransaction") != Some("false")))
    })
}

/// Whether a changelog in XML, YAML or JSON makes tables or indexes itself, and does not only name files.
pub(super) fn has_changes(changelog: &str) -> bool {
    let changelog = changelog.to_ascii_lowercase();
    let changes = "createtable|createindex|addprimarykey|adduniqueconstraint|addforeignkey|\
        customchange|create table|create index|create unique";
    changes.split('|').any(|change| changelog.contains(change))
}
