// The token of this tab, requests, and the stream of events.
//
// The token is in sessionStorage. A cookie would go to every other port of this host, and localStorage would sign in any
// new tab, such as one that the agent opens.

const RETRY_MS = 1000;
const HIDDEN_POLL_MS = 10_000;
const OFFLINE = "Bactrian cannot be reached. Start it again, and try once more.";

/** Tells of `state`: `online`, `offline` or `locked`. And of `change`, with a run's name, or null for any run. */
export const server = new EventTarget();

/** Whether the program on this port has shown that it is this user's Bactrian, and has been there ever since. */
let isProven = false;

function tell(type, detail) {
  server.dispatchEvent(new CustomEvent(type, { detail }));
}

async function sha256(text) {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A `body` is JSON text, or a value to send as JSON. */
async function send(path, { body, token, signal } = {}) {
  const options = { headers: token ? { authorization: `Bearer ${token}` } : {}, signal, credentials: "omit" };
  if (body !== undefined) {
    options.method = "POST";
    options.headers["content-type"] = "application/json";
    options.body = typeof body === "string" ? body : JSON.stringify(body);
  }
  const response = await fetch(`/api${path}`, options).catch((cause) => {
    throw new Error(OFFLINE, { cause });
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  if (response.status === 401) tell("state", "locked");
  throw Object.assign(new Error(reply.error ?? `The server answered ${response.status}.`), { status: response.status });
}

/** While Bactrian is stopped, any program can take its port. So it gets the token only if it knows the token's hash. */
async function prove(token) {
  const nonce = crypto.randomUUID();
  const response = await send("/proof", { body: { id: await sha256(`id ${token}`), nonce } });
  const { proof } = await response.json();
  if (proof !== (await sha256(`${await sha256(`secret ${token}`)} ${location.host} ${nonce}`)))
    throw new Error(OFFLINE);
}

async function request(path, options) {
  const token = sessionStorage.getItem("token");
  if (!isProven) await prove(token);
  return send(path, { ...options, token });
}

export async function get(path) {
  return (await request(path)).json();
}

export async function getText(path) {
  return (await request(path)).text();
}

export async function post(path, body) {
  return (await request(path, { body })).json();
}

export function runPath(name) {
  return `/runs/${encodeURIComponent(name)}`;
}

/** Trades the code of a sign-in link for this tab's token. */
export async function signIn(code) {
  const { token } = await (await send("/sign-in", { body: { code } })).json();
  sessionStorage.setItem("token", token);
}

export function hasToken() {
  return sessionStorage.getItem("token") !== null;
}

async function readEvents(signal) {
  const response = await request("/events?brief=true", { signal });
  isProven = true;
  tell("state", "online");
  tell("change", null);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data:")) tell("change", JSON.parse(line.slice("data:".length)).run);
    }
  }
}

/** Follows the server for as long as the tab is open. */
export async function follow() {
  for (;;) {
    const shownOrHidden = new AbortController();
    const { signal } = shownOrHidden;
    const abort = () => shownOrHidden.abort();
    document.addEventListener("visibilitychange", abort, { signal });
    try {
      // A browser has six connections to one server for all its tabs, so a hidden tab must not hold one.
      if (document.hidden) tell("change", null);
      else await readEvents(signal);
    } catch (error) {
      if (!signal.aborted && error.status !== 401) tell("state", "offline");
    }
    isProven = false;
    if (signal.aborted) continue;
    setTimeout(abort, document.hidden ? HIDDEN_POLL_MS : RETRY_MS);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
  }
}
