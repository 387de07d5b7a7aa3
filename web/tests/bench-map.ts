/** The cliff map's figures of docs/performance.md, each from a new tab in which the ten tiles start at the same time. */
import { launch, serve, settled } from "./support.ts";

const RUNS = 7;
/**
 * The worker is ready when it first answers anything. The map has its first picture at the first rectangle on its canvas.
 * A worker's tasks are the gaps between the turns of a timer of our own in it.
 */
const WATCH = `
  globalThis.times = { page: 0 };
  new PerformanceObserver((list) => list.getEntries().forEach((task) => times.ready <= task.startTime && (times.page = Math.max(times.page, task.duration)))).observe({ type: "longtask" });
  const Plain = Worker;
  globalThis.Worker = class extends Plain {
    constructor(url) {
      super(url);
      this.addEventListener("message", () => (times.ready ??= performance.now()));
    }
  };
  const fill = CanvasRenderingContext2D.prototype.fillRect;
  CanvasRenderingContext2D.prototype.fillRect = function (...box) {
    if (this.canvas.closest(".map")) times.last = performance.now(), (times.first ??= times.last);
    fill.apply(this, box);
  };`;
const WATCH_WORKER = `globalThis.longest = 0; { let last = performance.now(); setInterval(() => { longest = Math.max(longest, performance.now() - last); last = performance.now(); }, 1); }`;

const [site, browser] = await Promise.all([serve(), launch()]);
const runs: Record<string, number>[] = [];
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(WATCH);
  await page.goto(site.url);
  await settled(page);
  const { ready, first, last, page: longest } = await page.evaluate<Record<"ready" | "first" | "last" | "page", number>>("times");
  const [worker] = page.workers();
  await worker?.evaluate(WATCH_WORKER);
  await page.getByLabel("Up", { exact: true }).selectOption("not_null");
  await settled(page);
  runs.push({ first: first - ready, whole: last - ready, page: longest, worker: (await worker?.evaluate<number>("longest")) ?? NaN });
  await page.close();
}
const rows = [["first", "From the worker's first answer to the map's first picture", "100 ms or less"], ["whole", "The same to the finished map", ""], ["page", "The page's longest task meanwhile, where it is over 50 ms", "none"], ["worker", "The worker's longest task for another map", "50 ms or less"]] as const;
for (const [figure, label, target] of rows) {
  const sorted = runs.map((run) => Math.round(run[figure] ?? NaN)).sort((a, b) => a - b);
  console.log(`| ${label} | ${sorted[RUNS >> 1]} ms | ${sorted.at(-1)} ms | ${target} |`);
}
await browser.close();
site.close();
