// The lints of all the JavaScript and TypeScript in the repository: `npm ci && npm run lint`.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const browser = ["frontends/web/**"];

export default defineConfig(
  globalIgnores(["**/target/", "**/dist/"]),
  js.configs.recommended,
  { ignores: browser, languageOptions: { globals: globals.node } },
  { files: browser, languageOptions: { globals: globals.browser } },
  // A browser test runs in Node, and hands some of its functions to the page.
  { files: ["frontends/web/**/test*/**"], languageOptions: { globals: globals.node } },
  { files: ["**/*.ts"], extends: [typescript.configs.strict] },
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Text from data must stay text. Use textContent or append.",
        })),
      ],
    },
  },
);
