// A run as a conversation, and the empty page that starts one.

import { get, post, runPath } from "./api.js";
import { composer } from "./composer.js";
import { attempt, errorLine, h, icon, runLink, runTitle, statusChip, sync, time } from "./dom.js";
import { pauseList } from "./pause.js";
import { turnElement } from "./turn.js";

/** Within this many pixels of the end, the view keeps to the end as more comes. */
const NEAR_END = 160;

const INTRODUCTION =
  "Your request becomes a fixed plan before any data is read. If a stranger could have steered a call, you are asked.";

export function newChatView() {
  const box = composer("new", async (body) => {
    location.hash = runLink((await post("/runs", body)).run);
  });
  const examples = h("div.examples");
  const example = ({ title, request }) =>
    h("button", { type: "button", onclick: () => box.submit(request) }, h("b", title), h("span", request));
  const heading = [h("img", { src: "/icon.svg", alt: "" }), h("h1", "What shall I do?"), h("p", INTRODUCTION)];
  return {
    title: "New chat",
    element: h("div.welcome", heading, box.element, examples),
    refresh: async () => sync(examples, (await get("/server")).examples, example),
  };
}

function header(run) {
  const page = h("a.button", { href: `${runLink(run.name)}/page` }, icon("file"), "Record");
  return h("div", h("h1", runTitle(run)), statusChip(run.status), time(run.started), page);
}

/** What stands after the last turn: the work in hand, notices, and the way to go on. */
function footer({ name, status, can_resume: canResume, problem, notices, elsewhere, activity }) {
  const error = errorLine();
  const resume = () => attempt(error, () => post(`${runPath(name)}/answers`, { decisions: [] }));
  const isStopped = canResume && !["running", "needs_approval"].includes(status);
  return h(
    "div",
    notices.map((notice) => h("p.note", notice)),
    status === "running" && h("p.activity", h("span.dot.running"), activity ?? "Working"),
    problem && h("p.error", problem),
    status === "unfinished" &&
      !problem &&
      h("p.note", "This request was cut short, or another process is at work on it."),
    elsewhere && status !== "needs_approval" && h("p.note", elsewhere),
    isStopped && !elsewhere && h("button.button", { type: "button", onclick: resume }, "Go on from here"),
    error,
  );
}

export function chatView(name) {
  const [top, turns, tail] = [
    h("header.bar", { "aria-live": "polite" }),
    h("div.turns"),
    h("div.tail", { "aria-live": "polite" }),
  ];
  const pauses = pauseList();
  const box = composer(
    `run:${name}`,
    (body) => post(`${runPath(name)}/requests`, body),
    () => post(`${runPath(name)}/cancel`, {}),
  );
  const element = h("div.chat", top, h("div.thread", turns, pauses.element, tail), box.element);
  let isFirst = true;

  async function refresh() {
    const run = await get(runPath(name));
    const scroller = element.parentElement;
    if (!scroller) return;
    const isAtEnd = isFirst || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END;
    const { title, status, started, turns: past, pause, line, ...rest } = run;
    sync(top, [{ name, title, status, started }], header);
    const live = (index) => (index === past.length - 1 ? { line, isLast: true } : {});
    const hasGrown = sync(
      turns,
      past.map((turn, index) => ({ ...turn, ...live(index), name, index })),
      turnElement,
    );
    const hasNewPause = pauses.show(pause ? [pause] : []) && pause;
    const hasNewTail = sync(tail, [{ ...rest, status }], footer);
    box.setStatus(status);
    box.element.hidden = !run.takes_requests;
    // A question is read from its start.
    if (isAtEnd && hasNewPause) pauses.element.scrollIntoView({ block: "start" });
    else if (isAtEnd && !pause && (hasGrown || hasNewTail)) scroller.scrollTop = scroller.scrollHeight;
    isFirst = false;
  }

  return { title: "Chat", run: name, element, refresh };
}
