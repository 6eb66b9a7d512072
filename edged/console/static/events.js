// Recent events, newest first.

import { byId, html } from "./dom.js";
import { labelOf, numberOf, percent, tint } from "./parts.js";
import { on, state } from "./state.js";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

const LEAVING = {
  gone: "left",
  camera: "was lost with the camera",
  paused: "was in view at the pause",
  stopped: "was in view at the stop",
};
const PHRASES = {
  entered: () => "came into view",
  identified: (event) => `(person ${numberOf(event.track)}) was named, ${percent(event.probability)} sure`,
  stranger: () => "is a stranger",
  revoked: (event) => (event.name ? `is no longer taken to be person ${numberOf(event.track)}` : "may not be a stranger after all"),
  left: (event) => LEAVING[event.reason],
};

function row(event) {
  const time = new Date(event.time);
  const when = (time.toDateString() === new Date().toDateString() ? clock : calendar).format(time);
  const text = html("span", {}, html("strong", {}, html("bdi", {}, labelOf(event))), ` ${PHRASES[event.event_type](event)}`);
  const item = html("li", { class: event.event_type }, text, html("time", { datetime: event.time }, when));
  return tint(item, { name: event.name, stranger: event.event_type === "stranger" });
}

let shown;
on("status", () => {
  const { events, gallery } = state.status;
  const version = `${events.at(-1)?.id} ${gallery.digest} ${new Date().toDateString()}`;
  if (version === shown) return;
  shown = version;
  byId("events").replaceChildren(...events.map(row).reverse());
  byId("no-events").hidden = events.length > 0;
});
