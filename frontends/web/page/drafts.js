// What was typed or attached and not yet sent. It outlasts a reload of this tab.

export function loadDraft(key) {
  return JSON.parse(sessionStorage.getItem(`draft:${key}`));
}

/** Tells whether the browser had room for it. */
export function saveDraft(key, value) {
  dropDraft(key);
  try {
    sessionStorage.setItem(`draft:${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function dropDraft(key) {
  sessionStorage.removeItem(`draft:${key}`);
}

/** Gives a text field what it held before the reload, and keeps what is typed into it. */
export function withDraft(key, field) {
  field.value = loadDraft(key) ?? field.value;
  field.addEventListener("input", () => saveDraft(key, field.value));
  return field;
}
