// Guided enrolment: name and consent, then the camera or an upload, then how strong the result is.

import { Refusal, call, upload } from "./api.js";
import { attempt, saveVisit } from "./dialogs.js";
import { button, byId, html, icon, perTrack, setText } from "./dom.js";
import { avatar, count, labelOf, meter, strengthMeters } from "./parts.js";
import { on, refresh, set, sleep, state } from "./state.js";
import { endTask, showTask } from "./task.js";

const STEPS = ["Consent", "Pick", "Measure", "Done"];
const POLL_MS = 400;
const FORM_BYTES = 1000; // allowed for each file's headers

let screen = null; // the step on show; work that finishes late checks that its own is still there
let running = null; // the id of the daemon's enrolment
let listInView = null;

function show(step, title, ...content) {
  const steps = STEPS.map((name, index) =>
    html("li", { class: index <= step && "reached", "aria-current": index === step && "step" }, name),
  );
  listInView = null;
  set({ pick: null, chosen: null });
  showTask("enrol", title, html("ol", { class: "steps" }, steps), ...content);
  return (screen = Symbol(title));
}

function abandon() {
  if (running) call("DELETE", `enrolments/${running}`).catch(() => {}); // the daemon drops it in time anyway
  running = null;
}

/** Starts at the first step. `track` is someone already picked, and `problem` why the last try failed. */
export function enrol({ name = "", track = null, problem = "", consent = false } = {}) {
  abandon();
  if (state.task === "zones") endTask();
  const limits = state.status.upload_limits;
  const nameInput = html("input", { type: "text", value: name, required: true, pattern: ".*\\S.*", list: "enrolled", autocomplete: "off" });
  const files = html("input", { type: "file", multiple: true, hidden: true, accept: "image/*,video/*,.heic,.mkv,.jsonl" });
  const agreed = html("input", { type: "checkbox", required: true, checked: consent });
  nameInput.oninput = () => (agreed.checked &&= !consent); // consent carried over from a failed try was for that name
  files.onchange = () => files.files.length && send(nameInput.value.trim(), [...files.files]);
  const onsubmit = (event) => {
    event.preventDefault();
    if (track === null) pick(nameInput.value.trim());
    else measure(nameInput.value.trim(), track);
  };
  const form = html(
    "form",
    { onsubmit },
    html("label", { class: "field" }, "Name", nameInput),
    html("datalist", { id: "enrolled" }, state.people.map((person) => html("option", { value: person.name }))),
    html("label", { class: "check" }, agreed, "This person has agreed to be recognised, and knows that they can be forgotten at any time."),
    html("p", { class: "problem", role: "alert" }, problem),
    html(
      "div",
      { class: "actions" },
      html("button", { class: "primary" }, icon("live"), "Use the camera"),
      button([icon("upload"), "Upload"], () => form.reportValidity() && files.click()),
    ),
    html("p", { class: "soft small" }, `Upload photos or videos of this person alone, up to ${limits.files} files and ${limits.bytes / 1e6} MB. They are measured and then deleted.`),
    files,
  );
  show(0, "Enrol someone", form);
  nameInput.focus({ preventScroll: true });
}

const retry = (name, error) => enrol({ name, consent: true, problem: error?.message });

function pick(name) {
  const choices = html("div", { class: "choices" });
  const prompt = html("p", { class: "prompt", role: "status" });
  const alone = button("Wait for one person alone", () => measure(name, null));
  show(1, `Enrol ${name}`, prompt, choices, alone);
  const drawChoices = perTrack(choices, (track) => {
    const label = html("span");
    const element = button([avatar({ track }), label], () => measure(name, track));
    return { element, update: (seen) => setText(label, labelOf(seen)) };
  });
  listInView = () => {
    const { sightings, camera } = state.view;
    const waiting = camera === "online" ? `Have ${name} step in front of the camera.` : "Waiting for the camera.";
    setText(prompt, sightings.length ? `Tap ${name} in the picture, or choose below.` : waiting);
    drawChoices(sightings);
  };
  listInView();
  set({ pick: (track) => measure(name, track) });
}

