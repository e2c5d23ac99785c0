// The ways to give new cases: rows of many, or a form for one.

import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { form } from "../ui/forms.js";
import { labelsOf } from "./cases.js";
import { manyCases } from "./many.js";
import { oneCase } from "./one.js";

/**
 * Gives `kept(key, make)`, which makes a part of the form once and then hands back the same one.
 * So what was typed outlives the form, in memory only, when the model changes.
 */
export function keeper() {
  const parts = new Map();
  return (key, make) => parts.get(key) ?? parts.set(key, make()).get(key);
}

/**
 * `work(request)` scores, and gives a function that shows the result. `clear()` takes it away as
 * soon as anything is changed, so that no result stands beside cases that did not give it.
 * `options` are [query parameter, checkbox] pairs. The element's `way()` is the way now open.
 */
export function patientsForm(schema, { action, noun, work, clear, options = [], kept = keeper() }) {
  const ways = [manyCases(schema, options, kept, noun), oneCase(schema, kept)];
  const state = kept("way", () => ({ chosen: 0 }));
  const body = h("div");
  let edits = 0;

  function edited() {
    edits++;
    clear();
  }

  function open(chosen) {
    const way = ways[(state.chosen = chosen)];
    buttons.forEach((control, k) => control.setAttribute("aria-pressed", k === chosen));
    async function submit() {
      edited();
      const asked = edits;
      const show = await work(await way.read()).catch(explain);
      if (asked === edits) show();
    }
    function next() {
      way.reset();
      edited();
    }
    edited();
    fill(body, form(action, submit, way.element)).firstChild.addEventListener("input", edited);
    if (way.reset) body.querySelector(".actions").append(button(`Next ${noun}`, next));
  }

  function explain(error) {
    if (error.code === "needs_timeline")
      error.message = `This model needs each ${noun}’s timed readings too. Paste them, or add their files.`;
    if (error.code === "absent_id")
      error.message = `A silent trial records each ${noun} by an id, and none has one. Give rows under “Many ${noun}s”, and set “Id column” under Options.`;
    if (error.code === "unknown_column")
      error.message += ` Check “Id column” and “Show each ${noun} by” under Options.`;
    const fold = body.querySelector("details");
    if (fold && error.code && error.code !== "needs_timeline") fold.open = true;
    throw Object.assign(error, { wording: { labels: labelsOf(schema) } });
  }

  const buttons = [`Many ${noun}s`, `One ${noun}`].map((title, k) =>
    h("button", { type: "button", onclick: () => open(k) }, title),
  );
  open(state.chosen);
  return Object.assign(h("div.stack", h("div.switch", buttons), body), {
    way: () => ways[state.chosen],
  });
}
