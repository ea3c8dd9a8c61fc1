// What scripts add to the pages, served under a prefix and a strict content security policy.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";

import { hipsight, launch, scratch, serve, watchedPage } from "./harness.mjs";
import { HOSTILE, writeTeam } from "./synthetic.mjs";

const folder = scratch();
writeTeam(folder);
hipsight(folder, "site");
const home = await serve(join(folder, "site"), "/some/team/gpu/");
const browser = await launch();
const { page, faults } = await watchedPage(browser, home);
afterEach(() => assert.deepEqual(faults.splice(0), []));
after(() => browser.close());

/** @param {string} words */
const answerHolds = (words) => page.locator("#answer", { hasText: words }).waitFor();

test("the filter keeps the rows that hold every word, and gives the rest back", async () => {
  await page.goto(`${home}index.html`);
  const rows = page.locator("#runs ~ .table tbody tr:visible");
  const atFirst = await rows.count();
  await page.getByRole("searchbox").fill("simulated 6.4");
  assert.equal(await rows.count(), 1);
  await page.getByRole("searchbox").fill("");
  assert.equal(await rows.count(), atFirst);
  await page.locator("#runs ~ .more").click();
  assert.ok((await rows.count()) > atFirst);
});

test("the filter opens a fold that holds a match", async () => {
  await page.goto(`${home}runs/a-3.html`);
  const row = page.locator("tr", { hasText: "h2d_pageable[bytes=4096]" });
  assert.equal(await row.isVisible(), false);
  await page.getByRole("searchbox").fill("h2d_pageable");
  assert.equal(await row.isVisible(), true);
});

test("a column sorts by keyboard, and sizes sort as numbers", async () => {
  await page.goto(`${home}runs/a-3.html`);
  const table = page.locator("table", { hasText: "Pinned, sync" });
  await table.getByRole("button", { name: "Size" }).focus();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  const sizes = await table.locator("td:first-child").allTextContents();
  assert.deepEqual(sizes, ["2 GiB", "256 MiB", "16 MiB", "1 MiB", "64 KiB", "4 KiB"]);
});

test("a chart shows a value on hover", async () => {
  await page.goto(`${home}runs/a-3.html`);
  await page.locator("svg[data-tips]").first().hover();
  await page.locator("svg[data-tips]").first().hover({ position: { x: 200, y: 60 } });
  assert.match(await page.locator(".tip").innerText(), /^[\d.]+ GB\/s · /);
});

test("the picker keeps its choice in the address", async () => {
  await page.goto(`${home}compare.html`);
  await page.getByLabel("Baseline").selectOption("a-17");
  await page.getByLabel("Candidate").selectOption("a-18");
  await answerHolds("slower");
  assert.equal(page.url(), `${home}compare.html#a=a-17&b=a-18`);
  await page.getByRole("button", { name: "Swap" }).click();
  await answerHolds("faster");
  await page.reload();
  await answerHolds("faster");
  assert.equal(await page.getByLabel("Baseline").inputValue(), "a-18");
});

test("the picker loads no run that it does not list", async () => {
  await page.goto(`${home}compare.html#a=../assets/site&b=a-1`);
  await answerHolds("names a run that is not here");
});

test("the picker shows a bundle's text as text", async () => {
  await page.goto(`${home}compare.html`);
  const hostile = await page.locator("option", { hasText: HOSTILE }).first().getAttribute("value");
  await page.getByLabel("Candidate").selectOption(hostile);
  await page.locator("#comparison td", { hasText: HOSTILE }).first().waitFor({ state: "attached" });
  assert.equal(await page.locator("img").count(), 0);
});

test("the picker keeps its filter on Swap", async () => {
  await page.goto(`${home}compare.html#a=a-17&b=a-18`);
  await answerHolds("slower");
  await page.getByRole("searchbox").fill("instantiate");
  await page.getByRole("button", { name: "Swap" }).click();
  await answerHolds("faster");
  const names = await page.locator("#comparison tbody tr:visible td:first-child").allTextContents();
  assert.deepEqual(names.map((name) => name.includes("graph/instantiate")), [true, true, true]);
});

