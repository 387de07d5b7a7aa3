/** A seeded random walk over the page. At every rest, what it shows is the command's answer for the inputs that it shows. */
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { LABS, asShown, calibrationFile, command, launch, open, serve, settled } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
const folder = mkdtempSync(join(tmpdir(), "pgcliff-walk-"));
after(() => browser.close().then(site.close).then(() => rmSync(folder, { recursive: true })));

const SEEDS = (process.env.PGCLIFF_WALKS ?? "1,2,3").split(",").map(Number);
const STEPS = 50;
const tree = (leaves: number): string =>
  `create table t (k int primary key, v text) partition by list (k);\n${Array.from({ length: leaves }, (_, n) => `create table t${n} partition of t for values in (${n});\n`).join("")}`;
const FILES = { "small.sql": tree(4), "large.sql": tree(300), "cut.sql": "create table cut (off", "calibration.json": calibrationFile(900), "package.json": "{}" };
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

/** Lehmer's generator, with Park and Miller's constants. */
function generator(seed: number): <T>(choices: readonly T[]) => T {
  let state = seed * 7919;
  return (choices) => choices[(state = (state * 48271) % 2147483647) % choices.length] as (typeof choices)[number];
}

/** What the user has given that is not in the address. */
interface Given {
  schema?: string;
  calibrated: boolean;
}

function moves(page: Page, pick: ReturnType<typeof generator>, given: Given): Record<string, () => Promise<unknown>> {
  const some = async (locator: Locator, act: (one: Locator) => Promise<unknown>): Promise<void> => {
    const all = await locator.filter({ visible: true }).all();
    if (all.length) await act(pick(all));
  };
  const click = (selector: string) => () => some(page.locator(selector), (one) => one.click());
  const type = (value: string) => (box: Locator) => box.fill(value).then(() => box.press("Enter"));
  const edit = () => some(page.locator(".rail input[type=text]"), type(pick(["0", "2", "7", "64", "300", "abc"])));
  return {
    edit,
    "edit twice": () => edit().then(edit),
    version: () => some(page.locator('[data-key="pg"] select'), (one) => one.selectOption(pick(["13", "16", "18"]))),
    // The split lab's presets run for too long to be checked at every rest.
    preset: click(".page:not(:has(.heat)) .presets button"),
    pin: click('button:enabled:text-is("Pin")'),
    advice: click('button:text-is("Try it")'),
    navigate: () => page.getByRole("button", { name: "Labs" }).click().then(click("#labs a:not([aria-current])")),
    "navigate again": click("nav > a, .tile, .symptoms a"),
    back: () => page.evaluate(() => navigation.canGoBack && history.back()).then(() => page.waitForTimeout(100)),
    reload: () => page.reload().then(() => delete given.schema),
    cancel: async () => {
      await page.evaluate(() => void (location.hash = "#/splits?rows=50000000&mode=exact"));
      await page.getByRole("button", { name: "Cancel" }).click();
      await settled(page);
      assert.match(await page.locator(".answer").innerText(), /^Cancelled/);
      await page.goBack();
    },
    import: async () => {
      const name = pick(["small.sql", "large.sql", "cut.sql"]);
      await page.locator("nav").getByText("Your schema").click();
      await page.locator(".drop input[multiple]").setInputFiles(join(folder, name));
      if (name !== "cut.sql") given.schema = name;
    },
    calibrate: async () => {
      if (given.calibrated) return page.getByRole("button", { name: /^Forget/ }).click().then(() => (given.calibrated = false));
      const name = pick(["calibration.json", "package.json"]);
      await page.locator("footer input").setInputFiles(join(folder, name));
      given.calibrated = name === "calibration.json";
      await page.locator(given.calibrated ? "footer button" : "footer .notice").waitFor();
    },
  };
}

declare const navigation: { canGoBack: boolean };

/** Returns whether there was an answer to compare. */
async function check(page: Page, given: Given): Promise<boolean> {
  const core = (...words: string[]) => JSON.parse(command(...words, "--json", ...(given.calibrated ? ["--calibration", join(folder, "calibration.json")] : []))) as { answer: string; findings: { text: string }[]; severity: string };
  const [place = "", query = ""] = new URL(page.url()).hash.slice(2).split("?");
  const keys = new URLSearchParams(query);
  // The slider of an imported table has that table's size, which is in no link.
  const shown = await page.locator(":not(.size) > .control input[type=text][aria-invalid=false]").evaluateAll((boxes: HTMLInputElement[]) => boxes.map((box) => [box.id.replace(/^\w+-/, ""), box.value.replaceAll(",", "")] as const));
  // An address whose keys clash opens with a notice, and with defaults in their place.
  if (await page.getByText("The default is shown instead").count()) return false;
  const inBytes = (value: string): string => value.replace(/^(\d+) ([MGT])iB$/, (_, count: string, unit: string) => String(Number(count) * 1024 ** (2 + "MGT".indexOf(unit))));
  for (const [key, value] of shown) if (/^\d+$/.test(keys.get(key) ?? "")) assert.equal(inBytes(value), keys.get(key), key);

  if (place === "import") {
    assert.deepEqual(await page.locator(".report > h2").allInnerTexts(), given.schema ? [`The report on ${given.schema}`] : []);
    if (!given.schema) return false;
    const settings = shown.filter(([key]) => keys.has(key)).flatMap(([key, value]) => ["--set", `${key}=${inBytes(value)}`]);
    const { findings } = core("import", join(folder, given.schema), "--pg", keys.get("pg") ?? "18", ...settings);
    const texts = await page.locator(".finding > p").allTextContents();
    assert.equal(texts.length, findings.length);
    for (const finding of findings) assert.ok(texts.some((text) => text.startsWith(finding.text)), finding.text);
    return true;
  }
  if (place === "") {
    for (const tile of await page.locator(".tile:has(canvas)").all()) assert.equal(await tile.locator(".line").textContent(), asShown(core("run", (await tile.getAttribute("href")) ?? "").answer));
    return true;
  }
  if (!LABS.includes(place)) return false;
  if (await page.locator("main.unanswered").count()) assert.throws(() => core("run", page.url()));
  else assert.equal(await page.locator(".verdict .answer").textContent(), asShown(core("run", page.url()).answer));
  return true;
}

for (const seed of SEEDS) {
  test(`walk ${seed}`, async () => {
    const { page, errors } = await open(browser, `${site.url}#/locks`);
    const [pick, given, trail] = [generator(seed), { calibrated: false } as Given, [] as string[]];
    const all = Object.entries(moves(page, pick, given));
    let compared = 0;
    await settled(page);
    for (let step = 0; step < STEPS; step++) {
      const [name, move] = pick(all);
      await move();
      if (given.calibrated) await page.locator("footer button").waitFor();
      // The address follows a burst of edits after a pause.
      if (name.startsWith("edit")) await page.waitForTimeout(450);
      await settled(page);
      trail.push(`${name}: ${new URL(page.url()).hash}`);
      compared += Number(await check(page, given).catch((cause: unknown) => assert.fail(`${String(cause)}\nafter\n${trail.slice(-8).join("\n")}`)));
    }
    assert.ok(compared > STEPS / 2, `only ${compared} rests had an answer`);
    assert.deepEqual(errors, []);
    await page.close();
  });
}
