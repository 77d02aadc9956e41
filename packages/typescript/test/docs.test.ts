import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

import { expect, test } from "vitest";

import { PACKAGE, ROOT } from "./support.js";

function blocks(page: string, language: string): string[] {
  const fenced = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms");
  return [...fs.readFileSync(page, "utf8").matchAll(fenced)].map(([, block = ""]) => block);
}

/** Compiles a program strictly, in a project that has the built package, and gives what it prints. */
function printedBy(program: string): string {
  fs.mkdirSync("node_modules");
  fs.symlinkSync(PACKAGE, "node_modules/bactrian");
  for (const name of ["@types", "ai", "zod"])
    fs.symlinkSync(join(PACKAGE, "node_modules", name), `node_modules/${name}`);
  fs.writeFileSync("example.mts", program);
  const flags = ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  execFileSync(join(PACKAGE, "node_modules/.bin/tsc"), [...flags, "example.mts"], { stdio: "inherit" });
  return execFileSync(process.execPath, ["example.mjs"], { encoding: "utf8" });
}

test("the guide is one program that prints what it says", () => {
  const program = blocks(join(ROOT, "docs/guide/typescript.md"), "ts").join("\n");
  expect(printedBy(program).trimEnd().split("\n")).toEqual(
    [...program.matchAll(/\/\/> (.*)/g)].map(([, line]) => line),
  );
});

test("the README's agent has at most 25 lines, and prints what it says", () => {
  const [program = "", printed = ""] = ["js", "text"].flatMap((language) =>
    blocks(join(PACKAGE, "README.md"), language),
  );
  const withoutNames = (text: string) => text.replace(/[0-9a-f]{16}/g, "");
  expect(program.trimEnd().split("\n").length).toBeLessThanOrEqual(25);
  expect(withoutNames(printedBy(program))).toBe(withoutNames(printed));
});
