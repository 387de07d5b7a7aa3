/** What the user has given the page stays as they gave it. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { calibrationFile, choose, enter, follow, launch, open, press, serve, settled, visit } from "./support.ts";

const [site, host, browser] = await Promise.all([serve(), serve("docs"), launch()]);
after(() => browser.close().then(site.close).then(host.close));

const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };

/** One finger, from a place in an element's box and then this far. The browser takes it as it would a real one. */
async function swipe(page: Page, target: Locator, across: number, [dx, dy]: [number, number]): Promise<void> {
  await target.scrollIntoViewIfNeeded();
  const [box, session] = [await target.boundingBox(), await page.context().newCDPSession(page)];
  assert.ok(box);
  const at = (share: number) => [{ x: box.x + across * box.width + share * dx, y: box.y + box.height / 2 + share * dy }];
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0) });
  for (let step = 1; step <= 12 && (dx || dy); step++) await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(step / 12) });
  // A finger that rests before it lifts starts no fling.
  await page.waitForTimeout(150);
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await page.waitForTimeout(150);
  await settled(page);
}

test("a swipe up scrolls and changes nothing, while a tap or a sideways drag sets a value", async () => {
  const { page, errors } = await open(browser, `${site.url}#/locks?partitions=730&indexes=3`, PHONE);
  await settled(page);
  const [chart, partitions] = [page.locator(".main-chart canvas"), () => page.locator("#control-partitions").inputValue()];
  await chart.scrollIntoViewIfNeeded();
  const top = await page.evaluate(() => scrollY);
  await swipe(page, chart, 0.3, [3, -120]);
  assert.equal(await partitions(), "730");
  assert.ok((await page.evaluate(() => scrollY)) > top + 60);

  await press(page, "Controls");
  const slider = page.locator('[data-key="partitions"] [type=range]');
  const position = await slider.inputValue();
  await swipe(page, slider, 0.1, [3, -60]);
  assert.deepEqual([await partitions(), await slider.inputValue()], ["730", position]);
  assert.ok((await page.locator(".sheet").evaluate((sheet) => sheet.scrollTop)) > 20);

  for (const [target, across, move] of [[slider, 0.1, [60, 2]], [slider, 0.6, [0, 0]], [chart, 0.3, [0, 0]], [chart, 0.4, [60, 2]]] as const) {
    if (target === chart) await chart.evaluate((canvas) => canvas.scrollIntoView());
    const before = await partitions();
    await swipe(page, target, across, [...move]);
    assert.notEqual(await partitions(), before, `${across} ${move.join()}`);
  }
  assert.deepEqual(errors, []);
});

test("on a phone, upright or on its side, a curve shows beside the controls", async () => {
  for (const [link, width, height] of [["", 390, 760], ["", 667, 375], ["locks", 390, 760], ["locks", 667, 375]] as const) {
    const { page } = await open(browser, `${site.url}#/${link}`, { ...PHONE, viewport: { width, height } });
    await settled(page);
    if (width < height) await press(page, "Controls");
    else await page.locator(".plot").first().scrollIntoViewIfNeeded();
    const [plot, slider] = [await page.locator(".plot").first().boundingBox(), await page.locator(".rail [type=range]").first().boundingBox()];
    assert.ok(plot && slider && slider.y >= 0 && slider.y < height);
    assert.ok(await page.evaluate(([x, y]) => document.elementFromPoint(x ?? 0, y ?? 0)?.tagName === "CANVAS", [plot.x + plot.width / 2, plot.y + 0.8 * plot.height]), `${link} ${width}`);
    await page.close();
  }
});

test("settings, growth and a lab's pin follow the user through the header and presets", async () => {
  const { page } = await open(browser, `${site.url}#/locks?max_locks=4096&max_connections=200&growth=52&pin=partitions:9`);
  for (const place of ["Locks", "Overview", "Restore", "Locks"]) {
    await follow(page, place);
    assert.match(page.url(), /max_locks=4096&max_connections=200.*growth=52/, place);
  }
  assert.match(page.url(), /pin=partitions:9/);
  await page.locator(".presets button").first().click();
  await settled(page);
  assert.match(page.url(), /pin=partitions:9&growth=52/);
  await follow(page, "Overview");
  await enter(page, "max_locks", "512");
  await press(page, "Two years of daily partitions");
  assert.match(page.url(), /partitions=730.*max_locks=512/);
});

