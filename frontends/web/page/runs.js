// The list of past runs, and the record of one.

import { get, getText, runPath } from "./api.js";
import { count, h, icon, runLink, runTitle, statusChip, sync, time } from "./dom.js";

const PAGE = 100;

export function runRow(run) {
  const title = h("div", h("bdi", runTitle(run)), h("code", run.name));
  return h("li", h("a", { href: runLink(run.name) }, title, statusChip(run.status), time(run.last)));
}

export function runsView() {
  let limit = PAGE;
  const [lead, list] = [h("p.lead"), h("ul.runs")];
  const search = h("input", { type: "search", placeholder: "Search requests and names", "aria-label": "Search runs" });
  const more = h("button.button", { type: "button", hidden: true }, "Show more");

  async function refresh() {
    const words = search.value;
    const { runs, total } = await get(`/runs?${new URLSearchParams({ limit, search: words })}`);
    if (words !== search.value) return;
    lead.textContent = `${count(total, "run")}${words ? " found" : " on this journal"}, latest first.`;
    sync(list, runs, runRow);
    more.hidden = total <= limit;
  }

  search.oninput = refresh;
  more.onclick = () => {
    limit += PAGE;
    refresh();
  };
  return {
    title: "Runs",
    followsAllRuns: true,
    element: h("div.sheet", h("h1", "Runs"), lead, search, list, more),
    refresh,
  };
}

/** The page of `bactrian show --html`. Its frame runs no script. It keeps this origin, or its own links would not work. */
export function runPageView(name) {
  const frame = h("iframe", { title: "The run's record", sandbox: "allow-same-origin" });
  const save = h("a.button", { download: `${name}.html` }, icon("file"), "Save");
  const top = h(
    "header.bar",
    h("div", h("h1", "Record of ", name), h("a.button", { href: runLink(name) }, "Back to the run"), save),
  );

  async function refresh() {
    if (frame.src) return;
    const page = await getText(`${runPath(name)}/page`);
    frame.src = save.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  }

  return { title: "Record", element: h("div.record", top, frame), refresh };
}
