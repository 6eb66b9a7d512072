// The header and the choice of page. Each section subscribes to the state when it is imported.

import { call } from "./api.js";
import "./cards.js";
import { attempt } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import "./enrol.js";
import "./events.js";
import "./health.js";
import "./people.js";
import "./stage.js";
import { follow, on, set, state } from "./state.js";
import "./zones.js";

const PAGES = ["live", "people", "health"];
const STATES = { online: "Watching", offline: "Camera offline", paused: "Paused", lost: "No connection" };

const pause = byId("pause");
const toggle = () => (state.status?.paused ? "resume" : "pause");

on("page", () => {
  for (const page of PAGES) {
    byId(`page-${page}`).hidden = page !== state.page;
    document.querySelector(`nav [href="#${page}"]`).ariaCurrent = page === state.page ? "page" : null;
  }
});

on("status connected", () => {
  const camera = state.connected ? state.status.camera : "lost";
  byId("camera-state").className = camera;
  const unheard = camera === "online" && !state.status.mqtt.connected;
  byId("camera-state").classList.toggle("unheard", unheard);
  setText(byId("camera-state"), unheard ? "Watching, no broker" : STATES[camera]);
  if (!state.status) return;
  setText(byId("room"), state.status.room);
  document.title = `${state.status.room} · edged`;
  pause.classList.toggle("primary", state.status.paused);
  setText(pause.querySelector("span"), state.status.paused ? "Resume" : "Pause");
  pause.querySelector("use").setAttribute("href", `#i-${toggle()}`);
});

pause.onclick = async () => {
  pause.disabled = true;
  await attempt(() => call("POST", toggle()));
  pause.disabled = false;
};

onhashchange = () => set({ page: PAGES.find((page) => location.hash === `#${page}`) ?? "live" });
onhashchange();
follow();
