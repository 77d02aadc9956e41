#!/usr/bin/env node
// Builds the npm package, with a given `bactrian` binary inside it. Run `npm ci` in this folder first.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";

const here = import.meta.dirname;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { platform: { type: "string", default: `${process.platform}-${process.arch}` }, fast: { type: "boolean" } },
});
const [binary, folder] = positionals;
if (positionals.length !== 2 || !fs.existsSync(binary)) {
  console.error("usage: build-package.js BINARY FOLDER [--platform OS-CPU] [--fast]");
  console.error("`cargo build --release` makes the binary. --fast compresses lightly.");
  process.exit(2);
}

const scratch = fs.mkdtempSync(join(tmpdir(), "bactrian-package-"));
try {
  const root = join(scratch, "package");
  const tsc = join(here, "node_modules/.bin/tsc");
  execFileSync(tsc, ["-p", join(here, "tsconfig.build.json"), "--outDir", join(root, "dist")], { stdio: "inherit" });
  fs.cpSync(binary, join(root, "bin/bactrian"), { dereference: true });
  fs.chmodSync(join(root, "bin/bactrian"), 0o755);
  fs.copyFileSync(join(here, "README.md"), join(root, "README.md"));
  for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) fs.copyFileSync(join(here, "../..", name), join(root, name));

  const [os, cpu] = values.platform.split("-");
  const manifest = JSON.parse(fs.readFileSync(join(here, "package.json"), "utf8"));
  const changes = {
    bin: { bactrian: "bin/bactrian" },
    os: [os],
    cpu: [cpu],
    scripts: undefined,
    devDependencies: undefined,
  };
  fs.writeFileSync(join(root, "package.json"), `${JSON.stringify({ ...manifest, ...changes }, null, 2)}\n`);

  // `npm pack` makes the same archive, but always at the slowest compression. macOS's tar would add files of its own.
  const env = { ...process.env, COPYFILE_DISABLE: "1" };
  const archive = execFileSync("tar", ["-cf", "-", "package"], { cwd: scratch, env, maxBuffer: Infinity });
  const target = join(folder, `bactrian-${manifest.version}-${values.platform}.tgz`);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(target, gzipSync(archive, { level: values.fast ? 1 : 9 }));
  console.log(target);
} finally {
  fs.rmSync(scratch, { recursive: true });
}
