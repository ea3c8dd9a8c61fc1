// The site's filter, and the grid of a fleet.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";

import { hipsight, launch, pagesIn, scratch, serve, watchedPage } from "./harness.mjs";
import { writeTeam } from "./synthetic.mjs";

const folder = scratch();
writeTeam(folder, { nights: 12 });
hipsight(folder, "site", "--keep-pages", "0");
const home = await serve(join(folder, "site"), "/");
const browser = await launch();
const { page, faults } = await watchedPage(browser, home);
afterEach(() => assert.deepEqual(faults.splice(0), []));
after(() => browser.close());

test("the filter finds words in any order, however they are typed", async () => {
  await page.goto(`${home}devices.html`);
  const rows = page.locator("tbody tr:visible");
  for (const words of ["latency pageable 4 KiB", "4kib PAGEABLE bandwidth", "host to device, pageable (4 KiB)"]) {
    await page.getByRole("searchbox").fill(words);
    const titles = await rows.locator("td:first-child").allTextContents();
    const found = titles.some((title) => title.startsWith("Pageable host-to-device bandwidth (4 KiB)"));
    assert.equal(found, !words.includes("latency"), words);
    assert.ok(titles.every((title) => title.includes("Pageable")), words);
  }
});

test("the filter says when nothing matches", async () => {
  await page.goto(`${home}index.html`);
  const notice = page.getByText("Nothing on this page matches “no such thing”.");
  await page.getByRole("searchbox").fill("no such thing");
  assert.equal(await notice.isVisible(), true);
  assert.equal(await page.locator("table:visible").count(), 0);
  await page.getByRole("searchbox").fill("launch");
  assert.equal(await notice.isVisible(), false);
});

test("the grid of a fleet shows all eight GPUs of a host on a phone", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`${home}fleet.html`);
  const box = await page.locator(".grid tbody tr").first().locator(".tile").nth(7).boundingBox();
  assert.ok(box && box.x + box.width <= 390);
});

test("on a phone, no table hides a figure or a name", async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  const versions = pagesIn(join(folder, "site")).filter((path) => path.startsWith("versions/"));
  for (const path of ["index.html", "fleet.html", "devices.html", ...versions]) {
    await page.goto(home + path);
    await page.evaluate(() => document.querySelectorAll("details").forEach((fold) => (fold.open = true)));
    // A table is laid out anew within two frames of being shown.
    const hidden = await page.evaluate(async () => {
      for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
      const wide = [...document.querySelectorAll(".table")].filter((frame) => frame.scrollWidth > frame.clientWidth);
      return wide.map((frame) => frame.querySelector("thead")?.textContent);
    });
    assert.deepEqual(hidden, [], path);
  }
});
