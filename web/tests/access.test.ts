/** Every screen, for people who use a screen reader, a phone, or no WebAssembly. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { LABS, launch, open, press, serve, settled, unfold, visit } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => browser.close().then(site.close));

const BUTTONS: Record<string, string> = { "?depth=2": "Labs", import: "Try an example", console: "Run", "restore?pin=defaults": "Share" };
const AUDIT = `axe.run(document, { iframes: false }).then(({ violations }) => violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => id + ": " + node.html.slice(0, 120) + node.failureSummary)))`;

for (const [colorScheme, width] of [["light", 1440], ["dark", 1440], ["light", 390], ["dark", 390]] as const) {
  test(`no serious violation and no sideways scrolling, ${colorScheme} at ${width} px`, async () => {
    const { page } = await open(browser, site.url, { colorScheme, viewport: { width, height: 900 }, reducedMotion: "reduce" });
    await page.evaluate(readFileSync("node_modules/axe-core/axe.min.js", "utf8"));
    const found: string[] = [];
    for (const screen of ["", ...LABS, "accuracy", "upserts?depth=0", ...Object.keys(BUTTONS), "compare", "?embed=1", "locks?embed=1&controls=query,indexes"]) {
      await visit(page, `#/${screen}`);
      if (BUTTONS[screen]) await page.getByRole("button", { name: BUTTONS[screen], exact: true }).click().then(() => settled(page));
      if (screen === "import") {
        await press(page, "Try the example's");
        await press(page, "Make the checklist");
        await page.locator(".migration").getByText("The safer statements").first().click();
        await unfold(page);
      }
      found.push(...(await page.evaluate<string[]>(AUDIT)).map((violation) => `#/${screen} ${violation}`));
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), screen);
      assert.ok(await page.evaluate(() => [...document.querySelectorAll("*")].every((element) => getComputedStyle(element).transitionDuration === "0s")), screen);
    }
    assert.deepEqual(found, []);
  });
}

test("without WebAssembly the page says what it needs", async () => {
  const page = await browser.newPage();
  await page.addInitScript("delete globalThis.WebAssembly");
  await page.goto(site.url);
  assert.match(await page.getByRole("alert").innerText(), /needs WebAssembly/);
});
