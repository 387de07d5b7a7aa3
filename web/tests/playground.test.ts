/** The overview and the labs, in Chromium, under a sub-path. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { LABS, asShown, command, launch, open, pixels, serve, settled, visit } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => browser.close().then(site.close));

async function drag(page: Page, key: string): Promise<void> {
  const box = await page.locator(`[data-key="${key}"] [type=range]`).boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + 0.1 * box.width, box.y + box.height / 2);
  await page.mouse.down();
  await page.mouse.move(box.x + 0.5 * box.width, box.y + box.height / 2, { steps: 12 });
  await page.mouse.up();
  await settled(page);
}

test("the three controls move the curves, the link follows, and nothing else is loaded", async () => {
  const { page, errors, urls } = await open(browser, site.url, { permissions: ["clipboard-read", "clipboard-write"] });
  await settled(page);
  const entries = await page.evaluate(() => history.length);
  for (const [key, lab] of [["depth", "upserts"], ["indexes", "locks"], ["not_null", "restore"]] as const) {
    const before = await pixels(page, `[data-lab="${lab}"] canvas`);
    await drag(page, key);
    assert.notEqual(await pixels(page, `[data-lab="${lab}"] canvas`), before, key);
  }
  assert.equal(await page.evaluate(() => history.length), entries + 3);
  await page.locator('[data-lab="restore"]').click();
  await settled(page);
  await page.getByRole("button", { name: "Copy link" }).click();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(link, /#\/restore\?v=1&depth=\d+&indexes=\d+&not_null=\d+$/);
  const copy = await open(browser, link);
  await settled(copy.page);
  assert.equal(await copy.page.locator("main").innerText(), await page.locator("main").innerText());

  await page.goBack();
  await page.goBack();
  await settled(page);
  assert.equal(await page.locator("#control-not_null").inputValue(), "12");
  await page.goForward();
  await settled(page);
  assert.notEqual(await page.locator("#control-not_null").inputValue(), "12");
  assert.deepEqual(errors, []);
  assert.deepEqual(urls.filter((url) => !url.replace("blob:", "").startsWith(new URL(site.url).origin) || /toolbox|pglite/.test(url)), []);
});

for (const lab of LABS) {
  test(`${lab} gives the command's answer, and works from the keyboard`, async () => {
    const { page, errors } = await open(browser, `${site.url}#/${lab}`);
    await settled(page);
    const answer = page.locator(".answer[role=status]");
    const printed = (JSON.parse(command("run", lab, "--json")) as { answer: string }).answer;
    assert.equal(await answer.innerText(), asShown(printed));
    const press = async (name: string | RegExp): Promise<void> => page.getByRole("button", { name, exact: true }).first().press("Enter").then(() => settled(page));
    if (lab !== "splits") {
      const caption = await page.locator(".stepper .caption").first().innerText();
      await press("Step");
      assert.notEqual(await page.locator(".stepper .caption").first().innerText(), caption);
    }
    await press("Pin");
    await page.locator(".rail [type=range]").first().press("ArrowRight");
    await settled(page);
    assert.match(page.url(), /=\d+&pin=defaults/);
    await press("Table");
    assert.match(await page.locator(".main-chart .table-view thead").innerText(), /pinned/);
    // Only the first preset of the writes lab is small enough for a server to repeat.
    await page.locator(".presets button").nth(lab === "writes" ? 0 : 1).press("Enter");
    await settled(page);
    await press("Show the script");
    await page.getByText("create schema pgcliff_scratch").waitFor();
    assert.deepEqual(errors, []);
    await page.close();
  });
}

test("bad links and bad numbers are explained, and the page goes on", async () => {
  const { page, errors } = await open(browser, site.url);
  const cases = [["upserts?depth=", /depth.*1 to 16/], ["upserts?depth=deep", /depth.*1 to 16/], ["locks?indexes=-4", /indexes.*0 to 64/], ["restore?partitions=1e40", /partitions.*100,000/], ["restore?tables=10000&partitions=100000", /tables.*0 to/], ["splits?mode=exact&rows=1e9", /mode=statistical/]] as const;
  for (const [link, message] of cases) {
    await visit(page, `#/${link}`);
    assert.match(await page.getByRole("alert").innerText(), message);
    assert.doesNotMatch(await page.locator(".answer").innerText(), /Simulating/);
  }
  await visit(page, "#/restore");
  for (const [typed, hash] of [["32,300", /partitions=32300/], ["1e3", /partitions=1000$/], ["many", /partitions=1000$/]] as const) {
    await page.locator("#control-partitions").fill(typed);
    await page.keyboard.press("Enter");
    await page.waitForURL(hash);
  }
  assert.match(await page.getByRole("alert").innerText(), /1 to 100,000/);
  assert.deepEqual(errors, []);
});

test("the worker gets the real server's digests", async () => {
  const { page } = await open(browser, site.url);
  const links = { uuid4: "seed=2&rows=200000&unique=true", bulk_dups: "keys=int4_skewed&distinct=500&seed=12&rows=250000&bulk_rows=150000", text_var: "keys=text&seed=5&rows=150000" };
  for (const [name, query] of Object.entries(links)) {
    const { checkpoints } = JSON.parse(readFileSync(`truth/btree/${name}.json`, "utf8")) as { checkpoints: { digest: string }[] };
    await visit(page, `#/splits?variants=stock&${query}`);
    assert.ok((await page.locator(".figures").innerText()).includes(checkpoints.at(-1)?.digest ?? "?"), name);
  }
});

test("one scrubber drives the split pictures, and a long run streams and stops", async () => {
  const { page, errors } = await open(browser, `${site.url}#/splits?rows=500000`);
  await settled(page);
  const views = (): Promise<(string | null)[]> => Promise.all([...[".heat", ".pages", ".cuts"].map((canvas) => pixels(page, canvas)), page.locator(".moment").getAttribute("style")]);
  const before = await views();
  await page.getByLabel("Time scrubber").fill("100");
  await settled(page);
  (await views()).forEach((view, i) => assert.notEqual(view, before[i]));
  const story = await page.locator(".anatomy p").innerText();
  assert.match(story, /Row 1[23]\d,\d+ overflows/);
  await page.getByRole("button", { name: "Next split" }).click();
  await settled(page);
  assert.notEqual(await page.locator(".anatomy p").innerText(), story);
  assert.equal(await page.locator(".anatomy tbody tr").count(), 5);

  await page.evaluate(() => void (location.hash = "#/splits?rows=50000000&mode=exact"));
  await page.waitForFunction(() => [...document.querySelectorAll<HTMLProgressElement>("main[aria-busy=true] .main-chart progress")].some(({ value }) => value > 0.02));
  await page.getByRole("button", { name: "Cancel" }).click();
  await settled(page);
  const stopped = await pixels(page, ".main-chart canvas");
  await page.waitForTimeout(400);
  assert.equal(await pixels(page, ".main-chart canvas"), stopped);
  await page.getByRole("button", { name: "Run again" }).waitFor();
  assert.deepEqual(errors, []);
});

test("a worker that dies is replaced, and the state is kept", async () => {
  const { page } = await open(browser, `${site.url}#/splits?rows=50000000&mode=exact&fillfactor=80`);
  await page.waitForFunction(() => (document.querySelector<HTMLProgressElement>(".main-chart progress")?.value ?? 0) > 0);
  await page.workers()[0]?.evaluate("void setTimeout(() => { throw new Error('out of memory'); })");
  assert.match(await page.getByRole("alert").innerText(), /restarted/);
  await page.locator("#control-rows").fill("300k");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.match(page.url(), /rows=300000&fillfactor=80/);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("exports hold what the page shows", async () => {
  const { page, errors } = await open(browser, `${site.url}#/upserts?v=1&indexes=8`);
  await settled(page);
  await page.getByRole("button", { name: "Table" }).click();
  const table = await page.locator(".main-chart .table-view tr").evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join(",")));
  await page.getByRole("button", { name: "Share" }).click();
  const save = async (name: string): Promise<Buffer> => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
    return readFileSync(await download.path());
  };
  assert.deepEqual((await save("CSV")).toString().trim().split("\r\n"), table);
  assert.equal((await save("SVG")).toString(), command("chart", page.url(), "-o", "-"));
  assert.equal((await save("JSON")).toString(), command("run", page.url(), "--json", "--curves"));
  assert.equal((await save("PNG")).readUInt32BE(16), 2560);
  await page.frameLocator("dialog iframe").getByText("catalog scans").waitFor();
  assert.deepEqual(errors, []);
});

for (const lab of ["upserts", "restore", "locks", "splits"]) {
  test(`PGlite's counts for ${lab} equal ours`, async () => {
    const { page, urls } = await open(browser, `${site.url}#/${lab}?depth=2`);
    await page.getByRole("button", { name: "Run on PGlite" }).click();
    await page.locator(".pglite progress").waitFor({ state: "detached", timeout: 180_000 });
    assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
    const rows = await page.getByLabel("PGlite's counts").locator("tbody tr").allInnerTexts();
    assert.ok(rows.length >= 6 && rows.every((row) => row.endsWith("equal")), rows.join("\n"));
    assert.ok(urls.every((url) => url.includes(new URL(site.url).origin)));
    await page.close();
  });
}
