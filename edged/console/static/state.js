// What the page knows, and the loops that keep it fresh. A page that nobody looks at asks for nothing.

import { call, request } from "./api.js";

const STATUS_MS = 1000;
const RETRY_MS = 1500;
const PATIENCE_MS = 8000; // a picture older than this must not pass for live
const NO_VIEW = { serial: -1, t: 0, camera: null, sightings: [], picture: null };

export const state = {
  page: null,
  task: null, // "enrol" or "zones", while one takes the place of the cards
  status: null,
  people: null,
  view: NO_VIEW,
  connected: true,
  skeletonsOnly: localStorage.getItem("skeletons-only") === "true",
  pick: null, // called with the track that the user taps
  chosen: null, // {track, name} of the person being enrolled
  draft: null, // the zones being edited
};

const changes = new EventTarget();

export function set(values) {
  Object.assign(state, values);
  for (const key of Object.keys(values)) changes.dispatchEvent(new Event(key));
}

export function on(keys, listener) {
  for (const key of keys.split(" ")) changes.addEventListener(key, listener);
}

/** Sets a value only if it differs, so that lists are not rebuilt under the user's finger. */
function update(key, value) {
  if (JSON.stringify(value) !== JSON.stringify(state[key])) set({ [key]: value });
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function refresh() {
  const status = await call("GET", "status", undefined, PATIENCE_MS);
  if (status.gallery.digest !== state.status?.gallery.digest) update("people", await call("GET", "people"));
  update("status", status);
  update("connected", true);
}

async function nextView() {
  const path = `view?after=${state.view.serial}&picture=${!state.skeletonsOnly}`;
  const bytes = new Uint8Array(await (await request("GET", path, undefined, PATIENCE_MS)).arrayBuffer());
  const end = bytes.indexOf(10);
  const view = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const jpeg = new Blob([bytes.subarray(end + 1)], { type: "image/jpeg" });
  const picture = jpeg.size ? await createImageBitmap(jpeg) : null;
  state.view.picture?.close();
  set({ view: { ...view, picture } });
}

async function repeat(work, wanted, restMs) {
  for (;;) {
    if (document.hidden || !wanted()) {
      await sleep(200);
      continue;
    }
    try {
      await work();
      await sleep(restMs);
    } catch {
      set({ connected: false, view: NO_VIEW });
      await sleep(RETRY_MS);
    }
  }
}

export function follow() {
  repeat(refresh, () => true, STATUS_MS);
  repeat(nextView, () => state.page === "live" && state.status && state.connected, 0); // the board sets the pace
}
