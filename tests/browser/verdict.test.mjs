// Holds the picker's verdicts (static/verdict.js) to those of `hipsight diff`, on seeded runs.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { hipsight, launch, scratch, watchedPage } from "./harness.mjs";
import { seeded } from "./synthetic.mjs";

/** @typedef {Record<string, string | number | number[] | null>} Row */

const RUNS = 40;
const VERDICTS = "added broken failing fixed improved inconclusive regressed removed skipped unchanged";

/**
 * Runs differ in their size, rounds, noise and drift. A few results in each have moved, have a wild
 * or a zero round, are in another unit, failed, were skipped or are missing.
 * @param {number} index
 */
function bundle(index) {
  const random = seeded(index + 1);
  /** @type {<T>(choices: T[]) => T} */
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  /** @param {number} size */
  const noise = (size) => Math.exp(size * 2 * (random() + random() + random() - 1.5));
  const [count, rounds] = [pick([5, 60, 60, 60]), pick([2, 3, 4, 5, 7, 7, 7, 7, 20])];
  const [drift, movers] = [pick([0, 0, 0.01, 0.08]), pick([0.03, 0.3])];

  /** @param {number} n */
  const result = (n) => {
    const head = { suite: "s", name: "case", params: { n }, status: "ok" };
    if (n % 10 === 0 || random() < 0.04) {
      const status = pick(["ok", "failed", "failed", "skipped"]);
      return { ...head, status, reason: status === "ok" ? undefined : `run ${index}` };
    }
    const level = n * noise(drift) * (random() < movers ? pick([0.5, 0.95, 1.03, 1.06, 1.2]) : 1);
    const round = () => {
      const middle = level * noise([0, 0.002, 0.01, 0.05][n % 4]) * (random() < 0.02 ? pick([0, 0.4, 3, 3]) : 1);
      return Array.from({ length: n === 2 ? 1000 : 1 + (n % 3) }, () => middle * noise(0.002));
    };
    const [unit, better] = n % 3 === 0 ? ["GB/s", "higher"] : [random() < 0.02 ? "ms" : "us", "lower"];
    return { ...head, unit, better, rounds: Array.from({ length: rounds }, round) };
  };
  return {
    schema: 1,
    id: `run-${index}`,
    source: { kind: "measured" },
    experiment: index % 4 < 2 ? { id: `pair-${index >> 2}`, index: index % 4, variant: `v${index}` } : undefined,
    results: Array.from({ length: count }, (_, n) => result(n)).filter(() => random() > 0.03),
  };
}

/**
 * Two libraries work Student's t out differently, so numbers may differ in their last digits.
 * @param {unknown} a
 * @param {unknown} b
 * @returns {boolean}
 */
function agree(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) return a.every((value, index) => agree(value, b[index]));
  if (typeof a === "number" && typeof b === "number") return Math.abs(a - b) <= 1e-6 * (1 + Math.abs(a));
  return a === b;
}

const browser = await launch();
after(() => browser.close());

for (const smallestChange of ["2%", "5%"]) {
  test(`the picker gives the rows of hipsight diff, where ${smallestChange} matters`, async () => {
    const folder = scratch();
    mkdirSync(join(folder, "results"));
    writeFileSync(join(folder, "hipsight.toml"), `smallest_change = "${smallestChange}"`);
    for (let index = 0; index < RUNS; index++) {
      writeFileSync(join(folder, `results/${index}.json`), JSON.stringify(bundle(index)));
    }
    hipsight(folder, "site");
    const home = pathToFileURL(join(folder, "site/")).href;
    const { page, faults } = await watchedPage(browser, home);

    const seen = new Set();
    for (let b = 1; b < RUNS; b++) {
      const diff = hipsight(folder, "diff", `results/${b - 1}.json`, `results/${b}.json`, "--format", "json");
      /** @type {Row[]} */
      const expected = JSON.parse(diff).rows;
      await page.goto(`${home}compare.html#a=run-${b - 1}&b=run-${b}`);
      await page.waitForSelector(`#comparison a[href="runs/run-${b}.html"]`);
      const shown = await page.locator("#comparison td .tag").allTextContents();
      assert.deepEqual(shown.sort(), expected.map((row) => row.verdict).sort());

      const pair = `Promise.all(["run-${b - 1}", "run-${b}"].map(load))`;
      const rows = /** @type {Row[]} */ (await page.evaluate(`${pair}.then(([a, b]) => rowsOf(a, b))`));
      for (const wanted of expected) {
        const row = rows.find(({ id, statistic }) => id === wanted.id && statistic === wanted.statistic);
        const same = Object.keys(wanted).every((key) => agree(wanted[key], row?.[key]));
        assert.ok(same, `run ${b}:\ndiff   ${JSON.stringify(wanted)}\npicker ${JSON.stringify(row)}`);
        seen.add(wanted.verdict);
      }
    }
    assert.equal([...seen].sort().join(" "), VERDICTS);
    assert.deepEqual(faults, []);
  });
}
