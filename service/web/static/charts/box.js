import { svg } from "../ui/dom.js";

const WIDTH = 110;

/** A box plot of five quantiles, numbers or ISO dates. Screen readers get the text beside it. */
export function boxPlot(quantiles) {
  const values = quantiles.map((value) => (typeof value === "string" ? Date.parse(value) : value));
  const span = values[4] - values[0] || 1;
  const [min, low, median, high, max] = values.map(
    (value) => 2 + ((WIDTH - 4) * (value - values[0])) / span,
  );
  return svg(
    "svg.spark",
    { width: WIDTH, height: 14, "aria-hidden": "true" },
    svg("path.whisker", { d: `M${min} 3v8m0-4H${max}m0-4v8` }),
    svg("rect.box", { x: low, y: 2, width: high - low, height: 10, rx: 2 }),
    svg("path.median", { d: `M${median} 1v12` }),
  );
}
