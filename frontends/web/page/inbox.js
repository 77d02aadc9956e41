// The open questions of every run on the journal.

import { get } from "./api.js";
import { count, h, icon, sync } from "./dom.js";
import { pauseList } from "./pause.js";
import { runRow } from "./runs.js";

const PAGE = 20;

export function inboxView() {
  let limit = PAGE;
  const pauses = pauseList(true);
  const lead = h("p.lead", { role: "status" });
  const empty = h(
    "div.empty",
    { hidden: true },
    icon("inbox"),
    h("p", "Questions come here from every run, wherever it began."),
  );
  const more = h("button.button", { type: "button", hidden: true }, "Show more");
  const answered = h("ul.runs");
  const past = h("section.answered", { hidden: true }, h("h2", "Answered"), answered);
  const seen = new Set();
  let shown;

  /** What has become of the runs whose cards have gone. */
  async function showAnswered() {
    const { runs } = await get("/runs");
    const gone = runs.filter(({ name, status }) => seen.has(name) && status !== "needs_approval");
    sync(answered, gone, runRow);
    past.hidden = gone.length === 0;
  }

  async function refresh() {
    // Questions can be large, so they are fetched only when the runs that wait have changed.
    const { runs, total } = await get(`/runs?status=needs_approval&limit=${Number.MAX_SAFE_INTEGER}`);
    const wanted = JSON.stringify([limit, runs]);
    if (wanted !== shown) pauses.show((await get(`/inbox?limit=${limit}`)).pauses);
    shown = wanted;
    runs.forEach(({ name }) => seen.add(name));
    lead.textContent = total === 0 ? "Nothing waits for you." : `${count(total, "run")} waiting for you, oldest first.`;
    [empty.hidden, more.hidden] = [total > 0, total <= limit];
    await showAnswered();
  }

  more.onclick = () => {
    limit += PAGE;
    refresh();
  };
  const element = h("div.sheet", h("h1", "Inbox"), lead, empty, pauses.element, more, past);
  return { title: "Inbox", followsAllRuns: true, element, refresh };
}
