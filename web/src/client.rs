//! The page's side of the two workers: starting them, asking them, and starting them again.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, MessageEvent};
use yew::prelude::*;

use crate::browser::{self, field};
use crate::protocol::{Ask, Reply, Request, Response, decode, encode};

/// A lab worker that has been silent for so many milliseconds is deep in one long step. A new
/// request then gets a new worker instead of waiting.
const STUCK: f64 = 400.0;

#[wasm_bindgen]
extern "C" {
    /// In index.html. Gives a module's compiled code, and the script that brings in its bindings.
    #[wasm_bindgen(catch, js_name = pgcliffLoad)]
    async fn load(name: &str) -> Result<JsValue, JsValue>;
}

/// Messages that arrive while the module starts are delivered to it afterwards.
const BOOT: &str = r#"
onmessage = async ({ data }) => {
  const early = [];
  onmessage = (event) => early.push(event.data);
  await wasm_bindgen({ module_or_path: data }).catch((error) => setTimeout(() => { throw error; }));
  onmessage = null;
  for (const data of early) dispatchEvent(new MessageEvent("message", { data }));
};"#;

#[derive(Default)]
enum Worker {
    #[default]
    Absent,
    Loading,
    Running(
        web_sys::Worker,
        #[expect(dead_code, reason = "they listen until they are dropped")] [EventListener; 2],
    ),
}

struct Channel {
    id: u32,
    number: u32,
    /// The request until it is answered in full.
    open: Option<(Request, Vec<Blob>)>,
    listener: Callback<(Response, bool)>,
}

#[derive(Default)]
struct Client {
    /// For labs, and the toolbox.
    workers: [Worker; 2],
    heard_at: f64,
    channels: Vec<Channel>,
    next_id: u32,
    /// The last import that succeeded, for a toolbox that has to start again.
    import: Option<(Request, Vec<Blob>)>,
}

thread_local!(static CLIENT: RefCell<Client> = RefCell::default());

impl Client {
    fn post(&self, toolbox: bool, channel: u32, number: u32, (request, files): &(Request, Vec<Blob>)) {
        if let Worker::Running(worker, _) = &self.workers[usize::from(toolbox)] {
            let message = js_sys::Array::of1(&encode(&Ask { channel, number, request: request.clone() }));
            files.iter().for_each(|file| _ = message.push(file));
            let _ = worker.post_message(&message);
        }
    }

    fn open_on(&self, toolbox: bool) -> impl Iterator<Item = (&Channel, &(Request, Vec<Blob>))> {
        self.channels.iter().filter_map(move |channel| {
            Some((channel, channel.open.as_ref().filter(|open| open.0.needs_toolbox() == toolbox)?))
        })
    }

    fn stop(&mut self, toolbox: bool) {
        if let Worker::Running(worker, _) = std::mem::take(&mut self.workers[usize::from(toolbox)]) {
            worker.terminate();
        }
    }

    fn start(&mut self, toolbox: bool) {
        self.workers[usize::from(toolbox)] = Worker::Loading;
        wasm_bindgen_futures::spawn_local(async move {
            if spawn(toolbox).await.is_err() {
                fail(toolbox, "Part of pgcliff could not be loaded. Check the connection, and try again.");
            }
        });
    }

    fn ask(&mut self, id: u32, request: Option<(Request, Vec<Blob>)>) {
        let Some(place) = self.channels.iter().position(|channel| channel.id == id) else { return };
        let was_busy = self.open_on(false).next().is_some();
        let old = std::mem::replace(&mut self.channels[place].open, request).map(|old| old.0.needs_toolbox());
        self.channels[place].number += 1;
        let (channel, cancel) = (&self.channels[place], (Request::Cancel, Vec::new()));
        let new = channel.open.as_ref().map(|open| open.0.needs_toolbox());
        old.filter(|_| old != new)
            .into_iter()
            .for_each(|toolbox| self.post(toolbox, id, channel.number, &cancel));
        channel.open.iter().for_each(|open| self.post(open.0.needs_toolbox(), id, channel.number, open));
        if !was_busy {
            self.heard_at = browser::now();
        } else if old == Some(false)
            && browser::now() - self.heard_at > STUCK
            && matches!(self.workers[0], Worker::Running(..))
        {
            self.stop(false);
        }
        for toolbox in [false, true] {
            if matches!(self.workers[usize::from(toolbox)], Worker::Absent)
                && self.open_on(toolbox).next().is_some()
            {
                self.start(toolbox);
            }
        }
    }
}

