/** How much the page downloads, gzipped, before it is of use. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { BUILD, LABS, downloaded, launch, open, serve, settled } from "./support.ts";

const browser = await launch();
after(() => browser.close());

test("the controls show after at most 300 kB", async (context) => {
  const site = await serve();
  context.after(site.close);
  site.hold([`${BUILD}tiles.js`, `${BUILD}tiles_bg.wasm`]);
  const { page } = await open(browser, site.url);
  await page.locator('[data-key="depth"] [type=range]').waitFor();
  assert.ok(downloaded(site) <= 300_000, `${downloaded(site)} bytes`);
});

test("the overview's curves show after at most 600 kB", async (context) => {
  const site = await serve();
  context.after(site.close);
  const { page } = await open(browser, site.url);
  await settled(page);
  assert.equal(await page.locator(".tile canvas").count(), LABS.length);
  assert.ok(downloaded(site) <= 600_000, `${downloaded(site)} bytes`);
});
