// Questions and notices.

import { button, byId, html } from "./dom.js";
import { refresh } from "./state.js";

const TOAST_MS = 5000;
let toastTimer;

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS + 20 * text.length);
}

/** Runs a command and shows its effect, or else why it failed. */
export async function attempt(command) {
  try {
    await command();
    await refresh();
  } catch (error) {
    toast(error.message);
  }
}

/**
 * Opens a dialog, and resolves to the value of the button that was pressed, or to "" if it was dismissed.
 * If `action` fails, the dialog stays open and shows why.
 */
export function ask({ title, content, confirm, danger = false, action }) {
  const problem = html("p", { class: "problem", role: "alert" });
  const submit = confirm && html("button", { class: danger ? "primary danger" : "primary", value: "yes" }, confirm);
  const onsubmit = async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    try {
      await action?.();
      dialog.close(event.submitter.value);
    } catch (error) {
      problem.textContent = error.message;
      event.submitter.disabled = false;
    }
  };
  const actions = html("div", { class: "actions" }, button("Cancel", () => dialog.close()), submit);
  const body = typeof content === "string" ? html("p", { class: "soft" }, content) : content;
  const form = html("form", { onsubmit }, html("h2", {}, title), body, problem, actions);
  const dialog = html("dialog", { class: "card", "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** Stores a visit with `save(force)`. If it seems to be someone else's the user decides, and null means no. */
export async function saveVisit(save) {
  try {
    return await save(false);
  } catch (error) {
    if (!error.forcible) throw error;
    const question = { title: "Is this the right person?", content: error.message, confirm: "Save anyway", danger: true };
    return (await ask(question)) ? save(true) : null;
  }
}
