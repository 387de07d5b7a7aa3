/** The overview: its first screen, its symptoms and its cliff map. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { command, enter, launch, open, pixels, press, serve, settled } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => browser.close().then(site.close));

test("the first screen has the sliders, live curves and the map, and a symptom opens its lab on the same schema", async () => {
  const { page } = await open(browser, `${site.url}#/?partitions=730`);
  await settled(page);
  for (const part of ['[data-key="not_null"]', '[data-lab="upserts"] canvas', '[data-lab="planning"] canvas', ".map canvas"]) {
    const box = await page.locator(part).boundingBox();
    assert.ok(box && box.y + box.height <= 900, part);
  }
  await page.getByRole("link", { name: "out of shared memory" }).first().click();
  await settled(page);
  assert.match(page.url(), /#\/locks\?v=1&partitions=730/);
  assert.match(await page.locator(".verdict").innerText(), /out of shared memory/);
});

test("dragging the point moves the sliders, and what the map reads there is the lab's own verdict", async () => {
  const { page, errors } = await open(browser, site.url);
  await settled(page);
  const [box, before] = [await page.locator(".map canvas").boundingBox(), await pixels(page, '[data-lab="locks"] canvas')];
  assert.ok(box);
  await page.mouse.move(box.x + 0.5 * box.width, box.y + 0.6 * box.height);
  await page.mouse.down();
  await page.mouse.move(box.x + 0.9 * box.width, box.y + 0.3 * box.height, { steps: 8 });
  await page.mouse.up();
  await page.mouse.move(0, 0);
  await page.locator(".map canvas").press("ArrowDown");
  await settled(page);
  assert.notEqual(await pixels(page, '[data-lab="locks"] canvas'), before);
  const [partitions, indexes] = await Promise.all(["partitions", "indexes"].map((key) => page.locator(`#control-${key}`).inputValue()));
  const reading = await page.locator(".reading").innerText();
  assert.ok(reading.startsWith(`Partitions ${partitions}, Indexes ${indexes}: Locks (`), reading);
  for (const [, title, verdict] of reading.matchAll(/(\w+) \((\w+)\)/g)) assert.equal(await page.locator(`[data-lab="${title?.toLowerCase()}"] .severity`).innerText(), verdict);
  assert.deepEqual(errors, []);
});

test("the map follows the other sliders, and links, exports and embeds like a chart", async () => {
  const { page, errors } = await open(browser, site.url);
  await settled(page);
  await page.getByLabel("Up", { exact: true }).selectOption("depth");
  await settled(page);
  const before = await pixels(page, ".map canvas");
  await enter(page, "indexes", "16");
  await page.waitForURL(/indexes=16&map_y=depth$/);
  assert.notEqual(await pixels(page, ".map canvas"), before);
  await press(page, "Table");
  assert.match(await page.locator(".map thead").innerText(), /Partitions\s+Partition depth/);
  await press(page, "Share");
  const save = async (name: string): Promise<string> => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
    return readFileSync(await download.path(), "utf8");
  };
  assert.equal(await save("SVG"), command("chart", page.url(), "-o", "-"));
  assert.equal(await save("JSON"), command("map", page.url(), "--json"));
  await page.frameLocator("dialog iframe").locator(".reading", { hasText: "Partition depth 1" }).waitFor();
  assert.deepEqual(errors, []);
});
