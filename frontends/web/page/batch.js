// A pause with several questions: a table for each kind of call, with one row for each call.

import { count, h, icon, sentence } from "./dom.js";
import { dropDraft, loadDraft, saveDraft } from "./drafts.js";
import { answerBar, commonChoices, diffSize, grantLine, questionAnswers, questionDetails } from "./question.js";

/** The characters of content, such as a mail's body, that a row shows. Any other value is whole. */
const CONTENT_WIDTH = 60;

function cell(argument, folder) {
  if (!argument) return h("td", h("small", "absent"));
  const { text, content, diff, origin } = argument;
  let shown = text;
  if (diff) shown = diffSize(diff);
  else if (content && text.length > CONTENT_WIDTH)
    shown = `${[...text.slice(0, 2 * CONTENT_WIDTH)].slice(0, CONTENT_WIDTH).join("")}…`;
  else if (!content && folder && text.startsWith(`${folder}/`)) shown = text.slice(folder.length + 1);
  return h(
    content ? "td.content" : "td",
    h(`span.dot.${origin?.trust ?? "plain"}`, { title: origin?.trust ?? "" }),
    h("bdi", shown),
  );
}

/** Whether the user has unticked a question's row. That outlasts a reload, and an answer to another row. */
function isSkipped({ id }) {
  return loadDraft(`${id}/skip`) !== null;
}

function skips(questions) {
  return questions.filter(isSkipped).map(({ id }) => ({ id, choice: "skip" }));
}

function row(pause, question, number, { keys, folder }) {
  const tick = h("input", { type: "checkbox", checked: !isSkipped(question), "aria-label": `Approve call ${number}` });
  tick.onchange = () => (tick.checked ? dropDraft(`${question.id}/skip`) : saveDraft(`${question.id}/skip`, true));
  const open = h(
    "button.round",
    { type: "button", "aria-label": `Show call ${number}`, "aria-expanded": false },
    icon("next"),
  );
  const cells = keys.map((key) =>
    cell(
      question.arguments.find((argument) => argument.key === key),
      folder,
    ),
  );
  const element = h("tr", h("td.number", h("label", !pause.elsewhere && tick, `${number}`)), cells, h("td.open", open));
  // The grant is given under the table, where it is spelled out.
  const alone = { ...question, choices: question.choices.filter((choice) => choice !== "grant") };
  let whole;
  open.onclick = () => {
    const content = () => [questionDetails(pause.run, question), questionAnswers(pause, alone)];
    whole ??= h("tr.whole", h("td", { colSpan: keys.length + 2 }, content()));
    if (whole.isConnected) whole.remove();
    else element.after(whole);
    open.ariaExpanded = whole.isConnected;
  };
  return element;
}

/** Makes a table one stop for Tab, however long it is. The up and down arrows go from row to row. */
function withArrowKeys(rows) {
  const controls = (row) => [...row.querySelectorAll("input, button")];
  const setStop = (row, isStop) => controls(row).forEach((control) => (control.tabIndex = isStop ? 0 : -1));
  let [current] = rows;
  for (const [index, row] of rows.entries()) {
    setStop(row, row === current);
    row.addEventListener("focusin", () => {
      setStop(current, false);
      setStop((current = row), true);
    });
    row.addEventListener("keydown", (event) => {
      const next = rows[index + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
      if (!next) return;
      event.preventDefault();
      controls(next)[controls(row).indexOf(event.target)].focus();
    });
  }
  return rows;
}

function groupElement(pause, { summary, folder, grant, questions }, first) {
  const names = new Map(questions.flatMap((question) => question.arguments.map(({ key, name }) => [key, name])));
  const columns = { keys: [...names.keys()], folder };
  const heading = h(
    "tr",
    h("th", "#"),
    [...names.values()].map((name) => h("th", name)),
    h("th", { "aria-label": "Details" }),
  );
  const rows = questions.map((question, index) => row(pause, question, first + index, columns));
  const { describe } = commonChoices(pause, questions[0]);
  // The grant covers the unticked rows too, so they must be skipped with it.
  const decisions = () => {
    const ticked = questions.find((question) => !isSkipped(question));
    return [...(ticked ? [{ id: ticked.id, choice: "grant" }] : []), ...skips(questions)];
  };
  return h(
    "section.group",
    h("p.summary", sentence(summary)),
    folder && h("p.note", "In ", h("code", folder)),
    h("div.table", h("table", h("thead", heading), h("tbody", withArrowKeys(rows)))),
    grantLine(grant, !pause.elsewhere && answerBar(pause, [{ label: "Grant", decisions }])),
    !pause.elsewhere && describe && answerBar(pause, [describe]),
  );
}

export function batchBody(pause, questions) {
  let first = 1;
  const groups = pause.groups.map((group) => {
    first += group.questions.length;
    return groupElement(pause, group, first - group.questions.length);
  });
  if (pause.elsewhere) return groups;

  const label = h("span");
  const decisions = () => [{ id: pause.id, choice: "approve_all" }, ...skips(questions)];
  const { words, reject } = commonChoices(pause, questions[0]);
  const body = h("div", groups, answerBar(pause, [{ label, style: "primary", decisions }, words, reject]));
  const relabel = () => {
    const [total, skipped] = [questions.length, skips(questions).length];
    label.textContent = skipped ? `Approve ${count(total - skipped, "call")}, skip ${skipped}` : `Approve all ${total}`;
  };
  body.addEventListener("change", relabel);
  relabel();
  return body;
}
