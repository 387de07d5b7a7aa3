//! Running statements one by one, and keeping the counters of each.

use pgcliff_catalog::{Catalog, Command, Counters, Error};
use pgcliff_lab::schema::Traced;
use pgcliff_sql::{BadFile, Delivery, Directive, Meaning, Purpose, Reader, Session, Step};

pub(crate) const NO_STATEMENT: &str = "the text is empty but for comments";

/// What can be done with a statement.
pub(crate) enum Reading {
    Run(Command),
    /// It changes nothing in the catalog, or hides what it changes.
    Pass,
    /// psql's `\gexec` runs the values that it returns.
    Generate,
    /// The server would refuse it.
    Objection,
    NotUnderstood,
}

pub(crate) struct Statement {
    /// With the error that reading it has found, and no work yet.
    pub traced: Traced,
    /// As a server would get it.
    pub sql: String,
    pub reading: Reading,
    column: usize,
}

impl Statement {
    /// Takes note of what running it has raised.
    pub fn fail(&mut self, error: Error) -> Result<(), BadFile> {
        let line = self.traced.line;
        match error {
            Error::Limit(why) => return Err(BadFile(format!("line {line}: {why}"))),
            Error::Refused(why) => self.traced.error = Some((why, line, self.column)),
        }
        Ok(())
    }
}

/// The statements of a script, without psql's own lines.
pub(crate) struct Statements {
    reader: Reader,
    session: Session,
}

impl Statements {
    pub fn of(text: String) -> Statements {
        Statements { reader: Reader::new(text, Purpose::Trace), session: Session::default() }
    }

    pub fn bytes_read(&self) -> usize {
        self.reader.bytes_read()
    }

    /// `catalog` is the one that it is about to run on.
    pub fn next(&mut self, catalog: &Catalog) -> Result<Option<Statement>, BadFile> {
        while let Some(Step { entry, directive, gap, delivery, .. }) =
            self.reader.read_step(&mut self.session)?
        {
            let written = self.reader.text()[entry.range.clone()].to_owned();
            let here = |reason: String| Some((reason, entry.line, entry.column));
            let (reading, error) = match (entry.meaning.clone(), directive, gap) {
                (_, _, gap) if delivery == Delivery::Generates => (Reading::Generate, gap.and_then(here)),
                (_, Some(Directive::Include(_)), _) => {
                    let reason = "psql would read another file here; import that file too";
                    (Reading::NotUnderstood, here(reason.to_owned()))
                }
                (Meaning::Skipped { reason, line, column }, ..) => {
                    let is_wrong =
                        ["syntax error", "this is not a"].iter().any(|start| reason.starts_with(start));
                    (
                        if is_wrong { Reading::Objection } else { Reading::NotUnderstood },
                        Some((reason, line, column)),
                    )
                }
                (_, None, Some(gap)) => (Reading::NotUnderstood, here(gap)),
                _ if written.starts_with('\\') => continue,
                (_, directive, _) => {
                    match (self.reader.objection(&entry, &|name| catalog.resolve(name).is_some()), directive)
                    {
                        (Some(objection), _) => (Reading::Objection, Some(objection)),
                        (None, Some(Directive::Run(command))) => (Reading::Run(command), None),
                        (None, _) => (Reading::Pass, None),
                    }
                }
            };
            let counters = Counters { constraint_rows: catalog.constraint_rows(), ..Counters::default() };
            let traced = Traced { line: entry.line, sql: written, error, counters };
            let sql = self.reader.last_statement().to_owned();
            return Ok(Some(Statement { traced, sql, reading, column: entry.column }));
        }
        Ok(None)
    }
}

pub fn trace(catalog: &mut Catalog, text: String) -> Result<Vec<Traced>, BadFile> {
    let (mut statements, mut traced) = (Statements::of(text), Vec::new());
    while let Some(mut statement) = statements.next(catalog)? {
        if let Reading::Run(command) = &statement.reading {
            let outcome = catalog.execute(command);
            statement.traced.counters = outcome.counters;
            outcome.error.map_or(Ok(()), |error| statement.fail(error))?;
        }
        traced.push(statement.traced);
    }
    if traced.is_empty() {
        return Err(BadFile(NO_STATEMENT.to_owned()));
    }
    Ok(traced)
}
