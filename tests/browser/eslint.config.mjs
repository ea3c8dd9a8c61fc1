// Paths are relative to the repository's root, from which .ci/browser runs eslint.

import { readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

const declared = readFileSync(new URL("generated.d.ts", import.meta.url), "utf8");
const thresholds = [...declared.matchAll(/declare const (\w+)/g)].map(([, name]) => [name, "readonly"]);

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    // Classic scripts, because a page that was opened as a file may not load modules.
    files: ["static/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...Object.fromEntries(thresholds) } },
  },
  {
    // Tests run in Node, and hand functions to the page.
    files: ["tests/browser/*.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
