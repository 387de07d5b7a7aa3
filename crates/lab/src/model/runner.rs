//! A lab with its types erased.
//!
//! Jobs, sweeps and searches are written against [`Runner`], so they are compiled once and not once
//! for each lab.

use std::marker::PhantomData;
use std::rc::Rc;

use super::info::{Cause, Info};
use super::inputs::Inputs;
use super::judgement::{Answer, Grade, Judgement};
use super::lab::{Case, Curve, Lab, Measured, Question, Results, Run, Simulation};
use super::metric::{Figures, Metric, Wanted};
use super::report::{Chart, Explanation, HeatMap};
use super::scenario::Scenario;
use super::variant::{Line, Variants};

/// Each method is [`Lab`]'s of the same name.
pub(crate) trait Runner: Sync {
    fn info(&self) -> &'static Info;
    /// `variant` is named as in a link.
    fn start(&self, inputs: Inputs, variant: &str) -> Box<dyn Running>;
    fn judge(&self, inputs: &Inputs, cause: &Cause) -> Grade;
    fn answer(&self, inputs: &Inputs, grade: &Grade, shown: &[Measured]) -> Answer;
    fn explain(&self, inputs: &Inputs, results: &Results) -> Explanation;
    fn questions(&self, inputs: &Inputs) -> Vec<Question>;
    fn fits_budget(&self, inputs: &Inputs, limit: f64) -> bool;
    fn experiment(&self, scenario: &Scenario) -> Option<&'static str>;
    fn comparisons(&self, inputs: &Inputs) -> Vec<Line>;
    fn annotate(&self, inputs: &Inputs, chart: &mut Chart);
    fn further(&self, inputs: &Inputs) -> Vec<Scenario>;

    fn grades(&self, inputs: &Inputs) -> Vec<Grade> {
        self.info().causes.iter().map(|cause| self.judge(inputs, cause)).collect()
    }

    fn judgement(&self, inputs: &Inputs, grades: Vec<Grade>, shown: &[Measured]) -> Judgement {
        let answer = Answer::joined(grades.iter().map(|grade| self.answer(inputs, grade, shown)).collect());
        Judgement { grades, answer }
    }

    /// One variant's figures, in one go.
    fn measure(&self, inputs: &Inputs, variant: &str, wanted: Wanted) -> Figures {
        let mut running = self.start(inputs.clone(), variant);
        while running.step() {}
        running.figures(wanted)
    }
}

/// One variant at one point, on its way.
pub(crate) trait Running {
    /// False once it has ended.
    fn step(&mut self) -> bool;
    fn progress(&self) -> f32;
    fn figures(&self, wanted: Wanted) -> Figures;
    fn extend_curve(&self, metric: &Metric, curve: &mut Curve);
    fn heat_map(&self) -> Option<HeatMap>;
}

/// One that is not `WHOLE` gives answers and curves, but no explanation and no say in an import.
pub(crate) struct Erased<L, const WHOLE: bool>(PhantomData<fn() -> L>);

impl<L: Lab, const WHOLE: bool> Erased<L, WHOLE> {
    pub const RUNNER: &'static dyn Runner = {
        assert!(L::FITS_BUDGET.is_some() == L::INFO.extras.budget.is_some(), "a budget needs both parts");
        &Erased::<L, WHOLE>(PhantomData)
    };

    fn case(inputs: &Inputs) -> Case<L> {
        Case::new(inputs.clone())
    }
}

impl<L: Lab, const WHOLE: bool> Runner for Erased<L, WHOLE> {
    fn info(&self) -> &'static Info {
        L::INFO
    }

    fn start(&self, inputs: Inputs, variant: &str) -> Box<dyn Running> {
        Box::new(RunOf::<L>::start(Case::new(inputs), L::Variant::named(variant)))
    }

    fn judge(&self, inputs: &Inputs, cause: &Cause) -> Grade {
        Grade { cause: cause.name, ..L::judge(&Self::case(inputs), cause) }
    }

    fn answer(&self, inputs: &Inputs, grade: &Grade, shown: &[Measured]) -> Answer {
        let mut answer = L::answer(&Self::case(inputs), grade, shown);
        for advice in &mut answer.advice {
            advice.cause = grade.cause.to_owned();
        }
        answer
    }

    fn explain(&self, inputs: &Inputs, results: &Results) -> Explanation {
        if WHOLE { L::explain(&Self::case(inputs), results) } else { Explanation::default() }
    }

    fn questions(&self, inputs: &Inputs) -> Vec<Question> {
        if WHOLE { L::questions(&Self::case(inputs)) } else { Vec::new() }
    }

    fn fits_budget(&self, inputs: &Inputs, limit: f64) -> bool {
        L::FITS_BUDGET.is_none_or(|fits| fits(&Self::case(inputs), limit))
    }

    fn experiment(&self, scenario: &Scenario) -> Option<&'static str> {
        L::experiment(scenario)
    }

    fn comparisons(&self, inputs: &Inputs) -> Vec<Line> {
        L::comparisons(&Self::case(inputs))
    }

    fn annotate(&self, inputs: &Inputs, chart: &mut Chart) {
        L::annotate(&Self::case(inputs), chart);
    }

    fn further(&self, inputs: &Inputs) -> Vec<Scenario> {
        if WHOLE { L::further(&Self::case(inputs)) } else { Vec::new() }
    }
}

enum State<L: Lab> {
    /// The version lacks the mechanism, or the patch does not apply.
    Absent,
    Going(L::Setup, Box<dyn Simulation<L::Counts>>),
    Done(Rc<L::Counts>),
}

struct RunOf<L: Lab> {
    case: Case<L>,
    variant: L::Variant,
    state: State<L>,
}

impl<L: Lab> RunOf<L> {
    fn start(case: Case<L>, variant: L::Variant) -> RunOf<L> {
        if !case.can_run(variant) {
            return RunOf { case, variant, state: State::Absent };
        }
        let setup = L::setup(&case, variant);
        let state = match case.known(&setup) {
            Some(counts) => State::Done(counts),
            None => match L::start(&setup) {
                Run::Done(counts) => State::Done(case.keep(setup, counts)),
                Run::Going(simulation) => State::Going(setup, simulation),
            },
        };
        RunOf { case, variant, state }
    }

    fn counts(&self) -> Option<&L::Counts> {
        match &self.state {
            State::Absent => None,
            State::Going(_, simulation) => Some(simulation.counts_so_far()),
            State::Done(counts) => Some(counts),
        }
    }
}

impl<L: Lab> Running for RunOf<L> {
    fn step(&mut self) -> bool {
        self.state = match std::mem::replace(&mut self.state, State::Absent) {
            State::Going(setup, mut simulation) => {
                if simulation.step() {
                    State::Going(setup, simulation)
                } else {
                    State::Done(self.case.keep(setup, simulation.finish()))
                }
            }
            ended => ended,
        };
        matches!(self.state, State::Going(..))
    }

    fn progress(&self) -> f32 {
        if let State::Going(_, simulation) = &self.state { simulation.progress() } else { 1.0 }
    }

    fn figures(&self, wanted: Wanted) -> Figures {
        self.counts().map(|counts| L::price(&self.case, self.variant, counts, wanted)).unwrap_or_default()
    }

    fn extend_curve(&self, metric: &Metric, curve: &mut Curve) {
        if let Some(counts) = self.counts() {
            L::extend_curve(&self.case, self.variant, counts, metric, curve);
        }
    }

    fn heat_map(&self) -> Option<HeatMap> {
        let map = L::heat_map(self.counts()?)?;
        Some(HeatMap { variant: self.variant.described().key.to_owned(), ..map })
    }
}
