// One track's posterior over time. The axis is in log-odds, so that 90% and 99.9% lie apart.

import { html, svg } from "./dom.js";
import { percent, tint } from "./parts.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [350, 108, 36, 345, 4, 92];
const [SHORTEST_S, LONGEST_S] = [5, 60]; // the time axis grows with the track
const NAMES = 2; // always charted; others only while they matter
const MATTERS = 0.05;
const HEADROOM = 3.5; // log-odds shown beyond the threshold

const logOdds = (probability) => Math.log(probability) - Math.log1p(-probability);

function axes(threshold, spanS, y) {
  const label = (text, x, at, more) => svg("text", { x, y: at, "text-anchor": "end", ...more }, text);
  const rule = (at, kind) => svg("line", { class: kind, x1: LEFT, x2: RIGHT, y1: at, y2: at });
  const marks = [0.01, 0.5].filter((mark) => Math.abs(y(mark) - y(threshold)) > 11);
  return [
    svg("rect", { class: "sure", x: LEFT, y: TOP, width: RIGHT - LEFT, height: y(threshold) - TOP }),
    ...marks.flatMap((mark) => [rule(y(mark), "rule"), label(`${100 * mark}%`, LEFT - 6, y(mark) + 3.5)]),
    rule(BOTTOM, "floor"),
    rule(y(threshold), "threshold"),
    label(`${Number((100 * threshold).toFixed(3))}%`, LEFT - 6, y(threshold) + 3.5, { class: "threshold-label" }),
    label(`${Math.round(spanS)} s ago`, LEFT, HEIGHT - 2, { "text-anchor": "start" }),
    label("now", RIGHT, HEIGHT - 2),
  ];
}

export function chart() {
  const plot = svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" });
  plot.setAttribute("aria-label", "The probability of each name over time, and the threshold for naming");
  const legend = html("ul", { class: "legend" });
  let history = [];

  function update(seen, now, threshold) {
    history = history.filter(({ t }) => t < now && t >= now - LONGEST_S);
    history.push({ t: now, stranger: seen.stranger_probability, names: new Map(seen.posterior) });
    const spanS = Math.max(SHORTEST_S, now - history[0].t);
    const reach = Math.max(Math.abs(logOdds(threshold)), logOdds(0.99)) + HEADROOM;
    const x = (t) => RIGHT - ((now - t) / spanS) * (RIGHT - LEFT);
    const y = (p) => TOP + ((1 - Math.max(-1, Math.min(1, logOdds(Math.min(p, 1)) / reach))) / 2) * (BOTTOM - TOP);

    const charted = seen.posterior.filter(([, probability], place) => place < NAMES || probability >= MATTERS);
    const series = charted.map(([name]) => ({ name, of: (point) => point.names.get(name) }));
    series.push({ stranger: true, of: (point) => point.stranger });
    const lines = series.flatMap((line) => {
      const known = history.filter((point) => line.of(point) !== undefined);
      const points = known.map((point) => `${x(point.t).toFixed(1)} ${y(line.of(point)).toFixed(1)}`);
      const end = svg("circle", { cx: RIGHT, cy: y(line.of(history.at(-1))), r: 3 });
      return [tint(svg("path", { d: `M${points.join("L")}` }), line), tint(end, line)];
    });
    plot.replaceChildren(...axes(threshold, spanS, y), ...lines.reverse());
    legend.replaceChildren(
      ...series.map((line) => {
        const reading = html("span", { class: "soft" }, percent(line.of(history.at(-1))));
        return tint(html("li", {}, html("bdi", {}, line.name ?? "Stranger"), " ", reading), line);
      }),
    );
  }

  return { element: html("div", {}, plot, legend), update };
}
