//! `lock_timeout` with retries, as a procedure that lasts for one session.
//!
//! A statement that waits for a lock holds up all who come after it. With a short timeout it gives up before they
//! pile up. The failed attempt is a subtransaction, so the locks that it had got are given back before it sleeps.

use pgcliff_lab::suite::stalls::ADVISED_LOCK_TIMEOUT_MS;
use pgcliff_sql::queries::{self, SyntaxKind, Tree};

use super::Safer;

pub(super) const PROCEDURE: &str = "pg_temp.retry";
const ATTEMPTS: u32 = 600;
/// Where nothing retries by itself, a failure costs a deployment, so the statement may wait longer.
const SINGLE_ATTEMPT_SECONDS: u32 = 2;

pub(super) fn definition() -> String {
    format!(
        "CREATE OR REPLACE PROCEDURE {PROCEDURE}(ddl text)
LANGUAGE plpgsql SET lock_timeout = '{ADVISED_LOCK_TIMEOUT_MS}ms' AS $$
BEGIN
  FOR attempt IN 1..{ATTEMPTS} LOOP
    BEGIN EXECUTE ddl; RETURN;
    EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(1); END;
  END LOOP;
  EXECUTE ddl;
END $$;"
    )
}

pub(super) fn words() -> String {
    format!(
        "{PROCEDURE} waits for a lock under a lock_timeout of {ADVISED_LOCK_TIMEOUT_MS} ms, and tries again each second \
         for {} minutes.",
        ATTEMPTS / 60
    )
}

/// A statement that something can follow, though it may end in a comment.
pub(super) fn ended(sql: &str) -> String {
    let may_be_open = sql.lines().last().is_some_and(|line| line.contains("--"));
    format!("{sql}{}", if may_be_open { "\n" } else { "" })
}

pub(super) fn call(sql: &str) -> String {
    let tags = std::iter::once(String::new()).chain((1..).map(|number| format!("q{number}")));
    let mut quotes = tags.map(|tag| format!("${tag}$"));
    let is_free = |quote: &String| format!("{sql}{quote}").find(quote) == Some(sql.len());
    let quote = quotes.find(is_free).unwrap_or_default();
    format!("CALL {PROCEDURE}({quote}{sql}{quote});")
}

/// For a statement that no procedure can run.
pub(super) fn single_attempt(sql: &str, is_local: bool) -> String {
    let (scope, reset) = if is_local { ("LOCAL ", "") } else { ("", "\nRESET lock_timeout;") };
    format!("SET {scope}lock_timeout = '{SINGLE_ATTEMPT_SECONDS}s';\n{};{reset}", ended(sql))
}

/// The statement as it is, but with a limit on its wait.
pub(super) fn with_a_limit(sql: &str, is_single: bool, in_transaction: bool) -> Safer {
    if is_single {
        let words =
            "Set lock_timeout, so that it fails before traffic piles up. Run the migration again if it does.";
        Safer { words: words.to_owned(), steps: single_attempt(sql, in_transaction), calls_retry: false }
    } else {
        Safer { words: format!("Limit its wait: {}", words()), steps: call(sql), calls_retry: true }
    }
}

/// Whether a statement is [`definition`], so that we know what a call of it does.
pub(in crate::migration) fn defines_retry(sql: &str) -> bool {
    sql.contains(PROCEDURE)
        && definition().trim_end_matches(';').split_whitespace().eq(sql.split_whitespace())
}

/// The statements in a [`call`].
pub(in crate::migration) fn retried(sql: &str) -> Option<String> {
    let call = queries::parse(sql).ok().filter(|node| node.kind() == SyntaxKind::CALL)?;
    let (name, list) = (call.first_child()?.words().replace(' ', ""), call.child(SyntaxKind::ARG_LIST)?);
    let [argument] = &list.children().collect::<Vec<_>>()[..] else { return None };
    queries::string(&argument.child(SyntaxKind::LITERAL).filter(|_| name == PROCEDURE)?)
}