async fn spawn(toolbox: bool) -> Result<(), JsValue> {
    let loaded = load(if toolbox { "toolbox" } else { "playground" }).await?;
    let worker = web_sys::Worker::new(&browser::blob_url(
        &(field(&loaded, "bindings").as_string().unwrap_or_default() + BOOT),
        "text/javascript",
    ))?;
    worker.post_message(&field(&loaded, "module"))?;
    let died = move |event: &Event| {
        event.prevent_default();
        fail(
            toolbox,
            "The simulator stopped, perhaps for lack of memory, and has been restarted. Your settings are kept.",
        );
    };
    let listeners = [
        EventListener::new(&worker, "message", move |event| {
            receive(toolbox, &event.unchecked_ref::<MessageEvent>().data())
        }),
        EventListener::new_with_options(
            &worker,
            "error",
            gloo_events::EventListenerOptions::enable_prevent_default(),
            died,
        ),
    ];
    CLIENT.with_borrow_mut(|client| {
        (client.workers[usize::from(toolbox)], client.heard_at) =
            (Worker::Running(worker, listeners), browser::now());
        client.import.iter().filter(|_| toolbox).for_each(|import| client.post(true, u32::MAX, 0, import));
        client
            .open_on(toolbox)
            .for_each(|(channel, open)| client.post(toolbox, channel.id, channel.number, open));
    });
    Ok(())
}

fn receive(toolbox: bool, message: &JsValue) {
    let Some(reply) = decode::<Reply>(message) else { return };
    let listener = CLIENT.with_borrow_mut(|client| {
        client.heard_at = if toolbox { client.heard_at } else { browser::now() };
        // An answer to an older request is still newer than what is on the page.
        let channel = client
            .channels
            .iter_mut()
            .find(|channel| channel.id == reply.channel && channel.open.is_some())?;
        let finished = channel.open.take_if(|_| reply.done && reply.number == channel.number);
        let listener = (channel.listener.clone(), finished.is_some());
        if matches!(reply.response, Response::Schema(_)) {
            client.import = finished.or(client.import.take());
        }
        Some(listener)
    });
    if let Some((listener, done)) = listener {
        listener.emit((reply.response, done));
    }
}

/// The request that killed a worker would kill the next, so the open ones fail. Any later one
/// starts a new worker.
fn fail(toolbox: bool, why: &str) {
    let listeners: Vec<_> = CLIENT.with_borrow_mut(|client| {
        client.stop(toolbox);
        client
            .channels
            .iter_mut()
            .filter_map(|channel| {
                channel
                    .open
                    .take_if(|open| open.0.needs_toolbox() == toolbox)
                    .map(|_| channel.listener.clone())
            })
            .collect()
    });
    listeners.into_iter().for_each(|listener| listener.emit((Response::Failed(why.to_owned()), true)));
}

/// Where a request stands.
#[derive(Clone, Default, PartialEq)]
pub struct Answer {
    /// The latest that was not a failure or mere progress. It stays while a newer one is worked out.
    pub response: Option<Rc<Response>>,
    pub failure: Option<String>,
    pub progress: f32,
    /// The request that has been answered in full.
    settled: Option<Rc<Request>>,
    pub busy: bool,
}

impl Answer {
    pub fn report(&self) -> Option<&pgcliff_lab::Report> {
        if let Some(Response::Report(report)) = self.response.as_deref() { Some(report) } else { None }
    }

    fn take_in(&mut self, mut response: Response) {
        self.failure = None;
        match &mut response {
            Response::Failed(why) => return self.failure = Some(std::mem::take(why)),
            Response::Progress(progress) => return self.progress = *progress,
            // What comes last stays from the report before, so that the page does not jump.
            Response::Report(new) => {
                self.progress = new.progress;
                if let Some(old) = self.report() {
                    if new.explanation.is_none() {
                        (new.explanation, new.budget) = (old.explanation.clone(), old.budget.clone());
                    }
                    if !new.has_outlook {
                        new.warning_at = old.warning_at;
                    }
                    if new.verdict.answer.is_empty() {
                        (new.verdict, new.severity) = (old.verdict.clone(), old.severity);
                    }
                }
            }
            _ => {}
        }
        self.response = Some(Rc::new(response));
    }
}

/// Asks a worker whenever `request` changes. None cancels.
#[hook]
pub fn use_worker(request: Option<Request>, files: &[Blob]) -> Answer {
    let (answer, redraw) = (use_mut_ref(Answer::default), use_force_update());
    let request = request.map(Rc::new);
    let asked = use_mut_ref(|| None);
    let id = *use_state(|| {
        let (answer, asked) = (answer.clone(), asked.clone());
        let listener = Callback::from(move |(response, done): (Response, bool)| {
            answer.borrow_mut().take_in(response);
            answer.borrow_mut().settled = asked.borrow().clone().filter(|_| done);
            redraw.force_update();
        });
        CLIENT.with_borrow_mut(|client| {
            client.next_id += 1;
            client.channels.push(Channel { id: client.next_id, number: 0, open: None, listener });
            client.next_id
        })
    });
    use_effect_with((), move |()| {
        move || {
            CLIENT.with_borrow_mut(|client| {
                client.ask(id, None);
                client.channels.retain(|channel| channel.id != id);
            });
        }
    });
    // Asking here, and not in an effect, lets the worker start while the page is still being drawn.
    if asked.replace(request.clone()) != request {
        CLIENT.with_borrow_mut(|client| {
            client.ask(id, request.as_deref().map(|request| (request.clone(), files.to_vec())))
        });
        let answer = &mut *answer.borrow_mut();
        (answer.settled, answer.progress) = (None, 0.0);
        answer.failure.take_if(|_| request.is_none());
    }
    let answer = answer.borrow().clone();
    Answer { busy: request.is_some() && answer.settled != request, ..answer }
}
