/** Some tests start whole programs, which import the package as it is built. */

import { execFileSync } from "node:child_process";
import { join } from "node:path";

export default function build(): void {
  execFileSync("npm", ["run", "--silent", "build"], { cwd: join(import.meta.dirname, ".."), stdio: "inherit" });
}
