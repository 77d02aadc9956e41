// The card of a paused run, and sending the user's answers.

import { post, runPath } from "./api.js";
import { batchBody } from "./batch.js";
import { attempt, count, errorLine, h, icon, runLink, runTitle, sentence, sync, time } from "./dom.js";
import { grantLine, questionAnswers, questionDetails } from "./question.js";

/** For this long after cards have come or moved, no answer counts: a double click must not approve the next card unseen. */
const SETTLE_MS = 600;
/** The answers that send calls as the plan made them, and so would drop an edit. */
const UNEDITED = ["approve", "approve_all", "grant"];

function card(data, isSettled, showsRun) {
  const error = errorLine();
  const pause = {
    ...data,
    async send(request) {
      if (!isSettled() || element.ariaBusy) return;
      element.ariaBusy = true;
      await attempt(error, request);
      element.ariaBusy = null;
    },
    /** A decision is an object, or its JSON text. */
    answer(decisions) {
      const texts = decisions.map((decision) => (typeof decision === "string" ? decision : JSON.stringify(decision)));
      return pause.send(() => {
        if (element.querySelector("form.edit") && decisions.some(({ choice }) => UNEDITED.includes(choice))) {
          throw new Error('An edit is open, so nothing was sent. Choose "Send it so", or cancel the edit.');
        }
        return post(`${runPath(pause.run)}/answers`, `{"decisions":[${texts.join(",")}]}`);
      });
    },
  };
  const questions = pause.groups.flatMap((group) => group.questions);
  const [only] = questions;
  const heading =
    questions.length === 1 ? "A call needs your approval" : `${count(questions.length, "call")} need your approval`;
  const single = () => [
    h("p.summary", sentence(only.summary)),
    questionDetails(pause.run, only),
    grantLine(only.grant),
    questionAnswers(pause, only),
  ];
  const run = () => h("a", { href: runLink(pause.run) }, h("bdi", runTitle({ title: pause.title, name: pause.run })));
  const element = h(
    "article.pause",
    { tabIndex: -1, "aria-label": heading },
    h("header", icon("shield"), h("h2", heading), showsRun && run(), time(pause.since)),
    showsRun && pause.config && h("p.note", "Under ", h("code", pause.config)),
    questions.length === 1 ? single() : batchBody(pause, questions),
    pause.elsewhere && h("p.warning", pause.elsewhere),
    error,
  );
  return element;
}

/** A list of cards. With `showsRun`, each names its run. */
export function pauseList(showsRun = false) {
  const element = h("div.pauses");
  let timer;
  const isSettled = () => !element.classList.contains("settling");
  return {
    element,
    /** Tells whether anything changed. */
    show(pauses) {
      const hadFocus = element.contains(document.activeElement);
      if (!sync(element, pauses, (pause) => card(pause, isSettled, showsRun))) return false;
      element.classList.add("settling");
      clearTimeout(timer);
      timer = setTimeout(() => element.classList.remove("settling"), SETTLE_MS);
      // The focus goes to a card and never to its button, so a key that is held down answers nothing.
      if (hadFocus && !element.contains(document.activeElement)) {
        (element.firstChild ?? element.closest("main")).focus({ preventScroll: true });
      }
      return true;
    },
  };
}