test("a value that a lab refuses is explained and kept, and cannot be pinned", async () => {
  const { page } = await open(browser, `${site.url}#/?indexes=0`);
  await page.locator('[data-lab="upserts"]').click();
  await settled(page);
  assert.equal(await page.locator("#control-indexes").inputValue(), "0");
  assert.match(await page.getByRole("alert").innerText(), /unique index/);
  assert.ok(await page.getByRole("button", { name: "Pin" }).isDisabled());
  await follow(page, "Overview");
  assert.match(page.url(), /indexes=0/);

  await press(page, "Defaults");
  await enter(page, "depth", "abc");
  await press(page, "Defaults");
  assert.equal(await page.locator("#control-depth").inputValue(), "1");
});

test("the chart's arrow keys pass every point, in both directions", async () => {
  const { page } = await open(browser, `${site.url}#/planning?partitions=1000`);
  await settled(page);
  const partitions = async (): Promise<number> => Number((await page.locator("#control-partitions").inputValue()).replaceAll(",", ""));
  for (const [key, sign] of [["ArrowRight", 1], ["ArrowLeft", -1]] as const) {
    for (let presses = 0; presses < 8; presses++) {
      const before = await partitions();
      await page.locator(".main-chart canvas").press(key);
      await settled(page);
      assert.equal(Math.sign((await partitions()) - before), sign, `${key} at ${before}`);
    }
  }
});

test("the console keeps its schema and typed text, and shows early errors", async () => {
  const { page } = await open(browser, `${site.url}#/console?depth=1`);
  await press(page, "Run");
  const trace = await page.locator(".trace").innerText();
  await page.getByLabel("SQL").fill("select 'not run yet';");
  await follow(page, "Upserts");
  await enter(page, "depth", "3");
  await follow(page, "Console");
  assert.equal(await page.locator(".trace").innerText(), trace);
  assert.equal(await page.getByLabel("SQL").inputValue(), "select 'not run yet';");
  await page.getByText("The sliders have moved").waitFor();
  await press(page, "Clear");
  assert.equal(await page.locator(".traced, .notice").count(), 0);

  await page.getByLabel("SQL").fill(`truncate nope;\n${"select 1;\n".repeat(60)}`);
  await press(page, "Run");
  assert.match(await page.getByRole("alert").innerText(), /Line 1,.*nope/);
});

const tree = (name: string, leaves: number): string =>
  `create table ${name} (k int primary key) partition by list (k);\n${Array.from({ length: leaves }, (_, n) => `create table ${name}_${n} partition of ${name} for values in (${n});\n`).join("")}`;

test("Back knows its table and its place in the report, and a reload says that the import is gone", async () => {
  const { page, errors } = await open(browser, `${site.url}#/import`);
  await page.getByText("Paste SQL instead").click();
  const sql = Array.from({ length: 25 }, (_, n) => tree(`twin${n}`, 3)).join("");
  await page.getByLabel("SQL to import").fill(sql);
  await press(page, "Import this text");
  await page.getByRole("button", { name: "Show more of the 25" }).last().click();
  const provenance = page.locator("main > .notice b");
  for (const name of ["twin23", "twin24"]) {
    const link = page.locator(".trees").getByRole("link", { name });
    await link.scrollIntoViewIfNeeded();
    const scrolled = await page.evaluate(() => scrollY);
    await link.click();
    await settled(page);
    await page.goBack();
    await settled(page);
    assert.ok(scrolled > 0 && Math.abs((await link.evaluate(() => scrollY)) - scrolled) < 300);
    await page.goForward();
    await settled(page);
    assert.match(await provenance.innerText(), new RegExp(name));
    await follow(page, "Your schema");
  }
  assert.equal(await page.getByLabel("SQL to import").inputValue(), sql);
  await page.evaluate(() => history.go(-3));
  await provenance.getByText("twin23").waitFor();
  await page.reload();
  await settled(page);
  assert.match(await page.locator("main > .notice").innerText(), /twin23 is no longer loaded/);
  assert.deepEqual(errors, []);
});

