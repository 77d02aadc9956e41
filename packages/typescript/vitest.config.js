import { join } from "node:path";

import { defineConfig } from "vitest/config";

const source = (name) => join(import.meta.dirname, "src", name);

export default defineConfig({
  resolve: { alias: { "bactrian/testing": source("testing.ts"), bactrian: source("index.ts") } },
  test: { globalSetup: "test/build.ts", testTimeout: 120_000, fileParallelism: false },
});
