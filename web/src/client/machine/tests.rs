use WorkerKind::{Labs, Toolbox};
use pgcliff_lab::Detail;

use super::*;
use crate::protocol::{ImportOrder, Packed, Scope, Subject, SystemSheet, UploadId};

type File = &'static str;

const CHART: ChannelId = ChannelId(1);
const OTHER: ChannelId = ChannelId(2);

fn subject(link: &str, imported: Option<Scope>) -> Subject {
    Subject { link: link.to_owned(), imported, calibration: None, today: 0 }
}

fn lab(link: &str) -> Order<File> {
    Order { request: Request::Lab(subject(link, None), Detail::Curves), files: Vec::new() }
}

fn lab_on_import() -> Order<File> {
    Order { request: Request::Lab(subject("locks", Some(Scope::Schema)), Detail::Curves), files: Vec::new() }
}

fn import(file: File) -> Order<File> {
    let request = Request::Import(Packed::new(&ImportOrder {
        names: vec![file.to_owned()],
        upload: UploadId(0),
        subject: subject("import", None),
        adopted: None,
        extras: Default::default(),
        choices: Default::default(),
        arrangement: Default::default(),
    }));
    Order { request, files: vec![file] }
}

fn report() -> Response {
    Response::System(SystemSheet {
        sheet: Packed::new(&Default::default()),
        server: String::new(),
        adopted: String::new(),
    })
}

fn text(text: &str) -> Response {
    Response::Text(text.to_owned())
}

fn deliver(channel: ChannelId, response: Response, settles: bool) -> Command<File> {
    Command::Deliver { channel, response, settles }
}

fn failure(channel: ChannelId, fault: Fault) -> Command<File> {
    deliver(channel, Response::Failed(fault.message().to_owned()), true)
}

fn cancel(worker: WorkerKind, channel: ChannelId) -> Command<File> {
    Command::Post { worker, ask: Ask::Cancel(channel), files: Vec::new() }
}

/// A request as a worker has received it.
#[derive(Clone, Copy)]
struct Sent {
    worker: WorkerKind,
    channel: ChannelId,
    ticket: Ticket,
}

/// Checks that the last command posts `order`.
#[track_caller]
fn sent(commands: &[Command<File>], order: &Order<File>) -> Sent {
    let Some(Command::Post { worker, ask: Ask::Run { channel, ticket, request }, files }) = commands.last()
    else {
        panic!("nothing was posted: {commands:?}");
    };
    assert_eq!((request, files), (&order.request, &order.files));
    Sent { worker: *worker, channel: *channel, ticket: *ticket }
}

#[derive(Default)]
struct Client {
    machine: Machine<File>,
    now: f64,
}

impl Client {
    /// With both workers running and idle.
    fn running() -> Client {
        let mut client = Client::default();
        for order in [lab("locks"), lab_on_import()] {
            let worker = order.request.worker();
            client.on(Event::Asked(CHART, order));
            client.on(Event::Started(worker));
            client.on(Event::Cancelled(CHART));
        }
        client
    }

    /// With a schema imported into a toolbox that has since died.
    fn bereft_of(file: File) -> Client {
        let mut client = Client::running();
        let request = client.send(OTHER, import(file));
        client.finish(request, report());
        client.on(Event::Failed(Toolbox, Fault::Died));
        client
    }

    fn on(&mut self, event: Event<File>) -> Vec<Command<File>> {
        self.machine.handle(event, self.now)
    }

    #[track_caller]
    fn send(&mut self, channel: ChannelId, order: Order<File>) -> Sent {
        sent(&self.on(Event::Asked(channel, order.clone())), &order)
    }

    fn reply(&mut self, to: Sent, response: Response, done: bool) -> Vec<Command<File>> {
        self.on(Event::Replied(to.worker, Reply { channel: to.channel, ticket: to.ticket, done, response }))
    }

    fn partly(&mut self, to: Sent, response: Response) -> Vec<Command<File>> {
        self.reply(to, response, false)
    }

    fn finish(&mut self, to: Sent, response: Response) -> Vec<Command<File>> {
        self.reply(to, response, true)
    }
}

#[test]
fn a_worker_starts_once_and_gets_only_what_is_still_wanted() {
    let mut client = Client::default();
    assert_eq!(client.on(Event::Asked(CHART, lab("first"))), [Command::Start(Labs)]);
    client.now += 10.0 * STUCK_MS;
    assert_eq!(client.on(Event::Asked(CHART, lab("second"))), []);
    assert_eq!(client.on(Event::Asked(OTHER, lab("unwanted"))), []);
    assert_eq!(client.on(Event::Cancelled(OTHER)), []);
    let commands = client.on(Event::Started(Labs));
    assert_eq!(commands.len(), 1);
    assert_eq!(sent(&commands, &lab("second")).channel, CHART);
}

#[test]
fn only_the_last_reply_to_the_newest_request_settles() {
    let mut client = Client::running();
    let (old, new) = (client.send(CHART, lab("old")), client.send(CHART, lab("new")));
    assert_eq!(client.finish(old, text("old")), [deliver(CHART, text("old"), false)]);
    assert_eq!(client.partly(new, text("half")), [deliver(CHART, text("half"), false)]);
    assert_eq!(client.finish(new, text("all")), [deliver(CHART, text("all"), true)]);
}