test("after a refused import the last report is named, and follows the version", async () => {
  const { page } = await open(browser, `${site.url}#/import`);
  await choose(page, ".drop input[multiple]", "good.sql", tree("good", 3));
  const totals = await page.locator(".totals").innerText();
  await choose(page, ".drop input[multiple]", "bad.sql", "create table cut (off");
  await page.getByRole("heading", { name: "The report on good.sql" }).waitFor();
  await page.locator('[data-key="pg"] select').selectOption("16");
  await settled(page);
  assert.match(await page.getByRole("alert").innerText(), /Not imported.*bad.sql/);
  // NOT NULL is a row of pg_constraint from 18 on.
  assert.notEqual(await page.locator(".totals").innerText(), totals);

  await follow(page, "Console");
  await page.getByLabel("SQL").fill("truncate good;");
  await press(page, "Run");
  const dataTransfer = await page.evaluateHandle(`(() => { const data = new DataTransfer(); data.items.add(new File([${JSON.stringify(tree("other", 2))}], "other.sql")); return data; })()`);
  await page.locator("header.top").dispatchEvent("drop", { dataTransfer });
  await page.getByRole("heading", { name: "The report on other.sql" }).waitFor();
  await follow(page, "Console");
  assert.deepEqual([await page.locator(".traced").count(), await page.getByLabel("SQL").inputValue()], [0, "truncate good;"]);
});

test("a forgotten calibration stays forgotten, and a chosen theme stays chosen", async () => {
  const { page } = await open(browser, `${site.url}#/restore`);
  await choose(page, "footer input", "c.json", calibrationFile(900));
  await page.getByRole("button", { name: /^Forget/ }).click();
  await choose(page, "footer input", "package.json", '{"name": "x"}');
  await page.getByRole("alert").waitFor();
  assert.equal(await page.getByText("calibrated on your server").count(), 0);

  await press(page, "Use the dark theme");
  const next = await page.context().newPage();
  await next.goto(site.url);
  await next.locator("html.dark").waitFor();
  await visit(next, "#/locks?theme=light");
  await next.locator("html.light").waitFor();
});

test("an element's theme follows its attribute or its host, and leaves the reader's values", async () => {
  host.pages.set("theme.html", `<!doctype html><script src="${site.url}pg-cliff.js"></script><pg-cliff src="upserts" controls="depth,indexes"></pg-cliff>`);
  const { page } = await open(browser, `${host.url}theme.html`);
  const frame = page.frameLocator("pg-cliff iframe");
  await frame.locator("#control-depth").fill("5");
  await page.keyboard.press("Enter");
  await page.locator("html").evaluate((root) => void (root.style.colorScheme = "dark"));
  await frame.locator("html.dark").waitFor();
  await page.locator("pg-cliff").evaluate((element) => element.setAttribute("theme", "light"));
  await frame.locator("html.light").waitFor();
  assert.equal(await frame.locator("#control-depth").inputValue(), "5");

  await page.goto(`${site.url}manual/labs/upserts.html`);
  await page.locator("#mdbook-theme-toggle, #theme-toggle").click();
  await page.getByRole("menuitem", { name: "Navy" }).click();
  await frame.locator("html.dark").waitFor();
});

test("a cancelled run has no verdict and cannot be shared", async () => {
  const { page } = await open(browser, `${site.url}#/splits?rows=100000&mode=exact`);
  await settled(page);
  await page.locator("#control-rows").fill("50m");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Cancel" }).waitFor();
  assert.ok(await page.getByRole("button", { name: "Share" }).isDisabled());
  await press(page, "Cancel");
  assert.match(await page.locator(".answer").innerText(), /^Cancelled/);
  assert.equal(await page.locator(".verdict").count(), 0);
  assert.ok(await page.getByRole("button", { name: "Share" }).isDisabled());
});

test("a PGlite that does not arrive is explained, and its results go with their scenario", async () => {
  const { page } = await open(browser, `${site.url}#/upserts`);
  await page.context().route("**/pglite.wasm", (route) => route.abort());
  await press(page, "Run on PGlite");
  assert.match(await page.getByRole("alert").innerText(), /PGlite/);
  await enter(page, "depth", "2");
  assert.equal(await page.locator(".pglite figure, .pglite .notice").count(), 0);
});

test("following advice removes the finding, in a lab and in a report", async () => {
  const { page } = await open(browser, `${site.url}#/restore?tables=150`);
  await settled(page);
  assert.equal(await page.locator(".verdict .severity").innerText(), "critical");
  await page.locator(".advice li", { hasText: "max_locks_per_transaction" }).first().getByRole("button", { name: "Try it" }).click();
  await settled(page);
  assert.match(page.url(), /max_locks=\d+/);
  assert.notEqual(await page.locator(".verdict .severity").innerText(), "critical");

  await visit(page, "#/import");
  await press(page, "Try an example");
  await page.locator(".task", { hasText: "The settings below clear it" }).first().waitFor();
  await press(page, "Try them");
  assert.equal(await page.locator('.advised, [data-cause="lock_table"]').count(), 0);
});
