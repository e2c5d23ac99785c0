// The table in which each column gets its mark.

import { valuesInBrief } from "../data/profile.js";
import { badge } from "../ui/content.js";
import { button, checkbox, input, listOf, numberOf, select } from "../ui/controls.js";
import { fill, h, newId } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";
import { BULK, MARKS } from "./marks.js";

const HINTS = {
  marks: "Shift-click marks every column from the last one marked. Arrow keys move a mark.",
  words:
    "A range, such as 30; 250, gives the plausible values. Any other counts as not measured in training, and makes a scored patient undetermined.",
};

export function markingTable(plan, changed) {
  const body = h("div");
  const all = plan.dataset.columns;
  const filter = input({
    type: "search",
    placeholder: "Find columns",
    "aria-label": "Find columns",
    oninput: draw,
  });
  const wording = checkbox("Labels and units", { onchange: draw });
  const bulk = select(
    BULK.map((mark) => [mark, MARKS.get(mark)]),
    "input",
    { "aria-label": "Mark for the unused columns" },
  );
  const toAll = h("div.row", button("Mark the unused as", markTheRest), bulk);
  const hint = h("p.hint");
  const found = () =>
    all.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
  const radios = new Map(); // by column, for the rows that have been drawn
  let previous = null;

  function mark(columns, value) {
    plan.mark(
      columns.map(({ name }) => name),
      value,
    );
    for (const [name, inputs] of radios) inputs.get(plan.markOf(name)).checked = true;
    changed();
  }

  function choose(column, value, toRange) {
    const shown = found();
    const ends = [shown.indexOf(previous), shown.indexOf(column)];
    const isRange = toRange && [...BULK, "unused"].includes(value) && ends[0] >= 0;
    mark(isRange ? shown.slice(Math.min(...ends), Math.max(...ends) + 1) : [column], value);
    previous = column;
  }

  function choices(column) {
    const name = newId();
    const inputs = new Map();
    radios.set(column.name, inputs);
    const option = ([value, text]) => {
      // Choosing a radio button with an arrow key also fires `click`.
      const onclick = ({ shiftKey }) => choose(column, value, shiftKey);
      inputs.set(
        value,
        h("input", { type: "radio", name, checked: plan.markOf(column.name) === value, onclick }),
      );
      return h(`label.mark-${value}`, inputs.get(value), text);
    };
    return h(
      "div.marks",
      { role: "radiogroup", "aria-label": column.name },
      [...MARKS].map(option),
    );
  }

  const word = (key, title) => ({
    title,
    kind: `word-${key}`,
    cell: ({ name, [key]: fromFile }) =>
      input({
        "aria-label": `${title} of ${name}`,
        value: plan.meanings.get(name)?.[key],
        placeholder: fromFile,
        oninput: ({ target }) => plan.describe(name, { [key]: target.value || null }),
      }),
  });

  function range({ name, type }) {
    function oninput({ target }) {
      const ends = listOf(target.value).map(numberOf);
      const isRange = ends.length === 2 && ends[0] <= ends[1];
      target.setCustomValidity(
        isRange || !ends.length ? "" : "Type the lower end, then the upper.",
      );
      plan.describe(name, { range: ends.length ? (isRange ? ends : []) : null });
    }
    const value = plan.meanings.get(name)?.range?.join("; ");
    return type === "number" && input({ "aria-label": `Range of ${name}`, value, oninput });
  }

  function draw() {
    const columns = [
      {
        title: "Column",
        kind: "name",
        cell: (column) => [column.name, h("p.hint.brief", brief(column))],
      },
      ...(wording.control.checked
        ? [
            word("label", "Shown name"),
            word("unit", "Unit"),
            { title: "Range", kind: "word-range", cell: range },
          ]
        : [{ title: "When is it known, or what is it?", kind: "fitted", cell: choices }]),
    ];
    radios.clear();
    toAll.hidden = wording.control.checked;
    fill(hint, HINTS[wording.control.checked ? "words" : "marks"]);
    fill(body, pagedTable("Marks", columns, found()));
  }

  function markTheRest() {
    const usable = ({ name, type, unsettled }) =>
      plan.markOf(name) === "unused" && type !== "text" && !unsettled;
    mark(found().filter(usable), bulk.value);
  }

  draw();
  return h(
    "div.stack.tight.marking",
    h("div.spread", h("div.row", filter, wording), toAll),
    body,
    hint,
  );
}

function brief(column) {
  if (column.unsettled) return badge("caution", "Unsettled");
  const share = column.profile.missing_share;
  return [valuesInBrief(column) || column.type, share >= 0.2 && ` · ${percent(share, 0)} missing`];
}
