// Made-up bundles that exercise every kind of page. They are only ever written to scratch folders.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { hipsight } from "./harness.mjs";

/**
 * @typedef {object} Result
 * @property {string} suite
 * @property {string} name
 * @property {Record<string, string | number>} params
 * @property {string} status
 * @property {string} [unit]
 * @property {string} [better]
 * @property {string} [reason]
 * @property {number[][]} [rounds]
 */

/** @typedef {(result: Result) => number | "failed" | "skipped"} Effect A factor, or a fate. */

const MIB = 2 ** 20;
const START = Date.UTC(2026, 0, 1, 2);
const DAY = 86_400_000;

/** Text that would run or break the page if it were ever taken for markup. */
export const HOSTILE = `<img src=x onerror="console.error('ran')"></script>&"'`;

/**
 * Uniform numbers in (0, 1) from the Park-Miller generator.
 * @param {number} seed
 */
export function seeded(seed) {
  let state = seed * 7919 + 104_729;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/**
 * A run's results, shaped like the real suites'.
 * @param {() => number} random
 * @param {Effect} effect
 */
function results(random, effect) {
  const noise = (size = 0.01) => 1 + size * 2 * (random() + random() + random() - 1.5);
  /** @type {Result[]} */
  const all = [];
  /** @type {(id: string, params: Result["params"], unit?: string, value?: number, more?: object, samples?: number) => void} */
  const add = (id, params, unit, value = 0, more = {}, samples = 3) => {
    const [suite, name] = id.split("/");
    const better = unit && (unit === "us" ? "lower" : "higher");
    const result = { suite, name, params, unit, better, status: "ok", ...more };
    const fate = effect(result);
    if (typeof fate === "string") {
      all.push({ ...result, status: fate, reason: `made up to be ${fate}` });
      return;
    }
    const level = value * fate * noise(0.005);
    const tail = () => (samples > 100 ? 1 - 0.04 * Math.log(random()) : 1);
    const round = (middle = level * noise(0.006)) =>
      Array.from({ length: samples }, () => Number((middle * noise() * tail()).toPrecision(4)));
    all.push({ ...result, rounds: unit ? Array.from({ length: 7 }, () => round()) : undefined });
  };

  for (const bytes of [4096, 65_536, MIB, 16 * MIB, 256 * MIB, 2048 * MIB]) {
    const rate = (peak = 53) => bytes / (bytes / peak + 6000);
    const peaks = { h2d_async: 53, h2d_sync: 51, h2d_pageable: 12, d2h_async: 55 };
    for (const [name, peak] of Object.entries(peaks)) {
      add(`pcie/${name}`, { bytes }, "GB/s", rate(peak), { ceiling: 63 });
    }
    add("pcie/h2d_single", { bytes }, "us", bytes / rate() / 1000);
  }
  for (const [graph, call] of Object.entries({ graph_3: 8.2, graph_5: 3.2, graph_7: 2.9 })) {
    add("graph/instantiate", { graph }, "us", call * 40);
    add("graph/launch_call", { graph }, "us", call, {}, graph === "graph_3" ? 1000 : 120);
    add("graph/device_time", { graph }, "us", call * 4.4, { ceiling: 8 });
  }
  add("graph/rk4_launch", { method: "graph" }, "us", 21, { target: 75 });
  add("graph/rk4_launch", { method: "stream" }, "us", 49);
  for (const direction of ["d2d", "h2d_pinned"]) {
    for (const bytes of [4096, 65_536, MIB]) {
      const copies = (16 * MIB) / bytes;
      const times = { loop: 300 + 4 * copies, batch: 420 + 2 * copies, gather: 40 };
      for (const [method, time] of Object.entries(times)) {
        add("batch/copy", { direction, pattern: "base", bytes, copies, method }, "us", time);
      }
    }
  }
  for (const name of ["same_stream", "cross_stream", "peer_copy"]) add(`coherency/${name}`, {});
  for (const threads of [1, 2, 4, 8]) {
    add("scaling/vector_add", { n: 16_384, threads }, "us", 30 + 90 / threads);
  }
  add("scaling/vector_add_full", { n: 2 ** 28 }, "GB/s", 4300, { ceiling: 5300 });
  return all;
}

/**
 * Writes `results/` and `hipsight.toml` into `folder`: nightly runs of two machines with steps in
 * them, a fleet, an experiment, and simulated, imported, hostile and unreadable bundles.
 * @param {string} folder
 */
export function writeTeam(folder, { nights = 24, gpus = 16 } = {}) {
  const random = seeded(1);
  mkdirSync(join(folder, "results"), { recursive: true });
  let files = 0;
  /** @type {(id: string, night: number, head: object, effect?: Effect) => void} */
  const write = (id, night, head, effect = () => 1) => {
    const bundle = {
      schema: 1,
      id,
      started: new Date(START + night * DAY).toISOString(),
      host: "node7",
      source: { kind: "measured" },
      device: { name: "Synthetic GPU A", arch: "gfx942" },
      runtime: { platform: "rocm", version: "7.1" },
      environment: { "os.kernel": "6.8.0", "link.width": "x16" },
      results: results(random, effect),
      ...head,
    };
    writeFileSync(join(folder, "results", `${files++}.json`), JSON.stringify(bundle));
  };

  for (let night = 0; night < nights; night++) {
    const version = night < nights / 3 ? "7.0" : night < nights - 6 ? "7.1" : "7.2";
    write(`a-${night}`, night, { label: "nightly", runtime: { platform: "rocm", version } }, (r) => {
      if (r.name === "cross_stream" && night === nights - 1) return "failed";
      if (r.name === "peer_copy" && night === nights - 1) return "skipped";
      if (r.suite === "graph" && r.name !== "device_time" && version === "7.2") return 1.11;
      return r.params.method === "batch" && version !== "7.0" ? 0.7 : 1;
    });
    if (night < nights - 5) {
      const head = { host: "node9", device: { name: "Synthetic GPU B" } };
      write(`b-${night}`, night, head, (r) => (r.better === "higher" ? 0.74 : 1.2));
    }
  }
  for (let gpu = 0; gpu < gpus; gpu++) {
    const isNarrow = gpu % 97 === 11;
    const head = {
      host: `rack${gpu >> 3}`,
      device: { name: "Synthetic GPU C", index: gpu % 8, pci_address: `0000:0${gpu % 8}:00.0` },
      environment: { "link.width": isNarrow ? "x8" : "x16" },
    };
    write(`fleet-${gpu}`, nights - 2, head, (r) => (isNarrow && r.unit === "GB/s" && r.suite === "pcie" ? 0.5 : 1));
  }
  ["1", "2", "4"].forEach((queues, index) => {
    const experiment = { id: "queues", index, variant: `GPU_MAX_HW_QUEUES=${queues}` };
    const head = { experiment, environment: { "env.GPU_MAX_HW_QUEUES": queues } };
    write(`queues-${index}`, 3.5, head, (r) => (r.name === "launch_call" && index === 2 ? 1.3 : 1));
  });
  ["6.4.3", "7.2.4"].forEach((version, index) => {
    const head = {
      source: { kind: "simulated" },
      run: { mode: "smoke" },
      runtime: { platform: "rocm", version },
      experiment: { id: "simulated", index, variant: version },
    };
    write(`simulated-${index}`, 4.5, head, (r) => (r.better === "higher" ? 0.01 : 90 + 40 * index));
  });
  const links = [0, 1, 2, 3].flatMap((from) =>
    [0, 1, 2, 3].map((to) => ({
      ...{ suite: "fabric", name: "copy", params: { from, to }, unit: "GB/s", better: "higher" },
      ...{ status: "ok", rounds: [[from === to ? 1500 : from === 1 && to === 3 ? 21 : 48]] },
    })),
  );
  write("imported", 0, {
    ...{ started: undefined, host: undefined, device: undefined, runtime: undefined },
    source: { kind: "imported", tool: "TransferBench", url: "https://example.com/figures" },
    results: links,
  });
  write(`../${HOSTILE}`, 1.5, {
    ...{ host: HOSTILE, label: "x".repeat(300), device: { name: HOSTILE }, notes: [HOSTILE] },
    source: { kind: "imported", tool: HOSTILE, url: "javascript:console.error('ran')" },
    results: links.map((link) => ({ ...link, suite: HOSTILE, name: HOSTILE, unit: HOSTILE })),
  });
  writeFileSync(join(folder, "results", "cut-off.json"), '{"schema": 1, "id": "cut');
  const settings = [
    'title = "Synthetic team"',
    'ticket_link = "https://example.com/browse/{ticket}"',
    '[budgets]\n"graph/rk4_launch[method=graph]" = 22',
    '[[baseline]]\nrun = "a-1"',
    `[[note]]\nrun = "a-${nights - 6}"\ntext = "The new graph executor."\nticket = "GPU-12"`,
    '[[exclude]]\nrun = "a-5"\nreason = "A build job shared the node."',
  ];
  writeFileSync(join(folder, "hipsight.toml"), settings.join("\n"));
}

/**
 * Bisects 16 builds of a script that prints a made-up time. The sixth cannot be tested, and the
 * seventh is the first bad one.
 * @param {string} folder
 * @param {string[]} flags
 */
export function bisect(folder, ...flags) {
  writeFileSync(join(folder, "step.sh"), "[ $N = 6 ] && exit 125\necho took $((N < 7 ? 100 : 150))\n");
  const builds = `N=${Array.from({ length: 16 }, (_, index) => index + 1)}`;
  const figure = ["--metric", "step:ms:lower=took (\\d+)", "--filter", "*step*"];
  hipsight(folder, "bisect", "--vary", builds, ...figure, "--rounds", "4", "--no-explain", ...flags, "--", "sh", "step.sh");
}
