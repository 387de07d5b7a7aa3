/** A browser, and static servers on this machine, for the tests and the benchmark. */
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { type Browser, type BrowserContextOptions, type Page, chromium } from "playwright-core";

export const LABS = ["upserts", "planning", "locks", "allocator", "maintenance", "restore", "splits", "connections", "writes", "blocking"];
/** The folder of the site's modules, which is named after their hash. */
export const BUILD = /"(build\/[0-9a-f]+\/)"/.exec(readFileSync("dist/index.html", "utf8"))?.[1] ?? "";
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm", ".svg": "image/svg+xml" };
const SUB_PATH = "/some/where/";

export interface Site {
  url: string;
  /** The paths that were asked for, with any query. */
  requests: string[];
  /** Pages to serve beside the folder's files. */
  pages: Map<string, string>;
  /** The bodies that have been sent. */
  sent: (string | Buffer)[];
  /** Leaves requests for these files unanswered until the result is called. */
  hold(names: string[]): () => void;
  close(): void;
}

/** Serves a folder under a sub-path, cacheable and without CORS headers, as a plain host would. */
export async function serve(folder = "dist"): Promise<Site> {
  const [requests, pages] = [[] as string[], new Map<string, string>()];
  const [sent, held] = [[] as (string | Buffer)[], new Map<string, Promise<void>>()];
  const hold = (names: string[]): (() => void) => {
    let release = (): void => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    for (const name of names) held.set(name, released);
    return release;
  };
  const server = createServer(async (request, response) => {
    requests.push(request.url ?? "");
    const name = new URL(request.url ?? "", "http://localhost").pathname.slice(SUB_PATH.length) || "index.html";
    await held.get(name);
    const path = join(folder, name);
    const body = pages.get(name) ?? (existsSync(path) && statSync(path).isFile() ? readFileSync(path) : undefined);
    if (body) sent.push(body);
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "application/octet-stream", "cache-control": "max-age=600" }).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = (): void => void server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${SUB_PATH}`, requests, pages, sent, hold, close };
}

/** The bytes that a host with gzip would have sent so far. */
export function downloaded(site: Site): number {
  return site.sent.reduce((sum, body) => sum + gzipSync(body).length, 0);
}

/** The first of these programs on the PATH. */
export function program(names: string[]): string | undefined {
  return (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
}

export function launch(): Promise<Browser> {
  return chromium.launch({ executablePath: process.env.PGCLIFF_CHROMIUM ?? program(["chromium", "chromium-browser", "google-chrome"]), args: ["--disable-gpu"] });
}

export interface Tab {
  page: Page;
  /** Console errors and uncaught exceptions. */
  errors: string[];
  urls: string[];
}

export async function open(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<Tab> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
  const tab: Tab = { page: await context.newPage(), errors: [], urls: [] };
  tab.page.on("console", (message) => message.type() === "error" && tab.errors.push(message.text()));
  tab.page.on("pageerror", (error) => tab.errors.push(String(error)));
  context.on("request", (request) => tab.urls.push(request.url() + (request.postData() ?? "")));
  await tab.page.goto(url);
  return tab;
}

/** Waits until the page has drawn all that it asked for. */
export async function settled(page: Page, timeout = 60_000): Promise<void> {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  await page.waitForFunction(() => document.querySelector("main") && !document.querySelector('[aria-busy="true"]'), null, { timeout });
}

export async function visit(page: Page, link: string): Promise<void> {
  await page.evaluate((hash) => void (location.hash = hash), link);
  await settled(page);
}

export function press(page: Page, name: string): Promise<void> {
  return page.getByRole("button", { name, exact: true }).click().then(() => settled(page));
}

/** Goes to another page by way of the header. */
export async function follow(page: Page, name: string): Promise<void> {
  const link = page.locator("nav").getByRole("link", { name, exact: true });
  if (!(await link.isVisible())) await page.getByRole("button", { name: "Labs" }).click();
  await link.click();
  await settled(page);
}

/** Opens every fold of the report that holds findings. */
export function unfold(page: Page): Promise<void> {
  return page.locator(".todo details").evaluateAll((folds) => folds.forEach((fold) => fold.setAttribute("open", "")));
}

/** An answer of the command as the page shows it, where a link to another lab has become words. */
export function asShown(answer: string): string {
  return answer.replace(/`#\/(\w+)[^`]*`/, "the $1 lab");
}

/** Types a value into a control. */
export async function enter(page: Page, key: string, value: string): Promise<void> {
  await page.locator(`#control-${key}`).fill(value);
  await page.keyboard.press("Enter");
  await settled(page);
}

export function choose(page: Page, input: string, name: string, text: string): Promise<void> {
  return page.locator(input).setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) }).then(() => settled(page));
}

/** A file of version 1, in which every cost is the same. */
export function calibrationFile(cost: number): string {
  const keys = ["upsert.us", "upsert.index.us", "upsert.scan.us", "restore.object.us", "restore.column.us", "restore.row.ns", "instruction.ns"];
  return JSON.stringify({ format: "pgcliff-calibration", version: 1, server: "18.6", errors: {}, costs: Object.fromEntries(keys.map((key) => [key, cost])) });
}

export function pixels(page: Page, selector: string): Promise<string> {
  return page.locator(selector).first().evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());
}

/** Runs the command that `cargo test` has built. */
export function command(...words: string[]): string {
  return execFileSync("target/debug/pgcliff", words, { encoding: "utf8", stdio: "pipe" });
}
