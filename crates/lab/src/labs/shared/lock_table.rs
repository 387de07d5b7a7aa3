//! The user's lock table, and the advice to make it larger.

use pgcliff_planner::LockTable;

use crate::format::bytes;
use crate::model::prelude::*;

/// An advised table has this much more room than is needed, for other sessions and for growth.
pub const HEADROOM: f64 = 1.25;

/// The settings that size it, after the two that nearly everyone changes.
pub const RARE_SETTINGS: (&str, &str) =
    ("What else sizes the lock table", server::MAX_PREPARED_TRANSACTIONS.name());

pub fn of(scenario: &Scenario) -> LockTable {
    let mut table = LockTable::with_defaults(scenario.version()).resized(scenario.get(server::MAX_LOCKS));
    table.max_connections = scenario.get(server::MAX_CONNECTIONS);
    table.max_prepared_transactions = scenario.get(server::MAX_PREPARED_TRANSACTIONS);
    table.max_worker_processes = scenario.get(server::MAX_WORKER_PROCESSES);
    table.max_wal_senders = scenario.get(server::MAX_WAL_SENDERS);
    table.autovacuum_workers = scenario.get(server::AUTOVACUUM_WORKERS);
    table
}

/// The first of 16, 24, 32, 48, 64 and so on above the present setting at which `room` is comfortably
/// more than `needed`.
pub fn round_setting(table: &LockTable, needed: u64, room: impl Fn(&LockTable) -> u64) -> Option<u64> {
    let round = (4..u32::BITS).flat_map(|power| [1 << power, 3 << (power - 1)]);
    round
        .skip_while(|setting| *setting <= table.max_locks_per_transaction)
        .take_while(|setting| server::MAX_LOCKS_RANGE.contains(setting))
        .find(|setting| room(&table.resized(*setting)) as f64 >= HEADROOM * needed as f64)
}

pub fn added_bytes(table: &LockTable, setting: u64) -> u64 {
    table.resized(setting).shared_memory_bytes().saturating_sub(table.shared_memory_bytes())
}

/// `gain` ends the sentence "max_locks_per_transaction = 256 ...".
pub fn advice(table: &LockTable, setting: u64, gain: &str) -> Advice {
    let added = added_bytes(table, setting);
    let price = format!(
        "That takes {} more shared memory and a restart, and every standby needs it first.",
        bytes(added as f64)
    );
    Advice::new(format!("max_locks_per_transaction = {setting} {gain}."), price)
        .setting(server::MAX_LOCKS, setting)
        .taking_shared_memory(added)
}

/// How the lock table stands with one transaction's locks in it.
#[non_exhaustive]
pub struct Room {
    /// What one session alone can lock.
    pub most: u64,
    pub severity: Severity,
    pub advice: Option<Advice>,
}

pub fn room(server: &Scenario, needed: u64) -> Room {
    let table = of(server);
    let most = table.most_objects();
    let severity = match needed {
        _ if needed > most => Severity::Critical,
        _ if needed as f64 * HEADROOM > most as f64 => Severity::Warning,
        _ => return Room { most, severity: Severity::Ok, advice: None },
    };
    let setting = round_setting(&table, needed, LockTable::most_objects);
    Room { most, severity, advice: setting.map(|setting| advice(&table, setting, "makes room")) }
}
