//! The timeline: who holds a lock, who waits for it, and who piles up behind the waiter.

use pgcliff_queue::{Activity, Nanoseconds, Request, Simulation};

use super::Blocking;
use super::history::{Stretch, stretches};
use super::keys::Remedy;
use super::price::in_ms;
use super::simulate::{Setup, Traffic, table_of};
use super::words::kinds;
use crate::format::{count, counted, ms};
use crate::model::picture::{Frame, Level, Node, Part, Picture, Strip};
use crate::model::prelude::*;

const HOLDS: Tone = Tone::Blue;
const WAITS: Tone = Tone::Amber;
const RUNS: Tone = Tone::Green;
const PAUSES: Tone = Tone::Grey;
const LEGEND: [(Tone, &str); 4] = [
    (HOLDS, "Holds its locks"),
    (WAITS, "Waits"),
    (RUNS, "Queries get through"),
    (PAUSES, "Pauses before a retry"),
];

/// A run with more stretches gets a frame for so many of its first, and as many of its last.
const FRAMES_AT_EACH_END: usize = 9;
/// A stall of a quarter of the timeline is shown in so many steps, so that the pile-up is seen to grow.
const STEPS_OF_A_LONG_STRETCH: u64 = 3;
/// A stall of a millisecond is drawn at least this wide, as a share of the timeline.
const THINNEST: f64 = 0.003;

/// The migration as it is set, and with every remedy that is shown.
pub fn timelines(case: &Case<Blocking>) -> Vec<Picture> {
    let mut pictures = vec![Timeline::new(case, Remedy::Stock).picture("The lock queue")];
    let mut shown = case.lines().into_iter().rev();
    if let Some((remedy, _)) = shown.find(|(remedy, _)| case.params.with(*remedy) != case.params) {
        let (own, other) = (case.params, case.params.with(remedy));
        let title = match (own.lock_timeout_ms != other.lock_timeout_ms, own.is_safer != other.is_safer) {
            (true, true) => "With lock_timeout and the safer statements",
            (true, false) => "With lock_timeout",
            (false, _) => "With the safer statements",
        };
        pictures.push(Timeline::new(case, remedy).picture(title));
    }
    pictures
}

struct Timeline {
    setup: Setup,
    traffic: Vec<Traffic>,
    stretches: Vec<Stretch>,
    /// When the migration ends.
    end: Nanoseconds,
}

fn lock(request: Request) -> String {
    format!("{} on {}", request.mode.keywords(), table_of(request).label())
}

impl Timeline {
    fn new(case: &Case<Blocking>, remedy: Remedy) -> Timeline {
        let (params, setup) = (case.params.with(remedy), Blocking::setup(case, remedy));
        let traffic = Traffic::of(&params);
        let stretches = stretches(&setup, &traffic);
        Timeline { end: stretches.last().map_or(0, |last| last.to), setup, traffic, stretches }
    }

    /// The stretches that get a frame. A wait for steady queries is over too soon to be worth one.
    fn shown(&self) -> Vec<&Stretch> {
        let is_brief_wait = |stretch: &Stretch| {
            matches!(stretch.activity, Activity::Queued(_) | Activity::WaitingForLockers(_))
                && stretch.length() <= self.setup.plan.streams[0].query.duration
        };
        let mut shown: Vec<&Stretch> =
            self.stretches.iter().filter(|stretch| !is_brief_wait(stretch)).collect();
        if shown.len() > 2 * FRAMES_AT_EACH_END {
            shown.drain(FRAMES_AT_EACH_END..shown.len() - FRAMES_AT_EACH_END);
        }
        shown
    }

    fn picture(&self, title: &str) -> Picture {
        let (mut simulation, mut frames) = (Simulation::new(&self.setup.plan), Vec::new());
        for stretch in self.shown() {
            let piles_up = stretch.length() > self.end / 4 && !stretch.kept_out.is_empty();
            let steps = if piles_up { STEPS_OF_A_LONG_STRETCH } else { 1 };
            for step in 1..=steps {
                // Just before the event that ends it, when the most are waiting.
                let now = (stretch.from + stretch.length() / steps * step).saturating_sub(1);
                while simulation.elapsed() < now && simulation.advance(now) {}
                let waiting: Vec<u64> =
                    (0..self.traffic.len()).map(|stream| simulation.waiting(stream)).collect();
                let parts = [self.lanes(now, &waiting), vec![self.queue(stretch, &waiting)]].concat();
                frames.push(Frame { caption: self.caption(stretch, now, waiting.iter().sum()), parts });
            }
        }
        while simulation.advance(Nanoseconds::MAX) {}
        frames.push(self.last_frame(&simulation));
        Picture::new(title, &LEGEND, frames)
    }

    /// `tone` gives each stretch its colour. A wait is drawn last, so that nothing covers a thin one.
    fn lane(&self, mut strip: Strip, now: Nanoseconds, tone: &dyn Fn(&Stretch) -> Tone) -> Part {
        let length = self.end.max(1) as f64;
        for layer in [RUNS, PAUSES, HOLDS, WAITS] {
            let mut drawn: Vec<(f64, f64)> = Vec::new();
            for stretch in
                self.stretches.iter().filter(|stretch| stretch.from <= now && tone(stretch) == layer)
            {
                let from = (stretch.from as f64).min((1.0 - THINNEST) * length);
                let to = (stretch.to.min(now) as f64).max(from + THINNEST * length);
                match drawn.last_mut() {
                    Some(last) if last.1 >= from => last.1 = to,
                    _ => drawn.push((from, to)),
                }
            }
            for (from, to) in drawn {
                strip.add(from, to, length, layer);
            }
        }
        Part::Strip(strip)
    }

