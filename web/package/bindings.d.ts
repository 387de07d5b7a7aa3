/** What wasm-bindgen generates from crates/wasm. tools/package.ts puts the real module in its place. */
declare module "pgcliff:bindings" {
  export default function init(options: { module_or_path: ArrayBuffer }): Promise<unknown>;
  export function run(link: string, curves: boolean): unknown;
  export function map(link: string): unknown;
  export class Import {
    constructor(pg: string | undefined, settings: string[], now: string | undefined, database: string | undefined);
    file(name: string, bytes: Uint8Array): void;
    queries(name: string, bytes: Uint8Array): void;
    migration(name: string, bytes: Uint8Array): void;
    partitions(table: string, leaves: number): void;
    retention(table: string, time: string): void;
    folder(): void;
    baseline(bytes: Uint8Array): void;
    accept(bytes: Uint8Array): void;
    design(design: string): void;
    report(format: string): unknown;
    save(): string;
    compare(table: string | undefined, column: string | undefined, hash: string | undefined, rowsPerDay: number | undefined, retention: string | undefined): unknown;
    upgrade(from: string | undefined, to: string | undefined): unknown;
    trace(variant: string): unknown;
  }
}

/** The module itself, gzipped. */
declare module "pgcliff:module" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
