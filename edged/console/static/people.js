// The gallery: each person's visits and the strength of each cue.

import { call, request } from "./api.js";
import { ask, attempt, toast } from "./dialogs.js";
import { button, byId, html } from "./dom.js";
import { avatar, count, strengthMeters, tint } from "./parts.js";
import { on, refresh, state } from "./state.js";

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const unfolded = new Set();

const change = (...parts) => call(...parts).then(refresh);

function rename(person) {
  const input = html("input", { type: "text", value: person.name, required: true, autocomplete: "off" });
  ask({
    title: `Rename ${person.name}`,
    content: [
      html("label", { class: "field" }, "New name", input),
      html("p", { class: "soft small" }, "Topics and automations keep the id ", html("code", {}, person.id), "."),
    ],
    confirm: "Rename",
    action: () => change("PATCH", `people/${person.id}`, { name: input.value }),
  });
  input.select();
}

async function forget(person) {
  const forgotten = await ask({
    title: `Forget ${person.name}?`,
    content: "Every measurement of them is erased from this board. This cannot be undone, not even by importing an older export.",
    confirm: "Forget",
    danger: true,
    action: () => change("DELETE", `people/${person.id}`),
  });
  if (forgotten) toast(`${person.name} is forgotten.`);
}

function removeVisit(person, visit) {
  if (person.visits.length === 1) return forget(person);
  return ask({
    title: "Remove this visit?",
    content: `The visit of ${dates.format(new Date(visit.date))} is erased. ${person.name} stays enrolled.`,
    confirm: "Remove",
    danger: true,
    action: () => change("DELETE", `people/${person.id}/visits/${visit.id}`),
  });
}

function visitRow(person, visit) {
  const cues = html("span", { class: "soft" }, ` · ${visit.cues.join(", ")}`);
  const text = html("span", {}, dates.format(new Date(visit.date)), cues);
  return html("li", {}, text, button("Remove", () => removeVisit(person, visit), "quiet danger"));
}

function card(person) {
  const names = html("div", {}, html("h3", {}, person.name), html("p", { class: "soft small" }, person.id));
  const actions = [button("Rename", () => rename(person), "quiet"), button("Forget", () => forget(person), "quiet danger")];
  const visits = html(
    "details",
    { open: unfolded.has(person.id), ontoggle: () => unfolded[visits.open ? "add" : "delete"](person.id) },
    html("summary", {}, count(person.visits.length, "visit")),
    html("ul", { class: "rows" }, person.visits.map((visit) => visitRow(person, visit))),
  );
  const title = html("div", { class: "title" }, avatar(person), names, html("span", { class: "actions" }, actions));
  return tint(html("article", { class: "card person" }, title, strengthMeters(person.strength), visits), person);
}

on("people", () => {
  byId("people-list").replaceChildren(...state.people.map(card));
  byId("no-people").hidden = state.people.length > 0;
  byId("export").disabled = state.people.length === 0;
});

byId("export").onclick = () =>
  attempt(async () => {
    const href = URL.createObjectURL(await (await request("GET", "export")).blob());
    html("a", { href, download: `${state.status.node}-people.edged` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast("The file holds measurements of faces and bodies. Keep it private.");
  });
