/** pgcliff's simulator for browsers and Node. Each function returns what the command prints with `--json`. */
import init, * as bindings from "pgcliff:bindings";
import packed from "pgcliff:module";

export type Lab = "upserts" | "planning" | "locks" | "allocator" | "maintenance" | "restore" | "splits" | "connections" | "writes" | "blocking";
export type Basis = "exact" | "modelled" | "fitted" | "extrapolated" | "reconstructed";
export type Severity = "ok" | "info" | "warning" | "critical";
/** What was not examined is never "ok". */
export type Outcome = Severity | "not_examined";
export type Version = "9.6" | 9.6 | 10 | 11 | 12 | 13 | 14 | 15 | 16 | 17 | 18 | 19 | `1${0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9}`;
export type TraceVariant = "stock" | "parent_cached" | "cached" | "indexed" | "both";

export interface Figure {
  /** Null where the metric does not apply. Only `digest` is a string. */
  value: number | string | null;
  unit: string;
  basis: Basis;
}

export interface Curve {
  variant: string;
  label: string;
  pinned: boolean;
  /** The keys of the swept parameter and of the metric. */
  x: string;
  metric: string;
  points: { x: number; value: number; basis: Basis }[];
}

/** One piece of advice. Setting `key` to `value` in the link follows it. */
export interface Remedy {
  cause: string;
  text: string;
  price: string;
  key: string | null;
  value: string | null;
}

export interface Report {
  lab: Lab;
  link: string;
  params: Record<string, number | string | boolean | null>;
  answer: string;
  advice: string;
  /** By variant, then by metric. */
  metrics: { stock: Record<string, Figure> } & Record<string, Record<string, Figure>>;
  remedies: Remedy[];
  severity: Outcome;
  warnings: string[];
  curves?: Curve[];
}

type Count =
  | "tables" | "partitioned_tables" | "leaf_partitions" | "max_leaves_under_one_root" | "max_partition_depth"
  | "indexes" | "partitioned_indexes" | "attached_indexes" | "invalid_indexes" | "materialized_view_indexes"
  | "max_indexes_on_one_leaf" | "constraints" | "domain_constraints" | "foreign_keys_declared"
  | "foreign_keys_declared_from_partitioned" | "foreign_keys_declared_onto_partitioned";

export interface Finding {
  /** The same in every run on the same schema. */
  id: string;
  cause: string;
  /** "import" for a finding about the import itself. */
  lab: Lab | "import";
  severity: Severity;
  /** Null for a finding about the whole schema. */
  table: string | null;
  text: string;
  basis: Basis;
  distance: string;
  advice: string;
  remedies: Remedy[];
  link: string;
  /** Where its table is made, or its query or statement stands. */
  file: string | null;
  line: number | null;
  /** What the report's settings lower it to. Null if they do not. */
  with_settings: Severity | null;
  /** Null without a baseline, unless it is accepted. */
  standing: "new" | "worse" | "known" | "accepted" | null;
  standing_reason: string | null;
}

export interface Setting {
  name: string;
  value: number | string;
  now: number | string | null;
  restart: boolean;
  shared_memory_bytes: number;
  why: string;
  /** The ids of the findings that are gone once all the settings are followed. */
  clears: string[];
}

export interface Place {
  file: string;
  line: number;
  column: number;
  reason: string;
}

/** A cliff that a table meets as it gains partitions. */
export interface Milestone {
  partitions: number;
  date: string | null;
  severity: Severity;
  cause: string;
  text: string;
  lab: Lab;
  link: string;
}

/** `low` and `high` are there where a count hangs on something that is not known. */
export type QueryMetrics = Record<string, Figure & { low?: number; high?: number }>;

export interface Query {
  file: string;
  line: number;
  sql: string;
  /** False if it was not understood. */
  ok: boolean;
  error: string | null;
  calls: number | null;
  /** 1 for the dearest. */
  rank: number;
  severity: Outcome;
  why: string;
  advice: string;
  /** The leaves of all tables that it names. */
  partitions: number;
  metrics: QueryMetrics;
  rewrites: { sql: string; change_of_meaning: string | null; severity: Outcome; metrics: QueryMetrics }[];
}

/** Text, or a file's bytes, plain or gzipped. */
export type Content = string | Uint8Array;
/** One text, or named files in their order. A name helps to tell a migration's tool. */
export type Files = Content | [name: string, content: Content][];

