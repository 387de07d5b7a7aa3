//! Putting an imported table, or a whole schema, to the labs.

use pgcliff_catalog::Version;

use super::cliffs::{self, start_of};
use super::info::Cause;
use super::inputs::Inputs;
use super::judgement::Grade;
use super::lab::{Measured, Question};
use super::metric::Wanted;
use super::param::Kind;
use super::report::{Basis, Severity};
use super::runner::Runner;
use super::scenario::Place;
use super::schema::Finding;
use super::shape::{PARTITIONS, PG};
use super::system::{Concern, Findings, Milestone, Unexamined};
use super::variant::Variant;
use crate::format::whole;

const NEWEST_MEASURED: Version = Version::V18;
const ONLY_EXTRAPOLATED: &str = "That is only extrapolated, so it is no warning.";

fn questions(labs: &[&'static dyn Runner], schema: &Inputs) -> Vec<(&'static dyn Runner, Question)> {
    let mut questions = Vec::new();
    for lab in labs {
        let in_lab = schema.of_same_schema(schema.scenario.at(Place::Lab(lab.info())));
        questions.extend(lab.questions(&in_lab).into_iter().map(|question| (*lab, question)));
    }
    // A lab refuses a table that its mechanism does not apply to.
    questions.retain(|(_, question)| question.scenario.validate().is_ok());
    questions.sort_by_key(|(_, question)| question.rank);
    questions
}

/// The warnings and worse that the table's nearest shape meets as it gains partitions.
pub(super) fn milestones(labs: &[&'static dyn Runner], schema: &Inputs) -> Vec<Milestone> {
    let mut milestones: Vec<Milestone> = Vec::new();
    for (lab, question) in questions(labs, schema) {
        if question.along.0.name() != PARTITIONS.name() || question.scenario.lacks().is_some() {
            continue;
        }
        let inputs = schema.of_shape(question.scenario);
        for cause in lab.info().causes {
            let range = 1..=lab.info().chart.partitions_searched;
            let found = cliffs::of_cause(lab, cause, &inputs, &PARTITIONS.param(), range);
            milestones.extend(found.into_iter().filter(|cliff| cliff.severity >= Severity::Warning).map(
                |cliff| Milestone {
                    partitions: cliff.at as u64,
                    date: None,
                    severity: cliff.severity,
                    cause: cause.name.to_owned(),
                    label: format!("{}: {}", lab.info().title, cliff.label),
                    lab: lab.info().name.to_owned(),
                    link: inputs.scenario.with(PARTITIONS, cliff.at as u64).link(),
                },
            ));
        }
    }
    milestones.sort_by_key(|milestone| milestone.partitions);
    // Where a lab asks several questions, the first to meet a cliff speaks for them.
    let is_first = |(place, milestone): &(usize, &Milestone)| {
        !milestones[..*place]
            .iter()
            .any(|earlier| (&earlier.cause, earlier.severity) == (&milestone.cause, milestone.severity))
    };
    milestones.iter().enumerate().filter(is_first).map(|(_, milestone)| milestone.clone()).collect()
}

/// The findings leave `table` for the caller, who knows its name.
pub(super) fn of(labs: &[&'static dyn Runner], schema: &Inputs) -> Findings {
    let mut findings = Findings::default();
    for (lab, question) in questions(labs, schema) {
        let inputs = schema.of_same_schema(question.scenario.clone());
        let unexamined =
            |why: &str| Unexamined { lab: Some(lab.info().name.to_owned()), reason: why.to_owned() };
        if let Some(why) = inputs.scenario.lacks() {
            findings.unexamined.push(unexamined(why));
            continue;
        }
        for cause in lab.info().causes {
            let grade = lab.judge(&inputs, cause);
            findings.unexamined.extend(grade.unexamined.map(unexamined));
            findings
                .concerns
                .extend(grade.is_cliff().then(|| concern(lab, &inputs, &question, cause, &grade)));
        }
    }
    findings
}

fn concern(lab: &dyn Runner, inputs: &Inputs, question: &Question, cause: &Cause, grade: &Grade) -> Concern {
    let figures = lab.measure(inputs, Variant::STOCK.key, Wanted::All);
    let answer = lab.answer(inputs, grade, &[Measured { variant: &Variant::STOCK, figures }]);
    let finding = Finding {
        lab: lab.info().name.to_owned(),
        severity: grade.severity,
        table: None,
        basis: grade.figure.basis,
        distance: distance(lab, inputs, question, cause, grade),
        advice: answer.verdict().advice,
        text: answer.words_for_import.unwrap_or(answer.words),
        link: inputs.scenario.link(),
    };
    let mut concern = Concern::advising(cause.name, finding, answer.advice);
    (concern.topic, concern.assumes) = (question.topic.to_owned(), question.assumes);
    if grade.severity >= Severity::Warning && !was_measured(lab, inputs, question, cause) {
        concern.play_down(ONLY_EXTRAPOLATED);
    }
    concern
}

/// Whether a warning rests on more than extrapolation. It does if it holds on a version and at a size that were
/// measured, since a larger schema is then past that cliff too.
fn was_measured(lab: &dyn Runner, inputs: &Inputs, question: &Question, cause: &Cause) -> bool {
    let key = question.along.0;
    [inputs.version(), NEWEST_MEASURED].into_iter().any(|version| {
        let halve = |larger: &Inputs| {
            let half =
                larger.scenario.with(key, Some(larger.scenario.get(key) / 2).filter(|half| *half > 0)?);
            half.validate_keys().is_ok().then(|| larger.of_shape(half))
        };
        std::iter::successors(Some(inputs.of_same_schema(inputs.scenario.with(PG, version))), halve)
            .map(|inputs| lab.judge(&inputs, cause))
            .take_while(|grade| grade.severity >= Severity::Warning)
            .any(|grade| grade.figure.basis != Basis::Extrapolated)
    })
}

/// Where the next level of severity begins, or else where this one did.
fn distance(lab: &dyn Runner, inputs: &Inputs, question: &Question, cause: &Cause, grade: &Grade) -> String {
    let (key, noun) = question.along;
    let (param, now) = (key.param(), inputs.scenario.get(key));
    let last = match param.kind {
        Kind::Whole { max, .. } if param.key != PARTITIONS.name() => max,
        _ => lab.info().chart.partitions_searched,
    };
    let start = |level| start_of(level, lab, cause, inputs, &param, 1..=last);
    let next = cause.levels().map(|(level, _)| level).find(|level| *level > grade.severity);
    let edge = |verb: &str, level: Severity, at: u64| {
        let noun = if at == 1 { noun.trim_end_matches('s') } else { noun };
        let are = if now == 1 { "is" } else { "are" };
        format!(
            "It {verb} \u{201C}{}\u{201D} at {} {noun}; there {are} {}.",
            level.name(),
            whole(at),
            whole(now)
        )
    };
    // The search is on the nearest regular shape. Where that disagrees with the real table, it has nothing to say.
    if let Some((next, at)) = next.and_then(|next| Some((next, start(next).filter(|at| *at > now)?))) {
        edge("reaches", next, at)
    } else if let Some(at) = start(grade.severity).filter(|at| *at <= now) {
        edge("reached", grade.severity, at)
    } else {
        "It is past the cliff.".to_owned()
    }
}
