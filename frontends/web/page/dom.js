// Building the page. A string only ever becomes a text node, so data cannot turn into markup.

const SVG = "http://www.w3.org/2000/svg";

const STATUS_WORDS = { needs_approval: "Needs you", running: "Running", unfinished: "Unfinished" };

/** An element, as in `h("a.button.quiet", { href }, "Open")`. Children that are false or null are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.includes("-") || name === "role") element.setAttribute(name, value);
      else element[name] = value;
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child !== null && child !== undefined) element.append(child);
  }
  return element;
}

/** One of the symbols in index.html. */
export function icon(name) {
  const [svg, use] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "use")];
  use.setAttribute("href", `#i-${name}`);
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

const drawn = new WeakMap();

/**
 * Makes `parent` hold one element for each item. An item that has not changed keeps its element, and with it the focus,
 * the selection and what was typed. Tells whether anything changed.
 */
export function sync(parent, items, draw) {
  const [before, now] = [drawn.get(parent) ?? new Map(), new Map()];
  for (const item of items) {
    let key = JSON.stringify(item);
    while (now.has(key)) key += " ";
    now.set(key, before.get(key) ?? draw(item));
  }
  let hasChanged = false;
  for (const [key, element] of before) {
    if (now.has(key)) continue;
    element.remove();
    hasChanged = true;
  }
  let next = parent.firstChild;
  for (const element of now.values()) {
    if (element === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(element, next);
      hasChanged = true;
    }
  }
  drawn.set(parent, now);
  return hasChanged;
}

/** A `details` whose content is built when it is first opened. */
export function lazyDetails(selector, summary, content) {
  const details = h(selector, h("summary", icon("next"), summary));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

/** One of Bactrian's sentences, with each `name` set as code. What it quotes from data is left as it is. */
export function sentence(text) {
  const parts = text.split(/("(?:\\.|[^"\\])*"|`[\w.]+`)/);
  return parts.map((part, index) => (index % 2 && part[0] === "`" ? h("code.name", part.slice(1, -1)) : part));
}

/** `1 call`, or `1,200 calls`. */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function capitalised(word) {
  return word[0].toUpperCase() + word.slice(1);
}

export function statusChip(status) {
  return h(`span.chip.${status}`, STATUS_WORDS[status] ?? capitalised(status));
}

export function time(timestamp) {
  const date = new Date(timestamp);
  const day = date.toDateString() === new Date().toDateString() ? {} : { dateStyle: "medium" };
  return h("time", { dateTime: timestamp }, date.toLocaleString(undefined, { ...day, timeStyle: "short" }));
}

export function runLink(name) {
  return `#/runs/${encodeURIComponent(name)}`;
}

export function runTitle(run) {
  return run.title ?? `Saved plan ${run.name}`;
}

/** Where a failure is told. It takes no room while it is empty. */
export function errorLine() {
  return h("p.error", { role: "alert" });
}

/** Does `work`, and tells in `line` why it failed. Gives whether it worked. */
export async function attempt(line, work) {
  line.textContent = "";
  try {
    await work();
    return true;
  } catch (error) {
    line.textContent = error.message;
    return false;
  }
}

/** Shows a modal dialog, and gives it. */
export function openDialog(title, ...content) {
  const close = h("button.round", { type: "button", "aria-label": "Close" }, icon("close"));
  const dialog = h("dialog", { "aria-label": title }, h("header", h("h2", title), close), h("div.body", content));
  close.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
