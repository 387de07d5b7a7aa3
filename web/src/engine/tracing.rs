//! Running the user's migration a statement at a time, and then holding the queries against it.

use pgcliff_import::{Advisor, BadFile, Migration, Trace, Tracer, Workload};

enum Phase {
    Statements(Box<Tracer>),
    Queries(Trace),
}

pub(super) struct Tracing {
    phase: Phase,
    workload: Workload,
    advisor: Advisor,
}

impl Tracing {
    pub fn new(mut tracer: Tracer, migration: Migration, workload: Workload, advisor: Advisor) -> Tracing {
        tracer.start(migration);
        Tracing { phase: Phase::Statements(Box::new(tracer)), workload, advisor }
    }

    /// None while there is more to do.
    pub fn step(&mut self) -> Result<Option<Trace>, BadFile> {
        match &mut self.phase {
            Phase::Statements(tracer) => {
                if !tracer.step()? {
                    self.phase = Phase::Queries(tracer.finish());
                }
                Ok(None)
            }
            Phase::Queries(trace) => {
                Ok((!trace.meet_next(&self.workload, &mut self.advisor)).then(|| std::mem::take(trace)))
            }
        }
    }

    pub fn progress(&self) -> f32 {
        match &self.phase {
            Phase::Statements(tracer) => tracer.progress(),
            Phase::Queries(trace) => trace.share_met(&self.workload),
        }
    }
}
