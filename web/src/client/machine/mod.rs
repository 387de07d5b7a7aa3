//! The worker client as a state machine: events go in, and commands come out.
//!
//! Each component has a channel, with at most one open request. A new request supersedes it. A worker
//! is started when a request first needs it, and is then sent whatever is open by that time.
//!
//! The clock is an input, and a file is any `F`, so that all of this is tested without a browser.

#[cfg(test)]
mod tests;

use super::fault::Fault;
use crate::protocol::{Ask, ChannelId, Reply, Request, Response, Ticket, WorkerKind};

/// A worker that has been silent for so long is deep in one step, and cannot hear that the step is
/// no longer wanted. Guessed: several times the gap between the partial replies of a healthy one.
const STUCK_MS: f64 = 400.0;

/// A request with the files that travel beside it.
#[derive(Clone, Debug, PartialEq)]
pub struct Order<F> {
    pub request: Request,
    pub files: Vec<F>,
}

#[derive(Debug)]
pub enum Event<F> {
    Asked(ChannelId, Order<F>),
    Cancelled(ChannelId),
    /// A [`Command::Start`] has succeeded.
    Started(WorkerKind),
    Replied(WorkerKind, Reply),
    Failed(WorkerKind, Fault),
}

#[derive(Debug, PartialEq)]
pub enum Command<F> {
    Start(WorkerKind),
    /// No event may come from that worker afterwards.
    Stop(WorkerKind),
    Post {
        worker: WorkerKind,
        ask: Ask,
        files: Vec<F>,
    },
    /// `settles` is true for the last response to the channel's newest request.
    Deliver {
        channel: ChannelId,
        response: Response,
        settles: bool,
    },
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Absent,
    Starting,
    /// A new toolbox is importing the schema that the last one held. Requests wait, as they may need it.
    Restoring,
    Running,
}

#[derive(Clone, Copy, Default)]
struct Worker {
    status: Status,
    /// When it last showed a sign of life, or was last given work after being idle.
    heard_at: f64,
}

/// A request that has not been answered in full.
struct Open<F> {
    channel: ChannelId,
    ticket: Ticket,
    order: Order<F>,
    /// Replies to requests before this one are older than what the page shows, or were cancelled.
    oldest_wanted: Ticket,
}

impl<F> Open<F> {
    fn worker(&self) -> WorkerKind {
        self.order.request.worker()
    }
}

pub struct Machine<F> {
    /// In the order of `WorkerKind`.
    workers: [Worker; WorkerKind::ALL.len()],
    /// In the order of their channels. There are a dozen at most, and a map would add kilobytes to the page.
    open: Vec<Open<F>>,
    last_ticket: Ticket,
    /// The last import that succeeded, for a toolbox that has to start again.
    import: Option<Order<F>>,
}

impl<F> Default for Machine<F> {
    fn default() -> Self {
        Machine {
            workers: Default::default(),
            open: Vec::new(),
            last_ticket: Ticket::default(),
            import: None,
        }
    }
}

impl<F: Clone> Machine<F> {
    /// `now` is in milliseconds, from any origin.
    pub fn handle(&mut self, event: Event<F>, now: f64) -> Vec<Command<F>> {
        for worker in WorkerKind::ALL {
            if matches!(event, Event::Started(from) | Event::Replied(from, _) if from == worker)
                || self.open_on(worker).next().is_none()
            {
                self.workers[worker as usize].heard_at = now;
            }
        }
        let mut commands = match event {
            Event::Asked(channel, order) => self.replace(channel, Some(order), now),
            Event::Cancelled(channel) => self.replace(channel, None, now),
            Event::Started(worker) => self.started(worker),
            Event::Replied(worker, reply) => self.replied(worker, reply),
            Event::Failed(worker, fault) => self.failed(worker, fault),
        };
        for worker in WorkerKind::ALL {
            if *self.status(worker) == Status::Absent && self.open_on(worker).next().is_some() {
                *self.status(worker) = Status::Starting;
                commands.push(Command::Start(worker));
            }
        }
        commands
    }

    fn status(&mut self, worker: WorkerKind) -> &mut Status {
        &mut self.workers[worker as usize].status
    }

