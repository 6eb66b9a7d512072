// The picture, with skeletons and boxes over it.

import { byId, html, perTrack, setStyle, setText, svg } from "./dom.js";
import { labelOf, tint } from "./parts.js";
import { on, set, state } from "./state.js";

// Chains of the pose network's landmarks: trunk, arms, legs. The face is left clear.
const LIMBS = [[11, 12, 24, 23, 11], [11, 13, 15], [12, 14, 16], [23, 25, 27, 31], [24, 26, 28, 32]];
const JOINTS = [...new Set(LIMBS.flat())];
const VISIBLE = 0.5;
const BLIND_VIEWS = 4; // a camera's first picture comes within a view or two of asking

const stage = byId("stage");
const canvas = byId("picture");
let viewsWithoutPicture = 0;

function skeleton(seen) {
  const visible = (joint) => seen.outline[joint][2] >= VISIBLE;
  const at = (joint) => `${seen.outline[joint][0]} ${seen.outline[joint][1]}`;
  const pairs = LIMBS.flatMap((limb) => limb.slice(1).map((joint, index) => [limb[index], joint]));
  const bones = pairs.filter((pair) => pair.every(visible)).map(([from, to]) => `M${at(from)}L${at(to)}`);
  const joints = JOINTS.filter(visible).map((joint) => `M${at(joint)}h0.0001`);
  const paths = [svg("path", { class: "bones", d: bones.join("") }), svg("path", { class: "joints", d: joints.join("") })];
  return tint(svg("g", {}, paths), seen);
}

const drawBoxes = perTrack(byId("boxes"), (track) => {
  const label = html("span");
  const element = html("button", { type: "button", class: "box", onclick: () => state.pick?.(track) }, label);
  const update = (seen) => {
    const [x, y, width, height] = seen.box;
    const chosen = state.chosen?.track === track;
    setStyle(tint(element, seen), { left: `${100 * x}%`, top: `${100 * y}%`, width: `${100 * width}%`, height: `${100 * height}%` });
    element.classList.toggle("chosen", chosen);
    element.classList.toggle("high", y * stage.clientHeight < 28); // no room for the label above
    element.classList.toggle("far", x > 0.8);
    element.disabled = !state.pick;
    setText(label, chosen ? `Enrolling ${state.chosen.name}` : labelOf(seen));
  };
  return { element, update };
});

function drawPicture() {
  const { picture, camera } = state.view;
  canvas.hidden = !picture || state.skeletonsOnly;
  viewsWithoutPicture = canvas.hidden && camera === "online" && !state.skeletonsOnly ? viewsWithoutPicture + 1 : 0;
  if (!picture) return;
  if (canvas.width !== picture.width || canvas.height !== picture.height) {
    Object.assign(canvas, { width: picture.width, height: picture.height });
    localStorage.setItem("aspect", picture.width / picture.height); // skeletons alone do not tell the shape
  }
  canvas.getContext("2d").drawImage(picture, 0, 0);
}

function curtainText() {
  const camera = state.view.camera ?? state.status?.camera;
  if (!state.connected) return ["No connection", "The board does not answer. This page keeps trying."];
  if (camera === "paused") return ["Paused", "The camera is closed until you resume."];
  if (camera === "offline") {
    const error = state.status.camera_error;
    return error ? ["The camera is offline", error] : ["Opening the camera", ""];
  }
  if (viewsWithoutPicture >= BLIND_VIEWS) return ["No picture", "This sensor sends skeletons only."];
  if (state.skeletonsOnly && !state.draft && !state.view.sightings.length) return ["", "No picture is sent."];
  return ["", ""];
}

function draw() {
  const { sightings } = state.view;
  const [width, height] = state.status?.size ?? [16, 9];
  setStyle(stage, { "--aspect": localStorage.getItem("aspect") ?? width / height });
  byId("skeletons").replaceChildren(...sightings.filter((seen) => seen.outline).map(skeleton));
  drawBoxes(sightings.filter((seen) => seen.box));
  curtainText().forEach((text, line) => setText(byId("curtain").children[line], text));
}

on("view skeletonsOnly", drawPicture);
on("view skeletonsOnly status connected pick chosen", draw);

Object.assign(byId("skeletons-only"), {
  checked: state.skeletonsOnly,
  onchange: ({ target }) => {
    localStorage.setItem("skeletons-only", target.checked);
    set({ skeletonsOnly: target.checked });
  },
});
