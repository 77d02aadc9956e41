// The servers, with each tool's contract in plain words.

import { get } from "./api.js";
import { count, h, lazyDetails, sync } from "./dom.js";

const EFFECTS = {
  read: ["trusted", "reads"],
  write: ["effect", "changes or sends"],
  critical: ["untrusted", "critical"],
  unknown: ["influenced", "no contract"],
};

function toolRow({ name, description, effect, contract }) {
  const [tone, words] = EFFECTS[effect];
  const summary = [h("code", name), h("bdi", description), h(`span.chip.${tone}`, words)];
  const content = () =>
    h(
      "div",
      h(
        "ul",
        contract.map((line) => h("li", line)),
      ),
      h("pre.value.scrolls", description),
    );
  return lazyDetails("details.tool", summary, content);
}

function serverCard({ name, tools }) {
  return h(
    "section.server",
    h("header", h("h2", name ?? "Built in"), h("small", count(tools.length, "tool"))),
    tools.map(toolRow),
  );
}

export function serversView() {
  const [warnings, list] = [h("div"), h("div")];
  const lead = h("p.lead", "A tool's contract says what it does, who sees its calls, and who wrote its results.");

  async function refresh() {
    const reply = await get("/tools");
    const none = reply.servers.length === 0 ? ["The config has no tools. `bactrian init` imports servers."] : [];
    sync(warnings, [...reply.warnings, ...none], (warning) => h("p.warning", warning));
    sync(list, reply.servers, serverCard);
  }

  return { title: "Servers", element: h("div.sheet", h("h1", "Servers"), lead, warnings, list), refresh };
}
