import { svg } from "../ui/dom.js";

const WIDTH = 130;

/** An estimate and its interval, on a scale that holds `all` of the table's. */
export function intervalPlot({ estimate, low, high }, all) {
  const least = Math.min(...all.map((found) => found.low));
  const span = Math.max(...all.map((found) => found.high)) - least || 1;
  const x = (value) => 5 + ((WIDTH - 10) * (value - least)) / span;
  return svg(
    "svg.spark",
    { width: WIDTH, height: 14, "aria-hidden": "true" },
    svg("path.whisker", { d: `M${x(low)} 3v8m0-4H${x(high)}m0-4v8` }),
    svg("circle.point", { cx: x(estimate), cy: 7, r: 4 }),
  );
}
