// The three commonest ways to a ticket, from the first page to the file that is attached.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { REPOSITORY, hipsight, launch, scratch, serve, watchedPage } from "./harness.mjs";
import { bisect, writeTeam } from "./synthetic.mjs";

/** @typedef {import("./harness.mjs").Page} Page */

const PHONE = { viewport: { width: 390, height: 800 } };
const browser = await launch();
after(() => browser.close());

/**
 * Opens a copy of `file` alone in a folder, as the reader of a ticket does. It must ask for nothing else.
 * @param {string} file
 */
async function openAttached(file) {
  const folder = scratch();
  copyFileSync(file, join(folder, "attached.html"));
  const address = pathToFileURL(join(folder, "attached.html")).href;
  const { page, faults } = await watchedPage(browser, address, { ...PHONE, javaScriptEnabled: false });
  await page.goto(address);
  assert.deepEqual(faults, []);
  return { page, diff: JSON.parse(hipsight(folder, "diff", "attached.html", "--format", "json")) };
}

/**
 * The text of the page's answer, which must begin on the first screen.
 * @param {Page} page
 */
async function answerOn(page) {
  const box = await page.locator(".answer > p").first().boundingBox();
  assert.ok(box && box.y + box.height < PHONE.viewport.height, `${page.url()}: ${JSON.stringify(box)}`);
  return page.locator(".answer").first().innerText();
}

/**
 * The path of the file that a link saves.
 * @param {Page} page
 * @param {string} name
 */
async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
  return download.path();
}

test("two pasted logs become a report that leads with their figures", async () => {
  const folder = scratch();
  const logs = ["old", "new"].map((side) => join(REPOSITORY, `tests/import/pastes/llama_load_mode_${side}.txt`));
  const summary = hipsight(folder, "report", ...logs, "-o", "report.html");
  const { page, diff } = await openAttached(join(folder, "report.html"));
  const figures = /falls by 50%, from 1,000 tokens\/s in llama_load_mode_old.txt to 500 tokens\/s in llama_load_mode_new.txt/;
  for (const text of [summary, diff.headline, await answerOn(page)]) {
    assert.match(text, figures);
    assert.match(text, /one run each.*To be sure/s);
  }
  assert.match(await page.locator("h1").innerText(), /^llama-bench pp512 may have regressed/);
  assert.match(await page.locator(".proof svg").first().innerHTML(), />1,000<.*>500</s);
});

test("a problem's card leads to its report, which saves itself and its reproducer", async () => {
  const folder = scratch();
  writeTeam(folder, { nights: 12, gpus: 0 });
  hipsight(folder, "site", "--keep-pages", "0");
  const home = await serve(join(folder, "site"), "/gpu/");
  const { page, faults } = await watchedPage(browser, home, PHONE);
  await page.goto(`${home}index.html`);
  const card = page.locator(".event", { hasText: "regressed" });
  const sentence = await card.locator(".sentence").innerText();
  await card.getByRole("link", { name: "The report for a ticket" }).click();
  assert.ok((await answerOn(page)).startsWith(sentence));

  const { page: attached, diff } = await openAttached(await saved(page, "save it"));
  assert.deepEqual(faults, []);
  assert.deepEqual([diff.baseline.id, diff.candidate.id], ["a-4", "a-6"]);
  const text = await attached.locator("main").innerText();
  for (const part of [sentence, "runtime.version", "GPU-12", "hipsight run --rocm", "hipsight bisect", "[[accept]]"]) {
    assert.ok(text.includes(part), `${part} is not in:\n${text}`);
  }
  assert.equal(await attached.locator(".proof svg").isVisible(), true);
  const id = await attached.locator(".byline code").innerText();
  const summary = hipsight(folder, "report", "--problem", id, "-o", `${id}.html`);
  assert.equal(await attached.locator("#summary pre").textContent(), summary);
  assert.match(readFileSync(await saved(attached, "reproducer.hip"), "utf8"), /#include <hip\/hip_runtime.h>/);
});

test("a bisection leads the Overview, and its page leads to the report of its last pair", async () => {
  const folder = scratch();
  bisect(folder);
  const home = await serve(join(folder, "site"), "/");
  const { page, faults } = await watchedPage(browser, home, PHONE);
  await page.goto(`${home}index.html`);
  assert.match(await answerOn(page), /^The first bad build is N=7 /);
  await page.getByRole("link", { name: "The whole bisection" }).click();
  assert.match(await answerOn(page), /^The first bad build is N=7 .*50% slower/s);
  const states = await page.locator(".builds b").allTextContents();
  assert.match(states.join(), /^good,.*untried,.*good,skipped,first bad,.*bad$/);

  await page.getByRole("link", { name: "The report for a ticket" }).click();
  const { page: attached, diff } = await openAttached(await saved(page, "save it"));
  assert.deepEqual(faults, []);
  assert.match(diff.headline, /50% slower.* with N=7 than with N=5/);
  assert.match(await answerOn(attached), /50% slower/);
  assert.match(readFileSync(await saved(attached, "reproducer.sh"), "utf8"), /N=5.*N=7/s);
});
