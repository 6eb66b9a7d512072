// How the daemon and the board are doing.

import { byId, html } from "./dom.js";
import { capital } from "./parts.js";
import { on, state } from "./state.js";

const THROTTLING_C = 80;
const FIGURES = [
  ["fps", "Frames looked at", "/s", 1],
  ["latency_ms", "Latency", "ms", 0],
  ["cpu_percent", "CPU", "% of a core", 0],
  ["memory_mb", "Memory", "MB", 0],
  ["temperature_c", "Temperature", "°C", 0],
  ["dropped_frames", "Dropped frames", "", 0],
];

function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const [days, hours] = [Math.floor(minutes / 1440), Math.floor(minutes / 60) % 24];
  if (days) return `${days} d ${hours} h`;
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min` : "under a minute";
}

function figure(health, [key, label, unit, digits]) {
  const value = health[key];
  const reading = value == null ? ["–"] : [value.toFixed(digits), html("small", {}, unit)];
  const hot = key === "temperature_c" && value >= THROTTLING_C;
  return html("div", { class: "card" }, html("dt", {}, label), html("dd", { class: hot && "problem" }, reading));
}

function facts({ camera, camera_error: cameraError, source, mqtt, health, node }) {
  return [
    ["Camera", cameraError ?? [capital(camera), source].filter(Boolean).join(" · "), Boolean(cameraError)],
    ["Broker", mqtt.connected ? "Connected" : `Not connected. ${mqtt.error ?? ""}`, !mqtt.connected],
    ["Networks", health.provider?.replace("ExecutionProvider", "") ?? "None in use"],
    ["Node", node],
    ["Running for", duration(health.uptime_s)],
    ["Version", health.version],
  ];
}

let shown;
on("status page", () => {
  if (state.page !== "health" || !state.status) return;
  byId("figures").replaceChildren(...FIGURES.map((each) => figure(state.status.health, each)));
  const rows = facts(state.status);
  if (String(rows) === shown) return; // an error can be selected and copied
  shown = String(rows);
  byId("facts").replaceChildren(
    ...rows.map(([label, text, bad]) => html("div", {}, html("dt", {}, label), html("dd", { class: bad && "problem" }, text))),
  );
});
