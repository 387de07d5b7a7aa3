/** The main flows in Firefox. Playwright drives only its own build of it, so these use Puppeteer. */
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { after, test } from "node:test";
import puppeteer, { type Page } from "puppeteer-core";
import { LABS, asShown, command, program, serve } from "./support.ts";

const executablePath = process.env.PGCLIFF_FIREFOX ?? program(["firefox-esr", "firefox"]);
const [site, host, browser] = await Promise.all([serve(), serve("docs"), puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: { width: 1440, height: 900 } })]);
after(() => browser.close().then(site.close).then(host.close));

const errors: string[] = [];

async function settled(page: Page): Promise<void> {
  await page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))");
  await page.waitForFunction(`document.querySelector("main") && !document.querySelector('[aria-busy="true"]')`, { timeout: 120_000 });
}

async function open(url: string): Promise<Page> {
  const page = await browser.newPage();
  page.on("pageerror", (error) => errors.push(String(error)));
  await page.goto(url);
  return page;
}

async function press(page: Page, label: string): Promise<void> {
  await page.locator(`::-p-xpath(//*[self::button or self::a][text()="${label}"])`).click();
  await settled(page);
}

const text = (page: Page, selector: string): Promise<string> => page.$eval(selector, (element) => element.textContent);
const answer = (link: string): string => asShown((JSON.parse(command("run", link, "--json")) as { answer: string }).answer);

test("a slider moves the curves, every lab gives the command's answer, and Back returns", async () => {
  const page = await open(site.url);
  await settled(page);
  const pixels = (): Promise<string> => page.$eval('[data-lab="upserts"] canvas', (canvas) => canvas.toDataURL());
  const before = await pixels();
  await page.click('[data-key="depth"] [type=range]');
  await settled(page);
  assert.notEqual(await pixels(), before);
  for (const lab of LABS) {
    await press(page, "Labs");
    await page.click(`nav a[href^="#/${lab}"]`);
    await settled(page);
    assert.equal(await text(page, ".verdict .answer"), answer(String(await page.evaluate("location.hash"))), lab);
  }
  await page.evaluate("history.back()");
  await page.waitForFunction(`document.title.startsWith("Index writes")`);
  await settled(page);
  await press(page, "Share");
  await page.waitForSelector(".mail pre");
  assert.deepEqual(errors, []);
});

test("a schema is imported, opened in a lab and used in the console", async () => {
  const page = await open(`${site.url}#/import`);
  await press(page, "Try an example");
  await page.locator(".task summary").click();
  await press(page, "Open the locks lab");
  assert.match(await text(page, "main"), /as imported/);
  await press(page, "Console");
  await page.type("textarea", "truncate order_items;");
  await press(page, "Run");
  assert.match(await text(page, ".traced"), /truncate order_items.*Stock/);
  assert.deepEqual(errors, []);
});

test("the element fits its frame on another origin, and the single file runs from disk", async () => {
  host.pages.set("element.html", `<!doctype html><script src="${site.url}pg-cliff.js"></script><pg-cliff src="upserts?depth=4" controls="depth"></pg-cliff>`);
  const page = await open(`${host.url}element.html`);
  await page.waitForFunction(`parseFloat(document.querySelector("pg-cliff").shadowRoot.querySelector("iframe")?.style.height) > 400`);
  const single = await open(`file://${resolve("dist/pgcliff.html")}#/upserts?depth=4`);
  await settled(single);
  assert.equal(await text(single, ".verdict .answer"), answer("upserts?depth=4"));
  await press(single, "Share");
  assert.equal(await text(single, "dialog pre"), "pgcliff.html#/upserts?v=1&depth=4");
  assert.deepEqual(errors, []);
});