#[test]
fn a_late_reply_does_not_overwrite_a_newer_one() {
    let mut client = Client::running();
    let (old, new) = (client.send(CHART, lab_on_import()), client.send(CHART, lab("new")));
    assert_eq!(client.partly(new, text("half")), [deliver(CHART, text("half"), false)]);
    assert_eq!(client.partly(old, text("late")), []);
    assert_eq!(client.finish(new, text("all")), [deliver(CHART, text("all"), true)]);
    assert_eq!(client.finish(old, text("later")), []);
}

#[test]
fn channels_are_answered_in_any_order() {
    let mut client = Client::running();
    let (slow, quick) = (client.send(CHART, lab("slow")), client.send(OTHER, lab("quick")));
    assert_eq!(client.finish(quick, text("quick")), [deliver(OTHER, text("quick"), true)]);
    assert_eq!(client.finish(slow, text("slow")), [deliver(CHART, text("slow"), true)]);
}

#[test]
fn a_cancelled_request_is_stopped_and_never_heard_of_again() {
    let mut client = Client::running();
    let request = client.send(CHART, lab("cancelled"));
    assert_eq!(client.on(Event::Cancelled(CHART)), [cancel(Labs, CHART)]);
    assert_eq!(client.on(Event::Cancelled(CHART)), []);
    assert_eq!(client.partly(request, text("under way")), []);
    client.send(CHART, lab("next"));
    assert_eq!(client.finish(request, text("under way")), []);
}

#[test]
fn a_channel_that_changes_workers_cancels_on_the_old_one() {
    let mut client = Client::running();
    client.send(CHART, lab("shape"));
    let commands = client.on(Event::Asked(CHART, lab_on_import()));
    assert_eq!(commands[0], cancel(Labs, CHART));
    assert_eq!(sent(&commands, &lab_on_import()).worker, Toolbox);
}

#[test]
fn a_failure_ends_that_workers_requests_and_the_next_request_starts_another() {
    for fault in [Fault::Died, Fault::Garbled] {
        let mut client = Client::running();
        client.send(CHART, lab("fatal"));
        let unaffected = client.send(OTHER, lab_on_import());
        assert_eq!(client.on(Event::Failed(Labs, fault)), [Command::Stop(Labs), failure(CHART, fault)]);
        assert_eq!(client.finish(unaffected, text("fine")), [deliver(OTHER, text("fine"), true)]);
        assert_eq!(client.on(Event::Asked(CHART, lab("next"))), [Command::Start(Labs)]);
    }
}

#[test]
fn a_worker_that_does_not_load_fails_all_that_wait_and_is_tried_again() {
    for fault in [Fault::NotLoaded, Fault::Gone] {
        let mut client = Client::default();
        client.on(Event::Asked(CHART, lab("one")));
        client.on(Event::Asked(OTHER, lab("two")));
        assert_eq!(
            client.on(Event::Failed(Labs, fault)),
            [Command::Stop(Labs), failure(CHART, fault), failure(OTHER, fault)]
        );
        assert_eq!(client.on(Event::Asked(CHART, lab("again"))), [Command::Start(Labs)]);
    }
}

#[test]
fn a_stuck_lab_worker_is_replaced_and_other_channels_are_asked_again() {
    let mut client = Client::running();
    client.send(CHART, lab("endless"));
    client.send(OTHER, lab("innocent"));
    client.now += STUCK_MS + 1.0;
    assert_eq!(client.on(Event::Cancelled(CHART)), [Command::Stop(Labs), Command::Start(Labs)]);
    assert_eq!(sent(&client.on(Event::Started(Labs)), &lab("innocent")).channel, OTHER);
}

#[test]
fn a_worker_that_was_idle_or_keeps_replying_is_not_stuck() {
    let mut client = Client::running();
    client.now += 10.0 * STUCK_MS;
    client.send(CHART, lab("after a pause"));
    let long = client.send(CHART, lab("long"));
    client.now += 10.0 * STUCK_MS;
    client.partly(long, text("half"));
    assert_eq!(client.on(Event::Cancelled(CHART)), [cancel(Labs, CHART)]);
}

#[test]
fn a_silent_toolbox_is_kept() {
    let mut client = Client::running();
    client.send(CHART, import("large.sql"));
    client.send(OTHER, lab("meanwhile"));
    client.now += 10.0 * STUCK_MS;
    assert_eq!(client.on(Event::Cancelled(CHART)), [cancel(Toolbox, CHART)]);
}

#[test]
fn a_new_toolbox_imports_the_schema_again_before_it_is_asked_about_it() {
    let mut client = Client::bereft_of("dump.sql");
    assert_eq!(client.on(Event::Asked(CHART, lab_on_import())), [Command::Start(Toolbox)]);
    let restore = sent(&client.on(Event::Started(Toolbox)), &import("dump.sql"));
    assert_eq!(client.partly(restore, Response::Progress(0.5)), []);
    let commands = client.finish(restore, report());
    assert_eq!(sent(&commands, &lab_on_import()).channel, CHART);
}

#[test]
fn an_import_that_kills_the_new_toolbox_is_not_repeated() {
    let mut client = Client::bereft_of("huge.sql");
    client.on(Event::Asked(CHART, lab_on_import()));
    client.on(Event::Started(Toolbox));
    client.on(Event::Failed(Toolbox, Fault::Died));
    client.on(Event::Asked(OTHER, import("small.sql")));
    assert_eq!(sent(&client.on(Event::Started(Toolbox)), &import("small.sql")).channel, OTHER);
}