    fn open_on(&self, worker: WorkerKind) -> impl Iterator<Item = &Open<F>> {
        self.open.iter().filter(move |open| open.worker() == worker)
    }

    fn take(&mut self, channel: ChannelId) -> Option<Open<F>> {
        Some(self.open.remove(self.open.iter().position(|open| open.channel == channel)?))
    }

    /// Puts a new order, or none, in the place of what is open on a channel.
    fn replace(&mut self, channel: ChannelId, order: Option<Order<F>>, now: f64) -> Vec<Command<F>> {
        let mut commands = Vec::new();
        let old = self.take(channel);
        let new_worker = order.as_ref().map(|order| order.request.worker());
        if let Some(worker) = old.as_ref().map(Open::worker)
            && *self.status(worker) == Status::Running
        {
            // The toolbox is never given up for being slow: it would take the imported schema with it.
            if worker != WorkerKind::Toolbox && now - self.workers[worker as usize].heard_at > STUCK_MS {
                *self.status(worker) = Status::Absent;
                commands.push(Command::Stop(worker));
            } else if new_worker != Some(worker) {
                commands.push(Command::Post { worker, ask: Ask::Cancel(channel), files: Vec::new() });
            }
        }
        if let Some(order) = order {
            let ticket = self.last_ticket.next();
            self.last_ticket = ticket;
            if *self.status(order.request.worker()) == Status::Running {
                commands.push(post(channel, ticket, &order));
            }
            let oldest_wanted = old.map_or(ticket, |old| old.oldest_wanted);
            let place = self.open.iter().take_while(|open| open.channel < channel).count();
            self.open.insert(place, Open { channel, ticket, order, oldest_wanted });
        }
        commands
    }

    fn started(&mut self, worker: WorkerKind) -> Vec<Command<F>> {
        match &self.import {
            Some(import) if worker == WorkerKind::Toolbox => {
                self.workers[worker as usize].status = Status::Restoring;
                vec![post(ChannelId::RESTORE, self.last_ticket, import)]
            }
            _ => self.run(worker),
        }
    }

    /// Sends a worker all that has been waiting for it.
    fn run(&mut self, worker: WorkerKind) -> Vec<Command<F>> {
        *self.status(worker) = Status::Running;
        self.open_on(worker).map(|open| post(open.channel, open.ticket, &open.order)).collect()
    }

    fn replied(&mut self, worker: WorkerKind, reply: Reply) -> Vec<Command<F>> {
        let Reply { channel, ticket, done, response } = reply;
        if channel == ChannelId::RESTORE {
            return if done { self.run(worker) } else { Vec::new() };
        }
        // A reply to a superseded request is still newer than what is on the page. During a drag there
        // may be no other kind.
        let Some(open) =
            self.open.iter_mut().find(|open| open.channel == channel && ticket >= open.oldest_wanted)
        else {
            return Vec::new();
        };
        open.oldest_wanted = ticket;
        let settles = done && ticket == open.ticket;
        if settles {
            let answered = self.take(channel);
            if matches!(response, Response::System(_)) {
                self.import = answered.map(|open| open.order);
            }
        }
        vec![Command::Deliver { channel, response, settles }]
    }

    /// The request that killed a worker would kill the next, so the open ones fail. Any later one
    /// starts a new worker.
    fn failed(&mut self, worker: WorkerKind, fault: Fault) -> Vec<Command<F>> {
        if std::mem::take(self.status(worker)) == Status::Restoring {
            self.import = None;
        }
        let failures =
            self.open.extract_if(.., |open| open.worker() == worker).map(|Open { channel, .. }| {
                Command::Deliver {
                    channel,
                    response: Response::Failed(fault.message().to_owned()),
                    settles: true,
                }
            });
        [Command::Stop(worker)].into_iter().chain(failures).collect()
    }
}

fn post<F: Clone>(channel: ChannelId, ticket: Ticket, order: &Order<F>) -> Command<F> {
    Command::Post {
        worker: order.request.worker(),
        ask: Ask::Run { channel, ticket, request: order.request.clone() },
        files: order.files.clone(),
    }
}
