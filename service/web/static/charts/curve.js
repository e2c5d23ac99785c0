// The validation curve.

import { svg } from "../ui/dom.js";
import { figure } from "../ui/format.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [860, 250, 56, 16, 14, 40];

export function curveChart(errors) {
  const least = errors.reduce((a, b) => Math.min(a, b));
  const most = errors.reduce((a, b) => Math.max(a, b));
  const margin = 0.08 * (most - least) || 0.01;
  const [low, high] = [least - margin, most + margin];
  const x = (step) => LEFT + ((WIDTH - LEFT - RIGHT) * (step - 1)) / (errors.length - 1);
  const y = (error) => TOP + ((HEIGHT - TOP - BOTTOM) * (high - error)) / (high - low);
  const best = errors.indexOf(least) + 1;
  const summary = `Lowest error ${least.toPrecision(3)}, at step ${best} of ${errors.length}`;
  return svg(
    "svg.chart",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Validation curve. ${summary}.`,
    },
    ticks(low, high).map((error) => [
      svg("path.grid", { d: `M${LEFT} ${y(error)}H${WIDTH - RIGHT}` }),
      svg("text", { x: LEFT - 8, y: y(error) + 4, "text-anchor": "end" }, figure(error)),
    ]),
    ticks(1, errors.length)
      .filter(Number.isInteger)
      .map((step) => svg("text", { x: x(step), y: HEIGHT - 22, "text-anchor": "middle" }, step)),
    svg("text", { x: WIDTH / 2, y: HEIGHT - 4, "text-anchor": "middle" }, summary),
    svg("polyline.line", { points: errors.map((error, k) => `${x(k + 1)},${y(error)}`).join(" ") }),
    svg("circle.point", { cx: x(best), cy: y(least), r: 4.5 }),
  );
}

/** About five round values. */
function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 6.5);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}