export interface ImportOptions {
  /** By default the one that a dump states, else 18. */
  pg?: Version;
  /** The server's settings by name. */
  set?: Record<string, number | string>;
  /** Tables by name, with the number of leaves to give each. */
  partitions?: Record<string, number>;
  /** SQL text, or pg_stat_statements as CSV. */
  queries?: Content | Content[];
  /** Statements that are about to be run on this schema. */
  migration?: Files;
  /** Tables by name, with how long each keeps its rows, as in "3 years". */
  retention?: Record<string, string>;
  /** An earlier report, or its JSON. */
  baseline?: SchemaReport | Content;
  /** A file of accepted findings, in TOML. */
  accept?: Content;
  now?: string | Date;
  database?: string;
}

export interface SchemaReport {
  counts: Record<Count, number> & { constraints_by_contype: Record<"c" | "f" | "n" | "p" | "t" | "u" | "x", number> };
  pg: string;
  pg_reason: string;
  /** In the order in which they ran. */
  files: string[];
  database: string | null;
  other_databases: string[];
  /** False if anything that was not run could add partitions or indexes. */
  complete: boolean;
  gaps: Place[];
  severity: Outcome;
  findings: Finding[];
  /** The findings that count, by cause and with the dearest first. */
  tasks: { cause: string; title: string; severity: Severity; findings: string[] }[];
  /** `lab` is null for what concerns every lab. */
  not_examined: { lab: Lab | null; reason: string }[];
  settings: Setting[];
  trees: { table: string; strategy: string; leaves: number; depth: number; indexes: number; link: string; cliffs: Milestone[] | null; most_leaves: number | null }[];
  queries: Query[];
  /** The memory of one connection that has run every query. */
  connection: Record<string, Figure> | null;
  shared_locks_per_second: Figure | null;
  migration: Statement[];
  /** How the migration's tool is taken to run it. */
  migration_notes: string[];
  skipped: Place[];
  warnings: string[];
  notes: string[];
}

export type Counter =
  | "constraint_rows" | "constraint_scans" | "constraint_rows_examined" | "constraint_rows_returned"
  | "constraint_index_scans" | "constraint_index_tuples" | "constraint_rows_inserted" | "constraint_rows_deleted"
  | "inherits_scans" | "inherits_tuples" | "invalidation_messages";

export interface Statement {
  file: string;
  line: number;
  sql: string;
  ok: boolean;
  error?: string;
  counters: Record<Counter, number>;
  /** The strongest mode on each table that existed before it, as in `pg_locks`. Names have their schema. */
  locks: { table: string; mode: string }[];
  scanned: string[];
  rewritten: string[];
  severity: Outcome;
  blocks: "nothing" | "ddl" | "writes" | "reads_and_writes";
  why: string;
  /** The time that it spends on rows while it blocks. Null unless their number is known. */
  blocking_ms: Figure | null;
  /** `certain` is false where that depends on the query's values. */
  blocked_queries: { file: string; line: number; certain: boolean }[];
  /** Words, and then `safer_sql`. */
  advice: string;
  /** A script for psql. */
  safer_sql: string | null;
  link: string | null;
}

export interface Trace {
  statements: Statement[];
  notes: string[];
}

export interface TraceOptions extends Pick<ImportOptions, "pg" | "set" | "now"> {
  /** What to start from, in place of a new database. */
  schema?: Files;
  variant?: TraceVariant;
}

export interface CompareOptions extends Omit<ImportOptions, "retention"> {
  /** By default the largest. */
  table?: string;
  /** As in "interval=month,keep=37". By default none, and each interval that suits the retention. */
  designs?: string[];
  /** Adds to the default designs the same with hash partitions, as in "tenant_id:8". */
  hash?: string;
  /** The one that intervals are of. */
  column?: string;
  rowsPerDay?: number;
  /** As in "3 years". */
  retention?: string;
}

export interface Design {
  design: string;
  label: string;
  /** Its leaves. */
  partitions: number;
  /** False if the server would refuse it. */
  ok: boolean;
  recommended: boolean;
  severity: Outcome;
  verdict: string;
  /** The warnings and worse that no setting lowers. */
  limits: { id: string; severity: Severity; text: string }[];
  /** A sentence for each key that has to change. */
  keys: string[];
  /** Makes the new table beside the old. */
  ddl: string;
  /** Puts it in the old one's place, once it holds the rows. */
  swap_sql: string;
  metrics: QueryMetrics;
  findings: Finding[];
  queries: (Query & { rows_in_reach: number | null })[];
  settings: Setting[];
}

