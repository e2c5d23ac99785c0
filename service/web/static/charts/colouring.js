// From a column of the map to classes, each with a colour and a shape.

import { svg } from "../ui/dom.js";
import { percent } from "../ui/format.js";

const COLOURS = [
  "#1f6fb5",
  "#e08600",
  "#12946b",
  "#c8402f",
  "#8a5cc2",
  "#46aede",
  "#8a6239",
  "#d66aa8",
  "#7f8c00",
];
const RISK_COLOURS = ["#9cc3e0", "#5a9bc9", "#e3b23c", "#e0762b", "#bd3027", "#5e1220"];
const RISK_EDGES = [0.02, 0.05, 0.1, 0.2, 0.4];
const UNKNOWN = "#9aa5b1";

// Bokeh's marker, and its outline for the legend. Five shapes and nine colours make 45 pairs.
const SHAPES = [
  { marker: "circle", outline: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0" },
  { marker: "triangle", outline: "M0-1.25L1.15 .85H-1.15Z" },
  { marker: "square", outline: "M-.9-.9H.9V.9H-.9Z" },
  { marker: "inverted_triangle", outline: "M0 1.25L1.15-.85H-1.15Z" },
  { marker: "plus", outline: "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z" },
];

/** `{classes, codes, ordered}`, where `codes` gives each point's class. Numbers are risks. */
export function colouring(values) {
  const isRisk = values.some((value) => typeof value === "number" && !Number.isInteger(value));
  return isRisk ? byRisk(values) : byLabel(values);
}

export function swatch({ colour, shape, size }) {
  return svg(
    "svg",
    { viewBox: "-1.6 -1.6 3.2 3.2", width: 16, height: 16, "aria-hidden": "true" },
    svg("path", { d: shape.outline, fill: colour, transform: `scale(${Math.min(size, 1.5)})` }),
  );
}

/** Higher risks are larger as well as darker. */
function byRisk(risks) {
  const edges = RISK_EDGES.map((edge) => percent(edge, 0));
  const names = [
    `below ${edges[0]}`,
    ...edges.slice(1).map((edge, k) => `${edges[k]} to ${edge}`),
    `${edges.at(-1)} or more`,
  ];
  const classes = names.map((name, k) => ({
    name,
    colour: RISK_COLOURS[k],
    shape: SHAPES[0],
    size: 0.65 + 0.16 * k,
    count: 0,
  }));
  const codes = risks.map((risk) => RISK_EDGES.filter((edge) => risk >= edge).length);
  for (const code of codes) classes[code].count++;
  return { classes, codes, ordered: true };
}

/** The commonest class comes first. */
function byLabel(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const sorted = [...counts].sort((a, b) => b[1] - a[1]);
  const places = new Map(sorted.map(([value], code) => [value, code]));
  const classes = sorted.map(([value, count], k) => ({
    name: nameOf(value),
    colour: value === null ? UNKNOWN : COLOURS[k % COLOURS.length],
    shape: SHAPES[k % SHAPES.length],
    size: 1,
    count,
  }));
  return { classes, codes: values.map((value) => places.get(value)), ordered: false };
}

function nameOf(value) {
  if (typeof value === "boolean") return value ? "had the event" : "did not";
  return value === null ? "(no label)" : String(value);
}
