// One request of a run: its words, its plans with their calls, the user's answers, and how it ended.

import { capitalised, count, h, icon, runLink } from "./dom.js";
import { sourceButton } from "./source.js";

const PYTHON = new RegExp(
  [
    /(#.*)/,
    /(\b[fr]?"(?:\\.|[^"\\])*"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')/,
    /\b(and|as|break|class|continue|def|elif|else|except|for|from|if|import|in|is|not|or|return|try|while|None|True|False)\b/,
    /\b(extract|choose|explore|look|follow|give_up|print)(?=\()/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);
const TOKEN_CLASSES = ["comment", "string", "keyword", "builtin"];
const LONGEST_COLOURED = 1000;

const CALL_STATES = { result: "", error: "failed", unknown: "no result" };
const CHOICES = {
  approve: "approved",
  skip: "skipped",
  reject: "rejected",
  edit: "edited",
  happened: "marked as done",
};

/** What the user has opened or closed, which outlasts a redrawing. */
const opened = new Map();

function keptOpen(key, byDefault, details) {
  details.open = opened.get(key) ?? byDefault;
  details.firstChild.onclick = () => opened.set(key, !details.open);
  return details;
}

function coloured(line) {
  if (line.length > LONGEST_COLOURED) return line;
  const parts = [];
  let end = 0;
  for (const match of line.matchAll(PYTHON)) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex((group) => group !== undefined)];
    parts.push(line.slice(end, match.index), h(`span.${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, line.slice(end)];
}

function callRow({ tool, args, effect, returned, error }) {
  return h(
    `li.${returned}`,
    h(effect ? "span.chip.effect" : "span.chip", effect ? "effect" : "read"),
    h("div", h("b", tool), " ", h("bdi", args), error && h("p.error", error)),
    h("small", CALL_STATES[returned]),
  );
}

function planElement(plan, title, key, name, isLast, liveLine) {
  const lines = plan.source.split("\n").map((text, index) => {
    const calls = plan.calls_by_line[index + 1];
    const done = calls && h("small", { title: count(calls, "call") }, icon("check"), calls > 1 && `${calls}`);
    const failures = plan.failures_by_line[index + 1];
    const failed = failures && h("small.failures", `${failures} failed`);
    return h(index + 1 === liveLine ? "li.live" : "li", h("code", coloured(text)), done, failed);
  });
  const total = plan.reads + plan.effects;
  const tally = `${count(plan.reads, "read")} · ${count(plan.effects, "effect")}`;
  const more = h("li", h("a", { href: `${runLink(name)}/page` }, `The record has all ${count(total, "call")}`));
  const calls = h("ul", plan.calls.map(callRow), total > plan.calls.length && more);
  const summary = h("summary", icon("next"), h("b", title), h("span", icon("lock"), "frozen"), h("small", tally));
  const list = h("details.calls", h("summary", icon("next"), count(total, "call")), calls);
  const body = [h("ol.code", lines), total > 0 && keptOpen(`${key}/calls`, false, list)];
  return keptOpen(key, isLast, h("details.plan", summary, body));
}

function decisionLine({ choice, calls, detail }) {
  return h(
    "p.decision",
    icon("check"),
    h("span", `You ${CHOICES[choice]} ${count(calls, "call")}`, detail && [": ", h("bdi", detail)]),
  );
}

function effectsLine({ sent, failed, unknown }) {
  if (sent + failed + unknown === 0) return "No call with an effect was sent.";
  const kinds = [
    [sent, "sent"],
    [failed, "sent and answered with an error"],
    [unknown, "sent with no answer, which may have happened"],
  ];
  const parts = kinds.filter(([number]) => number > 0).map(([number, what]) => `${count(number, "effect")} ${what}`);
  return `${parts.join("; ")}. The plan's calls list them.`;
}

function ending({ status, answer, error, result }, effects) {
  const stop = () =>
    h(`div.stop.${status}`, h("b", capitalised(status)), error && h("p", error), h("p", effectsLine(effects)));
  return [
    answer !== "" && h("div.answer", answer),
    result !== null && h("div.answer", "Result: ", h("bdi", result)),
    status === "done" ? answer === "" && h("p.note", "Done.") : stop(),
  ];
}

export function turnElement({ name, index, request, inputs, plans, effects, end, isLast, line }) {
  const files = inputs.map((input) =>
    h("li", sourceButton(name, input.source, input.name, [icon("file"), h("bdi", input.name)])),
  );
  const steps = plans.map((plan, rank) => {
    const isLive = Boolean(isLast) && rank === plans.length - 1;
    const title = plans.length > 1 ? `Plan ${rank + 1}` : "Plan";
    return [
      planElement(plan, title, `${name}/${index}/${rank}`, name, isLive, isLive && line),
      plan.decisions.map(decisionLine),
    ];
  });
  return h(
    "section.turn",
    request !== null && h("p.request", request),
    files.length > 0 && h("ul.files", files),
    steps,
    end ? ending(end, effects) : !isLast && h("p.note", `Given up for the next request. ${effectsLine(effects)}`),
  );
}
