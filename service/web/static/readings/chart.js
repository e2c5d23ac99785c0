// One patient's readings along time, with the decision marked. Places are percentages, so that it
// fits any width with no measuring.

import { h, svg } from "../ui/dom.js";
import { count, counted, figure } from "../ui/format.js";

const HEIGHT = 40;
const MARGIN = 2; // per cent of the width, at each end
const STRAY = 3; // times the usual reach, beyond which a reading is drawn at the edge
const UNITS = [
  ["year", 8766],
  ["day", 24],
  ["hour", 1],
  ["minute", 1 / 60],
];

/** In the largest unit of which there are about two or more. */
export function span(hours) {
  const [unit, size] = UNITS.find(([, own]) => Math.abs(hours) >= 1.95 * own) ?? UNITS.at(-1);
  return counted(Math.round(Math.abs(hours) / size), unit);
}

const when = (hours) =>
  hours ? `${span(hours)} ${hours < 0 ? "before" : "after"}` : "at the decision";

export function timelineChart({ series }) {
  const [first, last] = reach(series.flatMap(({ hours }) => hours));
  const share = (hours) => Math.min(1, Math.max(0, (hours - first) / (last - first || 1)));
  const x = (hours) => MARGIN + (100 - 2 * MARGIN) * share(hours);
  const flag = h(
    "strong.decision-flag",
    { style: { left: `${x(0)}%`, translate: `-${x(0)}%` } },
    "Decision",
  );
  const row = (own) =>
    h(
      "li",
      h("div.series-name", h("strong", own.name || "No name"), " ", inWords(own)),
      plot(own, x, (hours) => hours < first || hours > last),
    );
  return h(
    "div.readings-chart",
    h("div.series-axis.spread.hint", h("span", when(first)), h("span", when(last))),
    h("div.series-axis", flag),
    h("ul", { "aria-label": "The patient’s readings" }, series.map(row)),
    h(
      "p.hint.after",
      "Filled dots were known at the decision, and are inputs. Rings came later, and only teach. An arrow is a reading beyond the edge.",
    ),
  );
}

/** The hours to draw: all, less strays such as an old diagnosis, and always with the decision. */
function reach(hours) {
  const distances = hours.map(Math.abs).sort((a, b) => a - b);
  const limit = STRAY * distances[Math.floor(0.9 * (distances.length - 1))] || Infinity;
  const shown = hours.filter((own) => Math.abs(own) <= limit);
  return [Math.min(0, ...shown), Math.max(0, ...shown)];
}

function inWords({ hours, values, before, after }) {
  const latest = hours.findLastIndex((own) => own <= 0);
  const value = values[latest] == null ? "" : ` ${figure(values[latest])}`;
  return [
    h("span.hint", `${count(before)} known, ${count(after)} later`),
    latest >= 0 && h("p.hint", `Latest${value}, ${when(hours[latest])}`),
  ];
}

function plot({ hours, values }, x, isBeyond) {
  const numbers = values.filter((value) => typeof value === "number");
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const y = (value) =>
    typeof value === "number" && high > low
      ? 7 + ((HEIGHT - 14) * (high - value)) / (high - low)
      : HEIGHT / 2;
  const at = (own) => `${x(own)}%`;
  const isJoined = (k) =>
    [k - 1, k].every((j) => typeof values[j] === "number" && !isBeyond(hours[j]));
  const line = (own, k) =>
    isJoined(k) &&
    svg("line.whisker", {
      x1: at(hours[k - 1]),
      y1: y(values[k - 1]),
      x2: at(own),
      y2: y(values[k]),
    });
  function dot(own, k) {
    const title = svg("title", [values[k], when(own)].filter((part) => part != null).join(", "));
    const side = own <= 0 ? "known" : "later";
    return isBeyond(own)
      ? svg(`text.${side}`, { x: at(own), y: y(values[k]) }, own < 0 ? "←" : "→", title)
      : svg(`circle.${side}`, { cx: at(own), cy: y(values[k]), r: 3.5 }, title);
  }
  return svg(
    "svg",
    { width: "100%", height: HEIGHT, "aria-hidden": "true" },
    svg("rect.known-side", { width: at(0), height: HEIGHT }),
    svg("line.decision", { x1: at(0), x2: at(0), y2: HEIGHT }),
    hours.map(line),
    hours.map(dot),
  );
}