test("the picker puts each run's curve where the axis has its value", async () => {
  await page.goto(`${home}compare.html#a=b-1&b=a-1`);
  const chart = page.locator(".chart:has(.curves)", { hasText: /Host to device/ });
  await chart.waitFor({ state: "attached" });
  await page.getByRole("searchbox").fill("Host to device");
  const peaks = await chart.evaluate((figure) => {
    /** @param {string} selector */
    const boxes = (selector) => [...figure.querySelectorAll(selector)].map((part) => part.getBoundingClientRect());
    const step = Number(figure.querySelectorAll(".end text")[1].textContent);
    const [zero, next] = boxes(".end text").map((box) => (box.top + box.bottom) / 2);
    const tops = ["baseline", "candidate"].map((side) => boxes(`.${side} .s0.w2`)[0].top);
    return tops.map((top) => (step * (zero - top)) / (zero - next));
  });
  // The synthetic GPU A peaks at 53 GB/s, and B at 74% of that.
  assert.ok(Math.abs(peaks[0] - 39.2) < 2.5 && Math.abs(peaks[1] - 53) < 2.5, `${peaks}`);
});

test("the picker puts each run's distribution where the axis has its change", async () => {
  await page.goto(`${home}compare.html#a=a-17&b=a-18`);
  await answerHolds("slower");
  const chart = page.locator(".chart:has(.distributions)", { hasText: "graph/launch_call[graph=graph_5]" });
  await page.getByRole("searchbox").fill("launch_call graph_5");
  const { ticks, medians, note } = await chart.evaluate((figure) => {
    /** @param {Element} part */
    const middle = (part) => (part.getBoundingClientRect().left + part.getBoundingClientRect().right) / 2;
    return {
      ticks: [...figure.querySelectorAll("text")].map((text) => [parseFloat(text.textContent), middle(text)]),
      medians: [...figure.querySelectorAll(".layer .text.w1")].map(middle),
      note: figure.querySelector("small")?.textContent ?? "",
    };
  });
  const [zero, next] = [0, 1].map((sign) => ticks.find(([change]) => Math.sign(change) === sign) ?? [NaN, NaN]);
  const changes = medians.map((x) => 100 * Math.expm1((Math.log1p(next[0] / 100) * (x - zero[1])) / (next[1] - zero[1])));
  assert.ok(Math.abs(changes[0]) < 1 && Math.abs(changes[1] - parseFloat(note)) < 1.5, `${changes}, ${note}`);
});

test("the picker's first pair is in its address, and stays there when the header is skipped", async () => {
  await page.goto("about:blank");
  await page.goto(`${home}compare.html`);
  await page.waitForURL(/#a=.+&b=.+/);
  await page.goto(`${home}compare.html#a=a-17&b=a-18`);
  await answerHolds("slower");
  await page.getByRole("link", { name: "Skip to the content" }).press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement?.id), "content");
  assert.equal(page.url(), `${home}compare.html#a=a-17&b=a-18`);
});

test("the picker shows no finding while it loads another", async () => {
  await page.goto(`${home}compare.html#a=a-17&b=a-18`);
  await answerHolds("slower");
  /** @type {Promise<import("playwright-core").Route>} */
  const held = new Promise((resolve) => page.route("**/a-16.js", resolve, { times: 1 }));
  await page.getByLabel("Candidate").selectOption("a-16");
  const request = await held;
  assert.match(await page.locator("#finding").innerText(), /^\s*Loading the two runs…\s*$/);
  assert.equal(await page.locator("#comparison *").count(), 0);
  await request.continue();
  await page.waitForSelector("#comparison h2");
});

test("the picker's charts are near the top however many rows changed", async () => {
  await page.goto(`${home}compare.html#a=a-1&b=b-1`);
  await answerHolds("candidate");
  assert.ok((await page.locator("#comparison tr", { hasText: "regressed" }).count()) > 50);
  const box = await page.locator("#comparison .chart").first().boundingBox();
  assert.ok(box && box.y < 2500, `${box?.y}`);
});

test("the picker draws all rows as a diff page does", async () => {
  /** @param {string} address */
  const picture = async (address) => {
    await page.goto(home + address);
    const figure = page.locator(".finding .chart");
    const tips = (await figure.locator("svg").getAttribute("data-tips"))?.split("\n") ?? [];
    const tip = tips.find((line) => line.endsWith("Graph launch (graph_5)"))?.split(" ") ?? [];
    return { words: await figure.locator("figcaption, li").allTextContents(), x: Number(tip[0]), change: tip[2] };
  };
  const [drawn, written] = [await picture("compare.html#a=a-17&b=a-18"), await picture("diffs/a-18.html")];
  assert.deepEqual([drawn.words, drawn.change], [written.words, written.change]);
  assert.ok(Math.abs(drawn.x - written.x) <= 2 && drawn.x > 250, `${drawn.x} and ${written.x}`);
});

test("the filter of a diff does not deny a row that the page left out", async () => {
  await page.goto(`${home}diffs/a-3.html`);
  await page.getByRole("searchbox").fill("no such row");
  assert.match(await page.locator(".filter-status").innerText(), /leaves some rows out.*Compare has them all/);
});
