/** Importing, the console, and calibration files. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { calibrationFile, launch, open, press, serve, settled, unfold, visit } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => browser.close().then(site.close));

const NAMES = ["<img src=x onerror=alert(1)>", "=cmd()", 'a";drop table b;--'];
const tree = (name: string, number: number): string => {
  const quoted = `"${name.replaceAll('"', '""')}"`;
  const leaves = Array.from({ length: 150 + number }, (_, n) => `create table secret_${number}_${n} partition of ${quoted} for values in (${n});`);
  return `create table ${quoted} (k int primary key) partition by list (k);\n${leaves.join("\n")}\n`;
};

test("a dropped file gives findings, names stay text, and no request carries any of it", async () => {
  const { page, errors, urls } = await open(browser, `${site.url}#/import`);
  const drop = async (text: string): Promise<void> => {
    const dataTransfer = await page.evaluateHandle(`(() => { const data = new DataTransfer(); data.items.add(new File([${JSON.stringify(text)}], "secret.sql")); return data; })()`);
    await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
    await settled(page);
  };
  await drop(`${NAMES.map(tree).join("")}create table deep (a bool check (${"not ".repeat(1900)} a));`);
  assert.deepEqual(await page.locator(".trees tbody th").allInnerTexts(), NAMES.toReversed());
  await page.getByRole("button", { name: "Leaves" }).click();
  assert.deepEqual(await page.locator(".trees tbody th").allInnerTexts(), NAMES);
  await drop("create table cut (off");
  assert.match(await page.getByRole("alert").innerText(), /secret.sql.*cut off/);

  await unfold(page);
  await page.locator(".finding", { hasText: "<img" }).getByRole("link", { name: "Open the locks lab" }).click();
  await settled(page);
  assert.match(await page.locator("main").innerText(), /The answer is for <img src=x onerror=alert\(1\)> as imported[^]*302 relation locks/);
  await page.getByRole("button", { name: "Show the script" }).click();
  await page.getByText("create schema pgcliff_scratch").waitFor();
  await page.getByRole("button", { name: "Share" }).click();
  assert.match(await page.locator(".mail").innerText(), /imported/);
  assert.doesNotMatch((await page.locator("pre").allInnerTexts()).join() + page.url(), /secret|onerror/);
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(urls.filter((url) => /secret|onerror|cmd/.test(url) || !url.includes(new URL(site.url).origin)), []);
  assert.deepEqual(errors, []);
});

test("the console sets stock beside the fixes, points at errors, and undoes", async () => {
  const { page } = await open(browser, `${site.url}#/console`);
  await press(page, "Run");
  assert.match(await page.locator(".traced").nth(1).innerText(), /inherits_scans\s+16\s+0/);
  await page.getByLabel("SQL").fill("select 1;\n  alter table t0 detach partition t0_1_0;");
  await press(page, "Run");
  assert.match(await page.getByRole("alert").innerText(), /Line 2, column 3.*not a partition/);
  await press(page, "Undo");
  assert.equal(await page.locator(".traced").count(), 4);
  assert.match(await page.getByLabel("SQL", { exact: true }).inputValue(), /^select 1;/);
});

test("a calibration file changes times and is remembered; a damaged one is explained", async () => {
  const { page } = await open(browser, `${site.url}#/restore`);
  await settled(page);
  const before = await page.locator(".answer").innerText();
  const load = (text: string): Promise<void> => page.locator("footer input").setInputFiles({ name: "c.json", mimeType: "application/json", buffer: Buffer.from(text) });
  await load('{"format": "pgcliff-calibration", "version": 1');
  assert.match(await page.getByRole("alert").innerText(), /damaged/);
  await load(calibrationFile(900));
  await page.getByText("calibrated on your server").waitFor();
  await page.reload();
  await page.getByText("calibrated on your server").waitFor();
  await visit(page, "#/restore");
  assert.notEqual(await page.locator(".answer").innerText(), before);
  await press(page, "Share");
  for (const name of ["CSV", "SVG", "JSON"]) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
    assert.match(readFileSync(await download.path(), "utf8"), /calibrated on your server/, name);
  }
});
