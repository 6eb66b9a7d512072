// Words, colours and small widgets that several sections share.

import { html, setStyle, setText } from "./dom.js";
import { state } from "./state.js";

const HUES = [168, 214, 326, 266, 105, 8, 192, 294]; // none near the stranger's amber
const TRACKS_PER_RUN = 1e6; // the millions differ after each restart, and mean nothing to people

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => text && capital(text.replace(/\.?$/, "."));
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const numberOf = (track) => track % TRACKS_PER_RUN;
export const labelOf = (seen) => seen.name ?? `${seen.stranger ? "Stranger" : "Person"} ${numberOf(seen.track)}`;

/** Rounds down, so that it never reads as past the threshold too soon, but not down to impossibility. */
export function percent(probability) {
  if (probability > 0.999) return ">99.9%";
  if (probability < 0.001) return "<0.1%";
  const parts = probability > 0.95 || probability < 0.05 ? 10 : 1;
  return `${Math.floor(100 * parts * probability) / parts}%`;
}

/** Gives an element the colour of a named person, of a stranger, or of someone not yet known. */
export function tint(element, { name, stranger }) {
  const place = state.people?.findIndex((person) => person.name === name) ?? -1;
  element.classList.add("who");
  element.classList.toggle("named", name != null);
  element.classList.toggle("stranger", Boolean(stranger));
  setStyle(element, { "--hue": HUES.at(place % HUES.length) });
  return element;
}

export function avatar(who) {
  const initial = who.name ? [...who.name][0].toUpperCase() : String(numberOf(who.track));
  return tint(html("span", { class: "avatar", "aria-hidden": "true" }, initial), who);
}

export function meter(cue) {
  const reading = html("span", { class: "soft" });
  const bar = html("div", { role: "meter", "aria-label": capital(cue) });
  const note = html("p", { class: "soft small" });
  const element = html("div", { class: "meter" }, html("strong", {}, capital(cue)), reading, bar, note);
  const update = (level, advice = "") => {
    setStyle(bar, { "--level": level });
    bar.setAttribute("aria-valuenow", Math.floor(100 * level));
    setText(reading, `${Math.floor(100 * level)}%`);
    setText(note, sentence(advice));
    return element;
  };
  return { element, update };
}

export const strengthMeters = (strength) =>
  Object.entries(strength).map(([cue, { level, advice }]) => meter(cue).update(level, advice));
