//! Carries out the machine's commands with real workers, and tells it what they do.

use std::cell::RefCell;

use gloo_events::{EventListener, EventListenerOptions};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, MessageEvent};
use yew::Callback;

use super::fault::Fault;
use super::machine::{Command, Event, Machine};
use crate::browser;
use crate::loader::{self, Module};
use crate::protocol::{ChannelId, Reply, Response, Unreadable, WorkerKind, decode, encode};

/// Follows a module's bindings in its worker. The first message is the compiled module. Messages that
/// arrive while it starts are delivered to it afterwards. A rejected promise is thrown again from a
/// timer, because only then does the page get an `error` event.
const BOOT: &str = r#"
onmessage = async ({ data }) => {
  const early = [];
  onmessage = (event) => early.push(event.data);
  await wasm_bindgen({ module_or_path: data }).catch((error) => setTimeout(() => { throw error; }));
  onmessage = null;
  for (const data of early) dispatchEvent(new MessageEvent("message", { data }));
};"#;

pub struct Delivery {
    pub response: Response,
    /// Whether the channel's newest request is now answered in full.
    pub settles: bool,
}

/// A worker, which ends when this is dropped.
struct Running {
    worker: web_sys::Worker,
    _listeners: [EventListener; 3],
}

impl Drop for Running {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

// Apart, so that none is borrowed while a command is carried out.
thread_local! {
    static MACHINE: RefCell<Machine<Blob>> = RefCell::default();
    static WORKERS: RefCell<[Option<Running>; WorkerKind::ALL.len()]> = RefCell::default();
    static LISTENERS: RefCell<Vec<(ChannelId, Callback<Delivery>)>> = RefCell::default();
    static LAST_CHANNEL: RefCell<ChannelId> = const { RefCell::new(ChannelId::RESTORE) };
}

pub fn open_channel(listener: Callback<Delivery>) -> ChannelId {
    let channel = LAST_CHANNEL.with_borrow_mut(|last| {
        last.0 += 1;
        *last
    });
    LISTENERS.with_borrow_mut(|listeners| listeners.push((channel, listener)));
    channel
}

pub fn close_channel(channel: ChannelId) {
    dispatch(Event::Cancelled(channel));
    LISTENERS.with_borrow_mut(|listeners| listeners.retain(|(other, _)| *other != channel));
}

pub fn dispatch(event: Event<Blob>) {
    for command in MACHINE.with_borrow_mut(|machine| machine.handle(event, browser::now())) {
        perform(command);
    }
}

fn perform(command: Command<Blob>) {
    match command {
        Command::Start(kind) => wasm_bindgen_futures::spawn_local(async move {
            dispatch(match start(kind).await {
                Ok(()) => Event::Started(kind),
                Err(fault) => Event::Failed(kind, fault),
            });
        }),
        Command::Stop(kind) => drop(WORKERS.with_borrow_mut(|workers| workers[kind as usize].take())),
        Command::Post { worker: kind, ask, files } => {
            let mut message = Array::of1(&Uint8Array::from(&encode(&ask)[..]));
            message.extend(files);
            let posted = WORKERS
                .with_borrow(|workers| Some(workers[kind as usize].as_ref()?.worker.post_message(&message)));
            if let Some(Err(_)) = posted {
                dispatch(Event::Failed(kind, Fault::Died));
            }
        }
        Command::Deliver { channel, response, settles } => {
            if let Some(listener) = LISTENERS.with_borrow(|listeners| {
                Some(listeners.iter().find(|(other, _)| *other == channel)?.1.clone())
            }) {
                listener.emit(Delivery { response, settles });
            }
        }
    }
}

async fn start(kind: WorkerKind) -> Result<(), Fault> {
    let module = loader::load(kind.module_name()).await.map_err(|_| Fault::NotLoaded)?.ok_or(Fault::Gone)?;
    let running = spawn(kind, &module).map_err(|_| Fault::NotLoaded)?;
    WORKERS.with_borrow_mut(|workers| workers[kind as usize] = Some(running));
    Ok(())
}

fn spawn(kind: WorkerKind, module: &Module) -> Result<Running, JsValue> {
    // A sandboxed frame and a page from disk may start a worker only from a blob.
    let worker = web_sys::Worker::new(&browser::blob_url(&(module.bindings() + BOOT), "text/javascript"))?;
    worker.post_message(&module.compiled())?;
    let on_message = EventListener::new(&worker, "message", move |event| {
        let bytes = event.unchecked_ref::<MessageEvent>().data().dyn_into::<Uint8Array>();
        let bytes = bytes.map(|bytes| bytes.to_vec()).unwrap_or_default();
        dispatch(match decode::<Result<Reply, Unreadable>>(&bytes).flatten() {
            Ok(reply) => Event::Replied(kind, reply),
            Err(Unreadable) => Event::Failed(kind, Fault::Garbled),
        });
    });
    let on_unreadable =
        EventListener::new(&worker, "messageerror", move |_| dispatch(Event::Failed(kind, Fault::Garbled)));
    let cancellable = EventListenerOptions::enable_prevent_default();
    let on_error = EventListener::new_with_options(&worker, "error", cancellable, move |event| {
        event.prevent_default();
        dispatch(Event::Failed(kind, Fault::Died));
    });
    Ok(Running { worker, _listeners: [on_message, on_unreadable, on_error] })
}
