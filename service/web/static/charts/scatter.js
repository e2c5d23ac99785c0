// A canvas of points that can be moved, zoomed and pointed at.

import { fill, h } from "../ui/dom.js";
import { drawMap } from "./painting.js";

const MARGIN = 28;
const REACH = 10; // how near the pointer must be to a point, in pixels
const KEY_STEPS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export class Scatter {
  placed = []; // new cases: {name, at: [x, y]}
  singled = new Set(); // the classes that stand out; all, if none
  #view = { factor: 1, x: 0, y: 0 };
  #frame = null;

  /** `describe(point)` gives the lines of a point's tooltip. */
  constructor(x, y, describe) {
    Object.assign(this, { x, y, describe });
    this.tip = h("div.tip", { hidden: true });
    this.canvas = h("canvas", {
      role: "img",
      tabindex: 0,
      onpointerdown: (event) => this.canvas.setPointerCapture(event.pointerId),
      onpointermove: (event) =>
        event.buttons ? this.#move(event.movementX, event.movementY) : this.#point(event),
      onpointerleave: () => (this.tip.hidden = true),
      onkeydown: (event) => this.#press(event),
    });
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.element = h("div.scatter", this.canvas, this.tip);
    new ResizeObserver(() => this.#redraw()).observe(this.element);
    this.place([]);
  }

  colour(colouring, label) {
    this.colouring = colouring;
    this.singled.clear();
    this.canvas.setAttribute("aria-label", label);
    this.#redraw();
  }

  toggle(code) {
    if (!this.singled.delete(code)) this.singled.add(code);
    this.#redraw();
    return this.singled.has(code);
  }

  /** The view widens to hold them, since a case far from all others matters most. */
  place(cases) {
    this.placed = cases;
    this.bounds = [this.x, this.y].map((values, axis) => {
      const all = values.concat(cases.map(({ at }) => at[axis]));
      const [low, high] = [
        all.reduce((a, b) => Math.min(a, b)),
        all.reduce((a, b) => Math.max(a, b)),
      ];
      return { centre: (low + high) / 2, span: high - low || 1 };
    });
    this.reset();
  }

  reset() {
    this.#view = { factor: 1, x: 0, y: 0 };
    this.#redraw();
  }

  /** About a place given in pixels from the centre. */
  zoom(by, x = 0, y = 0) {
    const view = this.#view;
    const factor = Math.min(200, Math.max(0.5, view.factor * by));
    by = factor / view.factor;
    this.#view = { factor, x: x + (view.x - x) * by, y: y + (view.y - y) * by };
    this.#redraw();
  }

  /** From the map's coordinates to pixels, on one scale for both axes. */
  projection() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const [[across, up], view] = [this.bounds, this.#view];
    const scale =
      view.factor * Math.min((width - 2 * MARGIN) / across.span, (height - 2 * MARGIN) / up.span);
    return {
      width,
      height,
      zoom: view.factor,
      left: (x) => width / 2 + view.x + scale * (x - across.centre),
      top: (y) => height / 2 + view.y - scale * (y - up.centre),
    };
  }

  #move(x, y) {
    this.#view.x += x;
    this.#view.y += y;
    this.#redraw();
  }

  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { width, height } = this.projection();
    this.zoom(
      event.deltaY < 0 ? 1.2 : 1 / 1.2,
      event.offsetX - width / 2,
      event.offsetY - height / 2,
    );
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in KEY_STEPS) this.#move(...KEY_STEPS[event.key].map((step) => 60 * step));
    else if (event.key in KEY_ZOOMS) this.zoom(KEY_ZOOMS[event.key]);
    else return;
    event.preventDefault();
  }

  #point({ offsetX, offsetY }) {
    const { left, top, width } = this.projection();
    function nearest(count, x, y) {
      let [found, least] = [null, REACH ** 2];
      for (let k = 0; k < count; k++) {
        const distance = (left(x(k)) - offsetX) ** 2 + (top(y(k)) - offsetY) ** 2;
        if (distance < least) [found, least] = [k, distance];
      }
      return found;
    }
    const { placed } = this;
    const newCase = nearest(
      placed.length,
      (k) => placed[k].at[0],
      (k) => placed[k].at[1],
    );
    const point = nearest(
      this.x.length,
      (k) => this.x[k],
      (k) => this.y[k],
    );
    this.tip.hidden = newCase === null && point === null;
    if (this.tip.hidden) return;
    const lines = newCase === null ? this.describe(point) : [placed[newCase].name];
    fill(
      this.tip,
      lines.map((line) => h("div", line)),
    );
    this.tip.style.left = `${Math.min(offsetX + 14, width - this.tip.offsetWidth - 4)}px`;
    this.tip.style.top = `${Math.max(4, offsetY - this.tip.offsetHeight - 8)}px`;
  }

  #redraw() {
    this.tip.hidden = true;
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.element.isConnected) drawMap(this);
    });
  }
}
