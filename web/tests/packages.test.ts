/** The tarball and the single file, away from the checkout. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { command, launch, open, serve, settled } from "./support.ts";

const [folder, browser] = [mkdtempSync(join(tmpdir(), "pgcliff-")), await launch()];
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));
const inFolder = (program: string, ...words: string[]): string => execFileSync(program, words, { cwd: folder, encoding: "utf8" });

test("the tarball gives the command's JSON in Node and in a Vite page, with types", async (context) => {
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  inFolder("npm", "install", "--offline", "--no-audit", resolve("target/package", readdirSync("target/package").find((name) => name.endsWith(".tgz")) ?? ""));
  const [links, sql] = [["upserts?depth=4", "restore", "allocator", "splits?rows=200000", "splits?rows=1e9"], "crates/import/tests/fixtures/partitions.sql"];
  const text = JSON.stringify(readFileSync(sql, "utf8"));
  const source = `import { compare, run, importFolder, importSchema, map, report, save, trace, upgrade } from "pgcliff";
    const options = { queries: "select * from orders", now: "2026-01-01", partitions: { orders: 40 } };
    export const results = [...${JSON.stringify(links)}.map((link) => run(link)), importSchema([["${sql}", ${text}]]), importSchema(${text}).counts,
      importFolder({ "1.up.sql": ${text}, "1.down.sql": "drop table orders cascade" }, options).queries[0]?.metrics,
      map("?map_y=depth").cells, compare(${text}, { designs: ["none", "hash=id:4"], table: "orders" }), upgrade(${text}, { from: 15 }).steps, report(${text}, "markdown", { baseline: importSchema(${text}) }).split("\\n")[0],
      importSchema(save(${text}, options)).queries[0]?.metrics, trace(${text})];\n`;
  const printed = (...words: string[]) => JSON.parse(command(...words, "--json"));
  // Bare text has no file name.
  const unnamed = (...words: string[]) => JSON.parse(command(...words, "--json").replaceAll(`"${sql}"`, '""'));
  writeFileSync(join(folder, "queries.sql"), "select * from orders");
  const judged = printed("import", sql, "--queries", join(folder, "queries.sql"), "--now", "2026-01-01", "--partitions", "orders=40");
  const imported = printed("import", sql);
  const expected: unknown[] = [...links.map((link) => printed("run", link)), imported, imported.counts, judged.queries[0].metrics,
    printed("map", "?map_y=depth").cells, unnamed("compare", sql, "--table", "orders", "--design", "none", "--design", "hash=id:4"),
    printed("upgrade", sql, "--from", "15").steps, "## pgcliff report", judged.queries[0].metrics, unnamed("trace", sql)];
  writeFileSync(join(folder, "node.js"), `${source}console.log(JSON.stringify(results));`);
  assert.deepEqual(JSON.parse(inFolder("node", "node.js")), expected);

  writeFileSync(join(folder, "main.ts"), `${source}import "pgcliff/element";\n// @ts-expect-error The types are real.\nrun(4 > 5 || "locks");\ndocument.body.dataset.results = JSON.stringify(results);`);
  inFolder(resolve("node_modules/.bin/tsc"), "main.ts", "--noEmit", "--strict", "--module", "preserve", "--target", "es2022");
  assert.doesNotMatch(readFileSync(join(folder, "node_modules/pgcliff/core.d.ts"), "utf8"), /\bany\b/);
  writeFileSync(join(folder, "index.html"), '<script type="module" src="main.ts"></script><pg-cliff src="upserts?depth=4"></pg-cliff>');
  inFolder(resolve("node_modules/.bin/vite"), "build", "--base", "./", "--logLevel", "error");
  const site = await serve(join(folder, "dist"));
  context.after(site.close);
  const { page } = await open(browser, site.url);
  await page.frameLocator("iframe").getByText("20 catalog scans").waitFor();
  assert.equal(JSON.stringify((JSON.parse(await page.locator("body").getAttribute("data-results") ?? "") as unknown[]).slice(0, -1)), JSON.stringify(expected.slice(0, -1)));
});

test("the single file runs a lab and imports a schema, from disk and offline", async () => {
  copyFileSync("dist/pgcliff.html", join(folder, "alone.html"));
  const { page, errors, urls } = await open(browser, `${pathToFileURL(join(folder, "alone.html"))}#/upserts?depth=4`, { offline: true });
  await page.getByText("20 catalog scans").waitFor();
  await page.getByRole("link", { name: "Your schema" }).click();
  await page.locator(".drop input[multiple]").setInputFiles("crates/import/tests/fixtures/partitions.sql");
  await settled(page);
  assert.deepEqual(await page.locator(".trees tbody th").allInnerTexts(), ["orders", "lines", "empty"]);
  await page.getByRole("link", { name: "Compare", exact: true }).click();
  await page.locator(".designs").waitFor();
  assert.deepEqual([errors, urls.filter((url) => url.startsWith("http"))], [[], []]);
});
