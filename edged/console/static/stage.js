// The picture, with skeletons and boxes over it.

import { byId, html, perTrack, setStyle, setText, svg } from "./dom.js";
import { glide } from "./glide.js";
import { labelOf, tint } from "./parts.js";
import { on, set, state } from "./state.js";

// Chains of the pose network's landmarks: trunk, arms, legs. A face in the picture is left clear.
const LIMBS = [[11, 12, 24, 23, 11], [11, 13, 15], [12, 14, 16], [23, 25, 27, 31], [24, 26, 28, 32]];
const JOINTS = [...new Set(LIMBS.flat())];
const EARS = [7, 8];
const VISIBLE = 0.5;
const BLIND_VIEWS = 4; // a camera's first picture comes within a view or two of asking

const stage = byId("stage");
const canvas = byId("picture");
let viewsWithoutPicture = 0;
let sightings = [];

/** A ring around the ears, sized by their distance from the shoulders. The picture's units are not square. */
function head({ outline }, aspect) {
  const middle = (joints) => [0, 1].map((axis) => (outline[joints[0]][axis] + outline[joints[1]][axis]) / 2);
  const [[x, y], neck] = [middle(EARS), middle(LIMBS[0])];
  const radius = 0.55 * Math.hypot((x - neck[0]) * aspect, y - neck[1]);
  return svg("ellipse", { class: "bones", cx: x, cy: y, rx: radius / aspect, ry: radius });
}

function skeleton(seen, aspect) {
  const visible = (joint) => seen.outline[joint][2] >= VISIBLE;
  const at = (joint) => `${seen.outline[joint][0]} ${seen.outline[joint][1]}`;
  const pairs = LIMBS.flatMap((limb) => limb.slice(1).map((joint, index) => [limb[index], joint]));
  const bones = pairs.filter((pair) => pair.every(visible)).map(([from, to]) => `M${at(from)}L${at(to)}`);
  const joints = JOINTS.filter(visible).map((joint) => `M${at(joint)}h0.0001`);
  const paths = Object.entries({ shade: bones, bones, joints }).map(([kind, d]) => svg("path", { class: kind, d: d.join("") }));
  return tint(svg("g", {}, paths, canvas.hidden && EARS.some(visible) && head(seen, aspect)), seen);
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
  if (state.skeletonsOnly && !state.draft && !sightings.length) return ["", "No picture is sent."];
  return ["", ""];
}

function draw() {
  const [width, height] = state.status?.size ?? [16, 9];
  const aspect = Number(localStorage.getItem("aspect") ?? width / height);
  setStyle(stage, { "--aspect": aspect });
  byId("skeletons").replaceChildren(...sightings.filter((seen) => seen.outline).map((seen) => skeleton(seen, aspect)));
  drawBoxes(sightings.filter((seen) => seen.box));
  curtainText().forEach((text, line) => setText(byId("curtain").children[line], text));
}

on("view", () => (sightings = glide(state.view.sightings, performance.now())));
on("view skeletonsOnly", drawPicture);
on("view skeletonsOnly status connected pick chosen", draw);

Object.assign(byId("skeletons-only"), {
  checked: state.skeletonsOnly,
  onchange: ({ target }) => {
    localStorage.setItem("skeletons-only", target.checked);
    set({ skeletonsOnly: target.checked });
  },
});
