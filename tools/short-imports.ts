/**
 * Shortens the names by which a module imports functions from its bindings. wasm-bindgen ends each with a hash, which
 * stands in both files and does not compress.
 */

const HEADER_BYTES = 8;
const IMPORT_SECTION = 2;

export interface Bound {
  wasm: Buffer;
  bindings: string;
}

/** Where the contents lie of the section that starts at `start`. Its id is followed by its size, in LEB128. */
function contents(wasm: Buffer, start: number): { from: number; to: number } {
  let from = start + 1;
  let size = 0;
  for (let weight = 1, goesOn = true; goesOn; weight *= 128) {
    const byte = wasm.readUInt8(from++);
    size += (byte % 128) * weight;
    goesOn = byte >= 128;
  }
  return { from, to: from + size };
}

function leb128(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...leb128(Math.floor(value / 128))];
}

/** An ASCII name as a module holds it, with one character for each byte. */
function encoded(name: string): string {
  return String.fromCharCode(...leb128(name.length)) + name;
}

export function withShortImports({ wasm, bindings }: Bound): Bound {
  let start = HEADER_BYTES;
  while (wasm.readUInt8(start) !== IMPORT_SECTION) start = contents(wasm, start).to;
  const { from, to } = contents(wasm, start);
  let section = wasm.toString("latin1", from, to);
  for (const [number, { name }] of WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(wasm))).entries()) {
    const short = `_${number.toString(36)}`;
    section = section.replace(encoded(name), encoded(short));
    bindings = bindings.replace(new RegExp(`\\b${name}\\b`, "g"), short);
  }
  const head = Buffer.from([IMPORT_SECTION, ...leb128(section.length)]);
  return { bindings, wasm: Buffer.concat([wasm.subarray(0, start), head, Buffer.from(section, "latin1"), wasm.subarray(to)]) };
}
