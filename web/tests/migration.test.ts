/** A user's migration: its statements, their safer scripts, and the console. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { choose, command, follow, launch, open, press, serve, settled } from "./support.ts";

const [site, browser] = await Promise.all([serve(), launch()]);
after(() => browser.close().then(site.close));

const SCHEMA = `create table "<b>users</b>" (id int primary key, name text);`;
const BUILD_INDEX = `create index on "<b>users</b>" (name);`;

test("the example's migration has the command's verdicts and scripts, and opens the lab", async () => {
  const { page, errors } = await open(browser, `${site.url}#/import`, { permissions: ["clipboard-read", "clipboard-write"] });
  await press(page, "Try an example");
  await press(page, "Try the example's");
  const example = ["crates/import/example/schema.sql.gz", "--queries", "crates/import/example/queries.sql", "--migration", "crates/import/example/migration.sql"];
  const { migration } = JSON.parse(command("import", ...example, "--now", "2026-12-25 12:00", "--set", "max_connections=400", "--json"));
  const statements = page.locator(".migration .statement");
  assert.equal(await statements.count(), migration.length);
  for (const [place, { severity, why }] of migration.entries()) {
    assert.equal(await statements.nth(place).locator(".severity").innerText(), severity);
    assert.ok((await statements.nth(place).locator("dd").allInnerTexts()).join(" ").startsWith(why));
  }
  await statements.first().getByText("The safer statements").click();
  await statements.first().getByRole("button", { name: "Copy the script" }).click();
  await statements.first().getByText("Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), migration[0].safer_sql);
  await statements.first().getByRole("link", { name: "Watch its lock queue" }).click();
  await settled(page);
  assert.match(page.url(), /#\/blocking\?.*partitions=731/);
  assert.deepEqual(errors, []);
});

test("following the advice clears the finding, a bad file loses nothing, and names stay text", async () => {
  const { page, errors } = await open(browser, `${site.url}#/import`);
  await choose(page, ".drop input[multiple]", "schema.sql", SCHEMA);
  await choose(page, ".migration input[type=file]", "V2__index.sql", BUILD_INDEX);
  const card = page.locator(".migration");
  assert.match(await card.innerText(), /Flyway[^]*warning[^]*blocks writes on <b>users<\/b> \(SHARE\)/);
  assert.equal(await page.locator(".gist").getByText("See the migration's statement at V2__index.sql:1").count(), 1);

  const safer = (await card.locator(".safer pre").textContent()) ?? "";
  await card.getByText("Paste a migration instead").click();
  await page.getByLabel("Migration to judge").fill(safer);
  await press(page, "Judge this migration");
  assert.deepEqual(await card.locator(".severity").allInnerTexts(), ["ok"]);
  assert.equal(await page.getByText("See the migration's statement").count(), 0);

  await choose(page, ".migration input[type=file]", "cut.sql", "alter table t add note text default 'x");
  assert.match(await card.getByRole("alert").innerText(), /cut\.sql: the text is cut off/);
  assert.equal(await page.getByLabel("Migration to judge").inputValue(), safer);
  await press(page, "Forget it");
  assert.match(await card.innerText(), /Your next migration/);
  assert.deepEqual(errors, []);
});

test("the console says what a statement blocks, and keeps a transaction's locks from run to run", async () => {
  const { page } = await open(browser, `${site.url}#/import`);
  await choose(page, ".drop input[multiple]", "schema.sql", SCHEMA);
  await follow(page, "Console");
  const run = async (sql: string): Promise<string> => {
    await page.getByLabel("SQL", { exact: true }).fill(sql);
    await press(page, "Run");
    return page.locator(".impact").first().innerText();
  };
  assert.match(await run(`begin; ${BUILD_INDEX}`), /warning[^]*blocks writes[^]*CONCURRENTLY/);
  assert.match(await run(`update "<b>users</b>" set name = 'a'`), /Its transaction has blocked writes/);
});
