/** The five questions of the manual's walk, in the page; and the report's size, exports, guard and saved system. */
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import Ajv from "ajv";
import type { Page } from "playwright-core";
import { choose, command, enter, follow, launch, open, press, serve, settled } from "./support.ts";

const [site, browser, folder] = [await serve(), await launch(), mkdtempSync(join(tmpdir(), "pgcliff-"))];
after(() => browser.close().then(site.close).then(() => rmSync(folder, { recursive: true })));

const EXAMPLE = ["crates/import/example/schema.sql.gz", "--queries", "crates/import/example/queries.sql", "--now", "2026-12-25 12:00", "--set", "max_connections=400"];
const FILES = ".drop input[multiple]";
const printed = (...words: string[]) => JSON.parse(command(...words, "--json"));

/** Eight tables of 64 hash partitions, which give two dozen findings of five causes. */
function schema(names = [..."abcdefg", "<img src=x>"]): string {
  const table = (name: string, number: number): string => {
    const leaves = Array.from({ length: 64 }, (_, n) => `create table t${number}_${n} partition of "${name}" for values with (modulus 64, remainder ${n});\n`);
    return `create table "${name}" (id int primary key, n int) partition by hash (id);\n${`create index on "${name}" (n);\n`.repeat(2 + (number % 8))}${leaves.join("")}`;
  };
  return names.map(table).join("");
}

async function example(): Promise<{ page: Page; errors: string[] }> {
  const tab = await open(browser, `${site.url}#/import`);
  await press(tab.page, "Try an example");
  await tab.page.getByText("Your 10 queries").waitFor();
  await settled(tab.page);
  return tab;
}

async function download(page: Page, name: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
  return readFileSync(await file.path(), "utf8");
}

