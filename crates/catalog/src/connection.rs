//! What one connection holds, and loses when it closes.
//!
//! PostgreSQL gives each connection a process of its own. The catalogs are shared, but every cache
//! of them is private to that process, and starts empty. So a new connection is slow where an old one
//! is fast, and a cache's memory is paid for once for each connection.

use crate::counters::{Counters, Event};
use crate::database::{Journal, Mark};
use crate::invalidation::Messages;
use crate::keys::{KeyReader, read_untyped};
use crate::names::PUBLIC_SCHEMA;
use crate::objects::Oid;
use crate::parsed::Storage;
use crate::relcache::Relcache;
use crate::statement::Name;

/// What SET can change.
#[derive(Clone)]
pub(crate) struct Settings {
    pub search_path: Vec<Name>,
    /// None for the server's.
    pub time_zone: Option<Name>,
    /// In milliseconds, as is the next. 0 is none.
    pub lock_timeout: u32,
    pub statement_timeout: u32,
    /// That of a new table which names none.
    pub storage: Storage,
}

impl Settings {
    pub fn new() -> Settings {
        Settings {
            search_path: vec![PUBLIC_SCHEMA.into()],
            time_zone: None,
            lock_timeout: 0,
            statement_timeout: 0,
            storage: Storage::default(),
        }
    }
}

/// What lies between BEGIN and its end.
#[derive(Clone)]
pub(crate) struct Block {
    /// How to take back all that it has changed.
    pub journal: Journal,
    pub savepoints: Vec<Savepoint>,
    pub settings_before: Settings,
    /// Those that a commit leaves, if SET LOCAL has made them differ from the present ones.
    pub settings_after: Option<Settings>,
}

#[derive(Clone)]
pub(crate) struct Savepoint {
    pub name: Name,
    pub mark: Mark,
    pub settings: Settings,
    pub settings_after: Option<Settings>,
}

#[derive(Clone)]
pub(crate) struct Connection {
    pub settings: Settings,
    /// None for UTC.
    pub server_time_zone: Option<Name>,
    /// The time zone of the last command, and the first OID that was given out in it.
    pub last_zone: Option<Name>,
    pub zone_since: Oid,
    pub read_key: KeyReader,
    pub relcache: Relcache,
    /// The invalidation messages that wait for the commit.
    pub messages: Messages,
    pub transaction_block: Option<Block>,
    /// Whether the transaction has used a temporary table. Only then does ON COMMIT do any work.
    pub touched_temporary: bool,
    /// The work of the running statement.
    pub counters: Counters,
    /// Its steps, or None unless they are being recorded.
    pub events: Option<Vec<Event>>,
}

impl Connection {
    pub fn new() -> Connection {
        Connection {
            settings: Settings::new(),
            server_time_zone: None,
            last_zone: None,
            zone_since: 0,
            read_key: read_untyped,
            relcache: Relcache::default(),
            messages: Messages::default(),
            transaction_block: None,
            touched_temporary: false,
            counters: Counters::default(),
            events: None,
        }
    }

    pub fn time_zone(&self) -> &str {
        self.settings.time_zone.as_deref().or(self.server_time_zone.as_deref()).unwrap_or("UTC")
    }

    pub fn in_transaction_block(&self) -> bool {
        self.transaction_block.is_some()
    }

    pub fn note(&mut self, event: Event) {
        if let Some(events) = &mut self.events {
            events.push(event);
        }
    }
}
