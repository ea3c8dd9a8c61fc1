// Every page of a synthetic site, of the site of results/, and of each kind of report.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import axe from "axe-core";

import { REPOSITORY, hipsight, launch, pagesIn, scratch, watchedPage } from "./harness.mjs";
import { HOSTILE, bisect, writeTeam } from "./synthetic.mjs";

/** @typedef {import("./harness.mjs").Page} Page */

const PHONE = { width: 390, height: 800 };

const folder = scratch();
writeTeam(folder, { nights: 12, gpus: 12 });
hipsight(folder, "site", "--out", "out/team");
hipsight(folder, "site", "--out", "out/trimmed", "--keep-pages", "2");
hipsight(REPOSITORY, "site", "--out", join(folder, "out/real"));
hipsight(scratch(), "site", "--out", join(folder, "out/empty"));
bisect(scratch(), "--out", join(folder, "out/bisected"));
const profiles = ["base", "other-kernels"].map((side) => join(REPOSITORY, `tests/data/profiles/torch-${side}.json.gz`));
const reports = {
  explained: profiles,
  one: ["a-11"],
  two: ["a-4", "a-11"],
  series: ["a-0", "a-4", "a-8"],
  hostile: ["imported", `../${HOSTILE}`],
};
for (const [name, runs] of Object.entries(reports)) {
  hipsight(folder, "report", ...runs, "--ticket", "GPU-12", "-o", `out/reports/${name}.html`);
}

const home = pathToFileURL(join(folder, "out/")).href;
const pages = pagesIn(join(folder, "out"));
/** The first and the last page of each folder, and all those that are one of a kind. */
const samples = pages.filter((path, index) => {
  const isInside = [-1, 1].every((side) => dirname(pages[index + side] ?? "") === dirname(path));
  return !/^(trimmed|empty)\//.test(path) && (path.split("/").length === 2 || !isInside);
});
/** axe is slow, and sees the same markup in two runs' pages. So it gets one of each folder. */
const audited = samples.filter((path, index) => {
  const isRepeated = path.split("/").length > 2 && dirname(samples[index + 1] ?? "") === dirname(path);
  return !isRepeated && !/^bisected\/(?!index|bisections)/.test(path);
});
const browser = await launch();
after(() => browser.close());

/**
 * Opens every fold, and says by how much the page is wider than its window.
 * @param {Page} page
 */
function overflow(page) {
  return page.evaluate(() => {
    for (const fold of document.querySelectorAll("details")) fold.open = true;
    return document.documentElement.scrollWidth - document.documentElement.clientWidth;
  });
}

/**
 * Visits `paths` at a phone's width, and returns all that is wrong with them.
 * @param {string[]} paths
 * @param {boolean} javaScriptEnabled
 */
async function crawl(paths, javaScriptEnabled) {
  const { page, faults } = await watchedPage(browser, home, { javaScriptEnabled, viewport: PHONE });
  /** @type {Map<string, {links: string[], ids: string[]}>} */
  const visited = new Map();
  for (const path of paths) {
    await page.goto(home + path);
    if (javaScriptEnabled && (await page.locator("#picker").count()) > 0) {
      await page.waitForSelector("#comparison h2");
    }
    if ((await overflow(page)) > 0) faults.push(`${path} scrolls sideways`);
    const found = await page.evaluate(() => ({
      links: [...document.querySelectorAll("[href], [src]")].map((element) => {
        return new URL(element.getAttribute("href") ?? element.getAttribute("src") ?? "", location.href).href;
      }),
      ids: [...document.querySelectorAll("[id]")].map((element) => element.id),
      heading: document.querySelector("h1")?.innerText,
    }));
    if (!found.heading) faults.push(`${path} has no heading`);
    if (new Set(found.ids).size < found.ids.length) faults.push(`${path} uses an id twice`);
    visited.set(home + path, found);
  }
  for (const [from, { links }] of visited) {
    for (const link of links.filter((link) => !/^(https?|data):/.test(link))) {
      const [file, anchor] = link.split("#");
      const exists = file.startsWith(home) && existsSync(fileURLToPath(file));
      // The picker's address names two runs, and no anchor.
      const lands = !anchor || anchor.includes("=") || (visited.get(file)?.ids.includes(anchor) ?? true);
      if (!exists || !lands) faults.push(`${from} has a broken link to ${link}`);
    }
  }
  await page.close();
  return faults;
}

/**
 * axe's serious and critical findings.
 * @param {string[]} paths
 * @param {import("playwright-core").BrowserContextOptions} options
 */
async function audit(paths, options) {
  const { page, faults } = await watchedPage(browser, home, options);
  // axe would fetch the stylesheet, which a file may not, for rules that are not serious.
  const run = `axe.run({ preload: false, resultTypes: ["violations"] })`;
  for (const path of paths) {
    await page.goto(home + path);
    // The rows of a table are alike, and axe takes seconds over hundreds of them.
    await page.evaluate(() => document.querySelectorAll("tr:nth-child(n + 9)").forEach((row) => row.remove()));
    await page.evaluate(axe.source);
    const { violations } = /** @type {axe.AxeResults} */ (await page.evaluate(run));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    faults.push(...serious.map(({ id, nodes }) => `${path}: ${id}: ${nodes[0].html.slice(0, 200)}`));
  }
  await page.close();
  return faults;
}

test("with scripts, no page has a broken link, an error, a request or a sideways scroll", async () => {
  assert.ok(pages.length > 100);
  // These reports are the same in the site that has all its pages.
  assert.deepEqual(await crawl(pages.filter((path) => !path.startsWith("trimmed/problems/")), true), []);
});

test("without scripts, nor has any kind of page", async () => {
  assert.deepEqual(await crawl(samples, false), []);
});

test("axe finds nothing serious in the light, on a desktop", async () => {
  assert.deepEqual(await audit(audited, { colorScheme: "light" }), []);
});

test("axe finds nothing serious in the dark, on a phone", async () => {
  assert.deepEqual(await audit(audited, { colorScheme: "dark", viewport: PHONE }), []);
});

test("each of these checks fails on a page that has its fault", async () => {
  const body = `<a href="gone.html">a</a><a href="#nowhere">b</a><p style="width: 500px">c</p>
    <img src="http://127.0.0.1:1/remote.png"><script>undefinedName</script>`;
  writeFileSync(join(folder, "out/faulty.html"), body);
  const faults = [...(await crawl(["faulty.html"], true)), ...(await audit(["faulty.html"], {}))].join("\n");
  for (const fault of ["gone.html", "#nowhere", "sideways", "asks for", "undefinedName", "image-alt"]) {
    assert.ok(faults.includes(fault), `${fault} is not among:\n${faults}`);
  }
});
