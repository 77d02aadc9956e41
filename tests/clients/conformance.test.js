// `bactrian mcp`, under the server side of MCP's official conformance suite.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";

import { TOKEN, serveHttp } from "./caller.js";
import { MODULES, Project } from "./project.js";

/** What does not pass, by reason: a scenario, or one check as `scenario:check`. It is a failure too if one of these passes. */
const LACKING = JSON.parse(readFileSync(join(import.meta.dirname, "lacking.json"), "utf8"));

/** The suite cannot send a token, so this adds it. It changes a `Host` or an `Origin` only where that names the proxy itself. */
async function proxy(t, target) {
  const server = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${TOKEN}` };
    for (const name of ["host", "origin"].filter((name) => headers[name])) {
      headers[name] = headers[name].replace(`127.0.0.1:${server.address().port}`, target.host);
    }
    const forward = (response) => response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    incoming.pipe(request(target, { method: incoming.method, headers }, forward).on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

for (const revision of ["2026-07-28", "2025-11-25"]) {
  test(`the scenarios that ${revision} requires`, async (t) => {
    const project = await Project.start(t);
    // The suite calls tools of these names. They are saved plans like any other.
    project.write("plans/test_simple_text.py", 'text = Output(str)\ntext = "A simple text."');
    project.write("plans/test_error_handling.py", "office.look_up()");
    const words = ["server", "--url", await proxy(t, await serveHttp(project)), "--requirements", revision, "-o", "results"];
    await project.run(join(MODULES, ".bin/conformance"), words);

    const list = readFileSync(join(MODULES, `@modelcontextprotocol/conformance/requirements/${revision}.yaml`), "utf8");
    const required = list.match(/^server:\n((?: {2}- .*\n)+)/m)[1].match(/\S{2,}/g);
    const results = readdirSync(project.path("results"));
    const faults = (scenario) => {
      const folder = results.find((name) => new RegExp(`^server-${scenario}-\\d{4}-`).test(name));
      const checks = JSON.parse(readFileSync(project.path(`results/${folder}/checks.json`), "utf8"));
      assert.ok(checks.length > 0, scenario);
      return checks.filter((check) => ["FAILURE", "WARNING"].includes(check.status));
    };
    const lacking = LACKING.flatMap((group) => group[revision] ?? []);
    const named = (scenario) => (check) => (lacking.includes(scenario) ? scenario : `${scenario}:${check.id}`);
    const failing = new Set(required.flatMap((scenario) => faults(scenario).map(named(scenario))));
    assert.deepEqual([...failing].sort(), lacking.sort());
    const passing = required.filter((scenario) => faults(scenario).length === 0);
    t.diagnostic(`${revision}: ${passing.length} of ${required.length} scenarios pass: ${passing.join(", ")}`);
  });
}
