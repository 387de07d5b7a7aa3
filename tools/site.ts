/** Adds to Trunk's output what Trunk does not build. Its one argument is the site's folder. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync, transformSync } from "esbuild";
import { withShortImports } from "./short-imports.ts";

/** The binaries of web/src/bin. */
const MODULES = ["playground", "tiles", "labs", "prose", "toolbox"];
/** The single file needs no network, and this lets the browser see to it that it uses none. */
const SINGLE_FILE_POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:; worker-src blob:; style-src 'unsafe-inline'; img-src data: blob:; connect-src data:; frame-src 'self' file:";

/** Contents by path. */
type Files = Record<string, string | Buffer>;

const site = resolve(process.argv[2] ?? "dist");

/** Takes one of Trunk's files out of the site. */
function take(name: string): Buffer {
  const content = readFileSync(join(site, name));
  rmSync(join(site, name));
  return content;
}

function write(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(site, folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** A module as two files, and `packed` as one script for where files cannot be fetched. index.html reads both forms. */
function module(name: string): { files: Files; packed: string } {
  const { wasm, bindings: source } = withShortImports({ wasm: take(`${name}_bg.wasm`), bindings: take(`${name}.js`).toString() });
  const bindings = transformSync(source, { minify: true }).code;
  const gzipped = `data:application/gzip;base64,${gzipSync(wasm).toString("base64")}`;
  const packed = `pgcliffPacked.${name} = ${JSON.stringify({ bindings, gzipped }).replaceAll("</", "<\\/")};\n`;
  return { files: { [`${name}.js`]: bindings, [`${name}_bg.wasm`]: wasm, [`${name}.packed.js`]: packed }, packed };
}

function pglite(): Files {
  const [worker] = buildSync({ entryPoints: ["web/pglite/worker.ts"], bundle: true, minify: true, format: "esm", write: false, external: ["node:*"], logLevel: "error" }).outputFiles;
  // PGlite looks for its module and data beside its script, and for an extension one folder up.
  const extension = /\.\.\/([\w-]+\.tar\.gz)/g;
  const script = worker?.text ?? "";
  const files: Files = { "pglite/worker.js": script.replace(extension, "./$1") };
  for (const name of ["pglite.wasm", "initdb.wasm", "pglite.data", ...Array.from(script.matchAll(extension), ([, name]) => name ?? "")]) {
    files[`pglite/${name}`] = readFileSync(join("node_modules/@electric-sql/pglite/dist", name));
  }
  return files;
}

/**
 * Files that only work with each other go in one folder, named after the hash of them all. So no cache can mix two
 * builds, and a page from before a deploy finds its own workers or none.
 */
function writeBuild(files: Files): string {
  const hash = createHash("sha256");
  for (const [name, content] of Object.entries(files)) hash.update(name).update(content);
  const folder = `build/${hash.digest("hex").slice(0, 16)}/`;
  write(folder, files);
  return folder;
}

const modules = MODULES.map(module);
const build = writeBuild(Object.assign(pglite(), ...modules.map(({ files }) => files)) as Files);

const page = take("index.html")
  .toString()
  .replace(/<style[^>]*>([^]*?)<\/style>/g, (_, css: string) => `<style>${transformSync(css, { loader: "css", minify: true }).code}</style>`)
  .replace(/<meta name="pgcliff-build"[^>]*>/, `<meta name="pgcliff-build" content="${build}" />`);
const single = page
  .replace("<title>", `<meta http-equiv="Content-Security-Policy" content="${SINGLE_FILE_POLICY}" />\n<title>`)
  .replace("</body>", () => `${modules.map(({ packed }) => `<script>${packed}</script>\n`).join("")}</body>`);
write(".", { "index.html": page, "pgcliff.html": single });

buildSync({ entryPoints: ["web/embed/script.ts"], outfile: join(site, "pg-cliff.js"), bundle: true, minify: true, target: "es2022" });
execFileSync("mdbook", ["build", "docs", "--dest-dir", join(site, "manual")], { stdio: ["ignore", "ignore", "inherit"] });
