// Ignore zones: drag for a rectangle, tap corner by corner for any other shape, and drag a corner to move it.

import { call } from "./api.js";
import { attempt, toast } from "./dialogs.js";
import { button, byId, html, svg } from "./dom.js";
import { count } from "./parts.js";
import { on, set, state } from "./state.js";
import { endTask, showTask } from "./task.js";

const TAP_PX = 10; // a pointer that moves less has tapped
const NEAR_PX = 18; // a press this near a corner is on it

const sketch = byId("sketch");
const list = html("ul", { class: "rows" });
let open = []; // the corners of a shape that is not closed yet
let press = null; // {from, corner, moved, rectangle} while the pointer is down

const place = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });
const apartPx = (a, b) => Math.hypot((a[0] - b[0]) * sketch.clientWidth, (a[1] - b[1]) * sketch.clientHeight);
const centre = (zone) => [0, 1].map((axis) => zone.reduce((sum, corner) => sum + corner[axis], 0) / zone.length);

function pointOf(event) {
  const area = sketch.getBoundingClientRect();
  const shares = [(event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height];
  return shares.map((share) => Number(Math.min(1, Math.max(0, share)).toFixed(4)));
}

function draw() {
  const { configured = [], drawn = [] } = state.status?.zones ?? {};
  const editable = state.draft ? [...state.draft, ...(press?.rectangle ? [press.rectangle] : [])] : [];
  byId("zones").replaceChildren(
    ...[...configured, ...(state.draft ? [] : drawn)].map((zone) => svg("polygon", { points: zone.join(" ") })),
    ...editable.map((zone) => svg("polygon", { class: "editable", points: zone.join(" ") })),
    svg("polyline", { points: open.join(" ") }),
  );
  sketch.hidden = !state.draft;
  sketch.replaceChildren(
    ...editable.map((zone, index) => html("span", { class: "zone-number", style: place(centre(zone)) }, index + 1)),
    ...[...editable.flat(), ...open].map((corner) => html("span", { class: "corner", style: place(corner) })),
  );
}

function drawList() {
  const remove = (zone) => () => set({ draft: state.draft.filter((other) => other !== zone) });
  list.replaceChildren(
    ...state.draft.map((zone, index) => html("li", {}, html("span", {}, `Zone ${index + 1}`), button("Remove", remove(zone), "quiet danger"))),
  );
}

function add(zone) {
  open = [];
  set({ draft: [...state.draft, zone] });
}

sketch.onpointerdown = (event) => {
  const from = pointOf(event);
  const near = [...open, ...state.draft.flat()].filter((corner) => apartPx(corner, from) < NEAR_PX);
  press = { from, corner: near.sort((a, b) => apartPx(a, from) - apartPx(b, from))[0] };
  sketch.setPointerCapture(event.pointerId);
};

sketch.onpointermove = (event) => {
  if (!press) return;
  const [[left, top], [x, y]] = [press.from, pointOf(event)];
  press.moved ||= apartPx(press.from, [x, y]) > TAP_PX;
  if (!press.moved) return;
  if (press.corner) press.corner.splice(0, 2, x, y);
  else press.rectangle = [[left, top], [x, top], [x, y], [left, y]];
  draw();
};

sketch.onpointerup = () => {
  if (!press) return;
  const { from, corner, moved, rectangle } = press;
  press = null;
  if (rectangle) {
    if (Math.min(apartPx(rectangle[0], rectangle[1]), apartPx(rectangle[1], rectangle[2])) > TAP_PX) add(rectangle);
  } else if (!moved && open.length >= 3 && corner === open[0]) add(open);
  else if (!moved && !corner) open.push(from);
  draw();
};

sketch.onpointercancel = () => {
  press = null;
  draw();
};

async function save() {
  if (open.length >= 3) add(open);
  const drawn = state.draft;
  await attempt(async () => {
    await call("PUT", "zones", { drawn });
    endTask();
    toast(drawn.length ? `Saved ${count(drawn.length, "zone")}.` : "No zone is drawn now.");
  });
}

byId("edit-zones").onclick = () => {
  if (!state.status) return;
  const { configured, drawn } = state.status.zones;
  showTask(
    "zones",
    "Ignore zones",
    html("p", {}, "Cover a television, a mirror or a poster. No track starts with its head in a zone, and people who walk past one are still followed."),
    html("p", { class: "soft small" }, "Drag on the picture for a rectangle. For another shape, tap each corner and then the first one again."),
    list,
    configured.length > 0 && html("p", { class: "soft small" }, "Dashed zones come from the configuration file, and are changed there."),
    html("div", { class: "actions" }, button("Cancel", endTask), button("Save zones", save, "primary")),
  );
  set({ draft: structuredClone(drawn) });
};

on("draft", () => {
  if (state.draft) drawList();
  else open = [];
  draw();
});
on("status", () => state.draft || draw());
