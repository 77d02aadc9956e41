// Signing in, the navigation, and keeping the present view up to date.
//
// A view is `{ title, element, refresh() }`. It is refreshed when its `run` changes, or any run if it `followsAllRuns`.

import { follow, get, hasToken, server, signIn } from "./api.js";
import { chatView, newChatView } from "./chat.js";
import { attempt, errorLine, h, runLink, runTitle, sync } from "./dom.js";
import { inboxView } from "./inbox.js";
import { runPageView, runsView } from "./runs.js";
import { serversView } from "./servers.js";

const RECENT_RUNS = 12;
const REFRESH_GAP_MS = 120;

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const problem = errorLine();
let view;
let waiting = 0;
let isFollowing = false;

/** Calls `work` one at a time, and once more after the last request for it. After slow work it rests longer. */
function coalesced(work) {
  let [isBusy, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      const start = performance.now();
      await work();
      await new Promise((resolve) => setTimeout(resolve, Math.max(REFRESH_GAP_MS, performance.now() - start)));
    }
    isBusy = false;
  };
}

const refreshView = coalesced(async () => {
  const shown = view;
  try {
    await shown.refresh();
    problem.textContent = "";
  } catch (error) {
    // The banner already tells of a server that is away.
    if (shown === view && error.status) problem.textContent = error.message;
  }
});

const refreshNavigation = coalesced(() =>
  attempt(errorLine(), async () => {
    const list = await get(`/runs?limit=${RECENT_RUNS}`);
    waiting = list.waiting;
    Object.assign(byId("waiting"), { hidden: waiting === 0, textContent: waiting });
    const rows = list.runs.map((run) => ({ name: run.name, title: runTitle(run), status: run.status }));
    sync(byId("recent"), rows, ({ name, title, status }) =>
      h("li", h("a", { href: runLink(name) }, h(`span.dot.${status}`, { title: status }), h("bdi", title))),
    );
    markPlace();
  }),
);

function markPlace() {
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === (location.hash || "#/") ? "page" : null;
  }
  document.title = `${waiting ? `(${waiting}) ` : ""}${view.title} · Bactrian`;
}

async function showServer() {
  const { config, notice } = await get("/server");
  byId("config").textContent = config;
  Object.assign(byId("notice"), { hidden: !notice, textContent: notice });
}

function showState(state) {
  byId("locked").hidden = state !== "locked";
  byId("app").hidden = state === "locked";
  byId("offline").hidden = state !== "offline";
  if (state === "online") attempt(problem, showServer);
}

function viewOf(hash) {
  const [, place, name, part] = hash.split("/");
  if (place === "runs" && name) return part === "page" ? runPageView(name) : chatView(name);
  if (place === "runs") return runsView();
  if (place === "inbox") return inboxView();
  return place === "servers" ? serversView() : newChatView();
}

async function route() {
  const code = location.hash.match(/^#code=(.*)/)?.[1];
  if (code !== undefined) {
    history.replaceState(null, "", "#/");
    await attempt(byId("why"), () => signIn(code));
  }
  if (!hasToken()) return showState("locked");
  document.querySelector("dialog")?.close();
  view = viewOf(location.hash);
  problem.textContent = "";
  byId("app").hidden = false;
  byId("locked").hidden = true;
  main.replaceChildren(problem, view.element);
  main.scrollTop = 0;
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  markPlace();
  refreshView();
  if (!isFollowing) follow();
  isFollowing = true;
}

server.addEventListener("state", ({ detail }) => showState(detail));
server.addEventListener("change", ({ detail: run }) => {
  refreshNavigation();
  if (run === null || view.followsAllRuns || view.run === run) refreshView();
});
byId("skip").onclick = () => main.focus();
addEventListener("hashchange", route);
route();
