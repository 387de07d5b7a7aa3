//! The keys of the server's settings. Like the shape they follow the user from lab to lab, and a lab
//! lists those that it reads among its own parameters.
//!
//! Their defaults belong to link version 1, and are frozen.

use pgcliff_catalog::Version;

use super::info::VersionDefault;
use super::key::{Bounds, Key, choices};
use super::param::Param;

/// `MAX_BACKENDS`.
const PROCESSES: u64 = 262_143;

/// The least that the server takes, and the most that we do.
pub(crate) const MAX_LOCKS_RANGE: std::ops::RangeInclusive<u64> = 10..=1_000_000;

pub(crate) const MAX_LOCKS: Key<u64> = Key::whole(
    "max_locks",
    "max_locks_per_transaction",
    Bounds { min: *MAX_LOCKS_RANGE.start(), span: 1024, max: *MAX_LOCKS_RANGE.end() },
    "64",
)
.help("Sizes the lock table, and from 18 on the fast path. The default is 128 on 19.");

pub(crate) const MAX_CONNECTIONS: Key<u64> =
    Key::whole("max_connections", "max_connections", Bounds { min: 1, span: 500, max: PROCESSES }, "100")
        .help("Sizes the lock table too, and multiplies what a connection keeps.");

pub(crate) const CONCURRENCY: Key<Option<u64>> = Key::optional(
    "concurrency",
    "Such queries at once",
    Bounds { min: 1, span: 500, max: PROCESSES },
    "unset",
)
.help("How many sessions you expect to run the same query at one time. Unset, it is every connection.");

choices! {
    pub(crate) enum PlanCacheMode {
        Auto = "auto", "auto";
        ForceCustomPlan = "force_custom_plan", "force_custom_plan";
        ForceGenericPlan = "force_generic_plan", "force_generic_plan";
    }
}

pub(crate) const PLAN_CACHE_MODE: Key<PlanCacheMode> = Key::choice("plan_cache_mode", "plan_cache_mode")
    .help("From 12 on, force_custom_plan has a prepared statement planned afresh each time.");

pub(crate) const MAX_PREPARED_TRANSACTIONS: Key<u64> = Key::whole(
    "max_prepared_transactions",
    "max_prepared_transactions",
    Bounds { min: 0, span: 500, max: PROCESSES },
    "0",
)
.help("Each adds to the lock table as a connection does.");

pub(crate) const MAX_WORKER_PROCESSES: Key<u64> = Key::whole(
    "max_worker_processes",
    "max_worker_processes",
    Bounds { min: 0, span: 100, max: PROCESSES },
    "8",
)
.help("Each adds to the lock table as a connection does.");

pub(crate) const MAX_WAL_SENDERS: Key<u64> =
    Key::whole("max_wal_senders", "max_wal_senders", Bounds { min: 0, span: 100, max: PROCESSES }, "10")
        .help("From 12 on, each adds to the lock table as a connection does.");

pub(crate) const AUTOVACUUM_WORKERS: Key<u64> = Key::whole(
    "autovacuum_workers",
    "Autovacuum workers",
    Bounds { min: 1, span: 100, max: PROCESSES },
    "16",
)
.help(
    "autovacuum_worker_slots. Before 18 it is autovacuum_max_workers, whose default is 3. Each adds to the \
         lock table.",
);

pub(crate) const MAX_TOP_PAD: u64 = 16 << 30;

pub(crate) const TOP_PAD: Key<Option<u64>> =
    Key::optional("top_pad", "Top pad", Bounds { min: 0, span: 20_000_000, max: MAX_TOP_PAD }, "unset")
        .help("MALLOC_TOP_PAD_: bytes that glibc keeps at the top of the heap.");

pub(crate) const MEMORY: Key<Option<u64>> = Key::optional(
    "memory",
    "The machine's memory",
    Bounds { min: 64 << 20, span: 256 << 30, max: 64 << 40 },
    "unset",
)
.help("The bytes of RAM, as in 64GB. Unset, 16 GiB is supposed, and no pool is critical.");

pub(super) const VERSION_DEFAULTS: &[VersionDefault] = &[
    VersionDefault { key: MAX_LOCKS.name(), versions: Version::V19..=Version::V19, default: "128" },
    VersionDefault { key: AUTOVACUUM_WORKERS.name(), versions: Version::V9_6..=Version::V17, default: "3" },
];

/// A key, as the server knows it.
pub(super) struct Setting {
    pub param: Param,
    /// Its name in `postgresql.conf` or in the server's environment.
    pub name: fn(Version) -> &'static str,
    pub needs_restart: bool,
}

const fn at_start<T>(key: Key<T>, name: fn(Version) -> &'static str) -> Setting {
    Setting { param: key.param(), name, needs_restart: true }
}

/// In the order in which a link has them. The first few matter to most users.
pub(super) static SETTINGS: [Setting; 10] = [
    at_start(MAX_LOCKS, |_| "max_locks_per_transaction"),
    at_start(MAX_CONNECTIONS, |_| "max_connections"),
    Setting { param: CONCURRENCY.param(), name: |_| CONCURRENCY.name(), needs_restart: false },
    Setting { param: PLAN_CACHE_MODE.param(), name: |_| "plan_cache_mode", needs_restart: false },
    at_start(MAX_PREPARED_TRANSACTIONS, |_| "max_prepared_transactions"),
    at_start(MAX_WORKER_PROCESSES, |_| "max_worker_processes"),
    at_start(MAX_WAL_SENDERS, |_| "max_wal_senders"),
    at_start(AUTOVACUUM_WORKERS, |version| {
        if version >= Version::V18 { "autovacuum_worker_slots" } else { "autovacuum_max_workers" }
    }),
    at_start(TOP_PAD, |_| "MALLOC_TOP_PAD_"),
    at_start(MEMORY, |_| MEMORY.name()),
];

impl Setting {
    pub fn of_key(key: &str) -> Option<&'static Setting> {
        SETTINGS.iter().find(|setting| setting.param.key == key)
    }
}
