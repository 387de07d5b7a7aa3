/** The browser's figures of docs/performance.md, apart from the sliders'. The benchmarks `figures` and `import` of crates/cli run first. */
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Worker } from "playwright-core";
import { BUILD, downloaded, launch, open, serve, settled, visit } from "./support.ts";

const native = JSON.parse(readFileSync("target/bench/native.json", "utf8")) as { inserts: number; probes: Record<string, [number, number]> };
const [site, browser] = await Promise.all([serve(), launch()]);
const row = (what: string, figure: string, target: string): void => console.log(`| ${what} | ${figure} | ${target} |`);
const memory = (worker?: Worker): Promise<number> => worker?.evaluate<number>("wasm_bindgen().then((exports) => exports.memory.buffer.byteLength)") ?? Promise.resolve(0);

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const release = site.hold([`${BUILD}tiles.js`, `${BUILD}tiles_bg.wasm`]);
const { page } = await open(browser, site.url);
await page.locator(".rail").waitFor();
row("Until the controls, gzipped", `${(downloaded(site) / 1000).toFixed(0)} kB`, "300 kB or less");
release();
await settled(page);
row("Until the overview's curves, gzipped", `${(downloaded(site) / 1000).toFixed(0)} kB`, "600 kB or less");
row("`pg-cliff.js`, gzipped", `${(gzipSync(readFileSync("dist/pg-cliff.js")).length / 1000).toFixed(1)} kB`, "3 kB or less");

await visit(page, "#/splits?rows=100000");
await page.evaluate("globalThis.longest = 0; new PerformanceObserver((list) => list.getEntries().forEach((task) => (longest = Math.max(longest, task.duration)))).observe({ type: 'longtask' })");
await visit(page, "#/splits?rows=10000000");
const longest = await page.evaluate<number>("longest");
row("Longest task on the page during a split simulation", longest ? `${longest} ms` : "under 50 ms", "50 ms or less");

const large = await open(browser, `${site.url}#/splits?rows=20000000&variants=stock&embed=1`);
await settled(large.page);
row("Worker memory at 20,000,000 `uuid4` rows", `${((await memory(large.page.workers()[0])) / 2e7).toFixed(1)} bytes a row`, "32 or less");
await large.page.close();

site.pages.set("core.js", readFileSync("target/package/pgcliff/core.js", "utf8"));
const inserts = await page.evaluate<number>(`import("./core.js").then(({ run }) => Math.min(...[1, 2, 3, 4, 5].map(() => {
  const start = performance.now();
  run("splits?variants=stock");
  return performance.now() - start;
})))`);
row("2,000,000 `uuid4` inserts, Chromium against native", `${inserts.toFixed(0)} ms / ${(native.inserts * 1000).toFixed(0)} ms = ${(inserts / 1000 / native.inserts).toFixed(2)}×`, "2× or less");

await visit(page, "#/import");
await page.locator(".drop input[multiple]").setInputFiles("target/bench/dump.sql");
await page.getByRole("button", { name: "Cancel" }).click();
const importing = await timed(async () => {
  await page.locator(".drop input[multiple]").setInputFiles("target/bench/dump.sql");
  await page.locator(".totals").waitFor({ timeout: 300_000 });
});
const constraints = await page.locator(".totals dd").last().innerText();
row(`Importing 32,300 partitions and ${constraints} constraints in a tab`, `${importing.toFixed(1)} s, ${((await memory(page.workers().at(-1))) / 1e6).toFixed(0)} MB`, "10 s and 1 GB or less");

for (const [lab, [ours, server]] of Object.entries(native.probes)) {
  await visit(page, `#/${lab}`);
  const pglite = await timed(async () => {
    await page.getByRole("button", { name: "Run on PGlite" }).click();
    await page.locator(".pglite progress").waitFor({ state: "detached", timeout: 120_000 });
  });
  row(`The PGlite scenarios of ${lab}: simulator, server, PGlite with its start`, `${(ours * 1000).toFixed(2)} ms, ${server.toFixed(2)} s, ${pglite.toFixed(1)} s`, "");
}
await browser.close();
site.close();
