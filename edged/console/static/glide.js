// Joints are measured less often than pictures come, so a skeleton drawn as it is would trail behind someone walking.
// This moves it on at its last speed. It changes only what is drawn.

const TRUNK = [11, 12, 23, 24];
const LONGEST_MS = 500; // someone not measured for longer may well have stopped or turned

let motions = new Map();

const centreOf = (outline) => [0, 1].map((axis) => TRUNK.reduce((sum, joint) => sum + outline[joint][axis], 0) / TRUNK.length);

function follow(motion, { outline, box }, now) {
  const centre = centreOf(outline);
  if (!motion) return { box, centre, at: now, step: [0, 0], stepMs: 1 };
  if (String(centre) === String(motion.centre)) return motion;
  return { box, centre, at: now, step: centre.map((value, axis) => value - motion.centre[axis]), stepMs: now - motion.at };
}

export function glide(sightings, now) {
  const drawn = sightings.filter((seen) => seen.outline);
  motions = new Map(drawn.map((seen) => [seen.track, follow(motions.get(seen.track), seen, now)]));
  return sightings.map((seen) => {
    if (!seen.outline) return seen;
    const { box, at, step, stepMs } = motions.get(seen.track);
    const [dx, dy] = step.map((value) => (value * Math.min(now - at, stepMs, LONGEST_MS)) / Math.max(stepMs, 1));
    const moved = ([x, y, ...rest]) => [x + dx, y + dy, ...rest];
    return { ...seen, box: box && moved(box), outline: seen.outline.map(moved) };
  });
}
