/** Folders of migrations, gaps, growth and runs on PGlite. */
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { choose, command, enter, launch, open, press, serve, settled, unfold } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => browser.close().then(site.close));

const PARENT = "create table hit (id bigint primary key, page int) partition by hash (id);\ncreate index on hit (page);\n";
const LOOP = `do $$ begin for n in 0..299 loop
  execute format('create table hit_%s partition of hit for values with (modulus 300, remainder %s)', n, n);
end loop; end $$;\n`;
const FILES = ".drop input[multiple]";

function folder(files: Record<string, string>): string {
  const root = join(mkdtempSync(join(tmpdir(), "pgcliff-")), "db");
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

const totals = (page: Page): Promise<string[]> => page.locator(".totals dd").allInnerTexts();

const FOLDERS: Record<string, Record<string, string>> = {
  Flyway: { "V1__a.sql": PARENT, "V1.1__b.sql": "alter table hit add a int;", "more/V10__d.sql": "create index on hit (b);", "V2__c.sql": "alter table hit rename a to b;", "V3__empty.sql": "" },
  Diesel: { "2024-01-01-000000_a/up.sql": PARENT, "2024-01-01-000000_a/down.sql": "drop table hit;", "README.md": "# Migrations" },
  goose: { "10_b.sql": "-- +goose Up\ncreate index on hit (id, page)\n-- +goose StatementEnd\n-- +goose Down\ndrop table hit;", "9_a.sql": `-- +goose Up\n${PARENT}`, "11_c.go": "" },
  psql: { "main.sql": "\\set name hit\n\\ir parts/table.sql\n\\if false\ndrop table :name;\n\\endif\nbegin; create table lost ();", "parts/table.sql": PARENT },
  pg_partman: { "1.sql": "create table t (id int) partition by range (id); select partman.create_parent('public.t', 'id', '10');", "2.sql": "" },
};

test("a folder, picked or dropped, gives what the command gives", async () => {
  const { page, errors } = await open(browser, `${site.url}#/import`);
  const session = await page.context().newCDPSession(page);
  const drop = async (root: string): Promise<void> => {
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      await session.send("Input.dispatchDragEvent", { type, x: 700, y: 200, data: { items: [], files: [root], dragOperationsMask: 1 } });
    }
  };
  for (const give of [(root: string) => page.locator("input[webkitdirectory]").setInputFiles(root), drop]) {
    for (const [tool, files] of Object.entries(FOLDERS)) {
      const root = folder(files);
      await choose(page, FILES, "other.sql", "create table other ();");
      await give(root);
      await page.getByText("The report on the folder db").waitFor();
      await settled(page);
      const report = JSON.parse(command("import", root, "--json"));
      const { tables, leaf_partitions, indexes, constraints } = report.counts;
      assert.deepEqual(await totals(page), [tables, leaf_partitions, indexes, constraints].map(String), tool);
      const ran = report.files.length > 1 ? report.files.map((file: string) => file.slice(dirname(root).length + 1)) : [];
      assert.deepEqual(await page.locator(".files li").allTextContents(), ran, tool);
      assert.equal(await page.locator(".gaps li").count(), report.gaps.length, tool);
    }
  }
  assert.deepEqual(errors, []);
});

test("a gap comes first, and a run on PGlite closes it and places each error", async () => {
  const { page } = await open(browser, `${site.url}#/import`);
  await choose(page, FILES, "loop.sql", `${PARENT}${LOOP}begin;\ngrant all on hit to nobody_here;\ncreate index on hit (id, page);\ncommit;`);
  assert.match(await page.locator(".gaps").innerText(), /Incomplete[^]*loop.sql line 3.*DO block/);
  await press(page, "Run the files on PGlite");
  await press(page, "Cancel");
  assert.deepEqual((await totals(page)).slice(0, 2), ["1", "0"]);
  await press(page, "Run the files on PGlite");
  await page.getByText("The files were run on PGlite").waitFor({ timeout: 120_000 });
  assert.deepEqual((await totals(page)).slice(0, 3), ["301", "300", "903"]);
  assert.equal(await page.locator(".gaps").count(), 0);
  assert.match(await page.locator(".places").innerText(), /loop.sql line 7.*PGlite refused this.*nobody_here/);
});

test("the slider grows the real table, and the labs open on that size", async () => {
  const { page } = await open(browser, `${site.url}#/import`);
  await choose(page, FILES, "empty.sql", PARENT);
  assert.match(await page.locator(".milestones").innerText(), /\d+\s+critical/);
  await enter(page, "partitions", "700");
  assert.deepEqual((await totals(page)).slice(0, 3), ["701", "700", "1,402"]);
  await unfold(page);
  await page.getByRole("link", { name: "Open the locks lab" }).first().click();
  await settled(page);
  assert.match(await page.locator("main").innerText(), /hit as imported[^]*2,103 relation locks/);
  await page.goBack();
  await press(page, "As imported");
  assert.equal((await totals(page))[1], "0");
});

test("a dump's version is taken unless the user has chosen one", async () => {
  const { page } = await open(browser, `${site.url}#/import`);
  const version = page.getByLabel("PostgreSQL", { exact: true });
  const dump = (major: number): Promise<void> => choose(page, FILES, "d.sql", `-- Dumped from database version ${major}.1\n${PARENT}`);
  for (const major of [15, 16]) {
    await dump(major);
    assert.equal(await version.inputValue(), String(major));
    assert.equal(await page.locator(".origin").innerText(), `PostgreSQL ${major}, since the dump is from ${major}.1.`);
  }
  await version.selectOption("17");
  await dump(14);
  assert.equal(await page.locator(".origin").innerText(), "PostgreSQL 17, as chosen, though the dump is from 14.1.");
});
