//! A run, kept as the stretches between its events.

use pgcliff_queue::{Activity, Nanoseconds, Request, Simulation};

use super::ddl::Ddl;
use super::simulate::{Setup, Traffic};

/// A stretch of time in which the migration does one thing.
pub struct Stretch {
    pub from: Nanoseconds,
    pub to: Nanoseconds,
    pub ddl: Ddl,
    pub activity: Activity,
    pub is_behind_long_query: bool,
    /// The migration's strongest lock. Of equals, the first that it took.
    pub holding: Option<Request>,
    /// The kinds of query that would have to wait.
    pub kept_out: Vec<Traffic>,
}

impl Stretch {
    pub fn length(&self) -> Nanoseconds {
        self.to - self.from
    }
}

/// `traffic` are the plan's streams.
pub fn stretches(setup: &Setup, traffic: &[Traffic]) -> Vec<Stretch> {
    let (mut simulation, mut all) = (Simulation::new(&setup.plan), Vec::<Stretch>::new());
    while simulation.activity() != Activity::Ended {
        let kept_out = traffic.iter().enumerate().filter(|(stream, _)| simulation.keeps_out(*stream));
        let mut stretch = Stretch {
            from: simulation.elapsed(),
            to: 0,
            ddl: setup.statements[simulation.transaction()],
            activity: simulation.activity(),
            is_behind_long_query: simulation.waits_for_long_query(),
            holding: simulation.held_by_migration().reduce(|a, b| if b.mode > a.mode { b } else { a }),
            kept_out: kept_out.map(|(_, traffic)| *traffic).collect(),
        };
        simulation.advance(Nanoseconds::MAX);
        stretch.to = simulation.elapsed();
        match all.last_mut() {
            Some(last) if last.goes_on_in(&stretch) => last.to = stretch.to,
            _ if stretch.length() > 0 => all.push(stretch),
            _ => {}
        }
    }
    all
}

impl Stretch {
    fn goes_on_in(&self, next: &Stretch) -> bool {
        (self.ddl, self.activity, self.is_behind_long_query, &self.kept_out)
            == (next.ddl, next.activity, next.is_behind_long_query, &next.kept_out)
    }
}