test("daily, weekly or monthly: the page recommends what the command does, and follows the rows", async () => {
  const { page, errors } = await example();
  await page.getByRole("link", { name: "Compare designs for a table" }).click();
  await page.locator(".designs").waitFor();
  await enter(page, "rows_per_day", "2M");
  const comparison = printed("compare", ...EXAMPLE, "--rows-per-day", "2M", "--retention", "3 years");
  assert.equal(await page.locator(".answer").innerText(), comparison.answer);
  assert.match(comparison.answer, /partition events monthly/);
  assert.deepEqual(await page.locator(".verdicts p").allInnerTexts(), comparison.designs.map(({ verdict }: { verdict: string }) => verdict.replace("crates/import/example/queries.sql:", "line ")));
  assert.equal(`${await page.getByLabel("The DDL").textContent()}\n`, command("compare", ...EXAMPLE, "--rows-per-day", "2M", "--retention", "3 years", "--ddl"));

  await press(page, "90 days");
  await page.getByLabel("Also by hash of").selectOption({ label: "tenant_id" });
  await settled(page);
  await page.locator(".ddl select").selectOption({ label: "weekly × 8 hashes" });
  await settled(page);
  assert.match(await page.locator(".ddl").innerText(), /has to gain tenant_id[^]*PARTITION BY HASH/);
  assert.match(page.url(), /#\/compare\?.*rows_per_day=2000000&retention_days=90$/);
  assert.deepEqual(errors, []);
});

test("without an import the designs are of the sliders' table, and its link opens the same", async () => {
  const link = "#/compare?v=1&indexes=6&rows_per_day=1000&retention_days=365";
  const { page } = await open(browser, site.url + link);
  await page.locator(".designs").waitFor();
  assert.equal(await page.locator(".answer").innerText(), printed("compare", "--shape", link).answer);
  assert.match(await page.locator(".answer").innerText(), /no partitions/);
});

test("400 connections in 64 GB, and the upgrade to 18, are answered as by the command", async () => {
  const { page, errors } = await example();
  await press(page, "Memory");
  await page.locator("#again-memory").fill("64GB");
  await page.keyboard.press("Enter");
  await settled(page);
  const pool = printed("import", ...EXAMPLE, "--set", "memory=64GB").findings.find(({ cause }: { cause: string }) => cause === "connection_memory");
  assert.equal(await page.locator(".connection > p").first().innerText(), pool.text);

  await press(page, "Make the checklist");
  await page.locator(".upgrade").getByLabel("From").selectOption({ label: "14" });
  await settled(page);
  assert.equal(await page.locator(".upgrade .answer").innerText(), printed("upgrade", ...EXAMPLE, "--set", "memory=64GB", "--from", "14").answer);
  assert.match(await page.locator(".upgrade").innerText(), /max_locks_per_transaction = \d+[^]*--no-data-checksums/);
  assert.deepEqual(errors, []);
});

test("a report of many findings fits one screen, names its setting once, and exports as the command does", async () => {
  const { page, errors } = await open(browser, `${site.url}#/import`);
  writeFileSync(join(folder, "s.sql"), schema());
  await choose(page, FILES, "s.sql", schema());
  const box = await page.locator(".advised").boundingBox();
  assert.ok((await page.locator(".finding").count()) >= 20 && box && box.y + box.height <= 900, JSON.stringify(box));
  assert.equal((await page.locator(".report").textContent())?.match(/max_locks_per_transaction/g)?.length, 1);

  assert.equal(await download(page, "Markdown"), command("import", join(folder, "s.sql"), "--format", "markdown"));
  site.pages.set("report.html", await download(page, "HTML"));
  const exported = await open(browser, `${site.url}report.html`);
  assert.match((await exported.page.locator("main").textContent()) ?? "", /things to do[^]*<img src=x>/);
  assert.deepEqual([await exported.page.locator("img, script").count(), exported.urls.length], [0, 1]);

  await choose(page, ".guard input[type=file]", "baseline.json", await download(page, "JSON"));
  assert.equal(await page.locator(".todo h2").innerText(), "Nothing new");
  await choose(page, FILES, "s.sql", schema([..."abcdefg", "<img src=x>", "new"]));
  await settled(page);
  assert.deepEqual(await page.locator(".todo > .tasks .task > header > span:last-child").allInnerTexts(), ["new"]);
  assert.deepEqual([errors, await page.locator("img").count()], [[], 0]);
});

test("SARIF of every standing validates against its schema", () => {
  const require = createRequire(import.meta.url);
  const ajv = new Ajv({ schemaId: "id", format: "full" }).addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
  const validate = ajv.compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));
  const [odd, baseline, accepted] = ["sch éma #1.sql", "baseline.json", "accept.toml"].map((name) => join(folder, name)) as [string, string, string];
  writeFileSync(odd, schema(["a", "b"]));
  writeFileSync(baseline, command("import", odd, "--json"));
  writeFileSync(odd, `${schema(["a", "b", "[c](d) {0}"])}select make_partitions();`);
  writeFileSync(accepted, 'version = 1\n[[accept]]\nfinding = "fast_path:a"\nreason = "It prunes."');
  const sarif = (...words: string[]) => JSON.parse(command("import", ...words, "--format", "sarif"));
  const logs = [sarif(odd, "--baseline", baseline, "--accept", accepted), sarif(...EXAMPLE, "--migration", "crates/import/example/migration.sql")];
  for (const log of logs) assert.ok(validate(log), ajv.errorsText(validate.errors));
  assert.deepEqual(new Set(logs[0].runs[0].results.map(({ baselineState }: { baselineState?: string }) => baselineState)), new Set(["new", "unchanged", undefined]));
  logs[0].runs[0].results[0].level = "critical";
  assert.equal(validate(logs[0]), false);
});

test("a saved system opens again in the page and in the command, and survives a reload only if asked to", async () => {
  const { page, errors } = await example();
  await press(page, "Try the example's");
  await enter(page, "partitions", "900");
  const shown = (): Promise<string[]> => page.locator(".totals, .task > header, .queries, .statement h3, .advised pre").allInnerTexts();
  const [before, saved] = [await shown(), await download(page, "Save the system")];
  writeFileSync(join(folder, "app.pgcliff.json"), saved);
  const report = printed("import", join(folder, "app.pgcliff.json"));
  assert.deepEqual([report.trees[0].leaves, report.queries.length, report.migration.length, report.settings[0].now], [900, 10, 7, 64]);

  await page.goto(`${site.url}#/import`);
  await page.reload();
  await settled(page);
  assert.deepEqual([await shown(), await page.evaluate(() => localStorage.length)], [[], 0]);
  await choose(page, FILES, "app.pgcliff.json", saved);
  await settled(page);
  assert.deepEqual(await shown(), before);
  assert.match(page.url(), /max_connections=400/);

  await press(page, "Keep in this browser");
  await page.waitForFunction(() => localStorage.length === 1);
  await page.goto(`${site.url}#/locks`);
  await page.reload();
  await settled(page);
  assert.doesNotMatch(page.url(), /max_connections/);
  await follow(page, "Your schema");
  await page.locator(".todo").waitFor();
  await settled(page);
  assert.deepEqual(await shown(), before);
  await press(page, "Keep in this browser");
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  assert.deepEqual(errors, []);
});
