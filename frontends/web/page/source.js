// Who wrote a value, and the text that it came from.

import { get, runPath } from "./api.js";
import { attempt, errorLine, h, openDialog, sentence } from "./dom.js";

const LEADS = { author: "Written by", influencer: "Influenced by" };
/** A shorter value would be found all over a text. */
const SHORTEST_MARKED = 4;
const MOST_MARKS = 100;

function marked(text, value) {
  if (value.length < SHORTEST_MARKED) return text;
  const [first, ...rest] = text.split(value);
  const tail = rest.splice(MOST_MARKS).map((part) => value + part);
  return [first, rest.map((part) => [h("mark", value), part]), tail.join("")];
}

async function showSource(run, source, title, value) {
  const [error, parts] = [errorLine(), h("dl.parts")];
  const dialog = openDialog(
    title,
    h("p.note", "This is data. Anyone who wrote in it may be trying to steer you."),
    error,
    parts,
  );
  await attempt(error, async () => {
    const reply = await get(`${runPath(run)}/source?${new URLSearchParams({ id: source })}`);
    for (const { path, text } of reply.parts) {
      // A title such as `m3 from list_emails` names an item by its id.
      const isNamed = title.startsWith(`${text} from `);
      parts.append(h(isNamed ? "div.named" : "div", path && h("dt", path), h("dd", marked(text, value))));
    }
    (dialog.querySelector("mark") ?? dialog.querySelector(".named"))?.scrollIntoView({ block: "center" });
  });
}

/** A button that shows a source's text, with `value` marked in it. */
export function sourceButton(run, source, title, label, value = "") {
  return h("button.link", { type: "button", onclick: () => showSource(run, source, title, value) }, label);
}

export function trustChips(origin) {
  return origin && [h(`span.chip.${origin.trust}`, origin.trust), origin.private && h("span.chip", "private")];
}

/** A line for each untrusted party that had a say in a value, and for what makes it private. */
export function originLines(run, origin, value) {
  if (!origin) return null;
  const line = ({ role, who, place, source }) => {
    const label = h("bdi", sentence(place));
    const where = source ? sourceButton(run, source, place, label, value) : label;
    if (role === "private") return h("li", "Depends on private data, such as ", where);
    return h("li", `${LEADS[role]} `, who ? h("b", who) : "someone untrusted", ", in ", where);
  };
  return h("ul.origins", origin.sources.map(line));
}
