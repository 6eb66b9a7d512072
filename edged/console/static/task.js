// The panel that takes the place of the cards while someone enrols or draws zones.

import { byId, html, icon, present } from "./dom.js";
import { on, set, state } from "./state.js";

const panel = byId("task");

export function endTask() {
  set({ task: null, pick: null, chosen: null, draft: null });
}

export function showTask(task, title, ...content) {
  const close = html("button", { class: "quiet", "aria-label": "Close", onclick: endTask }, icon("close"));
  const heading = html("h2", { tabindex: -1 }, title);
  panel.replaceChildren(html("div", { class: "title" }, html("div", {}, heading), close), ...present(content));
  set({ task });
  heading.focus({ preventScroll: true });
}

on("task", () => {
  panel.hidden = !state.task;
  byId("in-view").hidden = byId("enrol").disabled = byId("edit-zones").disabled = Boolean(state.task);
});
