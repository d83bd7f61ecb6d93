// Run from the repository's root, so that it covers the page script too.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["tests/*/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["tests/design-systems/score.mjs"], languageOptions: { globals: globals.browser } },
  { files: ["workers/**/*.js"], languageOptions: { globals: globals.browser, sourceType: "script" } },
];
