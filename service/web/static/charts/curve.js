// The validation curve.

import { failure } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";
import { figureIn, loadBokeh } from "./bokeh.js";

const BLUE = "#17558f";

/** `show(errors)` draws into `element`, and can be called again as the curve grows. */
export function curveChart(signal) {
  const [area, caption] = [h("div.chart", { role: "img" }), h("p")];
  const sources = loadBokeh().then(
    ({ ColumnDataSource }) => {
      const [line, best] = [0, 1].map(() => new ColumnDataSource({ data: { x: [], y: [] } }));
      const plot = figureIn(area, signal, { x_axis_label: "Step", y_axis_label: "Error" });
      plot.line({ source: line, color: BLUE, line_width: 2 });
      plot.scatter({ source: best, color: BLUE, size: 9 });
      plot.below[0].ticker.min_interval = 1;
      return { line, best };
    },
    (error) => void area.replaceWith(failure(error)),
  );
  async function show(errors) {
    const least = errors.reduce((a, b) => Math.min(a, b));
    const step = errors.indexOf(least) + 1;
    fill(caption, `Lowest error ${least.toPrecision(3)}, at step ${step} of ${errors.length}.`);
    const drawn = await sources;
    if (!drawn) return;
    area.setAttribute("aria-label", "Validation curve");
    drawn.line.data = { x: errors.map((_, k) => k + 1), y: errors };
    drawn.best.data = { x: [step], y: [least] };
  }
  return { element: h("div.stack.tight", area, caption), show };
}
