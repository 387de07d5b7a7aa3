//! A worker: it shares its time among the open tasks, and listens for new requests in between.

mod labs;
mod toolbox;

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
pub use labs::Labs;
pub use toolbox::Toolbox;
use wasm_bindgen::JsCast;
use web_sys::{DedicatedWorkerGlobalScope, MessageChannel, MessageEvent};

use crate::protocol::{Ask, Reply, Request, Response, decode, encode};

/// Milliseconds of work between two looks at the inbox, and between two partial answers.
const SLICE: f64 = 6.0;
const REPORT_EVERY: f64 = 80.0;
/// During a drag a task gets this long for its first answer before a newer one replaces it.
/// Otherwise a slow lab would show nothing until the hand stops.
const GRACE: f64 = 60.0;

pub trait Task {
    /// Does a little work. False once there is no more.
    fn step(&mut self) -> bool;
    /// What there is to show so far.
    fn response(&mut self) -> Option<Response>;
}

/// A task that is done in one step.
impl Task for Response {
    fn step(&mut self) -> bool {
        false
    }

    fn response(&mut self) -> Option<Response> {
        Some(std::mem::replace(self, Response::Progress(1.0)))
    }
}

pub trait Service {
    fn begin(&mut self, request: Request, files: Vec<web_sys::Blob>) -> Result<Box<dyn Task>, String>;
}

struct Open {
    channel: u32,
    number: u32,
    task: Box<dyn Task>,
    spent: f64,
    answered_at: Option<f64>,
}

struct Worker {
    service: Box<dyn Service>,
    open: Vec<Open>,
    waiting: Vec<(Ask, Vec<web_sys::Blob>)>,
    scheduled: bool,
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

impl Worker {
    fn work(&mut self) {
        for (ask, files) in std::mem::take(&mut self.waiting) {
            let is_young =
                |open: &Open| open.channel == ask.channel && open.answered_at.is_none() && open.spent < GRACE;
            if ask.request != Request::Cancel && self.open.iter().any(is_young) {
                self.waiting.push((ask, files));
                continue;
            }
            self.open.retain(|open| open.channel != ask.channel);
            if ask.request != Request::Cancel {
                let task = self
                    .service
                    .begin(ask.request, files)
                    .unwrap_or_else(|why| Box::new(Response::Failed(why)));
                self.open.push(Open {
                    channel: ask.channel,
                    number: ask.number,
                    task,
                    spent: 0.0,
                    answered_at: None,
                });
            }
        }
        // Whoever has had least goes next, so a quick lab never waits for a slow one.
        let Some(place) = (0..self.open.len()).min_by_key(|place| self.open[*place].spent as u64) else {
            return;
        };
        let (open, start) = (&mut self.open[place], js_sys::Date::now());
        let mut done = false;
        while !done && js_sys::Date::now() - start < SLICE {
            done = !open.task.step();
        }
        open.spent += js_sys::Date::now() - start;
        if (done || open.answered_at.is_none_or(|at| open.spent - at >= REPORT_EVERY))
            && let Some(response) = open.task.response()
        {
            open.answered_at = Some(open.spent);
            let _ = scope().post_message(&encode(&Reply {
                channel: open.channel,
                number: open.number,
                done,
                response,
            }));
        }
        if done {
            self.open.remove(place);
        }
    }
}

pub fn serve(service: Box<dyn Service>) {
    let worker =
        Rc::new(RefCell::new(Worker { service, open: Vec::new(), waiting: Vec::new(), scheduled: false }));
    // A message to ourselves lets others in, without the 4 ms that a timer would wait.
    let Ok(alarm) = MessageChannel::new() else { return };
    let ring = {
        let port = alarm.port2();
        move |worker: &mut Worker| {
            if worker.open.len() + worker.waiting.len() > 0 && !std::mem::replace(&mut worker.scheduled, true)
            {
                let _ = port.post_message(&0.into());
            }
        }
    };
    let (woken, ring_again) = (worker.clone(), ring.clone());
    let wake = move |_: &web_sys::Event| {
        let worker = &mut *woken.borrow_mut();
        worker.scheduled = false;
        worker.work();
        ring_again(worker);
    };
    EventListener::new(&alarm.port1(), "message", wake).forget();
    alarm.port1().start();
    let receive = move |event: &web_sys::Event| {
        let parts = js_sys::Array::from(&event.unchecked_ref::<MessageEvent>().data());
        let (Some(ask), worker) = (decode::<Ask>(&parts.get(0)), &mut *worker.borrow_mut()) else { return };
        worker.waiting.retain(|(other, _)| other.channel != ask.channel);
        worker.waiting.push((ask, parts.iter().skip(1).map(JsCast::unchecked_into).collect()));
        ring(worker);
    };
    EventListener::new(&scope(), "message", receive).forget();
}