async function measure(name, track) {
  const prompt = html("p", { class: "prompt", role: "status" });
  const meters = { face: meter("face"), body: meter("body") };
  const again = button("Start again", () => (abandon(), pick(name)));
  const save = button("Save now", () => finish(name, save), "primary");
  save.disabled = true;
  const actions = html("div", { class: "actions" }, again, save);
  const mine = show(2, `Enrol ${name}`, prompt, meters.face.element, meters.body.element, actions);
  try {
    let progress = await call("POST", "enrolments", { name, track, consent: true });
    running = progress.id;
    if (screen !== mine) abandon();
    while (screen === mine) {
      if (!progress) throw new Error("That enrolment ran out, or another took its place.");
      set({ chosen: { name, track: progress.track } });
      setText(prompt, progress.prompt);
      for (const [cue, gauge] of Object.entries(meters)) gauge.update(progress.cues[cue] ?? 0).hidden = !(cue in progress.cues);
      if (!save.ariaBusy) save.disabled = !progress.savable;
      if (progress.state === "ready") return finish(name, save);
      if (progress.state === "ended") return setText(save, "Save what was seen");
      await sleep(POLL_MS);
      if (save.ariaBusy || screen !== mine) continue;
      const before = progress;
      // A phone that is carried about loses Wi-Fi for a moment.
      progress = await call("GET", `enrolments/${before.id}`).catch((error) => (error instanceof Refusal ? null : before));
      if (save.ariaBusy) progress ??= before;
    }
  } catch (error) {
    if (screen === mine) retry(name, error);
  }
}

async function finish(name, save) {
  if (save.ariaBusy) return;
  const [mine, id] = [screen, running];
  Object.assign(save, { disabled: true, ariaBusy: "true" });
  await attempt(async () => {
    const saved = await saveVisit((force) => call("POST", `enrolments/${id}/finish`, { force }));
    if (screen === mine) (saved ? done : () => enrol({ name }))(saved);
  });
  Object.assign(save, { disabled: false, ariaBusy: null });
}

async function send(name, files) {
  const limits = state.status.upload_limits;
  const bytes = files.reduce((sum, file) => sum + file.size + FORM_BYTES, 0);
  if (files.length > limits.files || bytes > limits.bytes) {
    return retry(name, new Error(`That is ${count(files.length, "file")} and ${Math.ceil(bytes / 1e6)} MB, which is past the limit.`));
  }
  const prompt = html("p", { class: "prompt", role: "status" }, `Sending ${count(files.length, "file")}.`);
  const bar = html("progress", { value: 0, "aria-label": "Upload" });
  const mine = show(2, `Enrol ${name}`, prompt, bar);
  const onProgress = (share) => {
    bar.value = share;
    if (share < 1) return;
    bar.removeAttribute("value");
    setText(prompt, "Measuring. A video can take longer than it plays.");
  };
  try {
    const saved = await saveVisit((force) => upload({ name, consent: true, force }, files, onProgress));
    await refresh();
    if (screen === mine) (saved ? done : () => enrol({ name }))(saved);
  } catch (error) {
    if (screen === mine) retry(name, error);
  }
}

function done(saved) {
  running = null;
  const summary = saved.added
    ? `${count(saved.added, "visit")} saved, ${saved.visits} in all. A visit on another day helps most.`
    : "That visit was there already, so nothing changed.";
  show(
    3,
    `${saved.name} is enrolled`,
    html("p", {}, summary),
    saved.warnings.map((warning) => html("p", { class: "warning" }, warning)),
    strengthMeters(saved.strength),
    html("div", { class: "actions" }, button("Enrol another", () => enrol()), button("Done", endTask, "primary")),
  );
}

on("view", () => listInView?.());
on("task", () => {
  if (state.task === "enrol") return;
  screen = listInView = null;
  abandon();
});
byId("enrol").onclick = byId("enrol-too").onclick = () => {
  location.hash = "live";
  set({ page: "live" });
  if (state.status) enrol();
};
