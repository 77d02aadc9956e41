// The answers that need more than a click: an edit, words for the planner, and what a tool does.

import { get, post, runPath } from "./api.js";
import { attempt, errorLine, h } from "./dom.js";
import { withDraft } from "./drafts.js";

const MOST_ROWS = 14;

function form(content, label, onSubmit, close) {
  const error = errorLine();
  const cancel = h("button.button", { type: "button", onclick: close }, "Cancel");
  const element = h("form", content, error, h("div.answers", h("button.button.primary", label), cancel));
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(error, onSubmit);
  };
  element.addEventListener("keydown", (event) => event.key === "Escape" && close());
  return element;
}

/** The JSON text of what was typed. It is never parsed and written again, which would round a long number. */
function typedJson({ name, json }, typed) {
  if (json === null) return JSON.stringify(typed);
  try {
    JSON.parse(typed);
  } catch (cause) {
    throw new Error(`${name} is not JSON: ${cause.message}`, { cause });
  }
  return typed;
}

export function editForm(pause, question, close) {
  const fields = question.arguments.map((argument) => {
    const value = argument.json ?? argument.text;
    const rows = Math.min(value.split("\n").length, MOST_ROWS);
    const field = withDraft(`${question.id}:${argument.key}`, h("textarea", { value, rows, spellcheck: false }));
    return { argument, value, field };
  });
  const submit = () => {
    const changed = fields.filter(({ value, field }) => field.value !== value);
    if (changed.length === 0) throw new Error("Nothing is changed. Change a value, or approve the call.");
    const args = changed.map(
      ({ argument, field }) => `${JSON.stringify(argument.key)}:${typedJson(argument, field.value)}`,
    );
    return pause.answer([`{"id":${JSON.stringify(question.id)},"choice":"edit","args":{${args.join(",")}}}`]);
  };
  const label = ({ argument, field }) =>
    h("label", h("span", h("code", argument.name), argument.json !== null && " as JSON"), field);
  return Object.assign(form(fields.map(label), "Send it so", submit, close), { className: "edit" });
}

export function wordsForm(pause, question, close) {
  const field = withDraft(`${question.id}/words`, h("textarea.prose", { rows: 2, required: true }));
  const content = [
    h("label", h("span", "What should be done instead?"), field),
    h("p.note", "The planner obeys these words. It has not seen the call's arguments, so say what you want in full."),
  ];
  return form(
    content,
    "Reject, and plan again",
    () => pause.answer([{ id: question.id, choice: "reject", words: field.value }]),
    close,
  );
}

export function describeForm(pause, question, close) {
  const path = `${runPath(pause.run)}/questions/${encodeURIComponent(question.id)}/tool`;
  const [about, error] = [h("div"), errorLine()];
  const submit = () => pause.send(() => post(path, { kind: new FormData(element).get("kind") }));
  const element = form([about, error], "Save in the config", submit, close);
  attempt(error, async () => {
    const { name, description, warnings, kinds } = await get(path);
    const choice = ({ kind, meaning }) =>
      h("label.choice", h("input", { type: "radio", name: "kind", value: kind, required: true }), `It ${meaning}`);
    about.append(
      h("p", "The server says of ", h("code", name), ":"),
      h("pre.value.scrolls", description),
      ...warnings.map((warning) => h("p.warning", warning)),
      h("fieldset", h("legend", "What does it do? The call is then checked under that contract."), kinds.map(choice)),
    );
    about.querySelector("input").focus();
  });
  return element;
}