    fn lanes(&self, now: Nanoseconds, waiting: &[u64]) -> Vec<Part> {
        let duration = self.setup.plan.long_query.duration;
        let mut long_query =
            Strip::new("The longest query", if now < duration { "runs" } else { "has ended" });
        long_query.add(0.0, duration.min(now) as f64, self.end.max(1) as f64, HOLDS);
        let migration =
            self.lane(Strip::new("The migration", ms(in_ms(now))), now, &|stretch| match stretch.activity {
                Activity::Working => HOLDS,
                Activity::Pausing => PAUSES,
                _ => WAITS,
            });
        let mut lanes = vec![Part::Strip(long_query), migration];
        for (traffic, waiting) in self.traffic.iter().zip(waiting) {
            let strip = Strip::new(
                format!("Steady {}", traffic.label()),
                format!("{} waiting", count(*waiting as f64)),
            );
            lanes.push(self.lane(strip, now, &|stretch| {
                if stretch.kept_out.contains(traffic) { WAITS } else { RUNS }
            }));
        }
        lanes
    }

    /// Each box waits for the one above it.
    fn queue(&self, stretch: &Stretch, waiting: &[u64]) -> Part {
        let node = |text: String, tone, linked| Some(Node { text, tone: Some(tone), linked, active: false });
        let (reads, writes) = (waiting[0], waiting[1..].iter().sum::<u64>());
        let pile = format!("{}, {}", counted(reads as f64, "read"), counted(writes as f64, "write"));
        let pile = node(pile, WAITS, true).filter(|_| reads + writes > 0);
        let holder = if stretch.is_behind_long_query { "the longest query" } else { "steady queries" };
        let migration =
            |mode: Option<Request>| mode.map_or("no strong lock", |request| request.mode.keywords());
        queue_of(match stretch.activity {
            Activity::Queued(request) => [
                node(holder.to_owned(), HOLDS, false),
                node(format!("the migration, for {}", request.mode.keywords()), WAITS, true),
                pile,
            ],
            Activity::WaitingForLockers(_) => {
                [node(holder.to_owned(), HOLDS, false), node("the migration".to_owned(), WAITS, true), pile]
            }
            Activity::Working => {
                [node(format!("the migration: {}", migration(stretch.holding)), HOLDS, false), pile, None]
            }
            _ => [node("queries alone".to_owned(), RUNS, false), None, None],
        })
    }

    fn caption(&self, stretch: &Stretch, now: Nanoseconds, waiting: u64) -> String {
        let (title, so_far) = (stretch.ddl.title(), ms(in_ms(now + 1 - stretch.from)));
        let holder = if stretch.is_behind_long_query { "the longest query" } else { "steady queries" };
        let doing = match (stretch.activity, stretch.holding) {
            (Activity::Queued(request), _) => {
                format!("has waited {so_far} for {}, behind {holder}", lock(request))
            }
            (Activity::WaitingForLockers(_), _) => {
                format!("has waited {so_far} for {holder} to end, outside the queue")
            }
            (Activity::Working, Some(held)) => format!("has worked for {so_far}, and holds {}", lock(held)),
            (Activity::Working, None) => format!("has worked for {so_far}"),
            _ => format!("has failed and given up its locks, and has paused for {so_far}"),
        };
        if stretch.kept_out.is_empty() {
            return format!("{title} {doing}. Every query gets through.");
        }
        let kinds = kinds(&stretch.kept_out);
        format!("{title} {doing}. It keeps out {kinds}: {} so far.", counted(waiting as f64, "query"))
    }

    fn last_frame(&self, simulation: &Simulation) -> Frame {
        let outcome = simulation.outcome();
        let mut caption = format!(
            "The migration {} after {} and {}. {} waited, for up to {}.",
            if outcome.was_given_up { "is given up" } else { "is done" },
            ms(in_ms(self.end)),
            counted(outcome.attempts as f64, "attempt"),
            counted(outcome.blocked() as f64, "query"),
            ms(in_ms(outcome.longest_wait()))
        );
        if let Some(played) = self.setup.partitions_played() {
            caption += &format!(" Only the first {played} partitions are drawn.");
        }
        let mut parts = self.lanes(self.end, &vec![0; self.traffic.len()]);
        for (part, stream) in parts.iter_mut().rev().zip(outcome.streams.iter().rev()) {
            if let Part::Strip(strip) = part {
                strip.value = format!("{} waited", count(stream.blocked as f64));
            }
        }
        let queries = Node { text: "queries alone".to_owned(), tone: Some(RUNS), ..Node::default() };
        parts.push(queue_of([Some(queries), None, None]));
        Frame { caption, parts }
    }
}

fn queue_of(nodes: [Option<Node>; 3]) -> Part {
    let level = |(label, node): (&str, Option<Node>)| Level { label: label.to_owned(), nodes: vec![node] };
    Part::Tree(["holds", "waits", "behind it"].into_iter().zip(nodes).map(level).collect())
}
