/** What the page loads, and in which order. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { BUILD, LABS, launch, open, serve, settled } from "./support.ts";

const browser = await launch();
after(() => browser.close());

const TILE_WORKER = [`${BUILD}tiles.js`, `${BUILD}tiles_bg.wasm`];

test("the controls work while the simulators are held back", async (context) => {
  const site = await serve();
  context.after(site.close);
  const release = site.hold(TILE_WORKER);
  const { page, errors } = await open(browser, site.url);
  await page.locator('[data-key="depth"] [type=range]').press("ArrowRight");
  await page.waitForURL(/depth=2/);
  assert.equal(await page.locator(".tile canvas").count(), 0);

  release();
  await settled(page);
  assert.equal(await page.locator(".tile canvas").count(), LABS.length);
  assert.match(await page.locator('[data-lab="upserts"]').innerText(), /12 catalog scans/);
  assert.match(await page.locator('[data-key="not_null"]').innerText(), /pg_constraint has [\d,]+ rows/);
  assert.deepEqual(errors, []);
});

test("the simulators download beside the page, not after it", async (context) => {
  const site = await serve();
  context.after(site.close);
  site.hold([`${BUILD}playground_bg.wasm`]);
  const page = await browser.newPage();
  await Promise.all([page.goto(site.url), ...TILE_WORKER.map((file) => page.waitForResponse(site.url + file))]);
  assert.equal(await page.locator(".rail").count(), 0);
});

test("a link to a lab does without the overview's worker, and a hand on a tile fetches the lab's", async (context) => {
  const site = await serve();
  context.after(site.close);
  const has = (name: string): boolean => site.requests.some((path) => path.endsWith(`${name}_bg.wasm`));
  await settled((await open(browser, `${site.url}#/upserts`)).page);
  assert.deepEqual([has("labs"), has("tiles")], [true, false]);

  const { page } = await open(browser, site.url);
  await settled(page);
  await Promise.all([page.locator(".tile").first().hover(), page.waitForResponse(`${site.url}${BUILD}labs_bg.wasm`)]);
});

test("simulators that do not arrive are explained, and tried again", async (context) => {
  const site = await serve();
  context.after(site.close);
  const page = await browser.newPage();
  await page.route(/\/tiles[._]/, (route) => route.abort());
  await page.goto(site.url);
  assert.match(await page.getByRole("alert").innerText(), /could not be loaded/);
  await settled(page);
  await page.unrouteAll();
  await page.locator('[data-key="depth"] [type=range]').press("ArrowRight");
  await page.locator('[data-lab="upserts"]').getByText("12 catalog scans").waitFor();
  await settled(page);
  assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
});
