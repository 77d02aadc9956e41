// The open questions of every run on the journal.

import { get } from "./api.js";
import { count, h, icon } from "./dom.js";
import { pauseList } from "./pause.js";

const PAGE = 20;

export function inboxView() {
  let limit = PAGE;
  const pauses = pauseList(true);
  const lead = h("p.lead", { role: "status" });
  const empty = h("div.empty", { hidden: true }, icon("inbox"), h("p", "Questions come here from every run, wherever it began."));
  const more = h("button.button", { type: "button", hidden: true }, "Show more");
  let shown;

  async function refresh() {
    // Questions can be large, so they are fetched only when the runs that wait have changed.
    const { runs, total } = await get(`/runs?status=needs_approval&limit=${Number.MAX_SAFE_INTEGER}`);
    const wanted = JSON.stringify([limit, runs]);
    if (wanted === shown) return;
    pauses.show((await get(`/inbox?limit=${limit}`)).pauses);
    shown = wanted;
    lead.textContent = total === 0 ? "Nothing waits for you." : `${count(total, "run")} waiting for you, oldest first.`;
    [empty.hidden, more.hidden] = [total > 0, total <= limit];
  }

  more.onclick = () => {
    limit += PAGE;
    refresh();
  };
  return { title: "Inbox", followsAllRuns: true, element: h("div.sheet", h("h1", "Inbox"), lead, empty, pauses.element, more), refresh };
}
