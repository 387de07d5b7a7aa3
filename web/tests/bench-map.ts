/** The cliff map's figures of docs/performance.md, each from a new tab. */
import { launch, serve, settled } from "./support.ts";

const RUNS = 7;
/** A worker is ready when its module, at the end of its start, opens a channel to itself. */
const TELL_READY = `MessageChannel = class extends MessageChannel { constructor() { super(); new BroadcastChannel("ready").postMessage(performance.timeOrigin + performance.now()); } };`;
/** The map's worker is the last to start. The map has its first picture at the first rectangle on its canvas. */
const WATCH = `
  globalThis.times = { tasks: [] };
  new PerformanceObserver((list) => times.tasks.push(...list.getEntries().map((task) => [task.startTime, task.duration]))).observe({ type: "longtask" });
  globalThis.news = new BroadcastChannel("ready");
  news.onmessage = ({ data }) => (times.ready = data - performance.timeOrigin);
  globalThis.Worker = class extends Worker {
    constructor(url) {
      super(URL.createObjectURL(new Blob([${JSON.stringify(TELL_READY)}, "importScripts('", url, "')"], { type: "text/javascript" })));
    }
  };
  const fill = CanvasRenderingContext2D.prototype.fillRect;
  CanvasRenderingContext2D.prototype.fillRect = function (...box) {
    if (this.canvas.closest(".map")) times.last = performance.now(), (times.first ??= times.last);
    fill.apply(this, box);
  };`;
/** A worker's tasks are the gaps between the turns of a timer of our own in it. */
const WATCH_WORKER = `globalThis.longest = 0; { let last = performance.now(); setInterval(() => { longest = Math.max(longest, performance.now() - last); last = performance.now(); }, 1); }`;

interface Times {
  ready: number;
  first: number;
  last: number;
  tasks: [start: number, duration: number][];
}

const [site, browser] = await Promise.all([serve(), launch()]);

async function load(link: string) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(WATCH);
  await page.goto(site.url + link);
  await settled(page);
  return { page, ...(await page.evaluate<Times>("times")) };
}

const runs: Record<string, number>[] = [];
for (let run = 0; run < RUNS; run++) {
  const { page, ready, first, last, tasks } = await load("");
  const worker = page.workers().at(-1);
  await worker?.evaluate(WATCH_WORKER);
  await page.getByLabel("Up", { exact: true }).selectOption("not_null");
  await settled(page);
  const inWorker = (await worker?.evaluate<number>("longest")) ?? NaN;
  await page.close();
  const alone = await load("#/?embed=1");
  await alone.page.close();
  const onPage = Math.max(0, ...tasks.filter(([start]) => start >= ready).map(([, duration]) => duration));
  runs.push({ first: first - ready, whole: last - ready, onPage, inWorker, alone: alone.first - alone.ready });
}
const rows = [
  ["first", "From its worker being ready to the map's first picture", "100 ms or less"],
  ["whole", "The same to the finished map", ""],
  ["onPage", "The page's longest task meanwhile, or 0 if none is over 50 ms", "0"],
  ["inWorker", "The worker's longest task for another map", "50 ms or less"],
  ["alone", "The first picture in an embed, where no code is compiled yet", ""],
] as const;
for (const [figure, label, target] of rows) {
  const sorted = runs.map((run) => Math.round(run[figure] ?? NaN)).sort((a, b) => a - b);
  console.log(`| ${label} | ${sorted[RUNS >> 1]} ms | ${sorted.at(-1)} ms | ${target} |`);
}
await browser.close();
site.close();
