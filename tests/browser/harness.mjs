// What every browser test needs: the binary, scratch folders, and a Chromium that is watched.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

/** In ms. No check is about speed, and a shared machine can be very slow. */
const TIMEOUT = 180_000;

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Runs the binary that $HIPSIGHT names, and returns what it prints.
 * @param {string} folder
 * @param {string[]} words
 */
export function hipsight(folder, ...words) {
  const binary = process.env.HIPSIGHT ?? join(REPOSITORY, "target/debug/hipsight");
  return execFileSync(binary, words, { cwd: folder, stdio: "pipe", encoding: "utf8", maxBuffer: 2 ** 28 });
}

/** A new folder, which goes when the process ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "hipsight-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * The HTML files under `folder`, relative to it.
 * @param {string} folder
 */
export function pagesIn(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return files.filter((file) => file.endsWith(".html")).sort();
}

export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
}

/**
 * A page, and the list into which all that goes wrong on it is put: errors, failed loads, and
 * requests for anything outside `home`, which are stopped.
 * @param {import("playwright-core").Browser} browser
 * @param {string} home
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function watchedPage(browser, home, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(TIMEOUT);
  /** @type {string[]} */
  const faults = [];
  await page.route(
    (url) => !url.href.startsWith(home),
    (route) => {
      faults.push(`${page.url()} asks for ${route.request().url()}`);
      return route.abort();
    },
  );
  page.on("pageerror", (error) => faults.push(`${page.url()}: ${error.message}`));
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) faults.push(`${page.url()}: ${message.text()}`);
  });
  return { page, faults };
}

/**
 * Serves `folder` on loopback under `prefix`, with the strictest policy that lets its scripts run. A
 * report holds its own styles and icon, and needs nothing else.
 * @param {string} folder
 * @param {string} prefix
 */
export async function serve(folder, prefix) {
  /** @type {Record<string, string>} */
  const types = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname;
    try {
      if (!path.startsWith(prefix)) throw new Error("outside the prefix");
      const body = readFileSync(join(folder, path.slice(prefix.length)));
      const type = types[extname(path)] ?? "text/plain";
      const isReport = /\/(problems|reports)\//.test(path);
      const policy = isReport ? "default-src 'none'; style-src 'unsafe-inline'; img-src data:" : "default-src 'self'";
      response.writeHead(200, { "content-type": type, "content-security-policy": policy });
      response.end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(null)));
  server.unref();
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}${prefix}`;
}
