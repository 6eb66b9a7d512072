// A card for each person in view: who it seems to be, on what evidence, and why there is no name yet.

import { call } from "./api.js";
import { chart } from "./chart.js";
import { ask, attempt, saveVisit, toast } from "./dialogs.js";
import { button, byId, html, icon, perTrack, setText } from "./dom.js";
import { enrol } from "./enrol.js";
import { avatar, capital, count, labelOf, numberOf, percent, sentence, tint } from "./parts.js";
import { on, state } from "./state.js";

const FULL_PULL = 12; // the log-likelihood ratio that fills a cue's bar
const SOMEONE_NEW = "+"; // which no id can be

/** "This is Ann": adds what this track has gathered to someone's visits. */
async function vouch(seen) {
  const odds = new Map(seen.posterior);
  const people = [...state.people].sort((a, b) => (odds.get(b.name) ?? 0) - (odds.get(a.name) ?? 0));
  const content = [
    html("p", { class: "soft" }, "What the camera has seen of them is added as a visit, so that they are named sooner."),
    html(
      "div",
      { class: "choices" },
      people.map((person) => html("button", { value: person.id }, avatar(person), `This is ${person.name}`)),
      html("button", { value: SOMEONE_NEW }, tint(html("span", { class: "avatar" }, icon("add")), {}), "Someone new"),
    ),
  ];
  const id = people.length ? await ask({ title: `Who is person ${numberOf(seen.track)}?`, content }) : SOMEONE_NEW;
  if (id === SOMEONE_NEW) enrol({ track: seen.track });
  else if (id) {
    await attempt(async () => {
      const saved = await saveVisit((force) => call("POST", `people/${id}/visits`, { track: seen.track, force }));
      if (saved) toast([`${saved.name} now has ${count(saved.visits, "visit")}.`, ...saved.warnings].join(" "));
    });
  }
}

function evidenceRows(seen) {
  const cues = Object.entries(seen.evidence);
  const name = seen.name ?? seen.posterior[0]?.[0];
  if (!cues.length || !name) return [];
  const ends = html("span", { class: "ends" }, html("span", {}, "← stranger"), html("span", {}, html("bdi", {}, name), " →"));
  const rows = cues.flatMap(([cue, ratio]) => {
    const style = { "--pull": Math.min(1, Math.abs(ratio) / FULL_PULL) };
    const bar = tint(html("span", { class: ratio < 0 ? "pull against" : "pull", style }), { name });
    const reading = Math.abs(ratio) < 0.05 ? "0" : `${ratio < 0 ? "−" : "+"}${Math.abs(ratio).toFixed(1)}`;
    return [html("span", {}, capital(cue)), bar, html("span", {}, reading)];
  });
  return [html("span", { class: "ends" }, "Evidence"), ends, html("span"), ...rows];
}

function verdict(seen) {
  if (seen.name) return `Named, ${percent(seen.probability)} sure`;
  if (seen.stranger) return `Nobody enrolled, ${percent(seen.probability)} sure`;
  return "Not named yet";
}

const drawCards = perTrack(byId("cards"), () => {
  let latest;
  const [heading, line, why] = [html("h3"), html("p", { class: "soft small" }), html("p", { class: "why" })];
  const [plot, evidence] = [chart(), html("div", { class: "evidence" })];
  const title = html("div", { class: "title" }, html("span"), html("div", {}, heading, line), button("This is…", () => vouch(latest)));
  const element = html("article", { class: "card sighting" }, title, plot.element, evidence, why);
  const update = (seen) => {
    latest = seen;
    title.firstChild.replaceWith(avatar(seen));
    setText(heading, labelOf(seen));
    setText(line, verdict(seen));
    setText(why, seen.name ? "" : seen.why.map((reason) => sentence(reason.replace(/^is /, ""))).join(" "));
    plot.element.hidden = !seen.posterior.length;
    if (seen.posterior.length) plot.update(seen, state.view.t, state.status.threshold);
    evidence.replaceChildren(...evidenceRows(seen));
  };
  return { element, update };
});

function emptyText() {
  if (state.view.camera !== "online") return ["Presence is unknown", "The room may or may not be empty."];
  if (!state.people.length) return ["Nobody in view", "Nobody is enrolled yet either. Enrol someone to have them named."];
  return ["Nobody in view", "Whoever comes in appears here, with the evidence for who they are."];
}

on("view", () => {
  drawCards(state.view.sightings);
  byId("nobody").hidden = state.view.sightings.length > 0;
  emptyText().forEach((text, line) => setText(byId("nobody").children[line], text));
});