export interface Comparison {
  table: string;
  column: string | null;
  rows_per_day: number;
  retention_days: number;
  answer: string;
  recommended: string | null;
  notes: string[];
  designs: Design[];
}

export interface Upgrade {
  from: string;
  to: string;
  answer: string;
  /** How pg_upgrade's dump stands with the old server's lock table. */
  dump: Severity;
  seconds: Figure | null;
  steps: { phase: "before" | "new_server" | "after"; text: string }[];
  /** These two are for the new version. */
  settings: Setting[];
  findings: Finding[];
}

export interface CliffMap {
  link: string;
  /** The keys of the axes. */
  x: string;
  y: string;
  cells: { x: number; y: number; first: Lab | null; outcomes: Partial<Record<Lab, Outcome>> }[];
}

// The module travels inside this file, so that no bundler has to be told about it.
await init({ module_or_path: await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer() });

function bytes(sql: string | Uint8Array): Uint8Array {
  if (typeof sql !== "string" && !(sql instanceof Uint8Array)) throw new TypeError("the SQL must be a string or a Uint8Array");
  return typeof sql === "string" ? new TextEncoder().encode(sql) : sql;
}

/** Runs a lab. Bad input throws an error that names the key and its range. */
export function run(link: string, options: { curves?: boolean } = {}): Report {
  return bindings.run(String(link), options.curves ?? false) as Report;
}

/** Each lab's outcome over two keys of the overview's link. */
export function map(link = ""): CliffMap {
  return bindings.map(String(link)) as CliffMap;
}

function named(files: Files): [name: string, content: Content][] {
  return Array.isArray(files) ? files : [["", files]];
}

function ordered(files: Files, options: ImportOptions): bindings.Import {
  const settings = Object.entries(options.set ?? {}).map(([name, value]) => `${name}=${value}`);
  const now = options.now instanceof Date ? options.now.toISOString() : options.now;
  const order = new bindings.Import(options.pg?.toString(), settings, now, options.database);
  for (const [name, content] of named(files)) order.file(name, bytes(content));
  for (const queries of [options.queries ?? []].flat()) order.queries("", bytes(queries));
  for (const [name, content] of named(options.migration ?? [])) order.migration(name, bytes(content));
  for (const [table, leaves] of Object.entries(options.partitions ?? {})) order.partitions(table, leaves);
  for (const [table, time] of Object.entries(options.retention ?? {})) order.retention(table, time);
  const { baseline, accept } = options;
  if (baseline !== undefined) order.baseline(bytes(typeof baseline === "string" || baseline instanceof Uint8Array ? baseline : JSON.stringify(baseline)));
  if (accept !== undefined) order.accept(bytes(accept));
  return order;
}

/** Imports a dump, a migration or a saved system, or named files in the order given. */
export function importSchema(sql: Files, options: ImportOptions = {}): SchemaReport {
  return ordered(sql, options).report("json") as SchemaReport;
}

/** Imports a folder's files, by their paths, in the order in which their migration tool runs them. */
export function importFolder(files: Record<string, Content>, options: ImportOptions = {}): SchemaReport {
  const order = ordered(Object.entries(files), options);
  order.folder();
  return order.report("json") as SchemaReport;
}

/** The report of `importSchema`, as the command prints it in another format. */
export function report(sql: Files, format: "text" | "markdown" | "html" | "sarif", options: ImportOptions = {}): string {
  return ordered(sql, options).report(String(format)) as string;
}

/** A file that `importSchema`, the command and the page open as this system. */
export function save(sql: Files, options: ImportOptions = {}): string {
  return ordered(sql, options).save();
}

/** Builds each design for one table, and recommends one. */
export function compare(sql: Files, { retention, ...options }: CompareOptions = {}): Comparison {
  const order = ordered(sql, options);
  for (const design of options.designs ?? []) order.design(design);
  return order.compare(options.table, options.column, options.hash, options.rowsPerDay, retention) as Comparison;
}

/** The checklist for an upgrade, by default from the system's own version to 18. */
export function upgrade(sql: Files, options: ImportOptions & { from?: Version; to?: Version } = {}): Upgrade {
  return ordered(sql, options).upgrade(options.from?.toString(), options.to?.toString()) as Upgrade;
}

/** Runs statements on a schema or a new database, and says what each locks, scans and costs. */
export function trace(sql: Content, options: TraceOptions = {}): Trace {
  return ordered(options.schema ?? [], { ...options, migration: bytes(sql) }).trace(String(options.variant ?? "stock")) as Trace;
}
