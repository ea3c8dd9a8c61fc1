// Checks that the Compare page shows what `hipsight diff` gives: rows, suspects, warnings and facts.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { REPOSITORY, hipsight, launch, scratch, watchedPage } from "./harness.mjs";
import { seeded } from "./synthetic.mjs";

/** @typedef {Record<string, string | number | boolean | number[] | null>} Row */

const RUNS = 16;

/** What the seeded runs must bring about at least once. */
const COVERED = [
  ..."added broken failing fixed improved inconclusive regressed removed skipped unchanged".split(" "),
  ...["suspect", "confirming round", "units differ", "too few rounds", "different hosts", "different devices"],
  ...["is simulated", "is a partial run", "flagged rounds", "control moved", "did not try", "different methods", "drifts"],
  ...["at one clock", "more than turbo", "host was busier"],
];

/**
 * Runs differ in their size, rounds, noise, drift and machine. A few results in each have moved, have
 * a wild or a zero round, have confirming rounds, another unit or revision, failed or are missing.
 * @param {number} index
 */
function bundle(index) {
  const random = seeded(index + 1);
  /** @type {<T>(choices: T[]) => T} */
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  /** @type {<T>(chance: number, value: T) => T | undefined} */
  const rarely = (chance, value) => (random() < chance ? value : undefined);
  /** @param {number} size */
  const noise = (size) => Math.exp(size * 2 * (random() + random() + random() - 1.5));
  const count = pick([5, 60, 60, 60]);
  const rounds = pick([2, 3, 4, 5, 7, 7, 7, 7, 20]);
  const drift = pick([0, 0, 0.01, 0.08]);
  const movers = pick([0.03, 0.3]);
  const clock = [2.5, 2.5, 2.6, 2.5, 3.2][index % 5];
  const busy = [0, 0.1, 0.6][index % 3];

  /** @param {number} n */
  const result = (n) => {
    const head = { suite: n > 54 ? "host" : "s", name: `case${n % 7}`, params: { n }, status: "ok" };
    if (n % 10 === 0 || random() < 0.04) {
      const status = pick(["ok", "failed", "failed", "skipped"]);
      return { ...head, status, reason: status === "ok" ? undefined : `run ${index}` };
    }
    const otherUnit = n % 3 > 0 ? rarely(0.06, pick(["ms", "cycles"])) : undefined;
    const moved = rarely(movers, pick([0.2, 0.5, 0.95, 1.03, 1.06, 1.2, 4])) ?? 1;
    const level = (n === 13 ? index % 3 : n ** 3) * noise(drift) * moved * (otherUnit === "ms" ? 1e-3 : 1);
    const round = () => {
      const middle = level * noise([0, 0.002, 0.01, 0.05][n % 4]) * (rarely(0.02, pick([0, 0.4, 3, 3])) ?? 1);
      return Array.from({ length: n === 2 ? 1000 : 1 + (n % 3) }, () => middle * noise(0.002));
    };
    const confirming = n % 5 === 2 ? pick([4, 7, 12, 21]) : 0;
    /** @param {number} length */
    const clocks = (length) => Array.from({ length: n % 4 === 1 || n === 2 ? length : 0 }, () => clock + pick([0, 0, 0.1, 0.2]));
    const shared = Array.from({ length: rounds }, (_, round) => ({ round, kind: "disturbed", detail: "slow" }));
    return {
      ...head,
      ...(n % 3 === 0 ? { unit: "GB/s", better: "higher" } : { unit: otherUnit ?? "us", better: "lower" }),
      revision: rarely(0.005, 2),
      flags: rarely(0.005, [{ round: 0, kind: "throttled", detail: "hot" }]) ?? shared.filter(() => n % 4 === 1 && random() < busy),
      rounds: Array.from({ length: rounds }, round),
      confirming_rounds: Array.from({ length: confirming }, round),
      clocks: clocks(rounds),
      confirming_clocks: clocks(confirming),
    };
  };
  return {
    schema: 1,
    id: `run-${index}`,
    host: rarely(0.15, "other") ?? "node",
    source: { kind: rarely(0.1, "simulated") ?? "measured" },
    device: { name: rarely(0.1, "B") ?? "A", pci_address: rarely(0.1, "2") ?? "1" },
    run: { partial: random() < 0.1 },
    environment: {
      ...{ "env.A": rarely(0.3, "1"), "run.wrap": rarely(0.1, "nice"), "env.PATH": `/a:/${index % 3}${":/usr/bin".repeat(9)}` },
      ...{ "reading.undisturbed": `${1 - busy}`, "reading.processor_clock": `${clock} GHz` },
    },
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

/**
 * The text of each row of the page's tables, sorted.
 * @param {import("./harness.mjs").Page} page
 * @param {string} selector
 */
const rowsOn = (page, selector) =>
  page.locator(selector).evaluateAll((rows) =>
    [...new Set(rows.map((row) => [...row.children].map((cell) => cell.textContent).join(" ").replace(/\s+/g, " ").trim()))].sort(),
  );

/**
 * Compares each of `ids` with the one before, and returns all that the Compare page showed.
 * @param {string} folder
 * @param {string[]} ids
 */
async function comparePairs(folder, ids) {
  hipsight(folder, "site");
  const home = pathToFileURL(join(folder, "/")).href;
  const { page, faults } = await watchedPage(browser, home);
  let shown = "";
  for (const [index, b] of ids.slice(1).entries()) {
    const files = [ids[index], b].map((id) => `results/${id}.json`);
    const diff = JSON.parse(hipsight(folder, "diff", ...files, "--format", "json"));
    hipsight(folder, "diff", ...files, "--format", "html", "-o", `${b}.html`);
    await page.goto(`${home}${b}.html`);
    const written = await rowsOn(page, "tbody tr:has(.t .tag)");
    const heads = await page.locator(".sides dd, .finding .tag").allTextContents();
    const facts = await rowsOn(page, "h3 + .table tbody tr");

    await page.goto(`${home}site/compare.html#a=${ids[index]}&b=${b}`);
    await page.waitForSelector(`#comparison a[href="runs/${b}.html"]`);
    assert.deepEqual(await rowsOn(page, "tbody tr:has(.t .tag)"), written);
    assert.deepEqual(await page.locator(".sides dd, .finding .tag").allTextContents(), heads);
    assert.deepEqual(await rowsOn(page, "#differences tbody tr"), facts);
    assert.deepEqual(await page.locator("#comparison .notice").allTextContents(), diff.warnings);
    const claims = (await page.locator("#answer").innerText()).match(/No result is found|missed a slowdown of \S+|\d+ results? could not/g);
    for (const claim of claims ?? []) assert.ok(diff.headline.includes(claim), `${claim}: ${diff.headline}`);

    const pair = `Promise.all(${JSON.stringify([ids[index], b])}.map(load))`;
    const rows = /** @type {Row[]} */ (await page.evaluate(`${pair}.then(([a, b]) => judged(a, b).rows.map((row) => ({ ...row, sides: null })))`));
    for (const wanted of /** @type {Row[]} */ (diff.rows)) {
      const row = rows.find(({ id, statistic }) => id === wanted.id && statistic === wanted.statistic);
      const same = Object.keys(wanted).every((key) => agree(wanted[key], row?.[key]));
      assert.ok(same, `${b}:\ndiff    ${JSON.stringify(wanted)}\nCompare ${JSON.stringify(row)}`);
    }
    shown += [...written, ...diff.warnings].join("\n");
  }
  assert.deepEqual(faults, []);
  return shown;
}

test("Compare equals hipsight diff on seeded runs", async () => {
  let shown = "";
  for (const [part, smallestChange] of ["2%", "5%"].entries()) {
    const folder = scratch();
    mkdirSync(join(folder, "results"));
    writeFileSync(join(folder, "hipsight.toml"), `smallest_change = "${smallestChange}"`);
    const runs = Array.from({ length: RUNS }, (_, index) => bundle(part * RUNS + index));
    for (const run of runs) writeFileSync(join(folder, `results/${run.id}.json`), JSON.stringify(run));
    shown += await comparePairs(folder, runs.map((run) => run.id));
  }
  assert.deepEqual(COVERED.filter((words) => !shown.includes(words)), []);
});

test("Compare equals hipsight diff on a real planted regression, either way round", async () => {
  const folder = scratch();
  cpSync(join(REPOSITORY, "tests/browser/planted"), join(folder, "results"), { recursive: true });
  const [a, b] = readdirSync(join(folder, "results")).filter((name) => name.endsWith(".json")).map((name) => name.slice(0, -5));
  assert.match(await comparePairs(folder, [a, b, a]), /inconclusive suspect/);
});
