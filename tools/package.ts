/** Builds the npm tarball in target/package. The site must be in dist/ already. */
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const [work, out] = [resolve("target/package/work"), resolve("target/package/pgcliff")];
const run = (program: string, ...words: string[]): void => void execFileSync(program, words, { stdio: ["ignore", "ignore", "inherit"] });

rmSync("target/package", { recursive: true, force: true });
mkdirSync(out, { recursive: true });
run("cargo", "build", "-p", "pgcliff-wasm", "--target", "wasm32-unknown-unknown", "--profile", "web");
run("wasm-bindgen", "--target", "web", "--omit-default-module-path", "--remove-name-section", "--no-typescript", "--out-dir", work, "target/wasm32-unknown-unknown/web/pgcliff_wasm.wasm");
writeFileSync(`${work}/module.gz`, gzipSync(readFileSync(`${work}/pgcliff_wasm_bg.wasm`)));

const alias = { "pgcliff:bindings": `${work}/pgcliff_wasm.js`, "pgcliff:module": `${work}/module.gz` };
const entryPoints = ["web/package/core.ts", "web/package/element.ts"];
buildSync({ entryPoints, outdir: out, bundle: true, format: "esm", target: "es2022", alias, loader: { ".gz": "binary" } });
run("tsc", "web/package/core.ts", "web/package/bindings.d.ts", "--declaration", "--emitDeclarationOnly", "--skipLibCheck", "--module", "preserve", "--target", "es2023", "--outDir", out);
writeFileSync(`${out}/element.d.ts`, "export {};\n");
copyFileSync("dist/pgcliff.html", `${out}/pgcliff.html`);
copyFileSync("docs/packages.md", `${out}/README.md`);
copyFileSync("LICENSE", `${out}/LICENSE`);

const entry = (name: string): Record<string, string> => ({ types: `./${name}.d.ts`, default: `./${name}.js` });
const manifest = {
  name: "pgcliff",
  version: /^version = "(.*)"/m.exec(readFileSync("Cargo.toml", "utf8"))?.[1],
  description: "At what size does a PostgreSQL schema hit a performance cliff?",
  license: "PostgreSQL",
  type: "module",
  types: "./core.d.ts",
  exports: { ".": entry("core"), "./element": entry("element"), "./pgcliff.html": "./pgcliff.html" },
  engines: { node: ">=20" },
};
writeFileSync(`${out}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
run("npm", "pack", out, "--pack-destination", "target/package", "--silent");
