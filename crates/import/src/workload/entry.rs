//! What is kept of one query's verdict. The whole of it is too large to keep for thousands.

use pgcliff_catalog::Oid;
use pgcliff_lab::model::system::{Assumption, Concern};
use pgcliff_lab::model::{Advice, Outcome};
use pgcliff_lab::suite::queries::QueryPrice;
use pgcliff_query::{NotUnderstood, Purpose, RelationWork, StatementKind};

use super::Query;
use super::advisor::{Advisor, Measure, Rewrite, Verdict};

#[derive(Clone)]
#[non_exhaustive]
pub struct Entry {
    pub query: Query,
    /// Why it is not understood.
    pub error: Option<String>,
    pub outcome: Outcome,
    pub why: String,
    /// The first thing that keeps it from pruning while it is planned.
    pub obstacle: Option<String>,
    pub advice: Vec<Advice>,
    pub measures: Vec<Measure>,
    pub rewrites: Vec<Rewrite>,
    pub partitions_total: u64,
    pub(super) price: Option<QueryPrice>,
    /// The table of which it opens the most, and what it says of its pruning.
    pub(super) table: Option<(Oid, String)>,
    pub(super) pruning: String,
    /// Each table that it opens, with the leaves that it scans there. None where it only inserts or checks a key.
    pub(crate) scans: Vec<(Oid, Option<u64>)>,
    /// What it bears out of the labs' assumptions about tables.
    pub(super) bears_out: Vec<(Oid, Assumption)>,
}

impl Entry {
    pub(super) fn blank(query: &Query, outcome: Outcome, why: String) -> Entry {
        Entry {
            query: query.clone(),
            error: None,
            outcome,
            why,
            obstacle: None,
            advice: Vec::new(),
            measures: Vec::new(),
            rewrites: Vec::new(),
            partitions_total: 0,
            price: None,
            table: None,
            pruning: String::new(),
            scans: Vec::new(),
            bears_out: Vec::new(),
        }
    }

    pub(super) fn refused(query: &Query, refusal: &NotUnderstood) -> Entry {
        let before = &query.sql[..query.sql.floor_char_boundary(refusal.offset)];
        let error = format!("line {}: {refusal}", query.line + before.matches('\n').count());
        Entry {
            error: Some(error),
            ..Entry::blank(query, Outcome::NotExamined, format!("It was not examined: {refusal}."))
        }
    }

    pub(super) fn judged(query: &Query, verdict: Verdict, advisor: &Advisor) -> Entry {
        let analysis = &verdict.analysis;
        let cures = verdict.cures().into_iter().map(|(words, price)| Advice::new(words, price));
        let mut advice: Vec<Advice> = cures.collect();
        for piece in verdict.price.concerns.iter().flat_map(|concern| &concern.advice) {
            if !advice.iter().any(|other| other.words == piece.words) {
                advice.push(piece.clone());
            }
        }
        let is_upsert =
            analysis.kind == StatementKind::Insert && query.sql.to_ascii_lowercase().contains("conflict");
        let bears_out = analysis.tables.iter().filter_map(|table| match table.purpose {
            Purpose::Insert => is_upsert.then_some((table.root, Assumption::Upsert)),
            _ => (table.scanned.high * 10 >= table.leaves.len() as u64 * 9)
                .then_some((table.root, Assumption::FullScan)),
        });
        let relations = analysis.work.relations.iter().chain(&analysis.generic_work.relations);
        let largest = relations.max_by_key(|relation| relation.leaves_opened + relation.indexes_opened);
        let scan = |work: &RelationWork| {
            (work.root, matches!(work.purpose, Purpose::Read | Purpose::Write).then_some(work.leaves_scanned))
        };
        Entry {
            advice,
            obstacle: verdict.obstacles().next().map(|clause| clause.words.clone()),
            measures: verdict.measures.clone(),
            rewrites: verdict.rewrites.clone(),
            partitions_total: analysis.partitions_total,
            table: largest.map(|relation| (relation.root, advisor.name_of(relation.root))),
            pruning: [verdict.summary()]
                .into_iter()
                .chain(verdict.reasons().into_iter().map(str::to_owned))
                .collect::<Vec<_>>()
                .join(" "),
            scans: analysis.work.relations.iter().map(scan).collect(),
            bears_out: bears_out.collect(),
            price: Some(verdict.price.clone()),
            ..Entry::blank(query, verdict.outcome, verdict.why())
        }
    }

    /// Its planning time in milliseconds, times its calls where those are known.
    pub fn total_cost(&self) -> f64 {
        let each = Measure::find(&self.measures, "planning_ms").map_or(0.0, |measure| measure.figure.value);
        each * self.query.calls.unwrap_or(1) as f64
    }

    pub(super) fn concerns(&self) -> &[Concern] {
        self.price.as_ref().map_or(&[], |price| &price.concerns)
    }
}
