//! Resting a report's findings on the user's queries.

use std::cmp::Reverse;
use std::collections::HashSet;

use pgcliff_lab::Severity;
use pgcliff_lab::format::{counted, whole};
use pgcliff_lab::model::system::{Assumption, Concern, Origin, SystemReport, Unexamined};
use pgcliff_lab::model::{Advice, Outcome, Scenario};
use pgcliff_lab::suite::queries::ConnectionPrice;

use super::Query;
use super::entry::Entry;
use super::review::Review;
use super::words::cost_of;
use crate::importer::place;

const SUPPOSED: &str = "That supposes a query, and the findings on your own count instead.";
const NO_PERIOD: &str = "For locks a second, say how long the calls were counted for: the column \
    stats_since, or the setting stats_period, as in '7 days'.";

/// Takes a change into a finding's advice. Of two values for one setting, the larger suits both queries.
fn merge(advice: &mut Vec<Advice>, piece: &Advice) {
    let Some(change) = &piece.change else { return };
    let is_same_key =
        |other: &&mut Advice| other.change.as_ref().is_some_and(|other| other.key == change.key);
    let size = |advice: &Advice| advice.change.as_ref()?.value.parse::<u64>().ok();
    match advice.iter_mut().find(is_same_key) {
        Some(other) if size(other) < size(piece) => other.clone_from(piece),
        Some(_) => {}
        None => advice.push(piece.clone()),
    }
}

/// A query's own concern, as a finding of the report.
fn told_by(entry: &Entry, own: &Concern) -> Concern {
    let mut concern = own.clone();
    concern.topic =
        if own.topic.is_empty() { "queries".to_owned() } else { format!("queries_{}", own.topic) };
    concern.finding.table.clone_from(&entry.table);
    let Query { file, line, sql, .. } = &entry.query;
    concern.origins = vec![Origin::new(file, *line, Some((sql.clone(), own.finding.severity)))];
    concern.brief = Some(format!("See the query at {}. {}", place(file, *line), own.finding.text));
    // A rewrite prunes the plan that is made afresh, and no generic one.
    let cures = entry.advice.iter().filter(|advice| advice.cause.is_empty() && own.topic.is_empty());
    concern.advice = cures.chain(&own.advice).cloned().collect();
    concern.finding.text =
        format!("See the query at {}. {} {}", place(file, *line), entry.pruning, cost_of(own));
    concern
}

impl Review {
    /// One for each table and kind of cliff, told by the query that is worst for it.
    fn concerns(&self) -> Vec<Concern> {
        let ranked = self.ranking().into_iter().map(|place| &self.entries[place]);
        let mut all: Vec<Concern> =
            ranked.flat_map(|entry| entry.concerns().iter().map(|own| told_by(entry, own))).collect();
        all.sort_by_key(|concern| Reverse(concern.finding.severity));
        let mut found: Vec<(String, Concern, u64)> = Vec::new();
        for concern in all {
            let id = concern.id();
            let Some((_, first, others)) = found.iter_mut().find(|(other, ..)| *other == id) else {
                found.push((id, concern, 0));
                continue;
            };
            *others += 1;
            first.origins.extend(concern.origins);
            for piece in concern.advice.iter().filter(|_| concern.finding.severity >= Severity::Warning) {
                merge(&mut first.advice, piece);
            }
        }
        let finish = |(_, mut concern, others): (String, Concern, u64)| {
            concern.finding.advice =
                concern.advice.iter().map(Advice::paragraph).collect::<Vec<_>>().join(" ");
            if others > 0 {
                concern.finding.distance = format!("The same cliff is met by {} more.", whole(others));
            }
            concern
        };
        found.into_iter().map(finish).collect()
    }

    fn refused(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.error.is_some())
    }

    /// Findings that only supposed a query drop to `info`, unless a real one bears them out, or could.
    fn lower_what_is_supposed(&self, concerns: &mut [Concern]) {
        if self.entries.iter().all(|entry| entry.price.is_none()) {
            return;
        }
        let refused: String = self.refused().map(|entry| entry.query.sql.to_lowercase() + " ").collect();
        let named: HashSet<&str> = refused.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let borne_out: HashSet<_> = self.entries.iter().flat_map(|entry| &entry.bears_out).collect();
        for concern in concerns.iter_mut().filter(|concern| concern.assumes != Assumption::Nothing) {
            let Some((table, name)) = &concern.finding.table else { continue };
            let name = name.rsplit('.').next().unwrap_or("").to_lowercase();
            if !borne_out.contains(&(*table, concern.assumes)) && !named.contains(&*name) {
                concern.play_down(SUPPOSED);
            }
        }
    }

    /// The queries' own connection takes the place of the one that was supposed to read every table. That one stands
    /// only if some query was not understood, and the others are no cliff.
    fn replace_the_supposed_pool(&self, concerns: &mut Vec<Concern>) {
        let Some(connection) = self.connection() else { return };
        if connection.concern.is_some() || (self.refused().next().is_none() && self.hidden == 0) {
            concerns.retain(|concern| !ConnectionPrice::is_about(concern));
        }
        let first = self.entries.first().map(|entry| Origin::new(&entry.query.file, entry.query.line, None));
        concerns.extend(connection.concern.map(|mut concern| {
            concern.origins.extend(first);
            concern
        }));
    }

    fn unexamined(&self) -> impl Iterator<Item = Unexamined> {
        let is_unsure = |entry: &&Entry| entry.error.is_none() && entry.outcome == Outcome::NotExamined;
        let kinds = [
            (self.refused().count() as u64, "could not be understood"),
            (
                self.entries.iter().filter(is_unsure).count() as u64,
                "could cost more than is shown, for reasons given with each",
            ),
            (self.hidden, "of other roles could not be read"),
        ];
        let told = |(count, why): (u64, &str)| {
            Unexamined::by_any_lab(format!("{} {why}.", counted(count as f64, "query")))
        };
        kinds.into_iter().filter(|(count, _)| *count > 0).map(told)
    }

    /// Makes the findings of a report on the schema alone rest on the queries.
    pub fn amend(&self, report: &mut SystemReport, server: &Scenario) {
        self.lower_what_is_supposed(&mut report.concerns);
        self.replace_the_supposed_pool(&mut report.concerns);
        // That the import is incomplete stays first.
        let start = usize::from(!report.source.gaps.is_empty());
        report.concerns.splice(start..start, self.concerns());
        report.concerns[start..].sort_by_key(|concern| Reverse(concern.finding.severity));
        report.settings = server.settings_to_change(&report.concerns);
        for tree in &mut report.trees {
            let findings = report.concerns.iter().map(|concern| &concern.finding);
            let own =
                findings.filter(|finding| finding.table.as_ref().is_some_and(|table| table.0 == tree.oid));
            tree.severity = own.map(|finding| finding.severity).max().unwrap_or_default();
        }
        report.unexamined.extend(self.unexamined());
        if self.entries.iter().any(|entry| entry.query.calls.is_some()) && self.lock_rate().is_none() {
            report.notes.push(NO_PERIOD.to_owned());
        }
    }
}
