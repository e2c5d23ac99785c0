// The map's points, which can be moved, zoomed and pointed at. Call `loadBokeh` first.

import { h } from "../ui/dom.js";
import { figureIn } from "./bokeh.js";

const INK = "#16222f";
const FADED = "#dde2e8";
const MARGIN = 28; // pixels
const NAMED_CLASSES = 20;
const NAMED_CASES = 40;
const LARGE_PRIME = 1_000_003;
const KEY_STEPS = {
  ArrowLeft: [-60, 0],
  ArrowRight: [60, 0],
  ArrowUp: [0, 60],
  ArrowDown: [0, -60],
};
const KEY_ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export class Scatter {
  #placed = []; // new cases: {name, at: [x, y]}
  #singled = new Set(); // the classes that stand out; all, if none
  #classNames = [];

  /** `describe(point)` gives the lines of a point's tooltip. */
  constructor(x, y, describe, signal) {
    const { ColumnDataSource, HoverTool, PanTool, WheelZoomTool } = window.Bokeh;
    Object.assign(this, { x, y });
    const onkeydown = (event) => this.#press(event);
    this.element = h("div.scatter", { role: "img", tabindex: 0, onkeydown });
    const wheel = new WheelZoomTool({ modifiers: { ctrl: true } });
    const plot = figureIn(this.element, signal, {
      x_range: [0, 1],
      y_range: [0, 1],
      x_axis_type: null,
      y_axis_type: null,
      min_border: 0,
      tools: [new PanTool(), wheel],
      active_scroll: wheel,
    });
    this.ranges = [plot.x_range, plot.y_range];
    const source = (...names) =>
      new ColumnDataSource({ data: Object.fromEntries(names.map((name) => [name, []])) });
    this.points = source("x", "y", "point", "marker", "size", "colour");
    this.cases = source("x", "y");
    this.names = source("x", "y", "text", "y_offset");
    const points = plot.scatter({
      source: this.points,
      marker: { field: "marker" },
      size: { field: "size" },
      fill_color: { field: "colour" },
      fill_alpha: 0.75,
      line_color: null,
      hit_dilation: 3,
    });
    plot.text({
      source: this.names,
      y_offset: { field: "y_offset" },
      anchor: "center",
      text_color: INK,
      text_font_size: "12px",
      text_font_style: "bold",
      background_fill_color: "#fffc",
      padding: 2,
    });
    const diamond = { marker: "square", angle: Math.PI / 4, size: 12, line_width: 2 };
    const cases = plot.scatter({ source: this.cases, ...diamond, color: INK, line_color: "#fff" });
    // Given a function, Bokeh shows the element that it returns and reads no text as markup.
    const tooltips = (hit, pointer) => {
      const away = (k) => Math.hypot(hit.data.x[k] - pointer.x, hit.data.y[k] - pointer.y);
      const k = hit.inspected.indices.reduce((a, b) => (away(b) < away(a) ? b : a));
      const lines = hit === this.cases ? [this.#placed[k].name] : describe(hit.data.point[k]);
      return h("div.tip", ...lines.map((line) => h("div", line)));
    };
    const nearestOnly = { limit: 1, point_policy: "follow_mouse" };
    plot.add_tools(new HoverTool({ renderers: [points, cases], tooltips, ...nearestOnly }));
    plot.y_range.properties.end.change.connect(() => this.#writeNames());
    new ResizeObserver(() => this.reset()).observe(this.element);
  }

  colour(colouring, label) {
    this.colouring = colouring;
    this.#singled.clear();
    this.element.setAttribute("aria-label", label);
    this.#paint();
  }

  toggle(code) {
    if (!this.#singled.delete(code)) this.#singled.add(code);
    this.#paint();
    return this.#singled.has(code);
  }

  place(cases) {
    this.#placed = cases;
    this.cases.data = { x: cases.map(({ at }) => at[0]), y: cases.map(({ at }) => at[1]) };
    this.reset();
  }

  /** Shows every point and new case, on one scale for both axes. */
  reset() {
    const sides = [this.element.clientWidth, this.element.clientHeight];
    if (!sides[0]) return;
    const bounds = ["x", "y"].map((axis) => {
      const sorted = Float64Array.from([...this[axis], ...this.cases.data[axis]]).sort();
      return { centre: (sorted[0] + sorted.at(-1)) / 2, span: sorted.at(-1) - sorted[0] || 1 };
    });
    const pixel = Math.max(...bounds.map(({ span }, axis) => span / (sides[axis] - 2 * MARGIN)));
    bounds.forEach(({ centre }, axis) => setRange(this.ranges[axis], centre, pixel * sides[axis]));
    this.#writeNames();
  }

  /** Magnifies about the centre, and moves by a number of pixels along each axis. */
  zoom(by, step = [0, 0]) {
    const pixel = this.#pixel();
    this.ranges.forEach((range, axis) => {
      const { start, end } = range;
      setRange(range, (start + end) / 2 + pixel * step[axis], (end - start) / by);
    });
  }

  /** The width of a pixel, in the map's units. */
  #pixel() {
    return (this.ranges[0].end - this.ranges[0].start) / this.element.clientWidth;
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!(event.key in KEY_STEPS || event.key in KEY_ZOOMS)) return;
    event.preventDefault();
    this.zoom(KEY_ZOOMS[event.key] ?? 1, KEY_STEPS[event.key]);
  }

  #paint() {
    const { x, y } = this;
    const { classes, codes, ordered } = this.colouring;
    const stands = (code) => !this.#singled.size || this.#singled.has(code);
    // Shuffled, so that no class hides another by being drawn last. Faded points go beneath.
    const order = x
      .map((_, k) => (k * LARGE_PRIME) % x.length)
      .sort((a, b) => stands(codes[a]) - stands(codes[b]));
    const diameter = Math.min(12, Math.max(4, 220 / Math.sqrt(x.length)));
    this.points.data = {
      point: order,
      x: order.map((k) => x[k]),
      y: order.map((k) => y[k]),
      marker: order.map((k) => classes[codes[k]].shape.marker),
      size: order.map((k) => diameter * classes[codes[k]].size),
      colour: order.map((k) => (stands(codes[k]) ? classes[codes[k]].colour : FADED)),
    };
    const named = ordered ? [] : [...classes.keys()].filter(stands).slice(0, NAMED_CLASSES);
    this.#classNames = named.map((code) => ({
      name: classes[code].name,
      at: [x, y].map((values) => median(values.filter((_, k) => codes[k] === code))),
    }));
    this.#writeNames();
  }

  /** Names new cases and classes, leaving out any name that would cover an earlier one. */
  #writeNames() {
    const pixel = this.#pixel();
    const cases = this.#placed.slice(0, NAMED_CASES).map((item) => ({ ...item, lift: 18 }));
    const kept = [];
    for (const { name, at, lift = 0 } of [...cases, ...this.#classNames]) {
      const text = name.length > 30 ? `${name.slice(0, 29)}…` : name;
      const [left, up, half] = [at[0] / pixel, at[1] / pixel + lift, 3.6 * text.length];
      const covers = (other) =>
        Math.abs(other.left - left) < other.half + half && Math.abs(other.up - up) < 16;
      if (!kept.some(covers)) kept.push({ text, at, lift, left, up, half });
    }
    this.names.data = {
      x: kept.map(({ at }) => at[0]),
      y: kept.map(({ at }) => at[1]),
      text: kept.map(({ text }) => text),
      y_offset: kept.map(({ lift }) => -lift),
    };
  }
}

function setRange(range, centre, span) {
  range.setv({ start: centre - span / 2, end: centre + span / 2 });
}

function median(values) {
  return Float64Array.from(values).sort()[values.length >> 1];
}
