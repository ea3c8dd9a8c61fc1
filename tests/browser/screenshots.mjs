// Takes pictures of pages, light and dark, on a phone and on a desktop, for a person to look at.
// Usage: node tests/browser/screenshots.mjs OUT_DIR PAGE...

import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

import { launch } from "./harness.mjs";

const [out, ...paths] = process.argv.slice(2);
const browser = await launch();
for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  for (const width of [390, 1280]) {
    const page = await browser.newPage({ colorScheme, viewport: { width, height: 900 } });
    for (const [index, path] of paths.entries()) {
      await page.goto(pathToFileURL(path).href, { waitUntil: "networkidle" });
      const name = `${index}-${basename(path, ".html")}-${colorScheme}-${width}.png`;
      await page.screenshot({ path: join(out, name), fullPage: true });
    }
  }
}
await browser.close();
