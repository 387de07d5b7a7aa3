/** Adds to Trunk's output what Trunk does not build. Its one argument is the site's folder. */
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync, transformSync } from "esbuild";

const site = resolve(process.argv[2] ?? "dist");
const read = (name: string): string => readFileSync(join(site, name), "utf8");
const packed = (name: string): string => `data:application/gzip;base64,${gzipSync(readFileSync(join(site, `${name}_bg.wasm`))).toString("base64")}`;

buildSync({ entryPoints: ["web/embed/script.ts"], outfile: join(site, "pg-cliff.js"), bundle: true, minify: true, target: "es2022" });

// PGlite looks for its module and data beside its script, and for an extension one folder up.
const pglite = "node_modules/@electric-sql/pglite/dist";
const [worker] = buildSync({ entryPoints: ["web/pglite/worker.ts"], bundle: true, minify: true, format: "esm", write: false, external: ["node:*"], logLevel: "error" }).outputFiles;
for (const name of ["pglite.wasm", "initdb.wasm", "pglite.data", "pageinspect.tar.gz"]) cpSync(join(pglite, name), join(site, "pglite", name));
writeFileSync(join(site, "pglite/worker.js"), (worker?.text ?? "").replace("../pageinspect.tar.gz", "./pageinspect.tar.gz"));

const minified = (_: string, css: string): string => `<style>${transformSync(css, { loader: "css", minify: true }).code}</style>`;
writeFileSync(join(site, "index.html"), read("index.html").replace(/<style[^>]*>([^]*?)<\/style>/g, minified));

let inlined = "";
for (const name of ["playground", "toolbox"]) {
  const bindings = transformSync(read(`${name}.js`), { minify: true }).code;
  const entry = `pgcliffFiles.${name} = ${JSON.stringify({ bindings, packed: packed(name) }).replaceAll("</", "<\\/")};\n`;
  writeFileSync(join(site, `${name}.js`), bindings);
  writeFileSync(join(site, `${name}.packed.js`), entry);
  inlined += `<script>${entry}${name === "playground" ? bindings : ""}</script>\n`;
}

// The single file needs no network, and its policy lets the browser see to it that it uses none.
const policy = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' blob:; worker-src blob:; style-src 'unsafe-inline'; img-src data: blob:; connect-src data:; frame-src 'self' file:";
const single = read("index.html").replace("<title>", `<meta http-equiv="Content-Security-Policy" content="${policy}" />\n<title>`);
writeFileSync(join(site, "pgcliff.html"), single.replace("</body>", () => `${inlined}</body>`));

execFileSync("mdbook", ["build", "docs", "--dest-dir", join(site, "manual")], { stdio: ["ignore", "ignore", "inherit"] });
