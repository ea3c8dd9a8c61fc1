// The report on paper and on a phone.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { REPOSITORY, hipsight, launch, scratch, watchedPage } from "./harness.mjs";
import { writeTeam } from "./synthetic.mjs";

const folder = scratch();
writeTeam(folder, { nights: 12, gpus: 0 });
const home = pathToFileURL(join(folder, "/")).href;
const planted = ["latest", "--results", join(REPOSITORY, "tests/browser/planted")];
hipsight(folder, "report", ...planted, "-o", "planted.html");
const browser = await launch();
after(() => browser.close());

/**
 * The most sheets that a page prints on, of A4 and of Letter.
 * @param {string} path
 */
async function sheets(path) {
  const { page, faults } = await watchedPage(browser, home);
  await page.goto(home + path);
  const counts = [];
  for (const format of ["A4", "Letter"]) {
    counts.push((await page.pdf({ format })).toString("latin1").match(/\/Type \/Page\b/g)?.length ?? NaN);
  }
  assert.deepEqual(faults, []);
  await page.close();
  return Math.max(...counts);
}

test("the report of a real planted regression prints on at most four pages, in order", async () => {
  assert.ok((await sheets("planted.html")) <= 4);
  const { page } = await watchedPage(browser, home);
  await page.goto(`${home}planted.html`);
  await page.emulateMedia({ media: "print" });
  assert.match(await page.locator(".answer").innerText(), /^Graph launch \(graph_3\) is .* with SLOW_PERCENT=10/);
  const headings = await page.locator("h2:visible").allTextContents();
  assert.deepEqual(headings, ["What changed", "The measurements", "To reproduce", "The machine"]);
  assert.match(await page.locator(".facts").innerText(), /H100.*CUDA 13.*Driver\s+\d.*Kernel\s+\d/s);
});

test("so do the reports of one run, of a series, and of two devices that differ in everything", async () => {
  const results = join(REPOSITORY, "results");
  const stored = readdirSync(results).filter((name) => name.endsWith(".json")).map((name) => join(results, name));
  const [h100, simulated] = ["h100", "gfx942"].map((device) => stored.findLast((path) => path.includes(device)) ?? "");
  const nights = Array.from({ length: 12 }, (_, night) => `a-${night}`);
  for (const runs of [[h100], nights, [h100, simulated]]) {
    hipsight(folder, "report", ...runs, "-o", "other.html");
    const count = await sheets("other.html");
    assert.ok(count <= 4, `${runs} print on ${count} pages`);
  }
});

test("the count of pages sees a long page", async () => {
  hipsight(folder, "report", ...planted, "-o", "long.html", "--note", "A line.\n".repeat(300));
  assert.ok((await sheets("long.html")) > 4);
});

test("the link in the report saves the reproducer", async () => {
  hipsight(folder, "report", ...planted, "-o", "saved.html", "--reproducer", "slow.hip");
  const { page } = await watchedPage(browser, home);
  await page.goto(`${home}saved.html`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "slow.hip" }).click()]);
  assert.equal(readFileSync(await download.path(), "utf8"), readFileSync(join(folder, "slow.hip"), "utf8"));
});

test("on a phone, every comparison shows both values and the verdict without scrolling", async () => {
  hipsight(folder, "site");
  const { page } = await watchedPage(browser, home, { viewport: { width: 390, height: 800 } });
  for (const path of ["planted.html", "site/diffs/a-6.html", "site/experiments/queues.html", "site/compare.html#a=a-5&b=a-6"]) {
    await page.goto(home + path);
    const row = page.locator("tbody tr", { hasText: "regressed" }).first();
    await row.waitFor();
    const ends = await row.locator("td, .tag").evaluateAll((parts) => parts.map((part) => part.getBoundingClientRect().right));
    assert.ok(ends.length >= 6 && ends.every((end) => end > 0 && end <= 390), `${path}: ${ends}`);
  }
});
