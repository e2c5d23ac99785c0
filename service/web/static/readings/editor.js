// The fields that join tables of readings to a cohort.

import { withCorrections } from "../data/alike.js";
import { datasetTitle } from "../data/describe.js";
import { valuesInBrief } from "../data/profile.js";
import { notice, said } from "../ui/content.js";
import { button, checkboxes, field, group, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { attempt } from "../ui/forms.js";
import { decisionType, fitLayout } from "./tables.js";

const MOST_TABLES = 20;
const SHAPES = [
  ["long", "Long: a row each"],
  ["wide", "Wide: a column each"],
];

/** The labels of these controls, by the fields that the service's messages name. */
export const CONTROLS = {
  timeline: "Join readings",
  key: "Key",
  decision: "Time of the decision",
  time: "Time of the reading",
  name: "Name",
  value: "Value",
  columns: "Measurements",
  unit: "Unit of the times",
  zone: "Time zone",
  use: "May be an input",
};

/** Edits `readings` in place, and calls `changed` after each change. */
export function readingsEditor(readings, cohort, datasets, changed) {
  const element = h("div.stack");
  const others = datasets.filter(({ id }) => id !== cohort.id);

  /** Controls are drawn anew, so the focus is given to the one in the same place. */
  function update() {
    const controls = () => [...element.querySelectorAll("select, input, button")];
    const place = controls().indexOf(document.activeElement);
    draw();
    if (place >= 0) (controls()[place] ?? controls().at(-1)).focus();
    changed();
  }

  function add() {
    readings.tables.push({ dataset: null });
    update();
    [...element.querySelectorAll(".readings-table")].at(-1).querySelector("select").focus();
  }

  function draw() {
    const { tables } = readings;
    fill(
      element,
      tables.map((table, place) => {
        const remove = () => tables.splice(place, 1) && update();
        return tableFields(table, `Table ${place + 1}`, { cohort, others, update, remove });
      }),
      tables.length > 0 && h("div.fields", clockFields(readings, cohort, update)),
      tables.length < MOST_TABLES &&
        h("p", button(tables.length ? "Add another table" : "Add a table of readings", add)),
    );
  }

  draw();
  return element;
}

function menu(object, key, options, update, none = "Choose") {
  function onchange({ target }) {
    object[key] = target.value || null;
    update();
  }
  return select([["", none], ...options], object[key], { onchange });
}

function holds(dataset, name) {
  const column = dataset.columns.find((own) => own.name === name);
  const values = column && valuesInBrief(column);
  return values ? `Holds ${values}` : null;
}

function clockFields(readings, cohort, update) {
  const times = cohort.columns.filter(({ type }) => type === "number" || type === "date");
  const type = decisionType(readings, cohort);
  const zones = new Set([readings.zone ?? "UTC", "UTC", ...Intl.supportedValuesOf("timeZone")]);
  return [
    field(
      CONTROLS.decision,
      menu(
        readings,
        "decision",
        times.map(({ name }) => name),
        update,
      ),
      holds(cohort, readings.decision) ?? "The column of the cohort that says when each was scored",
    ),
    type === "number" &&
      field(
        CONTROLS.unit,
        menu(readings, "unit", ["minutes", "hours", "days"], update),
        "Of the decisions and of the readings alike",
      ),
    type === "date" &&
      field(
        CONTROLS.zone,
        menu(readings, "zone", [...zones], update, "None"),
        "Of the times that give none",
      ),
  ];
}

function tableFields(table, title, { cohort, others, update, remove }) {
  const dataset = others.find(({ id }) => id === table.dataset);
  if (!dataset) table.dataset = null;
  const [busy, slot] = [h("span.row"), h("div.slot")];
  const choose = attempt(busy, slot, async (id) => {
    const chosen = others.find((other) => other.id === id);
    // A copied table takes the corrections of the readings that it was copied from.
    const read =
      chosen && (await withCorrections(chosen, { id: table.like, versions: [] }, others));
    if (read && !others.includes(read.dataset)) others.unshift(read.dataset);
    Object.assign(table, { dataset: null, note: read?.note, caution: read?.caution });
    if (read) fitLayout(table, read.dataset, cohort);
    update();
  });
  const options = [["", "Choose"], ...others.map((own) => [own.id, datasetTitle(own)])];
  const onchange = ({ target }) => choose(target.value);
  return h(
    "div.readings-table.inset",
    group(
      title,
      h(
        "div.stack.tight",
        field("Data set of readings", select(options, table.dataset, { onchange })),
        slot,
        table.note && notice("info", table.note),
        table.caution && notice("caution", said(table.caution)),
        dataset && layoutFields(table, dataset, cohort, update),
        h("div.row", button(`Remove ${title.toLowerCase()}`, remove), busy),
      ),
    ),
  );
}

function layoutFields(table, dataset, cohort, update) {
  const [names, own] = [dataset, cohort].map(({ columns }) => columns.map(({ name }) => name));
  const shared = names.filter((name) => own.includes(name));
  const rest = names.filter((name) => name !== table.key && name !== table.time);
  function reshaped() {
    table.columns = table.columns.filter((name) => name !== table.key && name !== table.time);
    update();
  }
  // The names that were held back may not be those of another column.
  const renamed = () => Object.assign(table, { use: null }) && update();
  const column = (key, options, hint, then = reshaped, none) =>
    field(CONTROLS[key], menu(table, key, options, then, none), holds(dataset, table[key]) ?? hint);
  function onchange({ target }) {
    table.wide = target.value === "wide";
    renamed();
  }
  return [
    !shared.length &&
      notice("caution", "No column is in both files. Give the key the same name in each."),
    h(
      "div.fields",
      column("key", shared, "In both files: whose reading it is"),
      column("time", names, "When it became known"),
      field(
        "Shape",
        select(SHAPES, table.wide ? "wide" : "long", { onchange }),
        "How the measurements lie",
      ),
      !table.wide && [
        column("name", rest, "What was measured", renamed),
        column("value", rest, "Diagnoses and drugs need none", update, "None"),
      ],
    ),
    table.wide && measurements(table, rest, update),
  ];
}

function measurements(table, names, update) {
  const chosen = new Set(table.columns);
  function take(columns) {
    const added = columns.filter((name) => !table.columns.includes(name));
    if (table.use) table.use = [...table.use.filter((name) => columns.includes(name)), ...added];
    table.columns = columns;
    update();
  }
  const boxes = checkboxes(
    CONTROLS.columns,
    names.map((name) => [name, name]),
    chosen,
  );
  boxes.addEventListener("change", () => take(names.filter((name) => chosen.has(name))));
  boxes.append(button("Tick all", () => take(names), { look: "quiet" }));
  return boxes;
}
