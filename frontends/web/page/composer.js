// The box in which the user types a request, and attaches files to it.

import { attempt, count, errorLine, h, icon, sync } from "./dom.js";
import { dropDraft, loadDraft, saveDraft, withDraft } from "./drafts.js";

const MOST_FILES = 100;
const MOST_BYTES = 16 << 20;
const HINT = "What you type or paste is trusted. Attach a stranger's text as a file, which is not.";

/** A stranger may have named a file, so its hidden characters are spelled out, as the server does for all other text. */
function nameOf(file) {
  return file.name.replace(
    /[\p{C}\p{Default_Ignorable_Code_Point}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0).toString(16)}}`,
  );
}

async function readText(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()] ?? "utf-8";
  const refusal = `${nameOf(file)} is not UTF-8 text. Only text can be attached, so save it as UTF-8.`;
  let text;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(refusal, { cause });
  }
  if (text.includes("\0")) throw new Error(refusal);
  return text;
}

/** Reads all of the files, or none. */
async function withFiles(attached, files) {
  if (attached.length + files.length > MOST_FILES) throw new Error(`A request takes at most ${MOST_FILES} files.`);
  if ([...attached, ...files].reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) {
    throw new Error(`The files of one request can have ${MOST_BYTES >> 20} MiB in all.`);
  }
  const read = async (file) => ({ name: nameOf(file), size: file.size, text: await readText(file) });
  return [...attached, ...(await Promise.all(files.map(read)))];
}

/** `key` names the draft. `onSend` gets the body of the request, and `onStop` is called for the stop button. */
export function composer(key, onSend, onStop) {
  let files = loadDraft(`${key}:files`) ?? [];
  let isSending = false;
  const field = h("textarea", { rows: 1, autofocus: true, placeholder: "Say what to do", "aria-label": "Request" });
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const [chips, error, hint] = [h("ul.files"), errorLine(), h("p.hint", HINT)];
  const attach = h("button.round", { type: "button", "aria-label": "Attach files" }, icon("attach"));
  const send = h("button.round.primary", { "aria-label": "Send" }, icon("send"));
  const stop = h("button.round.primary", { type: "button", "aria-label": "Stop", hidden: true }, icon("stop"));
  const box = h("div.box", chips, h("div.entry", attach, withDraft(key, field), send, stop), picker);
  const element = h("form.composer", error, box, hint);

  function setFiles(list) {
    files = list;
    if (!saveDraft(`${key}:files`, files)) error.textContent = "These files are too large to outlast a reload.";
    sync(
      chips,
      files.map(({ name, size }, index) => ({ name, size, index })),
      ({ name, size, index }) => {
        const onclick = () => {
          setFiles(files.toSpliced(index, 1));
          field.focus();
        };
        const remove = h("button.round", { type: "button", "aria-label": `Remove ${name}`, onclick }, icon("close"));
        return h("li", icon("file"), h("bdi", name), h("small", count(size, "byte")), remove);
      },
    );
  }

  const add = (list) => attempt(error, async () => setFiles(await withFiles(files, [...list])));
  attach.onclick = () => picker.click();
  picker.onchange = () => add(picker.files).then(() => (picker.value = ""));
  element.addEventListener("dragover", (event) => event.preventDefault());
  for (const type of ["drop", "paste"]) {
    element.addEventListener(type, (event) => {
      const given = (event.dataTransfer ?? event.clipboardData).files;
      if (given.length === 0) return;
      event.preventDefault();
      add(given);
    });
  }
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.requestSubmit();
  });
  stop.onclick = () => attempt(error, onStop);
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (isSending || send.hidden || field.value.trim() === "") return;
    isSending = field.readOnly = true;
    const attachments = files.map(({ name, text }) => ({ name, text }));
    if (await attempt(error, () => onSend({ request: field.value, attachments }))) {
      field.value = "";
      dropDraft(key);
      setFiles([]);
    }
    isSending = field.readOnly = false;
  };
  setFiles(files);

  return {
    element,
    submit(request) {
      field.value = request;
      element.requestSubmit();
    },
    setStatus(status) {
      [send.hidden, stop.hidden] = [status === "running", status !== "running"];
      hint.textContent = status === "needs_approval" ? "A new request gives up the one that waits for you." : HINT;
    },
  };
}
