// One call that waits for the user: its arguments, who wrote them, why it asks, and the answers.

import { count, h, lazyDetails, sentence } from "./dom.js";
import { describeForm, editForm, wordsForm } from "./forms.js";
import { originLines, trustChips } from "./source.js";

const DIFF_CLASSES = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
const ESCAPED =
  "Hidden characters are shown as \\u{…}, and a long file as its type and size. The call has them as they are.";

function valueElement({ text, content }) {
  if (text === "") return h("p.note", "An empty text");
  // Only content may scroll. All of what a call acts on is in sight.
  return content ? h("pre.value.scrolls", { tabIndex: 0 }, text) : h("pre.value", text);
}

function diffElement(lines) {
  if (lines.length === 0) return h("p.note", "The file has this text already.");
  const row = (line) => {
    const kind = DIFF_CLASSES[line[0]] ?? "same";
    return kind === "hunk" ? h("div.hunk", line) : h(`div.${kind}`, h("span", line[0]), h("span", line.slice(1)));
  };
  return h("div.diff.scrolls", { tabIndex: 0 }, lines.map(row));
}

/** `+3 −1`. */
export function diffSize(lines) {
  const marked = (mark) => lines.filter((line) => line.startsWith(mark)).length;
  return `+${marked("+")} −${marked("-")}`;
}

function argumentRow(run, argument) {
  const { name, text, type, diff, escaped, origin } = argument;
  const lines = text.replace(/\n$/, "").split("\n").length;
  const size = diff
    ? diffSize(diff)
    : [type !== "string" && type, lines > 1 && count(lines, "line")].filter(Boolean).join(", ");
  const whole = () => lazyDetails("details.whole", "The whole value", () => valueElement(argument));
  return h(
    "div",
    h("dt", h("code", name), trustChips(origin), h("small", size)),
    h(
      "dd",
      diff ? [diffElement(diff), whole()] : valueElement(argument),
      escaped && h("p.note", ESCAPED),
      originLines(run, origin, text),
    ),
  );
}

export function grantLine(grant, button) {
  return grant && h("div.grant", h("p", h("b", "A grant would allow "), sentence(grant), "."), button);
}

/** All that there is to read about a call, but its first sentence. */
export function questionDetails(run, { arguments: args, control, reasons }) {
  const isSteered = control && control.trust !== "trusted";
  const steering =
    isSteered && h("div", h("dt", "Whether it is called", trustChips(control)), h("dd", originLines(run, control)));
  return [
    h(
      "dl.arguments",
      args.map((argument) => argumentRow(run, argument)),
      steering,
    ),
    h("h3", "Why it asks"),
    h(
      "ul.reasons",
      reasons.map(({ rule, why }) => h("li", h("span", sentence(why)), " ", h("code.rule", rule))),
    ),
  ];
}

/**
 * A row of buttons, and the place for the form that one of them opens. Each of `choices` has a `label`, and either the
 * `decisions` that it sends or the `form` that it opens.
 */
export function answerBar(pause, choices) {
  const [slot, bar] = [h("div.form"), h("div.answers")];
  for (const { label, style = "plain", decisions, form } of choices.filter(Boolean)) {
    const button = h(`button.button.${style}`, { type: "button" }, label);
    const close = () => {
      slot.replaceChildren();
      button.focus();
    };
    button.onclick = () => {
      if (decisions) return pause.answer(decisions());
      slot.replaceChildren(form(close));
      slot.querySelector("textarea, button").focus();
      slot.scrollIntoView({ block: "nearest" });
    };
    bar.append(button);
  }
  return h("footer", bar, slot);
}

/** The answers that any question of a pause has, whether it stands alone or leads a table. */
export function commonChoices(pause, question) {
  const offers = (choice) => question.choices.includes(choice);
  const plain = (choice) => () => [{ id: question.id, choice }];
  return {
    grant: offers("grant") && { label: "Grant", decisions: plain("grant") },
    describe: offers("describe") && {
      label: "Describe the tool…",
      form: (close) => describeForm(pause, question, close),
    },
    reject: { label: "Reject", style: "danger", decisions: plain("reject") },
    words: offers("words") && { label: "Reject with words…", form: (close) => wordsForm(pause, question, close) },
    happened: offers("happened") && { label: "It has happened", decisions: plain("happened") },
    approve: { label: offers("happened") ? "Send it again" : "Approve", style: "primary", decisions: plain("approve") },
    edit: offers("edit") && { label: "Edit…", form: (close) => editForm(pause, question, close) },
    skip: { label: "Skip", decisions: plain("skip") },
  };
}

export function questionAnswers(pause, question) {
  if (pause.elsewhere) return null;
  const { approve, happened, grant, describe, edit, skip, words, reject } = commonChoices(pause, question);
  return answerBar(pause, [approve, happened, grant, describe, edit, skip, words, reject]);
}
